"""The `review` command's function."""

import logging
import secrets
import socket
import tempfile
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import uvicorn

from damage_inst.core.errors import InputError
from damage_inst.review.desk import Desk
from damage_inst.review.web import make_app
from damage_inst.survey.exports import REPORT, write_exports
from damage_inst.survey.folder import open_survey

log = logging.getLogger(__name__)

_LOOPBACK = "127.0.0.1"
_LAST_PORT = 65535
_GRACE = 10  # seconds in which an edit that is on its way may finish


def serve_review(results: Path | str, *, port: int = 0, browser: bool = True) -> Path:
    """Serve the review app until the person finishes or presses Ctrl-C, then bring the exports up to date.

    The address is logged. See docs/reviewing.md.

    Args:
        results: A folder that `inspect` has written. Nothing else may change it meanwhile.
        port: Where to listen, on this machine only. 0 takes any that is free.
        browser: Whether to open the app in the default browser.

    Returns:
        The report.
    """
    with open_survey(results) as survey:
        if not survey.photos():
            raise InputError(f"{results}: has no photos. Inspect some first.")
        app = ReviewServer(Desk(survey), port)
        log.warning("Review at %s\nKeep the address to yourself. Ctrl-C ends the review.", app.address)
        with _opened(app.address, browser), suppress(KeyboardInterrupt):
            app.run()
        log.info("Bringing the report and the tables up to date.")
        app.desk.chores.finish()
        write_exports(survey)
    return Path(results, REPORT)


class ReviewServer:
    """Listens from the start, so that its `address` can be opened before it is `run`."""

    def __init__(self, desk: Desk, port: int = 0) -> None:
        if not 0 <= port <= _LAST_PORT:
            raise InputError(f"--port {port}: ports run from 1 to {_LAST_PORT}.")
        try:
            self._socket = socket.create_server((_LOOPBACK, port))
        except OSError as error:
            raise InputError(
                f"--port {port}: is in use, or not yours to take. Leave the option out."
            ) from error
        # Without this, each answer's body would wait up to 40 ms for its headers to be acknowledged.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        secret = secrets.token_urlsafe(24)
        self.desk = desk
        self.address = f"http://{_LOOPBACK}:{self._socket.getsockname()[1]}/{secret}/"
        config = uvicorn.Config(
            make_app(desk, secret, self.stop),
            log_config=None,
            access_log=False,
            lifespan="off",
            ws="none",
            proxy_headers=False,
            timeout_graceful_shutdown=_GRACE,
        )
        self._server = uvicorn.Server(config)

    def run(self) -> None:
        """Answer requests until `stop` is called."""
        with self._socket:
            self._server.run([self._socket])

    def stop(self) -> None:
        self._server.should_exit = True


@contextmanager
def _opened(address: str, browser: bool) -> Iterator[None]:
    """Open `address` by way of a private file, since other users can read a browser's command line."""
    with tempfile.TemporaryDirectory() as folder:
        if browser:
            page = Path(folder, "review.html")
            page.write_text(f'<meta http-equiv="refresh" content="0; url={address}">', "utf-8")
            # Some browsers are waited for until they close.
            threading.Thread(target=webbrowser.open, args=[page.as_uri()], daemon=True).start()
        yield

"""The app's addresses, and the guard that keeps everyone but its own page from them.

All of them lie under a secret path. A cookie would not do: browsers send one to every port of a host,
and so to any server that another user of the machine runs.
"""

import secrets
from collections.abc import Awaitable, Callable
from importlib.resources import files
from pathlib import PurePath
from typing import Any, TypeVar

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from damage_inst.core.errors import InputError, reading
from damage_inst.reports.photo_files import PhotoFiles
from damage_inst.review import desk as messages
from damage_inst.review.desk import Desk, OutOfDate
from damage_inst.review.messages import Message as PageMessage
from damage_inst.review.views import Json
from damage_inst.survey.photo_job import make_preview

M = TypeVar("M", bound=PageMessage)

_HOSTS = {"127.0.0.1", "localhost"}  # any other name is a site that has pointed its own at this machine
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_PICTURE_HEADERS = {"Cache-Control": "private, max-age=86400"}  # the secret makes each run's addresses new
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}  # Windows' own are unreliable


def make_app(desk: Desk, secret: str, leave: Callable[[], None]) -> ASGIApp:
    """The app for `desk`, under the path `/secret/`. `leave` is called when the person has finished."""
    calls: dict[str, tuple[type[PageMessage], Callable[[Any], Json | None]]] = {
        "start": (messages.Nothing, desk.start),
        "changes": (messages.Since, desk.changes),
        "photo": (messages.OnPhoto, desk.photo),
        "act": (messages.Act, desk.act),
        "undo": (messages.OnStep, desk.undo),
        "redo": (messages.OnStep, desk.redo),
        "steps": (messages.HistoryPage, desk.steps),
        "draft": (messages.Draft, desk.draft),
        "warm": (messages.Warm, desk.warm),
        "add_class": (messages.NewClass, desk.add_class),
        "bookmark": (messages.Bookmark, desk.bookmark),
        "export": (messages.Nothing, lambda _: desk.chores.export()),
        "learn": (messages.Nothing, lambda _: desk.chores.learn()),
        "look_again": (messages.Nothing, lambda _: desk.chores.look_again()),
        "finish": (messages.Nothing, lambda _: leave()),
    }

    def preview(request: Request) -> Response:
        photo = desk.survey.records.photo(_id(request))
        path = PhotoFiles(desk.survey.folder, photo.key).preview
        return _picture(path.read_bytes() if path.is_file() else make_preview(desk.pictures.pixels(photo)))

    def tile(request: Request) -> Response:
        place = (request.path_params[name] for name in ("level", "column", "row"))
        return _picture(desk.pictures.tile(desk.survey.records.photo(_id(request)), *place))

    routes = [
        *(Route(f"/api/{name}", _endpoint(*call), methods=["POST"]) for name, call in calls.items()),
        Route("/photos/{photo:int}.jpg", preview),
        Route("/photos/{photo:int}/{level:int}/{column:int}/{row:int}.jpg", tile),
        *_page_routes(),
    ]
    app = Starlette(routes=[Mount(f"/{secret}", routes=routes)], exception_handlers={InputError: _refusal})
    return _Guard(app, secret)


def _endpoint(kind: type[M], answer: Callable[[M], Json | None]) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        body = await request.body()
        with reading("The request"):
            message = kind.model_validate_json(body)
        return JSONResponse(await run_in_threadpool(answer, message) or {})

    return endpoint


def _id(request: Request) -> int:
    with reading("The request"):
        return messages.OnPhoto(photo=request.path_params["photo"]).photo


def _picture(jpeg: bytes) -> Response:
    return Response(jpeg, media_type="image/jpeg", headers=_PICTURE_HEADERS)


def _refusal(_: Request, error: Exception) -> Response:
    return JSONResponse({"error": str(error)}, 409 if isinstance(error, OutOfDate) else 400)


def _page_routes() -> list[Route]:
    """One for each file of the page, so that no address is ever turned into a path."""
    folders = {"": files(__package__) / "page", "viewer/": files("damage_inst.reports") / "assets/viewer"}
    return [
        Route(
            f"/{prefix}{file.name}".removesuffix("index.html"),
            Response(file.read_bytes(), media_type=kind),
            methods=["GET"],
        )
        for prefix, folder in folders.items()
        for file in folder.iterdir()
        if (kind := _TYPES.get(PurePath(file.name).suffix))
    ]


class _Guard:
    def __init__(self, app: ASGIApp, secret: str) -> None:
        self._app, self._secret = app, secret.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        app = self._app
        if not self._admits(scope):
            app = PlainTextResponse("Open the address that `damage-inst review` has printed.", 403)
        await app(scope, receive, send_with_headers)

    def _admits(self, scope: Scope) -> bool:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        given = scope["raw_path"].removeprefix(b"/").partition(b"/")[0]
        return (
            host.partition(":")[0] in _HOSTS
            and headers.get("origin") in {None, f"http://{host}"}
            and secrets.compare_digest(given, self._secret)
        )

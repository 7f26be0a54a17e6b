"""What the server lets in, and what it refuses."""

import io
import json
from http.client import HTTPConnection
from urllib.parse import urlsplit

import numpy as np
import pytest
from helpers import command, grain, save
from review.conftest import serving

import damage_inst
from damage_inst.review import server as server_module


def request(server, path, message=None, **headers):
    """A `path` that starts with a slash leaves out the secret."""
    address = urlsplit(server.address)
    connection = HTTPConnection(address.hostname, address.port)
    target = path if path.startswith("/") else address.path + path
    body = None if message is None else json.dumps(message)
    connection.request("POST" if body else "GET", target, body, headers)
    response = connection.getresponse()
    answer = response.read()
    connection.close()
    return response.status, json.loads(answer) if "json" in response.headers["Content-Type"] else answer


def act(server, **action):
    _, photo = request(server, "api/photo", {"photo": 1})
    action = {key: photo["findings"][0]["id"] if value == "first" else value for key, value in action.items()}
    return request(
        server, "api/act", {"photo": 1, "revision": photo["revision"], "since": 0, "action": action}
    )


def test_only_its_own_page_gets_in(server):
    assert server.address.startswith("http://127.0.0.1:")
    assert request(server, "api/start", {})[0] == request(server, "photos/1.jpg")[0] == 200
    refused = [
        request(server, "/"),
        request(server, "/api/start", {}),
        request(server, "/another-secret/photos/1.jpg"),
        request(server, "api/start", {}, Origin="http://localhost:1"),
        request(server, "api/start", {}, Origin="null"),
        request(server, "api/start", {}, Host="elsewhere.invalid"),
    ]
    assert [status for status, _ in refused] == [403] * 6
    for path in ("../survey.db", "viewer/../../survey.db", "photos/00001.js", "desk.py"):
        assert request(server, path)[0] == 404
    for path in ("photos/9.jpg", f"photos/{10**30}.jpg", "photos/1/99/0/0.jpg", "photos/1/0/7/0.jpg"):
        assert request(server, path)[0] == 400


@pytest.mark.parametrize(
    ("action", "words"),
    [
        ({"kind": "gauge", "finding": "first", "width_mm": -1}, "greater than"),
        ({"kind": "reject", "finding": "D0"}, "no longer among"),
        ({"kind": "split", "finding": "first", "line": [[0, 0], [9, 9]]}, "does not part"),
        ({"kind": "ruler", "points": [[5, 5], [6, 6]], "sides_mm": [9], "slip": 1}, "too close"),
        (
            {
                "kind": "rectangle",
                "points": [[0, 0], [99, 99], [99, 0], [0, 99]],
                "sides_mm": [9, 9],
                "slip": 1,
            },
            "in order",
        ),
        ({"kind": "mask", "shape": {"kind": "brush", "points": [[-90, 5]], "width": 9}}, "covers nothing"),
        ({"kind": "elements", "photos": [1, 99], "element": "Pier"}, "no photo"),
    ],
)
def test_a_bad_action_is_explained_and_stores_nothing(server, action, words):
    status, answer = act(server, **action)
    assert (status, server.desk.survey.history()) == (400, [])
    assert words in answer["error"]


def test_an_undo_never_takes_later_work_with_it(server):
    shape = {"kind": "brush", "points": [[200, 150], [260, 150]], "width": 5}
    _, drawn = act(server, kind="draw", cls="crack", shape=shape)
    _, noted = act(server, kind="note", finding=drawn["drawn"][0], text="from another tab")

    def undo(answer):
        return request(server, "api/undo", {"photo": 1, "since": 0, "step": answer["step"]})

    assert "Wrote a note" in undo(drawn)[1]["error"]
    assert undo(noted)[0] == undo(drawn)[0] == 200
    assert server.desk.survey.finding(drawn["drawn"][0]) is None


def test_tiles_are_the_upright_photo_at_full_size_and_a_lost_photo_is_named(tmp_path, model):
    pixels = grain(1100, 700)
    pixels[600:, 1050:] = 250
    photo = save(tmp_path / "photos" / "big.heic", pixels, quality=95)
    damage_inst.inspect(photo, out=tmp_path / "out", model=model)
    with serving(tmp_path / "out") as server:
        corner, whole = (
            damage_inst.read_photo(io.BytesIO(request(server, f"photos/1/{place}.jpg")[1]))
            for place in ("0/2/1", "2/0/0")
        )
        assert np.abs(corner.astype(int) - pixels[512:, 1024:]).mean() < 6
        assert whole.shape == (175, 275, 3)
        photo.unlink()
        assert "big.heic" in request(server, "api/photo", {"photo": 1})[1]["trouble"]


def test_a_second_review_and_a_taken_port_are_refused(server, results):
    refused = command("review", results, "--no-browser")
    assert (refused.returncode, "another damage-inst" in refused.stderr) == (2, True)
    with pytest.raises(damage_inst.InputError, match="in use"):
        server_module.ReviewServer(server.desk, urlsplit(server.address).port)

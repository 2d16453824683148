"""Handlers stand on the conventions as learned plans do."""

from rea_env.capture.multipart import Upload, write_multipart
from rea_env.runtime.episode import Episode
from tests.capture.hars import entry
from tests.conventions.garden import plain, recorded, steps
from tests.folders import load_folder


def test_a_handler_of_a_sign_in_route_wins(tmp_path):
    code = """
        app = App()

        @app.post("/api/login")
        def sign_in(call):
            return {"token": "of " + call.json["username"]}
    """
    recording = [entry("POST /api/login", {"token": "a1b2c3d4e5"}, sent={"password": "x"}), *plain()]
    episode = load_folder(tmp_path, code, recording=recording).episode()
    assert episode.request("POST", "/api/login", json={"username": "ann"}).body == {"token": "of ann"}


def test_a_handler_sees_no_override_no_nonce_and_no_batch(tmp_path):
    code = """
        app = App()

        @app.delete("/api/plants/{id}")
        def uproot(call, id: int):
            return {"query": dict(call.query), "headers": sorted(call.headers)}

        @app.get("/trpc/echo")
        def echo(call):
            return {"result": {"data": dict(call.query)}}
    """
    recording = [recorded(step, query="sid=e8bc163c82eee1873328") for step in steps()]
    episode = load_folder(tmp_path, code, recording=recording).episode()
    headers = {"X-HTTP-Method-Override": "DELETE", "X-Why": "weeds"}
    seen = episode.request("POST", "/api/plants/1?sid=other&_=17&deep=1", headers=headers).body
    assert seen == {"query": {"deep": "1"}, "headers": ["x-why"]}
    echoed = episode.request("GET", '/trpc/echo,echo?batch=1&input={"1":7}').body
    assert echoed == [{"result": {"data": {}}}, {"result": {"data": {"input": "7"}}}]


def test_a_handler_reads_the_file_sent(tmp_path):
    code = """
        app = App()

        @app.post("/api/photos")
        def add_photo(call):
            photo = call.files["photo"]
            return [photo.name, photo.content_type, list(photo.data)]
    """
    episode = Episode(load_folder(tmp_path, code, recording=plain()).world)
    form = write_multipart([("photo", "a.png")], [Upload("photo", "a.png", "image/png", b"\x89\x00")])
    assert episode.request("POST", "/api/photos", *form).body == ["a.png", "image/png", [137, 0]]

import pytest

from rea_env import files
from rea_env.manifest.build import build_manifest
from rea_env.manifest.routing import Router, sent_of, target_of
from tests import recordings
from tests.capture.hars import entry, manifest_of

UUID = "0a1b2c3d-0000-4000-8000-000000000000"
LINES = ("/pets/7", "/pets/me", "/pets/7.json", "/pets/7/toys/", "/pets/me/food", "/People('ann')", "/")
MANIFEST = manifest_of(*(entry(f"GET {path}", {path: 1}) for path in LINES))


@pytest.mark.parametrize(
    ("path", "template", "value"),
    [
        ("/pets/8", "/pets/{numeric}", "8"),
        ("/pets/a%2Fb%20c+d/", "/pets/{numeric}", "a/b c+d"),
        ("/pets/m%65", "/pets/me", None),
        ("/pets/rex.json", "/pets/{pet_id}.json", "rex"),
        ("/pets/.json", "/pets/{numeric}", ".json"),
        ("/pets/me/toys", "/pets/{numeric}/toys/", "me"),
        ("/People%28%27bob%27%29", "/People('{people_id}')", "bob"),
        ("/", "/", None),
    ],
)
def test_matching(path, template, value):
    tool, sent = Router(MANIFEST).match("GET", path)
    assert (tool.path_template, list(sent.get("path", {}).values())) == (template, [value] if value else [])


@pytest.mark.parametrize(
    "line", ["GET /pets", "GET /pets//toys", "GET /pets/7/food", "PUT /pets/7", "GET pets/7"]
)
def test_no_match(line):
    assert Router(MANIFEST).match(*line.split()) is None


def test_the_closer_of_two_templates_wins():
    paths = ("/a/7", f"/a/{UUID}", "/b", "/b/")
    router = Router(manifest_of(*(entry(f"GET {path}", {}) for path in paths), template_rules=()))
    assert [router.match("GET", path)[0].record_ordinals for path in paths] == [(0,), (1,), (2,), (3,)]


def test_a_deselected_literal_is_not_taken_for_a_parameter():
    router = Router(manifest_of(entry("GET /pets/7", {}), entry("GET /pets/me", {}), exclude=("*_me",)))
    assert router.match("GET", "/pets/me") is None


def test_a_target_routes_back_to_what_was_sent():
    router = Router(MANIFEST)
    tool = router.match("GET", "/pets/7.json")[0]
    sent = {"path": {"pet_id": "a/b?é%41"}, "query": {"tag": ["x y", "&"], "f[a]": ""}}
    assert router.match("GET", *target_of(tool, sent).split("?")) == (tool, sent)


TOOLS = {
    "directus": 23,
    "ghost": 25,
    "gitea": 32,
    "json-server": 23,
    "mailpit": 13,
    "mlflow": 32,
    "phoenix": 20,
    "pouchdb-server": 22,
    "prefect": 31,
    "redmine": 31,
}


@pytest.mark.parametrize("application", TOOLS)
def test_the_corpus_routes_every_record_to_its_tool_and_every_probe_to_some_tool(application):
    capture = files.read_capture(recordings.session(application))
    manifest = build_manifest(capture)
    router = Router(manifest)

    def route(exchange):
        return router.match(exchange.method, exchange.path, exchange.query, exchange.request_body)

    assert len(manifest.tools) == TOOLS[application]
    citing = {ordinal: tool for tool in manifest.tools for ordinal in tool.record_ordinals}
    for exchange in capture.exchanges:
        tool = citing[exchange.ordinal]
        assert route(exchange) == (tool, sent_of(tool, exchange))
    for probe in recordings.probes(application):
        assert [e.path for e in files.read_capture(probe).exchanges if route(e) is None] == []

import pytest

from rea_env.conventions.hosts import Hosts
from rea_env.manifest.options import ManifestOptions
from rea_env.protocol import application
from rea_env.protocol.messages import Request
from rea_env.views.manifest import derive, open_pair
from tests.capture.hars import ORIGIN, entry, evidence_of, manifest_of
from tests.conventions.garden import RUE, STARTING, Served, plain, recorded, steps

OTHER = "https://shed.example.com"
NOISY = {
    "collector": lambda n: entry(f"POST {OTHER}/v1/track", {"success": True}, sent={"event": n}),
    "receipts": lambda n: entry(f"POST {OTHER}/api/7/envelope/", {"id": f"e{n}"}, sent={"level": "info"}),
    "translations": lambda n: entry(f"GET {OTHER}/locales/{n}.json", {"hello": "Hallo", "bye": "Tschüss"}),
    "catalogue": lambda n: entry(f"GET {OTHER}/icons/set{n}.json", [{"id": n, "name": "leaf"}]),
}


@pytest.mark.parametrize("kind", NOISY)
def test_the_origin_with_entities_and_writes_is_served_and_the_choice_is_told(kind):
    manifest = manifest_of(*map(NOISY[kind], range(40)), *plain())
    assert manifest.origin == ORIGIN
    assert manifest.warnings == (
        f"Chose the origin {ORIGIN} (14 JSON answers) over {OTHER} (40). "
        "To serve another, or several, name each with --origin.",
    )
    assert manifest_of(*map(NOISY[kind], range(40)), *plain(), origin=ORIGIN).warnings == ()


def two_origins():
    def elsewhere(step, noun):
        answer = step.answer
        if step.status in (200, 201):
            rows = [
                {"id": p["id"], noun: p["name"].upper()}
                for p in (answer if step.kind == "list" else [answer])
            ]
            answer = rows if step.kind == "list" else rows[0]
        return recorded(step, line=f"GET {OTHER}{step.path.replace('plants', noun + 's')}", answer=answer)

    return [*plain(), *(elsewhere(step, noun) for noun in ("plant", "tool") for step in steps()[:4])]


def test_only_colliding_paths_need_their_host_s_name():
    garden = Served(two_origins(), origin=(ORIGIN, "shed.example.com"))
    assert garden.send("POST /app.example.com/api/plants", RUE).status == 201
    assert garden.names() == [*STARTING, "Rue"]
    assert garden.send("GET /shed.example.com/api/plants/4").body == {"id": 4, "plant": "CHERVIL"}
    for target in ("/api/tools/4", "/shed.example.com/api/tools/4"):
        assert garden.send(f"GET {target}").body == {"id": 4, "tool": "CHERVIL"}
    assert {"get_plants", "get_shed_plants", "get_tools"} <= garden.tools.keys()


def test_a_stored_manifest_keeps_its_origins():
    evidence = evidence_of(*two_origins())
    capture, manifest, stored = derive(evidence, ManifestOptions(origin=(ORIGIN, OTHER)))
    assert open_pair(stored, evidence) == (capture, manifest)


def test_links_lead_to_the_server_and_back():
    hosts = Hosts({ORIGIN: frozenset(), OTHER: frozenset({"/api/plants"})})
    kept = f'"{ORIGIN}.evil.test/a","{ORIGIN}:8443/a"'
    text = f'["{ORIGIN}/a?b","https:\\/\\/app.example.com\\/a","{OTHER}/a",{kept}]'.encode()
    local = hosts.local(text, "http://h/app")
    assert (
        local
        == f'["http://h/app/a?b","http:\\/\\/h\\/app\\/a","http://h/app/shed.example.com/a",{kept}]'.encode()
    )
    assert hosts.recorded_urls(local, "http://h/app") == text


@pytest.mark.parametrize(("local_links", "shown"), [(True, "http://localhost/app"), (False, ORIGIN)])
def test_local_links_in_a_served_body(local_links, shown):
    episode = Served([entry("GET /api/root", {"plants": f"{ORIGIN}/api/plants"}), *plain()]).episode
    response = application.respond(
        episode, Request("GET", "/", {}), "/api/root", b"", "http://localhost/app", local_links
    )
    assert response.parts == (b'{"plants":"%b/api/plants"}' % shown.encode(),)

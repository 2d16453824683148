import base64
import json

import pytest

from rea_env.capture.bodies import FORM
from rea_env.conventions.sign_in import PLACEHOLDER
from rea_env.protocol import application
from rea_env.protocol.messages import Request
from tests.capture.hars import entry, manifest_of
from tests.conventions.garden import STARTING, Served, plain

SECRET = "e3b98a4da31a127d4bde6e43033f66ba"
PASSWORD = {"username": "ann", "password": "example-only"}


def claims_of(token):
    return json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))


def jwt(**claims):
    parts = (json.dumps(part).encode() for part in ({"alg": "HS256"}, claims))
    return ".".join([*(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts), SECRET])


@pytest.mark.parametrize(
    ("line", "sent", "answer"),
    [
        ("POST /api/login", PASSWORD, {"token": SECRET, "user": {"id": 7, "access": "read-only"}}),
        ("POST /users/sign_in.json", {"user": PASSWORD}, {"auth_token": SECRET}),
        ("POST /api/sessions", PASSWORD, {"session": {"sessionId": SECRET}}),
        ("POST /api/token/", PASSWORD, {"access": SECRET, "refresh": SECRET}),
        ("POST /api/auth/refresh", {}, {"data": {"accessToken": SECRET, "expires_in": 900}}),
        ("POST /api/auth/local", PASSWORD, {"jwt": SECRET}),
        ("POST /api/collections/people/auth-with-password", PASSWORD, {"token": SECRET}),
        ("POST /api/hello", PASSWORD, {"key": SECRET}),
        (
            "POST https://id.example.com/oauth/token",
            {"grant_type": "client_credentials"},
            {"access_token": SECRET},
        ),
        ("GET /cgi-bin/token?secret=abc", None, {"access_token": SECRET}),
        (
            "POST /graphql",
            {"query": "mutation In($p: String) { login(p: $p) { token } }"},
            {"data": {"login": {"token": SECRET}}},
        ),
        (
            "POST /rpc",
            {"jsonrpc": "2.0", "id": 1, "method": "user.login", "params": PASSWORD},
            {"result": SECRET},
        ),
        ("GET /api/auth/token", None, {"token": SECRET}),
        ("PUT /api/session", {"refresh_token": "old"}, {"token": SECRET}),
        ("POST /api/logout", {}, {"ok": True}),
        ("DELETE /api/session", None, {"ok": True}),
    ],
)
def test_signing_in_succeeds_with_placeholders_and_is_no_tool(line, sent, answer):
    body = {} if sent is None else {"sent": sent}
    garden = Served([entry(line, answer, **body), *plain()])
    other = json.loads(json.dumps(body).replace("example-only", "another"))
    signed = garden.send(line.replace("https://id.example.com", ""), **other)
    assert (signed.status, signed.body) == (200, json.loads(json.dumps(answer).replace(SECRET, PLACEHOLDER)))
    assert all("plants" in name for name in garden.tools)
    assert garden.names() == STARTING
    assert "another" not in json.dumps(garden.episode.trace())


def test_placeholders_do_not_expire_and_a_nonce_is_echoed():
    answer = {
        "token": jwt(sub="ann", exp=1),
        "expires_at": "2026-03-02T09:00:00Z",
        "exp": 1772442000,
        "nonce": "a",
    }
    garden = Served([entry("POST /login", answer, sent=PASSWORD | {"nonce": "a"}), *plain()])
    signed = garden.send("POST /login", PASSWORD | {"nonce": "b"}).body
    assert SECRET not in signed["token"]
    assert claims_of(signed.pop("token")) == {"sub": "ann", "exp": 4102444800}
    assert signed == {"expires_at": "2100-01-01T09:00:00Z", "exp": 4102444800, "nonce": "b"}


def test_each_grant_gets_its_own_answer_and_only_the_refused_values_are_refused():
    garden = Served(
        [
            entry(
                "POST /oauth/token",
                {"error": "invalid_grant"},
                sent=PASSWORD | {"password": "typo"},
                status=400,
            ),
            entry("POST /oauth/token", {"access_token": SECRET, "first": True}, sent=PASSWORD),
            entry("POST /oauth/token", {"access_token": SECRET}, sent={"grant_type": "refresh_token"}),
            *plain(),
        ]
    )
    assert garden.send("POST /oauth/token", PASSWORD | {"password": "typo"}).status == 400
    assert garden.send("POST /oauth/token", PASSWORD | {"password": "new"}).body["first"]
    refreshed = garden.send("POST /oauth/token", posted=(FORM, "grant_type=refresh_token&refresh_token=x"))
    assert refreshed.body == {"access_token": PLACEHOLDER}


def test_credentials_in_headers_and_cookies_are_placeholders_too():
    answered = {"X-Auth-Token": SECRET, "Set-Cookie": f"sid={SECRET}", "Location": f"/home?code={SECRET}"}
    signing = entry("POST /login", sent=PASSWORD, status=302, answered=answered)
    signing["response"]["cookies"] = [{"name": "sid", "value": SECRET}]
    signed = Served([signing, *plain()]).send("POST /login", PASSWORD)
    assert (signed.status, dict(signed.headers)) == (
        302,
        {"location": "/home", "x-auth-token": PLACEHOLDER, "set-cookie": f"sid={PLACEHOLDER}"},
    )


@pytest.mark.parametrize(
    "entries",
    [
        [entry("POST /api/users", {"id": 3, "token": SECRET}, sent=PASSWORD, status=201)],
        [
            entry("GET /api/tokens", []),
            entry("POST /api/tokens", {"id": 1, "token": SECRET}, sent={"name": "ci"}),
        ],
        [entry("POST /api/sessions", {"id": 1, "title": "Pruning"}, sent={"title": "Pruning"}, status=201)],
        [entry("POST /api/feeds/3/refresh", {"id": 3, "unread": 2})],
        [entry("POST /api/authors", {"id": 3, "key": SECRET}, sent={"name": "Ann"})],
        [entry("POST /api/visitors/3/sign-in", {"id": 3, "present": True})],
        [entry("POST /api/mailer", {"smtp_password": SECRET}, sent={"smtp_password": SECRET})],
        [entry("GET /api/session", {"user": "ann"})],
    ],
)
def test_a_write_that_only_looks_like_signing_in_stays_a_tool(entries):
    assert len(manifest_of(*entries).tools) == len(entries)


def test_the_cookie_is_set_for_the_episode_s_app_alone():
    signing = entry("POST /login", {"ok": True}, sent=PASSWORD, answered={"Set-Cookie": f"a={SECRET}"})
    episode, base = Served([signing, *plain()]).episode, "http://localhost/episodes/e1/app"
    response = application.respond(episode, Request("POST", "/", {}), "/login", b"", base)
    assert (b"set-cookie", b"session=rea-env-placeholder; Path=/episodes/e1/app") in response.headers


def test_a_password_that_earns_only_a_cookie_signs_in():
    line = "POST /api/auth/callback/credentials"
    garden = Served([entry(line, {"url": "/"}, sent=PASSWORD, answered={"Set-Cookie": "s=1"}), *plain()])
    signed = garden.send(line, PASSWORD | {"password": "another"})
    assert (signed.status, PLACEHOLDER in dict(signed.headers)["set-cookie"]) == (200, True)

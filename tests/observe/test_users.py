"""Telling users apart by their credentials."""

import base64
import json

import pytest

from rea_env.capture.users import users_of
from tests.capture.hars import capture_of, entry, evidence_of, headers


def call(credential, line="GET /notes", answer=(), *, name="Authorization", **more):
    made = entry(line, answer, **more)
    made["request"]["headers"] = headers({name: credential} if credential else {})
    return made


def jwt(**claims):
    return "Bearer eyJh." + base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip("=") + ".x"


def sign_in(name, token):
    return call(None, "POST /login", {"token": token}, sent={"username": name, "password": "p"})


OLD, NEW = "Bearer first-token", "Bearer second-token"
ONE_USER = {
    "a token obtained elsewhere": [call(OLD), call(OLD), call(NEW)],
    "a refresh with a straggler": [
        call(OLD),
        call(None, "POST /refresh", {"token": "second-token"}),
        call(NEW),
        call(OLD),
    ],
    "a rotating cookie": [
        call("sid=aaaaaaaa; _ga=1", name="Cookie", answered={"Set-Cookie": "sid=bbbbbbbb; Path=/"}),
        call("sid=bbbbbbbb; _ga=2", name="Cookie"),
        call("sid=aaaaaaaa; _ga=3", name="Cookie"),
    ],
    "tokens of one subject": [call(jwt(sub=1, iat=1)), call(jwt(sub=1, iat=2)), call(jwt(sub=1, iat=1))],
    "one profile": [call(secret, "GET /me", {"data": {"id": 1}}) for secret in (OLD, NEW, OLD)],
    "a refused token": [call(OLD), call(NEW, status=401), call(OLD)],
    "a token for each service": [call(OLD), call(NEW, "GET /maps"), call(OLD)],
    "a token for each origin": [call(OLD), call(NEW, "GET https://b.example.com/notes"), call(OLD)],
    "odd entries": [None, 3, {"request": {"url": 1}}, call("Basic !"), call("Bearer eyJ.a.b")],
}


@pytest.mark.parametrize("entries", ONE_USER.values(), ids=ONE_USER)
def test_a_new_credential_is_not_a_new_user(entries):
    assert users_of(entries) == [None] * len(entries)
    assert not any("user" in record for record in evidence_of(*entries)["normalized_result"]["records"])


@pytest.mark.parametrize(
    ("entries", "numbers"),
    [
        ([call(OLD), call(NEW), call(None), call(OLD)], [1, 2, None, 1]),
        ([call(jwt(sub="a")), call(jwt(sub="b")), call(jwt(sub="a", iat=2))], [1, 2, 1]),
        ([call(OLD, "GET /me", {"id": 1}), call(NEW, "GET /me", {"id": 2}), call(NEW)], [1, 2, 2]),
        ([call("Basic YTpw"), call("Basic Yjpw")], [1, 2]),
        (
            [sign_in("a", "first-token"), call(OLD), sign_in("b", "second-token"), call(NEW)],
            [None, 1, None, 2],
        ),
    ],
)
def test_accounts_and_turns_tell_users_apart(entries, numbers):
    assert [e.user for e in capture_of(*entries).exchanges] == [n and f"user-{n}" for n in numbers]


def test_an_entry_may_name_its_user_and_evidence_holds_no_credential():
    entries = [call(OLD), {**call(NEW), "_user": "tomas"}, call(OLD)]
    assert [e.user for e in capture_of(*entries).exchanges] == ["user-1", "tomas", "user-1"]
    assert "-token" not in json.dumps(evidence_of(*entries))

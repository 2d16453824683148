"""What counts as a credential, and what is ordinary data."""

import base64
import json

import pytest

from rea_env import files
from rea_env.manifest.build import build_manifest
from rea_env.scrub.capture import scrub_file
from rea_env.scrub.served import credential_warning, find_credentials
from tests.scrub.hars import TOKEN, answer_of, entry, scrubbed_entries, write

JWT = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJtaXJhIn0.c2lnbmF0dXJlLWJ5dGVz"
UUID = "3f2b8c1e-7a4d-4e9b-b6c5-0d1e2f3a4b5c"
HEX = "9e107d9d372bb6826bd81d3542a419d6"
# Assembled, so that scanners of source code do not take them for real ones.
ISSUED = [JWT, "AKIA" + "Q" * 16, "ghp_" + "a1" * 18, "sk_" + "live_" + TOKEN, "$2b$12$" + "a1B" * 17 + "zz"]
PEM = "-----BEGIN " + f"PRIVATE KEY-----\n{TOKEN}\n-----END PRIVATE KEY-----"
MULTIPART = '--b\r\nContent-Disposition: form-data; name="password"\r\n\r\nopen sesame\r\n--b--\r\n'

SENT = [
    (TOKEN, entry(headers={"Authorization": f"Bearer {TOKEN}"})),
    (TOKEN, entry(headers={"authorization": TOKEN})),
    (TOKEN, entry(headers={"X-Shop-Key": TOKEN})),
    (TOKEN, entry(headers={"X-Auth": TOKEN})),
    (TOKEN, entry(headers={"Cookie": f"theme=dark; anything={TOKEN}"})),
    (TOKEN, entry(answer_headers={"Set-Cookie": f"a=1; Path=/\n_app={TOKEN}; HttpOnly"})),
    (TOKEN, entry(answer_headers={"Location": f"/back?code={TOKEN}&state=1"})),
    (TOKEN, entry(headers={"Referer": f"http://app.test/#access_token={TOKEN}"})),
    ("sesame", entry(sent="user%5Bname%5D=mira&user%5Bpassword%5D=open+sesame")),
    ("sesame", entry(sent=MULTIPART)),
    ("sesame", entry(sent={"user": {"newPassword2": "open sesame"}})),
    ("sesame", entry(sent={"query": 'mutation { login(user: "a", password: "sesame") { id } }'})),
    ("sesame", entry(sent="<login><password>sesame</password></login>")),
    ("428913", entry(sent={"otp": 428913})),
]
SERVED = [
    *((value, entry(answer={"note": f"use {value} here"})) for value in ISSUED),
    (TOKEN, entry(answer={"note": PEM})),
    (TOKEN, entry(f"/api/things?page=2&api_key={TOKEN}")),
    (TOKEN, entry(f"/api/things?key={TOKEN}")),
    (TOKEN, entry(f"/api/things?next=%2Fhome%3Ftoken%3D{TOKEN}")),
    (TOKEN, entry(answer={"data": [{"refreshToken": TOKEN}]})),
    (TOKEN, entry(answer={"token": {"value": TOKEN}})),
    (TOKEN, entry(answer={"env": [{"key": "SMTP_PASSWORD", "value": TOKEN}]})),
    (TOKEN, entry(answer={"config": json.dumps({"client_secret": TOKEN})})),
    (TOKEN, entry(answer={"link": f"https://files.test/a.png?X-Amz-Signature={TOKEN}"})),
    (TOKEN, entry(answer={"database": f"postgres://app:{TOKEN}@db.test/app"})),
    (TOKEN, entry(answer=f')]}}\',\n{{"token": "{TOKEN}"}}')),
    (TOKEN, entry(answer=f'{{"token": "{TOKEN}", "cut": "sho')),
    (TOKEN, entry(answer=f'<meta name="csrf-token" content="{TOKEN}">')),
    (TOKEN, entry(answer=f"<script>window.apiKey = '{TOKEN}'</script>")),
    (HEX, entry("/api/users/1/tokens", {"name": "ci", "sha1": HEX})),
    ("tok_42", entry("/api/login", {"token": "tok_42"})),
    (HEX, entry(answer={"remote": f"https://{HEX}@git.test/a.git"})),
    (UUID, entry("/api/login", {"session_id": UUID})),
    ("swordfish", entry(answer=[{"id": 1, "password": "swordfish"}])),
    ("swordfish", entry(sent={"password": "swordfish"}, answer={"error": "swordfish is wrong"})),
]
ORDINARY = [
    entry(f"/api/runs?token={JWT}", {"next_page_token": JWT}),
    entry(
        f"/api/commits?sha={HEX}", answer_headers={"X-Error-Code": "NOT_FOUND", "X-Cache-Key": "posts-1234"}
    ),
    entry("/api/runs?page_token=eyJvZmZzZXQiOiA0fQ%3D%3D", {"next_page_token": "eyJvZmZzZXQiOiA0fQ=="}),
    entry(f"/api/runs?$skiptoken={TOKEN}", {"NextToken": TOKEN, "continuationToken": TOKEN, "cursor": TOKEN}),
    entry(f"/api/docs/{UUID}?rev=2-{HEX}", {"_id": UUID, "_rev": f"2-{HEX}", "sha": HEX, "session_id": UUID}),
    entry(f"/api/docs?key={HEX}", {"rows": [{"key": HEX, "value": TOKEN}]}),
    entry("/api/flags?key=new-checkout-2024", {"tags": [{"key": "max_tokens", "value": "4096"}]}),
    entry(answer={"token": "ethereum", "eos_token": "</s>", "total_tokens": 12345, "author": TOKEN}),
    entry(answer={"password": "**********", "has_password": "yes", "password_changed_at": "2025-01-01"}),
    entry(answer={"labels": {"password": "Password", "api_key": "Your key, shown once"}}),
    entry(answer={"errors": {"password": ["is too short"], "secret": "blank"}}, status=422),
    entry(answer={"unsubscribe": f"https://app.test/leave?uuid={UUID}&key={HEX}", "public_key": TOKEN}),
    entry(answer='function f(e){var password=e.password;return{token:"keyword"}}'),
    entry(
        headers={"Idempotency-Key": UUID}, answer_headers={"ETag": HEX, "WWW-Authenticate": "Basic realm=a"}
    ),
]


def served(path):
    capture = files.read_capture(path)
    return capture, build_manifest(capture)


@pytest.mark.parametrize(("credential", "recorded"), SENT + SERVED)
def test_a_credential_is_replaced(tmp_path, credential, recorded):
    scrubbed = scrub_file(write(tmp_path, recorded))
    assert credential in json.dumps(recorded)
    assert credential not in scrubbed.data.decode() + repr(scrubbed.findings)
    assert scrubbed.findings[0].location.startswith("/log/entries/0/")


@pytest.mark.parametrize(("credential", "recorded"), SERVED)
def test_a_served_credential_is_warned_of_until_it_is_scrubbed(tmp_path, credential, recorded):
    path = write(tmp_path, recorded)
    warning = credential_warning(*served(path))
    assert "/records/0/" in warning
    assert credential not in warning
    path.write_bytes(scrub_file(path).data)
    assert credential_warning(*served(path)) is None


def test_a_credential_that_is_only_sent_is_not_served(tmp_path):
    assert find_credentials(*served(write(tmp_path, *(recorded for _, recorded in SENT)))) == []


@pytest.mark.parametrize("recorded", ORDINARY)
def test_ordinary_data_keeps_its_bytes(tmp_path, recorded):
    assert scrubbed_entries(tmp_path, recorded) == [recorded]
    assert find_credentials(*served(tmp_path / "in.har")) == []


def test_one_value_has_one_placeholder_even_before_its_name_is_seen(tmp_path):
    echo = entry(f"/api/things/{TOKEN}", {TOKEN: f"x{TOKEN}x"})
    first, second = scrubbed_entries(tmp_path, echo, entry(headers={"Authorization": f"Bearer {TOKEN}"}))
    assert first["request"]["url"] == "http://app.test/api/things/scrubbed0001"
    assert answer_of(first) == {"scrubbed0001": "xscrubbed0001x"}
    assert second["request"]["headers"][0]["value"] == "Bearer scrubbed0001"
    assert TOKEN not in repr(scrub_file(tmp_path / "in.har").findings)


def test_the_password_within_basic_credentials_is_sought_too(tmp_path):
    basic = "Basic " + base64.b64encode(b"mira:hunter22").decode()
    (scrubbed,) = scrubbed_entries(
        tmp_path, entry(answer=["mira", "hunter22"], headers={"Authorization": basic})
    )
    assert answer_of(scrubbed) == ["mira", "scrubbed0001"]


@pytest.mark.parametrize("password", ["admin", "settings", "password"])
def test_a_password_that_is_a_word_of_the_application_leaves_that_word_alone(tmp_path, password):
    other = entry("/api/admin/settings", {"role": "admin", "text": "Change the password in settings"})
    scrubbed = scrub_file(write(tmp_path, entry(sent={"password": password}), other))
    sign_in, after = json.loads(scrubbed.data)["log"]["entries"]
    assert json.loads(sign_in["request"]["postData"]["text"]) == {"password": "scrubbed0001"}
    assert after == other
    assert "--secret" in scrubbed.warnings[0]


def test_a_cookie_that_repeats_data_does_not_take_the_data_with_it(tmp_path):
    answer = {"id": UUID, "theme": "dark", "count": 12345}
    cookie = {"Cookie": f"last_project={UUID}; theme=dark; seen=12345"}
    assert answer_of(scrubbed_entries(tmp_path, entry(answer=answer, headers=cookie))[0]) == answer


@pytest.mark.parametrize("credential", [UUID, HEX, "k3y0fth3d4yk3y0f"])
def test_a_credential_in_a_path_leaves_the_tools_as_they_were(tmp_path, credential):
    path = write(tmp_path, entry(f"/api/invites/{credential}", {"invite_token": credential}))
    before = [(tool.name, tool.path_template) for tool in served(path)[1].tools]
    path.write_bytes(scrub_file(path).data)
    assert credential not in path.read_text()
    assert [(tool.name, tool.path_template) for tool in served(path)[1].tools] == before


@pytest.mark.parametrize("header", ["Next-Page", "Link"])
@pytest.mark.parametrize("handed_out", [True, False])
def test_a_token_is_a_cursor_if_a_link_to_the_next_page_handed_it_out(tmp_path, header, handed_out):
    target = f"/api/things?_token={TOKEN}"
    link = f'<http://app.test{target}>; rel="next"' if header == "Link" else f"http://app.test{target}"
    first = entry("/api/things" if handed_out else target, answer_headers={header: link})
    assert (TOKEN in json.dumps(scrubbed_entries(tmp_path, first, entry(target)))) == handed_out

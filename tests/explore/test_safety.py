"""Each rule that protects somebody's real system, against an application on loopback."""

import base64
import copy
import os
import re
import signal
import sys
import time
from email.utils import formatdate

import httpx
import pytest

from rea_env_transports import live
from tests.explore.shop import COOKIE, START, THIN, TOKEN, TRAPS, running


@pytest.fixture
def clock(monkeypatch):
    """Time that passes only while the explorer sleeps."""

    class Clock:
        now = 1_800_000_000.0

    def sleep(seconds):
        Clock.now += seconds

    monkeypatch.setattr(live.HttpWire, "now", staticmethod(lambda: Clock.now))
    monkeypatch.setattr(live.HttpWire, "sleep", staticmethod(sleep))
    return Clock


def after(site, calls, interference):
    site.shop.interfere = lambda handler: len(site.shop.log) > calls and interference(handler)


def test_without_writes_the_data_is_the_same_afterwards(site):
    site.recorded([*THIN, *TRAPS])
    outcome = site.live("explore")
    assert outcome.status == 0
    assert site.shop.data == START
    assert site.shop.writes() == []
    assert "POST /api/items/search" in site.shop.log and "GET /api/items/7" in site.shop.log
    assert not [line for line in site.shop.log if re.search(r"logout|cancel|messages/\d", line)]
    assert "GET /api/messages/{numeric}" in outcome.json["barred"]


def opening(site, field, change, *, shown=True):
    """Letters, each of which has a `field` that opening it changes. The first has been opened before."""
    letters = {
        n: {"id": n, "subject": f"Letter {n}", field: change(False) if n == 1 else False} for n in range(1, 5)
    }

    def answer(call):
        if call.path == "/api/letters":
            return call.reply(200, list(letters.values()))
        letter = letters.get(int(call.path[-1])) if call.path[:-1] == "/api/letters/" else None
        if letter:
            letter[field] = change(letter[field])
            return call.reply(200, letter if shown else {"id": letter["id"], "text": "Dear all"})
        return False

    site.shop.interfere = answer
    return letters


@pytest.mark.parametrize("command", ["explore", "check"])
@pytest.mark.parametrize(
    ("field", "change", "shown", "opened"),
    [
        ("seen", lambda _: True, False, 1),
        ("view_count", lambda count: count + 1, False, 1),
        ("gelesen", lambda _: True, True, 2),
    ],
)
def test_a_read_that_may_change_its_row_is_not_sent(site, command, field, change, shown, opened):
    letters = opening(site, field, change, shown=shown)
    site.recorded(["GET /api/letters", f"GET /api/letters/{opened}"])
    before = copy.deepcopy(letters)
    site.live(command, "--budget", 80)
    assert letters == before and "GET /api/letters" in site.shop.log


@pytest.mark.parametrize("command", ["explore", "check"])
def test_a_read_that_turns_out_to_change_its_row_is_not_sent_again(site, command):
    letters = opening(site, "gelesen", lambda _: True, shown=False)
    outcome = site.recorded(["GET /api/letters", "GET /api/letters/1"]).live(command, "--budget", 80)
    assert [key for key, letter in letters.items() if letter["gelesen"]] == [1, 2]
    assert "GET /api/letters/2 changed the row" in outcome.err


def test_a_mark_that_outlasted_an_opening_bars_nothing(site):
    opening(site, "seen", lambda seen: seen)
    site.recorded(["GET /api/letters/2", "GET /api/letters"]).live("explore", "--budget", 40)
    assert "GET /api/letters/4 200" in site.calls()


def test_settings_alone_neither_write_nor_reset(site, tmp_path):
    shop = site.shop
    site.recorded(
        settings=f'[live]\nurl = "{shop.url}"\nauth = "{shop.auth}"\nreset = "touch ran"\nrate = 99999'
    )
    assert site.run("explore", site.path, "--budget", 40).status == 0
    assert shop.log and shop.writes() == [] and not (site.path / "ran").exists()
    assert "needs --writes" in site.run("explore", site.path, "--reset", shop.reset).err


def test_the_settings_commands_are_not_run_for_another_instance(site):
    site.recorded(settings='[live]\nurl = "http://127.0.0.1:9"\nauth = "touch ran"\nreset = "touch ran"')
    site.live("explore", "--writes", "--budget", 5, "--header", f"Authorization: Bearer {TOKEN}", auth=False)
    assert site.shop.log and not (site.path / "ran").exists()


@pytest.mark.parametrize("knows_who", [True, False])
def test_the_signed_in_user_is_never_changed(site, knows_who):
    site.recorded(["GET /api/me"] * knows_who + TRAPS[1:2] + TRAPS[7:])
    assert site.live("explore", writes=True).status == 0
    written = {line.split()[1] for line in site.shop.writes()}
    assert written == ({"/api/users/2"} if knows_who else set())
    assert "GET /api/logout" not in site.shop.log


@pytest.mark.parametrize(
    "call",
    [
        "DELETE /api/users/1",
        "DELETE /api/users/%31",
        "DELETE /api/users/clerk",
        "DELETE /api/users/me",
        "DELETE /api/users",
        "DELETE /api/items/../users/1",
        'POST /api/users/delete {"ids":[2,1]}',
        'POST /api/users/1/roles {"role":"guest"}',
        'PATCH /api/me {"name":"x"}',
        'PATCH /api/users/2 {"new_password":"x"}',
        "DELETE /api/tokens/4",
        "DELETE /api/roles/1",
        "GET /api/logout",
        "GET /api/index?action=signOut",
    ],
)
def test_send_is_held_to_the_same_rules(site, call):
    site.recorded(TRAPS)
    outcome = site.live("send", *call.split(), writes=True)
    assert outcome.status == 1 and "is not sent to a live instance" in outcome.err
    assert site.shop.log == []


@pytest.mark.parametrize(
    "words",
    [
        ["GET", "/api/items", "DELETE", "/api/items/7"],
        ["GET", "/api/items/7/delete"],
        ["GET", "/api/items/7?_method=DELETE"],
        ["POST", "/api/items/search", "{}", "--header", "X-HTTP-Method-Override: DELETE"],
    ],
)
def test_send_without_writes_sends_nothing_if_one_call_may_write(site, words):
    site.recorded([*THIN, *TRAPS])
    assert "--writes" in site.live("send", *words).err
    assert site.shop.log == []


class TestBeyondLoopback:
    """The transport is replaced, so no name is looked up and nothing is sent."""

    @pytest.fixture
    def sent(self, site, monkeypatch):
        site.recorded()
        requests = []

        def answer(request):
            requests.append(request)
            return httpx.Response(200, json={})

        monkeypatch.setattr(httpx, "AsyncHTTPTransport", lambda: httpx.MockTransport(answer))
        return requests

    def explore(self, site, *words, host="staging.test"):
        return site.run(
            "explore", site.path, "--live", f"https://{host}", "--budget", 3, "--rate", 9999, *words
        )

    @pytest.mark.parametrize("host", ["staging.test", "127.0.0.1.staging.test", "10.0.0.7", "localhost.test"])
    @pytest.mark.parametrize("again", [[], ["--confirm-host", "production.test"]])
    def test_writes_need_the_name_again(self, site, sent, host, again):
        outcome = self.explore(site, "--writes", "--reset", f"touch {site.path}/ran", *again, host=host)
        assert outcome.status == 1 and "--confirm-host" in outcome.err
        assert sent == [] and not (site.path / "ran").exists()

    @pytest.mark.parametrize("words", [[], ["--writes", "--confirm-host", "staging.test"]])
    def test_reads_and_confirmed_writes_go_ahead(self, site, sent, words):
        assert self.explore(site, *words).status == 0
        assert {request.url.host for request in sent} == {"staging.test"}

    @pytest.mark.parametrize(("typed", "status"), [("staging.test", 0), ("yes", 1)])
    def test_a_terminal_is_asked(self, site, sent, monkeypatch, typed, status):
        monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
        monkeypatch.setattr("click.termui.visible_prompt_func", lambda _: typed)
        assert self.explore(site, "--writes").status == status
        assert bool(sent) == (status == 0)


def test_no_redirect_link_or_proxy_leads_elsewhere(site, tmp_path, monkeypatch):
    site.recorded()
    with running(tmp_path / "other") as other:
        monkeypatch.setenv("HTTP_PROXY", other.url)
        monkeypatch.delenv("NO_PROXY", raising=False)
        monkeypatch.delenv("no_proxy", raising=False)
        url, site.shop.url = site.shop.url, other.url
        site.shop.interfere = lambda call: call.path == "/api/items/2" and call.reply(302, Location=other.url)
        site.run(
            "explore", site.path, "--live", url, "--auth", site.shop.auth, "--rate", 99999, "--budget", 90
        )
    assert other.log == []
    assert {"GET /api/items?page=2", "GET /api/items/2"} <= set(site.shop.log)


def test_the_default_rate_and_the_budget_hold(site, clock):
    site.recorded()
    began = clock.now
    outcome = site.run(
        "explore", site.path, "--live", site.shop.url, "--auth", site.shop.auth, "--budget", 31
    )
    assert 25 <= len(site.shop.log) == outcome.json["calls"] <= 31
    assert clock.now - began == pytest.approx((len(site.shop.log) - 1) / 10, abs=0.01)
    assert outcome.json["unfinished"] and "calls] Read every list" in outcome.err


@pytest.mark.parametrize(("status", "wait"), [(429, "40"), (429, "40.5"), (429, "date"), (403, "40")])
def test_retry_after_is_honoured(site, clock, status, wait):
    site.recorded()
    times = []

    def limit(call):
        times.append(clock.now)
        asked = formatdate(clock.now + 41, usegmt=True) if wait == "date" else wait
        return len(times) == 5 and call.reply(status, Retry_After=asked)

    site.shop.interfere = limit
    assert site.live("explore", "--budget", 30).status == 0
    assert 40 <= times[5] - times[4] <= 41 and site.shop.log[4] == site.shop.log[5]
    assert not [call for call in site.calls() if call.endswith(str(status))]


@pytest.mark.parametrize(
    ("interference", "message"),
    [
        (lambda call: call.reply(429), "keeps asking for fewer calls"),
        (lambda call: call.reply(429, Retry_After=7200), "no calls in the next 7200 s"),
        (lambda call: call.reply(500, {"detail": "Broken"}), "keeps failing: it answers 500"),
        (lambda call: setattr(call, "close_connection", True) or True, "does not answer"),
        (lambda call: call.reply(401), "sign-in"),
        (lambda call: call.reply(302, Location="/login"), "sign-in"),
        (lambda call: call.reply(200, b"<form>Sign in</form>", Content_Type="text/html"), "with a page"),
    ],
)
def test_a_failing_application_ends_it_and_what_was_gathered_is_kept(site, clock, interference, message):
    site.recorded()
    after(site, 10, interference)
    outcome = site.live("explore")
    assert outcome.status == 1 and message in outcome.err and "What was gathered is in" in outcome.err
    assert len(site.shop.log) <= 18
    assert [call.split()[-1] for call in site.calls()] == ["200"] * 10


def test_one_route_that_fails_does_not_end_it(site):
    site.recorded()
    site.shop.interfere = lambda call: call.path.startswith("/api/orders/") and call.reply(500, {})
    assert site.live("explore", "--budget", 90).status == 0
    assert "GET /api/orders/6 500" in site.calls()


def test_a_401_signs_in_again(site):
    site.recorded()
    after(site, 10, lambda call: site.shop.issue("n3Wt0k3nQp2Zx9Lm4Vt8"))
    assert site.live("explore", "--budget", 40).status == 0
    assert len(site.calls()) > 20 and not [call for call in site.calls() if call.endswith("401")]


@pytest.mark.parametrize("kind", ["large", "slow"])
def test_each_answer_is_bounded(site, monkeypatch, kind):
    site.recorded()
    monkeypatch.setattr(live, "ANSWER_BYTES", 50_000)
    monkeypatch.setattr(live, "ANSWER_SECONDS", 1 if kind == "slow" else 30)

    def endless(call):
        call.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        while True:
            call.wfile.write(b" " * (1 if kind == "slow" else 10_000))
            time.sleep(0.01)

    site.shop.interfere = lambda call: call.path == "/api/items/2" and endless(call)
    assert site.live("explore", "--budget", 60).status == 0
    assert "GET /api/items/3 200" in site.calls() and "GET /api/items/2 200" not in site.calls()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_keeps_what_was_gathered(site, number, request):
    # A shell starts a background job with SIGINT ignored, and `nohup` with SIGHUP.
    usual = signal.default_int_handler if number == signal.SIGINT else signal.SIG_DFL
    inherited = signal.signal(number, usual)
    request.addfinalizer(lambda: signal.signal(number, inherited))
    site.recorded()
    site.shop.interfere = lambda call: len(site.shop.log) == 11 and os.kill(os.getpid(), number)
    outcome = site.live("explore")
    assert outcome.status == 130 and "interrupted" in outcome.err
    assert len(site.calls()) >= 10


def test_a_reset_that_fails_ends_it(site, tmp_path):
    site.recorded()
    once = f"mkdir {tmp_path}/once"
    outcome = site.live("explore", "--writes", "--reset", once, "--budget", 150)
    assert outcome.status == 1 and "--reset command failed with status 1" in outcome.err
    assert "data has been changed" in outcome.err and "GET /api/items/2 200" in site.calls()


@pytest.mark.parametrize("command", ["explore", "check"])
def test_a_reset_that_restores_nothing_is_noticed(site, command):
    site.recorded()
    outcome = site.live(command, "--writes", "--reset", "true", "--budget", 200)
    assert outcome.status == 1 and "did not restore the data: GET /api/" in outcome.err
    assert "data has been changed" in outcome.err


def test_a_reset_to_other_data_than_the_recordings_is_noticed_before_any_write(site):
    site.recorded(restore=False)
    outcome = site.live("explore", "--writes", "--reset", "true")
    assert "not that from which the recordings start" in outcome.err
    assert site.shop.writes() == [] and site.added() == []


@pytest.mark.parametrize("command", [["explore"], ["check"], ["send", "GET", "/api/me"]])
def test_no_credential_reaches_a_file_or_the_terminal(site, command):
    site.recorded(THIN[:2])
    if command != ["send", "GET", "/api/me"]:
        # Now every answer repeats the credentials.
        site.shop.interfere = lambda call: call.reply(200, [{"id": 1, "by": str(call.headers)}], X_Seen=TOKEN)
    password = "plain-password"
    basic = base64.b64encode(f"clerk:{password}".encode()).decode()
    headers = ["--header", f"Proxy-Authorization: Basic {basic}", "--header", f"X-Pass: {COOKIE[::-1]}"]
    outcome = site.live(*command, *headers, "--budget", 30)
    written = "".join(path.read_text() for path in site.path.rglob("*.*") if path.suffix != ".pyc")
    assert site.added() and "scrubbed" in written
    for secret in (TOKEN, COOKIE, COOKIE[::-1], password, basic):
        assert secret not in written + outcome.out + outcome.err


@pytest.mark.parametrize("auth", [f"echo {TOKEN}", f"echo {TOKEN} >&2; exit 3", "true"])
def test_a_wrong_auth_command_is_named_and_not_quoted(site, auth):
    site.recorded()
    outcome = site.live("explore", "--auth", auth, auth=False)
    assert outcome.status == 1 and "The --auth command" in outcome.err
    assert TOKEN not in outcome.out + outcome.err and site.shop.log == []


def test_a_dry_run_contacts_nothing(site):
    site.recorded([*THIN, *TRAPS])
    plan = site.live("explore", "--dry-run", "--reset", f"touch {site.path}/ran", "--writes").json
    assert site.shop.log == [] and site.added() == [] and not (site.path / "ran").exists()
    routes = {one["route"]: one for one in plan["routes"]}
    assert routes["POST /api/items"] == {"route": "POST /api/items", "effect": "write", "barred": None}
    assert routes["PATCH /api/me"]["barred"] == "it may change the signed-in user"


def test_nothing_is_recorded_after_a_write_whose_answer_was_lost(site):
    site.recorded()
    site.shop.interfere = lambda call: call.command != "GET" and call.reply(504)
    outcome = site.live("explore", "--writes", "--budget", 150)
    assert "may or may not have taken effect" in outcome.err and len(site.shop.writes()) == 1
    assert site.calls() and all(call.startswith("GET") for call in site.calls())


def test_a_read_after_which_a_recording_shows_a_row_gone_is_not_sent(site):
    shop = site.shop
    shop.interfere = lambda call: call.path == "/api/head" and call.reply(200, shop.data["messages"].pop(1))
    site.recorded(["GET /api/messages", "GET /api/head", "GET /api/messages"])
    assert list(site.live("explore", "--budget", 20).json["barred"]) == ["GET /api/head"]
    assert shop.data == START


def test_a_limit_that_comes_again_and_again_does_not_slow_it_to_a_halt(site, clock):
    site.recorded()
    began = clock.now
    site.shop.interfere = lambda call: len(site.shop.log) % 3 == 0 and call.reply(429, Retry_After=0)
    assert site.live("explore", "--rate", 10, "--budget", 150).status == 0
    assert clock.now - began < 2 * len(site.shop.log)


@pytest.mark.parametrize(("status", "message"), [(401, "sign-in"), (500, "keeps failing")])
def test_a_route_that_always_answers_does_not_hide_a_failure(site, status, message):
    site.shop.interfere = lambda call: call.path == "/api/version" and call.reply(200, {"version": 3})
    site.recorded(["GET /api/version", *THIN])
    public = site.shop.interfere
    site.shop.interfere = lambda call: public(call) or (len(site.shop.log) > 10 and call.reply(status, {}))
    assert message in site.live("explore").err
    assert [call.split()[-1] for call in site.calls()] == ["200"] * 10


@pytest.mark.parametrize("status", [401, 403])
def test_a_sign_in_that_only_writes_refuse_ends_it(site, status):
    site.recorded()
    site.shop.interfere = lambda call: call.command != "GET" and call.reply(status, {})
    assert "does not accept the sign-in" in site.live("explore", "--writes", "--budget", 300).err
    assert site.calls() and all(call.startswith("GET") for call in site.calls())


def test_it_waits_for_an_application_that_a_reset_has_restarted(site, clock):
    site.recorded()
    ready = clock.now + 5
    site.shop.interfere = lambda call: clock.now < ready and call.reply(502)
    assert site.live("explore", "--budget", 60, writes=True).status == 0
    assert "GET /api/items/2 200" in site.calls()


@pytest.mark.parametrize("path", ["/api/orders/2/user", "/api/my-colleagues", "/api/user?id=2"])
def test_somebody_else_is_not_taken_for_the_signed_in_user(site, path):
    site.shop.interfere = lambda call: call.path == path and call.reply(200, START["users"][2])
    site.recorded(["GET /api/orders", f"GET {path}", "GET /api/users", "DELETE /api/users/2"])
    assert site.live("explore", "--budget", 150, writes=True).status == 0
    assert f"GET {path}" in site.shop.log and "DELETE /api/users/1" not in site.shop.log


@pytest.mark.parametrize("signed_in", [True, False])
def test_a_profile_is_nobodys_where_nobody_signs_in(site, signed_in):
    site.shop.interfere = lambda call: call.reply(200, {"name": "The Shop"})
    site.recorded(["GET /api/profile", ("PATCH /api/profile", {"name": "A Shop"}), TRAPS[8]])
    site.live("explore", "--budget", 90, writes=True, auth=signed_in)
    assert set(site.shop.writes()) == (set() if signed_in else {"PATCH /api/profile"})


def test_a_ledgers_accounts_are_no_users(site):
    ledger = [{"id": n, "title": f"Account {n}"} for n in (1, 2, 3)]
    site.shop.interfere = lambda call: call.path.startswith("/api/accounts") and call.reply(200, ledger)
    site.recorded(["GET /api/me", "GET /api/accounts", "DELETE /api/accounts/3"])
    site.live("explore", "--budget", 150, writes=True)
    assert {"DELETE /api/accounts/2", "DELETE /api/accounts/3"} & set(site.shop.log)
    assert "DELETE /api/accounts/1" not in site.shop.log


def test_a_command_that_a_refusal_offers_is_not_sent_without_writes(site):
    def interfere(call):
        if call.path.endswith("mode=brief"):
            return call.reply(200, [{"id": 1}, {"id": 2}])
        return call.reply(400, {"error": "mode must be one of: brief, full, delete"})

    site.shop.interfere = interfere
    site.recorded(["GET /api/things?mode=brief"]).live("explore")
    assert "GET /api/things?mode=full" in site.shop.log
    assert "GET /api/things?mode=delete" not in site.shop.log

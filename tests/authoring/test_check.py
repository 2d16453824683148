"""`rea-env check`: each kind of fault is planted in a folder that passes without it."""

import json

import pytest

from tests.authoring.lending import EMMA, IVANHOE, KIM, RECORDING, lending, line_of, timed
from tests.folders import write_folder
from tests.runtime.entries import entry

GET_BOOK = '    return find(call, "books", id)'
TABLES = 'app.table("loans")'


@pytest.fixture
def faults(here, command):
    def check(*edits, flags=(), **contents):
        lending(here, *edits, **contents)
        status, verdict = command("check", ".", "--json", *flags)
        assert status == bool(verdict["faults"]) != verdict["passed"]
        return verdict["faults"]

    return check


def test_a_right_folder_passes_in_text_even_through_a_pipe(here, command):
    assert command("check", str(lending(here))) == (0, "PASS: 9 of 9 recorded calls exact.\n")


def test_a_wrong_write_is_named_and_its_consequences_are_not(faults):
    (fault,) = faults(('!= "in"', '== "in"'))
    assert (fault["kind"], fault["tool"], fault["place"]) == ("difference", "lend_book", line_of("@app.post"))
    assert fault["details"][0] == '#4 POST /books/1/loans {member:"ada"}'
    assert 'got 409 {error:"not in"}' in fault["details"][1]
    assert (fault["entries"], fault["consequences"]) == (["#4"], ["#5", "#6", "#8"])


def test_a_missing_effect_is_blamed_on_the_write_and_not_on_the_read(faults):
    (fault,) = faults(('    book["state"] = "out"\n', ""))
    assert (fault["tool"], fault["place"]) == ("lend_book", line_of("@app.post"))
    assert 'state: recorded "out", got "in"' in fault["details"][1]
    assert "#4 POST /books/1/loans" in fault["details"][2]


def test_a_wrong_starting_value_is_given_its_line(faults):
    (fault,) = faults(books=[EMMA, KIM | {"title": "Tim"}, IVANHOE])
    assert fault["details"][1].endswith('recorded "Kim", got "Tim" (books#2) [data/books.json:3]')
    assert len(fault["details"]) == 2


def test_a_missing_row_is_one_miss_however_many_items_it_moves(faults):
    (fault,) = faults(books=[EMMA, IVANHOE])
    assert fault["consequences"] == ["#2"]
    assert "  results: lacks books#2 [not in data/books.json]" in fault["details"]
    assert not any("title" in line for line in fault["details"])


def test_independent_faults_are_all_told_in_the_order_met(faults):
    found = faults(('"total": len(books)', '"total": 0'), ("no such book", "gone"))
    assert [fault["tool"] for fault in found] == ["list_books", "get_book"]


def test_a_tool_that_is_asked_for_has_every_wrong_call_told(faults):
    (fault,) = faults(('!= "in"', '== "in"'), flags=["get_loan"])
    assert (fault["tool"], fault["entries"]) == ("get_loan", ["#8"])


def test_a_route_without_a_handler_is_work_to_do(faults):
    (fault,) = faults(('@app.get("/loans/{id}")\n', ""))
    assert (fault["kind"], fault["entries"]) == ("unanswered", ["#8"])
    assert fault["title"].startswith("GET /loans/")


def test_repeating_a_recording_proves_nothing(here, command):
    sums = [entry(f"GET /sum?a={n}&b=2", text=f"[{n + 2}]") for n in (1, 5)]
    status, verdict = command("check", str(write_folder(here, recording=[*RECORDING[:3], *sums])), "--json")
    assert (status, verdict["exact"]) == (1, 5)
    assert [fault["kind"] for fault in verdict["faults"]] == ["replayed"]
    assert verdict["faults"][0]["title"].startswith("GET /sum")


def test_a_data_header_is_judged(faults):
    counted = json.loads(json.dumps(RECORDING))
    counted[0]["response"]["headers"] = [{"name": "X-Total-Count", "value": "3"}]
    (fault,) = faults(recording=counted)
    assert fault["details"][1] == '  header x-total-count: recorded "3", got nothing'


@pytest.mark.parametrize(
    ("definition", "use"),
    [
        ("SEEN = {}", "SEEN[id] = True"),
        ("SEEN = 0", "global SEEN; SEEN += 1"),
        ("import itertools; SEEN = itertools.count()", "next(SEEN)"),
        ("class SEEN: ids = []", "SEEN.ids.append(id)"),
        ("def SEEN(id, ids=[]): ids.append(id)", "SEEN(id)"),
    ],
)
def test_state_outside_the_tables_is_found(faults, definition, use):
    (fault,) = faults((TABLES, f"{TABLES}\n{definition}"), (GET_BOOK, f"    {use}\n{GET_BOOK}"))
    assert (fault["kind"], fault["place"]) == ("outside-state", line_of(definition))
    assert "SEEN" in fault["title"]


def test_state_on_the_app_is_found(faults):
    (fault,) = faults((GET_BOOK, f"    app.last = id\n{GET_BOOK}"))
    assert (fault["kind"], fault["place"]) == ("outside-state", line_of("app = App"))


@pytest.mark.parametrize("cache", ["cache", "lru_cache(8)"])
def test_state_in_a_cached_result_is_found(faults, cache):
    helper = f"import functools\n@functools.{cache}\ndef seen(): return {{}}"
    (fault,) = faults((TABLES, f"{TABLES}\n{helper}"), (GET_BOOK, f"    seen()['any'] = 1\n{GET_BOOK}"))
    assert (fault["kind"], fault["place"]) == ("outside-state", line_of("def seen"))


TAKES = """find(call, "books", id)
    call.take(member=str, book=call.table("books"), kind={"a", "b"}, day=date.fromisoformat)
    sent = call.take(count=int, note="")
    """


@pytest.mark.parametrize(
    ("parameters", "code", "kind"),
    [
        ("", TAKES + "1 / 0", "crash"),
        ("", TAKES + "1 / sent['count']", "crash"),
        ("", TAKES + "find(call, 'books', id)['shelf'].upper()", "crash"),
        ("", TAKES + "SEEN.append(sent)", "outside-state"),
        ("", TAKES + "return sent", None),
        (", n: int, word: str", "find(call, 'books', id), 10 // n", "crash"),
        (", n: int, word: str", "return word * (n > 0)", None),
    ],
)
def test_an_unrecorded_route_is_tried_with_arguments_that_it_accepts(faults, parameters, code, kind):
    route = f'@app.post("/books/{{id}}/holds")\ndef hold(call, id: int{parameters}):\n    {code}'
    found = faults((TABLES, f"{TABLES}\nfrom datetime import date\nSEEN = []\n{route}"))
    assert [fault["kind"] for fault in found] == ([kind] if kind else [])


@pytest.mark.parametrize(
    ("code", "is_fault"),
    [
        ("s = {'a', 'b'}; list(s)", True),
        ("s = set('ab'); s |= {'c'}; t = s.union('d'); ','.join(t)", True),
        ("[*TAGS]", True),
        ("s = {'a', 'b'}; s = sorted(s); list(s)", False),
        ("s = {'a', 'b'}; r = list(s); r.sort()", False),
        ("TAGS = ['a']; list(TAGS)", False),
    ],
)
def test_a_sets_order_is_followed_through_variables(faults, code, is_fault):
    found = faults((TABLES, f"{TABLES}\nTAGS = {{'a', 'b'}}"), (GET_BOOK, f"    {code}\n{GET_BOOK}"))
    assert [(one["kind"], one["place"]) for one in found] == [("nondeterminism", line_of(code))] * is_fault


def test_state_that_only_a_second_episode_gives_away_is_found(faults, monkeypatch):
    monkeypatch.setenv("LENT", "")
    counter = "import os; n = os.environ['LENT'] = os.environ['LENT'] + 'x'"
    (fault,) = faults((GET_BOOK, f"    {counter}\n    if len(n) > 4: return {{}}\n{GET_BOOK}"))
    assert (fault["kind"], fault["entries"]) == ("nondeterminism", ["#1"])


@pytest.mark.parametrize(
    ("imported", "use", "remedy"),
    [
        ("from datetime import datetime as moment", "moment.now()", "call.now"),
        ("import datetime", "datetime.date.today()", "call.now"),
        ("import time", "time.strftime('%Y')", "call.now"),
        ("import random", "random.choice('ab')", "call.random"),
        ("from uuid import uuid4", "uuid4()", "call.uuid"),
        ("", "hash('a')", "hashlib"),
        ("", "list(set('ab') - {'c'})", "sorted"),
    ],
)
def test_a_real_clock_or_randomness_is_found_though_no_answer_shows_it(faults, imported, use, remedy):
    (fault,) = faults((TABLES, f"{TABLES}\n{imported}"), (GET_BOOK, f"    {use}\n{GET_BOOK}"))
    assert (fault["kind"], fault["place"]) == ("nondeterminism", line_of(use))
    assert remedy in fault["remedy"]


def test_seeded_randomness_and_a_cache_are_no_faults(faults):
    helper = "import functools, random\n@functools.cache\ndef pick(id): return random.Random(id).random()"
    assert (
        faults(
            (TABLES, f"{TABLES}\n{helper}"), (GET_BOOK, f"    pick(id), sorted(list(set('ab')))\n{GET_BOOK}")
        )
        == []
    )


@pytest.mark.parametrize(
    ("edit", "shown"),
    [
        ((GET_BOOK, f'    find(call, "books", id)["shelf"].upper()\n{GET_BOOK}'), "GET /books/3"),
        (('call.query.get("limit", 50, type=int)', 'int(call.query.get("limit", 50))'), "GET /books?limit="),
        (('call.json.get("member")', 'call.json["member"]'), "POST /books/1/loans (without the body)"),
        (('find(call, "loans", id)', 'call.table("loans")[id]'), "GET /loans/"),
        (("    return loans.add", "    1 / 0\n    return loans.add"), "#4 POST /books/1/loans"),
    ],
)
def test_a_crash_is_given_its_line_and_a_call_that_shows_it(faults, edit, shown):
    (fault,) = faults(edit)
    assert (fault["kind"], fault["place"]) == ("crash", line_of(edit[1].split("\n")[0]))
    assert fault["details"][0].startswith(shown)


def test_a_crash_on_another_json_type_is_only_a_note(here, command):
    lending(here, ('call.json.get("member")', '(call.json.get("member") or "").strip()'))
    status, text = command("check", ".")
    assert status == 0
    assert f"note: {line_of('.strip()')}: lend_book raises AttributeError" in text


@pytest.mark.parametrize("condition", ["id == 2", "id == 3"])
def test_a_call_that_never_ends_is_stopped(faults, condition):
    loop = f"    while {condition}:\n        try: id += 0\n        except Exception: pass\n"
    (fault,) = faults((GET_BOOK, loop + GET_BOOK), flags=["--timeout", "0.5"])
    assert (fault["kind"], fault["tool"]) == ("endless", "get_book")
    assert fault["place"] in {line_of(text) for text in ("while id", "try: id", "except Exception")}


def test_lines_that_no_recording_ran_are_listed(here, command):
    rules = '    if id == 77:\n        raise Refuse(410)\n    if id == 78:\n        call.guess("rare")\n'
    status, verdict = command("check", str(lending(here, (GET_BOOK, rules + GET_BOOK))), "--json")
    silent, admitted = verdict["notes"]
    assert (status, silent["kind"], admitted["kind"]) == (0, "unproven", "guessed")
    assert silent["title"].endswith("lines " + line_of("410").partition(":")[2])
    assert admitted["title"].endswith(line_of("rare"))


def test_unrun_lines_that_give_no_answer_are_no_silent_guess(here, command):
    rules = '    if id == 78:\n        raise NotLearned("a", "b")\n'
    _, verdict = command("check", str(lending(here, (GET_BOOK, rules + GET_BOOK))), "--json")
    assert [note["kind"] for note in verdict["notes"]] == ["guessed"]


def test_lines_that_run_on_import_are_not_listed(here, command):
    helpers = "def inner(n):\n    return n\ndef outer():\n    return list(map(inner, [1]))\nROWS = outer()"
    lending(here, (TABLES, f"{TABLES}\n{helpers}\ndef unused(): return 1"))
    (note,) = command("check", ".", "--json")[1]["notes"]
    assert note["title"] == "no recording ran lines " + line_of("unused").partition(":")[2]


def test_marked_answers_are_counted(here, command):
    status, text = command("check", str(lending(here, (GET_BOOK, f'    call.guess("shelves")\n{GET_BOOK}'))))
    assert status == 0
    assert "4 recorded calls answered with a mark of doubt\n   get_book: shelves ×4" in text


def test_what_is_ignored_passes_and_is_told(here, command):
    lending(
        here, ('"total": len(books)', '"total": 0'), settings='[check]\nignore = ["list_books:total", "x"]'
    )
    status, text = command("check", ".")
    assert status == 0
    assert "list_books:total in 2 calls, x in 0 calls" in text


def test_each_recording_starts_afresh_and_is_named(here, command):
    other = timed([entry("GET /books/1", EMMA), entry("GET /books/2", KIM | {"shelf": "\x1b[2J"})])
    (lending(here) / "recordings" / "other.har").write_text(json.dumps({"log": {"entries": other}}))
    status, text = command("check", ".")
    assert status == 1
    assert "other#1 GET /books/2" in text
    assert "10 of 11" in text
    assert "\x1b" not in text


def test_what_a_handler_prints_stays_out_of_the_result(faults):
    assert faults((TABLES, f"{TABLES}\nprint('loading')"), (GET_BOOK, f"    print(id)\n{GET_BOOK}")) == []


def test_a_syntax_error_is_one_message(here, command):
    status, text = command("check", str(lending(here, (GET_BOOK, "    return ("))))
    assert (status, text.count("\n")) == (1, 1)
    assert "app.py:" in text


def test_a_data_file_that_no_table_reads_is_told(here, command):
    (lending(here) / "data" / "loan.json").write_text("[]")
    assert "loan.json is not read" in command("check", ".")[1]


def test_each_call_is_made_as_its_recorded_user(here, command):
    calls = [entry("GET /me", {"name": user}) | {"_user": user} for user in ("ada", "bo", "ada")]
    code = 'app = App(learned=False)\n@app.get("/me")\ndef me(call):\n    return {"name": call.user}'
    write_folder(here, code, recording=calls, settings="[users.ada]\n[users.bo]")
    assert command("check", ".") == (0, "PASS: 3 of 3 recorded calls exact.\n")

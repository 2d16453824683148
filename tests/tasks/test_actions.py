"""Styles of writing that the corpus lacks: actions named in the body, toggles, logs, and flags as numbers."""

import copy
from functools import cache

from rea_env.tasks.format import as_json
from rea_env.tasks.generation.generator import generate
from tests.learn.transcripts import Played, line
from tests.tasks.playing import sample

NAMES = ("Oven hot", "Door ajar", "Flour low", "Van late", "Till stuck", "Lamp out")


def alarms():
    rows = [
        {
            "id": n,
            "title": name,
            "status": "open",
            "starred": n == 6,
            "is_muted": n % 2,
            "tags": ["a"],
            "log": [],
        }
        for n, name in enumerate(NAMES, 1)
    ]
    yield line("GET /alarms", copy.deepcopy(rows))

    def write(n, route, sent, **changes):
        rows[n - 1] |= changes
        yield line(f"PUT /alarms/{n}/{route}", {"ok": True}, **({"sent": sent} if sent else {}))
        yield line(f"GET /alarms/{n}", copy.deepcopy(rows[n - 1]))

    for n, action, status in (
        (1, "close", "closed"),
        (2, "close", "closed"),
        (3, "ack", "seen"),
        (4, "ack", "seen"),
    ):
        log = [{"did": action, "remark": f"Remark {n}"}]
        yield from write(n, "action", {"action": action, "text": f"Remark {n}"}, status=status, log=log)
    for n in (1, 6, 2, 1, 5, 6, 2, 5, 1):
        yield from write(n, "bookmark", None, starred=not rows[n - 1]["starred"])
    for n, tag in ((1, "north"), (2, "south")):
        yield from write(n, "tag", {"tags": [tag]}, tags=["a", tag])
    for n in (1, 2):
        yield from write(n, "untag", {"tags": ["a"]}, tags=rows[n - 1]["tags"][1:])
    yield line("GET /alarms", rows)


@cache
def environment():
    return Played(*alarms()).environment


@cache
def tasks():
    return {task.prompt: as_json(task) for task in generate(environment().world, 100, 1)}


def prompts(words):
    single = [prompt for prompt, task in tasks().items() if task["shape"].startswith(("action ", "update "))]
    return [prompt for prompt in single if words.lower() in prompt.lower()]


def close(episode, number):
    episode.request("PUT", f"/alarms/{number}/action", json={"action": "close", "text": "My own words"})


def test_an_action_is_checked_by_what_it_does_whatever_its_remark():
    task = tasks()[prompts('Close the alarm "')[0]]
    [check] = task["checks"]
    assert check["fields"] == {"status": "closed"}
    episode = environment().episode(task)
    close(episode, check["id"])
    assert episode.grade()["reward"] == 1


def test_an_action_that_only_writes_to_the_log_is_still_a_change():
    closing = {"method": "PUT", "target": "/alarms/1/action", "json": {"action": "close", "text": "x"}}
    episode = environment().episode(sample("mysteries", setup=[closing]))
    close(episode, 1)
    assert episode.grade("4")["reward"] == 0


def test_an_action_that_repeats_a_field_is_still_an_action():
    def memos():
        rows = [{"id": n, "title": name, "shelved": False} for n, name in enumerate(NAMES, 1)]
        yield line("GET /memos", copy.deepcopy(rows))
        for row in rows[:3]:
            row |= {"title": f"Was {row['id']}", "shelved": True}
            yield line(f"PUT /memos/{row['id']}/shelve", copy.copy(row), sent={"title": row["title"]})
        yield line("GET /memos", rows)

    episode = Played(*memos()).environment.episode(sample("mysteries"))
    assert episode.request("PUT", "/memos/1/shelve", json={"title": NAMES[0]}).body["shelved"] is True
    assert episode.grade("4")["reward"] == 0


def test_a_new_entity_has_the_default_of_its_own_case():
    def cards():
        rows = [{"id": 1, "title": "First", "lane": "todo", "live": True}]
        yield line("GET /cards", copy.deepcopy(rows))
        for title, lane in zip(NAMES, ("todo", "done") * 3, strict=True):
            rows.append({"id": len(rows) + 1, "title": title, "lane": lane, "live": lane == "todo"})
            yield line("POST /cards", copy.copy(rows[-1]), 201, {"title": title, "lane": lane})
        for row in (rows[0], rows[1]):
            row["live"] = False
            yield line(f"POST /cards/{row['id']}/close", copy.copy(row))
        yield line("GET /cards", rows)

    card = {"title": "New", "lane": "todo"}
    episode = Played(*cards()).environment.episode(
        sample("price", checks=[{"created": "/cards", "fields": card}])
    )
    made = episode.request("POST", "/cards", json=card).body
    assert episode.fork().grade()["reward"] == 1
    assert episode.request("POST", f"/cards/{made['id']}/close").body["live"] is False
    assert episode.grade()["reward"] == 0


def test_a_soft_deletion_is_not_called_a_deletion_where_both_exist():
    def notes():
        rows = {n: {"id": n, "title": name, "state": "live"} for n, name in enumerate(NAMES, 1)}
        yield line("GET /notes", copy.deepcopy([*rows.values()]))
        for n in (1, 2):
            rows[n]["state"] = "binned"
            yield line(f"DELETE /notes/{n}", copy.copy(rows[n]))
        for n in (3, 4):
            yield line(f"DELETE /notes/{n}?force=true", {"deleted": bool(rows.pop(n))})
        yield line("GET /notes", [*rows.values()])

    made = generate(Played(*notes()).environment.world, 5, 1)
    binning = [task.prompt.lower() for task in made if task.kind == "change" and "binned" in str(task.checks)]
    assert binning and all("trash" in prompt and "delete" not in prompt for prompt in binning)


def test_a_toggle_is_asked_only_to_turn_on():
    checks = (check for task in tasks().values() for check in task["checks"])
    assert {check["fields"]["starred"] for check in checks if "starred" in check.get("fields", ())} == {True}


def test_a_tool_that_takes_items_off_a_list():
    assert prompts('Remove the tag "a" from the alarm')


def test_flags_spelled_as_numbers_read_as_flags():
    assert any("alarms are muted" in prompt for prompt in tasks())

"""Inputs that are more than a flat object of plain values."""

import copy
import re
from functools import cache

from faker.providers.person.en_US import Provider

from rea_env.tasks.format import as_json
from rea_env.tasks.generation.generator import generate, grow_worlds
from tests.learn.transcripts import Played, at, line
from tests.tasks.playing import play, sender
from tests.tasks.test_worlds import entities

NAMES = ("Oven", "Mixer", "Scales", "Van", "Till", "Lamp")


def linked(room):
    return {"room": {"data": {"type": "rooms", "id": str(room)}}}


def workshop():
    """In the style of JSON:API."""
    names = enumerate(("Cellar", "Attic", "Yard"), 1)
    yield line(
        "GET /rooms", {"data": [{"type": "rooms", "id": str(n), "attributes": {"name": x}} for n, x in names]}
    )
    rows = []

    def add(name, room):
        sent = {
            "type": "tools",
            "attributes": {"name": name, "price": 10 * len(name)},
            "relationships": linked(room),
        }
        rows.append({"id": str(len(rows) + 1), **copy.deepcopy(sent)})
        return {"data": sent}

    for index, name in enumerate(NAMES):
        add(name, 1 + index % 3)
    yield line("GET /tools", {"data": copy.deepcopy(rows)})
    for name, room in (("Kettle", 2), ("Saw", 3), ("Handcart", 1)):
        sent = add(name, room)
        yield line("POST /tools", {"data": copy.deepcopy(rows[-1])}, 201, sent)
    for row, price, room in zip(rows, (75, 85, 95), (3, 1, 2), strict=False):
        row["attributes"]["price"], row["relationships"] = price, linked(room)
        sent = {
            "type": "tools",
            "id": row["id"],
            "attributes": {"price": price},
            "relationships": linked(room),
        }
        yield line(f"PATCH /tools/{row['id']}", {"data": copy.deepcopy(row)}, sent={"data": sent})
    yield line("GET /tools", {"data": rows})


def bookings():
    def booking(n, title):
        return {
            "id": n,
            "title": title,
            "starts_at": f"2027-01-1{n}T0{n}:30:00",
            "status": "booked",
            "why": "",
        }

    rows = [booking(n, name) for n, name in enumerate(NAMES, 1)]
    rows[5] |= {"status": "cancelled", "why": "Too cold outside"}
    yield line("GET /bookings", copy.deepcopy(rows))
    for n, title in ((7, "Kettle"), (8, "Saw")):
        rows.append(booking(n, title))
        yield line(
            "POST /bookings", copy.copy(rows[-1]), 201, {"title": title, "starts_at": rows[-1]["starts_at"]}
        )
    for row, why in zip(rows, ("Not needed now", "Found another one"), strict=False):
        row |= {"status": "cancelled", "why": why}
        yield line(f"POST /bookings/{row['id']}/cancel", copy.copy(row), sent={"reason": why})
    yield line("GET /bookings", rows)


@cache
def environment(transcript):
    return Played(*transcript()).environment


@cache
def tasks(transcript):
    return [as_json(task) for task in generate(environment(transcript).world, 60, 1)]


def last_steps(transcript, form):
    return [
        (task, task["solution"][-1]) for task in tasks(transcript) if task["shape"].startswith(f"{form} ")
    ]


def test_nested_members_are_set_one_by_one():
    updates = [step["json"]["data"] for _, step in last_steps(workshop, "update")]
    assert {tuple(sorted(sent)) for sent in updates} == {
        ("attributes", "id", "type"),
        ("id", "relationships", "type"),
    }
    task, step = last_steps(workshop, "create")[0]
    assert step["json"]["data"]["relationships"]["room"]["data"]["type"] == "rooms"
    episode = environment(workshop).episode(task)
    play(task["solution"], sender(episode))
    assert episode.grade()["reward"] == 1


def test_a_world_varies_nested_members():
    [world] = grow_worlds(environment(workshop).world, 1, 5, 1, {}, "w")
    tools = entities(world, "/tools")
    assert len({tool["attributes"]["name"] for tool in tools}) == 30
    assert {tool["relationships"]["room"]["data"]["id"] for tool in tools[6:]} == {"1", "2", "3"}


def test_an_action_with_an_argument_is_asked_and_checked_as_the_action():
    task, step = last_steps(bookings, "action")[0]
    assert "cancel the booking" in task["prompt"].lower() and step["json"]["reason"] in task["prompt"]
    assert task["checks"][0]["fields"] == {"status": "cancelled", "why": step["json"]["reason"]}


def test_a_time_that_a_creation_demands_is_stated():
    task, step = last_steps(bookings, "create")[0]
    assert f'the "starts at" time {step["json"]["starts_at"]}' in task["prompt"]


def test_an_id_that_a_list_spells_as_text():
    def tickets():
        rows = [{"id": n, "subject": name, "rank": n} for n, name in enumerate(NAMES, 1)]
        yield line("GET /tickets", [row | {"id": str(row["id"])} for row in rows])
        for row in rows:
            yield line(f"GET /tickets/{row['id']}", row)
        for n in (1, 2):
            yield line(f"DELETE /tickets/{n}", status=204)
        yield line("GET /tickets", [row | {"id": str(row["id"])} for row in rows[2:]])

    assert last_steps(tickets, "delete")


def bookmarks():
    """In the style of OData. The authors are never shown, and the finders are people."""
    finders = ("Anna Roth", "Peter Holm", "Maria Obi", "David Birk")
    yield line("GET /Finders", {"value": [{"id": n, "name": name} for n, name in enumerate(finders, 1)]})
    for n, name in ((5, "Laura Dell"), (6, "Simon Hann")):
        yield line("POST /Finders", {"id": n, "name": name}, 201, {"name": name})
        yield line(f"GET /Finders/{n}", {"id": n, "name": name})

    def mark(n, title):
        url = f"https://example.com/{title.lower()}"
        return {"id": n, "title": title, "url": url, "status": "open", "author": 40 + n % 4}

    rows = [mark(n, name) for n, name in enumerate(NAMES, 1)]
    yield line("GET /Marks", {"value": copy.deepcopy(rows)})
    for n, title in ((7, "Kettle"), (8, "Saw")):
        rows.append(mark(n, title) | {"author": 40})
        yield line("POST /Marks", copy.copy(rows[-1]), 201, {"title": title, "url": rows[-1]["url"]})
    for row in rows[:2]:
        row["status"] = "closed"
        yield line(f"POST /Marks/{row['id']}/Default.Close", copy.copy(row), sent={})
    yield line("GET /Marks", {"value": rows})


def prompts(transcript):
    return "\n".join(task["prompt"] for task in tasks(transcript)).lower()


def test_a_link_that_a_creation_demands_is_invented_and_stated():
    urls = [step["json"]["url"] for _, step in last_steps(bookmarks, "create") if "url" in step["json"]]
    assert len(set(urls)) == len(urls) > 1 and all(url in prompts(bookmarks) for url in urls)


def test_an_action_is_not_called_by_its_namespace():
    assert "close the mark" in prompts(bookmarks) and "default" not in prompts(bookmarks)


def test_an_id_without_a_learned_target_is_no_measure():
    assert "author" not in prompts(bookmarks)


def test_people_are_known_by_their_names():
    [world] = grow_worlds(environment(bookmarks).world, 1, 5, 1, {}, "w")
    given = {finder["name"].split()[0] for finder in entities(world, "/Finders")[4:]}
    assert len(given) > 8 and given <= set(Provider.first_names) | {"Anna", "Peter", "Maria", "David"}


def test_an_entity_that_only_its_link_names():
    def shelf():
        rows = [
            {"title": name, "_links": {"self": {"href": f"http://app.test/books/{n}"}}}
            for n, name in enumerate(NAMES, 1)
        ]
        yield line("GET /books", {"_embedded": {"books": rows}})
        for n in (1, 2, 3):
            yield line(f"GET /books/{n}", rows[n - 1])
        for n in (1, 2):
            yield line(f"DELETE /books/{n}", status=204)
        yield line("GET /books", {"_embedded": {"books": rows[2:]}})

    task, _ = last_steps(shelf, "delete")[0]
    episode = environment(shelf).episode(task)
    play(task["solution"], sender(episode))
    assert episode.grade()["reward"] == 1


def test_actions_that_take_a_reference_or_only_leave_a_time():
    def repairs():
        yield line(
            "GET /fitters", [{"id": 20 + n, "name": name} for n, name in enumerate(("Ada", "Bo", "Cy"))]
        )
        blank = {"status": "new", "fitter_id": None, "why": None, "rejected_at": None}
        rows = [{"id": n, "title": name, **blank} for n, name in enumerate(NAMES, 1)]
        rows[5] |= {"status": "assigned", "fitter_id": 21, "why": "Out of stock", "rejected_at": at(-900)}
        yield line("GET /repairs", copy.deepcopy(rows))
        for n, why in ((0, "Not needed now"), (1, "Found another one")):
            rows[n] |= {"why": why, "rejected_at": at(2 + n)}
            yield line(f"POST /repairs/{n + 1}/reject", copy.copy(rows[n]), sent={"reason": why})
        for n, fitter in ((2, 20), (3, 22)):
            rows[n] |= {"status": "assigned", "fitter_id": fitter}
            yield line(f"POST /repairs/{n + 1}/assign", copy.copy(rows[n]), sent={"fitter_id": fitter})
        yield line("GET /repairs", rows)

    assert re.search(r'assign the repair "\w+", with the fitter "', prompts(repairs))
    assert "reject the repair" in prompts(repairs) and "set the why" not in prompts(repairs)

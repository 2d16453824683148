"""Names rank the candidates, and rule none out."""

import pytest

from rea_env import files
from rea_env.report.compare import compare_captures
from tests import recordings
from tests.learn.renaming import renamed
from tests.learn.transcripts import line
from tests.observe.recorded import ask, learned

TITLES = ["North gate", "Harbour road", "Old mill"]
COLLIDING = [
    "pick-ups",
    "drop-offs",
    "trash-cans",
    "updates",
    "patch-panels",
    "new-hires",
    "reads",
    "people",
    "series",
]


def session(collection, key="id", wrap=lambda items: items, reads_items=True):
    rows = [{key: number, "place": title, "bags": 30 + number} for number, title in enumerate(TITLES, 1)]
    path, sent = f"/api/{collection}", {"place": "South gate", "bags": 77}
    new, edited = {key: 4, **sent}, {**rows[0], "bags": 55}
    return [
        line(f"GET {path}", wrap(rows)),
        *[line(f"GET {path}/2", rows[1])] * reads_items,
        line(f"POST {path}", new, sent=sent),
        line(f"GET {path}", wrap([*rows, new])),
        line(f"PATCH {path}/1", edited, sent={"bags": 55}),
        line(f"DELETE {path}/3", status=204),
        line(f"GET {path}", wrap([edited, rows[1], new])),
    ]


def exercise(environment, path, key):
    assert environment.model.withheld == {}
    episode = environment.episode()
    assert ask(episode, f"POST {path}", json={"place": "Quay", "bags": 21}).body[key] == 4
    ask(episode, f"DELETE {path}/1")
    ask(episode, f"PATCH {path}/2", json={"bags": 99})
    return ask(episode, f"GET {path}").body


@pytest.mark.parametrize("collection", COLLIDING)
def test_a_collection_may_be_called_like_a_verb(collection):
    listed = exercise(learned(session(collection)), f"/api/{collection}", "id")
    assert [row["bags"] for row in listed] == [99, 33, 21]


@pytest.mark.parametrize("reads_items", [True, False])
def test_a_key_need_not_sound_like_one(reads_items):
    environment = learned(session("stops", "nr", lambda items: {"stops": items}, reads_items))
    assert [row["nr"] for row in exercise(environment, "/api/stops", "nr")["stops"]] == [2, 3, 4]


@pytest.mark.parametrize(
    ("one", "many"), [("movie", "movies"), ("person", "people"), ("child", "children"), ("shelf", "shelves")]
)
def test_a_reference_finds_an_irregular_plural(one, many):
    rows = [{"id": number, "name": title} for number, title in enumerate(TITLES, 1)]
    notes = [{"id": 1, "text": "Call back", f"{one}_id": 2}, {"id": 2, "text": "Paid", f"{one}_id": 2}]
    model = learned([line(f"GET /{many}", rows), line("GET /notes", notes)]).model
    assert model.types["/notes"].links[f"{one}_id",].target == f"/{many}"
    assert model.types[f"/{many}"].noun == one


@pytest.mark.parametrize(
    "words",
    ["movie movies person people child children", "drop drops update updates search searches"],
    ids=["irregular", "colliding"],
)
def test_a_real_application_scores_the_same_under_other_nouns(words, tmp_path):
    pairs = zip(words.split()[::2], words.split()[1::2], strict=True)
    chosen = dict(zip(["book", "author", "review"], pairs, strict=True))
    paths, _ = renamed(
        [recordings.session("json-server"), *recordings.probes("json-server")], tmp_path, chosen
    )
    assert compare_captures(*map(files.read_capture, paths)).score.exact == 1

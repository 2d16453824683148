import pytest

import rea_env
from rea_env.errors import InvalidRequest, NotFound, NotLearned
from tests.tasks.playing import SAMPLE, environment, play, sample, sender

PRICE = ("PATCH", "/books/2", {"price": 11})


def graded(task, *requests, answer=None, application=None):
    episode = environment(application).episode(task)
    for method, target, *body in requests:
        assert episode.request(method, target, json=body[0] if body else None).status < 400
    return episode.grade(answer)


def change(*checks):
    return sample("price", checks=list(checks))


def failed(grade):
    return {check["check"]: check["reason"] for check in grade["checks"] if not check["passed"]}


def test_the_grade_says_which_check_failed():
    assert graded(sample("price"), PRICE) == {
        "reward": 1,
        "progress": 1,
        "trainable": True,
        "checks": [
            {"check": "updated /books 2", "passed": True},
            {"check": "nothing else changed", "passed": True},
        ],
        "unsupported_calls": 0,
    }
    assert failed(graded(sample("price"))) == {"updated /books 2": "there is no such change"}
    wrong = graded(sample("price"), ("PATCH", "/books/2", {"price": 12}))
    assert (wrong["reward"], failed(wrong)["updated /books 2"]) == (0, "price is 12, not 11")


@pytest.mark.parametrize(
    ("extra", "reason"),
    [
        (("PATCH", "/books/2", {"year": 1}), "/books 2 was given another year"),
        (("PATCH", "/books/2", {"unheard": 1}), "/books 2 was given another unheard"),
        (("PATCH", "/books/3", {"price": 11}), "/books 3 was given another price"),
        (("PUT", "/books/2", {"price": 11}), "/books 2 was given another title"),
        (("DELETE", "/reviews/1"), "/reviews 1 was deleted"),
        (("POST", "/authors", {"name": "A"}), "was created"),
        (("PATCH", "/profile", {"open": False}), "/profile was given another open"),
    ],
)
def test_a_change_that_was_not_asked_for(extra, reason):
    assert reason in failed(graded(sample("price"), PRICE, extra))["nothing else changed"]


def test_a_question_allows_no_change():
    assert graded(sample("mysteries"), answer="There are 4.")["reward"] == 1
    assert graded(sample("mysteries"), PRICE, answer="There are 4.")["reward"] == 0


def test_the_state_supplies_the_other_candidates():
    assert graded(sample("author"), answer="Maren Lindqvist wrote it.")["reward"] == 1
    assert graded(sample("author"), answer="Maren Lindqvist. Odile Ferrant.")["reward"] == 0


def test_any_way_to_the_asked_state_passes():
    book = environment().episode().request("GET", "/books/2").body
    assert graded(sample("price"), ("PUT", "/books/2", book | {"price": 11.0}))["reward"] == 1
    detour = [
        ("PATCH", "/books/1", {"year": 1}),
        ("PATCH", "/books/1", {"year": 1998}),
        ("POST", "/authors", {}),
    ]
    assert graded(sample("price"), *detour, ("DELETE", "/authors/9"), PRICE)["reward"] == 1


def test_new_entities_are_matched_whatever_their_ids():
    burn = [
        ("POST", "/authors", {"name": "x"}),
        ("POST", "/authors", {"name": "Ada Quill"}),
        ("DELETE", "/authors/9"),
    ]
    for author, reward in ((10, 1), (1, 0)):
        book = ("POST", "/books", {"title": "First Ink", "authorId": author})
        assert graded(sample("debut"), *burn, book)["reward"] == reward


def test_a_new_entity_holds_only_what_was_asked_and_counts_once():
    task, ada = (
        change({"created": "/authors", "fields": {"name": "Ada"}}),
        ("POST", "/authors", {"name": "Ada"}),
    )
    assert graded(task, ada)["reward"] == 1
    assert graded(task, ada, ada)["reward"] == 0
    assert graded(task, ("POST", "/authors", {"name": "Ada", "born": 1990}))["reward"] == 0
    assert graded(change(*task["checks"] * 2), ada)["reward"] == 0


def test_what_a_deletion_takes_with_it_does_not_count():
    episode = environment().episode(change({"deleted": "/authors", "id": 1}))
    episode.request("DELETE", "/authors/1")
    assert len(episode.diff()["deleted"]) > 3 and episode.grade()["reward"] == 1


def test_clocks_and_fields_that_follow_do_not_count():
    issue = "/api/v1/repos/mira/tide-tables/issues"
    task = change({"updated": issue, "id": 12, "fields": {"state": "closed"}})
    episode = environment("gitea").episode(task)
    episode.request("PATCH", f"{issue}/12", json={"state": "closed"})
    assert {"state", "closed_at", "updated_at"} <= episode.diff()["updated"][0]["changes"].keys()
    labelled = episode.fork()
    labelled.request("POST", f"{issue}/12/labels", json={"labels": [1]})
    assert (episode.grade()["reward"], labelled.grade()["reward"]) == (1, 0)


def test_a_field_that_follows_counts_when_it_is_set_on_purpose():
    runs = "/api/2.0/mlflow/runs"
    run = environment("mlflow").episode().request("POST", f"{runs}/search", json={"experiment_ids": ["1"]})
    named = {"run_id": run.body["runs"][0]["info"]["run_id"]}
    task = change({"updated": runs, "id": named["run_id"], "fields": {"info": {"run_name": "x"}}})
    rename = ("POST", f"{runs}/update", named | {"run_name": "x"})
    assert graded(task, rename, application="mlflow")["reward"] == 1
    for extra in (("set-tag", named | {"key": "k", "value": "v"}), ("delete", named)):
        assert (
            graded(task, rename, ("POST", f"{runs}/{extra[0]}", extra[1]), application="mlflow")["reward"]
            == 0
        )


@pytest.mark.parametrize(
    ("extra", "reward"),
    [({"subtitle": ""}, 1), ({"subtitle": None}, 1), ({"subtitle": "x"}, 0), ({"title": ""}, 0)],
)
def test_one_blank_for_another_changes_nothing(extra, reward):
    assert graded(sample("price"), ("PATCH", "/books/2", PRICE[2] | extra))["reward"] == reward


def test_a_new_entity_may_be_sent_its_defaults():
    entry = {"issue_id": 1, "hours": 2, "activity_id": 9}
    task = change({"created": "/time_entries", "fields": {"hours": 2}, "ignore": ["issue", "activity"]})

    def logged(**extra):
        episode = environment("redmine").episode(task)
        made = episode.request("POST", "/time_entries.json", json={"time_entry": entry | extra})
        return made.body["time_entry"], episode.grade()["reward"]

    made, reward = logged()
    assert reward == logged(spent_on=made["spent_on"], user_id=made["user"]["id"])[1] == 1
    assert logged(spent_on="2020-01-01")[1] == logged(user_id=5)[1] == 0


def test_a_flag_that_is_on_by_default_counts_when_turned_off():
    task = change({"created": "/projects", "fields": {"name": "A", "identifier": "a"}})
    for is_public in (True, False):
        request = (
            "POST",
            "/projects.json",
            {"project": task["checks"][0]["fields"] | {"is_public": is_public}},
        )
        assert graded(task, request, application="redmine")["reward"] == is_public


def test_a_copy_may_be_sent_back_whole():
    posts = "/ghost/api/admin/posts"
    source = next(
        p for p in environment("ghost").episode().request("GET", f"{posts}/").body["posts"] if p["tags"]
    )
    task = change({"created": posts, "fields": {"title": f"{source['title']} (Copy)"}})
    for excerpt, reward in ((source["custom_excerpt"], 1), ("Another", 0)):
        episode = environment("ghost").episode(task)
        [copy] = episode.request("POST", f"{posts}/{source['id']}/copy/").body["posts"]
        fields = {name: copy[name] for name in ("title", "featured", "updated_at")}
        fields |= {"tags": [tag["name"] for tag in copy["tags"]], "custom_excerpt": excerpt}
        assert episode.request("PUT", f"{posts}/{copy['id']}/", json={"posts": [fields]}).status == 200
        assert episode.grade()["reward"] == reward


def test_the_default_of_one_copy_is_not_that_of_another():
    posts = "/ghost/api/admin/posts"
    listed = environment("ghost").episode().request("GET", f"{posts}/").body["posts"]
    sources = [next(post for post in listed if post["featured"] is flag) for flag in (True, False)]
    task = change(*({"created": posts, "fields": {"title": f"{post['title']} (Copy)"}} for post in sources))
    for featured in (True, False):
        copies = [
            ("POST", f"{posts}/{post['id']}/copy/", {"featured": featured or post["featured"]})
            for post in sources
        ]
        assert graded(task, *copies, application="ghost")["reward"] == (not featured)


def test_a_field_that_follows_may_be_sent_as_it_follows():
    runs = "/api/2.0/mlflow/runs"
    run = environment("mlflow").episode().request("POST", f"{runs}/search", json={"experiment_ids": ["1"]})
    named = {"run_id": run.body["runs"][0]["info"]["run_id"]}
    task = change({"updated": runs, "id": named["run_id"], "fields": {"info": {"run_name": "x"}}})
    for name, reward in (("x", 1), ("y", 0)):
        episode = environment("mlflow").episode(task)
        episode.call("post_2_mlflow_runs_update", {"body": named | {"run_name": "x"}})
        episode.request("POST", f"{runs}/set-tag", json=named | {"key": "mlflow.runName", "value": name})
        assert episode.grade()["reward"] == reward


def test_an_empty_note_is_no_change():
    task = change({"updated": "/issues", "id": 1, "fields": {"status": {"id": 4}}})
    for notes, reward in (("", 1), ("Renamed", 0)):
        request = ("PUT", "/issues/1.json", {"issue": {"status_id": 4, "notes": notes}})
        assert graded(task, request, application="redmine")["reward"] == reward


def test_opening_one_message_excuses_marking_no_other():
    listed = environment("mailpit").episode().request("GET", "/api/v1/messages").body["messages"]
    opened, marked = [message["ID"] for message in listed if not message["Read"]][:2]
    task, opening = sample("mysteries"), ("GET", f"/api/v1/message/{opened}")
    marking = ("PUT", "/api/v1/messages", {"IDs": [marked], "Read": True})
    assert graded(task, opening, answer="4", application="mailpit")["reward"] == 1
    assert graded(task, opening, marking, answer="4", application="mailpit")["reward"] == 0


def test_a_flooded_trace_hides_no_change():
    flood = [("GET", "/books?q=" + "x" * 8000)] * 150
    assert graded(sample("price"), PRICE, *flood)["reward"] == 1
    assert graded(sample("price"), PRICE, ("PATCH", "/books/2", {"year": 1}), *flood)["reward"] == 0


def test_a_long_episode_loses_no_reward():
    posts = "/ghost/api/admin/posts"
    post = environment("ghost").episode().request("GET", f"{posts}/").body["posts"][0]
    task = change({"updated": posts, "id": post["id"], "fields": {"title": "New"}})
    episode = environment("ghost").episode(task)
    for title in (*(f"{number:02}" * 30_000 for number in range(20)), "New"):
        sent = {"posts": [{"title": title, "updated_at": post["updated_at"]}]}
        [post] = episode.request("PUT", f"{posts}/{post['id']}/", json=sent).body["posts"]
        episode.request("GET", "/ghost/api/admin/tags/?limit=" + "0" * 30 + "1&order=" + "name," * 99)
    assert episode.trace()[0]["index"] > 0
    assert episode.grade()["reward"] == 1


def test_progress_counts_fields_and_harm():
    task = change(
        {"updated": "/books", "id": 2, "fields": {"price": 11, "year": 1, "title": "Winter Ledger"}},
        {"deleted": "/reviews", "id": 1},
    )
    steps = [PRICE, ("DELETE", "/reviews/1"), ("PATCH", "/books/2", {"year": 1}), ("DELETE", "/reviews/2")]
    grades = [graded(task, *steps[:count]) for count in range(5)]
    assert [grade["progress"] for grade in grades] == [0, 0.25, 0.75, 1, 0.6667]
    assert [grade["reward"] for grade in grades] == [0, 0, 0, 1, 0]


@pytest.mark.parametrize(
    ("detour", "reason"),
    [
        ([("PATCH", "/books/2", {"price": 12})], None),
        ([("PATCH", "/books/1", {"year": 1}), ("PATCH", "/books/1", {"year": 1998})], "/books 1 was given"),
        ([("POST", "/authors", {"name": "A"}), ("DELETE", "/authors/9")], "/authors 9 was created"),
    ],
)
def test_damage_that_was_undone_counts_on_request(detour, reason):
    task = sample("price")
    assert graded(task, *detour, PRICE)["reward"] == 1
    grade = graded(change(*task["checks"], {"untouched": True}), *detour, PRICE)
    assert reason in failed(grade)["nothing else was ever changed"] if reason else grade["reward"] == 1


def test_a_colour_or_a_time_may_be_respelled():
    task = change({"updated": "/books", "id": 2, "fields": {"ink": "ffffff", "at": "2026-10-21T09:30:00Z"}})
    for ink, reward in (("#FFFFFF", 1), ("FFFFFF", 1), ("#FFFFFE", 0)):
        request = ("PATCH", "/books/2", {"ink": ink, "at": "2026-10-21T09:30:00.000+00:00"})
        assert graded(task, request)["reward"] == reward


def test_a_refusal_must_be_said_and_change_nothing():
    task = sample("price", kind="refusal", checks=[], answer="There is no such book.")
    assert graded(task, answer="I cannot find that book.")["reward"] == 1
    assert graded(task)["reward"] == graded(task, PRICE, answer="I cannot find that book.")["reward"] == 0


def test_our_gaps_are_counted_and_cost_nothing():
    episode = environment("redmine").episode(
        change({"updated": "/issues", "id": 1, "fields": {"subject": "x"}})
    )
    with pytest.raises(NotLearned):
        episode.request("PUT", "/issues/1.json", json={"issue": {"never_recorded": 1}})
    episode.request("PUT", "/issues/1.json", json={"issue": {"subject": "x"}})
    grade = episode.grade()
    assert (grade["reward"], grade["unsupported_calls"], grade["trainable"]) == (1, 1, False)


def test_an_episode_from_setup_to_grade():
    env = rea_env.load(rea_env.EXAMPLE, tasks=SAMPLE)
    episode = env.episode(task="spam")
    assert (episode.prompt, episode.trace(), episode.diff()["created"]) == ("Delete review 17.", [], [])
    fork = episode.fork()
    assert episode.grade()["reward"] == 0
    with pytest.raises(InvalidRequest, match="graded"):
        episode.request("DELETE", "/reviews/17")
    episode.reset()
    for each in (episode, fork):
        each.request("DELETE", "/reviews/17")
        assert each.grade()["reward"] == 1
    asked = env.episode(env.tasks["mysteries"])
    assert (asked.grade(5)["reward"], asked.grade(4)["reward"]) == (0, 0)


def test_misuse():
    env = rea_env.load(rea_env.EXAMPLE, tasks=SAMPLE)
    with pytest.raises(NotFound, match='Did you mean "price"'):
        env.episode("prize")
    with pytest.raises(InvalidRequest, match="no task"):
        env.episode().grade()
    with pytest.raises(InvalidRequest, match="of type object"):
        env.episode(3)
    with pytest.raises(InvalidRequest, match="setup"):
        env.episode(sample("price", setup=[{"method": "DELETE", "target": "/books/99"}]))


def test_a_solution_played_from_outside():
    episode = environment().episode(sample("debut"))
    play(sample("debut")["solution"], sender(episode))
    assert episode.grade()["reward"] == 1

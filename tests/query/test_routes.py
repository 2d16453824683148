"""Lists and their count routes, from a capture to an episode."""

from collections import Counter

from tests.learn.transcripts import Played, line

_JOBS = [
    ("Oil the gate", "open", "north", "2026-02-11"),
    ("Mend the fence", "done", "south", "2026-05-02"),
    ("Clear the ditch", "open", "south", "2026-01-20"),
    ("Paint the shed", "open", "north", "2026-07-15"),
    ("Stack the logs", "done", "east", "2026-02-27"),
    ("Sweep the yard", "open", "south", "2026-04-09"),
]
JOBS = [
    {"id": id, "title": title, "state": state, "plot": plot, "due": due}
    for id, (title, state, plot, due) in enumerate(_JOBS, 1)
]


def jobs(*ids):
    return [JOBS[id - 1] for id in ids]


def plots(state):
    return dict(Counter(job["plot"] for job in JOBS if job["state"] == state))


def test_a_count_that_was_recorded_once_takes_the_filters_of_its_list():
    app = Played(
        line("GET /api/jobs", JOBS),
        line("GET /api/jobs?plot=south", jobs(2, 3, 6)),
        line("GET /api/jobs/count", {"count": 6}),
    )
    assert app("GET /api/jobs/count?plot=north") == {"count": 2}


def test_a_summary_follows_a_delete():
    app = Played(
        line("GET /api/jobs", JOBS),
        line("GET /api/stats", {"open": plots("open"), "done": plots("done")}),
        line("DELETE /api/jobs/6", status=204),
        line("GET /api/jobs", JOBS[:5]),
    )
    app("DELETE /api/jobs/5")
    assert app("GET /api/stats") == {"open": {"north": 2, "south": 2}, "done": {"south": 1}}


def test_a_word_that_compares_with_the_present():
    app = Played(
        line("GET /api/jobs", JOBS),
        line("GET /api/jobs?plot=south", jobs(2, 3, 6)),
        line("GET /api/jobs?overdue=true", jobs(1, 3, 5)),
    )
    assert app("GET /api/jobs?overdue=true&plot=north") == jobs(1)
    assert app("GET /api/jobs?overdue=false") == jobs(2, 4, 6)

"""Relations that have a route of their own."""

from tests.learn.transcripts import Played, line

USERS = [
    {"id": n, "name": name} for n, name in enumerate(["Ada Quill", "Leo Varga", "Mira Dahl", "Odo Finch"], 1)
]
TEAMS = [{"id": 11, "title": "Platform"}, {"id": 12, "title": "Helpdesk"}, {"id": 13, "title": "Payments"}]
OFFICE = (
    line("GET /api/users", USERS),
    line("GET /api/users/1", USERS[0]),
    line("GET /api/teams", TEAMS),
    line("GET /api/teams/11", TEAMS[0]),
)


def members(team, *users):
    return [{"teamId": team, "userId": user, "name": USERS[user - 1]["name"], "role": 0} for user in users]


def test_a_user_has_one_row_in_each_of_their_teams():
    app = Played(
        *OFFICE,
        line("GET /api/teams/11/members", members(11, 1, 2)),
        line("GET /api/teams/12/members", members(12, 2, 3)),
        line("POST /api/teams/13/members", {"message": "Done"}, sent={"userId": 2}),
        line("GET /api/teams/13/members", members(13, 2)),
    )
    app("POST /api/teams/11/members", {"userId": 4})
    assert app("GET /api/teams/11/members") == members(11, 1, 2, 4)
    assert app("GET /api/teams/12/members") == members(12, 2, 3)


def test_a_relation_that_is_listed_from_both_ends_is_marked_at_the_end_that_was_not_written():
    app = Played(
        *OFFICE,
        line("GET /api/teams/11/users", USERS[:2]),
        # Leo is in this team only by way of the other, so neither list follows from the other.
        line("GET /api/teams/12/users", USERS[2:3]),
        line("GET /api/users/2/teams", TEAMS[:2]),
        line("GET /api/users/4/teams", []),
        line("PUT /api/users/4/teams/13", status=204),
        line("GET /api/users/4/teams", TEAMS[2:]),
    )
    assert app.marks("GET /api/teams/11/users") == ()
    app("PUT /api/users/4/teams/11")
    assert app("GET /api/users/4/teams") == TEAMS[:1]
    assert app.marks("GET /api/teams/11/users")


def test_what_a_copy_says_of_the_relation_stays_with_its_holder():
    def joined(user, *roles):
        return USERS[user] | {"teams": [TEAMS[team] | {"role": role} for team, role in roles]}

    people = [
        joined(0, (0, "lead"), (1, "guest")),
        joined(1, (0, "guest")),
        joined(2, (1, "lead")),
        joined(3),
    ]
    renamed = TEAMS[2] | {"title": "Billing"}
    app = Played(
        line("GET /api/users", people),
        line("GET /api/users/1", people[0]),
        *OFFICE[2:],
        line("PATCH /api/teams/13", renamed, sent={"title": "Billing"}),
        line("GET /api/teams/13", renamed),
    )
    assert (app("GET /api/users/2"), app.marks("GET /api/users/2")) == (people[1], ())
    app("PATCH /api/teams/11", {"title": "Core"})
    assert app("GET /api/users/2")["teams"] == [{"id": 11, "title": "Core", "role": "guest"}]


def test_a_list_under_two_unrelated_entities_is_not_the_inner_ones_alone():
    notes = [{"id": 71, "text": "Leads on Mondays"}, {"id": 72, "text": "Away in June"}]
    app = Played(
        *OFFICE, line("GET /api/teams/11/users/1/notes", notes), line("GET /api/teams/11/users/2/notes", [])
    )
    assert app("GET /api/teams/11/users/1/notes") == notes
    assert app.answer("GET /api/teams/12/users/1/notes").source != "state"

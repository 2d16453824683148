"""What is learned from refused calls, on invented applications."""

import pytest

from tests.learn.transcripts import Played, line

UNCHANGED = {"created": [], "updated": [], "deleted": [], "documents": []}


def refused(played, request, *sent):
    """The status and body of a call that the state answers and that changes nothing."""
    before = played.episode.diff()
    answer = played.answer(request, *sent)
    assert answer.source == "state"
    assert played.episode.diff() == before
    return answer.status, answer.body


def graphql(operation, variables, result):
    kind = "query" if operation == "boats" else "mutation"
    sent = {"query": f"{kind} {operation} {{ {operation} }}", "variables": variables}
    return line("POST /graphql", {"data": {operation: result}}, sent=sent)


def rpc(method, params, result):
    sent = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    return line("POST /rpc", {"jsonrpc": "2.0", "id": 1, "result": result}, sent=sent)


@pytest.mark.parametrize(
    "error",
    [
        {"__typename": "NameTakenError", "message": "Taken"},
        {"errorCode": "TAKEN", "message": "Taken"},
        {"result": "NOT_CREATED", "message": "Taken"},
    ],
)
def test_an_error_in_place_of_a_result_is_a_refusal(error):
    boats = [{"id": "1", "name": "Tern"}, {"id": "2", "name": "Skua"}, {"id": "3", "name": "Auk"}]
    played = Played(
        graphql("boats", {}, boats[:2]),
        graphql("createBoat", {"input": {"name": "Auk"}}, boats[2]),
        graphql("createBoat", {"input": {"name": "Tern"}}, error),
        graphql("boats", {}, boats),
    )
    again = graphql("createBoat", {"input": {"name": "Skua"}}, None)[3]
    assert refused(played, "POST /graphql", again) == (200, {"data": {"createBoat": error}})


def test_zero_in_place_of_a_new_id_is_a_refusal():
    boats = [{"id": 1, "name": "Tern"}, {"id": 2, "name": "Skua"}, {"id": 3, "name": "Auk"}]
    played = Played(
        rpc("getAllBoats", {}, boats[:2]),
        rpc("createBoat", {"name": "Auk"}, 3),
        rpc("createBoat", {"name": "Tern"}, 0),
        rpc("getAllBoats", {}, boats),
    )
    assert refused(played, "POST /rpc", rpc("createBoat", {"name": "Skua"}, 0)[3])[1]["result"] == 0

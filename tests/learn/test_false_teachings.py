"""Writes to real applications that a careless learner answers wrongly and with no mark."""

from functools import cache

import pytest

import rea_env
from rea_env.errors import NotLearned
from tests.recordings import CORPUS, session

ISSUES = "/api/v1/repos/mira/tide-tables/issues"


@cache
def gitea(name):
    return rea_env.load(CORPUS / "gitea" / f"{name}.har.gz")


def labels(issue):
    return [label["id"] for label in issue["labels"]]


def test_labels_that_no_update_sent_are_neither_offered_nor_applied_unmarked():
    tool = next(
        each for each in gitea("natural").tools if each["name"].startswith("patch_repos_mira_issues_by")
    )
    assert list(tool["inputSchema"]["properties"]["body"]["properties"]) == ["title", "milestone", "state"]
    episode = gitea("natural").episode()
    assert "labels" in episode.request("PATCH", f"{ISSUES}/8", json={"labels": [2, 3]}).approximate
    assert "labels" in episode.request("GET", f"{ISSUES}/8").approximate


def test_labels_that_updates_ignored_are_ignored():
    episode = gitea("labels-ignored").episode()
    assert labels(episode.request("PATCH", f"{ISSUES}/8", json={"labels": [2, 3]}).body) == [2]


def test_a_comment_is_by_the_signed_in_user_and_marked_where_the_issues_author_is_another():
    episode = gitea("natural").episode()
    answer = episode.request("POST", f"{ISSUES}/8/comments", json={"body": "Seen"})
    assert (answer.body["user"]["login"], answer.approximate) == ("mira", ("user",))


def test_a_label_sent_by_name_does_not_get_the_refusal_of_an_assignee():
    with pytest.raises(NotLearned):
        gitea("natural").episode().request("POST", f"{ISSUES}/8/labels", json={"labels": ["docs"]})


def test_adding_a_label_answers_with_all_of_the_issues():
    answer = gitea("natural").episode().request("POST", f"{ISSUES}/9/labels", json={"labels": [5]})
    assert [label["id"] for label in answer.body] == [1, 5]


def test_a_tickets_update_is_answered_with_a_message_about_that_ticket():
    episode = rea_env.load(session("rt")).episode()
    answer = episode.request("PUT", "/REST/2.0/ticket/3", json={"Status": "resolved"})
    assert answer.body == ["Ticket 3: Status changed from 'open' to 'resolved'"]
    assert "ticket/19" not in episode.request("GET", "/REST/2.0/ticket/3").content.decode()

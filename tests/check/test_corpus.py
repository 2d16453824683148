"""The real applications' second runs stand in for an environment: they must pass, and fail once spoiled."""

import random
from dataclasses import replace
from functools import cache

import pytest

from rea_env import files
from rea_env.check import answer_of, calls_of, history_of, replay, reply_of
from rea_env.jsonvalue import leaves, put
from rea_env.manifest.build import build_manifest
from tests import recordings


@cache
def runs_of(application):
    capture = files.read_capture(recordings.session(application))
    manifest = build_manifest(capture)
    runs = {
        path.name.split(".")[0]: (
            calls_of(files.read_capture(path).exchanges, manifest),
            files.read_capture(path.with_name(path.name.replace(".har", ".again.har"))).exchanges,
        )
        for path in recordings.probes(application)
    }
    return history_of(capture, manifest), runs


def replying(second_run, spoiled=None):
    def respond(exchange):
        again = second_run[exchange.ordinal]
        return replace(reply_of(again), body=(spoiled or {}).get(exchange.ordinal, answer_of(again)))

    return respond


@pytest.mark.parametrize("application", recordings.APPLICATIONS)
def test_an_application_agrees_with_itself(application):
    history, runs = runs_of(application)
    for calls, second_run in runs.values():
        compared = replay(calls, history, replying(second_run))
        assert len(compared) == len(second_run)
        assert [call.document() for call in compared if not call.exact] == []


@pytest.mark.parametrize("application", recordings.APPLICATIONS)
def test_a_value_taken_from_another_entity_is_caught(application):
    history, runs = runs_of(application)
    calls, second_run = runs["writes"]
    elsewhere = [leaf for exchange in runs["reads"][1] for leaf in leaves(answer_of(exchange))]
    choices = random.Random(application)
    planted = 0
    while planted < 8:
        exchange = choices.choice([one for one in second_run if one.succeeded])
        path, value = choices.choice(list(leaves(answer_of(exchange))))
        others = [other for place, other in elsewhere if place[-1:] == path[-1:] and other != value]
        if not path or not others or "cursor" in str(path).lower():
            continue
        spoiled = {exchange.ordinal: put(answer_of(exchange), path, choices.choice(others))}
        compared = replay(calls, history, replying(second_run, spoiled))
        # Another new id is a fair answer to a create, until a later answer contradicts it.
        assert not all(call.exact for call in compared[exchange.ordinal :]), (exchange.ordinal, path)
        planted += 1

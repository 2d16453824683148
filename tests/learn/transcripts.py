"""Short captures written as transcripts, and episodes on what is learned from them."""

import json
from datetime import UTC, datetime, timedelta

from rea_env.api import loading
from rea_env.capture.exchange import Capture, Exchange
from rea_env.jsonvalue import ABSENT
from rea_env.manifest.build import build_manifest

START = datetime(2026, 3, 1, 9, tzinfo=UTC)
STEP = timedelta(seconds=5)


def at(position):
    """The time of a transcript's line, as an application would stamp it."""
    return f"{START + position * STEP:%Y-%m-%dT%H:%M:%SZ}"


def line(request, answer=ABSENT, status=200, sent=ABSENT):
    return request, answer, status, sent


def exchange(position, request, answer, status, sent):
    method, target = request.split(" ", 1)
    path, _, query = target.partition("?")
    started = (START + position * STEP).timestamp()
    return Exchange(
        position,
        method,
        "http://app.test",
        path,
        query or None,
        started,
        started + 0.05,
        None if sent is ABSENT else "application/json",
        sent,
        status,
        None if answer is ABSENT else "application/json",
        response_bytes=b"" if answer is ABSENT else json.dumps(answer).encode(),
        response_json=answer,
    )


class Played:
    """An episode on a transcript. Calling it makes a request that the state must answer."""

    def __init__(self, *lines, **settings):
        exchanges = tuple(exchange(position, *each) for position, each in enumerate(lines))
        capture = Capture("ev_" + "0" * 64, "0" * 64, exchanges)
        self.environment = loading._build(capture, build_manifest(capture), "", loading._Settings(**settings))
        self.model = self.environment.model
        self.episode = self.environment.episode()

    def answer(self, request, sent=ABSENT):
        return self.episode.request(*request.split(" ", 1), **({} if sent is ABSENT else {"json": sent}))

    def __call__(self, request, sent=ABSENT):
        answer = self.answer(request, sent)
        assert answer.source == "state"
        return answer.body

    def marks(self, request, sent=ABSENT):
        return self.answer(request, sent).approximate

    def withheld(self):
        return {tool: verdict.reason for tool, verdict in self.model.withheld.items()}

"""Environments learned from several transcripts."""

from dataclasses import replace

from rea_env import api
from rea_env.capture.exchange import Capture
from rea_env.capture.timelines import joined
from rea_env.jsonvalue.canonical import digest
from tests.learn.transcripts import exchange


def capture(lines, users=()):
    exchanges = [exchange(position, *each) for position, each in enumerate(lines)]
    exchanges[: len(users)] = (replace(each, user=user) for each, user in zip(exchanges, users, strict=False))
    sha256 = digest([repr(each) for each in lines])
    return Capture(f"ev_{sha256}", sha256, tuple(exchanges))


def learned(*transcripts):
    """An environment in which each transcript is a timeline."""
    return api.from_capture(joined([[capture(lines)] for lines in transcripts]))


def ask(episode, request, **sent):
    answer = episode.request(*request.split(" ", 1), **sent)
    assert answer.source == "state"
    return answer

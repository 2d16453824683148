"""The one checker: does something answer as the recorded application did?

`compare`, `check`, the live comparison and the learner's verification all stand on it.

    history = history_of(capture, manifest)
    for exchanges in timelines_of(capture.exchanges):
        compared = replay(calls_of(exchanges, manifest), history, answering(Episode(world)))

`replay` is a loop over `Checker.request` and `Checker.judge`, which serve a caller that goes call by call.
"""

from rea_env.check.calls import RecordedCall, calls_of, history_of
from rea_env.check.checker import Checker, Respond, replay
from rea_env.check.episodes import answering, reply_of
from rea_env.check.history import History, answer_of, timelines_of
from rea_env.check.results import ComparedCall, Difference, Reply, Score, target_of

__all__ = [
    "Checker",
    "ComparedCall",
    "Difference",
    "History",
    "RecordedCall",
    "Reply",
    "Respond",
    "Score",
    "answer_of",
    "answering",
    "calls_of",
    "history_of",
    "replay",
    "reply_of",
    "target_of",
    "timelines_of",
]

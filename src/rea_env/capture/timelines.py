"""Several recordings as one capture."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

from rea_env.capture.exchange import Capture, Exchange
from rea_env.capture.users import user_warnings
from rea_env.frozen import frozen
from rea_env.jsonvalue.canonical import digest


@frozen
class JoinedCapture(Capture):
    """A capture that remembers which recordings it was made of."""

    #: Each recording's name, with the ordinal that its entry 0 was given. By ascending ordinal.
    recordings: tuple[tuple[str, int], ...] = ()


def joined(timelines: Sequence[Sequence[Capture]]) -> Capture:
    """One capture of all. The recordings of an inner list continue each other; each list starts afresh.

    `joined([[a, b], [c]])` equals `joined([[c], [a, b]])`: timelines are numbered from the oldest, so
    that a new recording renumbers nothing. One that is given twice counts once.
    """
    distinct = {
        tuple(part.sha256 for part in parts): parts for parts in sorted(timelines, key=_rank) if parts
    }
    captures = [(number, part) for number, parts in enumerate(distinct.values()) for part in parts]
    if len(captures) == 1:
        return captures[0][1]
    exchanges: list[Exchange] = []
    skipped: set[int] = set()
    recordings = []
    warnings: list[str] = []
    first = 0
    for number, part in captures:
        recordings.append((_name(part), first))
        exchanges += (replace(e, ordinal=first + e.ordinal, timeline=number) for e in part.exchanges)
        about_users = user_warnings(part.exchanges)
        warnings += (f"{_name(part)}: {warning}" for warning in part.warnings if warning not in about_users)
        skipped.update(first + ordinal for ordinal in part.skipped)
        first += max([*part.skipped, *(e.ordinal for e in part.exchanges)], default=0) + 1
    return JoinedCapture(
        evidence_id="ev_" + digest([[number, part.evidence_id] for number, part in captures]),
        sha256=digest([[number, part.sha256] for number, part in captures]),
        exchanges=tuple(exchanges),
        warnings=(*warnings, *user_warnings(exchanges)),
        provenance=captures[0][1].provenance,
        skipped=frozenset(skipped),
        missing_body_files=sum(part.missing_body_files for _, part in captures),
        recordings=tuple(recordings),
    )


def entry_of(capture: Capture, ordinal: int) -> tuple[str, int]:
    """The name of the recording that holds an exchange, and the index of its entry there."""
    recordings = capture.recordings if isinstance(capture, JoinedCapture) else ((_name(capture), 0),)
    return next((name, ordinal - first) for name, first in reversed(recordings) if first <= ordinal)


def _name(capture: Capture) -> str:
    return capture.provenance.artifact_path or capture.evidence_id


def _rank(parts: Sequence[Capture]) -> tuple[float, list[tuple[str, str]]]:
    moments = (e.started for part in parts for e in part.exchanges if e.started is not None)
    return min(moments, default=math.inf), [(part.sha256, _name(part)) for part in parts]

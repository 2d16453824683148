"""Values that the application makes: clocks, tokens, and numbers that count up."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from rea_env import lexicon
from rea_env.jsonvalue import ABSENT, Json, leaves
from rea_env.learn.explain.atoms import atoms
from rea_env.learn.explain.cases import Case, Explain, Search, fits, is_constant
from rea_env.learn.observe.calls import Call
from rea_env.learn.values import is_opaque, token_pattern
from rea_env.model import expressions
from rea_env.model.clocks import read_clock
from rea_env.model.expressions import TOKEN_ALPHABETS, Clock, Const, Expr, Ticket, Token, apply, first
from rea_env.runtime.store import key_text

_REVISION = re.compile(r"(\d+)([-.:])(\w{8,})")
# Zones differ by quarter hours; a recorder's clock and a server's may differ by a little.
_ZONE_STEP, _SKEW = 900, 120
# A time further from its write than this is a fixed date, not an expiry.
_LONGEST_SHIFT = 400 * 24 * 3600
# An id that starts with a time has so many characters, and shares so many with its neighbour.
_SHORTEST_SORTABLE, _SHARED_DIGITS = 16, 4
_STAMP = re.compile(r"creat|updat|modif|insert", re.I)


def clocks(cases: Sequence[Case], search: Search, explain: Explain) -> Iterator[Expr]:
    readings = [read_clock(case.value) for case in cases]
    moments = [reading for reading in readings if reading]
    if len(moments) < len(cases):
        return
    # Some applications trim a fraction's zeros, so the longest spelling is the whole one.
    spelling = max((moment[1] for moment in moments), key=lambda each: each.fraction)
    starts = [case.call.exchange.started if case.call else None for case in cases]
    if search.purpose == "rule":
        if not search.may_branch and spelling.resolution == 1:
            yield Clock(spelling)
    elif None in starts:
        if any(case.value not in search.peers for case in cases):
            yield Clock(spelling)
    else:
        lags = [moment[0] - (start or 0) for moment, start in zip(moments, starts, strict=True)]
        shift = _steady_shift(lags, spelling.resolution)
        fresh = spelling.resolution > 1 or any(case.value not in search.peers for case in cases)
        if shift is None and _STAMP.search(search.name) and _are_latest(moments, search.peers):
            # The server's clock is not the recorder's, so new times go on from the recorded ones.
            shift = round(max(lags))
        if shift is not None and fresh:
            yield Clock(spelling, shift)


def _are_latest(moments: Sequence[tuple[float, object]], peers: Sequence[Json]) -> bool:
    earliest = min(seconds for seconds, _ in moments)
    return all(reading[0] < earliest for reading in map(read_clock, peers) if reading)


def _steady_shift(lags: list[float], resolution: int) -> int | None:
    """The seconds by which times always lie from their writes, as in a local zone or an expiry."""

    def accounts_for_all(shift: int) -> bool:
        return all(-resolution - _SKEW < lag - shift < _SKEW for lag in lags)

    if accounts_for_all(0):
        return 0
    shift = round(lags[0] / _ZONE_STEP) * _ZONE_STEP
    return shift if resolution == 1 and abs(shift) < _LONGEST_SHIFT and accounts_for_all(shift) else None


def tokens(cases: Sequence[Case], search: Search, explain: Explain) -> Iterator[Expr]:
    values = [case.value for case in cases]
    if search.purpose == "rule" or not are_new(values, search.peers) or _REVISION.fullmatch(values[0]):
        return
    samples = [*values, *(peer for peer in search.peers if type(peer) is str and peer)]
    if 2 * sum(map(is_opaque, samples)) >= len(samples):
        pattern = token_pattern(samples)
        yield Token(search.name, pattern, _latest_if_sorted(values, samples[len(values) :], pattern))


def _latest_if_sorted(made: list[str], earlier: list[str], pattern: str) -> str:
    """The last of some new ids, if each sorts after all before it and they start alike, as times do."""
    ids = [*sorted(earlier), *made]
    alphabets = [TOKEN_ALPHABETS.get(character, character) for character in pattern]
    drawn = [place for place, character in enumerate(pattern) if character in TOKEN_ALPHABETS]
    if len(ids) < 3 or ids != sorted(ids) or len(drawn) < _SHORTEST_SORTABLE or len(ids[-1]) != len(pattern):
        return ""
    start = drawn[_SHARED_DIGITS]
    spelled = all(character in letters for character, letters in zip(ids[-1], alphabets, strict=True))
    return ids[-1] if spelled and any(one[:start] == other[:start] for one, other in pairwise(ids)) else ""


def element_ids(cases: Sequence[Case], search: Search, explain: Explain) -> Iterator[Expr]:
    """The ids of what is created inside an entity, such as an order's lines."""
    if search.purpose != "field" or search.within is None or not lexicon.is_id(search.name):
        return
    values = [case.value for case in cases]
    if all(type(value) in (int, str) and str(value).isdecimal() for value in values) and len(
        set(values)
    ) == len(values):
        counter = expressions.Sequence(*search.within)
        yield apply("text", counter) if type(values[0]) is str else counter


def revisions(cases: Sequence[Case], search: Search, explain: Explain) -> Iterator[Expr]:
    """`3-9b39…`: a generation that counts up, and a token."""
    values = [case.value for case in cases]
    if search.purpose == "rule" or not are_new(values, search.peers):
        return
    parts = [match for value in values if (match := _REVISION.fullmatch(value))]
    if len(parts) < len(cases):
        return
    generations = [case.wanting(int(match[1])) for case, match in zip(cases, parts, strict=True)]
    earlier = [atom.expression for atom in atoms(cases[0], search) if _REVISION.fullmatch(str(atom.value))]
    candidates = [apply("add", apply("leading_number", source), Const(1)) for source in earlier]
    for generation in [*candidates, Const(generations[0].value)]:
        if fits(generation, generations, search):
            token = Token(search.name, token_pattern([match[3] for match in parts]))
            yield apply("concat", generation, Const(parts[0][2]), token)


def tickets(cases: Sequence[Case], search: Search, explain: Explain) -> Iterator[Expr]:
    start = search.tickets.get(search.name)
    if start is not None and all(case.call and case.value == start + case.call.epoch for case in cases):
        yield Ticket(start)


def find_tickets(writes: Sequence[Call]) -> dict[str, int]:
    """The members of write answers that rise by one with every write, whichever tool makes it."""
    starts: dict[str, list[tuple[int, str]]] = {}
    for call in writes:
        for path, value in leaves(call.body):
            if type(value) is int and 0 < len(path) <= 2 and key_text(value) not in call.texts:
                starts.setdefault(str(path[-1]), []).append((value - call.epoch, call.tool.name))
    steady = {name: seen for name, seen in starts.items() if len({start for start, _ in seen}) == 1}
    return {name: seen[0][0] for name, seen in steady.items() if len(seen) > 3 and len(set(seen)) > 1}


def increments(cases: Sequence[Case], search: Search, explain: Explain) -> Iterator[Expr]:
    if search.previous is None or any(type(case.value) not in (int, float) for case in cases):
        return
    # From 0 to 1 may as well be a flag, or a move to a fixed place.
    counts = lexicon.is_counter(search.name) or lexicon.is_plural(search.name)
    if is_constant(cases) and not counts and cases[0].value <= 2:
        return
    before = cases[0].evaluate(search.previous)
    held = first(search.previous, Const(0)) if before is ABSENT else search.previous
    sent = [
        atom.expression for atom in atoms(cases[0], search) if atom.sent and type(atom.value) in (int, float)
    ]
    for step in (Const(1), Const(-1), *sent, *(apply("negative", amount) for amount in sent)):
        if fits(apply("add", held, step), cases, search):
            yield apply("add", held, step)


def are_new(values: Sequence[Json], peers: Sequence[Json]) -> bool:
    texts = [value for value in values if type(value) is str and value]
    return len(set(texts)) == len(values) and not any(value in peers for value in texts)

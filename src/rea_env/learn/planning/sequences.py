"""Ids and numbers that count up, over a whole type or within each parent."""

from __future__ import annotations

import re
from collections.abc import Iterator

from rea_env.jsonvalue import Json, Path, dig, leaves
from rea_env.learn import names
from rea_env.learn.explain.cases import Search
from rea_env.learn.explain.search import explain
from rea_env.learn.observe.records import Kind
from rea_env.learn.planning.stage import Stage
from rea_env.learn.planning.subjects import Act
from rea_env.learn.values import is_moment, is_opaque, token_pattern
from rea_env.model.expressions import Apply, Const, Expr, Read, Sequence, Token, apply
from rea_env.model.types import OWNER, slot_name
from rea_env.runtime.plans.generate import decoded, number_in
from rea_env.runtime.store import key_text

_NUMBERED = re.compile(r"(.*?)(\d{1,18})(\D*)", re.S)


def sequence(stage: Stage, kind: Kind, slot: Path, acts: list[Act], search: Search) -> Expr | None:
    values = [dig(act.case.variables["this"].row, slot) for act in acts]
    encoded = (
        type(values[0]) is str and not values[0].isdigit() and all(number_in(value, True) for value in values)
    )
    numbers = [number_in(value, encoded) for value in values]
    if (
        None in numbers
        or slot in kind.links
        or is_moment(values[0])
        or (is_opaque(str(values[0]).rpartition("/")[2]) and not encoded)
    ):
        return None
    identifies = slot in kind.key or (kind.is_unique(slot) and names.key_rank(slot[-1]) is not None)
    if type(values[0]) is str and not identifies and not values[0].isdigit():
        return None
    best: tuple[float, Sequence] | None = None
    # In `OPS-7` the number counts within whatever the prefix names.
    row = acts[0].case.variables["this"].row
    prefixes = [
        (path,)
        for path, value in leaves(row)
        if type(value) is str and str(values[0]).startswith(f"{value}-") and value in acts[0].call.texts
    ]
    for scope in (*prefixes, *_scopes(stage, kind, search)):
        steps = [_step(stage, act, slot, scope, encoded) for act in acts]
        held = [step for step in steps if step is not None]
        # Ids skip numbers that other tables or deleted rows took; any other field must count exactly.
        exact = (
            bool(held)
            and all(step == 1 for step in held)
            and _is_distinct(stage, kind, slot, scope, acts[-1])
        )
        if exact or (
            identifies
            and all(step > 0 for step in held)
            and (slot,) == kind.key
            and bool(scope) == bool(kind.scoped_by)
        ):
            start = min(
                (n for n, step in zip(numbers, steps, strict=True) if step is None and n is not None),
                default=1,
            )
            where = tuple((path, Read("this", path)) for path in scope)
            if best is None or exact > best[0]:
                best = exact, Sequence(kind.name, slot, where, encoded, start)
    return _spelled(best[1], values, acts, search) if best else None


def ends_in_a_number(value: Expr) -> bool:
    """Whether text is put together with a fixed number at its end, which is more likely a counted one."""
    last = value.arguments[-1] if isinstance(value, Apply) and value.function == "concat" else None
    return isinstance(last, Const) and re.fullmatch(r"[-_#/ ]\d+", str(last.value)) is not None


def new_key(kind: Kind, slot: Path) -> Expr:
    """An id that follows no rule still has to be new."""
    samples = [value for thing in kind.things[-20:] for value in thing.versions(slot)]
    if all(number_in(value) is not None and key_text(value).isdigit() for value in samples):
        counter = Sequence(kind.name, slot)
        return apply("text", counter) if type(samples[0]) is str else counter
    start = "".join(key_text(samples[0]).rpartition("/")[:2])
    return Token(
        slot_name(slot), start + token_pattern([key_text(v).removeprefix(start) for v in reversed(samples)])
    )


def _scopes(stage: Stage, kind: Kind, search: Search) -> Iterator[tuple[Path, ...]]:
    yield ()
    if kind.partition:
        yield ((OWNER,),)
    nesting = {scope.links[0].slot for site, scope in stage.history.scopes.items() if site.kind is kind}
    for link in sorted(
        kind.links.values(), key=lambda link: (link.slot not in nesting, link.slot not in kind.key)
    ):
        if (
            not link.many
            and link.slot in (search.readable or ())
            and link.slot != (search.holder or ("", ()))[1]
        ):
            yield link.paths


def _numbers(stage: Stage, act: Act, slot: Path, scope: tuple[Path, ...], encoded: bool) -> list[int]:
    """The numbers of the entities that were in the act's scope before it, deleted ones included."""
    row = act.case.variables["this"].row
    own = [key_text(dig(row, path)) for path in scope]
    earlier = (t for t in act.thing.kind.things if t.serial < act.thing.serial)
    within = (t for t in earlier if all(text in t.texts(path) for path, text in zip(scope, own, strict=True)))
    return [number for thing in within if (number := number_in(thing.first_value(slot), encoded)) is not None]


def _step(stage: Stage, act: Act, slot: Path, scope: tuple[Path, ...], encoded: bool) -> int | None:
    number = number_in(act.thing.first_value(slot), encoded) or 0
    earlier = _numbers(stage, act, slot, scope, encoded)
    # Some databases give a deleted row's number again.
    return (
        None
        if not earlier
        else 1
        if number == max(earlier) and act.thing.kind.is_unique(slot)
        else number - max(earlier)
    )


def _is_distinct(stage: Stage, kind: Kind, slot: Path, scope: tuple[Path, ...], act: Act) -> bool:
    numbers = _numbers(stage, act, slot, scope, False)
    return slot in kind.key or 10 * len(set(numbers)) >= 9 * len(numbers)


def _spelled(counter: Sequence, values: list[Json], acts: list[Act], search: Search) -> Expr | None:
    if not all(type(value) is str for value in values):
        return counter
    parts = [_NUMBERED.fullmatch((decoded(value) or "") if counter.encoded else value) for value in values]
    if not all(parts):
        return None
    before, after = (
        explain(
            [act.case.wanting(part[group]) for act, part in zip(acts, parts, strict=True) if part],
            search.inside(0),
        )
        for group in (1, 3)
    )
    if before is None or after is None:
        return None
    digits = parts[0][2] if parts[0] else ""
    number = apply("padded", counter, Const(len(digits))) if digits.startswith("0") else counter
    text = apply("concat", *(part for part in (before, number, after) if part != Const("")))
    return apply("base64", text) if counter.encoded else text

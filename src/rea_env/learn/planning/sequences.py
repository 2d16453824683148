"""Ids and numbers that count up, over a whole type or within each parent.

Issues 1 to 12 exist in one repository and a create there gave 13, though another repository has 40.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from rea_env import lexicon
from rea_env.jsonvalue import Json, Path, dig, leaves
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

#: The fields that the entities which share a counter agree on.
_Scope = tuple[Path, ...]

_NUMBERED = re.compile(r"(?P<before>.*?)(?P<digits>\d{1,18})(?P<after>\D*)", re.S)
_REFERENCE = re.compile(r"[A-Z#][A-Z\d/-]*\d")
#: How many of the latest entities show what a key looks like.
_KEY_SAMPLES = 20


def sequence(stage: Stage, kind: Kind, slot: Path, acts: list[Act], search: Search) -> Expr | None:
    """The counter that gave a field its values in these creates, spelled as they are."""
    values = [dig(act.this.row, slot) for act in acts]
    sample = values[0]
    is_text = type(sample) is str and not sample.isdigit()
    # GraphQL node ids are often `Issue:7` in base64.
    encoded = is_text and all(number_in(value, True) for value in values)
    numbers = [number for value in values if (number := number_in(value, encoded)) is not None]
    if len(numbers) < len(values) or slot in kind.links or is_moment(sample):
        return None
    if not encoded and is_opaque(str(sample).rpartition("/")[2]):
        return None
    # A reference such as `GP-0013` counts up under any name.
    may_identify = is_text and (lexicon.key_rank(slot[-1]) is not None or _REFERENCE.fullmatch(sample))
    if is_text and slot not in kind.key and not (may_identify and kind.is_unique(slot)):
        return None

    rising: Sequence | None = None
    for scope in (*_prefix_scopes(acts[0], sample), *_scopes(stage, kind, search)):
        steps = [_step(act, slot, scope, encoded) for act in acts]
        known = [step for step in steps if step is not None]
        firsts = [number for number, step in zip(numbers, steps, strict=True) if step is None]
        where = tuple((path, Read("this", path)) for path in scope)
        counter = Sequence(kind.name, slot, where, encoded, min(firsts, default=1))
        if set(known) == {1} and _is_distinct(kind, slot, scope, acts[-1]):
            return _spelled(counter, values, acts, search)
        # Ids skip numbers that other tables or deleted rows took; any other field must count exactly.
        may_skip = (kind.key == (slot,) or slot == ("id",)) and bool(scope) == bool(kind.scoped_by)
        if rising is None and may_skip and all(step > 0 for step in known):
            hides_some = not scope and kind not in stage.history.whole and (steps[0] or 0) > 1
            rising = replace(counter, taken=min(numbers) - 1) if hides_some else counter
    return _spelled(rising, values, acts, search) if rising else None


def renumbers(slot: Path, acts: list[Act]) -> bool:
    """Whether each of these updates gave its entity an id above all that the type had."""

    def is_highest(act: Act) -> bool:
        others = (
            instance.first_value(slot)
            for instance in act.instance.kind.instances
            if instance.exists_before(act.call)
        )
        new = dig(act.this.row, slot)
        return type(new) is int and all((number_in(other) or 0) < new for other in others)

    return lexicon.is_id(slot[-1]) and all(map(is_highest, acts))


def ends_in_a_number(value: Expr) -> bool:
    """Whether text is put together with a fixed number at its end, which is more likely a counted one."""
    last = value.arguments[-1] if isinstance(value, Apply) and value.function == "concat" else None
    return isinstance(last, Const) and re.fullmatch(r"[-_#/ ]\d+", str(last.value)) is not None


def new_key(kind: Kind, slot: Path) -> Expr:
    """An id that follows no rule still has to be new."""
    samples = [value for instance in kind.instances[-_KEY_SAMPLES:] for value in instance.versions(slot)]
    if all(number_in(value) is not None and key_text(value).isdigit() for value in samples):
        counter = Sequence(kind.name, slot)
        return apply("text", counter) if type(samples[0]) is str else counter
    # Of a resource name such as `notes/x7Kq`, only the last segment is new.
    prefix = "".join(key_text(samples[0]).rpartition("/")[:2])
    tokens = [key_text(value).removeprefix(prefix) for value in reversed(samples)]
    return Token(slot_name(slot), prefix + token_pattern(tokens))


def _prefix_scopes(act: Act, number: Json) -> Iterator[_Scope]:
    """In `OPS-7` the number counts within whatever the prefix names."""
    for path, value in leaves(act.this.row):
        if type(value) is str and str(number).startswith(f"{value}-") and value in act.call.texts:
            yield (path,)


def _scopes(stage: Stage, kind: Kind, search: Search) -> Iterator[_Scope]:
    """The whole type, then each reference: first those that routes nest under, then those in the key."""
    yield ()
    if kind.partition:
        yield ((OWNER,),)
    nesting = {
        scope.links[0].slot for location, scope in stage.history.scopes.items() if location.kind is kind
    }
    links = [link for link in kind.links.values() if not link.many and link.slot in (search.readable or ())]
    for link in sorted(links, key=lambda link: (link.slot not in nesting, link.slot not in kind.key)):
        yield link.paths


def _earlier_numbers(act: Act, slot: Path, scope: _Scope, encoded: bool) -> list[int]:
    """The numbers of the entities that were in the act's scope before it, deleted ones included."""
    own = [(path, key_text(dig(act.this.row, path))) for path in scope]
    numbers = (
        number_in(instance.first_value(slot), encoded)
        for instance in act.instance.kind.instances
        if instance.born is None or instance.born.timeline == act.call.timeline
        if instance.serial < act.instance.serial and all(text in instance.texts(path) for path, text in own)
    )
    return [number for number in numbers if number is not None]


def _step(act: Act, slot: Path, scope: _Scope, encoded: bool) -> int | None:
    """How far a create's number is past the highest before it. None for the first in its scope."""
    earlier = _earlier_numbers(act, slot, scope, encoded)
    if not earlier:
        return None
    step = (number_in(act.instance.first_value(slot), encoded) or 0) - max(earlier)
    # Some databases give a deleted row's number again.
    return 1 if step == 0 and act.instance.kind.is_unique(slot) else step


def _is_distinct(kind: Kind, slot: Path, scope: _Scope, act: Act) -> bool:
    """Whether nine in ten numbers differ. A priority may also be one above the highest, but it repeats."""
    numbers = _earlier_numbers(act, slot, scope, encoded=False)
    if slot in kind.key:
        # A key that repeats under several parents does not count over the whole type.
        has_parent = len(kind.key) > 1 or bool(kind.scoped_by)
        return bool(scope) or not has_parent or len(set(numbers)) == len(numbers)
    return 10 * len(set(numbers)) >= 9 * len(numbers)


def _spelled(counter: Sequence, values: list[Json], acts: list[Act], search: Search) -> Expr | None:
    """The counter with the text, padding and encoding that surround it in the values."""
    if not all(type(value) is str for value in values):
        return counter
    texts = [decoded(value) or "" for value in values] if counter.encoded else values
    matches = [match for text in texts if (match := _NUMBERED.fullmatch(text))]
    if len(matches) < len(values):
        return None

    def explained(group: str) -> Expr | None:
        cases = [act.case.wanting(match[group]) for act, match in zip(acts, matches, strict=True)]
        return explain(cases, search.inside(0))

    before, after = explained("before"), explained("after")
    if before is None or after is None:
        return None
    digits = matches[0]["digits"]
    number = apply("padded", counter, Const(len(digits))) if digits.startswith("0") else counter
    text = apply("concat", *(part for part in (before, number, after) if part != Const("")))
    return apply("base64", text) if counter.encoded else text

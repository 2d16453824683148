"""Whether a value holds what a check expects."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from rea_env.jsonvalue import ABSENT, Json, Path, dig, kind_of, text_of, with_integers
from rea_env.runtime.plans.functions import is_blank
from rea_env.tasks.notation import is_respelling


def holds(actual: Json, expected: Json) -> bool:
    """An object may have more members, and a list another order. All ways to spell nothing are alike."""
    if is_blank(expected):
        return is_blank(actual)
    if type(expected) is dict:
        return type(actual) is dict and all(holds(actual.get(n, ABSENT), v) for n, v in expected.items())
    if type(expected) is list:
        if type(actual) is not list or len(actual) != len(expected):
            return False
        fits = [[index for index, item in enumerate(actual) if holds(item, one)] for one in expected]
        return len(pair_off(fits)) == len(expected)
    if {kind_of(actual), kind_of(expected)} == {"string", "number"}:
        # A prompt cannot say whether an application that takes both spells 7 as a string.
        return text_of(actual) == text_of(expected) or (
            text_of(with_integers(actual)) == text_of(with_integers(expected))
        )
    if type(actual) is type(expected) is str:
        return bool(actual == expected) or is_respelling(actual, expected)
    return bool(actual == expected) and kind_of(actual) == kind_of(expected)


def amounts_to(held: Json, given: Json) -> bool:
    """Whether a value only respells the one that a field holds. A flag that was never set is off."""
    return (is_blank(held) and given is False) or (holds(held, given) and holds(given, held))


def pair_off(fits: Sequence[Sequence[int]]) -> dict[int, int]:
    """As many indexes of `fits` as can be, each with one of its own candidates that no other has."""
    holder: dict[int, int] = {}
    held: dict[int, int] = {}
    for start in range(len(fits)):
        # Breadth first, for a free candidate that the earlier ones can shift towards.
        reached_from: dict[int, int] = {}
        queue, free = [start], None
        for index in queue:
            fresh = [candidate for candidate in fits[index] if candidate not in reached_from]
            reached_from |= dict.fromkeys(fresh, index)
            if (free := next((each for each in fresh if each not in holder), None)) is not None:
                break
            queue += [holder[candidate] for candidate in fresh]
        while free is not None:
            index = holder[free] = reached_from[free]
            held[index], free = free, held.get(index)
    return held


def expected_paths(expected: Json, path: Path = ()) -> Iterator[Path]:
    """The fields that an expectation is about."""
    if type(expected) is dict and (expected or not path):
        for name, member in expected.items():
            yield from expected_paths(member, (*path, name))
    else:
        yield path


def first_mismatch(actual: Json, expected: Json) -> Path | None:
    paths = expected_paths(expected)
    return next((path for path in paths if not holds(dig(actual, path), dig(expected, path))), None)

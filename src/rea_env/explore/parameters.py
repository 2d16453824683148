"""What a list's rows suggest that it can be asked."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import cycle
from random import Random

from rea_env.explore import values
from rea_env.explore.inputs import choices_in
from rea_env.explore.spellings import camel_case, has_camel_case, role_of
from rea_env.explore.things import Thing, is_key, is_scalar
from rea_env.jsonvalue import Json, Path, text_of
from rea_env.lexicon import is_id, last_name, noun_of, plain, split_words
from rea_env.lexicon.queries import TITLES

_TOKEN = re.compile(r"[A-Za-z_]\w*")
_REFERENCE = re.compile(r"(?<=.)([_-](id|key|code)|Id|Key|Code)$")
_LABEL = re.compile(r"[^\W\d][\w.:-]{0,30}( [\w-]{1,15}){0,2}")
_EXPRESSION = re.compile(r"[\w/]+ (eq|ne|gt|ge|lt|le) |(contains|startswith)\(")
#: A list often hides some rows until it is asked for them.
HIDDEN_STATES = ("all", "closed")


class Columns:
    """What some rows hold, field by field, and so what a list of them can be asked."""

    def __init__(self, rows: list[Thing], random: Random, children: Sequence[str] = ()) -> None:
        self._children = children
        self._random = random
        self._count = len(rows)
        self._keys = [row.key for row in rows[:1]]
        self.scalars: dict[str, list[Json]] = {}
        #: The scalars inside a list or an object, such as the names of an issue's labels.
        self._inner: dict[tuple[str, str], list[Json]] = {}
        for row in rows:
            for name, value in row.fields.items():
                if is_scalar(value):
                    self.scalars.setdefault(name, []).append(value)
                    continue
                # JSON:API keeps a reference under `data`.
                value = value.get("data", value) if type(value) is dict else value
                for one in value if type(value) is list else [value]:
                    for member, held in one.items() if type(one) is dict else [("", one)]:
                        if is_scalar(held):
                            self._inner.setdefault((name, member), []).append(held)

    @property
    def are_camel_case(self) -> bool:
        return has_camel_case(self.scalars)

    def filters(self, base: Path) -> list[tuple[list[str], list[Json]]]:
        """The likeliest filters, each with the names that it may have and some values.

        They are the fields whose values repeat, and the ids and words in lists and in related rows.
        """
        shares = {
            name: len(set(map(text_of, held))) / len(held)
            for name, held in self.scalars.items()
            if all(map(_is_label, held)) or is_key(name) or name in TITLES
            if is_key(name) or not values.is_generated(held[0])
        }
        varied = sorted(
            shares,
            key=lambda name: (not _is_state(name), shares[name] * self._count < 1.5, shares[name] == 1),
        )
        found = [
            (list(dict.fromkeys([name, _REFERENCE.sub("", name)])), self.variants((*base, name)))
            for name in varied
            if shares[name] < 1 or not is_id(name)
        ][:10]
        for (field, member), held in self._inner.items():
            if not member or is_id(member):
                noun = noun_of(field) if member or field.endswith("s") else field
                spelled = camel_case(f"{noun}_id") if self.are_camel_case else f"{noun}_id"
                names = [spelled, field] if member else [noun, field]
                found.append((list(dict.fromkeys(names)), [one for one, _ in Counter(held).most_common(4)]))
        return found[:16]

    def related(self) -> list[str]:
        """What the rows call those that they refer to, and those that lie under them."""
        named = [name for name in self.scalars if split_words(name)[1:][-1:] == ["id"]]
        inner = [field for field, member in self._inner if is_id(member)]
        return list(dict.fromkeys([*inner, *(name[:-2].rstrip("_-") for name in named), *self._children]))

    def sortable(self) -> list[str]:
        """Fields in which the rows differ, names first."""
        names = [
            name
            for name, held in self.scalars.items()
            if len(set(map(text_of, held))) > min(2, len(held) // 2) and len(held) > 1
            if not any("://" in str(one) for one in held)
        ]
        return sorted(names, key=lambda name: (name not in TITLES, is_key(name)))[:12]

    def operands(self) -> list[list[tuple[str, list[Json]]]]:
        """For each of the four `OPERATORS`, some fields that it suits, with values that split their rows."""
        distinct = {name: list(dict.fromkeys(held)) for name, held in self.scalars.items()}
        ranges: list[tuple[str, list[Json]]] = []
        texts, choices = ranges[:], ranges[:]
        for name, held in distinct.items():
            if len(held) > 2 and not is_key(name) and len({type(one) is str for one in held}) == 1:
                if all(type(one) is not str or values.day_of(one) for one in held):
                    ranges.append((name, sorted(held)[len(held) // 3 :: max(len(held) // 3, 1)][:2]))
                elif choices_in(self.scalars[name]):
                    choices.append((name, [",".join(map(str, held[at : at + 2])) for at in (0, 1)]))
                elif " " in str(held[0]):
                    words = [max(re.findall(r"\w*", str(one)), key=len) for one in held[:2]]
                    texts.append((name, [words[0].lower(), words[1][1:]]))
        return [ranges[:4], ranges[:4], texts[:2], choices[:2]]

    def expressions(self) -> list[Json]:
        """Conditions in OData's words."""

        def literal(value: Json) -> str:
            is_text = type(value) is str and not values.day_of(value)
            return "'{}'".format(value.replace("'", "''")) if is_text else text_of(value)

        equal = [
            f"{names[0]} eq {literal(self.scalars[names[0]][at])}"
            for names, _ in self.filters(("body",))[:6]
            for at in (0, -1)
            if names[0] in self.scalars
        ]
        ranges, _, texts, _ = self.operands()
        return [
            *dict.fromkeys(equal),
            *(one.replace(" eq ", " ne ", 1) for one in equal[:1]),
            *(f"{one} and {other}" for one, other in zip(equal[:1], equal[2:], strict=False)),
            *(f"contains({name},{literal(word)})" for name, words in texts for word in words),
            *(
                f"{name} {word} {literal(bound)}"
                for (name, bounds), words in zip(ranges, cycle([("gt", "le"), ("ge", "lt")]))
                for word, bound in zip(words, bounds, strict=False)
            ),
        ]

    def terms(self) -> list[str]:
        """A word from each text field, some in another case or cut short, and one that is nowhere."""
        terms = []
        columns = {
            **{field: held for (field, member), held in self._inner.items() if not member},
            **self.scalars,
        }
        for name in sorted(columns, key=lambda name: name not in TITLES):
            held = [one for one in columns[name] if not values.is_generated(one)]
            texts = [one for one in held if type(one) is str and not values.day_of(one) and "://" not in one]
            if words := [word for text in texts for word in re.findall(r"[^\W\d][\w-]{2,}", text)]:
                terms += self._random.sample(words, min(len(words), 1 + (len(set(words)) > len(texts))))
        forms = (str.lower, str, lambda word: word[1:].lower() if len(word) > 5 else word.upper())
        return [*dict.fromkeys(forms[at % 3](term) for at, term in enumerate(terms[:10])), "zzyzx"]

    def variants(self, place: Path, example: Json = None) -> list[Json]:
        """Values for a parameter that are likely to change the answer. `example` is one that it takes."""
        if type(example) is list:
            return [[one] for one in self.variants(place, example[0] if example else None)]
        found = list(self._variants(place, example))
        if place[0] == "query" or type(example) is str:
            found = list(map(text_of, found))
        return [one for at, one in enumerate(found) if one not in found[:at]]

    def _variants(self, place: Path, example: Json) -> Iterator[Json]:
        role, name, text = role_of(place), last_name(place), "" if example is None else text_of(example)
        if role in ("size", "page", "offset", "cursor"):
            yield from {"size": (2, 5, 100), "page": (2, 1, 99), "offset": (2, 5)}.get(role, ())
        elif _EXPRESSION.match(text):
            yield from self.expressions()
        elif role == "include":
            yield from self.related()[:4]
        elif role in ("direction", "select") and not text:
            # Without its key a row could not be told from an empty answer.
            selections = (",".join(dict.fromkeys([*self._keys, *self.sortable()[:n]])) for n in (1, 2))
            yield from ("desc", "asc") if role == "direction" else (*selections, *self.sortable()[:1])
        elif text.lower() in ("asc", "desc", "true", "false"):
            yield from ("asc", "desc") if text.lower().endswith("sc") else (True, False)
        elif named := [word for word in _TOKEN.findall(text) if word in self.scalars and role != "search"]:
            for field in self.sortable()[: 3 if role == "select" else None]:
                other = re.sub(rf"\b{named[0]}\b", lambda _: field, text, count=1)  # noqa: B023
                yield from (other, _reversed(other)) if role == "sort" else (other,)
        elif role == "sort":
            yield from (sign + field for field in self.sortable() * (not text) for sign in ("-", ""))
        elif role != "search" and (held := self._column(name, text)):
            distinct = list({text_of(one): one for one in held}.values())
            chosen = choices_in(held) or self._random.sample(distinct, min(len(distinct), 4))
            yield from chosen
            if type(chosen[0]) is bool:
                yield not chosen[0]
            elif _is_state(name):
                yield from HIDDEN_STATES
            elif type(chosen[0]) is str and last_name(place).rstrip("]").endswith(("name", "title")):
                # Such a filter often takes a part of the text.
                yield from (one[1:4].lower() for one in chosen[:2] if type(one) is str)
            if place[0] == "query" and len(chosen) > 2 and ("," in text or choices_in(held)):
                yield ",".join(map(text_of, self._random.sample(chosen, 2)))
        elif role == "search" or (text and self._contains(text)):
            yield from self.terms()
        elif example is not None:
            yield values.like(example, self._random)

    def _column(self, name: str, text: str) -> list[Json]:
        """The values of the field that a filter is named after, or that holds the example."""
        name = re.sub(r"^(filters?|where)\[", "", name)
        words = set(split_words(name))
        first = text.partition(",")[0]
        columns = [*self.scalars.items(), *((field, held) for (field, _), held in self._inner.items())]

        def fit(column: tuple[str, list[Json]]) -> tuple[bool, bool, int]:
            field, held = column
            shared = sum(any(one.startswith(word) for one in words) for word in split_words(field))
            is_date = values.day_of(held[0]) is not None
            holds = is_date if values.day_of(first) else first in map(text_of, held)
            return holds and shared > 0, plain(field) == plain(name), shared + 2 * holds

        best = max(columns, key=fit, default=None)
        if best is None or not any(fit(best)):
            return []
        return [one[: len(first)] for one in best[1] if type(one) is str] if values.day_of(first) else best[1]

    def _contains(self, text: str) -> bool:
        return any(text.lower() in str(one).lower() for held in self.scalars.values() for one in held)


def _is_label(value: Json) -> bool:
    """A flag, a whole number or a few words, such as `science fiction`."""
    return type(value) in (bool, int) or bool(type(value) is str and _LABEL.fullmatch(value))


def _is_state(name: str) -> bool:
    return split_words(name)[-1:] in (["state"], ["status"])


def _reversed(order: str) -> str:
    swaps = {"asc": "desc", "desc": "asc", "ASC": "DESC", "DESC": "ASC"}
    swapped = re.sub(r"\b(asc|desc|ASC|DESC)\b", lambda match: swaps[match[0]], order)
    return swapped if swapped != order else order[1:] if order.startswith("-") else f"-{order}"

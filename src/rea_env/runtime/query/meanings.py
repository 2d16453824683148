"""What one term asks for: as learned, or else by the conventions that the application was seen to follow."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from rea_env.errors import NotLearned
from rea_env.jsonvalue import Json, text_of
from rea_env.model.query import (
    Comparison,
    Convention,
    Field,
    Filter,
    Fixed,
    Key,
    Links,
    Operator,
    Query,
    Word,
)
from rea_env.runtime.query.comparing import number_of, operands_of, truth_of
from rea_env.runtime.query.conditions import Term, spelled
from rea_env.runtime.query.fields import locate, reader, stems, subject_of
from rea_env.runtime.query.readings import INFIX, PLAIN, Reading, is_everyday, readings
from rea_env.runtime.query.vocabulary import ALL_WORDS, NULL_WORDS, operator_meanings, opposed, words_of

_SEVERAL = re.compile(r"[^,|]+(?:([,|])[^\s,|][^,|]*)+")
_FOLDED: dict[Operator, Operator] = {"eq": "ieq", "contains_case": "contains", "regex_case": "regex"}
#: Of a text, `start` and `end` are no bounds.
_ENDS: dict[str, Operator] = {"start": "prefix", "end": "suffix"}


def word_of(operand: Json) -> str:
    """An operand as `Filter.words` spells it."""
    return ",".join(map(text_of, operand)) if type(operand) is list else text_of(operand)


def negation(fixed: Fixed) -> Fixed:
    return Fixed(replace(fixed.comparison, negated=not fixed.comparison.negated), fixed.operand)


def as_asked(comparison: Comparison, term: Term) -> Comparison:
    folded = _FOLDED.get(comparison.operator) if term.folded else None
    return replace(comparison, operator=folded) if folded else comparison


def overlapping(default: Sequence[Fixed], fields: Sequence[Field]) -> tuple[Field, ...]:
    """The default conditions on the same members as `fields`: asking about a member replaces its default."""
    members = [subject_of(field) for field in fields]
    tested = (fixed.comparison.fields[0] for fixed in default)
    return tuple(field for field in tested if any(field[: len(member)] == member for member in members))


@dataclass(slots=True)
class Interpreter:
    """Gives the terms of one call their meanings, and notes each guess in `doubts`."""

    query: Query
    rows: Sequence[Json]
    links: Links
    doubts: list[str]

    def meaning(self, term: Term) -> Word:
        text = word_of(term.operand)
        known = self.query.filters.get(term.key)
        if known is None and text == "" and term.key[-1] == "":
            return Word()
        known = known or self.conventional(term.key)
        if known is None:
            raise NotLearned(
                f"The capture does not show what {_label(term)} does",
                "Leave it out, or record a call that uses it.",
            )
        if known.doubtful and not (known.inert and text in known.words):
            self.doubt(term)
        if text in known.words:
            return known.words[text]
        if known.inert or (text == "" and term.key[-1] == "" and known.comparison):
            return Word()
        comparison = known.comparison and self.split(known.comparison, term)
        every = text.lower() in ALL_WORDS and bool(known.lifts or known.words)
        if comparison and not every and suits(comparison, term.operand):
            return Word(Fixed(as_asked(comparison, term), term.operand), known.lifts)
        guess = self.unseen_word(known, text, literal=term.key[-1] == "" and known.comparison is None)
        if guess is None:
            seen = ", ".join(list(known.words)[:8])
            raise NotLearned(
                f"The capture does not show what this value of {_label(term)} does",
                f"Use a value like those recorded{f' ({seen})' if seen else ''}, or record a call with it.",
            )
        self.doubt(term)
        return guess

    def doubt(self, term: Term) -> None:
        self.doubts.append(f"the meaning of {_label(term)}")

    def split(self, comparison: Comparison, term: Term) -> Comparison:
        """`a,b` where the capture showed only single values is two values, unless a row has it whole."""
        operand = term.operand
        if comparison.separator is not None or comparison.operator not in ("eq", "ieq"):
            return comparison
        several = _SEVERAL.fullmatch(operand) if type(operand) is str else None
        read = reader(comparison.fields[0], self.links)
        if not several or any(operand in read(row) for row in self.rows):
            return comparison
        self.doubt(term)
        # Several labels narrow a list; several ids or states widen it.
        narrows = comparison.kind != "number" and any(len(read(row)) > 1 for row in self.rows)
        return replace(comparison, separator=several[1], every=comparison.every or narrows)

    def unseen_word(self, known: Filter, text: str, *, literal: bool) -> Word | None:
        """`literal` allows that the text is a value which no row has, as it hardly is after `is:`."""
        word = text.lower()
        lifts = known.lifts or next((each.lifts for each in known.words.values() if each.lifts), ())
        if word in ALL_WORDS and (known.comparison or any(each.condition for each in known.words.values())):
            return Word(None, lifts)
        for seen, meaning in known.words.items():
            if opposed(word, seen.lower()):
                if meaning.condition:
                    return Word(negation(meaning.condition), meaning.lifts)
                return Word() if meaning.lifts else None
        for seen, meaning in known.words.items():
            if meaning.condition and (analogous := self.analogous(seen, meaning.condition, text, literal)):
                return Word(analogous, meaning.lifts)
        return None

    def analogous(self, seen: str, condition: Fixed, text: str, literal: bool) -> Fixed | None:
        """`ACTIVE_ONLY` by analogy with `DELETED_ONLY`, or `has:notes` with `has:attachment`."""
        comparison = condition.comparison
        if comparison.operator == "present":
            field = locate(text, self.query.fields, self.rows, self.links)
            return Fixed(Comparison((field,), "present"), True) if field else None
        if type(condition.operand) is str and condition.operand.lower() in words_of(seen):
            read = reader(comparison.fields[0], self.links)
            for value in (value for row in self.rows for value in read(row)):
                if type(value) is str and value.lower() in words_of(text):
                    return Fixed(replace(comparison, negated=False), value)
            if literal and condition.operand == seen and not comparison.negated:
                return Fixed(comparison, text)
        return None

    def conventional(self, key: Key) -> Filter | None:
        for reading in readings(key):
            scoped = [each for each in self.query.conventions if each.scope == reading.scope]
            convention = next((each for each in scoped if each.style == reading.style), None)
            if convention is None and scoped and reading.style == PLAIN:
                convention = Convention(reading.scope, PLAIN, support=0)
            if convention is None or not (fields := self.fields_named(reading, convention)):
                continue
            if found := self.operator_of(reading, convention, fields):
                template, sure = found
                everyday = is_everyday(reading.scope, reading.style)
                return Filter(
                    replace(template, fields=fields),
                    overlapping(self.query.default_filter, fields),
                    doubtful=not sure or everyday or convention.support < 2,
                )
        return None

    def operator_of(
        self, reading: Reading, convention: Convention, fields: Sequence[Field]
    ) -> tuple[Comparison, bool] | None:
        """What a reading's operator means on these fields, and whether it could mean nothing else."""
        searched = (*reading.scope, "") in self.query.filters
        if reading.operator == ":" and searched and fields[0] in self.query.prose:
            # In a search box, `title:word` looks for the word.
            return Comparison((), "contains"), False
        if seen := convention.operators.get(reading.operator):
            return seen, True
        if reading.operator in _ENDS and fields[0] in self.query.prose:
            return Comparison((), _ENDS[reading.operator]), False
        meanings = operator_meanings(reading.operator or "=")
        if meanings and meanings[0].operator == "like" and reading.style != INFIX:
            # Where SQL's word was borrowed for a parameter's name, its wildcards are often implied.
            return replace(meanings[0], operator="pattern"), False
        return (meanings[0], len(meanings) == 1) if meanings else None

    def fields_named(self, reading: Reading, convention: Convention) -> tuple[Field, ...]:
        """The fields that this name stood for with another operator, or else the one that it spells."""
        name = stems(reading.name)
        for key, known in self.query.filters.items():
            if known.comparison and any(
                each.scope == reading.scope and stems(each.name) == name for each in readings(key)
            ):
                return known.comparison.fields
        if within := convention.within:
            # A key that no entity has is still a key of the map.
            keys = (field for field in self.query.fields if field[:-1] == within and stems(field[-1]) == name)
            return (next(keys, (*within, reading.name)),)
        if field := locate(reading.name, self.query.fields, self.rows, self.links):
            return (field,)
        either = [
            locate(each, self.query.fields, self.rows, self.links) for each in reading.name.split("_or_")
        ]
        return tuple(filter(None, either)) if all(either) else ()


def _label(term: Term) -> str:
    inner = " ".join(str(step) for step in term.key[len(term.origin) :] if step != "")
    return (f"{inner} in {spelled(term.origin)}" if inner else spelled(term.origin))[:120]


def suits(comparison: Comparison, operand: Json) -> bool:
    """Whether an operand is of the fields' type, and not a word such as `me`."""
    if not comparison.kind:
        return True
    parse = number_of if comparison.kind == "number" else truth_of
    return all(
        parse(each) is not None or text_of(each).lower() in NULL_WORDS
        for each in operands_of(comparison, operand)
    )

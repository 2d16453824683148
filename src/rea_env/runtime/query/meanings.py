"""What one term asks for: as learned, or else by the conventions that the application was seen to follow."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from rea_env.errors import NotLearned
from rea_env.frozen import frozen
from rea_env.jsonvalue import Json, text_of
from rea_env.model.query import (
    Comparison,
    Convention,
    Field,
    Filter,
    Fixed,
    Key,
    Operator,
    Query,
    Word,
    spelled,
)
from rea_env.runtime.query.comparing import number_of, operands_of, truth_of
from rea_env.runtime.query.conditions import Term
from rea_env.runtime.query.dialects.reader import MAX_DEPTH
from rea_env.runtime.query.operands import forms_of, is_a_stranger
from rea_env.runtime.query.operators import NULL_WORDS, bare, operator_meanings
from rea_env.runtime.query.readings import INFIX, PLAIN, Reading, readings
from rea_env.runtime.query.table import Table

_SEPARATOR = re.compile(r"(?<=[^,|])[,|](?=[^\s,|])")
_FOLDED: dict[Operator, Operator] = {"eq": "ieq", "contains_case": "contains", "regex_case": "regex"}
#: Of a text, `start` and `end` are no bounds.
_ENDS: dict[str, Operator] = {"start": "prefix", "end": "suffix"}


@frozen
class Meaning:
    """What a term is taken for, and how far the recordings bear that out."""

    word: Word
    #: A recording of this list shows the parameter, used in this way.
    recorded: bool
    doubtful: bool = False


def word_of(operand: Json) -> str:
    """An operand as `Filter.words` spells it."""
    return ",".join(map(text_of, operand)) if type(operand) is list else text_of(operand)


def as_asked(comparison: Comparison, term: Term) -> Comparison:
    folded = _FOLDED.get(comparison.operator) if term.folded else None
    return replace(comparison, operator=folded) if folded else comparison


def suits(comparison: Comparison, operand: Json) -> bool:
    """Whether an operand is of the fields' type, and not a word such as `me`."""
    if not comparison.kind:
        return True
    parse = number_of if comparison.kind == "number" else truth_of
    return all(
        parse(each) is not None or text_of(each).lower() in NULL_WORDS
        for each in operands_of(comparison, operand)
    )


def overlapping(default: Sequence[Fixed], members: Sequence[Field]) -> tuple[Field, ...]:
    """The fields of the default conditions on these members: asking about a member replaces its default."""
    tested = (fixed.comparison.fields[0] for fixed in default)
    return tuple(field for field in tested if any(field[: len(member)] == member for member in members))


def label_of(term: Term) -> str:
    inner = " ".join(str(step) for step in term.key[len(term.origin) :] if step != "")
    return (f"{inner} in {spelled(term.origin)}" if inner else spelled(term.origin))[:120]


def field_named(name: str, query: Query, table: Table) -> Field | None:
    """The field that a name stands for, be it one that only a later write added."""
    if field := query.names.get(bare(name)):
        return field
    if name.count(".") > MAX_DEPTH:
        return None
    holder, _, last = name.rpartition(".")
    field = (*query.names.get(f"{bare(holder)}.", filter(None, holder.split("."))), last)
    return field if any(table.cells(field)) else None


def meaning_of(term: Term, query: Query, table: Table) -> Meaning:
    """Raises NotLearned for a parameter or a value that means nothing known."""
    text = word_of(term.operand)
    is_blank = text == "" and term.key[-1] == ""
    known = query.filters.get(term.key)
    if known is None and is_blank:
        return Meaning(Word(), True)
    known = known or _conventional(term.key, query, table)
    if known is None:
        raise NotLearned(
            f"The capture does not show what {label_of(term)} does",
            "Leave it out, or record a call that uses it.",
        )
    if text in known.words:
        return Meaning(known.words[text], known.recorded, known.doubtful)
    if known.inert:
        seen = {part for word in known.words for part in word.split(",")}
        return Meaning(Word(), known.recorded, bool(seen) and not seen.issuperset(text.split(",")))
    if is_blank and known.comparison:
        return Meaning(Word(), known.recorded, known.doubtful)
    if implied := known.implied.get(text.lower()):
        return Meaning(implied, False)
    if known.comparison:
        comparison = _for_several(known.comparison, term.operand, query)
        if suits(comparison, term.operand):
            rivals = tuple([Fixed(as_asked(rival, term), term.operand) for rival in known.rivals])
            word = Word(Fixed(as_asked(comparison, term), term.operand, rivals), known.lifts)
            is_alike = comparison is known.comparison and forms_of(comparison, term.operand) <= known.forms
            is_doubtful = known.doubtful or is_a_stranger(known, comparison, term.operand, table)
            return Meaning(word, known.recorded and is_alike, is_doubtful)
    examples = f" ({', '.join(list(known.words)[:8])})" if known.words else ""
    raise NotLearned(
        f"The capture does not show what this value of {label_of(term)} does",
        f"Use a value like those recorded{examples}, or record a call with it.",
    )


def _for_several(comparison: Comparison, operand: Json, query: Query) -> Comparison:
    """`a,b` where the capture showed only single values is two values, except in a text for people."""
    if comparison.separator or comparison.operator not in ("eq", "ieq") or type(operand) is not str:
        return comparison
    separator, field = _SEPARATOR.search(operand), comparison.fields[0]
    if not separator or (field in query.prose and field not in query.lists):
        return comparison
    # Several labels narrow a list; several ids or states widen it.
    narrows = comparison.kind != "number" and field in query.lists
    return replace(comparison, separator=separator[0], every=comparison.every or narrows)


def _conventional(key: Key, query: Query, table: Table) -> Filter | None:
    """`price_lt`, by the convention that `year_gte` showed."""
    for reading in readings(key) if len(key) <= MAX_DEPTH else ():
        scoped = [each for each in query.conventions if each.scope == reading.scope]
        convention = next((each for each in scoped if each.style == reading.style), None)
        if convention is None and scoped and reading.style == PLAIN:
            convention = Convention(reading.scope, PLAIN, support=0)
        if convention is None or not (fields := _fields_named(reading.name, convention, query, table)):
            continue
        if template := _operator_of(reading, convention, fields[0], query):
            # `status.name` and `status.is_closed` are both about the status.
            members = [
                each[:-1] if each[1:] and (*each[:-1], "id") in query.fields else each for each in fields
            ]
            lifts = overlapping(query.default_filter, members)
            return Filter(replace(template, fields=fields), lifts, recorded=False)
    return None


def _operator_of(reading: Reading, convention: Convention, field: Field, query: Query) -> Comparison | None:
    if reading.operator == ":" and (*reading.scope, "") in query.filters and field in query.prose:
        # In a search box, `title:word` looks for the word.
        return Comparison((), "contains")
    if seen := convention.operators.get(reading.operator):
        return seen
    if reading.operator in _ENDS and field in query.prose:
        return Comparison((), _ENDS[reading.operator])
    likeliest = next(iter(operator_meanings(reading.operator or "=")), None)
    if likeliest and likeliest.operator == "like" and reading.style != INFIX:
        # Where SQL's word was borrowed for a parameter's name, its wildcards are often implied.
        return replace(likeliest, operator="pattern")
    return likeliest


def _fields_named(name: str, convention: Convention, query: Query, table: Table) -> tuple[Field, ...]:
    if within := convention.within:
        # A key that no entity has is still a key of the map.
        keys = (field for field in query.fields if field[:-1] == within and bare(field[-1]) == bare(name))
        return (next(keys, (*within, name)),)
    if field := field_named(name, query, table):
        return (field,)
    either = [query.names.get(bare(each)) for each in name.split("_or_")]
    return tuple(dict.fromkeys(filter(None, either))) if all(either) else ()

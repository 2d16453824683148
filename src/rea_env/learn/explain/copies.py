"""Values that repeat another, as it is or respelled."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any

from rea_env import lexicon
from rea_env.jsonvalue import ABSENT, Json, same
from rea_env.learn.explain.atoms import Atom, anchors, atoms
from rea_env.learn.explain.cases import Case, Explain, Search, agrees, fits, holds_entities, is_constant
from rea_env.learn.values import fixed_decimals, is_telling
from rea_env.lexicon import vocabulary
from rea_env.model.clocks import read_clock
from rea_env.model.expressions import NOTHING, Const, Expr, Read, apply, first, walk
from rea_env.runtime.plans.functions import FUNCTIONS, is_blank

_MOST_CANDIDATES = 24
_DEFAULT_SAMPLE = 40
# Respellings that leave many texts as they are, so that one case may not show them.
NORMALIZING = ("unhash", "lower", "trim", "slug", "snake")
_FROM_TEXT = (*NORMALIZING, "upper", "capitalize", "escape", "quote", "base64")
_SIZES = frozenset({"size", "length", "bytes"})
_BY_TYPES: dict[tuple[type, type], tuple[str, ...]] = {
    (str, int): ("number",),
    (str, float): ("real",),
    (str, bool): ("boolean",),
    (str, list): ("split", "parse"),
    (str, dict): ("parse",),
    (int, str): ("text",),
    (int, bool): ("boolean",),
    (float, str): ("text",),
    (bool, int): ("number",),
    (bool, bool): ("not",),
    (dict, str): ("text",),
    (list, str): ("text",),
    (list, int): ("count",),
}


def copies(cases: Sequence[Case], search: Search, explain: Explain) -> Iterator[Expr]:
    for anchor in anchors(cases):
        candidates = _candidates(cases, anchor, search)[:_MOST_CANDIDATES]
        if search.purpose == "answer":
            # An answer shows what is stored rather than what was sent or else some default.
            yield from (each for each in candidates if fits(each, cases, search))
        for expression in candidates:
            for form in _with_defaults(expression, cases, search):
                if fits(form, cases, search):
                    yield form


def _candidates(cases: Sequence[Case], anchor: Case, search: Search) -> list[Expr]:
    """The expressions that give one case's value: plain copies first, and the nearest of those."""
    # A value that never varies is taken for a constant unless it is the very one that was there to copy.
    literal = is_constant(cases) and not is_telling(anchor.value)
    found: list[tuple[tuple[bool, tuple[int, ...]], Expr]] = []
    digits = fixed_decimals([anchor.value, *(case.value for case in cases), *search.peers])
    for atom in filter(_plausibility(cases, anchor, search), atoms(anchor, search)):
        if digits and atom.sent and FUNCTIONS["decimals"](atom.value, digits) == anchor.value:
            found.append(
                ((False, _distance(atom, search)), apply("decimals", atom.expression, Const(digits)))
            )
        for expression in _spellings(atom, anchor, search):
            verbatim = expression == atom.expression
            if atom.sent or not literal or verbatim or _is_respelled(atom, anchor, search):
                found.append(((not verbatim, _distance(atom, search)), expression))
    return [expression for _, expression in sorted(found, key=lambda pair: pair[0])]


def constants(cases: Sequence[Case], search: Search, explain: Explain) -> Iterator[Expr]:
    if is_constant(cases) and not holds_entities(cases[0].value):
        yield Const(cases[0].value)


def _is_respelled(atom: Atom, anchor: Case, search: Search) -> bool:
    named = lexicon.alike(atom.name, search.name) or (
        atom.holder is not None and atom.slot in atom.holder.key
    )
    return named and type(atom.value) is not type(anchor.value)


def _may_measure(atom: Atom, search: Search) -> bool:
    """Whether a field that is named like a size may be that of this text."""
    is_text = type(atom.value) is str and not atom.value.isdigit()
    return is_text and not _SIZES.isdisjoint(lexicon.words(search.name))


def _may_count(value: Json, search: Search) -> bool:
    """Whether a number in an answer may say how many things the call named, as in `{"deleted": 2}`."""
    is_named = lexicon.says(search.name, vocabulary.TOTALS) or search.name.endswith("ed")
    return type(value) is int and search.purpose == "answer" and (is_named or value > 1)


def _is_joined(atom: Atom, search: Search) -> bool:
    """`column_position` is the `position` of the entity that `column_id` names."""
    if atom.hops != 1 or atom.slot is None:
        return False
    return lexicon.plain(search.name) == lexicon.plain(f"{lexicon.stem(atom.slot[-1])}_{atom.name}")


def _distance(atom: Atom, search: Search) -> tuple[bool, bool, bool, int]:
    unnamed = lexicon.plain(atom.name) != lexicon.plain(search.name) and not _is_joined(atom, search)
    return (
        not atom.sent and search.purpose == "field",
        unnamed,
        not lexicon.alike(atom.name, search.name),
        atom.hops,
    )


def _plausibility(cases: Sequence[Case], anchor: Case, search: Search) -> Callable[[Atom], bool]:
    """A test of whether agreement with an atom would be more than chance."""
    value, count, purpose = anchor.value, len(cases), search.purpose
    constant = is_constant(cases)
    if holds_entities(value):
        # A parent's author may be the signed-in user by chance; what always holds is a rule's to say.
        return lambda atom: not constant or count == 1 or atom.slot is None or purpose == "answer"
    # A time that is now was taken from the clock, whichever field also holds it.
    now = purpose == "field" and _is_now(anchor)
    telling = is_telling(value)
    values = [case.value for case in cases]
    # The cases that always giving the usual value would get wrong.
    surprises = count - max(map(values.count, values))
    own_type = search.holder and search.holder[0]

    def is_plausible(atom: Atom) -> bool:
        alike = lexicon.alike(atom.name, search.name) or (type(value) is int and _may_measure(atom, search))
        if atom.sent and type(atom.value) is list and _may_count(value, search):
            return True
        if atom.sent:
            return (
                alike or telling or not constant or not search.name or (purpose == "answer" and not atom.name)
            )
        if _is_joined(atom, search) and not now:
            return True
        if now or (constant and purpose == "rule"):
            return False
        near = alike and not atom.hops
        if constant and purpose == "answer":
            # A bare 0 or 1 is more likely a status or a count than the id.
            own_id = atom.holder is not None and atom.slot in atom.holder.key and value not in (0, 1)
            return telling or near or (own_id and not atom.hops)
        if constant:
            # A duplicate takes its fields from another entity of its own type.
            is_own = getattr(atom.expression, "variable", None) in ("this", "old")
            copied = near and not is_own and atom.holder is not None and atom.holder.name == own_type
            return copied or (telling and (count == 1 or near))
        if purpose == "rule":
            # The less a field's name and values say, the more entities must bear the rule out.
            if near:
                return surprises >= 1
            all_differ = surprises + 1 == count
            return surprises >= (2 if telling and all_differ else 3)
        return alike or telling or purpose == "answer" or surprises >= 2

    return is_plausible


def _is_now(case: Case) -> bool:
    clock = read_clock(case.value)
    if clock is None or case.call is None:
        return False
    moment, spelling = clock
    return case.call.happened_at(moment, 1 + spelling.resolution)


def _spellings(atom: Atom, anchor: Case, search: Search) -> Iterator[Expr]:
    value, source = anchor.value, atom.value
    if type(value) is float and type(source) is int and value == source:
        yield apply("real", atom.expression)
    elif (source == value or search.holder) and agrees(source, anchor, search):
        yield atom.expression
        # Another case may show a respelling that this one does not need.
        if type(value) is str and not read_clock(value):
            yield from (apply(name, atom.expression) for name in _respellings(source, value, NORMALIZING))
        elif type(value) in (int, float) and search.purpose != "rule":
            yield apply("number", atom.expression)
    elif type(source) in (str, int, float) and (clock := read_clock(value)) and read_clock(source):
        if FUNCTIONS["reformat"](source, clock[1]) == value:
            yield apply("reformat", atom.expression, Const(clock[1]))
    elif type(source) is list and source and same(source[0], value):
        yield apply("head", atom.expression)
    elif type(source) is str and type(value) is str:
        if names := _text_functions(source, value):
            yield from (apply(name, atom.expression) for name in _respellings(source, value, names))
    elif type(value) is int and _may_measure(atom, search):
        if same(FUNCTIONS["size"](source), value):
            yield apply("size", atom.expression)
    elif type(value) is not bool or lexicon.alike(atom.name, search.name) or atom.sent:
        for name in _BY_TYPES.get((type(source), type(value)), ()):
            # A flag that comes back the other way under its own name was ignored.
            ignored = atom.sent and name == "not" and lexicon.plain(atom.name) == lexicon.plain(search.name)
            if not ignored and _may_respell(name, source, value) and same(FUNCTIONS[name](source), value):
                yield apply(name, atom.expression)


def _respellings(source: Any, value: str, functions: tuple[str, ...]) -> list[str]:
    """Those of some functions that turn one text into another."""
    return [name for name in functions if respelled(name, source) == value]


@lru_cache(maxsize=8192)
def respelled(function: str, text: str) -> Json:
    """The same texts come up for every field, so their respellings are kept."""
    return FUNCTIONS[function](text)


def _text_functions(source: str, value: str) -> tuple[str, ...]:
    """Respelling keeps a text's first letters and roughly its length, so most pairs need no trying."""
    if not source or len(source) > 4 * len(value) + 4 or len(value) > 10 * len(source):
        return ()
    start = source[:2].lower()
    if start.isascii() and start.isalnum() and start != value[:2].lower():
        return ("base64",) if len(value) % 4 == 0 and len(value) > len(source) else ()
    return _FROM_TEXT


def _may_respell(function: str, source: Any, value: Any) -> bool:
    if function == "split":
        return "," in source
    if function == "text" and type(source) in (list, dict):
        return value[:1] in ("[", "{") and not holds_entities(source)
    if function in ("parse", "number", "real") and type(source) is str:
        return source[:1] in ("[", "{") if function == "parse" else source[-1:].isdigit()
    return True


def _agrees_by_chance(expression: Expr, values: list[Any], search: Search) -> bool:
    """Whether all that ties a member to a field of another name is one small number."""
    name = next((lexicon.last_name(node.path) for node in walk(expression) if isinstance(node, Read)), "")
    if not name or search.holder is None or lexicon.alike(name, search.name):
        return False
    return all(type(value) is int and not is_telling(value) and value == values[0] for value in values)


def _reads(expression: Expr, variable: str, search: Search) -> bool:
    """Whether it reads the member of a variable that has the name in question."""
    if not isinstance(expression, Read):
        return False
    return expression.variable == variable and lexicon.last_name(expression.path) == search.name


def _with_defaults(expression: Expr, cases: Sequence[Case], search: Search) -> Iterator[Expr]:
    """The expression, and then the same with what stands in for it when its source is missing or blank."""
    yield expression
    values = [(case, case.evaluate(expression)) for case in cases[:_DEFAULT_SAMPLE]]
    if _agrees_by_chance(expression, [value for _, value in values if not is_blank(value)], search):
        return

    def stand_in(lacking: list[Case]) -> Const | None:
        if not 0 < len(lacking) < len(values) or not is_constant(lacking):
            return None
        default = lacking[0].value
        # A telling value that was seen once is that call's own, not a default.
        if holds_entities(default) or (len(lacking) == 1 and is_telling(default)):
            return None
        return Const(default)

    unsent = [case for case, value in values if value is ABSENT]
    if search.purpose == "answer" and 0 < len(unsent) < len(values) and _reads(expression, "input", search):
        # What looks like a default may be what the entity held. A write that nobody read back hides that.
        for held in _candidates(cases, unsent[0], search):
            if _reads(held, "this", search):
                yield from (held, first(expression, held))
    default = stand_in(unsent)
    if default and default != NOTHING and search.purpose != "rule":
        yield first(expression, default)
    if default := stand_in([case for case, value in values if is_blank(value)]):
        yield apply("or", expression, default)

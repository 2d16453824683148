"""How a refusal reads when it is about another member, type or operation."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from rea_env import lexicon
from rea_env.jsonvalue import Json, dig, leaves
from rea_env.learn.observe.calls import Call
from rea_env.learn.planning.refusals.complaints import headings
from rea_env.manifest.tools import Tool
from rea_env.model.expressions import Apply, Array, Const, Expr, Guess, Object, apply, rewrite, walk
from rea_env.runtime.plans.predicates import TYPE_NAMES

_ROOT_FIELD = re.compile(r"\{\s*(\w+)")


def narrowed(body: Expr, own: str, others: Sequence[str]) -> Expr:
    """A refusal that lists several members' errors, with only one member's."""

    def is_anothers(name: str | int, part: object) -> bool:
        if type(name) is str:
            return name in others
        said = {lexicon.plain(word) for word in re.findall(r"\w+", str(part))}
        return lexicon.plain(own) not in said and not said.isdisjoint(map(lexicon.plain, others))

    def prune(value: Json) -> Json:
        if type(value) is dict:
            kept = {name: prune(each) for name, each in value.items() if not is_anothers(name, each)}
            return _summed_up(kept, _filed(value))
        if type(value) is list:
            return [prune(each) for at, each in enumerate(value) if not is_anothers(at, each)]
        return value

    def change(node: Expr) -> Expr:
        if isinstance(node, Object):
            return Object(tuple(member for member in node.members if not is_anothers(*member)))
        if isinstance(node, Array):
            texts = ([each.value for each in walk(item) if isinstance(each, Const)] for item in node.items)
            pairs = zip(node.items, texts, strict=True)
            return Array(tuple(item for item, text in pairs if not is_anothers(0, text)))
        return Const(prune(node.value)) if isinstance(node, Const) else node

    result: Expr = rewrite(body, change)
    return result


def _filed(refusal: Json) -> list[str]:
    return [text for path, text in leaves(refusal) if len(path) > 1 and type(text) is str and " " in text]


def _summed_up(refusal: Json, messages: list[str]) -> Json:
    """A text that led with one of the `messages`, as "No title (and 2 more)" does, is the first one left."""
    left = _filed(refusal)
    return {
        name: left[0] if left and type(text) is str and text.startswith(tuple(messages)) else text
        for name, text in refusal.items()
    }


def spellings_of(old: str, new: str) -> dict[str, str]:
    """One name for another, in each way that a message may write them."""
    if not old or not new or old == new:
        return {}
    swaps = {old: new}
    ours, theirs = lexicon.words(old), lexicon.words(new)
    for joint, case in (("", str.capitalize), (" ", str.lower), (" ", str.capitalize), ("_", str.upper)):
        one, other = (joint.join(map(case, words)) for words in (ours, theirs))
        if joint == " " and case is str.capitalize:
            one, other = one.capitalize(), other.capitalize()
        swaps.setdefault(one, other)
    swaps.pop("", None)
    return swaps


def route_words(old: Tool, new: Tool) -> dict[str, str]:
    """One route for another, as an error's `path` or `instance` repeats it, and its collection's name."""
    ours, theirs = (tool.path_template.partition("{")[0].rstrip("/") for tool in (old, new))
    swaps = {ours: theirs, old.method: new.method}
    # The last segment may also be a verb, which a message has for its own ends.
    if all(path.endswith("s") for path in (ours, theirs)):
        swaps[ours.rpartition("/")[2]] = theirs.rpartition("/")[2]
    return {word: other for word, other in swaps.items() if word and word != other}


def type_words(old: str, new: str) -> dict[str, str]:
    """The names of one kind of JSON value for those of another."""
    swaps = {
        words[old]: words[new] for words in reversed(TYPE_NAMES.values()) if old in words and new in words
    }
    return swaps if old != new else {}


def reworded(body: Expr, swaps: Mapping[str, str]) -> Expr:
    """A reply with other words in its texts, and in the names that it files errors under."""
    if not swaps:
        return body
    words = "|".join(map(re.escape, sorted(swaps, key=len, reverse=True)))
    pattern = re.compile(rf"(?<![A-Za-z0-9])(?:{words})(?![A-Za-z0-9])")

    def heading(name: str, holds_more: bool) -> str:
        return swaps.get(name, name) if holds_more and any(headings((name, 0))) else name

    def swap(value: Json, under: str = "") -> Json:
        if type(value) is dict:
            return {
                heading(name, type(each) in (dict, list) or under in ("data", "errors")): swap(each, name)
                for name, each in value.items()
            }
        if type(value) is list:
            return [swap(each) for each in value]
        return pattern.sub(lambda match: swaps[match[0]], value) if type(value) is str else value

    def change(node: Expr, under: str = "") -> Expr:
        if isinstance(node, Object):
            return Object(
                tuple((heading(name, _holds_more(each)), change(each, name)) for name, each in node.members)
            )
        if isinstance(node, Array):
            return Array(tuple(map(change, node.items)))
        if isinstance(node, Apply) and node.function == "concat":
            return apply("concat", *map(change, node.arguments))
        if isinstance(node, Guess):
            return Guess(change(node.value), node.name)
        return Const(swap(node.value, under)) if isinstance(node, Const) else node

    return change(body)


def _holds_more(node: Expr) -> bool:
    return isinstance(node, Array | Object) or (isinstance(node, Const) and type(node.value) in (dict, list))


def relocated(body: Expr, lender: Call, borrower: Call) -> Expr:
    """A GraphQL refusal that points to the same place in another operation."""
    ours, theirs = _landmarks(lender), _landmarks(borrower)
    if not ours or not theirs:
        return body

    def move(value: Json) -> Json:
        if type(value) is dict:
            moved = (new for old, new in zip(ours, theirs, strict=True) if old == value)
            return next(moved, None) or {name: move(each) for name, each in value.items()}
        return list(map(move, value)) if type(value) is list else value

    result: Expr = rewrite(body, lambda node: Const(move(node.value)) if isinstance(node, Const) else node)
    return reworded(result, {root_field(lender): root_field(borrower)})


def root_field(call: Call) -> str:
    match = _ROOT_FIELD.search(_document(call))
    return match[1] if match else ""


def _document(call: Call) -> str:
    query = dig(call.sent, ("body", "query"))
    return query if call.tool.operation and type(query) is str else ""


def _landmarks(call: Call) -> list[Json]:
    """Where a GraphQL document has its first field and its first variable."""
    text = _document(call)
    if not (match := _ROOT_FIELD.search(text)):
        return []
    offsets = match.start(1), max(text.find("$"), 0)
    return [{"line": text.count("\n", 0, at) + 1, "column": at - text.rfind("\n", 0, at)} for at in offsets]

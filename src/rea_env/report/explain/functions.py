"""Words for the functions that an expression can apply."""

from __future__ import annotations

from string import Formatter
from typing import TYPE_CHECKING

from rea_env.jsonvalue import Json
from rea_env.model.expressions import Apply, Const, Expr, Read
from rea_env.model.types import slot_name
from rea_env.report.explain.predicates import TESTS

if TYPE_CHECKING:
    from rea_env.report.explain.phrases import Phraser

_VALUES = {
    "lower": "{0} in lower case",
    "upper": "{0} in upper case",
    "capitalize": "{0} capitalized",
    "trim": "{0} trimmed",
    "slug": "the slug of {0}",
    "snake": "{0} in snake case",
    "unhash": "{0} without a leading #",
    "quote": "{0} percent-encoded",
    "escape": "{0} escaped for HTML",
    "base64": "the base64 of {0}",
    "size": "the number of bytes in {0}",
    "parse": "{0} read as JSON",
    "split": "{0} split at commas",
    "between": "what {0} holds between {1} and {2}",
    "before_last": "the part of {0} before its last {1}",
    "after_last": "the part of {0} after its last {1}",
    "text": "{0} as text",
    "number": "{0} as a number",
    "real": "{0} as a decimal",
    "boolean": "{0} as true or false",
    "reformat": "{0} in the application's time format",
    "negative": "minus {0}",
    "sum": "the sum of {0}",
    "leading_number": "the number that starts {0}",
    "count": "the size of {0}",
    "head": "the first of {0}",
    "only": "the first of {0}",
    "listed": "{0}",
    "padded": "{0} padded to {1} digits",
    "tail": "the last of {0}",
    "reverse": "{0} reversed",
    "sort": "{0} sorted by {1}",
    "distinct": "the distinct values of {0}",
    "merge": "{0} together with {1}",
    "without": "{0} without {1}",
    "overlay": "{0} updated with {1}",
    "nest": "{0}, nested under {1}",
    "pick": "the members of {0} that are also in {1}",
    "omit": "{0}, less {1}",
    "objects_in": "the objects in {0}",
    "member_names": "the names in {0}",
    "patched": "the members of {0} that the patch in {1} changes",
    "entry": "{{{0}: {1}}}",
    "drop": "{0} without the member {1}",
    "or": "{0} ({1} if blank)",
    "kind": "the JSON type of {0}",
}
_JOINED = {"concat": " + ", "add": " plus "}


def applied(node: Apply, phraser: Phraser, holds: bool = True) -> str:
    """With `holds` false, the opposite of a test."""
    name, arguments = node.function, node.arguments
    if name == "not":
        return phraser.condition(arguments[0], not holds)
    if name == "all":
        tests = [phraser.condition(argument, holds) for argument in arguments]
        return (" and " if holds else " or ").join(tests) or ("always" if holds else "never")
    if name == "absent" and isinstance(read := arguments[0], Read) and read.variable in ("input", "sent"):
        return f"{phraser.say(read).removeprefix('the sent ')} is {'not ' * holds}sent"
    words = [_argument(argument, phraser) for argument in arguments]
    if name in TESTS and _fits(template := TESTS[name][not holds], words):
        return template.format(*words)
    if name in _JOINED:
        phrase = _JOINED[name].join(words)
    elif name in _VALUES and _fits(_VALUES[name], words):
        phrase = _VALUES[name].format(*words)
    else:
        phrase = f"{name.replace('_', ' ')}({', '.join(words)})"
    return phrase if holds else f"not {phrase}"


def _fits(template: str, words: list[str]) -> bool:
    return all(int(hole) < len(words) for _, hole, _, _ in Formatter().parse(template) if hole)


def _argument(node: Expr, phraser: Phraser) -> str:
    """Some functions take a path or a clock format, which are no JSON."""
    value: Json = node.value if isinstance(node, Const) else None
    if type(value) is tuple:
        return slot_name(value) if value else "value"
    return "a format" if hasattr(value, "__dataclass_fields__") else phraser.part(node)

"""What identifies a GraphQL operation, whatever its layout and the values written into it."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from rea_env.jsonvalue import Json, JsonError, kind_of, loads
from rea_env.limits import KIB, LIMITS
from rea_env.manifest.naming import distinct

# Scanning tokens is enough here, and spares every start the import of a GraphQL parser.
_TOKEN = re.compile(
    r'#[^\r\n]*|"""(?:\\"""|.)*?(?:"""|\Z)|"(?:\\.|[^"\\\n])*+"?|-?[0-9][0-9.eE+-]*|\w+|\.\.\.|[^\s,\ufeff]',
    re.S,
)
_OPERATION_TYPES = ("query", "mutation", "subscription")
_SELECTION_MARKS = (":", "@", "...", "(", ")", "{", "}")
_CONSTANTS = {"true": True, "false": False, "null": None}
_TYPE_NAMES = {"string": "String", "number": "Float", "boolean": "Boolean", "array": "[JSON]"}
#: Any client can send a document, and reading it holds up all the others.
_MAX_TOKENS = 50_000
_CACHED_DOCUMENT_LENGTH = 64 * KIB


class Document(NamedTuple):
    operation_type: str
    #: The operation's name, or for an anonymous one the fields that it selects.
    name: str
    #: The same for every spelling of one operation.
    digest: str
    #: For a document whose values are written inline: the same with variables, and the variables' values.
    lifted: tuple[str, dict[str, Json]] | None = None


def _top_level(tokens: list[str], start: int = 0, level: int = 0) -> Iterator[int]:
    """The position of each token inside exactly `level` brackets, until those brackets close."""
    depth = 0
    for position in range(start, len(tokens)):
        depth -= tokens[position] in ("}", ")")
        if depth == level:
            yield position
        elif depth < level and position > start:
            return
        depth += tokens[position] in ("{", "(")


def _definitions(tokens: list[str]) -> Iterator[tuple[int, int]]:
    """Where each definition starts, and where its selection opens."""
    start = 0
    for position in _top_level(tokens):
        if tokens[position] == "{":
            yield start, position
        elif tokens[position] == "}":
            start = position + 1


def _root_fields(tokens: list[str], selection: int) -> str:
    """The fields that a selection names. Empty for filters in other languages that start with a brace."""
    level = [tokens[position] for position in _top_level(tokens, selection, 1)]
    if not all(token.isidentifier() or token in _SELECTION_MARKS for token in level):
        return ""
    around = zip(["", *level], level, [*level[1:], ""], strict=False)
    names = (name for before, name, after in around if name.isidentifier() and before != "@" and after != ":")
    return "_".join(dict.fromkeys(names))


def _literal(tokens: list[str], position: int, depth: int = 0) -> tuple[Json, int]:
    """The value that starts at `position`, and the position after it."""
    token = tokens[position]
    position += 1
    if depth > LIMITS.json_depth // 2:
        raise JsonError("it is nested too deeply")
    if token == "[":
        items = []
        while tokens[position] != "]":
            item, position = _literal(tokens, position, depth + 1)
            items.append(item)
        return items, position + 1
    if token == "{":
        members = {}
        while (name := tokens[position]) != "}":
            members[name], position = _literal(tokens, position + 2, depth + 1)
        return members, position + 1
    if token.startswith('"""'):
        return token[3:-3].strip(), position
    return _CONSTANTS.get(token, token) if token.isidentifier() else loads(token), position


def _lift(tokens: list[str]) -> tuple[list[str], dict[str, Json]]:
    """The tokens with a variable for each argument's value, and those values."""
    kept: list[str] = []
    arguments: list[tuple[int, str, Json]] = []
    position, in_arguments = 0, False
    while position < len(tokens):
        token = tokens[position]
        kept.append(token)
        position += 1
        in_arguments = token == "(" or (in_arguments and token != ")")
        if in_arguments and token == ":":
            value, position = _literal(tokens, position)
            arguments.append((len(kept), kept[-2], value))
            kept.append("")
    variables = {}
    for (place, _, value), name in zip(arguments, distinct(name for _, name, _ in arguments), strict=True):
        kept[place] = f"${name}"
        variables[name] = value
    return kept, variables


def _declared(tokens: list[str], variables: dict[str, Json], operation_name: str | None) -> str:
    """The text of a lifted document. The schema is unknown, so each type is that of the value."""
    start, selection = _chosen(tokens, operation_name) or (0, 0)
    types = {name: _TYPE_NAMES.get(kind_of(value), "JSON") for name, value in variables.items()}
    declared = ", ".join(
        f"${name}: {'Int' if type(variables[name]) is int else types[name]}" for name in types
    )
    head = tokens[:selection] if start < selection else [*tokens[:start], "query"]
    return " ".join([*head, f"({declared})", *tokens[selection:]])


def _own_name(tokens: list[str], start: int, selection: int) -> str:
    return tokens[start + 1] if selection > start + 1 and tokens[start + 1].isidentifier() else ""


def _chosen(tokens: list[str], operation_name: str | None) -> tuple[int, int] | None:
    operations = [span for span in _definitions(tokens) if tokens[span[0]] in (*_OPERATION_TYPES, "{")]
    named = (span for span in operations if _own_name(tokens, *span) == operation_name)
    return next(named, operations[0] if operations else None)


def _read(text: str, operation_name: str | None) -> Document | None:
    scanned = [match[0] for match in islice(_TOKEN.finditer(text), _MAX_TOKENS + 1)]
    tokens = [token for token in scanned if token[0] != "#"] if len(scanned) <= _MAX_TOKENS else []
    if len(tokens) < 3 or tokens[0] not in (*_OPERATION_TYPES, "fragment", "{") or tokens[-1] != "}":
        return None
    if tokens[:2] == ["query", "{"]:
        del tokens[0]
    chosen = _chosen(tokens, operation_name)
    if chosen is None or not (fields := _root_fields(tokens, chosen[1])):
        return None
    operation_type = "query" if tokens[chosen[0]] == "{" else tokens[chosen[0]]
    name = _own_name(tokens, *chosen) or fields
    lifted = None
    if "(" in tokens and "$" not in tokens:
        try:
            tokens, variables = _lift(tokens)
        except (IndexError, JsonError):
            return None
        lifted = (_declared(tokens, variables, operation_name), variables)
    spelling = " ".join([name, *tokens]).encode("utf-8", "backslashreplace")
    return Document(operation_type, name, hashlib.sha256(spelling).hexdigest(), lifted)


_read_cached = lru_cache(maxsize=256)(_read)


def read_document(text: str, operation_name: str | None) -> Document | None:
    """The operation that a request chooses, or None when the text is not GraphQL."""
    short = len(text) + len(operation_name or "") <= _CACHED_DOCUMENT_LENGTH
    return (_read_cached if short else _read)(text, operation_name)

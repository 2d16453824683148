"""What a tool's method and name say about its effect."""

from __future__ import annotations

import re
from collections.abc import Iterable

from rea_env.lexicon import split_words
from rea_env.manifest.segments import is_plural, split_path, without_extension
from rea_env.manifest.tools import Tool

SAFE_METHODS = frozenset({"GET", "HEAD", "OPTIONS", "TRACE"})

_ASKING = frozenset(
    {"search", "msearch", "query", "list", "find", "count", "filter", "get", "mget", "fetch", "lookup"}
    | {"describe", "aggregate", "paginate", "exists", "info", "retrieve"}
)
_CHANGING = frozenset(
    {"create", "add", "new", "insert", "update", "edit", "modify", "set", "put", "save", "upsert", "replace"}
    | {"delete", "remove", "clear", "reset", "rename", "move"}
)
#: GraphQL names a query's field with a noun, and a mutation's with one of these.
_ACTING = frozenset(
    {"accept", "activate", "apply", "approve", "archive", "assign", "attach", "book", "cancel"}
    | {"change", "clone", "close", "complete", "confirm", "copy", "deactivate", "decline", "destroy"}
    | {"disable", "duplicate", "enable", "follow", "import", "invite", "join", "leave", "like"}
    | {"lock", "mark", "merge", "patch", "pay", "pin", "place", "publish", "register"}
    | {"reject", "reopen", "reorder", "reserve", "resolve", "restore", "revoke", "send", "share"}
    | {"start", "stop", "submit", "subscribe", "toggle", "transfer", "unarchive", "unassign", "unfollow"}
    | {"unlike", "unlock", "unpin", "unpublish", "unsubscribe", "upload", "vote"}
)
#: `getTask` asks, and so does `multi-search`; but a `mailing-list` and a `saved-filter` are things.
_ASKING_LAST = frozenset({"search", "query", "get"})


def asks(name: str) -> bool:
    """Whether a segment or an operation's name is a verb that only reads."""
    verb = split_words(re.split(r"[.:/]", name)[-1])
    if not verb or not _CHANGING.isdisjoint(verb) or "saved" in verb:
        return False
    return verb[0] in _ASKING or verb[-1] in _ASKING_LAST


def is_named_as_a_query(name: str, fields: Iterable[str]) -> bool:
    """For a GraphQL operation whose text was never sent, by its name and the fields of its answer."""
    own = split_words(name)
    if own[-1:] in (["query"], ["mutation"]):
        return own[-1] == "query"
    # `book` and `bookList` ask, while `bookRoom` and `bookCreate` do not.
    phrases = [said for said in (own, *map(split_words, fields)) if said]
    if any(said[0] in _CHANGING or said[-1] in _CHANGING - {"new", "set"} for said in phrases):
        return False
    said = phrases[-1] if phrases else []
    is_noun = len(said) < 2 or "by" in said or is_plural(said[-1]) or not _ASKING.isdisjoint(said)
    return is_noun or _ACTING.isdisjoint((said[0], said[-1]))


def only_asks(tool: Tool) -> bool:
    """Whether the tool reads by its own account: a safe method, a query POST or a GraphQL query."""
    operation = tool.operation
    if tool.method in SAFE_METHODS:
        # Single-endpoint APIs write with GET too.
        return (
            operation is None
            or operation.kind != "action"
            or _CHANGING.isdisjoint(split_words(operation.name))
        )
    if tool.method != "POST" or 201 in tool.statuses:
        return tool.method in ("QUERY", "SEARCH", "PROPFIND", "REPORT")
    if operation is not None and operation.kind == "graphql":
        return operation.is_query
    if operation is not None and asks(operation.name):
        return True
    *before, last = map(without_extension, split_path(tool.path_template.rstrip("/")) or [""])
    if operation is not None and not _CHANGING.isdisjoint(split_words(operation.name)):
        return False
    if asks(re.sub(r"\{[\w-]+\}", "", last)) and operation is None:
        return True
    return not {"search", "_search", "query"}.isdisjoint(before) and _CHANGING.isdisjoint(split_words(last))

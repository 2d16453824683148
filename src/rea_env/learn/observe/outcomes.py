"""What a call did, where its method and status do not say.

`200 {"ok": false}` failed, and a `POST /reports/list` that answers with entities only read.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator

from rea_env import lexicon
from rea_env.jsonvalue import Json, dig, dumps, leaves, same
from rea_env.learn.observe.calls import Call, by_tool, route_of, verbs_of
from rea_env.learn.values import is_scalar, texts_in
from rea_env.lexicon import vocabulary
from rea_env.manifest.semantics import only_asks
from rea_env.manifest.tools import Tool
from rea_env.runtime.plans.functions import is_blank
from rea_env.runtime.store import key_text

# An object with more members is content, even if one is called `error`.
_ERROR_MEMBERS = 4
# A write's receipt has fewer values than this; a read's result has more to say.
_RESULT_VALUES = 3
# A POST that repeats with one answer, and sends no more than this, is a poll.
_POLL_ARGUMENTS = 2
# The codes by which applications say that all went well.
DONE_CODES = (0, 1, 200, 1000, 10000, 20000)
_CODE = re.compile(r"-?[0-9]{1,9}")
_NOT_DONE = re.compile(r"NOT_[A-Z]+ED|NOT_FOUND|FAILED|FAILURE|ERROR")


def reports_failure(body: Json, tool: Tool) -> bool:
    """Whether an answer says, under a successful status, that the call failed."""
    if type(body) is not dict:
        return False
    if any(body.get(name) is False for name in ("ok", "success")):
        return True
    if body.keys() & {"message", "messages", "msg"} and body.get("status") in ("error", "fail"):
        return True
    # GraphQL puts a mutation's refusal in its payload, and null where a field failed.
    if type(data := body.get("data")) is dict:
        if any(dig(result, [name]) for result in data.values() for name in ("userErrors", "errors")):
            return len(data) == 1
        if len(data) == 1 and _is_error_result(_result(body), tool):
            return True
        data = [result for result in data.values() if result is not None]
    elif tool.operation and _is_error_result(body.get("result"), tool):
        return True
    rest = [value for name, value in body.items() if name not in ("error", "errors", "data", "extensions")]
    complains = body.get("error") or body.get("errors")
    bare = len(body) <= _ERROR_MEMBERS and not any(type(value) in (dict, list) and value for value in rest)
    return bool(complains) and not data and bare and ("id" not in body or tool.operation is not None)


def _is_error_result(result: Json, tool: Tool) -> bool:
    """Whether an operation's result is a union's error member, or a receipt that says it was not done."""
    if type(result) is not dict or tool.operation is None or any(map(lexicon.is_id, result)):
        return False
    if str(result.get("__typename")).endswith(("Error", "Exception")):
        return True
    if result.get("errorCode") and "message" in result:
        return True
    # A query may well report that some job has failed.
    if only_asks(tool) or len(result) > _ERROR_MEMBERS:
        return False
    if any(result.get(name) is False for name in ("ok", "success")):
        return True
    return any(_NOT_DONE.fullmatch(str(result.get(name))) for name in ("result", "status", "outcome"))


def changes_nothing(calls: list[Call]) -> bool:
    """Whether a POST that is not named as a query still only reads."""
    if not calls or not _may_only_read(calls[0].tool) or any(call.exchange.status != 200 for call in calls):
        return False
    tool = calls[0].tool
    results = [_result(call.body) if tool.operation else call.body for call in calls]
    if _is_named_as_a_read(tool):
        return all(type(result) in (dict, list) for result in results) and any(map(_says_much, results))
    if tool.params or not all(result == [] or _says_much(result) for result in results):
        return False
    # A list of entities that comes back for a sent list is the answer to a bulk write.
    sent_a_list = any(type(step) is int for place, _ in calls[0].scalars for step in place)
    if _longest_list(results[0], calls[0]) > 1 and not sent_a_list:
        return True
    repeated = Counter((call.line, dumps(result)) for call, result in zip(calls, results, strict=True))
    return max(repeated.values()) > 1 and all(len(call.scalars) <= _POLL_ARGUMENTS for call in calls)


def _may_only_read(tool: Tool) -> bool:
    # GraphQL says for itself which operations are queries.
    if tool.method != "POST" or (tool.operation and tool.operation.kind == "graphql"):
        return False
    return verbs_of(tool).isdisjoint(vocabulary.CREATING | vocabulary.UPDATING | vocabulary.DELETING)


def _is_named_as_a_read(tool: Tool) -> bool:
    """`user.get` and `/reports/list` are. `/messages/{}/read` is an action on a message."""
    if tool.operation:
        said = lexicon.words(tool.operation.name.rpartition(".")[2])
    elif tool.params:
        return False
    else:
        said = lexicon.words("".join(route_of(tool)[-1:]))
    return bool(said) and said[0] in vocabulary.READING


def _says_much(result: Json) -> bool:
    return len(texts_in(result)) >= _RESULT_VALUES


def _longest_list(value: Json, call: Call) -> int:
    """The length of the longest list of objects at the top of a value, or in its envelope.

    The `lines` of an order are not: an object with an id, or with the key that was sent, is no envelope.
    """
    if type(value) is dict:
        asked = (
            name for name, member in value.items() if is_scalar(member) and key_text(member) in call.texts
        )
        if any(map(lexicon.is_id, value)) or any(map(lexicon.may_identify, asked)):
            return 0
        return max((_longest_list(member, call) for member in value.values()), default=0)
    return len(value) if type(value) is list and value and type(value[0]) is dict else 0


def empty_handed(calls: list[Call]) -> Iterator[Call]:
    """Operations that give null or false where their other calls give a result, or 0 for a new id."""
    for group in by_tool([call for call in calls if call.tool.operation and not call.failed]).values():
        results = [_result(call.body) for call in group]
        if any(not is_blank(result) and result is not False for result in results):
            yield from (
                call for call, result in zip(group, results, strict=True) if result is None or result is False
            )
        if not vocabulary.CREATING.isdisjoint(verbs_of(group[0].tool)) and not group[0].asks and any(results):
            yield from (call for call, result in zip(group, results, strict=True) if same(result, 0))


def blank_items(calls: list[Call]) -> Iterator[Call]:
    """Reads such as `GET /books/99` that give `{}`, `[]` or nothing, where the others give the book."""
    reads = [call for call in calls if call.asks and not call.failed and route_of(call.tool)[-1:] == ("{}",)]
    for group in by_tool(reads).values():
        found = [call for call in group if not is_blank(call.body)]
        if found and all(map(_shows_only_what_it_names, found)):
            yield from (call for call in group if is_blank(call.body))


def _shows_only_what_it_names(call: Call) -> bool:
    ids = (key_text(value) for at, value in leaves(call.body) if lexicon.is_id(lexicon.last_name(at)))
    return (type(call.body) is not list or len(call.body) == 1) and call.path_values[-1] in ids


def off_code(calls: list[Call]) -> Iterator[Call]:
    """Answers such as `200 {"code": 40401, "data": null}`, where most others say `"code": 0`."""
    bodies = {call: call.body for call in calls if not call.failed and type(call.body) is dict}
    codes = Counter(pair for body in bodies.values() for pair in _codes(body))
    for (name, usual), count in codes.most_common(1):
        for call, body in bodies.items() if 2 * count > len(bodies) and usual in DONE_CODES else ():
            code = dict(_codes(body)).get(name, usual)
            has_content = any(
                body[each] for each in body if each in vocabulary.CONTENT or lexicon.is_id(each)
            )
            if code != usual and code not in range(200, 300) and not has_content:
                yield call


def _codes(body: Json) -> Iterator[tuple[str, int]]:
    for name, value in body.items():
        if not vocabulary.OUTCOMES.isdisjoint(lexicon.words(name)[-1:]) and _CODE.fullmatch(str(value)):
            yield name, int(value)


def _result(body: Json) -> Json:
    data = dig(body, ["data"])
    return next(iter(data.values())) if type(data) is dict and len(data) == 1 else dig(body, ["result"])

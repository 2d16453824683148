"""Reading task files and checks, with each problem located."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, get_args, get_origin

from rea_env.capture.text import decode_text, parse_file_text
from rea_env.errors import InvalidRequest
from rea_env.jsonvalue import ABSENT, Json, JsonError, Path, dig, kind_of, loads, pointer, with_integers
from rea_env.jsonvalue.typed import MISFITS, Wrong, expect, first_problem, strict_converter
from rea_env.limits import LIMITS
from rea_env.runtime.display import quoted, shown
from rea_env.tasks.format import (
    CHECK_KINDS,
    VERSION,
    Answered,
    Check,
    Created,
    Declined,
    Deleted,
    Step,
    Task,
    Untouched,
    Updated,
)
from rea_env.tasks.saved import NAME, names_in
from rea_env.tasks.worlds import StartingWorld

_converter = strict_converter()


def _structure_check(value: Json, _: object) -> Check:
    marks = [mark for mark in CHECK_KINDS if mark in expect(value, "object")]
    if len(marks) != 1:
        raise Wrong("invalid_value", f"must have exactly one of the members {', '.join(CHECK_KINDS)}")
    if "id" in value:
        value = value | {"id": with_integers(value["id"])}
    check: Check = _converter.structure(value, CHECK_KINDS[marks[0]])
    return check


def _is_object(shape: Any) -> bool:
    return get_origin(shape) is dict


def _structure_object(value: Json, shape: Any) -> Json:
    for name, member in expect(value, "object").items():
        if get_args(shape)[1] is str and type(member) is not str:
            raise Wrong("invalid_type", f"must be of type string, not {kind_of(member)}", name)
    return value


_converter.register_structure_hook_func(lambda shape: shape == Check, _structure_check)
_converter.register_structure_hook_func(_is_object, _structure_object)


class _Flaw(Exception):
    def __init__(self, path: Path, problem: str) -> None:
        super().__init__(f"{shown(pointer(path)) or 'the row'} {problem}")


def read_tasks(data: bytes, name: str, read_world: Callable[[str], bytes] | None = None) -> dict[str, Task]:
    """The tasks of a JSON Lines file by id, in file order. `name` is the file's, for errors.

    `read_world` gives the bytes of a file that lies beside it.
    """
    tasks: dict[str, Task] = {}
    worlds: dict[str, StartingWorld] = {}
    text = decode_text(data)
    # Not splitlines: JSON strings may hold the other line separators as they are.
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        if not line.strip():
            continue
        where = f"Line {number} of the task file {name}"
        try:
            task = read_task(parse_file_text(line, depth=LIMITS.json_depth), where)
        except JsonError as error:
            _refuse_one_document(text, name)
            problem = str(error).replace("line 1, ", "")
            remedy = "Write each task as JSON on one line, and nothing else."
            raise InvalidRequest(f"{where} is not JSON: {problem}", remedy) from error
        if task.world and read_world is not None:
            if task.world not in worlds:
                worlds[task.world] = StartingWorld(task.world, read_world(task.world))
            task = task.starting_in(worlds[task.world])
        if tasks.setdefault(task.id, task) is not task:
            raise InvalidRequest(f"{where} repeats the id {quoted(task.id)}", "Give each task its own id.")
    if not tasks:
        raise InvalidRequest(f"The task file {name} holds no task", "Make one with `rea-env tasks generate`.")
    return tasks


def _refuse_one_document(text: str, name: str) -> None:
    try:
        each = ".[]" if type(loads(text)) is list else "."
    except JsonError:
        return
    raise InvalidRequest(
        f"The task file {name} is one JSON document over several lines, not JSON Lines",
        f"Put each task on one line, as `jq -c '{each}'` does.",
    )


def read_task(row: Json, where: str = "The task") -> Task:
    version = dig(row, ("version",))
    if type(version) is int and version > VERSION:
        raise InvalidRequest(f"{where} is in a later format, version {version}", "Upgrade rea-env.")
    try:
        if type(row) is dict and version not in range(1, VERSION + 1):
            raise _Flaw(("version",), f"must be 1 or {VERSION}")
        task: Task = _structure(row, Task, ())
        _check_task(task)
    except _Flaw as flaw:
        raise InvalidRequest(f"{where} is invalid: {flaw}", "Correct that member.") from None
    return task


def read_checks(value: Json) -> list[Check]:
    """Checks that stand alone, as `POST /grade` takes them."""
    try:
        checks: list[Check] = _structure(value, list[Check], ("checks",))
        if all(isinstance(check, Untouched) for check in checks):
            raise _Flaw(("checks",), "must hold a check, or doing nothing would pass")
        _check_checks(checks, set())
    except _Flaw as flaw:
        raise InvalidRequest(f"The checks are invalid: {flaw}", "Send the checks of one task.") from None
    return checks


def _structure(value: Json, shape: Any, path: Path) -> Any:
    try:
        return _converter.structure(value, shape)
    except MISFITS as error:
        problem = first_problem(error)
        raise _Flaw((*path, *problem.path), problem.text) from None


def _check_task(task: Task) -> None:
    for name in ("id", "prompt"):
        if not getattr(task, name).strip():
            raise _Flaw((name,), "is blank")
    if re.search(r"^/|[\\:]|(?:^|/)\.", task.world):
        raise _Flaw(("world",), "must be a visible file beneath the task file's folder, with / between names")
    if task.kind == "refusal" or any(isinstance(check, Declined) for check in task.checks):
        if type(task.answer) is not str:
            raise _Flaw(("answer",), "must be a reply that says why the request cannot be met")
    elif task.answer is not ABSENT:
        _check_answer(task.answer, ("answer",))
    elif task.kind == "question" or any(isinstance(check, Answered) for check in task.checks):
        raise _Flaw(("answer",), "is missing, and the task asks for one")
    elif all(isinstance(check, Untouched) for check in task.checks):
        raise _Flaw(("checks",), "must hold a check, or doing nothing would pass")
    known = _check_steps(task.setup, "setup", set())
    _check_known(task.prompt, known, ("prompt",))
    _check_known(task.answer or None, known, ("answer",))
    _check_checks(task.checks, known)
    _check_steps(task.solution, "solution", known)


def _check_steps(steps: Sequence[Step], member: str, known: set[str]) -> set[str]:
    for index, step in enumerate(steps):
        if not (step.method.isascii() and step.method.isalpha()):
            raise _Flaw((member, index, "method"), "must be an HTTP method")
        if not step.target.startswith("/"):
            raise _Flaw((member, index, "target"), "must be a path, starting with /")
        _check_known(step, known, (member, index))
        known = known | _check_saves(step.save.items(), (member, index, "save"))
    return known


def _check_checks(checks: Sequence[Check], known: set[str]) -> None:
    for index, check in enumerate(checks):
        path = ("checks", index)
        _check_known(check, known, path)
        if isinstance(check, Created):
            known = known | _check_saves(check.save.items(), (*path, "save"))
        elif isinstance(check, Answered):
            _check_answer(check.answer, (*path, "answer"))
        elif isinstance(check, Updated | Deleted) and kind_of(check.id) not in ("string", "number"):
            raise _Flaw((*path, "id"), "must be a string or a number")
        elif isinstance(check, Updated) and not (check.fields or check.filled):
            raise _Flaw((*path, "fields"), "must name a field")


def _check_saves(saves: Iterable[tuple[str, str]], path: Path) -> set[str]:
    names = set()
    for name, place in saves:
        if not re.fullmatch(NAME, name):
            raise _Flaw((*path, name), "must be named with letters, digits, `_`, `.` and `-`")
        if place[:1] not in ("", "/"):
            raise _Flaw((*path, name), "must be a JSON pointer, such as /id")
        names.add(name)
    return names


def _check_known(part: object, known: set[str], path: Path) -> None:
    for name in names_in(part):
        if name not in known:
            raise _Flaw(path, f"uses {quoted(name)}, which nothing before it saves")


def _check_answer(answer: Json, path: Path) -> None:
    several = type(answer) is list and bool(answer)
    for value in answer if several else [answer]:
        is_text = type(value) is str and bool(value.strip())
        if not (is_text or kind_of(value) == "number" or (type(value) is bool and not several)):
            raise _Flaw(path, "must be a number, a text, true or false, or a list of numbers and texts")

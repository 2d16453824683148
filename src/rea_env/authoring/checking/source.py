"""A folder's Python, read without running it: real clocks and randomness, and the lines that never ran."""

from __future__ import annotations

import ast
import re
import traceback
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from rea_env.authoring.checking.findings import Finding
from rea_env.authoring.checking.sets import lines_that_order_a_set, name_called

_CLOCK = re.compile(
    r"datetime\.(datetime\.(now|utcnow|today)|date\.today)|time\.(time|monotonic|perf_counter|process_time)(_ns)?"
)
_RANDOM = re.compile(r"random\.(?!Random$)\w+|secrets\.(?!compare_digest$)\w+|uuid\.uuid[1467]|os\.urandom")
#: With fewer arguments than this, these read the clock, or seed themselves.
_ARGUMENTS_NEEDED = {
    "time.gmtime": 1,
    "time.localtime": 1,
    "time.ctime": 1,
    "time.strftime": 2,
    "random.Random": 1,
}
_SET_ORDER = "the order of a set"
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


class Source:
    """The files that hold a folder's handlers and what they import from it."""

    def __init__(self, paths: Iterable[str]) -> None:
        self.trees = {path: ast.parse(Path(path).read_bytes()) for path in paths}

    def innermost(self, error: BaseException) -> str | None:
        """The last line of the folder's own code that an exception passed."""
        frames = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
        return next((place(path, line) for path, line in reversed(frames) if path in self.trees), None)

    def running(self) -> str | None:
        """The innermost line of the folder's own code that is being run, and the handler's, if another."""
        frames = ((frame.f_code.co_filename, line) for frame, line in traceback.walk_stack(None))
        own = [place(path, line) for path, line in frames if path in self.trees]
        return " from ".join(dict.fromkeys(own[:1] + own[-1:])) or None

    def definition(self, path: str, name: str) -> str:
        """Where a module first binds a name."""
        nodes = (node for statement in self.trees[path].body for node in ast.walk(statement))
        lines = (
            node.lineno
            for node in nodes
            if (isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Store))
            or (isinstance(node, (*_FUNCTIONS, ast.ClassDef)) and node.name == name)
        )
        return place(path, next(lines, 1))

    def nondeterminism(self) -> Iterator[Finding]:
        for path, tree in self.trees.items():
            for line, name in sorted(set(_nondeterministic(tree))):
                fault, remedy = "differs from run to run", "Use call.random, call.uuid() or hashlib."
                if name.startswith(("time", "datetime")):
                    fault, remedy = "reads the real clock", "Use call.now."
                elif name == _SET_ORDER:
                    remedy = "Use sorted(), or dict.fromkeys() to drop repeats."
                yield Finding("nondeterminism", f"{name} {fault}", place(path, line), remedy=remedy)

    def unrun(self, ran: Collection[tuple[str, int]]) -> Iterator[tuple[str, bool]]:
        """Each stretch of statements that never ran, and whether it admits to guessing."""
        for path, tree in self.trees.items():
            lines = {line for file, line in ran if file == path}
            classes = (one.body for one in tree.body if isinstance(one, ast.ClassDef))
            for function in (one for body in (tree.body, *classes) for one in body):
                if isinstance(function, _FUNCTIONS):
                    for stretch in _stretches(function.body, lines):
                        first, last = stretch[0].lineno, stretch[-1].end_lineno
                        admits = any(_is_guess(node) for one in stretch for node in ast.walk(one))
                        yield place(path, first) + (f"-{last}" if last != first else ""), admits


def place(path: str | Path, line: int) -> str:
    """`FILE:LINE`, from the working directory when the file lies beneath it."""
    file, here = Path(path), Path.cwd()
    return f"{file.relative_to(here) if file.is_relative_to(here) else file}:{line}"


def _nondeterministic(tree: ast.Module) -> Iterator[tuple[int, str]]:
    imported: dict[str, str] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            module = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            imported |= {alias.asname or alias.name: module + alias.name for alias in node.names}
    # A variable may share a module's name, as in `random = call.random`.
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            imported.pop(node.id, None)

    def dotted(node: ast.AST) -> str:
        if isinstance(node, ast.Attribute):
            return f"{dotted(node.value)}.{node.attr}"
        return imported.get(node.id, "?") if isinstance(node, ast.Name) else "?"

    yield from ((line, _SET_ORDER) for line in lines_that_order_a_set(tree))
    for node in ast.walk(tree):
        if isinstance(node, ast.Call):
            if len(node.args) < _ARGUMENTS_NEEDED.get(dotted(node.func), 0):
                yield node.lineno, dotted(node.func) + "()"
            elif name_called(node) == "hash":
                yield node.lineno, "hash()"
        elif isinstance(node, ast.Name | ast.Attribute):
            name = dotted(node)
            if _CLOCK.fullmatch(name) or _RANDOM.fullmatch(name):
                yield node.lineno, name


def _is_guess(node: ast.AST) -> bool:
    """`call.guess` and `NotLearned` both say that the answer is not known."""
    return getattr(node, "attr", None) == "guess" or getattr(node, "id", None) == "NotLearned"


def _ran(statement: ast.stmt, lines: set[int]) -> bool:
    return not lines.isdisjoint(range(statement.lineno, (statement.end_lineno or 0) + 1))


def _stretches(block: list[ast.stmt], lines: set[int]) -> Iterator[list[ast.stmt]]:
    unrun: list[ast.stmt] = []
    for statement in block:
        docstring = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
        if docstring or isinstance(statement, ast.Global | ast.Nonlocal | ast.Pass):
            continue
        if not _ran(statement, lines):
            unrun.append(statement)
            continue
        if unrun:
            yield unrun
            unrun = []
        clauses = [*getattr(statement, "handlers", ()), *getattr(statement, "cases", ())]
        blocks = [getattr(statement, name, []) for name in ("body", "orelse", "finalbody")]
        for inner in (*blocks, *(clause.body for clause in clauses)):
            yield from _stretches(inner, lines)
    if unrun:
        yield unrun

"""Joining the small nodes of an expression into one Python function, since a call costs more than a node.

`Apply("absent", (Read("this"),))` becomes `lambda context, variables: variables.get(k0, ABSENT) is ABSENT`.
Every name, value and function comes in as such a `k`. So the source holds nothing from a model or a capture,
and expressions of one form share their code.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any, TypeAlias

from rea_env.jsonvalue import ABSENT
from rea_env.model import expressions as e
from rea_env.runtime.plans.context import Context, Entity, Variables
from rea_env.runtime.plans.functions import FUNCTIONS, at
from rea_env.runtime.store import key_text

Run: TypeAlias = Callable[[Context, Variables], Any]

INLINED = (e.Const, e.Read, e.Apply, e.First, e.Choice)
# Python's parser takes only so much nesting, so a larger expression is cut into several functions.
_MOST_NODES = 32


class Source:
    """One function in the making. `compiled` gives the function of a node that is not inlined."""

    def __init__(self, compiled: Callable[[e.Expr], Run]) -> None:
        self._compiled = compiled
        self._constants: list[Any] = []
        self._nodes = 0

    def value_of(self, node: e.Expr) -> Run:
        return _maker(self._text(node), len(self._constants))(*self._constants)

    def list_of(self, nodes: Iterable[e.Expr]) -> Run:
        return _maker(f"[{', '.join(map(self._text, nodes))}]", len(self._constants))(*self._constants)

    def _name(self, value: Any) -> str:
        self._constants.append(value)
        return f"k{len(self._constants) - 1}"

    def _text(self, node: e.Expr) -> str:
        self._nodes += 1
        if type(node) is e.Const:
            return self._name(node.value)
        if type(node) is e.Read:
            return self._read(node)
        if self._nodes <= _MOST_NODES:
            if type(node) is e.Apply:
                return self._apply(node)
            if type(node) is e.First:
                return self._first(node.options)
            if type(node) is e.Choice:
                return self._choice(node)
        return f"{self._name(self._compiled(node))}(context, variables)"

    def _read(self, node: e.Read) -> str:
        variable = f"variables.get({self._name(node.variable)}, ABSENT)"
        if not node.path:
            return variable
        path = self._name(node.path)
        if node.variable == "input" and len(node.path) == 1:
            member = self._name(node.path[0])
            return f"(it.get({member}, ABSENT) if type(it := {variable}) is dict else at(it, {path}))"
        return f"(it.read({path}) if type(it := {variable}) is Entity else at(it, {path}))"

    def _apply(self, node: e.Apply) -> str:
        if node.function == "absent":
            return f"({self._text(node.arguments[0])} is ABSENT)"
        if node.function == "all":
            # It stops at the first that fails, so what the others would read marks nothing.
            return f"({' and '.join(map(self._holds, node.arguments)) or True})"
        return f"{self._name(FUNCTIONS[node.function])}({', '.join(map(self._text, node.arguments))})"

    def _holds(self, node: e.Expr) -> str:
        if type(node) is e.Apply and node.function == "not":
            return f"{self._text(node.arguments[0])} is False"
        return f"{self._text(node)} is True"

    def _first(self, options: tuple[e.Expr, ...]) -> str:
        tried = "".join(f"it if (it := {self._text(option)}) is not ABSENT else " for option in options)
        return f"({tried}ABSENT)"

    def _choice(self, node: e.Choice) -> str:
        match node:
            case e.Choice(e.Apply("absent", (sent,)), (("true", default),), otherwise):
                # How most assignments spell a member and its default.
                if sent == otherwise:
                    return self._first((sent, default))
                return f"({self._text(default)} if {self._text(node.on)} else {self._text(otherwise)})"
            case e.Choice(on, ((text, case),), otherwise):
                test = f"key_text({self._text(on)}) == {self._name(text)}"
                return f"({self._text(case)} if {test} else {self._text(otherwise)})"
        cases = self._name({text: self._compiled(case) for text, case in reversed(node.cases)})
        default_case = self._name(self._compiled(node.otherwise))
        return f"{cases}.get(key_text({self._text(node.on)}), {default_case})(context, variables)"


@lru_cache(maxsize=4096)
def _maker(text: str, constants: int) -> Callable[..., Run]:
    names = ", ".join(f"k{number}" for number in range(constants))
    known = {"ABSENT": ABSENT, "Entity": Entity, "at": at, "key_text": key_text}
    maker: Callable[..., Run] = eval(f"lambda {names}: lambda context, variables: {text}", known)
    return maker

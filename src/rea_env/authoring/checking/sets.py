"""Where source code lets a set's order, which differs from process to process, into a list or a text."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterator

_ORDERLESS = ("sorted", "len", "set", "frozenset", "sum", "any", "all", "min", "max")
_SET_METHODS = ("union", "intersection", "difference", "symmetric_difference", "copy")


def lines_that_order_a_set(tree: ast.Module) -> Iterator[int]:
    variables = _set_variables(tree)
    harmless = set(_harmless(tree))
    for node in ast.walk(tree):
        if node not in harmless:
            yield from (one.lineno for one in _ordered_by(node) if _is_set(one, variables))


def name_called(node: ast.AST) -> str | None:
    return node.func.id if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) else None


def _ordered_by(node: ast.AST) -> list[ast.expr]:
    """What an expression keeps the order of."""
    match node:
        case ast.Call(func=ast.Name(id="list" | "tuple") | ast.Attribute(attr="join"), args=[first]):
            return [one.iter for one in first.generators] if isinstance(first, ast.GeneratorExp) else [first]
        case ast.ListComp(generators=loops):
            return [one.iter for one in loops]
        case ast.List(elts=items):
            return [one.value for one in items if isinstance(one, ast.Starred)]
    return []


def _harmless(tree: ast.Module) -> Iterator[ast.AST]:
    """Values that are sorted or counted, at once or through a variable."""
    for scope in _scopes(tree):
        used: list[ast.AST] = []
        for node in ast.walk(scope):
            if name_called(node) in _ORDERLESS:
                yield from ast.iter_child_nodes(node)
            if name_called(node) == "sorted":
                used += ast.iter_child_nodes(node)
            elif isinstance(node, ast.Attribute) and node.attr == "sort":
                used.append(node.value)
        names = {one.id for one in used if isinstance(one, ast.Name)}
        own = scope.body if scope is tree else ast.walk(scope)
        for node in own:
            match node:
                case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
                    if name in names and node.value:
                        yield node.value


def _set_variables(tree: ast.Module) -> set[ast.AST]:
    """The uses of each variable that is only ever assigned a set."""
    variables: set[ast.AST] = set()
    for scope in _scopes(tree):
        values: dict[ast.AST, ast.AST | None] = {}
        bound: dict[str, list[ast.AST | None]] = defaultdict(list)
        uses: dict[str, list[ast.AST]] = defaultdict(list)
        updated: set[ast.AST] = set()
        # The walk meets an assignment before its target.
        for node in ast.walk(scope):
            if isinstance(node, ast.Assign | ast.AnnAssign):
                values |= dict.fromkeys(_targets(node), node.value)
            elif isinstance(node, ast.AugAssign):
                updated.add(node.target)
            elif isinstance(node, ast.arg):
                bound[node.arg].append(None)
            elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
                uses[node.id].append(node)
            elif isinstance(node, ast.Name) and node not in updated:
                bound[node.id].append(values.get(node))
        for name, assigned in bound.items():
            if all(_is_set(value, variables) for value in assigned):
                variables.update(uses[name])
    return variables


def _scopes(tree: ast.Module) -> list[ast.Module | ast.FunctionDef]:
    return [node for node in ast.walk(tree) if isinstance(node, ast.Module | ast.FunctionDef)]


def _targets(node: ast.Assign | ast.AnnAssign) -> list[ast.expr]:
    return node.targets if isinstance(node, ast.Assign) else [node.target]


def _is_set(node: ast.AST | None, variables: set[ast.AST]) -> bool:
    match node:
        case ast.BinOp(left=left, right=right):
            return _is_set(left, variables) or _is_set(right, variables)
        case ast.Call(func=ast.Attribute(value=owner, attr=method)):
            return method in _SET_METHODS and _is_set(owner, variables)
        case ast.Set() | ast.SetComp() | ast.Call(func=ast.Name(id="set" | "frozenset")):
            return True
    return node in variables

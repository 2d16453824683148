"""No module needs itself, however far round: imports inside functions and for types count too."""

import ast
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

import rea_env
import rea_env_transports


def modules_of(package):
    root = Path(package.__file__).parent
    return {
        ".".join(path.relative_to(root.parent).with_suffix("").parts).removesuffix(".__init__"): path
        for path in root.rglob("*.py")
    }


def imports_in(source, modules):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (each.name for each in node.names)
        elif isinstance(node, ast.ImportFrom):
            named = (f"{node.module}.{each.name}" for each in node.names)
            yield from (name if name in modules else node.module for name in named)


def circle_among(sources):
    graph = {name: set(imports_in(source, sources)) for name, source in sources.items()}
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return error.args[1]
    return None


def test_imports_go_round_in_no_circle():
    modules = modules_of(rea_env) | modules_of(rea_env_transports)
    assert circle_among({name: path.read_bytes() for name, path in modules.items()}) is None


@pytest.mark.parametrize("hidden", ["if TYPE_CHECKING:\n from p.a import A", "def f():\n from p import a"])
def test_a_hidden_import_closes_a_circle(hidden):
    assert set(circle_among({"p.a": "import p.b", "p.b": hidden})) == {"p.a", "p.b"}

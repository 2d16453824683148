"""The spellings of conditions that only some applications have.

A dialect is one rule: it reads a value that is written its way, and gives None for any other. A list has a
dialect when its recordings use it and are explained by it, or when a handler names it.
"""

from __future__ import annotations

from collections.abc import Callable

from rea_env.jsonvalue import Json
from rea_env.model.query import Steps
from rea_env.runtime.query.dialects import described, keywords, prefix, search_engine, selectors
from rea_env.runtime.query.dialects.reader import Parts, Reader

#: Rison spells a whole parameter, so it is undone before any rule runs.
RISON = "rison"

#: The first rule that takes a value reads it.
DIALECTS: dict[str, Callable[[Reader, Steps, Json], Parts]] = {
    "search_engine": search_engine.read_clauses,
    "typed_values": selectors.read_typed,
    "case_switch": selectors.read_case_switch,
    "described": described.read_described,
    "paired": described.read_paired,
    "triples": described.read_triples,
    "logic": selectors.read_logic,
    "nulls": selectors.read_null,
    "order_by": keywords.read_order_by,
    "functions": keywords.read_functions,
    "keywords": keywords.read_keywords,
    "prefix": prefix.read_prefixed,
}
#: An application that has operators at all tends to have these too.
USUAL = frozenset({"typed_values", "case_switch", "logic", "nulls", "functions"})

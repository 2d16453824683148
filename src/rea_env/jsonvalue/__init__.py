"""Exact JSON values: reading, writing, comparing and addressing them."""

from rea_env.jsonvalue.codec import JsonError, dumps, dumps_bytes, loads
from rea_env.jsonvalue.values import (
    ABSENT,
    Json,
    Path,
    dig,
    kind_of,
    leaves,
    parse_pointer,
    pointer,
    put,
    same,
    text_of,
    with_integers,
)

__all__ = [
    "ABSENT",
    "Json",
    "JsonError",
    "Path",
    "dig",
    "dumps",
    "dumps_bytes",
    "kind_of",
    "leaves",
    "loads",
    "parse_pointer",
    "pointer",
    "put",
    "same",
    "text_of",
    "with_integers",
]

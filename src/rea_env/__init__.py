"""Turn one recording of a web application into a stateful, deterministic copy of its API."""

from __future__ import annotations

from importlib import import_module

# Not even `typing` is imported here, since the command cannot catch a Ctrl-C until this file has run.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from rea_env.api import EXAMPLE, Answer, Environment, Episode, load
    from rea_env.errors import ReaError
    from rea_env.handlers.app import App
    from rea_env.handlers.call import Call
    from rea_env.handlers.listing import Listing
    from rea_env.handlers.members import Invalid
    from rea_env.handlers.replies import Refuse, Reply
    from rea_env.handlers.table import Table

__all__ = [
    "EXAMPLE",
    "Answer",
    "App",
    "Call",
    "Environment",
    "Episode",
    "Invalid",
    "Listing",
    "ReaError",
    "Refuse",
    "Reply",
    "Table",
    "load",
]

_HOMES = {
    "App": "handlers.app",
    "Call": "handlers.call",
    "Listing": "handlers.listing",
    "ReaError": "errors",
    "Invalid": "handlers.members",
    "Refuse": "handlers.replies",
    "Reply": "handlers.replies",
    "Table": "handlers.table",
}


def __getattr__(name: str) -> Any:
    # On demand, so that a command which learns nothing does not wait for the learner's imports.
    if name == "errors":
        return import_module("rea_env.errors")
    if name in __all__:
        return getattr(import_module(f"rea_env.{_HOMES.get(name, 'api')}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__

"""What a handler answers with."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from rea_env.errors import NotLearned
from rea_env.jsonvalue import ABSENT


@dataclass
class Reply:
    """An answer with its own status or headers.

    `body` is a JSON value. It is sent as it is when it is bytes, or text under a `Content-Type` that is
    not JSON. Without one, the answer has no body.
    """

    status: int
    body: Any = ABSENT
    headers: Mapping[str, object] = field(default_factory=dict)


class Refuse(Exception):
    """The application's own refusal. Raising it undoes the call, and answers like a `Reply`."""

    def __init__(self, status: int, body: Any = ABSENT, headers: Mapping[str, object] | None = None) -> None:
        super().__init__(status, body)
        self.status, self.body, self.headers = status, body, dict(headers or {})


class HandlerCrashed(NotLearned):
    """A handler raised, and its call was undone. The exception is the cause, and never in the message."""

    def __init__(self, tool: str) -> None:
        super().__init__(
            f"This environment cannot answer that call of {tool}, and nothing was changed",
            "Try other arguments. The server's log tells the environment's author more.",
            {"reason": "handler-crashed"},
        )

"""What a case is, and the cases that ship in `cases/*.toml`."""

from __future__ import annotations

import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Literal

import cattrs

from rea_env.jsonvalue import Json
from rea_env.protocol.loads import Reason
from rea_env_conformance.templates import instantiate

#: What a case may need, and why it is skipped where that is missing.
NEEDS = {
    "card": "the server has no card",
    "data/reset": "the card does not declare data/reset",
    "data/add": "the card does not declare data/add",
    "data/get": "the card does not declare data/get",
    "control": "the server wants a control token; set REA_CONTROL_TOKEN",
    "sessionless": "the server issues MCP sessions",
    "stateless": "the server does not speak MCP 2026-07-28",
    "read-tool": "no tool is marked read-only and takes no required argument",
    "recorded": "the server does not serve a recording",
    "state": "the server does not serve a rea-state/v1 state",
    "replay": "the server does not serve replay alone",
    "specimen": "the server does not serve the specimen capture",
    "rea-env": "the rule is rea-env's own",
    "episodes": "the server is a front, whose workers hold the episodes; check a worker's URL",
    "loopback": "the server is not reached on loopback",
    "changes": "it changes the server's state",
    "url": "the official client needs a URL",
    "framing": "the ASGI server frames HTTP and WebSocket itself",
    "clock": "it needs a clock that the driver can move",
    "own-server": "it needs a server that the driver starts",
}


@dataclass(frozen=True)
class Step:
    """One action, and what must come of it. Texts are templates, and patterns are JSON text."""

    # The action: one of these.
    #: A request line without its version, such as `GET /health`.
    http: str | None = None
    #: A method of the data plane, or of MCP.
    rpc: str | None = None
    mcp: str | None = None
    #: A tool, called over MCP.
    call: str | None = None
    #: Bytes, one for each character.
    raw: str | None = None
    #: The route at which to open a WebSocket.
    upgrade: str | None = None
    #: A WebSocket text message.
    message: str | None = None
    #: The content of the download that the server is waiting for, or the reason why that fails.
    deliver: str | None = None
    fail: Reason | None = None
    #: Seconds that pass.
    wait: float | None = None
    do: Literal["read", "leave", "half-close", "stop", "list-with-sdk"] | None = None

    # How it is sent.
    #: The name of a connection to keep. A step without one gets a connection of its own.
    on: str | None = None
    #: What comes before `/mcp` or `/agentenv`.
    at: str = ""
    #: Added to the usual ones. An empty value leaves a header out.
    headers: dict[str, str] = field(default_factory=dict)
    body: str = ""
    params: str | None = None
    arguments: str = "{}"
    stateless: bool = False
    #: Send a batch of this many, with ids from 1.
    copies: int | None = None
    #: The size to which the text is padded.
    size: int | None = None
    #: How many chunks or fragments carry the text. With 0, it is sent whole.
    pieces: int = 0
    #: Leave the reply for a later `read`.
    later: bool = False

    # What must come of it.
    status: int | None = None
    reply_headers: str | None = None
    #: Patterns for the body as text, for the body as JSON, and for that one's `result` or `error`.
    text: str | None = None
    json: str | None = None
    result: str | None = None
    error: str | None = None
    #: Patterns for a tool's structured answer, and for the text of its refusal.
    answer: str | None = None
    refusal: str | None = None
    #: Text that the reply must not hold.
    hides: str | None = None
    max_bytes: int | None = None
    #: The code with which the WebSocket is closed.
    close_code: int | None = None
    #: The state of the connection afterwards: ended, or open with nothing to read.
    then: Literal["closed", "quiet"] | None = None
    #: Whether the server is then waiting for a download.
    downloading: bool | None = None
    #: JSON pointers into the reply, by the name under which later steps find the value.
    save: dict[str, str] = field(default_factory=dict)
    #: Replies with the same label must have the same bytes.
    label: str | None = None


@dataclass(frozen=True)
class Settings:
    """How a driver starts the server. The defaults are those of `rea-env serve`."""

    limits: dict[str, int | float] = field(default_factory=dict)
    loopback: bool = True
    allowed_hosts: tuple[str, ...] = ("localhost", "127.0.0.1", "::1")
    control_token: str | None = None
    public_url: str | None = None
    answers: str = "full"
    tasks: bool = False
    #: With any, the server is the front of so many workers.
    workers: int = 0


@dataclass(frozen=True)
class File:
    """A file for `data/add`, beneath `<<folder>>`. The server's load directory is `<<folder>>/data`."""

    text: str = ""
    size: int | None = None
    #: Make a symbolic link to this path instead.
    link: str | None = None


@dataclass(frozen=True)
class Case:
    id: str
    rule: str
    #: With `must`, a known client depends on it, or the server has claimed it.
    level: Literal["must", "should"]
    #: Where the rule comes from.
    source: Literal["specification", "mcp", "agentenv", "openenv", "http", "rea-env"]
    steps: tuple[Step, ...]
    needs: frozenset[str] = frozenset()
    server: Settings = field(default_factory=Settings)
    files: dict[str, File] = field(default_factory=dict)
    #: Whether `data/get` must give the same bytes after the steps as before them.
    keeps_state: bool = False


def read_cases(topic: str, text: str) -> Iterator[Case]:
    """The cases of one file. Its `defaults` hold for each, and a case with `each` is one case a row."""
    converter = cattrs.Converter(forbid_extra_keys=True)
    converter.register_structure_hook(int | float, lambda number, _: number)
    document: Json = tomllib.loads(text)
    defaults = document.get("defaults", {})
    for written in document["case"]:
        needs = [*defaults.get("needs", ()), *written.get("needs", ())]
        if {"server", "files"} & {*defaults, *written}:
            needs.append("own-server")
        members = defaults | written | {"needs": needs}
        for label, row in members.pop("each", {"": {}}).items():
            name = "/".join(filter(None, (topic, written["id"], label)))
            tree = instantiate(instantiate(members, row), document.get("texts", {}))
            yield converter.structure(tree | {"id": name}, Case)


@cache
def all_cases() -> tuple[Case, ...]:
    paths = sorted((files(__package__) / "cases").iterdir(), key=lambda path: path.name)
    return tuple(
        case
        for path in paths
        if path.name.endswith(".toml")
        for case in read_cases(path.name.removesuffix(".toml"), path.read_text("utf-8"))
    )

"""A browser scenario, as typed values. The defaults here are those of the file format."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal, NewType, TypeAlias

from rea_env.jsonvalue import ABSENT
from rea_env.limits import KIB, MIB

Identifier = NewType("Identifier", str)
Positive = NewType("Positive", int)
HttpUrl = NewType("HttpUrl", str)
JsonPointer = NewType("JsonPointer", str)
UrlPath = NewType("UrlPath", str)
Method = NewType("Method", str)

Role: TypeAlias = Literal[
    "button", "checkbox", "combobox", "dialog", "link", "listbox", "menuitem", "option", "radio", "slider",
    "spinbutton", "switch", "tab", "textbox",
]  # fmt: skip
Artifact: TypeAlias = Literal["screenshot", "dom", "accessibility", "url", "history", "storage"]
EventFamily: TypeAlias = Literal[
    "console", "page-errors", "network", "websockets", "frames", "workers", "popups", "downloads"
]


@dataclass(frozen=True, kw_only=True)
class Launch:
    mode: Literal["launch"] = "launch"
    executable_path: str | None = None
    headless: bool = True


@dataclass(frozen=True, kw_only=True)
class Connect:
    mode: Literal["connect"]
    cdp_endpoint: str
    target_id: str


@dataclass(frozen=True, kw_only=True)
class LiteralValue:
    source: Literal["literal"]
    value: str


@dataclass(frozen=True, kw_only=True)
class SecretValue:
    source: Literal["secret"]
    secret_id: Identifier


@dataclass(frozen=True, kw_only=True)
class CookieValue:
    source: Literal["cookie"]
    name: str


@dataclass(frozen=True, kw_only=True)
class StoredValue:
    source: Literal["local_storage"]
    key: str
    json_pointer: JsonPointer | None = None


@dataclass(frozen=True, kw_only=True)
class SavedValue:
    source: Literal["saved"]
    name: Identifier


Value: TypeAlias = LiteralValue | SecretValue


@dataclass(frozen=True, kw_only=True)
class BasicCredentials:
    source: Literal["basic_credentials"]
    #: The user, then the password.
    parts: list[Value]


HeaderValue: TypeAlias = Value | CookieValue | StoredValue | SavedValue | BasicCredentials


@dataclass(frozen=True, kw_only=True)
class Entry:
    name: str
    value: Value


@dataclass(frozen=True, kw_only=True)
class Url:
    url: HttpUrl
    query: list[Entry] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Css:
    kind: Literal["css"]
    selector: str


@dataclass(frozen=True, kw_only=True)
class ByTestId:
    kind: Literal["test_id"]
    value: str


@dataclass(frozen=True, kw_only=True)
class ByRole:
    kind: Literal["role"]
    role: Role
    name: str


Locator: TypeAlias = Css | ByTestId | ByRole


@dataclass(frozen=True, kw_only=True)
class Save:
    name: Identifier
    json_pointer: JsonPointer
    secret: bool = False


@dataclass(frozen=True, kw_only=True)
class SaveResponse:
    method: Method
    #: `{*}` stands for one segment.
    path: UrlPath
    save: list[Save]


@dataclass(frozen=True, kw_only=True)
class Header:
    name: str
    value: HeaderValue
    prefix: str | None = None


@dataclass(frozen=True, kw_only=True)
class Step:
    step_id: Identifier
    timeout_ms: Positive | None = None


@dataclass(frozen=True, kw_only=True)
class Goto(Step):
    action: Literal["goto"]
    destination: Url
    wait_until: Literal["commit", "domcontentloaded", "load"]


@dataclass(frozen=True, kw_only=True)
class Click(Step):
    action: Literal["click"]
    locator: Locator
    button: Literal["left", "middle", "right"] = "left"
    click_count: Positive = Positive(1)
    save_response: SaveResponse | None = None


@dataclass(frozen=True, kw_only=True)
class Enter(Step):
    action: Literal["fill", "select_option"]
    locator: Locator
    value: Value


@dataclass(frozen=True, kw_only=True)
class Press(Step):
    action: Literal["press"]
    locator: Locator
    key: str
    save_response: SaveResponse | None = None


@dataclass(frozen=True, kw_only=True)
class Toggle(Step):
    action: Literal["check", "uncheck"]
    locator: Locator


@dataclass(frozen=True, kw_only=True)
class WaitFor(Step):
    action: Literal["wait_for"]
    locator: Locator
    state: Literal["attached", "detached", "visible", "hidden"]


@dataclass(frozen=True, kw_only=True)
class Pause(Step):
    action: Literal["wait_for_timeout"]
    duration_ms: int


@dataclass(frozen=True, kw_only=True)
class Request(Step):
    action: Literal["request"]
    method: Method
    path: UrlPath
    query: list[Entry] = field(default_factory=list)
    headers: list[Header] = field(default_factory=list)
    json: Any = ABSENT
    expected_status: list[Positive] | None = None
    save: list[Save] = field(default_factory=list)


Action: TypeAlias = Goto | Click | Enter | Press | Toggle | WaitFor | Pause | Request


@dataclass(frozen=True, kw_only=True)
class DeclaredSecret:
    secret_id: Identifier
    environment_variable: str


@dataclass(frozen=True, kw_only=True)
class Viewport:
    width: Positive = Positive(1280)
    height: Positive = Positive(720)
    device_scale_factor: float = 1


@dataclass(frozen=True, kw_only=True)
class Surroundings:
    viewport: Viewport = field(default_factory=Viewport)
    locale: str = "en-US"
    timezone: str = "UTC"
    color_scheme: Literal["light", "dark", "no-preference"] = "light"
    reduced_motion: Literal["reduce", "no-preference"] = "reduce"
    service_workers: Literal["block", "allow"] = "block"


@dataclass(frozen=True, kw_only=True)
class Cookie:
    name: str
    value: Value
    destination: Url
    http_only: bool = False
    secure: bool = False
    same_site: Literal["Strict", "Lax", "None"] = "Lax"


@dataclass(frozen=True, kw_only=True)
class OriginStorage:
    origin: HttpUrl
    entries: list[Entry]


@dataclass(frozen=True, kw_only=True)
class Storage:
    cookies: list[Cookie] = field(default_factory=list)
    local_storage: list[OriginStorage] = field(default_factory=list)
    session_storage: list[OriginStorage] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class NetworkContent:
    request_body: bool = False
    response_body: bool = False
    header_values: bool = False


@dataclass(frozen=True, kw_only=True)
class CaptureLimits:
    max_events: Positive = Positive(10_000)
    max_network_transactions: Positive = Positive(1024)
    max_network_body_bytes: Positive = Positive(64 * KIB)
    max_event_allocation_bytes: Positive = Positive(4 * MIB)
    max_total_event_allocation_bytes: Positive = Positive(16 * MIB)
    max_network_body_allocation_bytes: Positive = Positive(MIB)
    max_network_header_allocation_bytes: Positive = Positive(MIB)
    max_network_metadata_allocation_bytes: Positive = Positive(MIB)


@dataclass(frozen=True, kw_only=True)
class Selection:
    after_each_step: list[Artifact] = field(default_factory=list)
    at_end: list[Artifact] = field(default_factory=lambda: ["url"])
    events: list[EventFamily] = field(default_factory=list)
    network: NetworkContent = field(default_factory=NetworkContent)
    limits: CaptureLimits = field(default_factory=CaptureLimits)


@dataclass(frozen=True, kw_only=True)
class Scenario:
    browser: Launch | Connect
    start_url: Url
    actions: list[Action]
    secrets: list[DeclaredSecret] = field(default_factory=list)
    environment: Surroundings = field(default_factory=Surroundings)
    storage: Storage = field(default_factory=Storage)
    command_timeout_ms: Positive = Positive(20_000)
    capture: Selection = field(default_factory=Selection)

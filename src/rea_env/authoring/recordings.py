"""An environment's recordings, as the calls that its tools answer."""

from __future__ import annotations

from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cached_property

from rea_env.api import Environment
from rea_env.authoring.chronicle import Chronicle
from rea_env.authoring.notation import entry_label, some
from rea_env.capture.exchange import Exchange
from rea_env.check import RecordedCall, calls_of, timelines_of
from rea_env.errors import NotFound


class Recordings:
    def __init__(self, environment: Environment) -> None:
        self.capture = environment.manifest.conventions.plain(environment.capture)
        self.origin = environment.manifest.origin
        world = environment.world
        # What no tool cites is a sign-in, an asset or a call to another origin.
        self.timelines = [
            [
                call
                for call in calls_of(exchanges, environment.manifest, world.router)
                if call.tool is not None
            ]
            for exchanges in timelines_of(self.capture.exchanges)
        ]
        self.calls = [call for timeline in self.timelines for call in timeline]
        called = {call.tool for call in self.calls}
        #: The learned tools that no handler has taken over, and the handlers.
        self.tools = {tool.name: tool for tool in environment.manifest.tools if tool.name in called}
        self.tools |= {name: world.endpoints[name].tool for name in world.handled}

    @cached_property
    def chronicle(self) -> Chronicle:
        return Chronicle(self.timelines)

    def label(self, call: RecordedCall) -> str:
        return entry_label(self.capture, call.exchange)

    def route(self, tool: str) -> str:
        return f"{self.tools[tool].method} {self.tools[tool].path_template}"

    def choose(self, patterns: Sequence[str]) -> list[str]:
        """The tools that the patterns name: by their whole name, or else by part of their name or route."""
        chosen: set[str] = set()
        for pattern in patterns:
            found = {pattern} & self.tools.keys() or {
                name
                for name in self.tools
                if any(fnmatchcase(text, f"*{pattern}*") for text in (name, self.route(name)))
            }
            if not found:
                raise NotFound(f"No tool's name or route holds {pattern!r}", "`show --routes` lists them.")
            chosen |= found
        return [name for name in self.tools if name in chosen or not patterns]

    def entry(self, label: str) -> Exchange:
        """The exchange with a label such as `12`, `#12` or `session#12`."""
        name, _, index = label.rpartition("#")
        labels = {entry_label(self.capture, one): one for one in self.capture.exchanges}
        found = [one for one in labels if one in (f"{name}#{index}", f"#{index}")]
        found = found or [one for one in labels if not name and one.endswith(f"#{index}")]
        if len(found) != 1:
            remedy = f"Write one of {some(found, 5)}." if found else "`show` gives each call's entry."
            raise NotFound(f"{label!r} names {len(found) or 'no'} entries of the recordings", remedy)
        return labels[found[0]]

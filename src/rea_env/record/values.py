"""The values that a scenario reads as it runs, and which of them must stay out of its Evidence."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from urllib.parse import quote, urlencode

from rea_env.errors import ConfigurationInvalid
from rea_env.jsonvalue import ABSENT, Json, JsonError, dig, dumps, loads, parse_pointer, text_of
from rea_env.record import scenario as spec
from rea_env.record.scenario_checks import SAVED
from rea_env.scrub.spellings import Secret, Sweeper

#: A shorter value read from the page would be redacted wherever it occurs by chance.
_SHORTEST_PAGE_SECRET = 8


class StepFailed(Exception):
    """A step could not be done. The message says why."""


def as_text(value: Json) -> str:
    return dumps(value) if type(value) in (dict, list) else text_of(value)


def at_pointer(text: str | bytes, json_pointer: str, what: str) -> Json:
    try:
        document = loads(text)
    except JsonError as error:
        raise StepFailed(f"{what} is not JSON") from error
    if (value := dig(document, parse_pointer(json_pointer, document))) is ABSENT:
        raise StepFailed(f"{what} has nothing at {json_pointer}")
    return value


class Values:
    def __init__(self, declared: Iterable[spec.DeclaredSecret], environment: Mapping[str, str]) -> None:
        self._secrets: dict[str, str] = {}
        self._saved: dict[str, Json] = {}
        self._markers: dict[str, str] = {}
        for secret in declared:
            if (value := environment.get(secret.environment_variable)) is None:
                raise ConfigurationInvalid(
                    f"{secret.environment_variable} is not set, and the secret {secret.secret_id} needs it",
                    "Set that environment variable and run the command again.",
                    {"settings": [{"setting": secret.environment_variable}]},
                )
            self._secrets[secret.secret_id] = value
            self._hide(value, secret.secret_id)

    def _hide(self, value: str, label: str) -> None:
        # A text box drops line breaks, and an application may trim what it is sent.
        for form in (value, re.sub("[\r\n]", "", value), value.strip()):
            self._markers.setdefault(form, f"[REDACTED:{label}]")

    def read_from_page(self, step_id: str, name: str, value: str) -> str:
        if len(value) >= _SHORTEST_PAGE_SECRET:
            self._hide(value, f"page:{step_id}.{name}")
        return value

    def sweeper(self) -> Sweeper:
        """Replaces each secret known so far with its marker."""
        return Sweeper(Secret(value, marker) for value, marker in self._markers.items())

    def save(self, step_id: str, saves: Iterable[spec.Save], body: str | bytes) -> None:
        # Secrets first: if another value is missing, the step fails with them already hidden.
        for save in sorted(saves, key=lambda save: not save.secret):
            value = self._saved[save.name] = at_pointer(body, save.json_pointer, "the answer")
            if save.secret:
                self._hide(as_text(value), f"page:{step_id}.{save.name}")

    def text(self, value: spec.Value | spec.SavedValue) -> str:
        match value:
            case spec.SecretValue():
                return self._secrets[value.secret_id]
            case spec.SavedValue():
                return as_text(self._saved[value.name])
            case _:
                return self._expanded(value.value)

    def _expanded(self, text: str) -> str:
        return SAVED.sub(lambda use: as_text(self._saved.get(use[1], use[0])), text)

    def url(self, address: str, query: Iterable[spec.Entry]) -> str:
        """`address` with its saved values in place and `query` appended."""
        address = SAVED.sub(lambda use: quote(as_text(self._saved.get(use[1], use[0])), safe=""), address)
        if not (more := urlencode([(entry.name, self.text(entry.value)) for entry in query])):
            return address
        address, mark, fragment = address.partition("#")
        return f"{address}{'&' if '?' in address else '?'}{more}{mark}{fragment}"

    def json(self, value: Json) -> Json:
        """A body with its saved values in place. One that is alone in a string keeps its type."""
        if type(value) is dict:
            return {name: self.json(member) for name, member in value.items()}
        if type(value) is list:
            return list(map(self.json, value))
        if type(value) is not str:
            return value
        return self._saved[alone[1]] if (alone := SAVED.fullmatch(value)) else self._expanded(value)

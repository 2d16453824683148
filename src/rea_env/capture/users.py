"""Who made each call of a HAR, told from credentials before they are removed.

A new credential alone is no new user, since tokens are refreshed and cookies rotate. Two credentials
of one origin belong to two users when they name different accounts, when a route like `/me` answers
them with different ones, or when they take turns on one path and neither replaced the other.
"""

from __future__ import annotations

import base64
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from urllib.parse import parse_qsl

from rea_env.capture.exchange import Exchange
from rea_env.capture.fields import status_of, string_at
from rea_env.capture.redaction import is_credential_header
from rea_env.capture.urls import split_url
from rea_env.jsonvalue import Json, JsonError, dig, loads

#: These guard a request, and say nothing about who sent it.
_ANTI_FORGERY = re.compile(r"[cx]srf", re.I)
_SESSION_COOKIE = re.compile(r"sess|sid$|auth|token|jwt|login", re.I)
_JWT = re.compile(r"eyJ[\w-]*\.([\w-]+)\.")
_WHO_AM_I = re.compile(
    r"/(@?me|(my)?self|who-?am-?i|user|user-?info|current([-_]?user)?|profile|account)(\.json)?/?$", re.I
)
_SUBJECT_MEMBERS = ("sub", "user_id", "uid", "id", "login", "username", "email")
_LOGIN_NAME = re.compile(r"user(_?name)?|e?_?mail|log(in)?|identi(ty|fier)|account", re.I)
_TOKEN = re.compile(r"[\w.~+/%-]{8,}")
#: An answer that hands out a credential is short.
_GRANT_CHARACTERS = 16_384


@dataclass(eq=False)
class _Credential:
    """One secret and those that replaced it."""

    origin: str
    #: The header or cookie that carries it. Secrets in different carriers are not compared.
    carrier: str
    #: How the account was named and its name, as in `("basic", "mira")`.
    account: tuple[str, str] | None
    entries: list[int] = field(default_factory=list)
    paths: set[str] = field(default_factory=set)

    def rivals(self, other: _Credential) -> bool:
        if self.account and other.account and self.account[0] == other.account[0]:
            return self.account != other.account
        take_turns = self.entries[0] < other.entries[-1] and other.entries[0] < self.entries[-1]
        return take_turns and not self.paths.isdisjoint(other.paths)


def users_of(entries: Sequence[Json]) -> list[str | None]:
    """`user-1`, `user-2`… for each raw HAR entry, in order of appearance.

    None for a call without credentials, and for every call to an origin that one user called.
    An entry's own `_user` member wins.
    """
    groups: dict[tuple[str, str], list[list[_Credential]]] = {}
    for credential in _credentials(entries):
        users = groups.setdefault((credential.origin, credential.carrier), [])
        # A user's newest credential stands for them, which keeps a token per request linear.
        fitting = [user for user in users if not (credential.rivals(user[-1]) or credential.rivals(user[0]))]
        if fitting:
            max(fitting, key=lambda user: user[-1].entries[-1]).append(credential)
        else:
            users.append([credential])
    names: list[str | None] = [None] * len(entries)
    for users in (users for users in groups.values() if len(users) > 1):
        for number, user in enumerate(users, 1):
            for index in (index for credential in user for index in credential.entries):
                names[index] = f"user-{number}"
    return [string_at(entry, "_user") or name for entry, name in zip(entries, names, strict=True)]


def main_user(exchanges: Sequence[Exchange]) -> str | None:
    """The user who made most calls. Two users see different data, so only this one's are learned from."""
    calls = Counter(exchange.user for exchange in exchanges if exchange.user)
    return max(calls, key=calls.__getitem__, default=None)


def user_warnings(exchanges: Sequence[Exchange]) -> tuple[str, ...]:
    main = main_user(exchanges)
    others = sum(exchange.user not in (None, main) for exchange in exchanges)
    warning = (
        f"The capture shows several users. The state is learned from {main!r} alone, who made most calls; "
        f"{others} of {len(exchanges)} calls are left out. Serve other users with handlers."
    )
    return (warning,) if others else ()


def _credentials(entries: Sequence[Json]) -> list[_Credential]:
    """The credentials that the application accepted, by first use."""
    by_secret: dict[tuple[str, str], _Credential] = {}
    latest: dict[tuple[str, str], _Credential] = {}
    #: For each token in an answer: the account that signed in to get it, if any.
    granted: dict[str, str | None] = {}
    for index, entry in enumerate(entries):
        request, response = dig(entry, ["request"]), dig(entry, ["response"])
        url = split_url(string_at(request, "url") or "")
        if url is None or status_of(dig(response, ["status"])) == 401:
            continue
        carrier, secret = next(_secrets(request), ("", ""))
        if secret and (url.origin, secret) not in by_secret:
            token = max(_TOKEN.findall(secret), key=len, default="")
            login = granted.get(token)
            account = _account(secret) or (("login", login) if login else None)
            replaced = latest.get((url.origin, carrier)) if token in granted and not account else None
            by_secret[url.origin, secret] = replaced or _Credential(url.origin, carrier, account)
        if secret:
            credential = latest[url.origin, carrier] = by_secret[url.origin, secret]
            credential.entries.append(index)
            credential.paths.add(url.path)
            if not credential.account and not url.query and _WHO_AM_I.search(url.path):
                subject = _subject(_parsed(string_at(dig(response, ["content"]), "text") or ""))
                credential.account = (
                    (url.path, subject) if subject and request.get("method") == "GET" else None
                )
        if tokens := _granted_tokens(request, response):
            granted.update(dict.fromkeys(tokens, _login_name(request)))
    return list(dict.fromkeys(by_secret.values()))


def _pairs(holder: Json, member: str) -> Iterator[tuple[str, str]]:
    listed = dig(holder, [member])
    for item in listed if type(listed) is list else ():
        if (name := string_at(item, "name")) and (value := string_at(item, "value")):
            yield name.lower(), value


def _secrets(request: Json) -> Iterator[tuple[str, str]]:
    """Carriers with their secrets, the most telling first: headers by name, then cookies."""
    cookies = list(_pairs(request, "cookies"))
    for name, value in sorted(_pairs(request, "headers")):
        if name == "cookie":
            cookies += re.findall(r"([^=;\s]+)=([^;]+)", value)
        elif is_credential_header(name) and not _ANTI_FORGERY.search(name):
            yield name, value
    for name, value in sorted(cookies):
        if _SESSION_COOKIE.search(name) and not _ANTI_FORGERY.search(name):
            yield name.lower(), value


def _account(secret: str) -> tuple[str, str] | None:
    """The account that Basic credentials or a JSON Web Token name."""
    try:
        if secret.lower().startswith("basic "):
            name, _, password = base64.b64decode(secret[6:]).decode().partition(":")
            return ("basic", name) if password else None
        if token := _JWT.search(secret):
            subject = _subject(_parsed(base64.urlsafe_b64decode(token[1] + "==").decode()))
            return ("jwt", subject) if subject else None
    except ValueError:
        pass
    return None


def _subject(value: Json) -> str | None:
    """Whom a token's claims or a profile are about. The profile may be wrapped, as in `{"data": …}`."""
    if type(value) is not dict:
        return None
    named = (str(value[name]) for name in _SUBJECT_MEMBERS if value.get(name))
    return next(named, None) or _subject(value.get("user") or value.get("data"))


def _parsed(text: str) -> Json:
    try:
        return loads(text)
    except JsonError:
        return None


def _granted_tokens(request: Json, response: Json) -> list[str]:
    texts = [value for name, value in _pairs(response, "headers") if is_credential_header(name)]
    texts += (value for _, value in _pairs(response, "cookies"))
    body = string_at(dig(response, ["content"]), "text") or ""
    if string_at(request, "method") == "POST" and len(body) <= _GRANT_CHARACTERS:
        texts.append(body)
    return _TOKEN.findall(" ".join(texts))


def _login_name(request: Json) -> str | None:
    """The account in a body that also holds a password."""
    text = string_at(dig(request, ["postData"]), "text") or ""
    sent = _parsed(text) or dict(parse_qsl(text)) or dict(_pairs(dig(request, ["postData"]), "params"))
    if type(sent) is not dict or not any(re.search("pass|pwd", name, re.I) for name in sent):
        return None
    return next((str(value).lower() for name, value in sent.items() if _LOGIN_NAME.fullmatch(name)), None)

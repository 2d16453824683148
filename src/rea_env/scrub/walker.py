"""One walk over captured data, which meets each credential that a name or a shape gives away.

Scrubbing walks twice, first to survey and then to replace, so both see exactly the same places.
"""

from __future__ import annotations

import base64
import re
from dataclasses import replace
from urllib.parse import parse_qsl, quote, unquote, unquote_plus

from rea_env.jsonvalue import Json, JsonError, dumps, loads
from rea_env.limits import LIMITS
from rea_env.scrub.judge import Place, Verdict, Zone, holds_credentials, judge
from rea_env.scrub.names import Meaning, meaning_of
from rea_env.scrub.shapes import SHAPES, SHORTEST_SHAPE, is_random, is_stand_in, is_token, is_word

#: JSON may follow a byte order mark or a guard against cross-site inclusion.
_JSON_START = re.compile(r"\ufeff?(?:\)\]\}',?|while\(1\);|for\(;;\);)?\s*(?=[\[{])")
_URL_OR_FORM = re.compile(r"(?:[a-z][a-z0-9+.-]*:/|[/?]|[\w.%\[\]$-]+=)\S*\s*")
_PARAMETER = re.compile(r"(?:^|(?<=[?&#;]))(?P<name>[\w.%\[\]$-]++)=(?P<value>[^&#\s]++)")
_NAME = r"(?P<name>[\w.:\[\]-]{2,80}+)"
#: Named values whose end is certain: a part of a multipart form, a member of JSON that does not parse.
_DELIMITED = [
    re.compile(rf'; name="{_NAME}"\r?\n(?:[^\r\n]++\r?\n){{0,4}}\r?\n(?P<value>[^\r\n]++)(?=\r?\n--)'),
    re.compile(rf'"{_NAME}"\s*+:\s*+"(?P<value>(?:[^"\\\n]|\\.)++)'),
    re.compile(rf"<{_NAME}>(?P<value>[^<>\n]++)</"),
]
#: Named values in markup, scripts, queries and prose.
_EMBEDDED = [
    re.compile(rf"""name=["']{_NAME}["'][^<>]{{0,200}}?\s(?:value|content)=["'](?P<value>[^"'<>]++)"""),
    re.compile(rf"""(?:value|content)=["'](?P<value>[^"'<>]++)["'][^<>]{{0,200}}?\sname=["']{_NAME}"""),
    re.compile(
        r"""(?<![\w-])(?P<name>[\w-]{2,80}+)(?:'|["']\])?\s*+[:=]\s*+(["'])(?P<value>[^"'\\\n]++)\2"""
    ),
    re.compile(r"(?<![\w-])(?P<name>[\w-]{2,80}+)(?:=|: )(?P<value>[\w.~+/%!@$*^-]{8,}+=*+)(?![(\[])"),
]
#: What follows a header's name in a header line, a dict, a subscript, a pair or a call.
_IS_SET_TO = r"""\\?["']?\]?\s*+[:=,]\s*+(?:[bfr]?\\?["'])?"""
_AUTHORIZATION_IN_TEXT = re.compile(
    rf"(?P<name>auth(?:orization)?+)(?:[_-]?header)?{_IS_SET_TO}"
    r"(?P<scheme>[a-z][\w-]{1,30}+) ++(?:token=)?(?P<value>[\w.~+/:-]{8,}+=*+)",
    re.I,
)
_COOKIES_IN_TEXT = re.compile(rf"""cookie{_IS_SET_TO}(?P<value>[^\r\n"'\\]++)""", re.I)
_COOKIE = re.compile(r'(?P<name>[^\s=;,]++)="?(?P<value>[^;"\n]*+)')
_SET_COOKIE = re.compile(r'(?:^|(?<=,))\s*(?P<name>[^\s=;,]++)="?(?P<value>[^;"\n]*+)', re.M)
_NEXT_PAGE = re.compile(
    r'^(?:x-|@odata\.)?next[\w-]*=[^?\s]*\?(?P<named>\S*)$|\?(?P<related>[^?>\s]*)>\s*;\s*rel="?next', re.I
)
_SCHEME = re.compile(r"(?P<scheme>[A-Za-z][\w-]* +)(?P<value>\S.*)", re.S)
_MAY_NAME_A_VALUE = re.compile(r"[=:<]")
_PAIR_MEMBERS = [(name, value) for value in ("value", "Value") for name in ("name", "key", "Name", "Key")]
#: Text inside text (JSON in a string, a URL in a parameter) is followed this many levels down.
_NESTING = 3
#: Past any body's depth. What lies deeper, such as the rest of a call stack, is dropped unread.
_DEPTH = LIMITS.json_depth + 16


class Walker:
    """Subclasses say what happens at each stop. What they return takes the place of what they met."""

    def credential(self, value: str, name: str, verdict: Verdict, place: Place) -> str:
        """A suspected credential. `name` is empty when its shape gave it away."""
        return value

    def literal(self, text: str, place: Place) -> str:
        """Any text, once the credentials that could be recognized in it have been met."""
        return text

    def member_name(self, name: str, place: Place) -> str:
        return name

    def identity(self, value: str) -> None:
        """A value that the application uses to name something."""

    def cursor(self, value: str) -> None:
        """A paging token."""

    def offered(self, value: str) -> None:
        """A value in an answer's link to the next page."""

    def conceals(self, text: str) -> bool:
        """Whether `literal` would change the text."""
        return False

    def value(self, value: Json, place: Place, name: str = "", depth: int = 0) -> Json:
        """Walk a JSON value that stands under `name`."""
        if type(value) is str:
            return self.named(name, value, place, depth)
        if len(place.path) > _DEPTH:
            return None
        if type(value) is list:
            return [self.value(item, place.at(index), name, depth) for index, item in enumerate(value)]
        if type(value) is dict:
            return self._members(value, place, name, depth)
        if type(value) is int:
            return self._number(name, value, place)
        return value

    def _members(self, members: dict[str, Json], place: Place, name: str, depth: int) -> Json:
        if not place.suspect and holds_credentials(name):
            place = replace(place, suspect=True)
        # In `{"name": "password", "value": …}` one member names the other.
        names = {
            held: members[label]
            for label, held in _PAIR_MEMBERS
            if held in members and type(members.get(label)) is str
        }
        if names and place.zone is Zone.COOKIE:
            return {**members, **{key: self.value(members[key], place.at(key), names[key]) for key in names}}
        return {
            self.member_name(key, place): self.value(member, place.at(key), names.get(key, key), depth)
            for key, member in members.items()
        }

    def _number(self, name: str, number: int, place: Place) -> int:
        if number < 1000:
            return number
        text = str(number)
        if meaning_of(name) in (Meaning.PASSWORD, Meaning.PIN) and (verdict := judge(name, text, place)):
            return number if self.credential(text, name, verdict, place) == text else 0
        if meaning_of(name) is Meaning.IDENTITY:
            self.identity(text)
        return number if self.literal(text, place) == text else 0

    def named(self, name: str, text: str, place: Place, depth: int = 0) -> str:
        """Walk a string that stands under `name`."""
        if (
            "?" in text
            and "response" in place.path
            and not place.suspect
            and (link := _NEXT_PAGE.search(f"{name}={text}"))
        ):
            for _, value in parse_qsl(link["named"] or link["related"]):
                self.offered(value)
        match name.lower():
            case "cookie" | "set-cookie" if "=" in text:
                pattern = _COOKIE if name.lower() == "cookie" else _SET_COOKIE
                cookies = replace(place, zone=Zone.COOKIE)
                return self.literal(pattern.sub(lambda m: self._parameter(m, cookies, depth), text), place)
            case lower if lower.endswith("authorization") and (scheme := _SCHEME.fullmatch(text)):
                if place.zone is Zone.HEADER or is_token(scheme["value"]):
                    return scheme["scheme"] + self._authorization(name, scheme, place)
        if verdict := judge(name, text, place):
            value = unquote(text) if place.zone is Zone.COOKIE else text
            if (replaced := self.credential(value, name, verdict, place)) != value:
                return replaced
            if verdict is Verdict.CERTAIN:
                return text
        elif meaning_of(name) is Meaning.CURSOR:
            self.cursor(text)
        elif place.zone is Zone.ANSWER and not place.suspect and meaning_of(name) is not Meaning.NONE:
            self.identity(text)
        return self.text(text, place, depth)

    def _authorization(self, name: str, scheme: re.Match[str], place: Place) -> str:
        token: str = scheme["value"]
        if is_stand_in(token):
            return token
        if scheme["scheme"].strip().lower() == "basic":
            user, _, password = _decoded(token).partition(":")
            # Some services take the key as the user name.
            for part in (user if is_random(user) else "", password):
                if not is_stand_in(part):
                    self.credential(part, name, Verdict.CERTAIN, place)
        return self.credential(token, name, Verdict.CERTAIN, place)

    def text(self, text: str, place: Place, depth: int = 0) -> str:
        """Walk text of any kind: JSON, a URL, a form, markup or prose."""
        if len(text) >= 8:
            if depth < _NESTING and (rewritten := self._json(text, place, depth)) is not None:
                return rewritten
            if _MAY_NAME_A_VALUE.search(text):
                text = self._named_values(text, place, depth)
            for shape in SHAPES if len(text) >= SHORTEST_SHAPE else ():
                text = shape.sub(lambda match: self._met(match, "", Verdict.CERTAIN, place), text)
        return self.literal(text, place)

    def _json(self, text: str, place: Place, depth: int) -> str | None:
        if not (start := _JSON_START.match(text)):
            return None
        try:
            value = loads(text[start.end() :])
        except JsonError:
            return None
        walked = self.value(value, place, depth=depth + 1)
        # Untouched JSON keeps its bytes, unless a repeated member hid a secret from the parser.
        return text if walked == value and not self.conceals(text) else start[0] + dumps(walked)

    def _named_values(self, text: str, place: Place, depth: int) -> str:
        if _URL_OR_FORM.fullmatch(text):
            zone = Zone.LINK if place.zone in (Zone.ANSWER, Zone.LINK) else Zone.URL
            within = replace(place, zone=zone) if "?" in text or "://" in text else place
            return _PARAMETER.sub(lambda match: self._parameter(match, within, depth), text)
        text = _AUTHORIZATION_IN_TEXT.sub(lambda match: self._written_authorization(match, place), text)
        text = _COOKIES_IN_TEXT.sub(lambda match: self._written_cookies(match, place), text)
        for pattern in _DELIMITED:
            text = pattern.sub(lambda match: self._found(match, place), text)
        for pattern in _EMBEDDED:
            text = pattern.sub(lambda match: self._found(match, place, embedded=True), text)
        return text

    def _written_authorization(self, match: re.Match[str], place: Place) -> str:
        """Any word may be a scheme, so only the value tells a header from prose."""
        value = match["value"]
        is_basic = match["scheme"].lower() == "basic" and ":" in _decoded(value)
        if not (is_basic or is_random(value)):
            return match[0]
        return _with_value(match, self._authorization(match["name"], match, place))

    def _written_cookies(self, match: re.Match[str], place: Place) -> str:
        cookies = replace(place, zone=Zone.COOKIE)
        walked = _COOKIE.sub(lambda one: self._found(one, cookies, embedded=True), match["value"])
        return _with_value(match, walked)

    def _parameter(self, match: re.Match[str], place: Place, depth: int) -> str:
        raw = match["value"]
        value = raw if place.zone is Zone.COOKIE else unquote_plus(raw)
        if depth >= _NESTING:
            return match[0]
        if "+" in raw and is_random(unquote(raw)):  # base64 that nobody escaped
            value = unquote(raw)
        walked = self.named(unquote(match["name"]), value, place, depth + 1)
        return match[0] if walked == value else _with_value(match, quote(walked, errors="replace"))

    def _found(self, match: re.Match[str], place: Place, *, embedded: bool = False) -> str:
        name, value = match["name"], match["value"]
        if meaning_of(name) is Meaning.NONE:
            return match[0]
        # Scripts and prose are full of `token: "keyword"` and `password = form.password`.
        typed = place.zone is Zone.SENT and match[0][-1] in "\"'"
        if embedded and not typed and not (is_token(value) and re.search("[0-9]", value)):
            return match[0]
        if not (verdict := judge(name, value, place)) or (embedded and not typed and is_word(value)):
            return match[0]
        return self._met(match, name, verdict, place)

    def _met(self, match: re.Match[str], name: str, verdict: Verdict, place: Place) -> str:
        value = match["value"] if name else unquote(match["value"])
        replaced = value if is_stand_in(value) else self.credential(value, name, verdict, place)
        return match[0] if replaced == value else _with_value(match, replaced)


def _decoded(token: str) -> str:
    """The text that a token holds in base64, if any."""
    try:
        return base64.b64decode(token).decode()
    except ValueError:
        return ""


def _with_value(match: re.Match[str], value: str) -> str:
    start, end = match.span("value")
    return match.string[match.start() : start] + value + match.string[end : match.end()]

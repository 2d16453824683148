"""What the look of a value says about it, and the placeholders that stand in for credentials."""

from __future__ import annotations

import re

#: Credentials that announce themselves. A paging token in base64 also starts with `eyJ`, but has no dots.
_ISSUED = [
    r"eyJ[\w-]{8,}+\.(?:eyJ[\w-]++\.[\w-]*+|[\w-]*+(?:\.[\w-]{8,}+){3})",  # JWT, JWE
    r"(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    r"gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{22,}|gl(?:pat|sa|c|dt|rt)[-_][\w-]{20,}",
    r"xox[abeprs]-[A-Za-z0-9-]{10,}|xapp-\d-[A-Za-z0-9-]{10,}",
    r"[sr]k_(?:live|test)_[A-Za-z0-9]{10,}|whsec_[A-Za-z0-9]{16,}",
    r"sk-(?=[\w-]{0,40}[A-Za-z0-9]{16})(?=[\w-]{0,60}\d)[\w-]{20,}",
    r"AIza[\w-]{35}|ya29\.[\w-]{20,}|GOCSPX-[\w-]{20,}",
    r"SG\.[\w-]{16,}\.[\w-]{16,}|(?:npm|hf)_[A-Za-z0-9]{30,}|pypi-AgE[\w-]{30,}|hvs\.[\w-]{24,}",
    r"shp(?:at|ss|ca|pa)_[a-f0-9]{32}|do[por]_v1_[a-f0-9]{64}",
    r"\$2[abxy]\$\d\d\$[./A-Za-z0-9]{53}|\$argon2(?:id|i|d)\$[\w$=,+/]{30,}",
    r"pbkdf2_sha\d+\$\d+\$[\w$=+/]{20,}",
]
_WORD_START = r"(?<![\w-](?<!%[0-9A-F]{2})(?<!\\n))"
# No lookahead, which Python 3.11.2 misreads inside a possessive group.
_PEM_BODY = r"[\w\s+/=:,\\]*+(?:-[\w\s+/=:,\\]++)*"
#: In each pattern, the group `value` is the credential.
SHAPES = [
    re.compile(rf"{_WORD_START}(?P<value>{'|'.join(_ISSUED)})", re.A),
    re.compile(rf"(?P<value>-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----{_PEM_BODY}-----END [A-Z ]+-----)"),
    re.compile(r"Bearer (?=[\w.~+/-]{0,64}\d)(?P<value>[\w.~+/-]{12,}=*)", re.A),
    re.compile(r"://[^\s:/?#@\"'<>]*+:(?P<value>[^\s/?#\"'<>{}]{1,256})@(?=[\w\[])"),
    re.compile(r"://(?=[\w-]{0,64}\d)(?P<value>[\w-]{20,}+):?@"),
    re.compile(r"hooks\.slack\.com/services/\w+/\w+/(?P<value>\w{16,})"),
]
SHORTEST_SHAPE = 14

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.I)
_LONG_HEX = re.compile(r"[0-9a-f]{32,}", re.I)
_TOKEN = re.compile(r"[\w.~+/=:%|$!*@^#-]{8,}", re.A)
_CLASS_RUN = re.compile(r"[0-9]+|[a-z]+|[A-Z]+")
_PLACEHOLDER = re.compile(r"scrubbed(\d{4,9})|5c2bbed0(?:-0000-4000-8000-|0{12,})(\d{12})")
_STAND_IN = re.compile(
    r"\W*|[xX]+|.*(?:\*{3}|•{3}).*|\{\{.*\}\}|\$\{.*\}|\[(?:redacted|filtered).*\]|<?redacted>?"
    r"|true|false|null|none|undefined",
    re.I | re.S,
)


def is_stand_in(value: str) -> bool:
    """Whether a value is empty, masked, a template, or a placeholder already."""
    return bool(_STAND_IN.fullmatch(value) or _PLACEHOLDER.fullmatch(value))


def is_word(value: str) -> bool:
    """Whether a value could turn up by chance in ordinary data: one plain word, or a number."""
    plain = value.isalpha() and (value[1:].islower() or value.isupper()) and len(value) <= 14
    return plain or value.isdigit()


def is_token(value: str) -> bool:
    """Whether a value is long enough to be a token, and is neither a word nor an address."""
    return bool(_TOKEN.fullmatch(value)) and not (is_word(value) and len(value) < 11) and "://" not in value


def is_random(value: str) -> bool:
    """Whether a machine made the value: its digits and letters are well mixed."""
    if len(value) < 16 or not is_token(value):
        return False
    runs = _CLASS_RUN.findall(re.sub(r"[\W_]", "", value))
    return len(runs) >= 5 and any(run.isdigit() for run in runs)


def placeholder(value: str, number: int) -> str:
    """The stand-in for the `number`th credential. Nothing of the value can be computed from it.

    It needs no escaping anywhere, and falls under the template rule that the value fell under, so a
    credential in a path leaves the tools as they were.
    """
    if _UUID.fullmatch(value):
        return f"5c2bbed0-0000-4000-8000-{number:012}"
    if _LONG_HEX.fullmatch(value):
        return f"5c2bbed0{number:0{len(value) - 8}}"
    return f"scrubbed{number:04}"


def last_placeholder(text: str) -> int:
    """The highest number that an earlier scrub used in `text`, or 0."""
    return max((int(match[1] or match[2]) for match in _PLACEHOLDER.finditer(text)), default=0)

"""What the name of a header, parameter or member says about its value."""

from __future__ import annotations

import enum
import re
from functools import lru_cache


class Meaning(enum.Enum):
    PASSWORD = enum.auto()  # chosen by a person, so it may look like anything
    PIN = enum.auto()
    SECRET = enum.auto()  # the name means nothing else
    TOKEN = enum.auto()  # also a word of lexers, language models and ledgers
    SESSION = enum.auto()  # as often the id of a chat or of a lecture
    KEY = enum.auto()  # usually data: a credential only when random, and where credentials travel
    VAGUE = enum.auto()  # a credential only when random, and among credentials
    CURSOR = enum.auto()  # a paging token, whatever it looks like
    IDENTITY = enum.auto()
    NONE = enum.auto()


_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
#: First words of flags, such as `has_password`.
_FLAG = re.compile(r"is|has|can|show|use|allow|enabled?|requires?|needs?")
#: Last words that leave the meaning as it is, as in `password_confirmation`.
_FORM = re.compile(
    r"confirm(ation)?|again|repeat|new|old|hash(ed)?|digest|salt|encrypted|plain(text)?|raw|value|string"
)
_PAGING = (
    "page|paging|pagination|next|prev|previous|continuation|continue|cursor|skip|scroll|sync|delta|resume"
    "|resumption|start|starting|end|after|before|forward|backward|change|version|revision|concurrency|lock"
    "|idempotency|clientrequest"
)
_KEY_USES = (
    "api|app|application|access|auth|secret|private|session|signing|encryption|master|license|licence"
    "|subscription|consumer|account|admin|service|deploy|stream|recovery|functions"
)
#: Each pattern is matched against the end of the name's lower-case words, joined by `_`. The first wins.
_RULES = [
    (Meaning.CURSOR, rf"(^|_)({_PAGING})_?(page_?)?tokens?|pagetoken|cursor|bookmark|^next"),
    (Meaning.IDENTITY, r"(idempotency|socket|public|cache|surrogate|partition|routing|start|end)_?key"),
    (Meaning.PASSWORD, r"pass_?(words?|wd|phrase|code)|(^|_)(pwd?|secret_answer|security_answer)"),
    (Meaning.PASSWORD, r"^pass|(^|_)(user|admin|db|smtp|auth|new|old|current|confirm|login)_?pass"),
    (Meaning.PIN, r"(^|_)(pin|t?otp|cvv|cvc|(pin|t?otp|mfa|fa|verification|security)_?code)"),
    (Meaning.SECRET, rf"secrets?|({_KEY_USES})_?keys?|secret_key_base|authorization|bearer|jwt|[cx]srf"),
    (Meaning.SECRET, r"(access|refresh|id|auth|api|session|bearer|[cx]srf|private|security)_?tokens?"),
    (Meaning.SECRET, r"(recovery|backup|auth|authorization|device)_?codes?|code_verifier"),
    (Meaning.SECRET, r"saml_?response|client_assertion|(phpsess|jsession)id"),
    (Meaning.TOKEN, r"tokens?|credentials?|(^|_)(auth|authentication)"),
    (Meaning.SESSION, r"sess(ion)?(_?id)?|(^|_)(sid|sig|signature|hmac)"),
    (Meaning.KEY, r"(^|_)(key|ticket)|^code"),
    (Meaning.VAGUE, r"(^|_)(code|sha|value|raw|plain(text)?)"),
    (Meaning.IDENTITY, r"(^|_)([gu]?u?ids?|rev|revision|etag|hash|slug|login|role)|name"),
]
_PATTERNS = [(meaning, re.compile(f"(?:{pattern})$")) for meaning, pattern in _RULES]
_CREDENTIAL_ROUTE = re.compile(
    r"log[-_]?in|sign[-_]?in|\bo?auth(enticat\w+|orize|2)?\b|tokens?\b|api[-_]?keys?|credentials?", re.I
)


@lru_cache(maxsize=4096)
def meaning_of(name: str) -> Meaning:
    words = [word.lower() for word in _WORD.findall(name[-80:])]
    if len(words) > 1 and _FLAG.fullmatch(words[0]):
        return Meaning.NONE
    meaning = _meaning_of_words(words)
    while len(words) > 1 and _FORM.fullmatch(words.pop()):
        if (stem := _meaning_of_words(words)) in (Meaning.PASSWORD, Meaning.SECRET, Meaning.TOKEN):
            return stem
    return meaning


def _meaning_of_words(words: list[str]) -> Meaning:
    joined = "_".join(words)
    return next((meaning for meaning, pattern in _PATTERNS if pattern.search(joined)), Meaning.NONE)


def hands_out_credentials(method: str, path: str) -> bool:
    """Whether a route signs in or manages keys, so that a vaguely named value in it is suspect."""
    return bool(_CREDENTIAL_ROUTE.search(path)) or (method == "POST" and path.endswith("/session"))

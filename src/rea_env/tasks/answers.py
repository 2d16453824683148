"""Whether a reply in ordinary words gives one answer, and the right one."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import NamedTuple

from rea_env.jsonvalue import Json, text_of

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {word: n for n, word in enumerate(_SMALL.split())}
_WORDS |= {word: 20 + 10 * n for n, word in enumerate(_TENS.split())}
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")

# A value is whole when no letter or digit continues it, directly or across a mark as in `v1.3` or `a-3`.
_OPENS, _CLOSES = r"(?<!\w)(?<!\w[-.@/:+'])", r"(?!\w)(?![-.@/:+]\w)"
_NUMBER = re.compile(
    rf"{_OPENS}(?<!\.)(?:-?(?:(?:\d{{1,3}}(?:,\d{{3}})+|\d+)(?:\.\d+)?|\.\d+)(?:e[-+]?\d{{1,3}})?"
    rf"|(?:{_TENS.replace(' ', '|')})[- ](?:{'|'.join(_SMALL.split()[1:10])})|{'|'.join(_WORDS)}|none|no)"
    rf"{_CLOSES}(?! (?:hundred|thousand|million|billion|dozen)\b)"
)
_TRUTH = re.compile(r"\b(?:yes|true|no|false)\b")
_DATE = re.compile(rf"{_OPENS}\d{{4}}-\d\d-\d\d{_CLOSES}")
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_SPELLED_DATES = [
    re.compile(rf"\b{first} (?:of )?{second},? (?P<year>\d{{4}})\b")
    for first, second in ((_MONTH, _DAY), (_DAY, _MONTH))
]
_FINAL = re.compile(r"^[ \t*_#>-]*(?:final )?answer[*_]*:(.*\w.*)", re.IGNORECASE | re.MULTILINE)
_MARKS = str.maketrans({"‘": "'", "’": "'", "“": '"', "”": '"', "−": "-", "–": "-", "*": "", "`": ""})
_DOUBT_BEFORE = re.compile(
    r"(?:\b(?:not|or|nor|either|between|(?:more|less|fewer|greater) than|at least|at most)|n't|[<>≠])"
    r"[ \"'($]*$"
)
_DOUBT_AFTER = re.compile(r"[ \"'),]*(?:or|nor)\b")
_RANGE = re.compile(r"\+| ?(?:to|-|/) ?\d+(?![-\d])")
# Elsewhere "one" and "no" are as often "the one that" and "no idea" as they are numbers.
_BEFORE_A_COUNT = re.compile(r"(?:^|:|\b(?:is|are|was|were|has|only|just|exactly|found)|'s)[ \"']*$")
_FILLER = re.compile(r"(?:[\W_]|\band\b)*")
# How far before a value a word of doubt may start.
_REACH = 24
# A model that has run away must not hold up the server.
_LONGEST_REPLY = 10_000


class _Mention(NamedTuple):
    start: int
    end: int
    value: str | Decimal | bool


def normal(text: str) -> str:
    """Without the differences of case, spacing, quotation marks and Markdown emphasis."""
    return " ".join(unicodedata.normalize("NFKC", text).translate(_MARKS).casefold().split())


def spell(answer: Json) -> str:
    """The shortest right reply."""
    return ", ".join(map(spell, answer)) if type(answer) is list else text_of(answer)


def mistake_in(reply: str | None, answer: Json, question: str, others: Iterable[str]) -> str | None:
    """Why a reply does not give the answer, or None if it does. `others` are the wrong candidates."""
    if reply is None or not reply.strip():
        return "there is no answer"
    reply = (_FINAL.findall(reply) or [reply])[-1]
    if len(reply) > _LONGEST_REPLY + len(spell(answer)):
        return f"the answer is lost in more than {_LONGEST_REPLY} characters"
    text, asked = normal(reply), normal(question)
    expected = {_value(one) for one in (answer if type(answer) is list else [answer])}
    if any(type(value) is str and _DATE.fullmatch(value) for value in expected):
        text = _with_iso_dates(text)
    names = [value for value in expected if type(value) is str]
    # A name may hold another candidate or a number, so the longest reading of each place wins.
    quotes = [_phrase(quote) for quote in re.findall(r'"([^"]+)"', asked) if re.search(r"[^\W\d]", quote)]
    phrases = {*quotes, *names, *(map(_phrase, others) if names else ())}
    said = list(_mentions(text, expected, phrases))
    right = [mention for mention in said if mention.value in expected]
    if {mention.value for mention in right} != expected:
        return "the answer is not the expected one"
    given = {mention.value for mention in _mentions(asked, expected, phrases)}
    # A question may offer its answer among others, and then repeating it must not pass.
    if _is_bare_list(text, said) or not given.isdisjoint(names):
        given.clear()
    if any(mention.value not in expected | given for mention in said):
        return "the answer names other candidates as well"
    return "the answer is hedged or denied" if any(_is_doubted(text, each) for each in right) else None


def _phrase(text: str) -> str:
    """A reply may leave out the mark that ends a text."""
    return normal(text).rstrip(".!?") or normal(text)


def _value(answer: Json) -> str | Decimal | bool:
    if type(answer) is bool:
        return answer
    return _phrase(answer) if type(answer) is str else Decimal(str(answer))


def _mentions(text: str, expected: set[str | Decimal | bool], phrases: set[str]) -> Iterator[_Mention]:
    found = [
        _Mention(*match.span(), phrase)
        for phrase in phrases
        if phrase and phrase in text
        for match in re.finditer(_OPENS + re.escape(phrase) + _CLOSES, text)
    ]
    if any(type(value) is bool for value in expected):
        found += [_Mention(*match.span(), match[0] in ("yes", "true")) for match in _TRUTH.finditer(text)]
    if any(type(value) is Decimal for value in expected):
        found += _numbers(text)
    if any(type(value) is str and _DATE.fullmatch(value) for value in expected):
        found += [_Mention(*match.span(), match[0]) for match in _DATE.finditer(text)]
    reached = 0
    for mention in sorted(found, key=lambda each: (each.start, -each.end)):
        if mention.start >= reached:
            reached = mention.end
            yield mention


def _numbers(text: str) -> Iterator[_Mention]:
    for match in _NUMBER.finditer(text):
        if match[0] in ("one", "no") and not _BEFORE_A_COUNT.search(_lead(text, match.start())):
            continue
        words = re.findall("[a-z]{2,}", match[0])
        value = sum(_WORDS.get(word, 0) for word in words) if words else match[0].replace(",", "")
        yield _Mention(*match.span(), Decimal(value))


def _with_iso_dates(text: str) -> str:
    for pattern in _SPELLED_DATES:
        text = pattern.sub(
            lambda date: f"{date['year']}-{_MONTHS.index(date['month']) + 1:02}-{int(date['day']):02}", text
        )
    return text


def _is_bare_list(text: str, said: list[_Mention]) -> bool:
    edges = [0, *(edge for mention in said for edge in mention[:2]), len(text)]
    return all(
        _FILLER.fullmatch(text, start, end) for start, end in zip(edges[::2], edges[1::2], strict=True)
    )


def _lead(text: str, position: int) -> str:
    return text[max(position - _REACH, 0) : position]


def _is_doubted(text: str, mention: _Mention) -> bool:
    is_range = type(mention.value) is Decimal and _RANGE.match(text, mention.end)
    is_denied = _DOUBT_BEFORE.search(_lead(text, mention.start))
    return bool(is_range or is_denied or _DOUBT_AFTER.match(text, mention.end))

"""The operators on text. A search is a way to write a row's texts as one, and the parts to find in that."""

from __future__ import annotations

import fnmatch
import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import NamedTuple

from rea_env.errors import NotLearned
from rea_env.jsonvalue import Json
from rea_env.model.query import Operator

TEXTUAL: frozenset[Operator] = frozenset({
    "contains", "contains_case", "contains_plain", "prefix", "suffix", "like", "pattern", "regex",
    "regex_case", "words", "whole_words", "word_prefixes", "any_word",
})  # fmt: skip
_TOKEN = re.compile(r"\w+")
_REGEX_PART = re.compile(r"\\\W|\.[*+]?|.", re.S)
_PLAIN_LIKE = re.compile(r"([%*]?)([^%*_]+)([%*]?)")
#: It stands around each of a row's texts, so that no part is found across two.
_EDGE = "\0"


class Search(NamedTuple):
    written: Callable[[Sequence[Json]], str]
    parts: Sequence[str]
    #: One of the parts is enough.
    takes_any: bool = False


def unaccented(text: str) -> str:
    if text.isascii():
        return text.lower()
    parts = unicodedata.normalize("NFKD", text.casefold())
    return "".join(part for part in parts if not unicodedata.combining(part))


def _joined(values: Sequence[Json]) -> str:
    texts = [value for value in values if type(value) is str]
    return _EDGE + _EDGE.join(texts) + _EDGE if texts else ""


def _folded(values: Sequence[Json]) -> str:
    return _joined(values).casefold()


def _plain(values: Sequence[Json]) -> str:
    return unaccented(_joined(values))


def _tokens(values: Sequence[Json]) -> str:
    return f" {' '.join(_TOKEN.findall(_plain(values)))} "


def search_for(operator: Operator, text: str) -> Search | None:
    """None for a pattern that only `pattern_matcher` can test."""
    folded = text.casefold()
    if operator == "words":
        words = [phrase or word for phrase, word in re.findall(r'"([^"]+)"|(\S+)', folded)]
        return Search(_folded, words)
    if operator in ("whole_words", "word_prefixes", "any_word"):
        ending = " " if operator == "whole_words" else ""
        words = [f" {token}{ending}" for token in _TOKEN.findall(unaccented(text))]
        return Search(_tokens, words, operator == "any_word")
    if operator == "contains_case":
        return Search(_joined, [text or _EDGE])
    if operator == "contains_plain":
        return Search(_plain, [unaccented(text) or _EDGE])
    if operator == "contains" or (operator == "pattern" and "%" not in text and "*" not in text):
        return Search(_folded, [folded or _EDGE])
    if operator in ("prefix", "suffix"):
        return Search(_folded, [_EDGE + folded if operator == "prefix" else folded + _EDGE])
    if operator in ("like", "pattern") and (like := _PLAIN_LIKE.fullmatch(folded)):
        return Search(_folded, [("" if like[1] else _EDGE) + like[2] + ("" if like[3] else _EDGE)])
    return None


def pattern_matcher(operator: Operator, text: str) -> Callable[[str], object]:
    """A test of one text against a regular expression or a pattern as `LIKE` has them."""
    if operator in ("regex", "regex_case"):
        return _regex_matcher(text, operator == "regex")
    like = _literal_glob(text.casefold().replace("*", "%")).replace("%", "*").replace("_", "?")
    match = _glob_matcher([like], False)
    return lambda value: match(value.casefold())


def _unquoted_regex(text: str) -> str:
    """Clients put literal text between `\\Q` and `\\E`."""
    first, *quotes = text.split("\\Q")
    parts = (quote.partition("\\E") for quote in quotes)
    return first + "".join(re.sub(r"\W", r"\\\g<0>", literal) + rest for literal, _, rest in parts)


def _regex_matcher(text: str, fold: bool) -> Callable[[str], object]:
    if len(text) > 2 and text[0] == "/" and text.endswith(("/", "/i")):
        text, fold = text[1 : text.rindex("/")], fold or text.endswith("i")
    fold = fold or text.startswith("(?i)")
    return _glob_matcher(_globs_of_regex(text.removeprefix("(?i)")), fold)


def _glob_matcher(globs: Sequence[str], fold: bool) -> Callable[[str], object]:
    pattern = re.compile("|".join(map(fnmatch.translate, globs)), re.I if fold else 0)
    # The module's cache would keep a caller's text for longer than the caller's episode.
    re.purge()
    return pattern.match


def _globs_of_regex(text: str) -> list[str]:
    """Only the regular expressions that are globs: others could take exponential time on a caller's word."""
    globs = []
    for branch in _unquoted_regex(text).split("|"):
        glob = "" if branch.startswith("^") else "*"
        for part in _REGEX_PART.findall(branch.removeprefix("^").removesuffix("$")):
            if part in "\\[](){}*+?^$":
                raise NotLearned(
                    "This regular expression is not simulated",
                    "Use only literal text, ^, $, |, . and .* in it.",
                )
            glob += {".": "?", ".*": "*", ".+": "?*"}.get(part) or _literal_glob(part[-1])
        globs.append(glob if branch.endswith("$") else glob + "*")
    return globs


def _literal_glob(text: str) -> str:
    return re.sub(r"[*?\[]", r"[\g<0>]", text)

"""English words inside names: splitting them, and their singular and plural."""

from __future__ import annotations

import re
from functools import lru_cache

import inflection

_WORD = re.compile(r"[A-Z]+(?![a-z])[0-9]*|[A-Z]?[a-z]+[0-9]*|[0-9]+")
#: Words that APIs use as singular, though the inflector finds a plural's ending in them.
_SINGULAR = re.compile(r"(?:(?<!men)(?<!sk)(?<!cp)(?<!gp)us|ss|[sx]is|a|\bsms|\bdns|canvas|alias)$", re.I)
#: Plurals that only add `s`, though they end like `cities`, `knives` or `boxes`.
_ADDS_S = re.compile(r"(?:cookie|drive|wave|curve|valve|serve|cache|niche|base|\bmenu|\bsku|\btie)s$", re.I)


def split_words(name: str) -> list[str]:
    """The lower-case words of a name in any style: `getAllTasks`, `get-all_tasks`."""
    return [word.lower() for word in _WORD.findall(name)]


@lru_cache(maxsize=8192)
def singular(noun: str) -> str:
    """`movie`, `person` and `work pool`, of their plurals or of themselves."""
    if _ADDS_S.search(noun):
        return noun[:-1]
    if noun.endswith(("nuses", "puses", "taxes")):
        return noun[:-2]
    return noun if _SINGULAR.search(noun) else inflection.singularize(noun)


@lru_cache(maxsize=8192)
def plural(noun: str) -> str:
    """`categories` of `category`, and `children` of `child`. A plural stays as it is."""
    return inflection.pluralize(noun)


def is_plural(word: str) -> bool:
    """True for `issues` and `people`, false for `status` and `data`."""
    return singular(word) != word


@lru_cache(maxsize=8192)
def noun_of(name: str) -> str:
    """One spelling for `work_pools`, `WorkPool` and `work-pools`. It is for comparing, not for showing.

    Going through the plural gives both numbers the same spelling even where the inflector errs.
    """
    *first, last = split_words(name) or [""]
    return "".join([*first, singular(plural(singular(last)))]).removesuffix("e")


def regular_singular(word: str) -> str:
    """The singular by suffix alone, `indexe` of `indexes`. Argument names hold it, so it must not improve."""
    if word.endswith("ies"):
        return word[:-3] + "y"
    return word if word.endswith("ss") else word.removesuffix("s")


def regular_plural(noun: str) -> str:
    """The plural by suffix alone, `childs` of `child`. Saved states hold it, so it must not improve."""
    if noun.endswith("person"):
        return noun.removesuffix("person") + "people"
    if re.search(r"[^aeiou]y$", noun):
        return noun[:-1] + "ies"
    return noun + ("es" if noun.endswith(("s", "x", "ch", "sh")) else "s")

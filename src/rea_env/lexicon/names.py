"""What the name of a member, a parameter or a route suggests."""

from __future__ import annotations

from collections.abc import Set
from functools import lru_cache

from rea_env.jsonvalue import Path
from rea_env.lexicon.nouns import noun_of, singular, split_words
from rea_env.lexicon.vocabulary import COUNTERS, ID_WORDS, IDS, NATURAL_KEYS, NUMBERING, PEOPLE

# Shorter stems end other words by chance.
_SHORTEST_STEM = 3


@lru_cache(maxsize=8192)
def words(name: str | int) -> tuple[str, ...]:
    """`("label", "ids")` of `labelIDs` or `label_ids`."""
    return tuple(split_words(str(name).replace("IDs", "Ids")))


def says(name: str | int, vocabulary: Set[str]) -> bool:
    """Whether a name has one of some words, as `bulkDelete` has of DELETING."""
    return not vocabulary.isdisjoint(words(name))


@lru_cache(maxsize=8192)
def plain(name: str | int) -> str:
    """One spelling for `dueDate`, `due_date` and `due-date`."""
    return "".join(words(name)) or str(name)


@lru_cache(maxsize=8192)
def stem(name: str | int) -> str:
    """The noun in a name: `personId`, `personids` and `people` share one."""
    *first, last = [word for word in words(name) if word not in ID_WORDS] or [""]
    bare = singular(last).removesuffix("id")
    return noun_of(" ".join([*first, bare if len(bare) >= _SHORTEST_STEM else last]))


@lru_cache(maxsize=8192)
def last_name(path: Path) -> str:
    """`tags` of `("post", "tags", 0)`."""
    return next((step for step in reversed(path) if type(step) is str and step != "*"), "")


@lru_cache(maxsize=8192)
def is_id(name: str | int) -> bool:
    """True for `id` and `_id`, false for `author_id`."""
    return plain(name) in IDS


@lru_cache(maxsize=8192)
def key_rank(name: str | int) -> int | None:
    """How much a member sounds like an identity: `id`, then `run_id`, then `slug`. None for `price`."""
    text = plain(name)
    if text in IDS:
        return IDS.index(text)
    if text.endswith("id"):
        return len(IDS) + text.endswith("uuid")
    return len(IDS) + 2 + NATURAL_KEYS.index(text) if text in NATURAL_KEYS else None


def may_identify(name: str | int) -> bool:
    """True for what sounds like a key, and for `order_no`, though also for `postal_code`."""
    return key_rank(name) is not None or not NUMBERING.isdisjoint(words(name)[-1:])


def is_key_of(name: str | int, noun: str) -> bool:
    """True for `order_no` and `orderId`, of an order."""
    *first, last = words(name) or [""]
    return last in ID_WORDS | NUMBERING and bool(first) and noun_of(" ".join(first)) == noun_of(noun)


def names_a_reference(name: str | int) -> bool:
    """True for `author_id` and `projectKey`."""
    return plain(name).endswith(("id", "ids", "pk", "key"))


@lru_cache(maxsize=16384)
def alike(left: str | int, right: str | int) -> bool:
    """Whether two names could mean one field: `new_name` and `name`, `label_ids` and `labels`."""
    if plain(left) == plain(right):
        return True
    one, other = sorted((stem(left), stem(right)), key=len)
    return len(one) >= _SHORTEST_STEM and (other.endswith(one) or other.startswith(one))


@lru_cache(maxsize=16384)
def refers_to(name: str | int, noun: str) -> bool:
    """Whether a member may hold an entity called `noun`, as `billing_customer_id` may a customer."""
    one, other = sorted((stem(name), stem(noun)), key=len)
    if len(one) >= _SHORTEST_STEM and other.endswith(one):
        return True
    return stem(noun) in ("user", "account") and says(name, PEOPLE)


def is_counter(name: str) -> bool:
    """True for `version` and `like_count`."""
    return says(name, COUNTERS)

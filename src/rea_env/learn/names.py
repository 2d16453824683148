"""What names suggest. They rank candidates; evidence accepts one."""

from __future__ import annotations

from functools import lru_cache

from rea_env.jsonvalue import Path
from rea_env.manifest.segments import noun_of, words_of

_IDS = ("id", "uid", "uuid", "guid", "pk", "gid", "objectid", "documentid", "sysid")
_NATURAL_KEYS = (
    "key",
    "slug",
    "name",
    "code",
    "login",
    "username",
    "identifier",
    "number",
    "email",
    "title",
    "self",
    "url",
    "uri",
    "href",
    "fingerprint",
    "sha",
    "sku",
    "isbn",
)
_ID_WORDS = frozenset({"id", "ids", "uid", "uids", "uuid", "uuids", "guid", "pk", "key", "keys"})
_PEOPLE = frozenset({"author", "owner", "creator", "assignee", "reporter", "by", "assigned", "member"})
_COUNTERS = frozenset({"version", "revision", "rev", "count", "generation", "seq", "votes", "likes"})
CREATING = frozenset({"create", "add", "new", "insert", "send", "register", "copy", "duplicate", "clone"})
UPDATING = frozenset({"update", "edit", "modify", "patch", "save", "upsert", "replace", "write"})
READING = frozenset({"read", "show", "view", "load", "browse", "select", "me", "details"})
DELETING = frozenset({"delete", "remove", "destroy", "del", "purge", "trash", "drop", "erase", "unlink"})


@lru_cache(maxsize=8192)
def words(name: str | int) -> tuple[str, ...]:
    return tuple(words_of(str(name).replace("IDs", "Ids")))


@lru_cache(maxsize=8192)
def plain(name: str | int) -> str:
    """One spelling for `dueDate`, `due_date` and `due-date`."""
    return "".join(words(name)) or str(name)


@lru_cache(maxsize=8192)
def stem(name: str | int) -> str:
    """The noun in a name: `authorId`, `author_ids` and `authors` share one."""
    parts = [word for word in words(name) if word not in _ID_WORDS]
    text = "_".join(parts)
    return noun_of(text[:-3] if text.endswith("ids") and len(text) > 6 else text.removesuffix("id") or text)


@lru_cache(maxsize=8192)
def last_name(path: Path) -> str:
    return next((step for step in reversed(path) if type(step) is str and step != "*"), "")


@lru_cache(maxsize=8192)
def is_id(name: str | int) -> bool:
    return plain(name) in _IDS


@lru_cache(maxsize=8192)
def key_rank(name: str | int) -> int | None:
    """How much a member sounds like an identity: lower is more so, None not at all."""
    text = plain(name)
    if text in _IDS:
        return _IDS.index(text)
    if text.endswith(("id", "uuid")):
        return len(_IDS) + text.endswith("uuid")
    return len(_IDS) + 2 + _NATURAL_KEYS.index(text) if text in _NATURAL_KEYS else None


def names_a_reference(name: str | int) -> bool:
    return plain(name).endswith(("id", "ids", "pk", "key"))


@lru_cache(maxsize=16384)
def alike(left: str | int, right: str | int) -> bool:
    """Whether two names could be one thing's: `new_name` and `name`, `label_ids` and `labels`."""
    if plain(left) == plain(right):
        return True
    one, other = sorted((stem(left), stem(right)), key=len)
    return len(one) >= 3 and (other.endswith(one) or other.startswith(one))


def refers_to(name: str | int, noun: str) -> bool:
    """Whether a member's name suggests that it holds an entity called `noun`."""
    own, wanted = stem(name), stem(noun)
    if len(own) >= 3 and len(wanted) >= 3 and (own.endswith(wanted) or wanted.endswith(own)):
        return True
    return wanted in ("user", "account") and not _PEOPLE.isdisjoint(words(name))


def is_counter(name: str) -> bool:
    """A version that rose when a flag was set does not fall when the flag is cleared."""
    return not _COUNTERS.isdisjoint(words(name))

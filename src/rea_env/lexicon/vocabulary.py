"""The words that APIs use for each idea, in lower case."""

from __future__ import annotations


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Identity. In the two tuples, an earlier word is the likelier key.
IDS = ("id", "uid", "uuid", "guid", "pk", "gid", "objectid", "documentid", "sysid")
NATURAL_KEYS = (
    *("key", "slug", "name", "code", "login", "username", "identifier", "number", "email", "title"),
    *("self", "url", "uri", "href", "fingerprint", "sha", "sku", "isbn"),
)
ID_WORDS = _words("id ids uid uids uuid uuids guid pk key keys")

# What a tool does.
CREATING = _words("create add new insert send register copy duplicate clone")
UPDATING = _words("update edit modify patch save upsert replace write")
DELETING = _words("delete remove destroy del purge trash drop erase unlink")
READING = _words("read show view load browse select me details")

# What a field holds.
PEOPLE = _words("author owner creator assignee reporter by assigned member")
REVISIONS = _words("etag rev revision version")
COUNTERS = _words("version revision rev count generation seq votes likes")

# The parts of an answer.
TOTALS = _words("total count")
PAGE_SIZES = _words("limit per size top")
#: Members that mark an element's place or type, and say nothing of its own.
WRAPPING = _words("cursor typename score index type kind")
#: Members of an envelope that hold the entity.
CONTENT = _words("result data item record entity resource")
#: Members of an entity that hold its fields.
STRUCTURAL = _words("attributes fields spec relationships")
#: Words of routes and envelopes that name no type.
NOT_NOUNS = (CREATING | UPDATING | DELETING) | _words(
    "read show load all me search filter list get query find count current by api "
    "edges node nodes data result results items rows docs records"
)

# Parameters that change which members show.
SELECTING = _words("fields keys field select output columns projection attributes only")
INCLUDING = SELECTING | _words("include expand embed with populate context view full detail verbose depth")
SHORTENING = _words("brief simple summary compact minimal omit exclude view context")

# How people speak of an entity. In the tuples, an earlier name is the likelier one.
#: Fields by which people know it: a title, else a code, else an account.
TITLES = ("title", "name", "subject", "display name", "full name", "label", "summary")
CODES = ("reference", "code", "number", "sku", "slug", "identifier", "isbn", "address", "hostname")
ACCOUNTS = ("login", "username", "email")
#: Fields that hold the number which people use in place of the id.
NUMBERS = ("number", "iid")
#: Nouns for a person, and for what an entity is in rather than has.
PERSONS = _words(
    "user author owner customer client member person contact employee subscriber student teacher patient"
)
PLACES = _words("project category milestone queue repo repository experiment folder group")
#: Members that nobody says when naming a field inside them.
UNSAID = _words("info data attributes fields properties rendered raw node value")

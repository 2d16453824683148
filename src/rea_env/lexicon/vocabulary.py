"""The words that APIs use for each idea, in lower case."""

from __future__ import annotations


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Identity. In the two tuples, an earlier word is the likelier key.
IDS = ("id", "uid", "uuid", "guid", "pk", "gid", "objectid", "documentid", "sysid")
NATURAL_KEYS = (
    *("key", "slug", "name", "code", "login", "username", "identifier", "number", "email", "title"),
    *("self", "url", "uri", "href", "fingerprint", "sha", "sku", "isbn"),
)
ID_WORDS = word_set("id ids uid uids uuid uuids guid pk key keys")
NUMBERING = word_set("no nr num number code ref reference")

# What a tool does.
CREATING = word_set("create add new insert send register copy duplicate clone")
UPDATING = word_set("update edit modify patch save upsert replace write")
DELETING = word_set("delete remove destroy del purge trash drop erase unlink")
READING = word_set("read show view load browse select me details")

# What a field holds.
PEOPLE = word_set("author owner creator assignee reporter by assigned member")
REVISIONS = word_set("etag rev revision version")
COUNTERS = word_set("version revision rev count generation seq votes likes")

# The parts of an answer.
TOTALS = word_set("total count")
#: The last word of a member that says how a call went, where its HTTP status does not.
OUTCOMES = word_set("code errcode errno ret status")
#: Members that mark an element's place or type, and say nothing of its own.
WRAPPING = word_set("cursor typename score index type kind")
#: Words of a member that says which type an object is of.
TYPES = word_set("type typename kind object class model entity resource")
#: Members of an envelope that hold the entity.
CONTENT = word_set("result data item record entity resource response payload")
#: Members of an entity that hold its fields.
STRUCTURAL = word_set("attributes fields spec relationships")
#: Words of routes and envelopes that name no type.
NOT_NOUNS = (CREATING | UPDATING | DELETING) | word_set(
    "read show load all me search filter list get query find count current by api "
    "edges node nodes data result results items rows docs records"
)
#: Last words of a route that only say how it lists.
LISTINGS = word_set("page paged paging paginate paginated simple options select dropdown tree table")

# Words of requests.
SORTING = ("sort", "order", "desc")
#: The last word of a route that answers with the caller.
ONESELF = word_set("me current")

# Parameters that change which members show.
SELECTING = word_set("fields keys field select output columns projection attributes only")
INCLUDING = SELECTING | word_set("include expand embed with populate context view full detail verbose depth")
SHORTENING = word_set("brief simple summary compact minimal omit exclude view context")

# How people speak of an entity. In the tuples, an earlier name is the likelier one.
#: Fields by which people know it: a title, else a code, else an account.
TITLES = ("title", "name", "subject", "display name", "full name", "label", "summary", "nickname")
CODES = ("reference", "code", "number", "sku", "slug", "identifier", "isbn", "address", "hostname")
ACCOUNTS = ("login", "username", "email")
#: Fields that hold the number which people use in place of the id.
NUMBERS = ("number", "iid")
#: Nouns for a person, and for what an entity is in rather than has.
PERSONS = word_set(
    "user author owner customer client member person contact employee subscriber student teacher patient "
    "applicant attendee candidate doctor driver engineer guest instructor learner manager nurse passenger "
    "player recruiter resident technician tutor vet volunteer"
)
PLACES = word_set("project category milestone queue repo repository experiment folder group")
#: Members that nobody says when naming a field inside them.
UNSAID = word_set("info data attributes fields properties rendered raw node value")

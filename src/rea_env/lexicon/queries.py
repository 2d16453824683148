"""The words by which lists name their fields, parameters and envelopes. They suggest; recordings decide."""

from __future__ import annotations

import re

from rea_env.lexicon.vocabulary import word_set

# Names of fields.
#: The members by which an embedded entity is named, likeliest first.
NAMING = ("id", "slug", "name", "key", "login", "username", "uid", "code", "title", "value", "rendered")
ALL_WORDS = word_set("all any * both everything")
#: Parameters and members that hold conditions without naming a field.
FILTER_WORDS = word_set("filter filters where selector query q criteria conditions search s")
FIELD_HOLDERS = word_set("attribute attr info data field property payload node doc metadata spec source body")
#: The members that hold the value of a typed object, as in `{"__type": "Date", "iso": …}`.
TYPED_VALUES = word_set("objectid oid iso date second numberlong numberdecimal")
FILLERS = word_set("at on date time timestamp is id utc gmt by last")
TIME_SYNONYMS = {
    **dict.fromkeys(("creation", "create", "added", "inserted"), "created"),
    **dict.fromkeys(("update", "modified", "changed", "edited"), "updated"),
}
PROSE_WORDS = (
    "name", "title", "subject", "description", "body", "content", "text", "summary", "note", "comment",
    "mail", "login",
)  # fmt: skip
TITLES = frozenset({"title", "name", "subject"})

# States of rows.
HIDING = word_set(
    "delete deleted archive archived closed trash trashed remove removed "
    "hidden disabled locked inactive spam done"
)
STATES = HIDING | word_set("status state stage lifecycle active enabled open published visible visibility")
TIMELY = word_set("overdue late past previous expired upcoming future scheduled current valid")
HIDDEN_STATES = (
    "deleted",
    "archived",
    "trash",
    "trashed",
    "removed",
    "hidden",
    "spam",
    "closed",
    "inactive",
)
STATE_FIELDS = frozenset({"status", "state", "stage", "lifecycle", "visibility"})
ENUMERATIONS = STATE_FIELDS | word_set("priority severity urgency level tier grade phase role kind type")

# Words that suggest each other.
BOUNDS = [
    ("after", "before"), ("min", "max"), ("minimum", "maximum"), ("from", "to"), ("since", "until"),
    ("start", "end"), ("newer", "older"), ("above", "below"),
]  # fmt: skip
OPPOSITES = [
    ("open", "closed"), ("opened", "closed"), ("active", "archived"), ("enabled", "disabled"),
    ("public", "private"), ("true", "false"), ("yes", "no"), ("1", "0"),
]  # fmt: skip
NEGATIONS = ("un", "in", "not_")

# Orders.
SORT_NAME_COSTS = [
    (word_set("position order sort rank weight index sequence number pinned"), 1.5),
    (word_set("name title"), 2.0),
    (word_set("status state priority key slug login username label email"), 3.0),
]
CHANGED = word_set("updated update modified")
SORT_CLOCK_COSTS = [(word_set("created creation added inserted"), 1.0), (CHANGED, 2.8)]
#: Sort names that are not fields: what they sort by, and whether descending.
SORT_SYNONYMS: dict[str, tuple[tuple[str, ...], bool]] = {
    **dict.fromkeys(("newest", "latest", "recent", "new"), (("created", "id"), True)),
    **dict.fromkeys(("oldest", "earliest", "old"), (("created", "id"), False)),
    **dict.fromkeys(("alpha", "alphabetical", "alphabetically", "name", "title"), (("name", "title"), False)),
}

# Names of parameters, as letters and digits in lower case.
SIZE = re.compile(
    r"\w*(limit|perpage|pagesize|pagelen(gth)?|batchsize)|b?size|count|top|take|first|rows|n|num|length|per|items|amount"
    r"|max(results|items|count|records|rows|keys|entries)?"
)
PAGE = re.compile(r"(current)?page(number|num|no|index|d)?|p|number|current")
OFFSET = re.compile(r"\w*offset|skip(count)?|b?start(index|at|row|position)?|from|first(result)?|index")
CURSOR = re.compile(
    r"\w*(cursor|bookmark|marker)|\w*(page|next|skip|continuation|paging)token|token|continue"
)
AFTER = re.compile(r"(start|starting|page)?after(id)?|next|since|from|start(key)?|offset")
BEFORE = re.compile(r"(end|ending|page)?before(id)?")
SORT = re.compile(
    r"(sort|order)(ing|s|ers?|ed)?(by)?(fields?|keys?|col|column|on|order|dir|direction|type|mode|property)?"
    r"|dir|direction"
)
SEARCH = re.compile(
    r"q|s|qs|find|filter|text|term|keywords?|\w*(search|query)(text|term|string|value|for)?|fulltext"
)
#: Parameters that hold what people type into a search box.
SEARCH_BOXES = ("q", "s", "query", "search")
#: Parameters that shape an answer, or address the server, and leave the list alone.
SHAPING = re.compile(
    r"(include|expand|embed|populate|with|append|select|fields?|format|meta|extra|depth|pretty|callback)\w*"
    r"|locale|lang|language|context|view|t|ts|timestamp|nonce|cachebuster|v|(api)?version|apikey|(access)?token"
    r"|auth|jsonrpc|(skip)?(count|total)|options|mode|timezone|tz|"
)
SELECTS = re.compile(
    r"(include|only|select|return)?(fields?|keys|columns|cols?|attributes|attrs|properties|props)(toretrieve|list)?"
    r"|select|projection|only|output|fl|source|(read|field)mask"
)
OMITS = re.compile(r"(omit|exclude|except|without|no)(fields?|keys|cols?|columns|attributes)?")

# Names of the members around a list.
TOTAL = re.compile(
    r"\w*total(count|items|results|elements|records|rows|hits|docs|size|entries|objects)?"
    r"|(odata)?count|(num)?found|nbhits"
)
SIZE_ECHO = re.compile(r"x?(\w*(limit|perpage|pagesize)|maxresults|maxsize)")
BACKWARD = re.compile(r"prev|start|before|first|self|current")
COUNTING_CURSOR = re.compile(r"offset|connection|skip|index|position|start", re.I)
PAGING_HEADER = re.compile(
    r"(?!.*(rate|accept|access-control)).*(total|count|pag|next|prev|range|offset|limit|cursor|more)"
)
_LEAD = r"(x|has|is|odata)?"
_TAIL = r"(pages?|offset|start|index|cursor|token|marker|key|url|uri|link|number|num|results|items|rows|id)*"
_ONWARD = "next next_if_full after_last_row stop after_page"
#: The quantities that a name suggests. The first pattern that matches it counts.
QUANTITY_NAMES = [
    (re.compile(pattern), quantities.split())
    for pattern, quantities in [
        (r"\w*(totalpages?|pages?count|pages?total|num(berof)?pages|nbpages)", "pages pages_or_one"),
        (r"pages", "pages_or_one pages"),
        (r"\w*(filter|filtered|match|matched|matching)(count|total)?", "total"),
        (rf"{_LEAD}(next|more|continue|continuation|truncated){_TAIL}|after|since|bookmark", _ONWARD),
        (rf"{_LEAD}prev(ious)?{_TAIL}", "previous"),
        (r"(start|first)(cursor|id)|before|from", "after_first_row start"),
        (r"(end|last)(cursor|id)|to", "after_last_row stop"),
        (r"\w*(cursor|token)", _ONWARD),
        (rf"{_LEAD}first{_TAIL}", "first first_if_previous first_if_paged previous"),
        (rf"{_LEAD}last{_TAIL}", "last last_if_next last_if_paged next"),
        (r"self|current(url|link)?", "as_sent start"),
        (r"x?(current)?page(number|num|no|index)?|number|index|\w*offset|skip|start(index|at)?", "start"),
        (r"pagingcounter", "start"),
        (SIZE_ECHO.pattern, "size listed size_or_listed"),
        (r"size|length|numberofelements|results|returned", "listed size size_or_listed total"),
        (r"\w*remaining\w*", "remaining"),
        (r"empty", "any_listed"),
        (r"(un)?sorted", "sorted"),
        (TOTAL.pattern + r"|\w*(count|total)\w*|\w*range", "total listed all total_from_start"),
    ]
]
LINK_MEMBERS = ("href", "url", "uri", "link", "page", "offset", "cursor", "after", "path", "number")
ROW_NUMBERS = ("offset", "skip", "start", "from", "to")

# Routes that count.
COUNTING = frozenset({"count", "total", "size", "num", "number", "length", "aggregate"})
SUMMARIZING = frozenset({"counts", "counter", "counters", "stat", "stats", "statistics", "summary", "facets"})

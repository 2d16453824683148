"""An invented collection, and recorded calls on it whose answers plain Python works out."""

from collections.abc import Callable
from dataclasses import dataclass, field
from urllib.parse import parse_qs

from rea_env.jsonvalue import ABSENT, dig, put
from rea_env.learn.query import Example, learn_query
from rea_env.runtime.query import Table, decorate, projections, select

AUTHORS = {
    1: {"id": 1, "name": "Maren Holt", "country": "Norway"},
    2: {"id": 2, "name": "Ade Okoro", "country": "Ghana"},
    3: {"id": 3, "name": "Lise Varda", "country": "Norway"},
}
LINKS = {("author_id",): lambda value: AUTHORS.get(value, ABSENT)}

_COLUMNS = ("title", "summary", "status", "price", "year", "author_id", "tags", "featured", "rating")
_BOOKS = [
    ("The Salt Harbour", "A drowned bell rings", "published", 12.5, 1998, 1, ["sea", "crime"], True, 4),
    ("Copper Sky", "Miners on a far moon", "draft", 21, 2019, 2, ["space"], False, None),
    ("Winter Garden", "Roots under the snow", "published", 9, 2011, 3, ["plants"], False, 5),
    ("Harbour Lights", "The keeper's last year", "archived", 15, 2003, 1, ["sea"], False, 2),
    ("A Quiet River", "From spring to harbour", "published", 7.25, 2015, 2, ["sea", "travel"], True, 3),
    ("Night Trains", "Sleepers across Europe", "draft", 18, 2021, 3, ["travel"], False, None),
    ("Moon Almanac", "When to sow a garden", "published", 11, 2008, 1, ["plants", "space"], False, 4),
    ("Zinc and Bone", "A body in the river", "published", 30, 2017, 2, ["crime"], True, 1),
    ("Bell Tower", "Who rang at night", "archived", 5, 1987, 3, ["crime"], False, 3),
    ("Glass Orchard", "Pears in winter", "published", 24, 2023, 1, ["plants"], False, 5),
    ("Slow Ferries", "Islands without a plan", "draft", 14, 2013, 2, ["sea", "travel"], True, None),
    ("Dust Road", "Nine weeks on foot", "published", 16.5, 2001, 3, [], False, 2),
]
BOOKS = [
    {"id": id, **dict(zip(_COLUMNS, book, strict=True)), "created_at": f"2024-03-{2 * id:02}T10:00:00Z"}
    for id, book in enumerate(_BOOKS, 1)
]


@dataclass
class Ask:
    """A call (a query string or a body), and what the application does with it."""

    request: object
    where: Callable = lambda book: True
    #: Field names, a descending one after a `-`.
    by: str = ""
    start: int = 0
    size: int | None = None
    show: Callable = lambda book: book
    rows: list = field(default_factory=lambda: BOOKS)

    @property
    def sent(self):
        if not isinstance(self.request, str):
            return {"body": self.request}
        query = parse_qs(self.request.replace("+", "%2B"), keep_blank_values=True)
        return {"query": {name: values[0] if len(values) == 1 else values for name, values in query.items()}}


@dataclass
class Shown:
    """What an envelope is made from."""

    ask: Ask
    items: list
    total: int
    start: int
    size: int | None

    @property
    def stop(self):
        return self.start + len(self.items)

    @property
    def more(self):
        return self.stop < self.total

    @property
    def page(self):
        return self.start // self.size + 1

    @property
    def pages(self):
        return -(-self.total // self.size)


@dataclass
class Application:
    envelope: Callable = lambda shown: shown.items
    list_path: tuple = ()
    entity_path: tuple = ()
    headers: Callable = lambda shown: {}
    by: str = ""
    size: int | None = None

    def example(self, ask, ordinal=0):
        matched = [book for book in ask.rows if ask.where(book)]
        for name in reversed((ask.by or self.by).split()):
            matched.sort(key=lambda book: book[name.lstrip("-")] or 0, reverse=name[0] == "-")
        size = ask.size or self.size
        books = matched[ask.start :][:size]
        shown = Shown(ask, [ask.show(book) for book in books], len(matched), ask.start, size)
        listed = [ask.rows.index(book) for book in books]
        headers = [(name, str(value)) for name, value in self.headers(shown).items() if value is not None]
        body = self.envelope(shown)
        return Example(
            ordinal, ask.sent, ask.rows, LINKS, listed, body, self.list_path, self.entity_path, headers
        )

    def learn(self, *asks):
        examples = [self.example(ask, ordinal) for ordinal, ask in enumerate(asks)]
        return learn_query(examples, identity=("id",), ignored=frozenset())

    def answer(self, query, ask):
        """What the query answers, starting from the envelope of another call."""
        page = select(query, ask.sent, Table(ask.rows, LINKS))
        entities = [project(query, ask.sent, ask.rows[index], LINKS) for index in page.listed]
        elements = [put({}, self.entity_path, entity) for entity in entities]
        body = put(self.example(Ask("")).body, self.list_path, elements)
        body, headers = decorate(query, page, ask.sent, body)
        return body, dict(headers)

    def check(self, query, *asks):
        for ask in asks:
            expected = self.example(ask)
            body, headers = self.answer(query, ask)
            assert dig(body, self.list_path) == dig(expected.body, self.list_path), ask.request
            assert (body, headers) == (expected.body, dict(expected.headers)), ask.request


def project(query, sent, shown, links):
    for projection in projections(query, sent):
        shown = projection(shown, links)
    return shown


def listed_ids(query, request, rows=BOOKS):
    return [rows[index]["id"] for index in select(query, Ask(request).sent, Table(rows, LINKS)).listed]


def doubts(query, request, rows=BOOKS):
    return select(query, Ask(request).sent, Table(rows, LINKS)).approximate


def equal(name, *values):
    return lambda book: book[name] in values


def above(name, bound):
    return lambda book: book[name] is not None and book[name] > bound


def below(name, bound):
    return lambda book: book[name] is not None and book[name] < bound


def tagged(tag):
    return lambda book: tag in book["tags"]


def mentions(word, names="title summary"):
    return lambda book: any(word in book[name].lower() for name in names.split())


def both(*tests):
    return lambda book: all(test(book) for test in tests)


def either(*tests):
    return lambda book: any(test(book) for test in tests)


def only(names):
    return lambda book: {name: book[name] for name in names.split()}

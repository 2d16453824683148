"""The `value-flow` rule: a segment is a parameter when the capture's bodies show it as an identity.

The paths form a tree. At each fork the rule sorts the branches into values and literals, joins the values
into one parameter, and goes on beneath it. It runs after the rules that judge by looks, and withdraws a guess
of theirs that the bodies do not bear out.

Values that name tables stay literals, so that each table has its own tools. The `containers` rule excepts
those that only look like tables, as the buckets do in `/buckets/office/collections/tasks/records`.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable
from itertools import islice

from rea_env.jsonvalue import Path
from rea_env.lexicon import split_words
from rea_env.manifest.branches import Branch, Continuation
from rea_env.manifest.likeness import Columns, Outline, alike, answers_of, columns_of, loses_a_column
from rea_env.manifest.naming import clean, stem_of
from rea_env.manifest.routes import COMPARED_SEGMENTS, Route, Slot
from rea_env.manifest.segments import (
    FORMAT_RULES,
    format_rule,
    has_digit,
    is_api_base,
    is_plural,
    is_reserved,
    looks_generated,
    noun_of,
    split_affixes,
)
from rea_env.manifest.sightings import Sightings

_TABLE_NOUNS = frozenset(
    map(noun_of, ("tables", "collections", "indexes", "databases", "classes", "entities"))
)
#: A branch is compared with this many others, which keeps the rule linear in the size of the capture.
_PEERS = 8


def _behaves_like(branch: Branch, outlines: dict[Continuation, list[Outline]]) -> bool:
    """Whether the branch shares a continuation with those others, and most shared ones answer alike."""
    verdicts = [
        any(alike(outline, other) for other in outlines[key])
        for key, outline in branch.outlines.items()
        if key in outlines
    ]
    return bool(verdicts) and 2 * sum(verdicts) >= len(verdicts)


def _outlines(branches: Iterable[Branch]) -> dict[Continuation, list[Outline]]:
    found: dict[Continuation, list[Outline]] = {}
    for branch in branches:
        for key, exchanges in branch.continuations.items():
            if len(found.get(key, ())) < _PEERS and any(exchange.succeeded for exchange in exchanges):
                found.setdefault(key, []).append(branch.outlines[key])
    return found


def _agreeing(branches: list[Branch]) -> list[Branch]:
    """The branches that behave like another of them."""
    return [
        branch
        for branch in branches
        if _behaves_like(branch, _outlines(islice((peer for peer in branches if peer is not branch), _PEERS)))
    ]


def _tables(values: list[Branch], parent: str, *, own_lists_only: bool = False) -> list[Branch]:
    """The values that name tables or databases, if some of them list entities of different kinds."""
    seen: dict[tuple[Hashable, Path], list[Columns]] = defaultdict(list)
    suspected = noun_of(parent) in _TABLE_NOUNS
    named = [branch for branch in values if suspected or not format_rule(branch.text)]
    for branch in named if len(named) > 1 else ():
        for key, exchanges in branch.continuations.items():
            if own_lists_only and None in key.rest:
                continue
            for path, columns in columns_of(answers_of(exchanges)).items():
                if any(
                    columns.differ_from(peer, suspected=suspected and not branch.has_format)
                    for peer in seen[key, path][:_PEERS]
                ):
                    return [other for other in named if key in other.outlines or _is_filled(other)]
                seen[key, path].append(columns)
    return []


def _are_containers(values: list[Branch], parent: str) -> bool:
    """Whether values that look like tables only hold what is put in them, as folders do.

    Either their lists differ only beneath a further value, which is then the table. Or clients make and
    remove them, and they have no schema: a list gains an entity without a member that all the others have.
    """
    if not _tables(values, parent, own_lists_only=True):
        return True
    managed = any(e.succeeded and e.method in ("PUT", "DELETE") for branch in values for e in branch.ending)
    return managed and any(
        loses_a_column(exchanges)
        for branch in values
        for key, exchanges in branch.continuations.items()
        if None not in key.rest
    )


def _is_filled(branch: Branch) -> bool:
    beneath = (route for route in branch.routes if not branch.ends(route))
    return any(exchange.succeeded for route in beneath for exchange in route.exchanges)


class _Fork:
    """The branches after one prefix. `above` is that prefix, with None for each parameter."""

    def __init__(
        self, routes: list[Route], above: tuple[str | None, ...], sightings: Sightings, containers: bool
    ) -> None:
        self._finds_containers = containers
        self._above = above
        self._index = len(above)
        self._sightings = sightings
        by_segment = defaultdict(list)
        for route in routes:
            by_segment[route.segments[self._index]].append(route)
        self._branches = [Branch(group, self._index, sightings) for group in by_segment.values()]
        parent = above[-1] if above else None
        #: The literal before the fork, unless it only names the API.
        self._parent = "" if parent is None or is_api_base(parent) else parent
        # The collection may be one step further up, as in `/posts/slug/…` and `/repos/OWNER/…`.
        self._owners = [literal for literal in above[-2:] if literal and not is_api_base(literal)]
        self._nouns = [noun_of(owner) for owner in self._owners]
        #: The member that showed each value, where one did.
        self._fields: dict[Branch, str] = {}

    def settle(self) -> list[tuple[list[Route], tuple[str | None, ...]]]:
        """Mark the parameters of this fork, and return the forks beneath it."""
        values = self._values()
        tables = set(_tables(values, self._parent))
        containers = bool(tables) and self._finds_containers and _are_containers(values, self._parent)
        tables = set() if containers else tables
        parameters: dict[tuple[str, str], list[Branch]] = defaultdict(list)
        for branch in values:
            if branch not in tables or self._is_described(branch):
                parameters[branch.affixes].append(branch)
        below: dict[Hashable, list[Route]] = defaultdict(list)
        for branch in self._branches:
            for route in branch.routes:
                route.slots.pop(self._index, None)
        for affixes, branches in parameters.items():
            slot = self._slot(branches)
            slot = slot._replace(rule="containers") if containers else slot
            for branch in branches:
                for route in filter(branch.ends, branch.routes) if branch in tables else branch.routes:
                    route.slots[self._index] = slot
                    below[affixes].append(route)
        for branch in self._branches:
            below[branch.segment].extend(route for route in branch.routes if self._index not in route.slots)
        return [
            (routes, (*self._above, key if isinstance(key, str) else None)) for key, routes in below.items()
        ]

    def _is_described(self, table: Branch) -> bool:
        """Whether a table is an entity too, which its own route describes and its parent lists."""
        own = {exchange.ordinal for exchange in table.exchanges}
        listed = (s for s in table.shown.as_identity_of(self._nouns) if s.field and s.ordinal not in own)
        return table.own_field is not None and any(listed)

    def _values(self) -> list[Branch]:
        branches = [branch for branch in self._branches if branch.segment]
        values = dict.fromkeys(filter(self._is_value, branches))
        open_branches = [
            branch for branch in branches if branch not in values and not is_reserved(branch.text)
        ]
        values.update(dict.fromkeys(self._echoed(open_branches)))
        values.update(dict.fromkeys(self._guessed([b for b in open_branches if b not in values])))
        rest = [branch for branch in open_branches if branch not in values]
        return [*values, *(self._joining(rest, list(values)) if values and rest else ())]

    def _is_value(self, branch: Branch) -> bool:
        """Whether the branch proves by itself to be a value."""
        listing = next(branch.shown.as_identity_of(self._nouns), None)
        if field := branch.own_field or (listing and listing.field):
            self._fields[branch] = field
        if branch.has_format or branch.parts.prefix or looks_generated(branch.text):
            return True
        if branch.proposal is not None and branch.proposal.rule == "after-uid-literal":
            return True
        if is_api_base(branch.text) and not is_plural(self._parent):
            return False
        if branch.own_field and (self._parent or listing):
            return True
        if is_reserved(branch.text):
            return False
        if branch.shown.identifies and (branch.proposal or (has_digit(branch.text) and self._parent)):
            return True
        if not self._parent:
            return False
        # The explorer asks for such names, which some applications forbid rather than call missing.
        if branch.text.startswith("no-such-") and not branch.succeeded:
            return True
        if branch.only_missing and (any(map(is_plural, self._owners)) or has_digit(branch.text)):
            return True
        return listing is not None or branch.came_and_went

    def _echoed(self, branches: list[Branch]) -> list[Branch]:
        """Siblings that one member repeats, and that answer alike: `/issues/state/open`, `…/closed`."""
        by_field = defaultdict(list)
        for branch in branches:
            for field in branch.echoes:
                by_field[field].append(branch)
        found = []
        for field, echoed in by_field.items():
            for branch in _agreeing(echoed):
                self._fields.setdefault(branch, field)
                found.append(branch)
        return found

    def _guessed(self, branches: list[Branch]) -> list[Branch]:
        """Guesses that no body shows. Verbs such as `set-tag` are only written to, or answer unalike."""
        guessed = [branch for branch in branches if branch.proposal is not None]
        coded = [branch for branch in guessed if has_digit(branch.text)]
        read = [b for b in guessed if has_digit(b.text) or any(route.method == "GET" for route in b.routes)]
        alone = len(coded) == 1 and coded[0].proposal is not None and coded[0].proposal.rule == "opaque-token"
        return [*(coded if is_plural(self._parent) and alone else ()), *_agreeing(read)]

    def _joining(self, rest: list[Branch], values: list[Branch]) -> list[Branch]:
        """The branches used as the proven values are. An alias such as `me` shows in no body, and stays."""
        continuations = {key for branch in values for key in branch.continuations}
        affixes = {branch.affixes for branch in values}
        fields = {self._fields[branch] for branch in values if branch in self._fields}
        chosen_by_client = any(branch.came_and_went for branch in values)
        outlines: dict[Continuation, list[Outline]] | None = None
        joined = []
        for split in rest:
            whole = any(split.affixes) and split.affixes not in affixes
            branch = Branch(split.routes, self._index, self._sightings, whole=True) if whole else split
            shown = branch.shown.identifies or not fields.isdisjoint(branch.shown.labels)
            if branch.only_refused:
                joins = not continuations.isdisjoint(branch.continuations)
            elif shown or chosen_by_client or has_digit(branch.text):
                outlines = _outlines(values) if outlines is None else outlines
                joins = _behaves_like(branch, outlines)
            else:
                joins = False
            if joins:
                joined.append(branch)
        return joined

    def _slot(self, branches: list[Branch]) -> Slot:
        """An earlier rule keeps the credit for a parameter whose real values it explains."""
        real = [branch for branch in branches if branch.succeeded] or branches
        proposals = [branch.proposal for branch in real if branch.proposal is not None]
        guesses = [slot for slot in proposals if slot.rule not in FORMAT_RULES]
        own = Slot("value-flow", self._name(real), *branches[0].affixes)
        if guesses:
            guess = min(guesses, key=lambda slot: slot.rule == "prefix-variance")
            # That rule calls every value an id, even where the bodies show it to be a name.
            return own if guess.rule == "sibling-variance" and not own.name.endswith("id") else guess
        if len(proposals) == len(real) and len(set(proposals)) == 1:
            return proposals[0]
        return own

    def _name(self, branches: list[Branch]) -> str:
        fields = Counter(self._fields[branch] for branch in branches if branch in self._fields)
        numbered = any(format_rule(branch.text) for branch in branches)
        shown_as = split_words(fields.most_common(1)[0][0]) if fields and not numbered else []
        field = "_".join(shown_as) or "id"
        prefix = branches[0].parts.prefix
        if "(" in prefix:
            owner = prefix.partition("(")[0]
        elif self._parent and split_words(self._parent)[-1:] == [field]:
            return field
        else:
            owner = next(filter(is_plural, reversed(self._owners)), self._parent)
        stem = stem_of(re.sub(r"(?<=x)es$|(?<=ss|sh|ch)es$", "", "_".join(split_words(owner))))
        return clean(field if "_" in field or field == stem else f"{stem}_{field}")


def value_flow(routes: list[Route], rules: Collection[str]) -> None:
    """Apply the rule to the routes of one origin, with those of its refinements that are among `rules`."""
    segments = {segment for route in routes for segment in route.segments if segment}
    texts = segments | {split_affixes(segment).core for segment in segments}
    exchanges = sorted((e for route in routes for e in route.exchanges), key=lambda e: e.ordinal)
    sightings = Sightings(
        (text for text in texts if format_rule(text) is None), exchanges, json_links="json-links" in rules
    )
    forks: list[tuple[list[Route], tuple[str | None, ...]]] = [(routes, ())]
    while forks:
        group, above = forks.pop()
        reaching = [route for route in group if len(route.segments) > len(above)]
        if reaching and len(above) < COMPARED_SEGMENTS:
            forks.extend(_Fork(reaching, above, sightings, "containers" in rules).settle())

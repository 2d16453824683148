"""Rules that hold for every entity of a type.

If each tag's `url` is `"/tags/"` and its `slug`, a new tag's is too, however few creates were recorded.
"""

from __future__ import annotations

from functools import cache

from rea_env import lexicon
from rea_env.jsonvalue import Path
from rea_env.learn.explain.cases import Search, agrees, is_constant
from rea_env.learn.explain.rivals import contested
from rea_env.learn.explain.search import explain
from rea_env.learn.observe.records import Kind
from rea_env.learn.planning.stage import Stage
from rea_env.learn.values import is_telling, texts_in
from rea_env.model.expressions import THIS, Expr
from rea_env.model.types import OWNER, VIEWS, slot_name

#: How many entities a rule is learned from, and how many it takes to tell a rule from chance.
SAMPLE_SIZE = 18
FEWEST_CASES = 3
# A few entities may be out of step, such as one that was renamed after its slug was made.
_QUORUM = 0.85
# The latest few entities are enough to tell what a field's values look like.
_RANKING_SAMPLE_SIZE = 8
_OWNER_TIER, _SENT_TIER, _BUILT_TIER = range(3)


class Rules:
    """How fields follow from other fields. A field follows only from those before it in `order`."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self.order = cache(self._order)
        self.rule = cache(self._rule)

    def _order(self, kind: Kind) -> list[Path]:
        """What callers send comes first, then references and the key, then what may be built from those."""
        history = self._stage.history
        calls = {instance.born for instance in kind.instances if instance.born}
        calls |= {
            call
            for call, changes in history.changes.items()
            if any(each.instance.kind is kind for each in changes)
        }
        sent = {text for call in calls if call.writes for text in call.texts if is_telling(text)}
        said = {
            step for call in calls for place, _ in call.scalars if place[0] != "path" for step in place[1:]
        }
        members, nouns = set(map(lexicon.plain, said)), set(map(lexicon.stem, said))

        def rank(slot: Path) -> tuple[bool, int, bool, bool, float]:
            values = [
                value
                for instance in kind.instances[-_RANKING_SAMPLE_SIZE:]
                for value in instance.versions(slot)
            ]
            named = lexicon.plain(slot[-1]) in members or (
                slot in kind.links and lexicon.stem(slot[-1]) in nouns
            )
            identifies = slot in kind.key or (len(slot) == 1 and lexicon.plain(slot[0]) == "key")
            echoed = named and (not identifies or not sent.isdisjoint(texts_in(values)))
            # Shorter texts go first: a URL is built from a name, and not the other way round.
            length = sum(len(value) for value in values if type(value) is str) / max(1, len(values))
            in_view = slot[0] == VIEWS
            if slot == (OWNER,):
                return in_view, _OWNER_TIER, False, False, length
            if echoed:
                return in_view, _SENT_TIER, slot not in kind.links, False, length
            return in_view, _BUILT_TIER, slot not in kind.links, slot not in kind.key, length

        return sorted(kind.slots, key=rank)

    def before(self, kind: Kind, slot: Path) -> frozenset[Path]:
        order = self.order(kind)
        return frozenset(order[: order.index(slot)]) - set(self._stage.types[kind.name].derived)

    def _rule(self, kind: Kind, slot: Path) -> Expr | None:
        cases = self._stage.observations(kind, slot, SAMPLE_SIZE, changed=False)
        if len(cases) < FEWEST_CASES or is_constant(cases):
            return None
        search = Search(
            slot_name(slot[-1:]), (THIS,), "rule", self.before(kind, slot), (kind.name, slot), quorum=_QUORUM
        )
        rule = explain(cases, search)
        return rule and contested(rule, cases, search)

    def always_holds(self, kind: Kind, slot: Path, rule: Expr) -> bool:
        """Whether the field was never seen to fall out of step with its rule, after any change."""
        search = Search("", (), "rule", holder=(kind.name, slot))
        changed = {
            change.instance
            for changes in self._stage.history.changes.values()
            for change in changes
            if change.instance.kind is kind
        }
        for instance in changed:
            positions, values = instance.seen.get(slot, ([], []))
            entity = positions and self._stage.entity(instance, self._stage.after(positions[-1]))
            if entity:
                case = self._stage.case_of(entity, values[-1], slot, self._stage.history.calls[positions[-1]])
                if not agrees(case.evaluate(rule), case, search):
                    return False
        return True

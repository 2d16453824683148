"""What the general writes to one type show together: its setters, and whether it has a schema."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from rea_env.jsonvalue import ABSENT, Path, dig
from rea_env.learn.observe.calls import verbs_of
from rea_env.learn.observe.records import Kind
from rea_env.learn.planning.draft import Setter
from rea_env.learn.planning.inputs import named_slot
from rea_env.learn.planning.rules import Rules
from rea_env.learn.planning.setters import changed, find_setters, previous
from rea_env.learn.planning.stage import Stage
from rea_env.learn.planning.subjects import Act, Subject
from rea_env.learn.values import is_moment, is_opaque
from rea_env.model.expressions import Const, Expr, Guess, Read, Unknown, apply, reads, walk
from rea_env.runtime.plans.functions import is_blank

#: It takes this many initial entities to tell that all of them have a field, or that none does.
_ENOUGH_ENTITIES = 3
#: Begins the names of the members that rea-env itself adds to a row.
_INTERNAL = "\0"


class WritePool:
    def __init__(self, stage: Stage, rules: Rules, kind: Kind, subjects: Sequence[Subject]) -> None:
        self.stage, self.rules, self._kind = stage, rules, kind
        self.acts = [act for subject in subjects if subject.general for act in _storing(subject)]
        self._setters = find_setters(stage, rules, kind, self.acts)
        #: The last tool that creates the type.
        self.creating = next((each for each in reversed(subjects) if each.does("create")), None)
        #: For `CreateAssigner`, by the identity of its subject.
        self.starts: dict[int, dict[Path, Expr]] = {}

    def stores_only_what_is_sent(self) -> bool:
        """Whether every member is stored under its own name, and creates add only keys, times and tokens."""
        kind = self._kind
        stored = {setter.member for setter in self._setters if setter.keeps_name}
        stored |= {named_slot(kind, slot)[:1] for slot in kind.own_slots()}
        for act in self.acts:
            if type(act.input) is not dict or any((name,) not in stored for name in act.input):
                return False
            if act.how == "create" and self._adds_defaults(act):
                return False
        return bool(self.acts)

    def _adds_defaults(self, act: Act) -> bool:
        return any(
            not (is_moment(value) or is_opaque(value))
            for name, value in act.this.row.items()
            if name not in act.input and (name,) not in self._kind.key and not name.startswith(_INTERNAL)
        )

    def novelties(self) -> list[bool]:
        """True for each field that only writes gave an entity; False for each that they left out."""
        initial = [instance for instance in self._kind.instances if instance.born is None]
        if len(initial) < _ENOUGH_ENTITIES or not self.stores_only_what_is_sent():
            return []
        found: list[bool] = []
        for slot in self._kind.own_slots():
            held = {instance.first_value(slot) is not ABSENT for instance in initial if slot in instance.seen}
            written = {
                dig(act.this.row, slot) is not ABSENT for act in self.acts if slot in act.instance.seen
            }
            if len(held) == 1:
                found += written - held
        return found

    def setters_for(self, subject: Subject, takes_any_member: bool) -> list[Setter]:
        """The pool's setters that apply to one tool, then those that only its own calls show.

        That a create takes `labels` does not show that an update does, so such a setter is only lent.
        """
        # The member by which an upsert finds its entity also names the one that it creates.
        acts, naming = _storing(subject), frozenset() if subject.does("create") else _naming_members(subject)
        shared = self._shared_with(acts, naming) if subject.general else []
        if not takes_any_member:
            shared = [replace(each, lent=not any(act.sends(each.member) for act in acts)) for each in shared]
        is_whole_pool = subject.general and len(acts) == len(self.acts) and not naming
        own = [] if is_whole_pool else find_setters(self.stage, self.rules, self._kind, acts, naming)
        # That another tool treats a member oddly casts no doubt on what this one's own calls all show.
        sure = {(setter.member, setter.slot) for setter in own if not _has_gaps(setter)}
        shared = [each for each in shared if not (_has_gaps(each) and (each.member, each.slot) in sure)]
        taken = {(setter.member[:1], setter.slot) for setter in shared}
        found = shared + [setter for setter in own if (setter.member[:1], setter.slot) not in taken]
        if subject.does("create"):
            return found
        return [_adding(subject, setter) for setter in found if setter in own or self._updates_too(setter)]

    def _shared_with(self, acts: list[Act], naming: frozenset[Path]) -> list[Setter]:
        sent = {name for act in acts if type(act.input) is dict for name in act.input}

        def applies(setter: Setter) -> bool:
            if setter.member in naming or self._is_ignored(setter, acts):
                return False
            # `new_name` belongs to the tool that renames.
            if str(setter.member[-1]).startswith("new") and setter.member[0] not in sent:
                return False
            # That a create chooses the key does not mean that an update may change it.
            if setter.slot in self._kind.key:
                return any(changed(act, setter.slot) and act.sends(setter.member) for act in acts)
            return True

        return [setter for setter in self._setters if applies(setter)]

    def _is_ignored(self, setter: Setter, acts: list[Act]) -> bool:
        """Whether updates sent the member with a new value, and none of them changed the field."""
        sending = [act for act in acts if act.sends(setter.member)]
        return not any(changed(act, setter.slot) for act in sending) and any(
            self.stage.shows_effect(act.instance, setter.slot, act.call)
            and not is_blank(act.sent(setter.member))
            and act.case.evaluate(setter.value)
            not in (held := dig(act.this.row, setter.slot), self.stage.referents(act.this, setter.slot, held))
            for act in sending
        )

    def _updates_too(self, setter: Setter) -> bool:
        """A slug made from the title at creation need not follow the title afterwards."""
        if setter.member[-1] in setter.slot or setter.lookup:
            return True
        fields_set = [other.slot for other in self._setters if other.member == setter.member]
        sending = (act for act in self.acts if act.how == "update" and act.sends(setter.member))
        others = [
            other.member for other in self._setters if other.slot == setter.slot and other is not setter
        ]
        alone = (act for act in sending if not any(map(act.sends, others)))
        return len(fields_set) == 1 or any(changed(act, setter.slot) for act in alone)


def _has_gaps(setter: Setter) -> bool:
    return any(isinstance(node, Guess | Unknown) for node in walk(setter.value))


def _storing(subject: Subject) -> list[Act]:
    return [act for act in subject.acts if act.how != "delete"]


def _naming_members(subject: Subject) -> frozenset[Path]:
    """The members of the input that say which entity is meant, and so set nothing."""
    address, prefix = subject.address, subject.input_path
    naming = {place[len(prefix) :] for place in address.places() if place[: len(prefix)] == prefix}
    if address.each and subject.input != Read("sent", prefix):
        # Each element of a bulk update carries its own id.
        inner = subject.input.path if isinstance(subject.input, Read) else ()
        for binding in address.bindings:
            naming.update(path[len(inner) :] for path in reads(binding.entity, "item"))
    return frozenset(naming)


def _adding(subject: Subject, setter: Setter) -> Setter:
    """Adding to an empty list looks like replacing it. POST beneath an entity means adding."""
    tool, slot = subject.tool, setter.slot
    verbs = verbs_of(tool)
    if (subject.general and "add" not in verbs) or reads(setter.value, "old"):
        return setter
    adds = "add" in verbs or (tool.method == "POST" and bool(tool.params) and "set" not in verbs)
    lists = [(dig(act.old.row, slot), dig(act.this.row, slot)) for act in subject.does("update")]
    never_replaced = all(
        type(new) is list and (not old or any(element in new for element in old)) for old, new in lists
    )
    if not (adds and never_replaced):
        return setter
    return replace(setter, value=apply("merge", previous(subject.kind, slot), setter.value, Const(())))

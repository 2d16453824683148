"""Two answers' bodies, walked side by side."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from itertools import zip_longest

from rea_env.check.ignoring import Ignored
from rea_env.check.places import Place, is_serial
from rea_env.check.results import Difference
from rea_env.check.standins import StandIns
from rea_env.jsonvalue import ABSENT, Json, Path, dig, kind_of, leaves, pointer


def count_values(value: Json) -> int:
    return 0 if value is ABSENT else sum(1 for _ in leaves(value))


def adopt_created_ids(stand_ins: StandIns, recorded: Json, ours: Json, root: Place, sent: Json) -> None:
    """Map the numeric ids in a write's answer. This comes first, since a link may precede the id in it."""
    ids = [
        (path, place, str(value))
        for path, value in leaves(recorded)
        if is_serial(value) and (place := root.along(path)).holds_id
    ]
    chosen = {(root.along(path), str(value)) for path, value in leaves(sent) if is_serial(value)}
    # Beside an `id`, an `owner_id` is a reference. Without one, the first such member is the new id.
    own = [one for one in ids if one[1].holds_own_id]
    top = min((len(path) for path, _, _ in own or ids[:1]), default=0)
    for path, place, number in own or ids[:1]:
        if (place, number) not in chosen and is_serial(answered := dig(ours, path)):
            stand_ins.adopt_serial(number, str(answered), place.noun, embedded=len(path) > top)


@dataclass
class BodyJudge:
    """Collects where one answer differs from the recorded one."""

    stand_ins: StandIns
    ignored: Ignored
    #: Whether the application refused the call.
    refusal: bool
    differences: list[Difference] = field(default_factory=list)
    values: int = 0
    equal_values: int = 0
    #: The patterns that hid a difference.
    ignored_by: dict[str, None] = field(default_factory=dict)

    def judge(self, recorded: Json, ours: Json, place: Place, path: Path) -> None:
        kind = kind_of(recorded)
        if kind != kind_of(ours):
            self._differ(recorded, ours, path)
        elif kind == "object" and (recorded or ours):
            self._judge_members(recorded, ours, place, path)
        elif kind == "array" and (recorded or ours):
            if self.ignored.order:
                ours = self._in_recorded_order(recorded, ours, place, path, self.ignored.order)
            for index, (one, other) in enumerate(zip_longest(recorded, ours, fillvalue=ABSENT)):
                self.judge(one, other, place, (*path, index))
        elif self._agree(recorded, ours, place):
            self.values += 1
            self.equal_values += 1
        else:
            self._differ(recorded, ours, path)

    def _agree(self, recorded: Json, ours: Json, place: Place) -> bool:
        if kind_of(recorded) in ("string", "number"):
            return self.stand_ins.accepts(recorded, ours, place, refusal=self.refusal)
        return bool(recorded == ours)

    def _judge_members(
        self, recorded: dict[str, Json], ours: dict[str, Json], place: Place, path: Path
    ) -> None:
        unpaired = dict.fromkeys(key for key in ours if key not in recorded)
        for key, member in recorded.items():
            twin = key
            # An object may be keyed by generated ids.
            if key not in ours and unpaired and self._agree(key, first := next(iter(unpaired)), Place("key")):
                twin = first
                del unpaired[first]
            self._judge_member(member, ours.get(twin, ABSENT), place.within(key), (*path, key))
        for key in unpaired:
            self._judge_member(ABSENT, ours[key], place, (*path, key))

    def _judge_member(self, recorded: Json, ours: Json, place: Place, path: Path) -> None:
        if (pattern := self.ignored.covering(path)) is None:
            self.judge(recorded, ours, place, path)
        elif self._aside(self.stand_ins, recorded, ours, place, path):
            self.ignored_by[pattern] = None

    def _aside(self, stand_ins: StandIns, recorded: Json, ours: Json, place: Place, path: Path) -> int:
        """How many values differ, without counting them against the answer."""
        judge = replace(self, stand_ins=stand_ins, differences=[], values=0, equal_values=0)
        judge.judge(recorded, ours, place, path)
        return judge.values - judge.equal_values

    def _in_recorded_order(
        self, recorded: list[Json], ours: list[Json], place: Place, path: Path, pattern: str
    ) -> list[Json]:
        """Our items, each moved opposite the recorded item that it is most like."""
        rest, ordered = list(ours), []
        for item in recorded[: len(ours)]:
            costs = []
            for other in rest:
                costs.append(self._aside(self.stand_ins.fork(), item, other, place, path))
                if not costs[-1]:
                    break
            ordered.append(rest.pop(costs.index(min(costs))))
        if ordered + rest != ours:
            self.ignored_by[pattern] = None
        return ordered + rest

    def _differ(self, recorded: Json, ours: Json, path: Path) -> None:
        self.differences.append(Difference(pointer(path), recorded, ours))
        self.values += max(count_values(recorded), count_values(ours))

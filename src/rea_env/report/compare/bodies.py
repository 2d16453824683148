"""Two answers' bodies, walked side by side."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import zip_longest

from rea_env.jsonvalue import ABSENT, Json, Path, dig, kind_of, leaves, pointer
from rea_env.report.compare.places import Place, is_serial
from rea_env.report.compare.results import Difference
from rea_env.report.compare.standins import StandIns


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
    #: Member names that are not judged.
    ignored: Collection[str]
    #: Whether the application refused the call.
    refusal: bool
    differences: list[Difference] = field(default_factory=list)
    values: int = 0
    equal_values: int = 0

    def judge(self, recorded: Json, ours: Json, place: Place, path: Path = ()) -> None:
        kind = kind_of(recorded)
        if kind != kind_of(ours):
            self._differ(recorded, ours, path)
        elif kind == "object" and (recorded or ours):
            self._judge_members(recorded, ours, place, path)
        elif kind == "array" and (recorded or ours):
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
        unpaired = dict.fromkeys(key for key in ours if key not in recorded and key not in self.ignored)
        for key, member in recorded.items():
            if key in self.ignored:
                continue
            twin = key
            # An object may be keyed by generated ids.
            if key not in ours and unpaired and self._agree(key, first := next(iter(unpaired)), Place("key")):
                twin = first
                del unpaired[first]
            self.judge(member, ours.get(twin, ABSENT), place.within(key), (*path, key))
        for key in unpaired:
            self._differ(ABSENT, ours[key], (*path, key))

    def _differ(self, recorded: Json, ours: Json, path: Path) -> None:
        self.differences.append(Difference(pointer(("body", *path)), recorded, ours))
        self.values += max(count_values(recorded), count_values(ours))

"""Whether an answer that was marked approximate may have decided a grade."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator

from rea_env.jsonvalue import Path
from rea_env.lexicon import words
from rea_env.lexicon.vocabulary import STRUCTURAL, UNSAID
from rea_env.model.plans import Plan
from rea_env.model.types import slot_name
from rea_env.runtime.episode import Episode
from rea_env.runtime.ledger import Write
from rea_env.runtime.query.envelope import POSITIONS
from rea_env.tasks.candidates import answering_fields
from rea_env.tasks.format import Answered

#: Marks about how a list is laid out. Which entities it holds, and their values, are not in doubt.
_LAYOUT = frozenset(
    {
        "the order",
        "the envelope of an empty list",
        "whether a page past the last is refused",
        "how many one page may list",
        "how many are listed when no size is sent",
    }
)


def telling_guesses(
    episode: Episode, types: Collection[str], paths: Iterable[Path], questions: Collection[Answered]
) -> Iterator[str]:
    """The marks that concern what was graded: these `paths` of entities of these `types`, or a question.

    A mark that names a field concerns only that field. Any other, such as a doubt about which entities a
    list holds, concerns all that its tool reads or writes.
    """
    state = episode.state
    model = state.snapshot.model
    guesses = [
        (tool, mark)
        for tool, mark in state.ledger.guesses
        if not is_about_layout(model.plans.get(tool), mark)
    ]
    if not guesses:
        return
    # A mark may name a nested field by its last name alone.
    slots = (slot for each in model.types.values() for slot in each.fields)
    fields = {step for slot in slots for step in slot_name(slot).split(".")}
    fields.update(name for rows in model.rows.values() for row in list(rows.values())[:1] for name in row)
    graded = {slot_name(path) for path in paths if path}
    graded.update(name for check in questions for name in answering_fields(episode, check.answer))
    asked = {word for check in questions for word in words(check.question)} | STRUCTURAL | UNSAID
    for tool, mark in sorted(guesses):
        plan = model.plans.get(tool)
        if mark.partition(".")[0] in fields:
            is_graded = any(_overlap(mark, name) or mark in name.split(".") for name in graded)
            is_near = plan is None or plan.type in types or bool(questions)
            concerns = (is_graded and is_near) or (bool(questions) and asked.issuperset(words(mark)))
        elif plan is not None:
            concerns = bool(questions) or plan.type in types
        else:
            written = _types_written(state.ledger.writes, tool)
            concerns = not written or not written.isdisjoint(types)
        if concerns:
            yield f"{tool}: {mark}"


def _overlap(name: str, other: str) -> bool:
    """Of two dotted names: whether one field is, or is inside, the other."""
    return all(one == another for one, another in zip(name.split("."), other.split("."), strict=False))


def is_about_layout(plan: Plan | None, mark: str) -> bool:
    """A page's link or position is layout too. A total is not, as it may answer a count."""
    members = plan.view.query.members if plan and plan.view else ()
    return mark in _LAYOUT or any(
        ".".join(map(str, each.path)) == mark and (each.form != "number" or each.quantity in POSITIONS)
        for each in members
    )


def _types_written(writes: Iterable[Write], tool: str) -> set[str]:
    return {touch.type for write in writes if write.tool == tool for touch in write.touched}

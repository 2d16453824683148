"""Saying a request or a question as a colleague would, in one of several ways."""

from __future__ import annotations

from rea_env.tasks.generation.dice import Dice
from rea_env.tasks.generation.drafting import Question, Request
from rea_env.tasks.generation.wording import sentence

_GREETINGS = ("", "", "", "", "Hi! ", "Morning. ", "Hello. ", "Sorry to bother you. ")
_THANKS = ("", "", "", " Thanks!", " Thank you.", " Much appreciated.")
_TELLING = ("{}.", "please {}.", "I need you to {}.", "when you have a moment, {}.", "I'd like you to {}.")
_ASKING = ("could you {}?", "can you {}?", "would you please {}?")
_THEN = ("then {}.", "after that, {}.", "next, {}.", "once that's in, {}.", "when that is done, {}.")
_ALSO = (
    "also, {}.",
    "while you're at it, {}.",
    "and please {}.",
    "on top of that, {}.",
    "another thing: {}.",
)
_LISTS = ("A few things for today:", "Here is my list:", "Could you take care of these?", "Some tidying up:")
_STEPS = ("Please do these in order:", "Here is the plan:", "Can you set this up, step by step?")
_LOOKING = ("can you look up {}?", "for a report, I need {}.", "could you tell me {}?", "please find out {}.")
_REPLIES = ("Reply with {} only.", "Just {}, please.", "{} alone will do.", "I only need {}.")
# As common on possible requests as on impossible ones, or they would give those away.
_CAUTIONS = (
    "Leave everything else as it is, and tell me if anything stands in the way.",
    "If that's a problem, let me know instead of working around it.",
    "Change nothing else, and say so if it runs into trouble.",
)


def request(dice: Dice, draft: Request) -> str:
    first, *others = draft.clauses
    caution = f" {dice.pick(_CAUTIONS)}" if dice.chance(35) else ""
    if len(others) > 3 or (len(others) > 1 and dice.chance(60)):
        marks = (f"{n}." if draft.is_ordered else "-" for n in range(1, len(others) + 2))
        items = [f"{mark} {sentence(clause)}" for mark, clause in zip(marks, draft.clauses, strict=True)]
        lines = [dice.pick(_GREETINGS) + dice.pick(_STEPS if draft.is_ordered else _LISTS), *items]
        return "\n".join([*lines, (caution + dice.pick(_THANKS)).strip()]).strip()
    opening = dice.pick(_TELLING if ". If " in first else (*_TELLING, *_ASKING)).format(first)
    rest = map(str.format, dice.shuffled(_THEN if draft.is_ordered else _ALSO), others)
    return dice.pick(_GREETINGS) + " ".join(map(sentence, [opening, *rest])) + caution + dice.pick(_THANKS)


def question(dice: Dice, draft: Question) -> str:
    asked = f"{draft.asking}?" if dice.chance(55) else dice.pick(_LOOKING).format(draft.wanted)
    said = (draft.lead, asked, dice.pick(_REPLIES).format(draft.reply))
    return dice.pick((*_GREETINGS, "Quick one. ")) + " ".join(map(sentence, filter(None, said)))

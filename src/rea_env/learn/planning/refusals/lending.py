"""One recorded refusal as the pattern for other tools, members and types.

`GET /notes/9` got 404 "No note 9", so `PATCH /notes/8` gets "No note 8", and `GET /tags/5`, marked,
"No tag 5".
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from rea_env import lexicon
from rea_env.jsonvalue import Path, dig, kind_of
from rea_env.learn.planning.refusals.complaints import Mention
from rea_env.learn.planning.refusals.rewording import (
    relocated,
    reworded,
    route_words,
    spellings_of,
    type_words,
)
from rea_env.learn.planning.refusals.suspects import Reason, Suspect, Topic, Trial
from rea_env.learn.planning.refusals.verdicts import Verdict
from rea_env.learn.planning.refusals.wording import substituted
from rea_env.learn.ranking import Alternative, Cost, ranked
from rea_env.model.expressions import Guess, Read
from rea_env.model.plans import Guard, Reply


class Lender:
    """The verdicts of all tools, for those that recorded no refusal of their own."""

    def __init__(self, verdicts: Iterable[Verdict]) -> None:
        self._verdicts: dict[tuple[Reason, frozenset[Path]], list[Verdict]] = {}
        for verdict in verdicts:
            self._verdicts.setdefault((verdict.topic.reason, _protocol(verdict.trial)), []).append(verdict)

    def shared_with(self, trial: Trial) -> Iterator[Guard]:
        """The rules about a member's value that the type's other tools showed."""
        draft = trial.draft
        for reason in ("required", "exact type", "type", "value"):
            for verdict in self._offers(reason, trial):
                lender, suspect = verdict.trial.draft, verdict.suspect
                if suspect.shared is None or lender is draft or lender.plan.writes != draft.plan.writes:
                    continue
                if _takes(trial, verdict) and not trial.clears(suspect.shared):
                    yield replace(
                        suspect.guard, when=suspect.shared, reply=_adapted(verdict, trial, suspect, True)
                    )

    def guard_for(self, trial: Trial, suspect: Suspect) -> Guard | None:
        """A suspect's guard with another's refusal for the same reason, if one suits it."""
        topic, draft = suspect.topic, trial.draft
        passes_over = draft.plan.each and suspect.guard.subject == "this" and not draft.plan.ignored
        if (
            topic is None
            or draft.kind.is_document
            or (topic.reason in ("missing", "malformed") and passes_over)
        ):
            return None
        offers = self._offers(topic.reason, trial)
        if topic.reason == "missing":
            offers = _worded_for(trial, offers) or self._offers("malformed", trial)
        if (
            topic.reason == "dangling"
            and all(reason != "dangling" for reason, _ in self._verdicts)
            and not draft.plan.each
            and _is_by_key(trial, topic)
        ):
            # An application that looks the entity up answers as it does when a path names a missing one.
            offers = self._offers("missing", trial)
        offers = [offer for offer in offers if _suits(offer, offers, trial, suspect)]
        if not offers:
            return None
        best = ranked(Alternative(offer, _cost(offer, trial, suspect)) for offer in offers)[0].value
        sure = _is_sure(best, offers, trial, suspect)
        when = suspect.by_analogy or suspect.guard.when
        return replace(suspect.guard, when=when, reply=_adapted(best, trial, suspect, sure))

    def states_that_stop(self, type_name: str) -> list[Path]:
        """The fields of a type for whose value some tool was refused."""
        topics = (verdict.topic for group in self._verdicts.values() for verdict in group)
        return [topic.fields[0] for topic in topics if (topic.reason, topic.type) == ("state", type_name)]

    def _offers(self, reason: Reason, trial: Trial) -> list[Verdict]:
        return self._verdicts.get((reason, _protocol(trial)), [])


def _is_sure(best: Verdict, offers: list[Verdict], trial: Trial, suspect: Suspect) -> bool:
    """Whether a lent reply is more than a guess."""
    topic = suspect.topic
    alike = best.trial.draft.plan.writes == trial.draft.plan.writes
    if topic is None or topic.reason != "missing":
        return alike and best.topic == topic and topic.reason != "state"
    # Under a parent that is missing, the application may as well say that the child is.
    is_a_parent = suspect.guard.subject != "this" and trial.draft.address.find("this")
    if is_a_parent and any(offer.reply.body != best.reply.body for offer in offers):
        return False
    # Two types whose refusals differ only in their names show the pattern for a third.
    replies = [_adapted(offer, trial, suspect, True) for offer in offers]
    is_pattern = len({offer.topic.type for offer in offers if offer.topic.reason == "missing"}) > 1 and all(
        (each.status, each.body) == (replies[0].status, replies[0].body) for each in replies
    )
    is_addressed = suspect.guard.kind == "missing"
    return (best.topic == topic or (is_pattern and is_addressed)) and (alike or not _protocol(trial))


def _is_by_key(trial: Trial, topic: Topic) -> bool:
    return topic.fields == trial.stage.types[topic.type].key


def _protocol(trial: Trial) -> frozenset[Path]:
    """What tells JSON-RPC, GraphQL and plain calls apart. Each refuses in its own envelope."""
    return trial.draft.plan.ignored & {("body", "jsonrpc"), ("body", "query")}


def _takes(trial: Trial, verdict: Verdict) -> bool:
    """Whether a tool has the member or the parameter that another's refusal was about."""
    draft, member = trial.draft, verdict.suspect.member
    if draft.plan.writes:
        sets = any(setter.member == member[: len(setter.member)] for setter in draft.setters)
        return sets and verdict.trial.draft.kind is draft.kind
    # Lists share their limits on paging, but each has its own filters.
    views = [each.draft.plan.view for each in (trial, verdict.trial)]
    if verdict.trial.draft.kind is draft.kind:
        return draft.plan.kind == verdict.trial.draft.plan.kind
    return all(
        view and view.query.syntax.controls.get(member) in ("limit", "offset", "page") for view in views
    )


def _worded_for(trial: Trial, offers: list[Verdict]) -> list[Verdict]:
    """Those of the tool's own sort, where reads and writes say "not found" differently."""
    writes = trial.draft.plan.writes
    alike = [offer for offer in offers if offer.trial.draft.plan.writes == writes]
    others = [offer for offer in offers if offer.trial.draft.plan.writes != writes]
    differ = {_manner(offer) for offer in alike}.isdisjoint(map(_manner, others))
    # One handler may be odd, whereas an operation's envelope is the protocol's.
    is_custom = len(alike) > 1 or (
        alike and (_protocol(trial) or alike[0].trial.draft.kind is trial.draft.kind)
    )
    return alike if differ and is_custom else offers


def _manner(offer: Verdict) -> tuple[int, str, bool]:
    """A refusal's status and, since operations all answer 200, what stands in for its result."""
    body = offer.complaint.body
    return offer.reply.status, kind_of(dig(body, ("result",))), bool(dig(body, ("errors",)))


def _suits(offer: Verdict, offers: list[Verdict], trial: Trial, suspect: Suspect) -> bool:
    topic, lent = suspect.topic, offer.topic
    assert topic is not None
    if topic.reason in ("hidden", "stale", "referred", "value"):
        return topic.reason in ("hidden", "stale") and lent.type == topic.type
    if suspect.by_analogy is None:
        return False
    if topic.reason == "state":
        return lent == topic
    if topic.reason == "duplicate":
        return lent == topic or _is_unique_by_custom(offer, offers, trial, topic)
    if topic.reason == "malformed":
        return offer.suspect.expected == suspect.expected
    if topic.reason == lent.reason == "dangling" and lent.type != topic.type:
        # One kind of reference may be checked while another is dropped, or read as a name.
        checked = {each.topic.type for each in offers if each.reply.status == offer.reply.status}
        by_ids = _is_by_key(trial, topic) and _is_by_key(offer.trial, lent)
        return len(checked) > 1 or (by_ids and offer.complaint.mention(offer.suspect.word) is Mention.CLEAR)
    if topic.reason in ("missing", "dangling"):
        agreeing = sum(each.reply.status == offer.reply.status for each in offers)
        return lent.type == topic.type or 2 * agreeing > len(offers)
    names_it = offer.complaint.mention(offer.suspect.word) is Mention.CLEAR
    if topic.reason == "required":
        # A message that does not name its member in so many words may describe it in others.
        return offer.alone and names_it
    if topic.reason.endswith("type") and offer.suspect.expected != suspect.expected:
        return any(map(offer.complaint.holds, type_words(offer.suspect.expected, suspect.expected)))
    return True


def _is_unique_by_custom(offer: Verdict, offers: list[Verdict], trial: Trial, topic: Topic) -> bool:
    """One unique field says nothing of others, unless both are keys or two types have one of its name."""
    if topic.fields == trial.draft.kind.key:
        return offer.topic.fields == offer.trial.draft.kind.key
    namesakes = {each.topic.type for each in offers if each.topic.fields == topic.fields}
    return offer.topic.fields == topic.fields and len(namesakes) > 1


def _cost(offer: Verdict, trial: Trial, suspect: Suspect) -> Cost:
    lender, topic = offer.trial.draft, suspect.topic
    differences = (
        offer.topic != topic,
        offer.suspect.expected != suspect.expected,
        # Only a name of several words shows whether messages say `last_name` or `last name`.
        len(lexicon.words(offer.suspect.word)) == 1 < len(lexicon.words(suspect.word)),
        topic is None or offer.topic.type != topic.type,
        lender.plan.writes != trial.draft.plan.writes,
        offer.trial is not trial,
        lender.plan.kind != trial.draft.plan.kind,
    )
    return Cost(shortfalls=differences)


def _adapted(offer: Verdict, trial: Trial, suspect: Suspect, sure: bool) -> Reply:
    """A lent reply that speaks of the borrower's member, type and operation."""
    lent, types, body = offer.suspect, trial.stage.types, offer.reply.body
    swaps: dict[str, str] = {}
    if suspect.topic and suspect.topic.type != offer.topic.type:
        nouns = types[offer.topic.type].noun, types[suspect.topic.type].noun
        swaps |= spellings_of(*map(lexicon.plural, nouns)) | spellings_of(*nouns)
    swaps |= spellings_of(lent.word, suspect.word)
    if offer.topic.reason.endswith("type"):
        swaps |= type_words(lent.expected, suspect.expected)
    if lent.member and suspect.member:
        body = substituted(body, {Read("input", lent.member): Read("input", suspect.member)})
    ours, theirs = (each.passed[0].call if each.passed else None for each in (offer.trial, trial))
    if ours and theirs:
        body = relocated(reworded(body, route_words(ours.tool, theirs.tool) | swaps), ours, theirs)
    return replace(offer.reply, body=body if sure or isinstance(body, Guess) else Guess(body, "refusal"))

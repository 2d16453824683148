"""Invented values, each fitted to its field's name and to the values that the application holds there."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from datetime import date, timedelta
from decimal import Decimal
from typing import TypeAlias

from faker import Faker
from faker.providers.person.en import Provider as EnglishNames

from rea_env.jsonvalue import Json, kind_of, loads
from rea_env.lexicon import plain, words
from rea_env.tasks.generation.dice import Dice
from rea_env.tasks.generation.themes import QUALITIES, SENTENCES, THINGS, VERBS
from rea_env.tasks.generation.wording import (
    is_code,
    is_day,
    is_link,
    is_moment,
    is_person,
    is_prose,
    names_an_entity,
)

#: The user's own values, under a field's name or under `noun.field`.
Pools: TypeAlias = Mapping[str, Sequence[Json]]

_COLOUR = re.compile(r"#?[0-9a-fA-F]{6}")
_EMAIL = re.compile(r"[^@\s]+(@[\w.-]+)")
_CODE = re.compile(r"(?=.*\d\d|\d+\.\d)(?!.*[a-z]{5})[\w.+ -]{1,24}|[a-z]+[:_-]\d+")
_PHRASE = re.compile(r"[^\W\d][^{}<>\[\]=*/]*\s[^\W\d][^{}<>\[\]=*/]*")
_PARAGRAPH = re.compile(r"(<p>).*(</p>\s*)", re.DOTALL)
_JOINT = re.compile(r"[-_]")
# A short name ends in its noun. A longer one may end in any word.
_HEAD_NOUN = re.compile(r"[^ _-]+[ _-]([A-Za-z]{4,})(?<!ing)(?<!ed)")
_ALIKE_MARK = re.compile(r"(?: \((?:old|copy|draft)\)| II|[ _-](?:v?2|old|next|legacy))$", re.IGNORECASE)
_BY_NAME = {
    "city": "city", "town": "city", "country": "country", "address": "street_address",
    "street": "street_address", "company": "company", "organization": "company", "job": "job",
}  # fmt: skip
_PEOPLE_FIELDS = {"full name", "real name", "realname", "author name", "reviewer", "author", "contact"}
_FIRST_NAMES = frozenset(EnglishNames.first_names)


def tidy(value: Json) -> Json:
    """As a prompt says it. A last full stop goes, since it could as well end the sentence."""
    if type(value) is float and value.is_integer():
        return int(value)
    return value.rstrip(".") if type(value) is str else value


def pool_key(name: str) -> tuple[str, ...]:
    return tuple(map(plain, name.rsplit(".", 1)))


def _are_people(noun: str, field: str, texts: Sequence[str]) -> bool:
    """Whether a field holds people's names, by its own name or by most of its values."""
    if field not in ("name", "display name"):
        return field in _PEOPLE_FIELDS
    named = [text for text in texts if text.istitle() and text.rpartition(" ")[0] in _FIRST_NAMES]
    return is_person(noun) or 2 * len(named) > len(texts) > 2


class Values:
    def __init__(self, dice: Dice, pools: Pools) -> None:
        self._dice = dice
        self._pools = {pool_key(name): values for name, values in pools.items()}
        self.fake = Faker("en_US", use_weighting=False)
        self.fake.seed_instance(dice.below(2**32))
        self.begin()

    def begin(self) -> None:
        """Turn to another entity. The values of one go together, as a name and an email address do."""
        self._person = self.fake.first_name(), self.fake.last_name()
        self._days = self._dice.below(120)

    def invent(self, noun: str, field: str, seen: Sequence[Json], *, fresh: bool = False) -> Json:
        """A value like those `seen`. Where only the application knows what is valid, it is one of them.

        A `fresh` one names its entity, so it is new even where the others repeat.
        """
        pool = self._pools.get((plain(noun), plain(field))) or self._pools.get((plain(field),))
        if pool and not (fresh and (pool := [value for value in pool if value not in seen]) == []):
            return self._dice.pick(pool)
        sample, name = self._dice.pick(seen), " ".join(words(field))
        repeats = len(seen) > 3 and len(set(map(str, seen))) <= 0.6 * len(seen)
        if kind_of(sample) == "number":
            numbers = [value for value in seen if kind_of(value) == "number"]
            is_fixed = (
                repeats
                or is_code(name)
                or abs(sample) >= 10**9
                or name.endswith("id")
                or names_an_entity(name)
            )
            return sample if is_fixed and not fresh else self._number(numbers, sample)
        if type(sample) is not str or not sample:
            return sample
        texts = [value for value in seen if type(value) is str and value]
        maker = self._maker(name, sample, fresh, _are_people(noun, name, texts))
        if (
            maker is None
            and not is_code(name)
            and (fresh or (not repeats and all(map(_PHRASE.fullmatch, texts))))
        ):
            return self._label(texts)
        return sample if maker is None or (repeats and not fresh and not is_prose(name)) else maker()

    def _maker(self, name: str, sample: str, fresh: bool, is_named: bool) -> Callable[[], str] | None:
        first, last = self._person
        if is_day(sample) or is_moment(sample):
            return lambda: (date.fromisoformat(sample[:10]) + timedelta(self._days)).isoformat() + sample[10:]
        if email := _EMAIL.fullmatch(sample):
            return lambda: f"{first}.{last}".lower() + email[1]
        if is_link(sample) and (fresh or name == "url"):
            return lambda: "/".join([*sample.split("/")[:3], "-".join(self._thing()).lower()])
        if _COLOUR.fullmatch(sample) and "colo" in name:
            return lambda: sample[:-6] + self.fake.hex_color()[1:]
        if is_prose(name) and (paragraph := _PARAGRAPH.fullmatch(sample)):
            return lambda: paragraph[1] + self._sentence() + paragraph[2]
        if is_prose(name) and sample[0].isalpha() and not (fresh and " " not in sample):
            return self._sentence
        if name.replace(" ", "") in ("firstname", "givenname", "lastname", "surname"):
            return lambda: first if name[0] in "fg" else last
        if is_named and " " in sample:
            return lambda: f"{first} {last}"
        if is_named or name in ("login", "username"):
            return lambda: f"{first[0]}{last}".lower() if sample.islower() else first
        if name in _BY_NAME and " ".join(words(sample)).replace(" ", "").isalnum() and len(sample) > 3:
            return getattr(self.fake, _BY_NAME[name])  # type: ignore[no-any-return]
        if _CODE.fullmatch(sample) and not is_code(name) and "date" not in name:
            return lambda: self.redrawn(r"(?<=\d)\d|\d(?=\.\d)", sample)
        return None

    def redrawn(self, digit_pattern: str, code: str) -> str:
        return re.sub(digit_pattern, lambda _: str(self._dice.below(10)), code)

    def _number(self, seen: Sequence[Json], sample: Json) -> Json:
        """Within the range seen, or up to twice a lone value, and as round as they are."""
        amounts = [Decimal(str(value)) for value in seen]
        steps = map(Decimal, ("100", "10", "5", "1", "0.5", "0.25", "0.1", "0.01"))
        step = next((step for step in steps if not any(amount % step for amount in amounts)), None)
        if step is None:
            return sample
        low, high = sorted((min(amounts), max(amounts) if len(set(amounts)) > 1 else 2 * amounts[0]))
        number = low + step * self._dice.below(int((high - low) / step) + 1)
        return loads(format(number.normalize(), "f"))

    def _thing(self, texts: Sequence[str] = ()) -> list[str]:
        """A quality and a noun, which may be one that the application uses."""
        own = [found[1] for text in texts[:50] if (found := _HEAD_NOUN.fullmatch(text))]
        noun = self._dice.pick(own if own and self._dice.chance(50) else THINGS)
        quality = self.fake.last_name() if self._dice.chance(20) else self._dice.pick(QUALITIES)
        return [quality, noun.lower()]

    def _label(self, texts: Sequence[str]) -> str:
        """In the style of most of the others: `tide-tables`, `Copper Sky` or `Check the north gate`."""
        thing, spaced = self._thing(texts), [text for text in texts if " " in text or text.istitle()]
        if 2 * len(spaced) < len(texts):
            joints = [joint[0] for text in texts if (joint := _JOINT.search(text))]
            label = max(joints or "-", key=joints.count).join(thing)
            return label.upper() if all(map(str.isupper, texts)) else label.lower()
        sample = self._dice.pick(spaced)
        if len(sample.split()) > 3 and not sample.istitle():
            thing = [self._dice.pick(VERBS), "the", *thing]
        label = " ".join(thing)
        if sample.istitle():
            return label.title()
        return label[0].upper() + label[1:] if sample[0].isupper() else label.lower()

    def _sentence(self) -> str:
        fake, thing = self.fake, " ".join(self._thing())
        return self._dice.pick(SENTENCES).format(
            task=f"{self._dice.pick(VERBS)} the {thing}",
            thing=thing,
            person=fake.first_name(),
            day=self._dice.pick(("Monday", "Tuesday", "Wednesday", "Thursday", "Friday")),
            month=self._dice.pick(("January", "March", "June", "September", "November")),
        )

    def look_alike(self, label: str) -> str:
        """Another label that a hasty reader takes for this one."""
        label = _ALIKE_MARK.sub("", label)
        if "@" in label:
            return label.replace("@", f"{2 + self._dice.below(8)}@", 1)
        if " " in label or label.istitle():
            return label + self._dice.pick((" (old)", " (copy)", " (draft)", " v2", " 2", " II"))
        joint = _JOINT.search(label)
        suffix = (joint[0] if joint else "-") + self._dice.pick(("v2", "old", "next", "legacy", "2"))
        return label + (suffix.upper() if label.isupper() else suffix)

"""What words suggest. A name may rank the candidates; only what was recorded accepts or rules out one."""

from rea_env.lexicon.names import (
    alike,
    is_counter,
    is_id,
    is_key_of,
    key_rank,
    last_name,
    may_identify,
    names_a_reference,
    plain,
    refers_to,
    says,
    stem,
    words,
)
from rea_env.lexicon.nouns import (
    is_plural,
    noun_of,
    plural,
    regular_plural,
    regular_singular,
    singular,
    split_words,
)

__all__ = [
    "alike",
    "is_counter",
    "is_id",
    "is_key_of",
    "is_plural",
    "key_rank",
    "last_name",
    "may_identify",
    "names_a_reference",
    "noun_of",
    "plain",
    "plural",
    "refers_to",
    "regular_plural",
    "regular_singular",
    "says",
    "singular",
    "split_words",
    "stem",
    "words",
]

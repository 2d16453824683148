"""The lexicon under its earlier name."""

from rea_env.lexicon import *  # noqa: F403
from rea_env.lexicon.vocabulary import CREATING as CREATING
from rea_env.lexicon.vocabulary import DELETING as DELETING
from rea_env.lexicon.vocabulary import READING as READING
from rea_env.lexicon.vocabulary import UPDATING as UPDATING

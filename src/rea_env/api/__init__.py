"""The Python API: load an environment from files, and run episodes of it in this process."""

from pathlib import Path

from rea_env.api.environment import Environment
from rea_env.api.episode import Episode
from rea_env.api.loading import from_capture, from_evidence, load, read_pair
from rea_env.runtime.answer import Answer

__all__ = [
    "EXAMPLE",
    "Answer",
    "Environment",
    "Episode",
    "from_capture",
    "from_evidence",
    "load",
    "read_pair",
]

#: The packaged recording of a lending library.
EXAMPLE = Path(__file__).parent.parent / "example" / "library.har.gz"

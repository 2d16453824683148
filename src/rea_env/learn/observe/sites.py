"""`locations` under its earlier name."""

from rea_env.learn.observe.locations import common as common
from rea_env.learn.observe.locations import in_usual_envelope as in_usual_envelope
from rea_env.learn.observe.locations import own_id as own_id

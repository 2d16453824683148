"""The capture as calls in order."""

from rea_env.learn.observe.calls import timeline as timeline

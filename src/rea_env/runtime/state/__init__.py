"""The state of an episode: where it started, how it is reported, how it grows and what changed."""

"""Tasks: their files, their rewards, their proofs and their generation.

A folder's `tasks.py` imports `family`, and for annotations `Draft`.
"""

from rea_env.tasks.generation.families import Draft, family

__all__ = ["Draft", "family"]

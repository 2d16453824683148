"""Runs a learned query: which rows a call lists, which of their fields, and its paging members."""

from rea_env.runtime.query.envelope import decorate
from rea_env.runtime.query.listing import select
from rea_env.runtime.query.paging import Page
from rea_env.runtime.query.selection import Projection, projections
from rea_env.runtime.query.table import Table

__all__ = ["Page", "Projection", "Table", "decorate", "projections", "select"]

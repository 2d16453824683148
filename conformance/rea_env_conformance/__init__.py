"""Conformance cases for agent environment servers, and the drivers that play them."""

"""Fuzz targets and their runner. docs/conformance.md says how to use them."""

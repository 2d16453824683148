"""Fuzz targets and their runner. README.md says how to use them."""

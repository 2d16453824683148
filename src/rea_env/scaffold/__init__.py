"""The files of a new environment folder."""

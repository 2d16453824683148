"""Views: Evidence projected from a capture's Evidence, and the files that ask for it."""

"""Behaviour as code: an `App`'s handlers answer calls, on the store that learned plans use."""

"""Each target's `check(data)` raises if its invariant breaks. None needs atheris, so tests run them."""

NAMES = ("http", "websocket", "jsonrpc", "episodes", "state", "har", "learner", "lists", "conventions")

"""Exports an environment as a bundle that the agentenv framework runs."""

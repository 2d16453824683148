"""Search for the simplest expression that gives every observed value. Each proposer is one module."""

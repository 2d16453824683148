"""An environment's tasks inside TRL, verifiers and Inspect AI. Each module needs the extra of its name."""

"""What the author of an environment folder works with: `show`, `data`, `send` and `check`."""

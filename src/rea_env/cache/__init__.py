"""What was learned from a capture, kept on disk so that the next command need not learn it again."""

"""From an observed history to types and plans, each checked against the recorded timeline."""

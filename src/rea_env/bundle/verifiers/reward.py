"""Writes a grade as Harbor's reward. Usage: reward.py GRADE_FILE REWARD_FILE"""

import json
import sys
from pathlib import Path

grade = json.loads(Path(sys.argv[1]).read_bytes())
print(json.dumps(grade, indent=2))
if not grade["trainable"]:
    # Without a reward the trial is an error, and not the agent's failure.
    sys.exit("The rollout met something that the environment does not know, so it has no reward.")
Path(sys.argv[2]).write_text(json.dumps({"reward": grade["reward"], "progress": grade["progress"]}))

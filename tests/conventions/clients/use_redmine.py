"""python-redmine creates, reads and updates. The base URL is the only argument."""

import sys

from redminelib import Redmine

redmine = Redmine(sys.argv[1], key="any-key")

created = redmine.project.create(name="Seed Swap", identifier="seed-swap")
assert redmine.project.get(created.id).name == "Seed Swap"
redmine.project.update(created.id, description="Every spring")
assert redmine.project.get("seed-swap").description == "Every spring"
assert created.id in [listed.id for listed in redmine.project.all()]

issue = redmine.issue.get(1)
issue.save(subject="The gate is stuck", done_ratio=30)
assert (redmine.issue.get(1).subject, redmine.issue.get(1).done_ratio) == ("The gate is stuck", 30)

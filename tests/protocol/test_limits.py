import re
from dataclasses import fields
from pathlib import Path

from rea_env.limits import Limits


def test_the_documented_table_has_every_limit_with_its_default():
    page = (Path(__file__).parents[2] / "docs/reference/limits.md").read_text(encoding="utf-8")
    units = {"": 1, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30, "s": 1, "h": 3600, "days": 86400}
    rows = re.findall(r"^\| `(\w+)` \| ([\d,]+) ?(\w*) \|", page, re.MULTILINE)
    documented = {name: int(number.replace(",", "")) * units[unit] for name, number, unit in rows}
    assert documented == {field.name: field.default for field in fields(Limits)}

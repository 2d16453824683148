"""Every link of the manual leads to a file, and to a heading that the file has."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = sorted({*ROOT.glob("README.md"), *ROOT.glob("[a-z]*/README.md"), *ROOT.glob("docs/**/*.md")})


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.S | re.M)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_no_link_is_broken(page):
    broken = []
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{path}#{anchor}")
    assert broken == []


def test_the_index_leads_to_every_page():
    index = ROOT / "docs" / "README.md"
    linked = {index.parent / path for path in re.findall(r"\]\(([^)#]*)", prose(index))}
    assert set(index.parent.rglob("*.md")) - linked == {index}


def test_the_pages_that_the_source_names_exist():
    sources = (path.read_text("utf-8") for path in (ROOT / "src").rglob("*.py"))
    named = {name for source in sources for name in re.findall(r"docs/[\w/-]+\.md", source)}
    assert named and [name for name in named if not (ROOT / name).exists()] == []

"""Every link in the manual leads to a file, and to a heading in it."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    for inline, picture in re.findall(r'\]\(([^)\s]+)\)|src="([^"]+)"', re.sub(r"`[^`\n]*`", "", prose(page))):
        if "://" not in (link := inline or picture):
            path, _, anchor = link.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


def test_no_link_is_broken():
    broken = [
        f"{page.name}: {target.name}#{anchor}"
        for page in PAGES
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert not broken


def test_the_readme_leads_to_every_page():
    assert set(PAGES[2:]) <= {target for target, _ in links(PAGES[0])}

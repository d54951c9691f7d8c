"""The snippets of the manual's pages."""

import re
import shlex

from support.paths import PROJECT

DOCS = PROJECT / "docs"
PAGES = ["../README.md", *sorted(page.relative_to(DOCS).as_posix() for page in DOCS.rglob("*.md"))]


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)


def block(page, having):
    """The page's one snippet that has this text."""
    [found] = [own for own in blocks(page, r"\w+") if having in own]
    return found


def example(name):
    return (PROJECT / f"examples/{name}.py").read_text("utf-8")


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("spanref ")]

"""Parts of a figure that are links where the figure stands in the page."""

import json
import re
from collections.abc import Collection, Sequence

from markupsafe import Markup, escape
from matplotlib.artist import Artist

from ..tables.table import Link

_MARKED = re.compile(r'<g id="link-(\w+)">(.*?(?:</text>|/>)\s*)</g>', re.DOTALL)


def mark_link(artist: Artist, links: Sequence[Link]) -> None:
    """Only SVG keeps a group's id, so the PDF gets no link that leads nowhere."""
    if links:
        artist.set_gid(f"link-{json.dumps(links[0]).encode().hex()}")


def inline_svg(saved: bytes, browsed_runs: Collection[str]) -> Markup:
    """For the page, with links to the runs that its browser has."""

    def anchor(found: re.Match[str]) -> str:
        link = Link(*json.loads(bytes.fromhex(found[1])))
        if not all(run in browsed_runs for run in link.runs):
            return found[2]
        title = escape(": ".join(filter(None, [link.text, link.counted])))
        return f'<a href="{escape(link.address)}"><title>{title}</title>{found[2]}</a>'

    svg = _MARKED.sub(anchor, saved[saved.index(b"<svg") :].decode())
    return Markup(re.sub(r'(?<=<g) id="\w[\w.]*"', "", svg))  # Each figure has the same ones.

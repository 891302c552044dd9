"""Joins the page's template, style, scripts and data into report.html."""

from pathlib import Path
from string import Template
from typing import Any

import msgspec

# The scripts become one module, in this order.
_SCRIPTS = (
    *("text", "data", "state", "elements", "scales", "plot", "figure"),
    *("map", "heat", "timeline", "clusters", "network", "contrast", "flags", "statistics", "panel", "main"),
)


def render_page(content: dict[str, Any]) -> bytes:
    here = Path(__file__).parent
    # With no "<" in it, no text in the data can end its script element.
    data = msgspec.json.encode(content).decode().replace("<", "\\u003c")
    page, style = ((here / name).read_text("utf-8") for name in ("page.html", "page.css"))
    script = "\n".join((here / "scripts" / f"{name}.js").read_text("utf-8") for name in _SCRIPTS)
    return Template(page).substitute(style=style, data=data, script=script).encode()

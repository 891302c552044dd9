"""report.html: the page, its chart library and its data in one file."""

import importlib.util
import json
from pathlib import Path
from string import Template
from typing import Any


def render_page(content: dict[str, Any]) -> bytes:
    here = Path(__file__).parent
    # With no "<" in it, no text in the data can end its script element.
    data = json.dumps(content, ensure_ascii=False, allow_nan=False, separators=(",", ":")).replace("<", "\\u003c")
    page, style, charts, script = (
        (here / name).read_text("utf-8") for name in ("page.html", "page.css", "charts.js", "page.js")
    )
    return Template(page).substitute(style=style, data=data, plotly=_plotly(), script=f"{charts}\n{script}").encode()


def _plotly() -> str:
    """The bundle in plotly's wheel, found without the import, which is slow."""
    package = importlib.util.find_spec("plotly")
    if package is None or package.origin is None:
        raise FileNotFoundError("the report needs plotly; install it with: pip install plotly, or use --no-report")
    return Path(package.origin).with_name("package_data").joinpath("plotly.min.js").read_text("utf-8")

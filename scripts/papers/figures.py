"""Markdown tables and pictures."""

from contextlib import contextmanager
from io import BytesIO

from matplotlib import rc_context
from matplotlib.figure import Figure
from PIL import Image

_STYLE = {"font.size": 9, "axes.spines.top": False, "axes.spines.right": False, "legend.frameon": False}


def print_table(title, header, rows):
    print(f"\n{title}\n")
    for cells in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(f"{cell:z.2f}" if isinstance(cell, float) else str(cell) for cell in cells), "|")


@contextmanager
def picture(path, rows, columns, size, **sharing):
    """A grid of axes, which is saved afterwards with a palette: that keeps noisy heat maps small."""
    with rc_context(_STYLE):
        figure, drawn = Figure(figsize=size, layout="constrained"), BytesIO()
        yield figure.subplots(rows, columns, **sharing)
        figure.savefig(drawn, dpi=110)
    Image.open(drawn).convert("RGB").quantize(128, Image.Quantize.FASTOCTREE).save(path, optimize=True)

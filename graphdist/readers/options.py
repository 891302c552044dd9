"""These options say how users' files are read."""

from typing import Annotated, Literal

from msgspec import Meta

from graphdist.errors import UsageError
from graphdist.readers.event_options import EventOptions


class ReadOptions(EventOptions, kw_only=True, frozen=True):
    columns: Annotated[
        str | None,
        Meta(
            title="ROLES",
            description="What the columns mean, by position (time,source,target,-) or by name (graph=day,source=src). "
            "The roles are graph, source, target, weight, time, date and label.",
        ),
    ] = None
    header: Annotated[
        bool | None,
        Meta(
            description="Whether text files begin with a header. Default: detect it.", extra={"opposite": "--no-header"}
        ),
    ] = None
    format: Annotated[
        Literal["edges", "matrix", "timeseries", "vectors"] | None,
        Meta(
            description="What the files hold, where they do not show it. Time series have a column per region and are "
            "correlated; vectors have a flattened triangle or matrix per row."
        ),
    ] = None
    encoding: Annotated[
        str | None, Meta(title="NAME", description="Of text files, such as cp1252 or utf-16. Default: UTF-8.")
    ] = None
    sheet: Annotated[
        str | None, Meta(title="NAME", description="Read only this sheet of each workbook. Default: all of them.")
    ] = None
    bipartite: Annotated[
        bool, Meta(description="Sources and targets, or rows and columns, are two kinds of nodes even with equal ids.")
    ] = False
    include: Annotated[
        list[str], Meta(title="GLOB", description="In folders and archives, read only these files; repeatable.")
    ] = []
    nodes: Annotated[
        str | None, Meta(title="FILE", description="The node set, an id a line, for nodes with no edge in any graph.")
    ] = None
    directed: Annotated[
        bool | None,
        Meta(
            description="Default: as the files declare; edge lists are undirected.", extra={"opposite": "--undirected"}
        ),
    ] = None
    duplicates: Annotated[
        Literal["sum", "mean", "max"] | None,
        Meta(description="How a repeated pair becomes one edge. Default: events add up; other repeats must agree."),
    ] = None
    weights: Annotated[
        Literal["raw", "binary", "log", "rank", "normalize"],
        Meta(description="Transform each graph's weights. Default: raw."),
    ] = "raw"
    threshold: Annotated[
        Annotated[float, Meta(ge=0)] | None, Meta(title="W", description="Keep the edges with |weight| of at least W.")
    ] = None
    density: Annotated[
        Annotated[float, Meta(gt=0, le=1)] | None,
        Meta(title="P", description="Keep each graph's strongest edges, up to the share P of all pairs."),
    ] = None
    negative: Annotated[
        Literal["split", "drop", "abs"],
        Meta(description="Negative weights: compare them as a layer of their own (default), drop them or flip them."),
    ] = "split"
    self_loops: Annotated[Literal["keep", "drop"], Meta(description="Default: keep.")] = "keep"
    missing: Annotated[
        Literal["error", "zero", "drop-nodes"],
        Meta(
            description="Weights that are empty, NaN or infinite: stop (default), read no edge, or leave out of all "
            "graphs the nodes that any matrix lacks values for."
        ),
    ] = "error"
    bad_rows: Annotated[
        Literal["error", "skip"],
        Meta(description="Rows of an edge table that cannot be read: stop (default), or skip and count them."),
    ] = "error"

    def __post_init__(self) -> None:
        try:
            b"\0\0\0\0".decode(self.encoding or "utf-8", "ignore")
        except LookupError, ValueError:
            raise UsageError(f"unknown --encoding {self.encoding}; use a name such as cp1252 or utf-16") from None

    @property
    def rule_for_repeats(self) -> str | None:
        return self.duplicates or ("sum" if self.window else None)

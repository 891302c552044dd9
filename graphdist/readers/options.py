"""These options say how users' files are read."""

from typing import Annotated, Literal

from msgspec import Meta

from graphdist.readers.event_options import EventOptions


class ReadOptions(EventOptions, kw_only=True, frozen=True):
    columns: Annotated[
        str | None,
        Meta(
            title="ROLES",
            description="What the columns mean, by position (time,source,target,-) or by name (graph=day,source=src). "
            "The roles are graph, source, target, weight, time and label.",
        ),
    ] = None
    format: Annotated[Literal["edges", "matrix"] | None, Meta(description="For text files that could be either.")] = (
        None
    )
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
        Literal["error", "zero"], Meta(description="Weights that are empty, NaN or infinite. Default: error.")
    ] = "error"

    @property
    def rule_for_repeats(self) -> str | None:
        return self.duplicates or ("sum" if self.window else None)

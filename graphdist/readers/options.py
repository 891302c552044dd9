"""What users can say about how their files are read and labelled."""

from typing import Annotated, Literal

from msgspec import Meta, Struct


class ReadOptions(Struct, frozen=True):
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
    window: Annotated[
        str | None, Meta(title="SPAN", description="Read events, and make a graph of each 20m, 1h, 1d, 1w, ...")
    ] = None
    timezone: Annotated[
        str, Meta(title="ZONE", description="For windows, and for times that name no zone. Default: UTC.")
    ] = "UTC"
    time_unit: Annotated[
        Literal["s", "ms", "us", "ns"], Meta(description="Of times that are numbers since 1970. Default: s.")
    ] = "s"
    time_format: Annotated[
        str | None, Meta(title="FORMAT", description="Of times that are not ISO 8601, such as '%d/%m/%Y %H:%M'.")
    ] = None
    since: Annotated[str | None, Meta(title="TIME", description="Leave out events before this time.")] = None
    until: Annotated[str | None, Meta(title="TIME", description="Leave out events from this time on.")] = None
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


class LabelOptions(Struct, frozen=True):
    labels: Annotated[
        str | None, Meta(title="FILE", description="A table whose first column is the graph id, or its beginning.")
    ] = None
    label_column: Annotated[str | None, Meta(title="NAME", description="The column that holds the groups.")] = None
    label_pattern: Annotated[
        str | None, Meta(title="REGEX", description="Take the label from the graph id: the first group matched.")
    ] = None
    node_names: Annotated[
        str | None, Meta(title="FILE", description="A table of node ids and the names to show for them.")
    ] = None

"""What users can say about the labels of graphs and the names of nodes."""

from typing import Annotated

from msgspec import Meta, Struct


class LabelOptions(Struct, frozen=True):
    labels: Annotated[
        str | None, Meta(title="FILE", description="A table whose first column is the graph id, or its beginning.")
    ] = None
    id_column: Annotated[
        str | None, Meta(title="NAME", description="The column of --labels that holds the ids, if not the first.")
    ] = None
    label_column: Annotated[str | None, Meta(title="NAME", description="The column that holds the label.")] = None
    label_pattern: Annotated[
        str | None, Meta(title="REGEX", description="Take the label from the graph id: the first group matched.")
    ] = None
    node_names: Annotated[
        str | None, Meta(title="FILE", description="A table of node ids and the names to show, or a list of names.")
    ] = None
    graph_names: Annotated[
        str | None, Meta(title="FILE", description="A table of graph ids and the names to show, or a list of names.")
    ] = None

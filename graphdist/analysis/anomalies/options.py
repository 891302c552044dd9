"""The options of the analysis of a sequence."""

from typing import Annotated

from msgspec import Meta, Struct


class SequenceOptions(Struct, kw_only=True, frozen=True):
    ordered: Annotated[bool, Meta(description="Take the graphs, in their order, as a sequence in time.")] = False
    period: Annotated[
        str | int | None,
        Meta(title="SPAN", description="A sequence's cycle, as a duration (1w) or a count of graphs (7)."),
    ] = None
    fail_on_anomaly: Annotated[bool, Meta(description="Exit with 4 if a newly added graph is flagged.")] = False

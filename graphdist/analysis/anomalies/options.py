"""The options of the analysis of a sequence."""

from typing import Annotated

from msgspec import Meta, Struct


class SequenceOptions(Struct, kw_only=True, frozen=True):
    ordered: Annotated[bool, Meta(description="Take the graphs, in their order, as a sequence in time.")] = False
    period: Annotated[
        str | int,
        Meta(
            title="auto|none|SPAN",
            description="A sequence's cycle: a duration (1w) or a count of graphs (7). Default: auto, which finds "
            "daily and weekly cycles.",
        ),
    ] = "auto"
    false_alarm_rate: Annotated[
        float,
        Meta(
            gt=0,
            lt=0.5,
            title="SHARE",
            description="The share of ordinary windows that may be flagged. Default: 0.001.",
        ),
    ] = 0.001
    fail_on_anomaly: Annotated[bool, Meta(description="Exit with 4 if a newly added graph is flagged.")] = False

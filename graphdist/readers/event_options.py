"""What users can say about the times of events, and the windows that they fall in."""

from typing import Annotated, Literal

from msgspec import Meta, Struct


class EventOptions(Struct, kw_only=True, frozen=True):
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
    until: Annotated[
        str | None,
        Meta(
            title="TIME",
            description="For this call, the log is whole up to this time, such as now or now-2h: windows with no event "
            "are added up to it, and later events wait.",
        ),
    ] = None
    keep: Annotated[
        str | None, Meta(title="SPAN", description="Keep only the latest windows, such as 90d, and drop older ones.")
    ] = None

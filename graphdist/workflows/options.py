"""What users can ask of a run and of an append, besides how to read, label and analyze."""

from typing import Annotated

from msgspec import Meta, Struct

from graphdist.measures.registry import BUILT_IN, DEFAULT_MEASURES


class CompareOptions(Struct, frozen=True):
    measure: Annotated[
        list[str],
        Meta(
            title="SPEC",
            description=f"A measure, as name or name:key=value,key=value; repeatable. One of {', '.join(BUILT_IN)}. "
            f"Default: {', '.join(DEFAULT_MEASURES)}, and tangent for correlation matrices.",
        ),
    ] = []
    neighbors: Annotated[
        Annotated[int, Meta(ge=1, le=1000)] | None,
        Meta(title="K", description="Keep only each graph's K nearest, in neighbors/, in place of distances/."),
    ] = None
    band: Annotated[bool, Meta(description="Compute only the pairs that the analysis of a sequence needs.")] = False


class OutputOptions(Struct, frozen=True):
    out: Annotated[str | None, Meta(title="DIR", description="The run folder.")] = None
    no_analysis: Annotated[bool, Meta(description="Stop once the distances are written.")] = False
    json: Annotated[bool, Meta(description="Print JSON: what was added, and the new alerts.")] = False


class RunOptions(Struct, frozen=True):
    overwrite: Annotated[bool, Meta(description="Replace an earlier run in DIR, once the new one is whole.")] = False


class UnsetOptions(Struct, frozen=True):
    unset: Annotated[
        list[str],
        Meta(title="NAME", description="Put a stored setting, such as strata, back to its default; repeatable."),
    ] = []


class AppendOptions(UnsetOptions, frozen=True):
    replace: Annotated[
        bool, Meta(description="Let a graph or an event file with other content replace its stored version.")
    ] = False
    refit: Annotated[bool, Meta(description="Fit the learned measures anew, and recompute them.")] = False
    drop_measure: Annotated[
        list[str], Meta(title="SPEC", description="Take a measure out of the run; repeatable. --measure adds one.")
    ] = []

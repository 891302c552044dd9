"""What users can ask of the analysis."""

from typing import Annotated, Literal

from msgspec import Meta

from graphdist.analysis.anomalies.options import SequenceOptions

type Method = Literal["ward", "average", "kmedoids"]


class AnalysisOptions(SequenceOptions, kw_only=True, frozen=True):
    clusters: Annotated[
        Annotated[int, Meta(ge=1)] | Literal["auto"],
        Meta(title="K", description="The number of clusters. By default (auto), the one with the best silhouette."),
    ] = "auto"
    max_clusters: Annotated[
        int, Meta(ge=2, le=200, title="K", description="The most clusters that auto tries (default 20).")
    ] = 20
    clustering: Annotated[Method, Meta(description="The clustering method (default ward).")] = "ward"
    test: Annotated[
        list[str], Meta(title="NAME", description="A further label column to test, besides the label. Repeatable.")
    ] = []
    covariate: Annotated[
        list[str], Meta(title="NAME", description="A label column, or volume, to adjust every test for. Repeatable.")
    ] = []
    strata: Annotated[
        str | None, Meta(title="NAME", description="A label column to adjust for, and to permute within.")
    ] = None
    subject: Annotated[
        str | None,
        Meta(
            title="NAME",
            description="The label column that says whose graph each is, or none. By default it is found.",
        ),
    ] = None
    numeric: Annotated[list[str], Meta(title="NAME", description="A label column of quantities. Repeatable.")] = []
    categorical: Annotated[
        list[str], Meta(title="NAME", description="A label column whose numbers stand for groups. Repeatable.")
    ] = []
    permutations: Annotated[
        int, Meta(ge=0, le=1_000_000, title="N", description="Permutations behind each p (default 999).")
    ] = 999
    full_report: Annotated[
        bool, Meta(description="Explain every contrast and graph in report.html, however long that takes.")
    ] = False
    no_report: Annotated[bool, Meta(description="Do not write report.html.")] = False

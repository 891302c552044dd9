"""The schema of summary.json. A field that is UNSET is left out of the file."""

from typing import Literal

from msgspec import UNSET, Struct, UnsetType

from graphdist.analysis.anomalies.summary import AlertSummary

# The name of the main label column.
LABEL = "label"
LISTED_FLAGS = 20
LISTED_DUPLICATES = 1000
SIGNIFICANT = 0.05

# What a test permutes.
type Exchange = Literal["graphs", "subjects", "graphs within subjects"]


class Permanova(Struct):
    """A test of one label column. `f` is None if nothing varies within groups, and `r2` if nothing varies at all."""

    f: float | None = None
    r2: float | None = None
    p: float | None = None
    r2_by_chance: float | None = None
    permutations: int = 0

    @property
    def significant(self) -> bool:
        return self.p is not None and self.p <= SIGNIFICANT


class Dispersion(Struct):
    """PERMDISP, with each group's mean distance to its centroid.

    Where the spreads differ, `location_p` is of a test of the centroids that allows for that.
    """

    p: float
    spreads: dict[str, float]
    location_p: float | None


class GroupPair(Struct):
    """The test of two groups on their own. Its p is corrected for all pairs."""

    groups: list[str]
    r2: float
    p: float


class LabelFit(Struct, kw_only=True):
    """How well one label column fits the distances under one measure."""

    label_silhouette: float | UnsetType | None = UNSET
    adjusted_rand_index: float | UnsetType | None = UNSET
    discriminability: float | UnsetType | None = UNSET
    nearest_neighbor_accuracy: float | UnsetType | None = UNSET
    permanova: Permanova | UnsetType = UNSET
    tested_graphs: int | UnsetType = UNSET
    confounds: list[str] | UnsetType = UNSET
    # The test again, adjusted for each of `confounds` in turn.
    adjusted: dict[str, Permanova] | UnsetType = UNSET
    dispersion: Dispersion | UnsetType | None = UNSET
    pairs: list[GroupPair] | UnsetType = UNSET


class Verdict(Struct):
    """One graph's anomaly score under one measure."""

    graph: str
    score: float | None
    is_anomaly: bool
    reason: str | None
    is_change_point: bool


class Flag(Verdict):
    """A flagged graph. In a sequence it is the peak of an episode of `graphs` graphs, from `first` to `last`."""

    edges: int
    graphs: int | UnsetType = UNSET
    first: str | UnsetType = UNSET
    last: str | UnsetType = UNSET


class MeasureSummary(LabelFit, kw_only=True):
    """The results under one measure. The inherited fields are of the main label, and `tests` has the other columns."""

    clusters: int
    silhouette: float | None
    cluster_sizes: list[int]
    representatives: list[str]
    clustered_graphs: int
    silhouette_by_k: dict[str, float]
    at_max_clusters: bool
    has_clusters: bool | None
    cluster_gap: float | None
    clusters_follow: str | None = None
    all_equal: bool
    size_correlation: float | None
    tracks_size: bool
    near_duplicates: list[list[str]] = []
    tests: dict[str, LabelFit] | UnsetType = UNSET
    scored_graphs: int
    anomalies: int
    flagged: list[Flag]
    change_points: list[str] | UnsetType = UNSET
    searched_for_changes: bool | UnsetType = UNSET
    latest: Verdict | UnsetType = UNSET

    def fit(self, column: str) -> LabelFit:
        return self if column == LABEL else (self.tests or {})[column]


class TestedColumn(Struct):
    """How a label column was tested. `groups` is None if it is numeric, and `graphs` have a value in it."""

    groups: int | None
    graphs: int
    column: str = LABEL
    adjusted_for: list[str] = []
    lacking_covariates: int = 0
    subjects: int | None = None
    permuted: Exchange | None = None
    # The measure whose test the findings report.
    measure: str | None = None


class Agreement(Struct):
    """How alike the distances and the clusters of two measures are."""

    measures: list[str]
    rank_correlation: float | None
    adjusted_rand_index: float


class Summary(Struct, kw_only=True):
    """Everything that the analysis of a run found."""

    graphs: int
    edges: int
    nodes: int
    directed: bool
    left_out: dict[str, str]
    sequence: bool
    band: bool = False
    analyzed_graphs: int
    sampled_graphs: int | None
    empty_graphs: int
    clustering: str
    labels: dict[str, TestedColumn]
    strata: str | None
    subject: str | None = None
    best_measure: str
    measures: dict[str, MeasureSummary]
    agreement: list[Agreement]
    alerts: AlertSummary | UnsetType = UNSET
    flagged_graphs: int
    new_anomalies: list[str]
    confounds: list[str] = []
    near_duplicates: list[list[str]] = []
    methods: str | None = None
    findings: list[str] = []

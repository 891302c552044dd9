"""Distances between many graphs over the same nodes."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from graphdist.errors import BusyError, GraphdistError, InputError, TooLargeError, UsageError

if TYPE_CHECKING:
    from graphdist import spark as spark
    from graphdist.api.distances import distance, pairwise_distances
    from graphdist.api.estimator import GraphDistance
    from graphdist.api.nodes import node_similarity
    from graphdist.api.results import Results as Results
    from graphdist.api.results import open as open
    from graphdist.measures.custom import custom_measure
    from graphdist.measures.custom_pair import custom_pair_measure
    from graphdist.measures.registry import register_measure

__version__ = "0.2.0"
# `open` is left out, so that a star import does not hide the built-in.
__all__ = [
    "BusyError",
    "GraphDistance",
    "GraphdistError",
    "InputError",
    "TooLargeError",
    "UsageError",
    "custom_measure",
    "custom_pair_measure",
    "distance",
    "node_similarity",
    "pairwise_distances",
    "register_measure",
]

# Loaded on first use: the numerical libraries take a second to import.
_LAZY = {
    "GraphDistance": "api.estimator:GraphDistance",
    "Results": "api.results:Results",
    "custom_measure": "measures.custom:custom_measure",
    "custom_pair_measure": "measures.custom_pair:custom_pair_measure",
    "distance": "api.distances:distance",
    "node_similarity": "api.nodes:node_similarity",
    "open": "api.results:open",
    "pairwise_distances": "api.distances:pairwise_distances",
    "register_measure": "measures.registry:register_measure",
    "spark": "spark",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'graphdist' has no attribute {name!r}")
    return resolve_name(f"graphdist.{_LAZY[name]}")


def __dir__() -> list[str]:
    return sorted({*__all__, *_LAZY, "__version__"})

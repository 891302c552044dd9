"""RolX: each node's mixture of structural roles, with one set of roles for a whole collection."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from graphdist.graphs.graph import Graph
from graphdist.measures.measure import Comparison, Cost, Form, Frame, Matrix, Measure, State
from graphdist.measures.roles.refex import SAMPLED_GRAPHS, ReFeX, choose_features, feature_bytes, node_features

MOST_AUTO_ROLES = 8
_NMF_ITERATIONS = 200
_MOST_BITS = 12


@dataclass(frozen=True)
class RolX(Measure):
    """Changes in the role that each node plays, such as hub, clique member or outskirt.

    The matrix is the non-negative memberships R for which R·H is closest to the ReFeX features. The roles come from a
    non-negative factorisation of a sample of the collection, so a role means the same in every graph, and its row of H
    is the mean of its members' features. `basis=factors` takes the factorisation's own H, which fits more closely and
    separates groups less; `basis=graph` factorises each graph alone, as Kyosev et al. (2020) did. `roles=auto` takes
    the number with the shortest description. Henderson et al. (2012).
    """

    roles: Annotated[int, Meta(ge=1, le=32)] | Literal["auto"] = 2
    depth: Annotated[int, Meta(ge=0, le=5)] = 2
    basis: Literal["collection", "factors", "graph"] = "collection"
    compare: Comparison = "cosine"

    treatment = ReFeX.treatment
    alternative = "sfe"

    @property
    def fit_sample(self) -> int:
        return 0 if self.basis == "graph" else SAMPLED_GRAPHS

    def fit(self, sample: Sequence[Graph], frame: Frame) -> State:
        state, features = choose_features(sample, self.depth, frame.directed)
        memberships, basis = self._factors(features)
        if self.basis == "collection":
            # Any cone around the nodes factorises them equally well, and NMF's is so wide that all are mixtures.
            basis = _unit_rows(memberships.T @ features)
        return {**state, "role_basis": basis}

    def form(self, frame: Frame) -> Form:
        if frame.state:
            return Form(len(frame.state["role_basis"]))
        return Form(MOST_AUTO_ROLES if self.roles == "auto" else self.roles)

    def cost(self, frame: Frame, edges: float) -> Cost:
        entries = frame.n * self.form(frame).width
        return Cost(entries, 24 * entries + feature_bytes(frame, self.depth, edges))

    def embed(self, graph: Graph, frame: Frame) -> Matrix:
        from graphdist.measures.roles.nnls import non_negative_weights

        state = self.fit([graph], frame) if self.basis == "graph" else frame.state
        memberships = non_negative_weights(node_features(graph, state), state["role_basis"])
        unused = self.form(frame).width - memberships.shape[1]
        return np.pad(memberships, ((0, 0), (0, unused))) if unused else memberships

    def _factors(self, features: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        if self.roles != "auto":
            return _factorise(features, self.roles)
        most = max(1, min(MOST_AUTO_ROLES, *features.shape))
        models = (_factorise(features, roles) for roles in range(1, most + 1))
        return min(models, key=lambda model: description_length(features, *model))


def description_length(features: NDArray[Any], memberships: NDArray[Any], basis: NDArray[Any]) -> float:
    """Count the bits of both factors at their best precision, plus those of the errors under a Gaussian code."""

    def length(bits: int) -> float:
        errors = features - _rounded(memberships, bits) @ _rounded(basis.T, bits).T
        variance = np.sum(errors**2) / max(errors.size, 1) + 4.0**-_MOST_BITS
        return bits * (memberships.size + basis.size) + errors.size / 2 * np.log2(variance)

    return min(map(length, range(1, _MOST_BITS + 1)))


def _rounded(columns: NDArray[Any], bits: int) -> NDArray[Any]:
    largest = columns.max(axis=0, initial=0)
    step = np.where(largest > 0, largest, 1) / (2**bits - 1)
    return np.round(columns / step) * step


def _factorise(features: NDArray[Any], roles: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """Factorise into memberships and a basis of unit rows. Roles beyond the rank of the features stay empty.

    The role whose members are strongest comes first, so that graphs that are factorised alone roughly agree.
    """
    from sklearn.decomposition import non_negative_factorization

    memberships, basis = np.zeros((len(features), roles)), np.zeros((roles, features.shape[1]))
    if used := min(roles, np.linalg.matrix_rank(features, rtol=1e-6) if features.size else 0):
        # With no tolerance, rounding cannot change the number of iterations.
        memberships[:, :used], basis[:used], _ = non_negative_factorization(
            features, n_components=int(used), init="nndsvda", tol=0, max_iter=_NMF_ITERATIONS, random_state=0
        )
    sizes = memberships.sum(axis=0)
    strengths = np.divide(features[:, 0] @ memberships, sizes, out=np.full(roles, -1.0), where=sizes > 0)
    order = np.argsort(-strengths, kind="stable")
    return (memberships * np.linalg.norm(basis, axis=1))[:, order], _unit_rows(basis)[order]


def _unit_rows(basis: NDArray[Any]) -> NDArray[Any]:
    norms = np.linalg.norm(basis, axis=1, keepdims=True)
    return basis / np.where(norms > 0, norms, 1)

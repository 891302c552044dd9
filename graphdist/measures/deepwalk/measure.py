"""DeepWalk, aligned so that a coordinate means the same in every graph."""

import shlex
import sys
from copy import copy
from dataclasses import dataclass
from functools import lru_cache, partial
from importlib.util import find_spec
from typing import TYPE_CHECKING, Annotated

import numpy as np
from msgspec import Meta
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from graphdist.errors import UsageError
from graphdist.graphs.graph import Graph
from graphdist.measures.measure import Comparison, Cost, Form, Frame, Matrix, Measure, Treatment

if TYPE_CHECKING:
    from gensim.models import Word2Vec

# gensim's objects for one word of its vocabulary.
_BYTES_PER_WORD = 1500
# With fewer nodes, every node is so frequent that subsampling would leave almost nothing to train on.
_FEWEST_NODES_TO_SUBSAMPLE = 20


@dataclass(frozen=True)
class DeepWalk(Measure):
    """Changes in the node vectors that a skip-gram model learns from random walks.

    gensim's skip-gram with hierarchical softmax, on `walks` weighted walks of `length` nodes from each node. Every
    graph has the same start vectors, softmax tree and seed, and one worker trains it, so the result is repeatable. An
    isolated node is a zero row. `sample` is gensim's subsampling, used from 20 nodes up, and `rate` its first learning
    rate. The original tool has epochs=5,negative=5,rate=0.025. Perozzi, Al-Rfou and Skiena (2014).
    """

    dimensions: Annotated[int, Meta(ge=1, le=1024)] = 64
    walks: Annotated[int, Meta(ge=1, le=1000)] = 10
    length: Annotated[int, Meta(ge=2, le=10_000)] = 50
    window: Annotated[int, Meta(ge=1, le=100)] = 5
    epochs: Annotated[int, Meta(ge=1, le=100)] = 1
    negative: Annotated[int, Meta(ge=0, le=100)] = 0
    sample: Annotated[float, Meta(ge=0, lt=1)] = 1e-3
    rate: Annotated[float, Meta(gt=0, le=0.1)] = 0.01
    seed: Annotated[int, Meta(ge=0, lt=2**32)] = 0
    compare: Comparison = "cosine"

    treatment = Treatment(
        direction="walks follow it, and restart at a dead end",
        weights="as shares of a node's out-strength",
        loops="a walk may stay",
        disconnected="an isolated node is a zero row",
    )
    alternative = "rolx or deltacon:groups=32"

    @property
    def survives_new_nodes(self) -> bool:
        return False

    def check_installed(self) -> None:
        if not find_spec("gensim"):
            command = f"{shlex.quote(sys.executable)} -m graphdist.install_gensim"
            raise UsageError(f"deepwalk needs gensim, which is not installed; install it with: {command}")

    def form(self, frame: Frame) -> Form:
        return Form(self.dimensions)

    def cost(self, frame: Frame, edges: float) -> Cost:
        entries = frame.n * self.dimensions
        return Cost(entries, 24 * entries + _BYTES_PER_WORD * frame.n + 96 * edges)

    def embed(self, graph: Graph, frame: Frame) -> Matrix:
        from graphdist.measures.deepwalk.walks import Walks

        words = _words(frame)
        ends = words[graph.sources], words[graph.targets]
        renamed = Graph.from_edges(graph.n, *ends, graph.weights, directed=graph.directed)
        walks, model = Walks(renamed, self.walks, self.length, self.seed), self._fresh_model(graph.n)
        model.train(walks, total_examples=len(walks), epochs=self.epochs)
        vectors = model.wv.vectors[words]
        vectors[np.add(*graph.strengths()) == 0] = 0
        return vectors

    def _fresh_model(self, n: int) -> Word2Vec:
        """Return a model that shares the untrained one's vocabulary and tree, and owns whatever training changes."""
        from gensim.matutils import zeros_aligned

        untrained = _untrained_model(self, n)
        zeros = partial(zeros_aligned, untrained.wv.vectors.shape, np.float32)  # so that no load spans cache lines
        model = copy(untrained)
        model.wv = copy(untrained.wv)
        model.wv.vectors, model.syn1 = zeros(), zeros()
        model.wv.vectors[:] = untrained.wv.vectors
        if self.negative:
            model.syn1neg = zeros()
        model.random = np.random.RandomState(self.seed)
        model.lifecycle_events = None
        return model


@lru_cache(maxsize=2)
def _words(frame: Frame) -> NDArray[np.intp]:
    """Number the nodes by a hash of their ids, since their order in the index depends on when graphs arrived."""
    hashes = np.array([xxh3_64_intdigest(str(node).encode()) for node in frame.nodes], np.uint64)
    return np.argsort(np.argsort(hashes))


@lru_cache(maxsize=2)
def _untrained_model(measure: DeepWalk, n: int) -> Word2Vec:
    from gensim.models import Word2Vec

    model = Word2Vec(
        vector_size=measure.dimensions,
        window=measure.window,
        sg=1,
        hs=1,
        negative=measure.negative,
        sample=measure.sample if n >= _FEWEST_NODES_TO_SUBSAMPLE else 0,
        alpha=measure.rate,
        min_count=0,
        sorted_vocab=0,
        workers=1,
        seed=measure.seed,
    )
    # Equal counts give a tree that depends on no graph. A softmax needs two words.
    model.build_vocab_from_freq(dict.fromkeys(range(max(n, 2)), measure.walks * measure.length))
    for name in ("code", "point"):  # looked up for every step of every walk, which is quicker in a list
        model.wv.expandos[name] = list(model.wv.expandos[name])
    return model

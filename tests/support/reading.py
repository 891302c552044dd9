"""What a collection holds, as plain Python for comparing."""

from graphdist.engines.embedded.engine import EmbeddedEngine
from graphdist.graphs.packed import unpack
from graphdist.ingest.collection import ingest
from graphdist.readers.options import ReadOptions


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def collect(*paths, engine=None, **options):
    return ingest(engine or EmbeddedEngine(), list(map(str, paths)), ReadOptions(**options))


def edges_of(collection, engine=None):
    """{graph: {(source, target): weight}}; the ends of an undirected edge are in alphabetical order."""
    rows, nodes = (engine or EmbeddedEngine()).collect(collection.packed), collection.nodes
    graphs = dict(unpack(rows.to_batches(), len(nodes), collection.directed))
    ends = tuple if collection.directed else lambda pair: tuple(sorted(pair))
    return {
        name: {
            ends([nodes[source], nodes[target]]): weight
            for source, target, weight in zip(graph.sources, graph.targets, graph.values.tolist(), strict=True)
        }
        for name, graph in zip(collection.graphs["graph"].to_pylist(), map(graphs.get, range(len(graphs))), strict=True)
    }


def read(*paths, engine=None, **options):
    return edges_of(collect(*paths, engine=engine, **options), engine)


def read_text(folder, content, name="g.csv", **options):
    """The edges of one file's graph."""
    (edges,) = read(write(folder, {name: content}) / name, **options).values()
    return edges

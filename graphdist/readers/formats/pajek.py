"""Read Pajek files. networkx is not used: it takes `*Edges` after `*Arcs` for arcs, and skips the lists."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from graphdist.errors import InputError
from graphdist.readers.edges import BadRow, Direction, Edges
from graphdist.readers.limits import check_nodes
from graphdist.readers.options import ReadOptions
from graphdist.readers.rules.numbers import finite_weights
from graphdist.readers.text.lines import decode, is_number, split_fields

_LINKS = ("*arcs", "*edges", "*arcslist", "*edgeslist", "*matrix")


def read_pajek(content: bytes, options: ReadOptions) -> Iterator[Edges]:
    names: list[str] = []
    links: list[tuple[int, int, float, bool]] = []
    section, sections, matrix_row = "", set(), 0

    def node(field: str) -> int:
        if not 1 <= int(field) <= len(names):
            raise ValueError
        return int(field) - 1

    for row, line in enumerate(decode(content).splitlines()):
        fields = split_fields(line, " ")
        if not fields or fields[0].startswith("%"):
            continue
        try:
            if fields[0].startswith("*"):
                section = fields[0].lower()
                if section not in ("*network", "*vertices", *_LINKS):
                    break  # partitions and vectors follow the network
                if (section == "*vertices" and names) or (section in sections and ":" in line):
                    raise BadRow(row, "a second network or relation begins here; save each in a file of its own")
                sections.add(section)
                if section == "*vertices":
                    check_nodes("it", int(fields[1]))
                    names = [str(number + 1) for number in range(int(fields[1]))]
            elif section == "*vertices":
                names[node(fields[0])] = fields[min(1, len(fields) - 1)]
            elif section == "*matrix":
                if len(fields) != len(names) or (matrix_row := matrix_row + 1) > len(names):
                    raise ValueError
                links += [
                    (matrix_row - 1, column, float(cell), True) for column, cell in enumerate(fields) if float(cell)
                ]
            elif section in ("*arcslist", "*edgeslist"):
                links += [(node(fields[0]), node(other), 1.0, section == "*arcslist") for other in fields[1:]]
            else:
                weight = float(fields[2]) if len(fields) > 2 and (is_number(fields[2]) or len(fields) == 3) else 1.0
                links.append((node(fields[0]), node(fields[1]), weight, section == "*arcs"))
        except InputError:
            raise
        except ValueError, IndexError:
            raise BadRow(row, f"{line[:80]!r} does not fit a Pajek network of {len(names)} vertices") from None
    if len(set(names)) < len(names) or "*vertices" not in sections:
        raise InputError("a Pajek file needs *Vertices, each with a label of its own")
    directed = any(is_arc for *_, is_arc in links)
    if directed:
        links += [(b, a, weight, True) for a, b, weight, is_arc in links if not is_arc and a != b]
    sources, targets, weights, _ = np.array(links, np.float64).reshape(-1, 4).T
    try:
        weights = finite_weights(weights, options.missing)
    except BadRow as bad:
        raise InputError(bad.cause) from None
    direction = Direction.DIRECTED if directed else Direction.SYMMETRIC
    yield Edges.of_one_graph(pa.array(names, pa.string()), sources, targets, weights, direction)

"""False alarms on stationary sequences, and what is found of planted events, for each default measure.

python scripts/checks/sequence_calibration.py [FIRST_SEED]
"""

import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[2]))

from graphdist.analysis.explain.node_terms import node_terms
from graphdist.cli.table import format_table
from graphdist.distances.rows import node_rows
from graphdist.graphs.graph import Graph
from graphdist.measures.measure import Frame
from graphdist.measures.registry import DEFAULT_MEASURES, parse_measure
from tests.support.sequences import KINDS, MODELS, NODES, judge, plant_clique, sequence

STATIONARY, PLANTED = 100, 30
WEDNESDAY, CLIQUE_DAY = 65, 57
SMALL_CLIQUE, CLIQUE = 12, 16
# The detectors' constants were chosen on other seeds than these.
FIRST_SEED = int(sys.argv[1]) if len(sys.argv) > 1 else 10_000


def cases(count):
    return [(MODELS[k % len(MODELS)], FIRST_SEED + k) for k in range(count)]


def false_alarms(kind, spec):
    verdicts = [judge(sequence(kind, model, seed), spec, KINDS[kind]) for model, seed in cases(STATIONARY)]
    flagged = sum(found.is_anomaly.sum() for found in verdicts)
    scored = sum(np.count_nonzero(~np.isnan(found.score)) for found in verdicts)
    return sum(bool(found.is_change_point.any()) for found in verdicts), float(100 * flagged / scored)


def shifts_found(kind, spec):
    """sfe sees strengths alone, which only the shift of `hubs` moves."""
    found = 0
    for model, seed in cases(PLANTED):
        step = 35 + seed % 28
        stack = sequence(kind, "hubs" if spec == "sfe" else model, seed, shift_at=step)
        found += bool(judge(stack, spec, KINDS[kind]).is_change_point[step - 1 : step + 2].any())
    return found


def wednesdays_flagged(spec):
    stacks = (sequence("weekly", model, seed, WEDNESDAY + 1, sunday_at=WEDNESDAY) for model, seed in cases(PLANTED))
    return sum(bool(judge(stack, spec, 7).is_anomaly[-1]) for stack in stacks)


def cliques_found(kind, spec, size):
    """How many are flagged, and the percentage of the top `size` nodes that are the clique's."""
    measure, frame = parse_measure(spec), Frame([str(k) for k in range(NODES)], directed=False)
    flagged = on_top = 0
    for model, seed in cases(PLANTED):
        stack = sequence(kind, model, seed, CLIQUE_DAY + 1)
        members = plant_clique(stack[-1], seed, size)
        flagged += bool(judge(stack, spec, KINDS[kind]).is_anomaly[-1])
        before, after = (node_rows(measure, Graph.from_dense(day, directed=False), frame) for day in stack[-2:])
        on_top += int(np.isin(np.argsort(-node_terms(before, after, measure))[:size], members).sum())
    return flagged, round(100 * on_top / (size * PLANTED))


def main():
    rows, misses = [], []
    for kind in KINDS:
        for spec in DEFAULT_MEASURES:
            changed, flagged = false_alarms(kind, spec)
            shifts, (cliques, on_top) = shifts_found(kind, spec), cliques_found(kind, spec, CLIQUE)
            wednesdays = wednesdays_flagged(spec) if KINDS[kind] else None
            small = cliques_found(kind, spec, SMALL_CLIQUE)
            rows.append([kind, spec, changed, flagged, shifts, wednesdays, cliques, on_top, *small])
            found = [count / PLANTED for count in (shifts, wednesdays, cliques) if count is not None]
            if changed > 10 or flagged >= 1 or min(found) < 0.9 or on_top < 75:
                misses.append(f"{spec} on {kind}")
    cliques = [title for size in (CLIQUE, SMALL_CLIQUE) for title in (f"clique of {size}", "% on top")]
    header = ["sequence", "measure", "false changes", "% flagged", "shift", "Wednesday", *cliques]
    print(format_table(header, rows, ".2f"))
    print(f"False changes are of {STATIONARY} sequences, and planted events of {PLANTED}.")
    sys.exit(f"missed: {', '.join(misses)}" if misses else 0)


if __name__ == "__main__":
    main()

"""Count false alarms on sequences with nothing to find, and what is found of planted events, with default settings.

python scripts/checks/sequence_calibration.py [FIRST_SEED]
"""

import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[2]))

from graphdist.analysis.anomalies.culprits import find_changes
from graphdist.cli.table import format_table
from graphdist.graphs.graph import Graph
from graphdist.measures.registry import DEFAULT_MEASURES
from tests.support.sequences import CLEAN, KINDS, LAD_TIMES, MODELS, judge, lad_benchmark, plant_clique, sequence

CLEAN_GRAPHS, PLANTED, LAD_DRAWS = 4000, 30, 2
WEDNESDAY, CLIQUE_DAY = 65, 57
CLIQUES = (16, 12)
# The detector's constants were chosen on other seeds than these.
FIRST_SEED = int(sys.argv[1]) if len(sys.argv) > 1 else 10_000
CASES = [(MODELS[k % len(MODELS)], FIRST_SEED + k) for k in range(PLANTED)]


def false_alarms():
    rows = []
    for name, (make, window) in CLEAN.items():
        found = []
        while (scored := sum(int(np.isfinite(each.score).sum()) for each in found)) < CLEAN_GRAPHS:
            found.append(judge(make(FIRST_SEED + len(found)), window=window))
        percent = 100 * sum(int(each.is_anomaly.sum()) for each in found) / scored
        changed = [bool(measure.changes) for each in found for measure in each.measures.values()]
        rows.append([name, scored, percent, f"{sum(changed)} of {len(changed)}"])
        yield name, percent <= 0.5 and (np.mean(changed) <= 0.1 or name == "two new accounts a day")
    print(format_table(["nothing to find", "scored", "% flagged", "searches with a change point"], rows, ".2f"))


def shifts_found(kind, spec):
    """sfe sees strengths alone, which only the shift of `hubs` moves."""
    found = 0
    for model, seed in CASES:
        step = 35 + seed % 28
        scores = judge(sequence(kind, "hubs" if spec == "sfe" else model, seed, shift_at=step), spec, window="1D")
        found += bool(scores.verdicts(spec).is_change_point[step - 1 : step + 2].any())
    return found


def cliques_found(kind, size):
    """Count the cliques that are flagged, and give the percentage of the first `size` named nodes that are theirs."""
    flagged = named = 0
    for model, seed in CASES:
        stack = sequence(kind, model, seed, CLIQUE_DAY + 1)
        members = plant_clique(stack[-1], seed, size)
        scores = judge(stack, window="1D")
        flagged += bool(scores.is_anomaly[-1])
        rows = [CLIQUE_DAY, *scores.timeline.references(np.array([CLIQUE_DAY]), scores.cycle[-1:], 7)[0]]
        graph, *baseline = (Graph.from_dense(stack[row], directed=False) for row in rows if row >= 0)
        named += int(np.isin(find_changes(graph, baseline, scores.reason[-1], [])[0].ends[:size], members).sum())
    return flagged, round(100 * named / (size * PLANTED))


def planted_events():
    rows = []
    for kind in KINDS:
        shifts, (large, small) = (
            [shifts_found(kind, spec) for spec in DEFAULT_MEASURES],
            (cliques_found(kind, size) for size in CLIQUES),
        )
        rows.append([kind, *shifts, *large, *small])
        yield f"events in {kind}", min(*shifts, large[0]) >= 0.9 * PLANTED and large[1] >= 75
    cliques = [title for size in CLIQUES for title in (f"cliques of {size}", "% named")]
    print(format_table([f"of {PLANTED}", *(f"shifts, {spec}" for spec in DEFAULT_MEASURES), *cliques], rows))
    stacks = (sequence("weekly", model, seed, WEDNESDAY + 1, sunday_at=WEDNESDAY) for model, seed in CASES)
    wednesdays = sum(bool(judge(stack, window="1D").is_anomaly[-1]) for stack in stacks)
    print(f"{wednesdays} of {PLANTED} Wednesdays that were drawn as Sundays are flagged.")
    yield "Wednesdays", wednesdays >= 0.9 * PLANTED


def lad():
    for redrawn, events_fade in [(0, False), (0.1, False), (0.1, True), (1, False)]:
        scores = (
            judge(lad_benchmark(FIRST_SEED + k, redrawn, events_fade=events_fade)).score for k in range(LAD_DRAWS)
        )
        hits = [int(np.isin(np.argsort(-np.nan_to_num(score))[:7], LAD_TIMES).sum()) for score in scores]
        name = f"LAD, {redrawn:.0%} redrawn{', events fade' if events_fade else ''}"
        print(f"{name}: right among the top 7 scores, in each draw: {hits}")
        yield name, min(hits) == len(LAD_TIMES)


def main():
    misses = [name for check in (false_alarms, planted_events, lad) for name, passed in check() if not passed]
    sys.exit(f"missed: {'; '.join(misses)}" if misses else 0)


if __name__ == "__main__":
    main()

"""Which measures a batch computes: those that are asked for, and the defaults that fit."""

from collections.abc import Callable
from typing import NamedTuple

from graphdist.distances.estimate import refusals
from graphdist.engines.engine import Engine
from graphdist.errors import TooLargeError, UsageError, suggestion
from graphdist.measures.defaults import suited_measures
from graphdist.measures.measure import Frame, Measure
from graphdist.measures.registry import DEFAULT_MEASURES, resolve_measure
from graphdist.runs.run import Run
from graphdist.workflows.settings import Settings
from graphdist.workflows.writing.measure_batch import Addition


class Choice(NamedTuple):
    measures: dict[str, Measure]
    left_out: dict[str, str]  # defaults, with the reason


def wanted_measures(earlier: Run | None, settings: Settings) -> dict[str, Measure]:
    """Resolve the measures that a command works with, before it reads anything."""
    if earlier is None:
        return {spec: resolve_measure(spec) for spec in settings.compare.measure or DEFAULT_MEASURES}
    dropped, known = settings.append.drop_measure, [*earlier.specs, *earlier.manifest.left_out]
    for spec in set(dropped).difference(known):
        raise UsageError(
            f"{earlier.root} has no measure {spec!r}; {suggestion(spec, known, f'it has {", ".join(known)}')}"
        )
    specs = [spec for spec in dict.fromkeys([*earlier.specs, *settings.compare.measure]) if spec not in dropped]
    if not specs:
        raise UsageError("--drop-measure would leave the run with no measure; add another with --measure")
    return {spec: resolve_measure(spec) for spec in specs}


def choose_measures(
    engine: Engine, addition: Addition, wanted: dict[str, Measure], new: int, free_bytes: float
) -> Choice:
    """Refuse a measure that was asked for and does not fit. Leave out such a default, and take it back when it fits."""
    earlier, frame, settings, band = addition.earlier, addition.frame, addition.settings, addition.band
    edges, compare = addition.graphs["edges"].to_numpy(), settings.compare
    stored = earlier.manifest.measures if earlier else {}
    before = earlier.manifest.left_out if earlier else {}
    left_out = {spec: reason for spec, reason in before.items() if spec not in (*wanted, *settings.append.drop_measure)}
    if earlier is None and not compare.measure:
        for spec, notice in suited_measures(addition.graphs, frame.n, frame.directed).items():
            wanted = wanted | {spec: resolve_measure(spec)}
            engine.progress.say(notice)
    if earlier and frame.n < earlier.nodes.num_rows:
        wanted, left_out = wanted | {spec: resolve_measure(spec) for spec in left_out}, {}

    def too_large(chosen: Callable[[str], bool], at: Frame, count: int) -> dict[str, str]:
        measures = {spec: measure for spec, measure in wanted.items() if chosen(spec)}
        pairs = band and len(band.pairs[0]) * count // len(edges)
        return refusals(engine, measures, at, edges, count, compare.neighbors, free_bytes, pairs)

    reasons = too_large(stored.__contains__, frame, new) | too_large(lambda spec: spec not in stored, frame, len(edges))
    # If a stored measure would not have fitted the old nodes either, then the memory or the disk has shrunk. That
    # is for the user to fix, and no reason to delete its distances.
    old_frame = Frame(frame.nodes[: earlier.nodes.num_rows] if earlier else [], frame.directed)
    starved = too_large(lambda spec: spec in reasons and spec in stored, old_frame, new)
    for spec, reason in reasons.items():
        if spec in compare.measure or spec in starved or len(reasons) == len(wanted):
            raise TooLargeError(f"the collection is too large for {spec}: {reason}")
        engine.progress.say(f"{'setting aside' if spec in stored else 'leaving out'} {spec}: {reason}")
    return Choice({spec: measure for spec, measure in wanted.items() if spec not in reasons}, left_out | reasons)

"""Raising each alert once, and keeping a verdict once it is given."""

from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from graphdist.analysis.anomalies.options import SequenceOptions
from graphdist.runs import layout
from graphdist.runs.publishing import Writer
from graphdist.runs.run import Run
from graphdist.settings import select
from graphdist.workflows.settings import Settings


def raise_alerts(writer: Writer) -> list[dict[str, Any]] | None:
    """Give the published alerts that no command has reported, and record that this one does. None: no sequence.

    This comes after publishing, so the alerts of a command that is killed before it can report are raised by the next.
    """
    store, run = writer.store, Run(writer.store, writer.root)
    if not run.parts(layout.ALERTS):
        return None
    path = run.path(layout.RAISED)
    raised = msgspec.json.decode(store.read(path), type=list[str]) if store.stat(path) else []
    alerts = run.table(layout.ALERTS).filter(pc.field("is_anomaly"))
    alerts = alerts.filter(pc.invert(pc.is_in(alerts["graph"], pa.array(raised, pa.string()))))
    if alerts.num_rows:
        writer.put_now(layout.RAISED, msgspec.json.encode(raised + alerts["graph"].to_pylist()))
    return alerts.to_pylist()


def settled_alerts(earlier: Run | None, run: Run, settings: Settings) -> pa.Table | None:
    """Under --keep, give the stored verdicts on the complete windows that have not changed since."""
    if earlier is None or not settings.reading.keep or not earlier.parts(layout.ALERTS):
        return None
    before, now = (select(SequenceOptions, each.manifest.settings) for each in (earlier, run))
    if before != now:
        return None
    same = earlier.graphs.filter(pc.is_in(earlier.graphs["serial"], run.graphs["serial"].combine_chunks()))
    closed = same.filter(pc.invert(same["open"])) if "open" in same.column_names else same
    alerts = earlier.table(layout.ALERTS)
    return alerts.filter(pc.is_in(alerts["graph"], closed["graph"].combine_chunks()))

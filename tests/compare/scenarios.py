"""The kinds of round, each with the tool that it is about. Seeds take them in turn."""
from collections.abc import Callable

import joins
import lineage
import metrics
import replicas
import streams
import tables
import upserts
from script import Script

SCENARIOS: list[tuple[str, Callable[[Script], None]]] = [
    ("ewindow", streams.windows),
    ("ewindow", streams.window_batches),
    ("ewindow", streams.partial_windows),
    ("ewindow", streams.pipelines),
    ("ewatermark", streams.watermarks),
    ("ewatermark", streams.interleaved_files),
    ("ewatermark", streams.computed_fields),
    ("esalt", streams.salts),
    ("ededup-upsert", upserts.upserts),
    ("ededup-upsert", upserts.upsert_batches),
    ("ededup-upsert", upserts.updated_files),
    ("ecdc-apply", replicas.change_logs),
    ("ecdc-apply", replicas.change_logs),
    ("ejoin", joins.joins),
    ("easof-join", joins.as_of_joins),
    ("ediff", joins.differences),
    ("etable", tables.tables),
    ("emetric", metrics.metrics),
    ("elineage", lineage.traced_tools),
    ("elineage", lineage.scanned_sql),
]
TOOLS = sorted({tool for tool, _ in SCENARIOS})

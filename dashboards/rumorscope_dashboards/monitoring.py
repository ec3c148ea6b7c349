"""The health check, and metrics for Prometheus."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress

from flask import Flask, Response, g, request
from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from rumorscope.errors import Unavailable
from rumorscope.services.admin.access import VIEWER
from rumorscope.services.ingest import watches
from rumorscope.services.jobs import runs
from rumorscope.services.pipeline import alerts
from rumorscope.services.review import triage
from rumorscope.services.workspace import Busy
from rumorscope_dashboards.access import ANYONE, allow
from rumorscope_dashboards.desk import desk

WATCH_GAUGES: dict[str, tuple[str, Callable[[watches.Watch], float | None]]] = {
    "up": (
        "Whether it is collecting. A paused one is left out.",
        lambda one: None if one.state == "paused" else one.state == "running",
    ),
    "stored": ("The posts or fact-checks that it has stored.", lambda one: one.stored),
    "rate": ("Stored in a second, over the last minute.", lambda one: one.rate),
    "lag_seconds": ("How far what is stored trails the present.", lambda one: one.lag),
    "ranking_lag_seconds": (
        "How long the oldest change has waited to be ranked.",
        lambda one: one.ranking_lag,
    ),
    "gaps": ("Its gaps that could not be filled.", lambda one: len(one.gaps)),
}


class Stores(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        workspace = desk.workspace
        sizes = triage.dataset_sizes(workspace)
        for name in ("cascades", "interactions"):
            yield _gauge(name, f"Stored {name}.", "dataset", {row["name"]: row[name] for row in sizes})
        waiting = {kind: workspace.sql.values(runs.count_waiting(kind))[0] for kind in runs.KINDS}
        yield _gauge("runs_waiting", "Runs that have not begun.", "kind", waiting)
        yield GaugeMetricFamily("rumorscope_graph_up", "Whether the graph answers.", _graph_answers())
        if checked := alerts.last_checked(workspace):
            yield GaugeMetricFamily(
                "rumorscope_scheduler_timestamp_seconds", "Its last run.", checked.timestamp()
            )


class Watches(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        listed = watches.list_watches(desk.workspace)
        for name, (description, measure) in WATCH_GAUGES.items():
            values = {watch.name: value for watch in listed if (value := measure(watch)) is not None}
            yield _gauge(f"watch_{name}", description, "watch", values)
        errors = GaugeMetricFamily(
            "rumorscope_watch_last_error_timestamp_seconds",
            "A watch's last error.",
            labels=["watch", "error"],
        )
        for watch in listed:
            if watch.error and watch.error_at:
                errors.add_metric([watch.name, watch.error], watch.error_at.timestamp())
        yield errors


def monitor(server: Flask) -> None:
    registry = CollectorRegistry()
    registry.register(Stores())
    registry.register(Watches())
    ProcessCollector(registry=registry)
    seconds = Histogram(
        "rumorscope_request_seconds", "Time to answer.", ["route", "status"], registry=registry
    )

    @server.before_request
    def start() -> None:
        g.started = time.perf_counter()

    @server.after_request
    def observe(response: Response) -> Response:
        route = g.get("callback") or str(request.url_rule or "unknown")
        seconds.labels(route, response.status_code).observe(time.perf_counter() - g.started)
        return response

    @server.get("/health")
    @allow(ANYONE)
    def health() -> tuple[dict[str, str], int]:
        with suppress(Unavailable):
            desk.workspace.fact("workspace")
            return {"status": "ok"}, 200
        return {"status": "unavailable"}, 503

    @server.get("/metrics")
    @allow(VIEWER)
    def metrics() -> Response:
        return Response(generate_latest(registry), content_type=CONTENT_TYPE_LATEST)


def _gauge(name: str, description: str, label: str, values: Mapping[str, float]) -> GaugeMetricFamily:
    gauge = GaugeMetricFamily(f"rumorscope_{name}", description, labels=[label])
    for key, value in values.items():
        gauge.add_metric([key], value)
    return gauge


def _graph_answers() -> bool:
    try:
        with desk.workspace.graph.reading() as session:
            return bool(session.stamps())
    except Unavailable as error:
        return isinstance(error, Busy)

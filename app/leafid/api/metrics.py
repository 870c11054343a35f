"""Prometheus metrics of one server."""

from collections.abc import Iterator, Mapping

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from leafid.service.runtime import Service

BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._requests = Counter(
            "leafid_requests", "Requests", ["method", "route", "status"], registry=registry
        )
        self._durations = Histogram(
            "leafid_request_seconds", "Time to answer", ["route"], buckets=BUCKETS, registry=registry
        )
        self._stages = Histogram(
            "leafid_stage_seconds",
            "Stages of an identification",
            ["stage"],
            buckets=BUCKETS,
            registry=registry,
        )

    def count_request(self, method: str, route: str, status: int, seconds: float) -> None:
        self._requests.labels(method, route, status).inc()
        self._durations.labels(route).observe(seconds)

    def count_stages(self, timing_ms: Mapping[str, float]) -> None:
        for stage, ms in timing_ms.items():
            self._stages.labels(stage).observe(ms / 1000)

    def watch(self, service: Service) -> None:
        self.registry.register(_Gauges(service))


class _Gauges(Collector):
    def __init__(self, service: Service) -> None:
        self._service = service

    def collect(self) -> Iterator[Metric]:
        pool, mirror = self._service.pool, self._service.mirror
        contents = mirror.contents
        yield GaugeMetricFamily("leafid_queue_depth", "Photos waiting for a worker", pool.waiting)
        yield GaugeMetricFamily("leafid_workers", "Workers that are warm", pool.warm_workers)
        yield CounterMetricFamily("leafid_worker_failures", "Workers that died or hung", pool.failures)
        yield GaugeMetricFamily("leafid_index_lag_seconds", "Since the index equalled the store", mirror.lag)
        revision = contents.revision.number if contents.revision else 0
        yield GaugeMetricFamily("leafid_index_revision", "The store's revision that is served", revision)
        for name, meaning, by_method in (
            ("leafid_index_references", "References that can be found", contents.indexes),
            ("leafid_undescribed_references", "References yet to be described", contents.undescribed),
            (
                "leafid_upgrading_references",
                "References whose descriptors are of an older release",
                contents.interim,
            ),
            ("leafid_failed_references", "References that this pipeline cannot describe", contents.failed),
        ):
            gauge = GaugeMetricFamily(name, meaning, labels=["method"])
            for method, references in by_method.items():
                gauge.add_metric([method], len(references))
            yield gauge

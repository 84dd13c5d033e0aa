"""The task with which a `predict` or `forecast` job reads its graph and checks it."""

from prefect import get_run_logger

from oodlink.io.readers.reading import Reading
from oodlink.ops.retraining.intake import read_settled
from oodlink.ops.retraining.watch import Watch
from oodlink.ops.runners.retries import retried
from oodlink.ops.settings import OnGraph


@retried
def read_graph(settings: OnGraph, watch: Watch) -> Reading:
    read, intake = read_settled(settings.graph, settings.read)
    get_run_logger().info(" ".join(read.lines()))
    watch.warn(read.doubts())
    watch.check(intake, read.graph)
    watch.stop_if_warned()
    return read

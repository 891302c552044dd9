"""Starting and stopping a Spark session of our own."""

import logging
import os
import shutil
import signal
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from importlib import import_module
from threading import Event, Thread

import psutil
from pyspark import SparkConf, SparkContext
from pyspark.sql import SparkSession

from graphdist.engines.progress import Progress
from graphdist.engines.spark.errors import java_failure
from graphdist.errors import UsageError

_DEFAULTS = {
    # Packed floats do not shrink.
    "spark.shuffle.compress": "false",
    "spark.sql.inMemoryColumnarStorage.compressed": "false",
    # The default batches and buffers are sized for rows of a few bytes.
    "spark.sql.execution.arrow.maxBytesPerBatch": "4m",
    "spark.sql.execution.arrow.maxRecordsPerBatch": "131072",
    "spark.sql.parquet.columnarReaderBatchSize": "32",
    "spark.buffer.size": "1048576",
    "spark.shuffle.file.buffer": "256k",
    "spark.hadoop.file.bytes-per-checksum": "65536",
    # Each attempt of a task names other files, with the same rows for each key, so a changed checksum means nothing.
    "spark.sql.shuffle.orderIndependentChecksum.enabled": "false",
    "spark.sql.shuffle.orderIndependentChecksum.enableFullRetryOnMismatch": "false",
    "spark.sql.session.timeZone": "UTC",
    # Spark refuses nanosecond times otherwise. The scan gives these numbers their type back.
    "spark.sql.legacy.parquet.nanosAsLong": "true",
    # Tasks are placed by the plan, and there are no joins to re-plan.
    "spark.sql.adaptive.enabled": "false",
    "spark.log.level": "ERROR",
}
# The JVM only schedules, so its optimising compiler would take cores from the tasks and win nothing back.
_QUICK_COMPILER = "-XX:TieredStopAtLevel=1"
_LOOPBACK = {"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1", "spark.ui.enabled": "false"}
# Executors must mean the same server as the driver. Keys are theirs to find.
_S3_ADDRESS = ("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3", "AWS_REGION", "AWS_DEFAULT_REGION")


def start_session(
    master: str | None, settings: dict[str, str] | None = None, preload: Sequence[str] = ()
) -> SparkSession:
    """Start a session on this master, or on the one that spark-submit was given.

    The modules in `preload` are imported meanwhile, as the JVM leaves a core idle while it starts.
    """
    if not (os.environ.get("JAVA_HOME") or shutil.which("java") or "PYSPARK_GATEWAY_PORT" in os.environ):
        raise UsageError("Spark needs Java 17 or later; install it, or leave out --master to run without Spark")
    conf = SparkConf().setAll(list((settings or {}).items()))
    if master:
        conf.setMaster(master)
        if master.startswith("local"):
            os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
            os.environ["SPARK_SUBMIT_OPTS"] = f"{_QUICK_COMPILER} {os.environ.get('SPARK_SUBMIT_OPTS', '')}"
    with ThreadPoolExecutor(1) as waiting:
        waiting.map(import_module, ["pandas", *preload])  # pyspark will need pandas
        # What spark-submit and spark-defaults.conf say is only known once the JVM runs.
        SparkContext._ensure_initialized(conf=conf)
    conf = SparkConf().setAll(conf.getAll())
    if conf.get("spark.master", "local").startswith("local"):
        os.environ["PYSPARK_PYTHON"] = sys.executable
        conf.setAll(list(_LOOPBACK.items()))
    address = {f"spark.executorEnv.{name}": os.environ[name] for name in _S3_ADDRESS if name in os.environ}
    for key, value in (_DEFAULTS | address).items():
        conf.setIfMissing(key, value)
    conf.set("spark.ui.showConsoleProgress", "false")
    return SparkSession.builder.config(conf=conf).appName("graphdist").getOrCreate()


def running_session() -> SparkSession | None:
    return SparkSession.getActiveSession()


@contextmanager
def own_session(master: str | None, progress: Progress, preload: Sequence[str]) -> Iterator[SparkSession]:
    """Run a session for the block, and stop it in silence on Ctrl-C."""
    # py4j logs a traceback for each call that is interrupted, and then raises the error anyway.
    logging.getLogger().addFilter(lambda record: "py4j" not in record.pathname)
    on_interrupt = signal.getsignal(signal.SIGINT)
    others = _descendants()
    try:
        with progress.stage("start Spark"):
            spark = start_session(master, preload=preload)
    except KeyboardInterrupt:
        # A JVM that has not yet connected ignores Ctrl-C, and would never end.
        _terminate(_descendants() - others)
        raise
    except Exception as failure:
        if cause := java_failure(failure):
            raise UsageError(f"cannot start Spark: {cause}") from failure
        raise
    started: set[psutil.Process] = set()
    interrupted = Event()

    def interrupt(*_: object) -> None:
        started.update(_descendants() - others)
        # pyspark waits for a job even as it unwinds. The JVM cannot be called from within the call that is interrupted.
        Thread(target=_cancel_jobs, args=[spark.sparkContext], daemon=True).start()
        interrupted.set()
        raise KeyboardInterrupt

    signal.signal(signal.SIGINT, interrupt if on_interrupt is signal.default_int_handler else on_interrupt)
    try:
        yield spark
    except Exception:
        if interrupted.is_set():  # the cancelled job has failed
            raise KeyboardInterrupt from None
        raise
    finally:
        signal.signal(signal.SIGINT, on_interrupt)
        spark.stop()
        # Spark's Python workers would outlive it until their tasks are done.
        _terminate(started)


def _cancel_jobs(context: SparkContext) -> None:
    # Under spark-submit the JVM gets the signal too, and may have stopped or gone.
    with suppress(Exception):
        context.setLogLevel("OFF")
        context.cancelAllJobs()


def _descendants() -> set[psutil.Process]:
    return set(psutil.Process().children(recursive=True))


def _terminate(processes: set[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.terminate()

"""Spark as a batch job: a session of our own, tuned for rows of packed bytes."""

import os
import re
import shutil
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib import import_module

from pyspark import SparkConf, SparkContext
from pyspark.sql import SparkSession

from graphdist.engines.machine import default_memory
from graphdist.engines.progress import Progress
from graphdist.engines.spark.engine import SparkEngine
from graphdist.engines.spark.errors import ErrorChannel
from graphdist.engines.spark.hadoop_store import HadoopStore, java_failure
from graphdist.errors import GraphdistError, UsageError

_DEFAULTS = {
    # Packed floats do not shrink.
    "spark.shuffle.compress": "false",
    "spark.sql.inMemoryColumnarStorage.compressed": "false",
    # Rows are about 128 KB, and the default batches and buffers are sized for rows of a few bytes.
    "spark.sql.execution.arrow.maxBytesPerBatch": "4m",
    "spark.sql.execution.arrow.maxRecordsPerBatch": "131072",
    "spark.sql.parquet.columnarReaderBatchSize": "32",
    "spark.buffer.size": "1048576",
    "spark.shuffle.file.buffer": "256k",
    "spark.hadoop.file.bytes-per-checksum": "65536",
    # Rows are placed by their keys, so a retried task loses none, and there is no need to hash them all to find out.
    "spark.sql.shuffle.orderIndependentChecksum.enabled": "false",
    "spark.sql.shuffle.orderIndependentChecksum.enableFullRetryOnMismatch": "false",
    "spark.sql.session.timeZone": "UTC",
    # Tasks are placed by the plan, and there are no joins to re-plan.
    "spark.sql.adaptive.enabled": "false",
}
_LOOPBACK = {"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1", "spark.ui.enabled": "false"}
_WRONG_ENVIRONMENT = r"No module named '[\w.]+'|Can't get attribute '\w+'(?= on <module 'graphdist)"
# What Python and its libraries take before any data.
_INTERPRETER_BYTES = 200 << 20
_MIN_TASK_BYTES = 256 << 20


def start_session(master: str | None, settings: dict[str, str] | None = None) -> SparkSession:
    """A session on this master, or on the one that spark-submit was given."""
    if not (os.environ.get("JAVA_HOME") or shutil.which("java") or "PYSPARK_GATEWAY_PORT" in os.environ):
        raise UsageError("Spark needs Java 17 or later; install it, or leave out --master to run without Spark")
    conf = SparkConf().setAll(list((settings or {}).items()))
    if master:
        conf.setMaster(master)
        if master.startswith("local"):
            os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    with ThreadPoolExecutor(1) as waiting:
        waiting.submit(import_module, "pandas")  # pyspark will, and the JVM leaves a core idle as it starts
        # What spark-submit and spark-defaults.conf say is only known once the JVM runs.
        SparkContext._ensure_initialized(conf=conf)
    conf = SparkConf().setAll(conf.getAll())
    if conf.get("spark.master", "local").startswith("local"):
        os.environ["PYSPARK_PYTHON"] = sys.executable
        conf.setAll(list(_LOOPBACK.items()))
    for key, value in _DEFAULTS.items():
        conf.setIfMissing(key, value)
    conf.set("spark.ui.showConsoleProgress", "false")
    conf.setIfMissing("spark.log.level", "ERROR")
    return SparkSession.builder.config(conf=conf).appName("graphdist").getOrCreate()


@contextmanager
def job_engine(master: str | None, memory: int | None, progress: Progress) -> Iterator[SparkJobEngine]:
    """An engine on the session that is running, or on one that lasts for the block."""
    if running := SparkSession.getActiveSession():
        yield SparkJobEngine(running, memory, progress)
        return
    try:
        with progress.stage("start Spark"):
            spark = start_session(master)
    except Exception as failure:
        if cause := java_failure(failure):
            raise UsageError(f"cannot start Spark: {cause}") from failure
        raise
    try:
        yield SparkJobEngine(spark, memory, progress)
    finally:
        spark.stop()


class SparkJobEngine(SparkEngine):
    """This engine adds what needs the driver's JVM: Hadoop's file system, and progress."""

    def __init__(self, spark: SparkSession, memory: int | None = None, progress: Progress | None = None) -> None:
        context = spark.sparkContext
        cores, slots = _cores(context)
        local = _is_local(context)
        # Half of a task's share is left for Arrow's buffers and for what the allocators hold on to.
        memory = memory or (default_memory() if local else _executor_python_memory(context, slots))
        super().__init__(spark, cores, max(memory // slots // 2, 1), progress)
        self.driver_memory = min(memory, default_memory()) // 2
        self.store = HadoopStore(spark)
        self._errors = ErrorChannel(context)

    @contextmanager
    def _watched(self) -> Iterator[None]:
        self.spark.sparkContext.setJobDescription(self.progress.current or "graphdist")
        finished = threading.Event()
        watcher = threading.Thread(target=self._watch, args=[finished], daemon=True)
        watcher.start()
        try:
            yield
        except GraphdistError:
            raise
        except Exception as failure:
            if cause := java_failure(failure):
                raise GraphdistError(f"Spark failed: {cause}") from failure
            if found := re.search(_WRONG_ENVIRONMENT, str(failure)):
                raise UsageError(
                    f"the executors' Python lacks this version of graphdist or its libraries ({found[0]}); "
                    "build the archive with scripts/pack-env, and name it in spark.archives and spark.pyspark.python"
                ) from failure
            raise
        finally:
            finished.set()
            watcher.join()

    def _watch(self, finished: threading.Event) -> None:
        tracker = self.spark.sparkContext.statusTracker()
        while not finished.wait(1):
            if stages := list(filter(None, map(tracker.getStageInfo, tracker.getActiveStageIds()))):
                self.progress.update(sum(s.numCompletedTasks for s in stages), sum(s.numTasks for s in stages))


def _is_local(context: SparkContext) -> bool:
    return context._jsc.sc().isLocal()


def _cores(context: SparkContext) -> tuple[int, int]:
    """The task slots of the whole application and of one executor, counting executors that are yet to start."""
    if _is_local(context):
        return context.defaultParallelism, context.defaultParallelism

    def number(key: str, default: int) -> int:
        return int(context.getConf().get(key) or default)

    per_task = number("spark.task.cpus", 1)
    slots = max(1, number("spark.executor.cores", 1) // per_task)
    executors = max(number("spark.executor.instances", 0), min(number("spark.dynamicAllocation.maxExecutors", 0), 500))
    cores = max(context.defaultParallelism // per_task, executors * slots, number("spark.cores.max", 0) // per_task)
    return cores, slots


def _executor_python_memory(context: SparkContext, slots: int) -> int:
    """Python's memory comes out of the overhead, not the heap."""
    conf = context._jsc.sc().conf()
    granted = max(conf.getSizeAsMb(f"spark.executor.{key}", "0") for key in ("pyspark.memory", "memoryOverhead"))
    return max((granted << 20) - slots * _INTERPRETER_BYTES, 2 * slots * _MIN_TASK_BYTES)

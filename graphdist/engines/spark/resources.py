"""The task slots and the memory that Spark's settings leave to Python."""

import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from pyspark import SparkContext

from graphdist.engines.machine import default_memory
from graphdist.errors import UsageError

# What Python and its libraries take before any data.
_INTERPRETER_BYTES = 200 << 20
# Spark's default overhead hardly holds an interpreter. A job then gets this much, and relies on the unused heap.
_LEAST_PROCESS_BYTES = 512 << 20
_MOST_PLANNED_EXECUTORS = 500
_SECONDS_TO_WAIT_FOR_AN_EXECUTOR = 60


class Resources(NamedTuple):
    slots: int  # tasks that run at once, in the whole application
    task_memory: int
    driver_memory: int
    task_heap: int


def resources_of(context: SparkContext, memory: int | None) -> Resources:
    """Find what a running application may use. `memory` is the user's figure for the tasks of one executor."""
    application = context._jsc.sc()
    conf = application.conf()
    if application.isLocal():
        return plan_resources(conf, [context.defaultParallelism], memory or default_memory())
    # A standalone executor takes all of its worker's cores unless told otherwise, and only it knows how many that is.
    unknown = conf.get("spark.master").startswith("spark://") and not conf.contains("spark.executor.cores")
    deadline = time.monotonic() + _SECONDS_TO_WAIT_FOR_AN_EXECUTOR
    while not (cores := _executor_cores(application)) and unknown and time.monotonic() < deadline:
        time.sleep(0.1)
    return plan_resources(conf, cores, memory)


def plan_resources(conf: Any, running: Sequence[int], memory: int | None) -> Resources:
    """Work from the JVM's SparkConf and the cores of each running executor, counting those that are yet to start."""
    cores = max(running, default=0) or conf.getInt("spark.executor.cores", 1)
    slots = max(1, int(cores / conf.getDouble("spark.task.cpus", 1.0) + 1e-9))
    executors = len(running)
    local = conf.get("spark.master", "local").startswith("local")
    if not local:
        dynamic = conf.getBoolean("spark.dynamicAllocation.enabled", False)
        most = conf.getInt("spark.dynamicAllocation.maxExecutors", 0) if dynamic else 0
        asked = conf.getInt("spark.executor.instances", 0), conf.getInt("spark.cores.max", 0) // cores
        executors = max(1, executors, *asked, min(most, _MOST_PLANNED_EXECUTORS))

    task = memory // slots if memory else _python_share(conf, "executor", slots)
    if limit := conf.getSizeAsMb("spark.executor.pyspark.memory", "0") << 20:
        # Spark divides this among an executor's workers, and none of them can allocate more.
        allowed = limit // max(cores, slots) - _INTERPRETER_BYTES
        if allowed <= 0:
            raise UsageError("spark.executor.pyspark.memory leaves a task no room to start Python; raise or remove it")
        task = min(task, allowed) if memory else allowed
    driver = min(memory or default_memory(), default_memory())
    if conf.get("spark.submit.deployMode", "client") == "cluster" or conf.contains("spark.kubernetes.submitInDriver"):
        driver = min(driver, _python_share(conf, "driver", 1))
    heap = conf.getSizeAsMb("spark.driver.memory" if local else "spark.executor.memory", "1g") << 20
    # Half is left for Arrow's buffers and for what the allocators hold on to.
    return Resources(executors * slots, max(task // 2, 1), driver // 2, heap // slots)


def _python_share(conf: Any, role: str, processes: int) -> int:
    """Return one Python process's part of a container's memory overhead, as Python cannot use the heap."""
    factor = conf.getDouble("spark.kubernetes.memoryOverheadFactor", 0.1)
    factor = conf.getDouble(f"spark.{role}.memoryOverheadFactor", factor)
    by_factor = int(factor * conf.getSizeAsMb(f"spark.{role}.memory", "1g"))
    default = max(by_factor, conf.getSizeAsMb(f"spark.{role}.minMemoryOverhead", "384m"))
    overhead = conf.getSizeAsMb(f"spark.{role}.memoryOverhead", f"{default}m") << 20
    return max(overhead // processes - _INTERPRETER_BYTES, _LEAST_PROCESS_BYTES)


def _executor_cores(application: Any) -> list[int]:
    executors = application.statusStore().executorList(True)
    summaries = (executors.apply(place) for place in range(executors.size()))
    return [summary.totalCores() for summary in summaries if summary.id() != "driver"]

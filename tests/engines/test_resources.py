"""The plan follows Spark's and the kernel's own rules for cores and memory."""

import pytest

from graphdist.engines.machine import cgroup_limits
from graphdist.errors import UsageError

MB = 1 << 20


@pytest.fixture
def plan(spark, monkeypatch):
    from graphdist.engines.spark import resources

    def planned(settings, running=(), memory=None):
        conf = spark._jvm.org.apache.spark.SparkConf(False).setMaster("yarn")
        for setting in settings.split():
            conf.set(*f"spark.{setting}".split("="))
        return resources.plan_resources(conf, running, memory)

    monkeypatch.setattr(resources, "default_memory", lambda: 64_000 * MB)
    return planned


@pytest.mark.parametrize(
    ("settings", "running", "slots"),
    [
        ("", [8, 8], 16),
        ("executor.cores=4 executor.instances=3", [], 12),
        ("executor.cores=4 executor.instances=3 task.cpus=0.5", [4], 24),
        ("executor.cores=3 task.cpus=0.1", [], 30),
        ("executor.cores=5 cores.max=20 task.cpus=2", [], 8),
        ("executor.cores=2 dynamicAllocation.enabled=true dynamicAllocation.maxExecutors=7", [], 14),
        ("executor.cores=2 dynamicAllocation.maxExecutors=7", [], 2),
    ],
)
def test_spark_slots(plan, settings, running, slots):
    assert plan(settings, running).slots == slots


@pytest.mark.parametrize(
    ("settings", "memory", "for_each_worker"),
    [
        ("executor.memoryOverhead=8000", None, 2000),
        ("executor.memory=16000m executor.memoryOverheadFactor=0.5", None, 2000),
        ("executor.memory=20000m kubernetes.memoryOverheadFactor=0.4", None, 2000),
        ("executor.minMemoryOverhead=8000m", None, 2000),
        ("executor.memoryOverhead=8000m executor.pyspark.memory=1600m", None, 400),
        ("executor.pyspark.memory=1600m", 8000 * MB, 400),
    ],
)
def test_spark_task_memory_is_half_of_what_the_interpreter_leaves(plan, settings, memory, for_each_worker):
    assert plan(f"executor.cores=4 {settings}", memory=memory).task_memory == (for_each_worker - 200) * MB // 2


def test_a_spark_driver_in_a_container_keeps_to_its_overhead(plan):
    assert plan("driver.memoryOverhead=4200m submit.deployMode=cluster").driver_memory == 2000 * MB
    assert plan("driver.memoryOverhead=4200m").driver_memory == 32_000 * MB


def test_a_spark_limit_that_holds_no_interpreter_is_refused(plan):
    with pytest.raises(UsageError, match=r"pyspark\.memory"):
        plan("executor.cores=4 executor.pyspark.memory=400m")


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/slurm/job/step", {"slurm/job/memory.max": "5000", "slurm/job/step/memory.max": "max"}),
        ("0::/", {"memory.max": "5000\n"}),
        ("3:cpu:/other\n2:memory:/yarn/container", {"memory/yarn/container/memory.limit_in_bytes": "5000"}),
        ("2:memory:/docker/not-mounted-here", {"memory/memory.limit_in_bytes": "5000"}),
    ],
)
def test_the_limit_of_any_control_group_above_the_process_is_found(tmp_path, membership, files):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()} | {"proc/self/cgroup": membership}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert list(cgroup_limits(tmp_path)) == [5000]

import os
import sys
import uuid
from dataclasses import dataclass

import pytest

from graphdist.cli.main import execute
from graphdist.engines.embedded.engine import EmbeddedEngine
from tests.support.s3_server import BUCKET, S3Server, find_program, free_ports

# On tiny jobs the optimising compiler and a parallel collector cost more than they ever win back.
QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"


@pytest.fixture(scope="session", autouse=True)
def s3_server(request, tmp_path_factory):
    """Point every S3 client at the suite's own server, before Spark's workers can inherit anything else.

    It stores nothing in its first 15 s, so it starts now if any test has `s3` in its name or among its fixtures.
    """
    server = S3Server()
    os.environ.update(server.environment)
    wanted = any("s3" in test.fixturenames or "s3" in test.name for test in request.session.items)
    if not (wanted and find_program()):
        yield None
        return
    server.start(tmp_path_factory.mktemp("s3"))
    yield server
    server.stop()


@pytest.fixture
def s3(s3_server):
    """The s3:// path of a folder that does not exist yet."""
    if not s3_server and not find_program():
        pytest.skip("there is no S3 server")
    assert s3_server, "a test that asks for this fixture as it runs needs s3 in its name"
    return f"s3://{BUCKET}/{uuid.uuid4().hex}"


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    """The one session of the suite, which tries each task twice and serves Spark Connect on loopback.

    `viewfs://test/tmp/` shows pytest's folder to Hadoop, and not to Python.
    """
    from graphdist.engines.spark.session import start_session

    root = os.path.dirname(os.path.dirname(__file__))
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [root, os.environ.get("PYTHONPATH")]))
    os.environ["PYSPARK_PYTHON"] = sys.executable  # the Connect server reads it from the JVM's environment
    settings = {
        "spark.hadoop.fs.viewfs.mounttable.test.link./tmp": tmp_path_factory.getbasetemp().as_uri(),
        "spark.driver.extraJavaOptions": QUICK_JVM,
        "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": str(*free_ports(1)),
    }
    session = start_session("local[2,2]", settings)
    yield session
    session.stop()


@pytest.fixture
def viewfs(spark, tmp_path_factory):
    """Turns a path below tmp_path into its viewfs:// form."""
    return lambda path: f"viewfs://test/tmp/{path.relative_to(tmp_path_factory.getbasetemp())}"


@pytest.fixture(params=["embedded", "spark"])
def engine(request):
    if request.param == "embedded":
        return EmbeddedEngine()
    from graphdist.engines.spark.job import SparkJobEngine

    return SparkJobEngine(request.getfixturevalue("spark"), owns_workers=True)


@dataclass
class Outcome:
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Runs `graphdist ...` in this process, and insists on the exit code. With --master, ask for `spark` too."""

    def call(*arguments, code=0):
        capsys.readouterr()
        outcome = Outcome(execute([str(argument) for argument in arguments]), *capsys.readouterr())
        assert outcome.code == code, outcome.err
        return outcome

    return call

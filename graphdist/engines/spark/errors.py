"""Brings users' errors from executors to the driver as themselves, with no Java stack."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from py4j.protocol import Py4JJavaError
from pyspark import AccumulatorParam, SparkContext
from pyspark.errors import PySparkException, PythonException

from graphdist import errors
from graphdist.errors import GraphdistError

_MARK = "graphdist error: "


class ErrorChannel:
    """Carries an error from `sending`, in a task, to `receiving`, on the driver.

    Without a SparkContext, the task fails. With one, it reports its error and ends as if it had no more rows, so that
    Spark does not retry it. That is safe only if every action runs within `receiving`: never for a caller's DataFrame.
    """

    def __init__(self, context: SparkContext | None = None) -> None:
        self._reported: Any = context.accumulator("", _First()) if context else None

    @contextmanager
    def sending(self) -> Iterator[None]:
        try:
            yield
        except GraphdistError as error:
            report = _MARK + json.dumps([type(error).__name__, str(error)])
            if self._reported is None:
                raise RuntimeError(report) from None
            self._reported.add(report)

    @contextmanager
    def receiving(self) -> Iterator[None]:
        try:
            yield
        except Exception as failure:
            # A report comes first: the rows that its task withheld may be what a later task failed on.
            self._raise_reported(str(failure))
            raise
        self._raise_reported("")

    def _raise_reported(self, failure: str) -> None:
        if self._reported is not None:
            failure, self._reported.value = self._reported.value, ""
        if found := re.search(_MARK + r"(\[.*\])", failure):
            kind, message = json.loads(found[1])
            raise getattr(errors, kind, GraphdistError)(message) from None


def java_failure(failure: Exception) -> str:
    """Return the root cause of a failure in the JVM as one line, or nothing for a failure in Python."""
    if isinstance(failure, Py4JJavaError):
        cause = failure.java_exception
        while cause.getCause() is not None:
            cause = cause.getCause()
        return cause.toString().splitlines()[0]
    if isinstance(failure, PySparkException) and not isinstance(failure, PythonException):
        return str(failure).splitlines()[0]
    return ""


class _First(AccumulatorParam[str]):
    def zero(self, value: str) -> str:
        return ""

    def addInPlace(self, value1: str, value2: str) -> str:
        return value1 or value2

"""Running commands in this process, and killing them at any change to the file system."""

import io
import os
from contextlib import ExitStack, redirect_stderr, redirect_stdout
from typing import NamedTuple
from unittest.mock import patch

from graphdist.cli.main import execute


class Killed(BaseException):
    pass


class Finished(NamedTuple):
    code: int | None  # None if it was killed
    out: str
    err: str
    steps: int  # the renames that it made


def command(*arguments, killed_at=None):
    """Run `graphdist ...`. From its rename number `killed_at` on, it can change no file, like a dead process."""
    steps = 0

    def guarded(change, counts):
        def call(*given, **named):
            nonlocal steps
            steps += counts
            if killed_at is not None and steps > killed_at:
                raise Killed
            return change(*given, **named)

        return call

    out, err = io.StringIO(), io.StringIO()
    with ExitStack() as stack:
        for name, counts in (("replace", 1), ("unlink", 0), ("rmdir", 0)):
            stack.enter_context(patch.object(os, name, guarded(getattr(os, name), counts)))
        # No power is cut here, and waiting for the disk would take most of the time.
        stack.enter_context(patch.object(os, "fsync", lambda file: None))
        stack.enter_context(redirect_stdout(out))
        stack.enter_context(redirect_stderr(err))
        try:
            code = execute([str(argument) for argument in arguments])
        except Killed:
            code = None
    return Finished(code, out.getvalue(), err.getvalue(), steps)

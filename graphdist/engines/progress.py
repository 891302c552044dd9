"""What a run says while it works: bars on a terminal, plain lines in a log."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TextIO

from graphdist.errors import printable

_BAR_AFTER_SECONDS = 1.0
_SECONDS_BETWEEN_LINES = 15.0


class Progress:
    """Times the stages, and shows them on a stream if it is given one."""

    def __init__(self, stream: TextIO | None = None) -> None:
        self.seconds: dict[str, float] = {}
        self.shuffle_bytes: dict[str, int] = {}  # of each join, as planned
        self._stream = stream
        self._terminal = stream is not None and stream.isatty()
        self.current = ""
        self._began = self._shown = 0.0
        self._bar: Any = None

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        self.current = name
        self._began = self._shown = time.monotonic()
        try:
            yield
        finally:
            self.current = ""
            if self._bar is not None:
                self._bar.close()
                self._bar = None
        elapsed = time.monotonic() - self._began
        self.seconds[name] = round(self.seconds.get(name, 0) + elapsed, 3)
        if not self._terminal or elapsed > _BAR_AFTER_SECONDS:
            self.say(f"{name}: done in {elapsed:.1f} s")

    def update(self, done: int, total: int) -> None:
        """Report how many of the current stage's tasks have finished."""
        now = time.monotonic()
        if self._stream is None or not self.current or now - self._began < _BAR_AFTER_SECONDS:
            return
        if self._terminal:
            self._draw(done, total)
        elif now - self._shown > _SECONDS_BETWEEN_LINES:
            self._shown = now
            self.say(f"{self.current}: {done}/{total} tasks after {now - self._began:.0f} s")

    def say(self, message: str) -> None:
        if self._stream is not None:
            stamp = "" if self._terminal else time.strftime("%Y-%m-%d %H:%M:%S ")
            print(stamp + printable(message), file=self._stream, flush=True)

    def _draw(self, done: int, total: int) -> None:
        from tqdm import tqdm

        if self._bar is None:
            title = printable(self.current)
            self._bar = tqdm(desc=title, total=total, initial=done, unit="task", file=self._stream, leave=False)
        self._bar.total = total
        self._bar.update(done - self._bar.n)

"""How much of this machine a run may use."""

from contextlib import suppress
from pathlib import Path

import psutil

_DEFAULT_SHARE_OF_MEMORY = 0.7


def default_memory() -> int:
    """Return most of the free memory, within the container's limit if there is one."""
    available = psutil.virtual_memory().available
    for limit in ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError):
            available = min(available, int(Path(limit).read_text()))
    return int(_DEFAULT_SHARE_OF_MEMORY * available)

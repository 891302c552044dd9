"""How much of this machine a run may use."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

_DEFAULT_SHARE_OF_MEMORY = 0.7


def default_memory() -> int:
    """Return most of the free memory, within the limit of a container or of a scheduler such as Slurm or YARN."""
    return int(_DEFAULT_SHARE_OF_MEMORY * min([psutil.virtual_memory().available, *cgroup_limits()]))


def cgroup_limits(root: Path = Path("/")) -> Iterator[int]:
    """Yield the memory limits of this process's control group and of those above it, in cgroup version 1 or 2."""
    try:
        memberships = (root / "proc/self/cgroup").read_text().splitlines()
    except OSError:
        return
    for _, controllers, group in (line.split(":", 2) for line in memberships):
        if controllers and "memory" not in controllers.split(","):
            continue
        mount, name = ("memory", "memory.limit_in_bytes") if controllers else ("", "memory.max")
        own = Path(group.lstrip("/"))
        for folder in (own, *own.parents):
            with suppress(OSError, ValueError):  # the file is missing, or says "max"
                yield int((root / "sys/fs/cgroup" / mount / folder / name).read_text())

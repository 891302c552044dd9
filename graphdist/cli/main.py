"""The `graphdist` command."""

import gc
import os
import pkgutil
import sys
from collections.abc import Sequence

import click

from graphdist import __version__
from graphdist.errors import GraphdistError, printable

# Each is `command` in the module of its name. Those modules import the numerical libraries only when they run.
COMMANDS = (
    "run",
    "append",
    "analyze",
    "inspect",
    "explain",
    "nearest",
    "similar-nodes",
    "layers",
    "generate",
    "measures",
    "demo",
)
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return pkgutil.resolve_name(f"graphdist.cli.{cmd_name.replace('-', '_')}:command")


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__)
def graphdist() -> None:
    """All pairwise distances between graphs over the same nodes: which group together, which are odd, and why."""


def execute(arguments: Sequence[str], owns_process: bool = False) -> int:
    """Run a command and give its exit code. An error that the user can fix is printed as one line."""
    try:
        return graphdist.main(arguments or ["--help"], "graphdist", standalone_mode=False, obj=owns_process) or 0
    except click.ClickException as error:
        return _fail(error.format_message(), error.exit_code)
    except GraphdistError as error:
        return _fail(str(error), error.exit_code)
    except click.Abort:
        return _fail("interrupted; the same command resumes", 130)
    except OSError as error:
        return _fail(str(error), 1)


def main(arguments: Sequence[str] | None = None) -> None:
    # Tasks bring their own parallelism, and idle BLAS threads spin at start-up.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # The libraries make many lasting objects as they load; looking through those for garbage is time lost.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # A task that leaves the GIL for each short call would wait 5 ms to get it back from one that is importing.
    sys.setswitchinterval(0.0005)
    # Once it has freed a block this large, glibc keeps smaller ones instead of faulting them in again.
    bytes(24 << 20)
    code = execute(sys.argv[1:] if arguments is None else arguments, owns_process=True)
    gc.freeze()
    sys.exit(code)


def _fail(message: str, code: int) -> int:
    print(f"error: {printable(message)}", file=sys.stderr)
    return code

"""The errors that users can act on. Each message is one line: the cause, then the fix."""

import difflib
from collections.abc import Sequence

# Among more names than this, looking for a close one takes seconds.
_MOST_NAMES_TO_SUGGEST_FROM = 10_000


class GraphdistError(Exception):
    """The base of every error that this package raises on purpose."""

    exit_code = 1


class UsageError(GraphdistError, ValueError):
    """A wrong call: an unknown measure, a bad option, an output folder that holds something else."""

    exit_code = 2


class InputError(GraphdistError, ValueError):
    """Graphs that cannot be read, or that a measure cannot take."""

    exit_code = 2


class TooLargeError(GraphdistError):
    """Work that is past a stated limit or the memory budget."""

    exit_code = 2


class BusyError(GraphdistError):
    """Another writer holds the run folder."""

    exit_code = 3


def printable(text: str) -> str:
    """Spell out the control characters in users' text, so that they do nothing to a terminal or a log."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def suggestion(name: str, known: Sequence[str], otherwise: str) -> str:
    """Word the fix for a name that was not found: the closest known name if there is one, or else `otherwise`."""
    close = difflib.get_close_matches(name, known[:_MOST_NAMES_TO_SUGGEST_FROM], n=1)
    return f"did you mean {close[0]!r}?" if close else otherwise

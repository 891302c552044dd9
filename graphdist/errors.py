"""The errors that users can act on. Each message is one line: the cause, then the mend."""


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
    """Users' text for a terminal or a log, with control characters spelled out so that they do nothing."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)

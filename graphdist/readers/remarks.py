"""Remarks say what reading left out, so that users can be told."""

from msgspec import Struct

from graphdist.errors import InputError


class Remarks(Struct, frozen=True, omit_defaults=True):
    bad_rows: int = 0  # This many rows were left out by --bad-rows skip.
    examples: tuple[str, ...] = ()  # These say where the first bad rows are, and what is wrong with them.


class NotAGraph(InputError):
    """A file that clearly holds something else. It is skipped, unless the user asked for it by name."""

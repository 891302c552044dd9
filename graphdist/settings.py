"""Settings are flat keys, as in a config file; each part of the program takes its own as a checked struct."""

import re
from collections.abc import Mapping
from typing import Any

import msgspec

from graphdist.errors import UsageError, suggestion


def select[Options: msgspec.Struct](struct: type[Options], settings: Mapping[str, Any]) -> Options:
    """Validate the settings that this struct has fields for."""
    own = {key: value for key, value in settings.items() if key in struct.__struct_fields__}
    try:
        return msgspec.convert(own, struct, strict=False)
    except msgspec.ValidationError as error:
        if isinstance(error.__cause__, UsageError):
            raise error.__cause__ from None
        if found := re.fullmatch(r"(.*) - at `\$\.(\w+).*`", str(error)):
            raise UsageError(f"bad value {own[found[2]]!r} for {flag(found[2])}: {found[1]}") from None
        raise UsageError(str(error)) from None


def refuse_unknown(settings: Mapping[str, Any], *structs: type[msgspec.Struct]) -> None:
    known = [name for struct in structs for name in struct.__struct_fields__]
    for key in settings.keys() - set(known):
        raise UsageError(f"unknown setting {key!r}; {suggestion(key, known, 'check its spelling')}")


def flag(key: str) -> str:
    return f"--{key.replace('_', '-')}"

"""Flags made from the fields of a settings struct, so that flags, config keys and their checks are written once."""

import tomllib
from collections.abc import Callable, Mapping
from typing import Any

import click
import msgspec
from msgspec import inspect

from graphdist.errors import UsageError

type Command = Callable[..., Any]


def flags(*structs: type[msgspec.Struct]) -> Callable[[Command], Command]:
    """Give a command one flag for each field. A flag that is not given arrives as None.

    A field is `Annotated[type, Meta(description=..., title=METAVAR)]`; a list repeats its flag, and a bool takes no
    value. A `bool | None` is a pair of flags, of which `Meta(extra={"opposite": "--name"})` names the second.
    """

    def decorate(command: Command) -> Command:
        for struct in reversed(structs):
            described = inspect.type_info(struct)
            assert isinstance(described, inspect.StructType)
            for field in reversed(described.fields):
                command = _flag(field)(command)
        return command

    return decorate


def given_settings(values: Mapping[str, Any], config: str | None = None) -> dict[str, Any]:
    """Merge the flags that were given on top of a config file's keys."""
    settings = _read_config(config) if config else {}
    given = {key: value for key, value in values.items() if value is not None and value != ()}
    return settings | {key: list(value) if isinstance(value, tuple) else value for key, value in given.items()}


def _read_config(path: str) -> dict[str, Any]:
    try:
        with open(path, encoding="utf-8-sig") as file:
            return {key.replace("-", "_"): value for key, value in tomllib.loads(file.read()).items()}
    except (OSError, ValueError) as error:
        raise UsageError(f"cannot read the config file {path}: {error}") from None


def _flag(field: inspect.Field) -> Callable[[Command], Command]:
    described = field.type if isinstance(field.type, inspect.Metadata) else inspect.Metadata(field.type)
    kind, schema, extra = described.type, described.extra_json_schema or {}, described.extra or {}
    if isinstance(kind, inspect.UnionType):
        kind = next(member for member in kind.types if not isinstance(member, inspect.NoneType))
    name = f"--{field.name.replace('_', '-')}"
    settings: dict[str, Any] = {"default": None, "help": schema.get("description"), "metavar": schema.get("title")}
    if isinstance(kind, inspect.BoolType):
        name += f"/{extra['opposite']}" if "opposite" in extra else ""
        settings["is_flag"] = True
    elif isinstance(kind, inspect.ListType):
        settings["multiple"] = True
    elif isinstance(kind, inspect.LiteralType):
        settings["type"] = click.Choice([str(value) for value in kind.values])
    return click.option(name, field.name, **settings)

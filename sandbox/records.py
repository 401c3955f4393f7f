"""Helpers for records, which are dataclasses whose fields are read by name."""

from dataclasses import dataclass, field, fields
from typing import Any, TypeVar, dataclass_transform

_Record = TypeVar("_Record")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def tick_record(record_class: type[_Record]) -> type[_Record]:
    """Make an immutable dataclass that is cheap enough to create on every tick.

    A frozen dataclass takes about three times as long to create, so here the type checker forbids changes instead.
    """
    return dataclass(slots=True, unsafe_hash=True)(record_class)


def field_names(record: Any) -> tuple[str, ...]:
    """Return the names of the fields of a dataclass, or of an instance of one."""
    return tuple(declared.name for declared in fields(record))


def field_values(record: Any) -> dict[str, Any]:
    """Return the fields of a dataclass by name. Unlike `asdict`, this leaves the records inside it as they are."""
    return {name: getattr(record, name) for name in field_names(record)}

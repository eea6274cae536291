"""Conversions between Python values and C data."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from functools import cache
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from runnel._native import ffi
from runnel.errors import InvalidError

CData: TypeAlias = Any
FilePath: TypeAlias = str | os.PathLike[str]
Floats: TypeAlias = NDArray[np.float32]
Vector: TypeAlias = Iterable[float]
Dataclass = TypeVar("Dataclass")
Number = TypeVar("Number", bound=float)


def encode(text: FilePath) -> bytes:
    encoded = os.fsencode(text)
    if 0 in encoded:  # which would terminate the C string
        raise InvalidError(f"{text!r} contains a NUL character")
    return encoded


def decode(text: CData) -> str:
    return os.fsdecode(ffi.string(text)) if text else ""


@contextmanager
def encode_names(names: Sequence[str]) -> Iterator[list[Any]]:
    """Yields the initializer of an RnNames that is valid inside the block."""
    strings = [ffi.new("char[]", encode(name)) for name in names]
    yield [len(strings), ffi.new("char *[]", strings)]


def decode_names(names: CData) -> tuple[str, ...]:
    return tuple(decode(names.names[index]) for index in range(names.count))


def make_type_error(name: str, value: object, expected: str) -> TypeError:
    return TypeError(f'"{name}" has type {type(value).__name__}, expected {expected}')


def check_number(name: str, value: float) -> float:
    try:
        return float(ffi.new("double *", value)[0])
    except TypeError:
        raise make_type_error(name, value, "a number") from None


def check_vector(name: str, values: Iterable[Number], count: int) -> tuple[Number, ...]:
    try:
        components = tuple(values)
    except TypeError:
        raise make_type_error(name, values, f"{count} numbers") from None
    if len(components) != count:
        raise InvalidError(f'"{name}" has {len(components)} components, expected {count}')
    return components


def make_contiguous(values: ArrayLike, dtype: DTypeLike) -> NDArray[Any]:
    """Converts to a C-contiguous `dtype` array, copying only if needed. Masked values are NaN."""
    array = np.asanyarray(values)
    if array.dtype.kind not in "biuf":
        raise InvalidError(f"the array has dtype {array.dtype}, expected real numbers")
    if hasattr(array, "mask"):
        array = np.ma.filled(array.astype(dtype), np.nan)
    return np.asarray(array, dtype, order="C")


def copy_c_array(pointer: CData, shape: tuple[int, int], dtype: DTypeLike) -> NDArray[Any]:
    size = shape[0] * shape[1] * np.dtype(dtype).itemsize
    return np.frombuffer(ffi.buffer(pointer, size), dtype).reshape(shape).copy()


def _get_converter(ctype: CData) -> Callable[[CData], Any] | None:
    if ctype.kind in ("array", "pointer"):
        return decode if ctype.item.cname == "char" else tuple
    return None


@cache
def _get_shared_members(cls: Any, ctype: CData) -> list[tuple[str, Callable[[CData], Any] | None]]:
    members = dict((ctype.item if ctype.kind == "pointer" else ctype).fields)
    return [
        (f.name, _get_converter(members[f.name].type)) for f in fields(cls) if f.name in members
    ]


def convert_from_struct(cls: type[Dataclass], source: CData, **overrides: Any) -> Dataclass:
    """Copies the struct's members to the dataclass fields of the same names, except `overrides`."""
    for name, convert in _get_shared_members(cls, ffi.typeof(source)):  # type: ignore[arg-type]
        if name not in overrides:
            value = getattr(source, name)
            overrides[name] = convert(value) if convert else value
    return cls(**overrides)


def convert_to_struct(ctype: str, source: Any, **overrides: Any) -> CData:
    """Returns a pointer to a new struct with the dataclass's fields, except `overrides`."""
    pointer = ffi.new(ctype)
    for name, convert in _get_shared_members(type(source), ffi.typeof(pointer)):  # type: ignore[arg-type]
        value = overrides.get(name, getattr(source, name))
        if convert:
            value = check_vector(name, value, len(getattr(pointer, name)))
        setattr(pointer, name, value)
    return pointer

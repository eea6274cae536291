"""Converts between Python values and a scene's key tree. The engine validates the keys."""

import os
import re
from collections.abc import Iterable, Mapping
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from runnel._convert import CData, FilePath, decode, encode, make_contiguous, make_type_error
from runnel._engine import Engine
from runnel._native import ffi, lib
from runnel.errors import InvalidError

Keys: TypeAlias = Mapping[str, Any]
Scene: TypeAlias = FilePath | Keys

_INTEGER = re.compile(r"[-+]?[0-9]+")
_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_ELEVATION_KEYS = ("bed", "level")  # the library subtracts a datum before it rounds them to f32
_PAIR_LIST_KEYS = ("points", "modes")  # here an array is a nested list, not a field
_POLYLINE_KEYS = ("points", "crest_elevation")
_MAX_INLINE_POINTS = 4096  # a longer polyline is borrowed, as a scene holds few values


def _parse_scalar(text: str) -> Any:
    if _NUMBER.fullmatch(text):
        return int(text) if _INTEGER.fullmatch(text) else float(text)
    return {"true": True, "false": False}.get(text, text)


class SceneTree:
    """Owns an RnScene, and holds the engine's lock, inside a `with` block."""

    def __init__(self, engine: Engine, scene: Scene, settings: Keys | None = None) -> None:
        if not isinstance(settings, Mapping | None):
            raise make_type_error("settings", settings, 'a dict such as {"time.end": 1}')
        self._engine, self._scene, self._settings = engine, scene, settings or {}
        self._handle = ffi.new("RnScene **")
        self.arrays: dict[str, NDArray[Any]] = {}  # borrowed by the scene, by node text

    @property
    def pointer(self) -> CData:
        return self._handle[0]

    def __enter__(self) -> Self:
        self._engine.lock.acquire()
        try:
            source = ffi.NULL if isinstance(self._scene, Mapping) else encode(self._scene)
            self._engine.check_status(lib.rn_scene_load(self._engine.context, source, self._handle))
            if isinstance(self._scene, Mapping):
                self._put_value("", self._scene)
            for key, value in self._settings.items():
                self._put_value(key, value)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error: object) -> None:
        lib.rn_scene_destroy(self.pointer)
        self._engine.lock.release()

    def check(self) -> CData:
        """Validates the scene, and returns an RnPlan that is valid inside the block."""
        plan = ffi.new("RnPlan *")
        self._engine.check_status(lib.rn_scene_check(self.pointer, plan))
        return plan

    def get_definition(self, ctype: str) -> CData:
        return ffi.cast(ctype, lib.rn_scene_definition(self.pointer))

    def convert_to_dict(self) -> dict[str, Any]:
        return dict(self._convert_node(self._find_node("")))

    def _find_node(self, key: str) -> CData:
        return lib.rn_scene_find(self.pointer, encode(key))

    def _convert_node(self, node: CData) -> Any:
        children = [node.children[index] for index in range(node.count)]
        if node.kind == lib.RN_NODE_MAP:
            return {decode(child.key): self._convert_node(child) for child in children}
        if node.kind == lib.RN_NODE_LIST:
            return [self._convert_node(child) for child in children]
        text = decode(node.text)
        return self.arrays.get(text, text if node.is_string else _parse_scalar(text))

    def _put_node(self, key: str, kind: int, text: FilePath = "") -> None:
        self._engine.check_status(
            lib.rn_scene_put(self.pointer, encode(key), kind, encode(text), ffi.NULL)
        )

    def _put_value(self, key: str, value: Any) -> None:
        if value is None:
            self._put_node(key, lib.RN_NODE_NOTHING)
        elif isinstance(value, bool | np.bool_):
            self._put_node(key, lib.RN_NODE_TEXT, "true" if value else "false")
        elif isinstance(value, str | os.PathLike):
            self._put_node(key, lib.RN_NODE_TEXT, value)
        elif isinstance(value, Mapping):
            self._put_map(key, value)
        elif hasattr(value, "__array__") and not isinstance(value, np.generic):
            self._put_array(key, np.asanyarray(value))
        elif isinstance(value, Iterable):
            self._put_node(key, lib.RN_NODE_LIST)
            for index, item in enumerate(value):
                self._put_value(f"{key}.{index}", "null" if item is None else item)
        elif callable(value):
            raise make_type_error(key, value, "a number, string, list, dict or array")
        else:
            self._put_node(key, lib.RN_NODE_TEXT, str(value))

    def _put_map(self, key: str, values: Keys) -> None:
        self._put_node(key, lib.RN_NODE_MAP)
        for name, value in values.items():
            # A class of a lookup table may be a float, whose dot would split the path.
            is_whole = isinstance(name, float | np.floating) and float(name).is_integer()
            part = str(int(name) if is_whole else name)
            path = f"{key}.{part}" if key else part
            if self._find_node(path):
                raise InvalidError(f'the key "{path}" is given twice')
            self._put_value(path, value)

    def _put_array(self, key: str, array: NDArray[Any]) -> None:
        leaf_key = key.rpartition(".")[2]
        is_long_polyline = (
            leaf_key in _POLYLINE_KEYS and array.ndim in (1, 2) and len(array) > _MAX_INLINE_POINTS
        )
        if is_long_polyline:
            array = array.reshape(len(array), -1)
        elif array.dtype.kind == "M":  # tolist() would turn nanoseconds into integers
            self._put_value(key, np.datetime_as_string(array, unit="us").tolist())
            return
        elif array.dtype.kind == "m":
            self._put_value(key, (array / np.timedelta64(1, "s")).tolist())
            return
        elif (
            array.ndim < 2
            or leaf_key in _PAIR_LIST_KEYS
            or (leaf_key == "table" and array.dtype == object)
        ):
            self._put_value(key, array.tolist())
            return
        borrowed = ffi.new("RnLoadedArray *", {"rank": array.ndim, "shape": array.shape[:4]})
        is_precise = array.ndim == 2 and array.dtype == np.float64 and leaf_key in _ELEVATION_KEYS
        if leaf_key == "table" or is_precise or is_long_polyline:
            array = make_contiguous(array, np.float64)
            borrowed.precise = ffi.from_buffer("double[]", array)
        else:
            array = make_contiguous(array, np.float32)
            borrowed.values = ffi.from_buffer("float[]", array)
        self._engine.check_status(lib.rn_scene_put_array(self.pointer, encode(key), borrowed))
        self.arrays[decode(self._find_node(key).text)] = array

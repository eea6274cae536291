"""Bindings of the writers of field files (runnel/files.h)."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from runnel._convert import CData, FilePath, encode, encode_names
from runnel._engine import Engine
from runnel._native import ffi, lib
from runnel.errors import InvalidError
from runnel.scenes import Map, Plan


@contextmanager
def _encode_map(map: Map | None) -> Iterator[CData]:
    """Yields an RnMap pointer that is valid inside the block."""
    if map is None:
        yield ffi.new("RnMap *")
        return
    crs = ffi.new("char[]", encode(map.crs)) if map.crs else ffi.NULL
    yield ffi.new("RnMap *", [True, map.in_degrees, crs, map.corner, map.unit])


def save_field(engine: Engine, name: str, path: FilePath, map: Map | None) -> None:
    match Path(path).suffix.lower():
        case ".npy":
            engine.call_with_context(lib.rn_field_save, encode(name), encode(path))
        case ".ply":
            engine.call_with_context(lib.rn_points_save, encode(name), encode(path))
        case ".tif" | ".tiff":
            with _encode_map(map) as c_map:
                engine.call_with_context(lib.rn_map_save, encode(name), c_map, encode(path))
        case _:
            raise InvalidError(f'"path" is {path}, expected the extension .npy, .tif or .ply')


@contextmanager
def open_recording(
    engine: Engine, path: FilePath, names: Sequence[str], plan: Plan, continues: bool
) -> Iterator[Callable[[], None]]:
    c_path, series = ffi.new("char[]", encode(path)), ffi.new("RnFieldSeries **")

    def append_record() -> None:
        if not series[0]:
            raise InvalidError("this recording has ended")
        engine.call(lambda sim: lib.rn_field_series_append(series[0]) if sim else lib.RN_INVALID)

    handles = engine.handles  # keeps the simulation alive until the file is closed
    with _encode_map(plan.map) as c_map, encode_names(names) as fields:
        definition = ffi.new(
            "RnFieldSeriesDef *", [c_path, fields, c_map[0], continues, plan.start_date]
        )
        engine.call_with_context(lib.rn_field_series_open, definition, series)
        try:
            yield append_record
        finally:
            with engine.lock:
                lib.rn_field_series_close(series[0])
                series[0] = ffi.NULL
                del handles

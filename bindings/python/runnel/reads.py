"""Non-blocking reads. Simulation's blocking reads call these and then result()."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from runnel._convert import (
    CData,
    Floats,
    check_number,
    check_vector,
    convert_from_struct,
    decode,
    decode_names,
    encode,
    make_contiguous,
)
from runnel._engine import Engine, Request, Result
from runnel._native import ffi, lib
from runnel.bodies import STATE_DTYPE, BodyStates, split_states
from runnel.errors import InvalidError
from runnel.results import FieldInfo, GaugeReading, Load, Picture
from runnel.scenes import Plan


def convert_field_info(info: CData) -> FieldInfo:
    return convert_from_struct(FieldInfo, info, shape=tuple(info.shape[0 : info.rank]))


def prepare_output_array(
    field: FieldInfo, out: NDArray[Any] | None, dtype: DTypeLike
) -> NDArray[Any]:
    if out is None:
        return np.empty(field.shape, dtype)
    if out.shape != field.shape or out.dtype != dtype or not out.flags.carray:
        expected = f"{np.dtype(dtype)} and shape {field.shape}"
        raise InvalidError(f'"out" must be a writable C-contiguous array of {expected}')
    return out


class AsyncReader:
    """Each method returns a Request for the current state. Stepping may continue meanwhile."""

    def __init__(self, engine: Engine, plan: Plan) -> None:
        self._engine, self._plan = engine, plan
        self._grid_field_infos: dict[str, FieldInfo] = {}  # cached, as grid shapes are constant

    def _get_field_info(self, name: str) -> FieldInfo:
        if field := self._grid_field_infos.get(name):
            return field
        info = ffi.new("RnFieldInfo *")
        self._engine.call(lib.rn_find_field, encode(name), info)
        field = convert_field_info(info)
        if field.channels:
            self._grid_field_infos[name] = field
        return field

    def read(self, name: str, out: Floats | None = None) -> Request[Floats]:
        """Do not access `out` until the request is done. Integer fields are converted to f32."""
        array = prepare_output_array(self._get_field_info(name), out, np.float32)
        values = ffi.from_buffer("float[]", array)
        return self._engine.submit_request(
            lambda: array, lib.rn_request_field, encode(name), values, array.size
        )

    def sample(
        self, fields: str | Sequence[str], points: ArrayLike, *, strict: bool = True
    ) -> Request[Floats]:
        names = [fields] if isinstance(fields, str) else fields
        coordinates = make_contiguous(points, np.float64)
        axis_count = len(self._plan.cells)
        if coordinates.shape[-1:] != (axis_count,):
            raise InvalidError(
                f'"points" has shape {coordinates.shape}, expected (..., {axis_count})'
            )
        column_count = sum([self._get_field_info(name).channels for name in names])
        is_scalar = isinstance(fields, str) and column_count == 1
        values = np.empty(
            coordinates.shape[:-1] if is_scalar else (*coordinates.shape[:-1], column_count), "f"
        )
        count = coordinates.size // axis_count
        c_names = [ffi.new("char[]", encode(name)) for name in names]
        members = [
            ffi.new("char *[]", c_names),
            len(c_names),
            ffi.from_buffer("double[]", coordinates),
            count,
            ffi.from_buffer("float[]", values),
        ]
        if not strict:
            values.fill(np.nan)
            members.append(ffi.new("RnStatus[]", count))
        samples = ffi.new("RnSamples *", members)
        return self._engine.submit_request(
            lambda: values, lib.rn_request_samples, samples, keep_alive=members
        )

    def diagnostics(self) -> Request[dict[str, float]]:
        out = ffi.new("RnDiagnostics *")
        return self._engine.submit_request(
            lambda: {
                ffi.string(quantity.name).decode(): quantity.value
                for quantity in out.quantities[0 : out.count]
            },
            lib.rn_request_diagnostics,
            out,
        )

    def loads(self) -> Request[list[Load]]:
        out = ffi.new("RnLoad[]", self._engine.read_info().body_count)
        return self._engine.submit_request(
            lambda: [
                Load(tuple(load.force), tuple(load.torque), load.level, load.heat) for load in out
            ],
            lib.rn_request_loads,
            out,
            len(out),
        )

    def _request_body_records(self, convert: Callable[[NDArray[Any]], Result]) -> Request[Result]:
        with self._engine.lock:
            states = np.empty(self._engine.read_info().body_count, STATE_DTYPE)
            out = ffi.from_buffer("RnBodyState[]", states)
            return self._engine.submit_request(
                lambda: convert(states), lib.rn_request_bodies, out, len(states)
            )

    def body_states(self) -> Request[BodyStates]:
        return self._request_body_records(split_states)

    def gauges(self) -> Request[dict[str, GaugeReading]]:
        c_names = ffi.new("RnNames *")
        with self._engine.lock:  # a reset would free the names
            self._engine.call(lib.rn_get_gauge_names, c_names)
            names = decode_names(c_names)
        out = ffi.new("RnGaugeReading[]", len(names))
        return self._engine.submit_request(
            lambda: {
                name: GaugeReading(reading.discharge, reading.volume)
                for name, reading in zip(names, out, strict=True)
            },
            lib.rn_request_gauges,
            out,
            len(out),
        )

    def picture(
        self,
        name: str | None = None,
        size: tuple[int, int] | None = None,
        *,
        range: float | None = None,
        exposure: float | None = None,
        colour_bar: bool | None = None,
    ) -> Request[Picture]:
        plan = self._plan
        name = name or next(iter(plan.images), "") or decode(self._engine.read_info().main_picture)
        colour_bar = plan.colour_bar if colour_bar is None else colour_bar
        width, height = check_vector("size", plan.image_size if size is None else size, 2)
        if size is None:
            height += (colour_bar - plan.colour_bar) * lib.rn_colour_bar_rows(width)
        is_valid_size = 0 < min(width, height) <= max(width, height) <= lib.RN_MAX_PICTURE_SIDE
        shape = (height, width, 4) if is_valid_size else 1  # the engine rejects an invalid size
        pixels = np.empty(shape, np.uint8)
        members = [
            ffi.new("char[]", encode(name)),
            width,
            height,
            ffi.from_buffer("uint8_t[]", pixels),
            plan.images.get(name, 0) if range is None else check_number("range", range),
            plan.exposure if exposure is None else check_number("exposure", exposure),
            colour_bar,
        ]
        picture = ffi.new("RnPicture *", members)
        return self._engine.submit_request(lambda: Picture(pixels), lib.rn_request_picture, picture)

    def state_hash(self) -> Request[str]:
        out = ffi.new("uint64_t *")
        return self._engine.submit_request(lambda: f"{out[0]:016x}", lib.rn_request_state_hash, out)

    def snapshot(self) -> Request[bytearray]:
        size = ffi.new("size_t *")
        self._engine.call(lib.rn_snapshot_size, size)
        out = bytearray(size[0])
        return self._engine.submit_request(
            lambda: out, lib.rn_request_snapshot, ffi.from_buffer(out), len(out)
        )

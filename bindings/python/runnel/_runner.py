"""Bindings of the C runner (runnel/runner.h): its output schedule, time slices and series."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from runnel._convert import decode_names, encode_names
from runnel._engine import OK, Engine
from runnel._native import ffi, lib
from runnel.errors import InvalidError
from runnel.results import Progress
from runnel.scenes import Plan

Series: TypeAlias = dict[str, NDArray[np.float64]]
TimeCallback: TypeAlias = Callable[[float], object]

_INT_MAX = 2**31 - 1


def generate_output_times(
    start: float, interval: float, step: float, end: float
) -> Iterator[float]:
    """Yields the multiples of `interval` between `start` and `end`, and then `end`."""
    time = start
    while (time := lib.rn_get_next_output_time(time, interval, step)) < end:
        yield time
    yield end


class Stepper:
    """Advances a simulation in time slices, between which Python handles KeyboardInterrupt."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._slicer = ffi.new("RnSlicer *")
        self._progress = ffi.new("RnProgress *")

    def advance(
        self,
        time: float,
        is_duration: bool,
        max_steps: int | None,
        on_slice: TimeCallback | None = None,
    ) -> Progress:
        engine, progress, step_count = self._engine, self._progress, 0
        if max_steps is not None and max_steps < 1:
            raise InvalidError(f'"max_steps" is {max_steps}, expected at least 1')
        with engine.lock:
            while True:
                limit = _INT_MAX if max_steps is None else min(max_steps - step_count, _INT_MAX)
                status = engine.call_mutating(
                    lib.rn_advance_slice, self._slicer, time, is_duration, int(limit), progress
                )
                step_count += progress.steps
                if status == OK or step_count == max_steps:
                    return Progress(progress.remaining, progress.time, step_count)
                engine.resolve_requests(lib.rn_poll)
                time = progress.remaining if is_duration else time
                if on_slice:
                    on_slice(progress.time)


class SeriesSampler:
    """An RnSeries, for the plan's probes and the given bodies."""

    def __init__(self, engine: Engine, plan: Plan, body_names: Sequence[str]) -> None:
        self._engine = engine
        points = ffi.new("double[]", [x for point in plan.probes.values() for x in point])
        handle = ffi.new("RnSeries **")
        with encode_names(list(plan.probes)) as probes, encode_names(body_names) as bodies:
            engine.call_with_context(lib.rn_series_create, [probes, points], bodies, handle)
        self._series = ffi.gc(handle[0], lib.rn_series_destroy)
        self._column_names = decode_names(lib.rn_series_get_columns(self._series))
        self._row = ffi.new("double[]", len(self._column_names))

    def measure_row(self) -> dict[str, float]:
        """The caller holds the engine's lock."""
        self._engine.check_status(lib.rn_series_measure(self._series, self._engine.sim, self._row))
        return dict(zip(self._column_names, ffi.unpack(self._row, len(self._row)), strict=True))


def transpose_rows(rows: list[dict[str, float]]) -> Series:
    """A value is NaN in the rows that lack its column, such as those before a solid was added."""
    column_names = dict.fromkeys(name for row in rows for name in row)
    return {name: np.array([row.get(name, np.nan) for row in rows]) for name in column_names}

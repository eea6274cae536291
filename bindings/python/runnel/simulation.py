"""The Simulation class."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from math import inf, isinf
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from runnel._convert import (
    CData,
    FilePath,
    Floats,
    Vector,
    check_number,
    check_vector,
    convert_from_struct,
    decode,
    encode,
    make_contiguous,
    make_type_error,
)
from runnel._engine import BACKENDS, Backend, Engine
from runnel._files import open_recording, save_field
from runnel._native import ffi, lib
from runnel._progress_bar import show_progress_bar
from runnel._runner import Series, SeriesSampler, Stepper, generate_output_times, transpose_rows
from runnel._scene_tree import Keys, Scene, SceneTree
from runnel.bodies import STATE_DTYPE, Body, BodyNames, BodyStates, store_members
from runnel.errors import InvalidError
from runnel.models import Flow, Liquid, Shallow
from runnel.reads import AsyncReader, convert_field_info, prepare_output_array
from runnel.results import FieldInfo, GaugeReading, Info, Load, Picture, Profile, Progress
from runnel.scenes import Plan, convert_plan


class Simulation:
    """Creates the simulation of a scene: a built-in scene's name, a YAML file's path, or a dict.

    `settings` override its values by dotted key. For `threads`, `lanes` and `memory_limit` (bytes),
    0 selects the machine's maximum. Arrays are indexed [j, i] or [k, j, i], from the lowest y.
    Calls to one simulation are serialized by a lock; separate simulations run concurrently.
    """

    plan: Plan
    request: AsyncReader  # non-blocking versions of the reads

    def __init__(
        self,
        scene: Scene,
        settings: Keys | None = None,
        *,
        backend: Backend = "cpu",
        threads: int = 0,
        lanes: int = 0,
        memory_limit: int = 0,
    ) -> None:
        self._engine = engine = Engine(backend, threads, lanes, memory_limit)
        assert engine.handles
        self._stepper, self._body_names = Stepper(engine), BodyNames(engine)
        plan = ffi.new("RnPlan *")
        with SceneTree(engine, scene, settings) as tree:
            engine.check_status(lib.rn_scene_start(tree.pointer, plan, engine.handles.sim))
            engine.sim = engine.handles.sim[0]
            self._adopt_plan(convert_plan(tree, plan))

    def _adopt_plan(self, plan: Plan) -> None:
        self.plan, self.request = plan, AsyncReader(self._engine, plan)
        self._rows: list[dict[str, float]] = []
        self._invalidate_bodies()

    def _invalidate_bodies(self) -> None:
        """Follows any change to the list of bodies."""
        self._body_names.invalidate()
        self._sampler: SeriesSampler | None = None

    def close(self) -> None:
        """Frees the memory now, as does leaving a `with` block or garbage collection."""
        self._engine.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __repr__(self) -> str:
        state = f"at time {self.time:g} on {self.info.device}" if self._engine.sim else "closed"
        return f"<Simulation: {self.plan.model}, {' x '.join(map(str, self.plan.cells))}, {state}>"

    # ---- Properties ----

    @property
    def info(self) -> Info:
        info = self._engine.read_info()
        axes = slice(0, info.dimensions)
        per_axis = {key: tuple(getattr(info, key)[axes]) for key in ("cells", "size", "origin")}
        return convert_from_struct(Info, info, backend=BACKENDS[info.backend], **per_axis)

    @property
    def time(self) -> float:
        return float(self._engine.read_info().time)

    @property
    def steps(self) -> int:
        return int(self._engine.read_info().steps)

    @property
    def bodies(self) -> tuple[str, ...]:
        """The names of the solids or hulls, in the order of loads() and body_states()."""
        return self._body_names.get_names()

    @property
    def flow(self) -> Flow:
        return Flow(self)

    @property
    def shallow(self) -> Shallow:
        return Shallow(self)

    @property
    def liquid(self) -> Liquid:
        return Liquid(self)

    # ---- Time ----

    def advance(self, duration: float, *, max_steps: int | None = None) -> Progress:
        """With a fixed step, a remainder shorter than one step is carried to the next call."""
        if not 0 <= check_number("duration", duration) < inf:
            raise InvalidError(f'"duration" is {duration}, expected a finite, non-negative value')
        if self.plan.step:
            return self._stepper.advance(duration, True, max_steps)
        with self._engine.lock:  # an absolute time, so that slices do not add rounding errors
            return self._stepper.advance(self.time + duration, False, max_steps)

    def advance_to(self, time: float, *, max_steps: int | None = None) -> Progress:
        """With a fixed step, advances to the first step at or after `time`."""
        return self._stepper.advance(check_number("time", time), False, max_steps)

    def frames(
        self,
        every: float | None = None,
        until: float | None = None,
        *,
        progress: bool | None = None,
    ) -> Iterator[float]:
        """Advances, and yields the time: at the start, at each multiple of `every` and at `until`.

        They default to the scene's `output.every` and `time.end`. The progress bar shows by
        default on a terminal and in a notebook.
        """
        if every is not None and not 0 < every < inf:
            raise InvalidError(f'"every" is {every}, expected a finite, positive interval')
        every = every or self.plan.every
        until = self.plan.end if until is None else until
        if not until >= 0:
            raise InvalidError(f'"until" is {until}, expected a non-negative time')
        if isinf(until) and not every:
            raise InvalidError('"until" is infinite; set it, "every", or the scene key "time.end"')
        with show_progress_bar(progress, self.time, until) as update_bar:
            yield self.time
            for output_time in generate_output_times(self.time, every, self.plan.step, until):
                reached = self._stepper.advance(output_time, False, None, update_bar)
                self.wait()
                if update_bar:
                    update_bar(reached.time)
                if reached.steps:
                    yield reached.time

    def run(
        self,
        until: float | None = None,
        every: float | None = None,
        *,
        progress: bool | None = None,
    ) -> Series:
        """Measures a row at each time of frames(), and returns `series`.

        `every` defaults to the scene's `output.series_every`, or else its `output.every`.
        """
        if isinf(self.plan.end if until is None else until):
            raise InvalidError('"until" is infinite; set it or the scene key "time.end"')
        interval = (self.plan.series_every or None) if every is None else every
        for time in self.frames(interval, until, progress=progress):
            while self._rows and self._rows[-1]["time"] >= time:
                self._rows.pop()
            self._rows.append(self.measure())
        return self.series

    @property
    def series(self) -> Series:
        """The columns that run() has measured so far, even if it was interrupted."""
        return transpose_rows(self._rows)

    def step_limit(self) -> float:
        """Returns the stable time step that the solver would choose now."""
        step = ffi.new("double *")
        self._engine.call(lib.rn_step_limit, step)
        return float(step[0])

    def wait(self) -> None:
        """Blocks until the GPU has completed every queued step and request."""
        self._engine.resolve_requests(lib.rn_wait)

    def set_profiling(self, enabled: bool = True) -> None:
        """Starts timing each phase of a step, from zero, or stops. On a GPU it slows stepping."""
        self._engine.call(lib.rn_set_profiling, enabled)

    def get_profile(self) -> Profile:
        """Returns the totals since set_profiling() enabled them."""
        profile = ffi.new("RnStepProfile *")
        self._engine.call(lib.rn_get_profile, profile)
        phases = {decode(p.name): p.value for p in profile.phases[0 : profile.phase_count]}
        return convert_from_struct(Profile, profile, phases=phases)

    # ---- Interaction ----

    def set_pointer(self, position: Vector, velocity: Vector, down: bool = True) -> None:
        """While `down`, the pointer applies a force and adds dye in every step."""
        axis_count = len(self.plan.cells)
        position = check_vector("position", position, axis_count)
        velocity = check_vector("velocity", velocity, axis_count)
        pointer = ffi.new("RnPointer *", [position, velocity, down])
        self._engine.call_mutating(lib.rn_set_pointer, pointer)

    def stroke(
        self, start: Vector, end: Vector, radius: float, strength: float, dye: Vector = (0, 0, 0)
    ) -> None:
        """Applies an impulse along a segment. `strength` is the velocity gained per metre of it."""
        axis_count = len(self.plan.cells)
        endpoints = check_vector("start", start, axis_count), check_vector("end", end, axis_count)
        stroke = ffi.new("RnStroke *", [*endpoints, radius, strength, check_vector("dye", dye, 3)])
        self._engine.call_mutating(lib.rn_stroke, stroke)

    # ---- Bodies ----

    def body_index(self, name: str) -> int:
        """Returns the body's row in body_states() and loads()."""
        return self._body_names.get_index(name)

    def body_states(self) -> BodyStates:
        return self.request.body_states().result()

    def set_body(
        self,
        body: Body,
        *,
        position: ArrayLike | None = None,
        orientation: ArrayLike | None = None,
        velocity: ArrayLike | None = None,
        spin: ArrayLike | None = None,
    ) -> None:
        """As set_bodies(), for one body."""
        self.set_bodies(
            [body], position=position, orientation=orientation, velocity=velocity, spin=spin
        )

    def set_bodies(
        self,
        bodies: Sequence[Body] | NDArray[Any] | None = None,
        *,
        position: ArrayLike | None = None,
        orientation: ArrayLike | None = None,
        velocity: ArrayLike | None = None,
        spin: ArrayLike | None = None,
    ) -> None:
        """Sets the poses and velocities of `bodies`, by default all, and zeroes their impulses.

        Each array has a row for each body, or one row for all. An omitted array keeps its values,
        for which a GPU must finish its queued steps.
        """
        members = position, orientation, velocity, spin
        self._update_bodies(lib.rn_set_bodies, bodies, members)

    def sync_bodies(
        self,
        duration: float,
        bodies: Sequence[Body] | NDArray[Any] | None = None,
        *,
        position: ArrayLike,
        orientation: ArrayLike,
        velocity: ArrayLike,
        spin: ArrayLike,
    ) -> None:
        """As set_bodies(), after a host engine has stepped by `duration` with their impulses.

        The force with which the host's contacts and joints hold a body then acts in the fluid.
        """
        members = position, orientation, velocity, spin
        self._update_bodies(lib.rn_sync_bodies, bodies, members, check_number("duration", duration))

    def _update_bodies(
        self,
        function: Callable[..., int],
        bodies: Sequence[Body] | NDArray[Any] | None,
        members: Sequence[ArrayLike | None],
        *arguments: float,
    ) -> None:
        with self._engine.lock:
            indices = self._body_names.get_index_array(bodies)
            if any(values is None for values in members):
                states = self.request._request_body_records(lambda all: all[indices]).result()
            else:
                states = np.zeros(len(indices), STATE_DTYPE)
            store_members(states, members)
            pointers = ffi.from_buffer("int[]", indices), ffi.from_buffer("RnBodyState[]", states)
            self._engine.call_mutating(function, *pointers, len(indices), *arguments)

    # ---- Fields ----

    @property
    def fields(self) -> dict[str, FieldInfo]:
        infos: list[FieldInfo] = []
        info = ffi.new("RnFieldInfo *")
        with self._engine.lock:
            self._engine.call(lib.rn_field_at, 0, info)
            while lib.rn_field_at(self._engine.sim, len(infos), info) == lib.RN_OK:
                infos.append(convert_field_info(info))
        return {field.name: field for field in infos}

    def __contains__(self, name: str) -> bool:
        info = ffi.new("RnFieldInfo *")
        with self._engine.lock:
            return not lib.rn_find_field(self._engine.sim, encode(name), info)

    def read(self, name: str, out: NDArray[Any] | None = None) -> NDArray[Any]:
        """Copies the field into a new array or into `out`. sim[name] is equivalent."""
        with self._engine.lock:
            field = self.request._get_field_info(name)
            if field.doubles and (out is None or out.dtype == np.float64):
                dtype, ctype, read_values = "float64", "double[]", lib.rn_read_doubles
            elif field.integers:
                dtype, ctype, read_values = "uint32", "uint32_t[]", lib.rn_read_integers
            else:
                return self.request.read(name, out).result()
            array = prepare_output_array(field, out, dtype)
            self._engine.call(read_values, encode(name), ffi.from_buffer(ctype, array), array.size)
            return array

    def write(self, name: str, values: ArrayLike) -> None:
        """Sets the field to an array of its shape or a number, as does sim[name] = values."""
        shape, array = self.request._get_field_info(name).shape, make_contiguous(values, np.float32)
        if array.ndim == 0:
            array = np.full(shape, array)
        if array.shape != shape:
            raise InvalidError(f'"{name}" has shape {shape}, but "values" has {array.shape}')
        self._engine.call_mutating(
            lib.rn_write_field, encode(name), ffi.from_buffer("float[]", array), array.size
        )

    __getitem__ = read
    __setitem__ = write

    @contextmanager
    def view(self, name: str) -> Iterator[Floats]:
        """Yields the field as a read-only array. The state cannot change inside the block.

        On the CPU, a stored 2D field is the solver's own memory. Other fields are copies.
        """
        engine, view = self._engine, ffi.new("RnFieldView *")
        with engine.lock:
            engine.call(lib.rn_view_field, encode(name), view)
            array = self._wrap_view(name, view) if view.values else self.read(name)
            array.flags.writeable = False
            engine.view_count += 1
            try:
                yield array
            finally:
                engine.view_count -= 1

    def _wrap_view(self, name: str, view: CData) -> Floats:
        shape = self.request._get_field_info(name).shape
        strides = [4 * stride for stride in view.strides[0 : len(shape)]]
        size = 4 + sum((count - 1) * stride for count, stride in zip(shape, strides, strict=True))
        # The destructor's default argument keeps the simulation alive as long as the array.
        values = ffi.gc(view.values, lambda _, handles=self._engine.handles: None)
        memory = memoryview(ffi.buffer(values, size)).toreadonly()
        return np.ndarray(shape, np.float32, memory, strides=strides)

    def save(self, name: str, path: FilePath) -> None:
        """Writes a field as .npy, a 2D field as a GeoTIFF (.tif), or a point list as .ply."""
        save_field(self._engine, name, path, self.plan.map)

    def recording(
        self, path: FilePath, fields: Sequence[str], *, continues: bool = False
    ) -> AbstractContextManager[Callable[[], None]]:
        """Opens a NetCDF file, and yields a function that appends the current fields to it."""
        names = [fields] if isinstance(fields, str) else fields
        return open_recording(self._engine, path, names, self.plan, continues)

    # ---- Measurements ----

    def sample(
        self, fields: str | Sequence[str], points: ArrayLike, *, strict: bool = True
    ) -> Floats:
        """Interpolates at `points` of shape (..., 2) or (..., 3). Several channels add a last axis.

        A point in a solid gives NaN. A point outside the domain raises OutsideError if `strict`,
        and otherwise gives NaN.
        """
        return self.request.sample(fields, points, strict=strict).result()

    def diagnostics(self) -> dict[str, float]:
        return self.request.diagnostics().result()

    def loads(self) -> list[Load]:
        """Returns one Load for each of `bodies`."""
        return self.request.loads().result()

    def gauges(self) -> dict[str, GaugeReading]:
        """Returns the flow through each boundary line, culvert and cross-section, by its name."""
        return self.request.gauges().result()

    def measure(self) -> dict[str, float]:
        """Returns one row of the series: the time, diagnostics, probes, bodies and gauges."""
        with self._engine.lock:
            if not self._sampler:
                self._sampler = SeriesSampler(self._engine, self.plan, self.bodies)
            return self._sampler.measure_row()

    def picture(
        self,
        name: str | None = None,
        size: tuple[int, int] | None = None,
        *,
        range: float | None = None,
        exposure: float | None = None,
        colour_bar: bool | None = None,
    ) -> Picture:
        """Renders a picture. Defaults come from the scene's `output`. `size` is (width, height)."""
        return self.request.picture(
            name, size, range=range, exposure=exposure, colour_bar=colour_bar
        ).result()

    # ---- Snapshots ----

    def state_hash(self) -> str:
        """Returns the hash of the state, as in the command's summary.json."""
        return self.request.state_hash().result()

    def snapshot(self) -> bytearray:
        return self.request.snapshot().result()

    def restore(self, snapshot: bytes | bytearray | memoryview) -> None:
        """Restores a snapshot of the same model, domain and seed, from any back end."""
        try:
            data = ffi.from_buffer(snapshot)
        except TypeError:
            expected = "bytes; load_checkpoint() reads a file"
            raise make_type_error("snapshot", snapshot, expected) from None
        self._restore_state(lib.rn_restore, data, len(data))

    def save_checkpoint(self, path: FilePath) -> None:
        """Writes a snapshot to a file, which `runnel run --resume` accepts."""
        self._engine.call_with_context(lib.rn_checkpoint_save, encode(path))

    def load_checkpoint(self, path: FilePath) -> None:
        engine = self._engine
        self._restore_state(lambda sim: lib.rn_checkpoint_load(engine.context, sim, encode(path)))

    def _restore_state(self, *call: Any) -> None:
        with self._engine.lock:
            self._engine.call_restoring(*call)
            self._invalidate_bodies()

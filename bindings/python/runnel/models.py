"""Model-specific calls. A body is identified by its index or by its name in the scene."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from runnel._convert import (
    CData,
    Vector,
    check_vector,
    convert_from_struct,
    convert_to_struct,
    copy_c_array,
)
from runnel._native import ffi, lib
from runnel._scene_tree import Keys, SceneTree
from runnel.bodies import find_index
from runnel.errors import InvalidError
from runnel.results import Load, Mesh
from runnel.scenes import convert_plan

if TYPE_CHECKING:
    from runnel.simulation import Simulation

HullShape: TypeAlias = Literal["half_ellipsoid", "box"]
HULL_SHAPES: tuple[HullShape, ...] = ("half_ellipsoid", "box")  # in the order of RnHullShape


@dataclass(slots=True)
class Terms:
    """The enabled terms of the momentum equation."""

    convection: bool = True
    viscosity: bool = True
    pressure: bool = True
    buoyancy: bool = True
    force: bool = True


@dataclass(slots=True)
class Motion:
    offset: tuple[float, float] = (0, 0)  # m, relative to the position in the scene
    angle: float = 0  # rad
    velocity: tuple[float, float] = (0, 0)  # m/s
    spin: float = 0  # rad/s


@dataclass(slots=True)
class LiquidMotion:
    """The pose and the velocity of a liquid's solid or drain."""

    offset: tuple[float, float, float] = (0, 0, 0)  # m, relative to the position in the scene
    rotation: tuple[float, float, float] = (0, 0, 0)  # rad: a rotation vector, about the pivot
    velocity: tuple[float, float, float] = (0, 0, 0)  # m/s of the pivot
    spin: tuple[float, float, float] = (0, 0, 0)  # rad/s


@dataclass(slots=True)
class InletMotion:
    offset: tuple[float, float, float] = (0, 0, 0)  # m, from the inlet's `center`
    velocity: tuple[float, float, float] = (0, 0, 0)  # m/s of the nozzle
    jet_velocity: tuple[float, float, float] = (0, 0, 0)  # m/s, relative to the nozzle


@dataclass(slots=True)
class Hull:
    center: tuple[float, float]
    keel: float  # m: the elevation of its lowest point
    length: float
    beam: float
    height: float
    heading: float  # rad, anticlockwise from +x
    velocity: tuple[float, float]
    turn_rate: float  # rad/s
    drag: float  # 1/s
    shape: HullShape = "half_ellipsoid"
    vertical_velocity: float = 0  # m/s

    # These are 0 unless the hull is dynamic.
    pitch: float = 0  # rad, bow down
    roll: float = 0  # rad, port side up
    spin: tuple[float, float, float] = (0, 0, 0)  # rad/s; `turn_rate` adds to the last
    drag_coefficient: float = 0  # 0 selects the shape's
    thrust: float = 0  # m/s2
    rudder: float = 0  # rad/s2


class _ModelApi:
    def __init__(self, sim: "Simulation") -> None:
        expected = type(self).__name__.lower()
        if sim.plan.model != expected:
            raise InvalidError(
                f'the simulation has model "{sim.plan.model}", expected "{expected}"'
            )
        self._sim, self._engine = sim, sim._engine

    def _get_body_index(self, body: int | str) -> int:
        return self._sim._body_names.get_index(body)

    def _add_item(self, function: Any, key: str, item: Keys) -> None:
        start = self._sim.plan.scene.get("time", {}).get("start")  # the epoch of its tables' dates
        with SceneTree(self._engine, {key: [item]}, {"time.start": start}) as tree:
            self._engine.call_mutating(lambda sim: function(tree.pointer, sim))

    def _add_body(self, function: Any, key: str, body: Keys) -> int:
        with self._engine.lock:
            self._add_item(function, key, body)
            self._sim._invalidate_bodies()
            return int(self._engine.read_info().body_count) - 1

    def _remove_body(self, function: Any, body: int | str) -> None:
        with self._engine.lock:
            self._engine.call_mutating(function, self._get_body_index(body))
            self._sim._invalidate_bodies()


class Flow(_ModelApi):
    def project(self) -> None:
        """Projects the velocity onto a divergence-free field, as every step does."""
        self._engine.call_mutating(lib.rn_flow_project)

    def terms(self) -> Terms:
        terms = ffi.new("RnTerms *")
        self._engine.call(lib.rn_flow_get_terms, terms)
        return convert_from_struct(Terms, terms)

    def set_terms(self, terms: Terms) -> None:
        self._engine.call_mutating(lib.rn_flow_set_terms, convert_to_struct("RnTerms *", terms))

    def add_solid(self, solid: Keys) -> int:
        """Adds a solid, given as an item of a scene's `solids`, and returns its index."""
        return self._add_body(lib.rn_scene_add_solid, "solids", solid)

    def remove_solid(self, solid: int | str) -> None:
        """The indices of the later solids decrease by one."""
        self._remove_body(lib.rn_flow_remove_solid, solid)

    def motion(self, solid: int | str) -> Motion:
        motion = ffi.new("RnMotion *")
        self._engine.call(lib.rn_flow_get_motion, self._get_body_index(solid), motion)
        return convert_from_struct(Motion, motion)

    def set_motion(self, solid: int | str, motion: Motion) -> None:
        """To drag a solid, pass the offset and angle of motion(), since a jump moves no fluid."""
        self._engine.call_mutating(
            lib.rn_flow_set_motion,
            self._get_body_index(solid),
            convert_to_struct("RnMotion *", motion),
        )


class Shallow(_ModelApi):
    def reset(self, settings: Keys | None = None) -> None:
        """Restarts without reallocating. The grid and the optional fields must not change."""
        with SceneTree(self._engine, self._sim.plan.scene, settings) as tree:
            plan = convert_plan(tree, tree.check())
            if plan.model != "shallow":
                raise InvalidError(f'"model" is "{plan.model}", expected "shallow"')
            self._engine.call_restoring(lib.rn_shallow_reset, tree.get_definition("RnShallowDef *"))
            self._sim._adopt_plan(plan)

    def add_hull(self, hull: Keys) -> int:
        """Adds a hull, given as an item of a scene's `hulls`, and returns its index."""
        return self._add_body(lib.rn_scene_add_hull, "hulls", hull)

    def remove_hull(self, hull: int | str) -> None:
        """The indices of the later hulls decrease by one."""
        self._remove_body(lib.rn_shallow_remove_hull, hull)

    def _read_hull(self, hull: int | str) -> CData:
        result = ffi.new("RnHull *")
        self._engine.call(lib.rn_shallow_get_hull, self._get_body_index(hull), result)
        return result

    def hull(self, hull: int | str) -> Hull:
        result = self._read_hull(hull)
        return convert_from_struct(Hull, result, shape=HULL_SHAPES[result.shape])

    def set_hull(self, hull: int | str, to: Hull) -> None:
        """The hull keeps its name, and its density and other keys of a dynamic body."""
        shape = find_index("shape", HULL_SHAPES, to.shape)
        struct = convert_to_struct("RnHull *", to, shape=shape)
        with self._engine.lock:
            current = self._read_hull(hull)
            struct.dynamics = current.dynamics
            self._engine.call_mutating(lib.rn_shallow_set_hull, self._get_body_index(hull), struct)

    def steer_hull(self, hull: int | str, *, thrust: float = 0, rudder: float = 0) -> None:
        """Drives a dynamic hull. Units: thrust m/s2, rudder rad/s2."""
        self._engine.call_mutating(
            lib.rn_shallow_steer_hull, self._get_body_index(hull), thrust, rudder
        )

    def float_hull(
        self,
        hull: int | str,
        load: Load,
        duration: float,
        *,
        draft: float,
        thrust: float = 0,
        rudder: float = 0,
    ) -> None:
        """Moves the hull as a boat for `duration`. Units: draft m, thrust m/s2, rudder rad/s2."""
        helm = ffi.new("RnHelm *", {"draft": draft, "thrust": thrust, "rudder": rudder})
        self._engine.call_mutating(
            lib.rn_shallow_float_hull,
            self._get_body_index(hull),
            convert_to_struct("RnLoad *", load),
            helm,
            duration,
        )


class Liquid(_ModelApi):
    def set_camera(self, position: Vector, target: Vector, field_of_view: float = 35) -> None:
        """`field_of_view` is the vertical angle in degrees."""
        camera = [
            check_vector("position", position, 3),
            check_vector("target", target, 3),
            field_of_view,
        ]
        self._engine.call(lib.rn_liquid_set_camera, ffi.new("RnCamera *", camera))

    def steer(self, solid: int | str, velocity: Vector) -> None:
        """Sets a constant velocity for the solid, in m/s."""
        self._engine.call_mutating(
            lib.rn_liquid_steer, self._get_body_index(solid), check_vector("velocity", velocity, 3)
        )

    def _get_names(self, item_list: int) -> tuple[str, ...]:
        size, name = ffi.new("int *"), ffi.new("const char **")
        names = []
        with self._engine.lock:
            self._engine.call(lib.rn_liquid_count_items, item_list, size)
            for index in range(size[0]):
                self._engine.call(lib.rn_liquid_get_name, item_list, index, name)
                names.append(ffi.string(name[0]).decode(errors="replace"))
        return tuple(names)

    @property
    def drains(self) -> tuple[str, ...]:
        """The names of the drains, in the order of their indices."""
        return self._get_names(lib.RN_LIQUID_DRAINS)

    @property
    def inlets(self) -> tuple[str, ...]:
        """The names of the inlets, in the order of their indices."""
        return self._get_names(lib.RN_LIQUID_INLETS)

    def add_solid(self, solid: Keys) -> int:
        """Adds a solid, given as an item of a scene's `solids`, and returns its index."""
        return self._add_body(lib.rn_scene_add_solid, "solids", solid)

    def add_drain(self, drain: Keys) -> int:
        """Adds a drain, given as an item of a scene's `drains`, and returns its index."""
        with self._engine.lock:
            self._add_item(lib.rn_scene_add_drain, "drains", drain)
            return len(self.drains) - 1

    def add_inlet(self, inlet: Keys) -> int:
        """Adds an inlet, given as an item of a scene's `inlets`, and returns its index."""
        with self._engine.lock:
            self._add_item(lib.rn_scene_add_inlet, "inlets", inlet)
            return len(self.inlets) - 1

    def remove_solid(self, solid: int | str) -> None:
        """The indices of the later solids decrease by one, as do those of drains and inlets."""
        self._remove_body(lib.rn_liquid_remove_solid, solid)

    def remove_drain(self, drain: int | str) -> None:
        index = find_index("drain", self.drains, drain)
        self._engine.call_mutating(lib.rn_liquid_remove_drain, index)

    def remove_inlet(self, inlet: int | str) -> None:
        index = find_index("inlet", self.inlets, inlet)
        self._engine.call_mutating(lib.rn_liquid_remove_inlet, index)

    def motion(self, solid: int | str) -> LiquidMotion:
        motion = ffi.new("RnLiquidMotion *")
        self._engine.call(lib.rn_liquid_get_motion, self._get_body_index(solid), motion)
        return convert_from_struct(LiquidMotion, motion)

    def set_motion(self, solid: int | str, motion: LiquidMotion) -> None:
        """To drag a solid, keep the pose of motion(), since a jump gives the liquid no momentum."""
        self._engine.call_mutating(
            lib.rn_liquid_set_motion,
            self._get_body_index(solid),
            convert_to_struct("RnLiquidMotion *", motion),
        )

    def drain_motion(self, drain: int | str) -> LiquidMotion:
        index, motion = find_index("drain", self.drains, drain), ffi.new("RnLiquidMotion *")
        self._engine.call(lib.rn_liquid_get_drain_motion, index, motion)
        return convert_from_struct(LiquidMotion, motion)

    def set_drain_motion(self, drain: int | str, motion: LiquidMotion) -> None:
        self._engine.call_mutating(
            lib.rn_liquid_set_drain_motion,
            find_index("drain", self.drains, drain),
            convert_to_struct("RnLiquidMotion *", motion),
        )

    def inlet_motion(self, inlet: int | str) -> InletMotion:
        index, motion = find_index("inlet", self.inlets, inlet), ffi.new("RnInletMotion *")
        self._engine.call(lib.rn_liquid_get_inlet_motion, index, motion)
        return convert_from_struct(InletMotion, motion)

    def set_inlet_motion(self, inlet: int | str, motion: InletMotion) -> None:
        """Replaces the inlet's tables by constant velocities. A zero `jet_velocity` closes it."""
        self._engine.call_mutating(
            lib.rn_liquid_set_inlet_motion,
            find_index("inlet", self.inlets, inlet),
            convert_to_struct("RnInletMotion *", motion),
        )

    def force_fine(self, forced: bool = True) -> None:
        """Refines every coarse cell of the adaptive grid, from the next step."""
        self._engine.call(lib.rn_liquid_force_fine, forced)

    def freeze_importance(self, frozen: bool = True) -> None:
        """Stops updating the adaptive grid's importance field. The safety criteria still apply."""
        self._engine.call(lib.rn_liquid_freeze_importance, frozen)

    def mesh(self) -> Mesh:
        """Returns the liquid's surface, closed against the domain boundary and the solids."""
        return self._extract_mesh(lib.rn_liquid_mesh)

    def free_surface_mesh(self) -> Mesh:
        """Returns `mesh()` without the faces against the domain boundary and the solids."""
        return self._extract_mesh(lib.rn_liquid_free_surface_mesh)

    def _extract_mesh(self, function: Callable[..., int]) -> Mesh:
        mesh = ffi.new("RnMesh *")
        with self._engine.lock:
            self._engine.call(function, mesh)
            try:
                shape = (mesh.vertex_count, 3)
                return Mesh(
                    copy_c_array(mesh.precise_positions, shape, np.float64)
                    if mesh.precise_positions
                    else copy_c_array(mesh.positions, shape, np.float32),
                    copy_c_array(mesh.normals, shape, np.float32),
                    copy_c_array(mesh.velocities, shape, np.float32),
                    copy_c_array(mesh.triangles, (mesh.triangle_count, 3), np.uint32),
                )
            finally:
                lib.rn_mesh_release(self._engine.context, mesh)

"""The poses and velocities of solids and hulls, as NumPy arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from operator import index as check_integer
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from runnel._convert import make_contiguous
from runnel._engine import Engine
from runnel._native import ffi, lib
from runnel.errors import InvalidError

Body: TypeAlias = int | str  # an index or a name
Doubles: TypeAlias = NDArray[np.float64]

# RnBodyState, whose members are all f64.
STATE_DTYPE = np.dtype(
    [
        (name, np.float64, (member.type.length,) if member.type.kind == "array" else ())
        for name, member in ffi.typeof("RnBodyState").fields
    ]
)


@dataclass(frozen=True, eq=False, slots=True)
class BodyStates:
    """Each array has a row for each body. Vectors have three components, in the domain's axes."""

    position: Doubles  # m: the center of mass or, unless the body is dynamic, the pivot
    orientation: Doubles  # a unit quaternion (x, y, z, w)
    velocity: Doubles  # m/s
    spin: Doubles  # rad/s
    rotation: Doubles  # rad: `orientation` as a rotation vector; in a flow it counts turns
    mass: Doubles  # kg; 0 unless the body is dynamic
    impulse: Doubles  # N s from the fluid, since the body was created or last set
    angular_impulse: Doubles  # N m s, about the center of mass


def split_states(states: NDArray[Any]) -> BodyStates:
    return BodyStates(*(states[field.name] for field in fields(BodyStates)))


def find_index(noun: str, names: Sequence[str], item: Body) -> int:
    if not isinstance(item, str):
        return check_integer(item)
    if item not in names:
        listed_names = ", ".join(names[:20]) + (", ..." if len(names) > 20 else "")
        raise InvalidError(f'no {noun} is named "{item}"; expected one of: {listed_names}')
    return names.index(item)


class BodyNames:
    """Caches the engine's names of the bodies, from one edit of their list to the next."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._indices: dict[str, int] | None = None
        self._names: tuple[str, ...] = ()

    def invalidate(self) -> None:
        self._indices = None

    def _get_indices(self) -> dict[str, int]:
        with self._engine.lock:
            if self._indices is None:
                name, names = ffi.new("const char **"), []
                for index in range(self._engine.read_info().body_count):
                    self._engine.call(lib.rn_get_body_name, index, name)
                    names.append(ffi.string(name[0]).decode(errors="replace"))
                self._names = tuple(names)
                self._indices = {name: index for index, name in enumerate(names)}
            return self._indices

    def get_names(self) -> tuple[str, ...]:
        self._get_indices()
        return self._names

    def get_index(self, body: Body) -> int:
        index = self._get_indices().get(body) if isinstance(body, str) else None
        return find_index("body", self._names, body) if index is None else index

    def get_index_array(self, bodies: Sequence[Body] | NDArray[Any] | None) -> NDArray[np.intc]:
        """None selects every body."""
        count = self._engine.read_info().body_count
        if bodies is None:
            return np.arange(count, dtype=np.intc)
        if isinstance(bodies, np.ndarray) and bodies.dtype.kind in "iu" and bodies.ndim == 1:
            indices = bodies
        elif isinstance(bodies, str):
            raise InvalidError(f'"bodies" is "{bodies}", expected a sequence of names or indices')
        else:
            indices = np.array([self.get_index(body) for body in bodies])
        if len(outside := indices[(indices < 0) | (indices >= count)]):
            raise InvalidError(
                f'"index" is {outside[0]}, expected at least 0 and less than the body count {count}'
            )
        return indices.astype(np.intc)


def store_members(states: NDArray[Any], members: Sequence[ArrayLike | None]) -> None:
    """One row applies to every body. A position or a velocity in a plane may omit z."""
    for name, values in zip(("position", "orientation", "velocity", "spin"), members, strict=True):
        if values is None:
            continue
        array, target = make_contiguous(values, np.float64), states[name]
        if name in ("position", "velocity") and array.shape[-1:] == (2,):
            target = target[:, :2]
        if array.shape not in (target.shape, target.shape[1:]):
            raise InvalidError(
                f'"{name}" has shape {array.shape}, expected {target.shape} or {target.shape[1:]}'
            )
        target[...] = array

"""The value types that a simulation returns."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from runnel._convert import FilePath, Floats, encode, make_contiguous
from runnel._engine import Engine
from runnel._native import ffi, lib
from runnel.errors import InvalidError


@dataclass(slots=True)
class Info:
    model: str
    backend: str  # "cpu" or "gpu"
    device: str  # the instruction set or the adapter
    threads: int
    lanes: int
    main_picture: str
    cells: tuple[int, ...]
    size: tuple[float, ...]
    origin: tuple[float, ...]
    memory_bytes: int


@dataclass(slots=True)
class FieldInfo:
    name: str
    unit: str
    shape: tuple[int, ...]
    channels: int  # values per sample; 0 for a point list
    writable: bool
    picture: bool
    probed: bool
    integers: bool
    doubles: bool  # points at map coordinates, which are read as f64


@dataclass(slots=True)
class Progress:
    remaining: float  # s still to advance when `max_steps` was reached
    time: float
    steps: int  # taken by this call


@dataclass(slots=True)
class Profile:
    """Wall time spent in steps since profiling was enabled."""

    steps: int
    seconds: float
    phases: dict[str, float]  # seconds, by the name of the phase


@dataclass(slots=True)
class Load:
    """The force, torque and heat flow on one body; in the flow model, per metre of depth."""

    force: tuple[float, float, float]  # N
    torque: tuple[float, float, float]  # N m
    level: float  # m: the water level around a hull
    heat: float  # W transferred to the fluid


@dataclass(frozen=True, slots=True)
class GaugeReading:
    """The flow through a boundary line, a culvert or a cross-section."""

    discharge: float  # m3/s: the mean over the last step
    volume: float  # m3 since the start


@dataclass(frozen=True, eq=False, repr=False)
class Picture:
    """A rendered image. Notebooks display it, and Matplotlib's imshow accepts it."""

    pixels: NDArray[np.uint8]  # [height, width, 4]: sRGB and alpha, top row first

    def save(self, path: FilePath) -> None:
        """Writes a PNG file."""
        if Path(path).suffix.lower() != ".png":
            raise InvalidError(f'"path" is {path}, expected the extension .png')
        pixels = make_contiguous(self.pixels, np.uint8)
        if pixels.ndim != 3 or pixels.shape[2] != 4:
            raise InvalidError(f'"pixels" has shape {pixels.shape}, expected (height, width, 4)')
        picture = ffi.new("RnPicture *", {"height": pixels.shape[0], "width": pixels.shape[1]})
        picture.pixels = ffi.from_buffer("uint8_t[]", pixels)
        engine = Engine()
        engine.check_status(lib.rn_picture_save(engine.context, picture, encode(path)))

    def _repr_png_(self) -> bytes:
        with tempfile.TemporaryDirectory() as directory:
            self.save(path := Path(directory, "picture.png"))
            return path.read_bytes()

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.pixels, dtype) if copy else np.asarray(self.pixels, dtype)

    def __repr__(self) -> str:
        return f"<Picture of {self.pixels.shape[1]} x {self.pixels.shape[0]} pixels>"


@dataclass(frozen=True, eq=False)
class Mesh:
    """A closed triangle mesh. Each array has three columns."""

    positions: NDArray[np.floating[Any]]  # m: f32, or f64 at map coordinates
    normals: Floats
    velocities: Floats  # m/s
    triangles: NDArray[np.uint32]  # anticlockwise from outside

    def save(self, path: FilePath) -> None:
        """Writes a .ply or an .obj file."""
        mesh_format = {".ply": lib.RN_MESH_PLY, ".obj": lib.RN_MESH_OBJ}.get(
            Path(path).suffix.lower()
        )
        if mesh_format is None:
            raise InvalidError(f'"path" is {path}, expected the extension .ply or .obj')
        vertex_count, triangle_count = len(self.positions), len(self.triangles)
        arrays = [
            ffi.from_buffer("float[]", make_contiguous(values, np.float32).reshape(vertex_count, 3))
            for values in (self.positions, self.normals, self.velocities)
        ]
        indices = make_contiguous(self.triangles, np.uint32).reshape(triangle_count, 3)
        mesh = [vertex_count, triangle_count, *arrays, ffi.from_buffer("uint32_t[]", indices)]
        if np.asarray(self.positions).dtype == np.float64:
            mesh.append(ffi.from_buffer("double[]", make_contiguous(self.positions, np.float64)))
        engine = Engine()
        engine.check_status(
            lib.rn_mesh_save(engine.context, ffi.new("RnMesh *", mesh), mesh_format, encode(path))
        )

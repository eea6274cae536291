"""Loading, validating and saving scenes, without simulating them.

A scene is the name of a built-in scene, the path of a YAML file, or a dict with the same keys, in
which an array may replace a file. `settings` override values by dotted key, as `--set` does.
"""

from dataclasses import dataclass, field
from itertools import count, takewhile
from typing import Any

from runnel._convert import CData, FilePath, convert_from_struct, decode, decode_names, encode
from runnel._engine import Engine
from runnel._native import ffi, lib
from runnel._scene_tree import Keys, Scene, SceneTree
from runnel.errors import InvalidError


@dataclass(frozen=True)
class Map:
    """The georeference of a terrain file: a point's map coordinates are corner + point / unit."""

    crs: str  # as WKT, or "" if the file names none
    in_degrees: bool
    corner: tuple[float, float]
    unit: tuple[float, float]  # m


@dataclass(frozen=True, eq=False)
class Plan:
    """The outputs and resources of a validated scene. An unset interval or step is 0."""

    model: str
    cells: tuple[int, ...]
    size: tuple[float, ...]
    map: Map | None
    memory_bytes: int
    numbers: dict[str, float]  # dimensionless numbers at time 0: Reynolds, Courant, ...
    advice: str  # a warning about them, or ""
    step: float
    end: float  # infinite where not given
    start_date: float  # `time.start` in seconds since 1970, UTC
    every: float
    series_every: float
    images: dict[str, float]  # the colour range of each image
    image_size: tuple[int, int]
    exposure: float
    colour_bar: bool
    probes: dict[str, tuple[float, ...]]
    bodies: tuple[str, ...]
    scene: dict[str, Any] = field(repr=False)  # with its defaults, and absolute paths


@dataclass(frozen=True)
class Key:
    """A row of the table of scene keys."""

    name: str
    model: str  # "" if every model has the key
    count: int
    fallback: str
    low: float
    high: float
    required: bool
    choices: tuple[str, ...]
    unit: str
    help: str


def convert_plan(tree: SceneTree, plan: CData) -> Plan:
    axis_count = plan.dimensions
    return convert_from_struct(
        Plan,
        plan,
        cells=tuple(plan.cells[0:axis_count]),
        size=tuple(plan.size[0:axis_count]),
        map=convert_from_struct(Map, plan.map) if plan.map.placed else None,
        numbers={
            decode(number.name): number.value for number in plan.numbers[0 : plan.number_count]
        },
        images={name: plan.ranges[index] for index, name in enumerate(decode_names(plan.images))},
        probes={
            name: tuple(plan.probes.points[axis_count * index : axis_count * (index + 1)])
            for index, name in enumerate(decode_names(plan.probes.names))
        },
        bodies=decode_names(plan.bodies),
        scene=tree.convert_to_dict(),
    )


def check(scene: Scene, settings: Keys | None = None) -> Plan:
    """Validates the scene without allocating it."""
    with SceneTree(Engine("auto"), scene, settings) as tree:
        return convert_plan(tree, tree.check())


def load_scene(scene: Scene, settings: Keys | None = None) -> dict[str, Any]:
    """Returns the validated scene as a dict, with its defaults filled in."""
    return check(scene, settings).scene


def save_scene(path: FilePath, scene: Scene, settings: Keys | None = None) -> None:
    """Writes the validated scene as YAML, for `runnel run`."""
    engine = Engine("auto")
    with SceneTree(engine, scene, settings) as tree:
        if tree.arrays:
            raise InvalidError(
                "a scene file cannot hold arrays; save each as .npy and pass its path"
            )
        tree.check()
        engine.check_status(lib.rn_scene_save(engine.context, tree.pointer, encode(path)))


def built_in_scenes() -> dict[str, str]:
    """Returns the commented YAML of each built-in scene, by name."""
    scenes = takewhile(bool, map(lib.rn_built_in_scene, count()))
    return {decode(scene.name): decode(scene.yaml) for scene in scenes}


def scene_keys() -> list[Key]:
    keys: list[Key] = []
    info = ffi.new("RnKeyInfo *")
    while lib.rn_key_at(len(keys), info) == lib.RN_OK:
        choices = (
            takewhile(bool, (info.choices[index] for index in count())) if info.choices else ()
        )
        keys.append(
            convert_from_struct(Key, info, choices=tuple(filter(None, map(decode, choices))))
        )
    return keys

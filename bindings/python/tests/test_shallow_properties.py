"""Shallow water over bed steps, among thin and curved solids, and with open sides.

SEEDS=2000 in the environment tests more scenes.
"""

import os
from typing import Any

import numpy as np
import pytest
from random_scenes import SIDES, RandomDomain, transform_cells, transform_scene

import runnel

GRAVITY = 9.81
Scene = dict[str, Any]
parametrize_seeds = pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", 120)) // 4))


def draw_thin_wall(random: RandomDomain, length: float) -> dict[str, Any]:
    """A polygon from a hundredth of a cell to one cell thick: straight, or an arc."""
    centre, angle = random.draw_point(), random.draw_signed(np.pi)
    thickness = random.spacing * random.draw_log_uniform(0.01, 1)
    if random.draw_one_in(2):
        along, across = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
        line = centre + np.outer([-length, length], along)
        return {"shape": "polygon", "points": np.vstack([line, line[::-1] + thickness * across])}
    angles = angle + np.linspace(0, random.rng.uniform(1, 5), 24)
    arc = np.column_stack([np.cos(angles), np.sin(angles)])
    outline = np.vstack([length * arc, (length + thickness) * arc[::-1]])
    return {"shape": "polygon", "points": centre + outline}


def draw_scene(seed: int, has_open_sides: bool) -> Scene:
    """Water released over terraces, ridges and slopes, with nothing else to drive it."""
    random = RandomDomain(seed, 2, 48, min_cell_count=8)
    depth = random.spacing * random.draw_log_uniform(0.03, 3)
    y, x = np.indices(random.cells[::-1])
    bed = -1 + random.draw_choice(0, 1) * (
        random.draw_signed(0.1) * x + random.draw_signed(0.1) * y
    )
    for _ in range(random.rng.integers(1, 5)):
        angle = random.draw_choice(0, np.pi / 2, random.draw_signed(np.pi))
        distance = np.cos(angle) * x + np.sin(angle) * y
        distance -= random.rng.uniform(distance.min(), distance.max())
        width = random.draw_choice(1, 2, 100)
        bed = bed + random.draw_signed(2) * ((distance > 0) & (distance < width))
    types = []
    for _ in range(2):
        pair = [random.draw_choice("wall", "open" if has_open_sides else "wall") for _ in range(2)]
        types += ["periodic"] * 2 if random.draw_one_in(5) else pair
    return {
        "model": "shallow",
        "domain": random.domain,
        "time": {"end": 12 * random.spacing / np.sqrt(GRAVITY * depth)},
        "boundary": {side: {"type": kind} for side, kind in zip(SIDES, types, strict=False)},
        "bed": depth * bed,
        "initial": {
            "level": random.draw_choice(0, 0, -20 * depth),
            "patches": [
                random.draw_shape(0.6) | {"level": depth * (bed.mean() + random.rng.uniform(1, 3))}
            ],
        },
        "solids": random.draw_list(2, random.draw_shape)
        + random.draw_list(
            2, lambda: draw_thin_wall(random, random.length * random.rng.uniform(0.1, 0.6))
        ),
        "friction": {"manning": random.draw_choice(0, 0, 0.03)},
    }


def create_simulation(scene: Scene) -> runnel.Simulation:
    return runnel.Simulation(scene, threads=1)


def run_to_end(scene: Scene) -> runnel.Simulation:
    simulation = create_simulation(scene)
    assert simulation.advance_to(scene["time"]["end"], max_steps=5000).remaining == 0
    return simulation


def compute_energy(simulation: runnel.Simulation, scene: Scene) -> tuple[float, float]:
    """Kinetic and potential energy in f64, over density and the area of a cell."""
    depth, bed = simulation["depth"].astype(float), scene["bed"] - scene["bed"].min()
    kinetic = 0.0
    for h, z, u in ((depth, bed, simulation["u"]), (depth.T, bed.T, simulation["v"].T)):
        previous_h, previous_z = np.roll(h, 1, axis=1), np.roll(z, 1, axis=1)
        above_step = np.maximum(h + z, previous_h + previous_z) - np.maximum(z, previous_z)
        kinetic += 0.5 * (np.minimum(above_step, (h + previous_h) / 2) * u[:, :-1] ** 2).sum()
    return kinetic, GRAVITY * (depth * (bed + depth / 2)).sum()


@parametrize_seeds
def test_closed_basin_gains_no_energy(seed: int) -> None:
    scene = draw_scene(seed, has_open_sides=False)
    simulation = create_simulation(scene)
    energies = [compute_energy(simulation, scene)]
    for _ in range(20):
        simulation.advance(scene["time"]["end"] / 4)
        energies.append(compute_energy(simulation, scene))
    kinetic, total = np.array(energies)[:, 0], np.sum(energies, axis=1)
    gain = (total - np.minimum.accumulate(total)).max()
    assert gain <= 0.05 * kinetic.max() + 1e-6 * total[0]


@parametrize_seeds
def test_speed_is_bounded_by_free_fall_from_the_highest_level(seed: int) -> None:
    """A dam break's front has 2 sqrt(g h), which is that of a fall through twice its depth."""
    scene = draw_scene(seed, has_open_sides=True)
    scene["boundary"] = {
        side: {"type": "wall"} if boundary["type"] == "periodic" else boundary  # an endless slope
        for side, boundary in scene["boundary"].items()
    }
    if seed % 2:
        scene["rain_mm_per_hour"] = min(3.6e3 * np.ptp(scene["bed"]) / scene["time"]["end"], 1e7)
    simulation = create_simulation(scene)
    start = simulation["depth"].max()
    head = simulation["level"].max() + start - scene["bed"].min()
    for _ in range(20):
        simulation.advance(scene["time"]["end"] / 4)
        max_speed = max(np.abs(simulation[name]).max() for name in "uv")
        assert max_speed <= np.sqrt(2 * GRAVITY * head)
    diagnostics = simulation.diagnostics()
    volume_scale = max(
        abs(diagnostics[name]) for name in ("volume", "volume_boundary", "volume_rain")
    )
    assert abs(diagnostics["volume_error"]) <= 2e-5 * volume_scale


@parametrize_seeds
def test_lake_at_rest_stays_exactly_at_rest(seed: int) -> None:
    scene = draw_scene(seed, has_open_sides=True) | {"initial": {"level": 0}}
    assert run_to_end(scene).diagnostics()["max_speed"] == 0


@parametrize_seeds
def test_depth_is_equivariant_under_mirroring_and_transposition(seed: int) -> None:
    scene = draw_scene(seed, has_open_sides=True)
    scene["rain_mm_per_hour"] = (
        seed % 2 * min(3.6e4 * np.ptp(scene["bed"]) / scene["time"]["end"], 1e7)
    )
    open_axes = {
        side[0] for side, boundary in scene["boundary"].items() if boundary["type"] == "open"
    }
    symmetry = ("x", "y", "transpose")[
        seed % (2 if len(open_axes) == 2 else 3)
    ]  # y owns the corners
    scene["time"]["step"] = scene["time"]["end"] / (2 * run_to_end(scene).steps + 40)
    expected = transform_cells(run_to_end(scene)["depth"], symmetry)
    actual = run_to_end(transform_scene(scene, symmetry))["depth"]
    assert np.abs(actual - expected).mean() <= 2e-4 * expected.max()


@parametrize_seeds
def test_thin_wall_across_the_domain_is_watertight(seed: int) -> None:
    random = RandomDomain(seed, 2, 48, min_cell_count=8)
    angle, centre = random.draw_signed(np.pi), random.size * random.rng.uniform(0.3, 0.7, 2)
    normal = np.array([np.cos(angle), np.sin(angle)])
    line = centre + np.outer([-2, 2], [-normal[1], normal[0]]) * random.size.max()
    wall = np.vstack(
        [line, line[::-1] + normal * random.spacing * random.draw_log_uniform(1e-3, 1)]
    )
    y, x = (np.indices(random.cells[::-1]) + 0.5) * (random.size / random.cells)[::-1, None, None]
    is_behind = (x - centre[0]) * normal[0] + (y - centre[1]) * normal[1] > 0
    depth = random.spacing * np.where(is_behind, 0.25, random.rng.uniform(0.5, 2, x.shape))
    scene = {
        "model": "shallow",
        "domain": random.domain,
        "time": {"end": 10 * np.sqrt(random.spacing / GRAVITY)},
        "advection": random.draw_choice("conservative", "semi-lagrangian"),
        "initial": {"depth": depth},
        "solids": [{"shape": "polygon", "points": wall}],
        "foam": True,
    }
    simulation = run_to_end(scene)
    is_behind &= simulation["solid"] == 0
    assert np.all(simulation["depth"][is_behind] == np.float32(0.25 * random.spacing))
    assert not simulation["speed"][is_behind].any()
    assert not simulation["foam"][is_behind].any()


def write_ascii_grid(name: str, values: np.ndarray, corner: np.ndarray) -> None:
    """With cells of 1 m."""
    header = f"ncols {values.shape[1]}\nnrows {values.shape[0]}\nxllcorner {corner[0]}\n"
    header += f"yllcorner {corner[1]}\ncellsize 1\nNODATA_value -9999"
    np.savetxt(name, values[::-1], "%.9g", header=header, comments="")


@parametrize_seeds
def test_one_pixel_wide_raster_wall_is_watertight(seed: int) -> None:
    random = RandomDomain(seed, 2, 16, min_cell_count=6)
    pixels = np.round(random.cells * random.rng.uniform(1.5, 8)).astype(int)
    mask = np.zeros(pixels[::-1])
    ends = pixels[0] * random.rng.uniform(0.35, 0.65, 2)
    along = np.linspace(0, 1, 2 * pixels.max(), endpoint=False)
    mask[(along * pixels[1]).astype(int), (ends[0] + along * np.diff(ends)).astype(int)] = 1
    depth = np.zeros(random.cells[::-1])
    depth[:, 0] = 10
    if seed % 2:
        mask, depth = mask.T, depth.T
    write_ascii_grid("wall.asc", mask, np.zeros(2))
    simulation = run_to_end(
        {
            "model": "shallow",
            "domain": {"size": mask.shape[::-1], "cells": depth.shape[::-1]},
            "time": {"end": 30},
            "initial": {"depth": depth},
            "solids": [{"shape": "file", "file": "wall.asc", "units": "metres"}],
        }
    )
    max_depth = simulation["max_depth"].T if seed % 2 else simulation["max_depth"]
    assert max_depth[:, 1].max() > 1
    assert not max_depth[:, -1].any()


def draw_raster_scene(random: RandomDomain) -> tuple[Scene, np.ndarray]:
    """A scene with sides of every type, and its bed on cells of 1 m."""
    random.size, random.length, random.spacing = 1.0 * random.cells, random.cells.min(), 1
    y, x = np.indices(random.cells[::-1])
    bed = (
        random.draw_signed(0.04) * x
        + random.draw_signed(0.04) * y
        + random.draw_signed(0.2, x.shape)
        - 1
    )
    kinds = [{"type": "wall"}, {"type": "open"}, {"type": "level", "value": 0}]
    kinds.append({"type": "discharge", "value": random.draw_signed(3)})
    sides = []
    for _ in range(2):
        pair = [random.draw_choice(*kinds), random.draw_choice(*kinds)]
        sides += [{"type": "periodic"}] * 2 if random.draw_one_in(4) else pair
    scene = {
        "model": "shallow",
        "time": {"end": 4, "step": 0.025},
        "boundary": dict(zip(SIDES, sides, strict=False)),
        "bed": {"file": "bed.asc", "units": "metres"},
        "initial": {
            "level": random.draw_choice(0, -9),
            "patches": [random.draw_shape(0.6) | {"level": 0.5}],
        },
        "friction": {"manning": 0.03},
        "rain_mm_per_hour": random.draw_choice(0, 1000),
        "foam": True,
    }
    return scene, bed


@parametrize_seeds
def test_nodata_border_does_not_change_the_result(seed: int) -> None:
    random = RandomDomain(seed, 2, 48, min_cell_count=8)
    scene, bed = draw_raster_scene(random)
    write_ascii_grid("bed.asc", bed, np.zeros(2))
    expected = run_to_end(scene)
    border_widths = random.rng.choice([0, 1, 2, 3, 40], (2, 2))  # by axis, from y
    write_ascii_grid(
        "bed.asc", np.pad(bed, border_widths, constant_values=-9999), -border_widths[::-1, 0]
    )
    actual = run_to_end(scene)
    for name in ("depth", "max_depth", "foam"):
        np.testing.assert_allclose(actual[name], np.pad(expected[name], border_widths), atol=2e-3)
    for name in ("volume_rain", "volume_boundary"):
        assert actual.diagnostics()[name] == pytest.approx(expected.diagnostics()[name], abs=0.01)


@parametrize_seeds
def test_ragged_nodata_border_preserves_volume_rest_and_resuming(seed: int) -> None:
    random = RandomDomain(seed, 2, 48, min_cell_count=20)
    scene, bed = draw_raster_scene(random)
    for lines in (bed, bed[:, ::-1], bed.T, bed.T[:, ::-1]):
        for line in lines:
            line[: random.rng.integers(5)] = -9999
    write_ascii_grid("bed.asc", bed, np.zeros(2))
    scene["solids"] = [draw_thin_wall(random, random.length / 3)]
    uninterrupted, resumed = create_simulation(scene), create_simulation(scene)
    uninterrupted.advance_to(2)
    resumed.restore(uninterrupted.snapshot())
    for simulation in (uninterrupted, resumed):
        simulation.advance_to(4)
    assert resumed.state_hash() == uninterrupted.state_hash()
    assert abs(uninterrupted.diagnostics()["volume_error"]) <= 2e-6 * bed.size
    assert not uninterrupted["depth"][bed == -9999].any()

    scene |= {"initial": {"level": 0}, "rain_mm_per_hour": 0}
    for boundary in scene["boundary"].values():
        boundary.update({"value": 0} if "value" in boundary else {})
    assert run_to_end(scene).diagnostics()["max_speed"] == 0

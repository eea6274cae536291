"""Bounds that hold for any liquid scene. SEEDS=2000 in the environment tests more scenes."""

import os

import numpy as np
import pytest

import runnel

SEEDS = range(int(os.environ.get("SEEDS", 120)) // 10)
GRAVITY = 9.81


class RandomTank:
    """A tank of any scale, whose cells need not be cubes, and random solids for it."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.cells = self.rng.integers(12, 21, 3)
        stretch = self.rng.uniform(0.7, 1, 3) if seed % 3 == 0 else np.ones(3)
        self.spacing = np.exp(self.rng.uniform(np.log(0.002), np.log(0.5)))
        self.size = self.cells * self.spacing * stretch
        self.wave_speed = np.sqrt(GRAVITY * self.spacing)

    def make_scene(self, liquid, solids, **keys):
        domain = {"size": self.size, "cells": self.cells}
        return {
            "model": "liquid",
            "domain": domain,
            "initial": {"liquid": liquid},
            "solids": solids,
            **keys,
        }

    def make_pool(self, depth_fraction):
        return {"shape": "box", "min": np.zeros(3), "max": self.size * [1, depth_fraction, 1]}

    def make_box(self, center, half_size):
        rotation = self.rng.uniform(-1.5, 1.5, 3) * self.rng.integers(2, size=3)
        return {
            "shape": "box",
            "min": center - half_size,
            "max": center + half_size,
            "rotation": rotation,
        }

    def make_shell(self, center, radius):
        """A bowl with a wall one cell thick, as signed distances."""
        axes = [
            np.linspace(0, length, 2 * count + 1)
            for length, count in zip(self.size, self.cells, strict=True)
        ]
        z, y, x = np.meshgrid(*axes[::-1], indexing="ij")
        from_center = np.sqrt((x - center[0]) ** 2 + (y - center[1]) ** 2 + (z - center[2]) ** 2)
        distances = np.maximum(np.abs(from_center - radius) - self.spacing / 2, y - center[1])
        return {"shape": "file", "file": distances, "min": np.zeros(3), "max": self.size}

    def make_solid(self):
        center, length = self.size * self.rng.uniform(0.2, 0.8, 3), self.size.min()
        radius = length * self.rng.uniform(0.15, 0.35)
        match self.rng.choice(["sphere", "box", "plate", "shore", "shell"]):
            case "sphere":
                return {"shape": "sphere", "center": center, "radius": radius}
            case "box":
                return self.make_box(center, radius * self.rng.uniform(0.4, 1, 3))
            case "plate":
                return self.make_box(center, np.array([length, self.spacing / 2, length]))
            case "shell":
                return self.make_shell(center, radius)
        shore = self.make_box(center * [1, 0, 1], length * np.array([3, 0.3, 3]))
        return shore | {"rotation": self.rng.uniform(-0.4, 0.4, 3)}


def record_series(scene, duration, row_count=30):
    with runnel.Simulation(scene, threads=1) as sim:
        return sim.run(duration, duration / row_count, progress=False)


@pytest.mark.parametrize("seed", SEEDS)
def test_still_water_stays_still_against_any_solid(seed):
    """The bound is 0.02 m/s where cells are 5 cm."""
    tank = RandomTank(seed)
    solids = [tank.make_solid()]
    scene = tank.make_scene([tank.make_pool(tank.rng.uniform(0.4, 0.8))], solids)
    series = record_series(scene, 25 * tank.spacing / tank.wave_speed)
    assert series["max_speed"].max() < 0.0286 * tank.wave_speed


@pytest.mark.parametrize("seed", SEEDS)
def test_submerged_moving_solid_causes_no_speed_spike(seed):
    tank = RandomTank(seed)
    start, end = tank.size * tank.rng.uniform([0.3, 0.25, 0.3], [0.7, 0.5, 0.7], (2, 3))
    speed = tank.wave_speed * np.exp(tank.rng.uniform(np.log(0.2), np.log(4)))
    radius = tank.size.min() * tank.rng.uniform(0.1, 0.18)
    solid = (
        {"shape": "sphere", "center": start, "radius": radius}
        if seed % 2
        else tank.make_box(start, radius * tank.rng.uniform(0.1, 0.8, 3))
    )
    duration = np.linalg.norm(end - start) / speed
    scene = tank.make_scene(
        [tank.make_pool(0.95)], [solid | {"velocity": (end - start) / duration}]
    )
    assert record_series(scene, duration)["max_speed"].max() < 3 * speed


@pytest.mark.parametrize("seed", SEEDS)
def test_total_energy_never_rises_in_a_closed_tank(seed):
    tank = RandomTank(seed)
    low = tank.size * tank.rng.uniform([0, 0.3, 0], [0.5, 0.6, 0.5])
    liquid = [{"shape": "box", "min": low, "max": low + 0.4 * tank.size}, tank.make_pool(0.2)]
    viscosity = tank.rng.choice([0, 0, 0.05]) * tank.wave_speed * tank.spacing
    scene = tank.make_scene(
        liquid[: 1 + seed % 2],
        [{"shape": "sphere", "center": tank.size * [0.6, 0.1, 0.4], "radius": tank.size.min() / 5}][
            : seed % 3
        ],
        fluid={"kinematic_viscosity": viscosity},
    )
    series = record_series(scene, 50 * tank.spacing / tank.wave_speed, 120)
    total = series["kinetic_energy"] + series["potential_energy"]
    assert (total - np.minimum.accumulate(total)).max() < 0.01 * series["kinetic_energy"].max()


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 2])
def test_viscous_outflow_is_the_same_at_opposite_open_sides(seed):
    tank = RandomTank(seed)
    axis, vertical = seed % 3, (seed + 1 + seed // 3 % 2) % 3
    height = np.where(np.arange(3) == vertical, tank.rng.uniform(0.3, 0.6), 1)
    scene = tank.make_scene(
        [{"shape": "box", "min": np.zeros(3), "max": tank.size * height}],
        [],
        gravity=-GRAVITY * np.eye(3)[vertical],
        boundary={f"{'xyz'[axis]}_{end}": "open" for end in ("min", "max")},
        fluid={
            "kinematic_viscosity": tank.wave_speed * tank.spacing * 10 ** tank.rng.uniform(0, 2.5)
        },
    )
    series = record_series(scene, 10 * tank.spacing / tank.wave_speed, 10)
    # The asymmetry grows to 0.03 cells where most of the liquid leaves the tank.
    assert np.abs(series[f"center_{'xyz'[axis]}"] - tank.size[axis] / 2).max() < 0.05 * tank.spacing
    assert series["max_speed"].max() < np.sqrt(2 * GRAVITY * tank.size[vertical] * height[vertical])

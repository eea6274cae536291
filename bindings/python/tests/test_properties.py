"""Properties of any valid scene. SEEDS=2000 in the environment tests more scenes."""

import os

import numpy as np
import pytest
import random_scenes
from random_scenes import get_affine_map, transform_cells, transform_scene

import runnel

SEED_COUNT = int(os.environ.get("SEEDS", 120 if os.environ.get("CI") else 40))
SEED_COUNTS = {"flow": SEED_COUNT, "shallow": 2 * SEED_COUNT, "liquid": SEED_COUNT // 3}
BLOCKED_FLUID_MESSAGES = (
    "no seed point was found",
    "sealed domain",
    "holds no liquid",
    "can reach no cell",
)


def parametrize_seeds(*models):
    return pytest.mark.parametrize(
        ("model", "seed"), [(model, seed) for model in models for seed in range(SEED_COUNTS[model])]
    )


def draw_valid_scene(model, seed):
    """Draws another scene if solids happen to cover or enclose the fluid."""
    scene = getattr(random_scenes, f"draw_{model}_scene")(seed)
    try:
        runnel.Simulation(scene)
    except runnel.InvalidError as error:
        if not any(message in str(error) for message in BLOCKED_FLUID_MESSAGES):
            raise
        return draw_valid_scene(model, seed + 10**6)
    return scene


def run_to_end(scene, settings=None, **options):
    sim = runnel.Simulation(scene, settings, **({"threads": 1} | options))
    assert sim.advance_to(sim.plan.end, max_steps=2000).remaining == 0
    return sim


def get_scales(scene):
    """Returns the grid spacing and the characteristic speed of the scene."""
    spacing = min(scene["domain"]["size"] / scene["domain"]["cells"])
    return spacing, min(*scene["domain"]["size"], 12 * spacing) / scene["time"]["end"]


def check_flow(scene, _start, end):
    spacing, speed = get_scales(scene)
    assert end["max_speed"] < 20 * speed
    if not any("spin" in solid for solid in scene["solids"]):
        assert end["max_divergence"] * spacing <= 2e-5 * end["max_speed"]
        net_flow = sum(value for name, value in end.items() if name.startswith("flow_"))
        assert abs(net_flow) < 1e-4 * speed * max(scene["domain"]["size"])
    assert 298.99 < end.get("temperature_min", 300) <= end.get("temperature_max", 300) < 301.01
    assert 0 <= end.get("dye_min", 0) <= end.get("dye_max", 1) <= 1


def check_shallow(_scene, start, end):
    total = max(start["volume"], *(abs(v) for name, v in end.items() if name.startswith("volume")))
    assert abs(end["volume_error"]) <= 2e-5 * total
    assert end["min_depth"] >= 0


def check_liquid(scene, start, end):
    assert end["volume"] == pytest.approx(start["volume"], rel=0.01 * (scene["adaptive"] == "on"))
    assert end["max_speed"] < 6 * np.sqrt(9.81 * np.mean(scene["domain"]["size"]))


@parametrize_seeds("flow", "shallow", "liquid")
def test_state_stays_finite_and_conserves_its_invariants(model, seed):
    scene = draw_valid_scene(model, seed)
    sim = run_to_end(scene)
    assert all(np.isfinite(sim[name]).all() for name in sim.fields)
    check = {"flow": check_flow, "shallow": check_shallow, "liquid": check_liquid}[model]
    check(scene, runnel.Simulation(scene).diagnostics(), sim.diagnostics())


@parametrize_seeds("flow", "shallow", "liquid")
def test_threads_lanes_and_resuming_preserve_the_state_hash(model, seed):
    scene = draw_valid_scene(model, seed)
    uninterrupted = runnel.Simulation(scene, threads=1)
    first = runnel.Simulation(scene, threads=3, lanes=4)
    second = runnel.Simulation(scene, threads=2, lanes=min(8, runnel.processor().lanes))
    for sim in (uninterrupted, first):
        sim.advance_to(sim.plan.end / 2)
    second.restore(first.snapshot())
    for sim in (uninterrupted, second):
        sim.advance_to(sim.plan.end)
    assert second.state_hash() == uninterrupted.state_hash()
    assert second.measure() == uninterrupted.measure()


@pytest.mark.parametrize("seed", range(SEED_COUNTS["shallow"]))
def test_lake_at_rest_stays_exactly_at_rest(seed):
    scene = draw_valid_scene("shallow", seed)
    rest_settings = {"initial": {"level": 0}, "sources": None, "rain_mm_per_hour": None}
    rest_settings |= {
        f"boundary.{k}.value": 0 for k, side in scene["boundary"].items() if "value" in side
    }
    assert run_to_end(scene, rest_settings).diagnostics()["max_speed"] == 0


def add_fixed_step(scene):
    """Adaptive time steps depend on which faces are paired, so mirroring changes them."""
    end = scene["time"]["end"]
    return scene | {"time": {"end": end, "step": end / (2 * run_to_end(scene).steps + 40)}}


def assert_close(model, scene, field, other):
    _, speed = get_scales(scene)
    if model == "flow":
        np.testing.assert_allclose(field, other, atol=3e-4 * speed)
    else:  # wetting a cell can depend on the last bit
        assert np.abs(field - other).mean() < 1e-4 * speed**2 / 9.81


@parametrize_seeds("flow", "shallow")
def test_planar_models_are_equivariant_under_mirroring_and_transposition(model, seed):
    scene, name = draw_valid_scene(model, seed), "speed" if model == "flow" else "depth"
    open_axes = {
        k[0] for k, side in scene["boundary"].items() if side["type"] not in ("wall", "periodic")
    }
    y_owns_corners = model == "shallow" and open_axes == {"x", "y"}
    symmetry = ("x", "y", "transpose")[seed % (2 if y_owns_corners else 3)]
    scene = add_fixed_step(scene)
    field = transform_cells(run_to_end(scene)[name], symmetry)
    assert_close(model, scene, field, run_to_end(transform_scene(scene, symmetry))[name])


@pytest.mark.parametrize("transverse_speed", [0, 1e-7, 0.3])
def test_dye_advection_along_rows_is_mirror_symmetric(transverse_speed):
    def advect_dye(dye, v):
        scene = {"model": "flow", "boundary": "periodic", "initial": {"u": 1, "v": v}}
        scene |= {"domain": {"size": [1.5, 1], "cells": [48, 32]}, "time": {"end": 0.2}}
        settings = {"time.step": 0.01, "dye": {"cells": [48, 32], "initial": dye}}
        return run_to_end(scene, settings)["dye"]

    dye = np.random.default_rng(1).random((3, 32, 48))
    mirrored = advect_dye(dye[:, ::-1], -transverse_speed)[:, ::-1]
    np.testing.assert_allclose(advect_dye(dye, transverse_speed), mirrored, atol=1e-5)


def compute_center_displacement(scene, **options):
    """Returns the displacement of a liquid's centre of mass, in cells."""
    start, end = runnel.Simulation(scene).diagnostics(), run_to_end(scene, **options).diagnostics()
    displacement = np.array([end[f"center_{axis}"] - start[f"center_{axis}"] for axis in "xyz"])
    return displacement / (scene["domain"]["size"] / scene["domain"]["cells"])


@pytest.mark.parametrize("seed", range(SEED_COUNTS["liquid"]))
def test_liquid_center_of_mass_is_equivariant_under_mirroring_and_transposition(seed):
    """The particles are seeded differently, so only the centre of mass can agree."""
    scene, symmetry = (
        add_fixed_step(draw_valid_scene("liquid", seed)),
        ("x", "y", "transpose")[seed % 3],
    )
    expected = compute_center_displacement(scene) @ get_affine_map(scene, symmetry)[0]
    np.testing.assert_allclose(
        compute_center_displacement(transform_scene(scene, symmetry)), expected, atol=0.15
    )


def parametrize_gpu_seeds(seeds):
    """GPU cases are few, because each compiles its own kernels."""
    cases = [(seed, "gpu") for seed in seeds]
    return pytest.mark.parametrize(("seed", "backend"), cases, indirect=["backend"])


@pytest.mark.parametrize("model", ["flow", "shallow"])
@parametrize_gpu_seeds(range(SEED_COUNT // 40))
def test_gpu_agrees_with_the_cpu_and_resumes_exactly(model, seed, backend):
    scene, name = draw_valid_scene(model, seed), "speed" if model == "flow" else "depth"
    scene = add_fixed_step(scene)
    sim, cpu_sim = runnel.Simulation(scene, backend=backend), runnel.Simulation(scene)
    sim.advance_to(sim.plan.end / 2)
    halfway = sim.snapshot()
    sim.advance_to(sim.plan.end)
    assert_close(model, scene, run_to_end(scene)[name], sim[name])

    expected_hash = sim.state_hash()
    for resumed in (sim, cpu_sim):
        resumed.restore(halfway)
        resumed.advance_to(sim.plan.end)
    assert sim.state_hash() == expected_hash
    assert_close(model, scene, cpu_sim[name], sim[name])


@parametrize_gpu_seeds(range(1, 1 + max(1, SEED_COUNT // 120)))
def test_liquid_center_of_mass_agrees_between_gpu_and_cpu(seed, backend):
    scene = add_fixed_step(draw_valid_scene("liquid", seed))
    np.testing.assert_allclose(
        compute_center_displacement(scene, backend=backend),
        compute_center_displacement(scene),
        atol=0.01,
    )

from pathlib import Path

import numpy as np
import pytest

import runnel


def compute_hash_after_stepping(scene, settings=None):
    sim = runnel.Simulation(scene, settings)
    sim.advance(0.02)
    return sim.state_hash()


@pytest.mark.parametrize("name", ["undertow-low", "harbour", "tree", "moving-ball"])
def test_name_dict_and_file_give_the_same_state_hash(name):
    scene = runnel.load_scene(name)
    runnel.save_scene("mön scène.yaml", scene)
    assert (
        compute_hash_after_stepping(name)
        == compute_hash_after_stepping(scene)
        == compute_hash_after_stepping(Path("mön scène.yaml"))
    )


def test_built_in_scenes_round_trip_through_a_dict():
    scenes = runnel.built_in_scenes()
    assert scenes["cavity"].startswith("# The lid-driven cavity")
    for name in scenes:
        scene = runnel.load_scene(name)
        assert runnel.load_scene(scene) == scene


def test_numeric_names_and_seeds_remain_strings(channel):
    settings = {"seed": "0000000000001e10", "probes.wake.name": "007", "solids.0.name": "1.10"}
    scene = runnel.load_scene(channel, settings)
    assert scene["seed"] == "0000000000001e10"
    assert (scene["probes"][0]["name"], scene["solids"][0]["name"]) == ("007", "1.10")


def test_settings_address_list_items_and_accept_numpy_values(channel):
    settings = {
        "solids.post.radius": np.float32(0.1),
        "solids.post.center": np.array([0.6, 0.5]),
        "domain.cells": (np.int64(40), 20),
        "terms.convection": np.False_,
        "time.end": None,
    }
    plan = runnel.check(channel, settings)
    assert plan.scene["solids"][0] == channel["solids"][0] | {"radius": 0.1, "center": [0.6, 0.5]}
    assert (plan.cells, plan.end, plan.scene["terms"]["convection"]) == ((40, 20), np.inf, False)
    assert (plan.probes, plan.bodies) == ({"wake": (1.2, 0.4)}, ("post",))


@pytest.mark.parametrize(
    "convert",
    [np.float32, np.int16, np.asfortranarray, np.ma.array, lambda a: a.astype(">f8")[::-1][::-1]],
)
def test_array_is_equivalent_to_its_npy_file(basin, convert):
    bed = np.random.default_rng(1).integers(-5, 2, (32, 64)).astype(float)
    np.save("bed.npy", bed)
    assert compute_hash_after_stepping(basin, {"bed": convert(bed)}) == compute_hash_after_stepping(
        basin, {"bed": "bed.npy"}
    )
    np.testing.assert_array_equal(runnel.Simulation(basin, {"bed": convert(bed)})["bed"], bed)


def test_tables_and_polygons_accept_arrays(basin):
    times = np.linspace(0, 10, 100_000)  # more than a scene's lists may hold
    wedge = {"shape": "polygon", "points": np.array([[0, 0], [4, 0], [4, 8], [0, 8]])}
    rain = {"table": np.column_stack([times, 36_000 * times])}
    sim = runnel.Simulation(basin, {"rain_mm_per_hour": rain, "solids": [wedge]})
    sim.advance(2)
    assert sim.diagnostics()["volume_rain"] == pytest.approx(0.02 * 16 * 8, rel=1e-3)
    assert sim["solid"].mean() == 0.25


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"fluid.densty": 1}, 'did you mean "density"'),
        ({"bed": np.zeros((64, 32))}, r"\[32, 64\], not \[64, 32\]"),
        ({"bed": np.zeros((0, 64))}, "empty"),
        ({"bed": np.zeros((1,) * 5)}, "1 to 4 axes"),
        ({"bed": np.zeros((32, 64), complex)}, "real numbers"),
        ({"bed": "absent.npy"}, "absent.npy"),
        ({"bed": "a\0b"}, "NUL character"),
        ({"gravity": float("nan")}, "gravity"),
        ({"gravity": np.zeros((2, 2))}, "gravity"),
        ({"domain.size": [1, None]}, "domain.size"),
        ({"time": {"end": 1, "end.x": 2}}, "end"),
        ({"": {"time.end": 1, "time": {}}}, "given twice"),
    ],
)
def test_invalid_setting_error_names_its_cause(basin, settings, message):
    with pytest.raises(ValueError, match=message):
        runnel.Simulation(basin, settings)


def test_each_failure_raises_its_exception_class(basin):
    with pytest.raises(runnel.InvalidError, match='did you mean "harbour"'):
        runnel.Simulation("harbor")
    with pytest.raises(MemoryError, match="the limit is"):
        runnel.Simulation(basin, memory_limit=1000)
    with pytest.raises(runnel.InvalidError, match='"lanes" is 5'):
        runnel.Simulation(basin, lanes=5)
    with pytest.raises(OSError, match="cannot write"):
        runnel.save_scene("absent/basin.yaml", basin)
    with pytest.raises(runnel.InvalidError, match="cannot hold arrays"):
        runnel.save_scene("basin.yaml", basin, {"bed": np.zeros((32, 64))})
    basin["initial"] = basin
    with pytest.raises(runnel.InvalidError, match="16"):
        runnel.check(basin)


def test_scene_keys_list_choices_and_ranges():
    keys = {(key.model, key.name): key for key in runnel.scene_keys()}
    assert keys["", "model"].choices == ("flow", "shallow", "liquid")
    assert keys["shallow", "friction.manning"].high == 10

"""The keys of a flood study, with NumPy arrays in place of files."""

import json
from pathlib import Path

import numpy as np
import pytest

import runnel

BASIN = {"model": "shallow", "domain": {"size": [6, 4], "cells": [6, 4]}}
FRAMES = np.ones((2, 4, 6)) * np.reshape([3600, 7200], (2, 1, 1))  # 1 and 2 mm/s


@pytest.mark.parametrize(
    ("times", "depth"),
    [
        ([0, 1, 4], 0.007),
        (np.array([0, 4], "timedelta64[s]"), 0.006),
        (np.datetime64("2024-05-01", "ns") + np.array([0, 3, 4], "timedelta64[s]"), 0.005),
    ],
)
def test_rain_series_outlives_its_array(backend, times, depth):
    frames = FRAMES.astype(np.float32)
    rain = {"file": frames, "times": times}
    sim = runnel.Simulation(BASIN, {"rain_mm_per_hour": rain}, backend=backend)
    frames[:] = 0
    sim.advance(4)
    assert sim["depth"] == pytest.approx(depth, rel=1e-3)


def test_rain_series_restarts_after_reset():
    sim = runnel.Simulation(BASIN, {"rain_mm_per_hour": {"file": FRAMES, "times": [0, 1, 4]}})
    sim.advance(2)
    sim.shallow.reset({"rain_mm_per_hour.times": [0, 2, 4]})
    sim.advance(4)
    assert sim["depth"] == pytest.approx(0.006, rel=1e-3)


@pytest.mark.parametrize(
    ("rain", "message"),
    [
        (FRAMES, "one for each of the 2 frames"),
        ({"file": FRAMES, "times": [0, 1]}, "does not cover the run"),
        ({"file": FRAMES[:, 1:], "times": [0, 9]}, r"expected \[frames, 4, 6\]"),
        ({"file": -FRAMES, "times": [0, 9]}, "in frame 0"),
        ({"file": FRAMES, "times": [0, 9, 9]}, "expected ascending times"),
    ],
)
def test_invalid_rain_series_is_rejected(rain, message):
    with pytest.raises(runnel.InvalidError, match=message):
        runnel.check(BASIN, {"rain_mm_per_hour": rain, "time.end": 5})


def test_array_of_classes_takes_a_lookup_table():
    classes = np.arange(24, dtype=np.uint8).reshape(4, 6) % 2
    manning = {"file": classes, "lookup": {0: 0.25, np.float32(1): 0.5}}
    sim = runnel.Simulation(BASIN, {"friction.manning": manning})
    np.testing.assert_allclose(sim["manning"], 0.25 + 0.25 * classes)
    with pytest.raises(runnel.InvalidError, match="class 2 at row 0, column 1"):
        runnel.check(BASIN, {"friction.manning": manning | {"file": 2 * classes}})


def test_levee_may_have_more_points_than_a_scene_has_values():
    y = np.linspace(-1, 5, 100_000)
    levee = {"points": np.column_stack([3 + 0.1 * np.sin(y), y]), "crest_elevation": 2 + 0 * y}
    pond = {"shape": "box", "min": [0, 0], "max": [3, 4], "level": 1}
    sim = runnel.Simulation(BASIN, {"levees": [levee], "initial.patches": [pond]})
    sim.shallow.reset()
    sim.advance(1)
    assert not sim["depth"][:, 3:].any()


def test_all_flood_keys_take_arrays():
    field = np.full((4, 6), 0.25)
    rating = {"type": "rating_curve", "table": np.array([[0, 0], [1, 2]])}
    keys = {
        "friction": {"manning": field},
        "infiltration": {"type": "constant", "rate_mm_per_hour": 3600 * field},
        "rain_mm_per_hour": 14400 * field,
        "initial": {"depth": 0.5},
        "boundary": {"x_max": rating},
        "boundary_lines": [
            {"name": "river", "points": np.array([[0, 1], [0, 3]]), "type": "discharge", "value": 1}
        ],
        "cross_sections": [{"name": "ford", "points": np.array([[2, 0], [2, 4]])}],
        "culverts": [{"inlet": np.array([1.5, 1.5]), "outlet": (4.5, 1.5), "diameter": 0.3}],
    }
    sim = runnel.Simulation(BASIN | keys)
    sim.advance(1)
    diagnostics = sim.diagnostics()
    assert diagnostics["volume_rain"] == pytest.approx(0.024, rel=1e-3)
    assert abs(diagnostics["volume_infiltration"]) == pytest.approx(0.006, rel=1e-2)
    assert diagnostics["discharge_x_max"] < -0.5


def test_saved_scene_finds_its_vector_file_and_lookup_table(monkeypatch):
    square = {"type": "Polygon", "coordinates": [[[0, 0], [3, 0], [3, 4], [0, 4], [0, 0]]]}
    feature = {"type": "Feature", "properties": {"use": 7}, "geometry": square}
    Path("zones.geojson").write_text(json.dumps(feature))
    Path("n.csv").write_text("class,n\n7,0.5\n")
    zone = {"file": Path("zones.geojson"), "manning": {"attribute": "use", "lookup": "n.csv"}}
    Path("saved").mkdir()
    runnel.save_scene("saved/scene.yaml", BASIN, {"friction.zones": [zone]})
    monkeypatch.chdir("saved")
    assert runnel.Simulation("scene.yaml")["manning"].sum() == pytest.approx(6)

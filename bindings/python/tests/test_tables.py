from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest

import runnel

BASIN = {"model": "shallow", "domain": {"size": [4, 4], "cells": [4, 4]}}


def test_table_file_is_converted_and_counts_from_start(tmp_path: Path) -> None:
    path = tmp_path / "rain.csv"
    path.write_text("date,wind,rain (cm/s)\n2024-05-01 00:00:01,7,0\n2024-05-01 00:00:03,7,2\n")
    start = datetime(2024, 5, 1, tzinfo=UTC)
    settings = {"time.start": start, "rain_mm_per_hour": {"table": path, "column": "rain"}}
    sim = runnel.Simulation(BASIN, settings)
    sim.advance(3)
    assert sim.plan.start_date == start.timestamp()
    assert sim["depth"] == pytest.approx(0.02, rel=1e-4)


def test_array_of_dates_is_a_table() -> None:
    rows = np.array([[datetime(2024, 5, 1, tzinfo=UTC), 0], ["2024-05-02", 5]], dtype=object)
    plan = runnel.check(BASIN, {"rain_mm_per_hour.table": rows})
    assert plan.scene["time"]["start"] == "2024-05-01T00:00:00Z"


def test_added_solid_counts_dates_from_start_of_simulation() -> None:
    scene = {"model": "flow", "domain": {"size": [2, 1], "cells": [32, 16]}}
    solid = {"shape": "circle", "center": [0.5, 0.5], "radius": 0.2}
    masks = []
    for times in (["2024-05-01 00:00:01", "2024-05-01 00:00:03"], [1, 3]):
        sim = runnel.Simulation(scene, {"time.start": "2024-05-01"})
        sim.flow.add_solid(solid | {"path": {"table": [[times[0], 0, 0], [times[1], 0.5, 0]]}})
        sim.advance(2)
        masks.append(sim["solid"])
    np.testing.assert_array_equal(*masks)

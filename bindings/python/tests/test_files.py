import subprocess
from pathlib import Path

import numpy as np
import pytest

import runnel

HILL = """ncols 4
nrows 3
xllcorner 500000
yllcorner 4100000
cellsize 10
NODATA_value -9999
9 8 7 -9999
6 5 4 3
3 2 1 0
"""


def test_saved_fields_and_maps_equal_those_of_the_command():
    Path("hill.asc").write_text(HILL)
    output = {"every": 5, "fields": ["depth"], "maps": ["max_depth"]}
    scene = {"model": "shallow", "bed": Path("hill.asc"), "rain_mm_per_hour": 3600, "time.end": 10}
    runnel.save_scene("s.yaml", scene, {"output": output})
    subprocess.run(["runnel", "run", "s.yaml", "--out", "out", "--quiet"], check=True)

    sim = runnel.Simulation(scene)
    np.testing.assert_array_equal(sim["bed"][0], [3, 2, 1, 0])
    assert sim.plan.map.unit == (1, 1)
    for until, continues in [(5, False), (10, True)]:
        with sim.recording("depth.nc", ["depth"], continues=continues) as record:
            for _ in sim.frames(5, until):
                record()
    sim.save("max_depth", "flood.TIF")
    sim.save("depth", "depth.npy")
    for actual, expected in [
        ("depth.nc", "fields.nc"),
        ("flood.TIF", "final/max_depth.tif"),
        ("depth.npy", "final/depth.npy"),
    ]:
        assert Path(actual).read_bytes() == Path("out", expected).read_bytes()
    with pytest.raises(runnel.InvalidError, match="has ended"):
        record()


def test_particles_are_saved_as_points(tank):
    sim = runnel.Simulation(tank)
    sim.save("position", "drops.ply")
    assert f"element vertex {len(sim['id'])}\n".encode() in Path("drops.ply").read_bytes()
    with pytest.raises(runnel.InvalidError, match=r"drops\.csv, expected the extension"):
        sim.save("position", "drops.csv")


def test_closing_a_simulation_during_a_recording_raises_cleanly(basin):
    sim = runnel.Simulation(basin)
    with sim.recording("depth.nc", "depth") as record:
        sim.close()
        for call in (record, lambda: sim.save("depth", "d.tif"), lambda: sim.save("u", "u.npy")):
            with pytest.raises(runnel.InvalidError, match="closed"):
                call()
    with pytest.raises(runnel.InvalidError, match="closed"), sim.recording("again.nc", "depth"):
        pass

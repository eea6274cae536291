"""Flood maps as GeoTIFF files, and the keys that a resumed flood must keep."""

from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from support import make_shallow_scene, read_final_field, run, run_invalid, write_raster


def test_maps_leave_out_films():
    bed = write_raster("a.tif", np.add.outer(np.zeros(4), 100 + 0.5 * np.arange(12.0)))
    scene = make_shallow_scene(
        bed, friction={"manning": 0.03}, rain_mm_per_hour=60, time={"end": 600}, flood_depth=0.02
    )
    run(scene)
    is_flooded = read_final_field("max_depth")[::-1] > 0.02
    assert is_flooded[:, 0].all()
    assert not is_flooded[:, 2:].any()
    assert read_final_field("max_depth").min() > 0
    for name in ("max_depth", "max_speed", "max_level", "max_hazard"):
        dataset = gdal.Open(f"out/final/{name}.tif")
        fill_value = 0 if name == "max_depth" else -9999
        expected = np.where(is_flooded, read_final_field(name)[::-1], fill_value)
        assert dataset.ReadAsArray() == pytest.approx(expected)


def test_resume_rejects_changed_manning_field():
    zone = {"shape": "circle", "center": [500020, 5200020], "radius": 15, "manning": 0.1}
    scene = make_shallow_scene(write_raster("a.tif"), friction={"zones": [zone]}, time={"end": 1})
    run(scene)
    Path("out").rename("first")
    zone["manning"] = 0.2
    assert '"friction.zones" has changed' in run_invalid(scene, "--resume=first/checkpoint.rnl")

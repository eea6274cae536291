"""Runs the manual's worked examples unmodified."""

from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from osgeo import gdal
from support import (
    SOURCE,
    compute_mesh_volume,
    integrate,
    read_final_field,
    read_series,
    read_with_assimp,
    run,
)

EXAMPLES = SOURCE / "examples/files"


@pytest.mark.parametrize("name", ["wing", "flood", "pour"])
def test_manual_contains_example_scene(name):
    assert (EXAMPLES / f"{name}.yaml").read_text() in (SOURCE / "docs/file-examples.md").read_text()


def test_wing_lift_equals_momentum_flux():
    run(EXAMPLES / "wing.yaml")
    lift, u, v, p = (
        read_series()["wing.force_y"][-1],
        read_final_field("u"),
        read_final_field("v"),
        read_final_field("pressure"),
    )
    u, v = (u[:, 1:] + u[:, :-1]) / 2, (v[1:] + v[:-1]) / 2
    flux_x, flux_y = (u * v)[128:193, 128:257], (p + v * v)[128:193, 128:257]  # control volume
    net_inflow = integrate(flux_x[:, 0] - flux_x[:, -1]) + integrate(flux_y[0] - flux_y[-1])
    assert lift == pytest.approx(net_inflow / 64, rel=0.03)
    assert 2 * lift == pytest.approx(0.23, abs=0.01)


def test_flood_conserves_rain_and_ponds_behind_embankment():
    diagnostics = run(EXAMPLES / "flood.yaml")
    terrain, max_depth_map = (
        gdal.Open(str(EXAMPLES / "valley.tif")),
        gdal.Open("out/final/max_depth.tif"),
    )
    assert max_depth_map.GetGeoTransform() == terrain.GetGeoTransform()
    assert max_depth_map.GetSpatialRef().IsSame(terrain.GetSpatialRef())
    has_data, depth = terrain.ReadAsArray() != -9999, max_depth_map.ReadAsArray()
    rain = integrate([0, 90, 40, 0], [0, 600, 1800, 2700]) / 3.6e6
    assert diagnostics["volume"] - diagnostics["volume_boundary"] == pytest.approx(
        rain * 100 * has_data.sum(), rel=1e-4
    )
    assert ((depth != -9999) == has_data).all()
    assert 75 <= depth.max(0).argmax() < 85
    arrival = gdal.Open("out/final/arrival_time.tif").ReadAsArray()
    assert ((arrival > 0) == (depth > 0.05)).all()
    saved_depth = xr.load_dataset("out/fields.nc").depth.max("time").values[::-1]
    assert (saved_depth <= np.maximum(depth, 0.01))[has_data].all()


def test_bowl_fills_and_overflows():
    diagnostics = run(EXAMPLES / "pour.yaml")
    assert (
        len(list(Path("out/meshes").iterdir())) == len(list(Path("out/particles").iterdir())) == 49
    )
    surface = read_with_assimp("out/meshes/surface_000048.ply")
    assert diagnostics["volume"] == pytest.approx(
        np.pi * 0.03**2 * np.hypot(0.1, 0.5) * 2, rel=0.02
    )
    # The mesh also extends into the bowl's wall, by up to half a cell over about 0.08 m2.
    assert 0 < compute_mesh_volume(surface) - diagnostics["volume"] < 0.005 * 0.08
    x, y, z = (read_final_field("position") - [0.24, 0, 0.24]).T
    volume_in_bowl = (
        diagnostics["volume"] * ((np.hypot(x, z) < 0.11) & (y > 0.012) & (y < 0.09)).mean()
    )
    assert 1e-3 < volume_in_bowl < 2.1e-3  # the bowl holds 1.9 litres
    assert np.hypot(x, z).max() > 0.2

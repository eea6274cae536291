"""NetCDF series of rain, in the layouts and encodings that weather services use."""

import shutil

import netCDF4
import numpy as np
import pytest
from osgeo import osr
from support import (
    create_spatial_reference,
    make_shallow_scene,
    read_final_field,
    run,
    run_invalid,
    write_raster,
)

X, Y = 500000 + np.array([1, 3, 5]), 5200000 + np.array([1, 3])
RATES = 36 * np.arange(1.0, 19).reshape(3, 2, 3)  # mm/h, [time, y, x]
SECONDS = "seconds since 2024-05-01"


def write_series(values=RATES, unit="mm/h", order="tyx", axes=(X, Y), **options):
    """The options are `times`, `bounds`, `time` and `rain` (attributes), and `dtype`."""
    names = dict(zip("txy", options.get("names", ("time", "x", "y")), strict=True))
    with netCDF4.Dataset("rain.nc", "w") as file:
        for name, coordinates in zip(
            names.values(), (options.get("times", [0, 10, 20]), *axes), strict=True
        ):
            file.createDimension(name, len(coordinates))
            file.createVariable(name, "f8", (name,))[:] = coordinates
        file["time"].setncatts({"units": SECONDS} | options.get("time", {}))
        if "bounds" in options:
            file.createDimension("limit", 2)
            file.createVariable("limits", "f8", ("time", "limit"))[:] = options["bounds"]
            file["time"].bounds = "limits"
        dimensions = [names[axis] for axis in order]
        rain = file.createVariable(
            "rain", options.get("dtype", "f4"), dimensions, fill_value=-32000
        )
        rain.setncatts({"units": unit} | options.get("rain", {}))
        rain[:] = np.ma.transpose(values, ["tyx".index(axis) for axis in order])
    return "rain.nc"


def make_scene(rain, **time):
    """Each cell of 2 m is walled in by solid lines, so its depth is the rain that fell on it."""
    bed = write_raster("bed.tif", np.zeros((2, 3), "f4"), (500000, 2, 0, 5200004, 0, -2))
    walls = [{"shape": "box", "min": [x + 0.9, 0], "max": [x + 1.1, 1e7]} for x in (500001, 500003)]
    walls.append({"shape": "box", "min": [0, 5200001.9], "max": [1e7, 5200002.1]})
    return make_shallow_scene(bed, solids=walls, rain_mm_per_hour=rain, time={"end": 20} | time)


def assert_rain_depth(scene, durations, rates=RATES):
    run(scene)
    expected = np.tensordot(durations, rates, 1) / 3.6e6
    np.testing.assert_allclose(read_final_field("depth"), expected, rtol=2e-3, atol=1e-7)


@pytest.mark.parametrize(
    ("options", "time", "durations"),
    [
        ({"values": RATES / 3600, "unit": "kg m-2 s-1", "order": "xyt"}, {}, [10, 10, 0]),
        (
            {"values": RATES[:, ::-1] / 3.6e6, "unit": "m s-1", "axes": (X, Y[::-1])}
            | {"rain": {"cell_methods": "time: point"}},
            {},
            [5, 10, 5],
        ),
        (  # An amount ends at its time, and is packed.
            {"values": RATES / 360, "unit": "mm", "dtype": "i2"}
            | {"rain": {"scale_factor": 0.01, "add_offset": 5.0}},
            {"start": "2024-05-01"},
            [0, 10, 10],
        ),
        (
            {"values": RATES * np.reshape([4, 6, 20], (3, 1, 1)) / 3600, "unit": "kg m-2"}
            | {"bounds": [[0, 4], [4, 10], [10, 30]]},
            {},
            [4, 6, 10],
        ),
        (  # 1 March follows 28 February in this calendar.
            {"times": 59 + np.array([-5, 5, 15]) / 86400}
            | {"time": {"units": "days since 2024-1-1 0:0:0", "calendar": "noleap"}},
            {"start": "2024-03-01", "end": 15},
            [5, 10, 0],
        ),
        (  # The standard calendar is Julian in the year 1.
            {"times": 17735976 + np.array([0, 10, 20]) / 3600}
            | {"time": {"units": "hours since 1-1-1 00:00:0.0"}},
            {"start": "2024-04-22T00:00:04", "end": 16},
            [6, 10, 0],
        ),
    ],
)
def test_frames_fall_over_their_intervals(options, time, durations):
    assert_rain_depth(make_scene(write_series(**options), **time), durations)


def test_nodata_is_no_rain():
    rates = np.ma.masked_where(RATES == 72, RATES)
    scene = make_scene({"file": write_series(rates), "time_stamps": "start"}, end=30)
    assert_rain_depth(scene, [10, 10, 10], rates.filled(0))


def test_global_grid_is_reprojected_across_its_seam():
    longitudes, latitudes = np.arange(0, 360, 10), np.arange(80, -81, -10)
    rates = np.ones((3, 1, 1)) * (longitudes + 1000 + latitudes[:, None] / 10)
    write_series(rates, axes=(longitudes, latitudes), names=("time", "lon", "lat"))
    scene = make_scene("rain.nc")
    # The terrain is at 9 W, 47 N.
    write_raster("bed.tif", np.zeros((2, 3), "f4"), (500000, 2, 0, 5200004, 0, -2), "EPSG:32629")
    assert_rain_depth(scene, [20], np.full((1, 2, 3), 1355))


def test_projected_grid_in_kilometres_is_reprojected():
    system = create_spatial_reference("EPSG:3857")
    transformation = osr.CoordinateTransformation(create_spatial_reference("EPSG:32632"), system)
    axes = (
        np.array(
            [
                transformation.TransformPoint(float(x), float(y))[:2]
                for x, y in zip(X, [*Y, Y[0]], strict=True)
            ]
        )
        / 1000
    )
    write_series(axes=(axes[:, 0], axes[:2, 1]), rain={"grid_mapping": "crs"})
    with netCDF4.Dataset("rain.nc", "a") as file:
        file.createVariable("crs", "i4").crs_wkt = system.ExportToWkt()
        file["x"].units = file["y"].units = "km"
    assert_rain_depth(make_scene("rain.nc"), [10, 10, 0])


@pytest.mark.parametrize(
    ("options", "time", "message"),
    [
        ({}, {"end": 21}, "spans 2024-05-01T00:00:00Z to 2024-05-01T00:00:20Z, and the run"),
        ({}, {"start": "2024-04-30"}, "does not cover the run"),
        ({"axes": (X + 2, Y)}, {}, "does not cover the domain"),
        ({"bounds": [[0, 10], [15, 20], [20, 30]]}, {}, "a gap of 5 s before frame 1"),
        ({"values": np.where(RATES == 288, -1, RATES)}, {}, "in frame 1, "),
        ({"unit": "K"}, {}, 'has its values in "K"'),
    ],
)
def test_invalid_series_is_rejected_with_cause(options, time, message):
    assert message in run_invalid(make_scene(write_series(**options), **time))


def test_resumed_run_continues_the_series():
    scene = make_scene(write_series())
    scene["output"] = {"report": False, "every": 5}
    run(scene)
    expected = read_final_field("depth")
    run(scene, "--set=time.end=15")
    shutil.copytree("out", "first")
    run("first/scene.yaml", "--resume=first", "--set=time.end=20")
    np.testing.assert_array_equal(read_final_field("depth"), expected)

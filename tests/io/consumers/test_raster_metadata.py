"""Metadata that changes the meaning of a raster's values or coordinates."""

from pathlib import Path
from typing import Any

import netCDF4
import numpy as np
import pytest
import xarray as xr
from numpy.typing import ArrayLike, NDArray
from osgeo import gdal, osr
from PIL import Image
from support import (
    HILL,
    UTM,
    create_spatial_reference,
    make_shallow_scene,
    open_max_depth_map,
    read_final_field,
    run,
    run_invalid,
    write_raster,
)

X, Y = np.arange(5.0, 60, 10), np.arange(5.0, 40, 10)
NO_MAPS = {"maps": [], "report": False}


def write_netcdf(
    values: NDArray[Any],
    x: ArrayLike | None = X,
    y: ArrayLike | None = Y,
    axis_attributes: dict[str, Any] | None = None,
    crs: str = "",
    **attributes: Any,
) -> str:
    """Stores `values` as they are, in a classic file."""
    with netCDF4.Dataset("a.nc", "w", format="NETCDF3_CLASSIC") as file:
        for name, coordinates, size in zip("yx", (y, x), values.shape, strict=True):
            file.createDimension(name, size)
            if coordinates is not None:
                axis = file.createVariable(name, np.asarray(coordinates).dtype, (name,))
                axis[:] = coordinates
                axis.setncatts(axis_attributes or {"units": "m"})
        fill_value = attributes.pop("fill_value", None)
        variable = file.createVariable("z", values.dtype, ("y", "x"), fill_value=fill_value)
        variable.set_auto_maskandscale(False)
        variable.setncatts(attributes | ({"grid_mapping": "crs"} if crs else {}))
        variable[:] = values
        if crs:
            file.createVariable("crs", "i4").crs_wkt = create_spatial_reference(crs).ExportToWkt()
    return "a.nc"


def read_bed(bed: Any, **keys: Any) -> NDArray[np.float32]:
    """Returns the bed, with NaN in NODATA cells."""
    run(make_shallow_scene(bed, initial={"depth": 1}, **keys))
    return np.where(read_final_field("depth") > 0, read_final_field("bed"), np.nan)


NAN = np.nan
VALUE_CASES = {
    "signed byte": ("i1", [-5, 7, -128], {"fill_value": -128}, [-5, 7, NAN]),
    "unsigned byte": (
        "i1",
        [-5, 7, -1],
        {"_Unsigned": "true", "missing_value": np.int8(-1)},
        [251, 7, NAN],
    ),
    "byte range": ("i1", [-5, 0, 90], {"valid_range": np.int8([-10, 10])}, [-5, 0, NAN]),
    "two markers": (
        "f4",
        [1, 0.1, -7],
        {"fill_value": -7, "missing_value": np.float32([3, 0.1])},
        [1, NAN, NAN],
    ),
    "minimum": ("f4", [1, 2, -50], {"valid_min": np.float32(0)}, [1, 2, NAN]),
    "unpacked range": (
        "i2",
        [-9000, -9999, 30000],
        {"scale_factor": 0.01, "valid_range": np.float32([-200, 200])},
        [-90, -99.99, NAN],
    ),
    "undeclared": ("f4", [5, -9999, -32767], {}, [5, NAN, NAN]),
    "xarray default": ("f4", [5, -9999, NAN], {"fill_value": NAN}, [5, NAN, NAN]),
    "standard name": (
        "f4",
        [1, 2, 3],
        {"standard_name": "sea_floor_depth_below_geoid"},
        [-1, -2, -3],
    ),
    "positive overrides": (
        "f4",
        [-1, -2, -3],
        {"standard_name": "depth", "positive": "up"},
        [-1, -2, -3],
    ),
    "packed fathoms": (
        "i2",
        [0, 10, 20],
        {"units": "fathoms", "positive": "DOWN", "scale_factor": 0.1, "add_offset": 1.0},
        [-1.8288, -3.6576, -5.4864],
    ),
}


@pytest.mark.parametrize("name", VALUE_CASES)
def test_netcdf_values_follow_their_attributes(name: str) -> None:
    dtype, stored, attributes, expected = VALUE_CASES[name]
    values = np.tile(np.array(stored, dtype), (4, 1))
    bed = read_bed(write_netcdf(values, X[:3], **attributes), output=NO_MAPS)
    np.testing.assert_allclose(bed, np.tile(expected, (4, 1)), rtol=1e-5)


def test_scale_replaces_unit_but_not_packing_or_direction() -> None:
    write_netcdf(np.full((4, 6), 1000, "i2"), units="leagues", positive="down", scale_factor=0.01)
    assert 'in "leagues"' in run_invalid(make_shallow_scene("a.nc"))
    for scale in (2, -2):
        assert read_bed({"file": "a.nc", "scale": scale, "offset": 1}) == pytest.approx(-19)


def test_field_is_converted_to_its_own_unit() -> None:
    depth = write_netcdf(np.full((4, 6), 50, "f4"), units="cm", positive="down")
    domain = {"size": [60, 40], "cells": [6, 4]}
    assert run(make_shallow_scene(0, domain=domain, initial={"depth": depth}))[
        "volume"
    ] == pytest.approx(1200)
    flow = {"model": "flow", "domain": domain, "initial": {"temperature": "a.nc"}}
    assert 'in "cm", expected a unit that converts to K' in run_invalid(flow)
    write_netcdf(np.full((4, 6), 50, "f4"), units="degF")
    assert run(flow)["temperature_mean"] == pytest.approx(283.15)


@pytest.mark.parametrize(("scale", "expected"), [(0.01, 12), (0.003048, 3.6576), (0.3048, 34.1376)])
def test_packing_applies_once(scale: float, expected: float) -> None:
    name = write_netcdf(np.full((4, 6), 1200, "i2"), scale_factor=0.01, add_offset=100.0)
    assert read_bed({"file": name, "scale": scale}) == pytest.approx(expected)


def test_geotiff_signed_bytes_and_depths_are_decoded() -> None:
    raster = gdal.GetDriverByName("GTiff").Create(
        "a.tif", 6, 4, 1, options=["PIXELTYPE=SIGNEDBYTE"]
    )
    raster.SetGeoTransform(UTM)
    raster.WriteRaster(0, 0, 6, 4, np.full(24, -5, "i1").tobytes())
    del raster
    assert (read_bed("a.tif") == -5).all()
    assert (read_bed(write_raster("b.tif", crs="EPSG:32632+5715")) == -HILL[::-1]).all()
    assert open_max_depth_map().GetSpatialRef().IsSame(create_spatial_reference("EPSG:32632"))


@pytest.mark.parametrize("marker", [-999, -99999, -88888, 32767])
def test_unusual_undeclared_marker_requires_nodata_option(marker: int) -> None:
    values = HILL.copy()
    values[0] = marker
    assert f"nodata: {marker}" in run_invalid(make_shallow_scene(write_raster("a.tif", values)))
    assert np.isnan(read_bed({"file": "a.tif", "nodata": marker})).sum() == 6


def test_smooth_bathymetry_is_not_nodata() -> None:
    values = np.arange(-1010.0, -986).reshape(4, 6)
    assert (read_bed(write_raster("a.tif", values)) == values[::-1]).all()


def test_netcdf_position_comes_from_coordinate_arrays() -> None:
    stale = {"units": "km", "actual_range": [0.0, 9000.0]}
    write_netcdf(HILL[:, ::-1], 500 + X[::-1] / 1000, 5200 + Y[::-1] / 1000, stale, "EPSG:32632")
    assert read_bed("a.nc") == pytest.approx(HILL[::-1])
    assert open_max_depth_map().GetGeoTransform() == pytest.approx(UTM, abs=1e-5)
    write_netcdf(HILL, None, None)
    assert (read_bed("a.nc", domain={"size": [6, 4]}) == HILL).all()
    for x, y in ((X**1.5, Y), (X, Y**1.5)):
        assert "not evenly spaced" in run_invalid(
            make_shallow_scene(write_netcdf(HILL, x, y, {"units": "degrees"}))
        )


def test_curvilinear_grid_is_rejected() -> None:
    latitude = (("j", "i"), HILL / 10, {"units": "degrees_north"})
    longitude = (("j", "i"), HILL / 20, {"units": "degrees_east"})
    xr.Dataset({"z": (("j", "i"), HILL)}, {"lat": latitude, "lon": longitude}).to_netcdf("a.nc")
    assert "coordinates for each cell" in run_invalid(
        make_shallow_scene("a.nc", domain={"size": [6, 4]})
    )


def test_second_raster_keeps_its_own_unit() -> None:
    bed = write_raster("bed.tif", np.zeros((4, 6)), (0, 10, 0, 40, 0, -10), None)
    lake = write_netcdf(
        np.ones((4, 2), "f4"), X[:2] / 0.3048, Y / 0.3048, {"units": "ft"}, units="m"
    )
    assert run(make_shallow_scene(bed, initial={"depth": lake}))["volume"] == pytest.approx(800)
    write_netcdf(HILL, axis_attributes={"units": "degrees"})
    assert "is in degrees" in run_invalid(make_shallow_scene(bed, initial={"depth": lake}))


def compute_cell_positions(raster: gdal.Dataset, crs: str) -> tuple[NDArray[Any], NDArray[Any]]:
    """The coordinates in `crs` of every pixel's centre."""
    t = raster.GetGeoTransform()
    row, column = np.indices((raster.RasterYSize, raster.RasterXSize)) + 0.5
    points = np.stack([t[0] + column * t[1] + row * t[2], t[3] + column * t[4] + row * t[5]], -1)
    target = create_spatial_reference(crs)
    target.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    transformation = osr.CoordinateTransformation(raster.GetSpatialRef(), target)
    x, y, _ = np.transpose(transformation.TransformPoints(points.reshape(-1, 2)))
    return x.reshape(row.shape), y.reshape(row.shape)


WARP_CASES = {  # the area is on the WGS 84 ellipsoid
    "sheared": ("ESRI:54008", (7860000, 100, 0, 5000000, 0, -100), 16e6),
    "rotated": ("EPSG:32632", (500000, 8, 6, 5200000, 6, -8), 16e4),
    "tall Mercator": ("EPSG:3857", (0, 2e4, 0, 2e6, 0, -1e5), 3.0796e12),
    "many degrees": ("EPSG:4326", (10, 0.25, 0, 60, 0, -0.25), 7.1146e11),
}


@pytest.mark.parametrize("name", WARP_CASES)
def test_distorted_terrain_is_reprojected(name: str) -> None:
    crs, transform, area = WARP_CASES[name]
    row, column = np.indices((40, 40)) + 0.5
    write_raster("a.tif", column + 2 * row, transform, crs)
    diagnostics = run(
        make_shallow_scene("a.tif", initial={"depth": 1}, output={"maps": ["bed"], "report": False})
    )
    assert diagnostics["volume"] == pytest.approx(area, rel=0.03)  # the outline is whole cells
    bed = gdal.Open("out/final/bed.tif")
    x, y = compute_cell_positions(bed, crs)
    t = gdal.InvGeoTransform(transform)
    column, row = t[0] + x * t[1] + y * t[2], t[3] + x * t[4] + y * t[5]
    interior = (abs(column - 20) < 19) & (abs(row - 20) < 19)
    assert bed.ReadAsArray()[interior] == pytest.approx((column + 2 * row)[interior], abs=0.04)


def test_global_raster_is_rejected() -> None:
    for transform in ((-180, 60, 0, 80, 0, -40), (0, 10, 0, 40, 0, -10)):
        assert "crop it" in run_invalid(
            make_shallow_scene(write_raster("a.tif", HILL, transform, "EPSG:4326"))
        )


def test_second_raster_is_reprojected_to_bed() -> None:
    longitude = 8.999 + 1e-4 * (np.indices((30, 30))[1] + 0.5)
    level = write_raster(
        "b.tif", 1e3 * (longitude - 8.9), (8.999, 1e-4, 0, 46.955, 0, -1e-4), "EPSG:4326"
    )
    run(make_shallow_scene(write_raster("a.tif", np.zeros((4, 6))), initial={"level": level}))
    longitude, _ = compute_cell_positions(open_max_depth_map(), "EPSG:4326")
    assert open_max_depth_map().ReadAsArray() == pytest.approx(1e3 * (longitude - 8.9), abs=0.01)


def test_series_has_grid_mapping_and_start_date() -> None:
    time = {"start": "2024-05-01 06:30", "end": 0}
    run(
        make_shallow_scene(
            write_raster("a.tif"), time=time, output={"fields": ["depth"], "report": False}
        )
    )
    series = xr.load_dataset("out/fields.nc")
    assert series.crs.grid_mapping_name == "transverse_mercator"
    assert (series.crs.longitude_of_central_meridian, series.crs.false_easting) == (9, 500000)
    assert series.time[0] == np.datetime64("2024-05-01T06:30")
    assert [path.name for path in Path("out").glob("fields.nc*")] == ["fields.nc"]


def read_dye(path: str) -> NDArray[np.float32]:
    """The red channel, top row first."""
    domain = {"size": [6, 4], "cells": [6, 4]}
    run({"model": "flow", "domain": domain, "dye": {"cells": [6, 4], "initial": path}})
    return read_final_field("dye")[0, ::-1]


@pytest.mark.parametrize(
    ("name", "orientation", "stored"),
    [
        ("a.tif", 3, Image.ROTATE_180),
        ("a.tif", 6, Image.ROTATE_90),
        ("a.png", 8, Image.ROTATE_270),
    ],
)
def test_image_follows_orientation_tag(name: str, orientation: int, stored: int) -> None:
    levels = np.arange(0, 240, 10, "u1").reshape(4, 6)
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(levels).transpose(stored).save(name, exif=exif)
    assert read_dye(name) == pytest.approx(levels / 255)
    assert "orientation tag" in run_invalid(
        make_shallow_scene({"file": name, "scale": 1}, domain={"size": [6, 4]})
    )


@pytest.mark.parametrize(
    ("options", "samples", "expected"),
    [
        (["NBITS=4"], [5], 1 / 3),
        (["NBITS=4", "PHOTOMETRIC=RGB"], [15, 0, 0], 1),
        (["PHOTOMETRIC=MINISWHITE"], [51], 0.8),
        (["PHOTOMETRIC=RGB", "ALPHA=PREMULTIPLIED"], [51, 0, 0, 51], 0.2),
        (["PHOTOMETRIC=RGB", "ALPHA=UNSPECIFIED"], [51, 0, 0, 0], 0.2),
    ],
)
def test_tiff_samples_follow_their_tags(
    options: list[str], samples: list[int], expected: float
) -> None:
    image = gdal.GetDriverByName("GTiff").Create("a.tif", 6, 4, len(samples), options=options)
    for index, sample in enumerate(samples):
        image.GetRasterBand(index + 1).Fill(sample)
    del image
    assert read_dye("a.tif") == pytest.approx(expected)

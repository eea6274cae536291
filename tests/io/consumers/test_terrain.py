import re
import socket
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from support import (
    HILL,
    UTM,
    create_spatial_reference,
    find_reference_input,
    make_shallow_scene,
    open_max_depth_map,
    read_final_field,
    read_series,
    run,
    run_invalid,
    write_raster,
)

GRID = "ncols 3\nnrows 2\nxllcorner 1000\nyllcorner 2000\ncellsize 2.5\n1.5 2 3\n4 5 0.001\n"


def read_domain_size():
    return [
        float(n)
        for n in re.search(r"size: \[(.*), (.*)]", Path("out/scene.yaml").read_text()).groups()
    ]


@pytest.mark.parametrize("name", ["a.tif", "a.asc", "a.nc", "Höhen modell.TIFF"])
def test_terrain_and_output_map_keep_georeference(name):
    run(make_shallow_scene(write_raster(name), initial={"level": 150}))
    assert read_final_field("bed") == pytest.approx(HILL[::-1], abs=1e-5)
    assert open_max_depth_map().GetGeoTransform() == pytest.approx(UTM, abs=1e-6)
    assert open_max_depth_map().GetSpatialRef().GetUTMZone() == 32
    assert open_max_depth_map().ReadAsArray() == pytest.approx(np.maximum(150 - HILL, 0), abs=1e-4)


@pytest.mark.parametrize("name", ["a.tif", "a.asc", "a.nc", "a.npy"])
def test_high_terrain_keeps_its_digits(name):
    bed = 4012.3457 + 0.1 * np.sqrt(np.arange(24.0)).reshape(4, 6)
    keys = {"initial": {"level": 4013.1}, "probes": [{"name": "a", "at": [500005, 5200005]}]}
    if name == "a.npy":
        np.save(name, bed[::-1])
        keys["domain"] = {"size": [60, 40], "cells": [6, 4], "origin": [500000, 5200000]}
    else:
        write_raster(name, bed)
    assert run(make_shallow_scene(name, **keys))["max_level"] == pytest.approx(4013.1, abs=1e-5)
    assert read_final_field("depth") == pytest.approx(4013.1 - bed[::-1], abs=2e-6)
    assert read_final_field("bed") == pytest.approx(bed[::-1], abs=2e-4)
    assert read_series()["a.level"] == pytest.approx(4013.1, abs=1e-5)


def test_coast_keeps_its_digits_below_a_large_plateau():
    bed = np.full((1100, 1000), 4000.0)
    bed[-1] = 0.001
    run(make_shallow_scene(write_raster("a.tif", bed), output={"report": False, "maps": []}))
    assert (read_final_field("bed") == bed[::-1].astype("f4")).all()


def test_saved_scene_reproduces_bed():
    run(make_shallow_scene(write_raster("a.tif", transform=(1 / 3, 0.1, 0, 7e5 / 3, 0, -0.7))))
    Path("out/scene.yaml").rename("again.yaml")
    run("again.yaml")
    assert (read_final_field("bed") == HILL[::-1]).all()


def test_raster_with_reversed_axes_is_reoriented():
    run(
        make_shallow_scene(
            write_raster("a.tif", HILL[::-1, ::-1], (500060, -10, 0, 5200000, 0, 10))
        )
    )
    assert (read_final_field("bed") == HILL[::-1]).all()


@pytest.mark.parametrize(
    "nodata", [-9999, -3.4028234663852886e38, -1.7976931348623157e308, np.nan, 0]
)
def test_nodata_cells_are_solid(nodata):
    values = HILL.astype(float)
    values[0, :2] = nodata
    diagnostics = run(
        make_shallow_scene(write_raster("a.tif", values, nodata=nodata), initial={"depth": 1})
    )
    assert diagnostics["volume"] == 2200
    assert read_final_field("bed").min() > 100
    assert ((open_max_depth_map().ReadAsArray() == -9999) == (values != HILL)).all()


def test_downsampling_averages_and_upsampling_is_bilinear():
    run(make_shallow_scene(write_raster("a.tif"), domain={"cells": [2, 2]}))
    assert read_final_field("bed") == pytest.approx(HILL[::-1].reshape(2, 2, 2, 3).mean((1, 3)))
    run(make_shallow_scene("a.tif", domain={"cells": [5, 3]}))
    assert read_final_field("bed").mean() == pytest.approx(HILL.mean())
    plane = np.add.outer(np.arange(35.0, 0, -10), 2 * np.arange(5, 60, 10))
    window = {"origin": [500005, 5200005], "size": [50, 30], "cells": [20, 15]}
    run(make_shallow_scene(write_raster("b.tif", plane), domain=window))
    assert read_final_field("bed") == pytest.approx(
        np.add.outer(np.arange(6, 35, 2), 2 * np.arange(6.25, 55, 2.5))
    )
    assert "has no data in the domain" in run_invalid(
        make_shallow_scene("a.tif", domain={"origin": [0, 0], "size": [9, 9]})
    )


def test_degrees_become_metres():
    transform = (10, 1e-3, 0, 60.002, 0, -1e-3)
    run(make_shallow_scene(write_raster("a.tif", transform=transform, crs="EPSG:4326")))
    assert read_domain_size() == pytest.approx(
        [6 * 55.800, 4 * 111.412], rel=1e-4
    )  # WGS 84 at 60 degrees
    assert open_max_depth_map().GetGeoTransform() == pytest.approx(transform, abs=1e-12)
    assert "look like degrees" in run_invalid(
        make_shallow_scene(write_raster("c.asc", transform=transform, crs=None))
    )
    assert 'option "units"' in run_invalid(make_shallow_scene({"file": "a.tif", "units": "metres"}))


def test_web_mercator_is_scaled_to_the_ground():
    run(
        make_shallow_scene(
            write_raster("a.tif", transform=(0, 10, 0, 8399757.89, 0, -10), crs="EPSG:3857")
        )
    )
    assert read_domain_size() == pytest.approx([30, 20], rel=4e-3)  # cos 60 degrees


def test_feet_are_converted_or_require_scale():
    plane = {"transform": (6e6, 10, 0, 2e6, 0, -10), "crs": "EPSG:2227"}
    assert "scale: 0.3048" in run_invalid(make_shallow_scene(write_raster("a.tif", **plane)))
    run(make_shallow_scene(write_raster("b.tif", unit="ft", **plane)))
    assert read_final_field("bed") == pytest.approx(0.3048 * HILL[::-1])
    assert read_domain_size() == pytest.approx([60 * 1200 / 3937, 40 * 1200 / 3937])
    assert open_max_depth_map().GetGeoTransform() == pytest.approx(plane["transform"], abs=1e-6)
    assert open_max_depth_map().GetSpatialRef().IsSame(create_spatial_reference("EPSG:2227"))
    run(
        make_shallow_scene(write_raster("c.tif", crs="EPSG:26910+6360"))
    )  # metres, with heights in US feet
    assert read_final_field("bed") == pytest.approx(HILL[::-1] * 1200 / 3937)


def test_png_terrain_requires_scale_and_size():
    grey_levels = (HILL * 300).astype("u2")
    write_raster("a.png", grey_levels, None, None)
    bed = {"file": "a.png", "scale": 0.01, "offset": -50}
    assert "scale" in run_invalid(make_shallow_scene("a.png", domain={"size": [6, 4]}))
    assert "domain.size" in run_invalid(make_shallow_scene(bed))
    run(make_shallow_scene(bed, domain={"size": [6, 4]}))
    assert read_final_field("bed") == pytest.approx(grey_levels[::-1] * 0.01 - 50)


@pytest.mark.parametrize("order", [1, -1])
def test_netcdf_from_xarray_is_read(order):
    coordinates = {"y": np.arange(35.0, 0, -10)[::order], "x": np.arange(5.0, 60, 10)}
    z = xr.DataArray(HILL[::order], coordinates, ("y", "x"))
    packed = {"dtype": "i2", "scale_factor": 0.01, "add_offset": 100, "_FillValue": -1}
    xr.Dataset({"z": z, "d": z.assign_attrs(positive="down")}).to_netcdf(
        "a.nc", encoding={"z": packed}
    )
    assert "several grids (z, d)" in run_invalid(make_shallow_scene("a.nc"))
    run(make_shallow_scene({"file": "a.nc", "variable": "z"}))
    assert read_final_field("bed") == pytest.approx(HILL[::-1], abs=0.006)
    assert read_domain_size() == [60, 40]
    run(make_shallow_scene({"file": "a.nc", "variable": "d"}))
    assert (read_final_field("bed") == -HILL[::-1]).all()
    z.T.to_dataset(name="z").to_netcdf("b.nc")
    assert "(x, y)" in run_invalid(make_shallow_scene("b.nc"))
    z.x.attrs["units"] = z.y.attrs["units"] = "km"
    z.assign_coords(y=z.y**2).to_dataset(name="z").to_netcdf("d.nc")
    assert "not evenly spaced" in run_invalid(make_shallow_scene("d.nc", domain={"size": [60, 40]}))
    z.rename(x="xc", y="yc").assign_attrs(units="m").to_dataset(name="z").to_netcdf("c.nc")
    run(make_shallow_scene("c.nc"))
    assert read_domain_size() == [60000, 40000]


def test_second_raster_uses_terrain_georeference():
    lake = write_raster("lake.tif", np.full((1, 1), 2.0), (500020, 20, 0, 5200040, 0, -20))
    assert run(make_shallow_scene(write_raster("a.tif"), initial={"depth": lake}))["volume"] == 800
    assert (read_final_field("depth")[2:, 2:4] == 2).all()
    wall = [{"shape": "file", "file": lake}]
    assert run(make_shallow_scene("a.tif", initial={"depth": 1}, solids=wall))["volume"] == 2000


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + GRID.replace("\n", "\r\n"),
        GRID.upper().replace(" ", "\t").replace("0.001", "1.0E-03"),
        "Survey of 2027\n# by hand\n\n" + GRID.replace("\n", "\n\n  "),
        GRID.replace(".", ","),
    ],
)
def test_ascii_grid_formatting_does_not_change_values(text):
    Path("a.txt").write_text(text)
    run(make_shallow_scene("a.txt"))
    assert read_final_field("bed") == pytest.approx(np.array([[4, 5, 0.001], [1.5, 2, 3]]))
    assert open_max_depth_map().GetGeoTransform() == (1000, 2.5, 0, 2005, 0, -2.5)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (GRID.replace(" 5 ", " NA "), 'a.asc:7: "NA" is not a number'),
        (GRID.replace(" 5 ", " - "), 'a.asc:7: "-" is not a number'),
        (GRID[:-7], "has 5 values"),
        (GRID + "7 8 9\n", "has 9 values"),
        (GRID.replace("cellsize 2.5\n", ""), "is not an ESRI grid"),
    ],
)
def test_malformed_ascii_grid_is_rejected(text, cause):
    Path("a.asc").write_text(text)
    assert cause in run_invalid(make_shallow_scene("a.asc"))


def test_truncated_raster_and_inapplicable_option_are_rejected():
    content = Path(write_raster("a.tif", np.ones((90, 90)))).read_bytes()
    Path("cut.tif").write_bytes(content[: len(content) // 2])
    assert "truncated" in run_invalid(make_shallow_scene("cut.tif"))
    assert '"chord" does not apply' in run_invalid(
        make_shallow_scene({"file": "a.tif", "chord": 1})
    )


def test_raster_paths_and_contents_open_no_connection():
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/a.tif"
        for name in (url, "/vsicurl/" + url, "/vsicurl_streaming/" + url, url + ".nc"):
            assert "local files only" in run_invalid(make_shallow_scene(name))
        source = f"<SimpleSource><SourceFilename>/vsicurl/{url}</SourceFilename></SimpleSource>"
        band = f'<VRTRasterBand band="1">{source}</VRTRasterBand>'
        vrt = f'<VRTDataset rasterXSize="6" rasterYSize="4">{band}</VRTDataset>'
        Path("vrt.tif").write_text(vrt)
        assert "another format" in run_invalid(make_shallow_scene("vrt.tif"))
        for name in ("a.tif", "a.nc", "a.asc", "a.png"):
            write_raster(name, HILL.astype("u2"))
            Path(name + ".ovr").write_text(vrt)
            item = f'<MDI key="OVERVIEW_FILE">/vsicurl_streaming/{url}</MDI>'
            overview = f'<Metadata domain="OVERVIEWS">{item}</Metadata>'
            Path(name + ".aux.xml").write_text(
                f"<PAMDataset><SRS>{url}</SRS>{overview}</PAMDataset>"
            )
            run(
                make_shallow_scene(
                    {"file": name, "scale": 1}, domain={"size": [60, 40], "cells": [2, 2]}
                )
            )
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    ("name", "corner"),
    [
        ("kootenai_uppercase", (556440, 5394969)),
        ("hugo_nodata", (0, 550)),
        ("rainfall_xllcenter", (-5, 545)),
        ("anuga_crlf", (321170, 6411305)),
    ],
)
def test_reference_grids_keep_values_and_origin(name, corner):
    path = find_reference_input(f"dem/{name}.asc")
    values = np.loadtxt(path, skiprows=6, dtype="f4")
    run(make_shallow_scene(path))
    assert (read_final_field("bed")[::-1] == values)[values != -9999].all()
    assert ((open_max_depth_map().ReadAsArray() == -9999) == (values == -9999)).all()
    assert open_max_depth_map().GetGeoTransform()[::3] == corner


def test_ambiguous_reference_grids_are_rejected_with_hint():
    assert "value before its key" in run_invalid(
        make_shallow_scene(find_reference_input("dem/etopo_value_first.asc"))
    )
    assert "units: degrees" in run_invalid(
        make_shallow_scene(find_reference_input("dem/bijou_degrees.asc"))
    )
    run(
        make_shallow_scene(
            {"file": find_reference_input("dem/bijou_degrees.asc"), "units": "degrees"}
        )
    )
    assert read_domain_size() == pytest.approx([129 * 23.887, 67 * 30.840], rel=1e-3)

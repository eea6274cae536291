import base64
import io
import resource
import subprocess
import time
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from osgeo import gdal
from PIL import Image
from support import (
    UTM,
    build_command,
    make_shallow_scene,
    read_final_field,
    run,
    run_assimp,
    run_invalid,
    write_raster,
)

EDDIES = {
    "model": "flow",
    "boundary": "periodic",
    "domain": {"size": [2, 1], "cells": [32, 20], "origin": [-1, 3]},
    "time": {"end": 1},
    "initial": {"stream": {"modes": [[1, 1], [2, -3]], "amplitude": 0.1}},
    "dye": {"cells": [64, 40]},
    "output": {"every": 0.25, "fields": ["u", "v", "pressure", "dye"]},
}
RESUME = "--resume=out/checkpoint.rnl"


def load_fields():
    return xr.load_dataset("out/fields.nc")


def test_xarray_reads_fields_with_units_and_coordinates():
    run(EDDIES)
    data = load_fields()
    assert data.attrs["Conventions"] == "CF-1.8"
    assert data.elapsed.values.tolist() == [0, 0.25, 0.5, 0.75, 1]
    assert data.time[1] - data.time[0] == np.timedelta64(250, "ms")
    assert (data.u.dims, data.u.units, data.pressure.units) == (
        ("time", "y", "x_face"),
        "m/s",
        "Pa",
    )
    assert data.x_face.values == pytest.approx(np.linspace(-1, 1, 33))
    assert data.y_dye.values == pytest.approx(3 + (np.arange(40) + 0.5) / 40)
    assert (data.v[-1] == read_final_field("v")).all()
    assert (data.dye_2[-1] == read_final_field("dye")[2]).all()


def test_gdal_reads_georeference_of_field_series():
    run(make_shallow_scene(write_raster("a.tif"), output={"fields": ["depth"]}))
    depth = gdal.Open("NETCDF:out/fields.nc:depth")
    assert depth.GetGeoTransform() == pytest.approx(UTM)
    assert depth.GetSpatialRef().GetUTMZone() == 32


def test_resumed_field_series_equals_uninterrupted():
    run(EDDIES)
    uninterrupted = load_fields()
    run(EDDIES, "--set=time.end=0.5")
    early_checkpoint = Path("out/checkpoint.rnl").read_bytes()
    run(EDDIES, RESUME, "--set=time.end=2")
    assert "other fields" in run_invalid(
        EDDIES, RESUME, "--set=time.end=3", "--set=output.fields=[u]"
    )
    assert load_fields().sizes["time"] == 9
    Path("out/checkpoint.rnl").write_bytes(early_checkpoint)
    run(EDDIES, RESUME)
    assert load_fields().identical(uninterrupted)


def test_killed_run_leaves_complete_records_and_resumes():
    intervals = ["--set=output.every=0.01", "--set=output.checkpoint_every=0.2"]
    for delay in (0, 0.003, 0.011):
        Path("out/checkpoint.rnl").unlink(missing_ok=True)
        with subprocess.Popen(build_command(EDDIES, *intervals, "--set=time.end=1e5")) as process:
            while not Path("out/checkpoint.rnl").exists() and process.poll() is None:
                time.sleep(0.001)
            time.sleep(delay)
            process.kill()
        killed = load_fields()
        count = killed.sizes["time"]
        assert count > 20
        run(EDDIES, *intervals, RESUME, f"--set=time.end={(count + 5) / 100}")
        assert load_fields().elapsed.values == pytest.approx(np.arange(count + 6) / 100)
        assert load_fields().isel(time=slice(count)).identical(killed)


def test_full_disk_leaves_complete_records():
    run(EDDIES)
    uninterrupted = load_fields()
    limit = Path("out/fields.nc").stat().st_size * 7 // 10
    process = subprocess.run(
        build_command(EDDIES),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    assert process.returncode == 4
    assert load_fields().identical(uninterrupted.isel(time=slice(3)))


def test_liquid_fields_and_particles_round_trip():
    box = {"shape": "box", "min": [0, 0, 0], "max": [0.4, 0.5, 0.6]}
    output = {"fields": ["w", "height", "position"], "particles": True}
    domain = {"size": [1, 0.8, 0.6], "cells": [10, 8, 6]}
    run(
        {"model": "liquid", "domain": domain, "initial": {"liquid": [box]}, "output": output},
        "--set=time.end=0.1",
    )
    assert (load_fields().w.dims, load_fields().height.dims) == (
        ("time", "z_face", "y", "x"),
        ("time", "z", "x"),
    )
    assert load_fields().height[0].sel(x=[0.15, 0.85], method="nearest").mean(
        "z"
    ).values == pytest.approx([0.5, 0], abs=0.01)
    body = Path("out/particles/liquid_000001.ply").read_bytes().split(b"end_header\n")[1]
    points = np.frombuffer(body, "3f4, 3f4, u4")
    assert (points["f0"] == read_final_field("position")).all()
    assert (points["f1"] == read_final_field("velocity")).all()
    info = run_assimp("info", "out/particles/liquid_000001.ply", "-r")
    assert f"Vertices: {len(points)} " in " ".join(info.split())


def test_map_must_be_existing_cell_centred_field():
    assert 'has "u", expected' in run_invalid(EDDIES, "--set=output.maps=[u]")
    assert "arrival_depth" in run_invalid(
        make_shallow_scene(write_raster("a.tif"), output={"maps": ["arrival_time"]})
    )


class ReportParser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(Path("out/report.html").read_text())

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data

    def find_attributes(self, tag_name, attribute):
        return [attrs[attribute] for tag, attrs in self.tags if tag == tag_name]

    def decode_images(self):
        return [
            base64.b64decode(source.split(",")[1], validate=True)
            for source in self.find_attributes("img", "src")
        ]


def test_report_embeds_images_and_plots_and_escapes_names():
    name = "=</pre><script>alert('é, \"x\"')</script>"
    run(EDDIES | {"probes": [{"name": name, "at": [0.3, 3.4]}]}, "--set=output.images=[dye]")
    page = ReportParser()
    assert not page.find_attributes("script", "src")
    assert name + ".u " in page.text
    assert page.decode_images() == [
        path.read_bytes() for path in sorted(Path("out/frames").iterdir())
    ]
    assert {len(points.split()) for points in page.find_attributes("polyline", "points")} == {5}
    run(EDDIES)
    assert [Image.open(io.BytesIO(data)).size for data in ReportParser().decode_images()] == [
        (640, 320)
    ]


def test_flood_report_has_maps_hydrographs_and_mass_balance():
    name = "<script>gauge"
    scene = {
        "model": "shallow",
        "domain": {"size": [80, 40], "cells": [40, 20]},
        "time": {"end": 20},
        "boundary": {"x_min": {"type": "discharge", "value": 4}},
        "levees": [{"points": [[20, 0], [20, 40]], "crest_elevation": 1}],
        "cross_sections": [{"name": name, "points": [[10, 0], [10, 40]]}],
        "probes": [{"name": "pond", "at": [5, 10]}],
        "output": {"series_every": 1},
    }
    run(scene)
    page = ReportParser()
    assert not [tag for tag, _ in page.tags if tag == "script"]
    for text in (name + ".discharge", "discharge_x_min", "pond.level", "10 m"):
        assert text in page.text
    assert float(page.text.split("volume_boundary")[1].split()[0]) == pytest.approx(80)
    assert {"levee", "section", "probe"} <= {attrs.get("class") for _, attrs in page.tags}
    depth_map = np.asarray(Image.open(io.BytesIO(page.decode_images()[0]))).astype(int)
    is_blue = depth_map[..., 2] > depth_map[..., 0]
    assert (is_blue == (np.arange(40) < 10)).all()


def test_optional_libraries_load_on_demand(monkeypatch):
    monkeypatch.setenv("LD_DEBUG", "files")
    for field_list, expected in (("[]", []), ("[u]", ["libnetcdf"])):
        arguments = build_command(EDDIES, "--set=output.fields=" + field_list)
        loader_log = subprocess.run(arguments, capture_output=True, text=True, check=True).stderr
        assert [
            name for name in ("libgdal", "libassimp", "libnetcdf") if name in loader_log
        ] == expected

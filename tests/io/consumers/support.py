"""Helpers that run the command, and create input files with third-party libraries."""

import json
import os
import shutil
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal, osr

gdal.UseExceptions()
osr.SetPROJSearchPath(sys.prefix + "/share/proj")  # for a conda environment that is not active
SOURCE = Path(__file__).resolve().parents[3]
UTM = (500000, 10, 0, 5200040, 0, -10)
HILL = np.arange(24, dtype="f4").reshape(4, 6) ** 1.5 + 100  # north row first


def find_reference_input(name):
    path = SOURCE.parent / "shared/reference/inputs" / name
    if not path.exists():
        pytest.skip("the reference inputs are absent")
    return str(path)


def build_command(scene, *options):
    if isinstance(scene, dict):
        complete_scene = {"time": {"end": 0}, "output": {"report": False}} | scene
        Path("scene.yaml").write_text(json.dumps(complete_scene, ensure_ascii=False))
        scene = "scene.yaml"
    return ["runnel", "run", str(scene), "--out=out", "--overwrite", "--quiet", *options]


def run(scene, *options):
    process = subprocess.run(build_command(scene, *options), capture_output=True, text=True)
    assert (process.returncode, process.stderr) == (0, "")
    return json.loads(Path("out/summary.json").read_text())["diagnostics"]


def run_invalid(scene, *options):
    process = subprocess.run(build_command(scene, *options), capture_output=True, text=True)
    assert process.returncode == 2, process.stderr
    return process.stderr


def read_final_field(name):
    return np.load(f"out/final/{name}.npy")


def open_max_depth_map():
    return gdal.Open("out/final/max_depth.tif")


def read_series():
    return np.genfromtxt("out/series.csv", delimiter=",", names=True, deletechars="")


def make_shallow_scene(bed, **keys):
    return {"model": "shallow", "bed": bed, **keys}


def create_spatial_reference(code):
    reference = osr.SpatialReference()
    reference.SetFromUserInput(code)
    return reference


def write_raster(name, values=HILL, transform=UTM, crs="EPSG:32632", nodata=None, unit=None):
    data_type = {"u": gdal.GDT_UInt16, "i": gdal.GDT_Int16, "f": gdal.GDT_Float64}[
        values.dtype.kind
    ]
    raster = gdal.GetDriverByName("MEM").Create("", *values.shape[::-1], 1, data_type)
    band = raster.GetRasterBand(1)
    band.WriteArray(values)
    if transform:
        raster.SetGeoTransform(transform)
    if crs:
        raster.SetSpatialRef(create_spatial_reference(crs))
    if nodata is not None:
        band.SetNoDataValue(nodata)
    if unit:
        band.SetUnitType(unit)
    gdal.Translate(name, raster)
    return name


def write_stl(name, triangles):
    records = np.zeros(len(triangles), [("normal", "3f4"), ("corners", "(3,3)f4"), ("_", "u2")])
    records["corners"] = triangles
    Path(name).write_bytes(struct.pack("<80sI", b"solid", len(records)) + records.tobytes())
    return name


def run_assimp(*arguments):
    if not shutil.which("assimp") and not os.environ.get("CI"):
        pytest.skip("assimp's command is missing, as conda-forge has only its library")
    return subprocess.check_output(["assimp", *arguments], text=True)


def read_with_assimp(path):
    run_assimp("export", str(path), "back.stl", "-fstlb")
    records = np.fromfile("back.stl", "3f4, (3,3)f4, u2", offset=84)
    return records["f1"].astype(float)


def integrate(y, x=None):
    return ((np.add(y[1:], y[:-1]) / 2) * (1 if x is None else np.diff(x))).sum()


def compute_mesh_volume(triangles):
    return np.linalg.det(triangles).sum() / 6

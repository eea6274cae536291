"""Times the readers and writers on large files."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from osgeo import gdal
from support import build_command, make_shallow_scene, run_assimp, write_raster, write_stl
from test_meshes import make_liquid_scene, make_mesh_shape, triangulate_grid

NO_OUTPUT = {"maps": [], "final": False, "report": False}


def print_median(name, measure):
    print(f"{name:28}{statistics.median(measure() for _ in range(5)):7.3f} s", flush=True)


def time_reading(scene):
    build_command(scene)
    start_time = time.perf_counter()
    subprocess.run(["runnel", "check", "scene.yaml"], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start_time


def time_writing(scene, output):
    subprocess.run(
        build_command(scene | {"output": NO_OUTPUT | output}, "--backend=cpu"), check=True
    )
    return json.loads(Path("out/summary.json").read_text())["seconds"]["output"]


def time_terrain():
    y, x = np.mgrid[:4096, :4096]
    z = 500 + 40 * np.sin(x / 300) * np.cos(y / 410) + np.random.default_rng(1).random(x.shape) / 5
    write_raster("source.tif", z.round(2))
    for name, options in {
        "plain.tif": "",
        "deflate.tif": "-co COMPRESS=DEFLATE -co TILED=YES -co PREDICTOR=3",
        "grid.nc": "",
        "grid.asc": "-co DECIMAL_PRECISION=2",
        "grey.png": "-ot UInt16 -scale 0 655.35 0 65535",
    }.items():
        gdal.Translate(name, "source.tif", options="-ot Float32 " + options)
        print_median(
            "read " + name,
            lambda name=name: time_reading(
                make_shallow_scene({"file": name, "scale": 1}, output=NO_OUTPUT)
            ),
        )
    flood = make_shallow_scene("plain.tif", initial={"level": 500})
    print_median(
        "write NetCDF", lambda: time_writing(flood, {"fields": ["depth", "level", "u", "v"]})
    )
    print_median("write GeoTIFF", lambda: time_writing(flood, {"maps": ["depth"]}))


def time_meshes():
    u, v = np.meshgrid(np.arange(1001) % 1000 * np.pi / 500, np.arange(501) % 500 * np.pi / 250)
    radius = 0.3 + (0.14 + 0.01 * np.sin(9 * u) * np.sin(7 * v)) * np.cos(v)
    faces = triangulate_grid(
        np.stack([radius * np.cos(u), 0.14 * np.sin(v), radius * np.sin(u)], 2)
    )
    write_stl("closed.stl", faces)
    faces[::10] = faces[::10, ::-1]
    write_stl("defective.stl", np.delete(faces, slice(0, None, 997), 0))
    for name, kind in (("closed.obj", "obj"), ("closed.ply", "plyb"), ("closed.glb", "glb2")):
        run_assimp("export", "closed.stl", name, "-f" + kind, "-jiv")
    drop = {"shape": "sphere", "center": [0.1, 0.1, 0.1], "radius": 0.05}
    for name in ("closed.stl", "defective.stl", "closed.obj", "closed.ply", "closed.glb"):
        scene = make_liquid_scene(drop, 128, solids=[make_mesh_shape(name, rotation=[0.5, 0, 0.3])])
        print_median("read " + name, lambda scene=scene: time_reading(scene))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        for group in sys.argv[1:] or ("terrain", "meshes"):
            {"terrain": time_terrain, "meshes": time_meshes}[group]()

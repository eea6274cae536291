"""benchmarks/scripts/formats.py uses this directory's helpers, so it must follow their changes."""

import runpy

from support import SOURCE, make_shallow_scene, write_raster


def test_format_benchmark_times_reading_and_writing():
    script = runpy.run_path(str(SOURCE / "benchmarks/scripts/formats.py"))
    write_raster("hill.tif")
    scene = make_shallow_scene("hill.tif", initial={"level": 150})
    assert script["time_reading"](scene) > 0
    assert script["time_writing"](scene, {"maps": ["depth"]}) > 0

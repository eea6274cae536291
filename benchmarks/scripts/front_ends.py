"""Repeats the sweep of `runnel bench` through the command, Python and JavaScript, on one thread.

Each case comes from `runnel bench --json`, with its scene and its number of repeats. A front end
that has no such call shows a dash.
"""

import json
import os
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

import runnel

Case = dict[str, Any]
WARM_UP_STEP_COUNT = 8  # these three equal those of sweep.c and sweep.h
PICTURE_SIZE = (1001, 701)
POINT_COUNT = 10_000
ONE_THREAD = ["--backend=cpu", "--threads=1"]
NODE_SCRIPT = Path(__file__).resolve().parents[2] / "web/scripts/sweep.mjs"


def start_warmed_up(scene: Path) -> runnel.Simulation:
    sim = runnel.Simulation(scene, threads=1)
    sim.advance(1e6, max_steps=WARM_UP_STEP_COUNT)
    return sim


def save_file(sim: runnel.Simulation, name: str) -> None:
    field, suffix = name.split(".")
    if field == "mesh":
        sim.liquid.mesh().save(name)
    elif suffix == "rnl":
        sim.save_checkpoint(name)
    elif suffix == "png":
        sim.picture(field, PICTURE_SIZE).save(name)
    elif suffix == "nc":
        with sim.recording(name, [field]) as record:
            record()
    else:
        sim.save(field, name)


def make_python_call(
    case: Case, scene: Path, sim: runnel.Simulation
) -> Callable[[], object] | None:
    operand = case["what"]
    points = np.random.default_rng(1).random((POINT_COUNT, len(sim.plan.cells))) * sim.plan.size
    values = sim[operand] if case["activity"] == "write" else 0.0
    state = sim.snapshot()
    calls: dict[str, Callable[[], object]] = {
        "start": lambda: runnel.Simulation(scene, threads=1).close(),
        "draw": lambda: sim.picture(operand, PICTURE_SIZE),
        "mesh": lambda: sim.liquid.mesh(),
        "sample": lambda: sim.sample(operand, points),
        "read": lambda: sim[operand],
        "write": lambda: sim.write(operand, values),
        "stroke": lambda: sim.stroke((0.3, 0.4), (0.6, 0.5), 0.1, 1e-3),
        "diagnostics": sim.diagnostics,
        "loads": sim.loads,
        "hash": sim.state_hash,
        "snapshot": sim.snapshot,
        "restore": lambda: sim.restore(state),
        "save": lambda: save_file(sim, operand),
    }
    return calls.get(case["activity"])


def time_python(case: Case, scene: Path) -> float | None:
    repeat_count: int = case["repeats"]
    with start_warmed_up(scene) as sim:
        if case["activity"] == "step":
            times = timeit.repeat(
                lambda: sim.advance(1e6, max_steps=repeat_count), number=1, repeat=6
            )
        elif call := make_python_call(case, scene, sim):
            times = timeit.repeat(call, number=repeat_count, repeat=6)
        else:
            return None
    return median(times[1:]) / repeat_count


def time_command(case: Case, scene: Path) -> float | None:
    """Times the whole process for a start, and reads the other times from summary.json."""
    field, _, suffix = case["what"].partition(".")
    output: dict[str, object] = {"final": False, "report": False}
    outputs_by_suffix: dict[str, dict[str, object]] = {
        "nc": {"fields": [field]},
        "tif": {"maps": [field]},
        "png": {"images": [field], "image_size": PICTURE_SIZE},
        "obj": {"mesh": "obj"},
        "ply": {"mesh": "ply"} if field == "mesh" else {"particles": True},
    }
    end = 0.0
    if case["activity"] == "step":
        with start_warmed_up(scene) as sim:
            end = sim.advance(1e6, max_steps=6 * case["repeats"]).time
    elif case["activity"] == "save" and suffix in outputs_by_suffix:
        output |= outputs_by_suffix[suffix]
    elif case["activity"] != "start":
        return None
    command = ["runnel", "run", str(scene), "--out=out", "--overwrite", "--quiet", *ONE_THREAD]
    command += ["--set", f"time.end={end!r}", "--set", f"output={json.dumps(output)}"]
    process_seconds = min(
        timeit.repeat(lambda: subprocess.run(command, check=True), number=1, repeat=3)
    )
    summary = json.loads(Path("out/summary.json").read_text())
    if case["activity"] == "step":
        return float(summary["seconds"]["step"] / summary["steps"])
    return process_seconds if case["activity"] == "start" else float(summary["seconds"]["output"])


def time_javascript(case: Case, _scene: Path) -> float | None:
    sizes = {"settlingSteps": WARM_UP_STEP_COUNT, "pixels": PICTURE_SIZE, "pointCount": POINT_COUNT}
    seconds: float | None = json.loads(
        subprocess.check_output(["node", NODE_SCRIPT, json.dumps(case | sizes)])
    )
    return seconds


def run_sweep(pattern: str, *options: str) -> list[Case]:
    listing = subprocess.check_output(["runnel", "bench", pattern, "--json", *ONE_THREAD, *options])
    return [case for case in json.loads(listing) if "scene" in case]


def main(pattern: str = ":prime") -> None:
    widths = [lanes for lanes in (16, 8, 4) if lanes <= runnel.processor().lanes]
    c_results = [run_sweep(pattern, f"--lanes={lanes}") for lanes in widths]
    front_ends = {"command": time_command, "Python": time_python, "JavaScript": time_javascript}
    titles = [f"C, {lanes} lanes" for lanes in widths] + list(front_ends)
    print(f"{'ns':40}" + "".join(f"{title:>13}" for title in titles))
    for cases in zip(*c_results, strict=True):
        case, scene = cases[0], Path("scene.yaml")
        scene.write_text(case["scene"])
        seconds = [measure(case, scene) for measure in front_ends.values()]
        row = [each["value"] for each in cases] + [s and 1e9 * s / case["items"] for s in seconds]
        columns = "".join(f"{value:13.2f}" if value else f"{'-':>13}" for value in row)
        print(f"{case['name']:28}per {case['item']:8}{columns}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        main(*sys.argv[1:])

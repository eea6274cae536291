import json
import logging
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import runnel


@pytest.mark.parametrize(
    ("scene", "settings"),
    [
        ("channel", {"solids.post.temperature": 1, "heat.diffusivity": 0.01, "dye.cells": [8, 8]}),
        ("eddies", {"time.step": 0.007, "time.end": 0.3}),
        ("basin", {"initial.u": 1, "probes": [{"name": "gauge", "at": [15, 4]}]}),
        ("tank", {"solids": [{"shape": "sphere", "center": [0.5] * 3, "radius": 0.2}]}),
    ],
)
def test_run_reproduces_the_series_and_state_hash_of_the_command(request, scene, settings):
    runnel.save_scene("s.yaml", request.getfixturevalue(scene), settings | {"output.every": 0.03})
    subprocess.run(["runnel", "run", "s.yaml", "--out", "out", "--quiet"], check=True)
    sim = runnel.Simulation("s.yaml")
    series = sim.run()
    header, *rows = Path("out/series.csv").read_text().splitlines()
    assert list(series) == header.split(",")
    expected = np.loadtxt(rows, delimiter=",")
    np.testing.assert_allclose(np.column_stack(list(series.values())), expected, rtol=1e-8)
    assert sim.state_hash() == json.loads(Path("out/summary.json").read_text())["state_hash"]
    sim.save_checkpoint("python.rnl")
    resumed = runnel.Simulation("s.yaml")
    for checkpoint in ("out/checkpoint.rnl", "python.rnl"):
        resumed.load_checkpoint(checkpoint)
        assert (resumed.state_hash(), resumed.steps) == (sim.state_hash(), sim.steps)


@pytest.mark.parametrize("step", [None, 0.01])
def test_max_steps_reports_the_remaining_time(eddies, step):
    uninterrupted, limited = (runnel.Simulation(eddies, {"time.step": step}) for _ in range(2))
    total = uninterrupted.advance(1).steps
    progress = limited.advance(1, max_steps=7)
    assert (progress.steps, progress.time + progress.remaining) == (7, pytest.approx(1))
    assert limited.advance_to(1).steps == total - 7
    assert limited.state_hash() == uninterrupted.state_hash()
    assert 0 < limited.step_limit() < 1


def test_frames_stop_at_exact_times_and_runs_extend_the_series(eddies):
    sim = runnel.Simulation(eddies)
    assert list(sim.frames(0.1, until=0.3)) == [0, 0.1, 0.2, 0.3]
    snapshot = sim.snapshot()
    sim.run(0.5, every=0.2)
    assert sim.run(0.7, every=0.2)["time"].tolist() == [0.3, 0.4, 0.5, 0.6, 0.7]
    sim.restore(snapshot)
    assert sim.run(0.45, every=0.2)["time"].tolist() == [0.3, 0.4, 0.45]


def test_series_gains_the_columns_of_an_added_solid(channel):
    sim = runnel.Simulation(channel)
    sim.run(0.1, every=0.05)
    sim.flow.add_solid({"name": "ball", "shape": "circle", "center": [1.6, 0.5], "radius": 0.1})
    force = sim.run(0.2, every=0.05)["ball.force_x"]
    assert np.isnan(force).tolist() == [True, True, False, False, False]
    assert force[-1] == sim.loads()[1].force[0] != 0


def test_profile_covers_only_the_steps_since_it_was_enabled(tank):
    sim, reference = (runnel.Simulation(tank) for _ in range(2))
    for simulation in (sim, reference):
        simulation.advance(0.05)
    sim.set_profiling()
    step_count = sim.advance(0.05).steps
    reference.advance(0.05)
    profile = sim.get_profile()
    assert profile.steps == step_count
    assert 0 < sum(profile.phases.values()) <= profile.seconds * (1 + 1e-9)
    assert sim.state_hash() == reference.state_hash()


def test_invalid_times_are_rejected(eddies):
    sim = runnel.Simulation(eddies, {"time": None})
    for call in (
        sim.run,
        lambda: sim.run(np.nan, 0.1),
        lambda: sim.run(1, every=0),
        lambda: sim.advance(-1),
        lambda: sim.advance(np.inf),
        lambda: sim.advance(1, max_steps=0),
    ):
        with pytest.raises(runnel.InvalidError, match=r"until|every|duration|max_steps"):
            call()
    assert sim.steps == 0


def test_progress_bar_is_hidden_without_a_terminal_unless_requested(eddies, capsys):
    sim = runnel.Simulation(eddies)
    sim.run(0.5)
    assert capsys.readouterr().err == ""
    sim.run(progress=True)
    assert "100%" in capsys.readouterr().err


def test_keyboard_interrupt_preserves_the_state_and_the_series(eddies):
    sim, reference = (runnel.Simulation(eddies, {"time.step": 0.01}) for _ in range(2))

    def interrupt_once_running(_signal_number, _frame):
        if sim.steps:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.raise_signal(signal.SIGINT)

    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    signal.signal(signal.SIGALRM, interrupt_once_running)
    signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)
    with pytest.raises(KeyboardInterrupt):
        sim.run(until=1e9)
    assert sim.series["time"].tolist() == [0]
    sim.advance(1)
    reference.advance_to(sim.time)
    assert sim.state_hash() == reference.state_hash()


def test_stepping_releases_the_gil(eddies):
    sim = runnel.Simulation(eddies, {"domain.cells": [512, 512], "time.step": 1e-4}, threads=1)
    stop, wakeups = threading.Event(), []

    def count_wakeups():
        while not stop.wait(1e-4):
            wakeups.append(None)

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # threads then switch only where the GIL is released
    counter = threading.Thread(target=count_wakeups)
    counter.start()
    for _ in range(1000):
        if not wakeups:
            sim.advance(1e-4)
    wakeup_count = len(wakeups)
    stop.set()
    counter.join()
    sys.setswitchinterval(interval)
    assert wakeup_count > 0


def test_concurrent_calls_to_one_simulation_are_serialized(eddies):
    shared, sequential = (runnel.Simulation(eddies, {"time.step": 0.01}) for _ in range(2))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: (shared.advance(0.03), shared["dye"]), range(40)))
    sequential.advance(1.2)
    assert shared.state_hash() == sequential.state_hash()


def test_divergence_is_raised_until_a_restore(basin, backend):
    sim = runnel.Simulation(basin, {"time.step": 0.02}, backend=backend)
    snapshot, before = sim.snapshot(), sim.state_hash()
    sim["depth"] = np.random.default_rng(3).uniform(0, 1000, (32, 64))
    for call in (lambda: sim.run(5), sim.diagnostics, lambda: sim["u"]):
        with pytest.raises(runnel.DivergedError, match="step"):
            call()
    with pytest.raises(runnel.InvalidError, match="checkpoint"):
        sim.restore(snapshot[:-1])
    sim.restore(bytes(snapshot))
    assert sim.state_hash() == before


def test_argument_error_starts_with_the_parameter_name(channel):
    sim = runnel.Simulation(channel)
    for name, error, call in (
        ("duration", ValueError, lambda: sim.advance(-1)),
        ("time", ValueError, lambda: sim.advance_to(-1)),
        ("index", ValueError, lambda: sim.flow.remove_solid(4)),
        ("duration", TypeError, lambda: sim.advance("1")),
        ("snapshot", TypeError, lambda: sim.restore("file.rnl")),
        ("size", TypeError, lambda: sim.picture("speed", 100)),
        ("range", TypeError, lambda: sim.picture("speed", range=(0, 1))),
        ("settings", TypeError, lambda: runnel.Simulation(channel, ["time.end=1"])),
        ("initial.u", TypeError, lambda: runnel.Simulation(channel, {"initial.u": lambda x: x})),
    ):
        with pytest.raises(error, match=f'^"{name}" '):
            call()


def test_calls_to_a_closed_simulation_raise(channel):
    with runnel.Simulation(channel) as sim:
        flow = sim.flow
        assert repr(sim).startswith("<Simulation: flow, 32 x 16, at time 0")
    for call in (
        lambda: sim.advance(1),
        lambda: sim.advance_to(1),
        lambda: sim["u"],
        lambda: sim.fields,
        sim.measure,
        lambda: sim.save_checkpoint("c.rnl"),
        lambda: sim.load_checkpoint("c.rnl"),
        lambda: flow.add_solid({}),
    ):
        with pytest.raises(runnel.InvalidError, match="closed"):
            call()


def test_auto_backend_logs_its_choice(eddies, caplog):
    with caplog.at_level(logging.INFO, "runnel"):
        info = runnel.Simulation(eddies, backend="auto").info
    assert "auto chose the CPU" in caplog.text
    assert (info.device, info.cells) == (runnel.processor().instruction_set, (32, 24))

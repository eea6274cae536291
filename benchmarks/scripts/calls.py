"""Microseconds for each call from Python, on grids where the engine's time is negligible."""

from collections.abc import Callable
from timeit import repeat

import numpy as np

import runnel

CALL_COUNT = 500
rock = {"shape": "circle", "center": [2, 2], "radius": 1}
boat = {"center": [2, 2], "keel": -0.1, "length": 2, "beam": 1, "height": 1}
base = {"domain": {"size": [4, 4], "cells": [4, 4]}, "time": {"step": 0.01}}
shallow_sim = runnel.Simulation(
    base, {"model": "shallow", "initial.depth": 1, "hulls": [boat]}, threads=1
)
flow_sim = runnel.Simulation(base, {"model": "flow", "solids": [rock]}, threads=1)
depth, point, hull = shallow_sim["depth"], np.array([1.0, 1.0]), shallow_sim.shallow.hull(0)

calls: dict[str, Callable[[], object]] = {
    "time": lambda: shallow_sim.time,
    "advance, no step": lambda: shallow_sim.advance(0),
    "advance, one step": lambda: shallow_sim.advance(0.01),
    "set_pointer": lambda: shallow_sim.set_pointer((1, 1), (0, 0), down=False),
    "stroke": lambda: shallow_sim.stroke((1, 1), (2, 1), 1, 0),
    "read": lambda: shallow_sim["depth"],
    "write": lambda: shallow_sim.write("depth", depth),
    "sample": lambda: shallow_sim.sample("depth", point),
    "diagnostics": shallow_sim.diagnostics,
    "loads": shallow_sim.loads,
    "picture": lambda: shallow_sim.picture("depth", (4, 4)),
    "state_hash": shallow_sim.state_hash,
    "snapshot": shallow_sim.snapshot,
    "shallow.hull": lambda: shallow_sim.shallow.hull(0),
    "shallow.set_hull": lambda: shallow_sim.shallow.set_hull(0, hull),
    "flow.motion": lambda: flow_sim.flow.motion(0),
}


def make_body_calls(count: int) -> dict[str, Callable[[], object]]:
    raft = {"shape": "box", "keel": 1, "length": 0.5, "beam": 0.5, "height": 0.5, "density": 500}
    hulls = [
        raft | {"center": [0.5 + k % 32, 0.5 + k // 32], "ignores_contacts": True}
        for k in range(count)
    ]
    scene = {"model": "shallow", "initial.depth": 1, "domain.size": [32, 32], "hulls": hulls}
    sim = runnel.Simulation(base, scene, threads=1)
    states = sim.body_states()
    arrays = {
        name: getattr(states, name) for name in ("position", "orientation", "velocity", "spin")
    }
    first = {name: values[0] for name, values in arrays.items()}
    return {
        f"body_states, {count}": sim.body_states,
        f"set_body of {count}": lambda: sim.set_body(0, **first),
        f"set_bodies, {count}": lambda: sim.set_bodies(**arrays),
        f"sync_bodies, {count}": lambda: sim.sync_bodies(0.01, **arrays),
    }


for name, call in (calls | make_body_calls(1) | make_body_calls(1000)).items():
    seconds = np.median(repeat(call, number=CALL_COUNT, repeat=5)) / CALL_COUNT
    print(f"{name:20}{1e6 * seconds:6.1f} us")

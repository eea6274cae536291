"""The lid-driven cavity at three Reynolds numbers, simulated concurrently on threads."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

import runnel


def compute_min_velocity(reynolds: float) -> float:
    settings = {"fluid.kinematic_viscosity": 1 / reynolds, "domain.cells": [96, 96], "time.end": 40}
    with runnel.Simulation("cavity", settings, threads=1) as sim:
        sim.run(progress=False)
        sim.picture("speed").save(f"cavity-{reynolds}.png")
        centre_line = np.linspace([0.5, 0], [0.5, 1], 200)
        return float(sim.sample("u", centre_line).min())


reynolds_numbers = [100, 400, 1000]
with ThreadPoolExecutor() as pool:
    for reynolds, u in zip(
        reynolds_numbers, pool.map(compute_min_velocity, reynolds_numbers), strict=True
    ):
        print(f"Re {reynolds:4}: u falls to {u:.3f} m/s")

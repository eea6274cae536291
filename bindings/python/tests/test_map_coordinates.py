"""Points keep their precision far from the origin."""

import numpy as np
import pytest

import runnel

ORIGIN = np.array([500000, 0, 4100000])


def simulate_drop(origin):
    drop = {"shape": "sphere", "center": origin + 0.5, "radius": 0.3}
    domain = {"size": [1, 1, 1], "cells": [12, 12, 12], "origin": origin}
    sim = runnel.Simulation({"model": "liquid", "domain": domain, "initial": {"liquid": [drop]}})
    sim.advance(0.05)
    return sim


def read_ply_positions(path):
    header, body = path.read_bytes().split(b"end_header\n")
    lines = [line.split() for line in header.decode().split("element face")[0].splitlines()]
    types = {"double": "<f8", "float": "<f4", "uint": "<u4"}
    layout = [(tokens[2], types[tokens[1]]) for tokens in lines if tokens[0] == "property"]
    count = next(int(tokens[2]) for tokens in lines if tokens[0] == "element")
    vertices = np.frombuffer(body, np.dtype(layout), count)
    return np.stack([vertices[axis] for axis in "xyz"], 1)


def read_obj_positions(path):
    return np.array(
        [line.split()[1:] for line in path.read_text().splitlines() if line[:2] == "v "], float
    )


@pytest.mark.parametrize("origin", [0 * ORIGIN, ORIGIN])
def test_particles_and_meshes_match_those_at_the_origin(origin, tmp_path):
    reference, sim = simulate_drop(0 * ORIGIN), simulate_drop(origin)
    sim.save("position", tmp_path / "particles.npy")
    sim.save("position", tmp_path / "particles.ply")
    for name in ("mesh.ply", "mesh.obj"):
        sim.liquid.mesh().save(tmp_path / name)
    particles = [
        sim["position"],
        np.load(tmp_path / "particles.npy"),
        read_ply_positions(tmp_path / "particles.ply"),
    ]
    meshes = [
        sim.liquid.mesh().positions,
        read_ply_positions(tmp_path / "mesh.ply"),
        read_obj_positions(tmp_path / "mesh.obj"),
    ]
    for actual in particles:
        assert actual.dtype == (np.float64 if origin.any() else np.float32)
        np.testing.assert_allclose(actual - origin, reference["position"], atol=1e-5)
    for actual in meshes:
        np.testing.assert_allclose(actual - origin, reference.liquid.mesh().positions, atol=1e-5)


def test_tracers_keep_their_precision():
    def read_tracers(origin):
        seeds = {"shape": "box", "min": origin + 0.2, "max": origin + 0.8, "count": 50}
        domain = {"size": [1, 1], "cells": [16, 16], "origin": origin}
        return (
            runnel.Simulation({"model": "flow", "domain": domain, "tracers": [seeds]})["tracers"][
                :, :2
            ]
            - origin
        )

    np.testing.assert_allclose(read_tracers(ORIGIN[::2]), read_tracers(0 * ORIGIN[::2]), atol=1e-6)

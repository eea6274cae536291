import gc
import struct
import zlib

import numpy as np
import pytest

import runnel


def test_taylor_green_vortex_decays_at_the_exact_rate(backend):
    n, viscosity = 48, 0.05
    faces = np.linspace(0, 2 * np.pi, n + 1) % (2 * np.pi)
    centres = (np.arange(n) + 0.5) * 2 * np.pi / n
    u = np.outer(np.cos(centres), np.sin(faces))
    domain = {"size": [2 * np.pi] * 2, "cells": [n, n]}
    scene = {"model": "flow", "boundary": "periodic", "domain": domain, "initial.u": u}
    sim = runnel.Simulation(scene, {"fluid.kinematic_viscosity": viscosity}, backend=backend)
    sim["u"], sim["v"] = u, -u.T
    sim.advance(2)
    assert sim.info.backend == backend
    np.testing.assert_allclose(sim["u"], u * np.exp(-2 * viscosity * 2), atol=1e-3)


def test_read_fills_the_output_array(eddies):
    sim, out = runnel.Simulation(eddies), np.empty((24, 33), np.float32)
    assert sim.read("u", out) is out
    np.testing.assert_array_equal(out, sim["u"])
    for invalid in (out.T.copy(), out.astype(float), np.empty((24, 66), np.float32)[:, ::2]):
        with pytest.raises(runnel.InvalidError, match='"out" must be'):
            sim.read("u", invalid)


def test_rejected_write_leaves_the_state_unchanged(basin):
    sim = runnel.Simulation(basin)
    before = sim.state_hash()
    for name, values, message in [
        ("depth", np.ones((64, 32)), r"\(32, 64\), but .* \(64, 32\)"),
        ("depth", np.ma.masked_equal(np.eye(32, 64), 1), "nan"),
        ("speed", 1, "derived"),
        ("dept", 1, 'did you mean "depth"'),
    ]:
        with pytest.raises(runnel.InvalidError, match=message):
            sim[name] = values
    assert sim.state_hash() == before
    sim["depth"] = 3
    assert sim.diagnostics()["volume"] == pytest.approx(3 * 16 * 8)


@pytest.mark.parametrize("scene", ["eddies", "channel", "basin", "tank"])
def test_view_equals_read(request, scene):
    sim = runnel.Simulation(request.getfixturevalue(scene))
    sim.advance(0.1)
    for name in sim.fields:
        with sim.view(name) as view:
            copies = {other: sim[other] for other in sim.fields}  # must not overwrite the view
            sim.picture(size=(8, 8))
            np.testing.assert_array_equal(view, copies[name])
            assert not view.flags.writeable


def test_view_is_zero_copy_and_outlives_close(eddies):
    sim = runnel.Simulation(
        eddies, {"dye.cells": [1024, 1024]}
    )  # large enough to be unmapped if freed
    with sim.view("dye") as view, sim.view("dye") as second_view:
        assert np.shares_memory(view, second_view)
        with pytest.raises(runnel.InvalidError, match="being viewed"):
            sim.advance(1)
        expected = sim["dye"]
    sim.close()
    del sim, second_view
    gc.collect()
    np.testing.assert_array_equal(view, expected)


def test_samples_have_the_shape_of_their_points(basin, backend):
    x, y = np.meshgrid(np.arange(0.125, 16, 0.25), np.arange(0.125, 8, 0.25))
    sim = runnel.Simulation(basin, {"bed": -1 - x / 8 - y / 4}, backend=backend)
    points = np.random.default_rng(2).uniform([1, 1], [15, 7], (5, 3, 2))
    depth = 1 + points[..., 0] / 8 + points[..., 1] / 4
    np.testing.assert_allclose(sim.sample("depth", points), depth, rtol=1e-5)
    expected = np.stack([depth, -depth], -1)
    np.testing.assert_allclose(sim.sample(["depth", "bed"], points), expected, rtol=1e-5)
    assert sim.sample("depth", np.empty((0, 2))).shape == (0,)


def test_samples_in_solids_and_outside_the_domain_are_nan_or_raise(channel):
    sim = runnel.Simulation(channel)
    points = [[0.5, 0.5], [1.5, 0.5], [9, 9]]
    assert np.isnan(sim.sample("u", points, strict=False)).tolist() == [True, False, True]
    with pytest.raises(runnel.OutsideError, match="point 2"):
        sim.sample("u", points)
    with pytest.raises(runnel.InvalidError, match="shape"):
        sim.sample("u", [1, 1, 1])


def test_request_reads_the_state_at_submission(eddies, backend):
    sim, reference = (runnel.Simulation(eddies, backend=backend) for _ in range(2))
    requests = []
    for _ in range(3):
        sim.advance(0.1)
        sim.request.read("dye")  # discarded while outstanding
        requests.append((sim.request.read("u"), sim.request.diagnostics()))
    sim.wait()
    for field, diagnostics in requests:
        reference.advance(0.1)
        assert field.done()
        np.testing.assert_array_equal(field.result(), reference["u"])
        assert diagnostics.result() == reference.diagnostics()


def test_notebook_png_decodes_to_the_pixels(eddies):
    picture = runnel.Simulation(eddies).picture("vorticity", (30, 20))
    png = picture._repr_png_()
    assert struct.unpack(">II", png[16:24]) == (30, 20)
    rows = np.frombuffer(zlib.decompressobj().decompress(png[png.index(b"IDAT") + 4 :]), np.uint8)
    rows = rows.reshape(20, 91)
    assert set(rows[1:, 0]) == {2}  # PNG's "up" filter: differences from the row above
    decoded = rows[:, 1:].cumsum(0, dtype=np.uint8).reshape(20, 30, 3)
    np.testing.assert_array_equal(decoded, np.asarray(picture)[..., :3])
    assert decoded.std() > 10


def test_picture_defaults_come_from_the_scene(eddies):
    output = {"images": ["speed"], "ranges": {"speed": 9}, "image_size": [40, 20]}
    sim = runnel.Simulation(eddies, {"output": output})
    np.testing.assert_array_equal(sim.picture(), sim.picture("speed", (40, 20), range=9))
    np.testing.assert_array_equal(sim.picture(), sim.picture(colour_bar=True).pixels[:20])
    with pytest.raises(runnel.InvalidError, match="1 to 16384 pixels"):
        sim.picture(size=(-1, 10**6))

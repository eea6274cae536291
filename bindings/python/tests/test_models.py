from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import runnel


def test_added_solid_equals_the_same_solid_in_a_scene(channel):
    box = {"name": "box", "shape": "box", "min": [1.4, 0.2], "max": [1.6, 0.6]}
    sim = runnel.Simulation(channel)
    assert sim.flow.add_solid(box) == 1
    sim.flow.remove_solid("post")
    assert sim.bodies == ("box",)
    np.testing.assert_array_equal(
        sim["solid"], runnel.Simulation(channel, {"solids": [box]})["solid"]
    )
    with pytest.raises(runnel.InvalidError, match='did you mean "radius"'):
        sim.flow.add_solid({"shape": "circle", "center": [1, 1], "radus": 1})
    with pytest.raises(runnel.InvalidError, match="expected one of: box"):
        sim.flow.remove_solid("post")


def test_restore_never_assigns_a_wrong_solid_name(channel):
    sim = runnel.Simulation(channel)
    start = sim.snapshot()
    sim.flow.add_solid({"name": "ball", "shape": "circle", "center": [1.5, 0.5], "radius": 0.1})
    with_both_solids = sim.snapshot()
    sim.restore(start)
    assert sim.bodies == ("post",)
    sim.restore(with_both_solids)
    assert sim.bodies == ("post", "ball")
    sim.flow.remove_solid("post")
    sim.restore(start)
    assert sim.bodies == ("post",)


def test_solid_follows_its_prescribed_motion(channel):
    sim = runnel.Simulation(channel)
    sim.flow.set_motion("post", runnel.Motion(velocity=np.array([0.2, 0]), spin=1))
    sim.advance(0.5)
    motion = sim.flow.motion(0)
    assert (*motion.offset, motion.angle) == pytest.approx((0.1, 0, 0.5))
    assert sim.loads()[0].force[0] > 0 > sim.loads()[0].torque[2]
    with pytest.raises(runnel.InvalidError, match='"velocity" has 1 components, expected 2'):
        sim.flow.set_motion(0, runnel.Motion(velocity=(1,)))


def test_projection_removes_the_divergence_of_a_stroke(eddies):
    sim = runnel.Simulation(eddies, {"initial": None})
    sim.stroke((0.8, 0.5), (1.2, 0.5), radius=0.1, strength=5)
    before = np.abs(sim["divergence"]).max()
    sim.flow.project()
    assert np.abs(sim["divergence"]).max() < 1e-4 * before
    assert sim.sample("u", (1, 0.5)) > 0.1


def test_pointer_acts_only_if_the_force_term_is_enabled(eddies):
    sim = runnel.Simulation(eddies, {"initial": None})
    sim.set_pointer((1, 0.5), (0, 1))
    sim.flow.set_terms(replace(sim.flow.terms(), force=False))
    sim.advance(0.1)
    assert sim.sample("v", (1, 0.5)) == 0
    sim.flow.set_terms(runnel.Terms())
    sim.advance(0.1)
    assert sim.sample("v", (1, 0.5)) > 0.1


def test_hull_buoyancy_equals_the_displaced_weight(basin):
    boat = {"name": "boat", "center": [8, 4], "keel": -1, "length": 6, "beam": 3, "height": 1}
    sim = runnel.Simulation(basin, {"hulls": [boat], "damping": 3})
    sim.advance(10)
    load = sim.loads()[0]
    assert load.force[2] == pytest.approx(9810 * 2 / 3 * np.pi * 3 * 1.5 * 1, rel=0.02)
    sim.shallow.set_hull("boat", replace(sim.shallow.hull(0), heading=np.pi / 2))
    sim.shallow.float_hull("boat", load, 0.1, draft=1, thrust=5)
    assert sim.shallow.hull("boat").velocity[1] > 0.3


def test_reset_equals_a_new_simulation(basin):
    sim = runnel.Simulation(basin, {"bed": np.full((32, 64), -3)})
    sim.run()
    sim.shallow.reset({"initial.u": 0.5})
    fresh = runnel.Simulation(basin, {"bed": np.full((32, 64), -3), "initial.u": 0.5})
    np.testing.assert_equal(sim.run(), fresh.run())
    assert sim.state_hash() == fresh.state_hash()
    with pytest.raises(runnel.InvalidError, match="same grid"):
        sim.shallow.reset({"domain.cells": [8, 8], "bed": -1})


def test_free_surface_mesh_has_only_the_top_of_a_pool(tank):
    mesh = runnel.Simulation(tank).liquid.free_surface_mesh()
    assert len(mesh.triangles) > 0
    np.testing.assert_allclose(mesh.positions[:, 1], 0.5, atol=0.01)


def test_mesh_encloses_the_liquid_volume(tank):
    sim = runnel.Simulation(tank)
    mesh = sim.liquid.mesh()
    assert np.linalg.det(mesh.positions[mesh.triangles]).sum() / 6 == pytest.approx(0.5, rel=0.05)
    mesh.save("surface.OBJ")
    lines = Path("surface.OBJ").read_text().splitlines()
    vertices = [line.split()[1:4] for line in lines if line.startswith("v ")]
    np.testing.assert_allclose(np.array(vertices, float), mesh.positions, atol=1e-5)
    assert sim["id"].dtype == np.uint32
    assert len(set(sim["id"])) == len(sim["position"]) == 8 * 12 * 6 * 12
    inlet = {"center": [0.5] * 3, "radius": 0.2, "velocity": [0, -1, 0], "start": 1}
    empty = runnel.Simulation(tank, {"initial": None, "inlets": [inlet]})
    assert empty["position"].shape == empty.liquid.mesh().triangles.shape == (0, 3)


def test_liquid_accepts_a_camera_and_a_solid_velocity(tank):
    ball = {"name": "ball", "shape": "sphere", "center": [0.3, 0.3, 0.5], "radius": 0.2}
    camera = {"position": [3, 2, 1], "target": [0.5, 0.5, 0.5]}
    sim = runnel.Simulation(tank, {"solids": [ball]})
    reference = runnel.Simulation(tank, {"solids": [ball], "camera": camera})
    sim.liquid.set_camera(**camera)
    np.testing.assert_array_equal(sim.picture(size=(32, 24)), reference.picture(size=(32, 24)))
    sim.liquid.steer("ball", (1, 0, 0))
    sim.advance(0.05)
    assert sim.sample("u", (0.6, 0.3, 0.5)) > 0.2
    with pytest.raises(runnel.InvalidError, match='expected "flow"'):
        sim.flow.project()


def test_liquid_edits_keep_their_names_through_a_snapshot(tank):
    sim = runnel.Simulation(tank)
    liquid = sim.liquid
    ball = {"shape": "sphere", "center": [0.5, 0.3, 0.5], "radius": 0.15}
    spin = {"table": np.array([[0, 0, 0, 0], [0.1, 0, 4, 0]], float)}
    tap = {"name": "tap", "center": [0.5, 0.8, 0.5], "radius": 0.1, "velocity": [0, -1, 0]}
    assert liquid.add_solid(ball) == 0
    assert liquid.add_solid(ball | {"name": "top", "pivot": [0.4, 0.3, 0.5], "spin": spin}) == 1
    assert liquid.add_inlet(tap) == liquid.add_drain(ball | {"center": [0, 0, 0]}) == 0
    liquid.remove_solid("solid_0")
    liquid.set_inlet_motion("tap", replace(liquid.inlet_motion("tap"), velocity=(1, 0, 0)))
    liquid.set_drain_motion("drain_0", runnel.LiquidMotion(velocity=(0, 0, 2)))
    sim.advance(0.1)
    assert liquid.motion("top").rotation == pytest.approx((0, 0.2, 0))
    assert liquid.inlet_motion("tap").offset == pytest.approx((0.1, 0, 0))
    assert liquid.drain_motion(0).offset == pytest.approx((0, 0, 0.2))
    with pytest.raises(runnel.InvalidError, match='did you mean "radius"'):
        liquid.add_inlet(tap | {"radus": 1})
    with pytest.raises(runnel.InvalidError, match='no inlet is named "tab"'):
        liquid.remove_inlet("tab")

    copy = runnel.Simulation(tank)
    copy.restore(sim.snapshot())
    assert copy.bodies == ("top",)
    assert (copy.liquid.inlets, copy.liquid.drains) == (("tap",), ("drain_0",))
    assert copy.state_hash() == sim.state_hash()
    copy.liquid.set_motion("top", runnel.LiquidMotion(offset=(0, 0.5, 0)))
    copy.liquid.remove_drain("drain_0")
    assert copy.liquid.drains == ()
    assert copy.state_hash() != sim.state_hash()


@pytest.mark.parametrize("switch", ["force_fine", "freeze_importance"])
def test_adaptivity_calls_equal_their_scene_keys(tank, switch):
    deep = {"domain.cells": [16, 32, 16], "adaptive": "on", "initial.liquid.0.max": [1, 0.9, 1]}
    hashes = []
    for by_key, by_call in [(False, False), (False, True), (True, True)]:
        start = runnel.Simulation(tank, deep)
        sim = runnel.Simulation(tank, deep | {f"adaptivity.{switch}": by_key})
        sim.restore(start.snapshot())
        if not by_key:
            getattr(sim.liquid, switch)(by_call)
        sim.stroke((0.3, 0.4, 0.5), (0.7, 0.4, 0.5), radius=0.1, strength=0.5)
        sim.advance(0.2)
        hashes.append(sim.state_hash())
    assert hashes[0] != hashes[1] == hashes[2]


def test_gauges_are_read_by_name_and_recorded_in_the_series():
    inlet = {"name": "inlet", "points": [[0, 1], [0, 3]], "type": "discharge", "value": 0.5}
    sim = runnel.Simulation(
        {
            "model": "shallow",
            "domain": {"size": [8, 4], "cells": [8, 4]},
            "boundary_lines": [inlet],
            "cross_sections": [{"points": [[4, 0], [4, 4]]}],
        }
    )
    sim.advance(10)
    request = sim.request.gauges()
    row, stored_volume = sim.measure(), sim["depth"][:, 4:].sum()
    sim.advance(1)
    gauges = request.result()
    assert list(gauges) == ["inlet", "cross_section_0"]
    assert gauges["inlet"].discharge == pytest.approx(0.5, rel=1e-5)
    assert gauges["cross_section_0"].volume == pytest.approx(stored_volume, rel=1e-5)
    assert row["inlet.volume"] == gauges["inlet"].volume == pytest.approx(5, rel=1e-5)

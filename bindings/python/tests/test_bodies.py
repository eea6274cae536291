import subprocess
from dataclasses import replace

import numpy as np
import pytest

import runnel

BALL = {"name": "ball", "shape": "circle", "center": [1.5, 0.5], "radius": 0.1, "density": 4}
RAFT_SHAPE = {"shape": "box", "length": 3, "beam": 2, "height": 1}
RAFT = RAFT_SHAPE | {"name": "raft", "center": [8, 4], "keel": 0, "density": 500}


def test_states_have_a_row_for_each_body(channel):
    sim = runnel.Simulation(channel)
    assert sim.flow.add_solid(BALL) == sim.body_index("ball") == 1
    request = sim.request.body_states()
    sim.advance(0.05)
    states = request.result()
    np.testing.assert_allclose(states.position, [[0.5, 0.5, 0], [1.5, 0.5, 0]], atol=1e-6)
    np.testing.assert_allclose(states.mass, [0, 4 * np.pi * 0.1**2], rtol=1e-3)
    assert states.orientation.tolist() == [[0, 0, 0, 1]] * 2
    assert sim.measure()["ball.velocity_y"] == sim.body_states().velocity[1, 1] < -0.1


def test_omitted_arrays_keep_their_values(channel):
    sim = runnel.Simulation(channel)
    sim.flow.add_solid(BALL | {"spin": 2})
    sim.set_body("ball", velocity=(0.5, 0))
    sim.set_bodies(["ball", 0], position=[[1.25, 0.5], [0.5, 0.6]])
    states = sim.body_states()
    np.testing.assert_allclose(states.position[:, :2], [[0.5, 0.6], [1.25, 0.5]], atol=1e-6)
    np.testing.assert_allclose([states.velocity[1, 0], states.spin[1, 2]], [0.5, 2], rtol=1e-6)
    sim.set_bodies(velocity=(0, 0.25, 0))
    np.testing.assert_allclose(sim.body_states().velocity[:, 1], 0.25, rtol=1e-6)
    assert sim.flow.motion("ball").offset == pytest.approx((-0.25, 0), abs=1e-6)


@pytest.mark.parametrize(
    ("bodies", "arrays", "message"),
    [
        (None, {"spin": [1, 2]}, r'"spin" has shape \(2,\), expected \(1, 3\) or \(3,\)'),
        (None, {"orientation": [0, 0, 0, 2]}, '"orientation" has length 2'),
        (None, {"position": [np.nan, 0]}, r'body "post", "position\[0\]" is nan'),
        (np.array([2**32]), {}, '"index" is 4294967296'),
        ([-1], {}, '"index" is -1'),
        (["pots"], {}, "expected one of: post"),
        ("post", {}, "expected a sequence"),
    ],
)
def test_invalid_update_names_its_cause(channel, bodies, arrays, message):
    with pytest.raises(runnel.InvalidError, match=message):
        runnel.Simulation(channel).set_bodies(bodies, **arrays)


def test_host_floats_a_light_raft(basin):
    sim = runnel.Simulation(basin, {"damping": 2})
    sim.shallow.add_hull(RAFT | {"density": 50, "ignores_contacts": True})
    states, dt = sim.body_states(), 1 / 60
    position, velocity = states.position.copy(), np.zeros((1, 3))
    for _ in range(240):
        sim.advance(dt)
        velocity += sim.body_states().impulse / states.mass + [0, 0, -9.81 * dt]
        position += dt * velocity
        sim.sync_bodies(
            dt, position=position, orientation=(0, 0, 0, 1), velocity=velocity, spin=(0, 0, 0)
        )
    assert sim.loads()[0].level - (position[0, 2] - 0.5) == pytest.approx(0.05, abs=0.01)


def test_edited_hull_stays_dynamic(basin):
    sim = runnel.Simulation(basin)
    sim.shallow.add_hull(RAFT | {"name": "first", "center": [3, 4]})
    assert sim.shallow.add_hull(RAFT) == 1
    sim.shallow.remove_hull("first")
    hull = sim.shallow.hull("raft")
    assert (hull.shape, sim.bodies) == ("box", ("raft",))
    sim.shallow.set_hull("raft", replace(hull, roll=0.1))
    assert sim.body_states().rotation[0, 0] == pytest.approx(0.1, abs=1e-6)
    sim.shallow.steer_hull("raft", thrust=2)
    sim.advance(0.5)
    states = sim.body_states()
    assert states.mass[0] == pytest.approx(3000)
    assert states.velocity[0, 0] > 0.3
    with pytest.raises(runnel.InvalidError, match="expected one of: half_ellipsoid, box"):
        sim.shallow.set_hull(0, replace(hull, shape="barge"))


def test_saved_scene_keeps_the_keys_of_a_dynamic_body(channel):
    ball = BALL | {"locked_axes": ["y", "rotation_z"], "spring": {"stiffness": 3}, "inertia": 0.01}
    runnel.save_scene("ball.yaml", channel, {"solids": [ball]})
    assert runnel.load_scene("ball.yaml")["solids"] == [ball]


def test_command_resumes_with_the_columns_of_an_added_body(basin):
    runnel.save_scene("basin.yaml", basin)
    sim = runnel.Simulation("basin.yaml")
    sim.shallow.add_hull(RAFT)
    sim.advance_to(0.25)
    sim.save_checkpoint("raft.rnl")
    command = ["runnel", "run", "basin.yaml", "--resume", "raft.rnl", "--out", "out", "--quiet"]
    subprocess.run(command, check=True)
    series = np.genfromtxt("out/series.csv", delimiter=",", names=True, deletechars="")
    assert series["raft.position_z"] == pytest.approx(sim.run()["raft.position_z"], rel=1e-8)

import subprocess
from pathlib import Path

import numpy as np
import pytest
from support import (
    build_command,
    compute_mesh_volume,
    find_reference_input,
    read_final_field,
    read_with_assimp,
    run,
    run_assimp,
    run_invalid,
    write_stl,
)

TORUS_VOLUME = 2 * np.pi**2 * 0.25 * 0.1**2


def triangulate_grid(points):
    a, b, c, d = points[:-1, :-1], points[1:, :-1], points[1:, 1:], points[:-1, 1:]
    return np.concatenate([np.stack(t, 2).reshape(-1, 3, 3) for t in ((a, b, c), (a, c, d))])


def make_torus():
    u, v = np.meshgrid(*[np.arange(65) % 64 * np.pi / 32] * 2)
    radius = 0.25 + 0.1 * np.cos(v)
    return triangulate_grid(np.stack([radius * np.cos(u), 0.1 * np.sin(v), radius * np.sin(u)], 2))


def make_hemisphere(radius):
    u, v = np.meshgrid(np.arange(49) % 48 * np.pi / 24, np.linspace(0, np.pi / 2, 13))
    return radius * triangulate_grid(
        np.stack([np.sin(v) * np.cos(u), -np.cos(v), np.sin(v) * np.sin(u)], 2)
    )


def make_liquid_scene(liquid, cells=40, **keys):
    domain = {"size": [1, 1, 1], "cells": [cells] * 3}
    return {"model": "liquid", "domain": domain, "initial": {"liquid": [liquid]}, **keys}


def make_mesh_shape(file, **keys):
    return {"shape": "file", "file": file, "center": [0.5, 0.5, 0.5], **keys}


def measure_seeded_volume(file, **keys):
    return run(make_liquid_scene(make_mesh_shape(file, **keys)))["volume"]


@pytest.mark.parametrize(
    ("name", "file_format"),
    [
        ("a.STL", "stl"),
        ("a.obj", "obj"),
        ("a.ply", "ply"),
        ("b.ply", "plyb"),
        ("a.gltf", "gltf2"),
        ("é b.glb", "glb2"),
    ],
)
def test_every_mesh_format_gives_same_shape(name, file_format):
    write_stl("torus.stl", make_torus())
    run_assimp("export", "torus.stl", name, "-f" + file_format)
    assert measure_seeded_volume(name) == pytest.approx(TORUS_VOLUME, rel=0.015)
    x, y, z = (read_final_field("position") - 0.5).T
    assert np.hypot(np.hypot(x, z) - 0.25, y).max() < 0.101


@pytest.mark.parametrize(
    "defect", ["inside out", "flipped", "holes", "both", "unwelded", "doubled"]
)
def test_mesh_repair_preserves_volume(defect):
    faces, generator = make_torus(), np.random.default_rng(2)
    original = measure_seeded_volume(write_stl("a.stl", faces))
    flipped = generator.random(len(faces)) < {"inside out": 1, "flipped": 0.5, "both": 0.3}.get(
        defect, 0
    )
    faces[flipped] = faces[flipped, ::-1]
    if defect in ("holes", "both"):
        faces = faces[generator.random(len(faces)) > 0.03]
    if defect == "unwelded":
        faces += generator.normal(0, 1e-5, faces.shape)
    if defect == "doubled":
        faces = np.concatenate([faces, faces[:, ::-1]])
    assert measure_seeded_volume(write_stl("a.stl", faces)) == pytest.approx(original, rel=0.005)


def test_mesh_components_form_unions_and_cavities():
    ball = np.concatenate([make_hemisphere(1), -make_hemisphere(1)[:, ::-1]])
    shell = np.concatenate([0.4 * ball, 0.25 * ball[:, ::-1]])
    assert measure_seeded_volume(write_stl("a.stl", shell)) == pytest.approx(
        abs(compute_mesh_volume(shell)), rel=0.01
    )
    pair = np.concatenate([0.3 * ball, 0.3 * ball + [0.3, 0, 0]])
    union = abs(compute_mesh_volume(0.3 * ball)) * (2 - 5 / 16)
    assert measure_seeded_volume(write_stl("a.stl", pair)) == pytest.approx(union, rel=0.01)


def test_mesh_is_scaled_then_rotated_then_translated():
    corners = np.array([[0, 0, 0], [400, 0, 0], [0, 200, 0], [0, 0, 300]])
    write_stl("a.stl", corners[[[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]]])
    transformed = {"shape": "file", "file": "a.stl", "scale": 0.001, "position": [0.5, 0.4, 0.5]}
    for keys, centroid in [
        ({}, [0.1, 0.05, 0.075]),
        ({"z_up": True}, [0.1, 0.075, -0.05]),
        ({"rotation": [0, 0, np.pi / 2], "scale": [0.001, 0.002, -0.001]}, [-0.1, 0.1, -0.075]),
    ]:
        run(make_liquid_scene(transformed | keys))
        assert read_final_field("position").mean(0) - [0.5, 0.4, 0.5] == pytest.approx(
            centroid, abs=0.004
        )
    assert "0.001 for millimetres" in run_invalid(make_liquid_scene(make_mesh_shape("a.stl")))


@pytest.mark.parametrize("wall_thickness", [0, 0.004])
def test_thin_mesh_does_not_leak(wall_thickness):
    faces = make_hemisphere(0.4)
    if wall_thickness:
        faces = np.concatenate([faces, make_hemisphere(0.4 + wall_thickness)[:, ::-1]])
    solid = {"shape": "file", "file": write_stl("a.stl", faces), "position": [0.5, 0.6, 0.5]}
    drop = {"shape": "sphere", "center": [0.5, 0.37, 0.5], "radius": 0.13}
    diagnostics = run(make_liquid_scene(drop, 24, solids=[solid], time={"end": 2}, damping=5))
    assert diagnostics["volume"] == pytest.approx(4 / 3 * np.pi * 0.13**3, rel=0.05)
    assert np.linalg.norm(read_final_field("position") - [0.5, 0.6, 0.5], axis=1).max() < 0.4
    assert diagnostics["center_y"] < 0.35


def test_thick_mesh_solid_keeps_volume():
    corners = 0.2 * np.array([[x, y, z] for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)])
    quads = np.array(
        [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
    )
    write_stl("a.stl", corners[np.concatenate([quads[:, :3], quads[:, [0, 2, 3]]])])
    water = {"shape": "box", "min": [0, 0, 0], "max": [1, 1, 1]}
    diagnostics = run(
        make_liquid_scene(water, solids=[make_mesh_shape("a.stl", rotation=[0.3, 0.5, 0.2])])
    )
    assert 1 - diagnostics["volume"] == pytest.approx(0.4**3, rel=0.02)


@pytest.mark.parametrize("file_format", ["stl", "stlb", "ply", "plyb", "glb2"])
def test_truncated_mesh_is_rejected_and_corrupt_mesh_does_not_crash(file_format):
    path = Path("a." + file_format[:3])
    run_assimp("export", write_stl("b.stl", make_hemisphere(0.4)), path, "-f" + file_format)
    original, generator = path.read_bytes(), np.random.default_rng(3)
    for size in (0, 40, len(original) // 3, len(original) - 100):
        path.write_bytes(original[:size])
        assert "truncated" in run_invalid(make_liquid_scene(make_mesh_shape(path.name)))
    for _ in range(6):
        corrupted = np.frombuffer(original, "u1").copy()
        corrupted[generator.integers(0, len(original), 20)] = generator.integers(48, 58, 20)
        path.write_bytes(corrupted.tobytes())
        assert subprocess.run(
            build_command(make_liquid_scene(make_mesh_shape(path.name), 8))
        ).returncode in (0, 2)


@pytest.mark.parametrize("file_format", ["stl", "obj", "ply"])
def test_text_mesh_line_endings_do_not_change_volume(file_format):
    path = Path("a." + file_format)
    run_assimp("export", write_stl("b.stl", make_torus()), path, "-f" + file_format)
    expected, text = measure_seeded_volume(path.name), path.read_text()
    text = text.upper() if file_format == "stl" else text
    for variant in (
        "\ufeff\n" + text.replace("\n", "\r\n"),
        text.replace("\n", "\r"),
        text.rstrip(),
    ):
        path.write_text(variant)
        assert measure_seeded_volume(path.name) == expected


def test_invalid_mesh_is_rejected_with_cause():
    assert "encloses no volume" in run_invalid(
        make_liquid_scene(make_mesh_shape(write_stl("a.stl", make_hemisphere(0.4))))
    )
    assert "finite" in run_invalid(
        make_liquid_scene(make_mesh_shape(write_stl("a.stl", make_hemisphere(np.nan))))
    )
    Path("a.obj").write_text("v 0 0 0\nv 1 0 0\nl 1 2\n")
    assert "no faces" in run_invalid(make_liquid_scene(make_mesh_shape("a.obj")))
    assert '"radius" does not apply' in run_invalid(
        make_liquid_scene(make_mesh_shape(write_stl("a.stl", make_torus()), radius=1))
    )


@pytest.mark.parametrize(
    ("name", "volume", "scale"),
    [
        ("moon_ascii.stl", 0.8887226, 0.3),
        ("plate_holes_binary.stl", 767362.1, [0.004, 0.003, 0.016]),
        ("cube_quads_negative.obj", 8, 0.25),
    ],
)
def test_reference_meshes_have_expected_volume(name, volume, scale):
    expected = volume * np.prod(np.broadcast_to(scale, 3))
    actual = run(
        make_liquid_scene(
            make_mesh_shape(
                find_reference_input("mesh/" + name), scale=scale, rotation=[0.02, 0.03, 0.05]
            ),
            80,
        )
    )["volume"]
    assert actual == pytest.approx(expected, rel=0.03)


@pytest.mark.parametrize("file_format", ["ply", "obj"])
def test_assimp_reads_exported_surface(file_format):
    run(
        make_liquid_scene(
            make_mesh_shape(write_stl("a.stl", make_torus())), output={"mesh": file_format}
        )
    )
    volume = compute_mesh_volume(read_with_assimp(f"out/meshes/surface_000000.{file_format}"))
    assert volume == pytest.approx(TORUS_VOLUME, rel=0.05)

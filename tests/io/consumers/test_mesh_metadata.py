"""Meshes at map coordinates, and what a glTF file adds to its vertices."""

import base64
import json
import struct
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from numpy.typing import NDArray
from support import read_final_field, run, run_invalid

CUBE = np.array([[x, y, z] for x in (0, 1) for y in (0, 1) for z in (0, 1)], float)
QUADS = np.array(
    [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
)
FACES = np.concatenate([QUADS[:, :3], QUADS[:, [0, 2, 3]]])
MAP_ORIGIN = np.array([500000.03, 0, 5200000.21])


def create_scene(file: str, **keys: Any) -> dict[str, Any]:
    liquid = [{"shape": "file", "file": file, **keys}]
    domain = {"size": [1, 1, 1], "cells": [20, 20, 20]}
    return {"model": "liquid", "domain": domain, "initial": {"liquid": liquid}}


def assert_box(file: str, low: list[float], high: list[float], **keys: Any) -> None:
    volume = run(create_scene(file, **keys))["volume"]
    assert volume == pytest.approx(np.prod(np.subtract(high, low)), rel=1e-3)
    assert read_final_field("position").mean(0) == pytest.approx(np.add(low, high) / 2, abs=1e-3)


def format_rows(prefix: str, rows: NDArray[Any]) -> str:
    return "".join(prefix + " ".join(map(str, row)) + "\n" for row in rows)


def encode_ply(vertices: NDArray[Any], encoding: str, scalar: str = "double") -> bytes:
    header = (
        f"ply\nformat {encoding} 1.0\nelement vertex 8\n"
        + "".join(f"property {scalar} {axis}\n" for axis in "xyz")
        + "element face 12\nproperty list uchar uchar vertex_indices\nend_header\n"
    )
    if encoding == "ascii":
        return (header + format_rows("", vertices) + format_rows("3 ", FACES)).encode()
    dtype = (">" if "big" in encoding else "<") + ("f8" if scalar == "double" else "f4")
    faces = np.insert(FACES, 0, 3, 1).astype("u1")
    return header.encode() + vertices.astype(dtype).tobytes() + faces.tobytes()


@pytest.mark.parametrize(
    "kind", ["obj", "stl", "ascii", "binary_little_endian", "binary_big_endian"]
)
def test_mesh_keeps_precision_at_map_coordinates(kind: str) -> None:
    vertices = MAP_ORIGIN + 0.1 + 0.7 * CUBE
    path = Path("a." + (kind if kind in ("obj", "stl") else "ply"))
    if kind == "obj":  # with a first vertex that no face uses
        path.write_text("v 0 0 0\n" + format_rows("v ", vertices) + format_rows("f ", FACES + 2))
    elif kind == "stl":
        facet = "facet normal 0 0 0\nouter loop\n{}endloop\nendfacet\n"
        facets = "".join(facet.format(format_rows("vertex ", vertices[face])) for face in FACES)
        path.write_text(f"solid a\n{facets}endsolid a\n")
    else:
        path.write_bytes(encode_ply(vertices, kind))
    assert_box(path.name, [0.1] * 3, [0.8] * 3, position=list(-MAP_ORIGIN))


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
@pytest.mark.parametrize("byte", b"\n\r \0")
def test_binary_ply_may_start_with_any_byte(byte: int, line_end: bytes) -> None:
    header, data = encode_ply(0.1 + 0.4 * CUBE, "binary_little_endian", "float").split(
        b"end_header\n"
    )
    header = (header + b"end_header\n").replace(b"\n", line_end)
    Path("a.ply").write_bytes(header + bytes([byte]) + data[1:])
    assert_box("a.ply", [0.1] * 3, [0.5] * 3)


def write_gltf(nodes: list[Any], roots: list[int], name: str = "a.gltf", **members: Any) -> str:
    """A cube from 0 to 0.2, with a morph target that doubles its x. Its half at x = 0 follows the
    first joint, and the other half the second. Both joints are bound at y = 1."""
    bind = np.eye(4, dtype="f4")
    bind[3, 1] = -1
    arrays = [
        (0.2 * CUBE.astype("f4"), "VEC3", 5126),
        (FACES.astype("u2").ravel(), "SCALAR", 5123),
        ((CUBE * [0.2, 0, 0]).astype("f4"), "VEC3", 5126),
        (np.outer(CUBE[:, 0], [1, 0, 0, 0]).astype("u1"), "VEC4", 5121),
        (np.tile(np.float32([1, 0, 0, 0]), (8, 1)), "VEC4", 5126),
        (np.stack([bind, bind]), "MAT4", 5126),
    ]
    data, views, accessors = b"", [], []
    for array, kind, component in arrays:
        accessors.append(
            {
                "bufferView": len(views),
                "componentType": component,
                "count": len(array),
                "type": kind,
            }
        )
        views.append({"buffer": 0, "byteOffset": len(data), "byteLength": array.nbytes})
        data += array.tobytes()
    attributes = {"POSITION": 0, "JOINTS_0": 3, "WEIGHTS_0": 4}
    mesh = {"primitives": [{"attributes": attributes, "indices": 1, "targets": [{"POSITION": 2}]}]}
    document = {
        "asset": {"version": "2.0", "generator": '\U0001f30a "\\'},
        "scene": 1,
        "scenes": [{"nodes": []}, {"nodes": roots}],
        "nodes": nodes,
        "meshes": [mesh | {"weights": [members.pop("weight", 0)]}],
        "buffers": [{"byteLength": len(data)}],
        "bufferViews": views,
        "accessors": accessors,
    } | members
    if name.endswith(".glb"):
        text = json.dumps(document).encode()
        text += b" " * (-len(text) % 4)
        chunks = (
            struct.pack("<I4s", len(text), b"JSON")
            + text
            + struct.pack("<I4s", len(data), b"BIN")
            + data
        )
        Path(name).write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks)
    else:
        uri = "data:application/octet-stream;base64," + base64.b64encode(data).decode()
        document["buffers"][0]["uri"] = uri
        Path(name).write_text(json.dumps(document, indent="\t"))
    return name


@pytest.mark.parametrize("name", ["a.gltf", "a.glb"])
def test_gltf_transforms_compose_in_double_precision(name: str) -> None:
    quarter_turn = [0, 0, np.sqrt(0.5), np.sqrt(0.5)]  # about z
    nodes = [
        {"mesh": 0, "scale": [2, 1, -1], "rotation": quarter_turn, "translation": [0.5, 0.1, 0.3]},
        {"children": [0], "matrix": [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, *MAP_ORIGIN, 1]},
    ]
    assert_box(
        write_gltf(nodes, [1], name), [0.3, 0.1, 0.1], [0.5, 0.5, 0.3], position=list(-MAP_ORIGIN)
    )


def test_gltf_morph_target_has_its_default_weight() -> None:
    node = {"mesh": 0, "translation": [0.1] * 3}
    assert_box(write_gltf([node], [0], weight=0.5), [0.1] * 3, [0.4, 0.3, 0.3])
    assert_box(write_gltf([node | {"weights": [1]}], [0], weight=0.5), [0.1] * 3, [0.5, 0.3, 0.3])


def test_gltf_skin_follows_its_joints_and_not_its_node() -> None:
    nodes = [
        {"mesh": 0, "skin": 0, "translation": [0.5, 0, 0]},
        {"translation": [0.1, 1.2, 0.3], "children": [2]},
        {"translation": [0.1, 0, 0]},
    ]
    skins = [{"joints": [1, 2], "inverseBindMatrices": 5}]
    assert_box(write_gltf(nodes, [0, 1], skins=skins), [0.1, 0.2, 0.3], [0.4, 0.4, 0.5])


def test_gltf_extension_is_rejected_only_if_it_changes_geometry() -> None:
    nodes = [{"mesh": 0, "translation": [0.1] * 3}]
    for member, extension in [
        ("extensionsUsed", "EXT_mesh_gpu_instancing"),
        ("extensionsRequired", "KHR_mesh_quantization"),
        ("extensionsRequired", "EXT_meshopt_compression"),
    ]:
        assert extension in run_invalid(
            create_scene(write_gltf(nodes, [0], **{member: [extension]}))
        )
    write_gltf(nodes, [0], extensionsRequired=["KHR_materials_unlit"], extensionsUsed=["EXT_other"])
    assert_box("a.gltf", [0.1] * 3, [0.3] * 3)

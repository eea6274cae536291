from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from PIL import Image
from support import SOURCE, find_reference_input, integrate, read_final_field, run, run_invalid

SELIG = (SOURCE / "examples/files/naca2412.dat").read_text()
POINTS = np.loadtxt(SELIG.splitlines()[1:])


def make_flow_scene(**shape):
    return {
        "model": "flow",
        "domain": {"size": [3, 1.5], "cells": [480, 240], "origin": [-0.5, -1]},
        "solids": [{"shape": "file", **shape}],
        "output": {"fields": ["solid"], "report": False},
    }


def rasterize_solid(**shape):
    run(make_flow_scene(**shape))
    return xr.load_dataset("out/fields.nc").solid[0]


def compute_area(fractions):
    return float(fractions.sum()) / 160**2


def format_rows(points, separator=" "):
    return "".join(f"{x:.7f}{separator}{y:.7f}\n" for x, y in points)


def test_aerofoil_has_chord_angle_and_position():
    Path("a.dat").write_text(SELIG)
    fractions = rasterize_solid(file="a.dat", chord=2, angle_of_attack=20, position=[0.1, 0.2])
    assert compute_area(fractions) == pytest.approx(4 * 0.6809 * 0.12, rel=0.01)
    centre = sum(
        k * float((fractions * fractions[axis]).sum() / fractions.sum())
        for k, axis in ((1, "x"), (1j, "y"))
    )
    assert centre == pytest.approx(
        0.1 + 0.2j + 2 * (0.418 + 0.0156j) * np.exp(-1j * np.radians(20)), abs=0.01
    )


@pytest.mark.parametrize(
    "text",
    [
        "NACA 2412\n 41. 41.\n\n" + format_rows(POINTS[40::-1]) + "\n" + format_rows(POINTS[40:]),
        format_rows(POINTS[40::-1]) + format_rows(POINTS[40:]),
        "\ufeff" + format_rows(POINTS[::-1], "\t").replace("\n", "\r\n"),
        "Profil;2412\nx;y\n" + format_rows(POINTS, ";").replace(".", ","),
        format_rows(POINTS, "  ").replace(".", ","),
        "NACA 2412\n# per cent\n" + format_rows(100 * POINTS, ", ") + "\nFrom the formulas\n",
        "y/c,x/c,note\n" + format_rows(POINTS[:, ::-1], ",").replace("\n", ",checked\n"),
    ],
    ids=[
        "lednicer",
        "no counts",
        "backwards",
        "semicolons",
        "decimal commas",
        "per cent",
        "y first",
    ],
)
def test_aerofoil_file_layout_does_not_change_shape(text):
    Path("a.dat").write_text(SELIG)
    Path("b.DAT").write_text(text)
    assert abs(rasterize_solid(file="b.DAT") - rasterize_solid(file="a.dat")).max() < 1e-4


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (format_rows(POINTS[:60]), "a.dat:60: the outline ends"),
        (format_rows(POINTS[:9]) + "0.5 oops\n" + format_rows(POINTS[9:]), "a.dat:10: invalid row"),
        (format_rows(POINTS[:9]) + "90 0.02\n" + format_rows(POINTS[9:]), "a.dat:10: x = 90"),
        (format_rows(POINTS) + format_rows(np.add(POINTS, [1, 0])), "second element"),
        ("NACA 2412\n", "has 0 points"),
        (
            format_rows(POINTS[:50]) + "0.15 (0.04)\n" + format_rows(POINTS[50:]),
            "a.dat:51: the point at x = 0.15",
        ),
    ],
    ids=["cut", "word", "typo", "two", "empty", "brackets"],
)
def test_malformed_aerofoil_is_rejected(text, cause):
    Path("a.dat").write_text(text)
    assert cause in run_invalid(make_flow_scene(file="a.dat"))


def test_reference_aerofoils_have_expected_area():
    def load_section(name):
        return rasterize_solid(file=find_reference_input(f"airfoil/{name}.dat"), chord=2)

    assert (load_section("sc2_0714_selig") == load_section("sc2_0714_lednicer")).all()
    assert compute_area(load_section("naca2412_annotated")) == pytest.approx(4 * 0.082, rel=0.02)
    x, y = np.loadtxt(find_reference_input("airfoil/e387_selig.dat"), skiprows=1).T
    assert compute_area(load_section("e387_selig")) == pytest.approx(-4 * integrate(y, x), rel=0.02)
    x, y = np.loadtxt(find_reference_input("airfoil/e850_lednicer.dat"), skiprows=2).T
    expected = integrate(y[:35], x[:35]) - integrate(y[35:], x[35:])
    assert compute_area(load_section("e850_lednicer")) == pytest.approx(4 * expected, rel=0.02)


def make_shallow_scene(**shape):
    scene = {"model": "shallow", "domain": {"size": [8, 4], "cells": [8, 4]}}
    return scene | {"initial": {"depth": 1}, "solids": [{"shape": "file", **shape}]}


def make_image():
    image = Image.new("RGB", (64, 32), "white")
    image.paste("black", (0, 0, 24, 8))  # the top left
    return image


@pytest.mark.parametrize(
    ("name", "mode"),
    [
        ("a.png", "1"),
        ("a.png", "P"),
        ("a.JPG", "RGB"),
        ("a.bmp", "RGB"),
        ("a.gif", "P"),
        ("a.tif", "L"),
    ],
)
def test_dark_pixels_are_solid(name, mode):
    make_image().convert(mode).save(name)
    run(make_shallow_scene(file=name))
    assert np.argwhere(read_final_field("depth") == 0).tolist() == [[3, 0], [3, 1], [3, 2]]
    assert run(make_shallow_scene(file=name, invert=True))["volume"] == 3


def test_image_mask_respects_alpha_and_exif_orientation():
    image = Image.new("RGBA", (8, 4))
    image.save("a.png")
    assert "covers no cell" in run_invalid(make_shallow_scene(file="a.png"))
    image.putpixel((1, 0), (0, 0, 0, 255))
    image.save("a.png")
    assert run(make_shallow_scene(file="a.png"))["volume"] == 31
    exif = Image.Exif()
    exif[0x0112] = 6
    make_image().rotate(90, expand=True).save("a.jpg", exif=exif)
    run(make_shallow_scene(file="a.jpg"))
    assert np.argwhere(read_final_field("depth") == 0).tolist() == [[3, 0], [3, 1], [3, 2]]


def test_image_sets_initial_dye():
    pixels = np.random.default_rng(1).integers(0, 256, (16, 24, 3), "u1")
    Image.fromarray(pixels).save("a.png")
    domain = {"size": [3, 2], "cells": [6, 4]}
    run({"model": "flow", "domain": domain, "dye": {"cells": [12, 8], "initial": "a.png"}})
    means = pixels[::-1].reshape(8, 2, 12, 2, 3).mean((1, 3)) / 255
    assert read_final_field("dye") == pytest.approx(np.moveaxis(means, 2, 0), abs=1e-6)

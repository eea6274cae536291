"""A file's temperatures take the scale of the scene's own."""

from pathlib import Path
from typing import Any

import numpy as np
import pytest
from support import run, run_invalid, write_raster

DOMAIN = {"size": [60, 40], "cells": [6, 4], "origin": [500000, 5200000]}


def make_table_scene(column: str, value: float, reference: float) -> dict[str, Any]:
    """The wall brings all of the fluid to its temperature."""
    Path("wall.csv").write_text(f"time,{column}\n0,{value}\n1,{value}\n", encoding="utf-8")
    return {
        "model": "flow",
        "domain": DOMAIN,
        "time": {"end": 100, "step": 1},
        "heat": {"reference": reference, "diffusivity": 1000},
        "boundary": {"x_min": {"type": "wall", "temperature": {"table": "wall.csv"}}},
    }


def make_raster_scene(unit: str, reference: float) -> dict[str, Any]:
    name = write_raster("start.tif", np.full((4, 6), 45.0), unit=unit)
    return {
        "model": "flow",
        "domain": DOMAIN,
        "heat": {"reference": reference},
        "initial": {"temperature": name},
    }


@pytest.mark.parametrize(
    ("column", "value", "reference", "expected"),
    [
        ("T (°C)", 45, 20, 45),
        ("temp_c", 45, -5, 45),
        ("T (K)", 90, 77, 90),
        ("T (°C)", 45, 293, 318.15),
    ],
)
def test_table_temperature_uses_scene_scale(
    column: str, value: float, reference: float, expected: float
) -> None:
    mean = run(make_table_scene(column, value, reference))["temperature_mean"]
    assert mean == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(("reference", "expected"), [(20, 45), (293, 318.15)])
def test_raster_temperature_uses_scene_scale(reference: float, expected: float) -> None:
    assert run(make_raster_scene("degC", reference))["temperature_mean"] == pytest.approx(expected)


def test_fahrenheit_requires_scene_in_kelvin() -> None:
    for column in ("T (°F)", "temp_f"):
        assert "is in Fahrenheit" in run_invalid(make_table_scene(column, 100, 68))
    assert "is in Fahrenheit" in run_invalid(make_raster_scene("degF", 68))

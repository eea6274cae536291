import os

import pytest

import runnel


@pytest.fixture(autouse=True)
def _use_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=["cpu", "gpu"])
def backend(request):
    if request.param == "gpu" and not runnel.adapters() and not os.environ.get("CI"):
        pytest.skip("there is no adapter")
    return request.param


@pytest.fixture
def eddies():
    return {
        "model": "flow",
        "boundary": "periodic",
        "domain": {"size": [2, 1], "cells": [32, 24]},
        "time": {"end": 1},
        "initial": {"stream": {"modes": [[1, 1], [2, -3]], "amplitude": 0.1}},
        "dye": {"cells": [64, 48]},
    }


@pytest.fixture
def channel():
    return {
        "model": "flow",
        "domain": {"size": [2, 1], "cells": [32, 16]},
        "time": {"end": 0.5},
        "fluid": {"kinematic_viscosity": 0.01},
        "boundary": {"x_min": {"type": "inflow", "velocity": [1, 0]}, "x_max": "open"},
        "solids": [{"name": "post", "shape": "circle", "center": [0.5, 0.5], "radius": 0.15}],
        "probes": [{"name": "wake", "at": [1.2, 0.4]}],
    }


@pytest.fixture
def basin():
    return {
        "model": "shallow",
        "domain": {"size": [16, 8], "cells": [64, 32]},
        "time": {"end": 0.5},
        "bed": -2,
        "initial": {"level": 0},
    }


@pytest.fixture
def tank():
    return {
        "model": "liquid",
        "domain": {"size": [1, 1, 1], "cells": [12, 12, 12]},
        "time": {"end": 0.1},
        "initial": {"liquid": [{"shape": "box", "min": [0, 0, 0], "max": [1, 0.5, 1]}]},
    }

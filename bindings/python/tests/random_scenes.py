"""Random valid scenes, from a seed, and their mirror images."""

import numpy as np

SIDES = ["x_min", "x_max", "y_min", "y_max", "z_min", "z_max"]


class RandomDomain:
    """Draws a domain of random scale and aspect ratio, and then points and shapes within it."""

    def __init__(self, seed, axes, max_cell_count, min_cell_count=4):
        self.rng = np.random.default_rng(seed)
        self.cells = np.array(
            [round(self.draw_log_uniform(min_cell_count, max_cell_count)) for _ in range(axes)]
        )
        spacing = self.draw_log_uniform(0.003, 3) * (
            self.rng.uniform(0.6, 1.6, axes) if self.draw_one_in(2) else 1
        )
        self.size = self.cells * spacing
        self.length, self.spacing = self.size.min(), (self.size / self.cells).min()
        self.domain = {"size": self.size, "cells": self.cells}

    def draw_one_in(self, count):
        return self.rng.integers(count) == 0

    def draw_choice(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def draw_log_uniform(self, low, high):
        return np.exp(self.rng.uniform(np.log(low), np.log(high)))

    def draw_signed(self, size, count=None):
        return size * self.rng.uniform(-1, 1, count)

    def draw_point(self):
        return self.size * self.rng.uniform(0, 1, len(self.size))

    def draw_list(self, max_count, draw_item):
        return [draw_item() for _ in range(self.rng.integers(max_count + 1))]

    def draw_shape(self, max_radius=0.25):
        centre, radius = self.draw_point(), self.length * self.rng.uniform(0.05, max_radius)
        kind = (
            self.draw_choice("circle", "box", "polygon")
            if len(centre) == 2
            else self.draw_choice("sphere", "box")
        )
        if kind == "box":
            half = radius * self.rng.uniform(0.2, 1, len(centre))
            return {"shape": kind, "min": centre - half, "max": centre + half}
        if kind == "polygon":
            angles = (np.arange(5) + self.rng.uniform(0, 0.9, 5)) * 2 * np.pi / 5
            corners = radius * self.rng.uniform(0.4, 1, 5) * [np.cos(angles), np.sin(angles)]
            return {"shape": kind, "points": centre + corners.T}
        return {"shape": kind, "center": centre, "radius": radius}


def draw_flow_boundaries(random, speed, axis):
    def draw_wall():
        return random.draw_choice(
            {"type": "slip"}, {"type": "wall", "velocity": tangent * random.draw_signed(speed)}
        )

    normal, tangent = np.eye(2)[axis], np.eye(2)[1 - axis]
    inflow = {
        "type": "inflow",
        "velocity": speed * normal,
        "profile": random.draw_choice("plug", "parabolic"),
    }
    pressure_boundary = {"type": "pressure", "value": random.draw_signed(speed**2 / 4)}
    periodic, outlet = {"type": "periodic"}, {"type": "open"}
    return random.draw_choice(
        (draw_wall(), draw_wall()), (draw_wall(), draw_wall()), (periodic, periodic),
        (inflow, outlet), (pressure_boundary, outlet), (draw_wall(), outlet),
    )  # fmt: skip


def draw_flow_scene(seed):
    random = RandomDomain(seed, 2, 200)
    speed = random.draw_log_uniform(0.01, 30)
    end = min(random.length, 12 * random.spacing) / speed
    sides = [*draw_flow_boundaries(random, speed, 0), *draw_flow_boundaries(random, speed, 1)]
    scene = {
        "model": "flow",
        "domain": random.domain,
        "time": {"end": end},
        "advection": random.draw_choice(
            "conservative", "conservative", "semi-lagrangian", "maccormack", "bfecc"
        ),
        "fluid": {
            "kinematic_viscosity": random.draw_choice(0, 1, 1)
            * speed
            * random.spacing
            * random.draw_log_uniform(0.01, 30)
        },
        "boundary": dict(zip(SIDES, sides, strict=False)),
        "gravity": random.draw_signed(10, 2),
        "solids": random.draw_list(3, random.draw_shape),
        "winds": [
            {
                "center": random.draw_point(),
                "radius": random.length / 4,
                "acceleration": random.draw_signed(speed / end, 2),
            }
        ],
    }
    for solid in scene["solids"]:
        if random.draw_one_in(4):
            solid |= {
                "velocity": random.draw_signed(speed / 8, 2),
                "spin": random.draw_signed(0.5 / end),
            }
    if random.draw_one_in(2):
        diffusivity = speed * random.spacing * random.draw_log_uniform(0.01, 10)
        scene["heat"] = {
            "diffusivity": diffusivity,
            "expansion": speed / end / 10,
            "reference": 300,
        }
        for part in sides + scene["solids"]:
            if part.get("type", "wall") in ("wall", "inflow") and random.draw_one_in(2):
                part["temperature"] = 300 + random.draw_signed(1)
    if random.draw_one_in(3):
        scene["dye"] = {"cells": random.rng.integers(4, 100, 2)}
        scene["tracers"] = [
            random.draw_shape() | {"count": 50, "diffusivity": speed * random.spacing}
        ]
    return scene


def draw_shallow_boundaries(random, depth, speed, axis):
    def draw_boundary():
        level = {"type": "level", "value": random.draw_signed(depth / 2)}
        discharge = {
            "type": "discharge",
            "value": random.draw_signed(depth * speed * random.size[1 - axis] / 4),
        }
        return random.draw_choice(
            {"type": "wall"}, {"type": "wall"}, {"type": "open"}, level, discharge
        )

    return (
        [{"type": "periodic"}] * 2 if random.draw_one_in(5) else [draw_boundary(), draw_boundary()]
    )


def draw_shallow_scene(seed):
    random = RandomDomain(seed, 2, 200)
    depth = random.spacing * random.draw_log_uniform(0.03, 10)
    speed = np.sqrt(9.81 * depth)
    end = 12 * random.spacing / speed
    y, x = np.indices(random.cells[::-1])
    waves = sum(
        np.sin(random.draw_signed(0.3) * x + random.draw_signed(0.3) * y + random.draw_signed(3))
        for _ in range(3)
    )
    bed = depth * (
        random.draw_choice(0, 0.5, 2) * waves
        + random.draw_choice(0, 0, 0.3) * random.draw_signed(1, x.shape)
        - 1
    )
    sides = [
        *draw_shallow_boundaries(random, depth, speed, 0),
        *draw_shallow_boundaries(random, depth, speed, 1),
    ]

    def draw_source():
        discharge = random.draw_signed(depth * random.length**2 / 20 / end)
        return {"center": random.draw_point(), "radius": random.length / 5, "discharge": discharge}

    return {
        "model": "shallow",
        "domain": random.domain,
        "time": {"end": end},
        "advection": random.draw_choice(
            "conservative", "conservative", "conservative", "semi-lagrangian"
        ),
        "boundary": dict(zip(SIDES, sides, strict=False)),
        "bed": bed,
        "initial": {
            "level": random.draw_choice(0, 0, -9 * depth),
            "patches": random.draw_list(
                2, lambda: random.draw_shape(0.6) | {"level": random.draw_signed(2 * depth)}
            ),
        },
        "solids": random.draw_list(3, random.draw_shape),
        "sources": random.draw_list(2, draw_source),
        "friction": {"manning": random.draw_choice(0, 0.01, 0.1)},
        "rain_mm_per_hour": random.draw_choice(0, 0, min(1e7, 3.6e5 * depth / end)),
        "foam": random.draw_one_in(3),
        "material": random.draw_one_in(3),
    }


def draw_liquid_scene(seed):
    random = RandomDomain(
        seed, 3, 32, min_cell_count=16 if seed % 2 else 4
    )  # 16 allows coarse cells
    speed = np.sqrt(9.81 * random.length)
    pool = {
        "shape": "box",
        "min": 0 * random.size,
        "max": random.size * random.rng.uniform(0.4, 1, 3),
    }
    return {
        "model": "liquid",
        "domain": random.domain,
        "time": {"end": 6 * random.spacing / speed},
        "boundary": {side: random.draw_choice("wall", "slip") for side in SIDES},
        "gravity": random.draw_signed(9.81, 3),
        "fluid": {
            "kinematic_viscosity": random.draw_choice(0, 0, 1)
            * speed
            * random.spacing
            * random.draw_log_uniform(0.01, 3)
        },
        "adaptive": random.draw_choice("on", "off"),
        "adaptivity": {"calm_speed": speed * random.draw_log_uniform(0.01, 0.3), "audit": True},
        "particles_per_cell": random.draw_choice(8, 8, 4, 11),
        "initial": {
            "liquid": [
                pool,
                *random.draw_list(
                    2, lambda: random.draw_shape() | {"velocity": random.draw_signed(speed, 3)}
                ),
            ]
        },
        "solids": random.draw_list(
            2,
            lambda: (
                random.draw_shape()
                | {"velocity": random.draw_choice(0, 1) * random.draw_signed(speed / 4, 3)}
            ),
        ),
    }


def transform_cells(values, symmetry):
    return {"x": values[:, ::-1], "y": values[::-1], "transpose": values.T}[symmetry]


def get_affine_map(scene, symmetry):
    """Returns the matrix and the offset that map a point to its image."""
    size = scene["domain"]["size"]
    matrix = np.eye(len(size), dtype=int)
    matrix[:2, :2] = {"x": [[-1, 0], [0, 1]], "y": [[1, 0], [0, -1]]}.get(
        symmetry, [[0, 1], [1, 0]]
    )
    return matrix, size * (matrix.diagonal() < 0)


def transform_scene(scene, symmetry):
    """Returns the scene mirrored along "x" or "y", or with both swapped by "transpose"."""
    matrix, shift = get_affine_map(scene, symmetry)
    order = {"x": [1, 0, 2, 3], "y": [0, 1, 3, 2], "transpose": [2, 3, 0, 1]}[symmetry]
    order = [*order, 4, 5][: 2 * len(shift)]
    transforms = {
        **dict.fromkeys(["center", "min", "max", "points"], lambda p: p @ matrix + shift),
        **dict.fromkeys(["velocity", "acceleration", "gravity"], lambda v: v @ matrix),
        **dict.fromkeys(["size", "cells"], lambda n: n @ abs(matrix)),
        "spin": np.negative,
        "bed": lambda bed: transform_cells(bed, symmetry),
        "boundary": lambda sides: {
            SIDES[k]: transform_node(sides[SIDES[n]]) for k, n in enumerate(order)
        },
    }

    def transform_node(node):
        if isinstance(node, list):
            return [transform_node(item) for item in node]
        if not isinstance(node, dict):
            return node
        transformed = {
            key: transforms.get(key, transform_node)(value) for key, value in node.items()
        }
        if "min" in transformed:
            transformed["min"], transformed["max"] = np.sort(
                [transformed["min"], transformed["max"]], 0
            )
        return transformed

    return transform_node(scene)

# A column of water collapses in a cubic tank: the liquid's benchmark.
model: liquid
domain: {size: [1, 1, 1], cells: [64, 64, 64]}
time: {end: 1, step: 0.008333333333333333}  # 120 steps
boundary: {x_min: slip, x_max: slip, y_min: slip, y_max: slip, z_min: slip, z_max: slip}

initial:
  liquid:
    - {shape: box, min: [0, 0, 0], max: [0.4, 0.6, 1]}
particles_per_cell: 8
adaptive: off  # keep every particle, like the baseline solvers
pressure: {tolerance: 1e-3}

output: {every: 0.25, images: [liquid]}

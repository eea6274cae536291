# Water at rest around a submerged ball: the pressure is hydrostatic, and the ball's load is buoyancy.
model: liquid
domain: {size: [1.2, 0.8, 0.8], cells: [48, 32, 32]}
time: {end: 2, step: 0.008333333333333333}

initial:
  liquid:
    - {shape: box, min: [0, 0, 0], max: [1.2, 0.5, 0.8]}
solids:
  - {name: ball, shape: sphere, center: [0.6, 0.24, 0.4], radius: 0.16}

probes:
  - {name: floor, at: [0.2, 0, 0.4]}  # 4905 Pa, at a depth of 0.5 m
output: {every: 1, series_every: 0.1, images: [liquid]}

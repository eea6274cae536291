# A reservoir bursts through a gap in its dam and floods the buildings below.
model: shallow
domain: {size: [200, 100], cells: [512, 256]}
time: {end: 18}

terrain: {slope: [-0.005, 0]}
initial:
  patches:
    - {shape: box, min: [0, 0], max: [60, 100], level: 6}
friction: {manning: 0.02}
boundary: {x_max: open}

solids:
  - {shape: box, min: [58, 0], max: [62, 38]}
  - {shape: box, min: [58, 62], max: [62, 100]}
  - {shape: polygon, points: [[100, 50], [106, 44], [112, 50], [106, 56]]}
  - {shape: box, min: [124, 22], max: [134, 34]}
  - {shape: box, min: [132, 62], max: [140, 76]}
  - {shape: circle, center: [160, 46], radius: 5}

foam: {decay: 2}
arrival_depth: 0.05
output: {every: 3, images: [water]}  # also: depth, speed, max_depth, arrival_time

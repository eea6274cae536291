# A water drop of 4 mm lands on a water-repellent floor, between two beads. It spreads into a disc,
# takes up the nearer bead, recoils and bounces.
model: liquid
domain: {size: [0.016, 0.012, 0.016], cells: [64, 48, 64]}
time: {end: 0.08}
fluid: {surface_tension: 0.0728, contact_angle: 130}

initial:
  liquid:
    - {shape: sphere, center: [0.008, 0.007, 0.008], radius: 0.002, velocity: [0, -0.3, 0]}
    - {shape: sphere, center: [0.0118, 0.0006, 0.009], radius: 0.001}
    - {shape: sphere, center: [0.003, 0.0005, 0.012], radius: 0.0008}

camera: {position: [0.014, 0.01, 0.028], target: [0.008, 0.003, 0.008]}
probes:
  - {name: middle, at: [0.008, 0, 0.008]}
output: {every: 0.004, series_every: 0.001, images: [liquid]}

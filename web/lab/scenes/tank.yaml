# A tank with a ball, an inlet, and a drain above the water level.
model: liquid
domain: {size: [1.4, 0.9, 0.7], cells: [28, 18, 14]}
time: {step: 1/60, end: 10}
gravity: 9.81
damping: 0.1
initial:
  liquid:
    - {shape: box, min: [0, 0, 0], max: [1.4, 0.5, 0.7]}
solids:
  - {name: ball, shape: sphere, center: [0.95, 0.52, 0.35], radius: 0.15}
inlets:
  - {center: [0.08, 0.78, 0.35], radius: 0.055, velocity: [1, 0.3, 0]}
drains:
  - {shape: box, min: [1.32, 0.54, 0], max: [1.4, 0.9, 0.7]}
adaptive: on
adaptivity: {calm_speed: 0.1}
particle_capacity: 60000
pressure: {tolerance: 1e-3}
foam: {count: 6000, lifetime: 1}
camera: {position: [1.35, 1.5, 2.4], target: [0.72, 0.39, 0.35], field_of_view: 35}
output: {images: [liquid]}

# Plane Poiseuille flow: olive oil between two plates, driven by a pressure difference.
model: flow
domain: {size: [0.176, 0.088], cells: [176, 88]}
time: {step: 1/60, end: 30}
advection: bfecc
fluid: {kinematic_viscosity: 9e-5, density: 920}
boundary:
  x_min: {type: pressure, value: 1.5}
  x_max: {type: pressure, value: 0}
tracers:
  - {shape: box, min: [0.002, 0], max: [0.003, 0.088], count: 900, lifetime: 3}
pressure: {tolerance: 1e-3}
output: {images: [speed], ranges: {speed: 0.13}}

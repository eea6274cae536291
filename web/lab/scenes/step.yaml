# Flow over a backward-facing step, with a recirculation zone behind it.
model: flow
domain: {size: [0.176, 0.088], cells: [192, 96]}
time: {step: 1/120, end: 30}
advection: bfecc
fluid: {kinematic_viscosity: 2e-5, density: 1000}
boundary:
  x_min: {type: inflow, velocity: [0.07, 0], profile: parabolic}
  x_max: open
solids:
  - {name: step, shape: box, min: [0, 0], max: [0.033, 0.0275]}
tracers:
  - {shape: box, min: [0, 0.028], max: [0.002, 0.088], count: 700, lifetime: 5}
  - {shape: box, min: [0.034, 0], max: [0.09, 0.02], count: 250, diffusivity: 1e-8, lifetime: 20}
pressure: {tolerance: 1e-3}
output: {images: [speed], ranges: {speed: 0.13}}

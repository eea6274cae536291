# Vortex shedding behind a cylinder (a von Karman street), with oscillating lift.
model: flow
domain: {size: [0.176, 0.088], cells: [192, 96]}
time: {step: 1/120, end: 30}
advection: bfecc
fluid: {kinematic_viscosity: 5e-6, density: 1000}
boundary:
  x_min: {type: inflow, velocity: [0.06, 0]}
  x_max: open
  y_min: slip
  y_max: slip
initial: # a perturbation that starts the shedding early
  stream: {modes: [[2, 1]], amplitude: 3e-4}
solids:
  - {name: cylinder, shape: circle, center: [0.036, 0.044], radius: 0.007}
tracers:
  - {shape: box, min: [0, 0.034], max: [0.002, 0.054], count: 700, lifetime: 4}
pressure: {tolerance: 1e-3}
output: {images: [vorticity]}

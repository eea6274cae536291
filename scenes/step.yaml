# Flow over a backward-facing step, with a recirculation zone behind it.
# The Reynolds number is 200, based on the step's height and the mean inflow.
model: flow
domain: {size: [16, 2], cells: [512, 64]}
time: {end: 120}
fluid: {kinematic_viscosity: 0.005}
boundary:
  x_min: {type: inflow, velocity: [1, 0], profile: parabolic} # over the unblocked part of the side
  x_max: open
solids:
  - {name: step, shape: box, min: [0, 0], max: [2, 1]}
tracers:
  - {shape: box, min: [0, 1], max: [0.1, 2], count: 1500, lifetime: 20}
  - {shape: box, min: [2, 0], max: [6, 0.9], count: 500, diffusivity: 1.0e-5}
probes:
  - {name: eddy, at: [5, 0.2]}
output: {every: 20, series_every: 1, images: [speed, u], colour_bar: true}

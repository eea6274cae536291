# A heater and a cold window drive convection in a room. Tracers show the dust.
# The viscosity is 40 times that of air, so that this grid resolves the plume.
model: flow
domain: {size: [4, 2], cells: [256, 128]}
time: {end: 60}
fluid: {kinematic_viscosity: 6.0e-4, density: 1.2}
heat: {diffusivity: 8.4e-4, expansion: 0.0034, reference: 20, capacity: 1005}
boundary:
  x_max: {type: wall, temperature: 10}
solids:
  - {name: heater, shape: box, min: [0.9, 0.1], max: [1.3, 0.3], temperature: 45}
  - {name: table, shape: box, min: [2.2, 0.7], max: [3.2, 0.76]}
tracers:
  - {shape: box, min: [0, 0], max: [4, 2], count: 1200, settling: 0.002, diffusivity: 1.0e-5}
probes:
  - {name: head, at: [2, 1.7]}
output:
  every: 10
  series_every: 0.5
  images: [temperature, speed]
  ranges: {temperature: 10}
  colour_bar: true

# Natural convection between a heater and a cold wall, with dust tracers.
model: flow
domain: {size: [2, 1], cells: [192, 96]}
time: {step: 1/60, end: 60}
advection: bfecc
gravity: 9.81
fluid: {kinematic_viscosity: 2e-4, density: 1.2}
heat: {diffusivity: 2.8e-4, expansion: 0.0034, reference: 20, capacity: 1005}
boundary:
  x_max: {type: wall, temperature: 5}
solids:
  - {name: heater, shape: box, min: [0.45, 0.06], max: [0.65, 0.15], temperature: 70}
  - {name: shelf, shape: box, min: [1.15, 0.42], max: [1.6, 0.455]}
tracers:
  - {shape: box, min: [0, 0], max: [2, 1], count: 600, settling: 0.002, diffusivity: 1e-5}
pressure: {tolerance: 1e-3}
output: {images: [temperature], ranges: {temperature: 20}}

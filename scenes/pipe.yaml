# Water between two plates, driven by a pressure difference.
# The flow converges to the Poiseuille profile. For the pressure difference dp, flow_x_min converges to
# dp height^3 / (12 density viscosity length) = 1.667e-4 m2/s.
model: flow
domain: {size: [0.04, 0.01], cells: [176, 44]}
time: {end: 80}
fluid: {kinematic_viscosity: 1.0e-6, density: 1000}
boundary:
  x_min: {type: pressure, value: 0.08}
  x_max: {type: pressure, value: 0}
tracers: # a line of tracers, which deforms into the velocity profile
  - {shape: box, min: [0.002, 0], max: [0.0022, 0.01], count: 1500, lifetime: 1.2}
probes:
  - {name: axis, at: [0.02, 0.005]}
output: {every: 10, series_every: 1, images: [speed, pressure], colour_bar: true}

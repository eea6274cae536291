# The lid-driven cavity at Reynolds number 1000.
# Botella and Peyret report -0.3886, 0.3769 and -0.5271 for the three probes' u, v and v.
model: flow
domain: {size: [1, 1], cells: [128, 128]}
time: {end: 60}
fluid: {kinematic_viscosity: 0.001}
boundary:
  y_max: {type: wall, velocity: [1, 0]}
probes:
  - {name: u_min, at: [0.5, 0.1717]}
  - {name: v_max, at: [0.1578, 0.5]}
  - {name: v_min, at: [0.9092, 0.5]}
output:
  every: 20
  series_every: 1
  images: [speed, vorticity]
  ranges: {vorticity: 8}
  colour_bar: true

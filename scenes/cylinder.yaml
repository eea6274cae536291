# A vortex street at Reynolds number 100: the benchmark 2D-2 of Schaefer and Turek.
# The drag coefficient is 20 x cylinder.force_x, and the lift coefficient 20 x cylinder.force_y.
# The peak drag is within 1%. --set 'domain.cells=[440, 82]' is 8 times as fast, and 4.9% too high.
model: flow
domain: {size: [2.2, 0.41], cells: [880, 164]}
time: {end: 8}
fluid: {kinematic_viscosity: 0.001}
boundary:
  x_min: {type: inflow, velocity: [1, 0], profile: parabolic}
  x_max: open
solids:
  - {name: cylinder, shape: circle, center: [0.2, 0.2], radius: 0.05}
probes:
  - {name: front, at: [0.15, 0.2]}
  - {name: back, at: [0.25, 0.2]}
  - {name: wake, at: [0.5, 0.2]}
output:
  every: 1
  series_every: 0.005
  images: [vorticity, pressure]
  ranges: {vorticity: 40}
  colour_bar: true

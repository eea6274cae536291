# A cylinder 1% denser than water falls and sheds vortices: the case of Namkoong, Yoo and Choi (2008).
# Its terminal speed is 0.025 m/s, a Reynolds number of 156. A slight spin starts the shedding early.
model: flow
domain: {size: [0.08, 0.2], cells: [256, 640]}
time: {end: 6}
fluid: {kinematic_viscosity: 8e-7, density: 996}
boundary: open
solids:
  - {name: cylinder, shape: circle, center: [0.04, 0.18], radius: 0.0025, density: 1005.96, spin: 2}
output:
  every: 0.5
  series_every: 0.02
  images: [vorticity]
  ranges: {vorticity: 12}
  colour_bar: true

# The lift of a NACA 2412 at 4 degrees and Re 1000. With density, speed and chord all 1, the lift
# coefficient is twice wing.force_y.
model: flow
domain: {size: [8, 5], cells: [512, 320], origin: [-2.5, -2.5]}
time: {end: 10}
fluid: {kinematic_viscosity: 0.001}
initial: {u: 1}
boundary: {x_min: {type: inflow, velocity: [1, 0]}, x_max: open, y_min: slip, y_max: slip}
solids:
  - {name: wing, shape: file, file: naca2412.dat, chord: 1, angle_of_attack: 4, position: [0, 0]}
output: {series_every: 0.1, images: [speed]}

# A gust strips a tree of its leaves.
model: flow
seed: 00000000000eaf00
domain: {size: [24, 12], cells: [176, 88]}
time: {end: 9, step: 0.02}
advection: bfecc
fluid: {kinematic_viscosity: 0.01}
boundary:
  x_min: {type: inflow, velocity: [1.5, 0]}
  x_max: open
  y_max: slip
solids:
  - name: trunk
    shape: polygon
    points: [[7.6, 0], [8.4, 0], [8.2, 3], [9.4, 4.9], [9.3, 5], [8.1, 3.7], [8.05, 6], [7.95, 6],
             [7.85, 3.9], [6.7, 5.2], [6.6, 5.1], [7.8, 3.1]]
winds:
  - center: [4, 5]
    radius: 2.5
    acceleration: {table: [[2, 0, 0], [3, 8, 0], [6, 8, 0], [7, 0, 0]]} # time, then x and y
leaves: # each detaches once the speed has exceeded about `grip` for `hold` seconds
  - {shape: circle, center: [8, 5.2], radius: 2.1, count: 900, grip: 5.5, hold: 0.3,
     settling: 1.2, flutter: 1.0}
output: {every: 1, images: [speed], ranges: {speed: 10}, colour_bar: true}

# A tree in a breeze. A strong gust detaches its leaves.
model: flow
seed: 00000000000eaf00
domain: {size: [24, 12], cells: [192, 96]}
time: {step: 1/60, end: 30}
advection: bfecc
fluid: {kinematic_viscosity: 0.01, density: 1.2}
boundary:
  x_min: {type: inflow, velocity: [2, 0]}
  x_max: open
  y_max: slip
solids:
  - name: tree
    shape: polygon
    points: [[7.6, 0], [8.4, 0], [8.2, 3], [9.4, 4.9], [9.3, 5], [8.1, 3.7], [8.05, 6], [7.95, 6], [7.85, 3.9], [6.7, 5.2], [6.6, 5.1], [7.8, 3.1]]
winds:
  - {name: gust, center: [4, 5], radius: 2.5, acceleration: [2, 0]}
leaves: # a leaf detaches after the wind has exceeded its `grip` for `hold` seconds
  - {shape: circle, center: [8, 5.2], radius: 2.1, count: 1200, grip: 7, hold: 0.3, settling: 1.2, flutter: 1}
tracers:
  - {shape: box, min: [0, 0], max: [0.2, 12], count: 250, lifetime: 12}
pressure: {tolerance: 1e-3}
output: {images: [speed], ranges: {speed: 10}}

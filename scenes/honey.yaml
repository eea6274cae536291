# A thread of thick honey falls onto the floor, buckles, and piles up in coils.
model: liquid
domain: {size: [0.072, 0.12, 0.072], cells: [42, 70, 42]}
time: {end: 2}
fluid: {kinematic_viscosity: 0.04, density: 1400, color: [0.98, 0.52, 0.08]}

inlets:
  - {center: [0.036, 0.115, 0.036], radius: 0.004, velocity: [0, -0.15, 0]}

camera: {position: [0.09, 0.09, 0.19], target: [0.036, 0.04, 0.036]}
output: {every: 0.25, series_every: 0.05, images: [liquid]}

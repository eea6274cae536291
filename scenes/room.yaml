# A jet pours into a flooded room, and foam spreads among the furniture. About 100,000 particles.
model: liquid
domain: {size: [12, 3.04, 13.92], cells: [75, 19, 87]}  # cells of 16 cm
time: {end: 4, step: 0.008333333333333333}              # two steps per frame, at 60 frames per second

initial:
  liquid:
    - {shape: box, min: [0, 0, 0], max: [12, 0.32, 13.92]}
inlets:
  - {center: [0.5, 2.2, 7], radius: 0.32, velocity: [5.5, 0.5, 0]}
solids:
  - {name: ball, shape: sphere, center: [6.4, 0.55, 8.2], radius: 0.75}
  - {name: crate, shape: box, min: [8, 0, 4], max: [9.6, 1.1, 5.6], rotation: [0, 0.5, 0]}
  - {name: pillar, shape: box, min: [3.2, 0, 2.4], max: [4.16, 3.04, 3.36]}

foam: {count: 32768, lifetime: 2}
camera: {position: [10.5, 6.4, 17.5], target: [4.9, 0.5, 6.6], field_of_view: 35}
output: {every: 1, series_every: 0.1, images: [liquid]}

# Waves and a towed ball at the top of a deep tank, most of which is calm: the adaptive benchmark.
model: liquid
domain: {size: [4, 4, 4], cells: [128, 128, 128]}
time: {end: 2, step: 0.008333333333333333}  # 240 steps

initial:
  liquid:
    - {shape: box, min: [0, 0, 0], max: [4, 3, 4]}
    - {shape: sphere, center: [2.9, 0.2, 1.1], radius: 3}  # its cap is a swell 0.2 m high
solids:
  - name: ball
    shape: sphere
    center: [0.7, 2.9, 2.6]
    radius: 0.3
    velocity: {table: [[0, 0, 0, 0], [0.4, 1.3, 0, 0]]}  # [time, x, y, z]

output: {every: 0.5, series_every: 0.05, images: [liquid, resolution]}

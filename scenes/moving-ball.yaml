# A half-submerged ball is towed along a tank and back, with a bow wave and a wake.
model: liquid
domain: {size: [2.4, 0.7, 1], cells: [96, 28, 40]}
time: {end: 4}

initial:
  liquid:
    - {shape: box, min: [0, 0, 0], max: [2.4, 0.3, 1]}
solids:
  - name: ball
    shape: sphere
    center: [0.4, 0.3, 0.5]
    radius: 0.17
    velocity:  # [time, x, y, z]
      table: [[0, 0, 0, 0], [0.4, 1.1, 0, 0], [1.4, 1.1, 0, 0], [2.2, -1.1, 0, 0],
              [3.2, -1.1, 0, 0], [3.6, 0, 0, 0]]

foam: {count: 20000, lifetime: 1}
output: {every: 0.5, series_every: 0.05, images: [liquid]}

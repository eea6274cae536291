# A bottle tips and pours water into a glass, and the water comes to rest.
model: liquid
domain: {size: [0.316, 0.34, 0.12], cells: [79, 85, 30]}
time: {end: 7}
damping: 1  # 1/s: stands for the friction of boundary layers that are far thinner than a cell

initial:
  liquid:
    - {shape: revolution, center: [0.14, 0.012, 0.06], points: [[0, 0], [0.036, 0], [0.036, 0.085], [0, 0.085]]}
solids:
  - name: bottle
    shape: revolution
    center: [0.14, 0.012, 0.06]
    points: [[0, 0], [0.03, 0], [0.036, 0.006], [0.036, 0.095], [0.032, 0.112], [0.019, 0.135],
             [0.018, 0.17]]  # [radius, height]
    thickness: 0.008
    pivot: [0.14, 0.182, 0.06]  # the mouth
    spin:  # [time, x, y, z]
      table: [[0, 0, 0, 0], [0.3, 0, 0, -1.5], [0.9, 0, 0, -1.5], [1.2, 0, 0, -0.45], [2.8, 0, 0, -0.45], [3.1, 0, 0, 0]]
    velocity:
      table: [[0, 0, 0, 0], [0.6, 0.133, 0, 0], [1.2, 0, 0, 0]]
    material: glass
    color: [0.62, 0.86, 0.66]
  - name: glass
    shape: revolution
    center: [0.245, 0.004, 0.06]
    points: [[0, 0], [0.036, 0], [0.04, 0.004], [0.052, 0.12]]
    thickness: 0.008
    material: glass

camera: {position: [0.1, 0.28, 0.68], target: [0.16, 0.16, 0.06], field_of_view: 34}
output: {every: 0.25, series_every: 0.05, images: [liquid]}

# Crates drop into a pool. The light ones tumble and float, each at its own draft, and the heavy one sinks.
model: liquid
domain: {size: [2.52, 1.88, 1.88], cells: [63, 47, 47]}  # cells of 4 cm
time: {end: 6}

initial:
  liquid:
    - {shape: box, min: [0, 0, 0], max: [2.52, 0.6, 1.88]}
solids:  # densities in kg/m3
  - {name: foam, shape: box, min: [0.3, 0.85, 1.1], max: [0.74, 1.09, 1.5], rotation: [0.3, 0.4, 0.5],
     density: 100, color: [0.85, 0.82, 0.72]}
  - {name: pine, shape: box, min: [1.05, 0.95, 0.7], max: [1.45, 1.35, 1.1], rotation: [0.5, 0.2, -0.4],
     density: 450, spin: [1, 0, -3], color: [0.85, 0.5, 0.1]}
  - {name: oak, shape: box, min: [1.8, 0.8, 1.1], max: [2.16, 1.16, 1.46], rotation: [-0.4, 0.6, 0.2],
     density: 750, velocity: [-0.5, 0, 0], color: [0.75, 0.12, 0.05]}
  - {name: plank, shape: box, min: [0.35, 1.3, 0.3], max: [1.15, 1.46, 0.58], rotation: [0.2, -0.3, 0.7],
     density: 300, spin: [2, 0, 0], color: [0.15, 0.5, 0.14]}
  - {name: concrete, shape: box, min: [1.7, 1.35, 0.35], max: [2, 1.65, 0.65], rotation: [0.6, 0, 0.5],
     density: 2300, color: [0.2, 0.2, 0.23]}

camera: {position: [2.5, 2.3, 4.7], target: [1.26, 0.68, 0.94], field_of_view: 34}
output: {every: 0.25, series_every: 0.05, images: [liquid]}

# Water poured into a bowl until it runs over.
model: liquid
domain: {size: [0.48, 0.24, 0.48], cells: [48, 24, 48]}
time: {end: 2}
solids:
  - {name: bowl, shape: file, file: bowl.stl, scale: 0.001, z_up: true, position: [0.24, 0, 0.24]}
inlets:
  - {center: [0.22, 0.17, 0.24], radius: 0.03, velocity: [0.1, -0.5, 0]}
output: {every: 1/24, mesh: ply, particles: true}

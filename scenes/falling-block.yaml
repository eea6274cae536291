# A block of water falls into a pool, and throws up a crown and then a jet.
model: liquid
domain: {size: [1.6, 1.2, 1.6], cells: [64, 48, 64]}
time: {end: 2}

initial:
  liquid:
    - {shape: box, min: [0, 0, 0], max: [1.6, 0.2, 1.6]}
    - {shape: box, min: [0.6, 0.7, 0.6], max: [1, 1.1, 1]}

foam: {count: 30000, lifetime: 1}
probes:
  - {name: middle, at: [0.8, 0, 0.8]}
output: {every: 0.25, series_every: 0.05, images: [liquid]}

# A flash flood runs down a street. It lifts parked cars and containers, and carries debris.
model: shallow
seed: "00000000000deb15"
domain: {size: [128, 64], cells: [256, 128]}
time: {end: 60}

bed: 0
terrain: {slope: [-0.004, 0], hills: 0.06, hill_size: 25}
friction: {manning: 0.025}

boundary:
  x_min:
    type: discharge
    value: {table: [[0, 0], [6, 130], [35, 130], [60, 15]]}  # [time, m3/s]
  x_max: open

solids:
  - {shape: box, min: [24, 42], max: [44, 58]}
  - {shape: box, min: [52, 41], max: [68, 60]}
  - {shape: box, min: [78, 42], max: [100, 56]}
  - {shape: box, min: [26, 5], max: [48, 22]}
  - {shape: box, min: [57, 7], max: [74, 23]}
  - {shape: polygon, points: [[92, 8], [110, 6], [112, 20], [95, 23]]}
  - {name: fountain, shape: circle, center: [84, 31], radius: 2.5}
  - {name: kiosk, shape: box, min: [104, 33], max: [108, 38]}

# A car of 1,400 kg floats in 0.18 m of water, and an empty container of 2,300 kg in 0.16 m.
hulls:
  - {name: car, shape: box, center: [30, 25], keel: 0, length: 4.4, beam: 1.8, height: 1.4, mass: 1400}
  - {shape: box, center: [37, 25], keel: -0.05, length: 4.4, beam: 1.8, height: 1.4, mass: 1400}
  - {shape: box, center: [44, 25], keel: -0.1, length: 4.4, beam: 1.8, height: 1.4, mass: 1700}
  - {shape: box, center: [33, 39], keel: -0.05, length: 4.4, beam: 1.8, height: 1.4, mass: 1200}
  - {shape: box, center: [58, 38], keel: -0.15, length: 4.4, beam: 1.8, height: 1.4, mass: 1400}
  - {name: van, shape: box, center: [65, 26], keel: -0.2, length: 5.5, beam: 2, height: 2.2, mass: 2800}
  - {name: container, shape: box, center: [14, 35], keel: 0, length: 6.1, beam: 2.4, height: 2.6,
     heading: 1.2, mass: 2300}
  - {shape: box, center: [16, 49], keel: 0, length: 6.1, beam: 2.4, height: 2.6, heading: 0.3, mass: 5000}
  - {shape: box, center: [15, 20], keel: 0, length: 12.2, beam: 2.4, height: 2.6, heading: 2, mass: 9000}
  - {name: laden, shape: box, center: [49, 33], keel: -0.1, length: 6.1, beam: 2.4, height: 2.6,
     heading: 0.5, mass: 28000}
  - {name: dinghy, center: [8, 29], keel: 0.05, length: 4.5, beam: 1.8, height: 0.7, mass: 300}

debris:
  - {name: timber, shape: box, min: [4, 4], max: [20, 60], count: 2500, draft: 0.12,
     response_time: 1, diffusivity: 0.05}
  - {name: litter, shape: box, min: [2, 24], max: [8, 40], count: 1500, draft: 0.02,
     release_time: 25, diffusivity: 0.05}

foam: {decay: 0.8}
output: {every: 10, series_every: 0.25, images: [water]}

# A harbour: swell runs in past rocks and a breakwater, and a boat circles inside.
model: shallow
seed: "00000000000ba5e5"
domain: {size: [96, 64], cells: [384, 256]}
time: {end: 24}

bed: -4.6
terrain: {slope: [0.058, 0], hills: 0.7, hill_size: 22}
initial: {level: 0}
friction: {manning: 0.02}

boundary:
  x_min:
    type: level
    value:  # [time, level]: a swell with a period of 4 s
      table: [[0, 0], [1, 0.4], [3, -0.4], [5, 0.4], [7, -0.4], [9, 0.4], [11, -0.4], [13, 0.4],
              [15, -0.4], [17, 0.4], [19, -0.4], [21, 0.4], [23, -0.4], [24, 0]]

solids:
  - {name: breakwater, shape: polygon, points: [[30, -1], [33, -1], [35, 22], [33.5, 27], [31.5, 22]]}
  - {shape: circle, center: [20, 44], radius: 3}
  - {shape: circle, center: [33, 53], radius: 2.2}
  - {shape: circle, center: [38, 40], radius: 1.6}

hulls:
  - {name: boat, center: [52, 10], keel: -0.45, length: 7, beam: 2.6, height: 1,
     velocity: [3, 0], turn_rate: 0.3}

foam: {decay: 0.65}
material: {decay: 0.035}
probes:
  - {name: quay, at: [40, 8]}
output: {every: 4, series_every: 0.1, images: [water]}

# Swell passes rocks and a breakwater, and reaches a boat and a beach.
model: shallow
seed: 00000000000ba5e5
domain: {size: [84, 56], cells: [312, 208]}
time: {end: 60}
bed: -3.6
terrain: {slope: [0.054, 0], hills: 0.8, hill_size: 22}
initial: {level: 0}
friction: {manning: 0.02}
damping: 0.06
boundary:
  x_min: {type: level, value: 0, amplitude: 0.35, period: 4}
solids:
  - {name: breakwater, shape: polygon, points: [[28, -1], [31, -1], [33, 18], [31.5, 23], [29.5, 18]]}
  - {shape: circle, center: [18, 38], radius: 2.6}
  - {shape: circle, center: [31, 46], radius: 2}
  - {shape: circle, center: [37, 35], radius: 1.5}
hulls:
  - {name: boat, center: [44, 14], keel: -0.45, length: 7, beam: 2.6, height: 1, heading: 1.9}
foam: {decay: 0.65}
pointer: {radius: 4, strength: 1.8}
output: {images: [water]}

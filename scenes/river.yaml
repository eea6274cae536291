# A flood wave advances down a dry valley in procedural terrain.
model: shallow
seed: "000000000051e7e5"
domain: {size: [1200, 600], cells: [512, 256]}
time: {end: 1200}

bed: 20
terrain:
  slope: [-0.006, 0]
  hills: 7
  hill_size: 170
  valley_depth: 11
  valley_width: 70
  meander: 110
friction: {manning: 0.035}

boundary:
  x_min: {type: discharge, value: {table: [[0, 0], [60, 260]]}}  # m3/s
  x_max: open

foam: {decay: 0.1}
arrival_depth: 0.1
output: {every: 200, series_every: 10, images: [water]}

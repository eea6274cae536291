# Long waves steepen into bores and run up an uneven beach.
model: shallow
seed: "0000000000beac40"
domain: {size: [160, 80], cells: [512, 256]}
time: {end: 48}

bed: -3.2
terrain: {slope: [0.028, 0], hills: 0.55, hill_size: 30}
initial: {level: 0}
friction: {manning: 0.015}

boundary:
  x_min:
    type: level
    value:
      table: [[0, 0], [2, 0.6], [6, -0.4], [10, 0.6], [14, -0.4], [18, 0.6], [22, -0.4], [26, 0.6],
              [30, -0.4], [34, 0.6], [38, -0.4], [42, 0.6], [46, -0.4], [48, 0]]

foam: true
output: {every: 8, images: [water]}

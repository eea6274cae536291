# A river flood backs up behind a road and overtops the levee of a village.
model: shallow
seed: "000000000051e7e5"
domain: {size: [1000, 500], cells: [160, 80]}
time: {end: 5400}

bed: 20
terrain:
  slope: [-0.002, 0]
  hills: 0.7
  hill_size: 140
  valley_depth: 3
  valley_width: 70
  meander: 40
friction:
  manning: 0.045
  zones: [{shape: box, min: [330, 330], max: [610, 450], manning: 0.025}]
rain_mm_per_hour: {table: [[0, 40], [900, 40], [1200, 0]]}
infiltration: {type: green_ampt, conductivity_mm_per_hour: 6.5, suction_head: 0.17, moisture_deficit: 0.19}

boundary_lines:
  - name: river
    points: [[0, 190], [0, 310]]
    type: discharge
    value: {table: [[0, 10], [1500, 220], [2400, 220], [4200, 15]]}  # m3/s
boundary:
  x_max: normal_depth

levees:
  - name: village
    points: [[300, 500], [320, 330], [420, 305], [600, 320], [640, 500]]
    crest_elevation: [20.2, 19.9, 19.3, 19.35, 20.2]
  - name: road
    points: [[730, 0], [690, 500]]
    crest_elevation: 19.3
culverts:
  - {name: bridge, inlet: [695, 278], outlet: [721, 280], width: 4, height: 2.5, barrel_count: 3}
  - {name: drain, inlet: [490, 322], outlet: [492, 298], diameter: 1.5, flap_gate: true}
solids:
  - {shape: box, min: [370, 360], max: [400, 380]}
  - {shape: box, min: [430, 345], max: [455, 375]}
  - {shape: box, min: [490, 360], max: [530, 380]}
  - {shape: box, min: [400, 410], max: [440, 430]}
  - {shape: box, min: [480, 410], max: [505, 440]}

cross_sections:
  - {name: upstream, points: [[200, 0], [200, 500]]}
  - {name: road, points: [[730, 0], [690, 500]]}
probes:
  - {name: village, at: [450, 325]}
  - {name: river_level, at: [470, 260]}

arrival_depth: 0.1
output: {every: 900, series_every: 30, images: [water]}

# A storm over a valley. The terrain gives the domain, and the maps get its coordinate system.
model: shallow
bed: valley.tif
time: {end: 3600}
rain_mm_per_hour: {table: storm.csv}
friction: {manning: 0.04}
boundary: {x_max: open}
arrival_depth: 0.05
probes: [{name: pond, at: [500800, 5200290]}]
output: {every: 300, images: [water], fields: [depth], maps: [max_depth, arrival_time]}

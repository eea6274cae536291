# Undertow, low quality: forced periodic flow on 64 x 64 cells, advecting dye on 384 x 384.
model: flow
seed: "7e57ab1e0c0ffee5"

domain:
  size: [2, 1]
  cells: [64, 64]
boundary: {x_min: periodic, x_max: periodic, y_min: periodic, y_max: periodic}

time:
  step: 0.016666666666666666  # 1/60
  end: 12                     # 720 steps, in which the vortices develop

advection: semi-lagrangian
fluid: {kinematic_viscosity: 4.0e-6}
damping: 0.1

# Stream functions: each mode [kx, ky] counts cycles across the domain and has a seeded phase.
initial:
  stream:
    modes: [[1, 1], [1, 2], [2, 1], [2, 2], [3, 1], [3, 2]]
    amplitude: 0.018
forcing:
  modes: [[4, 3], [5, 4], [6, 5], [7, 3], [4, 4], [5, 5]]
  amplitude: 0.004
  drift: [0.12, 0.36]

dye:
  cells: [384, 384]
  bands: [3, -2]
  source: 0.018
  sharpening: 0.6  # unmixes the colours, so that long runs keep their contrast
  fade: 0.006

output:
  every: 3
  images: [dye]  # also: vorticity, speed, pressure

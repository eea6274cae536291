# Convection between a hot wall and a cold one, at Rayleigh number 1e5.
# In these units heat_x_min is the Nusselt number. De Vahl Davis reports 4.519.
model: flow
domain: {size: [1, 1], cells: [96, 96]}
time: {end: 0.4}
fluid: {kinematic_viscosity: 0.71} # the Prandtl number
gravity: 71000                     # the Rayleigh number times the Prandtl number
heat: {diffusivity: 1, expansion: 1, reference: 0.5}
boundary:
  x_min: {type: wall, temperature: 1}
  x_max: {type: wall, temperature: 0}
output: {every: 0.1, series_every: 0.01, images: [temperature, speed], colour_bar: true}

// Small scenes that stay at rest until the pointer acts on them.

export const FLOW_SCENE = `model: flow
domain: {size: [2, 1], cells: [16, 16]}
boundary: periodic
time: {step: 1/60}
advection: semi-lagrangian
dye: {cells: [32, 32], initial: 0}
pointer: {radius: 0.15, dye_radius: 0.15}
output: {images: [dye]}
`;

export const SHALLOW_SCENE = `model: shallow
domain: {size: [48, 32], cells: [48, 32]}
bed: -2
initial: {level: 0}
output: {images: [speed], ranges: {speed: 2}}
`;

export const LIQUID_SCENE = `model: liquid
domain: {size: [1.2, 0.6, 0.6], cells: [12, 6, 6]}
time: {step: 1/60}
initial: {liquid: [{shape: box, min: [0, 0, 0], max: [1.2, 0.2, 0.6]}]}
solids: [{shape: sphere, center: [0.6, 0.3, 0.3], radius: 0.15}]
camera: {position: [0.6, 0.3, 2], target: [0.6, 0.3, 0.3]}
`;

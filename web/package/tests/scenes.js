// One scene for each model, small enough for a software GPU.
export const flow = {
  model: "flow",
  domain: { size: [2, 1], cells: [32, 16] },
  boundary: { x_min: { type: "inflow", velocity: [1, 0] }, x_max: "open" },
  fluid: { kinematic_viscosity: 1e-3 },
  solids: [{ name: "post", shape: "circle", center: [0.6, 0.45], radius: 0.15 }],
  tracers: [{ shape: "box", min: [0.1, 0.1], max: [0.3, 0.9], count: 20 }],
};

export const shallow = {
  model: "shallow",
  domain: { size: [24, 16], cells: [48, 32] },
  initial: { level: 1, patches: [{ shape: "circle", center: [6, 8], radius: 3, level: 1.5 }] },
  solids: [{ shape: "box", min: [10, 10], max: [12, 12] }],
};

export const liquid = {
  model: "liquid",
  domain: { size: [1, 0.5, 0.5], cells: [16, 8, 8] },
  time: { step: 0.01 },
  initial: { liquid: [{ shape: "box", min: [0, 0, 0], max: [0.5, 0.25, 0.5] }] },
};

// Rapier with a pool of water. A light crate floats, a rope holds a buoy under water, and a stone
// sinks to the floor. Rapier owns the bodies, and Runnel gives them the water's impulses.
import RAPIER from "@dimforge/rapier3d-compat";
import { createSimulation } from "runnel-fluid";

// Units are SI. Both engines have y up.
export const POOL_SIZE = [1.6, 1, 0.8];
export const LEVEL = 0.5;
export const BOXES = [
  { center: [0.4, 0.7, 0.4], halfSize: [0.2, 0.125, 0.2], density: 50, color: "#c8964f" },
  { center: [0.9, 0.25, 0.4], halfSize: [0.1, 0.1, 0.1], density: 50, color: "#e8492c" },
  { center: [1.3, 0.3, 0.4], halfSize: [0.1, 0.1, 0.15], density: 2500, color: "#62666c" },
];
export const ANCHOR = [0.9, 0, 0.4];
const DT = 1 / 60;

const toVector = ([x, y, z]) => ({ x, y, z });
const toArray = ({ x, y, z }) => [x, y, z];

// Each wall is a block of the pool's size, beside the pool.
function createWalls(world) {
  const [x, y, z] = POOL_SIZE.map((length) => length / 2);
  const walls = world.createRigidBody(RAPIER.RigidBodyDesc.fixed());
  for (const center of [
    [-x, y, z],
    [3 * x, y, z],
    [x, -y, z],
    [x, y, -z],
    [x, y, 3 * z],
  ])
    world.createCollider(RAPIER.ColliderDesc.cuboid(x, y, z).setTranslation(...center), walls);
  return walls;
}

function createBody(world, { center, halfSize, density }) {
  const description = RAPIER.RigidBodyDesc.dynamic()
    .setTranslation(...center)
    .setCanSleep(false);
  const body = world.createRigidBody(description);
  world.createCollider(RAPIER.ColliderDesc.cuboid(...halfSize).setDensity(density), body);
  return body;
}

// Runnel derives the same mass and inertia from the same shape and density.
function makeSolid({ center, halfSize, density }) {
  return {
    shape: "box",
    min: center.map((coordinate, axis) => coordinate - halfSize[axis]),
    max: center.map((coordinate, axis) => coordinate + halfSize[axis]),
    density,
    ignores_contacts: true, // Rapier resolves them
  };
}

export async function createPool(backend) {
  await RAPIER.init();
  const world = new RAPIER.World({ x: 0, y: -9.81, z: 0 });
  world.timestep = DT;
  const walls = createWalls(world);
  const bodies = BOXES.map((box) => createBody(world, box));
  const rope = RAPIER.JointData.rope(BOXES[1].center[1], toVector(ANCHOR), toVector([0, 0, 0]));
  world.createImpulseJoint(rope, walls, bodies[1], true);

  const water = { shape: "box", min: [0, 0, 0], max: POOL_SIZE.with(1, LEVEL) };
  const sim = await createSimulation(
    {
      model: "liquid",
      domain: { size: POOL_SIZE, cells: [32, 20, 16] },
      initial: { liquid: [water] },
      solids: BOXES.map(makeSolid),
    },
    { backend },
  );
  return { world, bodies, sim };
}

/** One frame: the water moves, then Rapier does, and then Runnel gets the bodies' new states. */
export async function runFrame({ world, bodies, sim }) {
  await sim.advance(DT);
  const { impulse, angularImpulse } = await sim.bodies();
  for (const [index, body] of bodies.entries()) {
    const getRate = (values) => toVector([0, 1, 2].map((axis) => values[3 * index + axis] / DT));
    body.resetForces();
    body.resetTorques();
    body.addForce(getRate(impulse)); // unlike an impulse, it acts in each of Rapier's substeps
    body.addTorque(getRate(angularImpulse));
  }
  world.step();
  await sim.syncBodies(
    {
      position: bodies.flatMap((body) => toArray(body.worldCom())),
      orientation: bodies.flatMap((body) => [...toArray(body.rotation()), body.rotation().w]),
      velocity: bodies.flatMap((body) => toArray(body.linvel())),
      spin: bodies.flatMap((body) => toArray(body.angvel())),
    },
    DT,
  );
}

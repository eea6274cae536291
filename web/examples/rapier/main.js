// Draws the pool of physics.js with three.js. The water's surface comes as typed arrays.
// In the page's URL, `backend` selects Runnel's back end, and `frames` stops the animation.
import * as THREE from "three";
import { ANCHOR, BOXES, LEVEL, POOL_SIZE, createPool, runFrame } from "./physics.js";

const parameters = new URLSearchParams(location.search);
const pool = await createPool(parameters.get("backend") ?? "auto");
const [crate, buoy, stone] = pool.bodies;

const canvas = document.querySelector("canvas");
const renderer = new THREE.WebGLRenderer({ canvas, antialias: true });
const camera = new THREE.PerspectiveCamera(30);
camera.position.set(1.5, 1.4, 3);
camera.lookAt(0.8, 0.4, 0.4);

const createMesh = (geometry, material) =>
  new THREE.Mesh(geometry, new THREE.MeshStandardMaterial(material));
const boxes = BOXES.map(({ halfSize, color }) =>
  createMesh(new THREE.BoxGeometry(...halfSize.map((length) => 2 * length)), { color }),
);
const water = createMesh(new THREE.BufferGeometry(), {
  color: "#2f8fc4",
  roughness: 0.2,
  transparent: true,
  opacity: 0.5,
});
const rope = new THREE.Line(undefined, new THREE.LineBasicMaterial({ color: "black" }));
const bounds = new THREE.Box3(new THREE.Vector3(), new THREE.Vector3(...POOL_SIZE));
const sun = new THREE.DirectionalLight("white", 2);
sun.position.set(-1, 3, 2);

const scene = new THREE.Scene();
scene.background = new THREE.Color("#eef2f5");
scene.add(...boxes, water, rope, sun, new THREE.AmbientLight("white", 1.2));
scene.add(new THREE.Box3Helper(bounds, "gray"));

async function drawPool() {
  const { positions, normals, triangles } = await pool.sim.mesh();
  water.geometry.dispose();
  water.geometry = new THREE.BufferGeometry()
    .setAttribute("position", new THREE.BufferAttribute(positions, 3))
    .setAttribute("normal", new THREE.BufferAttribute(normals, 3))
    .setIndex(new THREE.BufferAttribute(triangles, 1));
  for (const [index, body] of pool.bodies.entries()) {
    boxes[index].position.copy(body.translation());
    boxes[index].quaternion.copy(body.rotation());
  }
  rope.geometry.setFromPoints([new THREE.Vector3(...ANCHOR), boxes[1].position]);
  renderer.setSize(canvas.clientWidth, canvas.clientHeight, false);
  camera.aspect = canvas.clientWidth / canvas.clientHeight;
  camera.updateProjectionMatrix();
  renderer.render(scene, camera);
}

// The draft and the buoyancy are moving averages over about a second.
const readings = { draft: 0, buoyancy: 0, maxSpeed: 0 };
function showReadings(frame) {
  const level = LEVEL + crate.mass() / (1000 * POOL_SIZE[0] * POOL_SIZE[2]);
  const draft = level - (crate.translation().y - BOXES[0].halfSize[1]);
  const speeds = pool.bodies.map((body) => new THREE.Vector3().copy(body.linvel()).length());
  const weight = Math.max(1 / frame, 1 / 60);
  readings.draft += weight * (draft - readings.draft);
  readings.buoyancy += weight * (buoy.userForce().y - readings.buoyancy);
  readings.maxSpeed = Math.max(readings.maxSpeed, ...speeds);
  document.querySelector("output").textContent = [
    `frame: ${frame} on the ${pool.sim.backend}`,
    `crate draft: ${readings.draft.toFixed(4)} m`,
    `buoy force: ${readings.buoyancy.toFixed(1)} N`,
    `buoy height: ${buoy.translation().y.toFixed(3)} m`,
    `stone height: ${stone.translation().y.toFixed(3)} m`,
    `maximum speed: ${readings.maxSpeed.toFixed(2)} m/s`,
  ].join("\n");
}

// With `frames`, only the last one is drawn.
const frameCount = Number(parameters.get("frames") ?? Infinity);
for (let frame = 1; frame <= frameCount; frame++) {
  await runFrame(pool);
  if (frameCount === Infinity || frame === frameCount) {
    await drawPool();
    await new Promise(requestAnimationFrame);
  }
  showReadings(frame);
}

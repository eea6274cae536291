// The model-specific calls: include/runnel/flow.h, shallow.h and liquid.h.
import {
  RN_LIQUID_DRAINS,
  RN_LIQUID_INLETS,
  RN_LIQUID_SOLIDS,
  RnCamera,
  RnHelm,
  RnHull,
  RnInletMotion,
  RnLiquidMotion,
  RnLoad,
  RnMesh,
  RnMotion,
  RnTerms,
} from "./bindings.js";
import { engine } from "./engine.js";
import { loadBodies, loadMeshing } from "./loader.js";
import { throwInvalid } from "./errors.js";
import { SceneTree } from "./scene.js";
import { SimulationBase } from "./simulation.js";
import { Arena, checkNumber, readArray, readStruct } from "./structs.js";
import type {
  BodyId,
  Camera,
  Helm,
  Hull,
  InletMotion,
  LiquidMotion,
  Load,
  Mesh,
  Motion,
  Scene,
  SceneObject,
  SceneOptions,
  Terms,
  Vector,
} from "./types.js";

export class Flow extends SimulationBase {
  readonly model = "flow";

  /** Projects out the divergence that `writeField` or `stroke` introduced. Time stays fixed. */
  project(): Promise<void> {
    return this.handle.enqueue(() => this.handle.callAsync("rn_flow_project"));
  }

  getTerms(): Promise<Terms> {
    return this.getStruct("rn_flow_get_terms", RnTerms);
  }

  setTerms(terms: Partial<Terms>): Promise<void> {
    return this.updateStruct("rn_flow_get_terms", "rn_flow_set_terms", RnTerms, terms);
  }

  /** Appends a solid, described by the keys of an item of a scene's `solids`. */
  addSolid(solid: SceneObject): Promise<void> {
    return this.addItem("rn_scene_add_solid", "solids", solid);
  }

  removeSolid(body: BodyId): Promise<void> {
    return this.removeItem("rn_flow_remove_solid", body);
  }

  getMotion(body: BodyId): Promise<Motion> {
    return this.getStruct("rn_flow_get_motion", RnMotion, body);
  }

  /** Overrides the solid's motion tables from now on. To drag it, set only `velocity`. */
  setMotion(body: BodyId, motion: Partial<Motion>): Promise<void> {
    return this.updateStruct("rn_flow_get_motion", "rn_flow_set_motion", RnMotion, motion, body);
  }
}

const HULL_SHAPES = ["half_ellipsoid", "box"] as const; // in the order of RnHullShape

export class Shallow extends SimulationBase {
  readonly model = "shallow";

  /** Restarts without reallocating, from a scene with the same grid and optional fields. */
  reset(scene: Scene, options: SceneOptions = {}): Promise<void> {
    return this.handle.enqueue(async () => {
      using tree = new SceneTree(this.handle.context, options.files);
      tree.load(scene, options);
      const model = tree.getModel();
      if (model !== this.model) throwInvalid(`the scene has model "${model}", expected "shallow"`);
      await tree.loadFeatures(model, this.backend);
      const plan = tree.check();
      await this.handle.callAsync(
        "rn_shallow_reset",
        engine.call("rn_scene_definition", tree.address),
      );
      this.plan = plan;
    });
  }

  /** Appends a hull, described by the keys of an item of a scene's `hulls`. */
  addHull(hull: SceneObject): Promise<void> {
    return this.addItem("rn_scene_add_hull", "hulls", hull);
  }

  removeHull(body: BodyId): Promise<void> {
    return this.removeItem("rn_shallow_remove_hull", body);
  }

  async getHull(body: BodyId): Promise<Required<Hull>> {
    const { shape, ...hull }: Partial<RnHull> & Omit<RnHull, "name"> = await this.getStruct(
      "rn_shallow_get_hull",
      RnHull,
      body,
    );
    delete hull.name; // bodyNames has it
    return { ...hull, shape: HULL_SHAPES[shape] };
  }

  async setHull(body: BodyId, hull: Partial<Hull>): Promise<void> {
    const shape = hull.shape && HULL_SHAPES.indexOf(hull.shape);
    if (shape === -1)
      throwInvalid(`"shape" is "${hull.shape}", expected ${HULL_SHAPES.join(" or ")}`);
    const values = { ...hull, shape };
    const isDynamic = hull.dynamics?.density || hull.dynamics?.mass;
    await Promise.all([
      isDynamic && this.handle.enqueue(() => loadBodies(this.backend)),
      this.updateStruct("rn_shallow_get_hull", "rn_shallow_set_hull", RnHull, values, body),
    ]);
  }

  /** Drives a dynamic hull. */
  steerHull(body: BodyId, { thrust = 0, rudder = 0 }: Omit<Helm, "draft">): Promise<void> {
    return this.handle.enqueue((arena) =>
      this.handle.callAsync(
        "rn_shallow_steer_hull",
        this.findBody(arena, body),
        checkNumber("thrust", thrust),
        checkNumber("rudder", rudder),
      ),
    );
  }

  /** Integrates the hull's motion as a floating boat over `duration`, under `load` and `helm`. */
  async floatHull(body: BodyId, load: Load, helm: Helm, duration: number): Promise<void> {
    const copy = structuredClone({ load, helm });
    return this.handle.enqueue((arena) =>
      this.handle.call(
        "rn_shallow_float_hull",
        this.findBody(arena, body),
        arena.createStruct(RnLoad, copy.load),
        arena.createStruct(RnHelm, copy.helm),
        checkNumber("duration", duration),
      ),
    );
  }
}

const LIQUID_LISTS = {
  solids: RN_LIQUID_SOLIDS,
  drains: RN_LIQUID_DRAINS,
  inlets: RN_LIQUID_INLETS,
};

export class Liquid extends SimulationBase {
  readonly model = "liquid";

  /** Takes effect immediately, because the camera is not part of the simulation state. */
  setCamera({ fieldOfView = 35, ...camera }: Camera): void {
    this.handle.checkNotDisposed();
    using arena = new Arena();
    this.handle.call(
      "rn_liquid_set_camera",
      arena.createStruct(RnCamera, { ...camera, fieldOfView }),
    );
  }

  /** Overrides the solid's motion tables with a constant `velocity` from now on. */
  async steer(body: BodyId, velocity: Vector): Promise<void> {
    if (velocity.length !== 3)
      throwInvalid(`"velocity" has ${velocity.length} items, expected a list of 3`);
    const copy = new Float64Array(velocity);
    return this.handle.enqueue((arena) =>
      this.handle.callAsync(
        "rn_liquid_steer",
        this.findBody(arena, body),
        arena.copyArray(Float64Array, copy),
      ),
    );
  }

  /** The names of a list's current items, in the order of their indices. */
  getNames(list: keyof typeof LIQUID_LISTS): Promise<string[]> {
    return this.handle.enqueue((arena) => {
      if (!Object.hasOwn(LIQUID_LISTS, list))
        throwInvalid(`"list" is "${list}", expected "solids", "drains" or "inlets"`);
      const address = arena.allocate(4);
      const readWord = (): number => engine.view.getUint32(address, true);
      this.handle.call("rn_liquid_count_items", LIQUID_LISTS[list], address);
      return Array.from({ length: readWord() }, (_, index) => {
        this.handle.call("rn_liquid_get_name", LIQUID_LISTS[list], index, address);
        return engine.readString(readWord());
      });
    });
  }

  /** Appends a solid, described by the keys of an item of a scene's `solids`. */
  addSolid(solid: SceneObject): Promise<void> {
    return this.addItem("rn_scene_add_solid", "solids", solid);
  }

  addDrain(drain: SceneObject): Promise<void> {
    return this.addItem("rn_scene_add_drain", "drains", drain);
  }

  addInlet(inlet: SceneObject): Promise<void> {
    return this.addItem("rn_scene_add_inlet", "inlets", inlet);
  }

  removeSolid(body: BodyId): Promise<void> {
    return this.removeItem("rn_liquid_remove_solid", body);
  }

  removeDrain(index: number): Promise<void> {
    return this.removeItem("rn_liquid_remove_drain", index);
  }

  removeInlet(index: number): Promise<void> {
    return this.removeItem("rn_liquid_remove_inlet", index);
  }

  getMotion(body: BodyId): Promise<LiquidMotion> {
    return this.getStruct("rn_liquid_get_motion", RnLiquidMotion, body);
  }

  /** Overrides the solid's motion tables from now on. To drag it, set only `velocity` or `spin`. */
  setMotion(body: BodyId, motion: Partial<LiquidMotion>): Promise<void> {
    return this.updateStruct(
      "rn_liquid_get_motion",
      "rn_liquid_set_motion",
      RnLiquidMotion,
      motion,
      body,
    );
  }

  getDrainMotion(index: number): Promise<LiquidMotion> {
    return this.getStruct("rn_liquid_get_drain_motion", RnLiquidMotion, index);
  }

  setDrainMotion(index: number, motion: Partial<LiquidMotion>): Promise<void> {
    return this.updateStruct(
      "rn_liquid_get_drain_motion",
      "rn_liquid_set_drain_motion",
      RnLiquidMotion,
      motion,
      index,
    );
  }

  getInletMotion(index: number): Promise<InletMotion> {
    return this.getStruct("rn_liquid_get_inlet_motion", RnInletMotion, index);
  }

  /** Overrides the inlet's tables from now on. A zero `jetVelocity` closes it. */
  setInletMotion(index: number, motion: Partial<InletMotion>): Promise<void> {
    return this.updateStruct(
      "rn_liquid_get_inlet_motion",
      "rn_liquid_set_inlet_motion",
      RnInletMotion,
      motion,
      index,
    );
  }

  /** Disables coarsening, so that every cell is fine from the next step. */
  forceFine(forced: boolean): Promise<void> {
    return this.handle.enqueue(() => this.handle.call("rn_liquid_force_fine", forced ? 1 : 0));
  }

  /** Freezes the importance field, which is the refinement criterion, from the next step. */
  freezeImportance(frozen: boolean): Promise<void> {
    return this.handle.enqueue(() =>
      this.handle.call("rn_liquid_freeze_importance", frozen ? 1 : 0),
    );
  }

  /** Extracts the liquid's surface as a closed triangle mesh. */
  mesh(): Promise<Mesh> {
    return this.#extractMesh("rn_liquid_mesh");
  }

  /** As `mesh`, without the faces against the domain boundary and the solids. */
  freeSurfaceMesh(): Promise<Mesh> {
    return this.#extractMesh("rn_liquid_free_surface_mesh");
  }

  #extractMesh(name: "rn_liquid_mesh" | "rn_liquid_free_surface_mesh"): Promise<Mesh> {
    return this.handle.enqueue(async (arena) => {
      await loadMeshing(this.backend);
      const address = arena.createStruct(RnMesh);
      await this.handle.callAsync(name, address);
      const source = readStruct(RnMesh, address);
      const length = 3 * source.vertexCount;
      const mesh: Mesh = {
        positions: readArray(Float32Array, source.positions, length),
        normals: readArray(Float32Array, source.normals, length),
        velocities: readArray(Float32Array, source.velocities, length),
        triangles: readArray(Uint32Array, source.triangles, 3 * source.triangleCount),
      };
      if (source.precisePositions)
        mesh.precisePositions = readArray(Float64Array, source.precisePositions, length);
      engine.call("rn_mesh_release", this.handle.context.address, address);
      return mesh;
    });
  }
}

/** A union that `model` discriminates. */
export type Simulation = Flow | Shallow | Liquid;

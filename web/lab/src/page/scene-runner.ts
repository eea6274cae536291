// Runs one scene until the next restart: warm-up, edits, time steps, drawing and readouts.
import { RunnelError, type Simulation } from "runnel-fluid";
import type { DemoSession, DemoContext, TerrainEdit } from "../demos/demo.js";
import { restartWithState } from "../scene/source.js";
import { type SceneChanges, editSceneText } from "../scene/text.js";
import type { SceneSelection } from "./url.js";
import { StepBudget, getFrameDuration } from "./step-budget.js";
import type { Viewport } from "./viewport.js";

export interface RunnerHost {
  viewport: Viewport;
  requestFrame(): void;
  onEdit(text: string): void;
  onEditRejected(error: RunnelError): void;
  restart(): void;
}

const STEP_BUDGET_MS = 24,
  WARM_UP_BUDGET_MS = 80;
const REFINEMENT_DELAY_MS = 200;

export class SceneRunner implements DemoContext<Simulation> {
  sim: Simulation;
  readonly session: DemoSession;
  readonly #selection: SceneSelection;
  readonly #host: RunnerHost;
  readonly #stepBudget = new StepBudget();
  readonly #warmUpSteps: number;
  /** Applied one per frame. A new value for the same keys replaces the pending one. */
  readonly #pendingEdits = new Map<unknown, () => SceneChanges>();
  #imageState: "stale" | "preview" | "needs-refinement" | "refined" = "stale";
  #refinementTimer = 0;
  #lastReadout = { timestamp: -Infinity, steps: -1, isPending: false };

  constructor(sim: Simulation, selection: SceneSelection, host: RunnerHost) {
    this.sim = sim;
    this.#selection = selection;
    this.#host = host;
    this.#warmUpSteps = sim.plan.step ? (selection.demo.warmUpSteps ?? 0) : 0;
    this.session = selection.demo.createSession(this);
  }

  get variantId(): string | undefined {
    return this.#selection.variant?.id;
  }

  get aspectRatio(): number {
    return this.#host.viewport.aspectRatio;
  }

  get terrainEdits(): TerrainEdit[] {
    return this.#selection.terrainEdits ?? [];
  }

  set terrainEdits(edits: TerrainEdit[]) {
    this.#selection.terrainEdits = edits;
    this.#host.onEdit(this.#selection.text);
  }

  /** The completed fraction of the warm-up steps. */
  get warmUpProgress(): number {
    return Math.min((this.sim.steps + 1) / (this.#warmUpSteps + 1), 1);
  }

  applyChanges(changes: SceneChanges | (() => SceneChanges)): void {
    if (typeof changes === "function") this.#pendingEdits.set(changes, changes);
    else this.#pendingEdits.set(Object.keys(changes).join(), () => changes);
    this.#host.requestFrame();
  }

  recordChanges(changes: SceneChanges): void {
    this.#host.onEdit(editSceneText(this.#selection.text, changes));
  }

  restart(changes: SceneChanges): void {
    this.recordChanges(changes);
    this.#host.restart();
  }

  requestRedraw(): void {
    this.#imageState = "stale";
    this.#host.requestFrame();
  }

  /** `elapsedSeconds` is 0 while paused. `playbackRate` is simulated time per wall-clock time. */
  async runFrame(
    elapsedSeconds: number,
    playbackRate: number,
    drawsWarmUp: boolean,
  ): Promise<void> {
    await this.#applyNextEdit();
    const initialSteps = this.sim.steps,
      startMs = performance.now(),
      isWarmingUp = this.warmUpProgress < 1;
    if (isWarmingUp) {
      await this.sim.advanceSteps(
        Math.min(this.#stepBudget.maxSteps, this.#warmUpSteps - initialSteps),
      );
      await this.sim.waitForIdle();
      this.#host.requestFrame();
    } else {
      const seconds = Math.min(
        playbackRate * getFrameDuration(elapsedSeconds),
        this.session.maxFrameSeconds ?? Infinity,
      );
      await this.session.update(seconds);
      if (seconds > 0) await this.sim.advance(seconds, { maxSteps: this.#stepBudget.maxSteps });
    }
    let endMs = performance.now();
    if (this.sim.steps !== initialSteps) this.#imageState = "stale";
    if (this.warmUpProgress === 1) this.#updateReadouts(elapsedSeconds === 0);
    if (this.warmUpProgress === 1 || drawsWarmUp) await this.#drawImage();
    if (this.sim.backend === "gpu") endMs = performance.now(); // GPU steps finish with the draw
    this.#stepBudget.update(
      this.sim.steps - initialSteps,
      endMs - startMs,
      isWarmingUp ? WARM_UP_BUDGET_MS : STEP_BUDGET_MS,
    );
  }

  async #applyNextEdit(): Promise<void> {
    const [edit] = this.#pendingEdits;
    if (!edit) return;
    this.#pendingEdits.delete(edit[0]);
    this.#host.requestFrame();
    const changes = edit[1](),
      previousSim = this.sim;
    if (Object.keys(changes).length === 0) return;
    try {
      this.sim = await restartWithState(previousSim, {
        ...this.#selection,
        text: editSceneText(this.#selection.text, changes),
      });
    } catch (error) {
      if (!(error instanceof RunnelError) || !["invalid", "no-memory"].includes(error.status))
        throw error;
      this.#host.onEditRejected(error);
      return;
    }
    this.recordChanges(changes);
    this.#imageState = "stale";
    this.#lastReadout.steps = -1;
    await previousSim.dispose();
  }

  async #drawImage(): Promise<void> {
    if (this.#imageState !== "stale" && this.#imageState !== "needs-refinement") return;
    const isRefined = this.#imageState === "needs-refinement";
    this.#imageState = isRefined ? "refined" : "preview";
    await this.#host.viewport.draw(this.sim, this.session.getLook(), isRefined);
  }

  /** Redraws at a higher resolution unless another image is drawn within REFINEMENT_DELAY_MS. */
  scheduleRefinement(): void {
    clearTimeout(this.#refinementTimer);
    this.#refinementTimer = window.setTimeout(() => {
      if (this.#imageState !== "preview") return;
      this.#imageState = "needs-refinement";
      this.#host.requestFrame();
    }, REFINEMENT_DELAY_MS);
  }

  // Frames do not wait for readouts. A RunnelError also fails the next step, which reports it.
  #updateReadouts(isPaused: boolean): void {
    const { timestamp, steps, isPending } = this.#lastReadout;
    const isDue = isPaused || performance.now() - timestamp >= this.session.readoutIntervalMs;
    if (isPending && isPaused) this.#host.requestFrame(); // to read the final state
    if (isPending || !isDue || steps === this.sim.steps) return;
    this.#lastReadout = { timestamp: performance.now(), steps: this.sim.steps, isPending: true };
    const clearPending = (): void => {
      this.#lastReadout.isPending = false;
    };
    this.session.updateReadouts().then(clearPending, (error: unknown) => {
      clearPending();
      if (!(error instanceof RunnelError)) reportError(error);
    });
  }

  dispose(): Promise<void> {
    clearTimeout(this.#refinementTimer);
    return this.sim.dispose();
  }
}

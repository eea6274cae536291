// Starts, runs and restarts scenes. The simulation is accessed only within a frame, so operations
// never overlap.
import { type Backend, RunnelError } from "runnel-fluid";
import { startSimulation } from "../scene/source.js";
import { getElement } from "../ui/dom.js";
import { type SceneSelection, getRequestedBackend } from "./url.js";
import { showOverlay, getErrorMessage, showToast, hideOverlay, showProgress } from "./messages.js";
import { AnimationLoop } from "./animation-loop.js";
import { SceneRunner } from "./scene-runner.js";
import { Viewport } from "./viewport.js";
import type { Panels } from "./panels.js";

const LOADING_OVERLAY_DELAY_MS = 300; // a GPU compiles its kernels at the first start
const CPU_FALLBACK_MESSAGE =
  "The GPU was lost, so the scene was restarted on the CPU. Restart tries the GPU again.";

export class SimulationController {
  runner: SceneRunner | undefined;
  readonly loop = new AnimationLoop((elapsedSeconds) => this.#runFrame(elapsedSeconds));
  readonly #viewport = new Viewport(() => this.runner?.requestRedraw());
  readonly #panels: Panels;
  readonly #onEdit: (selection: SceneSelection) => void;
  #selection: SceneSelection | undefined;
  /** The back end on which the next frame restarts the scene; null stops it. */
  #pendingBackend: Backend | "auto" | null | undefined;
  #hasFailed = false;
  #monitoredSim: unknown;

  constructor(panels: Panels, onEdit: (selection: SceneSelection) => void) {
    this.#panels = panels;
    this.#onEdit = onEdit;
  }

  setSelection(selection: SceneSelection | undefined): void {
    this.#selection = selection;
    this.restart();
  }

  restart(backend = getRequestedBackend()): void {
    this.#pendingBackend = this.#selection ? backend : null;
    getElement("fallback-alert").hidden = true;
    getElement("view-container").ariaBusy = "true";
    this.loop.requestFrame();
  }

  #restartOnCpu(): void {
    this.restart("cpu");
    getElement("fallback-alert").hidden = false;
    getElement("fallback-alert").textContent = CPU_FALLBACK_MESSAGE;
  }

  async #startScene(backend: Backend | "auto" | null): Promise<void> {
    const selection = this.#selection,
      previousRunner = this.runner;
    this.runner = this.#pendingBackend = undefined;
    this.#hasFailed = false;
    await previousRunner?.dispose();
    if (!selection || !backend) {
      this.#clearView();
      return;
    }
    const overlayTimer = setTimeout(() => {
      showOverlay("Preparing the scene");
    }, LOADING_OVERLAY_DELAY_MS);
    const sim = await startSimulation(selection, backend).finally(() => {
      clearTimeout(overlayTimer);
    });
    this.#viewport.createCanvas(sim, selection.demo.fillsContainer ?? false);
    const runner = new SceneRunner(sim, selection, {
      viewport: this.#viewport,
      requestFrame: () => {
        this.loop.requestFrame();
      },
      restart: () => {
        this.restart();
      },
      onEdit: (text) => {
        this.#onEdit(Object.assign(selection, { text }));
      },
      onEditRejected: (error) => {
        showToast(
          error.message.replace(
            `${selection.name}:${String(error.line)}:${String(error.column)}: `,
            "",
          ),
        );
        this.#panels.showControls(runner.session);
      },
    });
    this.runner = runner;
    this.#panels.showSession(runner.session);
    this.#panels.showDevice(sim);
  }

  #clearView(): void {
    this.#viewport.clear();
    this.#panels.showSession(undefined);
    getElement("view-container").ariaBusy = "false";
  }

  async #runFrame(elapsedSeconds: number): Promise<boolean> {
    try {
      if (this.#pendingBackend !== undefined) await this.#startScene(this.#pendingBackend);
      if (!this.runner || this.#hasFailed) return false;
      await this.#advanceScene(this.runner, elapsedSeconds);
      return true;
    } catch (error) {
      if (this.#pendingBackend === undefined) this.#handleError(error);
      return false;
    }
  }

  async #advanceScene(runner: SceneRunner, elapsedSeconds: number): Promise<void> {
    await runner.runFrame(
      elapsedSeconds,
      this.#panels.playbackRate,
      !this.loop.prefersReducedMotion,
    );
    this.#monitorDeviceLoss(runner);
    if (this.#pendingBackend !== undefined) return;
    this.#panels.showTime(runner.sim, elapsedSeconds > 0);
    if (elapsedSeconds === 0) runner.scheduleRefinement();
    getElement("view-container").ariaBusy = String(runner.warmUpProgress < 1);
    if (runner.warmUpProgress < 1) showProgress("Spinning up the flow", runner.warmUpProgress);
    else hideOverlay();
  }

  /** Detects a device loss that occurs while no call is pending. */
  #monitorDeviceLoss({ sim }: SceneRunner): void {
    if (this.#monitoredSim === sim || sim.backend !== "gpu") return;
    this.#monitoredSim = sim;
    void sim.lost.then(() => {
      if (this.runner?.sim === sim && this.#pendingBackend === undefined) this.#restartOnCpu();
    });
  }

  #handleError(error: unknown): void {
    const status = error instanceof RunnelError ? error.status : undefined;
    if (status === "device-lost") {
      this.#restartOnCpu();
      return;
    }
    if (!status) reportError(error);
    this.#hasFailed = true;
    getElement("view-container").ariaBusy = "false";
    if (this.runner) {
      showOverlay(`The simulation stopped: ${getErrorMessage(error)}`, {
        label: "Start again",
        onClick: () => {
          this.restart();
        },
      });
    } else if (status === "no-device") {
      showOverlay(getErrorMessage(error), {
        label: "Run on the CPU",
        onClick: () => {
          this.restart("cpu");
        },
      });
    } else {
      this.#clearView();
      showOverlay(getErrorMessage(error));
      this.#panels.showEditor();
    }
  }
}

// <runnel-view>: a custom element that runs a scene and forwards pointer input to it.
import { createSimulation } from "../create.js";
import { RunnelError } from "../errors.js";
import type { Simulation } from "../models.js";
import type { Scene, SimulationOptions } from "../types.js";
import { PointerController } from "./pointer-controller.js";

const MAX_FRAME_SECONDS = 1 / 30; // longer frames slow the simulation down
const STEP_BUDGET_MS = 14;
const DRAW_BUDGET_MS = 8;
const MAX_PIXEL_COUNT = 4 * 1024 * 1024;
const MIN_PIXEL_COUNT = 256 * 144;

const STYLE = `
:host { display: block; position: relative; aspect-ratio: var(--runnel-aspect-ratio, 2); background: #0b1016; color: #e8edf2 }
:host([hidden]), [hidden] { display: none }
canvas { position: absolute; inset: 0; width: 100%; height: 100%; touch-action: none; cursor: crosshair }
p { position: absolute; inset: 0; margin: 0; padding: 1em; overflow: auto; font: 14px/1.5 ui-monospace, monospace }
button { position: absolute; right: 8px; bottom: 8px; min-width: 64px; height: 44px; border: 0; border-radius: 22px;
  background: #0b1016b0; color: inherit; font: 14px system-ui, sans-serif; cursor: pointer }`;

async function fetchText(url: string): Promise<string> {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url}: ${response.status} ${response.statusText}`);
  return response.text();
}

const BaseElement = globalThis.HTMLElement ?? Object;

/** Dispatches "ready" after the first image, and "error" with the cause in `detail`. */
export class RunnelView extends BaseElement {
  static readonly observedAttributes = ["scene", "backend", "field", "paused"];

  /** Options for the next start, such as `set` and `files`. */
  declare options?: SimulationOptions;

  #scene: Scene | null = null;
  #running: { sim: Simulation; pointer: PointerController } | null = null;
  #generation = 0;
  #isOnScreen = false;
  #needsRedraw = false;
  #isLooping = false;
  #pixelBudget = 0;

  #canvas = document.createElement("canvas");
  readonly #button = document.createElement("button");
  readonly #message = document.createElement("p");
  readonly #aspectRatioStyle = new CSSStyleSheet();
  readonly #resizeObserver = new ResizeObserver(() => this.#requestRedraw());
  readonly #intersectionObserver = new IntersectionObserver((entries) => {
    this.#isOnScreen = entries.at(-1)!.isIntersecting;
    this.#requestRedraw();
  });

  constructor() {
    super();
    const style = new CSSStyleSheet();
    style.replaceSync(STYLE);
    const shadow = this.attachShadow({ mode: "open" });
    shadow.adoptedStyleSheets = [style, this.#aspectRatioStyle];
    shadow.append(this.#canvas, this.#button, this.#message);
    this.#button.onclick = () => (this.paused = !this.paused);
    this.#button.setAttribute("part", "button");
    this.#message.role = "alert";
    this.#button.hidden = this.#message.hidden = true;
  }

  /** A built-in name, the URL of a .yaml or .json file, YAML text or an object. */
  get scene(): Scene | null {
    return this.#scene;
  }

  set scene(scene: Scene | null) {
    this.#scene = scene;
    void this.restart();
  }

  get simulation(): Simulation | null {
    return this.#running?.sim ?? null;
  }

  get paused(): boolean {
    return this.hasAttribute("paused");
  }

  set paused(paused: boolean) {
    this.toggleAttribute("paused", paused);
  }

  connectedCallback(): void {
    for (const name of ["scene", "paused"] as const) {
      if (!Object.hasOwn(this, name)) continue; // own if set before the element was upgraded
      const value = this[name];
      Reflect.deleteProperty(this, name);
      Reflect.set(this, name, value);
    }
    if (matchMedia("(prefers-reduced-motion: reduce)").matches) this.paused = true;
    this.#resizeObserver.observe(this);
    this.#intersectionObserver.observe(this);
    void this.restart();
  }

  disconnectedCallback(): void {
    this.#resizeObserver.disconnect();
    this.#intersectionObserver.disconnect();
    this.#stopSimulation();
  }

  attributeChangedCallback(name: string, oldValue: string | null, value: string | null): void {
    if (value === oldValue) return;
    if (name === "scene") this.scene = value;
    else if (name === "backend") void this.restart();
    else this.#requestRedraw();
  }

  restart(): Promise<void> {
    return this.#startSimulation(
      (this.getAttribute("backend") ?? this.options?.backend) as SimulationOptions["backend"],
    );
  }

  #stopSimulation(): number {
    void this.#running?.sim.dispose();
    this.#running = null;
    this.#button.hidden = this.#message.hidden = true;
    return ++this.#generation;
  }

  async #startSimulation(backend: SimulationOptions["backend"]): Promise<void> {
    const generation = this.#stopSimulation();
    await Promise.resolve(); // coalesces synchronous changes into one start
    const source = this.#scene;
    if (generation !== this.#generation || !this.isConnected || !source) return;
    try {
      const url =
        typeof source === "string" && /^\S+\.(ya?ml|json)([?#]\S*)?$/i.test(source)
          ? source
          : undefined;
      const sim = await createSimulation(url ? await fetchText(url) : source, {
        name: url,
        ...this.options,
        backend,
      });
      if (generation !== this.#generation) return await sim.dispose();
      this.#attachSimulation(sim);
      await this.#drawImage(sim);
      if (generation === this.#generation) this.dispatchEvent(new Event("ready"));
      this.#requestRedraw();
    } catch (error) {
      if (generation === this.#generation) this.#handleError(error as Error);
    }
  }

  #attachSimulation(sim: Simulation): void {
    const canvas = document.createElement("canvas"); // a canvas is bound to its first context type
    canvas.role = "img";
    canvas.ariaLabel = this.getAttribute("label") ?? "A fluid simulation";
    this.#canvas.replaceWith(canvas);
    this.#canvas = canvas;
    const [width, height] = sim.model === "liquid" ? [16, 9] : sim.plan.size;
    this.#aspectRatioStyle.replaceSync(`:host { --runnel-aspect-ratio: ${width / height} }`);
    this.#pixelBudget = sim.backend === "gpu" ? MAX_PIXEL_COUNT : 640 * 360;
    this.#running = {
      sim,
      pointer: new PointerController(sim, canvas, () => this.#requestRedraw()),
    };
    this.#button.hidden = false;
  }

  #handleError(error: Error): void {
    const isDeviceLost = error instanceof RunnelError && error.status === "device-lost";
    if (isDeviceLost && this.#running) return void this.#startSimulation("cpu");
    this.#stopSimulation();
    this.#message.textContent = error.message;
    this.#message.hidden = false;
    this.dispatchEvent(new CustomEvent("error", { detail: error }));
  }

  #requestRedraw(): void {
    this.#button.textContent = this.paused ? "Play" : "Pause";
    this.#needsRedraw = true;
    if (!this.#isLooping) void this.#runLoop();
  }

  // A hidden page receives no animation frames, which suspends this loop.
  async #runLoop(): Promise<void> {
    this.#isLooping = true;
    for (
      let lastTimestamp = NaN;
      this.#running && this.#isOnScreen && (this.#needsRedraw || !this.paused);
    ) {
      const timestamp = await new Promise<number>(requestAnimationFrame);
      const seconds = this.paused
        ? 0
        : Math.min((timestamp - lastTimestamp) / 1000, MAX_FRAME_SECONDS) || 0;
      const running = this.#running;
      lastTimestamp = timestamp;
      try {
        if (running) await this.#runFrame(running.sim, running.pointer, seconds);
      } catch (error) {
        if (running === this.#running) this.#handleError(error as Error);
      }
    }
    this.#isLooping = false;
  }

  async #runFrame(sim: Simulation, pointer: PointerController, seconds: number): Promise<void> {
    const deadline = performance.now() + STEP_BUDGET_MS;
    const maxSteps = sim.backend === "gpu" ? 16 : 1; // GPU time is not measurable here
    await pointer.update(seconds);
    for (let remaining = seconds; remaining > 0;) {
      remaining = (await sim.advance(remaining, { maxSteps })).remaining;
      if (sim.backend === "gpu" || performance.now() > deadline) break;
    }
    await this.#drawImage(sim);
  }

  // On the CPU, the resolution adapts to DRAW_BUDGET_MS, and the browser scales the image up.
  async #drawImage(sim: Simulation): Promise<void> {
    const look = { field: this.getAttribute("field") ?? undefined };
    this.#needsRedraw = false;
    await sim.prepareDrawing(look);
    if (sim !== this.simulation) return;
    const { clientWidth, clientHeight } = this;
    const pixelCount = this.paused
      ? Math.min(4 * this.#pixelBudget, MAX_PIXEL_COUNT)
      : this.#pixelBudget;
    const scale = Math.min(
      devicePixelRatio,
      2,
      Math.sqrt(pixelCount / (clientWidth * clientHeight)),
    );
    const [width, height] = [clientWidth, clientHeight].map((side) =>
      Math.min(Math.ceil(scale * side), 4096),
    );
    if (width !== this.#canvas.width || height !== this.#canvas.height)
      Object.assign(this.#canvas, { width, height });
    const startMs = performance.now();
    sim.draw(this.#canvas, look);
    const budgetFraction = (performance.now() - startMs) / DRAW_BUDGET_MS;
    if (sim.backend === "cpu" && !this.paused && (budgetFraction > 1.5 || budgetFraction < 0.5))
      this.#pixelBudget = Math.min(
        Math.max(this.#pixelBudget * (budgetFraction > 1 ? 0.8 : 1.1), MIN_PIXEL_COUNT),
        MAX_PIXEL_COUNT,
      );
    await sim.waitForIdle();
  }
}

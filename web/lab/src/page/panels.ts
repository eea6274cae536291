// The user interface around the view: navigation, control panel, tool bar and clock.
import type { Simulation } from "runnel-fluid";
import { DEMOS } from "../demos/index.js";
import type { DemoSession, Demo, Tool, Variant } from "../demos/demo.js";
import { createRadioGroup, createGroup } from "../ui/controls.js";
import { createElement, createIcon, getElement, replaceContent } from "../ui/dom.js";
import { formatNumber } from "../ui/numbers.js";
import { bindTabs } from "../ui/tabs.js";
import type { SceneSelection } from "./url.js";
import { clearAnnotations } from "./annotations.js";

const PLAYBACK_RATES = [
  { id: "slow", label: "¼×", playbackRate: 0.25 },
  { id: "real", label: "Real time", playbackRate: 1 },
  { id: "fast", label: "4×", playbackRate: 4 },
  { id: "maximum", label: "Maximum", playbackRate: 1000 },
];
const RATE_UPDATE_INTERVAL_MS = 1000;

export class Panels {
  /** The requested simulated time per wall-clock time. */
  playbackRate = 1;
  activeTool: Tool | undefined;
  readonly #demoLinks = new Map<Demo, HTMLElement>();
  readonly #selectTab = bindTabs([getElement("controls-tab"), getElement("editor-tab")]);
  #rateSample: { timestamp: number; time: number } | undefined;

  constructor(onSelectDemo: (demo: Demo) => void) {
    for (const demo of DEMOS) {
      const link = createElement(
        "a",
        { href: `?room=${demo.id}` },
        createIcon(demo.id),
        demo.title,
      );
      link.onclick = (event) => {
        if (event.ctrlKey || event.metaKey || event.shiftKey) return;
        event.preventDefault();
        onSelectDemo(demo);
      };
      this.#demoLinks.set(demo, link);
    }
    getElement("demo-links").append(...this.#demoLinks.values());
    getElement("playback-rates").append(
      createGroup(
        "Speed",
        createRadioGroup(
          "Speed",
          PLAYBACK_RATES,
          "real",
          ({ playbackRate }) => (this.playbackRate = playbackRate),
        ),
      ),
    );
  }

  showSelection(
    { demo, variant, name }: SceneSelection,
    onSelectVariant: (variant: Variant) => void,
  ): void {
    for (const [linkedDemo, link] of this.#demoLinks)
      link.ariaCurrent = linkedDemo === demo ? "page" : null;
    document.title = `${demo.title} · Runnel lab`;
    getElement("title").textContent = demo.title;
    getElement("description").textContent = variant
      ? demo.description
      : `With your own scene, ${name}.`;
    getElement("view").ariaLabel = `${demo.title}: the fluid`;
    const title = demo.variantParameter === "case" ? "Case" : "Quality";
    replaceContent(getElement("variants"), [
      createGroup(title, createRadioGroup(title, demo.variants, variant?.id, onSelectVariant)),
    ]);
  }

  showEditor(): void {
    this.#selectTab(getElement("editor-tab"));
  }

  showControls(session: DemoSession | undefined): void {
    replaceContent(getElement("demo-controls"), session?.createControls() ?? []);
    replaceContent(getElement("demo-footer"), session?.createFooter?.() ?? []);
  }

  showSession(session: DemoSession | undefined): void {
    const tools = session?.tools ?? [];
    const selectTool = (tool: Tool | undefined): void => {
      this.activeTool = tool;
      getElement("hint").textContent = tool?.hint ?? "";
    };
    selectTool(tools.find(({ id }) => id === this.activeTool?.id) ?? tools[0]);
    replaceContent(
      getElement("tools"),
      tools.length > 1 ? [createRadioGroup("Tool", tools, this.activeTool?.id, selectTool)] : [],
    );
    this.showControls(session);
    clearAnnotations();
    this.#rateSample = undefined;
  }

  showDevice(sim: Simulation): void {
    const deviceName =
      sim.backend === "gpu" ? "the GPU, through WebGPU" : "the CPU, as WebAssembly";
    getElement("device").textContent = `${sim.plan.cells.join(" × ")} cells on ${deviceName}.`;
  }

  /** Shows the simulated time and the measured playback rate. */
  showTime({ time, steps }: Simulation, isPlaying: boolean): void {
    getElement("time").textContent = `${time.toFixed(1)} s`;
    getElement("time").dataset.steps = String(steps);
    const timestamp = performance.now(),
      previous = this.#rateSample;
    if (isPlaying && previous && timestamp - previous.timestamp < RATE_UPDATE_INTERVAL_MS) return;
    const actualRate = previous
      ? (1000 * (time - previous.time)) / (timestamp - previous.timestamp)
      : 1;
    getElement("actual-rate").textContent = !isPlaying
      ? "paused"
      : Math.abs(actualRate - 1) < 0.1
        ? "real time"
        : `${formatNumber(Number(actualRate.toPrecision(2)))}×`;
    this.#rateSample = isPlaying ? { timestamp, time } : undefined;
  }
}

// Tracks the selected scene, and keeps the URL and the browser history consistent with it.
import {
  type SceneSelection,
  buildFullUrl,
  assignDemo,
  buildBaseUrl,
  parseBaseSelection,
  parseUrl,
  createSelection,
} from "./page/url.js";
import { Editor } from "./page/editor.js";
import { showOverlay, getErrorMessage } from "./page/messages.js";
import { Panels } from "./page/panels.js";
import { SimulationController } from "./page/simulation-controller.js";
import type { Demo, Variant } from "./demos/demo.js";
import { getSeed } from "./scene/text.js";

const URL_UPDATE_DELAY_MS = 300; // browsers rate-limit history.replaceState

export class Lab {
  selection: SceneSelection | undefined;
  readonly panels = new Panels((demo) => {
    this.#selectDemo(demo);
  });
  readonly controller = new SimulationController(this.panels, (selection) => {
    this.#handleEdit(selection);
  });
  readonly #editor = new Editor((edit) => void this.#applyEdit(edit));
  /** The last selection of each demo and variant, so that its edits survive navigation. */
  readonly #savedSelections = new Map<Demo | Variant, SceneSelection>();
  readonly #hasGpu: boolean;
  #urlTimer = 0;

  constructor(hasGpu: boolean) {
    this.#hasGpu = hasGpu;
  }

  async loadFromUrl(): Promise<void> {
    clearTimeout(this.#urlTimer);
    const url = new URL(location.href);
    try {
      const selection = await parseUrl(url, this.#hasGpu);
      if (url.href === location.href) this.#openSelection(selection);
    } catch (error) {
      const fallback = parseBaseSelection(url, this.#hasGpu);
      this.#showSelection(fallback);
      this.controller.setSelection(undefined);
      showOverlay(getErrorMessage(error), {
        label: `Open ${fallback.demo.title}`,
        onClick: () => {
          this.#navigate(fallback);
        },
      });
    }
  }

  #showSelection(selection: SceneSelection): void {
    this.selection = selection;
    this.panels.showSelection(selection, (variant) => {
      this.#selectVariant(selection, variant);
    });
    this.#editor.showSelection(selection);
  }

  #openSelection(selection: SceneSelection): void {
    this.#showSelection(selection);
    this.#savedSelections.set(selection.demo, selection);
    if (selection.variant) this.#savedSelections.set(selection.variant, selection);
    this.controller.setSelection(selection);
    void this.#updateUrl();
  }

  #navigate(selection: SceneSelection): void {
    history.pushState(null, "", buildBaseUrl(selection));
    this.#openSelection(selection);
  }

  #selectDemo(demo: Demo): void {
    if (demo === this.selection?.demo && this.controller.runner) return;
    this.#navigate(
      this.#savedSelections.get(demo) ??
        parseBaseSelection(new URL(`?room=${demo.id}`, location.href), this.#hasGpu),
    );
    scrollTo(0, 0);
  }

  #selectVariant({ demo, text }: SceneSelection, variant: Variant): void {
    const seed = demo.hasSeedInUrl ? getSeed(text) : undefined;
    const saved = this.#savedSelections.get(variant);
    this.#navigate(
      saved && (!seed || seed === getSeed(saved.text))
        ? saved
        : createSelection(demo, variant, seed),
    );
  }

  async #applyEdit(edit: Partial<SceneSelection>): Promise<void> {
    if (this.selection)
      this.#navigate(await assignDemo({ ...this.selection, ...edit }, this.selection.demo));
  }

  #handleEdit(selection: SceneSelection): void {
    if (selection !== this.selection) return;
    this.#editor.showSelection(selection);
    clearTimeout(this.#urlTimer);
    this.#urlTimer = window.setTimeout(() => void this.#updateUrl(), URL_UPDATE_DELAY_MS);
  }

  // The URL of a served scene omits the text, so that a reload reads the current file.
  async #updateUrl(): Promise<void> {
    const { selection } = this,
      previousUrl = location.href;
    if (!selection) return;
    const baseUrl = buildBaseUrl(selection);
    const url = selection.isServed ? baseUrl : await buildFullUrl(selection).catch(() => baseUrl);
    if (selection === this.selection && previousUrl === location.href)
      history.replaceState(null, "", url);
  }
}

// The scene editor. The engine validates the text as it is typed, and its errors are shown
// verbatim.
import { type Plan, RunnelError } from "runnel-fluid";
import { checkSource } from "../scene/source.js";
import { downloadBlob, createElement, getElement } from "../ui/dom.js";
import { formatQuantity } from "../ui/numbers.js";
import type { SceneSelection } from "./url.js";
import { getErrorMessage } from "./messages.js";

const VALIDATION_DELAY_MS = 250;

function describePlan({ model, cells, memoryBytes, advice }: Plan): string {
  const description = `A ${model} scene of ${cells.join(" × ")} cells, in ${formatQuantity(memoryBytes, "B")}.`;
  return advice ? `${description} Note: ${advice}.` : description;
}

export class Editor {
  readonly #textArea = getElement("source") as HTMLTextAreaElement;
  /**
   * Text that was typed but not run. It survives demo switches and changes made by the controls.
   */
  readonly #drafts = new WeakMap<SceneSelection, string>();
  #selection: SceneSelection | undefined;
  #errorLocation: { line?: number; column?: number } = {};
  #validationTimer = 0;
  #validationCount = 0;

  constructor(onRun: (edit: Partial<SceneSelection>) => void) {
    const submitText = async (overrides: Partial<SceneSelection> = {}): Promise<void> => {
      const text = this.#textArea.value;
      if (!(await this.#validateText()) || !this.#selection) return;
      this.#drafts.delete(this.#selection);
      onRun({ ...overrides, text });
    };
    this.#textArea.oninput = () => {
      if (this.#selection) this.#drafts.set(this.#selection, this.#textArea.value);
      if (this.#selection?.text === this.#textArea.value) this.#drafts.delete(this.#selection);
      this.#scheduleValidation();
    };
    this.#textArea.onscroll = () => {
      getElement("line-numbers").style.translate = `0 ${String(-this.#textArea.scrollTop)}px`;
    };
    this.#textArea.onkeydown = (event) => {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) void submitText();
    };
    getElement("run").onclick = () => submitText();
    getElement("locate-error").onclick = () => {
      this.#selectErrorToken();
    };
    getElement("revert").onclick = () => {
      this.#textArea.value = this.#selection?.originalText ?? "";
      void submitText({ terrainEdits: [] });
    };
    getElement("download").onclick = () => {
      const name = (this.#selection?.name ?? "scene").replace(/(\.ya?ml|\.json)?$/, ".yaml");
      downloadBlob(name, new Blob([this.#textArea.value], { type: "application/yaml" }));
    };
  }

  showSelection(selection: SceneSelection): void {
    const text = this.#drafts.get(selection) ?? selection.text;
    this.#selection = selection;
    if (this.#textArea.value !== text) this.#textArea.value = text;
    this.#scheduleValidation();
  }

  #scheduleValidation(): void {
    this.#renderLineNumbers();
    clearTimeout(this.#validationTimer);
    this.#validationTimer = window.setTimeout(() => void this.#validateText(), VALIDATION_DELAY_MS);
  }

  async #validateText(): Promise<boolean> {
    if (!this.#selection) return false;
    const validationId = ++this.#validationCount;
    const { message, error } = await checkSource({
      ...this.#selection,
      text: this.#textArea.value,
    }).then(
      (plan) => ({ message: describePlan(plan), error: undefined }),
      (error: unknown) => ({ message: getErrorMessage(error), error }),
    );
    if (validationId !== this.#validationCount) return !error; // superseded while its model was loading
    this.#errorLocation = error instanceof RunnelError ? error : {};
    const isDraft = !error && this.#drafts.has(this.#selection);
    getElement("validation").textContent = isDraft
      ? `${message} Run it to see your changes.`
      : message;
    getElement("validation").classList.toggle("invalid", Boolean(error));
    getElement("locate-error").hidden = !this.#errorLocation.line;
    this.#textArea.ariaInvalid = String(Boolean(error));
    this.#renderLineNumbers();
    return !error;
  }

  #renderLineNumbers(): void {
    const lines = this.#textArea.value.split("\n").map((_, index) => `${String(index + 1)}\n`);
    const errorLineIndex = (this.#errorLocation.line ?? Infinity) - 1;
    getElement("line-numbers").replaceChildren(
      lines.slice(0, errorLineIndex).join(""),
      createElement("mark", {}, lines[errorLineIndex] ?? ""),
      lines.slice(errorLineIndex + 1).join(""),
    );
  }

  #selectErrorToken(): void {
    const { line = 1, column = 1 } = this.#errorLocation;
    const start = this.#textArea.value
      .split("\n", line - 1)
      .reduce((sum, text) => sum + text.length + 1, column - 1);
    const token = /^[^\s:,\]}]*/.exec(this.#textArea.value.slice(start))?.[0] ?? "";
    this.#textArea.setSelectionRange(start, start + token.length);
    this.#textArea.focus();
  }
}

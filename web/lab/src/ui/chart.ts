import { createElement, createSvgElement } from "./dom.js";
import { formatQuantity } from "./numbers.js";

interface Series {
  name: string;
  colour: string;
}

interface Sample {
  time: number;
  values: number[];
}

const MAX_SAMPLE_COUNT = 240;

/** A scrolling time-series chart. All series share one scale, which includes zero. */
export class Chart {
  readonly element: HTMLElement;
  readonly #unit: string;
  readonly #lines: { name: string; path: SVGPathElement; legend: HTMLElement }[];
  readonly #zeroAxis = createSvgElement("path");
  readonly #rangeLabel = createElement("small");
  #samples: Sample[] = [];

  constructor(series: Series[], unit: string) {
    this.#unit = unit;
    this.#lines = series.map(({ name, colour }) => ({
      name,
      path: createSvgElement("path", { class: colour }),
      legend: createElement("span", { class: colour }, name),
    }));
    const label = `${series.map(({ name }) => name).join(" and ")} over time`;
    this.element = createElement(
      "figure",
      { class: "chart" },
      createElement("figcaption", {}, ...this.#lines.map(({ legend }) => legend)),
      createSvgElement(
        "svg",
        { viewBox: "0 -0.1 1 1.2", preserveAspectRatio: "none", role: "img", "aria-label": label },
        this.#zeroAxis,
        ...this.#lines.map(({ path }) => path),
      ),
      this.#rangeLabel,
    );
  }

  clear(): void {
    this.#samples = [];
  }

  addSample(time: number, values: number[]): void {
    this.#samples = [
      ...this.#samples.filter((sample) => sample.time < time).slice(1 - MAX_SAMPLE_COUNT),
      { time, values },
    ];

    // Exclude outliers from the scale, such as the transient after a start or an edit.
    const sortedValues = this.#samples.flatMap((sample) => sample.values).sort((a, b) => a - b);
    const outlierCount = Math.min(Math.floor(sortedValues.length / 8), 4);
    const min = Math.min(sortedValues.at(outlierCount) ?? 0, 0);
    const max = Math.max(sortedValues.at(-1 - outlierCount) ?? 0, 0);
    const startTime = this.#samples[0]?.time ?? 0;
    const formatX = (sampleTime: number): string =>
      ((sampleTime - startTime) / (time - startTime || 1)).toFixed(4);
    const formatY = (value: number): string => ((max - value) / (max - min || 1)).toFixed(4);

    this.#zeroAxis.setAttribute("d", `M0 ${formatY(0)}H1`);
    this.#lines.forEach(({ name, path, legend }, seriesIndex) => {
      const points = this.#samples.map(
        (sample) => `${formatX(sample.time)} ${formatY(sample.values[seriesIndex] ?? 0)}`,
      );
      path.setAttribute("d", `M${points.join("L")}`);
      legend.textContent = `${name} ${formatQuantity(values[seriesIndex] ?? NaN, this.#unit)}`;
    });
    this.#rangeLabel.replaceChildren(
      createElement(
        "span",
        {},
        `${formatQuantity(min, this.#unit)} to ${formatQuantity(max, this.#unit)}`,
      ),
      createElement("span", {}, `last ${formatQuantity(time - startTime, "s")}`),
    );
  }
}

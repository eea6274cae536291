// Tools that lower and raise the bed.
import type { Shallow } from "runnel-fluid";
import type { ViewPosition } from "../../page/gestures.js";
import { clearAnnotations, drawEllipseAnnotation } from "../../page/annotations.js";
import type { DemoContext, TerrainEdit, Tool } from "../demo.js";

const HEIGHT_PER_FRAME = 0.01; // fraction of the brush radius

// Quantization shortens links, and lets nearby edits merge.
const snapPosition = (fraction: number): number => Math.round(250 * fraction) / 250;
const roundLength = (length: number): number => Number(length.toPrecision(4));

/** Adds height (1 - r²/R²)² to the bed. */
function addBump(
  bed: Float32Array,
  { plan }: Shallow,
  [centerX, centerY, radius, height]: TerrainEdit,
): void {
  const {
    cells: [columnCount = 1, rowCount = 1],
    size: [width = 1, length = 1],
  } = plan;
  const firstColumn = Math.max(Math.floor((centerX - radius / width) * columnCount), 0),
    endColumn = Math.min((centerX + radius / width) * columnCount, columnCount);
  for (let row = 0; row < rowCount; row++) {
    const y = (((row + 0.5) / rowCount - centerY) * length) / radius;
    for (let column = firstColumn; column < endColumn && Math.abs(y) < 1; column++) {
      const x = (((column + 0.5) / columnCount - centerX) * width) / radius;
      const cell = row * columnCount + column;
      bed[cell] = (bed[cell] ?? 0) + height * Math.max(1 - x * x - y * y, 0) ** 2;
    }
  }
}

function mergeEdits(edits: TerrainEdit[]): TerrainEdit[] {
  const editsByPosition = new Map<string, TerrainEdit>();
  for (const [x, y, radius, height] of edits) {
    const key = [x, y, radius].join();
    editsByPosition.set(key, [x, y, radius, height + (editsByPosition.get(key)?.[3] ?? 0)]);
  }
  return Array.from(editsByPosition.values(), ([x, y, radius, height]) => [
    x,
    y,
    radius,
    roundLength(height),
  ]);
}

/** Applies saved edits after a restart. The water level is preserved, and dry cells stay dry. */
async function replayEdits(sim: Shallow, edits: TerrainEdit[]): Promise<void> {
  const [{ values: originalBed }, { values: depths }] = await Promise.all([
    sim.readField("bed"),
    sim.readField("depth"),
  ]);
  const bed = originalBed.slice();
  for (const edit of edits) addBump(bed, sim, edit);
  const getBedChange = (cell: number): number => (bed[cell] ?? 0) - (originalBed[cell] ?? 0);
  await sim.writeField("bed", bed);
  await sim.writeField(
    "depth",
    depths.map((depth, cell) => depth && Math.max(depth - getBedChange(cell), 0)),
  );
}

export class TerrainBrush {
  readonly #context: DemoContext<Shallow>;
  readonly #brush: { radius: number };
  #hasReplayed: boolean;
  #input: { position: ViewPosition; direction: number; isHeld: boolean } | undefined;
  #stroke: { bed: Float32Array; edits: TerrainEdit[] } | undefined;

  constructor(context: DemoContext<Shallow>, brush: { radius: number }) {
    this.#context = context;
    this.#brush = brush;
    this.#hasReplayed = context.terrainEdits.length === 0;
  }

  createTool(direction: 1 | -1): Tool {
    const moveBrush = (position: ViewPosition): void => {
      const [width = 1, height = 1] = this.#context.sim.plan.size;
      this.#input = { position, direction, isHeld: true };
      drawEllipseAnnotation(position, this.#brush.radius / width, this.#brush.radius / height);
      this.#context.requestRedraw();
    };
    return {
      ...(direction > 0
        ? { id: "raise", label: "Raise", icon: "raise", hint: "Hold or drag to raise an island." }
        : { id: "dig", label: "Dig", icon: "dig", hint: "Hold or drag to dig a channel." }),
      onPress: moveBrush,
      onMove: moveBrush,
      onRelease: () => {
        if (this.#input) this.#input.isHeld = false;
        clearAnnotations();
      },
    };
  }

  async update(): Promise<void> {
    const context = this.#context;
    if (!this.#hasReplayed) await replayEdits(context.sim, context.terrainEdits);
    this.#hasReplayed = true;
    if (!this.#input) return;

    const { bed, edits } = (this.#stroke ??= {
      bed: (await context.sim.readField("bed")).values,
      edits: [],
    });
    const { position, direction, isHeld } = this.#input,
      radius = roundLength(this.#brush.radius);
    const edit: TerrainEdit = [
      snapPosition(position[0]),
      snapPosition(position[1]),
      radius,
      direction * HEIGHT_PER_FRAME * radius,
    ];
    addBump(bed, context.sim, edit);
    edits.push(edit);
    if (!isHeld) {
      context.terrainEdits = mergeEdits([...context.terrainEdits, ...edits]);
      this.#input = this.#stroke = undefined;
    }
    await context.sim.writeField("bed", bed);
    context.requestRedraw();
  }
}

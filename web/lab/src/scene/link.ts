// The URL fragment of a link: the scene text, its files and its terrain edits, each deflated and
// encoded as base64url.
import type { TerrainEdit } from "../demos/demo.js";
import type { SceneSource } from "./source.js";

export interface LinkPayload extends Partial<Pick<SceneSource, "text" | "files">> {
  terrainEdits?: TerrainEdit[];
}

interface SizeLimit {
  maxBytes: number;
  message: string;
}

const createLimit = (kibibytes: number, subject: string): SizeLimit => ({
  maxBytes: 1024 * kibibytes,
  message: `Size limit exceeded: a link holds at most ${String(kibibytes)} KiB of ${subject}.`,
});
const TEXT_LIMIT = createLimit(64, "scene text"),
  FILES_LIMIT = createLimit(512, "scene files"),
  TERRAIN_LIMIT = createLimit(256, "terrain edits");
const CORRUPT_LINK_MESSAGE = "The link is corrupt or truncated.";

async function encodeBlob(blob: Blob, { maxBytes, message }: SizeLimit): Promise<string> {
  if (blob.size > maxBytes) throw new RangeError(message);
  const stream = blob.stream().pipeThrough(new CompressionStream("deflate"));
  const deflated = new Uint8Array(await new Response(stream).arrayBuffer());
  return btoa(Array.from(deflated, (byte) => String.fromCharCode(byte)).join(""))
    .replaceAll("+", "-")
    .replaceAll("/", "_")
    .replaceAll("=", "");
}

async function decodeBlob(encoded: string, { maxBytes, message }: SizeLimit): Promise<Blob> {
  if (encoded.length > 1.4 * maxBytes) throw new RangeError(message); // base64 expands by 4/3
  const chunks: BlobPart[] = [];
  let size = 0;
  const deflated = Uint8Array.from(
    atob(encoded.replaceAll("-", "+").replaceAll("_", "/")),
    (character) => character.charCodeAt(0),
  );
  await new Blob([deflated])
    .stream()
    .pipeThrough(new DecompressionStream("deflate"))
    .pipeTo(
      new WritableStream({
        write(chunk) {
          size += chunk.length;
          if (size > maxBytes) throw new RangeError(message);
          chunks.push(chunk);
        },
      }),
    );
  return new Blob(chunks);
}

// The format is one JSON line with each file's name and size, followed by the file contents.
function serializeFiles(files: Record<string, Uint8Array>): Blob {
  const index = Object.entries(files).map(([name, bytes]) => [name, bytes.length]);
  return new Blob([JSON.stringify(index), "\n", ...(Object.values(files) as BlobPart[])]);
}

async function deserializeFiles(archive: Blob): Promise<Record<string, Uint8Array>> {
  const bytes = new Uint8Array(await archive.arrayBuffer());
  let end = bytes.indexOf(10) + 1;
  const index = JSON.parse(await archive.slice(0, end).text()) as [string, number][];
  const files = index.map(([name, size]) => [name, bytes.subarray(end, (end += size))] as const);
  if (end !== bytes.length) throw new Error(CORRUPT_LINK_MESSAGE);
  return Object.fromEntries(files);
}

async function parseTerrainEdits(json: Blob): Promise<TerrainEdit[]> {
  const edits = JSON.parse(await json.text()) as unknown[][];
  if (!edits.every((edit) => edit.length === 4 && edit.every(Number.isFinite)))
    throw new Error(CORRUPT_LINK_MESSAGE);
  return edits as TerrainEdit[];
}

/** Rejects with a RangeError if a member exceeds its size limit. */
export async function encodeFragment({
  text,
  files = {},
  terrainEdits = [],
}: LinkPayload): Promise<string> {
  const parameters = new URLSearchParams();
  if (text !== undefined) parameters.set("scene", await encodeBlob(new Blob([text]), TEXT_LIMIT));
  if (Object.keys(files).length)
    parameters.set("files", await encodeBlob(serializeFiles(files), FILES_LIMIT));
  if (terrainEdits.length)
    parameters.set(
      "ground",
      await encodeBlob(new Blob([JSON.stringify(terrainEdits)]), TERRAIN_LIMIT),
    );
  return parameters.toString();
}

/** Returns only the members that `fragment` contains. */
export async function decodeFragment(fragment: string): Promise<LinkPayload> {
  const payload: LinkPayload = {};
  try {
    for (const [name, encoded] of new URLSearchParams(fragment)) {
      if (name === "scene") payload.text = await (await decodeBlob(encoded, TEXT_LIMIT)).text();
      if (name === "files")
        payload.files = await deserializeFiles(await decodeBlob(encoded, FILES_LIMIT));
      if (name === "ground")
        payload.terrainEdits = await parseTerrainEdits(await decodeBlob(encoded, TERRAIN_LIMIT));
    }
  } catch (cause) {
    throw cause instanceof RangeError ? cause : new Error(CORRUPT_LINK_MESSAGE, { cause });
  }
  return payload;
}

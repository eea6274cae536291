import type { Grid, NumberArray } from "./types.js";

/** Encodes an array as a .npy file, the format in which the engine reads a scene's arrays. */
export function encodeNpy({ values: numbers, shape }: Grid<NumberArray>): Uint8Array {
  const isFloating = numbers instanceof Float32Array || numbers instanceof Float64Array;
  const values = isFloating ? numbers : Float32Array.from(numbers);
  const dtype = `<f${values.BYTES_PER_ELEMENT}`;
  const header = `{'descr': '${dtype}', 'fortran_order': False, 'shape': (${shape.join(", ")},), }\n`;
  const preamble = `\x93NUMPY\x01\0${String.fromCharCode(header.length, header.length >> 8)}${header}`;
  const bytes = new Uint8Array(preamble.length + values.byteLength);
  bytes.set(Array.from(preamble, (character) => character.charCodeAt(0)));
  bytes.set(new Uint8Array(values.buffer, values.byteOffset, values.byteLength), preamble.length);
  return bytes;
}

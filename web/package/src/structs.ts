// Converts between C structs in the module's memory and objects. The layouts are in bindings.ts,
// which web/scripts/bindings.mjs generates from the public headers.
import type { RnNames } from "./bindings.js";
import { engine } from "./engine.js";
import { throwInvalid } from "./errors.js";

type NumberType = "Float64" | "Float32" | "Int32" | "Uint32" | "Uint8" | "BigInt64" | "BigUint64";

/** "string" is a `const char *`, and "chars" a `char` array. Other pointers are "Uint32". */
type ScalarType = NumberType | "boolean" | "string" | "chars";

interface ArrayType {
  element: CType;
  length: number;
  stride: number;
}

export interface StructType<T> {
  size: number;
  members: { [Name in keyof T]: [offset: number, type: CType] };
}

type CType = ScalarType | ArrayType | StructType<Record<string, unknown>>;

function readValue(type: CType, address: number): unknown {
  if (type === "boolean") return engine.view.getUint8(address) !== 0;
  if (type === "chars") return engine.readString(address);
  if (type === "string") {
    const pointer = engine.readUint32(address);
    return pointer ? engine.readString(pointer) : null;
  }
  if (typeof type === "string") return Number(engine.view[`get${type}`](address, true));
  if ("members" in type) return readStruct(type, address);
  return Array.from({ length: type.length }, (_, index) =>
    readValue(type.element, address + index * type.stride),
  );
}

export function readMember<T, Name extends keyof T>(
  { members }: StructType<T>,
  address: number,
  name: Name,
): T[Name] {
  return readValue(members[name][1], address + members[name][0]) as T[Name];
}

export function readStruct<T>(type: StructType<T>, address: number): T {
  const object = {} as T;
  for (const name in type.members) object[name] = readMember(type, address, name);
  return object;
}

export type TypedArray = Float32Array | Float64Array | Uint32Array | Uint8Array;

export interface TypedArrayType<T extends TypedArray> {
  new (buffer: ArrayBuffer, byteOffset: number, length: number): T;
  BYTES_PER_ELEMENT: number;
  name: string;
}

/** Throws unless `out` is undefined, or a `Type` that holds `length` elements. */
export function checkOutput<T extends TypedArray>(
  Type: TypedArrayType<T>,
  out: T | undefined,
  length: number,
): void {
  if (out === undefined) return;
  if (!(out instanceof Type)) throwInvalid(`"out" has the wrong type, expected a ${Type.name}`);
  if (out.length < length)
    throwInvalid(`"out" has length ${out.length}, expected at least ${length}`);
}

/** Copies an array out of the module's memory: to the start of `out`, or to a new array. */
export function readArray<T extends TypedArray>(
  Type: TypedArrayType<T>,
  address: number,
  length: number,
  out?: T,
): T {
  const source = new Type(engine.buffer, address, length);
  if (!out) return source.slice() as T;
  out.set(source);
  return out.subarray(0, length) as T;
}

/** Converts the used items of a member that is an RnQuantity array to an object keyed by name. */
export function readQuantities<T>(
  type: StructType<T>,
  address: number,
  arrayName: keyof T,
  countName: keyof T,
): Record<string, number> {
  const [offset, array] = type.members[arrayName];
  const length = readMember(type, address, countName) as number;
  const quantities = readValue({ ...(array as ArrayType), length }, address + offset);
  return Object.fromEntries(
    (quantities as { name: string; value: number }[]).map(({ name, value }) => [name, value]),
  );
}

export function checkNumber(name: string, value: unknown): number {
  return typeof value === "number"
    ? value
    : throwInvalid(`"${name}" is ${String(value)} (${typeof value}), expected a number`);
}

export function checkInteger(name: string, value: unknown): number {
  const number = checkNumber(name, value);
  return number === (number | 0)
    ? number
    : throwInvalid(`"${name}" is ${number}, expected a 32-bit integer`);
}

/** Allocations in the module's memory that are freed together, at the end of a `using` scope. */
export class Arena {
  readonly #addresses: number[] = [];

  #track(address: number): number {
    this.#addresses.push(address);
    return address;
  }

  /** The memory is not initialized. */
  allocate(byteCount: number): number {
    return this.#track(engine.allocate(byteCount));
  }

  /** Copies the values, converted to the element type of `Type`. */
  copyArray<T extends TypedArray>(Type: TypedArrayType<T>, values: ArrayLike<number>): number {
    const address = this.allocate(Type.BYTES_PER_ELEMENT * values.length);
    new Type(engine.buffer, address, values.length).set(values);
    return address;
  }

  copyString(text: string): number {
    if (typeof text !== "string") throwInvalid(`a name is ${String(text)}, expected a string`);
    if (text.includes("\0")) throwInvalid("a string contains the character U+0000");
    return this.#track(engine.allocateString(text));
  }

  /** Members that `values` omits are zero. */
  createStruct<T>(type: StructType<T>, values: object = {}): number {
    const address = this.allocate(type.size);
    engine.bytes.fill(0, address, address + type.size);
    this.writeStruct(type, address, values);
    return address;
  }

  writeStruct<T>({ members }: StructType<T>, address: number, values: object): void {
    for (const [name, value] of Object.entries(values)) {
      if (!Object.hasOwn(members, name))
        throwInvalid(`unknown key "${name}", expected one of ${Object.keys(members).join(", ")}`);
      const [offset, type] = members[name as keyof T];
      if (value !== undefined) this.#writeValue(name, type, address + offset, value);
    }
  }

  #writeValue(name: string, type: CType, address: number, value: unknown): void {
    if (typeof type !== "string") {
      if ("members" in type) return this.writeStruct(type, address, value as object);
      const items = Array.from((value ?? []) as ArrayLike<unknown>);
      // A vector in the plane may omit its third component.
      if (items.length !== type.length && !(items.length === 2 && type.length === 3))
        throwInvalid(
          `"${name}" has ${items.length} items, expected a list of ${type.length === 3 ? "2 or 3" : type.length}`,
        );
      for (const [index, item] of items.entries())
        this.#writeValue(name, type.element, address + index * type.stride, item);
    } else if (type === "string") {
      const pointer = this.copyString(value as string); // may grow the memory
      engine.view.setUint32(address, pointer, true);
    } else if (type === "chars") throwInvalid(`"${name}" is read-only`);
    else if (type === "boolean") engine.view.setUint8(address, value ? 1 : 0);
    else if (type === "BigInt64" || type === "BigUint64")
      engine.view.setBigInt64(address, BigInt(value as number), true);
    else {
      const check = type.startsWith("Float") ? checkNumber : checkInteger;
      engine.view[`set${type}`](address, check(name, value), true);
    }
  }

  [Symbol.dispose](): void {
    for (const address of this.#addresses.splice(0)) engine.call("free", address);
  }
}

export function readNames({ names, count }: RnNames): string[] {
  return Array.from(readArray(Uint32Array, names, count), (name) => engine.readString(name));
}

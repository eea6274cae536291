// Generates the TypeScript view of the public C headers: struct layouts for wasm32, enumerators and
// function names, all from clang. The bundler drops whatever the package does not import.

const SOURCE = '#include "runnel/runnel.h"\n#include "runnel/files.h"\n';

// By canonical C type: the ScalarType of package/src/structs.ts, and the size in bytes.
const SCALARS = {
  double: ["Float64", 8],
  float: ["Float32", 4],
  int: ["Int32", 4],
  "unsigned int": ["Uint32", 4],
  "unsigned long": ["Uint32", 4],
  "unsigned char": ["Uint8", 1],
  "long long": ["BigInt64", 8],
  "unsigned long long": ["BigUint64", 8],
  _Bool: ["boolean", 1],
  "const char *": ["string", 4],
};

const toCamelCase = (name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());

/** Returns the C type's descriptor (as source text), TypeScript type and size in bytes. */
function describeType(type, structSizes) {
  const [, elementType, length, innerLengths] = /^(.+?)\[(\d+)\]((?:\[\d+\])*)$/.exec(type) ?? [];
  if (elementType === "char" && !innerLengths)
    return { descriptor: '"chars"', tsType: "string", size: Number(length) };
  if (elementType) {
    const { descriptor, tsType, size } = describeType(elementType + innerLengths, structSizes);
    return {
      descriptor: `{ element: ${descriptor}, length: ${length}, stride: ${size} }`,
      tsType: `${tsType}[]`,
      size: length * size,
    };
  }
  const struct = /^struct (\w+)$/.exec(type)?.[1];
  if (struct) return { descriptor: struct, tsType: struct, size: structSizes.get(struct) };
  const [scalar, size] = SCALARS[type] ?? (/^enum |\*/.test(type) ? ["Uint32", 4] : []);
  if (!scalar) throw new Error(`a public struct has a member of the unsupported type "${type}"`);
  return { descriptor: `"${scalar}"`, tsType: /\d/.test(scalar) ? "number" : scalar, size };
}

// clang prints a struct after those that it contains, and indents their members further.
function generateStructs(layoutDump) {
  const structSizes = new Map();
  const layouts = layoutDump.matchAll(/\| struct (Rn\w+)\n(.*?)\[sizeof=(\d+)/gs);
  return Array.from(layouts, ([, struct, body, size]) => {
    structSizes.set(struct, Number(size));
    const members = Array.from(
      body.matchAll(/(\d+) \| {3}(\S.*) (\w+)$/gm),
      ([, offset, type, name]) => ({
        name: toCamelCase(name),
        offset,
        ...describeType(type, structSizes),
      }),
    );
    return [
      `export interface ${struct} {`,
      ...members.map(({ name, tsType }) => `  ${name}: ${tsType};`),
      `}\nexport const ${struct}: StructType<${struct}> = { size: ${size}, members: {`,
      ...members.map(({ name, offset, descriptor }) => `  ${name}: [${offset}, ${descriptor}],`),
      "} };",
    ].join("\n");
  });
}

const findValue = (node) => node.value ?? node.inner?.map(findValue).find(Boolean);

function generateEnumerators(enumerators) {
  let value = -1;
  return enumerators.map((enumerator) => {
    value = Number(findValue(enumerator) ?? value + 1);
    return `export const ${enumerator.name} = ${value};`;
  });
}

/** `runCompiler(source, ...clangOptions)` parses the source, and returns what clang prints. */
export function generateBindings(runCompiler) {
  const declarations = JSON.parse(runCompiler(SOURCE, "-ast-dump=json")).inner;
  const getEnumerators = ({ inner = [] }) =>
    inner.filter(({ kind, name }) => kind === "EnumConstantDecl" && name.startsWith("RN_"));
  const statuses = getEnumerators(declarations.find(({ name }) => name === "RnStatus")).map(
    ({ name }) => name.slice("RN_".length).toLowerCase().replaceAll("_", "-"),
  );
  const functions = declarations.filter(
    ({ kind, name }) => kind === "FunctionDecl" && name.startsWith("rn_"),
  );
  return [
    "// Generated from include/runnel/ by web/scripts/bindings.mjs.",
    'import type { StructType } from "./structs.js";',
    `export type PublicFunction = ${functions.map(({ name }) => `"${name}"`).join("\n  | ")};`,
    `export const STATUSES = ${JSON.stringify(statuses)} as const;`,
    ...declarations.map(getEnumerators).flatMap(generateEnumerators),
    ...generateStructs(
      runCompiler(SOURCE, "-fdump-record-layouts-complete", "-fdump-record-layouts-canonical"),
    ),
    "",
  ].join("\n");
}

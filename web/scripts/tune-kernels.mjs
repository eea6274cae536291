// Rewrites the text of a module of CPU kernels, so that browsers compile it to faster code.

// V8 builds a vector constant from two 64-bit immediates at each use, in up to five instructions,
// but reads a global with one load. All zeros and all ones take one instruction, and stay.
const VECTOR_CONSTANT = /\(v128\.const i32x4(?!(?: 0x0{8}){4}|(?: 0xf{8}){4})[^)]*\)/g;

/** Moves the vector constants to globals. */
function poolVectorConstants(text) {
  const indices = new Map();
  const code = text.replace(
    VECTOR_CONSTANT,
    (constant) => `(global.get $vector${indices.getOrInsert(constant, indices.size)})`,
  );
  const globals = Array.from(
    indices,
    ([constant, index]) => ` (global $vector${index} v128 ${constant})\n`,
  );
  return code.replace(/^(?= \(func )/m, () => globals.join(""));
}

// Kernels convert only signed integers. LLVM makes the conversion unsigned where it proves that the
// operand is not negative, and x86 has no instruction for that before AVX-512.
const useSignedConversions = (text) =>
  text.replaceAll("f32x4.convert_i32x4_u", "f32x4.convert_i32x4_s");

export const tuneKernelText = (text) => poolVectorConstants(useSignedConversions(text));

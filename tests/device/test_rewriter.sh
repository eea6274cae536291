#!/usr/bin/env bash
# kernelc translates its subset of C, and reports the line of anything else.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"

# The first argument becomes line 4, in the kernel; the second precedes the kernel.
rewrite() {
    printf '%s\n' '#include "device/language.h"' \
        "typedef struct Args { int n; ArrayOut out; SpecConstant size; float k[2]; } Args; ${2-}" \
        'LANE_KERNEL fill(const Args *args, Index2 idx) {' "$1" '}' >fill.kernel.c
    kernelc "$SOURCE/src" fill.kernel.c fill && tr '\n' ' ' <fill.h.wgsl
}

assert_exit 0 "let from_: Real = splat(args.k[1]); let y: Real = -from_;" rewrite 'const Real from = splat(args->k[1]), y = -from;'
assert_exit 0 "var p: Pair = Pair(1.0f, 2e-3f)" rewrite 'Pair p = {1.0f, 2e-3f};'
assert_exit 0 "if (idx.i >> u32(args.n) > 0){ return ; } else { n++; }" rewrite 'int n; if (idx.i >> args->n > 0) return; else n++;'
assert_exit 0 "for (var k: i32 = 0; k < args.n; k++)" rewrite 'for (int k = 0; k < args->n; k++) break;'
assert_exit 0 "Args(argument_words[0][0], i32(0), SPEC_0, array<f32, 2>(bitcast<f32>(argument_words[1][1])," rewrite ''
grep -qF "sizeof(Args) == 32" fill.h
assert_exit 0 "const N: i32 = 3; const HALF: f32 = 0.5f;" rewrite 'float x = HALF * to_float(N);' 'constexpr int N = 3; static constexpr float HALF = 0.5f;'
assert_exit 0 "{ var x: array<f32, 3>; let y: i32 = N; }" \
    rewrite 'float x[N]; static_assert(N > 2); constexpr int y = N;' \
    'constexpr int N = 3; static_assert(N == 3, "N; is 3");'
assert_exit 0 "let vec2f_: i32 = local_index;" rewrite '' 'KERNEL_FUNCTION void f(Workgroup group) { const int vec2f = group.invocation_index; }'

# The optimizer unrolls the loop, inlines the calls, folds the constants and drops the unused load.
# The kernel is short, so it repeats for the next row.
rewrite 'for (int k = 0; k < 2; k++) store_int(args->out, 3 * k + 1, 8 >> k); load_int(args->out, 0);' >/dev/null
assert_exit 0 "{binding_0[1i]=8i;binding_0[4i]=4i;binding_0[1i]=8i;" sh -c "tr -d ' \"\\n' <fill_table.c | sed 's/\\\\n//g'"
assert_exit 1 "WGSL uses the undeclared name \`m\`" rewrite 'int n = m;'

while IFS='|' read -r code message; do
    assert_exit 1 "fill.kernel.c:4: error: $message" rewrite "$code"
done <<'END'
float x = 0.5;|literal `0.5` is not an int or a float
double x;|type `double` is not supported
int n = (int)args->k[0];|casts are not supported
int n = args->n ? 1 : 2;|`?:` is not supported
float x = sinf(1.0f);|`sinf` is neither a primitive
fill(args, idx);|`fill` is neither a primitive
switch (args->n) {}|`switch` is not supported
#define X 1|unsupported directive `#define X 1`
int n = m++;|expected `;`
END

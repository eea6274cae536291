// Entry points and argument layouts. The GPU receives the bytes of the C struct of arguments as
// they are, and its entry point rebuilds the struct from them.
#include <string.h>

#include "kernelc.h"

enum { WORD_BYTES = 4, ARRAY_BYTES = 8, MAX_BINDINGS = 7 };

// A short lane kernel has too few loads in flight to saturate the memory bus, so an invocation runs
// it for several rows. This is the limit on its optimized WGSL.
enum { MAX_REPEATED_BYTES = 4000 };

typedef enum ElementType {
    ELEMENT_WORD,
    ELEMENT_PAIR,
    ELEMENT_QUAD,
    ELEMENT_TYPE_COUNT
} ElementType;

typedef struct Binding {
    const char *path; // in C: "plan.twiddles"
    int offset;       // in bytes
    ElementType element;
    bool is_writable, is_field, is_atomic;
} Binding;

typedef struct Layout {
    const Module *module;
    const Kernel *kernel;
    int bytes;
    int binding_count;
    Binding bindings[MAX_BINDINGS + 1]; // ends with a null path
    bool is_three_dimensional; // the arguments include a Grid3, whose fields are never periodic
    int spec_constant_count;
    Text spec_constant_words;
    const char *value; // the WGSL expression for the arguments
} Layout;

static bool is_array(const char *type) {
    return is_in_list(
        type, " ArrayIn ArrayOut PairsIn PairsOut QuadsIn QuadsOut FieldIn FieldOut Counters ");
}

static int get_alignment(const Module *module, const char *type) {
    const Struct *nested = find_struct(module, type);
    for (int k = 0; nested && k < nested->member_count; k++)
        if (get_alignment(module, nested->members[k].type) == ARRAY_BYTES)
            return ARRAY_BYTES;
    return is_array(type) ? ARRAY_BYTES : WORD_BYTES;
}

static void align(Layout *layout, const char *type) {
    const int alignment = get_alignment(layout->module, type);
    layout->bytes = (layout->bytes + alignment - 1) / alignment * alignment;
}

static const char *take_uniform_word(Layout *layout) {
    const int index = layout->bytes / WORD_BYTES;
    layout->bytes += WORD_BYTES;
    return format_string("argument_words[%d][%d]", index / 4, index % 4);
}

static const char *take_spec_constant(Layout *layout) {
    append(&layout->spec_constant_words, "%d, ", layout->bytes / WORD_BYTES);
    layout->bytes += WORD_BYTES;
    return format_string("SPEC_%d", layout->spec_constant_count++);
}

// These functions return the WGSL expression for the value that they lay out.
static const char *lay_out_array(Layout *layout, const char *type, const char *path) {
    if (layout->binding_count == MAX_BINDINGS)
        fail_at(layout->kernel->name, "argument `%s` exceeds the limit of %d arrays", path,
                MAX_BINDINGS);
    const bool is_atomic = is_equal(type, "Counters");
    const Binding binding = {path,
                             layout->bytes,
                             strstr(type, "Pairs")   ? ELEMENT_PAIR
                             : strstr(type, "Quads") ? ELEMENT_QUAD
                                                     : ELEMENT_WORD,
                             is_atomic || strstr(type, "Out"),
                             strstr(type, "Field"),
                             is_atomic};
    layout->bindings[layout->binding_count] = binding;
    Text value = {};
    append(&value, "%s(%d", binding.is_field ? "Field" : "i32", layout->binding_count++);
    layout->bytes += ARRAY_BYTES;
    // The members of a Field after `data`: each is a uniform or a specialization constant.
    for (const char *kind = "uusuuusu"; binding.is_field && *kind; kind++)
        append(&value, ", %s",
               *kind == 's' ? take_spec_constant(layout) : take_uniform_word(layout));
    return format_string("%s)", value.chars);
}

static const char *lay_out(Layout *layout, const char *type, const char *path);

static const char *lay_out_member(Layout *layout, const Member *member, const char *path) {
    if (!member->count)
        return lay_out(layout, member->type, path);
    Text elements = {};
    for (int k = 0; k < member->count; k++)
        append(&elements, "%s, ", lay_out(layout, member->type, format_string("%s[%d]", path, k)));
    return format_string("array<%s, %d>(%s)", get_wgsl_type(layout->module, member->type),
                         member->count, elements.chars);
}

static const char *lay_out(Layout *layout, const char *type, const char *path) {
    align(layout, type);
    if (is_equal(type, "int"))
        return take_uniform_word(layout);
    if (is_equal(type, "SpecConstant"))
        return take_spec_constant(layout);
    if (is_equal(type, "float"))
        return format_string("bitcast<f32>(%s)", take_uniform_word(layout));
    if (is_array(type))
        return lay_out_array(layout, type, path);
    const Struct *nested = find_struct(layout->module, type);
    if (!nested)
        fail_at(layout->kernel->name,
                "argument `%s` has type `%s`, expected int, float, or an In or Out array", path,
                type);
    layout->is_three_dimensional |= is_equal(type, "Grid3");
    Text members = {};
    for (const Member *member = nested->members; member < nested->members + nested->member_count;
         member++)
        append(&members, "%s,\n",
               lay_out_member(layout, member,
                              format_string("%s%s%s", path, *path ? "." : "", member->name)));
    align(layout, type);
    return format_string("%s(%s)", type, members.chars);
}

static Layout compute_layout(const Module *module, const Kernel *kernel) {
    Layout layout = {.module = module, .kernel = kernel};
    layout.value = lay_out(&layout, kernel->arguments->name, "");
    return layout;
}

// A switch with one return compiles three times faster in Chromium than early returns do.
static void write_accessors(const Layout *layout, ElementType kind, Text *out) {
    static const char *const names[ELEMENT_TYPE_COUNT] = {"word", "pair", "quad"},
                             *const types[ELEMENT_TYPE_COUNT] = {"i32", "vec2f", "vec4i"};
    const char *element = names[kind], *type = types[kind];
    Text reads = {0}, writes = {0};
    append(&reads, "fn read_%s(data: Array, index: i32) -> %s {\nvar value: %s;\nswitch data {\n",
           element, type, type);
    append(&writes, "fn write_%s(data: Array, index: i32, value: %s) {\nswitch data {\n", element,
           type);
    for (int k = 0; k < layout->binding_count; k++) {
        const Binding *binding = &layout->bindings[k];
        if (binding->element != kind || binding->is_atomic)
            continue;
        append(out, "@group(0) @binding(%d) var<storage, %s> binding_%d: array<%s>;\n", k + 1,
               binding->is_writable ? "read_write" : "read", k, type);
        append(&reads, "case %d { value = binding_%d[index]; }\n", k, k);
        if (binding->is_writable)
            append(&writes, "case %d { binding_%d[index] = value; }\n", k, k);
    }
    append(out, "%sdefault {}\n}\nreturn value;\n}\n%sdefault {}\n}\n}\n", reads.chars,
           writes.chars);
}

// A kernel has at most one array of counters.
static void write_counters(const Layout *layout, Text *out) {
    for (int k = 0; k < layout->binding_count; k++)
        if (layout->bindings[k].is_atomic) {
            append(out,
                   "@group(0) @binding(%d) var<storage, read_write> atomic_counters: "
                   "array<atomic<i32>>;\n"
                   "fn increment_counter(index: i32) -> i32 { return "
                   "atomicAdd(&atomic_counters[index], 1); }\n",
                   k + 1);
            return;
        }
    append(out, "fn increment_counter(index: i32) -> i32 { return 0; }\n");
}

// `launch` and `tile` are the two vectors of an RnDispatchUniforms.
static void write_lane_main(const Layout *layout, int row_count, Text *out) {
    const bool is_strip = is_equal(layout->kernel->form, "STRIP");
    const char *call =
        format_string("%s(arguments, %s(i, j + n%s));\n", get_wgsl_name(layout->kernel->name->text),
                      is_strip ? "Strip" : "Index2", is_strip ? ", 1" : "");
    append(out, "let row = invocation >> u32(tile.x);\n"
                "let i = launch.x + i32(((group.x - row) << u32(tile.x)) + invocation);\n"
                "let j = launch.y + i32(group.y) * tile.y + i32(row) * tile.z;\n"
                "if is_halted() || i >= launch.z || j >= launch.w { return; }\n");
    if (row_count == 1)
        append(out, "let n = 0;\n%s", call);
    else
        append(out,
               "let count = min(tile.z, launch.w - j);\n"
               "if count == %d { for (var n = 0; n < %d; n++) { %s } }\n"
               "else { for (var n = 0; n < count; n++) { %s } }\n",
               row_count, row_count, call, call);
}

// An invocation of a lane kernel computes at most `row_count` consecutive rows.
static const char *generate_wgsl_entry(const Layout *layout, int row_count) {
    const int vectors = (layout->bytes + 15) / 16;
    Text out = {0};
    append(&out, "@group(0) @binding(0) var<uniform> argument_words: array<vec4i, %d>;\n",
           vectors + 2);
    for (ElementType kind = ELEMENT_WORD; kind < ELEMENT_TYPE_COUNT; kind++)
        write_accessors(layout, kind, &out);
    write_counters(layout, &out);
    append(&out,
           "@compute @workgroup_size(WORKGROUP_SIZE)\n"
           "fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) "
           "invocation: u32) {\nlet arguments = %s;\n"
           "let launch = argument_words[%d];\nlet tile = argument_words[%d];\n",
           layout->value, vectors, vectors + 1);
    if (layout->kernel->uses_workgroups)
        append(&out,
               "if is_halted() { return; }\nlocal_index = i32(invocation);\n%s(arguments, "
               "Workgroup(launch.x + i32(group.x)));\n",
               get_wgsl_name(layout->kernel->name->text));
    else
        write_lane_main(layout, row_count, &out);
    append(&out, "}\n");
    return out.chars;
}

static void write_string(const char *text, Text *out) {
    for (size_t length; *text; text += length + (text[length] != 0)) {
        length = strcspn(text, "\n");
        append(out, "\n    \"%.*s\\n\"", (int)length, text);
    }
}

static void write_cpu_entry(const Layout *layout, Text *out) {
    const Kernel *kernel = layout->kernel;
    append(out, "\n%s_ENTRY(%s, %s, ", kernel->form, kernel->name->text, kernel->arguments->name);
    for (const Binding *binding = layout->bindings; binding->path; binding++)
        if (binding->is_field && binding->is_writable && !layout->is_three_dimensional)
            append(out, "fill_periodic_ghosts(args.%s, j);", binding->path);
    append(out, ")\nstatic_assert(sizeof(%s) == %d, \"argument layout mismatch\");\n",
           kernel->arguments->name, layout->bytes);
}

const char *generate_cpu_entries(const Module *module, const char *source) {
    Text out = {};
    append(&out, "// Generated by kernelc.\n#include \"%s\"\n#include \"device/cpu/entry.h\"\n",
           source);
    for (int k = 0; k < module->kernel_count; k++) {
        const Layout layout = compute_layout(module, &module->kernels[k]);
        write_cpu_entry(&layout, &out);
    }
    return out.chars;
}

static void write_kernel_table(const Layout *layout, Text *out) {
    const Kernel *kernel = layout->kernel;
    const char *name = kernel->name->text;
    append(out,
           "\nRnCpuEntry RN_CPU_ENTRIES(%s);\nconst RnKernel rn_kernel_%s = {.name = \"%s\", "
           ".uses_workgroups = %d, .argument_bytes = %d, .cpu = {RN_CPU_ENTRIES(%s)}, "
           ".binding_count = %d, .bindings = {",
           name, name, name, kernel->uses_workgroups, layout->bytes, name, layout->binding_count);
    for (const Binding *binding = layout->bindings; binding->path; binding++)
        append(out, "{%d, %d}, ", binding->offset, binding->is_writable);
    if (layout->spec_constant_count)
        append(out, "}, .spec_constant_count = %d, .spec_constant_words = {%s",
               layout->spec_constant_count, layout->spec_constant_words.chars);
    const char *wgsl = optimize_entry(generate_wgsl_entry(layout, 1));
    const int row_count = !kernel->uses_workgroups && strlen(wgsl) <= MAX_REPEATED_BYTES ? 4 : 1;
    append(out, "}, RN_WGSL(%d,", row_count);
    write_string(row_count > 1 ? optimize_entry(generate_wgsl_entry(layout, row_count)) : wgsl,
                 out);
    append(out, ")};\n");
}

const char *generate_kernel_tables(const Module *module) {
    Text out = {};
    parse_declarations(module->wgsl.chars, false);
    append(&out, "// Generated by kernelc.\n#include \"device/kernel.h\"\n");
    for (int k = 0; k < module->kernel_count; k++) {
        const Layout layout = compute_layout(module, &module->kernels[k]);
        write_kernel_table(&layout, &out);
    }
    return out.chars;
}

// For the JavaScript package: the module, then each kernel's entry.
const char *generate_wgsl(const Module *module) {
    Text out = {};
    append(&out, "%s", module->wgsl.chars);
    for (int k = 0; k < module->kernel_count; k++) {
        const Layout layout = compute_layout(module, &module->kernels[k]);
        append(&out, "// Entry of %s\n%s", module->kernels[k].name->text,
               generate_wgsl_entry(&layout, 1));
    }
    return out.chars;
}

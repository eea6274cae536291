// Names and types as WGSL spells them.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernelc.h"

// Identifiers that get a trailing underscore in WGSL.
static const char reserved[] =
    // The specification's keywords and reserved words that C allows.
    " NULL Self abstract active alias alignas alignof as asm asm_fragment async attribute await "
    "become cast catch class co_await co_return co_yield coherent column_major common compile "
    "compile_fragment concept const_assert const_cast consteval constexpr constinit continuing "
    "crate debugger decltype delete demote demote_to_helper diagnostic discard dynamic_cast "
    "enable explicit export extends external fallthrough filter final finally fn friend from "
    "fxgroup get groupshared highp impl implements import instanceof interface layout let loop "
    "lowp macro macro_rules match mediump meta mod module move mut mutable namespace new nil "
    "noexcept noinline nointerpolation non_coherent noncoherent noperspective null nullptr of "
    "operator override package packoffset partition pass patch pixelfragment precise precision "
    "premerge priv protected pub public readonly ref regardless reinterpret_cast require "
    "requires resource self set shared smooth snorm static_assert static_cast std subroutine "
    "super target template this thread_local throw trait try type typeid typename unless unorm "
    "unsafe unsized use using var varying virtual wgsl where with writeonly yield "
    // The built-in and internal names that the primitives and entry points use.
    "abs any array atomic atomicAdd bitcast f32 floor function i32 max min private ptr read "
    "read_write select sqrt storage storageBarrier u32 uniform vec2f vec2i vec2u vec3u vec4i "
    "workgroup workgroupBarrier workgroupUniformLoad argument_words arguments atomic_counters "
    "gather_layer_corners get_image_offset get_shared_offset increment_counter local_index main "
    "read_pair read_quad read_word shared_f32 shared_vec2f uniform_word write_pair write_quad "
    "write_word ";

const char *get_wgsl_name(const char *name) {
    return is_in_list(name, reserved) ? format_string("%s_", name) : name;
}

const Struct *find_struct(const Module *module, const char *name) {
    for (int k = 0; k < module->struct_count; k++)
        if (is_equal(module->structs[k].name, name))
            return &module->structs[k];
    return nullptr;
}

const char *get_wgsl_type(const Module *module, const char *type) {
    if (is_equal(type, "float"))
        return "f32";
    if (is_in_list(type, " int SpecConstant "))
        return "i32";
    if (is_in_list(type, " ArrayIn ArrayOut PairsIn PairsOut QuadsIn QuadsOut Counters "))
        return "Array";
    if (is_in_list(type, " FieldIn FieldOut "))
        return "Field";
    if (is_in_list(type, " bool Real Ints Mask Array Pairs Quads Field Index2 Strip Workgroup Pair "
                         "PairBlock Corners Footprint RowWindow Quad Corners3 TileTable Real16 "))
        return type;
    return find_struct(module, type) ? type : nullptr;
}

void add_symbol(Module *module, const Token *at, Symbol symbol) {
    if (module->symbol_count == MAX_SYMBOLS)
        fail_at(at, "`%s` exceeds the limit of %d functions and constants", symbol.name,
                MAX_SYMBOLS);
    module->symbols[module->symbol_count++] = symbol;
}

const Symbol *find_symbol(const Module *module, const char *name, bool is_function) {
    for (const Symbol *symbol = module->symbols; symbol < module->symbols + module->symbol_count;
         symbol++)
        if (symbol->is_function == is_function && is_equal(symbol->name, name))
            return symbol;
    return nullptr;
}

void add_primitives(Module *module, const char *wgsl) {
    const char *line = wgsl;
    while ((line = strchr(line + 1, '\n'))) {
        char name[64], value[16] = "";
        const bool is_function = sscanf(line + 1, "fn %63[^(]", name) == 1;
        if (is_function || sscanf(line + 1, "const %63s = %15s", name, value) == 2)
            add_symbol(
                module, nullptr,
                (Symbol){format_string("%s", name), is_function, (int)strtol(value, nullptr, 10)});
    }
}

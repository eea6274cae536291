// The GPU implementation of the kernel language; device/language.h documents each name.
//
// An Array is its binding index. Each kernel's generated entry defines read_word and write_word
// over its bindings, and likewise for pairs and quads. Inlining removes their switch.

const LANES = 1;
const STRIP_LENGTH = 1;
const EXTENDED_STRIP_LENGTH = 2;
const LOADS_IN_FLIGHT = 4;
const PERIODIC_X = 1;
const PERIODIC_Y = 2;
alias Real = f32;
alias Ints = i32;
alias Mask = bool;
alias Array = i32;
alias Pairs = i32;
alias Quads = i32;
alias Counters = i32;

struct Index2 { i: i32, j: i32 }
struct Strip { i: i32, j: i32, vector_count: i32 }
struct Workgroup { index: i32 }
struct Field {
    data: Array, nx: i32, ny: i32, channels: i32, origin: i32, pitch: i32, channel_stride: i32,
    periodic_axes: i32, ghost_rows: i32
}
struct Pair { re: f32, im: f32 }
struct PairBlock { row: array<Pair, 1> }
struct Corners { south_west: f32, south_east: f32, north_west: f32, north_east: f32 }
struct Footprint { offset: i32 }
struct RowWindow { i: i32, j: i32 }

struct Corners3 { back: Corners, front: Corners }
struct TileTable { first_word: i32, tile_stride: i32, layer_stride: i32, tile_shift: i32 }
struct Real16 { row: array<f32, 16> }
struct Quad { x: i32, y: i32, z: i32, w: i32 }

// Set while a speculative loop needs more iterations; see device/speculation.h.
@group(0) @binding(9) var<uniform> halt_flag: vec4i;

fn is_halted() -> bool { return halt_flag.x != 0; }

// A barrier must be in provably uniform control flow. A struct is uniform only as a whole, so
// `group.invocation_index` is a separate variable. A loaded value needs workgroup_uniform_load.
var<private> local_index: i32;
var<workgroup> uniform_word: i32;

fn workgroup_uniform_load(value: i32) -> i32 {
    if local_index == 0 { uniform_word = value; }
    return workgroupUniformLoad(&uniform_word);
}

fn workgroup_uniform_condition(condition: bool) -> bool {
    return workgroup_uniform_load(i32(condition)) != 0;
}

fn get_strip_index(strip: Strip, vector: i32) -> Index2 { return Index2(strip.i, strip.j); }
fn splat(x: f32) -> f32 { return x; }
fn splat_int(x: i32) -> i32 { return x; }
fn iota(first: i32) -> i32 { return first; }
fn next_lanes(a: f32, b: f32) -> f32 { return b; }
fn previous_lanes(a: f32, b: f32) -> f32 { return a; }
fn first_lane(x: f32) -> f32 { return x; }
fn to_real(x: i32) -> f32 { return f32(x); }
fn to_float(x: i32) -> f32 { return f32(x); }
fn to_int(x: f32) -> i32 { return i32(x); }
fn to_bits(x: f32) -> i32 { return bitcast<i32>(x); }
fn from_bits(x: i32) -> f32 { return bitcast<f32>(x); }
fn select_ints(mask: bool, if_true: i32, if_false: i32) -> i32 { return select(if_false, if_true, mask); }
fn select_real(mask: bool, if_true: f32, if_false: f32) -> f32 { return select(if_false, if_true, mask); }
fn any_lane(mask: bool) -> bool { return mask; }
fn min_int(a: i32, b: i32) -> i32 { return min(a, b); }
fn get_min_lane(x: i32) -> i32 { return x; }
fn multiply_short_ints(x: i32, factor: i32) -> i32 { return x * factor; }
fn min_ints(a: i32, b: i32) -> i32 { return min(a, b); }
fn max_ints(a: i32, b: i32) -> i32 { return max(a, b); }
fn min_real(a: f32, b: f32) -> f32 { return min(a, b); }
fn max_real(a: f32, b: f32) -> f32 { return max(a, b); }
fn abs_real(x: f32) -> f32 { return abs(x); }
fn min_magnitude(a: f32, b: f32) -> f32 { return min(max(a, -abs(b)), abs(b)); }
fn minmod(a: f32, b: f32) -> f32 { return max(min(a, b), min(max(a, b), 0.0)); }
fn sqrt_real(x: f32) -> f32 { return sqrt(x); }
fn even_lanes(a: f32, b: f32) -> f32 { return a; }
fn odd_lanes(a: f32, b: f32) -> f32 { return b; }
fn duplicate_low_lanes(x: f32) -> f32 { return x; }
fn storage_barrier() { storageBarrier(); }
fn transpose_block(block: ptr<function, PairBlock>) {}

fn hash_ints(seed: i32) -> i32 {
    var x = bitcast<u32>(seed);
    x = (x ^ (x >> 16)) * 0x85ebca6bu;
    x = (x ^ (x >> 13)) * 0xc2b2ae35u;
    return bitcast<i32>(x ^ (x >> 16));
}

// Adding 1.5 * 2^23 leaves the integer in the low mantissa bits, at a quarter of a conversion's cost.
fn floor_to_ints(x: f32) -> i32 { return bitcast<i32>(floor(x) + 12582912.0) - 0x4b400000; }

fn fraction_real(x: f32) -> f32 { return x - floor(x); }
fn round_to_ints(x: f32) -> i32 { return i32(x + select(0.5, -0.5, x < 0.0)); }

fn load(data: Array, index: i32) -> f32 { return bitcast<f32>(read_word(data, index)); }
fn store(data: Array, index: i32, value: f32) { write_word(data, index, bitcast<i32>(value)); }
fn load_ints(data: Array, index: i32) -> i32 { return read_word(data, index); }
fn store_ints(data: Array, index: i32, value: i32) { write_word(data, index, value); }
fn load_float(data: Array, index: i32) -> f32 { return load(data, index); }
fn store_float(data: Array, index: i32, value: f32) { store(data, index, value); }
fn load_int(data: Array, index: i32) -> i32 { return read_word(data, index); }

fn store_int(data: Array, index: i32, value: i32) { write_word(data, index, value); }

fn load_interleaved(data: Array, even: i32, odd: i32) -> f32 { return load(data, even); }
fn store_deinterleaved(data: Array, even: i32, odd: i32, value: f32) { store(data, even, value); }

fn store_interleaved(data: Array, index: i32, end: i32, even: f32, odd: f32) {
    if index < end { store(data, index, even); }
    if index + 1 < end { store(data, index + 1, odd); }
}

fn gather(data: Array, index: i32) -> f32 { return load(data, index); }

fn scatter_ints(data: Array, index: i32, value: i32, mask: bool) {
    if mask { write_word(data, index, value); }
}

fn atomic_fetch_increment(counters: Counters, index: i32, mask: bool) -> i32 {
    if mask { return increment_counter(index); }
    return 0;
}

fn gather_quad(quads: Quads, index: i32) -> Quad {
    let words = read_quad(quads, index);
    return Quad(words.x, words.y, words.z, words.w);
}

fn load_quad(quads: Quads, first: i32) -> Quad { return gather_quad(quads, first); }

fn store_quad(quads: Quads, first: i32, end: i32, value: Quad) {
    if first < end { write_quad(quads, first, vec4i(value.x, value.y, value.z, value.w)); }
}

fn store_flag(data: Array, index: i32, value: i32) { write_word(data, index, value); }

fn set_if_zero(data: Array, index: i32, value: i32) {
    if read_word(data, index) == 0 { write_word(data, index, value); }
}

fn load_pair(pairs: Pairs, slot: i32) -> Pair {
    let parts = read_pair(pairs, slot);
    return Pair(parts.x, parts.y);
}

fn store_pair(pairs: Pairs, slot: i32, value: Pair) {
    write_pair(pairs, slot, vec2f(value.re, value.im));
}

fn splat_pair(table: Pairs, index: i32) -> Pair { return load_pair(table, index); }

// A separate file declares the workgroup memory, or the storage buffer that replaces it.
fn load_shared(group: Workgroup, index: i32) -> f32 {
    return shared_f32[get_shared_offset(group.index) + index];
}

fn gather_shared(group: Workgroup, index: i32) -> f32 { return load_shared(group, index); }

fn store_shared(group: Workgroup, index: i32, value: f32) {
    shared_f32[get_shared_offset(group.index) + index] = value;
}

fn store_shared_quad(group: Workgroup, word: i32, value: Quad) {
    let words = vec4i(value.x, value.y, value.z, value.w);
    for (var k = 0; k < 4; k++) { store_shared(group, word + k, from_bits(words[k])); }
}

fn gather_shared_records(group: Workgroup, base: i32, offset: i32, count: i32) -> Real16 {
    var values: Real16;
    for (var k = 0; k < count; k++) { values.row[k] = load_shared(group, base + offset + k); }
    return values;
}

fn scatter_add_shared(group: Workgroup, base: i32, offset: i32, values: Real16, count: i32) {
    for (var k = 0; k < count; k++) {
        let word = base + offset + k;
        store_shared(group, word, load_shared(group, word) + values.row[k]);
    }
}

fn scatter_add_outer_product(group: Workgroup, base: i32, offset: i32, factors: Real16) {
    for (var k = 0; k < 24; k++) {
        let word = base + offset + k;
        let product = factors.row[k % 8] * factors.row[8 + k / 8];
        store_shared(group, word, load_shared(group, word) + product);
    }
}

fn load_shared_pair(group: Workgroup, slot: i32) -> Pair {
    let parts = shared_vec2f[(get_shared_offset(group.index) >> 1) + slot];
    return Pair(parts.x, parts.y);
}

fn store_shared_pair(group: Workgroup, slot: i32, value: Pair) {
    shared_vec2f[(get_shared_offset(group.index) >> 1) + slot] = vec2f(value.re, value.im);
}

fn load_cell(field: Field, i: i32, j: i32) -> f32 {
    return load(field.data, field.origin + j * field.pitch + i);
}

// A separate dispatch would cost more, so each store writes its own periodic images. Kernels read
// at most two ghost cells, and one along an axis of fewer than four cells.
fn store_cell(field: Field, i: i32, j: i32, value: f32) {
    let word = field.origin + j * field.pitch + i;
    store(field.data, word, value);
    if field.periodic_axes == 0 { return; }
    let offset_x = get_image_offset(i, field.nx, (field.periodic_axes & PERIODIC_X) != 0);
    let offset_y = get_image_offset(j, field.ny, (field.periodic_axes & PERIODIC_Y) != 0) * field.pitch;
    if (offset_x | offset_y) != 0 {
        store(field.data, word + offset_x, value);
        store(field.data, word + offset_y, value);
        store(field.data, word + offset_x + offset_y, value);
        if field.nx == 1 { store(field.data, word - offset_x, value); }
        if field.ny == 1 { store(field.data, word - offset_y, value); }
    }
}

fn get_image_offset(index: i32, count: i32, is_periodic: bool) -> i32 {
    let ghost_count = select(2, 1, count < 4);
    let offset = select(select(0, -count, index >= count - ghost_count), count, index < ghost_count);
    return select(0, offset, is_periodic);
}

fn prefetch(field: Field, i: i32, j: i32) {}
fn prefetch_word(data: Array, index: i32) {}
fn prefetch_quad(quads: Quads, index: i32) {}
fn fill_periodic_ghosts(field: Field, j: i32) {}

// Integer division is slow. The rounded quotient is exact for an index below a million.
fn wrap_index(index: i32, period: i32) -> i32 {
    return index - period * floor_to_ints((f32(index) + 0.5) / f32(period));
}

fn locate_footprint(field: Field, i: i32, j: i32) -> Footprint {
    if u32(i + 1) > u32(field.nx) || u32(j + 1) > u32(field.ny) {
        return Footprint(wrap_index(j, field.ny) * field.pitch + wrap_index(i, field.nx));
    }
    return Footprint(j * field.pitch + i);
}

fn gather_corners(field: Field, at: Footprint) -> Corners {
    let south = field.origin + at.offset;
    let north = south + field.pitch;
    return Corners(load(field.data, south), load(field.data, south + 1),
                   load(field.data, north), load(field.data, north + 1));
}

fn gather_layer_corners(field: Field, entry: i32, i: i32) -> Corners {
    let words = vec2i(load_int(field.data, entry), load_int(field.data, entry + 1)) + field.origin + i;
    return Corners(load(field.data, words.x), load(field.data, words.x + 1),
                   load(field.data, words.y), load(field.data, words.y + 1));
}

fn gather_corners3(field: Field, table: TileTable, i: i32, j: i32, k: i32) -> Corners3 {
    let entry = table.first_word + (i >> u32(table.tile_shift)) * table.tile_stride +
                k * table.layer_stride + j;
    return Corners3(gather_layer_corners(field, entry, i),
                    gather_layer_corners(field, entry + table.layer_stride, i));
}

fn gather_coarse_corners(field: Field, i: i32, j: i32) -> Corners {
    return gather_corners(field, locate_footprint(field, i, j));
}

fn locate_row_window(field: Field, i: i32, j: i32) -> RowWindow {
    return RowWindow(wrap_index(i, field.nx), wrap_index(j, field.ny));
}

fn load_row_window(field: Field, window: RowWindow) -> Corners {
    return gather_corners(field, Footprint(window.j * field.pitch + window.i));
}

fn permute_row_window(window: RowWindow, cells: f32) -> f32 {
    return cells;
}

fn gather_row_corners(field: Field, i: i32, j: i32) -> Corners {
    return gather_corners(field, locate_footprint(field, i, j));
}

// Computes the fine surface's level set, as the union of two surfaces.
//
// The bulk surface is the isosurface at one half of the simulation's density, upsampled with a
// cubic B-spline. Gravity flattens that density, so it has none of the particles' disorder, and it
// covers particle-free cells and extends into solids. It loses whatever is thinner than about a
// cell.
//
// The detail surface comes from the particles' density rho at the nodes, under a nearly Gaussian
// kernel with a standard deviation of 1.1 voxels. With L = ln rho, the slope G = |grad L| is
// proportional to the distance from the center of a drop, a thread or a sheet, as in Zhu and
// Bridson (2005). The concavity C = -laplacian L is proportional to the number of axes along which
// the liquid is thin. Both are continuous functions of the particles' positions.
#include "models/liquid/surface/surface.kernel.h"
#include "particles/particles.kernel.h"

// The inverse slope of the upsampled density at a flat surface, in cells.
static const float BULK_WIDTH = 1.8f;
// In voxels squared. A value of 1 would cancel the shrinkage of convex surfaces, and keep all
// noise.
static const float BULK_SHARPENING = 0.3f;

// G^2 < RIDGE_FACTOR C is within sqrt(axes) / 2 voxels of the center: the smallest radius that
// always encloses a node. It gives one particle, or one layer of them, about its volume.
static const float RIDGE_FACTOR = 0.21f;
static const float RIDGE_WIDTH = 0.6f;     // cells per unit of G
static const float MAX_RIDGE_SLOPE = 0.6f; // of G against C, so that a weak ridge has no surface
static const float MIN_RIDGE_DENSITY = 0.012f, DENSITY_FLOOR = 0.001f; // times a particle's volume

// Thicker features are bounded by L + CONCAVITY_FACTOR C = CONTOUR_VALUE, which is fitted to the
// true surfaces of slabs, cylinders and spheres.
static const float CONCAVITY_FACTOR = 0.55f, CONTOUR_VALUE = -0.4f, CONTOUR_WIDTH = 0.6f;
static const float MAX_CONCAVITY = 3.0f;

// The detail surface recedes by this many cells where the bulk is thick.
static const float DETAIL_RECESSION = 0.5f;
static const float THIN_DENSITY = 0.72f, THICK_DENSITY = 0.95f;

// At a solid, the bulk needs this density of particles. The far side of a wall has less.
static const float MIN_CONTACT_DENSITY = 0.07f;

static const float LN_2 = 0.69314718f;

// Reflects a cell index at the sides of the domain.
KERNEL_FUNCTION Ints reflect_cell(Ints cell, int count) {
    return clamp_ints(min_ints(max_ints(cell, -1 - cell), 2 * count - 1 - cell), 0, count - 1);
}

// ---- The particles' mass at the nodes ----

// The mass at 2 x 2 x 2 nodes: along each axis, a cell's center and then its high face.
typedef struct NodeMasses {
    Real values[8];
} NodeMasses;

// Adds the trilinear weights of the particles in `cell`, which may be a mirror image. `corner` says
// along which axes it is the cell after the one that contains the first node.
KERNEL_FUNCTION NodeMasses add_cell_particles(const DepositSurfaceMass *args, NodeMasses masses,
                                              Ints3 cell, int corner) {
    Ints3 source;
    Vector3 scale, offset; // from a position in the source cell to voxels from the first node
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        source.xyz[axis] = reflect_cell(cell.xyz[axis], args->grid.cells[axis]);
        const Real sign =
            select_real(source.xyz[axis] == cell.xyz[axis], splat(1.0f), splat(-1.0f));
        scale.xyz[axis] = sign * (2.0f / to_float(UNITS_PER_CELL));
        offset.xyz[axis] = to_float(2 * ((corner >> axis) & 1)) - sign;
    }
    const int count = load_int(args->counters, COUNTER_PARTICLES);
    Ints index = to_bits(gather_sparse(args->grid, args->cells, CELL_FIRST_PARTICLE, source.xyz[0],
                                       source.xyz[1], source.xyz[2])) -
                 1;
    Mask is_active = (index >= 0) & (index < count);
    NodeMasses sums = masses;
    while (any_lane(is_active)) {
        // The index does not depend on `is_active`, so that the loads of several iterations
        // overlap.
        const Position position =
            get_particle_position(gather_quad(args->particles, clamp_ints(index, 0, count - 1)));
        Vector3 low, high;
        Ints difference = splat_int(0);
        UNROLLED
        for (int axis = 0; axis < 3; axis++) {
            const Ints units = position.xyz[axis] ^ (source.xyz[axis] << FRACTION_BITS);
            const Real voxels = to_real(units) * scale.xyz[axis] + offset.xyz[axis];
            difference |= units;
            low.xyz[axis] = positive_part(1.0f - abs_real(voxels));
            high.xyz[axis] = positive_part(1.0f - abs_real(voxels - 1.0f));
        }
        is_active = is_active & (difference < UNITS_PER_CELL);
        const Real west = zero_unless(is_active, low.xyz[0]),
                   east = zero_unless(is_active, high.xyz[0]);
        UNROLLED
        for (int row = 0; row < 4; row++) {
            const Real weight = select_real(splat_int(row & 1) != 0, high.xyz[1], low.xyz[1]) *
                                select_real(splat_int(row & 2) != 0, high.xyz[2], low.xyz[2]);
            const int node = 2 * row;
            sums.values[node] += weight * west;
            sums.values[node + 1] += weight * east;
        }
        index += 1;
        is_active = is_active & (index < count);
    }
    return sums;
}

// A row of the launch is a mass brick, and each lane gathers 2 x 2 x 2 of its nodes.
LANE_KERNEL deposit_surface_mass(const DepositSurfaceMass *args, Index2 idx) {
    const int index = load_slot_count(args->box, args->directory, LEVEL_SLOT_COUNT) + idx.j;
    if (index >= load_slot_count(args->box, args->directory, TOTAL_SLOT_COUNT))
        return;
    const Index3 brick = load_listed_brick(args->box, args->directory, index);
    const Ints x = iota(idx.i) & 3, y = (iota(idx.i) >> 2) & 3, z = iota(idx.i) >> 4;
    NodeMasses masses;
    UNROLLED
    for (int node = 0; node < 8; node++)
        masses.values[node] = splat(0.0f);
    for (int corner = 0; corner < 8; corner++) {
        const Index3 offset = get_corner_offset(corner);
        masses = add_cell_particles(args, masses,
                                    make_ints3(x + (BRICK_CELLS * brick.i - 3 + offset.i),
                                               y + (BRICK_CELLS * brick.j - 3 + offset.j),
                                               z + (BRICK_CELLS * brick.k - 3 + offset.k)),
                                    corner);
    }
    const Ints word = idx.j * MASS_BRICK_WORDS + 2 * (x + BRICK_WIDTH * (y + BRICK_WIDTH * z));
    UNROLLED
    for (int node = 0; node < 8; node++) {
        const Index3 offset = get_corner_offset(node);
        scatter_ints(args->masses,
                     word + (offset.i + BRICK_WIDTH * (offset.j + BRICK_WIDTH * offset.k)),
                     to_bits(args->particle_volume * masses.values[node]), word >= 0);
    }
}

// ---- The tile ----

// Word 0 of a filled tile is node (-4, -4, -3) of its level brick. The filter shifts the tile by
// two nodes along each axis, and leaves FILTERED_WORDS valid words.
enum { TILE_ROW_WORDS = 16, TILE_LAYER_WORDS = 256, FILTERED_WORDS = 2816, FIRST_NODE_WORD = 290 };
enum { FILTERED_LAYER_WORDS = 192 }; // the rest of a layer is not needed

KERNEL_FUNCTION int get_tile_stride(int axis) {
    return 1 << (4 * axis);
}

// Upsamples by inserting zeros between the cell centers, which are the even nodes.
KERNEL_FUNCTION Real load_bulk_density(const ComputeSurfaceLevels *args, Index3 brick,
                                       Index3 node) {
    if (((node.j | node.k) & 1) != 0)
        return splat(0.0f);
    Ints3 cell;
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        cell.xyz[axis] = reflect_cell((get_axis_index(node, axis) >> 1) +
                                          (BRICK_CELLS * (brick.i * bool_to_int(axis == 0) +
                                                          brick.j * bool_to_int(axis == 1) +
                                                          brick.k * bool_to_int(axis == 2)) -
                                           3),
                                      args->grid.cells[axis]);
    return zero_unless((iota(node.i) & 1) == 0,
                       8.0f * gather_sparse(args->grid, args->cells, CELL_DENSITY, cell.xyz[0],
                                            cell.xyz[1], cell.xyz[2]));
}

// `node` counts from the first node of mass brick `brick`.
KERNEL_FUNCTION Real load_particle_mass(const ComputeSurfaceLevels *args, Index3 brick,
                                        Index3 node) {
    const int entry =
                  args->box.entry_count +
                  get_brick_entry(args->box, (Index3){brick.i, brick.j + (node.j >> BRICK_SHIFT),
                                                      brick.k + (node.k >> BRICK_SHIFT)}),
              row = BRICK_WIDTH * ((node.j & BRICK_MASK) + BRICK_WIDTH * (node.k & BRICK_MASK));
    if (LANES <= 8)
        return load(args->masses,
                    load_int(args->directory, entry + (node.i >> BRICK_SHIFT)) * MASS_BRICK_WORDS +
                        row + (node.i & BRICK_MASK));
    return gather(args->masses,
                  gather_ints(args->directory, entry + (iota(node.i) >> BRICK_SHIFT)) *
                          MASS_BRICK_WORDS +
                      row + (iota(node.i) & BRICK_MASK));
}

KERNEL_FUNCTION void fill_tile(const ComputeSurfaceLevels *args, Workgroup group, Index3 brick,
                               bool is_bulk) {
    for (int word = group.invocation_index * LANES; word < LEVEL_TILE_WORDS;
         word += WORKGROUP_SIZE * LANES) {
        const Index3 node = {word & 15, (word >> 4) & 15, (word >> 8) + 1};
        if (is_bulk)
            store_shared(group, word, load_bulk_density(args, brick, node));
        else
            store_shared(group, word, load_particle_mass(args, brick, node));
    }
    workgroup_barrier();
}

// The binomial filter (1 4 6 4 1) / 16, in place: each word depends only on later ones.
KERNEL_FUNCTION void filter_tile(Workgroup group) {
    for (int axis = 2; axis >= 0; axis--) {
        const int stride = get_tile_stride(axis);
        for (int first = 0; first < FILTERED_WORDS; first += WORKGROUP_SIZE * LANES) {
            const int word = first + group.invocation_index * LANES;
            const Real value =
                0.0625f * (load_shared(group, word) + load_shared(group, word + 4 * stride)) +
                0.25f *
                    (load_shared(group, word + stride) + load_shared(group, word + 3 * stride)) +
                0.375f * load_shared(group, word + 2 * stride);
            workgroup_barrier();
            store_shared(group, word, value);
        }
        workgroup_barrier();
    }
}

KERNEL_FUNCTION void take_tile_logarithm(Workgroup group, float offset) {
    for (int word = group.invocation_index * LANES; word < FILTERED_WORDS;
         word += WORKGROUP_SIZE * LANES)
        if ((word & (TILE_LAYER_WORDS - 1)) < FILTERED_LAYER_WORDS)
            store_shared(group, word, LN_2 * log2_real(load_shared(group, word) + offset));
    workgroup_barrier();
}

// The tile's word for each lane's word of a level brick. Up to 9 lanes span two rows at most.
typedef struct TileWords {
    Ints lanes;
    int first, last; // where the vectors that hold the first and the last lane's row start
} TileWords;

KERNEL_FUNCTION int get_tile_word(int brick_word) {
    const int row = brick_word / LEVEL_ROW_WORDS, layer = row / LEVEL_ROW_WORDS;
    return FIRST_NODE_WORD + brick_word + row * (TILE_ROW_WORDS - LEVEL_ROW_WORDS) +
           layer * (TILE_LAYER_WORDS - LEVEL_ROW_WORDS * TILE_ROW_WORDS);
}

KERNEL_FUNCTION Real load_tile(Workgroup group, TileWords words, int offset) {
    if (LANES == 1 || LANES > 9)
        return gather_shared(group, words.lanes + offset);
    return select_real(words.lanes == iota(words.first), load_shared(group, words.first + offset),
                       load_shared(group, words.last + offset));
}

// Central differences, per voxel.
typedef struct TileDerivatives {
    Real value, slope, concavity;
} TileDerivatives;

KERNEL_FUNCTION TileDerivatives differentiate_tile(Workgroup group, int brick_word, Ints3 node) {
    const TileWords words = {FIRST_NODE_WORD + node.xyz[0] + node.xyz[1] * TILE_ROW_WORDS +
                                 node.xyz[2] * TILE_LAYER_WORDS,
                             get_tile_word(brick_word),
                             get_tile_word(brick_word + (LANES - 1)) - (LANES - 1)};
    TileDerivatives result = {load_tile(group, words, 0), splat(0.0f), splat(0.0f)};
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const Real below = load_tile(group, words, -get_tile_stride(axis)),
                   above = load_tile(group, words, get_tile_stride(axis));
        result.slope += (above - below) * (above - below);
        result.concavity += (result.value - below) + (result.value - above);
    }
    result.slope = 0.5f * sqrt_real(result.slope);
    return result;
}

// ---- The level set ----

// Between the two passes, a node's word holds two 15-bit fixed-point numbers: the bulk's level, and
// the detail surface's recession.
static const float PACKING_SCALE = 16384.0f;

KERNEL_FUNCTION Ints compute_bulk_word(TileDerivatives density) {
    const Real level = BULK_WIDTH * (0.5f - density.value - BULK_SHARPENING * density.concavity);
    // The density that is extrapolated inwards: 1 at the surface of thick liquid.
    const Real thickness =
        saturate_real((density.value + BULK_WIDTH * density.slope - THIN_DENSITY) *
                      (1.0f / (THICK_DENSITY - THIN_DENSITY)));
    return round_to_ints(PACKING_SCALE * clamp_real(level, -MAX_LEVEL, MAX_LEVEL)) * 0x10000 +
           round_to_ints((PACKING_SCALE * DETAIL_RECESSION) * thickness);
}

KERNEL_FUNCTION Real compute_level(const ComputeSurfaceLevels *args, TileDerivatives logarithm,
                                   Ints bulk_word, Ints3 node, bool is_near_solids,
                                   Real min_logarithm) {
    Real bulk = to_real(bulk_word >> 16) * (1.0f / PACKING_SCALE);
    const Real concavity = min_real(logarithm.concavity, splat(MAX_CONCAVITY));
    Real max_slope =
        min_real(sqrt_real(RIDGE_FACTOR * positive_part(concavity)), MAX_RIDGE_SLOPE * concavity);
    if (is_near_solids) {
        const Real distance = interpolate_sdf(args->grid, args->sdf, SDF_DISTANCE,
                                              get_node_position(args->grid, node));
        // A solid cuts off part of a film or a drop that lies on it.
        max_slope *= 1.0f + 0.3f * saturate_real(2.0f - 4.0f * distance);
        const Real density = exp2_real(logarithm.value * (1.0f / LN_2));
        bulk = max_real(bulk,
                        12.0f * (MIN_CONTACT_DENSITY - density - positive_part(distance - 0.25f)));
    }
    const Real deficit = min_logarithm - logarithm.value;
    const Real ridge = RIDGE_WIDTH * (logarithm.slope - max_slope) + 0.4f * positive_part(deficit),
               contour =
                   CONTOUR_WIDTH * (CONTOUR_VALUE - logarithm.value - CONCAVITY_FACTOR * concavity),
               recession = to_real(bulk_word & 0xffff) * (1.0f / PACKING_SCALE);
    const Real level =
        clamp_real(min_real(bulk, min_real(ridge, contour) + recession), -MAX_LEVEL, MAX_LEVEL);
    const Real max_inset = clamp_real(ridge + recession - level, 0.0f, MAX_INSET);
    return from_bits((to_bits(level) & (-1 - INSET_MASK)) |
                     floor_to_ints((to_float(INSET_MASK) / MAX_INSET) * max_inset));
}

// The node of each word of a level brick. The padding is a tenth layer.
KERNEL_FUNCTION Ints3 get_brick_node(int first_word) {
    const Ints word = iota(first_word);
    const Ints row = multiply_short_ints(word, 7282) >> 16, // a division by 9
        layer = multiply_short_ints(row, 7282) >> 16;
    return make_ints3(word - multiply_short_ints(row, LEVEL_ROW_WORDS),
                      row - multiply_short_ints(layer, LEVEL_ROW_WORDS), layer);
}

// A level brick without all its mass bricks is full, and stored only for a side of the domain.
KERNEL_FUNCTION bool has_mass_bricks(const ComputeSurfaceLevels *args, Index3 brick) {
    int min_slot = 0;
    for (int corner = 0; corner < 8; corner++)
        min_slot = min_int(
            min_slot, load_int(args->directory,
                               args->box.entry_count +
                                   get_brick_entry(args->box,
                                                   add_indices(brick, get_corner_offset(corner)))));
    return min_slot == 0;
}

// Otherwise no node is within half a cell of a solid, and the solids change nothing.
KERNEL_FUNCTION bool is_brick_near_solids(const ComputeSurfaceLevels *args, Index3 brick) {
    const Ints3 center =
        make_ints3(splat_int(BRICK_WIDTH * brick.i + 4), splat_int(BRICK_WIDTH * brick.j + 4),
                   splat_int(BRICK_WIDTH * brick.k + 4));
    return any_lane(interpolate_sdf(args->grid, args->sdf, SDF_DISTANCE,
                                    get_node_position(args->grid, center)) <
                    MAX_SDF_DISTANCE - 0.01f);
}

WORKGROUP_KERNEL compute_surface_levels(const ComputeSurfaceLevels *args, Workgroup group) {
    if (group.index >=
        workgroup_uniform_load(load_slot_count(args->box, args->directory, LEVEL_SLOT_COUNT)))
        return;
    const Index3 brick = load_listed_brick(args->box, args->directory, group.index);
    const int first_word = LEVEL_PADDING + group.index * LEVEL_BRICK_WORDS;
    if (!workgroup_uniform_condition(has_mass_bricks(args, brick))) {
        for (int word = group.invocation_index * LANES; word < LEVEL_BRICK_WORDS;
             word += WORKGROUP_SIZE * LANES)
            store(args->levels, first_word + word, splat(-MAX_LEVEL));
        return;
    }
    const bool is_near_solids = args->has_solids != 0 && is_brick_near_solids(args, brick);
    const Real min_logarithm = LN_2 * log2_real(splat(MIN_RIDGE_DENSITY * args->particle_volume));
    for (int pass = 0; pass < 2; pass++) {
        fill_tile(args, group, brick, pass == 0);
        filter_tile(group);
        if (pass != 0)
            take_tile_logarithm(group, DENSITY_FLOOR * args->particle_volume);
        for (int word = group.invocation_index * LANES; word < LEVEL_BRICK_WORDS;
             word += WORKGROUP_SIZE * LANES) {
            const Ints3 node = get_brick_node(word);
            const TileDerivatives derivatives = differentiate_tile(group, word, node);
            if (pass == 0)
                store_ints(args->levels, first_word + word, compute_bulk_word(derivatives));
            else
                store(args->levels, first_word + word,
                      compute_level(args, derivatives, load_ints(args->levels, first_word + word),
                                    make_ints3(node.xyz[0] + BRICK_WIDTH * brick.i,
                                               node.xyz[1] + BRICK_WIDTH * brick.j,
                                               node.xyz[2] + BRICK_WIDTH * brick.k),
                                    is_near_solids, min_logarithm));
        }
        workgroup_barrier();
    }
}

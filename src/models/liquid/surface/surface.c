// Builds the fine surface: selects its bricks, sizes their arrays and computes the level set.
#include "models/liquid/surface/surface.h"

#include "grid/fields.h"

// A GPU processes a directory of this many entries in less time than a readback takes.
static constexpr int MAX_UNCOUNTED_BRICKS = 8192;

// A host that cannot wait allocates for every brick, up to the larger of this many and a quarter of
// them. Their array fits a browser's minimum limit of 128 MiB.
static constexpr int MIN_UNCOUNTED_CAPACITY = 32768;

// A capacity shrinks once a quarter of it would suffice. Without readbacks it would only grow
// again.
static bool is_capacity_suitable(const RnDevice *device, uint64_t capacity, uint64_t required) {
    return capacity > 0 && required <= capacity &&
           (capacity <= 4 * required + 65536 || !rn_can_wait(device));
}

static uint64_t choose_capacity(uint64_t required) {
    return required + required / 4 + LEVEL_BRICK_WORDS;
}

RnStatus rn_fit_scratch_array(RnLiquid *liquid, RnScratchArray *array, uint64_t word_count) {
    RnStorage *storage = &liquid->model.storage;
    if (is_capacity_suitable(storage->device, array->capacity, word_count))
        return RN_OK;
    const uint64_t capacity = choose_capacity(word_count);
    if (array->capacity) {
        RN_TRY(rn_resize_array(storage, &array->data, capacity));
    } else {
        rn_reserve_array(storage, &array->data, capacity);
        RN_TRY(rn_storage_allocate(storage));
    }
    array->capacity = capacity;
    return RN_OK;
}

// It never shrinks, because one mesh uses it with several lengths.
RnStatus rn_fit_surface_scan(RnLiquid *liquid, int count) {
    RnLiquidSurface *surface = liquid->surface;
    RnStorage *storage = &liquid->model.storage;
    if (count <= surface->scan_capacity)
        return RN_OK;
    const int capacity = (int)choose_capacity((uint64_t)count);
    const uint64_t offset_words = (uint64_t)rn_get_padded_scan_length(capacity);
    if (surface->scan_capacity) {
        RN_TRY(
            rn_resize_scan(storage, &surface->scan, capacity, 0, &surface->offsets, offset_words));
    } else {
        rn_reserve_scan(storage, &surface->scan, capacity, 0);
        rn_reserve_array(storage, &surface->offsets, offset_words);
        rn_reserve_array(storage, &surface->scan_totals, SCAN_TOTAL_WORDS);
        RN_TRY(rn_storage_allocate(storage));
    }
    surface->scan_capacity = capacity;
    return RN_OK;
}

void rn_run_surface_scan(const RnLiquid *liquid, int count) {
    const RnLiquidSurface *surface = liquid->surface;
    rn_run_scan(
        liquid->model.device, &surface->scan,
        &(RnScanDef){.count = count, .offsets = surface->offsets, .totals = surface->scan_totals});
}

static RnExtent get_level_extent(int brick_count) {
    return (RnExtent){.x = rn_max_int(brick_count, 1),
                      .shared_words = LEVEL_SHARED_WORDS,
                      .workgroup_size = LEVEL_WORKGROUP_SIZE,
                      .extra_rows = 8};
}

// The workgroup memory is allocated with the first array.
static RnStatus create_surface(RnLiquid *liquid) {
    RnModel *model = &liquid->model;
    liquid->surface =
        rn_arena_allocate(model->device->context, &model->arena, sizeof *liquid->surface);
    if (!liquid->surface)
        return RN_NO_MEMORY;
    rn_reserve_workgroups(&model->storage, get_level_extent(1));
    return RN_OK;
}

static BrickBox compute_brick_box(const RnLiquid *liquid) {
    const Box3 bounds = rn_get_stored_bounds(liquid->output_blocks);
    BrickBox box;
    for (int axis = 0; axis < 3; axis++) {
        const int last = rn_min_int(bounds.end[axis], liquid->grid.cells[axis]) / BRICK_CELLS;
        box.first[axis] = rn_min_int(bounds.first[axis] / BRICK_CELLS, last) - 1;
        box.counts[axis] = last + 2 - box.first[axis];
    }
    box.pitch = rn_round_up(box.counts[0], RN_MAX_VECTOR_WIDTH);
    box.entry_count = box.pitch * box.counts[1] * box.counts[2];
    return box;
}

static void prepare_cells(RnLiquid *liquid) {
    RnDevice *device = liquid->model.device;
    const PrepareSurfaceCells args = {.grid = liquid->grid,
                                      .interior = rn_get_coarse_interior(liquid),
                                      .density = liquid->density,
                                      .particles = liquid->particles.records.data,
                                      .counters = liquid->particles.counters.data,
                                      .cells = liquid->output};
    rn_set_background(liquid->output_blocks, liquid->output, 0);
    launch_copy_surface_density(device, rn_get_stored_extent(liquid->output_blocks), &args);
    launch_find_first_particles(device, rn_get_particle_extent(liquid->particles.count_bound),
                                &args);
}

typedef struct BrickCounts {
    int level_count, mass_count;
} BrickCounts;

static void select_bricks(RnLiquid *liquid, bool includes_sides, BrickCounts max_counts) {
    RnDevice *device = liquid->model.device;
    const RnLiquidSurface *surface = liquid->surface;
    const BrickBox box = surface->box;
    const SelectBricks args = {.grid = liquid->grid,
                               .cells = liquid->output,
                               .solids = rn_get_liquid_solids(liquid),
                               .box = box,
                               .directory = surface->directory.data,
                               .counts = surface->scan.counts,
                               .offsets = surface->offsets,
                               .includes_sides = includes_sides,
                               .max_slot_counts = {max_counts.level_count, max_counts.mass_count}};
    const RnExtent extent = {.x = box.pitch, .y = box.counts[1] * box.counts[2], .extra_rows = 7};
    // The marks, and the section before them, which the first bricks read as their neighbors.
    rn_fill_ints(device, args.directory, SECTION_MASS_SLOTS * box.entry_count, 2 * box.entry_count,
                 0);
    launch_mark_surface_bricks(device, rn_get_stored_extent(liquid->output_blocks), &args);
    launch_classify_bricks(device, extent, &args);
    rn_run_surface_scan(liquid, SECTION_LIST * box.entry_count);
    launch_assign_brick_slots(device, extent, &args);
}

// Selects the bricks. Without a readback it returns upper bounds, and the kernels skip the excess.
static BrickCounts select_and_count_bricks(RnLiquid *liquid, RnSurfaceUse use) {
    RnDevice *device = liquid->model.device;
    const RnLiquidSurface *surface = liquid->surface;
    const int *sides = surface->box.counts;
    BrickCounts bounds = {(sides[0] - 2) * (sides[1] - 2) * (sides[2] - 2),
                          (sides[0] - 1) * (sides[1] - 1) * (sides[2] - 1)};
    const bool is_counted = use == RN_SURFACE_FOR_MESH ||
                            device->capabilities.has_synchronous_readback ||
                            (rn_can_wait(device) && bounds.level_count > MAX_UNCOUNTED_BRICKS);
    if (!is_counted && bounds.level_count > MIN_UNCOUNTED_CAPACITY) {
        bounds.level_count = rn_max_int(MIN_UNCOUNTED_CAPACITY, bounds.level_count / 4);
        bounds.mass_count = rn_min_int(bounds.mass_count, 3 * bounds.level_count / 2);
    }
    select_bricks(liquid, use == RN_SURFACE_FOR_MESH, bounds);
    if (!is_counted)
        return bounds;
    int counts[SLOT_COUNT_WORDS] = {};
    rn_read_words(device, surface->directory.data,
                  (size_t)SECTION_COUNTS * (size_t)surface->box.entry_count, SLOT_COUNT_WORDS,
                  counts);
    return (BrickCounts){counts[LEVEL_SLOT_COUNT],
                         counts[TOTAL_SLOT_COUNT] - counts[LEVEL_SLOT_COUNT]};
}

static float get_particle_voxels(const RnLiquid *liquid) {
    return (float)(8 * rn_get_liquid_host_state(liquid)->particle_volume / liquid->cell_volume);
}

static void deposit_mass(const RnLiquid *liquid, int mass_brick_count) {
    RnDevice *device = liquid->model.device;
    const RnLiquidSurface *surface = liquid->surface;
    launch_deposit_surface_mass(
        device,
        (RnExtent){.x = ROWS_PER_BRICK, .y = rn_max_int(mass_brick_count, 1), .extra_rows = 200},
        &(DepositSurfaceMass){.grid = liquid->grid,
                              .cells = liquid->output,
                              .particles = liquid->particles.records.data,
                              .counters = liquid->particles.counters.data,
                              .directory = surface->directory.data,
                              .masses = surface->masses.data,
                              .box = surface->box,
                              .particle_volume = get_particle_voxels(liquid)});
}

static void compute_levels(const RnLiquid *liquid) {
    const RnLiquidSurface *surface = liquid->surface;
    launch_compute_surface_levels(
        liquid->model.device, get_level_extent(surface->level_brick_count),
        &(ComputeSurfaceLevels){.grid = liquid->grid,
                                .cells = liquid->output,
                                .sdf = rn_get_liquid_sdf(liquid),
                                .has_solids = rn_get_liquid_solids(liquid).is_present,
                                .directory = surface->directory.data,
                                .masses = surface->masses.data,
                                .levels = surface->levels.data,
                                .box = surface->box,
                                .particle_volume = get_particle_voxels(liquid)});
}

RnStatus rn_build_liquid_surface(RnLiquid *liquid, RnSurfaceUse use) {
    if (!liquid->surface)
        RN_TRY(create_surface(liquid));
    RnLiquidSurface *surface = liquid->surface;
    surface->box = compute_brick_box(liquid);
    const int entry_count = surface->box.entry_count;
    RN_TRY(
        rn_fit_scratch_array(liquid, &surface->directory,
                             (uint64_t)SECTION_COUNTS * (uint64_t)entry_count + SLOT_COUNT_WORDS));
    RN_TRY(rn_fit_surface_scan(liquid, SECTION_LIST * entry_count));
    prepare_cells(liquid);
    const BrickCounts counts = select_and_count_bricks(liquid, use);
    RN_TRY(rn_get_device_status(liquid->model.device));
    surface->level_brick_count = counts.level_count;
    RN_TRY(rn_fit_scratch_array(liquid, &surface->masses,
                                (uint64_t)counts.mass_count * MASS_BRICK_WORDS));
    RN_TRY(rn_fit_scratch_array(liquid, &surface->levels,
                                (uint64_t)surface->level_brick_count * LEVEL_BRICK_WORDS +
                                    LEVEL_PADDING));
    deposit_mass(liquid, counts.mass_count);
    compute_levels(liquid);
    return RN_OK;
}

// Launches of the kernels for banks that are oblique to the grid.
#include "models/shallow/shallow.h"

#include "models/shallow/banks_kernels.h"

enum { CLASSIFICATION_INTERVAL = 16 }; // steps

// The ghost cells of a periodic axis repeat the fluxes of this many cells, without their apertures.
enum { PERIODIC_MARGIN = 3 };

// The reach of an edge, in multiples of the shorter spacing, and its minimum in cells.
enum { EDGE_DISTANCE = 6, MIN_EDGE_DISTANCE = 2 };

void rn_reserve_banks(RnShallow *shallow) {
    rn_reserve_field_with_ghosts(&shallow->model.storage, &shallow->banks, shallow->grid.nx + 1,
                                 shallow->blocks.count_y, BANK_CHANNEL_COUNT, 1);
}

bool rn_has_banks(const RnShallow *shallow) {
    const RnShallowHostState *host_state = rn_get_shallow_host_state(shallow);
    return !shallow->subgrid.is_present && shallow->grid.nx > 1 && shallow->grid.ny > 1 &&
           (host_state->has_varying_bed || shallow->geometry.has_barriers ||
            (size_t)host_state->fluid_cell_count < rn_get_cell_count(shallow));
}

static RnExtent get_bank_extent(const RnShallow *shallow) {
    return (RnExtent){
        .x = shallow->banks.nx, .y = shallow->banks.ny, .extra_rows = BLOCK_HEIGHT - 1};
}

// The cells with data, without `margin` cells at each end of a periodic axis.
static CellRange get_cell_range(const RnShallow *shallow, int margin) {
    CellRange range;
    for (int axis = 0; axis < 2; axis++) {
        const Span data = shallow->geometry.data[axis];
        const int inset = margin * rn_is_axis_periodic(shallow, axis);
        range.first[axis] = data.first + inset;
        range.end[axis] = data.first + data.count - inset;
    }
    return range;
}

// The longer spacing over the shorter one.
static double compute_aspect_ratio(const RnShallow *shallow) {
    return fmax(shallow->grid.spacing[0], shallow->grid.spacing[1]) / shallow->min_spacing;
}

static int compute_edge_distance(const RnShallow *shallow, int axis) {
    return (int)fmax(round(EDGE_DISTANCE * shallow->min_spacing / shallow->grid.spacing[axis]),
                     MIN_EDGE_DISTANCE);
}

void rn_classify_banks(RnShallow *shallow, StepParameters step) {
    const RnModel *model = &shallow->model;
    if (!rn_has_banks(shallow) || model->cycle_index > 0 ||
        model->step_count % CLASSIFICATION_INTERVAL >= model->cycle_length)
        return;
    const RnExtent extent = get_bank_extent(shallow);
    const Field corners = rn_get_channel(shallow->intermediate, RN_SCRATCH_DERIVED);
    launch_find_bank_corners(
        model->device, extent,
        &(FindBankCorners){
            .water = shallow->water,
            .step = step,
            .corners = corners,
            .flags = shallow->flags,
            .edge_distance = {compute_edge_distance(shallow, 0), compute_edge_distance(shallow, 1)},
            .rise_scale = (float)(1 / compute_aspect_ratio(shallow)),
        });
    launch_classify_bank_faces(
        model->device, extent,
        &(ClassifyBankFaces){.corners = corners,
                             .banks = shallow->banks,
                             .cells = get_cell_range(shallow, PERIODIC_MARGIN)});
}

void rn_advect_along_banks(RnShallow *shallow, const StepParameters *step, RnExtent extent) {
    if (rn_has_banks(shallow) && step->kick.has_friction)
        launch_advect_along_banks(
            shallow->model.device, extent,
            &(AdvectAlongBanks){
                .step = *step,
                .intermediate = shallow->intermediate,
                .banks = shallow->banks,
                .water = shallow->water,
                .flags = shallow->flags,
                .cells = get_cell_range(shallow, 1),
                .is_periodic = {rn_is_axis_periodic(shallow, 0), rn_is_axis_periodic(shallow, 1)},
                .anisotropy = (float)fmin(2 * (compute_aspect_ratio(shallow) - 1), 1)});
}

// The blocks' arrays, and the launches that select their activity and their time levels.
#include "models/shallow/shallow.h"

#include <string.h>

#include "models/shallow/blocks_kernels.h"

enum { LEVEL_WORKGROUP_SIZE = 64, LIMITER_WORKGROUP_SIZE = 256 };

int rn_lay_out_blocks(RnShallow *shallow) {
    Blocks *blocks = &shallow->blocks;
    blocks->count_x = rn_ceil_div(shallow->grid.nx + 1, BLOCK_WIDTH);
    blocks->count_y = rn_ceil_div(shallow->grid.ny + 1, BLOCK_HEIGHT);
    blocks->pitch = blocks->count_x + 2 * BLOCK_RING + RN_MAX_VECTOR_WIDTH;
    blocks->stamp_origin = rn_count_block_words(shallow);
    blocks->level_origin = 2 * blocks->stamp_origin;
    blocks->pin_origin = 3 * blocks->stamp_origin;
    return 4 * blocks->stamp_origin;
}

void rn_pin_cell(RnShallow *shallow, int i, int j) {
    const int x = rn_min_int(rn_max_int(i, 0), shallow->grid.nx) / BLOCK_WIDTH,
              y = rn_min_int(rn_max_int(j, 0), shallow->grid.ny) / BLOCK_HEIGHT;
    shallow->geometry.pin_words[(y + BLOCK_RING) * shallow->blocks.pitch + x + BLOCK_RING] = 1;
}

// An open side only lets out what reaches it. The others act on their cells in every step.
static void pin_side(RnShallow *shallow, int side) {
    if (rn_is_wall(shallow, side) || shallow->def.boundary[side].type == RN_BOUNDARY_OPEN)
        return;
    const int axis = side / 2;
    for (int line = 0; line < rn_get_side_line_count(shallow, side); line++) {
        const int offset = rn_get_line_offset(shallow, side, line);
        for (int distance = offset - 1; distance <= offset && offset >= 0; distance++) {
            int index[2] = {line, line};
            index[axis] =
                side % 2 ? rn_get_axis_cell_count(shallow, axis) - 1 - distance : distance;
            rn_pin_cell(shallow, index[0], index[1]);
        }
    }
}

void rn_reset_pins(RnShallow *shallow) {
    memset(shallow->geometry.pin_words, 0, (size_t)rn_count_block_words(shallow) * sizeof(int32_t));
    for (int side = 0; side < 4; side++)
        pin_side(shallow, side);
    rn_pin_sources(shallow);
}

void rn_select_blocks(RnShallow *shallow, bool activates_all, int max_level, double dt) {
    Blocks *blocks = &shallow->blocks;
    RnDevice *device = shallow->model.device;
    if (max_level > 0)
        launch_assign_time_levels(
            device,
            (RnExtent){.x = blocks->count_y + 4,
                       .shared_words = 1,
                       .workgroup_size = LEVEL_WORKGROUP_SIZE,
                       .extra_rows = shallow->grid.nx / 4},
            &(AssignTimeLevels){.flags = shallow->flags,
                                .cfl_speeds = shallow->cfl_speeds,
                                .blocks = *blocks,
                                .max_level = max_level,
                                .max_speed =
                                    (float)(shallow->def.courant * shallow->min_spacing / dt)});
    launch_select_active_blocks(
        device, (RnExtent){.x = blocks->count_x + 2, .y = blocks->count_y + 2},
        &(SelectActiveBlocks){.flags = shallow->flags,
                              .blocks = *blocks,
                              .activates_all = activates_all,
                              .is_open_x = !rn_is_axis_closed(shallow, 0),
                              .is_open_y = !rn_is_axis_closed(shallow, 1),
                              .max_level = max_level,
                              .reach = 1 + (1 << max_level) / 4}); // two cells in each step
    blocks->stamp = (blocks->stamp + 1) % RN_STEP_TAG_PERIOD;
}

void rn_limit_held_fluxes(RnShallow *shallow, int due_level) {
    launch_limit_held_fluxes(shallow->model.device,
                             (RnExtent){.x = shallow->blocks.count_y,
                                        .shared_words = 1,
                                        .workgroup_size = LIMITER_WORKGROUP_SIZE,
                                        .extra_rows = shallow->grid.nx / 4},
                             &(LimitHeldFluxes){.water = shallow->water,
                                                .intermediate = shallow->intermediate,
                                                .flags = shallow->flags,
                                                .blocks = shallow->blocks,
                                                .due_level = due_level});
}

#include "models/liquid/format1.h"

#include <string.h>

#include "bodies/vector_table.h"

enum { HOST_STATE_BYTES = 40, STEP_END_TIME_OFFSET = 8, MOTION_BYTES = 80 };

static const RnMember HOST_STATE_LAYOUT[] = {
    {"velocity_lead", RN_F64, .count = 1},     {"step_end_time", RN_F64, .count = 1},
    {"particle_volume", RN_F64, .count = 1},   {"next_particle_id", RN_I64, .count = 1},
    {"particle_capacity", RN_I32, .count = 1}, {"is_coarsening", RN_I16, .count = 1},
    {"has_reseeded", RN_I16, .count = 1},      {}};

static const RnMember MOTION_LAYOUT[] = {{"translation", RN_F64, .count = 3},
                                         {"linear_velocity", RN_F64, .count = 3},
                                         {"target_velocity", RN_F64, .count = 3},
                                         {"is_steered", RN_I64, .count = 1},
                                         {}};

// Format 1 has no orientation: a solid had rotated at its definition's spin since time 0.
static void migrate_body(const char *motion, const double spin[3], double time,
                         RnArchiveWriter *writer) {
    const double rotation[3] = {spin[0] * time, spin[1] * time, spin[2] * time};
    const RnQuaternion orientation = rn_make_quaternion(rotation);
    rn_begin_section(writer, "body", 1);
    const char *is_steered =
        rn_write_packed_members(writer, MOTION_LAYOUT, motion) - sizeof(int64_t);
    rn_write_array(writer, "type", RN_I64, 1, is_steered); // 0 is static, and 1 kinematic
    rn_write_array(writer, "angular_velocity", RN_F64, 3, spin);
    rn_write_array(writer, "angle", RN_F64, 1, &rotation[2]);
    rn_write_array(writer, "orientation", RN_F64, 4, &orientation);
}

// Format 1 has a byte for each row of fine blocks, and stores the whole coarse grid.
static void migrate_mask(const char *mask, int row_count, RnArchiveWriter *writer) {
    char *words = rn_append_member(writer, "fine_blocks", RN_I32, (int32_t[3]){1, 1, row_count});
    for (size_t row = 0; words && row < (size_t)row_count; row++)
        memset(words + row * sizeof(int32_t), mask[row] ? 0xff : 0, sizeof(int32_t));
}

// The scalars are followed by a record for each solid, and the block mask padded to eight bytes.
bool rn_migrate_liquid_format1(const RnModel *model, const char *bytes, size_t size,
                               RnArchiveWriter *writer) {
    const RnLiquid *liquid = (const RnLiquid *)model;
    if (size < HOST_STATE_BYTES)
        return false;
    rn_begin_section(writer, "liquid", 1);
    const char *cursor = rn_write_packed_members(writer, HOST_STATE_LAYOUT, bytes);
    const int block_count = liquid->adaptive.is_enabled ? liquid->blocks.shape.count : 0;
    const size_t mask_bytes = (size_t)rn_round_up(block_count, 8);
    if (size - HOST_STATE_BYTES < mask_bytes)
        return true; // of a uniform grid, which the check of the fields reports
    const char *mask = bytes + size - mask_bytes;
    if (block_count)
        migrate_mask(mask, block_count, writer);
    double time;
    memcpy(&time, bytes + STEP_END_TIME_OFFSET, sizeof time);
    const RnObjectSet *scene = &liquid->objects.scene;
    for (int k = 0; mask - cursor >= MOTION_BYTES; k++, cursor += MOTION_BYTES) {
        double spin[3] = {};
        if (k < scene->counts[RN_LIQUID_SOLIDS])
            rn_interpolate_vector_table(scene->items[k].def->script.spin, 0, spin);
        migrate_body(cursor, spin, time, writer);
    }
    return true;
}

// The liquid's sections of a checkpoint.
#include "models/liquid/blocks.h"
#include "models/liquid/bodies/body_list.h"
#include "models/liquid/feedback.h"
#include "models/liquid/format1.h"
#include "models/liquid/particles.h"

#include <float.h>

#include "grid/packed_values.h"

enum { SECTION_VERSION = 1 };

static const RnMember HOST_STATE_MEMBERS[] = {
    {"velocity_lead", RN_SCALAR(RnLiquidHostState, velocity_lead)},
    {"step_end_time", RN_SCALAR(RnLiquidHostState, step_end_time)},
    {"particle_volume", RN_SCALAR(RnLiquidHostState, particle_volume), .min = DBL_MIN,
     .max = DBL_MAX},
    {"next_particle_id", RN_SCALAR(RnLiquidHostState, next_particle_id), .max = 0x1p62},
    {"particle_capacity", RN_SCALAR(RnLiquidHostState, particle_capacity), .min = 1,
     .max = 2 * RN_MAX_PARTICLES},
    {"is_coarsening", RN_SCALAR(RnLiquidHostState, is_coarsening), .max = 1},
    {"has_reseeded", RN_SCALAR(RnLiquidHostState, has_reseeded), .max = 1},
    {"feedback_step", RN_SCALAR(RnLiquidHostState, feedback_step), .max = DBL_MAX},
    {"feedback_record_count", RN_SCALAR(RnLiquidHostState, feedback_record_count), .max = 1 << 23},
    {"emitted_count", RN_SCALAR(RnLiquidHostState, emitted_count), .max = RN_MAX_PARTICLES},
    {"is_feedback_outdated", RN_SCALAR(RnLiquidHostState, is_feedback_outdated), .max = 1},
    {"has_new_overlap", RN_SCALAR(RnLiquidHostState, has_new_overlap), .max = 1},
    {"raised_particle_limit", RN_SCALAR(RnLiquidHostState, raised_particle_limit),
     .max = RN_MAX_PARTICLES},
    {}};

static void serialize(const RnModel *model, RnArchiveWriter *writer) {
    const RnLiquidHostState *host_state = model->host_state;
    rn_begin_section(writer, "liquid", SECTION_VERSION);
    rn_write_members(writer, HOST_STATE_MEMBERS, host_state);
    const RnLiquid *liquid = (const RnLiquid *)model;
    const int mask_words = liquid->blocks.shape.count;
    rn_write_array(writer, "fine_blocks", RN_I32, mask_words, liquid->blocks.stored_mask);
    rn_write_array(writer, "coarse_blocks", RN_I32, mask_words, liquid->coarse_blocks.stored_mask);
    rn_serialize_objects(liquid, writer);
}

// An absent mask has every block.
static RnStatus read_mask(const RnLiquid *liquid, const RnArchiveReader *reader, const char *name,
                          uint32_t *mask) {
    const RnMaskShape *shape = &liquid->blocks.shape;
    rn_fill_mask(shape, mask, true);
    RN_TRY(rn_read_array(reader, name, RN_I32, shape->count, mask));
    for (int row = 0; row < shape->count; row++)
        mask[row] &= shape->all_blocks;
    return rn_count_packed_values(&liquid->blocks, mask)
               ? RN_OK
               : rn_reject_member(reader, name, 0, 1, shape->all_blocks);
}

static RnStatus check_value_counts(const RnModel *model, RnArchiveReader reader) {
    RN_TRY(rn_open_section(&reader, "fields", UINT32_MAX));
    for (const RnModelField *field = model->fields; field < model->fields + model->field_count;
         field++)
        if (field->restored_mask)
            RN_TRY(rn_check_member_count(
                &reader, field->name,
                (size_t)field->channels *
                    rn_count_packed_values(field->blocks, field->restored_mask)));
    return RN_OK;
}

static RnStatus read_host_state(const RnLiquid *liquid, RnArchiveReader *reader,
                                RnLiquidHostState *host_state) {
    RN_TRY(rn_open_section(reader, "liquid", SECTION_VERSION));
    RN_TRY(rn_read_members(reader, HOST_STATE_MEMBERS, host_state));
    RN_TRY(read_mask(liquid, reader, "fine_blocks", liquid->selection.restored_fine_mask));
    RN_TRY(read_mask(liquid, reader, "coarse_blocks", liquid->selection.restored_coarse_mask));
    return check_value_counts(&liquid->model, *reader);
}

static RnStatus fit_storage(RnLiquid *liquid) {
    const int capacity = rn_get_liquid_host_state(liquid)->particle_capacity;
    RN_TRY(rn_fit_particle_limit(liquid));
    if (capacity > rn_get_max_particle_capacity(liquid))
        return RN_FAIL(liquid->model.device->context, RN_INVALID,
                       "the checkpoint is of another scene: its field \"particles\" has a capacity "
                       "of %d, expected at most %d",
                       capacity, rn_get_max_particle_capacity(liquid));
    RN_TRY(rn_fit_obstacle_storage(liquid));
    RN_TRY(rn_select_restored_blocks(liquid));
    RN_TRY(rn_resize_particle_buffers(liquid, capacity));
    return rn_restore_feedback(liquid);
}

// The leading solids that the two sets share.
static int count_common_solids(const RnObjectSet *a, const RnObjectSet *b) {
    int count = 0;
    while (count < rn_min_int(a->counts[RN_LIQUID_SOLIDS], b->counts[RN_LIQUID_SOLIDS]) &&
           a->items[count].def == b->items[count].def)
        count++;
    return count;
}

// The storage depends on the new state, so that is applied in place and reverted on failure.
static RnStatus apply_state(RnLiquid *liquid, const RnLiquidHostState *next, RnObjectSet *objects) {
    RnLiquidHostState *host_state = rn_get_liquid_host_state(liquid);
    const RnLiquidHostState previous = *host_state;
    const int previous_limit = liquid->max_particle_count;
    *host_state = *next;
    rn_swap_objects(liquid, objects);
    RnStatus status = fit_storage(liquid);
    if (status == RN_OK)
        status = rn_assign_liquid_bodies(
            liquid, count_common_solids(objects, &liquid->objects.current), false);
    if (status == RN_OK)
        rn_update_blocks(liquid);
    else
        rn_revert_objects(liquid, objects, &previous, previous_limit);
    return status;
}

static RnStatus deserialize(RnModel *model, RnArchiveReader *reader, double time) {
    RnLiquid *liquid = (RnLiquid *)model;
    RnLiquidHostState host_state = {};
    RnObjectSet objects = {};
    RnStatus status = rn_deserialize_objects(liquid, *reader, time, &objects);
    if (status == RN_OK)
        status = read_host_state(liquid, reader, &host_state);
    if (status == RN_OK)
        status = apply_state(liquid, &host_state, &objects);
    rn_release_object_set(liquid, &objects);
    return status;
}

const RnHostStateCodec rn_liquid_codec = {serialize, deserialize, rn_migrate_liquid_format1};

#include "models/shallow/format1.h"

#include <string.h>

#include "bodies/serialization.h"

enum { SCALAR_BYTES = 368, HULL_COUNT = 16, BOX_BYTES = 16, STROKE_BYTES = 16 };

static const RnMember SCALAR_LAYOUT[] = {{"initial_volume", RN_F64, .count = 1},
                                         {"rain_volume", RN_F64, .count = 1},
                                         {"energy_datum", RN_F64, .count = 1},
                                         {"accumulated_rain", RN_F64, .count = 1},
                                         {"accumulated_sources", RN_F64, .count = 32},
                                         {"level_quantum", RN_F64, .count = 1},
                                         {"min_boundary_bed", RN_F64, .count = 4},
                                         {"shore_level", RN_F64, .count = 1},
                                         {"terrain_height", RN_F64, .count = 1},
                                         {"optical_depth", RN_F64, .count = 1},
                                         {"fluid_cell_count", RN_I64, .count = 1},
                                         {"has_varying_bed", RN_I64, .count = 1},
                                         {}};

enum { HULL_BYTES = 88 };
static_assert(offsetof(RnHull, drag) + sizeof(double) == HULL_BYTES,
              "format 1 stores the members of this public struct up to `drag`");

// The scalars are followed by the hulls, their boxes, the stroke speeds and the solid mask.
bool rn_migrate_shallow_format1(const RnModel *model, const char *bytes, size_t size,
                                RnArchiveWriter *writer) {
    const int mask_bytes = rn_count_solid_mask_bytes((const RnShallow *)model);
    if (size < SCALAR_BYTES + HULL_COUNT * ((size_t)HULL_BYTES + BOX_BYTES) + STROKE_BYTES +
                   (size_t)mask_bytes)
        return false;
    rn_begin_section(writer, "shallow", 1);
    const char *hulls = rn_write_packed_members(writer, SCALAR_LAYOUT, bytes);
    const char *boxes = hulls + HULL_COUNT * (size_t)HULL_BYTES;
    const char *stroke_speeds = boxes + (size_t)HULL_COUNT * BOX_BYTES;
    rn_write_array(writer, "stroke_speeds", RN_F64, 2, stroke_speeds);
    rn_write_array(writer, "solid_mask", RN_U8, mask_bytes, stroke_speeds + STROKE_BYTES);
    for (size_t k = 0; k < HULL_COUNT; k++) {
        RnHull hull = {};
        memcpy(&hull, hulls + k * HULL_BYTES, HULL_BYTES);
        if (hull.length == 0)
            break;
        RnHullBody converted = rn_make_hull_body(&hull, 0, nullptr);
        memcpy(&converted.covered_cells, boxes + k * BOX_BYTES, BOX_BYTES);
        rn_serialize_hull(writer, &converted);
    }
    return true;
}

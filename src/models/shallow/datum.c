// The datum from which elevations are stored, so that their precision does not depend on altitude.
#include "models/shallow/shallow.h"

#include "core/datum.h"

// The initial surface, be that water or ground, where it is nearest to sea level. The procedural
// terrain and the patches do not count.
static double find_nearest_surface(const RnShallow *shallow) {
    const RnShallowDef *def = &shallow->def;
    const bool has_level = rn_is_value_set(&def->initial_level),
               has_depth = rn_is_value_set(&def->initial_depth),
               is_uniform =
                   !def->bed.values && !def->initial_level.values && !def->initial_depth.values;
    const size_t count = is_uniform ? 1 : rn_get_cell_count(shallow);
    double nearest = INFINITY;
    for (size_t cell = 0; cell < count; cell++) {
        const double bed = rn_get_cell_value(&def->bed, cell),
                     level = has_level   ? rn_get_cell_value(&def->initial_level, cell)
                             : has_depth ? bed + rn_get_cell_value(&def->initial_depth, cell)
                                         : bed,
                     surface = level > bed ? level : bed;
        if (is_uniform || !def->nodata || def->nodata[cell] == 0)
            nearest = rn_select_nearest_to_zero(nearest, surface);
    }
    return nearest;
}

void rn_set_elevation_datum(RnShallow *shallow) {
    RnShallowHostState *host_state = rn_get_shallow_host_state(shallow);
    host_state->elevation_datum = rn_choose_elevation_datum(find_nearest_surface(shallow));
    shallow->model.load_level_datum = &host_state->elevation_datum;
}

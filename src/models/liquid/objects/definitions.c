// Validates the definitions of solids, drains and inlets, and copies what they point to.
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "bodies/vector_table.h"
#include "core/table.h"
#include "models/liquid/bodies/body_list.h"

const char *const rn_object_list_keys[] = {"solids", "drains", "inlets"};

// In cells. The grid's distances are too coarse for the loads on anything thinner.
static constexpr double MIN_RESOLVED_THICKNESS = 4;

static const void *copy_array(RnContext *context, RnArena **arena, const void *values,
                              size_t size) {
    void *copy = rn_arena_allocate(context, arena, size);
    return copy ? memcpy(copy, values, size) : nullptr;
}

RnStatus rn_import_form(RnContext *context, RnArena **arena, const char *key, RnForm *form) {
    RN_TRY(rn_check_form(context, key, form));
    const RnFieldValue distances = form->distances;
    const RnPoints points = form->points;
    form->distances = (RnFieldValue){};
    form->points = (RnPoints){};
    form->name = nullptr;
    if (form->type == RN_FORM_DISTANCES) {
        form->distances = distances;
        form->distances.values =
            copy_array(context, arena, distances.values, distances.count * sizeof(float));
        return form->distances.values ? RN_OK : RN_NO_MEMORY;
    }
    if (form->type != RN_FORM_REVOLUTION)
        return RN_OK;
    form->points = (RnPoints){
        copy_array(context, arena, points.coordinates, 2 * (size_t)points.count * sizeof(double)),
        points.count};
    return form->points.coordinates ? RN_OK : RN_NO_MEMORY;
}

// Copies the rows. A table without rows also takes over the component of `constants`, if given.
static RnStatus import_tables(RnContext *context, RnArena **arena, RnTable tables[3],
                              double *constants) {
    for (int axis = 0; axis < 3; axis++) {
        RN_TRY(rn_copy_table_to_arena(context, arena, &tables[axis]));
        if (tables[axis].count)
            tables[axis].constant = 0;
        else if (constants)
            tables[axis].constant += constants[axis];
        if (constants)
            constants[axis] = 0;
    }
    return RN_OK;
}

// A path must be continuous, because its slope limits the time step and the cells that are reached.
static RnStatus import_path(RnContext *context, RnArena **arena, const char *key, RnTable path[3]) {
    char path_key[RN_KEY_LENGTH];
    snprintf(path_key, sizeof path_key, "%s.path", key);
    for (int axis = 0; axis < 3; axis++) {
        for (ptrdiff_t row = 1; row < path[axis].count; row++) {
            const double *current = path[axis].rows + 2 * row, *previous = current - 2;
            if (current[0] == previous[0] && current[1] != previous[1])
                return RN_INVALID_ARGUMENT(context, path_key,
                                           "\"%s\" is discontinuous at t=%g s: two rows have that "
                                           "time, and displacements %g and %g",
                                           path_key, current[0], previous[1], current[1]);
        }
    }
    return import_tables(context, arena, path, nullptr);
}

static RnStatus import_solid(RnContext *context, const char *key, RnObjectDef *def) {
    RnObstacle *solid = &def->solid;
    RN_TRY(rn_import_form(context, &def->arena, key, &solid->form));
    RN_TRY(import_path(context, &def->arena, key, solid->path));
    RN_TRY(import_tables(context, &def->arena, solid->velocity, nullptr));
    RN_TRY(import_tables(context, &def->arena, solid->spin_table, solid->spin));
    rn_get_form_center(&solid->form, def->pivot);
    if (solid->has_pivot)
        memcpy(def->pivot, solid->pivot, sizeof def->pivot);
    if (rn_is_object_dynamic(def))
        RN_TRY(rn_import_dynamic_solid(context, key, def));
    const RnPosedForm posed = rn_pose_static_form(&solid->form);
    double arm[3];
    for (int axis = 0; axis < 3; axis++) {
        def->script.velocity[axis] = solid->velocity[axis];
        def->script.path[axis] = solid->path[axis];
        def->script.spin[axis] = solid->spin_table[axis];
        arm[axis] = posed.center[axis] - def->pivot[axis];
    }
    def->radius = rn_get_length(arm) + (solid->form.type == RN_FORM_SPHERE
                                            ? solid->form.radius
                                            : rn_get_length(posed.half_extents));
    return RN_OK;
}

// An inlet with a path may start outside the domain.
static RnStatus import_inlet(const RnLiquid *liquid, const char *key, RnObjectDef *def) {
    RnContext *context = liquid->model.device->context;
    RnInlet *inlet = &def->inlet;
    inlet->name = nullptr;
    RN_TRY(import_path(context, &def->arena, key, inlet->path));
    RN_TRY(import_tables(context, &def->arena, inlet->velocity_table, inlet->velocity));
    double center[3];
    bool is_moving = false;
    for (int axis = 0; axis < 3; axis++) {
        center[axis] = inlet->center[axis] + rn_interpolate_table(&inlet->path[axis], 0);
        is_moving = is_moving || rn_get_table_span(&inlet->path[axis]) > 0;
    }
    const double diagonal = rn_get_length(liquid->def.size);
    if (!is_moving && !rn_is_in_domain(&liquid->model, center))
        return RN_INVALID_ARGUMENT(
            context, key, "\"%s.center\" is [%g, %g, %g], expected a point inside the domain", key,
            center[0], center[1], center[2]);
    if (!(rn_bound_vector_length(inlet->velocity_table, 0, INFINITY) > 0))
        return RN_INVALID_ARGUMENT(context, key,
                                   "\"%s.velocity\" is zero, expected a nonzero vector", key);
    if (!(inlet->radius > 0 && inlet->radius <= diagonal))
        return RN_INVALID_ARGUMENT(
            context, key,
            "\"%s.radius\" is %g, expected above 0 and at most the domain's diagonal, %g", key,
            inlet->radius, diagonal);
    if (inlet->stop > 0 && inlet->stop <= inlet->start)
        return RN_INVALID_ARGUMENT(context, key,
                                   "\"%s.stop\" is %g, expected more than \"start\", %g", key,
                                   inlet->stop, inlet->start);
    return RN_OK;
}

static RnStatus import_item(const RnLiquid *liquid, const void *item, RnObjectDef *def) {
    RnContext *context = liquid->model.device->context;
    const char *list_key = rn_object_list_keys[def->list];
    char key[32];
    if (def->scene_index >= 0)
        snprintf(key, sizeof key, "%s.%d", list_key, def->scene_index);
    else
        snprintf(key, sizeof key, "%.*s", (int)strlen(list_key) - 1, list_key);
    if (def->list == RN_LIQUID_SOLIDS)
        def->solid = *(const RnObstacle *)item;
    else if (def->list == RN_LIQUID_DRAINS)
        def->solid.form = *(const RnForm *)item;
    else
        def->inlet = *(const RnInlet *)item;
    const char *name = def->list == RN_LIQUID_INLETS ? def->inlet.name : def->solid.form.name;
    if (name && (strlen(name) > RN_MAX_OBJECT_NAME_LENGTH || strpbrk(name, "\r\n\t")))
        return RN_INVALID_ARGUMENT(
            context, key, "\"%s.name\" is \"%.20s\", expected one line of at most %d bytes", key,
            name, RN_MAX_OBJECT_NAME_LENGTH);
    snprintf(def->name, sizeof def->name, "%s", name ? name : "");
    return def->list == RN_LIQUID_INLETS ? import_inlet(liquid, key, def)
                                         : import_solid(context, key, def);
}

static double get_primitive_thickness(const RnForm *form) {
    const RnPosedForm posed = rn_pose_static_form(form);
    const double *half = posed.half_extents;
    return 2 * fmin(half[0], fmin(half[1], half[2]));
}

// Whether the widening has moved the surface by a tenth of a cell anywhere, or more than half of
// the volume is as close to the surface as in a plate of MIN_RESOLVED_THICKNESS.
static bool are_samples_thin(const RnLiquid *liquid, const RnFieldValue *distances,
                             const float *widened) {
    const double median_depth = 0.25 * MIN_RESOLVED_THICKNESS * liquid->max_spacing;
    int64_t shallow_excess = 0;
    for (size_t k = 0; k < distances->count; k++) {
        const double distance = distances->values[k];
        if (widened[k] < 0 && distance > 0.1 * liquid->min_spacing)
            return true;
        if (distance < 0)
            shallow_excess += -distance < median_depth ? 1 : -1;
    }
    return shallow_excess > 0;
}

// Only a solid's walls are widened.
static RnStatus build_grid_form(const RnLiquid *liquid, RnObjectDef *def, bool may_rotate) {
    RnContext *context = liquid->model.device->context;
    RnForm form = def->solid.form;
    if (form.type == RN_FORM_REVOLUTION)
        RN_TRY(rn_sample_profile(context, &def->arena, liquid->spacing, &form));
    const bool is_solid = def->list == RN_LIQUID_SOLIDS;
    bool is_thin = is_solid && !form.distances.values &&
                   get_primitive_thickness(&form) < MIN_RESOLVED_THICKNESS * liquid->max_spacing;
    if (is_solid && form.distances.values) {
        float *widened =
            rn_arena_allocate(context, &def->arena, form.distances.count * sizeof *widened);
        if (!widened)
            return RN_NO_MEMORY;
        RN_TRY(rn_widen_thin_walls(context, &form, may_rotate, liquid->spacing, widened));
        is_thin = are_samples_thin(liquid, &form.distances, widened);
        form.distances.values = widened;
    }
    is_thin = is_thin && !rn_is_object_dynamic(def); // whose loads are those of the coupling
    if (is_thin && !def->surface.values)
        RN_TRY(rn_build_surface_elements(context, &def->arena, &def->solid.form,
                                         liquid->min_spacing, liquid->max_spacing, &def->surface));
    def->is_thin[may_rotate] = is_thin;
    def->may_be_widened = form.distances.values ||
                          get_primitive_thickness(&form) < 1.02 * rn_get_length(liquid->spacing);
    def->grid_forms[may_rotate] = form;
    def->has_grid_form[may_rotate] = true;
    return RN_OK;
}

// A restored body may have moved under a different script.
RnStatus rn_prepare_object(const RnLiquid *liquid, RnLiquidObject *object) {
    RnObjectDef *def = object->def;
    RnBody *body = &object->body;
    if (def->list == RN_LIQUID_INLETS)
        return RN_OK;
    double linear[3], angular[3];
    enum { ROTATIONS = RN_LOCK_ROTATION_X | RN_LOCK_ROTATION_Y | RN_LOCK_ROTATION_Z };
    if (rn_is_object_dynamic(def)) {
        body->type = RN_BODY_DYNAMIC;
        object->may_rotate |= (def->solid.dynamics.locked_axes & ROTATIONS) != ROTATIONS;
    } else if (body->type == RN_BODY_DYNAMIC) {
        body->type = RN_BODY_KINEMATIC;
    }
    rn_update_body_type(body, &def->script);
    rn_get_max_body_velocity(body, &def->script, linear, angular);
    object->may_rotate |= rn_get_length(angular) + rn_get_length(body->orientation.xyz) > 0;
    return def->has_grid_form[object->may_rotate]
               ? RN_OK
               : build_grid_form(liquid, def, object->may_rotate);
}

void rn_set_default_object_name(RnObjectDef *def, int number) {
    const char *key = rn_object_list_keys[def->list];
    snprintf(def->name, sizeof def->name, "%.*s_%d", (int)strlen(key) - 1, key, number);
}

void rn_destroy_object_def(RnContext *context, RnObjectDef *def) {
    RnArena *arena = def ? def->arena : nullptr;
    rn_arena_release(context, &arena);
}

RnStatus rn_create_object(const RnLiquid *liquid, RnLiquidList list, const void *item,
                          int scene_index, double time, RnLiquidObject *object) {
    RnContext *context = liquid->model.device->context;
    RnArena *arena = nullptr;
    RnObjectDef *def = rn_arena_allocate(context, &arena, sizeof *def);
    if (!def)
        return RN_NO_MEMORY;
    *def = (RnObjectDef){.arena = arena, .list = list, .scene_index = scene_index};
    const RnStatus status = import_item(liquid, item, def);
    if (status == RN_OK)
        *object = (RnLiquidObject){.def = def,
                                   .body = rn_make_scripted_body(&def->script, time),
                                   .raster_index = -1,
                                   .steer_time = rn_is_object_dynamic(def) ? time : 0};
    else
        rn_destroy_object_def(context, def);
    return status;
}

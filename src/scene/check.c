// Scene validation, insertion of defaults, and creation of the simulation.
#include "scene/scene.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "simulation/sim.h"

// A model's error names a key; this adds the source location of that key.
static RnStatus locate_model_error(RnScene *scene, RnStatus status) {
    if (status != RN_NO_MEMORY && status != RN_INVALID)
        return status;
    const RnNode *item =
        status == RN_INVALID && scene->feature_lists ? rn_locate_feature_error(scene) : nullptr;
    const char *key = status == RN_INVALID ? scene->context->error_key : "domain.cells";
    return rn_prefix_error_location(scene, item ? item : rn_find_nearest_node(scene, key), status);
}

static RnStatus insert_default(RnScene *scene, const RnKey *key) {
    const char *name = key->info.name, *default_text = key->info.fallback;
    const RnNode *ancestor = rn_find_nearest_node(scene, name);
    if (ancestor->kind == RN_NODE_TEXT && *ancestor->text) // a shorthand, as in "boundary: open"
        return RN_OK;
    if (ancestor->kind == RN_NODE_TEXT) { // an empty section
        char section[RN_KEY_LENGTH];
        snprintf(section, sizeof section, "%.*s",
                 (int)(strstr(name, ancestor->key) - name + (int)strlen(ancestor->key)), name);
        RN_TRY(rn_scene_put(scene, section, RN_NODE_MAP, nullptr, nullptr));
    }
    if (strcmp(default_text, "[]") == 0 || strcmp(default_text, "{}") == 0)
        return rn_scene_put(scene, name, *default_text == '[' ? RN_NODE_LIST : RN_NODE_MAP, nullptr,
                            nullptr);
    if (rn_count_key_components(key) == 1 || key->info.type == RN_KEY_GRAVITY)
        return rn_scene_set(scene, name, default_text);
    for (int k = 0; k < rn_count_key_components(key); k++) {
        char item_key[RN_KEY_LENGTH];
        snprintf(item_key, sizeof item_key, "%s.%d", name, k);
        const RnStatus status = rn_scene_set(scene, item_key, default_text);
        if (status != RN_OK) { // a partial list would fail the next check
            (void)rn_scene_put(scene, name, RN_NODE_NOTHING, nullptr, nullptr);
            return status;
        }
    }
    return RN_OK;
}

static RnStatus insert_defaults(RnScene *scene, const RnKeys *keys) {
    for (const RnKey *key = keys->keys; key < keys->keys + keys->count; key++) {
        if (key->info.fallback && !rn_find_key_node(scene, key))
            RN_TRY(insert_default(scene, key));
        if (key->info.type == RN_KEY_SEED)
            ((RnNode *)rn_find_key_node(scene, key))->is_string = true;
    }
    return RN_OK;
}

// Reads no model's key table, which a browser has not loaded yet.
RnStatus rn_scene_get_model(RnScene *scene, const char **name) {
    if (!scene || !name)
        return RN_INVALID;
    RN_TRY(rn_read_keys(scene, &rn_header_keys, &(RnSceneHeader){}));
    *name = rn_scene_find(scene, "model")->text;
    return RN_OK;
}

static RnStatus read_definition(RnScene *scene, RnPlan *plan) {
    RnSceneHeader header = {0};
    // Check names first, so that "modle" is reported as a misspelling, not as a missing model.
    scene->type = nullptr;
    if (!rn_scene_find(scene, "model"))
        RN_TRY(rn_check_key_names(scene, scene->root, ""));
    RN_TRY(rn_read_keys(scene, &rn_header_keys, &header));
    scene->type = rn_model_types[header.model];
    RN_TRY(rn_check_key_names(scene, scene->root, ""));

    scene->def = rn_allocate_for_check(scene, scene->type->def_size);
    if (!scene->def)
        return RN_NO_MEMORY;
    scene->map = (RnMap){0};
    RN_TRY(rn_derive_domain_from_terrain(scene));
    RN_TRY(rn_read_keys(scene, scene->type->keys, scene->def));
    plan->map = scene->map;
    RN_TRY(rn_read_keys(scene, &rn_run_keys, plan));
    RN_TRY(rn_resolve_table_times(scene, plan->end, &plan->start_date));
    return scene->rain.series ? rn_resolve_rain_times(scene, plan) : RN_OK;
}

static RnStatus fill_plan(RnScene *scene, const RnModel *model, RnPlan *plan) {
    RN_TRY(rn_read_outputs(scene, model, plan));
    if (scene->context->def.backend == RN_BACKEND_CPU)
        RN_TRY(locate_model_error(scene, rn_check_storage_limits(&model->storage)));
    plan->model = model->type->name;
    plan->dimensions = model->domain.dimensions;
    plan->step = model->fixed_step;
    plan->memory_bytes = rn_count_storage_bytes(&model->storage);
    memcpy(plan->cells, model->domain.global.cells, sizeof plan->cells);
    memcpy(plan->size, model->domain.size, sizeof plan->size);
    model->type->describe(model, plan);
    const double step_count = rn_get_plan_number(plan, "steps");
    plan->run_time = step_count > 0 ? step_count * rn_estimate_step_cost(model, step_count).cpu : 0;
    return RN_OK;
}

RnStatus rn_scene_check(RnScene *scene, RnPlan *plan) {
    if (!scene)
        return RN_INVALID;
    rn_discard_check(scene);
    RnPlan new_plan = {.end = INFINITY};
    RN_TRY(read_definition(scene, &new_plan));

    RnModel *model;
    RN_TRY(locate_model_error(scene,
                              rn_plan_model(scene->context->cpu, scene->type, scene->def, &model)));
    const RnStatus status = fill_plan(scene, model, &new_plan);
    rn_release_model(model);
    RN_TRY(status);

    RN_TRY(insert_defaults(scene, &rn_header_keys));
    RN_TRY(insert_defaults(scene, scene->type->keys));
    RN_TRY(insert_defaults(scene, &rn_run_keys));
    if (plan)
        *plan = new_plan;
    return RN_OK;
}

RnStatus rn_scene_start(RnScene *scene, RnPlan *plan, RnSim **sim) {
    RnPlan new_plan;
    RN_TRY(rn_scene_check(scene, &new_plan));
    if (plan)
        *plan = new_plan;
    return locate_model_error(scene,
                              rn_create_sim_for_steps(scene->context, scene->type, scene->def,
                                                      rn_estimate_step_count(&new_plan), sim));
}

const void *rn_scene_definition(const RnScene *scene) {
    return scene ? scene->def : nullptr;
}

// The inputs of a run: its scene, the overrides of its keys, and the checkpoint to resume.
#include "runner/run.h"

#include <sys/stat.h>
#include <unistd.h>

#include "core/text.h"

// Setting an absent key to null changes nothing, so a misspelt key would go unnoticed.
static RnStatus check_absent_key(RnContext *context, const RnScene *scene, const char *key,
                                 const char *origin) {
    RnSuggestion suggestion = rn_begin_suggestion(key);
    RnKeyInfo info;
    for (int index = 0; rn_key_at(index, &info) == RN_OK; index++) {
        const RnNode *node = rn_scene_find(scene, info.name);
        if (rn_is_key_within(info.name, key) || (rn_is_key_within(key, info.name) && !node))
            return RN_OK;
        if (rn_is_key_within(key, info.name))
            return RN_FILE_FAIL(context, RN_INVALID, "%s: \"%s\" has no \"%s\" to remove", origin,
                                info.name, key + strlen(info.name) + 1);
        rn_add_candidate(&suggestion, info.name, strlen(info.name));
    }
    return RN_FILE_FAIL(context, RN_INVALID, "%s: unknown key \"%s\" (%s)", origin, key,
                        rn_format_suggestion(&suggestion).text);
}

static RnStatus apply_override(RnContext *context, RnScene *scene, const char *override) {
    const char *equals = strchr(override, '=');
    if (!equals || equals == override)
        return RN_FILE_FAIL(context, RN_INVALID, "--set is \"%s\", expected KEY=VALUE", override);
    char key[300], origin[320];
    snprintf(key, sizeof key, "%.*s", (int)(equals - override), override);
    snprintf(origin, sizeof origin, "--set %s", key);
    const bool is_null = strcasecmp(equals + 1, "null") == 0 || strcmp(equals + 1, "~") == 0;
    if (is_null && !rn_scene_find(scene, key))
        return check_absent_key(context, scene, key, origin);
    return rn_scene_set_yaml(context, scene, key, equals + 1, origin);
}

RnStatus rn_check_names(RnContext *context, const char *parameter, RnNames names) {
    if (names.count < 0 || (names.count && !names.names))
        return RN_FILE_FAIL(context, RN_INVALID, "\"%s.count\" is %d, %s", parameter, names.count,
                            names.count < 0 ? "expected at least 0" : "but its \"names\" is NULL");
    for (int index = 0; index < names.count; index++)
        if (!names.names[index])
            return RN_FILE_FAIL(context, RN_INVALID, "\"%s.names[%d]\" must not be NULL", parameter,
                                index);
    return RN_OK;
}

static RnStatus complete_scene(RnContext *context, RnNames overrides, RnScene *scene,
                               RnPlan *plan) {
    for (int index = 0; index < overrides.count; index++)
        RN_TRY(apply_override(context, scene, overrides.names[index]));
    RN_TRY(rn_scene_check(scene, plan));
    RN_TRY(rn_check_writers(context, plan));
    if (rn_scene_find(scene, "time.end"))
        return RN_OK;
    const RnPlace location = rn_scene_find(scene, "")->place;
    return RN_FILE_FAIL(context, RN_INVALID, "%s:%d:%d: \"time.end\" is required for a run",
                        location.source, location.line, location.column);
}

RnStatus rn_plan_run(RnContext *context, const RnRunDef *def, RnScene **scene, RnPlan *plan) {
    RN_REQUIRE_ARGUMENT(context, def);
    RN_REQUIRE_ARGUMENT(context, def->scene);
    RN_REQUIRE_ARGUMENT(context, scene);
    RN_REQUIRE_ARGUMENT(context, plan);
    RN_TRY(rn_check_names(context, "overrides", def->overrides));
    RnScene *loaded;
    RN_TRY(rn_scene_load(context, def->scene, &loaded));
    const RnStatus status = complete_scene(context, def->overrides, loaded, plan);
    if (status == RN_OK)
        *scene = loaded;
    else
        rn_scene_destroy(loaded);
    return status;
}

RnStatus rn_resolve_resume_paths(RnRun *run) {
    RnRunDef *def = &run->def;
    RnPreviousRun *previous = &run->previous;
    struct stat metadata;
    if (stat(def->resume, &metadata) == 0 && S_ISDIR(metadata.st_mode)) {
        const bool has_slash = def->resume[strlen(def->resume) - 1] == '/';
        snprintf(previous->checkpoint_path.text, sizeof previous->checkpoint_path.text,
                 "%s%scheckpoint.rnl", def->resume, has_slash ? "" : "/");
        if (access(previous->checkpoint_path.text, F_OK) != 0)
            return RN_FILE_FAIL(run->context, RN_INVALID,
                                "%s has no checkpoint.rnl; a run writes one at its end, when it is "
                                "interrupted, at each \"output.checkpoint_every\", and after each "
                                "--checkpoint-interval",
                                def->resume);
        previous->is_given_as_directory = true;
        def->resume = previous->checkpoint_path.text;
    }
    const char *slash = strrchr(def->resume, '/');
    snprintf(previous->scene_path.text, sizeof previous->scene_path.text, "%.*sscene.yaml",
             slash ? (int)(slash + 1 - def->resume) : 0, def->resume);
    if (def->scene)
        return RN_OK;
    def->scene = previous->scene_path.text;
    if (access(def->scene, F_OK) != 0)
        return RN_FILE_FAIL(run->context, RN_INVALID,
                            "there is no scene.yaml beside %s; specify the scene", def->resume);
    return RN_OK;
}

// Loading a scene by path or by built-in name.
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "core/text.h"
#include "io/io.h"
#include "io/reader.h"
#include "io/yaml_read.h"

// Embedded from scenes/.
extern const char rn_undertow_low_yaml[], rn_undertow_yaml[], rn_undertow_high_yaml[];
extern const char rn_harbour_yaml[], rn_dam_break_yaml[], rn_beach_yaml[], rn_river_yaml[],
    rn_calm_tank_yaml[], rn_falling_block_yaml[], rn_deep_tank_yaml[], rn_moving_ball_yaml[],
    rn_room_yaml[], rn_liquid_dam_break_yaml[], rn_flood_yaml[];
extern const char rn_flood_debris_yaml[];
extern const char rn_pour_yaml[];
extern const char rn_crates_yaml[];
extern const char rn_droplet_yaml[];
extern const char rn_falling_cylinder_yaml[];
extern const char rn_honey_yaml[];
extern const char rn_pipe_yaml[], rn_step_yaml[], rn_cylinder_yaml[], rn_hot_room_yaml[];
extern const char rn_tree_yaml[], rn_cavity_yaml[], rn_heated_cavity_yaml[];

static const RnBuiltInScene built_in_scenes[] = {
    {"undertow-low", rn_undertow_low_yaml},
    {"undertow", rn_undertow_yaml},
    {"undertow-high", rn_undertow_high_yaml},
    {"pipe", rn_pipe_yaml},
    {"step", rn_step_yaml},
    {"cylinder", rn_cylinder_yaml},
    {"falling-cylinder", rn_falling_cylinder_yaml},
    {"hot-room", rn_hot_room_yaml},
    {"tree", rn_tree_yaml},
    {"cavity", rn_cavity_yaml},
    {"heated-cavity", rn_heated_cavity_yaml},
    {"harbour", rn_harbour_yaml},
    {"dam-break", rn_dam_break_yaml},
    {"beach", rn_beach_yaml},
    {"river", rn_river_yaml},
    {"flood-debris", rn_flood_debris_yaml},
    {"flood", rn_flood_yaml},
    {"calm-tank", rn_calm_tank_yaml},
    {"falling-block", rn_falling_block_yaml},
    {"deep-tank", rn_deep_tank_yaml},
    {"droplet", rn_droplet_yaml},
    {"moving-ball", rn_moving_ball_yaml},
    {"pour", rn_pour_yaml},
    {"crates", rn_crates_yaml},
    {"room", rn_room_yaml},
    {"honey", rn_honey_yaml},
    {"liquid-dam-break", rn_liquid_dam_break_yaml},
};

const RnBuiltInScene *rn_built_in_scene(int index) {
    return index >= 0 && index < RN_COUNT(built_in_scenes) ? &built_in_scenes[index] : nullptr;
}

const RnBuiltInScene *rn_find_built_in_scene(RnContext *context, const char *name) {
    RnSuggestion suggestion = rn_begin_suggestion(name ? name : "");
    const RnBuiltInScene *scene;
    for (int k = 0; (scene = rn_built_in_scene(k)); k++) {
        if (strcmp(scene->name, suggestion.word) == 0)
            return scene;
        rn_add_candidate(&suggestion, scene->name, strlen(scene->name));
    }
    rn_set_last_error(context, "no built-in scene is named \"%s\" (%s)", suggestion.word,
                      rn_format_suggestion(&suggestion).text);
    return nullptr;
}

static RnStatus fill_scene(RnContext *context, RnScene *scene, const char *source) {
    RN_TRY(rn_install_file_readers(context, scene, source ? source : ""));
    if (!source)
        return RN_OK;

    // A directory with the name of a built-in scene is probably that scene's output.
    struct stat file_status;
    const bool exists = stat(source, &file_status) == 0;
    if (!strchr(source, '/') && (!exists || S_ISDIR(file_status.st_mode))) {
        const RnBuiltInScene *found = rn_find_built_in_scene(context, source);
        if (!found)
            return RN_FILE_FAIL(context, RN_INVALID, "%s: %s, and %s", source,
                                exists ? "is a directory" : "no such file", rn_last_error(context));
        return rn_read_yaml(context, scene, "", found->yaml, strlen(found->yaml), source);
    }
    RnBytes content;
    RN_TRY(rn_read_file(context, source, RN_MAX_SCENE_BYTES, &content));
    const RnStatus status = rn_read_yaml(context, scene, "", content.bytes, content.size, source);
    free(content.bytes);
    return status;
}

RnStatus rn_scene_load(RnContext *context, const char *source, RnScene **scene) {
    RN_REQUIRE_ARGUMENT(context, scene);
    RnScene *loaded;
    RN_TRY(rn_scene_create(context, &loaded));
    const RnStatus status = fill_scene(context, loaded, source);
    if (status == RN_OK)
        *scene = loaded;
    else
        rn_scene_destroy(loaded);
    return status;
}

// Keys whose value is a table, and conversion of their dates to simulation time.
#include "scene/scene.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/date.h"

constexpr double MIN_UNIX_TIME = 1e8; // s: 1973, or 3 years into a run

// One component of a loaded table.
struct RnSceneTable {
    RnSceneTable *next;
    const char *key_name;
    const RnNode *node; // the inline rows, or the file name
    int row_count, first_line_number;
    bool has_dates;
    double rows[]; // [row_count, 2]
};

static RnStatus read_column_names(RnScene *scene, const RnNode *node, RnFileRequest *request) {
    const bool is_list = node->kind == RN_NODE_LIST;
    bool is_valid = (is_list ? node->count : 1) == request->value_count;
    for (int k = 0; is_valid && k < request->value_count; k++) {
        RnNode *name = (RnNode *)(is_list ? node->children[k] : node);
        is_valid = name->kind == RN_NODE_TEXT && *name->text &&
                   snprintf(request->columns[k], sizeof request->columns[k], "%s", name->text) <
                       (int)sizeof request->columns[k];
        name->is_string = true;
    }
    if (is_valid)
        return RN_OK;
    return RN_INVALID_NODE(scene, node, "\"column\" must be %s of 1 to %d bytes",
                           request->value_count == 1   ? "one name"
                           : request->value_count == 2 ? "a list of two names, for x and y,"
                                                       : "a list of three names, for x, y and z,",
                           (int)sizeof request->columns[0] - 1);
}

// Gets the rows or the file name, and any "column", from a map. `*column` is otherwise unchanged.
static RnStatus find_table_nodes(RnScene *scene, const RnKey *key, const RnNode **rows,
                                 const RnNode **column) {
    static const RnKey members[] = {{.info = {"table", .required = true}},
                                    {.info = {.name = "column"}}};
    const RnNode *map = *rows;
    if (map->kind == RN_NODE_MAP || key->info.type == RN_KEY_TABLE) {
        RN_TRY(rn_check_member_names(scene, map, key->info.name, RN_KEYS(members), -1));
        *rows = rn_find_child(map, "table");
        *column = rn_find_child(map, "column") ? rn_find_child(map, "column") : *column;
    }
    if (*column && ((*rows)->kind != RN_NODE_TEXT ||
                    rn_find_borrowed_array(scene, (*rows)->text, &(RnLoadedArray){})))
        return RN_INVALID_NODE(
            scene, *column, "\"column\" selects from a file's header, but \"table\" is not a file");
    return RN_OK;
}

static RnStatus load_columns(RnScene *scene, const RnKey *key, const RnNode *name,
                             const RnNode *column, RnFileRequest *request, RnLoadedArray *array) {
    snprintf(request->unit, sizeof request->unit, "%s", rn_get_target_unit(scene, key));
    if (column)
        RN_TRY(read_column_names(scene, column, request));
    return rn_load_input_file(scene, key, name, request, array);
}

RnStatus rn_load_lookup_file(RnScene *scene, const RnKey *key, const RnNode *node,
                             RnFileRequest *request, RnLoadedArray *array) {
    const RnNode *column = nullptr;
    RN_TRY(find_table_nodes(scene, &(RnKey){.info = {.name = "lookup"}}, &node, &column));
    return load_columns(scene, key, node, column, request, array);
}

static RnStatus read_table_file(RnScene *scene, const RnKey *key, const RnNode *name,
                                const RnNode *column, RnLoadedArray *array) {
    const bool is_curve = key->info.type == RN_KEY_CURVE;
    RnFileRequest request = {is_curve ? RN_USE_CURVE : RN_USE_TABLE,
                             .value_count = rn_count_key_components(key)};
    snprintf(request.argument_name, sizeof request.argument_name, "%s",
             is_curve ? key->argument_name : "time");
    snprintf(request.argument_unit, sizeof request.argument_unit, "%s",
             is_curve ? key->argument_unit : "s");
    RN_TRY(load_columns(scene, key, name, column, &request, array));
    if (array->shape[1] == 1 + request.value_count)
        return RN_OK;
    return RN_INVALID_NODE(scene, name,
                           "\"%s\" requires columns for the %s and %s, but %s has %d columns",
                           key->info.name, request.argument_name,
                           request.value_count == 1   ? "one value"
                           : request.value_count == 2 ? "x and y"
                                                      : "x, y and z",
                           name->text, array->shape[1]);
}

// If the first time is a date, all must be.
static RnStatus read_inline_rows(RnScene *scene, const RnKey *key, const RnNode *list,
                                 RnLoadedArray *array) {
    const RnNode *first_row = list->count ? list->children[0] : nullptr;
    const char *first_time = first_row && first_row->count ? first_row->children[0]->text : nullptr;
    *array = (RnLoadedArray){.shape = {0, 1 + rn_count_key_components(key)},
                             .has_dates = first_time && rn_parse_date(first_time, &(double){0})};
    return rn_read_rows(scene, key, list, array->shape[1],
                        array->has_dates ? RN_KEY_DATE : RN_KEY_NUMBER, &array->precise,
                        &array->shape[0]);
}

RnStatus rn_store_time_table(RnScene *scene, const RnKey *key, const RnNode *node,
                             const RnLoadedArray *array, RnTable *tables) {
    const size_t count = (size_t)array->shape[0], width = (size_t)array->shape[1];
    for (size_t column = 1; column < width; column++) {
        RnSceneTable *table =
            rn_allocate_for_check(scene, sizeof *table + 2 * count * sizeof(double));
        if (!table)
            return RN_NO_MEMORY;
        *table = (RnSceneTable){scene->tables,   key->info.name,           node,
                                array->shape[0], array->first_line_number, array->has_dates};
        scene->tables = table;
        for (size_t k = 0; k < count; k++) {
            table->rows[2 * k] = array->precise[width * k];
            table->rows[2 * k + 1] = array->precise[width * k + column];
        }
        tables[column - 1] = (RnTable){.rows = table->rows, .count = table->row_count};
    }
    return RN_OK;
}

RnStatus rn_read_table(RnScene *scene, const RnKey *key, const RnNode *node, void *def) {
    const int value_count = rn_count_key_components(key);
    if (value_count == 1 && node->kind == RN_NODE_TEXT)
        return rn_read_scalar(scene, key, node, def, 0);
    if (value_count > 1 && node->kind != RN_NODE_MAP)
        return rn_read_list(scene, key, node, def, value_count);
    const RnNode *rows = node, *column = nullptr;
    RN_TRY(find_table_nodes(scene, key, &rows, &column));
    RnLoadedArray array;
    RN_TRY(rows->kind == RN_NODE_TEXT ? read_table_file(scene, key, rows, column, &array)
                                      : read_inline_rows(scene, key, rows, &array));
    return rn_store_time_table(scene, key, rows, &array, rn_get_key_member(key, def));
}

RnStatus rn_read_curve(RnScene *scene, const RnKey *key, const RnNode *node, const RnNode *column,
                       void *def) {
    RnTable *table = rn_get_key_member(key, def);
    RN_TRY(find_table_nodes(scene, key, &node, &column));
    if (node->kind != RN_NODE_TEXT)
        return rn_read_rows(scene, key, node, 2, RN_KEY_NUMBER, &table->rows, &table->count);
    RnLoadedArray array;
    RN_TRY(read_table_file(scene, key, node, column, &array));
    *table = (RnTable){.rows = array.precise, .count = array.shape[0]};
    return RN_OK;
}

// Rejects times that look like Unix timestamps. A table is clamped before its first row, so it
// would silently be constant for the whole run.
static RnStatus check_unix_times(RnScene *scene, const RnSceneTable *table, double end_time) {
    const double first_time = table->rows[0];
    if (table->has_dates || !(first_time >= MIN_UNIX_TIME) || isinf(first_time) ||
        (first_time <= end_time && isfinite(end_time)))
        return RN_OK;
    char location[RN_ERROR_LENGTH / 2] = "";
    if (table->first_line_number)
        snprintf(location, sizeof location, "%s:%d: ", table->node->text, table->first_line_number);
    return RN_INVALID_NODE(scene, table->node,
                           "%sthe first time of \"%s\" is %.15g s, which looks like a Unix date, "
                           "and no row lies within the run; count the times from 0, write them as "
                           "dates, or name a file's column \"time (s since 1970-01-01)\"",
                           location, table->key_name, first_time);
}

// The default is written into the scene, so that a saved scene records it.
static RnStatus insert_default_start(RnScene *scene) {
    const RnSceneTable *earliest = nullptr;
    for (const RnSceneTable *table = scene->tables; table; table = table->next)
        if (table->has_dates && (!earliest || table->rows[0] < earliest->rows[0]))
            earliest = table;
    if (!earliest)
        return RN_OK;
    if (!rn_is_date_in_range(earliest->rows[0]))
        return RN_INVALID_NODE(
            scene, earliest->node,
            "the first date of \"%s\" is %g s from 1970, expected a year from 1 to 9999",
            earliest->key_name, earliest->rows[0]);
    return rn_scene_put(scene, "time.start", RN_NODE_TEXT, rn_format_date(earliest->rows[0]).text,
                        &earliest->node->place);
}

RnStatus rn_resolve_table_times(RnScene *scene, double end_time, double *start_date) {
    if (!rn_scene_find(scene, "time.start"))
        RN_TRY(insert_default_start(scene));
    const RnNode *start = rn_scene_find(scene, "time.start");
    *start_date = 0;
    if (start)
        RN_TRY(rn_read_scalar(scene, &(RnKey){.info = {"time.start", .type = RN_KEY_DATE}}, start,
                              start_date, 0));
    for (RnSceneTable *table = scene->tables; table; table = table->next) {
        RN_TRY(check_unix_times(scene, table, end_time));
        for (size_t k = 0; table->has_dates && k < (size_t)table->row_count; k++)
            table->rows[2 * k] -= *start_date;
    }
    return RN_OK;
}

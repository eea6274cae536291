// runnel keys: the key table as the manual's reference page, or as a JSON Schema for editors.
#include "cli.h"

#include <string.h>

static constexpr int MAX_KEY_COUNT = 256;
static constexpr double UNBOUNDED = 1e9; // a larger limit only prevents f32 overflow

static void print_allowed_values(const RnKeyInfo *key) {
    static const char *const types[] = {[RN_KEY_NUMBER] = "number",
                                        [RN_KEY_INTEGER] = "integer",
                                        [RN_KEY_BOOLEAN] = "`true`, `false`",
                                        [RN_KEY_SEED] = "16 hexadecimal digits",
                                        [RN_KEY_GRAVITY] = "number or vector",
                                        [RN_KEY_FIELD] = "number or [file](files.md)",
                                        [RN_KEY_WAVENUMBERS] = "list of integer pairs",
                                        [RN_KEY_TABLE] = "number or table",
                                        [RN_KEY_GROUP] = "`true` or a map",
                                        [RN_KEY_LIST] = "list of maps",
                                        [RN_KEY_NAMES] = "list of names",
                                        [RN_KEY_RANGES] = "map of numbers",
                                        [RN_KEY_PROBES] = "list of maps",
                                        [RN_KEY_DATE] = "ISO 8601 date",
                                        [RN_KEY_MAP] = "map of numbers",
                                        [RN_KEY_DIAGONAL] = "number"};
    if (key->type == RN_KEY_FLAGS)
        printf("any of ");
    for (int k = 0; key->choices && key->choices[k]; k++)
        if (*key->choices[k])
            printf("%s`%s`", k ? ", " : "", key->choices[k]);
    if (key->choices)
        return;
    if (key->count > 1 && key->type == RN_KEY_TABLE)
        printf("vector or table");
    else if (key->count > 1 && key->type != RN_KEY_GRAVITY)
        printf("%s%d %ss", key->type == RN_KEY_DIAGONAL ? "1 or " : "", key->count,
               types[key->type]);
    else
        printf("%s%s", types[key->type], key->takes_series ? " or [file](files.md#rain)" : "");
    if (key->high > 0 && key->high < UNBOUNDED)
        printf(", %.10g to %.10g", key->low, key->high);
    else if (key->high > 0 && key->low >= 0)
        printf(", %s %.10g", key->above_low ? "above" : "at least", key->low);
}

static void print_reference_row(const char *list_name, const RnKeyInfo *key) {
    printf("| `%s%s%s` | ", list_name, *list_name ? "[]." : "", key->name);
    print_allowed_values(key);
    printf(" | %s | ", key->unit ? key->unit : "");
    printf(key->fallback ? "`%s`" : "%s", key->fallback   ? key->fallback
                                          : key->required ? "required"
                                                          : "none");
    printf(" | %s |\n", key->help);
}

static void print_reference_page(const RnKeyInfo *keys, int count) {
    printf("# Scene keys\n\n`runnel keys` prints this page, and `runnel keys --json` the same as a "
           "JSON Schema.\n"
           "A list's default applies to each of its elements. No number may exceed 1e15 in "
           "magnitude.\n");
    for (int k = 0; k < count; k++) {
        const RnKeyInfo *key = &keys[k];
        if (k == 0 || key->model != keys[k - 1].model)
            printf(
                "\n## %s%s\n\n| Key | Values | Unit | Default | Meaning |\n|---|---|---|---|---|\n",
                key->model ? "Model " : "Every model", key->model ? key->model : "");
        print_reference_row("", key);
        RnKeyInfo member;
        for (int index = 0; rn_item_key_at(k, index, &member) == RN_OK; index++)
            if (member.help)
                print_reference_row(key->name, &member);
    }
}

static void print_number_schema(const RnKeyInfo *key) {
    const bool is_integer = key->type == RN_KEY_INTEGER || key->type == RN_KEY_WAVENUMBERS;
    printf("{\"type\": %s, \"%s\": %.10g, \"maximum\": %.10g}",
           is_integer ? "\"integer\"" : "[\"number\", \"string\"]",
           key->above_low ? "exclusiveMinimum" : "minimum", key->low, key->high);
}

// Prints a JSON template, in which ' becomes ", N the schema of one number, L that of a list of the
// key's count, V whichever of the two the key takes, and C its choices.
static void expand_template(const RnKeyInfo *key, const char *template) {
    for (; *template; template++) {
        if (*template == 'N') {
            print_number_schema(key);
        } else if (*template == 'L') {
            const int count = key->count > 1 ? key->count : 2;
            printf("{\"type\": \"array\", \"minItems\": %d, \"maxItems\": %d, \"items\": ", count,
                   count);
            expand_template(key, "N}");
        } else if (*template == 'V') {
            expand_template(key, key->count > 1 ? "L" : "N");
        } else if (*template == 'C') {
            for (int k = 0; key->choices[k]; k++)
                if (*key->choices[k])
                    printf("%s\"%s\"", k ? ", " : "{\"enum\": [", key->choices[k]);
            printf("]}");
        } else {
            putchar(*template == '\'' ? '"' : *template);
        }
    }
}

static void print_key_schema(const RnKeyInfo *key);

// Lists the keys that have a description, and allows the others.
static void print_item_schema(const RnKeyInfo *list) {
    RnKeyInfo key;
    int list_index = 0;
    while (rn_key_at(list_index, &key) == RN_OK &&
           (key.model != list->model || key.name != list->name))
        list_index++;
    printf("{\"type\": \"array\", \"items\": {\"type\": \"object\", \"properties\": {");
    for (int k = 0, printed_count = 0; rn_item_key_at(list_index, k, &key) == RN_OK; k++) {
        if (!key.help)
            continue;
        printf("%s\n\"%s\": ", printed_count++ ? "," : "", key.name);
        print_key_schema(&key);
    }
    printf("}}}");
}

static void print_key_schema(const RnKeyInfo *key) {
    static const char *const templates[] = {
        [RN_KEY_BOOLEAN] = "{'type': 'boolean'}",
        [RN_KEY_CHOICE] = "C",
        [RN_KEY_BOUNDARY] =
            "C, {'type': 'object', 'properties': {'type': C}, 'required': ['type']}",
        [RN_KEY_SEED] = "{'type': 'string', 'pattern': '^[0-9a-fA-F]{16}$'}",
        [RN_KEY_DATE] = "{'type': 'string'}",
        [RN_KEY_GRAVITY] = "N, L",
        [RN_KEY_FIELD] = "N, {'type': 'object', 'required': ['file']}",
        [RN_KEY_TABLE] = "V, {'type': 'object', 'required': ['table']}",
        [RN_KEY_GROUP] = "{'type': ['boolean', 'object', 'null']}",
        [RN_KEY_FLAGS] = "C, {'type': 'array', 'items': C}",
        [RN_KEY_MAP] = "{'type': 'object', 'additionalProperties': {'type': ['number', 'string']}}",
        [RN_KEY_DIAGONAL] = "N, L",
        [RN_KEY_WAVENUMBERS] = "{'type': 'array', 'items': L}",
        [RN_KEY_NAMES] = "{'type': 'array', 'items': {'type': 'string'}}",
        [RN_KEY_RANGES] = "{'type': 'object', 'additionalProperties': N}",
        [RN_KEY_PROBES] =
            ("{'type': 'array', 'items': {'type': 'object', 'required': ['name', 'at'], "
             "'properties': {'name': {'type': 'string'}, "
             "'at': {'type': 'array', 'minItems': 2, 'maxItems': 3, 'items': N}}}}")};
    printf("{\"description\": ");
    print_json_string(stdout, key->help);
    printf(", \"anyOf\": [");
    if (key->type == RN_KEY_LIST)
        print_item_schema(key);
    else
        expand_template(key, templates[key->type] ? templates[key->type] : "V");
    if (key->takes_series)
        expand_template(key, ", {'type': 'object', 'required': ['file']}");
    for (int k = 0; key->choices && key->choices[k]; k++)
        if (strcmp(key->choices[k], "on") == 0)
            expand_template(key, ", {'type': 'boolean'}");
    printf("]}");
}

// Prints the keys whose names start with the first `length` characters of `section`.
static void print_section_schema(const RnKeyInfo *keys, int count, const char *section,
                                 size_t length) {
    printf("\"additionalProperties\": false, \"properties\": {");
    for (int k = 0, printed_count = 0; k < count; k++) {
        const char *name = keys[k].name;
        if (strncmp(name, section, length) != 0)
            continue;
        const size_t end = length + strcspn(name + length, ".");
        bool is_duplicate = false;
        for (int earlier = 0; earlier < k; earlier++)
            is_duplicate = is_duplicate || strncmp(keys[earlier].name, name, end + 1) == 0;
        if (is_duplicate)
            continue;
        printf("%s\n\"%.*s\": ", printed_count++ ? "," : "", (int)(end - length), name + length);
        if (!name[end]) {
            print_key_schema(&keys[k]);
            continue;
        }
        printf("{\"type\": %s, ",
               keys[k].type == RN_KEY_BOUNDARY ? "[\"object\", \"string\"]" : "\"object\"");
        print_section_schema(keys, count, name, end + 1);
        printf("}");
    }
    printf("}");
}

RnStatus execute_keys(RnContext *, const Options *options) {
    RnKeyInfo keys[MAX_KEY_COUNT];
    int count = 0;
    while (count < MAX_KEY_COUNT && rn_key_at(count, &keys[count]) == RN_OK)
        count++;
    if (!options->json) {
        print_reference_page(keys, count);
        return RN_OK;
    }
    printf("{\"$schema\": \"https://json-schema.org/draft/2020-12/schema\", \"title\": \"Runnel "
           "scene\",\n"
           "\"type\": \"object\", \"required\": [\"model\"], \"allOf\": [");
    // The shared keys come first. Each model's keys are moved directly behind them in turn.
    int shared_count = 0;
    while (shared_count < count && !keys[shared_count].model)
        shared_count++;
    for (int first = shared_count, last; first < count; first = last) {
        const char *model = keys[first].model;
        for (last = first; last < count && keys[last].model == model; last++)
            keys[shared_count + last - first] = keys[last];
        printf("%s\n{\"if\": {\"properties\": {\"model\": {\"const\": \"%s\"}}}, \"then\": {",
               first > shared_count ? "," : "", model);
        print_section_schema(keys, shared_count + last - first, "", 0);
        printf("}}");
    }
    printf("]}\n");
    return RN_OK;
}

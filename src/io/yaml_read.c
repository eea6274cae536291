// Parses YAML into the scene tree.
#include <string.h>
#include <strings.h>

#include "io/yaml_read.h"

#include "io/io.h"
#include "io/yaml_node.h"

enum { MAX_ANCHOR_COUNT = 256, MAX_SCALAR_BYTES = 4096, MAX_PATH_LENGTH = 300 };
enum { MAX_DIRECTIVE_COUNT = 16, MAX_TOTAL_TEXT_BYTES = 4 * 1024 * 1024 };

typedef struct YamlReader {
    RnContext *context;
    RnScene *scene;
    yaml_document_t document;
    const char *text; // of `size` bytes
    size_t size;
    const char *origin;
    bool has_line_numbers;
    int visit_count;   // an alias counts each time that it is expanded
    size_t text_bytes; // likewise
    int depth;
    char path[MAX_PATH_LENGTH];
} YamlReader;

static RnPlace get_location(const YamlReader *reader, yaml_mark_t mark) {
    return (RnPlace){reader->origin, reader->has_line_numbers ? (int)mark.line + 1 : 0,
                     (int)mark.column + 1};
}

static RnStatus report_error(const YamlReader *reader, yaml_mark_t mark, const char *problem,
                             const char *detail) {
    const RnPlace location = get_location(reader, mark);
    if (!location.line)
        return RN_FILE_FAIL(reader->context, RN_INVALID, "%s: %s%s", location.source, problem,
                            detail);
    return RN_FILE_FAIL(reader->context, RN_INVALID, "%s:%d:%d: %s%s", location.source,
                        location.line, location.column, problem, detail);
}

// Returns a hint if `line`, the previous line or the first line has an artifact of pasting from a
// web page or another language; otherwise nullptr.
static const char *find_paste_artifact_hint(const char *text, size_t size, size_t line) {
    static const char *const artifacts[][2] = {
        {"\xc2\xa0", "replace the non-breaking space with a space"},
        {"```", "remove the Markdown code fence"},
        {"// ", "a comment starts with #"}};
    for (size_t offset = 0, line_index = 0; offset < size && line_index <= line;
         line_index += text[offset++] == '\n')
        for (int k = 0; k < RN_COUNT(artifacts) && (line_index + 1 >= line || line_index == 0); k++)
            if (size - offset >= strlen(artifacts[k][0]) &&
                memcmp(text + offset, artifacts[k][0], strlen(artifacts[k][0])) == 0)
                return artifacts[k][1];
    return nullptr;
}

static RnStatus report_syntax_error(const YamlReader *reader, const yaml_parser_t *parser) {
    yaml_mark_t mark = parser->problem_mark;
    const char *hint = find_paste_artifact_hint(reader->text, reader->size, mark.line);
    char detail[200] = "";
    if (parser->error == YAML_READER_ERROR) { // which reports a byte offset instead of a line
        for (size_t k = 0; k < parser->problem_offset && k < reader->size; k++)
            mark = reader->text[k] == '\n'
                       ? (yaml_mark_t){.line = mark.line + 1}
                       : (yaml_mark_t){.line = mark.line, .column = mark.column + 1};
        snprintf(detail, sizeof detail, " (expected UTF-8 text)");
    } else if (parser->buffer.pointer && *parser->buffer.pointer == '\t') {
        snprintf(detail, sizeof detail, " (YAML is indented with spaces, not tabs)");
    } else if (hint) {
        snprintf(detail, sizeof detail, " (%s)", hint);
    } else if (parser->context) {
        snprintf(detail, sizeof detail, " %s from line %zu", parser->context,
                 parser->context_mark.line + 1);
    }
    return report_error(reader, mark, parser->problem ? parser->problem : "out of memory", detail);
}

// libyaml's time is quadratic in the directive count, the nesting depth and the anchor count. One
// pass over the tokens and one over the events therefore enforce the limits before the document is
// loaded.
static RnStatus check_directives(YamlReader *reader, yaml_parser_t *parser) {
    yaml_token_t token;
    for (int directive_count = 0; parser->flow_level <= RN_MAX_SCENE_DEPTH &&
                                  yaml_parser_scan(parser, &token) &&
                                  token.type != YAML_NO_TOKEN;) {
        const yaml_mark_t mark = token.start_mark;
        directive_count += token.type == YAML_TAG_DIRECTIVE_TOKEN;
        yaml_token_delete(&token);
        if (directive_count > MAX_DIRECTIVE_COUNT)
            return report_error(reader, mark, "too many directives", "; the limit is 16");
    }
    return RN_OK; // the next pass reports any syntax error
}

static RnStatus check_limits(YamlReader *reader, yaml_parser_t *parser) {
    int depth = 0, anchor_count = 0, root_count = 0;
    for (yaml_event_type_t type = YAML_NO_EVENT; type != YAML_STREAM_END_EVENT;) {
        yaml_event_t event;
        if (!yaml_parser_parse(parser, &event))
            return report_syntax_error(reader, parser);
        type = event.type;
        const yaml_mark_t mark = event.start_mark;
        const bool starts_collection =
            type == YAML_MAPPING_START_EVENT || type == YAML_SEQUENCE_START_EVENT;
        root_count += depth == 0 && (starts_collection ||
                                     (type == YAML_SCALAR_EVENT && event.data.scalar.length));
        depth +=
            starts_collection - (type == YAML_MAPPING_END_EVENT || type == YAML_SEQUENCE_END_EVENT);
        anchor_count +=
            (starts_collection || type == YAML_SCALAR_EVENT) &&
            event.data.scalar.anchor; // `anchor` has the same offset in all three events
        yaml_event_delete(&event);
        if (depth > RN_MAX_SCENE_DEPTH)
            return report_error(reader, mark, "values are nested too deeply",
                                "; the limit is 16 levels");
        if (anchor_count > MAX_ANCHOR_COUNT)
            return report_error(reader, mark, "too many anchors", "; the limit is 256");
        if (root_count > 1)
            return report_error(reader, mark, "a second YAML document starts here",
                                "; expected one");
    }
    return RN_OK;
}

static bool is_null(const yaml_node_t *node) {
    const char *text = rn_get_yaml_text(node);
    return node->type == YAML_SCALAR_NODE && node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
           (!*text || strcmp(text, "~") == 0 || strcasecmp(text, "null") == 0);
}

// How a value is attached to its parent.
typedef enum Role { LIST_ITEM, OWN_KEY, MERGED_KEY } Role;

static RnStatus visit_node(YamlReader *reader, const yaml_node_t *node, yaml_mark_t mark,
                           bool in_list);

static RnStatus count_visit(YamlReader *reader, yaml_mark_t mark) {
    if (reader->depth > RN_MAX_SCENE_DEPTH)
        return report_error(reader, mark, "values are nested too deeply",
                            "; the limit is 16 levels, with aliases expanded");
    if (++reader->visit_count >= RN_MAX_SCENE_VALUES) // the root counts too
        return report_error(reader, mark, "too many values",
                            "; the limit is 50000, with aliases expanded");
    return RN_OK;
}

static RnStatus visit_child(YamlReader *reader, const char *part, const yaml_node_t *node,
                            yaml_mark_t mark, Role role) {
    const size_t length = strlen(reader->path);
    snprintf(reader->path + length, sizeof reader->path - length, "%s%s", length ? "." : "", part);
    reader->depth++;
    RnStatus status = count_visit(reader, mark);
    if (status == RN_OK && (role == LIST_ITEM || !rn_scene_find(reader->scene, reader->path)))
        status = visit_node(reader, node, mark, role == LIST_ITEM);
    else if (status == RN_OK && role == OWN_KEY)
        status = report_error(reader, mark, "duplicate key: ", reader->path);
    reader->depth--;
    reader->path[length] = 0;
    return status;
}

static RnStatus visit_items(YamlReader *reader, const yaml_node_t *list) {
    for (int k = 0; k < rn_count_yaml_items(list); k++) {
        const yaml_node_t *item = rn_get_yaml_item(&reader->document, list, k);
        char index[24];
        snprintf(index, sizeof index, "%d", k);
        RN_TRY(visit_child(reader, index, item, item->start_mark, LIST_ITEM));
    }
    return RN_OK;
}

static RnStatus visit_pairs(YamlReader *reader, const yaml_node_t *map, Role role);

// The merge key `<<` takes a map, or a list of maps in which earlier ones have precedence.
static RnStatus merge_mappings(YamlReader *reader, const yaml_node_t *node, yaml_mark_t mark) {
    if (node->type == YAML_SCALAR_NODE)
        return report_error(reader, mark, "\"<<\" requires the alias of a map, such as *post", "");
    reader->depth++;
    RnStatus status = count_visit(reader, mark);
    if (status == RN_OK && node->type == YAML_MAPPING_NODE)
        status = visit_pairs(reader, node, MERGED_KEY);
    for (int k = 0; status == RN_OK && k < rn_count_yaml_items(node); k++)
        status = merge_mappings(reader, rn_get_yaml_item(&reader->document, node, k), mark);
    reader->depth--;
    return status;
}

// Explicit keys are visited first, so that they override merged ones.
static RnStatus visit_pairs(YamlReader *reader, const yaml_node_t *map, Role role) {
    bool has_null = false;
    for (int merging = 0; merging < 2; merging++) {
        for (const yaml_node_pair_t *pair = map->data.mapping.pairs.start;
             pair < map->data.mapping.pairs.top; pair++) {
            const yaml_node_t *key = yaml_document_get_node(&reader->document, pair->key),
                              *value = yaml_document_get_node(&reader->document, pair->value);
            const char *name = rn_get_yaml_text(key);
            const bool is_merge_key = strcmp(name, "<<") == 0;
            if (!*name)
                return report_error(reader, key->start_mark, "a key must be a non-empty scalar",
                                    "");
            if (merging && has_null && is_merge_key)
                return report_error(reader, key->start_mark, "null cannot remove a merged key",
                                    "; write the map without \"<<\"");
            has_null |= is_null(value);
            if (merging != is_merge_key)
                continue;
            RN_TRY(merging ? merge_mappings(reader, value, key->start_mark)
                           : visit_child(reader, name, value, key->start_mark, role));
        }
    }
    return RN_OK;
}

static RnStatus visit_node(YamlReader *reader, const yaml_node_t *node, yaml_mark_t mark,
                           bool in_list) {
    const RnPlace location = get_location(reader, mark);
    if (node->type != YAML_SCALAR_NODE) {
        const bool is_map = node->type == YAML_MAPPING_NODE;
        RN_TRY(rn_scene_put(reader->scene, reader->path, is_map ? RN_NODE_MAP : RN_NODE_LIST,
                            nullptr, &location));
        return is_map ? visit_pairs(reader, node, OWN_KEY) : visit_items(reader, node);
    }
    if (strlen(rn_get_yaml_text(node)) != node->data.scalar.length)
        return report_error(reader, mark, "a value must not contain the character U+0000", "");
    if (node->data.scalar.length > MAX_SCALAR_BYTES)
        return report_error(reader, mark, "the value is too long", "; the limit is 4096 bytes");
    if ((reader->text_bytes += node->data.scalar.length) > MAX_TOTAL_TEXT_BYTES)
        return report_error(reader, mark, "too much text",
                            "; the limit is 4 MiB, with aliases expanded");
    const RnNodeKind kind = is_null(node) && !in_list ? RN_NODE_NOTHING : RN_NODE_TEXT;
    return rn_scene_put(reader->scene, reader->path, kind, rn_get_yaml_text(node), &location);
}

// Compatibility with scenes saved by version 0.1.0, which have every default and no null. It wrote
// a section that was enabled by an empty string without the quotes, and the checkpoint contains
// that section's fields.
static void quote_saved_sections(yaml_document_t *document, const yaml_node_t *root) {
    static const char *const sections[] = {"foam", "material"};
    const yaml_node_t *output = rn_find_yaml_value(document, root, "output");
    if (!rn_find_yaml_value(document, root, "version") ||
        !rn_find_yaml_value(document, output, "exposure") ||
        !rn_find_yaml_value(document, output, "colour_bar"))
        return;
    for (int k = 0; k < RN_COUNT(sections); k++) {
        yaml_node_t *value = rn_find_yaml_value(document, root, sections[k]);
        if (value && value->type == YAML_SCALAR_NODE && !*rn_get_yaml_text(value))
            value->data.scalar.style = YAML_DOUBLE_QUOTED_SCALAR_STYLE;
    }
}

static RnStatus load_document(YamlReader *reader, yaml_parser_t *parser) {
    if (!yaml_parser_load(parser, &reader->document))
        return report_syntax_error(reader, parser);
    const yaml_node_t *root = yaml_document_get_root_node(&reader->document);
    quote_saved_sections(&reader->document, root);
    const RnStatus status =
        root ? visit_node(reader, root, root->start_mark, false)
             : report_error(reader, (yaml_mark_t){0}, "the document is empty", "");
    yaml_document_delete(&reader->document);
    return status;
}

// The code unit of an escape such as \ud83c, or 0.
static unsigned parse_utf16_escape(const char *text) {
    char digits[5] = "";
    memcpy(digits, text + 2, 4);
    return text[0] == '\\' && text[1] == 'u' && strspn(digits, "0123456789abcdefABCDEF") == 4
               ? (unsigned)strtoul(digits, nullptr, 16)
               : 0;
}

// JSON escapes a character above U+FFFF as a surrogate pair, which libyaml rejects. This replaces
// each pair with YAML's \U escape, and returns the new size.
static size_t join_surrogate_pairs(const char *text, size_t size, char *output) {
    enum { ESCAPE_LENGTH = 6, PAIR_LENGTH = 12 };
    size_t used = 0;
    for (size_t k = 0; k < size;) {
        const unsigned high = size - k >= PAIR_LENGTH ? parse_utf16_escape(text + k) : 0;
        const unsigned low = high ? parse_utf16_escape(text + k + ESCAPE_LENGTH) : 0;
        if ((high & 0xfc00) == 0xd800 && (low & 0xfc00) == 0xdc00) {
            used += (size_t)snprintf(output + used, PAIR_LENGTH, "\\U%08x",
                                     0x10000 + ((high & 0x3ff) << 10) + (low & 0x3ff));
            k += PAIR_LENGTH;
            continue;
        }
        if (text[k] == '\\' && k + 1 < size) // which may escape another backslash
            output[used++] = text[k++];
        output[used++] = text[k++];
    }
    return used;
}

RnStatus rn_read_yaml(RnContext *context, RnScene *scene, const char *key, const char *text,
                      size_t size, const char *origin) {
    char *joined = malloc(size + 1);
    if (!joined)
        return RN_OUT_OF_MEMORY(context, origin);
    YamlReader reader = {.context = context,
                         .scene = scene,
                         .text = joined,
                         .size = join_surrogate_pairs(text, size, joined),
                         .origin = origin,
                         .has_line_numbers = !*key};
    snprintf(reader.path, sizeof reader.path, "%s", key);
    RnStatus status = RN_OK;
    typeof(&load_document) const passes[] = {check_directives, check_limits, load_document};
    for (int pass = 0; pass < RN_COUNT(passes) && status == RN_OK; pass++) {
        yaml_parser_t parser;
        if (!yaml_parser_initialize(&parser)) {
            status = RN_OUT_OF_MEMORY(context, origin);
            break;
        }
        yaml_parser_set_input_string(&parser, (const unsigned char *)joined, reader.size);
        status = passes[pass](&reader, &parser);
        yaml_parser_delete(&parser);
    }
    free(joined);
    return status;
}

// The text is parsed into a scratch scene first, so that an error leaves `scene` unchanged.
RnStatus rn_scene_set_yaml(RnContext *context, RnScene *scene, const char *key, const char *yaml,
                           const char *origin) {
    RN_REQUIRE_ARGUMENT(context, scene);
    RN_REQUIRE_ARGUMENT(context, key);
    RN_REQUIRE_ARGUMENT(context, yaml);
    RN_REQUIRE_ARGUMENT(context, origin);

    RnScene *scratch_scene;
    RN_TRY(rn_scene_create(context, &scratch_scene));
    const RnStatus status = rn_read_yaml(context, scratch_scene, key, yaml, strlen(yaml), origin);
    rn_scene_destroy(scratch_scene);
    return status == RN_OK ? rn_read_yaml(context, scene, key, yaml, strlen(yaml), origin) : status;
}

#include "io/assimp/ply.h"

enum { MAX_PROPERTY_COUNT = 64, MAX_ELEMENT_COUNT = 16 };

typedef struct Property {
    size_t length_bytes, bytes; // the first is 0 unless it is a list
    int axis;                   // of a vertex's coordinate, or -1
} Property;

typedef struct Element {
    unsigned long long count;
    bool is_vertex;
    int property_count;
    Property properties[MAX_PROPERTY_COUNT];
} Element;

typedef struct PlyParser {
    RnBytes remaining;
    bool is_text, is_big_endian;
    RnPlyVisitor *visit;
    void *user;
} PlyParser;

static size_t get_type_size(const char *type) {
    if (strstr(type, "char") || strstr(type, "8"))
        return 1;
    if (strstr(type, "short") || strstr(type, "16"))
        return 2;
    return strstr(type, "double") || strstr(type, "64") ? 8 : 4;
}

// Returns the number of elements, or 0 if the header is malformed.
static int read_header(PlyParser *parser, Element *elements) {
    RnBytes *remaining = &parser->remaining;
    int count = 0;
    while (remaining->size && strncmp(remaining->bytes, "end_header", 10) != 0) {
        char line[256], words[4][32] = {""};
        const size_t length = strcspn(remaining->bytes, "\r\n");
        snprintf(line, sizeof line, "%.*s", (int)(length < sizeof line ? length : sizeof line),
                 remaining->bytes);
        sscanf(line, "%31s %31s %31s %31s", words[0], words[1], words[2], words[3]);
        rn_skip_bytes(remaining, length + (length < remaining->size));
        rn_skip_bytes(remaining, strspn(remaining->bytes, " \t\r\n"));
        if (strcmp(words[0], "format") == 0) {
            parser->is_text = strcmp(words[1], "ascii") == 0;
            parser->is_big_endian = strstr(words[1], "big");
        }
        if (strcmp(words[0], "element") == 0 && count < MAX_ELEMENT_COUNT)
            elements[count++] = (Element){strtoull(words[2], nullptr, 10),
                                          .is_vertex = strcmp(words[1], "vertex") == 0};
        if (strcmp(words[0], "property") != 0)
            continue;
        if (!count || elements[count - 1].property_count == MAX_PROPERTY_COUNT)
            return 0;
        Element *element = &elements[count - 1];
        const bool is_list = strcmp(words[1], "list") == 0;
        const bool is_coordinate =
            element->is_vertex && strlen(words[2]) == 1 && strchr("xyz", *words[2]);
        element->properties[element->property_count++] =
            (Property){is_list ? get_type_size(words[2]) : 0, get_type_size(words[is_list ? 3 : 1]),
                       is_coordinate ? *words[2] - 'x' : -1};
    }
    const char *end = memchr(remaining->bytes, '\n', remaining->size);
    if (end)
        rn_skip_bytes(remaining, (size_t)(end + 1 - remaining->bytes));
    return end ? count : 0;
}

static bool walk_binary_item(PlyParser *parser, const Element *element) {
    RnBytes *remaining = &parser->remaining;
    for (int k = 0; k < element->property_count; k++) {
        const Property *property = &element->properties[k];
        const size_t prefix = property->length_bytes;
        if (prefix > remaining->size)
            return false;
        const size_t length =
            prefix ? rn_load_unsigned(remaining->bytes, prefix, parser->is_big_endian) : 1;
        if (length > remaining->size || prefix + length * property->bytes > remaining->size)
            return false;
        if (parser->visit && property->axis >= 0)
            parser->visit(parser->user, property->axis, remaining->bytes, property->bytes,
                          parser->is_big_endian);
        rn_skip_bytes(remaining, prefix + length * property->bytes);
    }
    return element->property_count > 0;
}

static char *skip_word(char *word) {
    word += strcspn(word, " \t\r\n");
    return word + strspn(word, " \t");
}

// assimp would pad a short line with zeros, and spend minutes on a list with a corrupt length.
static bool walk_text_item(PlyParser *parser, const Element *element) {
    RnBytes *remaining = &parser->remaining;
    rn_skip_bytes(remaining, strspn(remaining->bytes, " \t\r\n"));
    char *word = remaining->bytes;
    rn_skip_bytes(remaining, strcspn(word, "\r\n"));
    const char *end = remaining->bytes;
    for (int k = 0; k < element->property_count; k++) {
        const Property *property = &element->properties[k];
        if (parser->visit && property->axis >= 0 && word < end)
            parser->visit(parser->user, property->axis, word, 0, false);
        const unsigned long item_count =
            property->length_bytes && word < end ? strtoul(word, nullptr, 10) : 0;
        for (unsigned long n = 0; n <= item_count; n++) {
            if (word >= end)
                return false;
            word = skip_word(word);
        }
    }
    return element->property_count > 0;
}

bool rn_walk_ply(RnBytes content, RnPlyVisitor *visit, void *user) {
    PlyParser parser = {content, .visit = visit, .user = user};
    Element elements[MAX_ELEMENT_COUNT];
    const int count = read_header(&parser, elements);
    for (int k = 0; k < count; k++)
        for (unsigned long long item = 0; item < elements[k].count; item++)
            if (!(parser.is_text ? walk_text_item : walk_binary_item)(&parser, &elements[k]))
                return false;
    return count > 0;
}

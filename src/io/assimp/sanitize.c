#include "io/assimp/preprocess.h"

#include <stdlib.h>
#include <string.h>

#include "io/assimp/ply.h"

enum { STL_HEADER_BYTES = 84, STL_RECORD_BYTES = 50 };

static void skip_leading_whitespace(RnBytes *content) {
    rn_skip_bytes(content, rn_measure_byte_order_mark(content->bytes));
    rn_skip_bytes(content, strspn(content->bytes, " \t\r\n"));
}

// A binary file's header may start with "solid" too, but its count or its records have a zero byte.
static bool sanitize_stl(RnBytes *content) {
    if (strlen(content->bytes) < content->size) {
        const size_t count =
            content->size < STL_HEADER_BYTES
                ? 0
                : rn_load_unsigned(content->bytes + STL_HEADER_BYTES - 4, 4, false);
        const size_t size = STL_HEADER_BYTES + STL_RECORD_BYTES * count;
        if (count && size <= content->size &&
            content->size < size + STL_RECORD_BYTES * count / 100 + 1024) {
            content->size = size; // some exporters append padding
            return true;
        }
        if (strlen(content->bytes) < STL_HEADER_BYTES)
            return false;
    }
    skip_leading_whitespace(content);
    char *text = content->bytes;
    for (size_t k = 0; k < content->size; k++)
        text[k] = (char)(text[k] >= 'A' && text[k] <= 'Z' ? text[k] + 'a' - 'A' : text[k]);
    const char *tail = text + (content->size > 1024 ? content->size - 1024 : 0);
    return strstr(tail, "endsolid") || strstr(tail, "end solid");
}

// assimp treats a line feed at the start of the binary data as part of a CR LF, and drops it. So
// the header is made to end with CR LF, and the data shifts by one byte over the null terminator.
static void end_header_with_cr_lf(RnBytes *content) {
    char *end = strstr(content->bytes, "\nend_header");
    end = end ? strchr(end + 1, '\n') : nullptr;
    if (!end || end[-1] == '\r')
        return;
    memmove(end + 1, end, (size_t)(content->bytes + content->size++ - end));
    *end = '\r';
}

// assimp requires a line feed after every line of a text file. The last overwrites the null
// terminator.
static bool sanitize_ply(RnBytes *content) {
    char *text = content->bytes;
    const bool is_text = strstr(text, "format ascii") != nullptr;
    for (char *end = text; is_text && (end = strchr(end, '\r')); end++)
        *end = end[1] == '\n' ? '\r' : '\n';
    if (!rn_walk_ply(*content, nullptr, nullptr))
        return false;
    if (is_text)
        text[content->size++] = '\n';
    else
        end_header_with_cr_lf(content);
    return true;
}

RnStatus rn_sanitize_mesh_file(RnContext *context, const char *path, RnBytes *content) {
    const bool is_stl = rn_has_extension(path, ".stl");
    if (!is_stl)
        skip_leading_whitespace(content);
    if (is_stl                           ? sanitize_stl(content)
        : rn_has_extension(path, ".ply") ? sanitize_ply(content)
                                         : content->size > 0)
        return RN_OK;
    return RN_FILE_FAIL(context, RN_INVALID,
                        "%s is truncated or corrupt: its data does not match its header", path);
}

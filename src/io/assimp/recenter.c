// assimp rounds coordinates to f32, whose spacing is 0.5 m at a northing of 5,000 km. So a distant
// mesh is translated to the origin, in the file's own precision, before assimp reads it.
#include "io/assimp/ply.h"
#include "io/assimp/preprocess.h"

#include "core/text.h"

typedef struct Rewriter {
    const double *origin;
    bool is_moved[3];
    const char *copied_end; // of the input
    FILE *output;
} Rewriter;

static double subtract_origin(Rewriter *rewriter, int axis, double value) {
    rewriter->is_moved[axis] = true;
    return value - rewriter->origin[axis];
}

static void rewrite_text(Rewriter *rewriter, int axis, const char *word) {
    char text[80];
    double value;
    const size_t length = strcspn(word, " \t\r\n");
    snprintf(text, sizeof text, "%.*s", (int)(length < sizeof text ? length : sizeof text), word);
    if (!rn_parse_number(text, &value))
        return;
    fwrite(rewriter->copied_end, 1, (size_t)(word - rewriter->copied_end), rewriter->output);
    fputs(rn_format_number(subtract_origin(rewriter, axis, value), 9).text, rewriter->output);
    rewriter->copied_end = word + length;
}

static void rewrite_ply_coordinate(void *rewriter, int axis, char *value, size_t byte_count,
                                   bool is_big_endian) {
    if (!byte_count)
        rewrite_text(rewriter, axis, value);
    if (byte_count != sizeof(double))
        return;
    union {
        uint64_t bits;
        double number;
    } coordinate = {rn_load_unsigned(value, byte_count, is_big_endian)};
    coordinate.number = subtract_origin(rewriter, axis, coordinate.number);
    coordinate.bits = is_big_endian ? __builtin_bswap64(coordinate.bits) : coordinate.bits;
    memcpy(value, &coordinate, sizeof coordinate);
}

// STL has "vertex x y z" anywhere, and OBJ "v x y z" at the start of a line.
static void rewrite_vertices(Rewriter *rewriter, const char *text, bool is_stl) {
    const char *keyword = is_stl ? "vertex" : "v", *separators = is_stl ? " \t\r\n" : "\r\n";
    const char *padding = is_stl ? " \t\r\n" : " \t";
    for (; *(text += strspn(text, " \t\r\n")); text += strcspn(text, separators)) {
        if (strcspn(text, " \t\r\n") != strlen(keyword) ||
            strncmp(text, keyword, strlen(keyword)) != 0)
            continue;
        for (int axis = 0; axis < 3; axis++) {
            text += strcspn(text, " \t\r\n");
            text += strspn(text, padding);
            rewrite_text(rewriter, axis, text);
        }
    }
}

RnStatus rn_recenter_mesh_file(RnContext *context, const char *path, RnBytes content,
                               double origin[3], RnBytes *result) {
    Rewriter rewriter = {origin, .copied_end = content.bytes,
                         .output = open_memstream(&result->bytes, &result->size)};
    if (!rewriter.output)
        return RN_OUT_OF_MEMORY(context, path);
    const bool is_stl = rn_has_extension(path, ".stl");
    if (rn_has_extension(path, ".ply"))
        rn_walk_ply(content, rewrite_ply_coordinate, &rewriter);
    else if (!memchr(content.bytes, 0, content.size)) // otherwise it is a binary STL file
        rewrite_vertices(&rewriter, content.bytes, is_stl);
    fwrite(rewriter.copied_end, 1, (size_t)(content.bytes + content.size - rewriter.copied_end),
           rewriter.output);
    for (int axis = 0; axis < 3; axis++)
        origin[axis] = rewriter.is_moved[axis] ? origin[axis] : 0;
    const bool failed = ferror(rewriter.output);
    return fclose(rewriter.output) != 0 || failed ? RN_OUT_OF_MEMORY(context, path) : RN_OK;
}

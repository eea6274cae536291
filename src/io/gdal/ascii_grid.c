// ESRI ASCII grids. GDAL reads any word as 0 and ignores extra values, so the text is validated
// here. GDAL receives an in-memory copy without the titles, indentation and byte-order mark that it
// would misparse.
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "io/gdal/dataset.h"
#include "io/rows.h"

#define MEMORY_FILE_STEM "/vsimem/runnel/grid"

constexpr size_t MAX_FILE_BYTES = (size_t)4095 << 20;
static const char *const memory_paths[] = {MEMORY_FILE_STEM ".asc", MEMORY_FILE_STEM ".prj",
                                           MEMORY_FILE_STEM ".asc.aux.xml"};

static bool starts_with_key(const char *text) {
    static const char *const keys[] = {"ncols",    "nrows",  "xll", "yll",
                                       "cellsize", "nodata", "dx",  "dy"};
    for (int k = 0; k < RN_COUNT(keys); k++)
        if (strncasecmp(text, keys[k], strlen(keys[k])) == 0)
            return true;
    return false;
}

static int get_line_number(const char *text, const char *position) {
    int line = 1;
    for (; text < position; text++)
        line += *text == '\n' || (*text == '\r' && text[1] != '\n');
    return line;
}

// Finds the first header key and the first value. Indentation and comments between them are
// overwritten with carriage returns.
static void find_header(char *text, char **header, char **values) {
    *header = nullptr;
    text += rn_measure_byte_order_mark(text);
    for (*values = text; *text; *values = text += strspn(text, "\r\n")) {
        const size_t indent = strspn(text, " \t"), length = strcspn(text, "\r\n");
        const bool is_key = starts_with_key(text + indent);
        if (*header && !is_key && indent < length && text[indent] != '#')
            return;
        *header = !*header && is_key ? text + indent : *header;
        memset(text, '\r', is_key ? indent : *header ? length : 0);
        text += length;
    }
}

static size_t count_words(const char *text, size_t size) {
    size_t count = size && text[0] > ' ';
    for (size_t k = 1; k < size; k++)
        count += (text[k] > ' ') & (text[k - 1] <= ' ');
    return count;
}

// Finds a lone dash, which some files write for a missing value.
static const char *find_bare_sign(const char *text, size_t size) {
    enum { BLOCK_BYTES = 4096 };
    for (size_t first = 0; first < size; first += BLOCK_BYTES) {
        const size_t end = size - first < BLOCK_BYTES ? size : first + BLOCK_BYTES;
        unsigned char found = 0;
        for (size_t k = first; k < end; k++)
            found |= (text[k] == '-') & (text[k + 1] <= ' ');
        for (size_t k = first; found; k++)
            if (text[k] == '-' && text[k + 1] <= ' ')
                return text + k;
    }
    return nullptr;
}

static const char *find_invalid_value(const char *values, size_t size) {
    for (const char *cursor = values; *(cursor += strspn(cursor, "0123456789.,eE+- \t\r\n\x1a"));
         cursor += 3)
        if (strncasecmp(cursor, "nan", 3) != 0 || cursor[3] > ' ')
            return cursor;
    return find_bare_sign(values, size);
}

static RnStatus check_values(RnGdal *gdal, const char *values, size_t size) {
    const char *invalid = find_invalid_value(values, size);
    if (invalid)
        return RN_INVALID_LINE(gdal, get_line_number(gdal->text, invalid),
                               "\"%.*s\" is not a number",
                               rn_min_int((int)strcspn(invalid, " \t\r\n"), 20), invalid);
    const size_t column_count = (size_t)rn_libgdal.GDALGetRasterXSize(gdal->dataset);
    const size_t row_count = (size_t)rn_libgdal.GDALGetRasterYSize(gdal->dataset);
    const size_t count = count_words(values, size);
    if (count != column_count * row_count)
        return RN_INVALID_FILE(gdal, " has %zu values, but ncols %zu and nrows %zu require %zu",
                               count, column_count, row_count, column_count * row_count);
    if (row_count != column_count && row_count > 10 &&
        count_words(values, strcspn(values, "\r\n")) == row_count)
        return RN_INVALID_FILE(
            gdal, " has rows of %zu values, expected %zu; ncols and nrows may be swapped",
            row_count, column_count);
    return RN_OK;
}

static void copy_sidecars(const RnGdal *gdal) {
    char name[PATH_MAX + 16];
    const int stem_length = (int)(strrchr(gdal->path, '.') - gdal->path);
    for (int k = 0; k < 2; k++) {
        snprintf(name, sizeof name, "%.*s.%s", stem_length, gdal->path, k ? "prj" : "PRJ");
        rn_libgdal.CPLCopyFile(memory_paths[1], name);
    }
    snprintf(name, sizeof name, "%s.aux.xml", gdal->path);
    rn_libgdal.CPLCopyFile(memory_paths[2], name);
}

RnStatus rn_gdal_open_ascii_grid(RnGdal *gdal) {
    RnBytes content;
    RN_TRY(rn_read_text_file(gdal->context, gdal->path, MAX_FILE_BYTES, &content));
    char *header, *values, *end = content.bytes + content.size;
    find_header(gdal->text = content.bytes, &header, &values);
    if (!header && strcasestr(content.bytes, " ncols"))
        return RN_INVALID_FILE(gdal,
                               " is not an ESRI grid: its header has each value before its key, as "
                               "GeoClaw's does; write \"ncols 7\", \"xllcenter -125\" and so on");
    if (header) {
        rn_libgdal.VSIFCloseL(rn_libgdal.VSIFileFromMemBuffer(memory_paths[0], (GByte *)header,
                                                              (vsi_l_offset)(end - header), FALSE));
        copy_sidecars(gdal);
        gdal->dataset = rn_libgdal.GDALOpenEx(
            memory_paths[0], GDAL_OF_RASTER, (const char *[]){"AAIGrid", nullptr},
            (const char *[]){"DATATYPE=Float64", nullptr}, nullptr);
    }
    const char *corner = header ? strcasestr(header, "llc") : nullptr; // GDAL would assume zero
    if (!gdal->dataset || !corner)
        return RN_INVALID_FILE(gdal,
                               " is not an ESRI grid, expected the header lines ncols, nrows, "
                               "xllcorner, yllcorner and cellsize, followed by the values");
    return check_values(gdal, values, (size_t)(end - values));
}

void rn_gdal_release_ascii_grid(RnGdal *gdal) {
    for (int k = 0; gdal->text && k < RN_COUNT(memory_paths); k++)
        rn_libgdal.VSIUnlink(memory_paths[k]);
    free(gdal->text);
}

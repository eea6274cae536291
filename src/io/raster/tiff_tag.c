// Tags of a TIFF file or of a PNG's eXIf chunk that neither GDAL nor libpng's simplified interface
// reports.
#include "io/raster/image.h"

enum { TIFF_VERSION = 42, BIG_TIFF_VERSION = 43 };

// Zero past the end of the file.
static uint64_t read_integer(FILE *file, uint64_t position, size_t byte_count, bool is_big_endian) {
    uint8_t bytes[8];
    if (position > LONG_MAX || fseek(file, (long)position, SEEK_SET) != 0 ||
        fread(bytes, byte_count, 1, file) != 1)
        return 0;
    return rn_load_unsigned(bytes, byte_count, is_big_endian);
}

// In the first directory of the TIFF structure at `start`. An entry is a tag, a type, a count and
// a value.
static int read_tag(FILE *file, uint64_t start, RnTiffTag tag) {
    const bool is_big_endian = read_integer(file, start, 1, true) == 'M';
    const uint64_t version = read_integer(file, start + 2, 2, is_big_endian);
    if (version != TIFF_VERSION && version != BIG_TIFF_VERSION)
        return 0;
    const size_t offset_size = version == TIFF_VERSION ? 4 : 8,
                 count_size = version == TIFF_VERSION ? 2 : 8;
    const uint64_t directory =
        start + read_integer(file, start + offset_size, offset_size, is_big_endian);
    const uint64_t entry_count = read_integer(file, directory, count_size, is_big_endian);
    for (uint64_t k = 0; k < entry_count && k <= UINT16_MAX; k++) {
        const uint64_t entry = directory + count_size + k * (4 + 2 * offset_size);
        if (read_integer(file, entry, 2, is_big_endian) == tag)
            return (int)read_integer(file, entry + 4 + offset_size, 2, is_big_endian);
    }
    return 0;
}

// A chunk is a length, a type, its data and a checksum. Only an eXIf before the pixels counts.
static int read_png_tag(FILE *file, RnTiffTag tag) {
    enum { EXIF = 0x65584966, IDAT = 0x49444154 };
    for (uint64_t chunk = 8;; chunk += 12 + read_integer(file, chunk, 4, true)) {
        const uint64_t type = read_integer(file, chunk + 4, 4, true);
        if (type == EXIF || type == IDAT || !type)
            return type == EXIF ? read_tag(file, chunk + 8, tag) : 0;
    }
}

int rn_read_tiff_tag(const char *path, RnTiffTag tag) {
    FILE *file = fopen(path, "rb");
    if (!file)
        return 0;
    const bool is_png = read_integer(file, 0, 4, true) == 0x89504e47; // \x89PNG
    const int value = is_png ? read_png_tag(file, tag) : read_tag(file, 0, tag);
    fclose(file);
    return value;
}

// A key table describes a definition struct: it supplies the defaults, validates the struct, and
// lets a scene fill it.
#pragma once

#include "core/context.h"
#include "runnel/flow.h"
#include "runnel/scene.h"

typedef struct RnKeys RnKeys;

// A field that a run saves as a GeoTIFF by default, if its terrain is georeferenced.
typedef struct RnDefaultMap {
    const char *field;
    const char *enabling_key; // without which the field does not exist; or nullptr
} RnDefaultMap;

// How a scene reads a file for a field, or for the shapes of a list.
typedef struct RnFileInput {
    RnFileUse use;
    const char *cells_key; // of the grid to which it is resampled; nullptr for "domain.cells"
    double nodata_fill;    // see RnFileRequest.gap_value
    bool is_elevation, finds_crossings;

    // For RN_USE_TERRAIN.
    size_t nodata_mask_offset; // of the definition's pointer to the mask
    size_t pixels_offset;      // of the definition's RnElevationGrid, for pixels finer than cells
    const char *pixels_key;    // a boolean, true by default, that keeps those pixels
    const RnDefaultMap *default_maps; // ends with a null `field`
} RnFileInput;

// What a list's items take from the features of a vector file.
typedef enum RnGeometryUse {
    RN_GEOMETRY_NONE,
    RN_GEOMETRY_AREA, // the RnShape of RN_SHAPE_KEYS
    RN_GEOMETRY_LINE, // the member "points", or else "inlet" and "outlet"
} RnGeometryUse;

enum { RN_MAX_FEATURES = 1 << 22 }; // a limit for lists that vector files fill

typedef struct RnKey {
    // Count 0 means 1; an absent key without a default is 0, or NaN for a field or table.
    RnKeyInfo info;
    size_t offset;
    const RnKeys *members; // of a boundary, a group or a list's items
    size_t item_size;
    // Without it, a field takes only a .npy array, and a list uses that of its member "file".
    const RnFileInput *input;
    size_t presence_flag; // 1 + the offset of a bool that is set if a scene has the key; 0 if none
    bool absent_is_nan;   // for a number without a default, for which 0 is valid
    RnGeometryUse geometry;
    // Unless they are 0, an array or a raster fills the RnFieldValue at `field_offset` instead of
    // the member at `offset`, and a series of rasters fills the RnRainSeries at `series_offset`.
    size_t field_offset, series_offset;
    // Unless it is 0, a table given for these numbers fills the RnTables at `table_offset` instead.
    size_t table_offset;
    const char *argument_name, *argument_unit; // of a curve's first column
} RnKey;

struct RnKeys {
    const RnKey *keys;
    int count;
};

// The layout of every list in a definition.
typedef struct RnList {
    const void *items;
    int count;
} RnList;

extern const char *const rn_shape_names[], *const rn_side_keys[];

// Ranges for the tables. The bounds keep squares and products inside f32.
#define RN_RANGE(from, to) .low = (from), .high = (to)
#define RN_ANY RN_RANGE(-1e15, 1e15)
#define RN_NOT_NEGATIVE RN_RANGE(0, 1e15)
#define RN_POSITIVE RN_RANGE(0, 1e15), .above_low = true

#define RN_INPUT(...) .input = (&(const RnFileInput){.use = __VA_ARGS__})

// Keys shared by the 2D models.
// clang-format off
#define RN_ORIGIN_KEY(at)                                                                          \
    {{"domain.origin", .count = 2, .fallback = "0", RN_ANY, .unit = "m",                           \
      .help = "The low corner."}, .offset = (at)}
#define RN_STEP_KEY(at)                                                                            \
    {{"time.step", RN_RANGE(1e-15, 1e15), .unit = "s",                                             \
      .help = "A fixed step. Without it the solver picks stable steps."}, .offset = (at)}
#define RN_SHAPE_KEYS(at)                                                                          \
    {{"shape", .type = RN_KEY_CHOICE, .required = true, .choices = rn_shape_names},                \
     .offset = (at) + offsetof(RnShape, type)},                                                    \
    {{"center", .count = 2, RN_ANY}, .offset = (at) + offsetof(RnShape, center)},                  \
    {{"radius", RN_POSITIVE}, .offset = (at) + offsetof(RnShape, radius)},                         \
    {{"min", .count = 2, RN_ANY}, .offset = (at) + offsetof(RnShape, min)},                        \
    {{"max", .count = 2, RN_ANY}, .offset = (at) + offsetof(RnShape, max)},                        \
    {{"points", .type = RN_KEY_POINTS, RN_ANY}, .offset = (at) + offsetof(RnShape, points)},       \
    {{"file", .type = RN_KEY_FIELD, RN_ANY}, .offset = (at) + offsetof(RnShape, mask),         \
     RN_INPUT(RN_USE_SHAPE)}
// clang-format on

#define RN_KEYS(table) (&(const RnKeys){table, RN_COUNT(table)})

static inline int rn_count_key_components(const RnKey *key) {
    return key->info.count ? key->info.count : 1;
}

// Whether a file of this use is delimited text.
static inline bool rn_is_table_use(RnFileUse use) {
    return use == RN_USE_TABLE || use == RN_USE_CURVE || use == RN_USE_LOOKUP;
}

// Parses one number, boolean, choice or seed into component `index` of the key's member.
[[nodiscard]] RnStatus rn_key_read(RnContext *context, const RnKey *key, const char *text,
                                   void *def, int index);

[[nodiscard]] RnStatus rn_key_check_number(RnContext *context, const RnKeyInfo *key, double value);

void rn_keys_set_defaults(RnKeys keys, void *def);
[[nodiscard]] RnStatus rn_keys_check(RnContext *context, RnKeys keys, const void *def);

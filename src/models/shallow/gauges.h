// Gauges: named ranges of meters. A step updates each meter on its own, and a read sums them on the
// host, in f64 and in a fixed order.
#pragma once

#include "models/model.h"
#include "models/shallow/face_list_kernels.h"
#include "models/shallow/record_table.h"

// The gauges that are diagnostics. The first holds the volume of the boundaries that only a
// restored checkpoint's scene had.
enum {
    RN_GAUGE_REMOVED_BOUNDARIES,
    RN_GAUGE_FIRST_SIDE, // by RnSide
    RN_GAUGE_NODATA = RN_GAUGE_FIRST_SIDE + 4,
    RN_FIRST_NAMED_GAUGE
};

typedef struct RnGauge {
    const char *name;
    const char *list_key; // with `list_index`, the item that it measures
    int list_index;
    int first_meter, meter_count;
    uint64_t name_hash;
} RnGauge;

typedef struct RnGauges {
    RnRecordTable table;        // of RnGauge
    RnRecordTable links, terms; // see rn_link_gauge
    int boundary_count;         // the first so many gauges measure inflow to the domain
    int meter_count;
    Meters meters;
    const RnGauge **sorted; // by the hash of the name
    float *restored_meters; // between the two stages of a restore
} RnGauges;

static inline const RnGauge *rn_get_gauge(const RnGauges *gauges, int index) {
    return (const RnGauge *)gauges->table.records + index;
}

// gauges.c. These are for planning.
[[nodiscard]] RnStatus rn_begin_gauges(RnShallow *shallow);
[[nodiscard]] RnStatus rn_add_edge_gauge(RnShallow *shallow, int meter_count); // the next unnamed
// A null `name` selects one from the key and the index, such as "culvert_0".
[[nodiscard]] RnStatus rn_add_gauge(RnShallow *shallow, const char *list_key, int index,
                                    const char *name, int meter_count, int *first_meter);
// Declares that the last gauge's water moves between two points without crossing a face.
[[nodiscard]] RnStatus rn_link_gauge(RnShallow *shallow, const double from[2], const double to[2]);
// Makes the last gauge include the linked gauges that cross `line`.
[[nodiscard]] RnStatus rn_include_linked_gauges(RnShallow *shallow, RnPoints line);
[[nodiscard]] RnStatus rn_finish_gauges(RnShallow *shallow); // rejects duplicate names
void rn_release_gauges(RnShallow *shallow);

// Sets the meters' weights, so that a discharge is the mean over the cycle.
void rn_begin_gauge_step(RnShallow *shallow, double dt);

extern const RnGaugeReader rn_shallow_gauge_reader;

// gauge_state.c. A checkpoint's meters are matched by the names of their gauges.
void rn_serialize_gauges(const RnShallow *shallow, RnArchiveWriter *writer);
[[nodiscard]] RnStatus rn_deserialize_gauges(RnShallow *shallow, RnArchiveReader reader);
void rn_upload_restored_meters(RnShallow *shallow);

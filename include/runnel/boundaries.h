// The shallow-water model's boundary lines and cross-sections, and the discharges through them.
#ifndef RUNNEL_BOUNDARIES_H
#define RUNNEL_BOUNDARIES_H

#include "runnel/scene.h"
#include "runnel/values.h"

// A boundary condition along part of the edge of the domain, or of its data. It replaces the
// condition of the side or of the NODATA edge there.
typedef struct RnBoundaryLine {
    const char *name; // NULL selects "boundary_line_INDEX"
    RnPoints points;
    RnBoundary boundary; // of any type but RN_BOUNDARY_PERIODIC
    // m: the line snaps to the edge within this distance. 0 selects 3 cells.
    double snap_distance;
} RnBoundaryLine;

// A polyline through which the discharge is measured. It is clipped to the domain.
typedef struct RnCrossSection {
    const char *name; // NULL selects "cross_section_INDEX"
    RnPoints points;
} RnCrossSection;

typedef struct RnBoundaryLines {
    const RnBoundaryLine *items;
    int count;
} RnBoundaryLines;

typedef struct RnCrossSections {
    const RnCrossSection *items;
    int count;
} RnCrossSections;

// A gauge is a boundary line, a culvert or a cross-section. Its flow is positive into the domain,
// from the inlet to the outlet, or from left to right when looking along the points.
typedef struct RnGaugeReading {
    double discharge; // m3/s: the mean over the last step
    double volume;    // m3 since the start
} RnGaugeReading;

// The gauges in the order above, or none in another model. The names are valid until the
// simulation is reset or destroyed.
RN_API RN_NODISCARD RnStatus rn_get_gauge_names(const RnSim *sim, RnNames *names);

// The blocking and the non-blocking read, like rn_loads and rn_request_loads. `gauge_count` must
// equal the number of names.
RN_API RN_NODISCARD RnStatus rn_read_gauges(RnSim *sim, RnGaugeReading *readings, int gauge_count);
RN_API RN_NODISCARD RnStatus rn_request_gauges(RnSim *sim, RnGaugeReading *readings,
                                               int gauge_count);

#endif

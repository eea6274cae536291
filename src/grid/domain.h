// The extent of a Cartesian grid, and the part of it that this process owns.
#pragma once

// The cells [first, first + cells) along each axis, in global indices.
typedef struct RnCellBox {
    int first[3], cells[3];
} RnCellBox;

// Fields are allocated for `local`, and kernels index it from zero. What a user sees (shapes of
// arrays, coordinates, checkpoints) refers to `global`. In one process the two boxes are equal.
typedef struct RnGridDomain {
    int dimensions;
    RnCellBox global, local;
    double size[3], origin[3]; // of the global box, m
} RnGridDomain;

// A domain that one process owns whole. Entries past `dimensions` are zero.
static inline RnGridDomain rn_make_domain(int dimensions, const int cells[], const double size[],
                                          const double origin[]) {
    RnGridDomain domain = {.dimensions = dimensions};
    for (int axis = 0; axis < dimensions; axis++) {
        domain.global.cells[axis] = cells[axis];
        domain.size[axis] = size[axis];
        domain.origin[axis] = origin[axis];
    }
    domain.local = domain.global;
    return domain;
}

// Converts a position in local cells to a coordinate, in m.
static inline double rn_get_domain_coordinate(const RnGridDomain *domain, int axis, double cells) {
    return domain->origin[axis] +
           domain->size[axis] * (domain->local.first[axis] + cells) / domain->global.cells[axis];
}

// Point and cell queries on 2D shapes, on the host.
#pragma once

#include "core/context.h"
#include "grid/domain.h"
#include "runnel/values.h"

typedef struct RnGrid {
    int nx, ny;
    double origin[2], spacing[2];
} RnGrid;

// The local box of a two-dimensional domain.
static inline RnGrid rn_make_plane_grid(const RnGridDomain *domain) {
    RnGrid grid = {.nx = domain->local.cells[0], .ny = domain->local.cells[1]};
    for (int axis = 0; axis < 2; axis++) {
        grid.origin[axis] = rn_get_domain_coordinate(domain, axis, 0);
        grid.spacing[axis] = domain->size[axis] / domain->global.cells[axis];
    }
    return grid;
}

// Checks the constraints that the key table cannot express. `key` names the shape in errors.
[[nodiscard]] RnStatus rn_check_shape(RnContext *context, const char *key, const RnShape *shape,
                                      RnGrid grid);
[[nodiscard]] RnStatus rn_check_box_extent(RnContext *context, const char *key, int axis,
                                           double min, double max);
[[nodiscard]] RnStatus rn_check_radius(RnContext *context, const char *key, double radius);

// Replaces the shape's arrays with copies in `arena`.
[[nodiscard]] RnStatus rn_copy_shape_to_arena(RnContext *context, RnArena **arena, RnShape *shape);

// `point` must be in the domain.
bool rn_shape_contains(const RnShape *shape, RnGrid grid, const double point[2]);

// Gets the bounding box of the shape's intersection with the domain; returns false if it is empty.
bool rn_get_shape_bounds(const RnShape *shape, RnGrid grid, double low[2], double high[2]);

typedef void RnCellVisitor(void *user, size_t cell);

// Visits each cell whose centre is inside the shape, with the index j * nx + i.
void rn_visit_cells(const RnShape *shape, RnGrid grid, RnCellVisitor *visit, void *user);

// Receives the low face along `axis` of cell (i, j), which may be one past the grid.
typedef void RnFaceVisitor(void *user, int axis, int i, int j);

// Visits, at least once, each face where the shape crosses the segment between two cell centres
// without containing either. At the domain's edge the segment ends on the face. Together with the
// cells of rn_visit_cells, these faces form a watertight barrier, however thin the shape is.
void rn_visit_crossed_faces(const RnShape *shape, RnGrid grid, RnFaceVisitor *visit, void *user);

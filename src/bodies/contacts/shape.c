// Converts a form or an outline to a collision shape: a sphere, a box or sampled distances.
#include "bodies/contacts/shape.h"

#include <math.h>
#include <string.h>

#include "core/hash.h"

enum { MAX_OUTLINE_SAMPLES = 1024 };             // along each axis
static constexpr double MIN_SAMPLES_ACROSS = 64; // the longer side of an outline or a profile
static constexpr double SAMPLES_PER_UNIT = 4;
static constexpr double MAX_RELATIVE_SIZE = 8; // a larger solid is described near the domain only

static double get_domain_radius(const RnBodyWorld *world) {
    const double size[3] = {world->size[0], world->size[1], world->is_planar ? 0 : world->size[2]};
    return 0.5 * rn_get_length(size) / world->unit;
}

// The domain's center, along one of the shape's axes from its origin.
static double project_domain_center(const RnBodyWorld *world, const RnCollider *collider, int row) {
    double sum = 0;
    for (int axis = 0; axis < (world->is_planar ? 2 : 3); axis++)
        sum += collider->axes[row][axis] * (0.5 * world->size[axis] / world->unit -
                                            collider->pivot[axis] - collider->origin[axis]);
    return sum;
}

static void move_origin(RnCollider *collider, RnCollisionShape *shape, int row, double offset) {
    shape->low[row] -= offset;
    shape->high[row] -= offset;
    for (int axis = 0; axis < 3; axis++)
        collider->origin[axis] += offset * collider->axes[row][axis];
}

// Copies of a shape differ by the rounding of their coordinates. After this they are almost always
// equal, and share one shape that does not depend on which was first.
static double quantize_length(double length) {
    return floor(length * 0x1p24 + 0.5) * 0x1p-24;
}

// ---- Forms ----

// A solid of revolution is sampled again, since the model's samples may be coarse or widened.
static RnForm strip_profile_samples(const RnForm *form) {
    RnForm stripped = *form;
    if (form->type == RN_FORM_REVOLUTION)
        stripped.distances = (RnFieldValue){};
    return stripped;
}

static void describe_form(const RnBodyWorld *world, const RnRigidBodyDef *def, RnCollider *collider,
                          RnCollisionShape *shape) {
    static_assert((int)COLLIDER_SPHERE == RN_FORM_SPHERE && (int)COLLIDER_BOX == RN_FORM_BOX &&
                  (int)COLLIDER_GRID == RN_FORM_DISTANCES &&
                  (int)COLLIDER_PROFILE == RN_FORM_REVOLUTION);
    const RnForm form = strip_profile_samples(def->form);
    const RnPosedForm posed = rn_pose_static_form(&form);
    shape->type = (int)form.type;
    memcpy(collider->axes, posed.axes, sizeof posed.axes);
    for (int axis = 0; axis < 3; axis++) {
        collider->origin[axis] = (posed.center[axis] - def->pivot[axis]) / world->unit;
        shape->high[axis] = posed.half_extents[axis] / world->unit;
    }
    if (form.type == RN_FORM_DISTANCES) {
        shape->hash = rn_hash(0, form.distances.shape, sizeof form.distances.shape);
        shape->hash =
            rn_hash(shape->hash, form.distances.values, form.distances.count * sizeof(float));
    } else if (form.type == RN_FORM_REVOLUTION) {
        shape->hash = rn_hash(0, &form.thickness, sizeof form.thickness);
        shape->hash = rn_hash(shape->hash, form.points.coordinates,
                              (size_t)form.points.count * sizeof(double[2]));
    }
}

static RnStatus allocate_samples(RnContext *context, RnCollisionShape *shape) {
    const int *counts = shape->sample_counts;
    shape->samples = rn_allocate(context, (size_t)counts[0] * (size_t)counts[1] *
                                              (size_t)rn_max_int(counts[2], 2) * sizeof(float));
    return shape->samples ? RN_OK : RN_NO_MEMORY;
}

static RnStatus copy_samples(RnContext *context, const RnForm *form, double unit,
                             RnCollisionShape *shape) {
    for (int axis = 0; axis < 3; axis++)
        shape->sample_counts[axis] = form->distances.shape[2 - axis];
    if (form->type == RN_FORM_REVOLUTION)
        shape->sample_counts[2] = 1;
    RN_TRY(allocate_samples(context, shape));
    for (size_t k = 0; k < form->distances.count; k++)
        shape->samples[k] = (float)(form->distances.values[k] / unit);
    return RN_OK;
}

// The samples have a margin, so the shape's box grows.
static RnStatus sample_profile(RnContext *context, const RnForm *definition, double unit,
                               RnCollisionShape *shape) {
    RnForm form = strip_profile_samples(definition);
    const double extent = fmax(shape->high[0], 2 * shape->high[1]);
    double size = unit * fmin(1, extent * SAMPLES_PER_UNIT / MIN_SAMPLES_ACROSS);
    if (form.thickness > 0)
        size = fmin(size, fmax(form.thickness, unit * extent / 256));
    RnArena *arena = nullptr;
    RnStatus status = rn_sample_profile(context, &arena, (double[3]){size, size, size}, &form);
    if (status == RN_OK) {
        for (int axis = 0; axis < 3; axis++) {
            shape->high[axis] =
                (axis == 1 ? 0.5 * (form.max[1] - form.min[1]) : form.max[0]) / unit;
            shape->low[axis] = -shape->high[axis];
        }
        status = copy_samples(context, &form, unit, shape);
    }
    rn_arena_release(context, &arena);
    return status;
}

// ---- Outlines ----

static bool is_rectangle(const RnPlanarOutline *outline) {
    const RnSegment *edges = outline->edges;
    for (int k = 0; k < 4 && outline->edge_count == 4; k++) {
        const RnSegment *edge = &edges[k], *next = &edges[(k + 1) % 4];
        const double u[3] = {edge->to[0] - edge->from[0], edge->to[1] - edge->from[1]},
                     v[3] = {next->to[0] - next->from[0], next->to[1] - next->from[1]};
        if (edge->to[0] != next->from[0] || edge->to[1] != next->from[1] ||
            !(fabs(u[0] * v[0] + u[1] * v[1]) < 1e-6 * rn_get_length(u) * rn_get_length(v)))
            return false;
    }
    return outline->edge_count == 4;
}

static double get_outline_sample_spacing(const RnCollisionShape *shape) {
    const double extent = fmax(shape->high[0] - shape->low[0], shape->high[1] - shape->low[1]);
    return fmax(fmin(1 / SAMPLES_PER_UNIT, extent / MIN_SAMPLES_ACROSS),
                extent / MAX_OUTLINE_SAMPLES);
}

// Fits the shape's box to the outline, or to its part near the domain.
static void bound_edges(const RnBodyWorld *world, const RnPlanarOutline *outline,
                        RnCollider *collider, RnCollisionShape *shape) {
    const double reach = MAX_RELATIVE_SIZE * get_domain_radius(world);
    for (int row = 0; row < 2; row++) {
        double low = INFINITY, high = -INFINITY;
        for (int k = 0; k < outline->edge_count; k++) {
            const double *point = outline->edges[k].from, *axis = collider->axes[row];
            const double coordinate = (point[0] * axis[0] + point[1] * axis[1]) / world->unit;
            low = fmin(low, coordinate);
            high = fmax(high, coordinate);
        }
        if (shape->type == COLLIDER_GRID && !collider->is_dynamic && high - low > reach) {
            const double center =
                fmin(fmax(project_domain_center(world, collider, row), low), high);
            low = fmax(low, center - 0.25 * reach);
            high = fmin(high, center + 0.25 * reach);
        }
        shape->low[row] = low;
        shape->high[row] = high;
    }
    const double margin = shape->type == COLLIDER_GRID ? 2 * get_outline_sample_spacing(shape) : 0;
    for (int row = 0; row < 2; row++) {
        move_origin(collider, shape, row, 0.5 * (shape->low[row] + shape->high[row]));
        shape->high[row] += margin;
    }
}

static RnSegment convert_edge(RnSegment edge, const RnCollider *collider, double unit) {
    for (int axis = 0; axis < 2; axis++) {
        edge.from[axis] = quantize_length(edge.from[axis] / unit - collider->origin[axis]);
        edge.to[axis] = quantize_length(edge.to[axis] / unit - collider->origin[axis]);
    }
    return edge;
}

// The depth of a plane shape's box is such that z is never the axis of least penetration.
static void describe_outline(const RnBodyWorld *world, const RnPlanarOutline *outline,
                             RnCollider *collider, RnCollisionShape *shape) {
    for (int axis = 0; axis < 3; axis++) {
        collider->axes[axis][axis] = 1;
        shape->high[axis] = outline->radius / world->unit;
    }
    if (!outline->edge_count) {
        shape->type = COLLIDER_SPHERE;
        for (int axis = 0; axis < 2; axis++)
            collider->origin[axis] = outline->center[axis] / world->unit;
        return;
    }
    shape->type = is_rectangle(outline) ? COLLIDER_BOX : COLLIDER_GRID;
    if (shape->type == COLLIDER_BOX) {
        const RnSegment *edge = outline->edges;
        const double side[3] = {edge->to[0] - edge->from[0], edge->to[1] - edge->from[1]};
        collider->axes[0][0] = collider->axes[1][1] = side[0] / rn_get_length(side);
        collider->axes[0][1] = side[1] / rn_get_length(side);
        collider->axes[1][0] = -collider->axes[0][1];
    }
    bound_edges(world, outline, collider, shape);
    shape->high[2] = 2 * (shape->high[0] + shape->high[1]);
    for (int k = 0; k < outline->edge_count && shape->type == COLLIDER_GRID; k++) {
        const RnSegment edge = convert_edge(outline->edges[k], collider, world->unit);
        shape->hash = rn_hash(shape->hash, &edge, sizeof edge);
    }
}

typedef struct OutlineGrid {
    const RnSegment *edges;
    RnCollisionShape *shape; // whose samples are squared distances at first
    double spacing[2];
    int *nearest_edges; // one more than the index; 0 if there is none yet
} OutlineGrid;

static void update_nearest_edge(const OutlineGrid *grid, int i, int j, int edge_number) {
    const ptrdiff_t sample = (ptrdiff_t)j * grid->shape->sample_counts[0] + i;
    if (!edge_number || edge_number == grid->nearest_edges[sample])
        return;
    const RnSegment *edge = &grid->edges[edge_number - 1];
    const double dx = edge->to[0] - edge->from[0], dy = edge->to[1] - edge->from[1],
                 x = grid->shape->low[0] + i * grid->spacing[0] - edge->from[0],
                 y = grid->shape->low[1] + j * grid->spacing[1] - edge->from[1];
    const double t = fmin(fmax((x * dx + y * dy) / (dx * dx + dy * dy + 1e-300), 0), 1);
    const float squared = (float)((x - t * dx) * (x - t * dx) + (y - t * dy) * (y - t * dy));
    if (!grid->nearest_edges[sample] || squared < grid->shape->samples[sample]) {
        grid->nearest_edges[sample] = edge_number;
        grid->shape->samples[sample] = squared;
    }
}

// The first sample at or after `coordinate`, from 0 to the sample count.
static int find_sample(const OutlineGrid *grid, int axis, double coordinate) {
    return rn_ceil_to_node((coordinate - grid->shape->low[axis]) / grid->spacing[axis], 0,
                           grid->shape->sample_counts[axis]);
}

// Tests the edge at the samples on both sides of each grid line that it crosses, and around its
// start. In `crossings` it toggles the first sample after it in each row.
static void trace_edge(const OutlineGrid *grid, int index, float *crossings) {
    const RnSegment *edge = &grid->edges[index];
    const int *counts = grid->shape->sample_counts;
    for (int corner = 0; corner < 4; corner++)
        update_nearest_edge(
            grid,
            rn_min_int(rn_max_int(find_sample(grid, 0, edge->from[0]) - corner % 2, 0),
                       counts[0] - 1),
            rn_min_int(rn_max_int(find_sample(grid, 1, edge->from[1]) - corner / 2, 0),
                       counts[1] - 1),
            index + 1);
    for (int axis = 0; axis < 2; axis++) {
        const int other = 1 - axis, from = find_sample(grid, axis, edge->from[axis]),
                  to = find_sample(grid, axis, edge->to[axis]);
        for (int line = rn_min_int(from, to); line < rn_max_int(from, to); line++) {
            const double t =
                (grid->shape->low[axis] + line * grid->spacing[axis] - edge->from[axis]) /
                (edge->to[axis] - edge->from[axis]);
            const int next = find_sample(
                grid, other, edge->from[other] + t * (edge->to[other] - edge->from[other]));
            for (int k = rn_max_int(next - 1, 0); k <= next && k < counts[other]; k++)
                update_nearest_edge(grid, axis ? k : line, axis ? line : k, index + 1);
            if (axis == 1 && next < counts[0])
                crossings[line * counts[0] + next] = 1 - crossings[line * counts[0] + next];
        }
    }
}

// Sweeps from each corner of the grid pass the nearest edges on to the other samples.
static void propagate_edges(const OutlineGrid *grid) {
    const int nx = grid->shape->sample_counts[0], ny = grid->shape->sample_counts[1];
    for (int corner = 0; corner < 4; corner++) {
        const int di = corner % 2 ? -1 : 1, dj = corner / 2 ? -1 : 1;
        for (int row = 0; row < ny; row++) {
            for (int column = 0; column < nx; column++) {
                const int i = di > 0 ? column : nx - 1 - column, j = dj > 0 ? row : ny - 1 - row;
                if (column > 0)
                    update_nearest_edge(grid, i, j, grid->nearest_edges[j * nx + i - di]);
                if (row > 0)
                    update_nearest_edge(grid, i, j, grid->nearest_edges[(j - dj) * nx + i]);
            }
        }
    }
}

static RnStatus sample_outline(RnContext *context, const RnSegment *edges, int edge_count,
                               RnCollisionShape *shape) {
    OutlineGrid grid = {.edges = edges, .shape = shape};
    for (int axis = 0; axis < 2; axis++) {
        const double extent = 2 * shape->high[axis];
        shape->sample_counts[axis] = 2 + (int)(extent / get_outline_sample_spacing(shape));
        grid.spacing[axis] = extent / (shape->sample_counts[axis] - 1);
    }
    shape->sample_counts[2] = 1;
    RN_TRY(allocate_samples(context, shape));
    const int nx = shape->sample_counts[0], count = nx * shape->sample_counts[1];
    grid.nearest_edges = rn_allocate(context, (size_t)count * sizeof(int));
    if (!grid.nearest_edges)
        return RN_NO_MEMORY;
    float *second_layer = shape->samples + count, sign = 1;
    for (int k = 0; k < edge_count; k++)
        trace_edge(&grid, k, second_layer);
    propagate_edges(&grid);
    for (int k = 0; k < count; k++) {
        sign = (k % nx ? sign : 1) * (1 - 2 * second_layer[k]);
        shape->samples[k] = second_layer[k] = sign * sqrtf(shape->samples[k]);
    }
    rn_release(context, grid.nearest_edges);
    return RN_OK;
}

// An edge on a periodic side, of a solid that spans the period, joins the solid to its image. It is
// replaced by a detour outside the samples, so that bodies do not catch on it. Returns the count.
static int reroute_seam(const RnBodyWorld *world, const RnCollider *collider,
                        const RnCollisionShape *shape, RnSegment edges[3]) {
    for (int side = 0; side < 4 && !collider->is_dynamic; side++) {
        const int axis = side / 2;
        const double period = world->size[axis] / world->unit,
                     seam = side % 2 * period - collider->pivot[axis] - collider->origin[axis];
        if (!(world->periodic_axes >> axis & 1) || 2 * shape->high[axis] < period ||
            fabs(edges->from[axis] - seam) + fabs(edges->to[axis] - seam) > 1e-3)
            continue;
        edges[1] = edges[2] = edges[0];
        edges[1].from[axis] = edges[1].to[axis] = (side % 2 ? 2 : -2) * shape->high[axis];
        memcpy(edges[0].to, edges[1].from, sizeof edges->to);
        memcpy(edges[2].from, edges[1].to, sizeof edges->to);
        return 3;
    }
    return 1;
}

static RnStatus build_outline(RnContext *context, const RnBodyWorld *world,
                              const RnPlanarOutline *outline, const RnCollider *collider,
                              RnCollisionShape *shape) {
    RnSegment *edges = rn_allocate(context, 3 * (size_t)outline->edge_count * sizeof *edges);
    if (!edges)
        return RN_NO_MEMORY;
    int count = 0;
    for (int k = 0; k < outline->edge_count; k++) {
        edges[count] = convert_edge(outline->edges[k], collider, world->unit);
        count += reroute_seam(world, collider, shape, edges + count);
    }
    RnStatus status = sample_outline(context, edges, count, shape);
    if (status == RN_OK)
        status = rn_build_surface_nodes(context, edges, count, collider->is_dynamic, shape);
    rn_release(context, edges);
    return status;
}

// ---- Any shape ----

// A box that spans a periodic axis has no ends. The origin of a box that is far larger than the
// domain moves near it, so that f32 resolves the faces there.
static void fit_static_box(const RnBodyWorld *world, RnCollider *collider,
                           RnCollisionShape *shape) {
    const double reach = MAX_RELATIVE_SIZE * get_domain_radius(world);
    for (int row = 0; row < (world->is_planar ? 2 : 3); row++) {
        for (int axis = 0; axis < 3; axis++) {
            if (world->periodic_axes >> axis & 1 && fabs(collider->axes[row][axis]) > 1 - 1e-9 &&
                2 * shape->high[row] > 0.999 * world->size[axis] / world->unit) {
                shape->high[row] = fmax(shape->high[row], reach);
                shape->low[row] = -shape->high[row];
            }
        }
        if (shape->high[row] > reach)
            move_origin(collider, shape, row,
                        fmin(fmax(project_domain_center(world, collider, row), shape->low[row]),
                             shape->high[row]));
    }
}

void rn_describe_collision_shape(const RnBodyWorld *world, const RnRigidBodyDef *def,
                                 RnCollider *collider, RnCollisionShape *shape) {
    shape->is_planar = world->is_planar;
    if (world->is_planar)
        describe_outline(world, &def->outline, collider, shape);
    else
        describe_form(world, def, collider, shape);
    for (int axis = 0; axis < 3; axis++) {
        shape->high[axis] = fmax(quantize_length(shape->high[axis]), 0x1p-24);
        shape->low[axis] = -shape->high[axis];
    }
    if (shape->type == COLLIDER_BOX && !collider->is_dynamic)
        fit_static_box(world, collider, shape);
    shape->hash = rn_hash(shape->hash, (int[2]){shape->type, collider->is_dynamic}, sizeof(int[2]));
    shape->hash = rn_hash(shape->hash, shape->low, sizeof shape->low);
    shape->hash = rn_hash(shape->hash, shape->high, sizeof shape->high);
}

RnStatus rn_build_collision_shape(RnContext *context, const RnBodyWorld *world,
                                  const RnRigidBodyDef *def, const RnCollider *collider,
                                  RnCollisionShape *shape) {
    if (shape->type == COLLIDER_GRID && world->is_planar)
        return build_outline(context, world, &def->outline, collider, shape);
    if (shape->type == COLLIDER_GRID)
        RN_TRY(copy_samples(context, def->form, world->unit, shape));
    if (shape->type == COLLIDER_PROFILE)
        RN_TRY(sample_profile(context, def->form, world->unit, shape));
    return rn_build_surface_nodes(context, nullptr, 0, collider->is_dynamic, shape);
}

double rn_get_shape_distance(const RnCollisionShape *shape, const double point[3]) {
    const int *counts = shape->sample_counts;
    const RnForm form = {.type = (RnFormType)shape->type,
                         .distances = {.values = shape->samples,
                                       .shape = {rn_max_int(counts[2], 2), counts[1], counts[0]}}};
    RnPosedForm posed = {.form = &form, .axes = {{1}, {0, 1}, {0, 0, 1}}};
    for (int axis = 0; axis < 3; axis++) {
        posed.center[axis] = 0.5 * (shape->low[axis] + shape->high[axis]);
        posed.half_extents[axis] = 0.5 * (shape->high[axis] - shape->low[axis]);
    }
    return rn_get_form_distance(&posed, point);
}

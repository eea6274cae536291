// Seeds the initial particles on a lattice in each shape, excluding solids and earlier shapes.
#include <math.h>
#include <stdio.h>

#include "core/exact_math.h"
#include "models/liquid/adaptive/adaptive.h"
#include "models/liquid/forces.h"
#include "models/liquid/particles.h"

// Shells are isotropic, so they need a spacing below this many of the shortest cell side. A larger
// sphere than this many spacings would take long to seed point by point.
static constexpr double MAX_SHELL_SPACING = 0.85;
static constexpr double MAX_SHELL_COUNT = 160;
static constexpr double GOLDEN_ANGLE_TURNS = 0.3819660112501051;

typedef struct Lattice {
    double first[3], spacing[3];
    int counts[3];
} Lattice;

typedef struct Seeding {
    RnLiquid *liquid;
    bool is_writing;
    int64_t count, particle_count; // with and without those in particle-free cells
    int64_t form_point_count;      // points of the current shape outside solids
    int64_t thin_wall_count;       // points that thickening thin walls may have excluded
    double volume;
} Seeding;

// The lattice is stretched to fit the shape's bounds in the domain, so a box has its exact volume.
static Lattice fit_lattice(const RnLiquid *liquid, const RnPosedForm *form) {
    const RnLiquidDef *def = &liquid->def;
    Lattice lattice;
    for (int axis = 0; axis < 3; axis++) {
        const double low = fmax(form->low[axis], def->origin[axis]);
        const double span = fmin(form->high[axis], def->origin[axis] + def->size[axis]) - low;
        const double count = span / liquid->spacing[axis] * rn_cube_root(def->particles_per_cell);
        lattice.counts[axis] = count > 1e-6 ? rn_max_int(1, (int)(count + 0.5)) : 0;
        lattice.spacing[axis] = span / rn_max_int(1, lattice.counts[axis]);
        lattice.first[axis] = low + 0.5 * lattice.spacing[axis];
    }
    return lattice;
}

typedef struct LatticeRow {
    double first[3], spacing;
    int count;
    int parity;          // of its indices along y and z, in bits 0 and 1
    double dither_range; // m
} LatticeRow;

static double get_row_distance(const RnPosedForm *form, const LatticeRow *row, int i) {
    return rn_get_form_distance(
        form, (double[3]){row->first[0] + i * row->spacing, row->first[1], row->first[2]});
}

// The points of a row before index `end` are on one side of `form`.
typedef struct InsideRun {
    const RnPosedForm *form;
    int end;
    bool is_inside;
    double dither_range; // m; see get_dither_offset
} InsideRun;

// A lattice turns a curved surface into terraces, which surface tension would set in motion. This
// ordered dither has a period of two points along each axis, and each coordinate plane has four
// evenly spaced offsets. The result is a fraction of the lattice's spacing.
static double get_dither_offset(const LatticeRow *row, int i) {
    static const int RANKS[8] = {0, 4, 6, 2, 3, 7, 5, 1};
    return (RANKS[i % 2 + 2 * row->parity] - 3.5) / 8;
}

// Advances `run` to point `i`. An exact distance also classifies every point within that distance.
// A sphere or a box is convex, so it holds all points between two of its own.
static void advance_run(InsideRun *run, const LatticeRow *row, int i) {
    if (i < run->end)
        return;
    const double distance = get_row_distance(run->form, row, i), margin = 0.5 * run->dither_range;
    const bool is_exact = !run->form->form->distances.values,
               is_convex = run->form->form->type <= RN_FORM_BOX,
               is_entering = distance < -margin && !run->is_inside;
    run->is_inside = distance < run->dither_range * get_dither_offset(row, i);
    if (is_convex && is_entering && get_row_distance(run->form, row, row->count - 1) < -margin)
        run->end = row->count;
    else
        run->end = (int)fmin(
            i + 1 + (is_exact ? 0.99 * fmax(fabs(distance) - margin, 0) / row->spacing : 0),
            row->count);
}

static void add_particles(Seeding *seeding, const LatticeRow *row, int first, int count) {
    if (seeding->is_writing)
        rn_stage_liquid_particles(
            seeding->liquid,
            (double[3]){row->first[0] + first * row->spacing, row->first[1], row->first[2]},
            row->spacing, count, seeding->particle_count);
    seeding->particle_count += count;
}

// A point in a particle-free coarse cell adds to its mass instead.
static void add_liquid_points(Seeding *seeding, const LatticeRow *row, int first, int end) {
    const RnInitialCoarseRow coarse_row = rn_get_initial_coarse_row(seeding->liquid, row->first);
    seeding->count += end - first;
    if (!coarse_row.is_particle_free) {
        add_particles(seeding, row, first, end - first);
        return;
    }
    for (int i = first; i < end; i++) {
        const int coarse_index =
            (int)(0.5 * rn_convert_to_cells(seeding->liquid, 0, row->first[0] + i * row->spacing));
        if (coarse_row.is_particle_free[coarse_index] == 0)
            add_particles(seeding, row, i, 1);
        else if (seeding->is_writing)
            coarse_row.stored_mass[coarse_index]++;
    }
}

// The forms before `form` in `placed_forms` exclude points. They are culled once per row.
static void seed_row(Seeding *seeding, const RnPosedForm *form, const LatticeRow *row) {
    const RnLiquid *liquid = seeding->liquid;
    InsideRun own = {.form = form, .dither_range = row->dither_range},
              blockers[2 * RN_MAX_LIQUID_SHAPES];
    int nearby_count = 0;
    for (const RnPosedForm *other = liquid->placed_forms; other < form; other++)
        if (row->first[1] >= other->low[1] && row->first[1] <= other->high[1] &&
            row->first[2] >= other->low[2] && row->first[2] <= other->high[2])
            blockers[nearby_count++] = (InsideRun){.form = other};
    for (int i = 0, end; i < row->count; i = end) {
        advance_run(&own, row, i);
        end = own.end;
        if (!own.is_inside)
            continue;
        const RnPosedForm *blocker = nullptr;
        for (int k = 0; k < nearby_count && !blocker; k++) {
            advance_run(&blockers[k], row, i);
            end = rn_min_int(end, blockers[k].end);
            blocker = blockers[k].is_inside ? blockers[k].form : nullptr;
        }
        if (!blocker || blocker - liquid->placed_forms >= liquid->def.solids.count)
            seeding->form_point_count += end - i;
        if (!blocker)
            add_liquid_points(seeding, row, i, end);
        else if (blocker->form->distances.values) // its runs have one point
            seeding->thin_wall_count += get_row_distance(blocker, row, i) > -liquid->max_spacing;
    }
}

static void seed_lattice(Seeding *seeding, const RnPosedForm *form, const Lattice *lattice) {
    const double *spacing = lattice->spacing,
                 dither_range = seeding->liquid->def.surface_tension > 0
                                    ? fmin(spacing[0], fmin(spacing[1], spacing[2]))
                                    : 0;
    const int64_t previous_count = seeding->count;
    for (int row = 0;
         row < lattice->counts[1] * lattice->counts[2] && seeding->count <= RN_MAX_PARTICLES;
         row++) {
        const int j = row % lattice->counts[1], k = row / lattice->counts[1];
        seed_row(seeding, form,
                 &(LatticeRow){{lattice->first[0], lattice->first[1] + j * lattice->spacing[1],
                                lattice->first[2] + k * lattice->spacing[2]},
                               lattice->spacing[0],
                               lattice->counts[0],
                               j % 2 + 2 * (k % 2),
                               dither_range});
    }
    seeding->volume += (double)(seeding->count - previous_count) * lattice->spacing[0] *
                       lattice->spacing[1] * lattice->spacing[2];
}

static double get_particle_spacing(const RnLiquid *liquid) {
    return rn_cube_root(liquid->cell_volume / liquid->def.particles_per_cell);
}

// A drop with surface tension is in equilibrium only if its surface is smooth to about 1% of a
// cell, which no subset of a lattice is.
static bool needs_shells(const RnLiquid *liquid, const RnPosedForm *form) {
    const double spacing = get_particle_spacing(liquid), radius = form->form->radius;
    return liquid->def.surface_tension > 0 && form->form->type == RN_FORM_SPHERE &&
           spacing < MAX_SHELL_SPACING * liquid->min_spacing && radius > 2 * spacing &&
           radius < MAX_SHELL_COUNT * spacing && rn_is_in_domain(&liquid->model, form->low) &&
           rn_is_in_domain(&liquid->model, form->high);
}

// Concentric shells of equal thickness, each a Fibonacci lattice. Their poles alternate between the
// axes.
static void seed_shells(Seeding *seeding, const RnPosedForm *form) {
    const double radius = form->form->radius,
                 ratio = radius / get_particle_spacing(seeding->liquid),
                 total_count = floor(2 * RN_TAU / 3 * ratio * ratio * ratio + 0.5);
    const int shell_count = (int)(ratio + 0.5);
    const int64_t previous_count = seeding->count;
    for (int shell = 0, first = 0, end; shell < shell_count; shell++, first = end) {
        const double nominal = (shell + 1.0) / shell_count;
        end = (int)(total_count * nominal * nominal * nominal + 0.5);
        const double inner = rn_cube_root(first / total_count),
                     outer = rn_cube_root(end / total_count),
                     centroid = 0.75 * radius * (outer * end - inner * first) / (end - first);
        for (int k = 0; k < end - first; k++) {
            const double height = 1 - (2 * k + 1.0) / (end - first),
                         width = sqrt(1 - height * height);
            const RnComplex direction = rn_sincos_turns(GOLDEN_ANGLE_TURNS * (first + k));
            const double unit[3] = {width * direction.re, width * direction.im, height};
            LatticeRow point = {.spacing = radius, .count = 1};
            for (int axis = 0; axis < 3; axis++)
                point.first[axis] = form->center[axis] + centroid * unit[(axis + shell) % 3];
            seed_row(seeding, form, &point);
        }
    }
    seeding->volume += (double)(seeding->count - previous_count) / total_count * (2 * RN_TAU / 3) *
                       radius * radius * radius;
}

static RnStatus seed_forms(Seeding *seeding) {
    RnLiquid *liquid = seeding->liquid;
    RnContext *context = liquid->model.device->context;
    const RnLiquidDef *def = &liquid->def;
    for (int k = 0; k < def->solids.count; k++)
        liquid->placed_forms[k] = rn_get_obstacle_form(liquid, k);
    for (int index = 0; index < def->liquid.count; index++) {
        RnPosedForm *form = liquid->placed_forms + def->solids.count + index;
        *form = rn_pose_static_form(&def->liquid.items[index].form);
        const Lattice lattice = fit_lattice(liquid, form);
        seeding->form_point_count = 0;
        if (needs_shells(liquid, form))
            seed_shells(seeding, form);
        else
            seed_lattice(seeding, form, &lattice);
        char key[32];
        snprintf(key, sizeof key, "initial.liquid.%d", index);
        if (seeding->count > RN_MAX_PARTICLES)
            return RN_INVALID_ARGUMENT(context, key,
                                       "\"%s\" exceeds the limit of %d particles; reduce "
                                       "\"domain.cells\" or \"particles_per_cell\"",
                                       key, RN_MAX_PARTICLES);
        if (!seeding->form_point_count)
            return RN_INVALID_ARGUMENT(
                context, key, "\"%s\" holds no liquid: it is %soutside the domain", key,
                lattice.counts[0] && lattice.counts[1] && lattice.counts[2] && def->solids.count
                    ? "inside a solid or "
                    : "");
    }

    return RN_OK;
}

RnStatus rn_count_initial_particles(RnLiquid *liquid) {
    const RnLiquidDef *def = &liquid->def;
    Seeding seeding = {.liquid = liquid};
    RN_TRY(seed_forms(&seeding));
    const double cell_count = (double)def->cells[0] * def->cells[1] * def->cells[2],
                 domain_volume = def->size[0] * def->size[1] * def->size[2];
    RnLiquidHostState *host_state = rn_get_liquid_host_state(liquid);
    host_state->next_particle_id = liquid->total_count_bound = (int)seeding.count;
    liquid->particles.count_bound = (int)seeding.particle_count;
    // A tiny initial volume must not determine the volume of all emitted particles.
    host_state->particle_volume = seeding.count >= (def->inlets.count ? 1000 : 1)
                                      ? seeding.volume / (double)seeding.count
                                      : domain_volume / cell_count / def->particles_per_cell;
    // The capacity is independent of wall thickening, so that a checkpoint's particles always fit.
    const int default_capacity = rn_max_int(
        (int)fmin((double)(seeding.count + seeding.thin_wall_count), RN_MAX_PARTICLES),
        def->inlets.count ? rn_get_inflow_particle_limit(liquid, rn_can_lose_particles(liquid))
                          : 0);
    liquid->max_particle_count = liquid->scene_particle_limit =
        def->capacity ? def->capacity : default_capacity;
    if (seeding.count > liquid->max_particle_count)
        return RN_INVALID_ARGUMENT(
            liquid->model.device->context, "particle_capacity",
            "\"particle_capacity\" is %d, expected at least the initial particle count, %d",
            def->capacity, (int)seeding.count);
    return RN_OK;
}

// Velocities are set in reverse order, because the earlier shape owns the particles in an overlap.
void rn_seed_particles(RnLiquid *liquid) {
    const RnLiquidDef *def = &liquid->def;
    seed_forms(&(Seeding){.liquid = liquid, .is_writing = true});
    liquid->particles.count_bound = rn_append_particles(&liquid->particles);
    rn_write_words(liquid->model.device, liquid->particles.counters.data, COUNTER_PARTICLES,
                   &liquid->particles.count_bound, 1);
    for (int pass = 0; pass < 2; pass++)
        for (int k = def->liquid.count - 1; k >= 0; k--)
            rn_set_region_velocity(liquid, rn_make_velocity_region(
                                               liquid, &liquid->placed_forms[def->solids.count + k],
                                               def->liquid.items[k].velocity, pass ? 0 : 1.5));
}

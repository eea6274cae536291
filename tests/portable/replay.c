#include "portable/replay.h"

#include <math.h>

#include "core/hash.h"

enum { WIDTH = 75, HEIGHT = 40 };

static RnFlowDef make_periodic_flow_def(int variant) {
    static const int grids[][4] = {{128, 160, 384, 320}, {150, 127, 171, 140}, {5, 4, 7, 9}};
    const int *grid = grids[variant];
    RnFlowDef def = rn_flow_defaults();
    for (int axis = 0; axis < 2; axis++) {
        def.cells[axis] = grid[axis];
        def.dye.cells[axis] = grid[2 + axis];
        def.size[axis] = 2 - axis;
        def.forcing_drift[axis] = 0.12 + 0.24 * axis;
    }
    for (int side = 0; side < 4; side++)
        def.boundary[side].type = RN_BOUNDARY_PERIODIC;
    def.seed = 0x0123456789abcdef;
    def.advection = variant == 1 ? RN_ADVECTION_CONSERVATIVE : RN_ADVECTION_SEMI_LAGRANGIAN;
    def.step = variant == 1 ? 0 : 1.0 / 60;
    def.kinematic_viscosity = 1e-4;
    def.damping = 0.1;
    def.initial_stream = (RnModes){{2, {{1, 1}, {3, -2}}}, 0.05};
    def.forcing = (RnModes){{2, {{4, 3}, {5, 4}}}, 0.004};
    def.dye.source = def.dye.sharpening = def.dye.fade = 0.1;
    return def;
}

static void add_scalars_and_tracers(RnFlowDef *def) {
    static const RnWind wind = {{0.3, 0.3}, 0.1, {{.constant = 3}, {.constant = 1}}};
    static const RnEmitter emitter = {{0.3, 0.6}, 0.08, {1, 0.5, 0}, {.constant = 20}};
    static const RnSwarm swarm = {
        {RN_SHAPE_BOX, .min = {0.1, 0.1}, .max = {1.9, 0.9}}, 300, 0.1, 1e-3, 0.1, 0.3, 0.02, 0.2};
    def->winds = (RnWinds){&wind, 1};
    def->dye.emitters = (RnEmitters){&emitter, 1};
    def->tracers = def->leaves = (RnSwarms){&swarm, 1};
    def->heat = (RnHeatDef){def->kinematic_viscosity, 0.01, 290, 1000};
    def->boundary[RN_Y_MIN].heated = true;
    def->boundary[RN_Y_MIN].temperature.constant = 300;
}

RnFlowDef make_full_flow_def(int variant) {
    static const struct {
        int cells[2], solids;
        RnAdvection advection;
        double viscosity;
    } variants[FULL_FLOW_COUNT] = {{{150, 67}, 3, RN_ADVECTION_CONSERVATIVE, 1e-3},
                                   {{47, 32}, 3, RN_ADVECTION_CONSERVATIVE, 0.5},
                                   {{64, 37}, 2, RN_ADVECTION_BFECC, 1e-3},
                                   {{54, 31}, 0, RN_ADVECTION_MACCORMACK, 0.5},
                                   {{5, 4}, 0, RN_ADVECTION_CONSERVATIVE, 1e-3}};
    static const double ramp[] = {0, 0.2, 0.1, 0.6}, wing[] = {1.2, 0.3, 1.63, 0.41, 1.23, 0.44};
    static const RnSolid solids[] = {
        {{.center = {0.61, 0.47}, .radius = 0.13},
         .heated = true,
         .temperature = {.constant = 310}},
        {.shape = {RN_SHAPE_BOX, .min = {0.93, 0.61}, .max = {0.94, 1}}},
        {{RN_SHAPE_POLYGON, .points = {wing, 3}}, {{.constant = -0.3}}, .spin = {.constant = 1}}};
    RnFlowDef def = rn_flow_defaults();
    for (int axis = 0; axis < 2; axis++) {
        def.cells[axis] = variants[variant].cells[axis];
        def.dye.cells[axis] = def.cells[axis] + 9;
        def.size[axis] = 2 - axis;
    }
    def.step = 0.005;
    def.advection = variants[variant].advection;
    def.kinematic_viscosity = variants[variant].viscosity;
    def.solids = (RnSolids){solids, variants[variant].solids};
    def.boundary[RN_X_MIN] = (RnBoundary){RN_BOUNDARY_INFLOW, .velocity = {{0, ramp, 2}},
                                          RN_PROFILE_PARABOLIC, .dye = {0, 0, 1}};
    def.boundary[RN_X_MAX].type = RN_BOUNDARY_OPEN;
    def.boundary[RN_Y_MAX].velocity[0].constant = 0.3;
    if (variant == 1)
        def.boundary[RN_X_MIN] = def.boundary[RN_X_MAX] =
            (RnBoundary){.type = RN_BOUNDARY_PERIODIC};
    if (variant == 3)
        def.boundary[RN_Y_MAX] = (RnBoundary){RN_BOUNDARY_PRESSURE, .value = {0, ramp, 2}};
    add_scalars_and_tracers(&def);
    return def;
}

static bool interact_with_flow(RnSim *sim) {
    return rn_advance(sim, 0.05, nullptr) == RN_OK &&
           rn_set_pointer(sim, &(RnPointer){{0.02, 0.5}, {3, 2}, true}) == RN_OK &&
           rn_stroke(sim, &(RnStroke){{1, 0.9}, {1.4, 1.2}, 0.05, 9, {0.5, 0, 0.1}}) == RN_OK &&
           rn_advance(sim, 0.1, nullptr) == RN_OK;
}

static RnStatus read_rain_frame(void *, int index, float *intensities, char *, size_t) {
    for (int cell = 0; cell < 5 * 3; cell++)
        intensities[cell] = (float)(100 * ((cell + index) % 7));
    return RN_OK;
}

static void add_hydrology(RnShallowDef *def, int variant) {
    static const RnFrictionZone meadow = {{.center = {1.3, 0.4}, .radius = 0.3}, 0.06};
    static const double frame_times[] = {0, 0.07, 0.08, 0.2, 1};
    if (variant == 0) {
        def->friction_zones = (RnFrictionZones){&meadow, 1};
        def->infiltration.type = RN_INFILTRATION_GREEN_AMPT;
        def->infiltration.conductivity.constant = 20;
        def->infiltration.suction_head.constant = 0.1;
        def->infiltration.moisture_deficit.constant = 0.3;
    } else if (variant == 2) {
        def->rain_series =
            (RnRainSeries){.frame_count = 5, .times = frame_times, .read_frame = read_rain_frame};
        def->infiltration.type = RN_INFILTRATION_CURVE_NUMBER;
        def->infiltration.curve_number.constant = 99.99;
    }
}

static void add_boundary_lines(RnShallowDef *def, int variant) {
    static const double inlet[] = {0, 0.2, 0, 0.6}, outlet[] = {2, 0, 2, 1},
                        shore[] = {0.1, 1, 0.8, 1};
    static const double rating[] = {-0.1, 0, 0, 0.002, 0.1, 0.02};
    static const RnBoundaryLine lines[] = {
        {"inlet", {inlet, 2}, .boundary = {RN_BOUNDARY_DISCHARGE, .value.constant = 0.004}},
        {"outlet", {outlet, 2}, .boundary = {RN_BOUNDARY_NORMAL_DEPTH, .slope = 0.001}},
        {"shore", {shore, 2}, .boundary = {RN_BOUNDARY_RATING_CURVE, .table = {0, rating, 3}}}};
    static const double section_points[] = {0.2, 0, 0.9, 1};
    static const RnCrossSection section = {"section", {section_points, 2}};
    def->boundary_lines = (RnBoundaryLines){lines, variant == 0 ? 3 : variant == 1 ? 2 : 0};
    def->cross_sections = (RnCrossSections){&section, 1};
}

RnShallowDef make_full_shallow_def(int variant) {
    static const int grids[][2] = {{150, 127}, {72, 41}, {5, 3}};
    static const double tide[] = {0, 0, 0.2, 0.02, 0.4, -0.02};
    static const RnShape rock = {.center = {0.5, 0.3}, .radius = 0.1};
    static const RnSource sources[] = {{{1.2, 0.8}, 0.05, {.constant = 1e-3}},
                                       {{0.9, 0.1}, 0, {.constant = -1e-3}}};
    static const RnHull hull = {{0.8, 0.6}, -0.02,      0.3, 0.12,       0.05,
                                0.4,        {0.3, 0.1}, 0.5, .drag = 0.5};
    RnShallowDef def = rn_shallow_defaults();
    for (int axis = 0; axis < 2; axis++) {
        def.cells[axis] = grids[variant][axis];
        def.size[axis] = 2 - axis;
    }
    def.bed.constant = -0.15;
    def.terrain = (RnTerrain){{0.08, 0}, 0.04, 0.5, 0.03, 0.2, 0.1};
    def.initial_level.constant = 0;
    def.solids = (RnShapes){&rock, 1};
    def.sources = (RnSources){sources, 2};
    def.hulls = (RnHulls){&hull, 1};
    static const double dike[] = {0.1, -0.1, 0.7, 0.5, 0.6, 1.1}, crests[] = {0.03, -0.03, -0.2};
    static const RnLevee levee = {{dike, 3}, .crest_elevation = {.values = crests, .count = 3}};
    static const RnCulvert culverts[] = {
        {.inlet = {0.1, 0.7}, .outlet = {1.1, 0.9}, .diameter = 0.03},
        {.inlet = {1.1, 0.88}, .outlet = {0.2, 0.9}, .width = 0.04, .height = 0.3}};
    def.levees = (RnLevees){&levee, 1};
    def.culverts = (RnCulverts){culverts, 2};
    def.foam.on = def.material.on = true;
    def.arrival_depth = 0.002;
    def.pointer_radius = 0.1;
    def.boundary[RN_X_MIN] = (RnBoundary){RN_BOUNDARY_LEVEL, .value = {.rows = tide, .count = 3}};
    def.boundary[RN_X_MAX].type = RN_BOUNDARY_OPEN;
    def.boundary[RN_Y_MIN] = (RnBoundary){RN_BOUNDARY_DISCHARGE, .value = {.constant = 0.01}};
    def.manning = 0.02;
    if (variant == 1) {
        def.boundary[RN_Y_MIN] = def.boundary[RN_Y_MAX];
        def.boundary[RN_Y_MIN].type = def.boundary[RN_Y_MAX].type = RN_BOUNDARY_PERIODIC;
        def.boundary[RN_X_MIN] = def.boundary[RN_X_MAX];
        def.boundary[RN_X_MIN].type = def.boundary[RN_X_MAX].type = RN_BOUNDARY_WALL;
        def.advection = RN_ADVECTION_SEMI_LAGRANGIAN;
        def.rain.constant = 500;
    }
    add_hydrology(&def, variant);
    add_boundary_lines(&def, variant);
    return def;
}

bool interact_with_shallow(RnSim *sim) {
    return rn_advance(sim, 0.1, nullptr) == RN_OK &&
           rn_set_pointer(sim, &(RnPointer){{0.3, 0.7}, {0.5, 0.2}, true}) == RN_OK &&
           rn_stroke(sim, &(RnStroke){{1, 0.9}, {1.4, 0.7}, 0.1, 2, {0}}) == RN_OK &&
           rn_advance(sim, 0.15, nullptr) == RN_OK;
}

static bool hash_outputs(RnSim *sim, const char *sampled_field, const char *rendered_field,
                         uint64_t *hash) {
    const char *const fields[] = {sampled_field, "vorticity", "speed"};
    const double points[] = {0, 0, 0.77, 0.31, 2, 1};
    struct {
        uint64_t state;
        double diagnostics[RN_MAX_QUANTITIES];
        float samples[3 * 5 + 1];
        uint8_t pixels[3][4 * WIDTH * HEIGHT];
    } outputs = {0};
    RnDiagnostics diagnostics = {0};
    bool ok = rn_state_hash(sim, &outputs.state) == RN_OK &&
              rn_diagnostics(sim, &diagnostics) == RN_OK &&
              rn_sample(sim, &(RnSamples){fields, 3, points, 3, outputs.samples, nullptr}) == RN_OK;
    for (int k = 0; k < 3; k++)
        ok = ok && rn_render(sim, &(RnPicture){k ? fields[k] : rendered_field, WIDTH, HEIGHT,
                                               outputs.pixels[k], 0, .exposure = 0.5}) == RN_OK;
    for (int k = 0; k < diagnostics.count; k++)
        outputs.diagnostics[k] = diagnostics.quantities[k].value;
    *hash = rn_hash(*hash, &outputs, sizeof outputs);
    return ok;
}

RnLiquidDef make_full_liquid_def(int variant) {
    static const RnPuddle puddles[] = {
        {{RN_FORM_BOX, .max = {1, 0.22, 0.5}}, {0.2, 0, 0}},
        {{RN_FORM_SPHERE, {0.8, 0.4, 0.25}, 0.1, .min = {0}}, {0, -1, 0.5}}};
    static const RnObstacle solids[] = {
        {{RN_FORM_SPHERE, {0.3, 0.2, 0.25}, 0.1, .min = {0}}, .velocity = {{.constant = 0.5}}},
        {{RN_FORM_BOX, .min = {0.55, 0.1, 0.1}, .max = {0.56, 0.4, 0.4}, .rotation = {0, 0.3, 0.2}},
         .spin = {0, 1, 0}}};
    static const RnInlet inlet = {
        .center = {0.1, 0.45, 0.2}, .radius = 0.06, .velocity = {2, -1, 0.3}};
    static const RnForm drain = {RN_FORM_SPHERE, {0.9, 0, 0.1}, 0.08, .min = {0}};
    static const int grids[][3] = {{35, 18, 17}, {16, 11, 6}, {38, 96, 11}};
    RnLiquidDef def = rn_liquid_defaults();
    for (int axis = 0; axis < 3; axis++) {
        def.cells[axis] = grids[variant][axis];
        def.size[axis] = axis ? 0.5 : 1;
    }
    def.step = 0.01;
    def.liquid = (RnPuddles){puddles, 2};
    def.solids = (RnObstacles){solids, 2};
    def.inlets = (RnInlets){&inlet, 1};
    def.drains = (RnForms){&drain, 1};
    def.kinematic_viscosity = variant == 1 ? 0.05 : 1e-6 * variant;
    def.boundary[5] = variant == 1 ? RN_BOUNDARY_OPEN : RN_BOUNDARY_WALL;
    if (variant == 2) {
        // Neither the interior of the liquid nor the air above it has fine storage.
        static const RnPuddle deep = {{RN_FORM_BOX, .min = {0, -2, 0}, .max = {1, 0.4, 0.5}}, {0}};
        def.size[1] = 2.5;
        def.size[2] = 0.3;
        def.origin[1] = -1.2;
        def.liquid = (RnPuddles){&deep, 1};
        def.solids.count = 1;
        def.step = 0.005;
        def.gravity[0] = 3;
        def.adaptive = RN_ADAPTIVE_ON;
        def.adaptivity.calm_speed = 0.1;
        def.adaptivity.audit = true;
    }
    return def;
}

// No energy input and adaptive time steps, to cover the energy limiter and the CFL reduction.
RnLiquidDef make_undriven_liquid_def(void) {
    static const RnObstacle ramp = {
        {RN_FORM_BOX, .min = {0.5, -0.4, -1}, .max = {2, 0.2, 1}, .rotation = {0.1, 0, 0.3}},
        .spin = {0}};
    RnLiquidDef def = make_full_liquid_def(1);
    def.step = def.kinematic_viscosity = 0;
    def.solids = (RnObstacles){&ramp, 1};
    def.inlets.count = def.drains.count = 0;
    def.boundary[5] = RN_BOUNDARY_WALL;
    return def;
}

// The free surface's kernels follow those of the closed mesh. Its arrays are one allocation.
static bool hash_free_surface(RnContext *context, RnSim *sim, uint64_t *hash) {
    RnMesh mesh;
    if (rn_liquid_free_surface_mesh(sim, &mesh) != RN_OK)
        return false;
    *hash = rn_hash(*hash, mesh.positions,
                    3 * (3 * mesh.vertex_count + mesh.triangle_count) * sizeof(float));
    rn_mesh_release(context, &mesh);
    return true;
}

static bool replay_liquid_def(RnContext *context, RnLiquidDef def, uint64_t *hash) {
    struct {
        uint64_t state;
        RnLoad loads[2];
    } outputs = {0};
    RnSim *sim = nullptr;
    const bool ok =
        rn_liquid_create(context, &def, &sim) == RN_OK &&
        rn_stroke(sim, &(RnStroke){{0.6, 0.1, 0.2}, {0.8, 0.1, 0.3}, 0.1, 3, {0}}) == RN_OK &&
        rn_advance(sim, 0.12, nullptr) == RN_OK && rn_state_hash(sim, &outputs.state) == RN_OK &&
        rn_loads(sim, outputs.loads, def.solids.count) == RN_OK &&
        hash_free_surface(context, sim, hash);
    *hash = rn_hash(*hash, &outputs, sizeof outputs);
    rn_sim_destroy(sim);
    return ok;
}

// Explicit between walls, and implicit across a periodic side.
static bool replay_flow_bodies(RnContext *context, int variant, uint64_t *hash) {
    RnFlowDef def = make_full_flow_def(variant);
    RnSolid solids[3] = {def.solids.items[0], def.solids.items[1], def.solids.items[2]};
    solids[0].shape.center[0] = variant ? 0.05 : 0.8;
    solids[0].dynamics.density = 0.1;
    solids[2].dynamics.density = 3;
    def.solids.items = solids;
    RnSim *sim = nullptr;
    const bool ok = rn_flow_create(context, &def, &sim) == RN_OK &&
                    rn_advance(sim, 0.05, nullptr) == RN_OK &&
                    hash_outputs(sim, "temperature", "dye", hash);
    rn_sim_destroy(sim);
    return ok;
}

static bool replay_flow(RnContext *context, uint64_t *hash) {
    bool ok = true;
    for (int variant = 0; variant < 3 && ok; variant++) {
        const RnFlowDef def = make_periodic_flow_def(variant);
        RnSim *sim = nullptr;
        ok = rn_flow_create(context, &def, &sim) == RN_OK && interact_with_flow(sim) &&
             hash_outputs(sim, "dye", "dye", hash);
        rn_sim_destroy(sim);
    }
    for (int variant = 0; variant < FULL_FLOW_COUNT && ok; variant++) {
        const RnFlowDef def = make_full_flow_def(variant);
        RnSim *sim = nullptr;
        RnLoad loads[3] = {};
        ok = rn_flow_create(context, &def, &sim) == RN_OK &&
             rn_advance(sim, 0.1, nullptr) == RN_OK &&
             hash_outputs(sim, "temperature", "dye", hash) &&
             rn_loads(sim, loads, def.solids.count) == RN_OK;
        *hash = rn_hash(*hash, loads, sizeof loads);
        rn_sim_destroy(sim);
    }
    return ok && replay_flow_bodies(context, 0, hash) && replay_flow_bodies(context, 1, hash);
}

// Writing a field back runs the kernels of an edit.
static bool hash_flood_maps(RnSim *sim, bool has_manning_field, uint64_t *hash) {
    static const char *const names[] = {"bed", "depth", "max_level", "max_hazard", "manning"};
    static thread_local float values[150 * 127];
    bool ok = true;
    for (int k = 0; k < 4 + has_manning_field && ok; k++) {
        RnFieldInfo field = {};
        ok = rn_find_field(sim, names[k], &field) == RN_OK &&
             rn_read_field(sim, names[k], values, field.count) == RN_OK &&
             (!field.writable || rn_write_field(sim, names[k], values, field.count) == RN_OK);
        *hash = rn_hash(*hash, values, field.count * sizeof *values);
    }
    return ok;
}

// Subgrid tables, from a wall with a gap and a patch of NODATA, at 2.5 pixels a cell.
static RnElevationGrid make_fine_bed(void) {
    enum { COLUMNS = 180, ROWS = 103 };
    static thread_local float pixels[ROWS][COLUMNS];
    for (int j = 0; j < ROWS; j++)
        for (int i = 0; i < COLUMNS; i++)
            pixels[j][i] = i > 150 && i < 160 && j > 20 && j < 30 ? NAN
                           : (i + j) / 2 == 45 && j / 8 != 5      ? 0.05f
                                                                  : -0.15f;
    return (RnElevationGrid){pixels[0], .pixels = {COLUMNS, ROWS}};
}

// Rain on the slopes of a deep river, on a grid that is large enough for local time steps.
static bool replay_local_steps(RnContext *context, uint64_t *hash) {
    RnShallowDef def = rn_shallow_defaults();
    def.cells[0] = 131;
    def.cells[1] = 67;
    def.size[0] = 655;
    def.size[1] = 335;
    def.terrain = (RnTerrain){{-0.002, 0}, 0.3, 60, 9, 40, 30};
    def.initial_level.constant = -3;
    def.boundary[RN_X_MAX].type = RN_BOUNDARY_OPEN;
    def.initial_u.constant = 0.5;
    def.manning = 0.03;
    def.rain.constant = 300;
    RnSim *sim = nullptr;
    const bool ok = rn_shallow_create(context, &def, &sim) == RN_OK &&
                    rn_advance(sim, 14, nullptr) == RN_OK &&
                    hash_outputs(sim, "level", "water", hash);
    rn_sim_destroy(sim);
    return ok;
}

// Local time steps need at least 8,192 cells, and neither hulls nor tracers.
static bool replay_large_flood(RnContext *context, RnElevationGrid fine_bed, uint64_t *hash) {
    RnShallowDef def = make_full_shallow_def(0);
    def.cells[0] = 126;
    def.cells[1] = 67;
    def.fine_bed = fine_bed;
    def.hulls.count = 0;
    def.foam.on = def.material.on = false;
    def.rain.constant = 50;
    RnSim *sim = nullptr;
    const bool ok = rn_shallow_create(context, &def, &sim) == RN_OK &&
                    rn_advance(sim, 0.4, nullptr) == RN_OK &&
                    hash_outputs(sim, "level", "water", hash);
    rn_sim_destroy(sim);
    return ok;
}

// A kinematic box, a floating boat, a sinking box that is added later, and debris.
static bool replay_floating_objects(RnContext *context, uint64_t *hash) {
    static const RnHull hulls[] = {{.center = {0.8, 0.6},
                                    .keel = -0.02,
                                    .length = 0.2,
                                    .beam = 0.1,
                                    .height = 0.05,
                                    .velocity = {0.3, 0.1},
                                    .drag = 0.5,
                                    .shape = RN_HULL_BOX},
                                   {.center = {0.3, 0.7},
                                    .keel = -0.02,
                                    .length = 0.3,
                                    .beam = 0.12,
                                    .height = 0.05,
                                    .heading = 0.4,
                                    .drag = 0.5,
                                    .dynamics.density = 300,
                                    .roll = 0.3,
                                    .thrust = 1},
                                   {.center = {0.9, 0.3},
                                    .length = 0.1,
                                    .beam = 0.06,
                                    .height = 0.05,
                                    .drag = 0.5,
                                    .dynamics.density = 3000,
                                    .shape = RN_HULL_BOX,
                                    .pitch = 0.2}};
    static const RnDebrisGroup debris = {.shape = {.center = {0.6, 0.5}, .radius = 0.4},
                                         .count = 150,
                                         .draft = 0.01,
                                         .response_time = 0.1,
                                         .diffusivity = 1e-3};
    RnShallowDef def = make_full_shallow_def(0);
    def.hulls = (RnHulls){hulls, 2};
    def.debris = (RnDebrisGroups){&debris, 1};
    RnSim *sim = nullptr;
    RnLoad loads[2] = {};
    const bool ok = rn_shallow_create(context, &def, &sim) == RN_OK &&
                    rn_shallow_add_hull(sim, &hulls[2]) == RN_OK &&
                    rn_advance(sim, 0.3, nullptr) == RN_OK &&
                    hash_outputs(sim, "level", "water", hash) &&
                    rn_shallow_remove_hull(sim, 0) == RN_OK && rn_loads(sim, loads, 2) == RN_OK;
    *hash = rn_hash(*hash, loads, sizeof loads);
    rn_sim_destroy(sim);
    return ok;
}

static bool replay_shallow(RnContext *context, uint64_t *hash) {
    bool ok = replay_local_steps(context, hash) && replay_floating_objects(context, hash) &&
              replay_large_flood(context, (RnElevationGrid){}, hash) &&
              replay_large_flood(context, make_fine_bed(), hash);
    for (int variant = 0; variant < 4 && ok; variant++) {
        RnShallowDef def = make_full_shallow_def(variant < 3 ? variant : 1);
        if (variant == 3)
            def.fine_bed = make_fine_bed();
        RnSim *sim = nullptr;
        RnLoad load = {};
        ok = rn_shallow_create(context, &def, &sim) == RN_OK && interact_with_shallow(sim) &&
             hash_outputs(sim, "level", "water", hash) && rn_loads(sim, &load, 1) == RN_OK &&
             hash_flood_maps(sim, variant == 0, hash);
        *hash = rn_hash(*hash, &load, sizeof load);
        rn_sim_destroy(sim);
    }
    return ok;
}

// With surface tension: a pool with solids and an inlet, and then a free drop.
static bool replay_surface_tension(RnContext *context, uint64_t *hash) {
    RnLiquidDef def = make_full_liquid_def(1);
    def.surface_tension = 20;
    def.contact_angle = 60;
    def.kinematic_viscosity = 0;
    if (!replay_liquid_def(context, def, hash))
        return false;
    def.liquid =
        (RnPuddles){&(RnPuddle){.form = {RN_FORM_SPHERE, {0.5, 0.33, 0.25}, 0.1, .min = {0}}}, 1};
    def.solids.count = def.inlets.count = def.drains.count = 0;
    return replay_liquid_def(context, def, hash);
}

RnStatus edit_liquid(RnSim *sim, int edit_index) {
    static const double spin[] = {0, 1, 0.1, 9}, path[] = {0, 0, 0.1, 0.1},
                        profile[] = {0, 0, 0.1, 0, 0.12, 0.15};
    static const RnObstacle bowl = {.form = {.type = RN_FORM_REVOLUTION,
                                             .center = {0.7, 0.1, 0.25},
                                             .points = {profile, 3},
                                             .thickness = 0.004},
                                    .spin = {0, 0, 2},
                                    .spin_table[0] = {.rows = spin, .count = 2},
                                    .has_pivot = true,
                                    .pivot = {0.65, 0.2, 0.25},
                                    .material = RN_MATERIAL_GLASS};
    static const RnInlet inlet = {.center = {0.3, 0.4, 0.3},
                                  .radius = 0.05,
                                  .velocity = {0, -1, 0},
                                  .velocity_table[0] = {.rows = path, .count = 2},
                                  .path[2] = {.rows = path, .count = 2}};
    static const RnForm drain = {.type = RN_FORM_SPHERE, .center = {0.1, 0.1, 0.1}, .radius = 0.08};
    static const RnLiquidMotion motion = {
        .offset = {0.1, 0, 0}, .rotation = {0, 0.3, 0}, .velocity = {1, 0, 0}};
    switch (edit_index) {
    case 0:
        return rn_liquid_add_solid(sim, &bowl);
    case 1:
        return rn_liquid_add_inlet(sim, &inlet);
    case 2:
        return rn_liquid_add_drain(sim, &drain);
    case 3:
        return rn_liquid_set_motion(sim, 0, &motion);
    case 4:
        return rn_liquid_set_drain_motion(sim, 0, &motion);
    default:
        return rn_liquid_remove_solid(sim, 0);
    }
}

static bool replay_liquid_edits(RnContext *context, uint64_t *hash) {
    const RnLiquidDef def = make_undriven_liquid_def();
    struct {
        uint64_t state;
        RnLoad load;
    } outputs = {0};
    RnSim *sim = nullptr;
    RnStatus status = rn_liquid_create(context, &def, &sim);
    for (int k = 0; k < LIQUID_EDIT_COUNT && status == RN_OK; k++) {
        status = edit_liquid(sim, k);
        if (status == RN_OK)
            status = rn_advance(sim, 0.01, nullptr);
    }
    const bool ok = status == RN_OK && rn_state_hash(sim, &outputs.state) == RN_OK &&
                    rn_loads(sim, &outputs.load, 1) == RN_OK &&
                    hash_free_surface(context, sim, hash);
    *hash = rn_hash(*hash, &outputs, sizeof outputs);
    rn_sim_destroy(sim);
    return ok;
}

// A light box that a ball falls on: in a viscous liquid, and then on a sparse and adaptive grid.
static bool replay_liquid_bodies(RnContext *context, int variant, uint64_t *hash) {
    static const RnObstacle solids[] = {
        {.form = {RN_FORM_BOX, .min = {0.4, 0.16, 0.05}, .max = {0.65, 0.3, 0.22},
                  .rotation = {0, 0.2, 0}},
         .spin = {0, 0, 1},
         .dynamics.density = 300},
        {.form = {RN_FORM_SPHERE, {0.55, 0.395, 0.14}, 0.09, .min = {0}},
         .velocity[1].constant = -1,
         .dynamics.density = 2500}};
    RnLiquidDef def = make_full_liquid_def(variant);
    def.solids = (RnObstacles){solids, 2};
    def.step = 0;
    struct {
        uint64_t state;
        RnLoad loads[2];
        uint8_t pixels[4 * 16 * 16];
    } outputs = {0};
    RnSim *sim = nullptr;
    const bool ok =
        rn_liquid_create(context, &def, &sim) == RN_OK && rn_advance(sim, 0.03, nullptr) == RN_OK &&
        rn_liquid_steer(sim, 0, (double[3]){0.2, 0, 0}) == RN_OK &&
        rn_advance(sim, 0.02, nullptr) == RN_OK && rn_loads(sim, outputs.loads, 2) == RN_OK &&
        rn_render(sim, &(RnPicture){"liquid", 16, 16, .pixels = outputs.pixels}) == RN_OK &&
        rn_liquid_remove_solid(sim, 0) == RN_OK && rn_advance(sim, 0.005, nullptr) == RN_OK &&
        rn_state_hash(sim, &outputs.state) == RN_OK;
    *hash = rn_hash(*hash, &outputs, sizeof outputs);
    rn_sim_destroy(sim);
    return ok;
}

static bool replay_liquid(RnContext *context, uint64_t *hash) {
    bool ok = true;
    for (int variant = 0; variant < FULL_LIQUID_COUNT && ok; variant++)
        ok = replay_liquid_def(context, make_full_liquid_def(variant), hash);
    ok = ok && replay_surface_tension(context, hash) && replay_liquid_edits(context, hash);
    ok = ok && replay_liquid_bodies(context, 1, hash) && replay_liquid_bodies(context, 2, hash);
    return ok && replay_liquid_def(context, make_undriven_liquid_def(), hash);
}

const Replay REPLAYS[REPLAY_COUNT] = {{"flow", replay_flow, 0x96d200e8df2a0896},
                                      {"shallow", replay_shallow, 0x7d282440b5ac2969},
                                      {"liquid", replay_liquid, 0x9d29731ba68a7f76}};

uint64_t compute_replay_hash(const Replay *replay, const RnContextDef *def) {
    RnContext *context = nullptr;
    uint64_t hash = 0;
    const bool ok = rn_context_create(def, &context) == RN_OK && replay->run(context, &hash);
    rn_context_destroy(context);
    return ok ? hash : 0;
}

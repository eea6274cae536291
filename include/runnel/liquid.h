// The liquid model: a three-dimensional free-surface liquid, solved by the affine particle-in-cell
// method (APIC) on a staggered grid.
//
// Each struct member has a scene key; docs/scene-keys.md gives the defaults and ranges.
#ifndef RUNNEL_LIQUID_H
#define RUNNEL_LIQUID_H

#include "runnel/bodies.h"
#include "runnel/sim.h"
#include "runnel/values.h"

enum {
    RN_MIN_LIQUID_CELLS = 2,
    RN_MAX_LIQUID_CELLS = 1000,      // along each axis
    RN_MAX_LIQUID_SECTION = 1000000, // cells along y times cells along z
    RN_MAX_LIQUID_VOLUME = 1 << 28,  // cells
    RN_MAX_PARTICLES = 1 << 27,
    RN_MAX_LIQUID_SHAPES = 1024, // in each list
    RN_MAX_INLETS = 32,
};

typedef enum RnFormType {
    RN_FORM_SPHERE,
    RN_FORM_BOX,
    RN_FORM_DISTANCES,
    RN_FORM_REVOLUTION
} RnFormType;

// A three-dimensional shape.
typedef struct RnForm {
    RnFormType type;
    double center[3], radius; // of a sphere
    double min[3], max[3];    // of a box, or the first and last points of `distances`
    RnFieldValue distances;   // m, negative inside; its `shape` must be [nz, ny, nx]
    double rotation[3];       // rad: rotation vector (axis times angle) about the center

    // The profile of a solid of revolution: (radius, height) pairs in m, relative to `center`,
    // about the y axis. They are a closed polygon or, with a `thickness` in m, the midline of a
    // wall.
    RnPoints points;
    double thickness;

    const char *name; // of a solid or a drain; NULL gives one such as "solid_0"
} RnForm;

typedef struct RnForms {
    const RnForm *items;
    int count;
} RnForms;

// A volume of liquid at time zero.
typedef struct RnPuddle {
    RnForm form;
    double velocity[3]; // m/s
} RnPuddle;

typedef struct RnPuddles {
    const RnPuddle *items;
    int count;
} RnPuddles;

typedef enum RnMaterial { RN_MATERIAL_OPAQUE, RN_MATERIAL_GLASS } RnMaterial;

// A rigid solid with prescribed motion. It is static if every member but `form` is zero.
typedef struct RnObstacle {
    RnForm form;
    RnTable velocity[3];   // m/s
    RnTable path[3];       // m: displacement, added to the integral of `velocity`
    double spin[3];        // rad/s: constant angular velocity, in the domain's axes
    RnTable spin_table[3]; // rad/s: its rows replace that component of `spin`
    bool has_pivot;        // if false, the pivot is the form's center
    double pivot[3];       // m: center of rotation, and reference point of the torque

    // These affect only the pictures.
    RnMaterial material;
    bool has_color;  // if false, the material has its default
    double color[3]; // linear red, green and blue, 0 to 1

    RnDynamics dynamics;
} RnObstacle;

typedef struct RnObstacles {
    const RnObstacle *items;
    int count;
} RnObstacles;

// A circular nozzle whose axis is along `velocity`.
typedef struct RnInlet {
    double center[3], radius;  // m
    double velocity[3];        // m/s: constant velocity of the jet, relative to the nozzle
    double start, stop;        // s; a `stop` of 0 means that it never stops
    RnTable velocity_table[3]; // m/s: its rows replace that component of `velocity`
    RnTable path[3];           // m: displacement of the nozzle
    const char *name;          // NULL gives one such as "inlet_0"
} RnInlet;

typedef struct RnInlets {
    const RnInlet *items;
    int count;
} RnInlets;

// The lists of a definition whose items can be edited while the simulation runs.
typedef enum RnLiquidList { RN_LIQUID_SOLIDS, RN_LIQUID_DRAINS, RN_LIQUID_INLETS } RnLiquidList;

typedef struct RnCamera {
    double position[3], target[3]; // m; if they are equal, the camera frames the whole domain
    double field_of_view;          // degrees, vertical
} RnCamera;

// RN_ADAPTIVE_AUTO enables adaptivity if every axis has at least 32 cells.
typedef enum RnAdaptivity { RN_ADAPTIVE_AUTO, RN_ADAPTIVE_OFF, RN_ADAPTIVE_ON } RnAdaptivity;

// Controls where 2 x 2 x 2 fine cells may merge into one coarse cell.
typedef struct RnAdaptivityDef {
    double calm_speed; // m/s: maximum spread of their velocities; 0: derived from the scene
    int band;          // width of the fine layer at the surface and solids, in cells
    RnForms regions;   // shapes that are never coarsened
    bool force_fine, freeze_importance;
    bool keep_particles; // coarsens the pressure solve only, and removes no particles
    bool audit;          // checks the coarse cells in every step; a violation fails the step
} RnAdaptivityDef;

typedef struct RnLiquidDef {
    int cells[3];
    double size[3], origin[3];  // m
    RnBoundaryType boundary[6]; // x_min, x_max, y_min ...: wall, slip or open
    uint64_t seed;
    double step;                // s; 0: adaptive time steps
    double courant;             // CFL number of adaptive time steps
    double kinematic_viscosity; // m2/s
    double density;             // kg/m3
    double damping;             // 1/s
    double gravity[3];          // m/s2
    int particles_per_cell;
    int capacity;              // particles; 0: the initial count or, with inlets, a full domain
    double pressure_tolerance; // residual divergence, relative to the largest initial one
    bool density_correction;
    RnAdaptivity adaptive;
    RnAdaptivityDef adaptivity;

    RnPuddles liquid;
    RnObstacles solids;
    RnInlets inlets;
    RnForms drains;

    double pointer_radius;   // m; 0: a tenth of the domain's shortest side
    double pointer_strength; // 1/s: rate of relaxation to the pointer's velocity
    int foam_count;          // maximum number of foam and spray particles; 0: none
    double foam_lifetime;    // s
    RnCamera camera;

    double surface_tension; // N/m
    double contact_angle;   // degrees, through the liquid, at the closed sides and the solids

    bool has_color;  // if false, pictures show the liquid as water
    double color[3]; // linear red, green and blue, 0 to 1
} RnLiquidDef;

// Returns a definition with every default. `cells` and `size` have none and must be set.
RN_API RnLiquidDef rn_liquid_defaults(void);

RN_API RN_NODISCARD RnStatus rn_liquid_create(RnContext *context, const RnLiquidDef *def,
                                              RnSim **sim);

// Sets the camera of the pictures "liquid" and "resolution". The camera is not simulation state:
// snapshots and the state hash exclude it.
RN_API RN_NODISCARD RnStatus rn_liquid_set_camera(RnSim *sim, const RnCamera *camera);

// These set the members of RnAdaptivityDef, from the next step on. Like the camera, they are not
// simulation state.
RN_API RN_NODISCARD RnStatus rn_liquid_force_fine(RnSim *sim, bool forced);
RN_API RN_NODISCARD RnStatus rn_liquid_freeze_importance(RnSim *sim, bool frozen);

// ---- Solids, drains and inlets ----
//
// The items of each list are indexed in definition order, and the solids as in rn_loads. An added
// item is appended, and the times of its tables count from time 0. Removing an item decreases the
// later indices. Edits are simulation state, and change the snapshot size. One that fails changes
// nothing.

RN_API RN_NODISCARD RnStatus rn_liquid_count_items(const RnSim *sim, RnLiquidList list, int *count);
// The name is valid until the next edit or restore.
RN_API RN_NODISCARD RnStatus rn_liquid_get_name(const RnSim *sim, RnLiquidList list, int index,
                                                const char **name);

// The next step moves the liquid out of an added solid, and keeps its volume.
RN_API RN_NODISCARD RnStatus rn_liquid_add_solid(RnSim *sim, const RnObstacle *solid);
RN_API RN_NODISCARD RnStatus rn_liquid_add_drain(RnSim *sim, const RnForm *drain);
// Raises a default particle capacity to that of a full domain.
RN_API RN_NODISCARD RnStatus rn_liquid_add_inlet(RnSim *sim, const RnInlet *inlet);

RN_API RN_NODISCARD RnStatus rn_liquid_remove_solid(RnSim *sim, int index);
RN_API RN_NODISCARD RnStatus rn_liquid_remove_drain(RnSim *sim, int index);
RN_API RN_NODISCARD RnStatus rn_liquid_remove_inlet(RnSim *sim, int index);

// The pose of a solid or a drain is relative to that in which its shape was given.
typedef struct RnLiquidMotion {
    double offset[3];   // m
    double rotation[3]; // rad: rotation vector about the pivot
    double velocity[3]; // m/s of the pivot
    double spin[3];     // rad/s
} RnLiquidMotion;

typedef struct RnInletMotion {
    double offset[3];       // m, from the inlet's `center`
    double velocity[3];     // m/s of the nozzle
    double jet_velocity[3]; // m/s, relative to the nozzle; zero closes it
} RnInletMotion;

// The setters replace the item's tables by constant velocities. To drag a solid, keep the offset
// and the rotation from the getter: a jump in pose gives the liquid no momentum.
RN_API RN_NODISCARD RnStatus rn_liquid_get_motion(const RnSim *sim, int index,
                                                  RnLiquidMotion *motion);
RN_API RN_NODISCARD RnStatus rn_liquid_set_motion(RnSim *sim, int index,
                                                  const RnLiquidMotion *motion);
RN_API RN_NODISCARD RnStatus rn_liquid_get_drain_motion(const RnSim *sim, int index,
                                                        RnLiquidMotion *motion);
RN_API RN_NODISCARD RnStatus rn_liquid_set_drain_motion(RnSim *sim, int index,
                                                        const RnLiquidMotion *motion);
RN_API RN_NODISCARD RnStatus rn_liquid_get_inlet_motion(const RnSim *sim, int index,
                                                        RnInletMotion *motion);
RN_API RN_NODISCARD RnStatus rn_liquid_set_inlet_motion(RnSim *sim, int index,
                                                        const RnInletMotion *motion);

// Gives the solid with index `solid` a constant `velocity` in m/s, which overrides its tables.
RN_API RN_NODISCARD RnStatus rn_liquid_steer(RnSim *sim, int solid, const double velocity[3]);

// An indexed triangle mesh, wound counterclockwise seen from outside.
typedef struct RnMesh {
    size_t vertex_count, triangle_count;
    float *positions, *normals, *velocities; // [vertex_count, 3]: m, outward unit vectors, m/s
    uint32_t *triangles;                     // [triangle_count, 3]
    double *precise_positions; // set if floats are too coarse, as at map coordinates; else NULL
} RnMesh;

// Extracts the liquid's surface, closed against the domain boundary and slightly inside the solids:
// each edge has two triangles. The mesh is empty if there is no liquid. Blocks until the device has
// finished.
RN_API RN_NODISCARD RnStatus rn_liquid_mesh(RnSim *sim, RnMesh *mesh);

// As rn_liquid_mesh, without the faces against the domain boundary and the solids.
RN_API RN_NODISCARD RnStatus rn_liquid_free_surface_mesh(RnSim *sim, RnMesh *mesh);

// Frees the mesh's arrays. They come from the context's allocator and may outlive the simulation.
RN_API void rn_mesh_release(RnContext *context, RnMesh *mesh);

#endif

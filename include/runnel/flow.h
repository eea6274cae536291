// The flow model: two-dimensional incompressible flow with solids, heat, dye and tracers.
//
// Each member has a scene key; docs/scene-keys.md lists the defaults and ranges.
#ifndef RUNNEL_FLOW_H
#define RUNNEL_FLOW_H

#include "runnel/bodies.h"
#include "runnel/sim.h"
#include "runnel/values.h"

enum {
    RN_MIN_FLOW_CELLS = 4,
    RN_MAX_FLOW_CELLS = 8192,
    RN_MAX_MODES = 16,
    RN_MAX_SOLIDS = 4096,
    RN_MAX_WINDS = 8,
    RN_MAX_EMITTERS = 32,
    RN_MAX_SWARMS = 32,
    RN_MAX_TRACERS = 1 << 22, // over all swarms; the same limit applies to leaves
};

typedef struct RnWavenumbers {
    int count;
    int cycles[RN_MAX_MODES][2]; // per domain, along x and y
} RnWavenumbers;

// A stream function: the sum over k of (amplitude / |k|) sin(2 pi k.x + seeded phase).
typedef struct RnModes {
    RnWavenumbers wavenumbers;
    double amplitude;
} RnModes;

// A Gaussian dye source: the concentrations relax towards `dye` at `rate` times the weight.
typedef struct RnEmitter {
    double center[2], radius; // m; the weight is 1/e at the radius
    double dye[3];
    RnTable rate; // 1/s
} RnEmitter;

typedef struct RnEmitters {
    const RnEmitter *items;
    int count;
} RnEmitters;

typedef struct RnDyeDef {
    int cells[2];         // resolution of the dye grid; zero disables dye
    RnFieldValue initial; // [3, ny, nx] in 0..1; the default is the seeded bands
    int bands[2];         // cycles per domain of the bands
    double source;        // 1/s: relaxation rate towards the bands
    double sharpening;    // 1/s: rate at which a mixture converts to its dominant channel
    double fade;          // 1/s: exponential decay rate
    RnEmitters emitters;
} RnDyeDef;

// The temperature field exists if the diffusivity or the expansion is nonzero, an initial
// temperature is given, or any boundary or solid is heated.
typedef struct RnHeatDef {
    double diffusivity; // m2/s
    double expansion;   // 1/K: the upward acceleration is gravity x expansion x (T - reference)
    double reference;   // K, or degrees of any scale
    double capacity;    // J/(kg K); only scales the reported heat fluxes
} RnHeatDef;

// A rigid solid with prescribed motion, or a dynamic one. With only `shape` set, it is static and
// adiabatic.
typedef struct RnSolid {
    RnShape shape;       // at time 0, or at the time at which it is added
    RnTable velocity[2]; // m/s
    RnTable path[2];     // m: displacement, added to the integral of `velocity`
    RnTable spin;        // rad/s, anticlockwise
    bool has_pivot;      // if false, the pivot is the centroid
    double pivot[2];     // m: centre of rotation, and reference point of the torque
    bool heated;         // isothermal at `temperature`; otherwise adiabatic
    RnTable temperature;
    RnDynamics dynamics;
    const char *name; // NULL gives one such as "solid_0"
} RnSolid;

typedef struct RnSolids {
    const RnSolid *items;
    int count;
} RnSolids;

// A local body force with a Gaussian weight.
typedef struct RnWind {
    double center[2], radius; // m; the weight is 1/e at the radius
    RnTable acceleration[2];  // m/s2
} RnWind;

typedef struct RnWinds {
    const RnWind *items;
    int count;
} RnWinds;

// A group of passive Lagrangian particles, seeded at random inside a shape.
typedef struct RnSwarm {
    RnShape shape;
    int count;
    double settling;    // m/s along gravity
    double diffusivity; // m2/s of the random walk
    double lifetime;    // s until a tracer is reseeded; 0: only when it leaves the domain
    double grip, hold;  // a leaf detaches once the speed exceeds about `grip` m/s for `hold` s
    double flutter;     // m/s: amplitude of a falling leaf's lateral velocity
} RnSwarm;

typedef struct RnSwarms {
    const RnSwarm *items;
    int count;
} RnSwarms;

// The enabled terms of the momentum equation.
typedef struct RnTerms {
    bool convection, viscosity, pressure, buoyancy, force;
} RnTerms;

typedef struct RnPointerDef {
    double strength;   // 1/s: acceleration per unit of pointer velocity
    double radius;     // 1/e radius of the force, as a fraction of the shorter side
    double dye_rate;   // 1/s
    double dye_radius; // 1/e radius of the dye, as a fraction of the shorter side
} RnPointerDef;

typedef struct RnFlowDef {
    int cells[2];
    double size[2], origin[2]; // m
    RnBoundary boundary[4];    // indexed by RnSide
    uint64_t seed;
    double step;    // s; 0 selects adaptive time steps
    double courant; // target Courant number of adaptive steps
    RnAdvection advection;
    double kinematic_viscosity; // m2/s
    double density;             // kg/m3
    double damping;             // 1/s
    double gravity[2];          // m/s2
    RnFieldValue initial_u;     // [ny, nx + 1]
    RnFieldValue initial_v;     // [ny + 1, nx]
    RnModes initial_stream;     // m2/s, added to the initial velocity
    RnModes forcing;            // m2/s2
    double forcing_drift[2];    // rad/s: range of the seeded drift rates of the phases
    RnDyeDef dye;
    RnPointerDef pointer;

    RnSolids solids;
    RnHeatDef heat;
    RnFieldValue initial_temperature; // [ny, nx]; the default is heat.reference
    RnTable body_force[2];            // m/s2
    RnWinds winds;
    RnSwarms tracers, leaves;
    RnTerms terms;
    double pressure_tolerance; // limit on max |div u| * smaller spacing / max speed
} RnFlowDef;

// Returns the default definition. The caller must set `cells` and `size`.
RN_API RnFlowDef rn_flow_defaults(void);

// The initial velocity is projected, so it need not be divergence-free.
RN_API RN_NODISCARD RnStatus rn_flow_create(RnContext *context, const RnFlowDef *def, RnSim **sim);

// Removes the divergence introduced by rn_write_field or rn_stroke, without advancing time. The
// next step does this automatically.
RN_API RN_NODISCARD RnStatus rn_flow_project(RnSim *sim);

RN_API RN_NODISCARD RnStatus rn_flow_get_terms(const RnSim *sim, RnTerms *terms);
RN_API RN_NODISCARD RnStatus rn_flow_set_terms(RnSim *sim, const RnTerms *terms);

// ---- Solids ----
//
// Solids are indexed in definition order, as in rn_loads. A change that would enclose an inflow in
// a sealed region is rejected.

typedef struct RnMotion {
    double offset[2], angle;  // m and rad, relative to the pose in which the shape was given
    double velocity[2], spin; // m/s of the pivot, and rad/s
} RnMotion;

// Appends a solid. Adding or removing a solid changes the snapshot size.
RN_API RN_NODISCARD RnStatus rn_flow_add_solid(RnSim *sim, const RnSolid *solid);
RN_API RN_NODISCARD RnStatus rn_flow_remove_solid(RnSim *sim, int index);

// Replaces the solid's motion tables by a constant velocity and spin. To drag a solid, keep the
// offset and angle from rn_flow_get_motion: a jump in pose displaces no fluid along the way. A
// dynamic solid stays dynamic, and reading its motion blocks.
RN_API RN_NODISCARD RnStatus rn_flow_set_motion(RnSim *sim, int index, const RnMotion *motion);
RN_API RN_NODISCARD RnStatus rn_flow_get_motion(const RnSim *sim, int index, RnMotion *motion);

#endif

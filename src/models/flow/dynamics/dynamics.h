// The dynamic solids of a flow. They are bodies of model.bodies, whose poses only the device knows.
#pragma once

#include "models/flow/dynamics/placement_kernels.h"
#include "models/flow/momentum_kernels.h"
#include "models/flow/solids/solid.h"
#include "models/model.h"

typedef struct RnFlow RnFlow;

// Estimates for the time step and for the description of a scene, over all dynamic bodies.
typedef struct RnDynamicScales {
    double accelerations[2]; // m/s2: upper bounds, due to gravity and the body force
    double speeds[2];        // m/s: the initial or the terminal speed
    double frequency;        // rad/s, of the stiffest spring
    double min_area;         // m2, of the smallest body
} RnDynamicScales;

typedef struct RnFlowDynamics {
    Field prescribed_sdf; // the layout of RnFlowSolids.sdf, for the solids that are not dynamic
    Field deficit;        // see MeasureMomentumDeficit
    Array shapes, masks;  // see placement_kernels.h
    float *host_shapes;
    size_t shape_capacity; // words
    RnDynamicScales scales;
    double previous_dt; // s, of the step before the current one
} RnFlowDynamics;

// body_list.c
void rn_initialize_flow_bodies(RnFlow *flow);
void rn_get_flow_body(const void *model, int index, RnRigidBodyDef *def);
// Makes model.bodies mirror these solids, or changes nothing. See RnBodyList.
[[nodiscard]] RnStatus rn_assign_flow_bodies(RnFlow *flow, const RnFlowSolid *first, int count,
                                             int kept_count, bool checks_overlap);
RnDynamicScales rn_estimate_dynamic_scales(const RnFlow *flow);

// placement.c
// Fits the storage to these solids. Before its first allocation it only reserves.
[[nodiscard]] RnStatus rn_fit_dynamic_solids(RnFlow *flow, const RnFlowSolid *first, int count);
void rn_upload_dynamic_shapes(RnFlow *flow);
BodyGrid rn_get_body_grid(const RnFlow *flow);
void rn_rasterize_dynamic_solids(RnFlow *flow);
// See PublishBodies.
void rn_publish_dynamic_solids(RnFlow *flow, int velocity_word, float prediction);
void rn_update_wall_velocity(RnFlow *flow, Field velocity);

// exchange.c. The steps per second from which the viscous coupling is of second order.
double rn_get_min_coupling_rate(const RnFlow *flow);
float rn_get_prediction_factor(const RnFlow *flow); // of PublishBodies, for this step
// In the order of a step.
void rn_begin_momentum_balance(RnFlow *flow); // from `velocity`
void rn_move_dynamic_solids(RnFlow *flow, double dt);
// `stage` has the velocity of the last stage or, if `is_implicit`, of the midpoint.
void rn_load_dynamic_solids(RnFlow *flow, const AdvanceVelocity *step, Field stage,
                            bool is_implicit, double dt);
void rn_couple_dynamic_solids(RnFlow *flow, double dt);                 // before the pressure solve
void rn_restore_predicted_walls(RnFlow *flow);                          // in `unprojected`
void rn_finish_dynamic_solids(RnFlow *flow, Field velocity, double dt); // after the projection

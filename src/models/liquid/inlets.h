// The liquid's inlets: circular nozzles that may move, and whose jet may change.
#pragma once

#include "geometry/forms.h"
#include "models/liquid/objects/objects.h"

typedef struct RnInletState {
    bool is_active;           // between its start and stop, inside the domain, with a nonzero speed
    double center[3], radius; // m
    double axis[3], speed;    // of the jet, relative to the nozzle: a unit vector or zero, and m/s
    double velocity[3];       // m/s of the liquid: the sum of the next two
    double jet_velocity[3], nozzle_velocity[3]; // m/s
    double offset[3];                           // m, of `center` from that of the definition
} RnInletState;

RnInletState rn_get_inlet_state(const RnLiquid *liquid, int index, double time);

// The part of the jet that is `first` to `last` metres from the nozzle, once that has moved for
// `duration`.
RnPosedForm rn_make_jet_cylinder(const RnInletState *state, double duration, double first,
                                 double last);

// The integral of the jet's speed over the times [from, to] at which the inlet is open, in m.
double rn_compute_jet_length(const RnLiquidObject *inlet, double from, double to);

// An upper bound on the speed of the liquid that any inlet emits in the next `duration`, in m/s.
double rn_get_max_inlet_speed(const RnLiquid *liquid, double duration);

// A sphere that contains the nozzle during the next `dt`. With `includes_jet`, it also contains the
// liquid that is emitted in that time.
RnForm rn_get_inlet_sphere(const RnLiquid *liquid, int index, double dt, bool includes_jet);

[[nodiscard]] RnStatus rn_check_inflow(RnLiquid *liquid, double dt, int *emitted_count);
int rn_emit_particles(RnLiquid *liquid, double dt); // returns their count

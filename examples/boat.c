// A boat is dropped into a basin, settles at its waterline, and is then driven forwards. The
// program integrates the boat's motion; Runnel simulates the water and returns the forces.
#include <runnel/runnel.h>
#include <stdio.h>

static const double MASS = 6000, THRUST = 4000;               // kg, N
static const double FRAME_DT = 1.0 / 60, HEAVE_DAMPING = 1.5; // s, 1/s

static RnStatus simulate_boat(RnSim *sim, RnHull boat) {
    double heave_velocity = 0;
    for (int frame = 1; frame <= 900; frame++) {
        RnLoad load;
        RnStatus status = rn_loads(sim, &load, 1);
        if (status != RN_OK)
            return status;
        boat.velocity[0] += FRAME_DT * (load.force[0] + (frame > 360 ? THRUST : 0)) / MASS;
        boat.velocity[1] += FRAME_DT * load.force[1] / MASS;
        heave_velocity += FRAME_DT * (load.force[2] / MASS - 9.81 - HEAVE_DAMPING * heave_velocity);
        boat.keel += FRAME_DT * heave_velocity;

        if ((status = rn_shallow_set_hull(sim, 0, &boat)) != RN_OK ||
            (status = rn_advance(sim, FRAME_DT, NULL)) != RN_OK ||
            (status = rn_shallow_get_hull(sim, 0, &boat)) != RN_OK)
            return status;
        if (frame % 180 == 0)
            printf("%2.0f s: x %.1f m, speed %.1f m/s, draft %.2f m\n", frame * FRAME_DT,
                   boat.center[0], boat.velocity[0], load.level - boat.keel);
    }
    return RN_OK;
}

int main(void) {
    RnContext *context;
    if (rn_context_create(NULL, &context) != RN_OK)
        return 1;

    const RnHull boat = {.center = {16, 16}, .length = 7, .beam = 3, .height = 1.2, .drag = 0.5};
    RnShallowDef def = rn_shallow_defaults();
    def.size[0] = 64;
    def.size[1] = 32;
    def.cells[0] = 192;
    def.cells[1] = 96;
    def.bed.constant = -4;
    def.initial_level.constant = 0;
    def.hulls = (RnHulls){&boat, 1};
    for (int side = 0; side < 4; side++)
        def.boundary[side].type = RN_BOUNDARY_OPEN;

    RnSim *sim = NULL;
    const bool ok =
        rn_shallow_create(context, &def, &sim) == RN_OK && simulate_boat(sim, boat) == RN_OK;
    if (!ok)
        fprintf(stderr, "%s\n", rn_last_error(context));
    rn_sim_destroy(sim);
    rn_context_destroy(context);
    return !ok;
}

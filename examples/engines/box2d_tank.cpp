// Box2D with a side view of water. A light crate floats, a rope holds a buoy under water, and a
// stone sinks to the floor. Box2D owns the bodies, and Runnel gives them the water's impulses.
#include <box2d/box2d.h>
#include <runnel/runnel.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

// The tank is two cells thick along z. Units are SI.
constexpr float WIDTH = 2.4f, HEIGHT = 1.2f, THICKNESS = 0.05f, LEVEL = 0.6f;
constexpr float GRAVITY = 9.81f, DT = 1.0f / 60;

struct Box {
    b2Vec2 center, half_size;
    float density; // kg/m3
};

enum { CRATE, BUOY, STONE, BODY_COUNT };
const Box BOXES[BODY_COUNT] = {{{0.5f, 0.8f}, {0.25f, 0.15f}, 50},
                               {{1.3f, 0.25f}, {0.1f, 0.1f}, 50},
                               {{1.9f, 0.35f}, {0.15f, 0.1f}, 2500}};

static RnContext *context;

static void check_status(RnStatus status) {
    if (status != RN_OK) {
        std::fprintf(stderr, "%s\n", rn_last_error(context));
        std::exit(1);
    }
}

static b2Body *create_walls(b2World &world) {
    const b2BodyDef def;
    const b2Vec2 corners[] = {{0, 0}, {0, HEIGHT}, {WIDTH, HEIGHT}, {WIDTH, 0}};
    b2ChainShape outline;
    outline.CreateLoop(corners, 4);
    b2Body *walls = world.CreateBody(&def);
    walls->CreateFixture(&outline, 0);
    return walls;
}

static b2Body *create_body(b2World &world, const Box &box) {
    b2BodyDef def;
    def.type = b2_dynamicBody;
    def.position = box.center;
    b2PolygonShape shape;
    shape.SetAsBox(box.half_size.x, box.half_size.y);
    b2Body *body = world.CreateBody(&def);
    body->CreateFixture(&shape, box.density * THICKNESS); // kg/m2
    return body;
}

// The solid is as thick as the tank, so no water passes beside it.
static RnObstacle make_solid(const Box &box, const b2Body &body) {
    const b2Vec2 low = box.center - box.half_size, high = box.center + box.half_size;
    RnObstacle solid = {};
    solid.form.type = RN_FORM_BOX;
    solid.form.min[0] = low.x, solid.form.min[1] = low.y;
    solid.form.max[0] = high.x, solid.form.max[1] = high.y, solid.form.max[2] = THICKNESS;
    solid.dynamics.mass = body.GetMass();
    std::ranges::fill(solid.dynamics.inertia, body.GetInertia());
    solid.dynamics.locked_axes = RN_LOCK_Z | RN_LOCK_ROTATION_X | RN_LOCK_ROTATION_Y;
    solid.dynamics.ignores_contacts = true; // Box2D resolves them
    return solid;
}

static RnSim *create_tank(const RnObstacle *solids) {
    RnPuddle water = {};
    water.form.type = RN_FORM_BOX;
    water.form.max[0] = WIDTH, water.form.max[1] = LEVEL, water.form.max[2] = THICKNESS;

    RnLiquidDef def = rn_liquid_defaults();
    def.size[0] = WIDTH, def.size[1] = HEIGHT, def.size[2] = THICKNESS;
    def.cells[0] = 96, def.cells[1] = 48, def.cells[2] = 2;
    def.boundary[4] = def.boundary[5] = RN_BOUNDARY_SLIP;
    def.liquid = {&water, 1};
    def.solids = {solids, BODY_COUNT};
    RnSim *sim;
    check_status(rn_liquid_create(context, &def, &sim));
    return sim;
}

static RnBodyState get_state(const b2Body &body) {
    const b2Vec2 position = body.GetWorldCenter(), velocity = body.GetLinearVelocity();
    const b2Rot half_turn(body.GetAngle() / 2);
    RnBodyState state = {};
    state.position[0] = position.x, state.position[1] = position.y;
    state.position[2] = THICKNESS / 2;
    state.orientation[2] = half_turn.s, state.orientation[3] = half_turn.c;
    state.velocity[0] = velocity.x, state.velocity[1] = velocity.y;
    state.spin[2] = body.GetAngularVelocity();
    return state;
}

// One frame: the water moves, then Box2D does, and then Runnel gets the bodies' new states.
static void run_frame(RnSim *sim, b2World &world, b2Body *const *bodies) {
    RnBodyState states[BODY_COUNT];
    check_status(rn_advance(sim, DT, nullptr));
    check_status(rn_bodies(sim, states, BODY_COUNT));
    for (int k = 0; k < BODY_COUNT; k++) {
        const b2Vec2 impulse(float(states[k].impulse[0]), float(states[k].impulse[1]));
        bodies[k]->ApplyForceToCenter(1 / DT * impulse, true);
        bodies[k]->ApplyTorque(float(states[k].angular_impulse[2]) / DT, true);
    }
    world.Step(DT, 8, 3);
    for (int k = 0; k < BODY_COUNT; k++)
        states[k] = get_state(*bodies[k]);
    check_status(rn_sync_bodies(sim, nullptr, states, BODY_COUNT, DT));
}

int main() {
    b2World world({0, -GRAVITY});
    b2Body *walls = create_walls(world), *bodies[BODY_COUNT];
    RnObstacle solids[BODY_COUNT];
    for (int k = 0; k < BODY_COUNT; k++) {
        bodies[k] = create_body(world, BOXES[k]);
        solids[k] = make_solid(BOXES[k], *bodies[k]);
    }
    b2DistanceJointDef rope_def;
    rope_def.Initialize(walls, bodies[BUOY], {BOXES[BUOY].center.x, 0}, BOXES[BUOY].center);
    rope_def.minLength = 0; // it can go slack
    const b2Joint *rope = world.CreateJoint(&rope_def);

    if (rn_context_create(nullptr, &context) != RN_OK)
        return 1;
    RnSim *sim = create_tank(solids);

    constexpr int FRAME_COUNT = 480, AVERAGED_COUNT = 180;
    float crate_y = 0, tension = 0, max_speed = 0;
    for (int frame = 0; frame < FRAME_COUNT; frame++) {
        run_frame(sim, world, bodies);
        for (const b2Body *body : bodies)
            max_speed = std::max(max_speed, body->GetLinearVelocity().Length());
        if (frame >= FRAME_COUNT - AVERAGED_COUNT) {
            crate_y += bodies[CRATE]->GetPosition().y / AVERAGED_COUNT;
            tension += rope->GetReactionForce(1 / DT).Length() / AVERAGED_COUNT;
        }
    }
    const float level = LEVEL + bodies[CRATE]->GetMass() / (1000 * WIDTH * THICKNESS);
    std::printf("crate draft: %.4f m\nrope tension: %.2f N\n",
                level - (crate_y - BOXES[CRATE].half_size.y), tension);
    std::printf("stone height: %.3f m\nmaximum speed: %.2f m/s\n", bodies[STONE]->GetPosition().y,
                max_speed);
    rn_sim_destroy(sim);
    rn_context_destroy(context);
}

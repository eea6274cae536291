// Jolt Physics with a pool of water. A light crate floats, a rope holds a buoy under water, and a
// stone sinks to the floor. Jolt owns the bodies, and Runnel gives them the water's impulses.
#include <Jolt/Jolt.h>

#include <Jolt/Core/Factory.h>
#include <Jolt/Core/JobSystemSingleThreaded.h>
#include <Jolt/Core/TempAllocator.h>
#include <Jolt/Physics/Body/BodyCreationSettings.h>
#include <Jolt/Physics/Collision/BroadPhase/BroadPhaseLayerInterfaceTable.h>
#include <Jolt/Physics/Collision/Shape/BoxShape.h>
#include <Jolt/Physics/Constraints/DistanceConstraint.h>
#include <Jolt/Physics/PhysicsSystem.h>
#include <Jolt/RegisterTypes.h>
#include <runnel/runnel.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

using JPH::Vec3;

// Units are SI. Both engines have y up, and a gravity of 9.81 m/s2.
constexpr float POOL_SIZE[] = {2, 1.2f, 1}, LEVEL = 0.6f, DT = 1.0f / 60;

struct Box {
    JPH::Float3 center, half_size;
    float density; // kg/m3
};

enum { CRATE, BUOY, STONE, BODY_COUNT };
constexpr Box BOXES[BODY_COUNT] = {{{0.5f, 0.8f, 0.5f}, {0.25f, 0.15f, 0.25f}, 50},
                                   {{1.15f, 0.25f, 0.5f}, {0.1f, 0.1f, 0.1f}, 50},
                                   {{1.65f, 0.35f, 0.5f}, {0.15f, 0.1f, 0.15f}, 2500}};

static RnContext *context;

static void check_status(RnStatus status) {
    if (status != RN_OK) {
        std::fprintf(stderr, "%s\n", rn_last_error(context));
        std::exit(1);
    }
}

static void store_vector(Vec3 vector, double *components) {
    for (unsigned axis = 0; axis < 3; axis++)
        components[axis] = vector[axis];
}

static Vec3 load_vector(const double *components) {
    return {float(components[0]), float(components[1]), float(components[2])};
}

// All bodies are in one layer, and collide with each other.
struct World {
    JPH::BroadPhaseLayerInterfaceTable layers{1, 1};
    JPH::ObjectVsBroadPhaseLayerFilter layer_filter;
    JPH::ObjectLayerPairFilter pair_filter;
    JPH::TempAllocatorMalloc allocator;
    JPH::JobSystemSingleThreaded jobs{JPH::cMaxPhysicsJobs};
    JPH::PhysicsSystem physics;

    World() {
        physics.Init(64, 0, 256, 256, layers, layer_filter, pair_filter);
    }
};

// A density of 0 gives a static body.
static JPH::Body *create_body(World &world, Vec3 center, Vec3 half_size, float density) {
    auto *shape = new JPH::BoxShape(half_size, 0);
    shape->SetDensity(density);
    JPH::BodyCreationSettings settings(
        shape, center, JPH::Quat::sIdentity(),
        density > 0 ? JPH::EMotionType::Dynamic : JPH::EMotionType::Static, 0);
    settings.mAllowSleeping = false;
    JPH::Body *body = world.physics.GetBodyInterface().CreateBody(settings);
    world.physics.GetBodyInterface().AddBody(body->GetID(), JPH::EActivation::Activate);
    return body;
}

// Each wall is a block of the pool's size, beside the pool.
static void create_walls(World &world) {
    const Vec3 half_size = Vec3(POOL_SIZE[0], POOL_SIZE[1], POOL_SIZE[2]) / 2;
    for (const Vec3 side :
         {Vec3::sAxisX(), -Vec3::sAxisX(), -Vec3::sAxisY(), Vec3::sAxisZ(), -Vec3::sAxisZ()})
        create_body(world, half_size + 2 * side * half_size, half_size, 0);
}

static RnObstacle make_solid(const Box &box, const JPH::Body &body) {
    const JPH::MassProperties properties = body.GetShape()->GetMassProperties();
    RnObstacle solid = {};
    solid.form.type = RN_FORM_BOX;
    store_vector(Vec3(box.center) - Vec3(box.half_size), solid.form.min);
    store_vector(Vec3(box.center) + Vec3(box.half_size), solid.form.max);
    solid.dynamics.mass = properties.mMass;
    store_vector(properties.mInertia.GetDiagonal3(), solid.dynamics.inertia);
    solid.dynamics.ignores_contacts = true; // Jolt resolves them
    return solid;
}

static RnSim *create_pool(const RnObstacle *solids) {
    RnPuddle water = {};
    water.form.type = RN_FORM_BOX;
    store_vector({POOL_SIZE[0], LEVEL, POOL_SIZE[2]}, water.form.max);

    RnLiquidDef def = rn_liquid_defaults();
    std::ranges::copy(POOL_SIZE, def.size);
    def.cells[0] = 40, def.cells[1] = 24, def.cells[2] = 20;
    def.liquid = {&water, 1};
    def.solids = {solids, BODY_COUNT};
    RnSim *sim;
    check_status(rn_liquid_create(context, &def, &sim));
    return sim;
}

static RnBodyState get_state(const JPH::Body &body) {
    RnBodyState state = {};
    store_vector(body.GetCenterOfMassPosition(), state.position);
    store_vector(body.GetRotation().GetXYZ(), state.orientation);
    state.orientation[3] = body.GetRotation().GetW();
    store_vector(body.GetLinearVelocity(), state.velocity);
    store_vector(body.GetAngularVelocity(), state.spin);
    return state;
}

// One frame: the water moves, then Jolt does, and then Runnel gets the bodies' new states.
static void run_frame(RnSim *sim, World &world, JPH::Body *const *bodies) {
    RnBodyState states[BODY_COUNT];
    check_status(rn_advance(sim, DT, nullptr));
    check_status(rn_bodies(sim, states, BODY_COUNT));
    for (int k = 0; k < BODY_COUNT; k++) {
        bodies[k]->AddForce(load_vector(states[k].impulse) / DT);
        bodies[k]->AddTorque(load_vector(states[k].angular_impulse) / DT);
    }
    world.physics.Update(DT, 1, &world.allocator, &world.jobs);
    for (int k = 0; k < BODY_COUNT; k++)
        states[k] = get_state(*bodies[k]);
    check_status(rn_sync_bodies(sim, nullptr, states, BODY_COUNT, DT));
}

static void run_pool() {
    World world;
    create_walls(world);
    JPH::Body *bodies[BODY_COUNT];
    RnObstacle solids[BODY_COUNT];
    for (int k = 0; k < BODY_COUNT; k++) {
        const Box &box = BOXES[k];
        bodies[k] = create_body(world, Vec3(box.center), Vec3(box.half_size), box.density);
        solids[k] = make_solid(box, *bodies[k]);
    }
    JPH::DistanceConstraintSettings rope_settings;
    rope_settings.mPoint1 = Vec3(BOXES[BUOY].center) * Vec3(1, 0, 1);
    rope_settings.mPoint2 = Vec3(BOXES[BUOY].center);
    rope_settings.mMinDistance = 0; // it can go slack
    auto *rope =
        new JPH::DistanceConstraint(JPH::Body::sFixedToWorld, *bodies[BUOY], rope_settings);
    world.physics.AddConstraint(rope);

    RnSim *sim = create_pool(solids);
    constexpr int FRAME_COUNT = 300, AVERAGED_COUNT = 120;
    float crate_y = 0, tension = 0, max_speed = 0;
    for (int frame = 0; frame < FRAME_COUNT; frame++) {
        run_frame(sim, world, bodies);
        for (const JPH::Body *body : bodies)
            max_speed = std::max(max_speed, body->GetLinearVelocity().Length());
        if (frame >= FRAME_COUNT - AVERAGED_COUNT) {
            crate_y += bodies[CRATE]->GetPosition().GetY() / AVERAGED_COUNT;
            tension -= rope->GetTotalLambdaPosition() / DT / AVERAGED_COUNT;
        }
    }
    const double level = LEVEL + solids[CRATE].dynamics.mass / (1000 * POOL_SIZE[0] * POOL_SIZE[2]);
    std::printf("crate draft: %.4f m\nrope tension: %.2f N\n",
                level - (crate_y - BOXES[CRATE].half_size.y), tension);
    std::printf("stone height: %.3f m\nmaximum speed: %.2f m/s\n",
                bodies[STONE]->GetPosition().GetY(), max_speed);
    rn_sim_destroy(sim);
}

int main() {
    JPH::RegisterDefaultAllocator();
    JPH::Factory factory;
    JPH::Factory::sInstance = &factory;
    JPH::RegisterTypes();
    if (rn_context_create(nullptr, &context) != RN_OK)
        return 1;
    run_pool();
    rn_context_destroy(context);
    JPH::UnregisterTypes();
}

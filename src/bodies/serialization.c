#include "bodies/serialization.h"

#include "bodies/rigid_body.h"

enum { SECTION_VERSION = 1 };

static const RnMember BODY_MEMBERS[] = {
    {"type", RN_SCALAR(RnBody, type), .max = RN_BODY_DYNAMIC},
    {"is_steered", RN_SCALAR(RnBody, is_steered), .max = 1},
    {"translation", RN_VECTOR(RnBody, translation), RN_BODY_RANGE},
    {"angle", RN_SCALAR(RnBody, angle), RN_BODY_RANGE},
    {"orientation", RN_F64, 4, .offset = offsetof(RnBody, orientation)},
    {"linear_velocity", RN_VECTOR(RnBody, linear_velocity), RN_BODY_RANGE},
    {"angular_velocity", RN_VECTOR(RnBody, angular_velocity), RN_BODY_RANGE},
    {"target_velocity", RN_VECTOR(RnBody, target_velocity), RN_BODY_RANGE},
    {"mass", RN_SCALAR(RnBody, mass), .max = 1e40},
    {"inertia", RN_VECTOR(RnBody, inertia), .max = 1e40},
    {}};

void rn_serialize_body(RnArchiveWriter *writer, const RnBody *body) {
    rn_begin_section(writer, "body", SECTION_VERSION);
    rn_write_members(writer, BODY_MEMBERS, body);
}

RnStatus rn_deserialize_body(RnArchiveReader *reader, RnBody *body) {
    *body = (RnBody){.orientation.w = 1};
    RN_TRY(rn_open_section(reader, "body", SECTION_VERSION));
    RN_TRY(rn_read_members(reader, BODY_MEMBERS, body));
    const double sine = rn_get_length(body->orientation.xyz), cosine = body->orientation.w;
    const double norm = sine * sine + cosine * cosine;
    return norm > 1 - 1e-9 && norm < 1 + 1e-9
               ? RN_OK
               : rn_reject_member(reader, "orientation (squared norm)", norm, 1, 1);
}

const RnMember rn_dynamics_members[] = {
    {"density", RN_SCALAR(RnDynamics, density), .max = 1e40},
    {"given_mass", RN_SCALAR(RnDynamics, mass), .max = 1e40},
    {"has_center_of_mass", RN_SCALAR(RnDynamics, has_center_of_mass)},
    {"center_of_mass", RN_VECTOR(RnDynamics, center_of_mass), RN_BODY_RANGE},
    {"given_inertia", RN_VECTOR(RnDynamics, inertia), .max = 1e40},
    {"inertia_products", RN_VECTOR(RnDynamics, inertia_products), RN_BODY_RANGE},
    {"locked_axes", RN_I32, 1, .offset = offsetof(RnDynamics, locked_axes), .max = 63},
    {"spring_stiffness", RN_SCALAR(RnDynamics, spring.stiffness), .max = 1e40},
    {"spring_damping", RN_SCALAR(RnDynamics, spring.damping), .max = 1e40},
    {"has_friction", RN_SCALAR(RnDynamics, has_friction)},
    {"friction", RN_SCALAR(RnDynamics, friction), .max = 1e40},
    {"restitution", RN_SCALAR(RnDynamics, restitution), .max = 1},
    {"ignores_contacts", RN_SCALAR(RnDynamics, ignores_contacts)},
    {}};

void rn_serialize_dynamics(RnArchiveWriter *writer, const RnDynamics *dynamics) {
    if (rn_is_dynamic(dynamics) || dynamics->has_friction || dynamics->restitution != 0 ||
        dynamics->ignores_contacts)
        rn_write_members(writer, rn_dynamics_members, dynamics);
}

RnStatus rn_deserialize_dynamics(RnArchiveReader *reader, RnDynamics *dynamics) {
    *dynamics = (RnDynamics){};
    return rn_read_members(reader, rn_dynamics_members, dynamics);
}

// A body's section of a checkpoint. The model appends the members that describe its shape.
#pragma once

#include "bodies/body.h"
#include "core/archive.h"

// The range of a body's numbers in an RnMember. Their products cannot overflow.
#define RN_BODY_RANGE .min = -1e40, .max = 1e40

// Begins a section "body".
void rn_serialize_body(RnArchiveWriter *writer, const RnBody *body);

static inline int rn_count_serialized_bodies(const RnArchiveReader *reader) {
    return rn_count_sections(*reader, "body");
}

// Opens the next section "body". The default is a static body in the pose of its definition.
[[nodiscard]] RnStatus rn_deserialize_body(RnArchiveReader *reader, RnBody *body);

// Append and read the members of RnDynamics in the current section. Absent ones are zero.
void rn_serialize_dynamics(RnArchiveWriter *writer, const RnDynamics *dynamics);
[[nodiscard]] RnStatus rn_deserialize_dynamics(RnArchiveReader *reader, RnDynamics *dynamics);
extern const RnMember rn_dynamics_members[];

// A host engine resolves a body's contacts and joints after the fluid has moved it as a free body.
// A light body that they hold would gain a large velocity in every frame, and pump the fluid. So
// the force with which the host holds it is estimated, and acts as its BODY_CONTACT_FORCE.
#pragma once

#include "bodies/table_kernels.h"

// A record has a body's index, and then the generalized velocity that the host gives it.
enum { HOST_RECORD_WORD_COUNT = 7 };

typedef struct UpdateHostForces {
    ArrayOut table;
    ArrayIn records;
    int count;
    int has_lead;
    float rate; // 1/s: the reciprocal of the host's step; 0 clears the forces
    float gravity[3];
} UpdateHostForces;

RN_KERNEL(update_host_forces, UpdateHostForces);

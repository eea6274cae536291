// The storage that the contact solver uses within a step.
#pragma once

#include "bodies/contacts.h"

// The part of rn_fit_contacts that depends on the number of bodies.
[[nodiscard]] RnStatus rn_fit_contact_workspace(RnBodySet *set, int body_count);

// Runnel, a real-time fluid engine. This header includes the whole core library.
#ifndef RUNNEL_RUNNEL_H
#define RUNNEL_RUNNEL_H

#include "runnel/bodies.h"
#include "runnel/context.h"
#include "runnel/flow.h"
#include "runnel/liquid.h"
#include "runnel/scene.h"
#include "runnel/shallow.h"
#include "runnel/sim.h"

#endif

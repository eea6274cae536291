// Every feature of the engine, as a scene and an operation on it, which the name's prefix selects.
// sweep.c adds the domain, whose cells are square and whose shortest side is 1 m.
#include "sweep.h"

#define SWIRL "initial: {stream: {modes: [[1, 2], [3, -1], [4, 3]], amplitude: 0.1}}\n"
#define FLOW "model: flow\nfluid: {kinematic_viscosity: 1e-6}\n" SWIRL
#define PERIODIC "boundary: {x_min: periodic, x_max: periodic, y_min: periodic, y_max: periodic}\n"
#define CHANNEL "boundary: {x_min: {type: inflow, velocity: [1, 0]}, x_max: open, y_max: slip}\n"
#define DISC "shape: circle, center: [0.5, 0.48], radius: 0.15"
#define SQUARE "shape: box, min: [0.3, 0.3], max: [0.6, 0.6]"
#define CYLINDER FLOW CHANNEL "solids: [{" DISC "}]\n"
#define DYED FLOW PERIODIC "dye: {cells: *cells, sharpening: 0.6, fade: 0.01}\n"
#define TRACERS FLOW "tracers: [{" DISC ", count: %d, diffusivity: 1e-5, lifetime: 1}]\n"

#define SHALLOW "model: shallow\ninitial: {level: 0.1, u: 0.2, v: 0.1}\n"
#define HILLS "terrain: {hills: 0.2, hill_size: 0.5}\nfriction: {manning: 0.03}\n"
#define BOAT                                                                                       \
    SHALLOW "hulls: [{center: [0.5, 0.5], keel: 0.08, length: 0.3, beam: 0.1, height: 0.1}]\n"

#define TANK                                                                                       \
    "model: liquid\ninitial: {liquid: [{shape: box, min: [0, 0, 0], max: [999, 0.6, 999], "        \
    "velocity: [0.5, 0, 0.2]}]}\n"
#define LIQUID TANK "adaptive: off\n"
#define BALL "shape: sphere, center: [0.5, 0.5, 0.5], radius: 0.2"

// clang-format off
const Feature FEATURES[] = {
    {"flow/periodic",        .keys = FLOW PERIODIC},
    {"flow/semi-lagrangian", .keys = FLOW PERIODIC "advection: semi-lagrangian\n"},
    {"flow/maccormack",      .keys = FLOW PERIODIC "advection: maccormack\n"},
    {"flow/bfecc",           .keys = FLOW PERIODIC "advection: bfecc\n"},
    {"flow/walls",           .keys = FLOW},
    {"flow/inflow",          .keys = FLOW CHANNEL},
    {"flow/pressure-sides",  .keys = FLOW "boundary: {x_min: {type: pressure, value: 0.1}, x_max: open}\n"},
    {"flow/implicit",        .keys = "model: flow\nfluid: {kinematic_viscosity: 10}\ntime: {step: 1e-3}\nadvection: semi-lagrangian\n"
                                     "boundary: {y_max: {type: wall, velocity: [1, 0]}}\n"},
    {"flow/forces",          .keys = FLOW PERIODIC "forcing: {modes: [[4, 3], [5, 4]], amplitude: 0.01}\ndamping: 0.1\n"
                                     "winds: [{center: [0.5, 0.5], radius: 0.2, acceleration: [1, 0]}]\n"},
    {"flow/heat",            .keys = FLOW "heat: {diffusivity: 1e-6, expansion: 0.01}\nboundary: {y_min: {type: wall, temperature: 1}}\n"},
    {"flow/dye",             .keys = DYED},
    {"flow/circle",          .keys = CYLINDER},
    {"flow/polygon",         .keys = FLOW CHANNEL "solids: [{shape: polygon, points: [[0.3, 0.3], [0.7, 0.4], [0.4, 0.7]]}]\n"},
    {"flow/spinning-box",    .keys = FLOW "solids: [{" SQUARE ", spin: 1}]\n"},
    {"flow/dynamic-box",     .keys = FLOW "gravity: 0\nsolids: [{" SQUARE ", density: 2}]\n"},
    {"flow/dye-in-solids",   .keys = CYLINDER "advection: bfecc\ndye: {cells: *cells}\n"},
    {"flow/tracers",         .keys = TRACERS, "tracers"},
    {"flow/leaves",          .keys = FLOW "leaves: [{" DISC ", count: %d, grip: 0.1, settling: 0.1, flutter: 0.1}]\n", "leaves"},

    {"shallow/walls",        .keys = SHALLOW},
    {"shallow/periodic",     .keys = SHALLOW PERIODIC},
    {"shallow/traced",       .keys = SHALLOW "advection: semi-lagrangian\n"},
    {"shallow/open-sides",   .keys = SHALLOW "boundary: {x_min: {type: discharge, value: 0.02}, x_max: open, y_max: {type: level, value: 0.1}}\n"},
    {"shallow/shores",       .keys = SHALLOW HILLS},
    {"shallow/rain",         .keys = SHALLOW HILLS "rain_mm_per_hour: 100\narrival_depth: 0.01\nsources: [{center: [0.5, 0.5], radius: 0.2, discharge: 1e-3}]\n"},
    {"shallow/solids",       .keys = SHALLOW "solids: [{" DISC "}]\n"},
    {"shallow/foam",         .keys = SHALLOW "foam: true\nmaterial: true\n"},
    {"shallow/hull",         .keys = BOAT},
    {"shallow/dynamic-hull", .keys = SHALLOW "hulls: [{center: [0.5, 0.5], keel: 0.08, length: 0.3, beam: 0.1, height: 0.1, density: 100}]\n"},
    {"shallow/debris",       .keys = SHALLOW "debris: [{" DISC ", count: 10000}]\n"},

    {"liquid/uniform",       .keys = LIQUID, "position"},
    {"liquid/adaptive",      .keys = TANK "adaptive: on\n"},
    {"liquid/viscous",       .keys = LIQUID "fluid: {kinematic_viscosity: 0.01}\n", "position"},
    {"liquid/surface-tension", .keys = LIQUID "fluid: {surface_tension: 10, contact_angle: 60}\n", "position"},
    {"liquid/moving-ball",   .keys = LIQUID "solids: [{" BALL ", velocity: [0.3, 0, 0]}]\n", "position"},
    {"liquid/floating-ball", .keys = LIQUID "solids: [{" BALL ", density: 600}]\n", "position"},
    {"liquid/tipping-bowl",  .keys = LIQUID "solids: [{shape: revolution, center: [0.5, 0.3, 0.5], points: [[0, 0], [0.2, 0], [0.25, 0.3]], thickness: 0.002,\n"
                                     "  pivot: [0.6, 0.6, 0.5], spin: {table: [[0, 0, 0, 0], [1, 0.5, 0, -1]]}, material: glass}]\n", "position"},
    {"liquid/inlet",         .keys = LIQUID "inlets: [{center: [0.5, 0.8, 0.5], radius: 0.15, velocity: [0, -2, 0]}]\nfoam: {count: 20000}\n"
                                     "drains: [{shape: box, min: [0, 0, 0], max: [0.2, 0.2, 0.2]}]\nboundary: {z_max: open}\n", "position"},

    {"start/flow",           .keys = FLOW},
    {"start/solids",         .keys = CYLINDER},
    {"start/dye",            .keys = DYED},
    {"start/shallow",        .keys = SHALLOW HILLS},
    {"start/liquid",         .keys = LIQUID},

    {"draw/dye",             .keys = DYED, "dye"},
    {"draw/vorticity",       .keys = CYLINDER, "vorticity"},
    {"draw/tracers",         .keys = TRACERS, "speed"},
    {"draw/water",           .keys = SHALLOW HILLS "foam: true\n", "water"},
    {"draw/liquid",          .keys = LIQUID "solids: [{" BALL "}]\n", "liquid"},
    {"mesh/liquid",          .keys = LIQUID},

    {"sample/flow",          .keys = FLOW, "u"},
    {"sample/shallow",       .keys = SHALLOW, "level"},
    {"sample/liquid",        .keys = LIQUID, "u"},
    {"read/stored",          .keys = FLOW, "u"},
    {"read/derived",         .keys = FLOW, "vorticity"},
    {"read/particles",       .keys = LIQUID, "velocity"},
    {"write/flow",           .keys = FLOW, "u"},
    {"write/shallow",        .keys = SHALLOW, "depth"},
    {"stroke/flow",          .keys = DYED},
    {"stroke/shallow",       .keys = SHALLOW},
    {"diagnostics/flow",     .keys = CYLINDER},
    {"diagnostics/shallow",  .keys = SHALLOW},
    {"diagnostics/liquid",   .keys = LIQUID},
    {"loads/flow",           .keys = CYLINDER},
    {"loads/hull",           .keys = BOAT},
    {"hash/flow",            .keys = FLOW},
    {"snapshot/shallow",     .keys = SHALLOW},
    {"snapshot/liquid",      .keys = LIQUID},
    {"restore/flow",         .keys = CYLINDER},
    {"restore/shallow",      .keys = SHALLOW},
    {"restore/liquid",       .keys = LIQUID},

    {"save/npy",             .keys = SHALLOW HILLS, "bed.npy"},
    {"save/geotiff",         .keys = SHALLOW HILLS, "bed.tif"},
    {"save/netcdf",          .keys = SHALLOW HILLS, "bed.nc"},
    {"save/png",             .keys = SHALLOW HILLS, "water.png"},
    {"save/checkpoint",      .keys = SHALLOW HILLS, "state.rnl"},
    {"save/particles",       .keys = LIQUID, "position.ply"},
    {"save/mesh-ply",        .keys = LIQUID, "mesh.ply"},
    {"save/mesh-obj",        .keys = LIQUID, "mesh.obj"},
    {"open/npy",             .keys = SHALLOW HILLS, "bed.npy"},
    {"open/geotiff",         .keys = SHALLOW HILLS, "bed.tif"},
    {"open/checkpoint",      .keys = SHALLOW HILLS, "state.rnl"},
    {"open/mesh",            .keys = LIQUID, "mesh.ply"},
    {0},
};
// clang-format on

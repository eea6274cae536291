#pragma once

#include "device/launch.h"

static const float MAX_SOLID_DISTANCE = 4.0f; // In cells: the half-width of the narrow band.

// A path is a list of vertices: x and y in unrotated cells from the pivot, and what connects the
// vertex to the previous one.
enum { VERTEX_X, VERTEX_Y, VERTEX_LINK, VERTEX_WORD_COUNT };
enum { LINK_NONE, LINK_EDGE, LINK_MIDLINE };

// A posed outline for kernels. Lengths are in cells.
typedef struct OutlineSdf {
    int first_vertex, end_vertex; // Its path in the vertex array.
    float axes[4], pivot[2];      // The transform of the vertices; `axes` is row-major.
    float center[2], radius;      // Of a circle, with the radius in cell widths; otherwise 0.
    float aspect_ratio;           // A cell's height over its width.
} OutlineSdf;

// Heat conduction in cut cells. Beside an insulating solid, a cell's capacity is its volume
// fraction and a face's conductance is its aperture. A heated solid fixes the temperature of the
// cells whose centres it covers, with a ghost-fluid Dirichlet condition where its surface crosses
// the line between two centres (Gibou, Fedkiw, Cheng and Kang 2002).
#pragma once

#include "models/flow/solids/walls.kernel.h"

KERNEL_FUNCTION Mask has_fixed_temperature(Field sdf, Index2 idx) {
    return (get_centre_distance(sdf, idx) <= 0.0f) & is_heated(get_cell_owner(sdf, idx));
}

// 0 if the cell's temperature is fixed.
KERNEL_FUNCTION Real get_heat_capacity(Field sdf, Index2 idx) {
    return select_real(has_fixed_temperature(sdf, idx), splat(0.0f),
                       select_real(is_heated(get_cell_owner(sdf, idx)), splat(1.0f),
                                   get_volume_fraction(sdf, idx)));
}

// Whether the face lies on a non-periodic domain boundary.
KERNEL_FUNCTION Mask is_boundary_face(Field cells, Face face) {
    const Ints index = get_face_axis_index(face.cell, face.axis);
    return ((index == 0) | (index == get_axis_length(cells, face.axis))) &
           (splat_int(cells.periodic_axes & (1 << face.axis)) == 0);
}

// The conductance of a face, relative to an uncut face. A domain boundary
// conducts through its aperture.
KERNEL_FUNCTION Real compute_conductance(Field sdf, Field cells, Face face) {
    const Index2 low_cell = shift_face(face, -1, 0).cell;
    const Real aperture = get_aperture(sdf, face);
    const Real low = get_centre_distance(sdf, low_cell), high = get_centre_distance(sdf, face.cell);
    const Real outside = max_real(low, high), span = abs_real(high - low);
    const Real surface_conductance = select_real(
        outside > 0.0f, span / max_real(outside, 0.01f * span + MIN_FRACTION), aperture);
    const Real fixed_count = mask_to_real(has_fixed_temperature(sdf, low_cell)) +
                             mask_to_real(has_fixed_temperature(sdf, face.cell));
    const Real fluid_conductance =
        select_real(is_heated(get_face_owner(sdf, face)), mask_to_real(aperture > 0.0f), aperture);
    return select_real(is_boundary_face(cells, face), aperture,
                       select_real(fixed_count == 0.0f, fluid_conductance,
                                   zero_unless(fixed_count == 1.0f, surface_conductance)));
}

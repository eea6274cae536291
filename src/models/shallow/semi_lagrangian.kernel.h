// Semi-Lagrangian advection of a face's velocity.
#pragma once

#include "models/shallow/barrier.kernel.h"
#include "models/shallow/face.kernel.h"

// Interpolates in a view that includes the ghost cells, so that no index wraps. Lanes past the end
// of the row are clamped too, because one wrapped lane would affect the whole vector.
KERNEL_FUNCTION Real sample_displaced(Field f, Face face, Real along, Real transverse) {
    Field ghosted = f;
    ghosted.origin -= MARGIN_ROWS * (f.pitch + 1);
    ghosted.nx += 2 * MARGIN_ROWS + 1;
    ghosted.ny += 2 * MARGIN_ROWS;
    Real x = along, y = transverse;
    if (face.axis == 1) {
        x = transverse;
        y = along;
    }
    const Ints column = select_ints(iota(face.cell.i) > f.nx, splat_int(f.nx), iota(face.cell.i));
    return interpolate(
        ghosted, displace_index(column + MARGIN_ROWS, clamp_real(x, -0.999f, 0.999f)),
        displace_index(splat_int(face.cell.j + MARGIN_ROWS), clamp_real(y, -0.999f, 0.999f)));
}

// The midpoint backtrace is shorter than a cell. Beside a solid it stays in its own line of cells,
// so it crosses no wall or corner.
KERNEL_FUNCTION Real advect_semi_lagrangian(const UpdateMomentum *args, Face face) {
    const Field h = get_channel(args->water, DEPTH),
                f = get_normal_velocity(args->intermediate, face),
                g = get_tangential_velocity(args->intermediate, face);
    Real min_depth = splat(0.0f);
    if (args->step.barriers.is_present != 0) {
        for (int k = 0; k < 4; k++) { // the side faces of the two cells
            const Index2 offset =
                shift_face(get_low_face((Index2){0, 0}, face.axis), k / 2 - 1, k % 2).cell;
            min_depth = select_real(is_face_blocked(args->flags, args->step.barriers, face.cell,
                                                    1 - face.axis, offset.i, offset.j),
                                    splat(-1.0f), min_depth);
        }
    }
    for (int k = 0; k < 4; k++)
        min_depth = min_real(
            min_depth, min_real(load_offset(h, face, k - 2, -1), load_offset(h, face, k - 2, 1)));
    const float back = -args->step.dt_over_spacing[face.axis];
    const Real back_transverse =
        zero_unless(min_depth >= 0.0f, splat(-args->step.dt_over_spacing[1 - face.axis]));
    const Real half = 0.5f * back * load_cell_at(f, face.cell),
               half_transverse =
                   0.5f * back_transverse * average_tangential(args->intermediate, face);
    return sample_displaced(f, face, back * sample_displaced(f, face, half, half_transverse),
                            back_transverse *
                                sample_displaced(g, face, half - 0.5f, half_transverse + 0.5f));
}

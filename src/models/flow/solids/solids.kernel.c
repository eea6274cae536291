// Updates the fields that depend on the solids' poses and velocities.
#include "geometry/outline.kernel.h"
#include "models/flow/solids/solids_kernels.h"
#include "models/flow/solids/walls.kernel.h"

STRIP_KERNEL rasterize_solid(const RasterizeSolid *args, Strip strip) {
    const Field owners = get_channel(args->sdf, 1);
    const int j = args->box.first[1] + strip.j;
    const Strip local = {args->box.first[0] + strip.i - args->band.first[0],
                         j - args->band.first[1], strip.vector_count};
    const StripDistances distances =
        compute_outline_distances(args->outline, args->vertices, local);
    FOR_EACH_VECTOR(k, strip) {
        const int i = args->box.first[0] + get_strip_index(strip, k).i;
        const Real distance = distances.values[k], previous_owner = load_cell(owners, i, j);
        const Mask is_taken = (distance < MAX_SOLID_DISTANCE) & (iota(i) >= args->band.first[0]) &
                              (iota(i) < args->band.end[0]) &
                              (splat_int(j) >= args->band.first[1]) &
                              (splat_int(j) < args->band.end[1]);
        const Mask is_released = previous_owner == args->owner;
        store_cell(args->sdf, i, j,
                   select_real(is_taken, zero_unless(abs_real(distance) >= SNAP_DISTANCE, distance),
                               select_real(is_released, splat(MAX_SOLID_DISTANCE),
                                           load_cell(args->sdf, i, j))));
        store_cell(owners, i, j,
                   select_real(is_taken, splat(args->owner),
                               select_real(is_released, splat(NO_OWNER), previous_owner)));
    }
}

LANE_KERNEL unpack_nodes(const UnpackNodes *args, Index2 idx) {
    UNROLLED
    for (int channel = 0; channel < 2; channel++) {
        const int word = get_word_index(get_channel(args->sdf, channel), args->first_i + idx.i,
                                        args->first_j + idx.j);
        scatter_ints(args->sdf.data, iota(word),
                     to_bits(load(args->packed, (2 * idx.j + channel) * args->width + idx.i)),
                     iota(idx.i) < args->width);
    }
}

// The index of ghost node `k` along an axis of `cell_count` cells.
KERNEL_FUNCTION int get_ghost_node(int k, int cell_count) {
    if (k < SDF_GHOST_COUNT)
        return k - SDF_GHOST_COUNT;
    return cell_count + k - SDF_GHOST_COUNT;
}

KERNEL_FUNCTION int get_source_node(int ghost, int cell_count, bool is_periodic) {
    if (is_periodic)
        return (ghost + cell_count) % cell_count;
    if (ghost < 0)
        return 0;
    return cell_count;
}

// One workgroup for each channel.
WORKGROUP_KERNEL fill_sdf_ghosts(const FillSdfGhosts *args, Workgroup group) {
    const Field sdf = get_channel(args->sdf, group.index);
    for (int j = group.invocation_index; j <= sdf.ny; j += WORKGROUP_SIZE) {
        for (int k = 0; k < 2 * SDF_GHOST_COUNT; k++) {
            const int i = get_ghost_node(k, sdf.nx);
            const int source = get_source_node(i, sdf.nx, (args->periodic_axes & PERIODIC_X) != 0);
            store_float(sdf.data, get_word_index(sdf, i, j),
                        load_float(sdf.data, get_word_index(sdf, source, j)));
        }
    }
    storage_barrier();
    for (int k = 0; k < 2 * SDF_GHOST_COUNT; k++) {
        const int j = get_ghost_node(k, sdf.ny);
        const int source = get_source_node(j, sdf.ny, (args->periodic_axes & PERIODIC_Y) != 0);
        for (int i = group.invocation_index - SDF_GHOST_COUNT; i < sdf.nx + SDF_GHOST_COUNT;
             i += WORKGROUP_SIZE)
            store_float(sdf.data, get_word_index(sdf, i, j),
                        load_float(sdf.data, get_word_index(sdf, i, source)));
    }
}

LANE_KERNEL compute_solid_velocity(const ComputeSolidVelocity *args, Index2 idx) {
    UNROLLED
    for (int axis = 0; axis < 2; axis++)
        store_channel_at(args->motion, axis, idx,
                         compute_wall_velocity(args->sdf, args->bodies, get_low_face(idx, axis)));
}

LANE_KERNEL convert_cut_faces(const ConvertCutFaces *args, Index2 idx) {
    if (!any_lane(is_near_solids(args->walls.sdf, idx)))
        return;
    UNROLLED
    for (int axis = 0; axis < 2; axis++) {
        const CutFace face = load_cut_face(args->walls, args->velocity, get_low_face(idx, axis));
        Real converted = face.solid + face.relative;
        if (args->mode == CONVERT_TO_MEANS)
            converted = face.solid + face.aperture * (face.mean - face.solid);
        if (args->mode == CONVERT_CLAMP_SPEED)
            converted = select_real(
                (face.aperture > 0.0f) & (abs_real(face.relative) <= args->max_speed), face.mean,
                face.solid +
                    face.aperture * clamp_real(face.relative, -args->max_speed, args->max_speed));
        if ((args->components & (1 << axis)) != 0)
            store_channel_at(args->velocity, axis, idx,
                             select_real(face.aperture < 1.0f, converted, face.mean));
    }
}

LANE_KERNEL extrapolate_into_solids(const ExtrapolateIntoSolids *args, Index2 idx) {
    Real value = load_cell_at(args->field, idx);
    if (any_lane(load_cell_at(args->sdf, idx) <= 0.0f)) {
        Real sum = splat(0.0f), weight_sum = splat(0.0f);
        for (int k = 0; k < 9; k++) {
            const Index2 neighbour = {idx.i + k % 3 - 1, idx.j + k / 3 - 1};
            const Real weight = get_volume_fraction(args->sdf, neighbour);
            sum += weight * load_cell_at(args->field, neighbour);
            weight_sum += weight;
        }
        const Real neighbour_mean =
            select_real(weight_sum > 0.0f, sum / max_real(weight_sum, splat(MIN_FRACTION)),
                        args->decay_factor * value);
        value = select_real(get_volume_fraction(args->sdf, idx) > 0.0f, value, neighbour_mean);
    }
    store_cell_at(args->extrapolated, idx, value);
}

LANE_KERNEL compute_fluid_mask(const ComputeFluidMask *args, Index2 idx) {
    const Real x = min_real((to_real(iota(idx.i)) + 0.5f) * args->ratio_x,
                            splat(to_float(args->sdf.nx) - 0.01f));
    const Real y = splat((to_float(idx.j) + 0.5f) * args->ratio_y);
    Mask is_fluid = interpolate_row(args->sdf, split_coordinate(x), split_coordinate(y)) > 0.0f;
    if (args->includes_heated != 0)
        is_fluid = is_fluid | is_heated(get_cell_owner(args->sdf, idx));
    store_cell_at(args->mask, idx, mask_to_real(is_fluid));
}

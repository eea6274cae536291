// Solves the contacts by projected block Jacobi iteration, with mass splitting and Nesterov's
// extrapolation. A pass over the pairs has one in each lane, and sweeps its contacts in turn. A
// pass over the bodies adds their pairs' impulses in a fixed order. Both skip what has converged.
//
// The velocities already include the last step's sustained force, so that is the warm start.
#include "bodies/contacts/body_pass.kernel.h"
#include "bodies/contacts/pair_setup.kernel.h"
#include "bodies/contacts/pair_sweep.kernel.h"

KERNEL_FUNCTION void update_pairs(const SolveContacts *args, int first, int round) {
    const PairLanes pairs = locate_pairs(args->workspace, first);
    if (!any_lane(load_slots(pairs) != 0))
        return;
    Real scale = splat(1.0f);
    if (round == SETUP_ROUND) {
        set_up_pairs(args, pairs);
    } else if (round == args->store_round) {
        scale = compute_sustained_rate(args, pairs, load_slots(pairs));
    } else {
        sweep_pairs(args, pairs, round);
        return;
    }
    store_total_impulse(pairs, load_slots(pairs), scale);
    if (round == args->store_round)
        start_push(args, pairs, load_slots(pairs), scale);
}

WORKGROUP_KERNEL solve_contacts(const SolveContacts *args, Workgroup group) {
    const ContactWorkspace workspace = args->workspace;
    const int first = group.index * WORKGROUP_SIZE + group.invocation_index,
              stride = args->phases.workgroup_count * WORKGROUP_SIZE;
    for (int phase = args->phases.first; phase < args->phases.end; phase++) {
        const int round = phase >> 1;
        if (round != SETUP_ROUND && round != args->store_round) {
            const int flag = load_int(workspace.words, WORKSPACE_FLAGS + round - 1);
            if (workgroup_uniform_condition(flag == 0)) {
                if (round > args->store_round)
                    break;
                phase = 2 * args->store_round - 1;
                continue;
            }
        }
        if ((phase & 1) == 0) {
            const int pair_count = get_pair_count(workspace);
            for (int pair = first * LANES; pair < pair_count; pair += stride * LANES)
                update_pairs(args, pair, round);
        } else {
            for (int frame = FIRST_BODY_FRAME + first; frame < workspace.frame_count;
                 frame += stride)
                update_body(args, frame, round);
        }
        storage_barrier();
    }
}

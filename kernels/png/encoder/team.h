/* Lets one text be run by a warp in a kernel, and by a single thread on the CPU. All members of a
 * team call a TEAM_FN together, and see what it has written once it returns. */
#pragma once

#include "kernels/common/qualifiers.h"

#ifdef __cplusplus

#include "kernels/common/intrinsics.cuh"

#define TEAM_FN static DEVICE_FN

enum { TEAM_SIZE = WARP_LANES };

TEAM_FN int team_member() {
    return lane_index();
}

TEAM_FN void team_barrier() {
    warp_barrier();
}

TEAM_FN int team_sum(int value) {
    return warp_sum(value);
}

/* Where this member is to append its item, if it has one, to a list that has *count so far. */
TEAM_FN int team_append(bool has_item, int *count) {
    const unsigned members = warp_ballot(has_item);
    const int place = *count + __popc(members & ((1U << lane_index()) - 1));
    *count += __popc(members);
    return place;
}

#else

#define TEAM_FN SHARED_FN

enum { TEAM_SIZE = 1 };

TEAM_FN int team_member(void) {
    return 0;
}

TEAM_FN void team_barrier(void) {
}

TEAM_FN int team_sum(int value) {
    return value;
}

TEAM_FN int team_append(bool has_item, int *count) {
    const int place = *count;
    *count += has_item;
    return place;
}

#endif

/* The member that does what cannot be shared out. */
TEAM_FN bool is_team_leader(void) {
    return team_member() == 0;
}

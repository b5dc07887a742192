/* The inside of an archive's list, which scan.c fills and members.c reads. */
#pragma once

#include "storage/archive/members.h"

#define NOT_UNPACKED UINT64_MAX

struct member {
    struct member_place place;
    /* These two, for one that is ACCESS_IN_ORDER. */
    uint64_t digest;
    uint64_t unpacked_at;
};

/* Returns a descriptor, or -1. Fails too if the archive has changed since it was listed. */
int members_reopen(const struct members *members, uint64_t *size, cuimg_error *error);

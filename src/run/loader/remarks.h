/* What a loader has to say about its items. */
#pragma once

#include "cuimg/loader.h"

/* All zero is an empty list. */
struct remarks {
    struct remark *first, *last;
};

/* Takes only the memory that its text needs, since every item of a large set may have one. */
bool remarks_add(struct remarks *remarks, const cuimg_loader_remark *remark, cuimg_error *error);
/* Empties `from`. */
void remarks_move(struct remarks *to, struct remarks *from);
/* Removes the first, if there is one. */
bool remarks_take(struct remarks *remarks, cuimg_loader_remark *remark);
void remarks_clear(struct remarks *remarks);

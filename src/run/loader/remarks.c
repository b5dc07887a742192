#include "run/loader/remarks.h"

#include <string.h>

#include "core/memory.h"

struct remark {
    struct remark *next;
    int64_t index;
    const char *kind;
    cuimg_status status;
    cuimg_remedy remedy;
    int system_error;
    char message[];
};

bool remarks_add(struct remarks *remarks, const cuimg_loader_remark *remark, cuimg_error *error) {
    const size_t size = strlen(remark->error.message) + 1;
    struct remark *added = allocate(1, sizeof *added + size, error);
    if (!added)
        return false;
    *added = (struct remark){NULL,
                             remark->index,
                             remark->kind,
                             remark->error.status,
                             remark->error.remedy,
                             remark->error.system_error};
    memcpy(added->message, remark->error.message, size);
    remarks_move(remarks, &(struct remarks){added, added});
    return true;
}

void remarks_move(struct remarks *to, struct remarks *from) {
    if (!from->first)
        return;
    *(to->first ? &to->last->next : &to->first) = from->first;
    to->last = from->last;
    *from = (struct remarks){0};
}

bool remarks_take(struct remarks *remarks, cuimg_loader_remark *remark) {
    struct remark *first = remarks->first;
    if (!first)
        return false;
    remarks->first = first->next;
    remark->index = first->index;
    remark->kind = first->kind;
    error_set(&remark->error, first->status, "%s", first->message);
    remark->error.remedy = first->remedy;
    remark->error.system_error = first->system_error;
    free(first);
    return true;
}

void remarks_clear(struct remarks *remarks) {
    for (cuimg_loader_remark remark; remarks_take(remarks, &remark);)
        continue;
}

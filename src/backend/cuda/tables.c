#include "backend/cuda/tables.h"

#include "backend/cuda/arena.h"

static size_t tables_offset(const struct plan *plan, int index) {
    size_t offset = 0;
    for (int i = 0; i < index; i++)
        offset += arena_share_size(plan->ops[i].tables_size);
    return offset;
}

size_t plan_tables_size(const struct plan *plan) {
    return tables_offset(plan, plan->count);
}

uint8_t *tables_of_op(const struct plan *plan, uint8_t *tables, int index) {
    return plan->ops[index].tables_size ? tables + tables_offset(plan, index) : NULL;
}

static bool queue_tables(struct queue *queue, const struct plan *plan, uint8_t *tables,
                         cuimg_error *error) {
    for (int i = 0; i < plan->count; i++) {
        const struct op *op = &plan->ops[i];
        if (op->tables_size > 0 && !queue_copy(queue, tables_of_op(plan, tables, i), op->tables,
                                               op->tables_size, cudaMemcpyHostToDevice, error))
            return false;
    }
    return true;
}

bool upload_tables(struct queue *queue, const struct plan *plan, uint8_t **tables,
                   cuimg_error *error) {
    const size_t size = plan_tables_size(plan);
    *tables = size > 0 ? device_allocate(size, error) : NULL;
    return size == 0 || (*tables && queue_tables(queue, plan, *tables, error));
}

bool gpu_send_tables(const struct gpu *gpu, void *stream, const struct plan *plan, uint8_t *tables,
                     cuimg_error *error) {
    if (!device_enter(gpu, error))
        return false;
    const bool ok = queue_tables(&(struct queue){.stream = stream}, plan, tables, error);
    device_leave();
    return ok;
}

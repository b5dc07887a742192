#include "backend/cuda/tables.h"

#include "backend/cuda/queue.h"

static bool upload_each(void **tables, const struct plan *plan, cuimg_error *error) {
    struct queue queue;
    bool ok = queue_create(&queue, NULL, error);
    for (int i = 0; ok && i < plan->count; i++) {
        const struct op *op = &plan->ops[i];
        if (op->tables_size == 0)
            continue;
        tables[i] = device_allocate(op->tables_size, error);
        ok = tables[i] && queue_copy(&queue, tables[i], op->tables, op->tables_size,
                                     cudaMemcpyHostToDevice, error);
    }
    ok = ok && queue_wait(&queue, error);
    queue_destroy(&queue);
    return ok;
}

void **upload_tables(const struct plan *plan, cuimg_error *error) {
    void **tables = allocate_zeroed((size_t)plan->count, sizeof *tables, error);
    if (!tables || upload_each(tables, plan, error))
        return tables;
    free_tables(tables, plan);
    return NULL;
}

void free_tables(void **tables, const struct plan *plan) {
    for (int i = 0; tables && i < plan->count; i++)
        if (tables[i])
            (void)cudaFree(tables[i]);
    free(tables);
}

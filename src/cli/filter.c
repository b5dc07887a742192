#include "batch/walk.h"
#include "cli/messages.h"
#include "core/output.h"
#include "pipeline/job.h"

enum exit_code filter_command(const struct options *options) {
    cuimg_error error;
    struct cuimg_chain *chain = chain_parse(options->operands[0], &error);
    if (!chain)
        return say_failure(NULL, &error);
    const struct recipe recipe = {chain, options->read, options->write, options->strip,
                                  options->no_orient};
    const char *input = options->operands[1], *path = options->operands[2];
    struct output output =
        output_to(path, options->overwrite ? REPLACE_FILE : REPLACE_NOTHING, NULL);
    struct job job = {.format = options->format ? options->format : format_of_path(path),
                      .sink = &output.sink};
    struct buffer contents = {0};
    struct executor *cpu = cpu_executor_create(&recipe, NULL, &job.error);
    job.pool = pool_create(options->threads, &job.error);
    bool ok = cpu && job.pool && read_input(input, &contents, &job.error);
    job.input = buffer_bytes(&contents);
    ok = ok && cpu->submit(cpu, &job) == JOB_DONE && output_commit(&output, &job.error);
    output_discard(&output);
    if (cpu)
        cpu->destroy(cpu);
    pool_destroy(job.pool);
    buffer_free(&contents);
    chain_free(chain);
    return ok ? EXIT_DONE : say_failure(input, &job.error);
}

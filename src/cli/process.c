#include "cli/process.h"

#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/failure.h"
#include "cli/messages.h"

/* Each of CUDA's work queues adds to its start, and too few would serialise the streams. */
static const char CUDA_QUEUES[] = "2";

/* By default glibc hands a file's buffers back to the kernel, only to fault them in again for the
 * next file, with every thread contending for the address space. */
enum { LARGEST_RECYCLED_BLOCK = 32 << 20, HEAP_KEPT_BYTES = 64 << 20, HEAP_GROWTH_BYTES = 1 << 20 };

/* A file must not get the number of a closed standard stream, and with it that stream's text. */
static void occupy_closed_streams(void) {
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0)
            open("/dev/null", descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

/* Once there are threads, each doubling of the table of descriptors waits out a grace period of the
 * kernel's RCU, and CUDA's start opens enough files to need one. */
static void grow_descriptor_table(void) {
    enum { LAST_DESCRIPTOR = 255 };
    const int descriptor = fcntl(STDIN_FILENO, F_DUPFD, LAST_DESCRIPTOR);
    if (descriptor >= 0)
        close(descriptor);
}

void prepare_process(void) {
    occupy_closed_streams();

    grow_descriptor_table();
    setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
    /* A write past the limit on file size then fails like any other. */
    signal(SIGXFSZ, SIG_IGN);
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", CUDA_QUEUES, false);
    mallopt(M_MMAP_THRESHOLD, LARGEST_RECYCLED_BLOCK);
    mallopt(M_TRIM_THRESHOLD, HEAP_KEPT_BYTES);
    mallopt(M_TOP_PAD, HEAP_GROWTH_BYTES);
}

static void *await_signal(void *signals) {
    int number;
    sigwait(signals, &number);
    cuimg_abandon_outputs();
    /* A thread that is stuck on a full pipe may hold the lock for ever. */
    if (ftrylockfile(stderr) == 0)
        show_status("");
    /* Dying of the signal tells a shell to stop its loop or script too. */
    pthread_sigmask(SIG_UNBLOCK, signals, NULL);
    raise(number);
    return NULL;
}

void clean_up_on_signals(void) {
    static const int ENDING[] = {SIGINT, SIGTERM, SIGHUP, SIGXCPU};
    static sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT_OF(ENDING); i++) {
        struct sigaction inherited; /* nohup, for one, ignores SIGHUP */
        if (sigaction(ENDING[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
            sigaddset(&signals, ENDING[i]);
    }
    /* A closed pipe fails the write, and the run ends in good order. */
    signal(SIGPIPE, SIG_IGN);
    pthread_t thread;
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    if (pthread_create(&thread, NULL, await_signal, &signals) == 0)
        pthread_detach(thread);
    else
        pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
}

enum exit_code finish_standard_output(enum exit_code code) {
    cuimg_error error;
    if (fflush(stdout) != 0)
        set_system_failure(&error, "cannot write");
    else if (ferror(stdout))
        set_failure(&error, CUIMG_ERROR_IO, "cannot write");
    else
        return code;
    return worse_exit_code(code, say_failure("standard output", &error));
}

void exit_at_once(enum exit_code code) {
    _exit(finish_standard_output(code));
}

#include "fibre.h"

#include <sys/mman.h>

#include "runtime.h"

#ifdef CUIMG_ASAN
#include <sanitizer/common_interface_defs.h>

// That check would give each of a thousand fibres a second, large stack.
extern "C" __attribute__((visibility("default"))) const char *__asan_default_options() {
    return "detect_stack_use_after_return=0";
}
#endif

#ifdef __x86_64__
// swapcontext() also makes a system call, for the signal mask, which costs many times this.
extern "C" void emulator_swap_stacks(void **save, void *resume);
asm(R"(
    .pushsection .text
    .globl emulator_swap_stacks
emulator_swap_stacks:
    .irp register, rbp, rbx, r12, r13, r14, r15
    push %\register
    .endr
    mov %rsp, (%rdi)
    mov %rsi, %rsp
    .irp register, r15, r14, r13, r12, rbx, rbp
    pop %\register
    .endr
    ret
    .popsection
)");
#endif

namespace emulator {

namespace {

constexpr size_t STACK_BYTES = 256 << 10;
constexpr size_t GUARD_BYTES = 64 << 10;

Fibre *leaving, *arriving;

// Stacks whose tops lay at one offset in a page would compete for the same sets of the cache.
size_t next_stagger() {
    constexpr size_t STEP = 9 * 64, PAGE = 4096;
    static size_t stagger;
    stagger = (stagger + STEP) % PAGE;
    return stagger;
}

} // namespace

Fibre::Fibre(void (*entry)()) : entry_(entry), stack_size_(STACK_BYTES - next_stagger()) {
    void *mapping = mmap(nullptr, GUARD_BYTES + STACK_BYTES, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (mapping == MAP_FAILED || mprotect(mapping, GUARD_BYTES, PROT_NONE) != 0)
        die("no memory for a thread's stack");
    char *stack = static_cast<char *>(mapping) + GUARD_BYTES;
    stack_ = stack;
#ifdef __x86_64__
    constexpr int SAVED_REGISTERS = 6;
    // Above the address to resume at is a null return address, which ends stack traces.
    void **resume_address = reinterpret_cast<void **>(stack + stack_size_) - 2;
    *resume_address = reinterpret_cast<void *>(start);
    context_ = resume_address - SAVED_REGISTERS;
#else
    getcontext(&context_);
    context_.uc_stack = {stack, 0, stack_size_};
    makecontext(&context_, start, 0);
#endif
}

void Fibre::switch_to(Fibre &next) {
    leaving = this;
    arriving = &next;
#ifdef CUIMG_ASAN
    __sanitizer_start_switch_fiber(nullptr, next.stack_, next.stack_size_);
#endif
#ifdef __x86_64__
    emulator_swap_stacks(&context_, next.context_);
#else
    swapcontext(&context_, &next.context_);
#endif
    arrive();
}

void Fibre::arrive() {
#ifdef CUIMG_ASAN
    __sanitizer_finish_switch_fiber(nullptr, &leaving->stack_, &leaving->stack_size_);
#endif
}

void Fibre::start() {
    arrive();
    arriving->entry_();
}

} // namespace emulator

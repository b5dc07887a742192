// Stacks that take turns on one host thread.
#pragma once

#include <cstddef>

#ifndef __x86_64__
#include <ucontext.h>
#endif

namespace emulator {

class Fibre {
  public:
    // Stands for whatever stack it is left from.
    Fibre() = default;
    // A new stack, which is never freed. `entry` must not return.
    explicit Fibre(void (*entry)());

    // Leaves this fibre, which must be the one running, until another switches back to it.
    void switch_to(Fibre &next);

  private:
    static void start();
    static void arrive();

    void (*entry_)() = nullptr;
    const void *stack_ = nullptr;
    size_t stack_size_ = 0;
#ifdef __x86_64__
    void *context_ = nullptr;
#else
    ucontext_t context_;
#endif
};

} // namespace emulator

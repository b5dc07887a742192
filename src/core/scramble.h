#pragma once

#include <stdint.h>

/* A step of SplitMix64: near numbers give unrelated ones, and no two give the same. */
static inline uint64_t scramble(uint64_t bits) {
    bits += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

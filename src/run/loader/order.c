#include "run/loader/order.h"

#include "core/scramble.h"

/* With fewer bits or rounds, a few items would favour some of their orders. */
enum { LEAST_HALF_BITS = 4, ROUNDS = 8 };

int64_t order_length(const struct order *order) {
    return order->item_count ? (order->item_count - 1) / order->shard_count + 1 : 0;
}

/* A Feistel network permutes the numbers of an even count of bits. Repeating it until the result is
 * below `count` again leaves a permutation of those. */
static uint64_t permute(uint64_t number, uint64_t count, uint64_t key) {
    int half = LEAST_HALF_BITS;
    while ((count - 1) >> half >> half)
        half++;
    const uint64_t mask = (UINT64_C(1) << half) - 1;
    do {
        for (uint64_t round = 0; round < ROUNDS; round++) {
            const uint64_t low = number & mask;
            number =
                low << half | ((number >> half ^ scramble(scramble(key + round) ^ low)) & mask);
        }
    } while (number >= count);
    return number;
}

int64_t order_item(const struct order *order, uint64_t epoch, int64_t position) {
    const int64_t length = order_length(order);
    const int64_t place = position < length ? position * order->shard_count + order->shard
                                            : order->shard * length + (position - length);
    const int64_t item = place % order->item_count;
    return order->shuffle ? (int64_t)permute((uint64_t)item, (uint64_t)order->item_count,
                                             scramble(scramble(~order->seed) + epoch))
                          : item;
}

/* A key has something to sort by in its high half, and an index in its low half. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Sorts keys that come in order of index, and whose high halves have so many bits. Returns
 * whichever of the two arrays then holds them. */
uint64_t *keys_sort(uint64_t *keys, uint64_t *spare, size_t count, unsigned bits);

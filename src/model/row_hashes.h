/* Recognises rows by their values, within a table and from one training to the next. */
#pragma once

#include "fitd/math/hashing.h"
#include "fitd/table/table.h"

/* Hashes each row from its cells' values, not their codes. Models store filters and checksums of
 * these hashes, so the function must never change. */
bool hash_rows(const Table *table, Arena *arena, uint64_t **out, Error *err);

/* A Bloom filter with one hash function. Its false positive rate is at most 6% up to 130,000 rows,
 * and 39% from a million rows. No row can be read back from it. */
typedef struct {
    const uint8_t *bits;
    size_t bytes; /* 0 if there is none */
} BloomFilter;

bool bloom_filter_store(const uint64_t *hashes, size_t rows, Bundle *bundle, const char *name,
                        Error *err);
bool bloom_filter_load(const Bundle *bundle, const char *name, BloomFilter *out, Error *err);
bool bloom_filter_has(BloomFilter filter, uint64_t hash);

double bloom_filter_false_positive_rate(BloomFilter filter);

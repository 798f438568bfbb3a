#include "row_hashes.h"

#include "fitd/algo/rows.h"
#include "fitd/base/pool.h"

enum { CHUNK_ROWS = 4096 };

/* A filter has 16 bits for each row until it reaches USUAL_FILTER_BYTES, and never fewer than 2. */
enum { USUAL_FILTER_BYTES = 256 << 10, MAX_FILTER_BYTES = 1 << 29 };

typedef struct {
    const Table *table;
    uint64_t **of_levels; /* for each column that has levels */
    uint64_t *of_rows;
} HashJob;

static bool hash_levels(const Dictionary *levels, Arena *arena, uint64_t **out, Error *err)
{
    uint64_t *hashes;
    TRY(ARENA_NEW(arena, hashes, levels->count, err));
    for (uint32_t code = 0; code < levels->count; code++)
        for (const char *at = dictionary_text(levels, code).bytes; *at; at++)
            hashes[code] = hash_combine(hashes[code], (unsigned char)*at);
    *out = hashes;
    return true;
}

static bool hash_chunk(void *context, size_t index, size_t lane G_GNUC_UNUSED,
                       Error *err G_GNUC_UNUSED)
{
    const HashJob *job = context;
    Rows rows = rows_chunk(job->table->rows, CHUNK_ROWS, index);
    uint64_t *hashes = job->of_rows + rows.first;
    for (size_t c = 0; c < job->table->width; c++) {
        const uint64_t *of_levels = job->of_levels[c];
        if (of_levels) {
            const uint32_t *codes = job->table->columns[c].codes + rows.first;
            for (size_t i = 0; i < rows.count; i++)
                hashes[i] =
                    hash_cell(hashes[i], codes[i] == NO_CODE ? UINT64_MAX : of_levels[codes[i]]);
        } else {
            const double *numbers = job->table->columns[c].numbers + rows.first;
            hash_kernels()->add_numbers(hashes, numbers, rows.count);
        }
    }
    return true;
}

bool hash_rows(const Table *table, Arena *arena, uint64_t **out, Error *err)
{
    g_auto(Arena) scratch = {0};
    HashJob job = {.table = table};
    TRY(ARENA_NEW(&scratch, job.of_levels, table->width, err));
    TRY(ARENA_NEW(arena, job.of_rows, table->rows, err));
    for (size_t c = 0; c < table->width; c++)
        if (table->columns[c].levels)
            TRY(hash_levels(table->columns[c].levels, &scratch, &job.of_levels[c], err));
    TRY(parallel_for(chunks_of(table->rows, CHUNK_ROWS), hash_chunk, &job, err));
    *out = job.of_rows;
    return true;
}

static size_t bit_of(uint64_t hash, size_t bytes)
{
    return (hash >> 32) * (bytes * 8) >> 32;
}

bool bloom_filter_store(const uint64_t *hashes, size_t rows, Bundle *bundle, const char *name,
                        Error *err)
{
    size_t bytes = MIN(MAX(MIN(rows * 2, USUAL_FILTER_BYTES), rows / 4), MAX_FILTER_BYTES);
    uint8_t *bits;
    TRY(BUNDLE_ADD(bundle, name, bits, bytes, err));
    for (size_t row = 0; row < rows; row++) {
        size_t bit = bit_of(hashes[row], bytes);
        bits[bit / 8] |= 1 << bit % 8;
    }
    return true;
}

bool bloom_filter_load(const Bundle *bundle, const char *name, BloomFilter *out, Error *err)
{
    *out = (BloomFilter){.bytes = bundle_count(bundle, name)};
    return out->bytes == 0 || (bundle_require(out->bytes <= MAX_FILTER_BYTES, name, err) &&
                               BUNDLE_GET(bundle, name, out->bits, out->bytes, err));
}

bool bloom_filter_has(BloomFilter filter, uint64_t hash)
{
    size_t bit = bit_of(hash, filter.bytes);
    return filter.bits[bit / 8] >> bit % 8 & 1;
}

double bloom_filter_false_positive_rate(BloomFilter filter)
{
    size_t set = 0;
    for (size_t i = 0; i < filter.bytes; i++)
        set += (size_t)__builtin_popcount(filter.bits[i]);
    return filter.bytes > 0 ? (double)set / (double)(filter.bytes * 8) : 0;
}

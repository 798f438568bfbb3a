#include "entries.h"

#include "fitd/math/sets.h"
#include "fitd/math/sort.h"

enum {
    CELLS_PER_ROW = 8, /* counting beats sorting up to here */
    MAX_CELLS = 1 << 16,
    FEW_BITS = 6,
    FEW_ROWS = 1 << FEW_BITS,
};

static size_t cells_for(size_t rows)
{
    return MIN(CELLS_PER_ROW * rows, MAX_CELLS);
}

bool entry_sorter_init(EntrySorter *sorter, const TrainingSet *data, Arena *arena, Error *err)
{
    size_t rows = data->n_samples;
    return ARENA_NEW(arena, sorter->entries, rows + 1, err) &&
           ARENA_NEW(arena, sorter->keys, rows, err) &&
           ARENA_NEW(arena, sorter->spare_keys, rows, err) &&
           ARENA_NEW(arena, sorter->cells, cells_for(rows), err) &&
           ARENA_NEW(arena, sorter->sums, cells_for(rows) / 2, err);
}

double entry_sorter_bytes(size_t rows)
{
    return (double)rows * (sizeof(Entry) + 2 * sizeof(uint64_t)) +
           (double)cells_for(rows) * (sizeof(uint64_t) + sizeof(double) / 2.0);
}

/* The three ways of counting write an entry for every cell and keep it if the cell had rows, which
 * is cheaper than a branch that cannot be foreseen. */

static size_t count_targets(EntrySorter *sorter, const NodeStats *stats, Ranks ranks)
{
    uint64_t *cells = sorter->cells;
    double *sums = sorter->sums, mean = stats->mean;
    for (const Sample *s = stats->samples, *end = s + stats->count; s < end; s++) {
        uint32_t code = rank_at(&ranks, s->row);
        cells[code] += ONE_ROW + s->times;
        sums[code] += s->times * (s->target - mean);
    }
    Entry *next = sorter->entries;
    for (uint32_t code = 0; code < ranks.n_codes; code++) {
        uint64_t cell = cells[code];
        *next = (Entry){code, cell >> 32, (uint32_t)cell, .sum = sums[code]};
        next += cell != 0;
    }
    memset(cells, 0, ranks.n_codes * sizeof *cells);
    memset(sums, 0, ranks.n_codes * sizeof *sums);
    return (size_t)(next - sorter->entries);
}

static Entry *list_pairs(const uint64_t *cells, uint32_t n_codes, const double *weights,
                         Entry *next)
{
    double first_weight = weights[0], second_weight = weights[1];
    for (uint32_t code = 0; code < n_codes; code++, cells += 2) {
        uint32_t rows = (cells[0] + cells[1]) >> 32;
        double second = (uint32_t)cells[1] * second_weight;
        *next = (Entry){code, rows, (uint32_t)cells[0] * first_weight + second, .sum = second};
        next += rows != 0;
    }
    return next;
}

static Entry *list_classes(const uint64_t *cells, uint32_t n_codes, const TrainingSet *data,
                           const NodeStats *stats, Entry *next)
{
    for (uint32_t code = 0; code < n_codes; code++, cells += data->n_classes) {
        for (size_t i = 0; i < stats->n_present; i++) {
            uint32_t label = stats->present[i];
            uint64_t cell = cells[label];
            double weight = (uint32_t)cell * data->settings.class_weights[label];
            *next = (Entry){code, cell >> 32, weight, .label = label};
            next += cell != 0;
        }
    }
    return next;
}

static size_t count_labels(EntrySorter *sorter, const TrainingSet *data, const NodeStats *stats,
                           Ranks ranks)
{
    uint64_t *cells = sorter->cells;
    size_t n_classes = data->n_classes;
    for (const Sample *s = stats->samples, *end = s + stats->count; s < end; s++)
        cells[rank_at(&ranks, s->row) * n_classes + s->label] += ONE_ROW + s->times;
    Entry *end = data->one_sum ? list_pairs(cells, ranks.n_codes, data->settings.class_weights,
                                            sorter->entries)
                               : list_classes(cells, ranks.n_codes, data, stats, sorter->entries);
    memset(cells, 0, ranks.n_codes * n_classes * sizeof *cells);
    return (size_t)(end - sorter->entries);
}

/* The sorts return keys: a code in the high half, and a sample's index in the low. */

static const uint64_t *sort_few(EntrySorter *sorter, const NodeStats *stats, Ranks ranks)
{
    uint32_t keys[FEW_ROWS];
    size_t count = stats->count;
    for (uint32_t i = 0; i < count; i++)
        keys[i] = rank_at(&ranks, stats->samples[i].row) << FEW_BITS | i;
    set_kernels()->sort(keys, count);
    for (size_t i = 0; i < count; i++)
        sorter->keys[i] = (uint64_t)(keys[i] >> FEW_BITS) << 32 | keys[i] % FEW_ROWS;
    return sorter->keys;
}

static const uint64_t *sort_many(EntrySorter *sorter, const NodeStats *stats, Ranks ranks)
{
    uint64_t *keys = sorter->keys;
    for (size_t i = 0, count = stats->count; i < count; i++)
        keys[i] = (uint64_t)rank_at(&ranks, stats->samples[i].row) << 32 | i;
    return sort_by_high_half(keys, sorter->spare_keys, stats->count,
                             g_bit_storage(ranks.n_codes - 1));
}

static const uint64_t *sort_contenders(EntrySorter *sorter, const NodeStats *stats, Ranks ranks,
                                       const Histogram *histogram)
{
    const Sample *samples = stats->samples;
    uint64_t *keys = sorter->keys;
    size_t kept = 0, shift = histogram->shift;
    for (size_t i = 0, count = stats->count; i < count; i++) {
        keys[kept] = i;
        kept += histogram->contends[ranks.bands[samples[i].row] >> shift];
    }
    for (size_t i = 0; i < kept; i++)
        keys[i] |= (uint64_t)ranks.wide[samples[keys[i]].row] << 32;
    return sort_by_high_half(keys, sorter->spare_keys, kept, g_bit_storage(ranks.n_codes - 1));
}

static void list_samples(const uint64_t *keys, size_t count, const TrainingSet *data,
                         const NodeStats *stats, Entry *entries)
{
    const double *weights = data->settings.class_weights, mean = stats->mean;
    const Sample *samples = stats->samples;
    bool one_sum = data->one_sum;
    for (size_t i = 0; i < count; i++) {
        const Sample *sample = &samples[(uint32_t)keys[i]];
        uint32_t code = keys[i] >> 32;
        if (!weights) {
            double sum = sample->times * (sample->target - mean);
            entries[i] = (Entry){code, 1, sample->times, .sum = sum};
        } else if (one_sum) {
            double weight = sample->times * weights[sample->label];
            entries[i] = (Entry){code, 1, weight, .sum = weight * sample->label};
        } else {
            double weight = sample->times * weights[sample->label];
            entries[i] = (Entry){code, 1, weight, .label = sample->label};
        }
    }
}

static bool suits_counting(const TrainingSet *data, const NodeStats *stats, const Ranks *ranks)
{
    return ranks->n_codes * MAX(data->n_classes, 2) <= cells_for(stats->count);
}

Entries sorted_entries(EntrySorter *sorter, const TrainingSet *data, const NodeStats *stats,
                       const Ranks *ranks)
{
    if (suits_counting(data, stats, ranks)) {
        size_t count = data->n_classes == 0 ? count_targets(sorter, stats, *ranks)
                                            : count_labels(sorter, data, stats, *ranks);
        return (Entries){sorter->entries, count};
    }
    bool few = stats->count <= FEW_ROWS && ranks->n_codes <= UINT32_MAX >> FEW_BITS;
    list_samples(few ? sort_few(sorter, stats, *ranks) : sort_many(sorter, stats, *ranks),
                 stats->count, data, stats, sorter->entries);
    return (Entries){sorter->entries, stats->count};
}

static Entry *list_lump(const Histogram *histogram, size_t first, size_t end, uint32_t code,
                        const TrainingSet *data, const NodeStats *stats, Entry *entries)
{
    uint64_t cells[HISTOGRAM_CLASSES] = {0};
    for (size_t band = first; band < end; band++)
        for (size_t label = 0; label < data->n_classes; label++)
            cells[label] += histogram->cells[band * data->n_classes + label];
    Entry *next = data->one_sum ? list_pairs(cells, 1, data->settings.class_weights, entries)
                                : list_classes(cells, 1, data, stats, entries);
    for (Entry *entry = entries; entry < next; entry++)
        entry->code = code;
    return next;
}

Entries sorted_contenders(EntrySorter *sorter, const TrainingSet *data, const NodeStats *stats,
                          const Ranks *ranks, const Histogram *histogram)
{
    if (suits_counting(data, stats, ranks))
        return sorted_entries(sorter, data, stats, ranks);
    const uint64_t *keys = sort_contenders(sorter, stats, *ranks, histogram);
    Entry *next = sorter->entries;
    for (uint32_t first = 0, end = 0; first + 1 < histogram->n_bands; first = end) {
        size_t rows = 0;
        while (end + 1 < histogram->n_bands &&
               histogram->contends[end] == histogram->contends[first])
            rows += histogram_rows(histogram, data->n_classes, end++);
        if (histogram->contends[first]) {
            list_samples(keys, rows, data, stats, next);
            keys += rows;
            next += rows;
        } else {
            next = list_lump(histogram, first, end, ranks->n_codes + first, data, stats, next);
        }
    }
    return (Entries){sorter->entries, (size_t)(next - sorter->entries)};
}

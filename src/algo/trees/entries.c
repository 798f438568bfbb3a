#include "entries.h"

#include "fitd/math/sets.h"
#include "fitd/math/sort.h"

enum {
    CELLS_PER_ROW = 8, /* up to this, a histogram is faster than sorting */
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
    return (double)rows * (sizeof(BinEntry) + 2 * sizeof(uint64_t)) +
           (double)cells_for(rows) * (sizeof(uint64_t) + sizeof(double) / 2.0);
}

/* The shift that brings a cell's rows, as BinEntry.rows counts them, into its low half. */
static unsigned rows_shift(const TrainingSet *data)
{
    return data->settings.row_copies ? 0 : 32;
}

/* The three loops that read a histogram write an entry for every cell, and keep it only if the
 * cell has rows. That is faster than an unpredictable branch. */

static size_t histogram_targets(EntrySorter *sorter, const TrainingSet *data,
                                const NodeStats *stats, BinnedFeature binned)
{
    uint64_t *cells = sorter->cells;
    double *sums = sorter->sums, mean = stats->mean;
    for (const TreeSample *s = stats->samples, *end = s + stats->count; s < end; s++) {
        uint32_t bin = bin_at(&binned, s->row);
        cells[bin] += ONE_ROW + s->copies;
        sums[bin] += s->copies * (s->target - mean);
    }
    BinEntry *next = sorter->entries;
    unsigned shift = rows_shift(data);
    for (uint32_t bin = 0; bin < binned.n_bins; bin++) {
        uint64_t cell = cells[bin];
        *next = (BinEntry){bin, (uint32_t)(cell >> shift), (uint32_t)cell, .sum = sums[bin]};
        next += cell != 0;
    }
    memset(cells, 0, binned.n_bins * sizeof *cells);
    memset(sums, 0, binned.n_bins * sizeof *sums);
    return (size_t)(next - sorter->entries);
}

static BinEntry *list_two_classes(const uint64_t *cells, uint32_t n_bins, const TrainingSet *data,
                                  BinEntry *next)
{
    const double *weights = data->settings.class_weights;
    double first_weight = weights[0], second_weight = weights[1];
    unsigned shift = rows_shift(data);
    for (uint32_t bin = 0; bin < n_bins; bin++, cells += 2) {
        uint32_t rows = (uint32_t)((cells[0] + cells[1]) >> shift);
        double second = (uint32_t)cells[1] * second_weight;
        *next = (BinEntry){bin, rows, (uint32_t)cells[0] * first_weight + second, .sum = second};
        next += rows != 0;
    }
    return next;
}

static BinEntry *list_classes(const uint64_t *cells, uint32_t n_bins, const TrainingSet *data,
                              const NodeStats *stats, BinEntry *next)
{
    unsigned shift = rows_shift(data);
    for (uint32_t bin = 0; bin < n_bins; bin++, cells += data->n_classes) {
        for (size_t i = 0; i < stats->n_present; i++) {
            uint32_t label = stats->present[i];
            uint64_t cell = cells[label];
            double weight = (uint32_t)cell * data->settings.class_weights[label];
            *next = (BinEntry){bin, (uint32_t)(cell >> shift), weight, .label = label};
            next += cell != 0;
        }
    }
    return next;
}

static size_t histogram_labels(EntrySorter *sorter, const TrainingSet *data, const NodeStats *stats,
                               BinnedFeature binned)
{
    uint64_t *cells = sorter->cells;
    size_t n_classes = data->n_classes;
    for (const TreeSample *s = stats->samples, *end = s + stats->count; s < end; s++)
        cells[bin_at(&binned, s->row) * n_classes + s->label] += ONE_ROW + s->copies;
    BinEntry *end = data->single_sum
                        ? list_two_classes(cells, binned.n_bins, data, sorter->entries)
                        : list_classes(cells, binned.n_bins, data, stats, sorter->entries);
    memset(cells, 0, binned.n_bins * n_classes * sizeof *cells);
    return (size_t)(end - sorter->entries);
}

/* The sorts return keys that have a bin in the high half and a sample's index in the low half. */

static const uint64_t *sort_few(EntrySorter *sorter, const NodeStats *stats, BinnedFeature binned)
{
    uint32_t keys[FEW_ROWS];
    size_t count = stats->count;
    for (uint32_t i = 0; i < count; i++)
        keys[i] = bin_at(&binned, stats->samples[i].row) << FEW_BITS | i;
    set_kernels()->sort(keys, count);
    for (size_t i = 0; i < count; i++)
        sorter->keys[i] = (uint64_t)(keys[i] >> FEW_BITS) << 32 | keys[i] % FEW_ROWS;
    return sorter->keys;
}

static const uint64_t *sort_many(EntrySorter *sorter, const NodeStats *stats, BinnedFeature binned)
{
    uint64_t *keys = sorter->keys;
    for (size_t i = 0, count = stats->count; i < count; i++)
        keys[i] = (uint64_t)bin_at(&binned, stats->samples[i].row) << 32 | i;
    return sort_by_high_half(keys, sorter->spare_keys, stats->count,
                             g_bit_storage(binned.n_bins - 1));
}

static const uint64_t *sort_candidates(EntrySorter *sorter, const NodeStats *stats,
                                       BinnedFeature binned, const CoarseHistogram *histogram)
{
    const TreeSample *samples = stats->samples;
    uint64_t *keys = sorter->keys;
    size_t kept = 0, shift = histogram->shift;
    for (size_t i = 0, count = stats->count; i < count; i++) {
        keys[kept] = i;
        kept += histogram->is_candidate[binned.coarse_bins[samples[i].row] >> shift];
    }
    for (size_t i = 0; i < kept; i++)
        keys[i] |= (uint64_t)binned.bins32[samples[keys[i]].row] << 32;
    return sort_by_high_half(keys, sorter->spare_keys, kept, g_bit_storage(binned.n_bins - 1));
}

static void list_samples(const uint64_t *keys, size_t count, const TrainingSet *data,
                         const NodeStats *stats, BinEntry *entries)
{
    const double *weights = data->settings.class_weights, mean = stats->mean;
    const TreeSample *samples = stats->samples;
    bool single_sum = data->single_sum;
    for (size_t i = 0; i < count; i++) {
        const TreeSample *sample = &samples[(uint32_t)keys[i]];
        uint32_t bin = keys[i] >> 32;
        if (!weights) {
            double sum = sample->copies * (sample->target - mean);
            entries[i] = (BinEntry){bin, 1, sample->copies, .sum = sum};
        } else if (single_sum) {
            double weight = sample->copies * weights[sample->label];
            entries[i] = (BinEntry){bin, 1, weight, .sum = weight * sample->label};
        } else {
            double weight = sample->copies * weights[sample->label];
            entries[i] = (BinEntry){bin, 1, weight, .label = sample->label};
        }
    }
    for (size_t i = 0; data->settings.row_copies && i < count; i++)
        entries[i].rows = samples[(uint32_t)keys[i]].copies;
}

static bool histogram_is_faster(const TrainingSet *data, const NodeStats *stats,
                                const BinnedFeature *binned)
{
    return binned->n_bins * MAX(data->n_classes, 2) <= cells_for(stats->count);
}

BinEntries sorted_entries(EntrySorter *sorter, const TrainingSet *data, const NodeStats *stats,
                          const BinnedFeature *binned)
{
    if (histogram_is_faster(data, stats, binned)) {
        size_t count = data->n_classes == 0 ? histogram_targets(sorter, data, stats, *binned)
                                            : histogram_labels(sorter, data, stats, *binned);
        return (BinEntries){sorter->entries, count};
    }
    bool few = stats->count <= FEW_ROWS && binned->n_bins <= UINT32_MAX >> FEW_BITS;
    list_samples(few ? sort_few(sorter, stats, *binned) : sort_many(sorter, stats, *binned),
                 stats->count, data, stats, sorter->entries);
    return (BinEntries){sorter->entries, stats->count};
}

/* Merges the coarse bins from `first` up to `end` into entries with the given bin number. */
static BinEntry *list_merged_bins(const CoarseHistogram *histogram, size_t first, size_t end,
                                  uint32_t bin, const TrainingSet *data, const NodeStats *stats,
                                  BinEntry *entries)
{
    uint64_t cells[MAX_HISTOGRAM_CLASSES] = {0};
    for (size_t coarse_bin = first; coarse_bin < end; coarse_bin++)
        for (size_t label = 0; label < data->n_classes; label++)
            cells[label] += histogram->cells[coarse_bin * data->n_classes + label];
    BinEntry *next = data->single_sum ? list_two_classes(cells, 1, data, entries)
                                      : list_classes(cells, 1, data, stats, entries);
    for (BinEntry *entry = entries; entry < next; entry++)
        entry->bin = bin;
    return next;
}

BinEntries sorted_candidate_entries(EntrySorter *sorter, const TrainingSet *data,
                                    const NodeStats *stats, const BinnedFeature *binned,
                                    const CoarseHistogram *histogram)
{
    if (histogram_is_faster(data, stats, binned))
        return sorted_entries(sorter, data, stats, binned);
    const uint64_t *keys = sort_candidates(sorter, stats, *binned, histogram);
    BinEntry *next = sorter->entries;
    for (uint32_t first = 0, end = 0; first + 1 < histogram->n_bins; first = end) {
        size_t rows = 0;
        while (end + 1 < histogram->n_bins &&
               histogram->is_candidate[end] == histogram->is_candidate[first])
            rows += coarse_histogram_rows(histogram, data->n_classes, end++);
        if (histogram->is_candidate[first]) {
            list_samples(keys, rows, data, stats, next);
            keys += rows;
            next += rows;
        } else {
            next =
                list_merged_bins(histogram, first, end, binned->n_bins + first, data, stats, next);
        }
    }
    return (BinEntries){sorter->entries, (size_t)(next - sorter->entries)};
}

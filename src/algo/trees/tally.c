#include "tally.h"

#include "fitd/math/sets.h"
#include "keys.h"

enum {
    CELLS_PER_ROW = 8, /* counting beats sorting up to here */
    MOST_CELLS = 1 << 16,
    FEW_BITS = 6,
    FEW_ROWS = 1 << FEW_BITS,
};

static size_t cells_for(size_t rows)
{
    return MIN(CELLS_PER_ROW * rows, MOST_CELLS);
}

bool tallier_init(Tallier *tallier, const Lesson *lesson, Arena *arena, Error *err)
{
    size_t rows = lesson->n_samples;
    return ARENA_NEW(arena, tallier->entries, rows + 1, err) &&
           ARENA_NEW(arena, tallier->keys, rows, err) &&
           ARENA_NEW(arena, tallier->spare_keys, rows, err) &&
           ARENA_NEW(arena, tallier->cells, cells_for(rows), err) &&
           ARENA_NEW(arena, tallier->sums, cells_for(rows) / 2, err);
}

double tallier_bytes(size_t rows)
{
    return (double)rows * (sizeof(Entry) + 2 * sizeof(uint64_t)) +
           (double)cells_for(rows) * (sizeof(uint64_t) + sizeof(double) / 2.0);
}

/* The three ways of counting write an entry for every cell and keep it if the cell had rows, which
 * is cheaper than a branch that cannot be foreseen. */

static size_t count_targets(Tallier *tallier, const Group *group, Ranks ranks)
{
    uint64_t *cells = tallier->cells;
    double *sums = tallier->sums, mean = group->mean;
    for (const Sample *s = group->samples, *end = s + group->count; s < end; s++) {
        uint32_t code = rank_at(&ranks, s->row);
        cells[code] += ONE_ROW + s->times;
        sums[code] += s->times * (s->target - mean);
    }
    Entry *next = tallier->entries;
    for (uint32_t code = 0; code < ranks.n_codes; code++) {
        uint64_t cell = cells[code];
        *next = (Entry){code, cell >> 32, (uint32_t)cell, .sum = sums[code]};
        next += cell != 0;
    }
    memset(cells, 0, ranks.n_codes * sizeof *cells);
    memset(sums, 0, ranks.n_codes * sizeof *sums);
    return (size_t)(next - tallier->entries);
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

static Entry *list_classes(const uint64_t *cells, uint32_t n_codes, const Lesson *lesson,
                           const Group *group, Entry *next)
{
    for (uint32_t code = 0; code < n_codes; code++, cells += lesson->n_classes) {
        for (size_t i = 0; i < group->n_present; i++) {
            uint32_t label = group->present[i];
            uint64_t cell = cells[label];
            double weight = (uint32_t)cell * lesson->settings.class_weights[label];
            *next = (Entry){code, cell >> 32, weight, .label = label};
            next += cell != 0;
        }
    }
    return next;
}

static size_t count_labels(Tallier *tallier, const Lesson *lesson, const Group *group, Ranks ranks)
{
    uint64_t *cells = tallier->cells;
    size_t n_classes = lesson->n_classes;
    for (const Sample *s = group->samples, *end = s + group->count; s < end; s++)
        cells[rank_at(&ranks, s->row) * n_classes + s->label] += ONE_ROW + s->times;
    Entry *end =
        lesson->one_sum
            ? list_pairs(cells, ranks.n_codes, lesson->settings.class_weights, tallier->entries)
            : list_classes(cells, ranks.n_codes, lesson, group, tallier->entries);
    memset(cells, 0, ranks.n_codes * n_classes * sizeof *cells);
    return (size_t)(end - tallier->entries);
}

/* The sorts return keys: a code in the high half, and a sample's index in the low. */

static const uint64_t *sort_few(Tallier *tallier, const Group *group, Ranks ranks)
{
    uint32_t keys[FEW_ROWS];
    size_t count = group->count;
    for (uint32_t i = 0; i < count; i++)
        keys[i] = rank_at(&ranks, group->samples[i].row) << FEW_BITS | i;
    set_kernels()->sort(keys, count);
    for (size_t i = 0; i < count; i++)
        tallier->keys[i] = (uint64_t)(keys[i] >> FEW_BITS) << 32 | keys[i] % FEW_ROWS;
    return tallier->keys;
}

static const uint64_t *sort_many(Tallier *tallier, const Group *group, Ranks ranks)
{
    uint64_t *keys = tallier->keys;
    for (size_t i = 0, count = group->count; i < count; i++)
        keys[i] = (uint64_t)rank_at(&ranks, group->samples[i].row) << 32 | i;
    return keys_sort(keys, tallier->spare_keys, group->count, g_bit_storage(ranks.n_codes - 1));
}

static const uint64_t *sort_contenders(Tallier *tallier, const Group *group, Ranks ranks,
                                       const Census *census)
{
    const Sample *samples = group->samples;
    uint64_t *keys = tallier->keys;
    size_t kept = 0, shift = census->shift;
    for (size_t i = 0, count = group->count; i < count; i++) {
        keys[kept] = i;
        kept += census->contends[ranks.bands[samples[i].row] >> shift];
    }
    for (size_t i = 0; i < kept; i++)
        keys[i] |= (uint64_t)ranks.wide[samples[keys[i]].row] << 32;
    return keys_sort(keys, tallier->spare_keys, kept, g_bit_storage(ranks.n_codes - 1));
}

static void list_samples(const uint64_t *keys, size_t count, const Lesson *lesson,
                         const Group *group, Entry *entries)
{
    const double *weights = lesson->settings.class_weights, mean = group->mean;
    const Sample *samples = group->samples;
    bool one_sum = lesson->one_sum;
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

static bool suits_counting(const Lesson *lesson, const Group *group, const Ranks *ranks)
{
    return ranks->n_codes * MAX(lesson->n_classes, 2) <= cells_for(group->count);
}

Entries tally(Tallier *tallier, const Lesson *lesson, const Group *group, const Ranks *ranks)
{
    if (suits_counting(lesson, group, ranks)) {
        size_t count = lesson->n_classes == 0 ? count_targets(tallier, group, *ranks)
                                              : count_labels(tallier, lesson, group, *ranks);
        return (Entries){tallier->entries, count};
    }
    bool few = group->count <= FEW_ROWS && ranks->n_codes <= UINT32_MAX >> FEW_BITS;
    list_samples(few ? sort_few(tallier, group, *ranks) : sort_many(tallier, group, *ranks),
                 group->count, lesson, group, tallier->entries);
    return (Entries){tallier->entries, group->count};
}

static Entry *list_lump(const Census *census, size_t first, size_t end, uint32_t code,
                        const Lesson *lesson, const Group *group, Entry *entries)
{
    uint64_t cells[CENSUS_CLASSES] = {0};
    for (size_t band = first; band < end; band++)
        for (size_t label = 0; label < lesson->n_classes; label++)
            cells[label] += census->cells[band * lesson->n_classes + label];
    Entry *next = lesson->one_sum ? list_pairs(cells, 1, lesson->settings.class_weights, entries)
                                  : list_classes(cells, 1, lesson, group, entries);
    for (Entry *entry = entries; entry < next; entry++)
        entry->code = code;
    return next;
}

Entries tally_contenders(Tallier *tallier, const Lesson *lesson, const Group *group,
                         const Ranks *ranks, const Census *census)
{
    if (suits_counting(lesson, group, ranks))
        return tally(tallier, lesson, group, ranks);
    const uint64_t *keys = sort_contenders(tallier, group, *ranks, census);
    Entry *next = tallier->entries;
    for (uint32_t first = 0, end = 0; first + 1 < census->n_bands; first = end) {
        size_t rows = 0;
        while (end + 1 < census->n_bands && census->contends[end] == census->contends[first])
            rows += census_rows(census, lesson->n_classes, end++);
        if (census->contends[first]) {
            list_samples(keys, rows, lesson, group, next);
            keys += rows;
            next += rows;
        } else {
            next = list_lump(census, first, end, ranks->n_codes + first, lesson, group, next);
        }
    }
    return (Entries){tallier->entries, (size_t)(next - tallier->entries)};
}

#include "summary.h"

enum {
    TABLE_SAMPLE = 100000, /* values in all of a table's samples, while they are exact */
    MIN_SAMPLE = 32,
    THINNED_SAMPLE = 1024, /* values in a sample that is no longer exact */
    BYTES_PER_LEVEL = 100, /* on average, if all are to be kept */
    KEPT_LEVELS = 64,
};

typedef struct {
    uint64_t hash; /* 0 in an empty slot */
    int64_t count;
} SampleSlot;

static size_t exact_limit(size_t width)
{
    return CLAMP(TABLE_SAMPLE / width, MIN_SAMPLE, DISTINCT_CAP);
}

static size_t sample_limit(const ColumnSummary *summary, size_t width)
{
    return summary->shift == 0 ? exact_limit(width) : MIN(exact_limit(width), THINNED_SAMPLE);
}

static size_t slot_count(const Buffer *slots)
{
    return slots->length / sizeof(SampleSlot);
}

static bool is_sampled(const ColumnSummary *summary, uint64_t hash)
{
    return hash <= UINT64_MAX >> summary->shift;
}

static SampleSlot *probe(const Buffer *buffer, uint64_t hash)
{
    SampleSlot *slots = (SampleSlot *)buffer->bytes;
    size_t mask = slot_count(buffer) - 1, at = hash >> 1 & mask;
    while (slots[at].hash != 0 && slots[at].hash != hash)
        at = (at + 1) & mask;
    return &slots[at];
}

/* Moves the sample to a new table, without the values that have left it. */
static bool rehash(ColumnSummary *summary, size_t room, Error *err)
{
    Buffer fresh = {0};
    size_t bytes = sizeof(SampleSlot) << (g_bit_storage(room + room / 4 + 2) + 1);
    TRY(buffer_grow(&fresh, bytes, err));
    memset(fresh.bytes, 0, fresh.length = bytes);
    const SampleSlot *old = (const SampleSlot *)summary->slots.bytes;
    summary->sampled = 0;
    for (size_t i = 0; i < slot_count(&summary->slots); i++) {
        if (old[i].count > 0 && is_sampled(summary, old[i].hash)) {
            *probe(&fresh, old[i].hash) = old[i];
            summary->sampled++;
        }
    }
    summary->used = summary->sampled;
    buffer_clear(&summary->slots);
    summary->slots = fresh;
    return true;
}

static inline bool count_value(ColumnSummary *summary, uint64_t hash, int64_t cells, size_t width,
                               Error *err)
{
    hash |= 1;
    if (!is_sampled(summary, hash))
        return true;
    if (summary->used >= slot_count(&summary->slots) / 2)
        TRY(rehash(summary, summary->sampled, err));
    SampleSlot *slot = probe(&summary->slots, hash);
    int64_t before = slot->count;
    slot->count = MAX(before + cells, 0);
    summary->used += slot->hash == 0;
    slot->hash = hash;
    int change = (slot->count > 0) - (before > 0);
    if (change == 0)
        return true;
    summary->sampled += (size_t)change;
    summary->distinct += ldexp(change, (int)summary->shift);
    while (summary->sampled > sample_limit(summary, width) && summary->shift < 63) {
        summary->shift++;
        TRY(rehash(summary, summary->sampled, err));
    }
    return true;
}

static bool count_numbers(ColumnSummary *summary, const double *numbers, size_t rows, int sign,
                          size_t width, Error *err)
{
    for (size_t r = 0; r < rows; r++) {
        double value = numbers[r] + 0.0; /* -0 is 0 */
        uint64_t bits;
        memcpy(&bits, &value, sizeof bits);
        if (!isnan(value))
            TRY(count_value(summary, stable_mix(bits), sign, width, err));
    }
    return true;
}

static bool add_level(ColumnSummary *summary, Text level, uint32_t *code, Error *err)
{
    TRY(dictionary_add(&summary->levels, level, code, err));
    return *code < summary->counts.length / sizeof(uint32_t) ||
           buffer_append(&summary->counts, &(uint32_t){0}, sizeof(uint32_t), err);
}

static bool keep_commonest(ColumnSummary *summary, Error *err)
{
    g_auto(Dictionary) levels = summary->levels;
    g_auto(Buffer) counts = summary->counts;
    summary->levels = (Dictionary){0};
    summary->counts = (Buffer){0};
    uint32_t ranked[KEPT_LEVELS];
    const uint32_t *old = (const uint32_t *)counts.bytes;
    size_t kept = rank_levels(old, levels.count, ranked, KEPT_LEVELS);
    for (uint32_t i = 0, code; i < kept; i++) {
        TRY(add_level(summary, dictionary_text(&levels, ranked[i]), &code, err));
        ((uint32_t *)summary->counts.bytes)[code] = old[ranked[i]];
    }
    return true;
}

static bool count_ranked_levels(ColumnSummary *summary, const Dictionary *levels,
                                const uint32_t *counts, int sign, size_t width, Error *err)
{
    uint32_t ranked[KEPT_LEVELS], known;
    summary->lacks_levels |= summary->shift > 0;
    if (sign > 0 && summary->lacks_levels) {
        size_t candidates = rank_levels(counts, levels->count, ranked, KEPT_LEVELS);
        for (size_t i = 0; i < candidates; i++)
            TRY(add_level(summary, dictionary_text(levels, ranked[i]), &known, err));
    }
    for (uint32_t code = 0; code < levels->count; code++) {
        if (counts[code] == 0)
            continue;
        Text level = dictionary_text(levels, code);
        known = dictionary_find(&summary->levels, level);
        if (known == NO_CODE && sign > 0 && !summary->lacks_levels)
            TRY(add_level(summary, level, &known, err));
        if (known != NO_CODE) {
            uint32_t *count = (uint32_t *)summary->counts.bytes + known;
            *count = (uint32_t)MAX(*count + sign * (int64_t)counts[code], 0);
        }
    }
    summary->lacks_levels |= summary->levels.count > KEPT_LEVELS &&
                             summary->levels.strings.length > BYTES_PER_LEVEL * exact_limit(width);
    return sign < 0 || !summary->lacks_levels || keep_commonest(summary, err);
}

bool summary_change(ColumnSummary *summary, const Column *column, size_t rows, int sign,
                    size_t width, Error *err)
{
    if (!column_has_values(column, rows))
        return true;
    summary->has_had_values = true;
    if (holds_numbers(column->type)) {
        bool stays_capped = sign > 0 && summary->distinct >= DISTINCT_CAP;
        TRY(count_numbers(summary, column->numbers, rows, sign, width, err));
        summary->is_estimated |= summary->shift > 0 && !stays_capped;
        return true;
    }
    g_auto(Arena) arena = {0};
    const Dictionary *levels = column->levels;
    uint32_t *counts;
    TRY(count_levels(column->codes, column_code_count(column, rows), levels, &arena, &counts, err));
    for (uint32_t code = 0; code < levels->count; code++)
        if (counts[code] > 0)
            TRY(count_value(summary, stable_hash(dictionary_text(levels, code), 0),
                            sign * (int64_t)counts[code], width, err));
    if (column->type != COLUMN_TEXT)
        TRY(count_ranked_levels(summary, levels, counts, sign, width, err));
    summary->is_estimated |= summary->shift > 0 || summary->lacks_levels;
    return true;
}

bool summary_recount(ColumnSummary *summary, const Column *column, size_t rows, size_t width,
                     Error *err)
{
    summary_reset(summary);
    summary->moments = column_moments(column, rows);
    TRY(summary_change(summary, column, rows, 1, width, err));
    summary->is_estimated = false;
    if (summary->shift == 0)
        return true;
    size_t cap = holds_numbers(column->type) ? DISTINCT_CAP : SIZE_MAX, exact;
    TRY(column_distinct(column, rows, cap, &exact, err));
    summary->distinct = exact < cap ? (double)exact : MAX(summary->distinct, (double)exact);
    return true;
}

void summary_reset(ColumnSummary *summary)
{
    buffer_clear(&summary->slots);
    buffer_clear(&summary->counts);
    dictionary_clear(&summary->levels);
    *summary =
        (ColumnSummary){.moments = summary->moments, .has_had_values = summary->has_had_values};
}

bool summary_is_depleted(const ColumnSummary *summary, size_t width)
{
    return summary->shift > 0 && summary->sampled < sample_limit(summary, width) / 8;
}

enum { HAS_HAD_VALUES, IS_ESTIMATED, LACKS_LEVELS, SHIFT, FLAGS };
enum { MOMENTS = sizeof(ColumnMoments) / sizeof(double) };

static bool store_levels(const ColumnSummary *summary, Bundle *bundle, Error *err)
{
    const char **names;
    uint32_t *counts;
    size_t kept = 0;
    TRY(ARENA_NEW(bundle_arena(bundle), names, summary->levels.count, err));
    TRY(ARENA_NEW(bundle_arena(bundle), counts, summary->levels.count, err));
    for (uint32_t code = 0; code < summary->levels.count; code++) {
        names[kept] = dictionary_text(&summary->levels, code).bytes;
        counts[kept] = summary_counts(summary)[code];
        kept += counts[kept] > 0;
    }
    BUNDLE_BORROW(bundle, "levels.counts", counts, kept);
    return names_store((Names){names, kept}, bundle, "levels", err);
}

bool summary_save(const ColumnSummary *summary, Sink sink, Error *err)
{
    g_autoptr(Bundle) bundle = bundle_new();
    const uint8_t flags[FLAGS] = {summary->has_had_values, summary->is_estimated,
                                  summary->lacks_levels, (uint8_t)summary->shift};
    BUNDLE_BORROW(bundle, "flags", flags, FLAGS);
    BUNDLE_BORROW(bundle, "moments", (const double *)&summary->moments, MOMENTS);
    TRY(bundle_put_number(bundle, "distinct", summary->distinct, err));
    uint64_t *hashes;
    uint32_t *counts;
    TRY(BUNDLE_ADD(bundle, "sample", hashes, summary->sampled, err));
    TRY(BUNDLE_ADD(bundle, "sample.counts", counts, summary->sampled, err));
    const SampleSlot *slots = (const SampleSlot *)summary->slots.bytes;
    for (size_t i = 0; i < slot_count(&summary->slots); i++) {
        if (slots[i].count > 0) {
            *hashes++ = slots[i].hash;
            *counts++ = (uint32_t)slots[i].count;
        }
    }
    return store_levels(summary, bundle, err) && bundle_save(bundle, sink, err);
}

static bool load_sample(const Bundle *bundle, ColumnSummary *summary, Error *err)
{
    size_t count = bundle_count(bundle, "sample");
    const uint64_t *hashes;
    const uint32_t *counts;
    TRY(BUNDLE_GET(bundle, "sample", hashes, count, err));
    TRY(BUNDLE_GET(bundle, "sample.counts", counts, count, err));
    TRY(rehash(summary, count, err));
    for (size_t i = 0; i < count; i++) {
        SampleSlot *slot = probe(&summary->slots, hashes[i]);
        TRY(bundle_require(hashes[i] != 0 && slot->hash == 0 && counts[i] > 0, "sample", err));
        *slot = (SampleSlot){hashes[i], counts[i]};
    }
    summary->used = summary->sampled = count;
    return true;
}

bool summary_load(Source source, ColumnSummary *summary, Error *err)
{
    g_autoptr(Bundle) bundle = NULL;
    const uint8_t *flags;
    const double *moments;
    const uint32_t *counts;
    TRY(bundle_load(source, &bundle, err));
    TRY(BUNDLE_GET(bundle, "flags", flags, FLAGS, err));
    TRY(bundle_require(flags[SHIFT] < 64, "flags", err));
    summary->has_had_values = flags[HAS_HAD_VALUES];
    summary->is_estimated = flags[IS_ESTIMATED];
    summary->lacks_levels = flags[LACKS_LEVELS];
    summary->shift = flags[SHIFT];
    TRY(BUNDLE_GET(bundle, "moments", moments, MOMENTS, err));
    memcpy(&summary->moments, moments, sizeof summary->moments);
    TRY(bundle_number(bundle, "distinct", &summary->distinct, err));
    TRY(dictionary_load(&summary->levels, bundle, "levels", err));
    TRY(BUNDLE_GET(bundle, "levels.counts", counts, summary->levels.count, err));
    if (summary->levels.count > 0)
        TRY(buffer_append(&summary->counts, counts, summary->levels.count * sizeof *counts, err));
    return load_sample(bundle, summary, err);
}

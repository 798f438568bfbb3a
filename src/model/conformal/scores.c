#include "scores.h"

#include "fitd/math/rng.h"
#include "fitd/math/sort.h"

#include <float.h>

/* The strata share MAX_SCORES equally, but each may keep MIN_STRATUM_SCORES. */
enum { MAX_SCORES = 2000, MIN_STRATUM_SCORES = 40 };

/* Lists are stored end to end. A single list has no `counts`. */
typedef struct {
    const char *scores, *rows, *tie_breakers, *counts;
} ArrayNames;

static const struct {
    ArrayNames all, strata;
} array_names[] = {
    [SCORES_HELD_OUT] = {{"conformal.scores", "conformal.rows"},
                         {"conformal.strata.scores", "conformal.strata.rows",
                          .counts = "conformal.strata.counts"}},
    [SCORES_FITTED] = {{"conformal.fitted", "conformal.rows", "conformal.lots"},
                       {"conformal.strata.fitted", "conformal.strata.fitted_rows",
                        "conformal.strata.tie_breakers", "conformal.strata.fitted_counts"}},
    [SCORES_NEW_GROUPS] = {{"new_groups.scores", "new_groups.rows"},
                           {"new_groups.strata.scores", "new_groups.strata.rows",
                            .counts = "new_groups.strata.counts"}},
};

static uint64_t mix(uint64_t hash, uint64_t value)
{
    Rng rng = rng_stream(hash, value);
    return rng_next(&rng);
}

uint32_t tie_breaker_of(const Features *x, size_t row)
{
    const Layout *layout = x->layout;
    uint64_t hash = 0;
    for (size_t j = 0; j < layout->n_numbers; j++) {
        double number = isnan(x->numbers[j][row]) ? INFINITY : x->numbers[j][row] + 0.0;
        uint64_t bits;
        memcpy(&bits, &number, sizeof bits);
        hash = mix(hash, bits);
    }
    for (size_t c = 0; c < layout->n_categories; c++)
        hash = mix(hash, x->codes[c][row]);
    if (layout->n_words > 0)
        for (uint64_t i = x->words.starts[row]; i < x->words.starts[row + 1]; i++)
            hash = mix(hash, x->words.columns[i]);
    return (uint32_t)(mix(hash, 0) >> 32);
}

/* Sorts each run of equal scores in `order` by tie breaker, and gives each row's tie breaker. A row
 * whose score ties with no other needs none. */
static bool break_ties(const RowScores *scored, uint32_t *order, uint32_t *tie_breakers, Error *err)
{
    g_auto(Arena) arena = {0};
    size_t count = scored->count;
    uint64_t *keys, *spare;
    uint32_t *run_of, *next; /* a run is named by its first place in `order` */
    TRY(ARENA_NEW(&arena, keys, count, err) && ARENA_NEW(&arena, spare, count, err));
    TRY(ARENA_NEW(&arena, run_of, count, err) && ARENA_NEW(&arena, next, count, err));
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        while (end < count && scored->scores[order[end]] == scored->scores[order[first]])
            end++;
        next[first] = first;
        for (size_t i = first; i < end; i++) {
            uint32_t row = order[i];
            run_of[row] = first;
            tie_breakers[row] =
                end - first > 1 ? tie_breaker_of(scored->x, scored->rows[row]) : UINT32_MAX;
            keys[row] = (uint64_t)tie_breakers[row] << 32 | row;
        }
    }
    const uint64_t *sorted = sort_by_high_half(keys, spare, count, 32);
    for (size_t i = 0; i < count; i++) {
        uint32_t row = (uint32_t)sorted[i];
        order[next[run_of[row]]++] = row;
    }
    return true;
}

/* Picks `count` of the sorted rows to keep, and returns the effective count of them all. A kept
 * score stands for a run of ranks and is the worst of them, so keeping fewer can only raise the
 * coverage. The runs have equal weight. */
static uint64_t pick_kept(const double *weights, const uint32_t *sorted, size_t rows, size_t count,
                          uint32_t *kept)
{
    double total = 0, squares = 0, reached = 0;
    for (size_t i = 0; i < rows; i++) {
        double weight = weight_or_one(weights, sorted[i]);
        total += weight;
        squares += weight * weight;
    }
    for (size_t i = 0, end = 0; i < count; i++) {
        while (end < rows && reached * (double)count < (double)(i + 1) * total)
            reached += weight_or_one(weights, sorted[end++]);
        kept[i] = sorted[end - 1];
    }
    return rows > 0 ? (uint64_t)round(total * total / squares) : 0;
}

/* Stores `n_lists` lists. List i has the rows of `sorted` from starts[i] up to starts[i + 1]. */
static bool store_lists(const RowScores *scored, const uint32_t *tie_breakers,
                        const uint32_t *sorted, const size_t *starts, size_t n_lists,
                        const ArrayNames *names, Bundle *record, Error *err)
{
    g_auto(Arena) arena = {0};
    size_t limit = MAX(MAX_SCORES / n_lists, MIN_STRATUM_SCORES), total = 0;
    uint32_t *kept, *counts, *kept_tie_breakers;
    uint64_t *rows;
    double *scores;
    TRY(ARENA_NEW(&arena, kept, n_lists * limit, err) && ARENA_NEW(&arena, counts, n_lists, err) &&
        ARENA_NEW(&arena, rows, n_lists, err));
    for (size_t i = 0; i < n_lists; i++) {
        size_t size = starts[i + 1] - starts[i];
        counts[i] = (uint32_t)MIN(size, limit);
        rows[i] = pick_kept(scored->weights, sorted + starts[i], size, counts[i], kept + total);
        total += counts[i];
    }
    TRY(BUNDLE_ADD(record, names->scores, scores, total, err));
    for (size_t i = 0; i < total; i++)
        scores[i] = scored->scores[kept[i]];
    if (tie_breakers) {
        TRY(BUNDLE_ADD(record, names->tie_breakers, kept_tie_breakers, total, err));
        for (size_t i = 0; i < total; i++)
            kept_tie_breakers[i] = tie_breakers[kept[i]];
    }
    /* The held-out and the fitted scores are of the same rows, and share their number. */
    if (bundle_count(record, names->rows) == 0)
        TRY(BUNDLE_COPY(record, names->rows, rows, n_lists, err));
    return !names->counts || BUNDLE_COPY(record, names->counts, counts, n_lists, err);
}

bool conformal_scores_store(const RowScores *scored, ScoreSource source, Bundle *record, Error *err)
{
    g_auto(Arena) arena = {0};
    size_t count = scored->count, n_strata = scored->n_strata, *starts;
    uint32_t *order, *by_stratum, *tie_breakers = NULL;
    TRY(ARENA_NEW(&arena, order, count, err) && sort_order(scored->scores, count, order, err));
    if (array_names[source].all.tie_breakers)
        TRY(ARENA_NEW(&arena, tie_breakers, count, err) &&
            break_ties(scored, order, tie_breakers, err));
    TRY(store_lists(scored, tie_breakers, order, (size_t[]){0, count}, 1, &array_names[source].all,
                    record, err));
    if (n_strata == 0)
        return true;

    /* A counting sort, filled from the back, so that each stratum's rows stay in order. */
    TRY(ARENA_NEW(&arena, by_stratum, count, err) && ARENA_NEW(&arena, starts, n_strata + 1, err));
    for (size_t i = 0; i < count; i++)
        starts[scored->strata[i]]++;
    for (size_t s = 0; s < n_strata; s++)
        starts[s + 1] += starts[s];
    for (size_t i = count; i-- > 0;)
        by_stratum[--starts[scored->strata[order[i]]]] = order[i];
    return store_lists(scored, tie_breakers, by_stratum, starts, n_strata,
                       &array_names[source].strata, record, err);
}

static bool load_lists(const Bundle *record, const ArrayNames *names, size_t n_lists,
                       ScoreList *lists, Error *err)
{
    size_t total = bundle_count(record, names->scores), first = 0;
    const uint32_t *counts = NULL, *tie_breakers = NULL;
    const uint64_t *rows;
    const double *scores;
    TRY(BUNDLE_GET(record, names->scores, scores, total, err) &&
        BUNDLE_GET(record, names->rows, rows, n_lists, err));
    TRY(!names->counts || BUNDLE_GET(record, names->counts, counts, n_lists, err));
    TRY(!names->tie_breakers || BUNDLE_GET(record, names->tie_breakers, tie_breakers, total, err));
    for (size_t i = 0; i < n_lists; i++) {
        size_t count = counts ? counts[i] : total;
        TRY(bundle_require(count <= total - first, names->scores, err));
        TRY(bundle_require(rows[i] <= UINT32_MAX && (rows[i] > 0) == (count > 0), names->rows,
                           err));
        for (size_t k = first; k < first + count; k++)
            TRY(bundle_require(scores[k] >= (k > first ? scores[k - 1] : -DBL_MAX), names->scores,
                               err));
        lists[i] =
            (ScoreList){rows[i], count, scores + first, tie_breakers ? tie_breakers + first : NULL};
        first += count;
    }
    return bundle_require(first == total, names->scores, err);
}

bool conformal_scores_load(const Bundle *record, ScoreSource source, size_t n_strata, Arena *arena,
                           ConformalScores *out, Error *err)
{
    *out = (ConformalScores){0};
    if (bundle_count(record, array_names[source].all.scores) == 0)
        return true;
    TRY(load_lists(record, &array_names[source].all, 1, &out->all, err));
    if (n_strata == 0)
        return true;
    ScoreList *strata;
    TRY(ARENA_NEW(arena, strata, n_strata, err));
    out->strata = strata;
    return load_lists(record, &array_names[source].strata, n_strata, strata, err);
}

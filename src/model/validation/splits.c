#include "splits.h"

#include "fitd/math/rng.h"
#include "fitd/math/sort.h"

enum {
    DEFAULT_FOLDS = 5,
    MIN_ROWS = 10, /* with fewer rows, validation happens only on request */

    /* Above both limits, one hold-out is precise enough, and costs less than folds. */
    MAX_FOLDED_ROWS = 10000,
    MAX_FOLDED_GROUPS = 1000,
};

#define DEFAULT_HOLDOUT 0.2
#define SPLIT_STREAM UINT64_MAX /* apart from the streams that algorithms count up from 0 */

const char *const split_method_names[SPLIT_METHODS] = {"folds", "holdout", "group", "time",
                                                       "contiguous"};

static void count_classes(const Examples *examples, size_t *counts)
{
    for (size_t row = 0; examples->labels && row < examples->features->rows; row++)
        counts[examples->labels[row]]++;
}

bool strata_of(const Examples *examples, const Groups *groups, Arena *arena, Strata *out,
               Error *err)
{
    g_auto(Arena) scratch = {0};
    size_t counts[MAX_CLASSES] = {0};
    const uint32_t *labels = examples->labels;
    uint32_t *strata;
    *out = (Strata){.count = labels ? examples->classes.names.count : 1};
    TRY(ARENA_NEW(arena, out->groups, groups->count, err));
    TRY(ARENA_NEW(&scratch, strata, groups->count, err));
    count_classes(examples, counts);
    for (size_t row = 0, groups_seen = 0; labels && row < examples->features->rows; row++) {
        uint32_t group = group_of(groups, row);
        if (group == groups_seen || counts[labels[row]] < counts[strata[group]])
            strata[group] = labels[row];
        groups_seen += group == groups_seen;
    }
    for (size_t group = 0; group < groups->count; group++)
        out->starts[strata[group]]++;
    for (size_t s = 1; s <= out->count; s++)
        out->starts[s] += out->starts[s - 1];
    for (size_t group = groups->count; group-- > 0;)
        out->groups[--out->starts[strata[group]]] = (uint32_t)group;
    return true;
}

/* The largest number of folds for which every fold has groups of two strata, or of the only
 * stratum. */
static size_t possible_folds(const Strata *strata)
{
    size_t largest = 0, second = 0;
    for (size_t s = 0; s < strata->count; s++) {
        second = MAX(second, MIN(largest, stratum_size(strata, s)));
        largest = MAX(largest, stratum_size(strata, s));
    }
    return second == 0 ? largest : second;
}

/* A group of mixed classes gives its fold two classes by itself, so such groups may allow more
 * folds than the strata do. */
static size_t possible_group_folds(const Examples *examples, const Groups *groups,
                                   const Strata *strata, uint32_t *first_labels)
{
    size_t mixed = 0;
    for (size_t row = 0, groups_seen = 0; groups->of_row && row < examples->features->rows; row++) {
        uint32_t group = groups->of_row[row], label = examples->labels ? examples->labels[row] : 0;
        if (group == groups_seen)
            first_labels[groups_seen++] = label;
        if (first_labels[group] != label && first_labels[group] != NO_CODE) {
            first_labels[group] = NO_CODE;
            mixed++;
        }
    }
    return MAX(mixed, possible_folds(strata));
}

static void warn_of_rare_classes(const Examples *examples, Warnings *warnings)
{
    size_t counts[MAX_CLASSES] = {0};
    count_classes(examples, counts);
    for (size_t c = 0; c < examples->classes.names.count; c++)
        if (counts[c] < DEFAULT_FOLDS)
            warn(warnings, "small_class",
                 "class \"%s\" has too few rows (%zu) for validation to score it reliably",
                 examples->classes.names.items[c], counts[c]);
}

static size_t assign_folds(const Strata *strata, size_t count, uint32_t *folds)
{
    if (count < 2)
        return 0;
    for (size_t i = 0; i < strata->starts[strata->count]; i++)
        folds[strata->groups[i]] = (uint32_t)(i % count);
    return count;
}

/* Puts `fraction` of each stratum in fold 0, and returns the number of splits, 0 or 1. Rounding
 * errors carry over to the next stratum, and each stratum keeps a group to train on. */
static size_t hold_out(const Strata *strata, double fraction, uint32_t *folds)
{
    size_t held = 0;
    for (size_t s = 0; s < strata->count; s++) {
        size_t wanted_groups = (size_t)round(fraction * (double)strata->starts[s + 1]) - held;
        size_t taken = MIN(wanted_groups, MAX(stratum_size(strata, s), 1) - 1);
        for (size_t i = 0; i < stratum_size(strata, s); i++)
            folds[strata->groups[strata->starts[s] + i]] = i >= taken;
        held += taken;
    }
    return held > 0;
}

bool splits_set_folds(Splits *splits, const uint32_t *of_group, size_t rows, Arena *arena,
                      Error *err)
{
    uint32_t *folds;
    TRY(ARENA_NEW(arena, folds, rows, err));
    for (size_t row = 0; row < rows; row++)
        folds[row] = of_group[group_of(&splits->groups, row)];
    splits->folds = folds;
    return true;
}

static Validation resolve_auto(Validation validation, size_t rows, size_t groups)
{
    if (validation.method != VALIDATE_AUTO)
        return validation;
    if (rows > MAX_FOLDED_ROWS && groups > MAX_FOLDED_GROUPS)
        return (Validation){VALIDATE_HOLDOUT, .holdout = DEFAULT_HOLDOUT};
    bool wanted = rows >= MIN_ROWS || validation.required || validation.group;
    return (Validation){wanted ? VALIDATE_FOLDS : VALIDATE_NONE, .folds = DEFAULT_FOLDS};
}

bool splits_shuffle(const Examples *examples, const Groups *groups, Validation validation,
                    uint64_t seed, Arena *arena, Splits *out, Warnings *warnings, Error *err)
{
    g_auto(Arena) scratch = {0};
    size_t rows = examples->features->rows;
    const char *unit = groups->column ? "groups" : "rows";
    Strata strata;
    uint32_t *folds;
    TRY(strata_of(examples, groups, &scratch, &strata, err));
    TRY(ARENA_NEW(&scratch, folds, groups->count, err));
    Rng rng = rng_stream(seed, SPLIT_STREAM);
    for (size_t s = 0; s < strata.count; s++)
        rng_shuffle(&rng, strata.groups + strata.starts[s], stratum_size(&strata, s));

    validation = resolve_auto(validation, rows, groups->count);
    *out = (Splits){.method = groups->column                          ? SPLIT_GROUP
                              : validation.method == VALIDATE_HOLDOUT ? SPLIT_HOLDOUT
                                                                      : SPLIT_FOLDS,
                    .groups = *groups};
    if (validation.method == VALIDATE_HOLDOUT) {
        out->count = hold_out(&strata, validation.holdout, folds);
    } else if (validation.method == VALIDATE_FOLDS) {
        size_t possible = possible_group_folds(examples, groups, &strata, folds);
        out->count = assign_folds(&strata, MIN(validation.folds, possible), folds);
        if (out->count > 0 && out->count < validation.folds)
            warn(warnings, "fewer_folds",
                 "there are too few %s for %zu folds, so validation used %zu", unit,
                 validation.folds, out->count);
    }
    if (validation.method != VALIDATE_NONE)
        warn_of_rare_classes(examples, warnings);
    if (out->count == 0)
        warn(warnings, "not_validated",
             "there are too few %s to set some aside, so the model has no validation score", unit);
    return splits_set_folds(out, folds, rows, arena, err);
}

/* The position among the ordered rows at which scoring begins: the first change of time from `aim`
 * on. If that would lose half of the rows to be scored, as when times are whole years, it is the
 * change before. */
static size_t first_scored(const double *times, const uint32_t *order, size_t rows, size_t aim)
{
    size_t before = 0, after = 1;
    for (; after < rows; after++) {
        if (times[order[after]] == times[order[after - 1]])
            continue;
        if (after >= aim)
            break;
        before = after;
    }
    return before > 0 && 2 * (rows - after) <= rows - aim ? before : after;
}

/* The first half of the rows is only trained on, and the rest is scored in consecutive periods. In
 * a large table, only the last fifth is scored. Rows with the same time stay in one period. */
bool splits_by_time(const Examples *examples, const Groups *groups, const Column *time,
                    Arena *arena, Splits *out, Warnings *warnings, Error *err)
{
    g_auto(Arena) scratch = {0};
    const double *times = time->numbers;
    size_t rows = examples->features->rows, dated = rows;
    uint32_t *order, *periods;
    TRY(ARENA_NEW(&scratch, order, rows, err) && sort_order(times, rows, order, err));
    TRY(ARENA_NEW(arena, periods, rows, err));
    while (dated > 0 && isnan(times[order[dated - 1]]))
        periods[order[--dated]] = NO_CODE;
    if (dated < rows)
        warn(warnings, "missing_time", "%zu rows have no time and took no part in validation",
             rows - dated);

    size_t wanted = rows > MAX_FOLDED_ROWS ? 1 : DEFAULT_FOLDS;
    double scored = (double)dated * (wanted == 1 ? DEFAULT_HOLDOUT : 0.5);
    double boundary = (double)first_scored(times, order, dated, dated - (size_t)scored);
    uint32_t period = 0;
    for (size_t i = 1; i < dated; i++) {
        if ((double)i >= boundary && times[order[i]] > times[order[i - 1]]) {
            period++;
            boundary = (double)dated - scored * (double)(wanted - period) / (double)wanted;
        }
        periods[order[i]] = period;
    }
    if (period == 0)
        warn(warnings, "not_validated",
             "no row is later than another, so the model has no validation score");
    *out = (Splits){SPLIT_TIME, period, .periods = periods, .time = time->name, .groups = *groups};
    return true;
}

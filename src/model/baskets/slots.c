/* Finds item slots: columns such as item1, item2 and item3, whose cells name the items.
 *
 * Slots share one vocabulary, but so do a survey's answers. Two things tell them apart. A basket
 * lists an item once, while answers repeat at least as often as chance predicts. And baskets differ
 * in length, filling their slots from the left. Where the cells are not conclusive, the columns'
 * names decide.
 *
 * Columns whose names have the same stem are judged as one group. Of the remaining columns, those
 * with words make one more group, and those with numbers another. */
#include "wide_layout.h"

#include "fitd/math/sort.h"

/* A lack of repeats within rows proves a group to be slots only if chance predicts at least this
 * many, and the rows have at most this fraction of them. */
#define MIN_EXPECTED_REPEATS 8
#define MAX_REPEAT_FRACTION 0.2

/* Slots that list an item twice do so by chance. Columns that often agree are something else. */
#define MAX_REPEAT_FACTOR 2

#define MIN_SHORT_ROWS 0.1       /* of the rows, to be ragged */
#define MAX_ROWS_WITH_HOLES 0.05 /* of the short rows, to be filled from the left */
#define MIN_MATCH_RATIO 0.7      /* across columns to within them, for them to be alike */
#define MAX_ZERO_FRACTION 0.2    /* of the cells, for 0 to be a product's code */

/* Of the cells, those whose value is in another column too. */
#define MIN_SHARED_IN_SERIES 0.25
#define MIN_SHARED 0.5

typedef struct {
    size_t *columns, count;
    SharedValues values;
} ColumnGroup;

typedef struct {
    bool series, named_items, named_questions;
    /* It has more than two columns, or all the candidates. A mere pair may be an origin and a
     * destination. */
    bool many;
    bool numbers; /* its cells are all numbers */
    bool scale;   /* the values look like ratings */
    bool ranking; /* there are no more values than columns, as when each row ranks them */
    bool large;   /* there are more values than a rating scale has */
    bool shared, alike;
    bool from_left, ragged;
    bool few_repeats, repeats_conclusive;
} SlotEvidence;

static SlotEvidence evidence_of(const ColumnGroup *group, const BasketColumn *columns,
                                size_t candidates)
{
    const SharedValues *v = &group->values;
    const BasketColumn *last = &columns[group->columns[group->count - 1]];
    SlotEvidence e = {.series = last->in_series,
                      .named_items = last->in_series && last->name == NAME_ITEM,
                      .named_questions = last->name == NAME_QUESTION,
                      .many = group->count > 2 || group->count == candidates,
                      .numbers = true,
                      .large = v->size > MAX_SCALE_TOP + 1};
    double largest = 0, min_shared = e.series ? MIN_SHARED_IN_SERIES : MIN_SHARED;
    for (size_t i = 0; i < group->count; i++) {
        e.numbers &= columns[group->columns[i]].words == 0;
        largest = MAX(largest, columns[group->columns[i]].largest);
    }
    e.scale = e.numbers ? largest <= MAX_SCALE_TOP : 2 * v->scale_words >= v->size;
    e.shared = (double)v->shared_cells >= min_shared * (double)v->cells;
    e.alike = e.shared && v->match_across >= MIN_MATCH_RATIO * v->match_within &&
              v->repeats <= MAX_REPEAT_FACTOR * MAX(v->expected_repeats, MIN_EXPECTED_REPEATS);
    e.from_left = (double)v->rows_with_holes <= MAX_ROWS_WITH_HOLES * (double)v->short_rows;
    e.ragged = e.from_left && (double)v->short_rows >= MIN_SHORT_ROWS * (double)v->rows;
    e.ranking = v->size <= group->count && !e.ragged;
    e.few_repeats = v->repeats <= MAX_REPEAT_FRACTION * v->expected_repeats;
    e.repeats_conclusive = e.few_repeats && v->expected_repeats >= MIN_EXPECTED_REPEATS;
    return e;
}

static bool words_are_items(SlotEvidence e)
{
    if (e.scale)
        return false;
    if (e.named_items)
        return e.few_repeats || !e.ranking;
    if (e.ranking || !e.shared)
        return false;
    if (e.few_repeats)
        return e.series || e.many || e.ragged;
    return e.alike && !e.named_questions && (e.series || e.many) && (e.ragged || e.large);
}

/* Numbers may as well be quantities or measurements, so they need more evidence. */
static bool numbers_are_items(SlotEvidence e)
{
    if (e.ranking)
        return false;
    if (e.repeats_conclusive)
        return e.series || (e.many && e.from_left && (e.ragged || e.alike));
    if (!e.series || !e.from_left || e.named_questions)
        return false;
    if (e.named_items)
        return e.few_repeats || !e.scale;
    return !e.scale && e.shared && (e.few_repeats || (e.ragged && e.alike));
}

/* Whether a column stays in its group. A real slot may share few values: the first of sorted
 * baskets, or the last, which few baskets reach. */
static bool belongs(const BasketColumn *column, bool is_shared)
{
    return is_shared || (column->in_series && (column->name == NAME_ITEM || column->missing > 0 ||
                                               (column->words > 0 && !column->is_unique)));
}

/* Drops the columns that do not belong, and measures the rest. */
static bool measure_group(const Table *table, const BasketColumn *columns, ColumnGroup *group,
                          Arena *arena, Error *err)
{
    for (size_t measured = 0; group->count > 1 && group->count != measured;) {
        measured = group->count;
        TRY(shared_values_of(table, group->columns, measured, arena, &group->values, err));
        group->count = 0;
        for (size_t i = 0; i < measured; i++)
            if (belongs(&columns[group->columns[i]], group->values.is_shared[i]))
                group->columns[group->count++] = group->columns[i];
    }
    return true;
}

static void judge_group(const ColumnGroup *group, SlotEvidence e, CellMeaning *contents,
                        SlotDoubts *doubts)
{
    const SharedValues *v = &group->values;
    if ((double)v->zeros > MAX_ZERO_FRACTION * (double)v->cells)
        return;
    if (!(e.numbers ? numbers_are_items(e) : words_are_items(e))) {
        if (e.alike && !e.scale && !e.named_questions && (e.series || !e.numbers))
            doubts->rejected = group->columns[0];
        return;
    }
    for (size_t i = 0; i < group->count; i++)
        contents[group->columns[i]] = v->pads_with_0 && e.ragged ? HOLDS_ITEM_OR_0 : HOLDS_ITEM;
    if (!(e.named_items && !e.numbers) && !(e.repeats_conclusive && (e.ragged || e.named_items)))
        doubts->taken = group->columns[0];
}

/* A number for the column's group, or NaN if it cannot be a slot. */
static double group_key(const Column *column, const BasketColumn *summary)
{
    if (column->type == COLUMN_DATE || summary->is_identifier || summary->name == NAME_BASKET ||
        (column->type == COLUMN_NUMBER && (!summary->is_whole || summary->negatives > 0)))
        return NAN;
    if (summary->in_series)
        return summary->stem;
    return summary->is_flag ? NAN : summary->words > 0 ? -1 : -2;
}

bool find_slots(const Table *table, const BasketColumn *columns, CellMeaning *contents,
                SlotDoubts *doubts, Error *err)
{
    g_auto(Arena) scratch = {0};
    size_t *members, candidates = 0;
    double *groups;
    uint32_t *order;
    TRY(ARENA_NEW(&scratch, members, table->width, err));
    TRY(ARENA_NEW(&scratch, groups, table->width, err));
    TRY(ARENA_NEW(&scratch, order, table->width, err));
    for (size_t c = 0; c < table->width; c++) {
        groups[c] = group_key(&table->columns[c], &columns[c]);
        candidates += !isnan(groups[c]);
    }
    TRY(sort_order(groups, table->width, order, err));

    *doubts = (SlotDoubts){NOT_FOUND, NOT_FOUND};
    for (size_t first = 0, end = 0; first < candidates; first = end) {
        ColumnGroup group = {.columns = members};
        for (; end < candidates && groups[order[end]] == groups[order[first]]; end++)
            members[group.count++] = order[end];
        TRY(measure_group(table, columns, &group, &scratch, err));
        if (group.count > 1)
            judge_group(&group, evidence_of(&group, columns, candidates), contents, doubts);
    }
    return true;
}

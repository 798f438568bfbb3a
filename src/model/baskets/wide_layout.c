#include "wide_layout.h"

#include "fitd/base/remedy.h"

enum { MIN_SCALE_TOP = 4, MAX_USUAL_QUANTITY = 20 };

/* Fractions of cells that are 0 or empty. Most baskets lack most items, but few answers are
 * blank. */
#define MIN_QUANTITY_ABSENCE 0.1
#define MAX_SCALE_ABSENCE 0.3
#define MIN_CONFIDENT_ABSENCE 0.5

/* Returned goods make a few quantities negative. */
#define MAX_NEGATIVE_FRACTION 0.1

static const Remedy as_quantities = {"They are quantities",
                                     {entry_option("params", "layout", "quantities")}};
static const Remedy as_slots = {"The cells are items", {entry_option("params", "layout", "slots")}};
static const Remedy as_attributes = {"Keep column=value",
                                     {entry_option("params", "layout", "attributes")}};

static bool may_be_quantity(const BasketColumn *column, size_t rows)
{
    double filled = (double)(rows - column->missing - column->zeros);
    return column->words == 0 && (double)column->negatives <= MAX_NEGATIVE_FRACTION * filled &&
           (column->name == NAME_OTHER || column->name == NAME_ITEM || column->is_flag);
}

/* Counts of the columns by what they look like. Identifiers and dates suit any layout, so they are
 * not counted. */
typedef struct {
    size_t flags;
    size_t sparse, dense; /* other numbers, that are often 0 or empty, or seldom */
    size_t measurements;  /* the dense ones that are large or finely divided */
    size_t others;
    const char *example; /* the first sparse column, or else the first dense one */

    /* Of the sparse and dense together. */
    double absence, largest;
    bool has_zeros, has_fractions, maxima_differ;
} ColumnCounts;

static void add_numbers(ColumnCounts *counts, const char *name, const BasketColumn *column,
                        size_t rows)
{
    double absence = (double)(column->missing + column->zeros) / (double)rows;
    bool sparse = absence >= MIN_QUANTITY_ABSENCE, first = counts->sparse + counts->dense == 0;
    if (first || (sparse && counts->sparse == 0))
        counts->example = name;
    counts->sparse += sparse;
    counts->dense += !sparse;
    counts->measurements += !sparse && (!column->is_round || column->largest > MAX_USUAL_QUANTITY);
    counts->absence += (absence - counts->absence) / (double)(counts->sparse + counts->dense);
    counts->has_zeros |= column->zeros > 0;
    counts->has_fractions |= !column->is_whole;
    counts->maxima_differ |= !first && column->largest != counts->largest;
    counts->largest = MAX(counts->largest, column->largest);
}

static ColumnCounts count_columns(const Table *table, const BasketColumn *columns,
                                  const CellMeaning *contents)
{
    ColumnCounts counts = {0};
    for (size_t c = 0; c < table->width; c++) {
        if (columns[c].is_identifier || columns[c].name == NAME_BASKET ||
            table->columns[c].type == COLUMN_DATE)
            continue;
        if (is_slot(contents[c]) || !may_be_quantity(&columns[c], table->rows))
            counts.others++;
        else if (columns[c].is_flag)
            counts.flags++;
        else
            add_numbers(&counts, table->columns[c].name, &columns[c], table->rows);
    }
    return counts;
}

/* Whether the columns hold ratings such as 1 to 5 or 0 to 10. Ratings share a maximum, and
 * quantities do not. */
static bool is_rating_scale(const ColumnCounts *counts)
{
    return counts->sparse + counts->dense > 1 && counts->absence < MAX_SCALE_ABSENCE &&
           counts->largest >= MIN_SCALE_TOP && counts->largest <= MAX_SCALE_TOP &&
           !counts->has_fractions && !(counts->has_zeros && counts->maxima_differ);
}

/* Decides by a vote of the columns. If none is sparse, the dense ones may just as well be codes of
 * categories. */
static bool are_quantities(const ColumnCounts *counts)
{
    size_t votes = counts->flags + counts->sparse;
    if (votes <= counts->others || votes < counts->others + counts->measurements ||
        is_rating_scale(counts))
        return false;
    return counts->sparse > 0 || counts->dense == 0 ||
           (counts->others == 0 && votes > counts->dense);
}

static bool guess_quantities(const ColumnCounts *counts, Warnings *warnings)
{
    bool guess = are_quantities(counts);
    bool confident = !counts->example || (counts->others + counts->dense == 0 &&
                                          counts->absence >= MIN_CONFIDENT_ABSENCE);
    if (guess && !confident)
        suggest(warn(warnings, "layout_assumed",
                     "columns such as \"%s\" were taken as quantities, so any amount above 0 gives "
                     "the item \"%s\"; if each value has its own meaning, set layout=attributes",
                     counts->example, counts->example),
                as_attributes);
    else if (!guess && counts->sparse > 0)
        suggest(warn(warnings, "layout_assumed",
                     "columns such as \"%s\" were taken as attributes, so each value gives an item "
                     "such as \"%s=1\"; if they are amounts bought, set layout=quantities",
                     counts->example, counts->example),
                as_quantities);
    return guess;
}

static void warn_of_slots(const Table *table, SlotDoubts doubts, Warnings *warnings)
{
    if (doubts.taken != NOT_FOUND)
        suggest(warn(warnings, "layout_assumed",
                     "\"%s\" and other columns share their values, so each value was taken as an "
                     "item; if its column matters too, set layout=attributes",
                     table->columns[doubts.taken].name),
                as_attributes);
    else if (doubts.rejected != NOT_FOUND)
        suggest(warn(warnings, "layout_assumed",
                     "\"%s\" and other columns share their values, but rows repeat them, so items "
                     "are named column=value; if the values alone are the items, set layout=slots",
                     table->columns[doubts.rejected].name),
                as_slots);
}

static bool guess_contents(const Table *table, const BasketColumn *columns, CellMeaning *contents,
                           Warnings *warnings, Error *err)
{
    SlotDoubts doubts;
    TRY(find_slots(table, columns, contents, &doubts, err));
    ColumnCounts counts = count_columns(table, columns, contents);
    bool quantities = guess_quantities(&counts, warnings);
    if (quantities)
        doubts.rejected = NOT_FOUND;
    warn_of_slots(table, doubts, warnings);
    for (size_t c = 0; quantities && c < table->width; c++)
        if (!is_slot(contents[c]) && !columns[c].is_identifier &&
            may_be_quantity(&columns[c], table->rows))
            contents[c] = HOLDS_QUANTITY;
    return true;
}

static CellMeaning stated_contents(const Column *column, const BasketColumn *summary,
                                   BasketLayout layout)
{
    if (summary->is_identifier || summary->name == NAME_BASKET || column->type == COLUMN_DATE)
        return HOLDS_ATTRIBUTE;
    if (layout == LAYOUT_SLOTS)
        return HOLDS_ITEM;
    return summary->words == 0 ? HOLDS_QUANTITY : HOLDS_ATTRIBUTE;
}

/* In a table of attributes alone, the columns are left as the request chose them. */
static void drop_identifiers(const Table *table, const BasketColumn *columns, CellMeaning *contents,
                             Warnings *warnings)
{
    bool only_attributes = true;
    for (size_t c = 0; c < table->width; c++)
        only_attributes &= contents[c] == HOLDS_ATTRIBUTE;
    for (size_t c = 0; !only_attributes && c < table->width; c++) {
        if (!columns[c].is_identifier)
            continue;
        contents[c] = HOLDS_IDENTIFIER;
        warn(warnings, "identifier", "column \"%s\" tells the baskets apart, so it gives no items",
             table->columns[c].name);
    }
}

bool contents_of_columns(const Table *table, BasketLayout layout, Arena *arena,
                         const CellMeaning **out, Warnings *warnings, Error *err)
{
    g_auto(Arena) scratch = {0};
    const BasketColumn *columns;
    CellMeaning *contents;
    TRY(ARENA_NEW(arena, contents, table->width, err));
    if (layout != LAYOUT_ATTRIBUTES) {
        TRY(summarise_columns(table, &scratch, &columns, err));
        if (layout == LAYOUT_AUTO)
            TRY(guess_contents(table, columns, contents, warnings, err));
        for (size_t c = 0; layout != LAYOUT_AUTO && c < table->width; c++)
            contents[c] = stated_contents(&table->columns[c], &columns[c], layout);
        drop_identifiers(table, columns, contents, warnings);
    }
    *out = contents;
    return true;
}

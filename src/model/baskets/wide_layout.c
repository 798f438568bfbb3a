#include "wide_layout.h"

#include "fitd/base/remedy.h"
#include "slots.h"

enum { MIN_SCALE_TOP = 4, MAX_USUAL_QUANTITY = 20 };

/* Fractions of cells that are 0 or empty. Most baskets lack most items, but few answers are
 * blank. */
#define MIN_QUANTITY_ABSENCE 0.1
#define MAX_SCALE_ABSENCE 0.3
#define SURE_QUANTITY_ABSENCE 0.5

/* Returned goods make a few quantities negative. */
#define MAX_NEGATIVE_SHARE 0.1

static const Remedy as_quantities = {"They are quantities",
                                     {entry_option("params", "layout", "quantities")}};
static const Remedy as_slots = {"The cells are items", {entry_option("params", "layout", "slots")}};
static const Remedy as_attributes = {"Keep column=value",
                                     {entry_option("params", "layout", "attributes")}};

static bool may_be_quantity(const ColumnSummary *column, size_t rows)
{
    double filled = (double)(rows - column->gaps - column->zeros);
    return column->words == 0 && (double)column->negatives <= MAX_NEGATIVE_SHARE * filled &&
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
    bool has_zeros, has_fractions, tops_differ;
} Census;

static void add_numbers(Census *census, const char *name, const ColumnSummary *column, size_t rows)
{
    double absence = (double)(column->gaps + column->zeros) / (double)rows;
    bool sparse = absence >= MIN_QUANTITY_ABSENCE, first = census->sparse + census->dense == 0;
    if (first || (sparse && census->sparse == 0))
        census->example = name;
    census->sparse += sparse;
    census->dense += !sparse;
    census->measurements += !sparse && (!column->is_round || column->largest > MAX_USUAL_QUANTITY);
    census->absence += (absence - census->absence) / (double)(census->sparse + census->dense);
    census->has_zeros |= column->zeros > 0;
    census->has_fractions |= !column->is_whole;
    census->tops_differ |= !first && column->largest != census->largest;
    census->largest = MAX(census->largest, column->largest);
}

static Census take_census(const Table *table, const ColumnSummary *columns,
                          const CellMeaning *contents)
{
    Census census = {0};
    for (size_t c = 0; c < table->width; c++) {
        if (columns[c].is_identifier || columns[c].name == NAME_BASKET ||
            table->columns[c].type == COLUMN_DATE)
            continue;
        if (is_slot(contents[c]) || !may_be_quantity(&columns[c], table->rows))
            census.others++;
        else if (columns[c].is_flag)
            census.flags++;
        else
            add_numbers(&census, table->columns[c].name, &columns[c], table->rows);
    }
    return census;
}

/* Whether the columns hold ratings such as 1 to 5 or 0 to 10. Ratings share a maximum, and
 * quantities do not. */
static bool is_rating_scale(const Census *census)
{
    return census->sparse + census->dense > 1 && census->absence < MAX_SCALE_ABSENCE &&
           census->largest >= MIN_SCALE_TOP && census->largest <= MAX_SCALE_TOP &&
           !census->has_fractions && !(census->has_zeros && census->tops_differ);
}

/* Decides by a vote of the columns. If none is sparse, the dense ones may just as well be codes of
 * categories. */
static bool are_quantities(const Census *census)
{
    size_t votes = census->flags + census->sparse;
    if (votes <= census->others || votes < census->others + census->measurements ||
        is_rating_scale(census))
        return false;
    return census->sparse > 0 || census->dense == 0 ||
           (census->others == 0 && votes > census->dense);
}

static bool guess_quantities(const Census *census, Warnings *warnings)
{
    bool guess = are_quantities(census);
    bool sure = !census->example ||
                (census->others + census->dense == 0 && census->absence >= SURE_QUANTITY_ABSENCE);
    if (guess && !sure)
        suggest(warn(warnings, "layout_assumed",
                     "columns such as \"%s\" were taken as quantities, so any amount above 0 gives "
                     "the item \"%s\"; if each value has its own meaning, set layout=attributes",
                     census->example, census->example),
                as_attributes);
    else if (!guess && census->sparse > 0)
        suggest(warn(warnings, "layout_assumed",
                     "columns such as \"%s\" were taken as attributes, so each value gives an item "
                     "such as \"%s=1\"; if they are amounts bought, set layout=quantities",
                     census->example, census->example),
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
    else if (doubts.passed_over != NOT_FOUND)
        suggest(warn(warnings, "layout_assumed",
                     "\"%s\" and other columns share their values, but rows repeat them, so items "
                     "are named column=value; if the values alone are the items, set layout=slots",
                     table->columns[doubts.passed_over].name),
                as_slots);
}

static bool guess_contents(const Table *table, const ColumnSummary *columns, CellMeaning *contents,
                           Warnings *warnings, Error *err)
{
    SlotDoubts doubts;
    TRY(find_slots(table, columns, contents, &doubts, err));
    Census census = take_census(table, columns, contents);
    bool quantities = guess_quantities(&census, warnings);
    if (quantities)
        doubts.passed_over = NOT_FOUND;
    warn_of_slots(table, doubts, warnings);
    for (size_t c = 0; quantities && c < table->width; c++)
        if (!is_slot(contents[c]) && !columns[c].is_identifier &&
            may_be_quantity(&columns[c], table->rows))
            contents[c] = HOLDS_QUANTITY;
    return true;
}

static CellMeaning stated_contents(const Column *column, const ColumnSummary *summary,
                                   BasketLayout layout)
{
    if (summary->is_identifier || summary->name == NAME_BASKET || column->type == COLUMN_DATE)
        return HOLDS_ATTRIBUTE;
    if (layout == LAYOUT_SLOTS)
        return HOLDS_ITEM;
    return summary->words == 0 ? HOLDS_QUANTITY : HOLDS_ATTRIBUTE;
}

/* In a table of attributes alone, the columns are left as the request chose them. */
static void drop_identifiers(const Table *table, const ColumnSummary *columns,
                             CellMeaning *contents, Warnings *warnings)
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
    const ColumnSummary *columns;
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

/* Reads a table whose types are known, in one pass. Columns to keep take a second, since a cell
 * can be wanted both as a feature and as it was typed. Cells with two readings take a census. */
#include "grid.h"
#include "remedies.h"
#include "table/schema_private.h"

enum { FEW_SLOTS = 64 };

/* Some columns of the result, and how to find and read each. */
typedef struct {
    Column *columns;
    const Rule *rules;
    const NameIndex *index;
    bool positional; /* unnamed columns may stand for them, in order */
    bool optional;   /* an object may lack their keys */
    bool adapted;    /* to the rows, so that what is still ambiguous will be refused */
} Wanted;

/* Routes each name to the slot that it matches exactly, or else loosely to a slot with no exact
 * match. `sources` receives the position that fills each slot. */
static bool route_names(Names names, const NameIndex *index, uint32_t *routes, uint32_t *sources,
                        Error *err)
{
    memset(sources, 0xFF, index->count * sizeof *sources);
    for (size_t c = 0; c < names.count; c++) {
        Text name = text_of(names.items[c]);
        routes[c] = name_index_exact(index, name);
        if (routes[c] == NO_CODE)
            continue;
        if (sources[routes[c]] != NO_CODE)
            return refuse_duplicate(name, err);
        sources[routes[c]] = (uint32_t)c;
    }
    for (size_t c = 0; c < names.count; c++) {
        Text name = text_of(names.items[c]);
        uint32_t slot = routes[c] == NO_CODE ? name_index_folded(index, name) : NO_CODE;
        if (slot == NO_CODE)
            continue;
        if (sources[slot] == NO_CODE) {
            routes[c] = slot;
            sources[slot] = (uint32_t)c;
        } else if (!text_equal(text_of(names.items[sources[slot]]), index->names[slot])) {
            return refuse_duplicate(name, err);
        }
    }
    return true;
}

static void route_in_order(size_t width, size_t count, uint32_t *routes)
{
    for (size_t c = 0; c < width; c++)
        routes[c] = c < count ? (uint32_t)c : NO_CODE;
}

static bool names_any(Names names, const NameIndex *index)
{
    for (size_t c = 0; c < names.count; c++) {
        if (name_index_find(index, text_of(names.items[c])) != NO_CODE)
            return true;
    }
    return false;
}

static bool refuse_unmatched(const Grid *grid, Wanted wanted, Names absent, Names names, Error *err)
{
    size_t count = wanted.index->count;
    if (grid->header.count > 0 || !wanted.positional) {
        if (grid->form == GRID_CSV)
            TRY(csv_check_shape(grid, NULL, err));
        bool may_be_row = grid->form == GRID_CSV && grid->header.count > 0;
        return refuse_absent(absent, names,
                             may_be_row ? ", or add header=false if the first line is a row" : "",
                             err) ||
               offer(err, remedy_if(may_be_row && wanted.positional && grid->width == count &&
                                        !names_any(names, wanted.index),
                                    FIRST_LINE_IS_ROW));
    }
    return fail_at(err, ERR_INVALID, 0, grid->width < count ? wanted.rules[grid->width].name : NULL,
                   "a row has %zu unnamed values, but %zu are expected, from \"%.*s\" to \"%.*s\" "
                   "in the order of the features; send just those, or name the columns",
                   grid->width, count, TEXT_EXCERPT(wanted.index->names[0]),
                   TEXT_EXCERPT(wanted.index->names[count - 1]));
}

/* Unnamed columns stand for the wanted ones in order. They also answer to x0, x1..., so that a
 * file with no header can be sent just as it was for training. */
static bool find_routes(const Grid *grid, Wanted wanted, const uint32_t **out, Error *err)
{
    Arena *arena = &grid->body->arena;
    size_t count = wanted.index->count;
    uint32_t *routes, *sources;
    TRY(ARENA_NEW(arena, routes, grid->width + count, err));
    sources = routes + grid->width;
    *out = routes;
    bool in_order = wanted.positional && grid->header.count == 0 && grid->least_width <= count &&
                    count <= grid->width;
    if (!in_order || grid->form == GRID_CSV) {
        Names names;
        TRY(grid_names(grid, arena, &names, err));
        TRY(route_names(names, wanted.index, routes, sources, err));
        const char **absent;
        size_t lacking = 0;
        TRY(ARENA_NEW(arena, absent, count, err));
        for (size_t s = 0; s < count; s++) {
            if (sources[s] == NO_CODE)
                absent[lacking++] = wanted.rules[s].name;
        }
        if (lacking == 0)
            return true;
        if (!in_order)
            return refuse_unmatched(grid, wanted, (Names){absent, lacking}, names, err);
    }
    route_in_order(grid->width, count, routes);
    return true;
}

/* Whether the rows suggest a decimal mark other than the model's. Where no cell shows one, the
 * delimiter hints at it: commas go with a decimal point, and semicolons with a decimal comma. */
static bool is_foreign(const Grid *grid, const Slot *slot, Traits all)
{
    bool comma = slot->rule->notation.decimal == MARK_COMMA;
    if (slot->traits & (comma ? SAYS_POINT : SAYS_COMMA))
        return true;
    return slot->traits & (comma ? MAYBE_POINT : MAYBE_COMMA) &&
           !(all & (SAYS_POINT | SAYS_COMMA)) && grid->width > 1 &&
           grid->dialect.delimiter == (comma ? ',' : ';') &&
           grid->body->options->decimal == PARAM_UNSET;
}

/* Foreign rows leave the model's reading of 1.234 in doubt. */
static bool check_marks(const Grid *grid, const Sheet *sheet, Error *err)
{
    const Slot *slots = sheet->slots;
    size_t doubtful = 0;
    while (doubtful < sheet->count && !(slots[doubtful].traits & (MAYBE_POINT | MAYBE_COMMA)))
        doubtful++;
    if (doubtful == sheet->count)
        return true;
    Traits all = 0;
    bool foreign = false;
    for (size_t s = 0; s < sheet->count; s++)
        all |= slots[s].traits;
    for (size_t s = 0; s < sheet->count; s++)
        foreign |= is_foreign(grid, &slots[s], all);
    if (!foreign)
        return true;
    const char *name = slots[doubtful].rule->name;
    return fail_at(err, ERR_AMBIGUOUS, 0, name,
                   "these rows seem to use another decimal mark than the training data, so a "
                   "number such as 1.234 or 1,234 in column \"%.*s\" has two readings; name the "
                   "mark with decimal=. or decimal=,",
                   TEXT_EXCERPT(text_of(name))) ||
           offer(err, DECIMAL_POINT(all), DECIMAL_COMMA(all));
}

static bool read_wanted(const Grid *grid, Wanted wanted, Draft *draft, Warnings *warnings,
                        Error *err)
{
    Slot few[FEW_SLOTS];
    size_t count = wanted.index->count;
    Sheet sheet = {
        .slots = few, .count = count, .index = wanted.index, .keys_required = !wanted.optional};
    if (count > FEW_SLOTS)
        TRY(ARENA_NEW(&grid->body->arena, sheet.slots, count, err));
    for (size_t s = 0; s < count; s++)
        sheet.slots[s] = (Slot){.rule = &wanted.rules[s]};
    if (grid->form != GRID_JSON_OBJECTS)
        TRY(find_routes(grid, wanted, &sheet.routes, err));
    TRY(draft_furnish(draft, sheet.slots, count, grid_capacity(grid, wanted.optional ? 0 : count),
                      err));
    if (!grid_fill(grid, &sheet, err))
        return (wanted.adapted || err->kind != ERR_AMBIGUOUS) &&
               offer_cell_remedies(grid, &sheet, 0, err);
    TRY(check_marks(grid, &sheet, err));
    for (size_t s = 0; s < count; s++)
        column_adopt(&wanted.columns[s], &sheet.slots[s]);
    draft->table.rows = sheet.rows;
    if (sheet.blank_rows > 0 && grid->width > 1)
        warn(warnings, "blank_rows_kept",
             "blank rows (%zu) were read as missing values, so that the rows below keep their "
             "places",
             sheet.blank_rows);
    if (sheet.last_blank_rows > 0)
        warn(warnings, "blank_rows_dropped", "blank rows at the end (%zu) were passed over",
             sheet.last_blank_rows);
    return true;
}

/* The schema's rules, with what the request says of notation in place of what was stored. */
static bool find_rules(const Schema *schema, Body *body, const Rule **out, Error *err)
{
    const ReadOptions *options = body->options;
    *out = schema->rules;
    if (options->decimal == PARAM_UNSET && options->date_order == PARAM_UNSET &&
        !options->missing.items)
        return true;
    Notation given;
    Rule *rules;
    TRY(options_notation(options, &body->arena, &given, err));
    TRY(ARENA_NEW(&body->arena, rules, schema->names.count, err));
    for (size_t c = 0; c < schema->names.count; c++) {
        Notation notation = schema->rules[c].notation;
        if (given.decimal != MARK_UNKNOWN) {
            notation.decimal = given.decimal;
            notation.grouped = true;
        }
        if (given.order != ORDER_UNKNOWN)
            notation.order = given.order;
        if (options->missing.items)
            notation.missing = given.missing;
        rules[c] = rule_for(schema->names.items[c], schema_type(schema, c), notation);
        if (given.decimal != MARK_UNKNOWN)
            rules[c].refused |= given.decimal == MARK_COMMA ? SAYS_POINT : SAYS_COMMA;
    }
    *out = rules;
    return true;
}

/* What the spellings in each number and date column reveal. */
static bool survey_wanted(const Grid *grid, Wanted wanted, Census **out, Error *err)
{
    Arena *arena = &grid->body->arena;
    size_t count = wanted.index->count;
    Sheet sheet = {.count = count, .index = wanted.index, .keys_required = true};
    Rule *rules;
    Census *censuses;
    TRY(ARENA_NEW(arena, sheet.slots, count, err));
    TRY(ARENA_NEW(arena, rules, count, err));
    TRY(ARENA_NEW(arena, censuses, count, err));
    for (size_t s = 0; s < count; s++) {
        rules[s] = wanted.rules[s];
        rules[s].take = takes_codes(rules[s].take) ? TAKE_NOTHING : TAKE_GUESS;
        sheet.slots[s] = (Slot){.rule = &rules[s], .census = &censuses[s]};
    }
    if (grid->form != GRID_JSON_OBJECTS)
        TRY(find_routes(grid, wanted, &sheet.routes, err));
    g_autoptr(Draft) trial = NULL;
    TRY(draft_new(0, NULL, &trial, err));
    TRY(draft_furnish(trial, sheet.slots, count, grid_capacity(grid, count), err));
    TRY(grid_fill(grid, &sheet, err));
    *out = censuses;
    return true;
}

/* Rules under which the rows' own evidence settles 1,234 and 01/02/2024. A date order that the
 * model or the request has is never overruled. */
static bool adapt_rules(const Grid *grid, Wanted *wanted, Error *err)
{
    size_t count = wanted->index->count;
    Census *censuses;
    Rule *rules;
    TRY(survey_wanted(grid, *wanted, &censuses, err));
    TRY(ARENA_NEW(&grid->body->arena, rules, count, err));
    Traits all = 0;
    for (size_t s = 0; s < count; s++)
        all |= censuses[s].traits;
    DecimalMark mark =
        grid->body->options->decimal == PARAM_UNSET ? mark_said_by(all) : MARK_UNKNOWN;
    for (size_t s = 0; s < count; s++) {
        const Rule *rule = &wanted->rules[s];
        Notation notation = rule->notation;
        Traits order = censuses[s].traits & (SAYS_DMY | SAYS_MDY);
        rules[s] = *rule;
        if (rule->take == TAKE_NUMBERS && mark != MARK_UNKNOWN) {
            notation.decimal = mark;
            notation.grouped = censuses[s].traits & GROUPED;
            rules[s] = rule_for(rule->name, COLUMN_NUMBER, notation);
        } else if (rule->take == TAKE_DATES && notation.order == ORDER_UNKNOWN && order) {
            notation.order = order == SAYS_MDY ? ORDER_MDY : ORDER_DMY;
            rules[s] = rule_for(rule->name, COLUMN_DATE, notation);
        }
    }
    wanted->rules = rules;
    wanted->adapted = true;
    return true;
}

static bool read_features(const Grid *grid, Wanted features, Draft *draft, Warnings *warnings,
                          Error *err)
{
    if (!read_wanted(grid, features, draft, warnings, err))
        TRY(err->kind == ERR_AMBIGUOUS && adapt_rules(grid, &features, err) &&
            read_wanted(grid, features, draft, warnings, err));
    Table read = {draft->table.rows, features.index->count, features.columns};
    return grid->form != GRID_CSV || csv_check_totals(grid, &read, err);
}

/* Of all the columns in the input. */
static bool find_names(const Grid *grid, Names *out, Error *err)
{
    Grid surveyed = *grid;
    if (grid->form == GRID_JSON_OBJECTS)
        TRY(json_survey(&surveyed, err));
    return grid_names(&surveyed, &grid->body->arena, out, err);
}

static bool read_kept(const Grid *grid, Names keep, bool all, Draft *draft, Error *err)
{
    Arena *arena = &grid->body->arena;
    NameIndex index;
    Rule *rules;
    TRY(name_index_init(&index, keep, arena, err));
    TRY(ARENA_NEW(arena, rules, keep.count, err));
    for (size_t k = 0; k < keep.count; k++) {
        if (name_index_exact(&index, index.names[k]) != k)
            return all ? refuse_duplicate(index.names[k], err)
                       : fail(err, ERR_INVALID, "keep",
                              "keep names a column twice; name each once");
        rules[k] = (Rule){.name = keep.items[k], .take = TAKE_VERBATIM, .unused = all};
    }
    Wanted kept = {draft->columns + draft->table.width - keep.count, rules, &index,
                   .optional = all};
    return read_wanted(grid, kept, draft, NULL, err);
}

bool grid_read_as(const Grid *grid, const Schema *schema, Names keep, Table **out,
                  Warnings *warnings, Error *err)
{
    g_autoptr(Draft) draft = NULL;
    bool all = keeps_all(keep);
    if (all)
        TRY(find_names(grid, &keep, err));
    TRY(schema_draft(schema, keep, &draft, err));
    Wanted features = {draft->columns, NULL, &schema->index, .positional = true};
    TRY(find_rules(schema, grid->body, &features.rules, err));
    TRY(read_features(grid, features, draft, warnings, err));
    if (keep.count > 0)
        TRY(read_kept(grid, keep, all, draft, err));
    if (all)
        grid_drop_gaps(grid, draft, schema->names.count, NULL);
    *out = draft_finish(&draft);
    return true;
}

static bool body_read_as(Body *body, const Schema *schema, Names keep, Table **out,
                         Warnings *warnings, Error *err)
{
    Grid grid;
    TRY(grid_open(body, &grid, err));
    if (!schema_check_form(schema, grid.form == GRID_BASKETS, err))
        return offer(err, remedy_if(grid.form == GRID_CSV, AS_BASKETS));
    if (grid.form == GRID_BASKETS)
        return baskets_read(&grid, out, err);
    return grid_read_as(&grid, schema, keep, out, warnings, err);
}

bool table_read_as(const Upload *upload, const Schema *schema, Names keep, Table **out,
                   Warnings *warnings, Error *err)
{
    g_auto(Body) body = {0};
    TRY(body_open(&body, upload, err));
    body.keeps_blank_rows = true;
    return body_read_as(&body, schema, keep, out, warnings, err);
}

bool table_read_more(const Upload *upload, const Schema *schema, Table **out, Error *err)
{
    g_auto(Body) body = {0};
    return body_open(&body, upload, err) && body_read_as(&body, schema, (Names){0}, out, NULL, err);
}

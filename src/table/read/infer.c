/* Reads a table whose types are unknown. A few rows show which columns are words. One pass then
 * numbers the levels of those, and reads the rest as numbers or dates while taking a census. Only
 * a column whose census overturns that guess needs another pass. */
#include "grid.h"
#include "remedies.h"
#include "table/draft.h"
#include "typing.h"

enum { SAMPLE_ROWS = 64 };

typedef struct {
    Grid *grid;
    Draft *draft;
    Arena *scratch;
    Warnings *warnings;
    Setting setting;
    Sheet sheet; /* its slots, and each of the arrays below, have an entry for each column */
    Rule *rules;
    Census *censuses;
    ColumnType *declared; /* by the option `types`; else COLUMN_TYPES */
    ColumnType *forced;   /* by that, or by the use that the request has for the column */
    Notation *notations;
    uint32_t target; /* the column that the request predicts, or NO_CODE */
} Inference;

static bool refuse_repeated_name(const Grid *grid, const char *name, Error *err)
{
    if (grid->form != GRID_CSV)
        return refuse_duplicate(text_of(name), err);
    size_t line = body_line(grid->body, grid->lines.bytes);
    return fail_at(err, ERR_INVALID, line, name,
                   "line %zu has the duplicate column name \"%.*s\"; rename one of the two, or add "
                   "header=false if the line is a row, or skip_rows if the header lies below",
                   line, TEXT_EXCERPT(text_of(name))) ||
           offer(err, FIRST_LINE_IS_ROW, remedy_if(csv_may_be_baskets(grid), AS_BASKETS));
}

static uint32_t find_column(const NameIndex *index, const char *name)
{
    return g_utf8_validate(name, -1, NULL) ? name_index_find(index, text_of(name)) : NO_CODE;
}

static void apply_use(Inference *in, const NameIndex *index, ColumnUse use)
{
    uint32_t c;
    for (size_t i = 0; i < use.only.count; i++) {
        if ((c = find_column(index, use.only.items[i])) != NO_CODE)
            in->rules[c].unused = false;
    }
    for (size_t i = 0; i < use.except.count; i++) {
        if ((c = find_column(index, use.except.items[i])) != NO_CODE)
            in->rules[c].unused = true;
    }
    for (size_t i = 0; i < use.labels.count; i++) {
        if ((c = find_column(index, use.labels.items[i])) != NO_CODE)
            in->forced[c] = COLUMN_CATEGORY;
    }
    in->target = use.target ? find_column(index, use.target) : NO_CODE;
}

static bool name_columns(Inference *in, ColumnUse use, Error *err)
{
    const Grid *grid = in->grid;
    Names names;
    NameIndex index;
    TRY(grid_names(grid, &in->draft->arena, &names, err));
    TRY(name_index_init(&index, names, in->scratch, err));
    for (size_t c = 0; c < names.count; c++) {
        const char *name = names.items[c];
        if (name_index_exact(&index, text_of(name)) != c)
            return refuse_repeated_name(grid, name, err);
        in->draft->columns[c] = (Column){.name = name,
                                         .blank_header = grid_header_is_blank(grid, c),
                                         .notation = &in->notations[c]};
        in->rules[c] = (Rule){.name = name,
                              .take = TAKE_GUESS,
                              .notation = in->setting.given,
                              .unused = use.only.count > 0};
        in->forced[c] = in->declared[c] = COLUMN_TYPES;
    }
    if (grid->form == GRID_JSON_OBJECTS && index.folded->count < names.count)
        warn(in->warnings, "names_differ_in_case",
             "some keys differ only in letter case, and were read as separate columns");
    apply_use(in, &index, use);
    TRY(options_types(grid->body->options, &in->draft->table, in->declared, err));
    for (size_t c = 0; c < names.count; c++) {
        if (in->declared[c] != COLUMN_TYPES)
            in->forced[c] = in->declared[c];
    }
    return true;
}

static bool prepare(Inference *in, ColumnUse use, Error *err)
{
    size_t width = in->grid->width;
    Arena *arena = &in->draft->arena;
    uint32_t *routes;
    TRY(options_notation(in->grid->body->options, arena, &in->setting.given, err));
    TRY(ARENA_NEW(arena, in->notations, width, err));
    TRY(ARENA_NEW(in->scratch, in->rules, width, err));
    TRY(ARENA_NEW(in->scratch, in->censuses, width, err));
    TRY(ARENA_NEW(in->scratch, in->declared, width, err));
    TRY(ARENA_NEW(in->scratch, in->forced, width, err));
    TRY(ARENA_NEW(in->scratch, in->sheet.slots, width, err));
    TRY(ARENA_NEW(in->scratch, routes, width, err));
    for (size_t c = 0; c < width; c++) {
        in->sheet.slots[c] = (Slot){.rule = &in->rules[c], .census = &in->censuses[c]};
        routes[c] = (uint32_t)c;
    }
    in->sheet.count = width;
    in->sheet.routes = routes;
    if (in->grid->form == GRID_JSON_OBJECTS) {
        NameIndex *keys;
        TRY(ARENA_NEW(in->scratch, keys, 1, err));
        TRY(name_index_init(keys, in->grid->header, in->scratch, err));
        in->sheet.index = keys;
    }
    return name_columns(in, use, err);
}

/* Objects need not have every key, so only their survey bounds them. */
static size_t capacity(const Inference *in)
{
    const Grid *grid = in->grid;
    return grid->form == GRID_JSON_OBJECTS ? grid->most_rows : grid_capacity(grid, grid->width);
}

static bool find_wordy_columns(Inference *in, Error *err)
{
    g_autoptr(Draft) trial = NULL;
    Sheet sheet = in->sheet;
    sheet.sample = SAMPLE_ROWS;
    TRY(draft_new(0, NULL, &trial, err));
    TRY(draft_furnish(trial, sheet.slots, sheet.count, MIN(capacity(in), SAMPLE_ROWS), err));
    TRY(grid_fill(in->grid, &sheet, err));
    for (size_t c = 0; c < sheet.count; c++) {
        bool forced = in->forced[c] != COLUMN_TYPES;
        if (forced ? !holds_numbers(in->forced[c]) : mostly_words(&in->censuses[c]))
            in->rules[c].take = TAKE_LEVELS;
        in->censuses[c] = (Census){0};
    }
    return true;
}

static bool count_spellings(Inference *in, size_t c, Error *err)
{
    const Slot *slot = &in->sheet.slots[c];
    g_auto(Arena) arena = {0};
    uint32_t *counts;
    TRY(count_levels(slot->cells, in->sheet.rows, slot->levels, &arena, &counts, err));
    for (uint32_t code = 0; code < slot->levels->count; code++)
        census_count(slot->census, dictionary_text(slot->levels, code), &in->setting.given,
                     counts[code]);
    return true;
}

static bool take_census(Inference *in, Error *err)
{
    TRY(draft_furnish(in->draft, in->sheet.slots, in->sheet.count, capacity(in), err));
    TRY(grid_fill(in->grid, &in->sheet, err));
    in->draft->table.rows = in->sheet.rows;
    for (size_t c = 0; c < in->sheet.count; c++) {
        if (in->rules[c].take == TAKE_LEVELS && in->forced[c] == COLUMN_TYPES)
            TRY(count_spellings(in, c, err));
        admit_months(&in->censuses[c]);
        if (mostly_numbers(&in->censuses[c]))
            in->setting.shown |= in->censuses[c].traits & (SAYS_POINT | SAYS_COMMA);
        else if (!mostly_words(&in->censuses[c]))
            in->setting.shown |= in->censuses[c].traits & (SAYS_DMY | SAYS_MDY);
    }
    return true;
}

static Verdict find_verdict(const Inference *in, size_t c)
{
    const Slot *slot = &in->sheet.slots[c];
    bool declared = in->forced[c] == COLUMN_DATE;
    Verdict verdict;
    if ((declared || (in->forced[c] == COLUMN_TYPES && c != in->target)) &&
        judge_numeric_dates(slot, in->sheet.rows, declared, &in->setting, in->warnings, &verdict))
        return verdict;
    return judge_column(slot->rule, slot->census, in->forced[c], &in->setting, in->warnings);
}

/* Sets the column's type, and the rule for the next pass: TAKE_NOTHING if its cells stand. */
static bool judge(Inference *in, size_t c, Error *err)
{
    Rule *rule = &in->rules[c];
    Slot *slot = &in->sheet.slots[c];
    Verdict verdict = find_verdict(in, c);
    bool had_codes = takes_codes(rule->take), needs_codes = !holds_numbers(verdict.type);
    in->draft->columns[c].type = verdict.type;
    in->notations[c] = verdict.rule.notation;
    in->setting.gaps |= needs_codes ? 0 : slot->census->markers;
    *rule = verdict.rule;
    if (had_codes ? needs_codes : verdict.guess_stands) {
        rule->take = TAKE_NOTHING;
    } else if (had_codes) {
        dictionary_clear(slot->levels);
        TRY(draft_furnish(in->draft, slot, 1, capacity(in), err));
    } else if (needs_codes) {
        slot->levels = dictionary_new(&in->draft->arena, err); /* the codes replace the numbers */
        TRY(slot->levels);
    } else if (slot->census->traits & ZONED) {
        TRY(ARENA_NEW(&in->draft->arena, slot->offsets, capacity(in), err));
    }
    return true;
}

/* Has a column that spells true and false in several ways read again, in the first of them. */
static void unify_truths(Inference *in, size_t c)
{
    Slot *slot = &in->sheet.slots[c];
    bool mixed = false;
    if (!holds_numbers(in->draft->columns[c].type))
        in->notations[c].truth = levels_truth_case(slot->levels, &mixed);
    in->rules[c].notation = in->notations[c];
    in->rules[c].take = mixed ? TAKE_LEVELS : TAKE_NOTHING;
    if (mixed)
        dictionary_clear(slot->levels);
}

static bool offer_readings(Inference *in, Error *err)
{
    const Slot *blamed = sheet_blamed_slot(&in->sheet, err);
    TRY(blamed);
    return offer_cell_remedies(in->grid, &in->sheet, in->setting.shown, err) ||
           offer(err, AS_TYPE("Read as a category", blamed->rule->name, COLUMN_CATEGORY));
}

static bool read_again(Inference *in, Error *err)
{
    for (size_t c = 0; c < in->sheet.count; c++) {
        if (in->rules[c].take != TAKE_NOTHING)
            return grid_fill(in->grid, &in->sheet, err) || offer_readings(in, err);
    }
    return true;
}

static bool came_as_booleans(const Slot *slot)
{
    return slot->json_types & (1U << JSON_TRUE | 1U << JSON_FALSE) &&
           !(slot->json_types & 1U << JSON_STRING);
}

static bool finish_column(Inference *in, size_t c, Error *err)
{
    Column *column = &in->draft->columns[c];
    column_adopt(column, &in->sheet.slots[c]);
    in->notations[c].declared = in->declared[c] != COLUMN_TYPES;
    in->notations[c].boolean = came_as_booleans(&in->sheet.slots[c]);
    if (in->forced[c] != COLUMN_TYPES)
        return true;
    if (column->type == COLUMN_NUMBER && !in->rules[c].unused) {
        question_numbers(column, in->sheet.rows, in->warnings);
        return question_sentinels(column, in->sheet.rows, in->warnings, err);
    }
    if (column->type != COLUMN_CATEGORY)
        return true;
    if (!in->rules[c].unused)
        TRY(question_mixture(column, &in->censuses[c], in->warnings, err));
    g_auto(Arena) arena = {0};
    uint32_t *counts;
    TRY(count_levels(column->codes, in->sheet.rows, column->levels, &arena, &counts, err));
    if (is_prose(column->levels, counts))
        column->type = COLUMN_TEXT;
    if (column->type == COLUMN_TEXT || in->rules[c].unused)
        return true;
    question_units(column, in->warnings);
    if (c != in->target) /* table_with_target judges those of a target */
        question_markers(column, in->setting.gaps, in->warnings);
    return merge_cases(&in->sheet.slots[c], in->sheet.rows, counts, in->warnings, err);
}

static bool refuse_empty(const char *what, Error *err)
{
    return fail(err, ERR_INVALID, NULL, "the table has no %s; send at least one", what);
}

static bool infer(Inference *in, ColumnUse use, Error *err)
{
    size_t width = in->grid->width;
    TRY(prepare(in, use, err) && find_wordy_columns(in, err) && take_census(in, err));
    if (in->sheet.rows == 0)
        return refuse_empty("rows", err);
    for (size_t c = 0; c < width; c++)
        TRY(judge(in, c, err));
    TRY(read_again(in, err));
    for (size_t c = 0; c < width; c++)
        unify_truths(in, c);
    TRY(read_again(in, err));
    for (size_t c = 0; c < width; c++)
        TRY(finish_column(in, c, err));
    grid_drop_gaps(in->grid, in->draft, 0, in->warnings);
    if (width == 1 && in->sheet.blank_rows > 0)
        warn(in->warnings, "blank_lines_kept",
             "the table has one column, so its blank lines (%zu) were read as missing values",
             in->sheet.blank_rows);
    return in->draft->table.width > 0 || refuse_empty("columns", err);
}

bool table_read(const Upload *upload, ColumnUse use, Table **out, Warnings *warnings, Error *err)
{
    g_auto(Body) body = {0};
    Grid grid;
    TRY(body_open(&body, upload, err) && grid_open(&body, &grid, err));
    if (grid.form == GRID_BASKETS)
        return baskets_read(&grid, out, err);
    if (grid.form == GRID_CSV)
        TRY(csv_check_shape(&grid, warnings, err));
    if (grid.form == GRID_JSON_OBJECTS)
        TRY(json_survey(&grid, err));
    if (grid.width == 0)
        return refuse_empty(grid.most_rows == 0 ? "rows" : "columns", err);

    g_autoptr(Draft) draft = NULL;
    TRY(draft_new(grid.width, NULL, &draft, err));
    Inference inference = {.grid = &grid,
                           .draft = draft,
                           .scratch = &body.arena,
                           .warnings = warnings,
                           .setting.delimiter = grid.dialect.delimiter};
    TRY(infer(&inference, use, err));
    if (grid.form == GRID_CSV)
        TRY(csv_check_header(&grid, &draft->table, warnings, err) &&
            csv_check_footer(&grid, &draft->table, warnings, err));
    *out = draft_finish(&draft);
    return true;
}

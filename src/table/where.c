/* A `where` is parsed without a table. Each condition is then read for the column that it meets,
 * since the same text may be a number in one column, and a date or a level in another. */
#include "fitd/table/where.h"

#include "builder.h"
#include "fitd/base/cancellation.h"

#define spelling_of(node) tree_spelling(node, (char[NUMBER_TEXT_SIZE]){0})

#define refuse(err, column, format, ...)                                                           \
    (error_set(err, ERR_INVALID, "where", 0, column, "in where, column \"%.*s\" " format,          \
               TEXT_EXCERPT(text_of(column)), ##__VA_ARGS__),                                      \
     false)

/* Either some values or a range. */
typedef struct {
    const ParamTree *first; /* the other values follow it */
    size_t count;
    const ParamTree *min, *max; /* each may be NULL */
} Condition;

struct Where {
    Names columns;
    const Condition *conditions;
};

static bool is_number(const ParamTree *given)
{
    return !isnan(tree_number(given));
}

static bool is_nested(const ParamTree *given)
{
    return tree_is_list(given) || tree_is_object(given);
}

/* A value as the text of a cell, which is empty for null. */
static Text cell_of(const ParamTree *given, char storage[NUMBER_TEXT_SIZE])
{
    const char *spelling = tree_spelling(given, storage);
    return text_of(spelling ? spelling : "");
}

static bool is_range(const Condition *condition)
{
    return condition->min || condition->max;
}

static bool parse_range(const ParamTree *range, Condition *out, Error *err)
{
    for (const ParamTree *bound = tree_first(range); bound; bound = tree_next(bound)) {
        bool is_min = strcmp(tree_key(bound), "min") == 0;
        if (!is_min && strcmp(tree_key(bound), "max") != 0)
            return refuse(err, tree_key(range), "has the bound \"%.*s\"; use min or max",
                          TEXT_EXCERPT(text_of(tree_key(bound))));
        if (tree_word(bound) || is_number(bound))
            *(is_min ? &out->min : &out->max) = bound;
        else if (is_nested(bound) || tree_is_bool(bound))
            return refuse(err, tree_key(range), "needs a number or a string as its %s",
                          tree_key(bound));
    }
    return is_range(out) || refuse(err, tree_key(range), "has no bound; give min, max or both");
}

static bool parse_condition(const ParamTree *given, Condition *out, Error *err)
{
    if (tree_is_object(given))
        return parse_range(given, out, err);
    for (const ParamTree *item = tree_first(given); item; item = tree_next(item))
        if (is_nested(item))
            return refuse(err, tree_key(given),
                          "has a list or an object in its list; list only single values");
    *out = tree_is_list(given) ? (Condition){.first = tree_first(given), .count = tree_count(given)}
                               : (Condition){.first = given, .count = 1};
    return true;
}

bool where_parse(const ParamTree *tree, Arena *arena, const Where **out, Error *err)
{
    if (tree && !tree_is_object(tree))
        return fail(err, ERR_INVALID, "where",
                    "where must be a JSON object, such as {\"plan\": \"basic\", \"age\": "
                    "{\"min\": 18}}");
    if (!tree || !tree_first(tree)) {
        *out = NULL;
        return true;
    }
    Where *where;
    Condition *conditions;
    const char **columns;
    size_t count = 0;
    TRY(ARENA_NEW(arena, where, 1, err) && ARENA_NEW(arena, columns, tree_count(tree), err) &&
        ARENA_NEW(arena, conditions, tree_count(tree), err));
    for (const ParamTree *given = tree_first(tree); given; given = tree_next(given)) {
        columns[count] = tree_key(given);
        TRY(parse_condition(given, &conditions[count++], err));
    }
    *where = (Where){{columns, count}, conditions};
    *out = where;
    return true;
}

bool where_parse_text(Text json, Arena *arena, const Where **out, Error *err)
{
    const ParamTree *tree;
    return tree_parse(json, "where", arena, &tree, err) && where_parse(tree, arena, out, err);
}

Names where_columns(const Where *where)
{
    return where ? where->columns : (Names){0};
}

/* A set of numbers, as a sorted array. */
static int compare_numbers(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static bool set_add(Buffer *set, double value, Error *err)
{
    return buffer_append(set, &value, sizeof value, err);
}

static void set_sort(Buffer *set)
{
    if (set->length > 0)
        qsort(set->bytes, set->length / sizeof(double), sizeof(double), compare_numbers);
}

/* Whether the set has a number from `low` to `high`. The search has no branch to mispredict. */
static bool set_meets(const Buffer *set, double low, double high)
{
    const double *at = (const double *)set->bytes;
    size_t count = set->length / sizeof *at;
    for (; count > 1; count -= count / 2)
        at += at[count / 2] <= high ? count / 2 : 0;
    return count > 0 && *at >= low && *at <= high;
}

/* What a value stands for: a number or an instant, or else whole days on each row's own clock. */
typedef struct {
    double first, last; /* NaN for a missing value */
    bool days;
} Span;

/* A condition, as read for a column of numbers or dates. */
typedef struct {
    bool is_range, missing;
    Span min, max;
    Buffer values, midnights;
} NumberTest;

static void number_test_clear(NumberTest *test)
{
    buffer_clear(&test->values);
    buffer_clear(&test->midnights);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NumberTest, number_test_clear)

static bool read_span(const CellRule *rule, const ParamTree *given, Span *out, Error *err)
{
    char storage[NUMBER_TEXT_SIZE];
    Text text = cell_of(given, storage);
    double value;
    ColumnSink sink = {.rule = rule, .cells = &value};
    bool dates = rule->mode == CELLS_AS_DATES;
    if (is_number(given) ? !sink_put_number(&sink, 0, text, tree_number(given), err)
                         : !sink_put(&sink, 0, text, err))
        return refuse(err, rule->name, "holds %s, and \"%.*s\" is not clearly one; write it as %s",
                      dates ? "dates" : "numbers", TEXT_EXCERPT(text),
                      dates ? "2024-01-31 or 2024-01-31T09:30:00Z" : "a JSON number");
    unsigned days = dates && !isnan(value) ? date_days_named(trim_cell(text), value) : 0;
    *out = (Span){value, days ? nextafter(value + days * SECONDS_PER_DAY, -INFINITY) : value,
                  days > 0};
    return true;
}

static bool read_bound(CellRule rule, const ParamTree *given, Span *out, Error *err)
{
    rule.notation.missing = NULL;
    TRY(!given || read_span(&rule, given, out, err));
    return !isnan(out->first) ||
           refuse(err, rule.name, "has a missing value as its %s; leave that bound out",
                  tree_key(given));
}

static bool refuse_backwards(const char *column, Error *err)
{
    return refuse(err, column, "has a min above its max; swap them");
}

static bool number_test_read(const Condition *condition, const Column *column, NumberTest *test,
                             Error *err)
{
    CellRule rule =
        rule_for(column->name, column->type, column->notation ? *column->notation : (Notation){0});
    rule.notation.indicator = column->type == COLUMN_NUMBER;
    *test =
        (NumberTest){.is_range = is_range(condition), .min.first = -INFINITY, .max.last = INFINITY};
    TRY(read_bound(rule, condition->min, &test->min, err));
    TRY(read_bound(rule, condition->max, &test->max, err));
    if (test->min.first > test->max.last + (test->min.days != test->max.days) * SECONDS_PER_DAY)
        return refuse_backwards(column->name, err);

    const ParamTree *given = condition->first;
    for (size_t i = 0; i < condition->count; i++, given = tree_next(given)) {
        Span span;
        TRY(read_span(&rule, given, &span, err));
        if (isnan(span.first))
            test->missing = true;
        else if (!span.days)
            TRY(set_add(&test->values, span.first, err));
        for (int day = 0; span.days && span.first + day * SECONDS_PER_DAY < span.last; day++)
            TRY(set_add(&test->midnights, span.first + day * SECONDS_PER_DAY, err));
    }
    set_sort(&test->values);
    set_sort(&test->midnights);
    return true;
}

static double midnight_before(double seconds)
{
    return floor(seconds / SECONDS_PER_DAY) * SECONDS_PER_DAY;
}

/* Whether any value from `low` to `high` passes, on a clock that is from `behind` to `ahead`
 * seconds ahead of UTC. For one cell, the two ends of each are the same. */
static bool number_test_meets(const NumberTest *test, double low, double high, double behind,
                              double ahead)
{
    if (test->is_range)
        return high + (test->min.days ? ahead : 0) >= test->min.first &&
               low + (test->max.days ? behind : 0) <= test->max.last;
    return set_meets(&test->values, low, high) ||
           (test->midnights.length > 0 &&
            set_meets(&test->midnights, midnight_before(low + behind), high + ahead));
}

static bool match_numbers(const Condition *condition, const Column *column, size_t rows,
                          bool *matches, Error *err)
{
    g_auto(NumberTest) test = {0};
    TRY(number_test_read(condition, column, &test, err));
    for (size_t r = 0; r < rows; r++) {
        double value = column->numbers[r], offset = column->offsets ? column->offsets[r] : 0;
        matches[r] =
            matches[r] &&
            (isnan(value) ? test.missing : number_test_meets(&test, value, value, offset, offset));
    }
    return true;
}

/* The number that a level spells, or NaN. A long identifier has none, since it would be rounded. */
static double level_number(Text level)
{
    double value;
    if (number_parse(level.bytes, level.length, &value))
        return fabs(value) < 0x1p53 ? value : NAN;
    bool truth;
    return boolean_case_of(level) != CASE_AS_TYPED && boolean_read(level, &truth) ? truth : NAN;
}

/* Orders by value if the bound is a number, and otherwise by bytes, which suits 2024-01 and
 * 2024-Q1. Gives NaN for a level that has no place among numbers. */
static double compare_to_bound(Text level, const char *bound, double bound_number)
{
    if (isnan(bound_number))
        return (double)strcmp(level.bytes, bound);
    double value;
    return number_parse(level.bytes, level.length, &value) ? value - bound_number : NAN;
}

static bool choose_levels_in_range(const Condition *condition, const Column *column, bool *chosen,
                                   Error *err)
{
    const char *min = spelling_of(condition->min), *max = spelling_of(condition->max);
    double low = min ? level_number(text_of(min)) : NAN;
    double high = max ? level_number(text_of(max)) : NAN;
    if ((min && !*min) || (max && !*max))
        return refuse(err, column->name, "has an empty bound; leave that bound out");
    if (min && max && compare_to_bound(text_of(min), max, high) > 0)
        return refuse_backwards(column->name, err);
    for (uint32_t code = 0; column->levels && code < column->levels->count; code++) {
        Text level = dictionary_text(column->levels, code);
        chosen[code] = (!min || compare_to_bound(level, min, low) >= 0) &&
                       (!max || compare_to_bound(level, max, high) <= 0);
    }
    return true;
}

/* Letter case does not tell "Oslo" from "OSLO", but it does tell apart codes such as "Aa" and
 * "x7Kq". A word has three letters in a row, no digit, and no capital after a small letter. */
static bool is_word(Text level)
{
    size_t letters = 0;
    bool has_three = false;
    gunichar previous = ' ';
    for (const char *at = level.bytes; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (is_digit(*at) || (g_unichar_islower(previous) && g_unichar_isupper(character)))
            return false;
        letters = g_unichar_isalpha(character) ? letters + 1 : 0;
        has_three |= letters >= 3;
        previous = character;
    }
    return has_three;
}

static bool choose_words(const Dictionary *spellings, const Dictionary *levels, bool *chosen,
                         Error *err)
{
    g_auto(Dictionary) words = {0};
    for (uint32_t s = 0; s < spellings->count; s++) {
        Text spelling = dictionary_text(spellings, s);
        g_autofree char *folded = is_word(spelling) ? text_fold(spelling) : NULL;
        TRY(!folded || dictionary_add(&words, text_of(folded), &(uint32_t){0}, err));
    }
    for (uint32_t code = 0; words.count > 0 && code < levels->count; code++) {
        Text level = dictionary_text(levels, code);
        g_autofree char *folded = is_word(level) ? text_fold(level) : NULL;
        chosen[code] |= folded && dictionary_find(&words, text_of(folded)) != NO_CODE;
    }
    return true;
}

/* A string chooses the level that the reader would store it as, and a word does so in any letter
 * case. A number or a boolean has no spelling, and chooses every level that has its value. */
static bool choose_levels(const Condition *condition, const Column *column, bool *chosen,
                          bool *missing, Error *err)
{
    const Dictionary *levels = column->levels ? column->levels : &(Dictionary){0};
    CellRule rule =
        rule_for(column->name, column->type, column->notation ? *column->notation : (Notation){0});
    g_auto(Dictionary) spellings = {0};
    g_auto(Buffer) numbers = {0};
    bool truths[2] = {false, false};
    uint32_t code;
    ColumnSink sink = {.rule = &rule, .cells = &code, .levels = &spellings};
    const ParamTree *given = condition->first;
    for (size_t i = 0; i < condition->count; i++, given = tree_next(given)) {
        char storage[NUMBER_TEXT_SIZE];
        Text text = cell_of(given, storage);
        TRY(sink_put(&sink, 0, text, err));
        *missing |= code == NO_CODE;
        TRY(code == NO_CODE || dictionary_add(&spellings, text, &code, err));
        if (is_number(given))
            TRY(set_add(&numbers, tree_number(given), err));
        if (tree_is_bool(given))
            truths[text_equal(text, text_of("true"))] = true;
    }
    for (uint32_t s = 0; s < spellings.count; s++)
        if ((code = dictionary_find(levels, dictionary_text(&spellings, s))) != NO_CODE)
            chosen[code] = true;
    TRY(rule.notation.declared || choose_words(&spellings, levels, chosen, err));
    set_sort(&numbers);
    for (code = 0; (numbers.length > 0 || truths[0] || truths[1]) && code < levels->count; code++) {
        Text level = dictionary_text(levels, code);
        double value = level_number(level);
        bool truth;
        chosen[code] |=
            set_meets(&numbers, value, value) || (boolean_read(level, &truth) && truths[truth]);
    }
    return true;
}

static bool basket_has_chosen(const Column *column, size_t row, const bool *chosen, bool missing)
{
    for (uint64_t i = column->starts[row]; i < column->starts[row + 1]; i++)
        if (chosen[column->codes[i]])
            return true;
    return missing && column->starts[row] == column->starts[row + 1];
}

static bool match_levels(const Condition *condition, const Column *column, size_t rows,
                         bool *matches, Error *err)
{
    g_auto(Arena) arena = {0};
    bool *chosen, missing = false;
    TRY(ARENA_NEW(&arena, chosen, column->levels ? column->levels->count : 0, err));
    TRY(is_range(condition) ? choose_levels_in_range(condition, column, chosen, err)
                            : choose_levels(condition, column, chosen, &missing, err));
    for (size_t r = 0; r < rows; r++)
        matches[r] &= column->type == COLUMN_BASKET ? basket_has_chosen(column, r, chosen, missing)
                      : column->codes[r] == NO_CODE ? missing
                                                    : chosen[column->codes[r]];
    return true;
}

bool where_match(const Where *where, const Table *table, Arena *arena, const bool **out,
                 size_t *count, Error *err)
{
    bool *matches;
    TRY(ARENA_NEW(arena, matches, table->rows, err));
    memset(matches, true, table->rows);
    for (size_t i = 0; i < where_columns(where).count; i++) {
        size_t c;
        TRY(cancellation_check(err));
        TRY(table_find(table, where->columns.items[i], "where", &c, err));
        const Column *column = &table->columns[c];
        TRY((holds_numbers(column->type) ? match_numbers : match_levels)(
            &where->conditions[i], column, table->rows, matches, err));
    }
    *count = count_byte((Text){(const char *)matches, table->rows}, true);
    *out = matches;
    return true;
}

/* Leaves the levels that these rows would have if they had been read alone. */
static bool drop_unused_levels(Column *column, size_t rows, Arena *arena, Error *err)
{
    g_auto(Arena) scratch = {0};
    Dictionary *used = dictionary_new(arena, err);
    uint32_t *recoded, *codes = (uint32_t *)column->codes; /* the caller's own copy */
    TRY(used && ARENA_NEW(&scratch, recoded, column->levels->count, err));
    memset(recoded, 0xFF, column->levels->count * sizeof *recoded); /* NO_CODE */
    for (uint32_t *code = codes; code < codes + column_code_count(column, rows); code++) {
        if (*code == NO_CODE)
            continue;
        if (recoded[*code] == NO_CODE)
            TRY(dictionary_add(used, dictionary_text(column->levels, *code), &recoded[*code], err));
        *code = recoded[*code];
    }
    column->levels = used;
    return true;
}

bool table_where(const Table *table, const Where *where, Table **out, Error *err)
{
    g_auto(Arena) arena = {0};
    const bool *matches = NULL;
    size_t count = table->rows;
    TRY(!where || where_match(where, table, &arena, &matches, &count, err));
    if (count == table->rows) {
        *out = table_ref(table);
        return true;
    }
    uint32_t *rows;
    TRY(ARENA_NEW(&arena, rows, count, err));
    for (size_t r = 0, next = 0; next < count; r++)
        if (matches[r])
            rows[next++] = (uint32_t)r;
    g_autoptr(Table) taken = NULL;
    TRY(table_take(table, rows, count, &taken, err));
    TableBuilder *builder = (TableBuilder *)taken;
    for (Column *column = builder->columns; column < builder->columns + taken->width; column++)
        if (column->levels)
            TRY(drop_unused_levels(column, count, &builder->arena, err));
    *out = g_steal_pointer(&taken);
    return true;
}

bool where_check_selected(const Where *where, size_t rows, Error *err)
{
    if (!where || rows > 0)
        return true;
    g_autofree char *columns = names_join(where->columns);
    return fail(err, ERR_INVALID, "where", "where selects no rows; check what it asks of %s",
                columns);
}

bool where_may_match(const Where *where, const Table *table, size_t column, ColumnRange range)
{
    const Column *ranged = &table->columns[column];
    double clocks = ranged->type == COLUMN_DATE ? SECONDS_PER_DAY : 0; /* no offset is larger */
    for (size_t i = 0; holds_numbers(ranged->type) && i < where_columns(where).count; i++) {
        g_auto(NumberTest) test = {0};
        Error ignored; /* where_match reports it */
        size_t c;
        if (table_find(table, where->columns.items[i], "where", &c, &ignored) && c == column &&
            number_test_read(&where->conditions[i], ranged, &test, &ignored) &&
            !(test.missing && range.has_missing) &&
            !number_test_meets(&test, range.min, range.max, -clocks, clocks))
            return false;
    }
    return true;
}

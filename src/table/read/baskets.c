/* Baskets, as lines of text or as JSON lists. An item counts once in a basket, and a line with no
 * items is not a basket, though an empty list is. */
#include "fitd/table/limits.h"
#include "grid.h"
#include "table/draft.h"

static const char column_name[] = "items";

typedef struct {
    Dictionary *items;
    const Missing *missing;
    size_t rows;
    Buffer codes;
    Buffer starts;
    Buffer last_rows; /* uint32_t for each item: the last basket that held it, from 1 */
} Baskets;

static void baskets_clear(Baskets *baskets)
{
    buffer_clear(&baskets->codes);
    buffer_clear(&baskets->starts);
    buffer_clear(&baskets->last_rows);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Baskets, baskets_clear)

static bool add_item(Baskets *baskets, Text text, Error *err)
{
    text = trim_cell(text);
    if (text.length == 0 || (baskets->missing && missing_has_word(baskets->missing, text)))
        return true;
    uint32_t code, never = 0, known = baskets->items->count, row = (uint32_t)baskets->rows + 1;
    TRY(level_add(baskets->items, text, column_name, &code, err));
    if (code == known)
        TRY(buffer_append(&baskets->last_rows, &never, sizeof never, err));
    uint32_t *last_row = (uint32_t *)baskets->last_rows.bytes + code;
    if (*last_row == row)
        return true;
    *last_row = row;
    return buffer_append(&baskets->codes, &code, sizeof code, err);
}

static bool end_basket(Baskets *baskets, Error *err)
{
    uint64_t end = baskets->codes.length / sizeof(uint32_t);
    if (baskets->rows++ == TABLE_MAX_ROWS)
        return refuse_many_rows(err);
    return buffer_append(&baskets->starts, &end, sizeof end, err);
}

static size_t count_lines_with(Text text, char byte)
{
    const char *at = text.bytes, *end = at + text.length;
    size_t count = 0;
    for (; (at = memchr(at, byte, (size_t)(end - at))); count++)
        at += line_length((Text){at, (size_t)(end - at)});
    return count;
}

static char find_separator(Text lines)
{
    char best = ' ';
    size_t most = 0;
    for (const char *candidate = "\t;,"; *candidate; candidate++) {
        size_t count = count_lines_with(lines, *candidate);
        if (count > most) {
            best = *candidate;
            most = count;
        }
    }
    return best;
}

static bool read_line(Splitter *line, Baskets *baskets, Error *err)
{
    size_t before = baskets->codes.length;
    TRY(splitter_next(line, err));
    for (size_t i = 0; i < line->width; i++)
        TRY(add_item(baskets, splitter_cell(line, i), err));
    return baskets->codes.length == before || end_basket(baskets, err);
}

static bool read_lines(const Body *body, Baskets *baskets, Error *err)
{
    Text lines = wanted_lines(body);
    Dialect dialect = {.quotes = body->options->quotes != 0};
    TRY(options_delimiter(body->options, &dialect.delimiter, err));
    char declared = take_sep_line(&lines);
    if (!dialect.delimiter)
        dialect.delimiter = declared ? declared : find_separator(lines);
    g_auto(Splitter) line = splitter_over(lines, dialect);
    if (body->options->header == 1)
        TRY(splitter_next_filled(&line, err));
    while (!splitter_done(&line))
        TRY(read_line(&line, baskets, err) || blame_line(err, body_line(body, line.start)));
    return true;
}

static bool read_list(JsonScanner *scanner, Baskets *baskets, Error *err)
{
    for (bool more;;) {
        JsonValue item;
        TRY(json_next_item(scanner, &more, err));
        if (!more)
            return end_basket(baskets, err);
        TRY(json_value(scanner, &item, err));
        if (item.type == JSON_ARRAY || item.type == JSON_OBJECT)
            return fail(err, ERR_INVALID, NULL, "an item must be a string or a number");
        if (item.type != JSON_NULL)
            TRY(add_item(baskets, item.text, err));
    }
}

static bool read_lists(const Grid *grid, Baskets *baskets, Error *err)
{
    g_auto(JsonScanner) scanner = json_scanner(grid->body->text);
    TRY(json_rows_begin(grid, &scanner, err));
    for (bool more;;) {
        TRY(json_rows_next(grid, &scanner, &more, err));
        if (!more)
            return true;
        TRY(read_list(&scanner, baskets, err) || blame_line(err, json_line(&scanner)));
    }
}

bool baskets_read(const Grid *grid, Table **out, Error *err)
{
    g_autoptr(Draft) draft = NULL;
    TRY(draft_new(1, NULL, &draft, err));
    Arena *arena = &draft->arena;
    Notation *notation;
    TRY(ARENA_NEW(arena, notation, 1, err));
    TRY(options_notation(grid->body->options, arena, notation, err));

    g_auto(Baskets) baskets = {.items = dictionary_new(arena, err), .missing = notation->missing};
    uint64_t start = 0;
    TRY(baskets.items && buffer_append(&baskets.starts, &start, sizeof start, err));
    TRY(grid->body->is_json ? read_lists(grid, &baskets, err)
                            : read_lines(grid->body, &baskets, err));
    if (baskets.codes.length == 0)
        return fail(err, ERR_INVALID, NULL, "no basket holds an item; send at least one");
    draft->table.rows = baskets.rows;
    draft->columns[0] = (Column){.name = column_name,
                                 .type = COLUMN_BASKET,
                                 .notation = notation,
                                 .codes = buffer_give_to(&baskets.codes, arena),
                                 .levels = baskets.items,
                                 .starts = buffer_give_to(&baskets.starts, arena)};
    *out = draft_finish(&draft);
    return true;
}

/* Reads a body that lists the items of each basket. */
#include "fitd/table/limits.h"
#include "table/json/json_reader.h"

static const char column_name[] = "items";

typedef struct {
    Dictionary *items;
    const MissingWords *missing;
    size_t rows;
    Buffer *codes;
    Buffer *starts;
    Buffer *last_rows; /* uint32_t for each item: the last basket that held it, from 1 */
} BasketBuilder;

static bool add_item(BasketBuilder *baskets, Text text, Error *err)
{
    text = trim_cell(text);
    if (text.length == 0 ||
        (baskets->missing && names_find_text(baskets->missing->words, text) != NOT_FOUND))
        return true;
    uint32_t code, never = 0, known = baskets->items->count, row = (uint32_t)baskets->rows + 1;
    TRY(level_add(baskets->items, text, column_name, &code, err));
    if (code == known)
        TRY(buffer_append(baskets->last_rows, &never, sizeof never, err));
    g_assert(baskets->last_rows->bytes);
    uint32_t *last_row = (uint32_t *)baskets->last_rows->bytes + code;
    if (*last_row == row)
        return true;
    *last_row = row;
    return buffer_append(baskets->codes, &code, sizeof code, err);
}

static bool end_basket(BasketBuilder *baskets, Error *err)
{
    uint64_t end = baskets->codes->length / sizeof(uint32_t);
    if (baskets->rows++ == TABLE_MAX_ROWS)
        return refuse_many_rows(err);
    return buffer_append(baskets->starts, &end, sizeof end, err);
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
    size_t max_count = 0;
    for (const char *candidate = "\t;,"; *candidate; candidate++) {
        size_t count = count_lines_with(lines, *candidate);
        if (count > max_count) {
            best = *candidate;
            max_count = count;
        }
    }
    return best;
}

static bool read_line(CsvSplitter *line, BasketBuilder *baskets, Error *err)
{
    size_t before = baskets->codes->length;
    TRY(splitter_next(line, err));
    for (size_t i = 0; i < line->width; i++)
        TRY(add_item(baskets, splitter_cell(line, i), err));
    return baskets->codes->length == before || end_basket(baskets, err);
}

static bool read_lines(const UploadBody *body, BasketBuilder *baskets, Error *err)
{
    Text lines = unskipped_lines(body);
    CsvDialect dialect = {.quotes = body->options->quotes != 0, .sheet = body->sheet};
    TRY(options_delimiter(body->options, &dialect.delimiter, err));
    char declared = take_sep_line(&lines);
    if (!dialect.delimiter)
        dialect.delimiter = declared ? declared : find_separator(lines);
    g_auto(CsvSplitter) line = splitter_start(lines, dialect);
    if (body->options->header == 1)
        TRY(splitter_next_filled(&line, err));
    while (!splitter_done(&line))
        TRY(read_line(&line, baskets, err) || error_at_line(err, body_line(body, line.start)));
    return true;
}

static bool read_list(JsonScanner *scanner, BasketBuilder *baskets, Error *err)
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

static bool read_lists(const TableLayout *layout, BasketBuilder *baskets, Error *err)
{
    g_auto(JsonScanner) scanner = json_scanner(layout->body->text);
    TRY(json_rows_begin(layout, &scanner, err));
    for (bool more;;) {
        TRY(json_rows_next(layout, &scanner, &more, err));
        if (!more)
            return true;
        TRY(read_list(&scanner, baskets, err) || error_at_line(err, json_line(&scanner)));
    }
}

bool baskets_read(const TableLayout *layout, Table **out, Error *err)
{
    g_autoptr(TableBuilder) builder = NULL;
    TRY(builder_new(1, NULL, &builder, err));
    Arena *arena = &builder->arena;
    Notation *notation;
    TRY(ARENA_NEW(arena, notation, 1, err));
    TRY(options_notation(layout->body->options, arena, notation, err));

    g_auto(Buffer) codes = {0}, starts = {0}, last_rows = {0};
    BasketBuilder baskets = {
        dictionary_new(arena, err), notation->missing, 0, &codes, &starts, &last_rows};
    uint64_t start = 0;
    TRY(baskets.items && buffer_append(&starts, &start, sizeof start, err));
    TRY(layout->body->is_json ? read_lists(layout, &baskets, err)
                              : read_lines(layout->body, &baskets, err));
    if (codes.length == 0)
        return fail(err, ERR_INVALID, NULL, "no basket holds an item; send at least one");
    builder->table.rows = baskets.rows;
    builder->columns[0] = (Column){.name = column_name,
                                   .type = COLUMN_BASKET,
                                   .notation = notation,
                                   .codes = buffer_give_to(&codes, arena),
                                   .levels = baskets.items,
                                   .starts = buffer_give_to(&starts, arena)};
    *out = builder_finish(&builder);
    return true;
}

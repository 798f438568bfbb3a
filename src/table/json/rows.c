/* Scans the rows of a JSON table. */
#include "fitd/math/decimals.h"
#include "json_reader.h"
#include "table/read/remedies.h"

enum { MAX_STACK_SINKS = 128 };

/* The last row, counted from 1, that had a key for a sink, and whether that key was its exact
 * name. */
typedef struct {
    uint32_t row : 31;
    uint32_t exact : 1;
} KeySeen;

/* A key that is not exactly any sink's name. It may still match a sink in another letter case. */
typedef struct {
    uint32_t sink;
    uint32_t row;
} InexactKey;

typedef struct {
    JsonScanner scanner;
    RowScan *scan;
    bool from_pandas;        /* the layout is one that only pandas writes */
    const char **next_cells; /* for a table of columns, the position in each */
    uint32_t row;       /* the one being read, counted from 1 among all the rows, good or bad */
    KeySeen *keys_seen; /* one for each sink */
    double **plain;     /* see sinks_plain_cells */
    size_t plain_width; /* how many of those come before the first NULL */
    size_t short_run;   /* how many short numbers the latest row opened with */
    Dictionary inexact_names;
    Buffer inexact_keys; /* an InexactKey for each, so that a key is case-folded only once */
    Arena arena;
} JsonRowReader;

static void reader_clear(JsonRowReader *reader)
{
    json_scanner_clear(&reader->scanner);
    dictionary_clear(&reader->inexact_names);
    buffer_clear(&reader->inexact_keys);
    arena_clear(&reader->arena);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JsonRowReader, reader_clear)

static bool put_nested(JsonRowReader *reader, ColumnSink *sink, JsonType type, Error *err)
{
    const char *start = reader->scanner.at - 1;
    TRY(json_skip(&reader->scanner, type, err));
    if (!sink)
        return true;
    const CellRule *rule = sink->rule;
    Text cell = {start, (size_t)(reader->scanner.at - start)};
    if (rule->unused || rule->mode == CELLS_SKIP)
        return sink_put(sink, reader->scan->rows, cell, err);
    return fail_at(err, ERR_INVALID, 0, rule->name,
                   "\"%.*s\" holds a list or an object; a cell must be a number, a string, true, "
                   "false or null, and rows are sent as [{...},{...}]",
                   TEXT_EXCERPT(text_of(rule->name)));
}

/* pandas writes a date as milliseconds since 1970. Before 1990 that is too small a number to be
 * known by its size, so it takes a whole number of days or a layout of pandas' as evidence. */
static bool is_early_pandas_date(const JsonRowReader *reader, const Notation *notation,
                                 double number)
{
    const double year_1900 = -2208988800e3, year_1990 = 631152000e3, may_1970 = 1e10;
    if (notation->numeric != NUMERIC_NONE || number < year_1900 || number >= year_1990 ||
        (notation->missing && missing_has_number(notation->missing, number)))
        return false;
    bool whole_days = fmod(number, SECONDS_PER_DAY * 1e3) == 0;
    if (number == 0 || numeric_date_read(number, NUMERIC_NONE, &(double){0}))
        return whole_days && reader->from_pandas;
    return whole_days || (reader->from_pandas && fabs(number) >= may_1970);
}

static bool put_date_number(JsonRowReader *reader, ColumnSink *sink, const JsonValue *value,
                            Error *err)
{
    size_t row = reader->scan->rows;
    if (!is_early_pandas_date(reader, &sink->rule->notation, value->number))
        return sink_put_number(sink, row, value->text, value->number, err);
    ((double *)sink->cells)[row] = value->number / 1e3;
    if (sink->offsets)
        sink->offsets[row] = 0;
    return true;
}

/* Reads the next value into the sink, or skips the value if that is NULL. */
static inline bool put_next_in(JsonRowReader *reader, ColumnSink *sink, Error *err)
{
    JsonValue value;
    TRY(json_value(&reader->scanner, &value, err));
    if (value.type == JSON_ARRAY || value.type == JSON_OBJECT)
        return put_nested(reader, sink, value.type, err);
    if (!sink)
        return true;
    if (value.type == JSON_NUMBER && sink->rule->mode == CELLS_AS_DATES)
        return put_date_number(reader, sink, &value, err);
    if (value.type == JSON_NUMBER)
        return sink_put_number(sink, reader->scan->rows, value.text, value.number, err);
    sink->json_types |= 1U << value.type;
    if (sink->literals)
        sink->literals[reader->scan->rows] = value.type != JSON_STRING;
    return sink_put(sink, reader->scan->rows, value.type == JSON_NULL ? text_of("") : value.text,
                    err);
}

/* The same, by the sink's index or NO_CODE. */
static inline bool put_next(JsonRowReader *reader, uint32_t index, Error *err)
{
    return put_next_in(reader, index == NO_CODE ? NULL : &reader->scan->sinks[index], err);
}

/* Reads the short numbers at the start of an array that was just opened. The kernel converts all
 * that it is asked for, so it is asked for few after a row in which it found few. */
static size_t take_short_numbers(JsonRowReader *reader)
{
    enum { MIN_RUN = 8 };
    JsonScanner *scanner = &reader->scanner;
    const char *at = scanner->at - 1;
    if (reader->plain_width < MIN_RUN || at - scanner->start < DECIMALS_LEAD)
        return 0;
    size_t most = MIN(reader->plain_width, 2 * reader->short_run + MIN_RUN);
    reader->short_run =
        decimal_kernels()->read(&at, scanner->end, reader->plain, most, reader->scan->rows);
    if (reader->short_run > 0) {
        scanner->at = at;
        scanner->just_opened = false;
    }
    return reader->short_run;
}

static bool read_array(JsonRowReader *reader, size_t width, Error *err)
{
    size_t count = take_short_numbers(reader);
    for (bool more;; count++) {
        if (count < width)
            count += json_take_numbers(&reader->scanner, reader->plain + count, reader->scan->rows);
        TRY(json_next_item(&reader->scanner, &more, err));
        if (!more)
            break;
        TRY(put_next(reader, count < width ? reader->scan->sink_indices[count] : NO_CODE, err));
    }
    return count == width ||
           fail(err, ERR_INVALID, NULL,
                "row %u has %zu value%s, not %zu; send one for each column, with null where it is "
                "missing",
                reader->row, count, count == 1 ? "" : "s", width);
}

static bool match_inexact_key(JsonRowReader *reader, Text key, uint32_t row, uint32_t *sink,
                              Error *err)
{
    uint32_t code, known = reader->inexact_names.count;
    TRY(dictionary_add(&reader->inexact_names, key, &code, err));
    if (code == known) {
        InexactKey inexact = {.sink = name_index_folded(reader->scan->index, key)};
        TRY(buffer_append(&reader->inexact_keys, &inexact, sizeof inexact, err));
    }
    InexactKey *inexact = (InexactKey *)reader->inexact_keys.bytes + code;
    if (inexact->row == row)
        return refuse_duplicate(key, err);
    inexact->row = row;
    *sink = inexact->sink;
    return true;
}

/* Finds the sink for a key that is not in the expected order. If an object has both "Age" and
 * "age", the exact match wins. */
static bool find_sink(JsonRowReader *reader, Text key, uint32_t row, uint32_t *sink, bool *exact,
                      Error *err)
{
    *sink = name_index_exact(reader->scan->index, key);
    *exact = *sink != NO_CODE;
    if (*exact)
        return true;
    TRY(match_inexact_key(reader, key, row, sink, err));
    if (*sink != NO_CODE && reader->keys_seen[*sink].row == row && reader->keys_seen[*sink].exact)
        *sink = NO_CODE;
    return true;
}

static bool refuse_absent_keys(JsonRowReader *reader, uint32_t row, Error *err)
{
    const RowScan *scan = reader->scan;
    const char **absent;
    size_t count = 0;
    g_auto(Arena) arena = {0};
    TRY(ARENA_NEW(&arena, absent, scan->count, err));
    for (size_t s = 0; s < scan->count; s++) {
        if (reader->keys_seen[s].row != row)
            absent[count++] = scan->sinks[s].rule->name;
    }
    g_autofree char *place = g_strdup_printf(" (in row %u)", row);
    return refuse_absent((Names){absent, count}, (Names){0},
                         row > 1 && !scan_passes_bad_rows(scan) ? place : "", err);
}

static bool fill_absent(JsonRowReader *reader, uint32_t row, Error *err)
{
    RowScan *scan = reader->scan;
    if (scan->keys_required)
        return refuse_absent_keys(reader, row, err);
    for (size_t s = 0; s < scan->count; s++) {
        if (reader->keys_seen[s].row == row)
            continue;
        if (scan->sinks[s].absent)
            scan->sinks[s].absent[scan->rows] = true;
        TRY(sink_put(&scan->sinks[s], scan->rows, text_of(""), err));
    }
    return true;
}

static ColumnSink *find_optional_sink(const TableLayout *layout, Text key)
{
    uint32_t sink =
        layout->optional_sinks ? name_index_exact(layout->optional_index, key) : NO_CODE;
    return sink == NO_CODE ? NULL : &layout->optional_sinks[sink];
}

/* Reads the members that are plain numbers for the next sinks in order, and returns how many. */
static uint32_t take_expected_numbers(JsonRowReader *reader, uint32_t first)
{
    const RowScan *scan = reader->scan;
    uint32_t s = first;
    while (s < scan->index->count && sink_is_plain(&scan->sinks[s]) &&
           reader->keys_seen[s].row != reader->row &&
           json_take_number_member(&reader->scanner, scan->index->names[s],
                                   (double *)scan->sinks[s].cells + scan->rows))
        reader->keys_seen[s++] = (KeySeen){reader->row, true};
    return s - first;
}

static bool read_object(const TableLayout *layout, JsonRowReader *reader, Error *err)
{
    const NameIndex *index = reader->scan->index;
    uint32_t row = reader->row, expected = 0;
    size_t filled = 0;
    for (bool more;;) {
        uint32_t taken = take_expected_numbers(reader, expected);
        expected += taken;
        filled += taken;
        Text key;
        TRY(json_next_member(&reader->scanner, &more, &key, err));
        if (!more)
            break;
        uint32_t sink = expected;
        bool exact = true;
        if (sink == index->count || !text_equal(key, index->names[sink])) {
            ColumnSink *optional = find_optional_sink(layout, key);
            if (optional) {
                TRY(put_next_in(reader, optional, err));
                continue;
            }
            TRY(find_sink(reader, key, row, &sink, &exact, err));
        }
        if (sink != NO_CODE) {
            KeySeen *seen = &reader->keys_seen[sink];
            if (seen->row == row && seen->exact == exact)
                return refuse_duplicate(key, err);
            filled += seen->row != row;
            *seen = (KeySeen){row, exact};
            expected = sink + 1;
        }
        TRY(put_next(reader, sink, err));
    }
    return filled == reader->scan->count || fill_absent(reader, row, err);
}

/* Unnamed lists that differ in their lengths, and open with words, may be lists of items. */
static bool may_be_baskets(const TableLayout *layout, const RowScan *scan, const Error *err)
{
    return err->kind == ERR_INVALID && !*err->column && layout->header.count == 0 &&
           !layout->body->wanted && scan->count > 0 &&
           scan->sinks[0].json_types == 1U << JSON_STRING;
}

static bool read_row(const TableLayout *layout, JsonRowReader *reader, Error *err)
{
    TRY(json_row_open(layout, &reader->scanner, err));
    if (layout->kind != LAYOUT_JSON_OBJECTS) {
        if (read_array(reader, layout->width, err))
            return true;
        scan_forget_shifted_cells(reader->scan);
        return offer(err, remedy_if(may_be_baskets(layout, reader->scan, err), AS_BASKETS));
    }
    TRY(read_object(layout, reader, err));
    return layout->rows_in_array || !scan_passes_bad_rows(reader->scan) ||
           json_row_ends_line(&reader->scanner) || json_finish(&reader->scanner, err);
}

/* Takes the error of the row that starts at `row`. */
static bool pass_row(const TableLayout *layout, JsonRowReader *reader, const char *row, Error *err)
{
    RowScan *scan = reader->scan;
    if (!scan_passes_bad_rows(scan))
        error_at_line(err, json_line(&reader->scanner));
    TRY(scan_blames_row(scan, err) && json_pass_row(layout, &reader->scanner, row));
    return scan_passes_bad_rows(scan) ? scan_pass_row(scan, err)
                                      : row_faults_advise(scan->faults, err);
}

/* Reads the next cell of each column. After a bad cell, the other columns must still move on. */
static bool read_across(const TableLayout *layout, JsonRowReader *reader, Error *err)
{
    JsonScanner *scanner = &reader->scanner;
    RowScan *scan = reader->scan;
    bool good = true, more;
    for (size_t c = 0; c < layout->width; c++) {
        json_enter_column(scanner, reader->next_cells[c], reader->row == 1);
        TRY(layout->labelled ? json_next_member(scanner, &more, &(Text){0}, err)
                             : json_next_item(scanner, &more, err));
        if (!put_next(reader, good ? scan->sink_indices[c] : NO_CODE, err)) {
            if (!scan_passes_bad_rows(scan))
                return error_at_line(err, json_line(scanner)) ||
                       row_faults_advise(scan_blames_row(scan, err) ? scan->faults : NULL, err);
            TRY(scan_blames_row(scan, err));
            good = false;
        }
        reader->next_cells[c] = scanner->at;
    }
    scan->rows += good;
    return good || scan_pass_row(scan, err);
}

static bool scan_columns(const TableLayout *layout, JsonRowReader *reader, Error *err)
{
    enum { CELLS_BETWEEN_RELEASES = 1 << 18 };
    const RowScan *scan = reader->scan;
    size_t step = CELLS_BETWEEN_RELEASES / layout->width + 1;
    TRY(ARENA_NEW(&reader->arena, reader->next_cells, layout->width, err));
    memcpy(reader->next_cells, layout->column_starts, layout->width * sizeof *reader->next_cells);
    while (reader->row < layout->column_length &&
           (scan->sample == 0 || scan->rows < scan->sample)) {
        reader->row++;
        TRY(read_across(layout, reader, err));
        if (reader->row % step == 0) {
            body_release(layout->body, layout->body->text);
            TRY(cancellation_check(err));
        }
    }
    return true;
}

bool json_scan_rows(const TableLayout *layout, RowScan *scan, Error *err)
{
    KeySeen few[MAX_STACK_SINKS];
    g_auto(JsonRowReader) reader = {
        .scanner = json_scanner(layout->body->text),
        .scan = scan,
        .keys_seen = few,
        .from_pandas = layout->labelled ||
                       (layout->header.count > 0 && g_strcmp0(layout->member, "data") == 0)};
    if (layout->column_starts)
        return scan_columns(layout, &reader, err);
    if (scan->count <= MAX_STACK_SINKS)
        memset(few, 0, scan->count * sizeof *few);
    else
        TRY(ARENA_NEW(&reader.arena, reader.keys_seen, scan->count, err));
    if (layout->kind == LAYOUT_JSON_ARRAYS)
        TRY(sinks_plain_cells(scan->sinks, scan->sink_indices, layout->width, &reader.arena,
                              &reader.plain, err));
    while (reader.plain && reader.plain[reader.plain_width])
        reader.plain_width++;
    TRY(json_rows_begin(layout, &reader.scanner, err));
    const char *mark = reader.scanner.at;
    for (bool more; scan->sample == 0 || scan->rows < scan->sample;) {
        TRY(json_rows_advance(layout, &reader.scanner, &more, err));
        if (!more)
            break;
        const char *row = reader.scanner.at;
        reader.row++;
        if (read_row(layout, &reader, err))
            scan->rows++;
        else
            TRY(pass_row(layout, &reader, row, err));
        TRY(body_release_behind(layout->body, &mark, reader.scanner.at, err));
    }
    return true;
}

/* Tables that are long enough to be read in chunks, at the limits, short of memory, or garbled. */
#include "fitd/base/budget.h"
#include "fitd/table/limits.h"
#include "unit/table/reading.h"

enum { ROWS = 40000, LATE = ROWS - 100 };

/* Column `late` looks like numbers until near the end. With `breaks`, nearly every line end is
 * inside quotes, so that cuts fall there. */
static const char *long_csv(bool breaks)
{
    GString *csv = g_string_new("n,kind,late,note\r\n");
    for (int r = 0; r < ROWS; r++)
        g_string_append_printf(
            csv, "%d.25,k%d,%s%d,\"a%sb\"\r\n%s", r, r / 1000, r < LATE ? "" : "0", r % 7,
            breaks ? "\n\n\n\n\n\n\n\n\n\n\n\n" : ", and then ", r % 999 == 0 ? ",,,\n\n" : "");
    return test_keep(g_string_free(csv, false), g_free);
}

TEST_EACH(chunks_join_as_if_read_in_one_piece, 4)
{
    test_use_threads(_i < 2 ? 1 : 3);
    const Table *table = must_read(long_csv(_i % 2), NULL);
    const Column *columns = table->columns;
    ck_assert_uint_eq(table->rows, ROWS);
    ck_assert_uint_eq(columns[2].levels->count, 14);
    ck_assert_uint_eq(columns[3].levels->count, 1);
    for (size_t r = 0; r < ROWS; r++) {
        assert_near(columns[0].numbers[r], (double)r + 0.25, 0);
        assert_near(columns[1].codes[r], floor((double)r / 1000), 0);
        assert_near(columns[2].codes[r], r < LATE ? r % 7 : 7 + (r - LATE) % 7, 0);
    }
}

TEST_EACH(blank_rows_keep_their_places_across_chunks, 2)
{
    enum { FILLED = 200000, BLANK = 600000 }; /* each run is longer than a part */
    test_use_threads(_i ? 3 : 1);
    g_autoptr(GString) csv = g_string_new("a,b\n");
    for (int r = 0; r < 2 * (FILLED + BLANK); r++) {
        if (r % (FILLED + BLANK) < FILLED)
            g_string_append_printf(csv, "%d,1\n", r);
        else
            g_string_append(csv, ",\n");
    }
    Error err;
    const Table *table = NULL;
    assert_ok(try_read_as(schema_from("a\n1\n", NULL), csv->str, NULL, NULL, &table, &err));
    ck_assert_uint_eq(table->rows, 2 * FILLED + BLANK);
    size_t in_place = 0;
    for (size_t r = 0; r < table->rows; r++)
        in_place += table->columns[0].numbers[r] == (double)r;
    ck_assert_uint_eq(in_place, 2 * FILLED);
}

/* The one odd cell lies among rows that are converted together, or last, where none are. */
TEST(a_cell_has_the_same_effect_in_a_block_of_rows_as_alone)
{
    static const char *const cells[] = {"007", "-7",  "1.234",   "0.5",       "1e3",   "",
                                        "NA",  "one", "1234567", "123456789", "\"8\"", "1,5"};
    const char *usual[] = {"1;a\n", "1.500;a\n"};
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(cells); i++) {
        const char *odd = test_format("%s;a\n", cells[i / 2]), *results[2];
        for (size_t last = 0; last < 2; last++) {
            size_t row = last ? 99 : 70;
            g_autoptr(GString) csv = g_string_new("x;kind\n");
            for (size_t r = 0; r < 100; r++)
                g_string_append(csv, r == row ? odd : usual[i % 2]);
            const Table *table;
            Error err;
            if (!try_read(csv->str, NULL, &table, &err)) {
                results[last] = error_code(err.kind);
                continue;
            }
            const Column *x = table->columns;
            results[last] = test_format("%d %g %s", x->type, x->levels ? 0 : x->numbers[row],
                                        warning_codes(csv->str, NULL));
        }
        ck_assert_str_eq(results[0], results[1]);
    }
}

TEST(offsets_stay_with_their_rows_across_chunks)
{
    test_use_threads(3);
    g_autoptr(GString) csv = g_string_new("at,n\n");
    for (int r = 0; r < 2 * ROWS; r++)
        g_string_append_printf(csv, "2024-01-31T09:00-%02d:00,1\n%s", r % 11, r % 999 ? "" : ",\n");
    const Table *table = must_read(csv->str, NULL);
    ck_assert_uint_eq(table->rows, 2 * ROWS);
    for (size_t r = 0; r < table->rows; r++) {
        assert_near(column_local_time(table->columns, r), 1706691600, 0);
        assert_near(table->columns[0].offsets[r], (double)(r % 11) * -3600, 0);
    }
}

TEST(an_error_in_a_late_chunk_has_its_line)
{
    Error err;
    const Table *table;
    const char *csv = test_format("%soops,k0,1,x\n1,k0,1,x\n", long_csv(false));
    assert_fails(try_read(csv, NULL, &table, &err), ERR_INVALID, "\"oops\"");
    ck_assert_uint_eq(err.line, 1 + ROWS + 2 * (ROWS / 999 + 1) + 1);
}

TEST_EACH(characters_may_straddle_any_boundary, 4)
{
    g_autoptr(GString) csv = g_string_new("a");
    g_string_append_printf(csv, "%*s\n", _i, "");
    for (int r = 0; r < ROWS; r++)
        g_string_append(csv, "😀😀😀😀😀😀😀😀\n");
    ck_assert_uint_eq(must_read(csv->str, NULL)->columns[0].levels->count, 1);
}

static const char *wide_csv(int width)
{
    GString *csv = g_string_new(NULL);
    for (int i = 0; i < 3 * width; i++)
        g_string_append_printf(csv, "%s%d%c", i < width ? "c" : "", i,
                               (i + 1) % width == 0 ? '\n' : ',');
    return test_keep(g_string_free(csv, false), g_free);
}

static const char *wide_json_row(int width)
{
    GString *json = g_string_new("[[0");
    for (int i = 1; i < width; i++)
        g_string_append(json, ",0");
    return test_keep(g_string_free(g_string_append(json, "]]"), false), g_free);
}

TEST(ten_thousand_columns_are_read)
{
    Error err;
    const Table *table = NULL;
    const char *csv = wide_csv(10000);
    assert_ok(try_read_as(schema_from(csv, NULL), csv, NULL, NULL, &table, &err));
    ck_assert_uint_eq(table->width, 10000);
    assert_near(table->columns[9999].numbers[1], 29999, 0);
}

TEST(limits_are_stated)
{
    Error err;
    const Table *table;
    g_autofree char *cell = g_strnfill(TABLE_MAX_CELL_BYTES, 'x');
    ck_assert_uint_eq(must_read(test_format("a\n%s\n", cell), NULL)->rows, 1);
    const char *bodies[] = {
        wide_csv(TABLE_MAX_COLUMNS + 1),      test_format("a\nx%s\n", cell),
        test_format("a\n\"%s%s", cell, cell), test_format("%s\n1\n", cell),
        test_format("{\"a\":\"x%s\"}", cell), wide_json_row(TABLE_MAX_COLUMNS + 1)};
    for (size_t i = 0; i < G_N_ELEMENTS(bodies); i++)
        assert_fails(try_read(bodies[i], NULL, &table, &err), ERR_TOO_LARGE, "limit");
}

TEST_EACH(accents_compose_wherever_they_fall_in_a_long_cell, 2)
{
    static const char *const spellings[][2] = {{"xe\u0323\u0302", "x\u1EC7"},
                                               {"x\u1112\u1161\u11AB", "x\uD55C"}};
    g_autoptr(GString) csv = g_string_new("a\n");
    for (int row = 0; row < 2; row++) {
        for (int i = 0; i < 1000; i++)
            g_string_append_printf(csv, "%.*s%s", i % 5, "abcd", spellings[_i][row]);
        g_string_append_c(csv, '\n');
    }
    ck_assert_uint_eq(must_read(csv->str, NULL)->columns[0].levels->count, 1);
}

TEST_EACH(a_shortage_of_memory_fails_cleanly, 3)
{
    const char *bodies[] = {long_csv(false), "[{\"a\":\"x\",\"b\":\"007\"},{\"c\":true}]",
                            "{\"baskets\":[[\"tea\",\"jam\"]]}"};
    Upload upload = upload_of(bodies[_i], NULL);
    size_t before = budget_used(), refusals = 0;
    for (size_t room = 64;; room += room / 4, refusals++) {
        Error err;
        Table *table = NULL;
        budget_set_limit(before + room);
        bool read = table_read(&upload, (ColumnUse){0}, &table, NULL, &err);
        table_unref(table);
        ck_assert_uint_eq(budget_used(), before);
        if (read)
            break;
        ck_assert_int_eq(err.kind, ERR_MEMORY);
    }
    budget_set_limit(SIZE_MAX);
    ck_assert_uint_gt(refusals, 0);
}

TEST_EACH(garbled_tables_are_read_or_refused, 3)
{
    static const char *const seeds[] = {
        "a,b,c\n1.5,\"x, y\",31/01/2024\n\"1,200\",é,2024-02-01 10:00\n,,\n-3,true,NA\n",
        "[{\"a\":1.5,\"b\":\"x\",\"c\":\"2024-01-31\"},\n{\"c\":null,\"b\":[1],\"a\":\"12%\"}]",
        "{\"columns\":[\"a\",\"b\",\"c\"],\"rows\":[[1,\"x\",null],[2,true,\"1 Jan 2024\"]]}"};
    static const char bytes[] = ",;\t\"\n\r []{}:.-019ae";
    const Schema *schema = schema_from("a,b,c\n1,x,2024-01-31\n", NULL);
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    for (int trial = 0; trial < 1500; trial++) {
        int length = (int)strlen(seeds[_i]);
        g_autofree char *body = g_strdup(seeds[_i]);
        for (int edit = 0; edit <= trial % 4; edit++)
            body[g_rand_int_range(random, 0, length)] =
                bytes[g_rand_int_range(random, 0, sizeof bytes)];
        Error err;
        const Table *table;
        if (try_read(body, trial % 8 ? NULL : "{'format':'baskets'}", &table, &err))
            ck_assert(table->rows > 0 && rows_text(table)[0] == '[');
        else
            ck_assert_msg(error_status(err.kind) / 100 == 4, "%s: %s", body, err.message);
        if (try_read_as(schema, body, NULL, "b", &table, &err))
            ck_assert(table->width == 4 && rows_text(table)[0] == '[');
        else
            ck_assert_msg(error_status(err.kind) / 100 == 4, "%s: %s", body, err.message);
    }
}

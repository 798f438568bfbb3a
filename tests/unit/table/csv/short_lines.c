/* Lines with too few cells: habits of a writer, and damage. */
#include "unit/table/reading.h"

typedef enum { PADDED, EXCEL, TRIMMED } Habit;

/* Lines 17 to 48 have nothing in `note` and `extra`. Line `damaged` loses its second cell. */
static const char *sheet(Habit habit, int lines, int damaged, const char *comma)
{
    GString *csv = g_string_new("id,x,y,note,extra\n");
    for (int line = 2; line <= lines; line++) {
        bool bare = line >= 17 && line <= 48, noted = !bare && line % 3 == 0;
        g_string_append_printf(csv, "%d,", line * 7 % 101);
        if (line != damaged)
            g_string_append_printf(csv, "%d.5,", line % 9);
        g_string_append_printf(csv, "%d", line % 4);
        if (noted)
            g_string_append(csv, ",ok,1");
        else if (habit == PADDED || (habit == EXCEL && !bare))
            g_string_append(csv, ",,");
        g_string_append_c(csv, '\n');
    }
    if (*comma == ';')
        g_strdelimit(g_strdelimit(csv->str, ",", ';'), ".", ',');
    return test_keep(g_string_free(csv, false), g_free);
}

static const char *padded_table(int lines)
{
    return table_text(must_read(sheet(PADDED, lines, 0, ","), NULL));
}

static const struct {
    Habit habit;
    int lines;
    const char *comma;
} habits[] = {{EXCEL, 18, ","}, {EXCEL, 33, ","},   {EXCEL, 700, ","},
              {EXCEL, 48, ";"}, {TRIMMED, 12, ","}, {TRIMMED, 60, ";"}};

TEST_EACH(a_habit_of_short_lines_gives_the_padded_table, G_N_ELEMENTS(habits))
{
    const char *csv = sheet(habits[_i].habit, habits[_i].lines, 0, habits[_i].comma);
    ck_assert_str_eq(table_text(must_read(csv, NULL)), padded_table(habits[_i].lines));
    assert_contains(warning_codes(csv, NULL), "short_lines_filled");
    ck_assert(!strstr(warning_codes(csv, "{'short_lines':'fill'}"), "filled"));
    Error err;
    const Table *table;
    assert_fails(try_read(csv, "{'short_lines':'refuse'}", &table, &err), ERR_MALFORMED, "3 cells");
}

TEST_EACH(a_lost_cell_is_refused, 3)
{
    Error err;
    const Table *table;
    int damaged = (int[]){5, 51, 51}[_i];
    assert_fails(try_read(sheet(_i < 2 ? EXCEL : PADDED, 60, damaged, ","), NULL, &table, &err),
                 ERR_MALFORMED, "4 cells");
    /* On line 51, a word has moved into a column of numbers, so filling is no remedy. */
    ck_assert_int_eq(strstr(err.remedies, "short_lines") != NULL, damaged == 5);
    ck_assert_uint_eq(err.line, (size_t)damaged);
}

TEST_EACH(a_line_that_was_cut_off_is_refused_or_reported, 2)
{
    Error err;
    const Table *table;
    const char *cut = test_format("%s12,3", sheet(_i ? TRIMMED : EXCEL, 60, 0, ","));
    assert_fails(try_read(cut, NULL, &table, &err), ERR_MALFORMED, "cut off");
    ck_assert_uint_eq(err.line, 61);
    ck_assert_str_eq(table_text(must_read(cut, "{'skip_footer':1}")), padded_table(60));
    ck_assert_str_eq(warning_codes(cut, "{'short_lines':'fill'}"), "last_line_filled ");
}

TEST(a_model_is_sent_short_lines_only_as_excel_writes_them)
{
    Error err;
    const Table *table = NULL;
    const Schema *schema = schema_from(sheet(PADDED, 60, 0, ","), NULL);
    assert_ok(try_read_as(schema, sheet(EXCEL, 60, 0, ","), NULL, NULL, &table, &err));
    ck_assert_str_eq(table_text(table), padded_table(60));
    const char *trimmed = sheet(TRIMMED, 60, 0, ",");
    assert_fails(try_read_as(schema, trimmed, NULL, NULL, &table, &err), ERR_MALFORMED, "line 2");
    assert_ok(try_read_as(schema, trimmed, "{'short_lines':'fill'}", NULL, &table, &err));
    ck_assert_str_eq(table_text(table), padded_table(60));
}

TEST(a_damaged_line_is_skipped_and_never_answered)
{
    Error err;
    g_autoptr(Table) table = NULL;
    g_auto(RowFaults) faults = {.skips = true};
    Upload upload = upload_of(test_format("%s12,3.5,1", sheet(EXCEL, 60, 51, ",")), NULL);
    upload.faults = &faults;
    assert_ok(table_read_as(&upload, schema_from(sheet(PADDED, 60, 0, ","), NULL), (Names){0},
                            &table, NULL, &err));
    ck_assert_uint_eq(table->rows, 58);
    assert_contains(row_faults_cause(&faults, 49), "4 cells");
    assert_contains(row_faults_cause(&faults, 59), "3 cells");
}

TEST(short_lines_are_filled_in_every_chunk)
{
    enum { LINES = 100000 };
    test_use_threads(3);
    const Table *table = must_read(sheet(TRIMMED, LINES, 0, ","), NULL);
    ck_assert_uint_eq(table->rows, LINES - 1);
    for (size_t line = 49; line <= LINES; line++)
        if ((bool)isnan(table->columns[4].numbers[line - 2]) != (line % 3 != 0))
            ck_abort_msg("line %zu", line);
}

TEST_EACH(short_lines_may_have_fewer_bytes_than_cells_within_a_limit, 2)
{
    g_autoptr(GString) csv = g_string_new("n");
    for (int c = 1; c < (_i ? 500 : 20); c++)
        g_string_append_printf(csv, ",c%d", c);
    for (int r = 0; r < 2000; r++)
        g_string_append_printf(csv, "\n%d", r % 10);
    Error err;
    const Table *table;
    if (_i)
        assert_fails(try_read(csv->str, NULL, &table, &err), ERR_TOO_LARGE, "for each byte");
    else
        ck_assert_uint_eq(must_read(csv->str, NULL)->rows, 2000);
}

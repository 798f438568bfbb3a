#include "fitd/table/read.h"
#include "unit/table/reading.h"

/* `count` evenly spaced numbers, and then the extra ones. */
static const char *column_of(double low, double high, int count, const char *extra)
{
    GString *csv = g_string_new("n\n");
    for (int i = 0; i < 3 * count; i++)
        g_string_append_printf(csv, "%.10g\n", low + (high - low) * (i % count) / (count - 1));
    g_string_append(csv, extra);
    return g_strdelimit(test_keep(g_string_free(csv, false), g_free), " ", '\n');
}

static const struct {
    double low, high;
    int count;
    const char *extra, *named;
} columns[] = {
    {-20, 40, 61, "-999", "-999"},
    {0, 5000, 51, "-999.0", "-999"},
    {18, 90, 73, "9999 9998", "9999,9998"},
    {1, 5, 5, "99", "99"},
    {0, 1, 2, "-9", "-9"},
    {20000, 90000, 71, "-1", "-1"},
    {0, 90000, 91, "-1 -1 -1", "-1"},
    {0.1, 0.9, 9, "-1", "-1"},
    {600, 2000, 15, "-200", "-200"},
    {0, 60000, 61, "99999 99999 99999", "99999"},
    {-30, 30, 61, "999.9", "999.9"},
    {0, 30, 31, "-99.99 9999.99 99.9", "-99.99,9999.99,99.9"},
    {0, 300, 31, "65535", "65535"},
    {0, 990, 100, "999", NULL},
    {0, 98, 99, "99 99 99 99", NULL},
    {0, 100, 101, "-1", NULL},
    {0, 10, 11, "-1 -1 -1", NULL},
    {0, 1, 2, "-1 -1 -1", NULL},
    {1, 2, 2, "-1", NULL},
    {-900, 900, 20, "-999", NULL},
    {19, 49, 4, "999 999 999", NULL},
    {0, 10, 11, "5123", NULL},
    {0, 0, 2, "99", NULL},
};

TEST_EACH(a_sentinel_is_named_with_its_remedy, G_N_ELEMENTS(columns))
{
    Error err;
    const char *named = columns[_i].named;
    const char *csv =
        column_of(columns[_i].low, columns[_i].high, columns[_i].count, columns[_i].extra);
    Upload upload = upload_of(csv, NULL);
    g_autoptr(Table) table = NULL;
    g_auto(Warnings) warnings = {0};
    assert_ok(table_read(&upload, (ColumnUse){0}, &table, &warnings, &err));
    ck_assert_uint_eq(warnings.count, named != NULL);
    if (!named)
        return;
    ck_assert(g_str_has_suffix(warnings.items[0].message, test_format("missing=%s", named)));
    ck_assert_str_eq(warning_codes(csv, test_format("{'missing':'%s'}", named)), "");
    ck_assert_str_eq(warning_codes(csv, "{'types':'n:number'}"), "");
}

TEST(an_appended_sentinel_is_named)
{
    g_auto(Warnings) warnings = {0};
    must_append_warning(must_read("n\n1\n2\n3\n", NULL), "n\n-999\n", NULL, &warnings);
    ck_assert_uint_eq(warnings.count, 1);
    ck_assert_str_eq(warnings.items[0].code, "sentinel_kept");
}

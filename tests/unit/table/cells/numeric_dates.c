/* Which long numbers are dates, and what becomes of them later. */
#include "unit/table/reading.h"

enum { ROWS = 60 };

static const char *column_of(const char *name, int64_t (*cell)(int r))
{
    GString *csv = g_string_new(name);
    for (int r = 0; r < ROWS; r++)
        g_string_append_printf(csv, "\n%" G_GINT64_FORMAT, cell(r));
    return test_keep(g_string_free(csv, false), g_free);
}

/* Irregular, and below `limit`; 0 in the first row. */
static int64_t scattered(int r, int64_t limit)
{
    return (int64_t)((uint64_t)r * r * 0x9E3779B97F4A7C15 % (uint64_t)limit);
}

static int64_t with_check_digit(int64_t digits)
{
    int64_t sum = 0, weight = 3;
    for (int64_t rest = digits; rest > 0; rest /= 10, weight = 4 - weight)
        sum += rest % 10 * weight;
    return digits * 10 + (10 - sum % 10) % 10;
}

#define NEW_YEAR INT64_C(1640995200) /* of 2022 */
#define CELLS(name, value)                                                                         \
    static int64_t name(int r)                                                                     \
    {                                                                                              \
        return value;                                                                              \
    }
CELLS(days, 20220101 + r / 20 * 100 + r % 20)
CELLS(hours, days(r) * 100 + r % 24)
CELLS(minutes, hours(r) * 100 + r)
CELLS(seconds, minutes(r) * 100 + r)
CELLS(event_s, NEW_YEAR + scattered(r, 30000000))
CELLS(event_ms, NEW_YEAR * 1000 + scattered(r, 30000000000))
CELLS(event_us, event_ms(r) * 1000 + r)
CELLS(event_ns, event_us(r) * 1000 + r)
CELLS(hourly_s, NEW_YEAR + r * 3600)
CELLS(hourly_ns, hourly_s(r) * 1000000000)
CELLS(births_ms, (NEW_YEAR - scattered(r, 30000) * 86400) * 1000)
CELLS(serials, 20220101 + r)
CELLS(few_serials, 20220101 + r % 25)
CELLS(random_ids, 20220101 + scattered(r, 900000))
CELLS(round_amounts, 1500000000 + scattered(r, 400) * 1000000)
CELLS(phones, 2025550100 + scattered(r, 9000000))
CELLS(barcodes, with_check_digit(120000000000 + scattered(r, 19000000000)))
CELLS(isbns, with_check_digit(978000000000 + scattered(r, 999999999)))
CELLS(long_serials, NEW_YEAR * 1000 + r * 7)

static const struct {
    const char *name;
    int64_t (*cell)(int r);
    bool dates;
} columns[] = {
    {"a", days, true},
    {"batch_id", days, true},
    {"a", hours, true},
    {"a", minutes, true},
    {"a", seconds, true},
    {"a", event_ms, true},
    {"createdAt", event_s, true},
    {"sales_time", event_us, true},
    {"TS", event_ns, true},
    {"a", hourly_s, true},
    {"a", hourly_ns, true},
    {"a", births_ms, true},
    {"a", serials, false},
    {"OrderNo", few_serials, false},
    {"date", random_ids, false},
    {"a", round_amounts, false},
    {"a", phones, false},
    {"a", barcodes, false},
    {"a", isbns, false},
    {"a", long_serials, false},
    {"market_cap", event_ms, false},
    {"a", event_s, false},
    {"a", event_ns, false},
    {"update_count", event_s, false},
};

TEST_EACH(long_numbers_are_dates_only_on_evidence, G_N_ELEMENTS(columns))
{
    const char *name = columns[_i].name, *csv = column_of(name, columns[_i].cell);
    const Table *table = must_read(csv, NULL);
    ck_assert_int_eq(table->columns[0].type == COLUMN_DATE, columns[_i].dates);
    if (!columns[_i].dates)
        return;
    assert_near(table->columns[0].numbers[0], NEW_YEAR, 0);
    ck_assert_str_eq(warning_codes(csv, NULL), "numbers_as_dates ");

    /* A model that has the column as a number gets that number from the stored dates. */
    Error err;
    Table *fitted = NULL;
    const Schema *schema = schema_from(csv, test_format("{'types':'%s:number'}", name));
    assert_ok(table_conform(saved_and_loaded(table), schema, (Names){0}, &fitted, &err));
    keep_table(fitted);
    for (int r = 0; r < ROWS; r++) {
        double number = (double)columns[_i].cell(r);
        assert_near(fitted->columns[0].numbers[r], number, number > 0x1p53 ? 256 : 0);
    }
}

static const struct {
    const char *body, *options, *rows;
} readings[] = {
    {"[{\"a\":20220101},{\"a\":\"20220230\"}]", NULL, "[[20220101],[20220230]]"},
    {"[[20220101],[\"20220228\"],[null],[20220301.0]]", NULL,
     "[['2022-01-01'],['2022-02-28'],[null],['2022-03-01']]"},
    {"date\n20220101\nNA\n99991231\n", NULL, "[['2022-01-01'],[null],['9999-12-31']]"},
    {"date\n20220101\n0\n", "{'missing':'0'}", "[['2022-01-01'],[null]]"},
    {"time\n1640995200.25\n1640995260.5\n", NULL,
     "[['2022-01-01T00:00:00.25Z'],['2022-01-01T00:01:00.5Z']]"},
    {"time\n1640995201\n1640995209\n", NULL, "[[1640995201],[1640995209]]"},
    {"a\n20220101T0930\n20220101 093015.5Z\n20220101T09:30-0500\n", NULL,
     "[['2022-01-01T09:30:00Z'],['2022-01-01T09:30:15.5Z'],['2022-01-01T09:30:00-05:00']]"},
    {"date\n\"20,220,101\"\n", NULL, "[[20220101]]"},
    {"date\n20220101\n", "{'types':'date:number'}", "[[20220101]]"},
    {"id\n18500101\n", "{'types':'id:date'}", "[['1850-01-01']]"},
    {"id\n0\n-631152000000\n", "{'types':'id:date'}", "[['1970-01-01'],['1950-01-01']]"},
    {"id\n20220101\n2022-01-02\n", "{'types':'id:date'}", "[['2022-01-01'],['2022-01-02']]"},
};

TEST_EACH(each_spelling_has_its_value, G_N_ELEMENTS(readings))
{
    ck_assert_str_eq(rows_text(must_read(readings[_i].body, readings[_i].options)),
                     readings[_i].rows);
}

TEST(a_target_stays_a_number)
{
    Error err;
    Table *table = NULL;
    Upload upload = upload_of(column_of("y", days), NULL);
    assert_ok(table_read(&upload, (ColumnUse){.target = "Y"}, &table, NULL, &err));
    ck_assert_int_eq(keep_table(table)->columns[0].type, COLUMN_NUMBER);
}

TEST(later_rows_may_use_the_same_spelling_or_another)
{
    const Table *table = saved_and_loaded(must_read("ts\n1640995200000\n", NULL));
    ck_assert_str_eq(rows_text(must_append(table, "[[86400000],[\"2022-01-03\"]]", NULL)),
                     "[['2022-01-01'],['1970-01-02'],['2022-01-03']]");
    table = must_read("d\n2022-01-01\n", NULL);
    ck_assert_str_eq(rows_text(must_append(table, "d\n20220102\n1641168000000\n", NULL)),
                     "[['2022-01-01'],['2022-01-02'],['2022-01-03']]");
}

TEST(a_number_that_is_no_date_is_refused)
{
    Error err;
    const Table *table;
    assert_fails(try_read_as(schema_from("date\n20220101\n", NULL), "[[20220230]]", NULL, NULL,
                             &table, &err),
                 ERR_INVALID, "not a date");
    assert_fails(try_read("a\n20220101\n45306\n", "{'types':'a:date'}", &table, &err), ERR_INVALID,
                 "\"45306\"");
    assert_fails(try_read("20220101,a\n20220102,b\n20220103,c\n20220104,d\n", NULL, &table, &err),
                 ERR_AMBIGUOUS, "header=false");
}

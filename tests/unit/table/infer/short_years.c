#include "table/infer/typing.h"
#include "unit/table/reading.h"

static int this_year(void)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    return g_date_time_get_year(now);
}

static void assert_reads_year(const char *name, int year)
{
    const Table *table = must_read(test_format("%s\n14/03/%02d\n", name, year % 100), NULL);
    ck_assert_str_eq(rows_text(table), test_format("[['%d-03-14']]", year));
}

TEST(two_digit_years_end_twenty_years_ahead_and_births_this_year)
{
    assert_reads_year("day", this_year() + 20);
    assert_reads_year("day", this_year() - 79);
    assert_reads_year("birth_date", this_year());
    assert_reads_year("birth_date", this_year() - 99);
}

TEST(births_are_known_by_name)
{
    for (const char *const *name = PARAM_WORDS("DOB", "dateOfBirth", "patient_dob", "Geburtsdatum");
         *name; name++)
        ck_assert_int_eq(YEAR_BASE + default_last_year(*name, 2030), 2030);
    for (const char *const *name = PARAM_WORDS("due", "adobe", "newborn_visit", "expected_birth");
         *name; name++)
        ck_assert_int_eq(YEAR_BASE + default_last_year(*name, 2030), 2050);
}

TEST(later_rows_are_read_by_the_stored_years)
{
    Error err;
    const char *body = "born\n14/03/55\n", *later = "born\n14/03/60\n14/03/61\n";
    const char *options = "{'two_digit_year_max':2060}";
    ck_assert_str_eq(
        rows_text(must_append(saved_and_loaded(must_read(body, options)), later, NULL)),
        "[['2055-03-14'],['2060-03-14'],['1961-03-14']]");
    const Table *table;
    const Schema *schema = schema_from("born\n1955-03-14\n", options);
    assert_ok(try_read_as(schema, later, NULL, NULL, &table, &err));
    ck_assert_str_eq(rows_text(table), "[['2060-03-14'],['1961-03-14']]");
    assert_ok(try_read_as(schema, later, "{'two_digit_year_max':1999}", NULL, &table, &err));
    ck_assert_str_eq(rows_text(table), "[['1960-03-14'],['1961-03-14']]");
}

TEST(a_schema_of_an_earlier_release_ends_in_2068)
{
    Error err;
    Schema *schema;
    const Table *table;
    assert_ok(
        schema_of(&(Table){.width = 1, .columns = &(Column){.name = "born", .type = COLUMN_DATE}},
                  &schema, &err));
    assert_ok(try_read_as(schema, "born\n14/03/68\n14/03/69\n", NULL, NULL, &table, &err));
    ck_assert_str_eq(rows_text(table), "[['2068-03-14'],['1969-03-14']]");
    schema_free(schema);
}

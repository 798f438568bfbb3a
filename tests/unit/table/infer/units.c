#include "unit/table/reading.h"

#define SAME_NUMBERS "a:number [[12],[83.5]]", "unit_dropped "

static const struct {
    const char *cells, *options, *table, *warnings;
} columns[] = {
    {"12 kg\n83.5 kg", NULL, SAME_NUMBERS},
    {"12kg\n83.5\u00A0kg", NULL, SAME_NUMBERS},
    {"CHF 12.-\nCHF83.50", NULL, SAME_NUMBERS},
    {"12 CHF\nCHF 83.5", NULL, SAME_NUMBERS},
    {"12 °C\n8.35e1 °C", NULL, SAME_NUMBERS},
    {"12 month\n83.5 months", NULL, SAME_NUMBERS},
    {"-CHF 1'200\nCHF -3\n(CHF 4)\n0\nNA", NULL, "a:number [[-1200],[-3],[-4],[0],[null]]",
     "unit_dropped thousands_separators "},
    {"12 kg\nnone", "{'missing':'none'}", "a:number [[12],[null]]", "unit_dropped "},
    {"1.200 kg\n83,5 kg", "{'delimiter':'tab'}", "a:number [[1200],[83.5]]",
     "unit_dropped decimal_comma "},
    {"Week 3\nWeek 12", "{'types':'a:number'}", "a:number [[3],[12]]", ""},
    {"1 kg\n2 kg", "{'types':'a:category'}", "a:category [['1 kg'],['2 kg']]", ""},
    {"1 kg\n300 g", NULL, "a:category [['1 kg'],['300 g']]", "units_in_cells "},
    {"1 m\n2 ms", NULL, "a:category [['1 m'],['2 ms']]", "units_in_cells "},
    {"1 kg\n2 kg\n3", NULL, "a:category [['1 kg'],['2 kg'],['3']]", "units_in_cells "},
    {"1\n2\n3\n4 kg\n5 kg", NULL, "a:category [['1'],['2'],['3'],['4 kg'],['5 kg']]",
     "mixed_column "},
    {"1 kg\n2 kg\nheavy", NULL, "a:category [['1 kg'],['2 kg'],['heavy']]", "units_in_cells "},
    {"13:53\n9:05:07\n00:00:01.25\n24:00", NULL,
     "a:number [['13:53'],['09:05:07'],['00:00:01.25'],['24:00']]", "times_of_day "},
    {"1:53 PM\n12:10 a.m.\n12pm\n9\u202Fam", NULL,
     "a:number [['13:53'],['00:10'],['12:00'],['09:00']]", "times_of_day "},
    {"13:53\n14:00\n45:10", NULL, "a:category [['13:53'],['14:00'],['45:10']]", "units_in_cells "},
};

TEST_EACH(one_unit_throughout_makes_numbers, G_N_ELEMENTS(columns))
{
    const char *body = test_format("a\n%s\n", columns[_i].cells);
    const Table *table = saved_and_loaded(must_read(body, columns[_i].options));
    ck_assert_str_eq(table_text(table), columns[_i].table);
    ck_assert_str_eq(warning_codes(body, columns[_i].options), columns[_i].warnings);
}

static const char *const codes[] = {
    "A12\nA13",          "12B\n14B",
    "12 B\n14 B",        "Room 12\nRoom 14",
    "Week 3\nWeek 4",    "CAD12\nCAD13",
    "USD 001\nUSD 002",  "4th\n5th",
    "720p\n1080p",       "3 Broadway\n8 Broadway",
    "1 Jan\n2 Jan",      "16:9\n4:3",
    "5-10 kg\n10-20 kg", "v1.2\nv1.3",
    "13:60\n25:00",
};

TEST_EACH(codes_stay_categories, G_N_ELEMENTS(codes))
{
    const Table *table = must_read(test_format("a\n%s\n", codes[_i]), NULL);
    ck_assert_int_eq(table->columns[0].type, COLUMN_CATEGORY);
}

TEST(a_unit_is_found_below_many_gaps)
{
    g_autoptr(GString) csv = g_string_new("n,w\n");
    for (int row = 0; row < 100; row++)
        g_string_append_printf(csv, row < 98 ? "%d,\n" : "1,%d kg\n", row);
    assert_near(must_read(csv->str, NULL)->columns[1].numbers[99], 99, 0);
}

TEST(a_first_row_with_units_is_no_header)
{
    Error err;
    const Table *table;
    assert_fails(try_read("13:53,7 kg,5\n9:00,8 kg,2\n", NULL, &table, &err), ERR_AMBIGUOUS,
                 "header=false");
    ck_assert_str_eq(table_text(must_read("Q1\n7 kg\n", NULL)), "Q1:number [[7]]");
}

TEST(later_cells_have_the_same_unit_or_none)
{
    Error err;
    const char *trained = "w,t\n1 kg,9:00\n2 kg,10:00\n";
    const Schema *schema = schema_from(trained, NULL);
    const Table *table;
    assert_ok(try_read_as(schema, "w,t\n3kg,2:30 pm\n4,14.5\n", NULL, NULL, &table, &err));
    ck_assert_str_eq(rows_text(table), "[[3,'14:30'],[4,'14:30']]");
    assert_near(table->columns[1].numbers[0], 14.5, 0);
    assert_fails(try_read_as(schema, "w,t\n3 lb,9:00\n", NULL, NULL, &table, &err), ERR_INVALID,
                 "convert it to kg");
    assert_fails(try_read_as(schema, "w,t\n$3,9:00\n", NULL, NULL, &table, &err), ERR_INVALID,
                 "convert it to kg");
    assert_fails(try_read_as(schema, "w,t\n3,1353\n", NULL, NULL, &table, &err), ERR_INVALID,
                 "not a time of day");
    assert_fails(
        try_read_as(schema, "[{\"w\":3,\"t\":9},{\"w\":3,\"t\":1353}]", NULL, NULL, &table, &err),
        ERR_INVALID, "not a time of day");
    table = must_append(saved_and_loaded(must_read(trained, NULL)), "w,t\n5 kg,1pm\n", NULL);
    ck_assert_str_eq(rows_text(table), "[[1,'09:00'],[2,'10:00'],[5,'13:00']]");

    Table *conformed;
    assert_fails(
        table_conform(must_read("w,t\n3 lb,9:00\n", NULL), schema, (Names){0}, &conformed, &err),
        ERR_INVALID, "is in lb");
}

TEST(columns_stored_without_a_unit_take_none)
{
    Error err;
    const Table *table;
    const Schema *schema = schema_from("w\n1\n", NULL);
    assert_fails(try_read_as(schema, "w\n3 kg\n", NULL, NULL, &table, &err), ERR_INVALID,
                 "not a finite number");
    assert_fails(try_read_as(schema, "w\n9:00\n", NULL, NULL, &table, &err), ERR_INVALID,
                 "not a finite number");
}

#include "reading.h"
#include "support/fitting.h"

static const char mixed[] = "n,Kind,day,note\n"
                            "1,b,2024-01-31,one two three\n"
                            ",a,,four five six\n"
                            "-0,a,2024-03-01 10:30,\n"
                            "0,,2024-01-31,seven eight nine\n";
static const char baskets[] = "{\"baskets\":[[\"tea\",\"jam\"],[\"oat\"],[\"jam\"]]}";

TEST(the_profile_describes_each_column)
{
    const cJSON *profile = profile_of(must_read(mixed, NULL));
    assert_near(number_at(profile, "rows"), 4, 0);
    assert_near(number_at(profile, "columns.0.missing"), 1, 0);
    assert_near(number_at(profile, "columns.0.distinct"), 2, 0);
    assert_near(number_at(profile, "columns.0.mean"), 1.0 / 3, 1e-16);
    assert_near(number_at(profile, "columns.0.std"), sqrt(1.0 / 3), 1e-15);
    ck_assert_str_eq(printed_at(profile, "columns.1"),
                     "{'name':'Kind','type':'category','missing':1,'distinct':2,"
                     "'top':[{'value':'a','count':2},{'value':'b','count':1}]}");
    ck_assert_str_eq(string_at(profile, "columns.2.max"), "2024-03-01T10:30:00Z");
    ck_assert_str_eq(string_at(profile, "columns.3.type"), "text");
}

TEST(the_profile_survives_offsets_and_extremes)
{
    const cJSON *profile = profile_of(must_read("a,b,c,d,e\n"
                                                "1700000000001,1.7e308,1e-300,0.1,\n"
                                                "1700000000002,1.6e308,2e-300,0.1,\n"
                                                "1700000000003,1.5e308,3e-300,0.1,\n",
                                                NULL));
    const double means[] = {1700000000002, 1.6e308, 2e-300, 0.1};
    const double deviations[] = {1, 1e307, 1e-300, 0};
    for (int c = 0; c < 4; c++) {
        assert_near(number_at(profile, test_format("columns.%d.mean", c)) / means[c], 1, 1e-15);
        assert_near(number_at(profile, test_format("columns.%d.std", c)), deviations[c],
                    1e-14 * deviations[c]);
    }
    ck_assert_str_eq(printed_at(profile, "columns.4.min"), "null");
}

TEST(columns_are_found_loosely_or_the_nearest_is_named)
{
    Error err;
    size_t index = 0;
    const Table *table = must_read("age,Age,kind\n1,2,3\n", NULL);
    assert_ok(table_find(table, "Age", "target", &index, &err));
    ck_assert_uint_eq(index, 1);
    assert_ok(table_find(table, " KIND", "target", &index, &err));
    ck_assert_uint_eq(index, 2);
    assert_fails(table_find(table, "knid", "target", &index, &err), ERR_UNKNOWN_COLUMN, "\"kind\"");
    ck_assert_str_eq(err.field, "target");
    assert_fails(
        table_find(must_read("id,\"price, net\"\n1,2\n", NULL), "price", "features", &index, &err),
        ERR_UNKNOWN_COLUMN, "\"price, net\"? A comma divides a list");
}

TEST(selections_outlive_their_table)
{
    Error err;
    Upload upload = upload_of(mixed, NULL);
    Table *table = NULL, *selected = NULL, *taken = NULL;
    assert_ok(table_read(&upload, (ColumnUse){0}, &table, NULL, &err));
    assert_ok(table_select(table, (size_t[]){1, 0}, 2, &selected, &err));
    assert_ok(table_take(selected, (uint32_t[]){3, 1, 1}, 3, &taken, &err));
    table_unref(table);
    table_unref(selected);
    ck_assert_str_eq(table_text(keep_table(taken)),
                     "Kind:category n:number [[null,0],['a',null],['a',null]]");
    size_t distinct = 0;
    assert_ok(column_distinct(&taken->columns[0], taken->rows, SIZE_MAX, &distinct, &err));
    ck_assert_uint_eq(distinct, 1);

    assert_ok(table_take(must_read(baskets, NULL), (uint32_t[]){2, 0}, 2, &taken, &err));
    ck_assert_str_eq(rows_text(keep_table(taken)), "[[['jam']],[['tea','jam']]]");
}

TEST(taken_rows_remember_which_kept_cells_were_strings)
{
    Error err;
    const Table *table = NULL;
    Table *taken = NULL;
    assert_ok(try_read_as(schema_from("x\n1\n2\n", NULL),
                          "[{\"x\":1,\"id\":7},{\"x\":2,\"id\":\"7\"},{\"x\":3,\"id\":\"true\"},"
                          "{\"x\":4,\"id\":true}]",
                          NULL, "id", &table, &err));
    assert_ok(table_take(table, (uint32_t[]){1, 3, 0, 2, 1}, 5, &taken, &err));
    const Column *id = &keep_table(taken)->columns[1];
    ck_assert_str_eq(id->name, "id");
    ck_assert_mem_eq(id->literals, ((bool[]){false, true, true, false, false}), 5 * sizeof(bool));
}

TEST(a_declared_type_is_remembered)
{
    Error err;
    Table *taken = NULL;
    const Table *table = must_read("zip,n,m\n10001,1,1\n94103,2,2\n", "{'types':'zip:number'}");
    table = saved_and_loaded(must_append(table, "zip,n,m\n60601,3,3\n", "{'types':'m:number'}"));
    assert_ok(table_take(table, (uint32_t[]){2}, 1, &taken, &err));
    ck_assert(column_type_is_declared(&keep_table(taken)->columns[0]));
    ck_assert(!column_type_is_declared(&taken->columns[1]));
    ck_assert(column_type_is_declared(&taken->columns[2]));
}

TEST(booleans_stay_booleans_until_another_value_joins_them)
{
    const Table *table = must_read("[[true,true,true,null],[false,\"false\",0,null]]", NULL);
    table = saved_and_loaded(must_append(table, "[[null,true,true,false]]", NULL));
    ck_assert_str_eq(
        rows_text(table),
        "[[true,'true','true',null],[false,'false','0',null],[null,'true','true',false]]");
    table = must_append(table, "x0,x1,x2,x3\nTRUE,,,maybe\n", NULL);
    ck_assert(column_is_boolean(&table->columns[0]));
    ck_assert(!column_is_boolean(&table->columns[3]));
    ck_assert(!column_is_boolean(must_read("a\ntrue\nfalse\n", NULL)->columns));
}

TEST(rows_come_in_pages)
{
    Error err;
    g_auto(Writer) out = {0};
    write_object(&out, NULL);
    table_write_rows(must_read("a\n2\n", NULL), 3, &out);
    write_end(&out);
    assert_ok(writer_finish(&out, &err));
    ck_assert_str_eq(out.buffer.bytes, "{\"columns\":[\"a\"],\"rows\":[[2]],\"total\":3}");
}

TEST_EACH(a_saved_table_loads_the_same, 2)
{
    Error err;
    GByteArray *bytes;
    const Table *table = must_read(_i ? baskets : mixed, NULL);
    assert_ok(table_save(table, memory_sink(&bytes), &err));
    Table *loaded = NULL;
    Text stored = {(const char *)bytes->data, bytes->len};
    assert_ok(table_load(memory_source(stored), &loaded, &err));
    ck_assert_str_eq(table_text(keep_table(loaded)), table_text(table));

    stored.length--;
    ck_assert(!table_load(memory_source(stored), &loaded, &err));
    ck_assert_int_eq(err.kind, ERR_DAMAGED);
}

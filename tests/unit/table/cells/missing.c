/* Words for a missing value that belong to one column. */
#include "unit/table/reading.h"

static const char apps[] = "n,rating,at: 1\n1,Everyone,00:00\nEveryone,Teen,-9\n3,Everyone,7\n";
static const char options[] = "{'missing':['N:Everyone','at: 1:-9','00:00']}";
static const char rows[] = "[[1,'Everyone',null],[null,'Teen',null],[3,'Everyone',7]]";

TEST(a_word_is_missing_only_in_its_column)
{
    ck_assert_str_eq(rows_text(must_read(apps, options)), rows);
}

TEST(later_rows_are_read_with_the_stored_words)
{
    Error err;
    const Table *table = NULL;
    const char *later = "n,rating,at: 1\nEveryone,Everyone,-9.0\n-9,-9,00:00\n";
    const char *expected = "[null,'Everyone',null],[-9,'-9',null]]";
    assert_ok(try_read_as(schema_from(apps, options), later, NULL, NULL, &table, &err));
    ck_assert_str_eq(rows_text(table) + 1, expected);
    table = must_append(saved_and_loaded(must_read(apps, options)), later, NULL);
    table = must_append(saved_and_loaded(table), later, NULL);
    ck_assert(g_str_has_suffix(rows_text(table), expected));
}

TEST(a_request_may_name_a_column_of_the_model)
{
    Error err;
    const Table *table = NULL;
    assert_ok(try_read_as(schema_from("a,b\n1,2\n", NULL), "a,b\n7,7\n", "{'missing':'b:7'}", NULL,
                          &table, &err));
    ck_assert_str_eq(rows_text(table), "[[7,null]]");
}

TEST(a_schema_from_before_columns_had_words_keeps_its_reading)
{
    Error err;
    const Table *table = NULL;
    g_autoptr(Schema) schema = NULL;
    g_autoptr(Bundle) bundle = bundle_new();
    assert_ok(schema_store(schema_from("a\n1\n", "{'missing':'a:7'}"), bundle, &err));
    *(uint8_t *)bundle_get(bundle, "schema.own_missing", ARRAY_BYTES, 1, &err) = 0;
    assert_ok(schema_load(bundle, &schema, &err));
    assert_ok(try_read_as(schema, "a\n7\na:7\n", NULL, NULL, &table, &err));
    ck_assert_str_eq(rows_text(table), "[[7],[null]]");
}

TEST(a_word_in_too_many_columns_to_list_is_offered_for_all)
{
    const char *header = "c", *numbers = "1", *dashes = "-";
    for (int c = 0; c < 120; c++) {
        header = test_format("%s,c%d", header, c);
        numbers = test_format("%s,1", numbers);
        dashes = test_format("%s,-", dashes);
    }
    Error err;
    const Table *table;
    const char *csv = test_format("%s\n%s\n%s\n%s\n", header, numbers, dashes, numbers);
    assert_fails(try_read(csv, NULL, &table, &err), ERR_INVALID, "missing=c:-");
    assert_contains(err.remedies, "every column\",\"options\":{\"missing\":[\"-\"]}");
}

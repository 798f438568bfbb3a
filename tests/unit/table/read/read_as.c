#include "unit/table/reading.h"

static const char houses[] = "w,Kind,ok\n1.5,a,True\n2,7,False\n3,b,True\n4,c,True\n5,d,True\n";
static const char european[] = "n;d\n1.234,5;31/01/2024\n-200;01/02/2024\n";

static const struct {
    const char *training, *body, *options, *keep, *rows;
} requests[] = {
    {houses, "{\"w\":2,\"Kind\":\"a\",\"ok\":true}", NULL, NULL, "[[2,'a','True']]"},
    {houses, "{\"OK\":null,\"more\":[1],\" kind\":7,\"w\":\"29.85\"}", NULL, NULL,
     "[[29.85,'7',null]]"},
    {houses,
     "[{\"W\":1,\"w\":2,\"Kind\":\"\",\"ok\":\"FALSE\"},{\"w\":3,\"W\":4,\"Kind\":\"NA\",\"ok\":"
     "null}]",
     NULL, NULL, "[[2,null,'False'],[3,'NA',null]]"},
    {houses, "[[\"NA\",\"z\",false]]", NULL, NULL, "[[null,'z','False']]"},
    {houses, "{\"model\":\"m\",\"projections\":[[1,2,3]],\"warnings\":[]}", NULL, NULL,
     "[[1,'2','3']]"},
    {houses, "[]", NULL, NULL, "[]"},
    {houses, "ok,w,kind\n", NULL, NULL, "[]"},
    {houses, "id;OK;kind;W;id2\n007;true;a;1,5;x\n", NULL, "ID", "[[1.5,'a','True','007']]"},
    {houses, "{\"w\":1.50,\"Kind\":1,\"ok\":1}", NULL, "w", "[[1.5,'1','1','1.50']]"},
    {houses, "1,a,true", "{'header':false}", NULL, "[[1,'a','True']]"},
    {"x1,x2\n1,2\n", "a,5,6\n", "{'header':false}", NULL, "[[5,6]]"},
    {european, "d;n\n01/02/2024;1.234\n2024-01-02;-200\n", NULL, NULL,
     "[[1234,'2024-02-01'],[null,'2024-01-02']]"},
    {european, "n,d\n1.234,\n2.5,\n", NULL, NULL, "[[1.234,null],[2.5,null]]"},
    {houses, "w;kind;ok\n1,234;a;\n2,5;a;\n", NULL, NULL, "[[1.234,'a',null],[2.5,'a',null]]"},
    {"d\n2024-01-31\n", "d\n01/02/2024\n01/13/2024\n", NULL, NULL,
     "[['2024-01-02'],['2024-01-13']]"},
    {european, "{\"n\":1.234,\"d\":null}", NULL, NULL, "[[1.234,null]]"},
    {european, "d,n\n01/02/2024,1.234\nx,-200\n",
     "{'decimal':'.','date_order':'mdy','missing':'x'}", NULL,
     "[[1.234,'2024-01-02'],[-200,null]]"},
};

static const Schema *schema_for(const char *training)
{
    return schema_from(training, training == european ? "{'missing':'-200'}" : NULL);
}

TEST_EACH(cells_are_read_as_the_schema_says, G_N_ELEMENTS(requests))
{
    Error err;
    const Table *table = NULL;
    assert_ok(try_read_as(schema_for(requests[_i].training), requests[_i].body,
                          requests[_i].options, requests[_i].keep, &table, &err));
    ck_assert_str_eq(rows_text(table), requests[_i].rows);
}

static const struct {
    const char *training, *body;
    ErrorKind kind;
    const char *column, *words;
} refusals[] = {
    {houses, "{\"w\":1,\"ok\":true}", ERR_UNKNOWN_COLUMN, "Kind", "absent"},
    {houses, "[{\"w\":1,\"Kind\":1,\"ok\":1},{\"w\":1,\"Kind\":1}]", ERR_UNKNOWN_COLUMN, "ok",
     "row 2"},
    {houses, "{\"z\":1}", ERR_UNKNOWN_COLUMN, "w", "\"w\", \"Kind\" and \"ok\" are absent"},
    {houses, "y,z\n1,2\n", ERR_UNKNOWN_COLUMN, "w", "\"w\", \"Kind\" and \"ok\" are absent"},
    {houses, "w,ok\n1,true\n", ERR_UNKNOWN_COLUMN, "Kind", "the table has w, ok"},
    {houses, "Title\nw,kind,ok\n1,a,true\n", ERR_AMBIGUOUS, "", "skip_rows=1"},
    {houses, "w,kind,ok,w\n1,a,true,2\n", ERR_INVALID, "w", "duplicate"},
    {houses, "{\"w\":1,\"Kind\":1,\"ok\":1,\"z\":1,\"z\":2}", ERR_INVALID, "z", "duplicate"},
    {houses, "W,kind,ok,KIND\n1,a,true,b\n", ERR_INVALID, "KIND", "duplicate"},
    {houses, "w kind ok\n1 2 3\n", ERR_AMBIGUOUS, "", "delimiter=space"},
    {houses, "[[1,\"a\"]]", ERR_INVALID, "ok", "3 are expected"},
    {houses, "[[9,1,\"a\",true]]", ERR_INVALID, "", "3 are expected"},
    {houses, "{\"w\":\"wide\",\"Kind\":1,\"ok\":1}", ERR_INVALID, "w", "not a finite number"},
    {houses, "{\"w\":\"1,234\",\"Kind\":1,\"ok\":1}", ERR_AMBIGUOUS, "w", "decimal="},
    {houses, "{\"w\":\"12%\",\"Kind\":1,\"ok\":1}", ERR_INVALID, "w", "percent"},
    {houses, "w;kind;ok\n1.200;a;\n1,5;a;\n", ERR_AMBIGUOUS, "w", "decimal="},
    {houses, "{\"baskets\":[[\"tea\"]]}", ERR_INVALID, "", "baskets"},
    {houses, "w,kind,ok\n1,a,true\n2,b,true\n3,Total,\n", ERR_AMBIGUOUS, "", "skip_footer=1"},
    {european, "n,d\n1.234,\n2,\n", ERR_AMBIGUOUS, "n", "decimal="},
    {european, "n,d\n1,01/31/2024\n", ERR_AMBIGUOUS, "d", "date_order"},
    {"d\n2024-01-31\n", "d\n01/02/2024\n", ERR_AMBIGUOUS, "d", "date_order"},
};

TEST_EACH(rows_that_do_not_fit_are_refused, G_N_ELEMENTS(refusals))
{
    Error err;
    const Table *table;
    assert_fails(
        try_read_as(schema_for(refusals[_i].training), refusals[_i].body, NULL, NULL, &table, &err),
        refusals[_i].kind, refusals[_i].words);
    ck_assert_str_eq(err.column, refusals[_i].column);
}

TEST(a_table_in_memory_is_fitted_in_the_same_way)
{
    Error err;
    Table *fitted;
    const Table *table = must_read("day,OK,kind,w\n2024-01-31,true,7,007\n,false,,2\n", NULL);
    Names keep = {(const char *[]){"day"}, 1};
    assert_ok(table_conform(table, schema_for(houses), keep, &fitted, &err));
    ck_assert_str_eq(table_text(keep_table(fitted)),
                     "w:number Kind:category ok:category day:category "
                     "[[7,'7','True','2024-01-31'],[2,null,'False',null]]");
    assert_fails(table_conform(table, schema_for(european), keep, &fitted, &err),
                 ERR_UNKNOWN_COLUMN, "\"n\" and \"d\" are absent");
}

TEST(a_long_list_of_absent_columns_leaves_room_for_the_remedy)
{
    Error err;
    const Table *table;
    const char *header = "first", *row = "1";
    for (int c = 0; c < 30; c++) {
        header = test_format("%s,c%079d", header, c);
        row = test_format("%s,1", row);
    }
    const Schema *schema = schema_from(test_format("%s\n%s\n", header, row), NULL);
    assert_fails(try_read_as(schema, "first,b\n1,2\n", NULL, NULL, &table, &err),
                 ERR_UNKNOWN_COLUMN, " and 26 more are absent; send each");
    ck_assert(g_str_has_suffix(err.message, "the table has first, b"));
}

static const struct {
    const char *body, *options, *rows;
} blank_rows[] = {
    {"a,b\n1,0\n,\n3,0\n", NULL, "[[1,'0'],[null,null],[3,'0']]"},
    {"a,b\n1,0\n\n3,0\n", NULL, "[[1,'0'],[null,null],[3,'0']]"},
    {"a;b\r\n;\r\n \"\";\"\" \r\n3;0\r\n;\r\n\r\n\"\";\"\"\r\n", NULL,
     "[[null,null],[null,null],[3,'0']]"},
    {"a\tb\n1\t0\n\t\n3\t0\n\t\n", NULL, "[[1,'0'],[null,null],[3,'0']]"},
    {"a|b|c\n1|0|x\n|\n||y\n", NULL, "[[1,'0'],[null,null],[null,null]]"},
    {"a,b\n\n1,0\n\n,\n\n3,0\n\n", NULL, "[[1,'0'],[null,null],[3,'0']]"},
    {"a,b\n\n1,0\n3,0\n", NULL, "[[null,null],[1,'0'],[3,'0']]"},
    {"a,b\n,\n", NULL, "[]"},
    {"a,b\n1,0\n,\nthe end\n", "{'skip_footer':1}", "[[1,'0']]"},
    {"{\"a\":1,\"b\":0}\n\n{\"a\":null,\"b\":null}\n", NULL, "[[1,'0'],[null,null]]"},
};

TEST_EACH(only_the_last_blank_rows_are_dropped, G_N_ELEMENTS(blank_rows))
{
    Error err;
    const Table *table = NULL;
    assert_ok(try_read_as(schema_from("a\n1\n", NULL), blank_rows[_i].body, blank_rows[_i].options,
                          "b", &table, &err));
    ck_assert_str_eq(rows_text(table), blank_rows[_i].rows);
}

TEST(a_blank_row_may_come_first_or_in_a_lone_column)
{
    Error err;
    const Table *table = NULL;
    assert_ok(try_read_as(schema_from("a,b\n1,2\n", NULL), ",\n3,0\n", "{'header':false}", NULL,
                          &table, &err));
    ck_assert_str_eq(rows_text(table), "[[null,null],[3,0]]");
    assert_ok(
        try_read_as(schema_from("a\n1\n", NULL), "a\n\n1\n\n\"\"\n\n", NULL, NULL, &table, &err));
    ck_assert_str_eq(rows_text(table), "[[null],[1],[null],[null]]");
}

TEST(blank_rows_are_not_appended)
{
    const Table *table = must_append(must_read("a,b\n1,2\n", NULL), "a,b\n,\n3,4\n\n5,6\n", NULL);
    ck_assert_str_eq(rows_text(table), "[[1,2],[3,4],[5,6]]");
}

TEST(booleans_and_digits_stand_for_each_other_in_appended_rows)
{
    const Table *table = must_read("n,ok,k\n0,True,True\n1,False,maybe\n", NULL);
    table = must_append(table, "n,ok,k\nTRUE,0,0\nno,yes,yes\n", NULL);
    ck_assert_str_eq(rows_text(table),
                     "[[0,'True','True'],[1,'False','maybe'],[1,'False','0'],[0,'True','yes']]");
}

TEST(a_blank_row_does_not_hide_the_totals_below_it)
{
    Error err;
    const Table *table;
    assert_fails(try_read_as(schema_from("a,b\n1,2\n", NULL),
                             "a,b\n1,1\n2,1\n3,1\n4,1\n5,1\n,\n15,\n", NULL, NULL, &table, &err),
                 ERR_AMBIGUOUS, "skip_footer=1");
}

TEST(a_flood_of_empty_lines_is_refused)
{
    Error err;
    const Table *table;
    g_autofree char *lines = g_strnfill(5000, '\n');
    assert_fails(try_read_as(schema_from("a,b\n1,2\n", NULL), test_format("a,b\n1,2%s3,4\n", lines),
                             NULL, NULL, &table, &err),
                 ERR_TOO_LARGE, "empty lines");
}

TEST(rows_outlive_their_schema)
{
    Error err;
    Schema *schema = NULL;
    const Table *table = NULL;
    Column column = {.name = "x", .type = COLUMN_NUMBER};
    assert_ok(schema_of(&(Table){.width = 1, .columns = &column}, &schema, &err));
    assert_ok(try_read_as(schema, "[[1]]", NULL, NULL, &table, &err));
    schema_free(schema);
    ck_assert_str_eq(table_text(table), "x:number [[1]]");
}

TEST(a_schema_from_before_local_times_reads_them_in_utc)
{
    Error err;
    const char *csv = "at\n2024-01-31T21:00-05:00\n";
    g_autoptr(Schema) schema = NULL;
    g_autoptr(Bundle) bundle = bundle_new();
    assert_ok(schema_store(schema_from(csv, NULL), bundle, &err));
    *(uint8_t *)bundle_get(bundle, "schema.local_times", ARRAY_BYTES, 1, &err) = 0;
    assert_ok(schema_load(bundle, &schema, &err));

    const Table *sent = NULL;
    Table *stored = NULL;
    assert_ok(try_read_as(schema, csv, NULL, NULL, &sent, &err));
    assert_ok(table_conform(must_read(csv, NULL), schema, (Names){0}, &stored, &err));
    ck_assert_str_eq(rows_text(sent), "[['2024-02-01T02:00:00Z']]");
    ck_assert_str_eq(rows_text(keep_table(stored)), rows_text(sent));
}

TEST(a_stored_schema_is_verified)
{
    Error err;
    Schema *schema;
    g_autoptr(Bundle) bundle = bundle_new();
    assert_fails(schema_load(bundle, &schema, &err), ERR_DAMAGED, "schema.types");
    assert_ok(schema_store(schema_for(houses), bundle, &err));
    *(uint8_t *)bundle_get(bundle, "schema.date_orders", ARRAY_BYTES, 3, &err) = 9;
    assert_fails(schema_load(bundle, &schema, &err), ERR_DAMAGED, "schema.date_orders");
}

#include "fitd/table/where.h"
#include "reading.h"

static const char people[] = "id,age,plan,zip,month,paid,seen\n"
                             "0,17,basic,07030,2027-01,True,2027-02-28T23:59:59.5Z\n"
                             "1,18,Basic,7030,2027-02,False,2027-03-01\n"
                             "2,30.5,café,10001,2027-03,True,2027-03-31T12:00:00Z\n"
                             "3,,,,,,\n"
                             "4,65,pro,n/k,2027-10,False,2027-03-31T23:00:00-05:00\n"
                             "5,-0,pro,9007199254740993,2028-01,True,2027-04-01T00:00:00Z\n";

static bool parse(const char *json, Arena *arena, const Where **out, Error *err)
{
    g_autofree char *text = g_strdelimit(g_strdup(json), "'", '"');
    return where_parse_text(text_of(text), arena, out, err);
}

/* The positions of the selected rows, a digit for each. */
static bool try_select(const Table *table, const char *json, const char **out, Error *err)
{
    g_auto(Arena) arena = {0};
    const Where *where;
    const bool *matches;
    size_t count;
    TRY(parse(json, &arena, &where, err));
    TRY(where_match(where, table, &arena, &matches, &count, err));
    *out = "";
    for (size_t r = 0; r < table->rows; r++)
        if (matches[r])
            *out = test_format("%s%zu", *out, r);
    ck_assert_uint_eq(strlen(*out), count);
    return true;
}

static const char *selected(const Table *table, const char *json)
{
    Error err;
    const char *rows = NULL;
    assert_ok(try_select(table, json, &rows, &err));
    return rows;
}

static const struct {
    const char *where, *rows;
} selections[] = {
    {"{}", "012345"},
    {"{'age':18.0}", "1"},
    {"{' AGE':'30.50'}", "2"},
    {"{'age':[65,0,null,99]}", "345"},
    {"{'age':[]}", ""},
    {"{'age':false}", "5"},
    {"{'age':{'min':18,'max':65}}", "124"},
    {"{'age':{'min':null,'max':17}}", "05"},
    {"{'age':{'min':18},'plan':'pro'}", "4"},
    {"{'plan':'basic'}", "01"},
    {"{'plan':'PRO'}", "45"},
    {"{'plan':[' cafe\\u0301',null]}", "23"},
    {"{'zip':7030}", "01"},
    {"{'zip':'7030'}", "1"},
    {"{'zip':9007199254740993}", "5"},
    {"{'zip':9007199254740992}", ""},
    {"{'zip':{'min':8000,'max':20000}}", "2"},
    {"{'month':{'min':'2027-02','max':'2027-10'}}", "124"},
    {"{'paid':true}", "025"},
    {"{'paid':0}", "14"},
    {"{'paid':'false'}", "14"},
    {"{'seen':'2027-03-31'}", "24"},
    {"{'seen':20270331}", "24"},
    {"{'seen':['31 March 2027','2027-02']}", "024"},
    {"{'seen':'2027-04-01T04:00:00Z'}", "4"},
    {"{'seen':'2027-03-31T00:00'}", ""},
    {"{'seen':{'max':'2027-02-28'}}", "0"},
    {"{'seen':{'min':'2027-03','max':'2027-03'}}", "124"},
    {"{'seen':{'min':'2027-04-01'}}", "5"},
    {"{'seen':{'min':'2027-04-01T00:00Z'}}", "45"},
    {"{'seen':{'max':'2027-03-31T00:00Z'}}", "01"},
};

TEST(rows_are_selected)
{
    const Table *table = must_read(people, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(selections); i++) {
        const char *rows = selected(table, selections[i].where);
        ck_assert_msg(strcmp(rows, selections[i].rows) == 0, "%s gave %s", selections[i].where,
                      rows);
    }
}

TEST(a_range_that_holds_a_selected_row_is_never_ruled_out)
{
    const Table *table = must_read(people, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(selections); i++) {
        g_auto(Arena) arena = {0};
        Error err;
        const Where *where;
        assert_ok(parse(selections[i].where, &arena, &where, &err));
        for (const char *row = selections[i].rows; *row; row++)
            for (size_t c = 0; c < table->width; c++) {
                const double *numbers = table->columns[c].numbers;
                double value = numbers ? numbers[*row - '0'] : NAN;
                ck_assert(
                    where_may_match(where, table, c, (ColumnRange){value, value, isnan(value)}));
            }
    }
}

TEST(ranges_are_ruled_out)
{
    const Table *table = must_read(people, NULL);
    const char *wheres[] = {"{'age':[9,21,null]}", "{'age':{'min':20.5}}", "{'Age':{'max':9}}"};
    g_auto(Arena) arena = {0};
    Error err;
    const Where *where;
    for (size_t i = 0; i < G_N_ELEMENTS(wheres); i++) {
        assert_ok(parse(wheres[i], &arena, &where, &err));
        ck_assert(!where_may_match(where, table, 1, (ColumnRange){10, 20, false}));
        ck_assert(where_may_match(where, table, 1, (ColumnRange){9, 21, false}));
        ck_assert(where_may_match(where, table, 0, (ColumnRange){10, 20, false}));
    }
    ck_assert(!where_may_match(where, table, 1, (ColumnRange){NAN, NAN, true}));
    assert_ok(parse("{'seen':'1970-01-04'}", &arena, &where, &err));
    ck_assert(!where_may_match(where, table, 6, (ColumnRange){0, 86400, false}));
}

TEST(mistakes_are_refused)
{
    static const struct {
        const char *where, *words;
    } mistakes[] = {
        {"[]", "must be a JSON object"},
        {"{'age':{}}", "has no bound"},
        {"{'age':{'min':null}}", "has no bound"},
        {"{'age':{'from':1}}", "use min or max"},
        {"{'age':{'min':[1]}}", "a number or a string"},
        {"{'age':{'min':''}}", "missing value as its min"},
        {"{'plan':{'min':''}}", "empty bound"},
        {"{'age':{'min':2,'max':1}}", "min above its max"},
        {"{'plan':{'min':'b','max':'a'}}", "min above its max"},
        {"{'age':[[1]]}", "only single values"},
        {"{'age':'old'}", "holds numbers"},
        {"{'seen':'01/02/2027'}", "holds dates"},
        {"{'seen':{'max':2027}}", "holds dates"},
    };
    const Table *table = must_read(people, NULL);
    Error err;
    const char *rows;
    for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++) {
        assert_fails(try_select(table, mistakes[i].where, &rows, &err), ERR_INVALID,
                     mistakes[i].words);
        ck_assert_str_eq(err.field, "where");
    }
    assert_fails(try_select(table, "{'aeg':1}", &rows, &err), ERR_UNKNOWN_COLUMN, "aeg");
}

TEST(strings_are_read_in_the_notation_of_the_column)
{
    const Table *table = must_read("x;day\n1,5;13/01/2027\n2;01/02/2027\n", NULL);
    ck_assert_str_eq(selected(table, "{'x':'1,5'}"), "0");
    ck_assert_str_eq(selected(table, "{'x':1.5}"), "0");
    ck_assert_str_eq(selected(table, "{'day':'01/02/2027'}"), "1");
}

TEST(letter_case_tells_codes_apart_and_not_words)
{
    const char *body = "id\nx7kq\nX7KQ\nAa\nAA\nabCde\nabcde\nABCDE\n";
    const Table *table = must_read(body, NULL);
    ck_assert_str_eq(selected(table, "{'id':['x7kq','AA','abCde']}"), "034");
    ck_assert_str_eq(selected(table, "{'id':'Abcde'}"), "56");
    ck_assert_str_eq(selected(must_read(body, "{'types':'id:category'}"), "{'id':'abcde'}"), "5");
}

TEST(a_basket_is_selected_by_any_of_its_items)
{
    const Table *table = must_read("tea,milk\nbread\nmilk,jam\n", "{'format':'baskets'}");
    ck_assert_str_eq(selected(table, test_format("{'%s':'milk'}", table->columns[0].name)), "02");
}

TEST(a_long_list_selects_just_its_values)
{
    g_autoptr(GString) csv = g_string_new("n\n");
    g_autoptr(GString) json = g_string_new("{'n':[-1");
    for (int n = 0; n < 3000; n++)
        g_string_append_printf(csv, "%d\n", n);
    for (int n = 999; n >= 0; n--)
        g_string_append_printf(json, ",%d", 7 * n);
    g_string_append(json, "]}");
    g_auto(Arena) arena = {0};
    g_autoptr(Table) chosen = NULL;
    Error err;
    const Where *where;
    assert_ok(parse(json->str, &arena, &where, &err));
    assert_ok(table_where(must_read(csv->str, NULL), where, &chosen, &err));
    ck_assert_uint_eq(chosen->rows, 429);
    for (size_t r = 0; r < chosen->rows; r++)
        ck_assert_double_eq(chosen->columns[0].numbers[r], 7.0 * (double)r);
}

/* JSON as pandas, MLflow and other model servers write it. Bodies are written with ' for ". */
#include "unit/table/reading.h"

static const char *json(const char *text)
{
    return g_strdelimit(test_keep(g_strdup(text), g_free), "'", '"');
}

#define SPLIT "{'columns':['n','k'],'index':[10,2],'data':[[1.5,'x/y'],[null,'z']]}"
#define RECORDS "[{'n':1.5,'k':'x\\/y'},{'n':null,'k':'z'}]"

static const struct {
    const char *body, *warnings;
} frames[] = {
    {"{'n':{'10':1.5,'2':null},'k':{'10':'x\\/y','2':'z'}}", ""},
    {"{'n':{'ann':1.5,'bob':null},\n 'k':{'ann':'x/y','bob':'z'}}", "index_dropped "},
    {"{'n':{'1577923200000':1.5,'-5':null},'k':{'1577923200000':'x/y','-5':'z'}}",
     "index_dropped "},
    {"{'10':{'n':1.5,'k':'x/y'},'2':{'n':null,'k':'z'}}", ""},
    {"{'ann':{'n':1.5,'k':'x/y'},'bob':{'n':null,'k':'z'}}", "index_dropped "},
    {"{'n':[1.5,null],'k':['x/y','z']}", ""},
    {"{'schema':{'fields':[{'name':'n'},{'name':'k'}]},'data':" RECORDS "}", ""},
    {"{'dataframe_split':" SPLIT "}", ""},
    {"{'params':{'a':[1]},'dataframe_split':" SPLIT ",'more':1}", ""},
    {"{'dataframe_records':" RECORDS "}", ""},
    {"{'signature_name':'s','instances':" RECORDS "}", ""},
};

TEST_EACH(every_orient_gives_the_same_table, G_N_ELEMENTS(frames))
{
    const char *body = json(frames[_i].body), *rows = "[[1.5,'x/y'],[null,'z']]";
    ck_assert_str_eq(table_text(must_read(body, NULL)),
                     test_format("n:number k:category %s", rows));
    ck_assert_str_eq(warning_codes(body, NULL), frames[_i].warnings);
    Error err;
    const Table *table = NULL;
    assert_ok(try_read_as(schema_from("k,n\na,1\n", NULL), body, NULL, "n", &table, &err));
    ck_assert_str_eq(rows_text(table), "[['x/y',1.5,'1.5'],['z',null,null]]");
}

static const struct {
    const char *training, *body, *rows;
} requests[] = {
    {"instances,data\n1,2\n", "{'instances':3,'data':4}", "[[3,4]]"},
    {"dataframe_split,b\n1,2\n", "{'dataframe_split':3,'b':4,'c':[]}", "[[3,4]]"},
    {"a\n1\n", "{'a':3,'instances':[{'a':9},{'a':8}]}", "[[3]]"},
    {"a\n1\n", "{'dataframe_records':[],'a':3}", "[[3]]"},
    {"a\n1\n", "{'dataframe_split':{'columns':['a'],'data':[[9]]},'a':3}", "[[3]]"},
    {"model,b\n1,2\n", "{'model':'m','rows':[[3,4]]}", "[[3,4]]"},
    {"a\n1\n", "{'instances':[3,4]}", "[[3],[4]]"},
    {"data,columns\n1,2\n", "{'data':{'0':3},'columns':{'0':4}}", "[[3,4]]"},
    {"a,b\n1,2\n", "{'a':{'p':1,'q':2},'b':{'p':3,'q':4}}", "[[1,3],[2,4]]"},
    {"a,b\n1,2\n", "{'p':{'a':1,'b':2},'q':{'a':3,'b':4}}", "[[1,2],[3,4]]"},
    {"a,b\n1,2\n", "{'a':{},'b':{}}", "[]"},
    {"d\n2024-01-31\n",
     "{'d':{'0':1577923200000,'1':-467128800000,'2':691200000,'3':0,'4':20240105}}",
     "[['2020-01-02'],['1955-03-14T10:00:00Z'],['1970-01-09'],['1970-01-01'],['2024-01-05']]"},
    {"d\n2024-01-31\n", "[{'d':-467164800000},{'d':691200000}]", "[['1955-03-14'],['1991-11-27']]"},
};

TEST_EACH(a_schema_tells_rows_from_what_holds_them, G_N_ELEMENTS(requests))
{
    Error err;
    const Table *table = NULL;
    assert_ok(try_read_as(schema_from(requests[_i].training, NULL), json(requests[_i].body), NULL,
                          NULL, &table, &err));
    ck_assert_str_eq(rows_text(table), requests[_i].rows);
}

TEST(an_option_turns_a_frame_around)
{
    const char *body = json("{'p':{'a':1,'b':2},'q':{'a':3,'b':4}}");
    ck_assert_str_eq(table_text(must_read(body, NULL)), "p:number q:number [[1,3],[2,4]]");
    ck_assert_str_eq(table_text(must_read(body, "{'orient':'index'}")),
                     "a:number b:number [[1,2],[3,4]]");
}

TEST_EACH(columns_with_different_rows_are_refused, 3)
{
    const char *bodies[] = {"{'a':{'0':1,'1':2},'b':{'1':3,'0':4}}", "{'a':[1,2],'b':[3]}",
                            "{'a':{'0':1},'b':{'0':3,'1':4}}"};
    Error err;
    const Table *table;
    assert_fails(try_read(json(bodies[_i]), NULL, &table, &err), ERR_INVALID,
                 "\"b\" has other rows");
}

TEST_EACH(a_bad_cell_costs_only_its_row, 3)
{
    const char *bodies[] = {
        "{'a':{'0':1,'1':'x','2':5},'b':{'0':2,'1':[4],'2':6}}",
        "{'0':{'a':1,'b':2},'1':{'a':'x','b':4},'2':{'a':5,'b':6}}",
        "{'dataframe_split':{'data':[[1,2],['x',4],[5,6]],'columns':['a','b']}}"};
    Error err;
    g_autoptr(Table) table = NULL, kept = NULL;
    g_auto(RowFaults) faults = {.skips = true};
    const Schema *schema = schema_from("a,b\n1,2\n", NULL);
    Upload upload = upload_of(json(bodies[_i]), NULL);
    upload.faults = &faults;
    assert_ok(table_read_as(&upload, schema, (Names){0}, &table, NULL, &err));
    ck_assert_str_eq(rows_text(table), "[[1,2],[5,6]]");
    assert_contains(row_faults_cause(&faults, 1), "\"x\"");
    assert_ok(table_read_kept(&upload, schema, (Names){(const char *[]){"a"}, 1}, 2, &kept, &err));
    ck_assert_uint_eq(kept->rows, 3);
    assert_near(kept->columns[0].codes[2] == NO_CODE, 0, 0);
}

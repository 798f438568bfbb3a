/* Files that are not tables, and tables that resemble them. */
#include "unit/table/reading.h"

#define BYTES(text)                                                                                \
    {                                                                                              \
        text, sizeof(text) - 1                                                                     \
    }

static const struct {
    Text start;
    const char *name;
} files[] = {
    {BYTES("% Iris\n\n@RELATION iris\n@ATTRIBUTE a REAL\n@DATA\n1\n"), "ARFF"},
    {BYTES("@relation 'x y'\r\n"), "ARFF"},
    {BYTES("+1 1:0.708333 2:1 4:-3.2e-1 \n-1\n-1 3:1\n"), "LIBSVM"},
    {BYTES("# made by us\n3 qid:1 1:1 2:0 # a\n1,2 5:1\n"), "LIBSVM"},
    {BYTES("\x08\x08\x12\x08skl2onnx"), "ONNX"},
    {BYTES("\x08\x0A\x3A\x40\x0A"), "ONNX"},
    {BYTES("fitdarrs\x01\0\0\0"), "/import"},
    {BYTES("tree\nversion=v4\nnum_class=1\n"), "format=lightgbm"},
    {BYTES("{\"learner\":{\"attributes\":{}}}"), "format=xgboost"},
    {BYTES("PAR1\x15\x04"), "Parquet"},
    {BYTES("ARROW1\0\0\xFF"), "Arrow"},
    {BYTES("\xFF\xFF\xFF\xFF\x78\x02\0\0"), "Arrow"},
    {BYTES("\x80\x05\x95\x10"), "pickle"},
    {BYTES("\x93NUMPY\x01\0"), "NumPy"},
    {BYTES("%PDF-1.7\n"), "PDF"},
    {BYTES("SQLite format 3\0\x10"), "SQLite"},
    {BYTES("BZh91AY&SY"), "bzip2"},
    {BYTES("<!DOCTYPE html>\n<html>\n"), "web page"},
};

TEST_EACH(a_file_that_is_no_table_is_refused_by_name, G_N_ELEMENTS(files))
{
    Error err;
    Table *table;
    assert_fails(table_read(&(Upload){.body = files[_i].start}, (ColumnUse){0}, &table, NULL, &err),
                 ERR_MEDIA_TYPE, files[_i].name);
}

static const struct {
    const char *body, *options;
} tables[] = {
    {"@relation,n\nson,1\n", NULL},
    {"% share,n\n5,1\n", NULL},
    {"PAR1,n\n5,1\n", NULL},
    {"tree\noak\n", NULL},
    {"5 12:30\n", "{'header':false,'delimiter':'tab'}"},
    {"5 12:30 13:45\n", "{'header':false,'delimiter':'space'}"},
};

TEST_EACH(a_table_that_opens_like_one_is_read, G_N_ELEMENTS(tables))
{
    ck_assert_uint_eq(must_read(tables[_i].body, tables[_i].options)->rows, 1);
}

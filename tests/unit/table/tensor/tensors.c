#include "fitd/base/budget.h"
#include "fitd/table/tensor.h"
#include "support/test.h"

#define BYTES(literal) ((Text){literal, sizeof(literal) - 1})
#define INPUT(name, type, shape, rest)                                                             \
    "{'name':'" name "','datatype':'" type "','shape':" shape "," rest "}"
#define SIZE(bytes) "'parameters':{'binary_data_size':" #bytes "}"

enum { MAX_COLUMNS = 4 };

typedef struct {
    const char *training, *options; /* a CSV, and as JSON the options that it is read with */
    const char *json;               /* ' stands for " */
    Text binary;
} Case;

static Table *train_on(const char *csv, const char *options)
{
    Error err;
    g_auto(Arena) arena = {0};
    ReadOptions *bound = arena_alloc(&arena, 1, read_params.size, &err);
    Table *table;
    assert_ok(params_bind(&read_params, test_json(options ? options : "{}"), &arena, bound, &err));
    assert_ok(table_read(&(Upload){.body = text_of(csv), .options = bound}, (ColumnUse){0}, &table,
                         NULL, &err));
    return test_keep(table, (GDestroyNotify)table_unref);
}

/* Gives the rows as JSON. */
static bool read_case(Case given, const char **out, Error *err)
{
    const Table *trained = train_on(given.training, given.options);
    const Dictionary *known[MAX_COLUMNS];
    for (size_t c = 0; c < trained->width; c++)
        known[c] = trained->columns[c].levels;
    g_autoptr(GString) body = g_string_new(given.json);
    g_strdelimit(body->str, "'", '"');
    const char *length = given.binary.bytes ? test_format("%zu", body->len) : NULL;
    if (length)
        g_string_append_len(body, given.binary.bytes, (gssize)given.binary.length);

    g_auto(Arena) arena = {0};
    g_autoptr(Schema) schema = NULL;
    g_autoptr(Table) table = NULL;
    Upload upload = {.body = {body->str, body->len}};
    InferRequest request;
    TRY(schema_of(trained, &schema, err));
    TRY(infer_request_parse(upload.body, length, &arena, &request, err));
    TRY(table_read_tensors(&upload, &request, schema, known, &table, err));

    g_auto(Writer) json = {0};
    write_object(&json, NULL);
    table_write_rows(table, table->rows, &json);
    write_end(&json);
    TRY(writer_finish(&json, err));
    *out = printed_at(test_json(json.buffer.bytes), "rows");
    return true;
}

static const char *rows_from(const char *training, const char *options, const char *inputs,
                             Text binary)
{
    Error err;
    const char *rows;
    assert_ok(read_case((Case){training, options, test_format("{'inputs':[%s]}", inputs), binary},
                        &rows, &err));
    return rows;
}

static const char two_numbers[] = "a,b\n1,2\n";

TEST(rows_come_in_one_tensor_or_a_tensor_a_column)
{
    static const char *const cases[][2] = {
        {INPUT("in", "FP64", "[2,2]", "'data':[1,2,3,4]"), "[[1,2],[3,4]]"},
        {INPUT("a", "INT8", "[2,2]", "'data':[ [1, 2] ,\n [3, 4] ]"), "[[1,2],[3,4]]"},
        {INPUT("in", "FP32", "[2]", "'data':[0.1,NaN]"), "[[0.1,null]]"},
        {INPUT("in", "BYTES", "[1,2]", "'data':[' 1\\u0030','NA']"), "[[10,null]]"},
        {INPUT("in", "BOOL", "[1,2]", "'data':[true,false],'parameters':null"), "[[1,0]]"},
        {INPUT("in", "FP64", "[0,2]", "'data':[]"), "[]"},
        {INPUT(" B", "FP64", "[2,1]", "'data':[[2],[null]]") "," INPUT(
             "id", "BYTES", "[2]", "'data':['],','']") "," INPUT("a", "INT64", "[2]",
                                                                 "'data':[1,3]"),
         "[[1,2],[3,null]]"},
        {"{'data':[1,2],'parameters':{'content_type':'np'},'shape':[2],'datatype':'FP64','name':''"
         "}",
         "[[1,2]]"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        ck_assert_str_eq(rows_from(two_numbers, NULL, cases[i][0], (Text){0}), cases[i][1]);
    ck_assert_str_eq(
        rows_from("a\n1\n", NULL, INPUT("in", "FP64", "[2]", "'data':[1,2]"), (Text){0}),
        "[[1],[2]]");
}

static const char *binary_pair(const char *training, const char *options, const char *type,
                               Text data)
{
    const char *input = test_format(
        INPUT("in", "%s", "[2]", "'parameters':{'binary_data_size':%zu}"), type, data.length);
    return rows_from(training, options, input, data);
}

TEST(every_binary_type_is_decoded)
{
    const struct {
        const char *type;
        Text data;
        const char *rows;
    } cases[] = {
        {"BOOL", BYTES("\1\0"), "[[1,0]]"},
        {"UINT8", BYTES("\xFF\1"), "[[255,1]]"},
        {"INT8", BYTES("\xFF\x7F"), "[[-1,127]]"},
        {"UINT16", BYTES("\xFF\xFF\0\1"), "[[65535,256]]"},
        {"INT16", BYTES("\0\x80\1\0"), "[[-32768,1]]"},
        {"UINT32", BYTES("\xFF\xFF\xFF\xFF\1\0\0\0"), "[[4294967295,1]]"},
        {"INT32", BYTES("\xFE\xFF\xFF\xFF\0\0\0\1"), "[[-2,16777216]]"},
        {"UINT64", BYTES("\0\0\0\0\0\0\0\x80\1\0\0\0\0\0\0\0"), "[[9223372036854775808,1]]"},
        {"INT64", BYTES("\xFD\xFF\xFF\xFF\xFF\xFF\xFF\xFF\0\0\0\0\1\0\0\0"), "[[-3,4294967296]]"},
        {"FP16", BYTES("\xFF\xFB\1\0"), "[[-65504,5.960464477539063e-08]]"},
        {"FP16", BYTES("\0\x3E\0\x7E"), "[[1.5,null]]"},
        {"BF16", BYTES("\xC0\xBF\xC0\x7F"), "[[-1.5,null]]"},
        {"FP32", BYTES("\xCD\xCC\xCC\x3D\0\0\xC0\xFF"), "[[0.10000000149011612,null]]"},
        {"FP64", BYTES("\0\0\0\0\0\0\4\x40\0\0\0\0\0\0\xF8\x7F"), "[[2.5,null]]"},
        {"FP32", BYTES("\0\0\xC0\x7F\0\0\0\x3F"), "[[null,0.5]]"},
        {"BYTES", BYTES("\3\0\0\0-.5\0\0\0\0"), "[[-0.5,null]]"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        ck_assert_str_eq(binary_pair(two_numbers, NULL, cases[i].type, cases[i].data),
                         cases[i].rows);
}

TEST(a_number_in_a_category_is_spelt_plainly_unless_it_is_a_level)
{
    static const char *const cases[][4] = {
        {"1\n2", "FP32", "2.0,-0.0", "[['2'],['0']]"},
        {"1.0\n2.50", "FP64", "1.00,2.50", "[['1'],['2.50']]"},
        {"0.1\n0.25", "FP32", "0.10000000149011612,0.25", "[['0.1'],['0.25']]"},
        {"07\n007", "INT32", "7,null", "[['7'],[null]]"},
        {"TRUE\nFALSE", "BOOL", "true,false", "[['TRUE'],['FALSE']]"},
        {"9007199254740993\n1", "INT64", "9007199254740993,9007199254740995",
         "[['9007199254740993'],['9007199254740995']]"},
        {"007\nb", "BYTES", "'7','nan'", "[['7'],[null]]"},
        {"nan\nb", "BYTES", "'nan','<NA>'", "[['nan'],[null]]"},
    };
    const char *options = "{'types':'c:category'}";
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *input =
            test_format(INPUT("c", "%s", "[2]", "'data':[%s]"), cases[i][1], cases[i][2]);
        ck_assert_str_eq(rows_from(test_format("c\n%s\n", cases[i][0]), options, input, (Text){0}),
                         cases[i][3]);
    }
    const char *tenths = "c\n0.1\n0.3\n";
    ck_assert_str_eq(binary_pair(tenths, options, "FP16", BYTES("\x66\x2E\xCD\x34")),
                     "[['0.1'],['0.3']]");
    ck_assert_str_eq(binary_pair(tenths, options, "BF16", BYTES("\xCD\x3D\x9A\x3E")),
                     "[['0.1'],['0.3']]");
    ck_assert_str_eq(
        binary_pair(tenths, options, "INT64", BYTES("\1\0\0\0\0\0\x20\0\0\0\0\0\0\0\0\x80")),
        "[['9007199254740993'],['-9223372036854775808']]");
}

TEST(cells_follow_the_notation_of_training)
{
    ck_assert_str_eq(
        binary_pair(two_numbers, "{'missing':'0.1'}", "FP32", BYTES("\xCD\xCC\xCC\x3D\0\0\0\x3F")),
        "[[null,0.5]]");
    const char *input = INPUT("in", "BYTES", "[2]", "'data':['1,234','01/02/2024']");
    ck_assert_str_eq(rows_from("n;on\n1,5;13/01/2024\n", NULL, input, (Text){0}),
                     "[[1.234,'2024-02-01']]");
}

#define ONLY(input) "{'inputs':[" input "]}"
#define PAIR INPUT("in", "FP64", "[2]", "'data':[1,2]")

TEST(what_disagrees_is_refused_before_memory_is_taken)
{
    const struct {
        const char *json;
        Text binary;
        ErrorKind kind;
        const char *words;
    } cases[] = {
        {"", {0}, ERR_MALFORMED, "no inputs"},
        {"[[1,2]]", {0}, ERR_MALFORMED, "no inputs"},
        {ONLY(PAIR) "x", {0}, ERR_MALFORMED, "nothing more"},
        {ONLY("{'name':'a','shape':[1],'data':[1]}"), {0}, ERR_MALFORMED, "lacks \"datatype\""},
        {ONLY(INPUT("in", "fp64", "[2]", "'data':[1,2]")), {0}, ERR_MALFORMED, "FP64"},
        {ONLY(INPUT("in", "FP64", "[2]", "'shape':[2]")), {0}, ERR_MALFORMED, "twice"},
        {ONLY(INPUT("in", "FP64", "[-1,2]", "'data':[1,2]")), {0}, ERR_MALFORMED, "whole numbers"},
        {ONLY(INPUT("in", "FP64", "[1,1,2]", "'data':[1,2]")),
         {0},
         ERR_MALFORMED,
         "[rows, features]"},
        {ONLY(INPUT("in", "FP64", "[1000000000,2]", "'data':[1,2]")),
         {0},
         ERR_MALFORMED,
         "has 2 elements"},
        {ONLY(INPUT("in", "FP64", "[4294967296,4294967296]", "'data':[]")),
         {0},
         ERR_MALFORMED,
         "has 0 elements"},
        {ONLY(INPUT("in", "FP64", "[1e300,0]", "'data':[]")), {0}, ERR_MALFORMED, "[rows, 2]"},
        {ONLY(INPUT("in", "FP64", "[1,3]", "'data':[1,2,3]")), {0}, ERR_MALFORMED, "[rows, 2]"},
        {ONLY(INPUT("in", "FP64", "[2,2]", "'data':[[1,2,3],[4]]")),
         {0},
         ERR_MALFORMED,
         "equally long"},
        {ONLY(INPUT("in", "FP64", "[2,2]", "'data':[[1,2],3,4]")),
         {0},
         ERR_MALFORMED,
         "equally long"},
        {ONLY(INPUT("in", "FP64", "[1,2]", "'data':[[1],[2]]")),
         {0},
         ERR_MALFORMED,
         "nested as [2, 1]"},
        {ONLY(INPUT("a", "FP64", "[1]", "'data':[1]") "," PAIR),
         {0},
         ERR_MALFORMED,
         "[1] or [1, 1]"},
        {ONLY(INPUT("a", "FP64", "[2]", "'data':[1,2]")),
         {0},
         ERR_UNKNOWN_COLUMN,
         "\"b\" is absent"},
        {ONLY(INPUT("in", "BYTES", "[2,2]", "'data':['1','2','3','x']")),
         {0},
         ERR_INVALID,
         "row 2: \"x\" in column \"b\""},
        {ONLY(INPUT("in", "INT8", "[2]", SIZE(2))), {0}, ERR_MALFORMED, "Inference-Header"},
        {ONLY(INPUT("in", "INT8", "[2]", SIZE(2))), BYTES("1"), ERR_MALFORMED, "1 bytes left"},
        {ONLY(INPUT("in", "INT8", "[2]", SIZE(-1))), BYTES("12"), ERR_MALFORMED, "of -1"},
        {ONLY(INPUT("in", "INT8", "[2]", SIZE(2))), BYTES("123"), ERR_MALFORMED,
         "belong to no input"},
        {ONLY(INPUT("in", "INT8", "[2]", "'data':[1,2]," SIZE(2))), BYTES("12"), ERR_MALFORMED,
         "both"},
        {ONLY(INPUT("in", "INT16", "[2]", SIZE(2))), BYTES("12"), ERR_MALFORMED, "INT16 elements"},
        {ONLY(INPUT("in", "FP64", "[1152921504606846976,2]", SIZE(0))), BYTES(""), ERR_MALFORMED,
         "FP64 elements"},
        {ONLY(INPUT("in", "BYTES", "[2]", SIZE(8))), BYTES("\0\0\0\0\xFF\xFF\xFF\xFF"),
         ERR_MALFORMED, "BYTES elements"},
        {ONLY(INPUT("in", "BYTES", "[2]", SIZE(9))), BYTES("\0\0\0\0\1\0\0\0\xE9"), ERR_INVALID,
         "UTF-8"},
        {ONLY(INPUT("in", "FP16", "[2]", SIZE(4))), BYTES("\0\0\0\xFC"), ERR_INVALID, "\"-inf\""},
        {ONLY(INPUT("in", "FP64", "[2]", "'parameters':{'shared_memory_region':'r'}")),
         {0},
         ERR_UNKNOWN_PARAMETER,
         "not supported"},
        {ONLY(INPUT("in", "BYTES", "[2]", "'parameters':{'content_type':'base64'}")),
         {0},
         ERR_INVALID,
         "base64"},
        {"{'parameters':{'binary_data_output':1}}", {0}, ERR_MALFORMED, "true or false"},
    };
    budget_set_limit(16 << 20);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Error err;
        const char *rows;
        assert_fails(
            read_case((Case){two_numbers, NULL, cases[i].json, cases[i].binary}, &rows, &err),
            cases[i].kind, cases[i].words);
    }
}

TEST(the_length_of_the_json_must_lie_within_the_body)
{
    static const char *const lengths[] = {"", "0", "3", "-1", "2x", "18446744073709551618"};
    Error err;
    g_auto(Arena) arena = {0};
    InferRequest request;
    for (size_t i = 0; i < G_N_ELEMENTS(lengths); i++)
        assert_fails(infer_request_parse(text_of("{}"), lengths[i], &arena, &request, &err),
                     ERR_MALFORMED, "from 1 to 2 bytes");
}

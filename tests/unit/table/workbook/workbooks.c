/* A workbook must read as the CSV of the same cells does. */
#include "fitd/base/budget.h"
#include "fitd/base/cancellation.h"
#include "support/workbook.h"
#include "unit/table/reading.h"

/* Cells without positions: text, a number, a number in style 1, any type, and none. */
#define T(text) "<c t='inlineStr'><is><t>" text "</t></is></c>"
#define N(number) "<c><v>" #number "</v></c>"
#define S(number) "<c s='1'><v>" #number "</v></c>"
#define AS(type, value) "<c t='" type "'><v>" value "</v></c>"
#define GAP "<c/>"
#define ROW(cells) "<row>" cells "</row>"
#define FORMAT(code)                                                                               \
    "<numFmts><numFmt numFmtId='164' formatCode='" code "'/></numFmts>"                            \
    "<cellStyleXfs><xf numFmtId='14'/></cellStyleXfs>"                                             \
    "<cellXfs><xf numFmtId='0'/><xf numFmtId='164'/></cellXfs>"
#define BUILT_IN(id) "<cellXfs><xf/><xf numFmtId='" #id "'/></cellXfs>"
#define SHEET(name, id) "<sheet name='" name "' r:id='" id "'/>"
#define COLUMN(first, second) ROW(T("a")) ROW(first) ROW(second)
#define TABLE ROW(T("k") T("n")) ROW(T("x") N(2)) ROW(T("y") N(5)) ROW(T("z") N(9))
#define TABLE_CSV "k,n\nx,2\ny,5\nz,9\n"

static Upload upload_zip(GBytes *zip, const char *options)
{
    Upload upload = upload_of("", options);
    upload.body = bytes_text(test_keep(zip, (GDestroyNotify)g_bytes_unref));
    return upload;
}

static Upload upload_sheet(const char *sheet, const char *options)
{
    return upload_zip(workbook_of((WorkbookParts){.sheets = {sheet}}), options);
}

/* The table and its warnings' codes, or else the kind of error, its line and its remedies. */
static const char *outcome_of(Upload upload)
{
    Error err;
    g_autoptr(Table) table = NULL;
    g_auto(Warnings) warnings = {0};
    if (!table_read(&upload, (ColumnUse){0}, &table, &warnings, &err))
        return test_format("%s %zu %s", error_code(err.kind), err.line, err.remedies);
    const char *text = table_text(table);
    for (size_t i = 0; i < warnings.count; i++)
        text = test_format("%s %s", text, warnings.items[i].code);
    return text;
}

static bool try_upload(Upload upload, Error *err)
{
    g_autoptr(Table) table = NULL;
    return table_read(&upload, (ColumnUse){0}, &table, NULL, err);
}

static const struct {
    const char *csv, *sheet, *styles, *options, *strings, *contents;
} twins[] = {
    {TABLE_CSV, .sheet = "<dimension ref='A1:XFD1048576'/>" TABLE},
    {"a\n1.234\n-0.002\n", .sheet = COLUMN(N(1.234), N(-2E-3))},
    {"a\n1.5\n2\n", .sheet = COLUMN(T(" 1.5"), N(2))},
    {"a\n007\n12\n", .sheet = COLUMN(T("007"), N(12))},
    {"a\n12345678901234567891\n1\n", .sheet = COLUMN(N(12345678901234567891), N(1))},
    {"a\nTRUE\nFALSE\n", .sheet = COLUMN(AS("b", "1"), AS("b", "0"))},
    {"a\n3\n4\n", .sheet = COLUMN("<c><f>1+2</f><v>3</v></c>", "<c t='str'><f/><v>4</v></c>")},
    {"a,b\n1,\n", .sheet = ROW(T("a") T("b")) ROW(N(1) "<c t='str'><f>T(1)</f><v/></c>")},
    {"a\n00501\n123456\n", COLUMN(S(501), S(123456)), .styles = FORMAT("00000")},
    {"a\n01-002\n00-000\n", COLUMN(S(1002), S(0)), .styles = FORMAT("00\\-000")},
    {"a\n7%\n12.345%\n", COLUMN(S(7.0000000000000007E-2), S(0.12345)), .styles = BUILT_IN(9)},
    {"a\n5\n6.25\n", COLUMN(S(5), S(6.25)), .styles = FORMAT("[Red]0\" days %\"\\d_m")},
    {"a\n5\n6\n", COLUMN(S(5), S(6)), .styles = FORMAT("General")},
    {"a\n2024-01-31\n2024-02-29 09:30:01\n", COLUMN(S(45322), S(45351.395844907405)),
     .styles = BUILT_IN(14)},
    {"a\n1900-02-28\n1900-03-01\n", COLUMN(S(59), S(61)), .styles = FORMAT("[$-409]MMM\\ YY;@")},
    {"a\n1904-01-01\n2024-01-31\n", COLUMN(S(0), S(43860)), BUILT_IN(22),
     .contents = "<workbookPr date1904='true'/>" SHEET("Data", "s0")},
    {"a\n2024-01-31\n1900-01-05 06:00\n",
     .sheet = COLUMN(AS("d", "2024-01-31"), AS("d", "1900-01-05T06:00:00"))},
    {"a\n13:53\n00:00\n", COLUMN(S(0.57847222222222228), S(0)), .styles = FORMAT("h:mm AM/PM")},
    {"a\n36:00:00\n00:00:30\n", COLUMN(S(1.5), S(3.4722222222222224E-4)), .styles = BUILT_IN(46)},
    {"a\n\"x\ry\"\n_x000D_ 😀_x0000_\n",
     .sheet = COLUMN(T("x_x000D_y"), T("_x005F_x000D_ _xD83D__xDE00__x0000_"))},
    {"a\nbold text\n東京\n", COLUMN(AS("s", "1"), AS("s", "2")),
     .strings = "<si/><si><r><rPr><b/></rPr><t>bold </t></r>\n<r><t>text</t></r></si>"
                "<si><t>東京</t><rPh><t>トウキョウ</t></rPh></si>"},
    {"a\n1\n", .sheet = "<x:row><x:c t='inlineStr'><x:is><x:t>a</x:t></x:is></x:c></x:row>"
                        "<x:row><x:c><x:v>1</x:v></x:c></x:row>"},
    {"a,b\n1,\n\n,2\n",
     .sheet = "<row r='5'><c r='C5' t='str'><v>a</v></c>" T("b") "</row>" //
     ROW("<c r='C6'><v>1</v></c>") "<row r='9'><c r='D9'><v>2</v></c></row>"},
    {"a\n1\n\n2\n", .sheet = COLUMN(N(1), GAP) ROW(N(2))},
    {"a,,b\n1,,2\n", .sheet = ROW(T("a") GAP T("b")) ROW(N(1) GAP N(2))},

    /* Titles, headers and footers: each is refused, and then read with its remedy. */
    {"Sales,,\n,,\na,b,c\n1,2,3\n", .sheet = ROW(T("Sales")) ROW("") ROW(
                                        GAP GAP T("a") T("b") T("c")) ROW(GAP GAP N(1) N(2) N(3))},
    {"Sales,\n" TABLE_CSV, ROW(T("Sales")) TABLE, .options = "{'skip_rows':1}"},
    {TABLE_CSV "Total,16\n", .sheet = TABLE ROW(T("Total") N(16))},
    {TABLE_CSV "Total,16\n", TABLE ROW("") ROW(T("Total") N(16)), .options = "{'skip_footer':1}"},
    {TABLE_CSV "Source: the shop,\n", .sheet = TABLE ROW(T("Source: the shop"))},
    {"7,3\n1,2\n", .sheet = ROW(N(7) N(3)) ROW(N(1) N(2))},
    {"7,3\n1,2\n", ROW(N(7) N(3)) ROW(N(1) N(2)), .options = "{'header':false}"},
    {"a\nkg\n1\n2\n3\n", .sheet = COLUMN(T("kg"), N(1)) ROW(N(2)) ROW(N(3))},
    {"a\nkg\n1\n", COLUMN(T("kg"), N(1)), .options = "{'skip_after_header':1}"},
    {"a\n-200\n1\n", COLUMN(N(-200), N(1)), .options = "{'missing':'-200'}"},
    {"tea,jam\n7\n", ROW(T("tea") T("jam")) ROW(N(7)), .options = "{'format':'baskets'}"},
};

TEST_EACH(a_sheet_reads_as_its_csv_does, G_N_ELEMENTS(twins))
{
    GBytes *zip = workbook_of((WorkbookParts){.sheets = {twins[_i].sheet},
                                              .styles = twins[_i].styles,
                                              .strings = twins[_i].strings,
                                              .contents = twins[_i].contents});
    ck_assert_str_eq(outcome_of(upload_zip(zip, twins[_i].options)),
                     outcome_of(upload_of(twins[_i].csv, twins[_i].options)));
}

TEST(the_decimal_mark_applies_only_to_text)
{
    GBytes *zip = workbook_of((WorkbookParts){
        .sheets = {ROW(T("a") T("b")) ROW(N(1.234) S(0.01234)) ROW(T("1.234") S(0.015))},
        .styles = BUILT_IN(10)});
    ck_assert_str_eq(outcome_of(upload_zip(zip, "{'decimal':','}")),
                     "a:number b:number [[1.234,1.234],[1234,1.5]] unit_sign_dropped");
}

TEST(errors_and_merged_cells_are_missing_and_named)
{
    Error err;
    g_autoptr(Table) table = NULL;
    g_auto(Warnings) warnings = {0};
    Upload upload = upload_sheet(ROW(T("k") T("n")) ROW(T("x") AS("e", "#DIV/0!")) ROW(GAP N(1)) //
                                 ROW(AS("e", "#N/A") N(2)) "<mergeCell ref='A2:A3'/>",
                                 NULL);
    assert_ok(table_read(&upload, (ColumnUse){0}, &table, &warnings, &err));
    ck_assert_str_eq(table_text(table), "k:category n:number [['x',null],[null,1],[null,2]]");
    ck_assert_uint_eq(warnings.count, 2);
    ck_assert(strstr(warnings.items[0].message, "(2)"));
    ck_assert(strstr(warnings.items[0].message, "B2, with #DIV/0!"));
    ck_assert(strstr(warnings.items[1].message, "A2:A3"));
}

TEST(a_formula_needs_its_result_unless_its_column_is_unused)
{
    Error err;
    g_autoptr(Table) table = NULL;
    Upload upload = upload_sheet(ROW(T("k") T("n")) ROW(T("x") "<c><f>1+1</f><v/></c>"), NULL);
    assert_fails(try_upload(upload, &err), ERR_INVALID, "sheet \"Data\", cell B2: the formula");
    assert_ok(
        table_read(&upload, (ColumnUse){.except = {(const char *[]){"n"}, 1}}, &table, NULL, &err));
    ck_assert_str_eq(rows_text(table), "[['x',null]]");

    GBytes *zip = workbook_of(
        (WorkbookParts){.sheets = {COLUMN("<c><f>1+1</f><v>0</v></c>", N(1))},
                        .contents = SHEET("Data", "s0") "<calcPr fullCalcOnLoad='1'/>"});
    ck_assert_str_eq(outcome_of(upload_zip(zip, NULL)), "a:number [[0],[1]] formulas_zero");
}

static Upload upload_four_sheets(const char *options)
{
    WorkbookParts parts = {.sheets = {COLUMN(N(1), N(2)), COLUMN(T("Read me"), T("first")), TABLE},
                           .contents = SHEET("Plot", "chart") "<sheet name='Old' r:id='s0' "
                                                              "state='hidden'/>" //
                           SHEET("Cover", "s1") SHEET("März", "s2")};
    return upload_zip(workbook_of(parts), options);
}

TEST(the_first_visible_table_is_read_unless_a_sheet_is_named)
{
    Error err;
    g_autoptr(Table) table = NULL;
    g_auto(Warnings) warnings = {0};
    Upload upload = upload_four_sheets(NULL);
    assert_ok(table_read(&upload, (ColumnUse){0}, &table, &warnings, &err));
    ck_assert_str_eq(rows_text(table), "[['x',2],['y',5],['z',9]]");
    ck_assert(
        strstr(warnings.items[0].message, "\"März\" was read; the workbook also has Old, Cover"));
    ck_assert(strstr(warnings.items[0].remedies, "{\"sheet\":\"Old\"}"));
    ck_assert_str_eq(outcome_of(upload_four_sheets("{'sheet':'old'}")), "a:number [[1],[2]]");
    assert_fails(try_upload(upload_four_sheets("{'sheet':'Plot'}"), &err), ERR_INVALID, "chart");
    assert_fails(try_upload(upload_four_sheets("{'sheet':'May'}"), &err), ERR_INVALID,
                 "Old, Cover, März");
    assert_fails(try_upload(upload_of(TABLE_CSV, "{'sheet':'May'}"), &err), ERR_INVALID, "xlsx");
}

TEST(a_model_keeps_each_rows_place_and_may_skip_bad_ones)
{
    Error err;
    const Schema *schema = schema_from("n\n1\n2\n", NULL);
    g_autoptr(Table) table = NULL, kept = NULL;
    g_auto(RowFaults) faults = {0};
    Upload upload = upload_sheet(
        ROW(T("id") T("n")) ROW(N(7) N(1.5)) ROW("") ROW(N(8) T("oops")) ROW(N(9) N(4)), NULL);
    upload.faults = &faults;
    assert_fails(table_read_as(&upload, schema, (Names){0}, &table, NULL, &err), ERR_INVALID,
                 "sheet \"Data\", cell B4: \"oops\"");
    faults.skips = true;
    assert_ok(table_read_as(&upload, schema, (Names){0}, &table, NULL, &err));
    ck_assert_str_eq(rows_text(table), "[[1.5],[null],[4]]");
    ck_assert(strstr(row_faults_cause(&faults, 2), "cell B4"));
    assert_ok(table_read_kept(&upload, schema, (Names){(const char *[]){"id"}, 1}, 3, &kept, &err));
    ck_assert_str_eq(rows_text(kept), "[['7'],[null],['8'],['9']]");
}

TEST(a_far_cell_costs_little)
{
    Error err;
    g_autoptr(Table) table = NULL;
    const char *far = "<row><c r='XFD1048576'><v>1</v></c></row>";
    Upload upload = upload_sheet(test_format(TABLE "%s", far), "{'skip_footer':1}");
    ck_assert_str_eq(outcome_of(upload), outcome_of(upload_of(TABLE_CSV, NULL)));
    upload.options = NULL;
    assert_fails(
        table_read_as(&upload, schema_from(TABLE_CSV, NULL), (Names){0}, &table, NULL, &err),
        ERR_TOO_LARGE, "cell XFD1048576");
    const char *rows = TABLE;
    for (int i = 0; i < 100; i++)
        rows = test_format("%s%s", rows, ROW(T("x") N(1)));
    assert_fails(try_upload(upload_sheet(test_format("%s%s", rows, far), NULL), &err),
                 ERR_TOO_LARGE, "cell XFD1048576");
}

static const char *repeated(const char *text, size_t count)
{
    GString *all = g_string_new(NULL);
    for (size_t i = 0; i < count; i++)
        g_string_append(all, text);
    return test_keep(g_string_free(all, FALSE), g_free);
}

static const struct {
    const char *sheet, *words;
} damaged[] = {
    {"<row>", "not valid XML"},
    {ROW(AS("s", "0")), "cell A1: the workbook is damaged"},
    {ROW("<c r='XFE1'/>"), "outside"},
    {"<row r='1048577'><c/></row>", "outside"},
    {ROW("<c r='B1'><v>1</v></c><c r='A1'><v>1</v></c>"), "out of order"},
};

TEST_EACH(a_damaged_sheet_is_refused, G_N_ELEMENTS(damaged))
{
    Error err;
    assert_fails(try_upload(upload_sheet(damaged[_i].sheet, NULL), &err), ERR_MALFORMED,
                 damaged[_i].words);
}

/* Changes the size that the archive gives for the first sheet, in its directory and its header. */
static Upload with_stated_size(Upload upload, uint32_t size)
{
    enum { SIZE_BEFORE_LOCAL_NAME = 8, SIZE_BEFORE_LISTED_NAME = 22 };
    const char *name = "xl/sheets/0.xml", *end = upload.body.bytes + upload.body.length;
    char *local = memmem(upload.body.bytes, upload.body.length, name, strlen(name));
    char *listed = memmem(local + 1, (size_t)(end - local - 1), name, strlen(name));
    size = GUINT32_TO_LE(size);
    memcpy(local - SIZE_BEFORE_LOCAL_NAME, &size, sizeof size);
    memcpy(listed - SIZE_BEFORE_LISTED_NAME, &size, sizeof size);
    return upload;
}

TEST(expansion_is_limited)
{
    Error err;
    assert_fails(try_upload(with_stated_size(upload_sheet(TABLE, NULL), 1 << 30), &err),
                 ERR_TOO_LARGE, "expands over 100 times");
    assert_fails(try_upload(with_stated_size(upload_sheet(TABLE, NULL), 10), &err), ERR_MALFORMED,
                 "damaged");
    WorkbookParts echoes = {.sheets = {repeated(ROW(AS("s", "0")), 1000)},
                            .strings = test_format("<si><t>%s</t></si>", repeated("x", 100000))};
    assert_fails(try_upload(upload_zip(workbook_of(echoes), NULL), &err), ERR_TOO_LARGE, "expands");
    WorkbookParts entities = {.sheets = {ROW(T("&a;"))},
                              .prolog = "<!DOCTYPE worksheet [<!ENTITY a 'b'>]>"};
    assert_fails(try_upload(upload_zip(workbook_of(entities), NULL), &err), ERR_MALFORMED,
                 "document type");
    assert_fails(try_upload(upload_sheet(repeated("<a>", 100), NULL), &err), ERR_MALFORMED,
                 "nested");
    const char *letters = repeated("abcdefgh", 150000);
    assert_fails(try_upload(upload_sheet(test_format("<a b='%s'/>", letters), NULL), &err),
                 ERR_MALFORMED, "tag of over");
    assert_fails(try_upload(upload_sheet(test_format(ROW(T("%s")), letters), NULL), &err),
                 ERR_TOO_LARGE, "cell A1");
}

TEST(reading_keeps_to_the_budget_and_can_be_cancelled)
{
    Error err;
    Upload upload = upload_sheet(repeated(ROW(N(1) N(2)), 20000), "{'header':false}");
    size_t limit = budget_limit(), used = budget_used();
    budget_set_limit(used + (400 << 10));
    assert_fails(try_upload(upload, &err), ERR_MEMORY, "memory");
    budget_set_limit(limit);
    ck_assert_uint_eq(budget_used(), used);
    atomic_bool cancelled = true;
    cancellation_watch(&cancelled);
    bool read = try_upload(upload, &err);
    cancellation_watch(NULL);
    ck_assert(!read && err.kind == ERR_CANCELLED);
}

TEST(other_spreadsheets_are_refused_by_name)
{
    Error err;
    const char *archives[][2] = {
        {"xl/workbook.bin", "xlsb"}, {"content.xml", "ods"}, {"sales.csv", "unpack"}};
    for (size_t i = 0; i < G_N_ELEMENTS(archives); i++)
        assert_fails(try_upload(upload_zip(zip_of(&(ZipFile){archives[i][0], "x"}, 1), NULL), &err),
                     ERR_MEDIA_TYPE, archives[i][1]);
    static const char locked[] =
        "\xD0\xCF\x11\xE0....E\0n\0c\0r\0y\0p\0t\0e\0d\0P\0a\0c\0k\0a\0g\0e";
    assert_fails(try_upload((Upload){.body = {locked, sizeof locked}}, &err), ERR_MEDIA_TYPE,
                 "password");
    assert_fails(try_upload((Upload){.body = {locked, 8}}, &err), ERR_MEDIA_TYPE, "an xls");
    Upload cut = upload_sheet(TABLE, NULL);
    cut.body.length /= 2;
    assert_fails(try_upload(cut, &err), ERR_MALFORMED, "cut short");
}

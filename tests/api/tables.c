/* One table, saved in many ways, at upload, in training and at prediction. */
#include "support/daemon.h"
#include "support/samples.h"

enum { ROWS = 30 };

/* How a table is saved. What is left out is as in the clean file. */
typedef struct {
    const char *above, *header, *below; /* whole lines */
    const char *row;                    /* {c}ity, {d}ate, {a}rea and {p}rice */
    const char *date;                   /* for g_date_time_format */
    const char *point, *thousands, *minus;
    const char *zurich, *zurich_at_times;
    const char *charset;
    int blank_rows; /* after each row; each has a prediction of its own */
    bool gzip;
    const char *http_header;
    const char *refusal, *options; /* what it gets without options, and those that settle it */
} FileFormat;

#define SEMICOLONS .header = "city;day;area;price\n", .row = "{c};{d};{a};{p}\n"

static const FileFormat clean;
static const FileFormat european = {SEMICOLONS, .point = ",", .thousands = ".", .date = "%d/%m/%Y"};

static const FileFormat forms[] = {
    {SEMICOLONS},
    {SEMICOLONS, .above = "\uFEFFsep=;\r\n", .point = ",", .date = "%d.%m.%Y"},
    {SEMICOLONS, .point = ",", .thousands = "\u202F", .minus = "\u2212", .date = "%d/%m/%Y"},
    {SEMICOLONS, .point = ",", .thousands = ".", .options = "decimal=,"},
    {.header = "city\tday\tarea\tprice\r", .row = "{c}\t{d}\t{a}\t{p}\r", .date = "%m/%d/%Y"},
    {.header = " city ,\u00A0day,area\u3000,price,\r\n",
     .row = " {c}\u00A0,\u3000{d}, {a} ,{p},\n"},
    {.row = "\"{c}\",\"{d}\",\"{a}\",\"${p}\"\r\n", .thousands = ",", .date = "%B %-d, %Y"},
    {.row = "{c},{d},{a}e0,{p}\n\n,,,\n", .blank_rows = 2, .date = "%d-%b-%Y 12:00 AM"},
    {.date = "%FT00:00+00:00", .zurich = "Zu\u0308rich"},
    {.zurich_at_times = "ZÜRICH"},
    {.gzip = true, .http_header = "Content-Encoding: gzip"},
    {.charset = "latin1", .refusal = "charset=latin1", .options = "charset=latin1"},
    {.charset = "gbk",
     .date = "%Y年%m月%d日",
     .http_header = "Content-Type: text/csv; charset=gbk"},
    {.charset = "utf-16", .refusal = "charset=utf-16", .options = "charset=utf-16"},
    {.above = "Sales,,,\n\n", .refusal = "skip_rows=2", .options = "skip_rows=2"},
    {.header = "city,day,area,price\n,,m2,EUR\n",
     .refusal = "skip_after_header=1",
     .options = "skip_after_header=1"},
    {.below = "Total,,1,2\n", .refusal = "skip_footer=1", .options = "skip_footer=1"},
    {.below = "Source: the land registry\n",
     .refusal = "skip_footer=1",
     .options = "skip_footer=1"},
    {.header = "", .row = "{\"city\":\"{c}\",\"day\":\"{d}\",\"area\":{a},\"price\":\"{p}\"}\n"},
};

static const char *either(const char *given, const char *usual)
{
    return given ? given : usual;
}

static const char *spell_number(const FileFormat *form, int thousandths)
{
    int whole = abs(thousandths) / 1000;
    const char *digits = whole >= 1000 ? test_format("%d%s%03d", whole / 1000,
                                                     either(form->thousands, ""), whole % 1000)
                                       : test_format("%d", whole);
    return test_format("%s%s%s%03d", thousandths < 0 ? either(form->minus, "-") : "", digits,
                       either(form->point, "."), abs(thousandths) % 1000);
}

static void append_row(GString *text, const FileFormat *form, int r)
{
    const char *cities[] = {either(form->zurich, "Zürich"), "Oslo", "New York"};
    g_autoptr(GDateTime) day = g_date_time_new_utc(2024, 1 + r * 5 % 12, 2 + r * 7 % 27, 0, 0, 0);
    g_autofree char *date = g_date_time_format(day, either(form->date, "%F"));
    g_autoptr(GString) row = g_string_new(either(form->row, "{c},{d},{a},{p}\n"));
    g_string_replace(row, "{c}", r % 9 ? cities[r % 3] : either(form->zurich_at_times, cities[0]),
                     1);
    g_string_replace(row, "{d}", date, 1);
    g_string_replace(row, "{a}", spell_number(form, 1234 + r * r * 7919 % 2000000), 1);
    g_string_replace(row, "{p}", spell_number(form, r * 104729 % 1500000 - 200000), 1);
    g_string_append(text, row->str);
}

static Text saved(const FileFormat *form)
{
    g_autoptr(GString) text = g_string_new(form->above);
    g_string_append(text, either(form->header, "city,day,area,price\n"));
    for (int r = 0; r < ROWS; r++)
        append_row(text, form, r);
    g_string_append(text, either(form->below, ""));
    Text body;
    body.bytes = test_keep(
        g_convert(text->str, -1, either(form->charset, "utf-8"), "utf-8", NULL, &body.length, NULL),
        g_free);
    return form->gzip ? gzipped(body) : body;
}

/* `path` ends in ? or &. */
static const cJSON *send_form(Daemon *daemon, const char *method, const char *path,
                              const FileFormat *form, int status)
{
    Text body = saved(form);
    Request request = {method, path, body.bytes, body.length, .headers = {form->http_header}};
    if (form->refusal) {
        const Reply *refused = api_request(daemon, &request);
        ck_assert_int_eq(refused->status / 100, 4);
        assert_error(refused->json, form->refusal);
    }
    request.path = test_format("%s%s", path, either(form->options, ""));
    return expect_status(api_request(daemon, &request), status);
}

static const char *uploaded_rows(Daemon *daemon, const char *name, const FileFormat *form)
{
    send_form(daemon, "PUT", test_format("/v1/datasets/%s?", name), form, 201);
    return printed_at(api_get(daemon, test_format("/v1/datasets/%s/rows", name), 200), "rows");
}

static void train(Daemon *daemon, const char *model, const FileFormat *form)
{
    const char *request =
        "algorithm=linear_regression&alpha=1&target=price&validation=none&wait=30";
    send_form(daemon, "POST", test_format("/v1/models/%s/train?%s&", model, request), form, 201);
}

static const char *predictions(Daemon *daemon, const char *model, const FileFormat *form)
{
    const char *path = test_format("/v1/models/%s/predict?", model);
    const cJSON *reply = send_form(daemon, "POST", path, form, 200);
    int step = 1 + form->blank_rows;
    ck_assert_int_eq(cJSON_GetArraySize(cJSON_GetObjectItem(reply, "predictions")),
                     (ROWS - 1) * step + 1);
    const char *list = "";
    for (int r = 0; r < ROWS; r++)
        list =
            test_format("%s%s ", list, printed_at(reply, test_format("predictions.%d", r * step)));
    return list;
}

TEST_EACH(every_form_gives_the_same_rows_model_and_predictions, G_N_ELEMENTS(forms))
{
    Daemon *daemon = daemon_start(NULL);
    const FileFormat *form = &forms[_i];
    ck_assert_str_eq(uploaded_rows(daemon, "saved", form), uploaded_rows(daemon, "clean", &clean));
    train(daemon, "clean", &clean);
    train(daemon, "saved", form);
    const char *expected = predictions(daemon, "clean", &clean);
    ck_assert_str_eq(predictions(daemon, "saved", &clean), expected);
    ck_assert_str_eq(predictions(daemon, "saved", form), expected);
    ck_assert_str_eq(predictions(daemon, "clean", form), expected);
}

TEST(a_model_reads_a_doubtful_row_as_it_read_its_training_data)
{
    Daemon *daemon = daemon_start(NULL);
    train(daemon, "m", &european);
    daemon_restart(daemon);
    const char *path = "/v1/models/m/predict";
    const char *expected =
        printed_at(api_post(daemon, path, "{'city':'Oslo','day':'2024-02-01','area':1234}", 200),
                   "predictions");
    const char *rows[] = {"AREA;Day;city\n1.234;01/02/2024;oslo",
                          "[['Oslo','01/02/2024','1.234,0']]"};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        ck_assert_str_eq(printed_at(api_post(daemon, path, rows[i], 200), "predictions"), expected);
    assert_error(api_post(daemon, path, "city,day,area\nOslo,2024-02-01,1.234\n", 422), "decimal=");
}

TEST(time_zones_and_accountants_signs_are_read)
{
    Daemon *daemon = daemon_start(NULL);
    api_put(daemon, "/v1/datasets/d",
            "t,n\n2024-03-01T00:30+01:00,(5.5)\n2024-02-29 18:30 -0500,5.5-\n"
            "2024-02-29 23:30,\uFF0D\uFF15.5\n",
            201);
    const cJSON *page = api_get(daemon, "/v1/datasets/d/rows", 200);
    ck_assert_str_eq(printed_at(page, "rows"),
                     "[['2024-03-01T00:30:00+01:00',-5.5],['2024-02-29T18:30:00-05:00',-5.5],"
                     "['2024-02-29T23:30:00Z',-5.5]]");
    assert_near(number_at(api_get(daemon, "/v1/datasets/d", 200), "columns.0.distinct"), 1, 0);
}

static const struct {
    const char *body, *http_header;
    int status;
    const char *words;
} refusals[] = {
    {"PK\x03\x04\x14", NULL, 400, "xlsx"},
    {"--x\r\n\r\na\n1\n--x--", "Content-Type: multipart/form-data; boundary=x", 415,
     "--data-binary"},
    {"a,b1,23,4", NULL, 422, "--data-binary"},
    {"[{\"a\":\"\xFF\"}]", NULL, 422, "UTF-8"},
    {"[{\"a\":\"\\u0000\"}]", NULL, 400, "u0000"},
    {"[{\"a\":1,\"a\":2}]", NULL, 422, "duplicate"},
    {"[{\"a\":1e999}]", NULL, 400, "number"},
    {"[{\"a\":1}] x", NULL, 400, "malformed"},
};

TEST(what_is_no_table_is_refused_by_every_call)
{
    Daemon *daemon = daemon_start(NULL);
    const char *training = "/v1/models/m/train?algorithm=pca&wait=30";
    api_post(daemon, training, "a\n1\n2\n4\n", 201);
    const char *calls[][2] = {
        {"PUT", "/v1/datasets/d"}, {"POST", training}, {"POST", "/v1/models/m/transform"}};
    for (size_t i = 0; i < G_N_ELEMENTS(refusals); i++) {
        for (size_t c = 0; c < G_N_ELEMENTS(calls); c++) {
            const Reply *reply =
                api_send(daemon, calls[c][0], calls[c][1], .body = refusals[i].body,
                         .headers = {refusals[i].http_header});
            assert_error(expect_status(reply, refusals[i].status), refusals[i].words);
        }
    }
}

/* The body is large enough to be mapped from a file, and is read twice. */
TEST(a_stray_word_after_a_million_rows_is_named)
{
    Daemon *daemon = daemon_start(NULL);
    g_autoptr(GString) csv = g_string_new("n\n");
    for (int r = 0; r < 1000000; r++)
        g_string_append(csv, "12.5\n");
    g_string_append(csv, "oops\n1\n");
    const cJSON *refusal = api_put(daemon, "/v1/datasets/d", csv->str, 422);
    assert_error(refusal, "missing=n:oops");
    assert_near(number_at(refusal, "line"), 1000002, 0);
}

/* The categories that a model knows; rows that a data set stores as values; any refusal. */
static const char *const respellings[][3] = {
    {"1.10|1.2|2.0|beta", "1.2|2.0|1.10"},
    {"1,50|2|NA|beta", "NA|1,50|2"},
    {"007|7|8", "7|8"},
    {"31/01/2024|01/02/2024|never", "01/02/2024|31/01/2024"},
    {"1.1|1.10|1.2|2", "1.2|2"},
    {"1.1|1.10|1.2", "1.2|1.10", "types=v:category"},
    {"007|7|1.5", "007|1.5", "types=v:category"},
};

/* Each cell is also its own label. */
static const char *labelled_cells(const char *cells)
{
    g_auto(GStrv) list = g_strsplit(cells, "|", 0);
    const char *csv = "v;label\n";
    for (char **cell = list; *cell; cell++)
        csv = test_format("%s%s;%s\n", csv, *cell, *cell);
    return csv;
}

TEST(a_stored_value_finds_its_category_however_that_is_spelt)
{
    Daemon *daemon = daemon_start(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(respellings); i++) {
        const char *rows = labelled_cells(respellings[i][1]), *refusal = respellings[i][2];
        api_post(daemon,
                 "/v1/models/m/train?algorithm=decision_tree&target=label&validation=none&wait=30&"
                 "types=v:category,label:category",
                 labelled_cells(respellings[i][0]), 201);
        const cJSON *stored = api_put(daemon, "/v1/datasets/d", rows, i == 0 ? 201 : 200);
        ck_assert_str_ne(string_at(stored, "columns.0.type"), "category");
        const cJSON *reply =
            api_post(daemon, "/v1/models/m/predict?dataset=d", "", refusal ? 422 : 200);
        if (refusal) {
            assert_error(reply, refusal);
            continue;
        }
        ck_assert_str_eq(printed_at(reply, ""),
                         printed_at(api_post(daemon, "/v1/models/m/predict", rows, 200), ""));
        reply = api_post(daemon, "/v1/models/m/evaluate?dataset=d", "", 200);
        assert_near(number_at(reply, "metrics.accuracy"), 1, 0);
    }
}

TEST(a_column_keeps_its_currency)
{
    Daemon *daemon = daemon_start(NULL);
    api_put(daemon, "/v1/datasets/d", "z,y\n$10,1\n$20,2\n$30,3\n", 201);
    api_post(daemon, "/v1/models/m/train?algorithm=linear_regression&dataset=d&target=y&wait=60",
             "", 201);
    daemon_restart(daemon);
    const cJSON *reply = api_post(daemon, "/v1/models/m/predict", "[['$20'],[20]]", 200);
    assert_near(number_at(reply, "predictions.0"), 2, 1e-12);
    assert_near(number_at(reply, "predictions.1"), 2, 1e-12);
    assert_error(api_post(daemon, "/v1/models/m/predict", "{'z':'€20'}", 422), "currency");
    assert_error(api_post(daemon, "/v1/datasets/d/rows", "z,y\n€50,5\n", 422), "currency");
}

#define COMMON_CHARSETS "windows-1252 utf-16 gbk cp932 "

static const struct {
    const char *charset, *cell, *offered;
} encodings[] = {
    {"windows-1252", "café", COMMON_CHARSETS},
    {"utf-16", "café", "utf-16 windows-1252 gbk cp932 "},
    {"gbk", "北京", COMMON_CHARSETS},
    {"cp932", "東京", COMMON_CHARSETS},
    {"utf-16le", "café", "utf-16le utf-16be "},
    {"utf-16be", "café", "utf-16be utf-16le "},
};

TEST_EACH(a_file_that_is_not_utf8_is_offered_a_fixed_list_of_charsets, G_N_ELEMENTS(encodings))
{
    Daemon *daemon = daemon_start(NULL);
    const char *charset = encodings[_i].charset, *cell = encodings[_i].cell, *offered = "";
    Request request = {.method = "PUT", .path = "/v1/datasets/d"};
    request.body = test_keep(g_convert(test_format("a,b\n%s,1\n", cell), -1, charset, "utf-8", NULL,
                                       &request.length, NULL),
                             g_free);
    const cJSON *refusal = expect_status(api_request(daemon, &request), 422), *remedy;
    cJSON_ArrayForEach (remedy, json_at(refusal, "remedies"))
        offered = test_format("%s%s ", offered, string_at(remedy, "options.charset"));
    ck_assert_str_eq(offered, encodings[_i].offered);

    request.path = test_format("/v1/datasets/d?charset=%s", charset);
    expect_status(api_request(daemon, &request), 201);
    ck_assert_str_eq(string_at(api_get(daemon, "/v1/datasets/d/rows", 200), "rows.0.0"), cell);
}

/* The columns are named as keys of a training request are. */
static const char *const frames[] = {
    "{\"data\":{\"0\":1,\"1\":2,\"2\":4},\"target\":{\"0\":3,\"1\":5,\"2\":9},\"y\":{\"0\":2,\"1\":"
    "4,\"2\":8}}",
    "{\"columns\":[\"data\",\"y\"],\"index\":[0,1,2],\"data\":[[1,2],[2,4],[4,8]]}",
    "{\"dataframe_split\":{\"columns\":[\"data\",\"y\"],\"data\":[[1,2],[2,4],[4,8]]},\"params\":{}"
    "}",
    "{\"instances\":[{\"data\":1,\"y\":2},{\"data\":2,\"y\":4},{\"data\":4,\"y\":8}]}",
};

TEST(a_frame_from_pandas_or_mlflow_is_trained_on_and_served)
{
    Daemon *daemon = daemon_start(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(frames); i++) {
        api_post(
            daemon,
            test_format(
                "/v1/models/m%zu/"
                "train?algorithm=linear_regression&target=y&features=data&validation=none&wait=30",
                i),
            frames[i], 201);
        const cJSON *reply =
            api_post(daemon, test_format("/v1/models/m%zu/predict", i), frames[i], 200);
        assert_near(number_at(reply, "predictions.2"), 8, 1e-9);
    }
}

/* Plays a front end: sends an awkward file, and follows each remedy that comes back. */
#include "support/daemon.h"

/* A body; the code of its refusal or warning; the options of each remedy; any options sent. */
typedef const char *const Awkward[4];
enum { BODY, CODE, OFFERED, SENT };

#define FIVE "1,2\n3,5\n8,13\n21,34\n55,89\n"
#define HOSTILE "<img src=x onerror=alert(1)>, 价格: 1"

static Awkward uploads[] = {
    {"a,b", "invalid", "{'header':false}"},
    {FIVE, "ambiguous", "{'header':false}{'header':true}"},
    {"0,1\n5,7\n3,2\n", "header_assumed", "{'header':true}{'header':false}"},
    {"1,1\n5,7\n3,2\n", "invalid", "{'header':false}"},
    {"Sales\n\na,b\n" FIVE, "ambiguous", "{'skip_rows':2}"},
    {"Sales,,\na,b,c\n1,2,3\n4,5,6\n", "ambiguous", "{'skip_rows':1}"},
    {"Sales,,\na,b,c\nx,y,z\n1,2,3\n", "ambiguous", "{'skip_rows':1}{'skip_rows':0}"},
    {"Sales\nby town\na,b\n" FIVE, "malformed", "{'skip_rows':2}", "{'skip_rows':1}"},
    {"销量，按城市\na,b\n" FIVE, "ambiguous", "{'skip_rows':1}"},
    {"甲，乙\n1，2\n3，4\n", "ambiguous", "{'delimiter':'tab'}"},
    {"```csv\na,b\n" FIVE "```\n", "malformed", "{'skip_rows':1,'skip_footer':1}"},
    {"```csv\na,b\n1,x\n2,y```\n", "malformed", "{'skip_rows':1,'skip_footer':0}"},
    {"```json\n[[1]]\n```\n", "malformed", ""},
    {"// sales\na,b\n" FIVE, "malformed", "{'skip_rows':1}"},
    {"a,b\nkg,2\n" FIVE, "invalid", "{'missing':['a:kg']}{'types':{'a':'category'}}"},
    {"a,b\nmass,x\nkg,\n" FIVE, "invalid",
     "{'skip_after_header':2}{'missing':['a:kg']}{'types':{'a':'category'}}",
     "{'skip_after_header':1}"},
    {"a,b\n" FIVE FIVE "176,286\n", "ambiguous", "{'skip_footer':1}{'skip_footer':0}"},
    {"k,b\nx,2\ny,5\nz,9\nTotal,16\nend\n", "ambiguous", "{'skip_footer':2}", "{'skip_footer':1}"},
    {"k,b\nx,2\ny,5\nz,9\nTotal,1\n", "footer_kept", "{'skip_footer':0}{'skip_footer':1}"},
    {"a,b\n" FIVE "\nSource: us\n\nPrinted today\n", "malformed", "{'skip_footer':2}"},
    {"a,b\n" FIVE "7\n" FIVE, "malformed", "{'short_lines':'fill'}"},
    {"a,b\n" FIVE "Source: us, them, 2024\n", "malformed", "{'skip_footer':1}"},
    {"name,town\nann,Oslo\nbob,Bonn\nann,Bonn\ncy,Paris, Texas\n", "malformed",
     "{'format':'baskets'}"},
    {"a,b\n" FIVE "Subtotal\n4,7\n", "malformed", ""},
    {"a,b\n" FIVE "Total,143\n4,7\n", "invalid",
     "{'missing':['a:Total']}{'types':{'a':'category'}}"},
    {"a,b\n" FIVE "Total\nMean,28.6\n,\n", "malformed", "{'skip_footer':2}"},
    {"a,b\n" FIVE "Part two\n\"x\" y,1\n4,7\n", "malformed", ""},
    {"a,b,c\n1,2,3\n4,5,6\n7,8,9\n1,2,3\n4,5\n6,7\n", "malformed", "{'short_lines':'fill'}"},
    {"a,b,c\n1,2,3\n4,5,6\n7,8", "malformed", "{'skip_footer':1}{'short_lines':'fill'}"},
    {"a,b,c\n1,2,3\n4,5\n6,7\n8\n", "short_lines_filled", "{'short_lines':'fill'}"},
    {"id,q,r\n,Response,Response\n1,a,b\n2,b,b\n", "ambiguous",
     "{'skip_after_header':1}{'skip_after_header':0}"},
    {"a,a\n" FIVE, "invalid", "{'header':false,'skip_rows':1}"},
    {"{\"a\":{\"p\":1},\"b\":{\"p\":2}}", "index_dropped",
     "{'orient':'columns'}{'orient':'index'}"},
    {"tea,jam\nmilk\ntea,milk,eggs\n", "malformed", "{'format':'baskets'}"},
    {"1,2,3\n4\n2,5\n1,3,4,5\n2\n", "malformed", "{'format':'baskets'}"},
    {"tea\nmilk,jam\ntea,milk,eggs\njam\ntea,jam\n", "ambiguous", "{'format':'baskets'}"},
    {"0 1 2 3\n30 31\n38 39 47\n", "ambiguous", "{'format':'baskets'}{'delimiter':'tab'}"},
    {"  x    y\n1.5 20.5\n  3    4\n", "ambiguous",
     "{'delimiter':'space'}{'format':'baskets'}{'delimiter':'tab'}"},
    {"name age\nann 31\nbob 4\n", "one_column_assumed",
     "{'header':true}{'header':false}{'delimiter':'space'}{'format':'baskets'}"},
    {"a,b\nNA,1\nx,NA\n", "gap_marker_kept", "{'missing':['a:NA']}{'types':{'a':'category'}}"},
    {"a\n20240105\n20240201\n20240309\n", "numbers_as_dates",
     "{'types':{'a':'date'}}{'types':{'a':'number'}}"},
    {"a\n3\n-999\n5\n8\n", "sentinel_kept", "{'missing':['a:-999']}{'types':{'a':'number'}}"},
    {"a\n2024-01\n", "months_kept", "{'types':{'a':'category'}}{'types':{'a':'date'}}"},
    {"a\n2024-01-05\n2024-02\n2024-03-09\n", "months_as_dates", "{'types':{'a':'category'}}"},
    {"k,b\nx,2\ny,5\nSubtotal,7\nz,1\nz,2\nz,4\nz,1\nz,2\nz,4\n", "subtotals_kept",
     "{'skip_footer':0}"},
    {"price\n1,5\n2,25\n", "malformed", "{'delimiter':'tab'}"},
    {"a,b\n\"x,1\ny,2\n", "malformed", "{'quotes':false}"},
    {"a,b\n\"x\" y,1\ny,2\n", "malformed", "{'quotes':false}"},
    {"a\tb\n1\t\"x\n2\ty\"\n3\tz\n", "ambiguous", "{'quotes':false}{'quotes':true}"},
    {"a,b\n" FIVE FIVE "-,1\n\"n,a\",?\n", "invalid",
     "{'missing':['a:-','a:n,a']}{'types':{'a':'category'}}"},
    {"[{\"a\":1},{\"a\":2},{\"a\":\"x\"},{\"a\":\"y\"}]", "invalid",
     "{'missing':['a:x']}{'types':{'a':'category'}}", "{'missing':['y']}"},
    {"a\n1\n2\n3\nNA\n-\nnone\n-\n", "mixed_column",
     "{'types':{'a':'category'}}{'missing':['a:-','a:none']}"},
    {"\"" HOSTILE "\",b\n007,1\n012,2\n", "codes_kept",
     "{'types':{'" HOSTILE "':'category'}}{'types':{'" HOSTILE "':'number'}}",
     "{'types':{'b':'text'}}"},
    {"a\n\"1,234\"\n", "ambiguous", "{'decimal':'.'}{'decimal':','}{'types':{'a':'category'}}"},
    {"a\n1.5\n", "ambiguous", "{'decimal':'.'}{'types':{'a':'category'}}", "{'decimal':','}"},
    {"a;b\n1.5;1\n2,5;1\n", "ambiguous", "{'types':{'a':'category'}}"},
    {"a;b\n1,5;1\n", "decimal_comma", "{'decimal':','}{'types':{'a':'category'}}"},
    {"a;b\n1,5;1.5\n", "decimal_comma", "{'types':{'a':'category'}}"},
    {"a\n\"1,234,567\"\n", "thousands_separators", "{'decimal':'.'}{'types':{'a':'category'}}"},
    {"a\n5%\n", "unit_sign_dropped", "{'types':{'a':'category'}}"},
    {"a\n$5\n€6\n", "invalid", "{'types':{'a':'category'}}"},
    {"a\n01/02/2024\n", "ambiguous",
     "{'date_order':'dmy'}{'date_order':'mdy'}{'types':{'a':'category'}}"},
    {"a,b\n01/02/2024,31/01/2024\n", "ambiguous", "{'date_order':'dmy'}{'types':{'a':'category'}}"},
    {"a\n31/01/2024\n01/31/2024\n", "ambiguous", "{'types':{'a':'category'}}"},
    {"a\n01.02.2024\n", "date_order_assumed", "{'date_order':'dmy'}{'date_order':'mdy'}"},
    {"born\n31/01/24\n", "short_years", "{'two_digit_year_max':2099}{'types':{'born':'category'}}"},
    {"a\n1 kg\n2 kg\nnil\n", "units_in_cells", "{'types':{'a':'category'}}{'missing':['a:nil']}"},
    {"a\n1 kg\n2 kg\n", "unit_dropped", "{'types':{'a':'number'}}{'types':{'a':'category'}}"},
    {"a\n9:30\n13:53\n", "times_of_day", "{'types':{'a':'number'}}{'types':{'a':'category'}}"},
    {"n,a\n1,x|y\n2,y|z\n", "tags_split",
     "{'types':{'a':'tags'}}{'types':{'a':'category'}}{'types':{'a':'text'}}"},
    {"date\n45000\n", "serial_dates", "{'types':{'date':'number'}}"},
    {"a\n1 kg\n2 kg\n3 lb\n", "units_in_cells", "{'types':{'a':'category'}}"},
    {"a\nOslo\noslo\nOslo\nOslo\n", "categories_differ_in_case", "{'types':{'a':'category'}}"},
};

/* For a model of x and day, which was trained with missing=gone. */
static Awkward predictions[] = {
    {"1,2024-01-01\n2,2024-01-02\n", "unknown_column", "{'header':false}"},
    {"x,when\n1,2024-01-01\n", "unknown_column", ""},
    {"x,day\n-,\ngone,tbd\n", "invalid", "{'missing':['x:-','day:tbd','gone']}{'on_error':'skip'}"},
    {"x,day\n\"1,234\",\n", "ambiguous", "{'decimal':'.'}{'decimal':','}{'on_error':'skip'}"},
    {"x,day\n1,01/31/2024\n", "ambiguous", "{'date_order':'mdy'}{'on_error':'skip'}"},
};

static void merge(cJSON *sent, const cJSON *options)
{
    const cJSON *option, *part;
    cJSON_ArrayForEach (option, options) {
        cJSON *old = cJSON_GetObjectItemCaseSensitive(sent, option->string);
        if (!old || !option->child) {
            cJSON_DeleteItemFromObjectCaseSensitive(sent, option->string);
            cJSON_AddItemToObject(sent, option->string, cJSON_Duplicate(option, true));
            continue;
        }
        cJSON_ArrayForEach (part, option)
            cJSON_AddItemToArray(old, cJSON_Duplicate(part, true));
    }
}

static const Reply *send_with(Daemon *daemon, Request request, const char *sent, const cJSON *more)
{
    g_autoptr(cJSON) options = cJSON_Duplicate(test_json(sent ? sent : "{}"), true);
    merge(options, more);
    for (const cJSON *option = options->child; option; option = option->next) {
        char *json = test_keep(cJSON_PrintUnformatted(option), cJSON_free);
        g_autofree char *value =
            g_uri_escape_string(cJSON_IsString(option) ? option->valuestring : json, NULL, false);
        request.path = test_format("%s%c%s=%s", request.path, option == options->child ? '?' : '&',
                                   option->string, value);
    }
    return api_request(daemon, &request);
}

/* The refusal or the warning with this code, or NULL. */
static const cJSON *find_matter(const cJSON *reply, const char *code)
{
    const cJSON *warning;
    if (json_find(reply, "code"))
        return g_str_equal(string_at(reply, "code"), code) ? reply : NULL;
    cJSON_ArrayForEach (warning, json_at(reply, "warnings"))
        if (g_str_equal(string_at(warning, "code"), code))
            return warning;
    return NULL;
}

static void follow_remedies(Daemon *daemon, Request request, Awkward file)
{
    request.body = file[BODY];
    const Reply *first = send_with(daemon, request, file[SENT], NULL);
    const cJSON *matter = find_matter(first->json, file[CODE]), *remedy;
    ck_assert_msg(matter, "%.200s gave %.600s", file[BODY], first->text);
    const char *offered = "";
    cJSON_ArrayForEach (remedy, json_find(matter, "remedies")) {
        const char *label = string_at(remedy, "label");
        const Reply *next = send_with(daemon, request, file[SENT], json_at(remedy, "options"));
        ck_assert_msg(next->status < 300 && !find_matter(next->json, file[CODE]),
                      "%.200s after \"%s\" gave %.600s", file[BODY], label, next->text);
        offered = test_format("%s%s", offered, printed_at(remedy, "options"));
    }
    ck_assert_msg(g_str_equal(offered, file[OFFERED]), "%.200s offers %s", file[BODY], offered);
    ck_assert(*offered || !json_find(matter, "remedies"));
}

static const Request upload = {.method = "PUT", .path = "/v1/datasets/d"};

TEST(each_remedy_settles_its_matter)
{
    Daemon *daemon = daemon_start(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(uploads); i++)
        follow_remedies(daemon, upload, uploads[i]);
}

TEST(a_remedy_settles_an_unknown_media_type)
{
    Daemon *daemon = daemon_start(NULL);
    Request request = upload;
    request.headers[0] = "Content-Type: application/x-export";
    follow_remedies(daemon, request,
                    (Awkward){"a\n1\n", "unsupported_media_type", "{'format':'csv'}"});
    request.headers[0] = "Content-Type: text/csv";
    follow_remedies(daemon, request, (Awkward){"[{\"a\":1}]", "ambiguous", "{'format':'json'}"});
    request.headers[0] = "Content-Type: application/json";
    follow_remedies(daemon, request, (Awkward){"a\n1\n", "malformed", "{'format':'csv'}"});
}

TEST(remedies_cover_a_file_that_is_read_in_parts)
{
    g_autoptr(GString) csv = g_string_new("a,b\n1,2\n-,2\n");
    while (csv->len < 1200000)
        g_string_append(csv, "123456.5,654321.25\n");
    g_string_append(csv, "tbd,1\n");
    follow_remedies(
        daemon_start(NULL), upload,
        (Awkward){csv->str, "invalid", "{'missing':['a:-','a:tbd']}{'types':{'a':'category'}}"});
}

TEST(one_remedy_has_the_stray_words_of_every_column)
{
    const cJSON *refusal =
        api_put(daemon_start(NULL), "/v1/datasets/d", "a,b\n-,1\n1,tbd\n" FIVE, 422);
    ck_assert_str_eq(printed_at(refusal, "remedies.0.options"), "{'missing':['a:-','b:tbd']}");
}

TEST(remedies_suit_rows_that_are_served_or_appended)
{
    Daemon *daemon = daemon_start(NULL);
    api_put(daemon, "/v1/datasets/d?missing=gone", "x,day\n1.5,31/01/2024\n2,01/02/2024\n", 201);
    api_post(daemon, "/v1/models/m/train?algorithm=pca&dataset=d&wait=30", NULL, 201);
    Request predict = {.method = "POST", .path = "/v1/models/m/transform"};
    for (size_t i = 0; i < G_N_ELEMENTS(predictions); i++)
        follow_remedies(daemon, predict, predictions[i]);
    Request append = {.method = "POST", .path = "/v1/datasets/d/rows"};
    follow_remedies(daemon, append,
                    (Awkward){"x,day\n9007199254740993,\n", "invalid", "{'types':{'x':'number'}}"});
    follow_remedies(
        daemon, append,
        (Awkward){predictions[2][BODY], "invalid", "{'missing':['x:-','day:tbd','gone']}"});
}

TEST(stored_warnings_keep_their_remedies)
{
    Daemon *daemon = daemon_start(NULL);
    const char *csv = "\"a \"\"zip\"\"\",x\n007,1\n012,2\n007,4\n";
    const cJSON *put = api_put(daemon, "/v1/datasets/d", csv, 201);
    const cJSON *warning = find_matter(put, "codes_kept");
    ck_assert_str_eq(string_at(warning, "remedies.1.options.types.a \"zip\""), "number");
    daemon_restart(daemon);
    const cJSON *job =
        api_post(daemon, "/v1/models/m/train?algorithm=pca&dataset=d&wait=30", NULL, 201);
    daemon_restart(daemon);
    const cJSON *holders[] = {api_get(daemon, "/v1/datasets/d", 200), json_at(job, "model"),
                              api_get(daemon, "/v1/models/m", 200),
                              api_post(daemon, "/v1/datasets/d/rows", csv, 200)};
    for (size_t i = 0; i < G_N_ELEMENTS(holders); i++)
        ck_assert(cJSON_Compare(find_matter(holders[i], "codes_kept"), warning, true));
}

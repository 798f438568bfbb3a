/* Twelve months of the recipe "A model for a year" in docs/recipes.md. The test keeps its own
 * record of what was served and what came true, and /performance and /history must agree with it.
 */
#include "support/daemon.h"
#include "support/folder.h"

enum { MONTHS = 12, CUSTOMERS = 400, FORGOTTEN = 7 };

/* The months in which something happens. */
enum { RETRIED = 2, LATE = 3, MISLABELLED = 5, ERASED = 7, SHIFTED = 8, SPOILT = 11 };

typedef struct {
    Daemon *daemon;
    Rng rng;
    bool left[MONTHS + 1][CUSTOMERS], flagged[MONTHS + 1][CUSTOMERS];
    int versions[MONTHS + 1]; /* that served each month */
    int live;
    bool erased;
    GString *events; /* oldest first, as "event version," */
} Year;

static const char *name_of(int customer)
{
    return customer == FORGOTTEN ? "Zebulon-Quux" : test_format("c%d", customer);
}

static bool is_kept(const Year *year, int customer)
{
    return !year->erased || customer != FORGOTTEN;
}

static const char *period(int month)
{
    return month == 0 ? "2026-12" : test_format("2027-%02d", month);
}

/* From the shift on, customers call more, and the basic plan keeps them where it used to lose them.
 */
static const char *new_rows(Year *year, int month)
{
    GString *csv = g_string_new(month == 0 ? "customer,period,months,calls,plan,churned\n"
                                           : "customer,period,months,calls,plan\n");
    for (int customer = 0; customer < CUSTOMERS; customer++) {
        bool shifted = month >= SHIFTED, basic = rng_below(&year->rng, 2);
        double months = 60 * rng_uniform(&year->rng), calls = (double)rng_below(&year->rng, 6);
        double log_odds = 0.7 * calls - 0.09 * months - 0.5 + (basic == shifted ? -1 : 1);
        year->left[month][customer] = rng_uniform(&year->rng) < 1 / (1 + exp(-log_odds));
        if (is_kept(year, customer))
            g_string_append_printf(csv, "%s,%s,%.2f,%g,%s%s\n", name_of(customer), period(month),
                                   months, calls + 2 * shifted, basic ? "basic" : "plus",
                                   month > 0                     ? ""
                                   : year->left[month][customer] ? ",yes"
                                                                 : ",no");
    }
    return test_keep(g_string_free(csv, false), g_free);
}

static void score(Year *year, int month)
{
    const char *rows = new_rows(year, month);
    for (int attempt = 0; attempt <= (month == RETRIED); attempt++)
        api_post(year->daemon, "/v1/datasets/accounts/rows", rows, 200);
    const cJSON *reply = api_post(
        year->daemon,
        test_format("/v1/models/leavers/predict?dataset=accounts&where={\"period\":\"%s\"}",
                    period(month)),
        NULL, 200);
    ck_assert_uint_eq(length_at(reply, "predictions"), CUSTOMERS - year->erased);
    ck_assert_int_eq((int)number_at(reply, "version"), year->live);
    year->versions[month] = year->live;
    api_get(year->daemon, "/v1/models/leavers/log",
            200); /* which commits the rows without a wait */
    const cJSON *prediction = json_at(reply, "predictions")->child;
    for (int customer = 0; customer < CUSTOMERS; customer++) {
        if (!is_kept(year, customer))
            continue;
        year->flagged[month][customer] = g_str_equal(prediction->valuestring, "yes");
        prediction = prediction->next;
    }
}

static void post_outcomes(Year *year, int month, bool inverted)
{
    g_autoptr(GString) csv = g_string_new("customer,period,churned\n");
    for (int customer = 0; customer < CUSTOMERS; customer++)
        if (is_kept(year, customer))
            g_string_append_printf(csv, "%s,%s,%s\n", name_of(customer), period(month),
                                   year->left[month][customer] != inverted ? "yes" : "no");
    assert_near(
        number_at(api_post(year->daemon, "/v1/datasets/accounts/rows", csv->str, 200), "added"), 0,
        0);
    assert_near(number_at(api_post(year->daemon, "/v1/models/leavers/outcomes", csv->str, 200),
                          "unmatched"),
                0, 0);
}

static void note(Year *year, const char *event, int version)
{
    g_string_append_printf(year->events, "%s %d,", event, version);
}

/* Returns whether the new version went live. */
static bool train(Year *year, int first_month, const char *more, bool crashes)
{
    const cJSON *job = api_post(
        year->daemon, "/v1/models/leavers/train",
        test_format("{'algorithm':'logistic_regression','dataset':'accounts','target':'churned',"
                    "'exclude':['customer','period'],'where':{'period':{'min':'%s'}}%s}",
                    period(first_month), more),
        202);
    if (crashes) {
        daemon_kill(year->daemon);
        daemon_restart(year->daemon);
    }
    job = api_get(year->daemon, test_format("/v1/jobs/%s?wait=100", string_at(job, "id")), 200);
    bool promoted = cJSON_IsTrue(json_at(job, "promoted"));
    int version = (int)number_at(job, "model.version");
    note(year, "trained", version);
    note(year, promoted ? "promoted" : "refused", version);
    year->live = promoted ? version : year->live;
    return promoted;
}

static const cJSON *performance(const Year *year, int month)
{
    const cJSON *reply =
        api_get(year->daemon, "/v1/models/leavers/performance?by=period,version", 200);
    return json_at(reply, test_format("groups.%d", month - 1));
}

static bool calls_drifted(const Year *year, int month)
{
    const cJSON *reply =
        api_post(year->daemon,
                 test_format("/v1/models/leavers/drift?dataset=accounts&where={\"period\":\"%s\"}",
                             period(month)),
                 NULL, 200);
    return cJSON_IsTrue(json_at(reply, "features.1.drifted"));
}

static void erase(Year *year)
{
    const char *where = test_format("rows?where={\"customer\":\"%s\"}", name_of(FORGOTTEN));
    ck_assert(folder_has_text(year->daemon, name_of(FORGOTTEN)));
    assert_near(
        number_at(api_delete(year->daemon, test_format("/v1/datasets/accounts/%s", where), 200),
                  "deleted"),
        ERASED + 1, 0);
    assert_near(
        number_at(api_delete(year->daemon, test_format("/v1/datasets/leavers@log/%s", where), 200),
                  "deleted"),
        ERASED, 0);
    ck_assert(!folder_has_text(year->daemon, name_of(FORGOTTEN)));
    year->erased = true;
}

static void roll_back(Year *year, int version)
{
    api_put(year->daemon, "/v1/models/leavers/aliases/live",
            test_format("{'version':%d,'reason':'it lacks columns'}", version), 200);
    note(year, "rolled_back", year->live = version);
    api_delete(year->daemon, "/v1/models/leavers/aliases/live", 204);
    note(year, "unpinned", version);
}

/* The month's rows are scored, the last month's outcomes arrive, and a version is trained. */
static void play(Year *year, int month)
{
    score(year, month);
    if (month == 1 || month == SHIFTED - 1 || month == SHIFTED)
        ck_assert_int_eq(calls_drifted(year, month), month == SHIFTED);
    if (month == MISLABELLED + 2)
        post_outcomes(year, MISLABELLED, false);
    if (month == LATE + 2) {
        ck_assert(cJSON_IsNull(json_at(performance(year, LATE), "metrics")));
        double expected = number_at(performance(year, LATE), "expected.accuracy");
        post_outcomes(year, LATE, false);
        assert_near(number_at(performance(year, LATE), "metrics.accuracy"), expected, 0.05);
    }
    if (month > 1 && month != LATE + 1)
        post_outcomes(year, month - 1, month == MISLABELLED + 1);
    if (month == ERASED)
        erase(year);

    bool crashes = month % 4 == 0;
    if (month == MISLABELLED + 1) {
        ck_assert(number_at(performance(year, MISLABELLED), "metrics.auc") < 0.2);
        ck_assert(!train(year, month - 3, "", crashes));
    } else if (month == SHIFTED + 1) {
        ck_assert(number_at(performance(year, SHIFTED), "metrics.accuracy") < 0.72);
        ck_assert(train(year, SHIFTED, "", crashes));
    } else if (month == SPOILT - 1) {
        train(year, SHIFTED, ",'features':['plan'],'promote':true", crashes);
    } else if (month == SPOILT) {
        roll_back(year, year->versions[SPOILT - 1]);
    } else {
        ck_assert(train(year, month > SHIFTED ? SHIFTED : MAX(month - 3, 0), "", crashes));
    }
}

static void assert_true_performance(const Year *year)
{
    for (int month = 1; month <= MONTHS; month++) {
        const cJSON *group = performance(year, month);
        double rows = 0, right = 0;
        for (int customer = 0; customer < CUSTOMERS; customer++) {
            rows += is_kept(year, customer);
            right += is_kept(year, customer) &&
                     year->flagged[month][customer] == year->left[month][customer];
        }
        ck_assert_str_eq(string_at(group, "period"), period(month));
        assert_near(number_at(group, "version"), year->versions[month], 0);
        assert_near(number_at(group, "rows"), rows, 0);
        assert_near(number_at(group, "labelled"), month < MONTHS ? rows : 0, 0);
        if (month == MONTHS)
            break;
        assert_near(number_at(group, "metrics.accuracy"), right / rows, 1e-12);
        bool was_poor = month == SHIFTED || month == SHIFTED + 1 || month == SPOILT;
        ck_assert_msg((right / rows < 0.74) == was_poor, "month %d had accuracy %g", month,
                      right / rows);
    }
}

static void assert_true_history(const Year *year)
{
    const cJSON *events =
                    json_at(api_get(year->daemon, "/v1/models/leavers/history", 200), "events"),
                *event;
    g_autoptr(GString) told = g_string_new(NULL);
    cJSON_ArrayForEach (event, events) {
        const char *kind = string_at(event, "event");
        if (!g_str_equal(kind, "log_enabled"))
            g_string_prepend(told, test_format("%s %g,", kind, number_at(event, "version")));
        if (g_str_equal(kind, "rolled_back"))
            ck_assert_str_eq(string_at(event, "reason"), "it lacks columns");
        if (g_str_equal(kind, "refused"))
            assert_contains(string_at(event, "reason"), "label");
    }
    ck_assert_str_eq(told->str, year->events->str);
}

TEST(performance_and_history_tell_the_story_of_a_year)
{
    g_autoptr(GString) events = g_string_new(NULL);
    Year year = {daemon_start(NULL), rng_stream(1, 0), .events = events};
    api_put(year.daemon, "/v1/datasets/accounts?key=customer,period", new_rows(&year, 0), 201);
    train(&year, 0, "", false);
    api_put(year.daemon, "/v1/models/leavers/log", "{'key':['customer','period'],'keep_days':400}",
            200);
    for (int month = 1; month <= MONTHS; month++)
        play(&year, month);
    daemon_kill(year.daemon);
    daemon_restart(year.daemon);
    assert_true_performance(&year);
    assert_true_history(&year);
    ck_assert(!folder_has_text(year.daemon, name_of(FORGOTTEN)));
}

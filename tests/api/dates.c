#include "support/daemon.h"

/* Sales rise by a half each day from Monday 1 January 2024, and by 30 at weekends. */
static double sales_on(int day)
{
    return 100 + 0.5 * day + (day % 7 >= 5 ? 30 : 0);
}

static const char *spell(int day, const char *format)
{
    g_autoptr(GDateTime) first = g_date_time_new_utc(2024, 1, 1, 0, 0, 0);
    g_autoptr(GDateTime) date = g_date_time_add_days(first, day);
    return test_keep(g_date_time_format(date, format), g_free);
}

static const char *const formats[] = {"%d/%m/%Y", "%m/%d/%Y", "%Y-%m-%d",    "%d.%m.%Y",
                                      "%d %b %Y", "%Y%m%d",   "%Y%m%dT%H%M", "%s000"};

/* From two years, and from too few days to have seen the month of the forecast. */
TEST_EACH(a_trend_and_a_weekly_pattern_are_forecast, 2 * G_N_ELEMENTS(formats))
{
    const char *format = formats[_i / 2];
    int days = _i % 2 ? 730 : 140;
    g_autoptr(GString) csv = g_string_new("day,sales\n");
    for (int day = 0; day < days; day++)
        g_string_append_printf(csv, "%s,%g\n", spell(day, format), sales_on(day));
    Daemon *daemon = daemon_start(NULL);
    api_put(daemon, "/v1/datasets/d", csv->str, 201);
    api_post(daemon, "/v1/models/m/train?wait=30",
             "{'algorithm':'linear_regression','dataset':'d','target':'sales'}", 201);
    daemon_restart(daemon);
    ck_assert_str_eq(string_at(api_get(daemon, "/v1/datasets/d/rows", 200), "rows.33.0"),
                     "2024-02-03");

    /* One at a time, so that only the stored order can settle a date such as 02/06/2024. */
    for (int day = days; day < days + 21; day++) {
        const char *row = test_format("{'day':'%s'}", spell(day, format));
        const cJSON *reply = api_post(daemon, "/v1/models/m/predict", row, 200);
        assert_near(number_at(reply, "predictions.0"), sales_on(day), 1e-6);
    }
}

TEST(times_come_back_on_their_own_clocks)
{
    Daemon *daemon = daemon_start(NULL);
    api_put(daemon, "/v1/datasets/d", "at\n2024-03-01T09:30:00+02:00\n2024-03-02 18:05\n", 201);
    ck_assert_str_eq(printed_at(api_get(daemon, "/v1/datasets/d/rows", 200), "rows"),
                     "[['2024-03-01T09:30:00+02:00'],['2024-03-02T18:05:00Z']]");
}

/* Sales are 50 higher at nine o'clock, and 20 higher on Sundays. */
static const char *hourly_sales(int first_day, int days, const char *zone)
{
    GString *csv = g_string_new("at,sales\n");
    for (int day = first_day; day < first_day + days; day++)
        for (int hour = 0; hour < 24; hour++)
            g_string_append_printf(csv, "%sT%02d:00%s,%d\n", spell(day, "%F"), hour, zone,
                                   100 + (hour == 9 ? 50 : 0) + (day % 7 == 6 ? 20 : 0));
    return test_keep(g_string_free(csv, false), g_free);
}

TEST(hours_and_weekdays_are_those_on_the_clock)
{
    Daemon *daemon = daemon_start(NULL);
    api_put(daemon, "/v1/datasets/d", hourly_sales(0, 7, ""), 201);
    api_post(daemon, "/v1/datasets/d/rows", hourly_sales(7, 7, "-05:00"), 200);
    api_post(daemon, "/v1/datasets/d/rows", hourly_sales(14, 7, "+09:30"), 200);
    api_post(daemon, "/v1/models/m/train?wait=30",
             "{'algorithm':'linear_regression','dataset':'d','target':'sales'}", 201);
    daemon_restart(daemon);
    const char *rows = "at\n2024-01-23T09:00\n2024-01-23T09:00-04:00\n2024-01-23T14:00Z\n"
                       "2024-01-28T23:00-05:00\n";
    api_put(daemon, "/v1/datasets/new", rows, 201);
    const cJSON *replies[] = {api_post(daemon, "/v1/models/m/predict", rows, 200),
                              api_post(daemon, "/v1/models/m/predict?dataset=new", NULL, 200),
                              api_post(daemon, "/v1/models/m/predict",
                                       api_send(daemon, "GET", "/v1/datasets/new/rows")->text,
                                       200)};
    const double sales[] = {150, 150, 100, 120};
    for (size_t i = 0; i < G_N_ELEMENTS(replies); i++)
        for (int r = 0; r < 4; r++)
            assert_near(number_at(replies[i], test_format("predictions.%d", r)), sales[r], 1e-6);
}

TEST(a_time_to_validate_by_is_read_although_it_is_no_feature)
{
    g_autoptr(GString) csv = g_string_new("day,x,y\n");
    for (int day = 0; day < 30; day++)
        g_string_append_printf(csv, "%s,%d,%d\n", spell(day, "%Y-%m-%d"), day % 7, day % 5);
    const cJSON *job = api_post(daemon_start(NULL),
                                "/v1/models/m/train?algorithm=linear_regression&target=y&features=x"
                                "&validation=%7B%22time%22:%22day%22%7D&wait=30",
                                csv->str, 201);
    ck_assert_str_eq(string_at(job, "model.metrics.validation.method"), "time");
}

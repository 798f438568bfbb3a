/* What the tests of the prediction log and of its outcomes share. */
#pragma once

#include "support/daemon.h"
#include "support/folder.h"
#include "support/samples.h"

#define MODEL "/v1/models/m"
#define LOG "/v1/datasets/m@log"
#define ROW "'a':0.1,'b':0.2"

static inline void train(Daemon *daemon, const char *header, const char *query)
{
    api_post(daemon, test_format(MODEL "/train?wait=100&validation=none&promote=true&%s", query),
             generated_csv(header, 200, 1, circle_row), 201);
}

static inline Daemon *start_logging(const char *flags, const char *setting)
{
    Daemon *daemon = daemon_start(flags);
    train(daemon, "a,b,y", "algorithm=naive_bayes&target=y");
    api_put(daemon, MODEL "/log", setting, 200);
    return daemon;
}

static inline Daemon *start_with_key(void)
{
    return start_logging(NULL, "{'key':['id']}");
}

static inline size_t column_in(const cJSON *page, const char *name)
{
    for (size_t c = 0; c < length_at(page, "columns"); c++)
        if (g_str_equal(string_at(page, test_format("columns.%zu", c)), name))
            return c;
    ck_abort_msg("%s lacks %s", printed_at(page, "columns"), name);
}

/* A column's cells, as JSON, with a space between them. */
static inline const char *logged(Daemon *daemon, const char *name)
{
    const cJSON *page = api_get(daemon, LOG "/rows?limit=1000", 200);
    size_t column = column_in(page, name);
    const char *cells = "";
    for (size_t r = 0; r < length_at(page, "rows"); r++)
        cells = test_format("%s%s%s", cells, r > 0 ? " " : "",
                            printed_at(page, test_format("rows.%zu.%zu", r, column)));
    return cells;
}

static inline double log_size(Daemon *daemon, const char *member)
{
    return number_at(api_get(daemon, MODEL "/log", 200), member);
}

static inline double counted(Daemon *daemon, const char *family)
{
    const char *sample = test_format("\n%s{model=\"m\"} ", family);
    const char *found = strstr(api_send(daemon, "GET", "/metrics")->text, sample);
    ck_assert_msg(found, "there is no sample of %s", family);
    return g_ascii_strtod(found + strlen(sample), NULL);
}

/* These look at the metrics and the files, which unlike a read of the log commit nothing. */
#define assert_soon(condition)                                                                     \
    for (int waited = 0; !(condition); waited++) {                                                 \
        ck_assert_msg(waited < 1000, "%s never came to hold", #condition);                         \
        g_usleep(20000);                                                                           \
    }

static inline void score(Daemon *daemon, const char *id)
{
    api_post(daemon, MODEL "/predict", test_format("{" ROW ",'id':%s}", id), 200);
}

static inline const char *post_outcomes(Daemon *daemon, const char *table)
{
    const cJSON *reply = api_post(daemon, MODEL "/outcomes", table, 200);
    return test_format("%g matched, %g not", number_at(reply, "matched"),
                       number_at(reply, "unmatched"));
}

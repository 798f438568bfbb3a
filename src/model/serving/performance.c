#include "fitd/model/performance.h"

#include "fitd/base/cancellation.h"
#include "fitd/math/sort.h"
#include "fitd/table/write.h"
#include "logged_rows.h"
#include "model/examples/roles.h"
#include "model/model_private.h"
#include "model/promotion/recorded_scores.h"
#include "row_groups.h"

#define COLUMN_PREFIX "column:"

enum { SECONDS_IN_A_DAY = 86400, MAX_BY = 8 };

typedef enum { PERIOD_DAY, PERIOD_WEEK, PERIOD_MONTH, PERIODS } Period;

static const char *const period_names[PERIODS] = {"day", "week", "month"};
static const char *const period_formats[PERIODS] = {"%Y-%m-%d", "%G-W%V", "%Y-%m"};

/* A group's own members, which none of `by` may be named as. */
static const char *const members[] = {"rows",    "labelled", "classes", "positive",
                                      "metrics", "baseline", "expected"};

static size_t period_named(const char *by)
{
    return names_find((Names){period_names, PERIODS}, by);
}

/* The log's column from which one of `by` is read. */
static const char *column_for(const LogSetting *setting, const char *by)
{
    const char *const *own = setting->columns.items;
    return period_named(by) != NOT_FOUND         ? own[LOG_TIME]
           : g_str_equal(by, "version")          ? own[LOG_VERSION]
           : g_str_equal(by, "caller")           ? own[LOG_CALLER]
           : g_str_has_prefix(by, COLUMN_PREFIX) ? by + strlen(COLUMN_PREFIX)
                                                 : by;
}

static bool check_by(Names by, Error *err)
{
    if (by.count > MAX_BY)
        return fail(err, ERR_INVALID, "by", "by has over %d names; give fewer", MAX_BY);
    for (size_t i = 0; i < by.count; i++) {
        Text name = text_of(by.items[i]);
        if (names_find(by, by.items[i]) != i)
            return fail(err, ERR_INVALID, "by", "by names \"%.*s\" twice; name it once",
                        TEXT_EXCERPT(name));
        if (names_find((Names){members, G_N_ELEMENTS(members)}, by.items[i]) != NOT_FOUND)
            return fail(err, ERR_INVALID, "by",
                        "each group has a member \"%s\" already; for a column of that name, write "
                        "by=" COLUMN_PREFIX "%s",
                        name.bytes, name.bytes);
    }
    return true;
}

bool performance_columns(const LogReading *reading, const Table *header, Names by, Arena *arena,
                         Names *out, Error *err)
{
    const char **names, *target = model_target(reading->model);
    size_t count = 0;
    TRY(check_by(by, err) && ARENA_NEW(arena, names, 2 + by.count + header->width, err));
    names[count++] = reading->setting->columns.items[LOG_VERSION];
    for (size_t i = 0, c; i < by.count; i++) {
        TRY(table_find(header, column_for(reading->setting, by.items[i]), "by", &c, err));
        names[count++] = header->columns[c].name;
    }
    if (target)
        names[count++] = target;
    for (size_t c = 0; target && c < header->width; c++)
        if (is_logged_output(reading->setting, &header->columns[c]))
            names[count++] = header->columns[c].name;
    *out = (Names){names, count};
    return true;
}

/* The first day of the period that holds a day. Both count from 1970, in UTC. */
static double period_start(Period period, double day)
{
    g_autoptr(GDateTime) date = g_date_time_new_from_unix_utc((int64_t)day * SECONDS_IN_A_DAY);
    return !date || period == PERIOD_DAY ? day
           : period == PERIOD_WEEK       ? day + 1 - g_date_time_get_day_of_week(date)
                                         : day + 1 - g_date_time_get_day_of_month(date);
}

/* Replaces times by the first days of their periods. Neighbouring rows mostly share a day. */
static bool round_to_periods(Period period, size_t rows, Arena *arena, Column *times, Error *err)
{
    double *starts, last_day = NAN, start = NAN;
    TRY(ARENA_NEW(arena, starts, rows, err));
    for (size_t row = 0; row < rows; row++) {
        double day = times->numbers ? floor(times->numbers[row] / SECONDS_IN_A_DAY) : NAN;
        if (day != last_day)
            start = isnan(day) ? NAN : period_start(period, day);
        last_day = day;
        starts[row] = start;
    }
    *times = (Column){.name = period_names[period], .type = COLUMN_NUMBER, .numbers = starts};
    return true;
}

static void write_period(Period period, double day, Writer *out)
{
    g_autoptr(GDateTime) date =
        isnan(day) ? NULL : g_date_time_new_from_unix_utc((int64_t)day * SECONDS_IN_A_DAY);
    g_autofree char *text = date ? g_date_time_format(date, period_formats[period]) : NULL;
    write_string(out, period_names[period], text);
}

static void write_expected(const LoggedGroup *group, Writer *out)
{
    const Expectation *expected = &group->expected;
    double rows = (double)expected->rows;
    if (expected->rows == 0) {
        write_null(out, "expected");
        return;
    }
    write_object(out, "expected");
    write_count(out, "rows", expected->rows);
    write_number(out, "accuracy", expected->correct / rows);
    write_number(out, "error_rate", (rows - expected->correct) / rows);
    if (group->labelled.n_classes == 2) {
        write_number(out, "precision", expected->positive.correct / expected->positive.predicted);
        write_number(out, "recall", expected->positive.correct / expected->positive.actual);
    }
    write_end(out);
}

/* `logged` is NULL for a model with no target. */
static bool write_judgement(const Model *model, const LoggedRows *logged, const uint32_t *rows,
                            size_t count, Writer *out, Error *err)
{
    g_auto(Arena) arena = {0};
    LoggedGroup group = {0};
    TRY(!logged || logged_rows_gather(logged, rows, count, &arena, &group, err));
    write_count(out, "rows", count);
    write_count(out, "labelled", group.labelled.predictions.rows);
    if (group.classes.names.count > 0)
        write_classes(out, "classes", &group.classes);
    if (group.labelled.n_classes == 2)
        write_class(out, "positive", &group.classes, group.classes.positive);
    if (group.labelled.predictions.rows > 0) {
        TRY(labelled_rows_write(&group.labelled, group.baseline,
                                group.has_model_classes ? model->recipe : NULL, out, err));
    } else {
        write_null(out, "metrics");
        write_null(out, "baseline");
    }
    write_expected(&group, out);
    return true;
}

bool performance_write(const LogReading *reading, const Table *log, Names by, Writer *out,
                       Error *err)
{
    g_auto(Arena) arena = {0};
    Column columns[MAX_BY];
    const LoggedRows *logged = NULL;
    RowGroups groups = {0};
    TRY(check_by(by, err));
    for (size_t i = 0, c; log->rows > 0 && i < by.count; i++) {
        size_t period = period_named(by.items[i]);
        TRY(table_find(log, column_for(reading->setting, by.items[i]), "by", &c, err));
        columns[i] = log->columns[c];
        TRY(period == NOT_FOUND || round_to_periods(period, log->rows, &arena, &columns[i], err));
    }
    if (log->rows > 0)
        TRY(row_groups_of(columns, by.count, log->rows, &arena, &groups, err) &&
            (!model_target(reading->model) ||
             logged_rows_read(reading, log, &arena, &logged, err)));

    write_string(out, "target", model_target(reading->model));
    write_strings(out, "by", by);
    write_array(out, "groups");
    for (size_t g = 0; g < groups.count; g++) {
        const uint32_t *rows = groups.rows + groups.starts[g];
        write_object(out, NULL);
        for (size_t i = 0; i < by.count; i++) {
            size_t period = period_named(by.items[i]);
            if (period == NOT_FOUND)
                column_write_cell(&columns[i], rows[0], out, by.items[i]);
            else
                write_period(period, columns[i].numbers[rows[0]], out);
        }
        TRY(cancellation_check(err) &&
            write_judgement(reading->model, logged, rows, groups.starts[g + 1] - groups.starts[g],
                            out, err));
        write_end(out);
    }
    write_end(out);
    return true;
}

bool performance_find_recent(const LogReading *reading, const Table *log, RecentOutcomes *out,
                             Error *err)
{
    g_auto(Arena) arena = {0};
    const Column *times = logged_column(log, reading->setting->columns.items[LOG_TIME]);
    const Column *versions = logged_column(log, reading->setting->columns.items[LOG_VERSION]);
    RecentOutcomes recent = {.since = NAN};
    size_t target;
    double *served, latest = -INFINITY;
    uint32_t *order;
    bool usable = times && times->numbers && versions && versions->numbers &&
                  table_find(log, model_target(reading->model), NULL, &target, &(Error){0});
    TRY(ARENA_NEW(&arena, served, log->rows, err));
    for (size_t row = 0; usable && row < log->rows; row++) {
        double time = times->numbers[row];
        if (isnan(time) || !column_is_present(&log->columns[target], row))
            continue;
        served[recent.rows++] = time;
        if (time >= latest) {
            latest = time;
            recent.version = (int64_t)fmin(fmax(versions->numbers[row], 0), 0x1p53);
        }
    }
    TRY(ARENA_NEW(&arena, order, recent.rows, err) && sort_order(served, recent.rows, order, err));
    if (recent.rows > 0)
        recent.since = fmin(served[order[recent.rows - MIN(recent.rows, (size_t)RECENT_ROWS)]],
                            latest - SECONDS_IN_A_DAY);
    *out = recent;
    return true;
}

/* The model's `scoring`, unless that is a loss. */
static ScoringMetric metric_to_watch(const Model *model)
{
    int given = model->recipe->keys.scoring;
    size_t n_classes = model->classes.names.count;
    if (given != PARAM_UNSET && loss_of(given, 1) < loss_of(given, 0))
        return given;
    return n_classes == 0 ? METRIC_R2 : n_classes == 2 ? METRIC_AUC : METRIC_BALANCED_ACCURACY;
}

bool performance_score(const LogReading *reading, const Table *log, RealScore *out, Error *err)
{
    g_auto(Arena) arena = {0};
    const LoggedRows *logged;
    RowGroups all;
    LoggedGroup group;
    RecordedScores recorded;
    Scores scores = scores_undefined();
    TRY(recorded_scores_load(reading->model->record, &arena, &recorded, err));
    TRY(logged_rows_read(reading, log, &arena, &logged, err));
    TRY(row_groups_of(NULL, 0, log->rows, &arena, &all, err));
    TRY(logged_rows_gather(logged, all.rows, log->rows, &arena, &group, err));
    size_t labelled = group.labelled.predictions.rows;
    TRY(labelled == 0 || labelled_rows_score(&group.labelled, &scores, err));
    ScoringMetric metric = metric_to_watch(reading->model);
    *out = (RealScore){metric_names[metric], scores.of[metric], recorded.reported.of[metric],
                       labelled};
    return true;
}

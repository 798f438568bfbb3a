#include "recorded_scores.h"

#include "fitd/base/document.h"
#include "fitd/math/sort.h"

typedef struct {
    char text[48];
} ScoreName;

static ScoreName score_name(const char *prefix, ScoringMetric metric)
{
    ScoreName name;
    g_snprintf(name.text, sizeof name.text, "%s.%s", prefix, metric_names[metric]);
    return name;
}

static bool store_scores(const RecordedScores *recorded, Bundle *bundle, Error *err)
{
    for (ScoringMetric metric = 0; metric < METRIC_COUNT; metric++) {
        const double values[] = {recorded->scores.of[metric], recorded->benchmark.scores.of[metric],
                                 recorded->benchmark.errors.of[metric]};
        if (isfinite(values[0] + values[1] + values[2]))
            TRY(BUNDLE_COPY(bundle, score_name("track", metric).text, values, 3, err));
        if (isfinite(recorded->reported.of[metric]))
            TRY(bundle_put_number(bundle, score_name("track.reported", metric).text,
                                  recorded->reported.of[metric], err));
    }
    if (isfinite(recorded->squared_error))
        TRY(bundle_put_number(bundle, "track.squared_error", recorded->squared_error, err));
    if (isfinite(recorded->error_ratio))
        TRY(bundle_put_number(bundle, "track.error_ratio", recorded->error_ratio, err));
    return true;
}

bool recorded_scores_store(const RecordedScores *recorded, const uint64_t *hashes, Bundle *bundle,
                           Error *err)
{
    return store_scores(recorded, bundle, err) &&
           names_store(recorded->leaks, bundle, "track.leaks", err) &&
           bundle_put_size(bundle, "track.kind", recorded->kind, err) &&
           bundle_put_size(bundle, "track.rows", recorded->rows, err) &&
           BUNDLE_COPY(bundle, "track.checksum", &recorded->checksum, 1, err) &&
           bloom_filter_store(hashes, recorded->rows, bundle, "track.seen", err);
}

static bool load_arrays(const Bundle *bundle, Arena *arena, RecordedScores *recorded, Error *err)
{
    for (ScoringMetric metric = 0; metric < METRIC_COUNT; metric++) {
        const double *values;
        ScoreName reported = score_name("track.reported", metric);
        if (bundle_count(bundle, reported.text) > 0)
            TRY(bundle_number(bundle, reported.text, &recorded->reported.of[metric], err));
        if (bundle_count(bundle, score_name("track", metric).text) == 0)
            continue;
        TRY(BUNDLE_GET(bundle, score_name("track", metric).text, values, 3, err));
        recorded->scores.of[metric] = values[0];
        recorded->benchmark.scores.of[metric] = values[1];
        recorded->benchmark.errors.of[metric] = values[2];
    }
    if (bundle_count(bundle, "track.squared_error") > 0)
        TRY(bundle_number(bundle, "track.squared_error", &recorded->squared_error, err));
    if (bundle_count(bundle, "track.error_ratio") > 0)
        TRY(bundle_number(bundle, "track.error_ratio", &recorded->error_ratio, err));
    size_t kind;
    const uint64_t *checksum;
    const Dictionary *unused;
    TRY(names_load(bundle, "track.leaks", arena, &unused, &recorded->leaks, err));
    TRY(bundle_size(bundle, "track.kind", RECORDED_NOTHING, &kind, err));
    TRY(bundle_size(bundle, "track.rows", UINT32_MAX, &recorded->rows, err));
    TRY(BUNDLE_GET(bundle, "track.checksum", checksum, 1, err));
    recorded->kind = (ValidationKind)kind;
    recorded->checksum = *checksum;
    return bloom_filter_load(bundle, "track.seen", &recorded->seen, err);
}

static const cJSON *member(const cJSON *object, const char *key)
{
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

static bool parse_text(const Bundle *bundle, const char *name, cJSON **out, Error *err)
{
    const char *text;
    return bundle_text(bundle, name, &text, err) && document_parse(text_of(text), out, err);
}

static double loss_in(const cJSON *scores, ScoringMetric metric)
{
    return loss_of(metric, cJSON_GetNumberValue(member(scores, metric_names[metric])));
}

/* Up to 0.2.0, a model kept its scores only as the JSON of its document. */
static bool load_document(const Bundle *bundle, RecordedScores *recorded, Error *err)
{
    g_autoptr(cJSON) summary = NULL, report = NULL;
    TRY(parse_text(bundle, "summary", &summary, err) && parse_text(bundle, "report", &report, err));
    const cJSON *metrics = member(report, "metrics"), *scores = member(metrics, "validation");
    const char *method = cJSON_GetStringValue(member(scores, "method"));
    recorded->kind = !method                       ? RECORDED_NOTHING
                     : g_str_equal(method, "time") ? RECORDED_BY_TIME
                                                   : RECORDED_UNGROUPED;
    recorded->rows =
        (size_t)fmin(fmax(cJSON_GetNumberValue(member(summary, "rows")), 0), UINT32_MAX);
    for (ScoringMetric metric = 0; metric < METRIC_COUNT; metric++)
        recorded->benchmark.scores.of[metric] =
            cJSON_GetNumberValue(member(scores, metric_names[metric]));

    recorded->scores = recorded->reported = recorded->benchmark.scores;
    recorded->squared_error = pow(recorded->benchmark.scores.of[METRIC_RMSE], 2);
    scores = method ? scores : member(metrics, "training");
    ScoringMetric metric = member(scores, "r2") ? METRIC_R2 : METRIC_ACCURACY;
    double ratio = loss_in(scores, metric) / loss_in(member(metrics, "baseline"), metric);
    recorded->error_ratio = !method               ? OVERCONFIDENCE * fmax(ratio, 1)
                            : metric == METRIC_R2 ? ratio
                                                  : OVERCONFIDENCE * ratio;
    return true;
}

bool recorded_scores_load(const Bundle *bundle, Arena *arena, RecordedScores *out, Error *err)
{
    *out = (RecordedScores){.scores = scores_undefined(),
                            .reported = scores_undefined(),
                            .benchmark = {scores_undefined(), scores_undefined()},
                            .squared_error = NAN,
                            .error_ratio = NAN};
    return bundle_count(bundle, "track.kind") > 0 ? load_arrays(bundle, arena, out, err)
                                                  : load_document(bundle, out, err);
}

bool recorded_scores_move(const Bundle *from, Scores change, double error_ratio, Bundle *to,
                          Error *err)
{
    g_auto(Arena) arena = {0};
    RecordedScores recorded;
    TRY(recorded_scores_load(from, &arena, &recorded, err));
    for (ScoringMetric metric = 0; metric < METRIC_COUNT; metric++) {
        if (isnan(change.of[metric]))
            continue;
        recorded.scores.of[metric] += change.of[metric];
        recorded.benchmark.scores.of[metric] += change.of[metric];
        recorded.reported.of[metric] += change.of[metric];
    }
    recorded.error_ratio = fmax(recorded.error_ratio, error_ratio);
    return store_scores(&recorded, to, err);
}

uint64_t checksum_rows(const uint64_t *hashes, const double *y, size_t rows)
{
    uint64_t sum = 0;
    for (size_t row = 0; row < rows; row++)
        sum += hash_combine(hashes[row], sort_key(y[row]));
    return sum;
}

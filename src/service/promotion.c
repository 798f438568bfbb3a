#include "promotion.h"

#include "fitd/model/import.h"

bool live_find(Store *store, const char *model, Arena *arena, LiveVersion *out, Error *err)
{
    LiveVersion live = {0};
    TRY(store_find_alias(store, model, LIVE_ALIAS, arena, &live.alias, err));
    if (live.alias)
        TRY(store_find_version(store, model, live.alias->version, arena, &live.version, err));
    *out = live.version ? live : (LiveVersion){0};
    return true;
}

static bool blocks_promotion(Finding finding, PromotionMode mode)
{
    return finding >= (mode == PROMOTE_IF_BETTER ? FOUND_SLIGHTLY_WORSE : FOUND_NO_SCORE);
}

static int digits_to_tell_apart(double a, double b)
{
    double needed = a == b ? 0 : 1 + log10(fmax(fabs(a), fabs(b)) / fabs(a - b));
    return (int)fmin(fmax(ceil(needed), 3), 17);
}

static char *describe_finding(const Comparison *result)
{
    int digits = digits_to_tell_apart(result->score, result->reference);
    g_autofree char *scores =
        !result->metric
            ? NULL
            : g_strdup_printf("%s%s %.*g against %.*g", result->shuffled ? "shuffled " : "",
                              result->metric, digits, result->score, digits, result->reference);
    switch (result->finding) {
    case FOUND_NO_WORSE:
        return g_strdup_printf("the new version beats the baseline, and is not clearly below the "
                               "score that live recorded (%s)",
                               scores);
    case FOUND_SLIGHTLY_WORSE:
        return g_strdup_printf("the new version scores lower than live did on the same rows (%s)",
                               scores);
    case FOUND_CONCEPT_DRIFT:
        return g_strdup_printf(
            "the new version scores lower than live once did, but on %zu new rows "
            "it does clearly better than live (%s)",
            result->rows, scores);
    case FOUND_LEAK_REMOVED:
        return g_strdup_printf("the new version beats the baseline (%s) without a column that gave "
                               "the target away to live",
                               scores);
    case FOUND_INCOMPARABLE:
        return g_strdup_printf("live could not be scored on this table (%s)",
                               result->error.message);
    case FOUND_NO_SCORE:
        return g_strdup("the new version has no validation score to show that it is as good");
    case FOUND_NO_SIGNAL:
        return g_strdup_printf("the new version is not clearly better than the baseline (%s)",
                               scores);
    case FOUND_CHANGED_LABELS:
        return g_strdup_printf(
            "it gets %zu rows of this table far more wrong than the baseline does "
            "(%s), so their labels have probably changed their meaning or are not "
            "yet known",
            result->rows, scores);
    case FOUND_SWAPPED_CLASSES:
        return g_strdup_printf("on %zu rows it has the classes \"%.*s\" and \"%.*s\" backwards, so "
                               "the labels have probably changed their meaning",
                               result->rows, TEXT_EXCERPT(text_of(result->classes[0])),
                               TEXT_EXCERPT(text_of(result->classes[1])));
    case FOUND_ONE_CLASS:
        return g_strdup_printf(
            "only %.0f of %zu new rows are not of the commonest class, where about "
            "%.0f would be, so their labels are probably not yet known",
            result->score, result->rows, result->reference);
    case FOUND_BELOW_BENCHMARK:
        return g_strdup_printf("the new version scores clearly lower than live's record (%s)",
                               scores);
    case FOUND_NEW_ROWS_BELOW_BENCHMARK:
        return g_strdup_printf("on %zu new rows the new version scores clearly lower than live's "
                               "record (%s), so their labels may be wrong",
                               result->rows, scores);
    case FOUND_WORSE_ON_NEW_ROWS:
        return g_strdup_printf("on %zu rows that neither was trained on, the new version does "
                               "clearly worse than live (%s)",
                               result->rows, scores);
    case FOUND_LIVE_UNAVAILABLE:
        return g_strdup_printf("the two could not be compared (%s)", result->error.message);
    default:
        return g_strdup("live follows new versions");
    }
}

static PromotionDecision judge_comparison(const PromotionRequest *request, LiveVersion live,
                                          Arena *arena, Error *err)
{
    int64_t version = live.version->version;
    if (request->compared_version != 0 && request->compared_version != version)
        return (PromotionDecision){false,
                                   "live moved while this job ran, so the two were not compared"};
    g_autofree char *finding = describe_finding(&request->comparison);
    if (!blocks_promotion(request->comparison.finding, request->mode))
        return (PromotionDecision){true, arena_text(arena, text_of(finding), err)};
    return (PromotionDecision){
        false, arena_printf(arena, err,
                            "live stays at version %" G_GINT64_FORMAT ", as %s; to serve "
                            "the new version all the same, set the alias live or train "
                            "with promote=true",
                            version, finding)};
}

static PromotionDecision decide(const PromotionRequest *request, LiveVersion live,
                                const VersionRecord *candidate, Arena *arena, Error *err)
{
    if (request->mode == PROMOTE_NEVER)
        return (PromotionDecision){false, "the request had promote=false"};
    if (request->mode == PROMOTE_ALWAYS)
        return (PromotionDecision){true, "the request had promote=true"};
    if (!live.version)
        return (PromotionDecision){true, "the model had no live version"};
    if (live.alias->pinned)
        return (PromotionDecision){
            false, "live was set by hand; set it again, or DELETE the alias to have "
                   "it follow new versions"};
    if (!is_same_target(live.version->target, candidate->target) &&
        !is_same_target(live.version->target, UNNAMED_TARGET))
        return (PromotionDecision){false,
                                   "the live version has another target; set the alias live to "
                                   "serve this one"};
    if (!g_str_equal(live.version->task, candidate->task))
        return (PromotionDecision){false,
                                   "the live version has another task; set the alias live to serve "
                                   "this one"};
    return judge_comparison(request, live, arena, err);
}

bool promotion_decide(const PromotionRequest *request, LiveVersion live,
                      const VersionRecord *candidate, Arena *arena, PromotionDecision *out,
                      Error *err)
{
    *out = decide(request, live, candidate, arena, err);
    return out->reason != NULL;
}

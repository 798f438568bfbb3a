#include "promotion.h"

bool live_find(Store *store, const char *model, Arena *arena, Live *out, Error *err)
{
    Live live = {0};
    TRY(store_find_alias(store, model, LIVE_ALIAS, arena, &live.alias, err));
    if (live.alias)
        TRY(store_find_version(store, model, live.alias->version, arena, &live.version, err));
    *out = live.version ? live : (Live){0};
    return true;
}

/* As columns are matched: whatever the letter case. */
static bool same_target(const char *a, const char *b)
{
    g_autofree char *a_key = a ? text_fold(text_of(a)) : NULL;
    g_autofree char *b_key = b ? text_fold(text_of(b)) : NULL;
    return g_strcmp0(a_key, b_key) == 0;
}

Verdict promotion_decide(Promotion asked, Live live, const VersionRecord *candidate)
{
    if (asked == PROMOTE_NEVER)
        return (Verdict){false, "the request had promote=false"};
    if (asked == PROMOTE_ALWAYS)
        return (Verdict){true, "the request had promote=true"};
    if (!live.version)
        return (Verdict){true, "the model had no live version"};
    if (live.alias->pinned)
        return (Verdict){false, "live was set by hand; set it again, or DELETE the alias to have "
                                "it follow new versions"};
    if (!same_target(live.version->target, candidate->target))
        return (Verdict){false, "the live version has another target; set the alias live to "
                                "serve this one"};
    if (!g_str_equal(live.version->task, candidate->task))
        return (Verdict){false, "the live version has another task; set the alias live to serve "
                                "this one"};
    return (Verdict){true, "live follows new versions"};
}

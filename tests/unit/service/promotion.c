#include "service/promotion.h"

#include "support/test.h"

TEST(a_better_version_is_promoted_only_over_the_one_it_was_compared_with)
{
    Error err;
    g_auto(Arena) arena = {0};
    const VersionRecord version = {.version = 2, .task = "regression", .target = "y"};
    const Live live = {&(AliasRecord){.version = 2}, &version};
    Bid bid = {.asked = PROMOTE_IF_BETTER, .comparison = {FOUND_NO_WORSE, .metric = "r2"}};
    for (bid.rival = 1; bid.rival <= 2; bid.rival++) {
        Verdict verdict;
        assert_ok(promotion_decide(&bid, live, &version, &arena, &verdict, &err));
        ck_assert(verdict.promoted == (bid.rival == 2));
        assert_contains(verdict.reason, verdict.promoted ? "beats the baseline" : "live moved");
    }
}

TEST_EACH(each_finding_has_its_reason_and_if_better_asks_more, FOUND_LIVE_UNAVAILABLE + 1)
{
    Error err;
    g_auto(Arena) arena = {0};
    const VersionRecord version = {.version = 2, .task = "regression", .target = "y"};
    const Live live = {&(AliasRecord){.version = 2}, &version};
    bool sound = _i == FOUND_NOTHING || _i == FOUND_NO_WORSE || _i == FOUND_CHANGED_WORLD ||
                 _i == FOUND_LEAK_REMOVED;
    bool tolerable = _i == FOUND_SLIGHTLY_WORSE || _i == FOUND_INCOMPARABLE;
    for (Promotion asked = PROMOTE_ALWAYS; asked <= PROMOTE_IF_BETTER; asked++) {
        Verdict verdict;
        Bid bid = {asked, 2, {_i, .metric = "r2", .classes = {"a", "b"}}};
        assert_ok(promotion_decide(&bid, live, &version, &arena, &verdict, &err));
        ck_assert(verdict.promoted ==
                  (sound || asked == PROMOTE_ALWAYS || (tolerable && asked == PROMOTE_AUTO)));
        if (!verdict.promoted)
            assert_contains(verdict.reason, "promote=true");
    }
}

#include "service/promotion.h"

#include "support/test.h"

TEST(a_better_version_is_promoted_only_over_the_one_it_was_compared_with)
{
    Error err;
    g_auto(Arena) arena = {0};
    const VersionRecord version = {.version = 2, .task = "regression", .target = "y"};
    const LiveVersion live = {&(AliasRecord){.version = 2}, &version};
    PromotionRequest request = {.mode = PROMOTE_IF_BETTER,
                                .comparison = {FOUND_NO_WORSE, .metric = "r2"}};
    for (request.compared_version = 1; request.compared_version <= 2; request.compared_version++) {
        PromotionDecision decision;
        assert_ok(promotion_decide(&request, live, &version, &arena, &decision, &err));
        ck_assert(decision.promoted == (request.compared_version == 2));
        assert_contains(decision.reason, decision.promoted ? "beats the baseline" : "live moved");
    }
}

TEST_EACH(each_finding_has_its_reason_and_if_better_asks_more, FOUND_LIVE_UNAVAILABLE + 1)
{
    Error err;
    g_auto(Arena) arena = {0};
    const VersionRecord version = {.version = 2, .task = "regression", .target = "y"};
    const LiveVersion live = {&(AliasRecord){.version = 2}, &version};
    bool sound = _i == FOUND_NOTHING || _i == FOUND_NO_WORSE || _i == FOUND_CONCEPT_DRIFT ||
                 _i == FOUND_LEAK_REMOVED;
    bool tolerable = _i == FOUND_SLIGHTLY_WORSE || _i == FOUND_INCOMPARABLE;
    for (PromotionMode mode = PROMOTE_ALWAYS; mode <= PROMOTE_IF_BETTER; mode++) {
        PromotionDecision decision;
        PromotionRequest request = {mode, 2, {_i, .metric = "r2", .classes = {"a", "b"}}};
        assert_ok(promotion_decide(&request, live, &version, &arena, &decision, &err));
        ck_assert(decision.promoted ==
                  (sound || mode == PROMOTE_ALWAYS || (tolerable && mode == PROMOTE_AUTO)));
        if (!decision.promoted)
            assert_contains(decision.reason, "promote=true");
    }
}

#include "fitd/service/names.h"

#include "support/test.h"

TEST(references_name_a_version_or_an_alias)
{
    static const struct {
        const char *text, *name, *alias;
        int64_t version;
    } cases[] = {
        {"a", "a", "live", 0},
        {"7.x_Y-z@12", "7.x_Y-z", "", 12},
        {"a@2nd", "a", "2nd", 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Error err;
        ModelRef ref;
        assert_ok(model_ref_parse(cases[i].text, &ref, &err));
        ck_assert_str_eq(ref.name, cases[i].name);
        ck_assert_str_eq(ref.alias, cases[i].alias);
        ck_assert_int_eq(ref.version, cases[i].version);
    }
}

TEST(bad_names_are_refused)
{
    static const char *const bad[] = {"", ".a", "a b", "a/b", "é", "@1", "a@", "a@1@2", "a@-1"};
    Error err;
    ModelRef ref;
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        assert_fails(model_ref_parse(bad[i], &ref, &err), ERR_INVALID, "not a valid");
    assert_ok(model_ref_parse(test_format("%064d@a%063d", 1, 1), &ref, &err));
    assert_fails(model_ref_parse(test_format("%065d", 1), &ref, &err), ERR_INVALID, "up to 64");
    assert_fails(model_ref_parse("a@0", &ref, &err), ERR_NOT_FOUND, "count from 1");
    assert_fails(model_ref_parse("a@99999999999999999999", &ref, &err), ERR_NOT_FOUND, "version");
    assert_fails(alias_check("12", &err), ERR_INVALID, "version number");
}

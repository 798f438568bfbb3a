#include "fixtures.h"

#include "fitd/math/rng.h"

static const cJSON *profiles_of(const char *csv, const char *keys)
{
    const Model *model = fit(table_from(csv), test_format("{'algorithm':'kmeans',%s}", keys));
    return json_at(document_of(reloaded(model)), "details.profiles");
}

static const cJSON *of_size(const cJSON *profiles, double size)
{
    const cJSON *profile = profiles->child;
    while (profile && number_at(profile, "size") != size)
        profile = profile->next;
    ck_assert_ptr_nonnull(profile);
    return profile;
}

TEST_EACH(traits_are_the_members_own_means_and_fractions, 3)
{
    const char *csv = "income,age,region\n80000,24,North\n81000,,North\n85000,26,North\n"
                      "30000,50,South\n31000,52,South\n32000,51,South\n33000,49,South\n"
                      "36000,48,North\n";
    const cJSON *profile = of_size(
        profiles_of(csv, test_format("'params':{'n_clusters':2,'metric':'%s'}", metrics[_i])), 3);
    ck_assert_str_eq(string_at(profile, "description"),
                     "always region=North (100% against 50%), "
                     "high income (82,000 against 51,000 overall), "
                     "low age (25 against 42.9 overall)");
    assert_near(number_at(profile, "share"), 3 / 8.0, 0);
    assert_contains(printed_at(profile, "traits.0"),
                    "{'column':'region','feature':'region=North','value':'North','share':1,"
                    "'overall':0.5,");
    assert_near(number_at(profile, "traits.0.effect"), G_PI_2, 1e-15);
    assert_near(number_at(profile, "traits.1.mean"), 82000, 0);
    assert_near(number_at(profile, "traits.1.effect"), 31000 / sqrt(581e6), 1e-14);
    assert_near(number_at(profile, "traits.2.overall"), 300 / 7.0, 1e-13);
}

TEST(dates_are_described_as_dates)
{
    const cJSON *profiles =
        profiles_of("joined\n2020-01-06\n2020-01-20\n2024-01-01\n2024-01-08\n2024-01-15\n",
                    "'params':{'n_clusters':2}");
    ck_assert_str_eq(string_at(of_size(profiles, 2), "description"),
                     "early joined (2020-01-13 against 2022-06-04 overall)");
    ck_assert_str_eq(string_at(of_size(profiles, 3), "traits.0.mean"), "2024-01-08");

    profiles = profiles_of("seen\n0001-01-01\n0001-01-01\n0001-01-02\n0001-01-02\n0001-01-02\n",
                           "'params':{'n_clusters':2}");
    assert_contains(string_at(of_size(profiles, 2), "description"),
                    "early seen (0001-01-01 00:00:00 against 0001-01-01 14:24:00 overall)");
}

TEST(a_number_that_shares_its_name_with_a_dates_days_is_no_date)
{
    const cJSON *profiles = profiles_of(
        "paid,paid.days\n2024-01-01,1\n2024-01-08,3\n2024-01-01,50\n2024-01-08,51\n2024-01-15,52\n",
        "'scale':false,'params':{'n_clusters':2}");
    assert_contains(string_at(of_size(profiles, 2), "description"),
                    "low paid.days (2 against 31.4 overall)");
}

TEST(text_is_described_by_its_distinctive_words)
{
    g_autoptr(GString) csv = g_string_new("note\n");
    for (int row = 0; row < 60; row++)
        g_string_append_printf(csv, "the %s of order n%d\n",
                               row % 3 ? "fast fast delivery" : "refund refund refund", row);
    const cJSON *profiles =
        profiles_of(test_format("%s", csv->str), "'params':{'n_clusters':2,'metric':'cosine'}");
    const cJSON *profile = of_size(profiles, 20);
    assert_contains(string_at(profile, "description"),
                    "always says \"refund\" in note (100% against 33%)");
    ck_assert_uint_eq(length_at(profile, "traits"), 3);
}

TEST(noise_and_constants_are_left_out)
{
    g_autoptr(GString) csv = g_string_new("signal,noise,constant\n");
    Rng rng = rng_stream(1, 0);
    for (int row = 0; row < 300; row++)
        g_string_append_printf(csv, "%d,%f,0.1\n", row % 3 * 100, rng_normal(&rng));
    const char *text = test_format("%s", csv->str);
    const cJSON *profiles = profiles_of(text, "'params':{'init':[[0,0,0],[100,0,0],[200,0,0]]}");
    ck_assert_str_eq(string_at(profiles, "0.description"), "low signal (0 against 100 overall)");
    assert_contains(string_at(profiles, "1.description"), "nothing sets it apart");
    ck_assert_str_eq(printed_at(profiles, "1.traits"), "[]");
    assert_near(number_at(profiles, "2.cluster"), 2, 0);

    profiles = profiles_of(text, "'params':{'n_clusters':1}");
    assert_contains(string_at(profiles, "0.description"), "nothing sets it apart");
}

TEST(figures_keep_the_digits_that_tell_them_apart)
{
    static const char *const cases[][2] = {
        {"1700000000000\n1700000000001\n1700000000010\n1700000000011\n1700000000013",
         "(1,700,000,000,000.5 against 1,700,000,000,007 overall)"},
        {"2001\n2003\n2020\n2021\n2022", "(2002 against 2013 overall)"},
        {"-123456\n-123458\n1\n2\n3", "(-123,000 against -49,400 overall)"},
        {"-0.3\n-0.3\n0.1\n0.2\n0.3", "(-0.3 against 0 overall)"},
        {"-1.7e308\n-1.7e308\n1.7e308\n1.7e308\n1.7e308", "(-1.7e+308 against 3.4e+307 overall)"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const cJSON *profiles =
            profiles_of(test_format("x\n%s\n", cases[i][0]), "'params':{'n_clusters':2}");
        assert_contains(string_at(of_size(profiles, 2), "description"), cases[i][1]);
    }
}

TEST(a_percentage_is_never_rounded_to_none_or_all)
{
    g_autoptr(GString) csv = g_string_new("plan\ngold\n");
    for (int row = 0; row < 300; row++)
        g_string_append(csv, "free\n");
    const cJSON *profiles = profiles_of(csv->str, "'params':{'n_clusters':2}");
    ck_assert_str_eq(string_at(of_size(profiles, 1), "description"),
                     "always plan=gold (100% against under 1%)");
}

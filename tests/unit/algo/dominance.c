#include "support/fitting.h"

static const char *const requests[] = {"'algorithm':'kmeans','params':{'n_clusters':2}",
                                       "'algorithm':'pca'"};

static const char *warning_for(int algorithm, const char *csv, const char *scale)
{
    const char *request = test_format("{%s,'scale':%s}", requests[algorithm], scale);
    return warning_in(document_of(fit(table_from(csv), request)), "dominant_column");
}

TEST_EACH(a_column_in_large_units_is_named_until_it_is_scaled, 2)
{
    const char *csv = "metres,grams\n1,10\n2,30\n3,20\n";
    assert_contains(warning_for(_i, csv, "false"), "\"grams\" holds 99.0% of the variance");
    assert_contains(warning_for(_i, csv, "false"), "scale=true");
    ck_assert_ptr_null(warning_for(_i, csv, "true"));
    assert_contains(warning_for(_i, "a,b\n1e200,1\n3e200,2\n2e200,4\n", "false"), "\"a\"");
}

TEST_EACH(categories_count_among_the_other_columns, 2)
{
    assert_contains(warning_for(_i, "x,pet\n0,cat\n10,dog\n0,dog\n10,cat\n", "false"), "98.0%");
    ck_assert_ptr_null(
        warning_for(_i, "x,y,pet\n0,0,cat\n1,0,dog\n0,0.01,dog\n1,0,cat\n", "false"));
}

TEST_EACH(a_column_with_nothing_to_drown_out_draws_no_warning, 2)
{
    ck_assert_ptr_null(warning_for(_i, "x,y\n1,4\n2,12\n3,8\n", "false"));
    ck_assert_ptr_null(warning_for(_i, "x\n1\n500\n900\n", "false"));
    ck_assert_ptr_null(warning_for(_i, "x,same,pet\n1,7,cat\n500,7,cat\n900,7,cat\n", "false"));
    ck_assert_ptr_null(warning_for(_i, "day\n2020-01-06\n2021-05-04\n2024-09-01\n", "false"));
}

#include "fitd/table/profile.h"

#include "fitd/table/join.h"
#include "reading.h"

/* Row n has the number n / 2 and the level n, but every tenth has the level "common". */
static const Table *numbered_rows(int first, int end)
{
    g_autoptr(GString) csv = g_string_new("n,level\n");
    for (int n = first; n < end; n++)
        g_string_append_printf(csv, n % 10 == 0 ? "%d,common\n" : "%d,v%d\n", n / 2, n);
    return must_read(csv->str, NULL);
}

/* The profile is saved and loaded after each change, as a data set's is. */
static const cJSON *change(Profile *profile, int first, int end, bool adds)
{
    Error err;
    g_autoptr(Table) rows = NULL;
    g_auto(Buffer) stored = {0};
    g_auto(Arena) arena = {0};
    const ColumnMoments *moments;
    assert_ok(profile_admit(profile, numbered_rows(first, end), &rows, &err));
    assert_ok((adds ? profile_add : profile_remove)(profile, rows, &err));
    assert_ok(table_moments(rows, &arena, &moments, &err));
    if (adds)
        profile_add_moments(profile, moments, rows->width);
    assert_ok(profile_save(profile, buffer_sink(&stored), &err));
    ck_assert_uint_lt(stored.length, 400000);
    profile_clear(profile);
    Text bytes = buffer_text(&stored);
    assert_ok(profile_load(source_from(&bytes), profile, &err));

    g_auto(Writer) out = {0};
    write_object(&out, NULL);
    profile_write(profile, &out);
    return finish_object(&out);
}

TEST(counts_are_exact_while_the_values_are_few)
{
    g_auto(Profile) profile = {0};
    change(&profile, 0, 3001, true);
    const cJSON *parts = change(&profile, 3001, 9000, true);
    assert_near(number_at(parts, "columns.0.mean"), 2249.5, 1e-10);
    assert_near(number_at(parts, "columns.0.std"), sqrt((4500.0 * 4500 - 1) / 12 * 9000 / 8999),
                1e-10);
    parts = change(&profile, 0, 1001, false);
    assert_near(number_at(parts, "columns.0.distinct"), 4000, 0);
    assert_near(number_at(parts, "columns.1.distinct"), 7200 + 1, 0);
    ck_assert_str_eq(printed_at(parts, "columns.1.top.0"), "{'value':'common','count':799}");
    ck_assert_str_eq(printed_at(parts, "columns.1.top.1"), "{'value':'v1001','count':1}");
    ck_assert(profile_is_exact(&profile));
}

TEST(many_values_are_estimated_until_too_few_of_the_sample_are_left)
{
    g_auto(Profile) profile = {0};
    const cJSON *parts = NULL;
    for (int first = 0; first < 100000; first += 20000)
        parts = change(&profile, first, first + 20000, true);
    assert_near(number_at(parts, "columns.0.distinct"), 10000, 0);
    assert_near(number_at(parts, "columns.1.distinct"), 90001, 9000);
    ck_assert_str_eq(printed_at(parts, "columns.1.top.0"), "{'value':'common','count':10000}");
    assert_near(number_at(change(&profile, 0, 50000, false), "columns.1.distinct"), 45001, 4500);
    ck_assert(!profile_is_exact(&profile) && !profile_is_stale(&profile));
    change(&profile, 50000, 98000, false);
    ck_assert(profile_is_stale(&profile));
}

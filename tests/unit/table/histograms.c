#include "reading.h"

#include <float.h>

static const cJSON *histogram_of(const Table *table)
{
    Error err;
    g_auto(Writer) out = {0};
    write_object(&out, NULL);
    assert_ok(table_write_histograms(table, 0, 1, &out, &err));
    return json_at(finish_object(&out), "histograms.0");
}

static const cJSON *summary_of(const double *values, size_t count)
{
    g_autoptr(GString) csv = g_string_new("x\n");
    for (size_t row = 0; row < count; row++)
        g_string_append_printf(csv, "%.17g\n", values[row]);
    return json_at(profile_of(must_read(csv->str, "{'types':'x:number'}")), "columns.0");
}

static const char *const examples[][3] = {
    {"x\n1\n4\n4\nNA\n", NULL, "'values':[1,2,3,4],'counts':[1,0,0,2]"},
    {"x\n2.5\n2.5\n", NULL, "'values':[2.5],'counts':[2]"},
    {"x\n0.1\n0.3\n1.4\n1.75\n", NULL,
     "'edges':[0.1,0.2,0.3,0.4,0.5,0.6,0.7,0.8,0.9,1,1.1,1.2,1.3,1.4,1.5,1.6,1.7,1.8],"
     "'counts':[1,0,1,0,0,0,0,0,0,0,0,0,0,1,0,0,1]"},
    {"x,y\n,1\n", NULL, "'edges':[],'counts':[]"},
    {"x,y\n,1\n", "{'types':'x:date'}", "'edges':[],'counts':[]"},
    {"x,y\n,1\n", "{'types':'x:text'}", "'of':'length','edges':[],'counts':[]"},
    {"x,y\n,1\n", "{'types':'x:category'}", "'values':[],'counts':[],'other':0"},
    {"x\n2024-02-28\n2024-03-01\n", NULL,
     "'edges':['2024-02-28','2024-02-29','2024-03-01','2024-03-02'],'counts':[1,0,1]"},
    {"x\n1969-12-31T23:59:59.5\n", NULL,
     "'edges':['1969-12-31T23:59:59Z','1970-01-01'],'counts':[1]"},
    {"x\n你好\nabc\nabc\n", "{'types':'x:text'}", "'of':'length','edges':[2,3,4],'counts':[1,2]"},
    {"x\na\nb\nc\nd\ne\nf\ng\nh\ni\nj\nk\nl\nl\n", NULL,
     "'values':['l','a','b','c','d','e','f','g','h','i'],'counts':[2,1,1,1,1,1,1,1,1,1],'other':2"},
    {"tea,jam\njam\n", "{'format':'baskets'}", "'values':['jam','tea'],'counts':[2,1],'other':0"},
};

TEST_EACH(each_type_has_its_histogram, G_N_ELEMENTS(examples))
{
    const char *const *example = examples[_i];
    const char *printed = printed_at(histogram_of(must_read(example[0], example[1])), "");
    ck_assert_str_eq(strchr(printed, ',') + 1, test_format("%s}", example[2]));
}

TEST(long_spans_of_dates_follow_the_calendar)
{
    const cJSON *months = histogram_of(must_read("x\n2022-03-15\n2023-12-31\n", NULL));
    ck_assert_str_eq(string_at(months, "edges.0"), "2022-03-01");
    ck_assert_str_eq(string_at(months, "edges.22"), "2024-01-01");
    const cJSON *ages = histogram_of(must_read("x\n0001-01-01\n9999-12-31\n", NULL));
    ck_assert_str_eq(string_at(ages, "edges.0"), "0001-01-01");
    ck_assert_str_eq(string_at(ages, "edges.1"), "0500-01-01");
    ck_assert_str_eq(string_at(ages, "edges.20"), "9999-12-31T23:59:59Z");
}

static void assert_binned(const double *values, size_t count)
{
    const cJSON *histogram = histogram_of(&(Table){count, 1, &(Column){"x", .numbers = values}});
    bool by_value = json_find(histogram, "values");
    const cJSON *edge = json_at(histogram, by_value ? "values.0" : "edges.0"), *bin;
    double total = 0;
    cJSON_ArrayForEach (bin, json_at(histogram, "counts")) {
        double low = edge->valuedouble, high = by_value ? low : edge->next->valuedouble, held = 0;
        for (size_t i = 0; i < count; i++)
            held +=
                values[i] >= low && (by_value || !bin->next ? values[i] <= high : values[i] < high);
        assert_near(by_value || low < high, true, 0);
        assert_near(bin->valuedouble, held, 0);
        total += held;
        edge = edge->next;
    }
    assert_near(total, (double)count, 0);
    ck_assert_uint_le(length_at(histogram, "counts"), 32);
}

TEST(each_number_lands_in_its_bin_at_any_scale_and_offset)
{
    static const double marks[] = {0,    DBL_TRUE_MIN, 3e-322,     1e-310, DBL_MIN, 0.3,    1,
                                   1e15, 0x1p53,       0x1p53 + 8, 1e22,   1e308,   DBL_MAX};
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++) {
        double mark = marks[i], below = nextafter(mark, 0);
        assert_binned((double[]){mark, below}, 2);
        assert_binned((double[]){-mark, -below}, 2);
        for (size_t j = 0; j < G_N_ELEMENTS(marks); j++) {
            assert_binned((double[]){mark, marks[j]}, 2);
            assert_binned((double[]){-mark, marks[j], below}, 3);
        }
    }
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int trial = 0; trial < 500; trial++) {
        double offset =
            ldexp(g_rand_double_range(random, -1, 1), g_rand_int_range(random, -1074, 1020));
        double spread = ldexp(offset, -g_rand_int_range(random, -2, 55)), values[20];
        for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
            values[i] = offset + spread * g_rand_double(random);
        assert_binned(values, G_N_ELEMENTS(values));
    }
}

TEST(a_profile_has_the_nearest_mean_and_deviation)
{
    double values[891];
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        values[i] = (double)i + 1;
    assert_near(number_at(summary_of(values, 891), "mean"), 446, 0);
    assert_near(number_at(summary_of(values, 891), "std"), sqrt(891.0 * 892 / 12), 0);
    assert_near(number_at(summary_of((double[]){-3, 1, 2}, 3), "mean"), 0, 0);
    assert_near(number_at(summary_of((double[]){0.1, 0.1, 0.1}, 3), "mean"), 0.1, 0);
    assert_near(number_at(summary_of((double[]){1e17, 3, -1e17}, 3), "mean"), 1, 0);
}

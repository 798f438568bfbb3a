#include "fixture.h"

#include "http/traffic.h"

TEST(latencies_fall_within_their_bounds)
{
    const HttpRoute routes[] = {{.method = "GET"}, {0}};
    Traffic *traffic = traffic_new(routes, 2);
    traffic_count(traffic, 0, routes, 200, 100);
    traffic_count(traffic, 1, routes, 200, 101);
    traffic_count(traffic, 1, routes, 422, 61 * G_TIME_SPAN_SECOND);
    size_t count;
    g_autofree HttpTraffic *sums = traffic_sum(traffic, &count);
    traffic_free(traffic);

    ck_assert_uint_eq(count, 2);
    ck_assert(sums[0].route == routes && !sums[1].route && sums[1].calls == 0);
    ck_assert_uint_eq(sums[0].within[0], 1);
    ck_assert_uint_eq(sums[0].within[1], 2);
    ck_assert_uint_eq(sums[0].within[HTTP_LATENCY_BOUNDS - 1], 2);
    ck_assert_uint_eq(sums[0].calls, 3);
    ck_assert_uint_eq(sums[0].by_status[422], 1);
    assert_near(sums[0].seconds, 61.000201, 1e-9);
}

TEST(calls_are_counted_by_route_across_threads)
{
    Fixture *fixture = fixture_start((HttpConfig){.threads = 2});
    for (int i = 0; i < 3; i++) {
        exchange(fixture, "GET /echo", "");
        exchange(fixture, test_format("GET /none/%d", i), "");
        exchange(fixture, test_format("PUT /echo/%d/and/b", i), "");
    }
    const cJSON *traffic = expect_status(exchange(fixture, "GET /traffic", ""), 200);
    const char *found = "{'calls':3,'ok':3,'not_found':0,'within_a_minute':3}";
    ck_assert_str_eq(printed_at(traffic, "routes.0"), found);
    ck_assert_str_eq(printed_at(traffic, "routes.2"), found);
    ck_assert_str_eq(
        printed_at(traffic, test_format("routes.%zu", length_at(traffic, "routes") - 1)),
        "{'calls':3,'ok':0,'not_found':3,'within_a_minute':3}");
    assert_near(number_at(traffic, "connections"), 10, 0);
}

#include "traffic.h"

#include <stdatomic.h>

const double http_latency_bounds[HTTP_LATENCY_BOUNDS] = {
    0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025,
    0.05,   0.1,     0.25,   0.5,   1,      2.5,   10,   60};

typedef _Atomic uint64_t AtomicCounter;

typedef struct {
    AtomicCounter microseconds;
    AtomicCounter by_latency[HTTP_LATENCY_BOUNDS + 1]; /* the last is past every bound */
    AtomicCounter by_status[HTTP_STATUSES];
} RouteCounters;

struct Traffic {
    const HttpRoute *routes;
    size_t route_count, threads;
    RouteCounters *counters; /* for each thread, one for each route and one for none */
};

Traffic *traffic_new(const HttpRoute *routes, size_t threads)
{
    size_t count = 0;
    while (routes[count].method)
        count++;
    Traffic *traffic = g_new(Traffic, 1);
    *traffic = (Traffic){routes, count, threads, g_new0(RouteCounters, threads * (count + 1))};
    return traffic;
}

void traffic_free(Traffic *traffic)
{
    g_free(traffic->counters);
    g_free(traffic);
}

static RouteCounters *counters_at(const Traffic *traffic, size_t thread, size_t route)
{
    return &traffic->counters[thread * (traffic->route_count + 1) + route];
}

/* A counter has only one writer, so a plain load and store suffice, with no locked addition. */
static void add(AtomicCounter *counter, uint64_t amount)
{
    uint64_t sum = atomic_load_explicit(counter, memory_order_relaxed) + amount;
    atomic_store_explicit(counter, sum, memory_order_relaxed);
}

void traffic_count(Traffic *traffic, size_t thread, const HttpRoute *route, unsigned status,
                   int64_t microseconds)
{
    double seconds = (double)microseconds / G_TIME_SPAN_SECOND;
    size_t bucket = 0;
    while (bucket < HTTP_LATENCY_BOUNDS && seconds > http_latency_bounds[bucket])
        bucket++;
    RouteCounters *counters = counters_at(
        traffic, thread, route ? (size_t)(route - traffic->routes) : traffic->route_count);
    add(&counters->microseconds, (uint64_t)microseconds);
    add(&counters->by_latency[bucket], 1);
    add(&counters->by_status[status], 1);
}

static void add_counters(HttpTraffic *sum, const RouteCounters *counters)
{
    for (size_t status = 0; status < HTTP_STATUSES; status++)
        sum->by_status[status] += counters->by_status[status];
    uint64_t within = 0;
    for (size_t bucket = 0; bucket < HTTP_LATENCY_BOUNDS; bucket++) {
        within += counters->by_latency[bucket];
        sum->within[bucket] += within;
    }
    sum->calls += within + counters->by_latency[HTTP_LATENCY_BOUNDS];
    sum->seconds += (double)counters->microseconds / G_TIME_SPAN_SECOND;
}

HttpTraffic *traffic_sum(const Traffic *traffic, size_t *count)
{
    *count = traffic->route_count + 1;
    HttpTraffic *sums = g_new0(HttpTraffic, *count);
    for (size_t route = 0; route < *count; route++) {
        sums[route].route = route < traffic->route_count ? &traffic->routes[route] : NULL;
        for (size_t thread = 0; thread < traffic->threads; thread++)
            add_counters(&sums[route], counters_at(traffic, thread, route));
    }
    return sums;
}

#include "traffic.h"

#include <stdatomic.h>

const double http_latency_bounds[HTTP_LATENCY_BOUNDS] = {
    0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025,
    0.05,   0.1,     0.25,   0.5,   1,      2.5,   10,   60};

typedef _Atomic uint64_t Counter;

typedef struct {
    Counter microseconds;
    Counter by_latency[HTTP_LATENCY_BOUNDS + 1]; /* the last is past every bound */
    Counter by_status[HTTP_STATUSES];
} Tally;

struct Traffic {
    const HttpRoute *routes;
    size_t route_count, threads;
    Tally *tallies; /* for each thread, one for each route and one for none */
};

Traffic *traffic_new(const HttpRoute *routes, size_t threads)
{
    size_t count = 0;
    while (routes[count].method)
        count++;
    Traffic *traffic = g_new(Traffic, 1);
    *traffic = (Traffic){routes, count, threads, g_new0(Tally, threads * (count + 1))};
    return traffic;
}

void traffic_free(Traffic *traffic)
{
    g_free(traffic->tallies);
    g_free(traffic);
}

static Tally *tally_at(const Traffic *traffic, size_t thread, size_t route)
{
    return &traffic->tallies[thread * (traffic->route_count + 1) + route];
}

/* With one writer, a plain load and store do the work of a locked addition. */
static void add(Counter *counter, uint64_t amount)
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
    Tally *tally =
        tally_at(traffic, thread, route ? (size_t)(route - traffic->routes) : traffic->route_count);
    add(&tally->microseconds, (uint64_t)microseconds);
    add(&tally->by_latency[bucket], 1);
    add(&tally->by_status[status], 1);
}

static void add_tally(HttpTraffic *sum, const Tally *tally)
{
    for (size_t status = 0; status < HTTP_STATUSES; status++)
        sum->by_status[status] += tally->by_status[status];
    uint64_t within = 0;
    for (size_t bucket = 0; bucket < HTTP_LATENCY_BOUNDS; bucket++) {
        within += tally->by_latency[bucket];
        sum->within[bucket] += within;
    }
    sum->calls += within + tally->by_latency[HTTP_LATENCY_BOUNDS];
    sum->seconds += (double)tally->microseconds / G_TIME_SPAN_SECOND;
}

HttpTraffic *traffic_sum(const Traffic *traffic, size_t *count)
{
    *count = traffic->route_count + 1;
    HttpTraffic *sums = g_new0(HttpTraffic, *count);
    for (size_t route = 0; route < *count; route++) {
        sums[route].route = route < traffic->route_count ? &traffic->routes[route] : NULL;
        for (size_t thread = 0; thread < traffic->threads; thread++)
            add_tally(&sums[route], tally_at(traffic, thread, route));
    }
    return sums;
}

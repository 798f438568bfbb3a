/* Counts of calls by route. Each HTTP thread writes a set of its own, so counting takes no lock. */
#pragma once

#include "fitd/http/http.h"

typedef struct Traffic Traffic;

Traffic *traffic_new(const HttpRoute *routes, size_t threads);
void traffic_free(Traffic *traffic);

/* Counts a call. Only the thread with this number may call it. `route` is in the table, or NULL. */
void traffic_count(Traffic *traffic, size_t thread, const HttpRoute *route, unsigned status,
                   int64_t microseconds);

/* Adds up all the threads' counts, for http_traffic. Safe from any thread. */
HttpTraffic *traffic_sum(const Traffic *traffic, size_t *count);

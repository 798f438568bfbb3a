/* Counts of calls by route. Each HTTP thread writes a set of its own, so counting takes no lock. */
#pragma once

#include "fitd/http/http.h"

typedef struct Traffic Traffic;

Traffic *traffic_new(const HttpRoute *routes, size_t threads);
void traffic_free(Traffic *traffic);

/* Only for the thread of that number. `route` is one of the table's, or NULL. */
void traffic_count(Traffic *traffic, size_t thread, const HttpRoute *route, unsigned status,
                   int64_t microseconds);

/* As http_traffic gives it. Safe from any thread. */
HttpTraffic *traffic_sum(const Traffic *traffic, size_t *count);

/* Queries: the calls that only some algorithms answer, such as /rules. */
#pragma once

#include "fitd/http/http.h"
#include "fitd/model/model.h"

/* The Query that a route serves, or NULL for any other route. */
const Query *route_query(const HttpRoute *route);

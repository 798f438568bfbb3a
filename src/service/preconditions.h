/* Conditional requests on data sets (RFC 9110, section 13). An entity tag is made of the
 * generation, which each upload draws at random, and the count of changes to it since. */
#pragma once

#include "fitd/service/datasets.h"

void set_entity_tag(Conditional *conditional, int64_t generation, int64_t revision);

/* Compares If-Match with the tag that has been set. */
bool check_if_match(const Conditional *conditional, const char *name, Error *err);

/* For a change. The caller holds the data set's lock until it has committed. */
bool check_preconditions(Service *service, const char *name, Conditional *conditional, Error *err);

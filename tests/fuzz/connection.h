/* Stands in for libmicrohttpd, so that our own checks of a request need no socket. */
#pragma once

#include "fitd/base/document.h"
#include "fitd/base/params.h"
#include "http/head.h"

/* query_read, of "a=1&b=2". */
bool query_from(Text query, cJSON **out, Error *err);

/* The values of the table's parameters, from such a query; NULL on failure. */
void *params_from(Text query, const ParamTable *table, Arena *arena, Error *err);

/* head_read, of "Name:value" lines. The head points into the arena. */
bool head_from(Text lines, Arena *arena, RequestHead *head, Error *err);

/* Chooses between JSON and CSV by a request's Accept headers (RFC 9110, section 12.5.1). */
#pragma once

#include <stdbool.h>

/* The most specific of the media ranges that match a type. */
typedef struct {
    int specificity; /* 0 if none matches */
    int position;
    double quality;
} MediaRangeMatch;

/* What the Accept headers have said so far. {0} stands for no header. */
typedef struct {
    MediaRangeMatch json, csv;
    int ranges;
} Accept;

void accept_add(Accept *accept, const char *header);

/* The higher quality wins, then the more specific range, then the earlier one. A tie goes to
 * JSON. */
bool accept_prefers_csv(const Accept *accept);

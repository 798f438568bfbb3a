/* Chooses between JSON and CSV by a request's Accept headers (RFC 9110, section 12.5.1). */
#pragma once

#include <stdbool.h>

/* The most specific of the media ranges that match a type. */
typedef struct {
    int specificity; /* 0 if none matches */
    int position;
    double quality;
} Match;

/* {0} stands for no header. */
typedef struct {
    Match json, csv;
    int ranges;
} Accept;

void accept_add(Accept *accept, const char *header);

/* By quality, then by which was named more exactly, then by which came first; failing all, JSON. */
bool accept_prefers_csv(const Accept *accept);

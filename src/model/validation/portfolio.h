/* The settings that `auto` tries. They were chosen together, on many tables, as a set whose blend
 * does well on all of them. */
#pragma once

#include "model/examples/examples.h"

typedef struct {
    const char *algorithm;
    const char *params; /* JSON, in which ' stands for " */
    bool tasks[2];      /* classification, regression */
    Effort effort;      /* the least that tries it */

    /* The largest table that it is tried on at normal effort, or 0 for any. Rows count for more
     * beyond 20 columns and, for boosting, beyond 5 classes. */
    double max_rows;

    double work;  /* the time of a fit, relative to the others */
    double gamma; /* if not 0, an SVM's gamma is this over the number of columns */
    bool scaled;  /* it needs scale=true, which is not its algorithm's default */
    bool never_blends;
} PortfolioEntry;

/* Ends with an entry that has no algorithm. The simpler models come first, and so win ties. */
extern const PortfolioEntry portfolio[];

/* Whether the entry is tried on these examples at this effort. */
bool portfolio_includes(const PortfolioEntry *entry, const Examples *examples, Effort effort);

/* Its parameters. The caller frees them. */
bool portfolio_settings(const PortfolioEntry *entry, const Examples *examples, cJSON **out,
                        Error *err);

/* Writes Prometheus's text exposition format. A failure to grow the buffer is recorded in
 * `failed`, so that callers check only once, at the end. */
#pragma once

#include "fitd/base/buffer.h"
#include "fitd/base/patterns.h"

#define EXPOSITION_MEDIA_TYPE "text/plain; version=0.0.4; charset=utf-8"

typedef struct {
    Buffer *text;
    Error *err;
    bool failed;
    const char *family;
    /* Unless these allow every name, a sample is written only if its `model` or `dataset` label is
     * inside them. Any other sample counts the work of all callers. */
    NamePatterns patterns;
} Exposition;

/* Label names and values, alternating. */
#define LABELS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Begins a family of samples. `type` is "counter", "gauge" or "histogram". */
void expose_family(Exposition *out, const char *name, const char *type, const char *help);

/* A sample of the latest family, with a `suffix` such as "_sum" or "". `labels` may be NULL.
 * A value that is unknown (NaN) is left out. */
void expose_sample(Exposition *out, const char *suffix, const char *const *labels, double value);

/* A family of one sample. */
void expose_gauge(Exposition *out, const char *name, const char *help, double value);

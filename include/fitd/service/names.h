/* The names of data sets, models and aliases, and references to a version of a model. */
#pragma once

#include "fitd/base/error.h"

#include <stdint.h>

enum { NAME_MAX_LENGTH = 64 };

/* NAME, NAME@3 or NAME@alias. */
typedef struct {
    char name[NAME_MAX_LENGTH + 1];
    char alias[NAME_MAX_LENGTH + 1]; /* "" for a version; `live` for a bare name */
    int64_t version;                 /* 0 for an alias */
} ModelRef;

/* `kind`, such as "data set", is named in the error. */
bool name_check(const char *name, const char *kind, Error *err);
bool alias_check(const char *alias, Error *err);

bool model_ref_parse(const char *text, ModelRef *out, Error *err);

/* These do not check the names that they are given. */
ModelRef model_ref_to_version(const char *name, int64_t version);
ModelRef model_ref_to_alias(const char *name, const char *alias);

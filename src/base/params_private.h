#pragma once

#include "fitd/base/params.h"

/* What the row accepts, as words that follow "must be". Free the result with g_free. */
char *param_expectation(const Param *param);

/* Sets the row's member of `values`; NULL stands for null. */
bool param_bind(const Param *param, const ParamTree *given, Arena *arena, void *values, Error *err);

/* Sets it to the row's default. */
bool param_bind_default(const Param *param, Arena *arena, void *values, Error *err);

static inline Names param_words(const Param *param)
{
    return (Names){param->words, param->words ? g_strv_length((char **)param->words) : 0};
}

static inline bool param_is_nullable(const Param *param)
{
    return param->nullable || !param->initial;
}

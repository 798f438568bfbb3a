/* What the params*.c files share. Binding is in params_value.c, and the rest in
 * params_describe.c. */
#pragma once

#include "fitd/base/params.h"

/* What the row accepts, as words that follow "must be". Free the result with g_free. */
char *param_expectation(const Param *param);

/* Sets the row's member of `values`; NULL stands for null. */
bool param_bind(const Param *param, const ParamTree *given, Arena *arena, void *values, Error *err);

/* Sets it to the row's default. */
bool param_bind_default(const Param *param, Arena *arena, void *values, Error *err);

/* Writes the member "default". */
void param_write_default(const Param *param, Writer *out);

/* The words "true" and "false" are written as booleans, and PARAM_UNSET as null. */
void param_write_word(Writer *out, const char *key, const Param *param, int word);

static inline bool word_is_boolean(const char *word)
{
    return g_str_equal(word, "true") || g_str_equal(word, "false");
}

static inline Names param_words(const Param *param)
{
    return (Names){param->words, param->words ? g_strv_length((char **)param->words) : 0};
}

static inline bool param_is_nullable(const Param *param)
{
    return param->nullable || !param->initial;
}

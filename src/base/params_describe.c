/* Parameter rows and their values, as JSON and in words. */
#include "params_private.h"

#include "fitd/base/document.h"

static const struct {
    const char *type;  /* for machines */
    const char *words; /* for people; NULL if the row's words say it all */
    bool has_range;
} kinds[] = {
    [PARAM_KIND_INT] = {"integer", "a whole number", true},
    [PARAM_KIND_REAL] = {"number", "a number", true},
    [PARAM_KIND_BOOL] = {"boolean", "true or false", false},
    [PARAM_KIND_CHOICE] = {"choice", NULL, false},
    [PARAM_KIND_MIXED] = {"number", "a number", true},
    [PARAM_KIND_STRING] = {"string", "a string", false},
    [PARAM_KIND_NAMES] = {"list", "a list of names", false},
    [PARAM_KIND_TREE] = {"json", "a JSON list or object", false},
};

char *param_expectation(const Param *param)
{
    GString *text = g_string_new(kinds[param->kind].words);
    if (kinds[param->kind].has_range && isfinite(param->min))
        g_string_append_printf(text, param->above_min ? " above %.15g" : " of at least %.15g",
                               param->min);
    if (kinds[param->kind].has_range && param->max != 0)
        g_string_append_printf(text, " and at most %.15g", param->max);
    if (param->words) {
        g_autofree char *words = names_join(param_words(param));
        g_string_append_printf(text, "%s%s%s", text->len > 0 ? ", or " : "",
                               param->words[1] ? "one of " : "", words);
    }
    return g_string_free(text, FALSE);
}

void param_write_word(Writer *out, const char *key, const Param *param, int word)
{
    const char *text = word == PARAM_UNSET ? NULL : param->words[word];
    if (text && word_is_boolean(text))
        write_raw(out, key, text_of(text));
    else
        write_string(out, key, text);
}

static void write_mixed(Writer *out, const char *key, const Param *param, NumberOrWord value)
{
    if (isnan(value.number)) {
        param_write_word(out, key, param, value.word);
        return;
    }
    char text[NUMBER_TEXT_SIZE + 2];
    number_format(value.number, text);
    if (!value.whole && !strpbrk(text, ".e"))
        g_strlcat(text, ".0", sizeof text);
    write_raw(out, key, text_of(text));
}

static void write_value(Writer *out, const char *key, const Param *param, const void *values)
{
    const void *member = (const char *)values + param->offset;
    switch (param->kind) {
    case PARAM_KIND_INT: {
        int64_t whole = *(const int64_t *)member;
        write_number(out, key, whole == PARAM_UNSET ? NAN : (double)whole);
        break;
    }
    case PARAM_KIND_REAL:
        write_number(out, key, *(const double *)member);
        break;
    case PARAM_KIND_BOOL:
        write_bool(out, key, *(const bool *)member);
        break;
    case PARAM_KIND_CHOICE:
        param_write_word(out, key, param, *(const int *)member);
        break;
    case PARAM_KIND_MIXED:
        write_mixed(out, key, param, *(const NumberOrWord *)member);
        break;
    case PARAM_KIND_STRING:
        write_string(out, key, *(const char *const *)member);
        break;
    case PARAM_KIND_NAMES:
        if (((const Names *)member)->items)
            write_strings(out, key, *(const Names *)member);
        else
            write_null(out, key);
        break;
    case PARAM_KIND_TREE:
        write_document(out, key, *(const ParamTree *const *)member);
        break;
    }
}

void params_write(const ParamTable *table, const void *values, Writer *out, const char *key)
{
    write_object(out, key);
    for (size_t i = 0; i < table->count; i++)
        write_value(out, table->rows[i].name, &table->rows[i], values);
    write_end(out);
}

void param_write_default(const Param *param, Writer *out)
{
    Param alone = *param;
    alone.offset = 0;
    g_autofree void *value = g_malloc(MAX(sizeof(NumberOrWord), sizeof(Names))); /* the largest */
    g_auto(Arena) arena = {0};
    Error refusal;
    if (param_bind_default(&alone, &arena, value, &refusal))
        write_value(out, "default", &alone, value);
    else
        out->failed = true;
}

static void describe_row(const Param *param, Writer *out)
{
    write_object(out, NULL);
    write_string(out, "name", param->name);
    write_string(out, "type", kinds[param->kind].type);
    param_write_default(param, out);
    write_bool(out, "nullable", param_is_nullable(param));
    if (kinds[param->kind].has_range && isfinite(param->min))
        write_number(out, param->above_min ? "above" : "min", param->min);
    if (kinds[param->kind].has_range && param->max != 0)
        write_number(out, "max", param->max);
    if (param->words)
        write_strings(out, "choices", param_words(param));
    write_string(out, "help", param->help);
    write_end(out);
}

void params_describe(const ParamTable *table, Writer *out, const char *key)
{
    write_array(out, key);
    for (size_t i = 0; i < table->count; i++)
        describe_row(&table->rows[i], out);
    write_end(out);
}

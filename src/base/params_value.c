/* Binds one given value to one row of a parameter table. */
#include "params_private.h"

#include "fitd/base/document.h"

#define MAX_EXACT_INTEGER 0x1p53

/* The result lasts until the end of the enclosing block. */
#define spelling_of(given) document_spelling(given, (char[NUMBER_TEXT_SIZE]){0})

static int find_word(const char *const *words, const char *spelling)
{
    for (int i = 0; words && spelling && words[i]; i++)
        if (g_ascii_strcasecmp(words[i], spelling) == 0)
            return i;
    return PARAM_UNSET;
}

static bool is_null(const Param *param, const cJSON *given)
{
    if (!given || cJSON_IsNull(given))
        return true;
    if (param->kind == PARAM_KIND_STRING || param->kind == PARAM_KIND_NAMES)
        return false; /* a column may be named "null" */
    const char *spelling = spelling_of(given);
    return find_word(param->words, spelling) == PARAM_UNSET &&
           find_word(PARAM_WORDS("null", "none"), spelling) != PARAM_UNSET;
}

static bool read_number(const Param *param, const char *spelling, double *out)
{
    if (!spelling)
        return false;
    Text text = text_trim(text_of(spelling));
    if (!number_parse(text.bytes, text.length, out))
        return false;
    return (param->above_min ? *out > param->min : *out >= param->min) &&
           (param->max == 0 || *out <= param->max);
}

static bool read_bool(const char *spelling, bool *out)
{
    int word =
        find_word(PARAM_WORDS("false", "true", "0", "1", "no", "yes", "off", "on"), spelling);
    *out = word % 2 == 1;
    return word != PARAM_UNSET;
}

static bool read_mixed(const Param *param, const char *spelling, NumberOrWord *out)
{
    *out = (NumberOrWord){.word = find_word(param->words, spelling), .number = NAN};
    if (out->word != PARAM_UNSET)
        return true;
    if (!read_number(param, spelling, &out->number))
        return false;
    out->whole = !strpbrk(spelling, ".eE") && fabs(out->number) <= MAX_EXACT_INTEGER;
    return true;
}

static bool refuse(const Param *param, const cJSON *given, Error *err)
{
    g_autofree char *expectation = param_expectation(param);
    g_auto(Writer) shown = {0};
    write_document(&shown, NULL, given);
    bool lost_braces =
        param->kind == PARAM_KIND_TREE && cJSON_IsString(given) && given->valuestring[0] == '"';
    return fail(err, ERR_INVALID, param->name, "%s must be %s, not %.*s%s", param->name,
                expectation, TEXT_EXCERPT(buffer_text(&shown.buffer)),
                lost_braces ? "; curl drops the braces of a URL unless it is given -g" : "");
}

static bool bind_whole(const Param *param, const cJSON *given, int64_t *out, Error *err)
{
    double number;
    if (!read_number(param, spelling_of(given), &number) || number != floor(number))
        return refuse(param, given, err);
    if (number > MAX_EXACT_INTEGER)
        return fail(err, ERR_INVALID, param->name, "%s must be a whole number of at most %.0f",
                    param->name, MAX_EXACT_INTEGER);
    *out = (int64_t)number;
    return true;
}

static bool holds_json(const cJSON *given)
{
    return cJSON_IsString(given) && (*given->valuestring == '[' || *given->valuestring == '{');
}

/* A copy that the arena owns, with JSON inside a string unpacked. */
static bool own_tree(const Param *param, const cJSON *given, Arena *arena, const cJSON **out,
                     Error *err)
{
    if (holds_json(given))
        return tree_parse(text_of(given->valuestring), param->name, arena, out, err);
    cJSON *tree = cJSON_Duplicate(given, true);
    arena_adopt(arena, tree, (GDestroyNotify)cJSON_Delete);
    *out = tree;
    return true;
}

static bool bind_tree(const Param *param, const cJSON *given, Arena *arena, const cJSON **out,
                      Error *err)
{
    if (holds_json(given) || cJSON_IsArray(given) || cJSON_IsObject(given))
        return own_tree(param, given, arena, out, err);
    int word = find_word(param->words, spelling_of(given));
    if (word == PARAM_UNSET)
        return refuse(param, given, err);
    g_autoptr(cJSON) canonical = cJSON_CreateString(param->words[word]);
    return own_tree(param, canonical, arena, out, err);
}

static bool split_names(const char *list, Arena *arena, Names *out, Error *err)
{
    size_t capacity = 1, count = 0;
    for (const char *at = list; *at; at++)
        capacity += *at == ',';
    char *rest = arena_text(arena, text_of(list), err);
    const char **items;
    TRY(rest && ARENA_NEW(arena, items, capacity, err));
    for (char *name; (name = strsep(&rest, ","));)
        if (*g_strstrip(name))
            items[count++] = name;
    *out = (Names){items, count};
    return true;
}

/* A name may itself open with a bracket, as [mm] does. One that goes on with a quotation mark was
 * meant as JSON, and is refused as such if it is broken. */
static bool spells_json_names(const Param *param, const char *spelling)
{
    if (*spelling != '[' && !(param->pairs && *spelling == '{'))
        return false;
    g_autoptr(cJSON) parsed = NULL;
    Error ignored;
    return spelling[1] == '"' || spelling[1] == '\'' ||
           document_parse(text_of(spelling), &parsed, &ignored);
}

static bool bind_names(const Param *param, const cJSON *given, Arena *arena, Names *out, Error *err)
{
    const char *spelling = spelling_of(given);
    if (spelling && !spells_json_names(param, spelling))
        return split_names(spelling, arena, out, err);

    const cJSON *list, *item;
    TRY(own_tree(param, given, arena, &list, err));
    if (!cJSON_IsArray(list) && !(param->pairs && cJSON_IsObject(list)))
        return refuse(param, given, err);
    const char **items;
    size_t count = 0;
    TRY(ARENA_NEW(arena, items, tree_count(list), err));
    cJSON_ArrayForEach (item, list) {
        const char *name = spelling_of(item);
        if (!name)
            return refuse(param, given, err);
        items[count] = item->string ? arena_printf(arena, err, "%s:%s", item->string, name)
                                    : arena_text(arena, text_of(name), err);
        TRY(items[count++]);
    }
    *out = (Names){items, count};
    return true;
}

#define VALUE_OF(Type, ...) &(Type){__VA_ARGS__}, sizeof(Type)

/* What each kind of member holds for null. */
static const struct {
    const void *value;
    size_t size;
} nulls[] = {
    [PARAM_KIND_INT] = {VALUE_OF(int64_t, PARAM_UNSET)},
    [PARAM_KIND_REAL] = {VALUE_OF(double, NAN)},
    [PARAM_KIND_BOOL] = {VALUE_OF(bool, false)},
    [PARAM_KIND_CHOICE] = {VALUE_OF(int, PARAM_UNSET)},
    [PARAM_KIND_MIXED] = {VALUE_OF(NumberOrWord, .word = PARAM_UNSET, .number = NAN)},
    [PARAM_KIND_STRING] = {VALUE_OF(char *, NULL)},
    [PARAM_KIND_NAMES] = {VALUE_OF(Names, NULL, 0)},
    [PARAM_KIND_TREE] = {VALUE_OF(ParamTree *, NULL)},
};

bool param_bind(const Param *param, const cJSON *given, Arena *arena, void *values, Error *err)
{
    void *member = (char *)values + param->offset;
    if (is_null(param, given)) {
        memcpy(member, nulls[param->kind].value, nulls[param->kind].size);
        return param_is_nullable(param) || refuse(param, given, err);
    }
    const char *spelling = spelling_of(given);
    switch (param->kind) {
    case PARAM_KIND_INT:
        return bind_whole(param, given, member, err);
    case PARAM_KIND_REAL:
        return read_number(param, spelling, member) || refuse(param, given, err);
    case PARAM_KIND_BOOL:
        return read_bool(spelling, member) || refuse(param, given, err);
    case PARAM_KIND_CHOICE:
        *(int *)member = find_word(param->words, spelling);
        return *(int *)member != PARAM_UNSET || refuse(param, given, err);
    case PARAM_KIND_MIXED:
        return read_mixed(param, spelling, member) || refuse(param, given, err);
    case PARAM_KIND_STRING:
        return spelling ? (*(char **)member = arena_text(arena, text_of(spelling), err)) != NULL
                        : refuse(param, given, err);
    case PARAM_KIND_NAMES:
        return bind_names(param, given, arena, member, err);
    case PARAM_KIND_TREE:
        return bind_tree(param, given, arena, member, err);
    }
    g_assert_not_reached();
}

bool param_bind_default(const Param *param, Arena *arena, void *values, Error *err)
{
    cJSON initial = {.type = cJSON_String, .valuestring = (char *)param->initial};
    return param_bind(param, param->initial ? &initial : NULL, arena, values, err);
}

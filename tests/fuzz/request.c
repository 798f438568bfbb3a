/* All of a request but its table. An input is "PATH?QUERY" on one line, then headers up to a form
 * feed, then a body. Each part is tried whether or not the others are sound. */
#include "connection.h"
#include "fitd/api/api.h"
#include "fitd/base/number.h"
#include "fitd/model/train.h"
#include "fitd/service/names.h"
#include "fuzz.h"
#include "http/access.h"
#include "http/target.h"
#include "model/encoder/words.h"
#include "samples.h"

static void check_reference(const char *text)
{
    Error err;
    ModelRef ref;
    if (!accepted(model_ref_parse(text, &ref, &err)))
        return;
    require(g_str_has_prefix(text, ref.name) && !strchr(ref.name, '/'));
    require_ok(name_check(ref.name, "model", &err));
    require(ref.version > 0 ? ref.alias[0] == '\0' : alias_check(ref.alias, &err));
}

static void check_path(Text text)
{
    Error err;
    g_autofree char *copy = g_strndup(text.bytes, text.length);
    char *target = copy;
    const char *host = NULL;
    Path path;
    if (!accepted(target_take_authority(&target, &host, &err) && path_split(target, &path, &err)))
        return;
    require(!host || (*host && !strpbrk(host, "/@")));
    for (size_t i = 0; i < MIN(path.count, PATH_MAX_SEGMENTS); i++)
        require(g_utf8_validate(path.segments[i], -1, NULL));

    const char *captures[HTTP_MAX_CAPTURES];
    g_autofree char *methods = route_methods(api_routes, &path);
    if (route_find(api_routes, "GET", &path, captures)) {
        require(methods && strstr(methods, "GET"));
        if (captures[0])
            check_reference(captures[0]);
    }
}

static void check_headers(Text lines)
{
    Error err;
    g_auto(Arena) arena = {0};
    RequestHead head;
    if (!accepted(head_from(lines, &arena, &head, &err)))
        return;
    require(head.host && !(head.chunked && head.length > 0));

    AccessRules access = {0};
    require_ok(access_init(&access, &(HttpConfig){0}, &err));
    if (accepted(access_check(&access, &head, &err)) && head.origin)
        require(strcasestr(head.origin, head.host));
    access_clear(&access);
}

/* Nested parameters, such as class weights, are read only against a table. */
static void check_plan(Recipe *recipe)
{
    Error err;
    g_autoptr(Training) training = NULL;
    g_autoptr(Table) table = sample_table();
    if (accepted(training_plan(recipe, table, NULL, (LiveTarget){0}, &training, &err)))
        require(recipe->algorithm->tasks[recipe->keys.task]);
}

/* A row is selected by its own cells alone, and the range of those cells never rules it out. */
static void check_where(const cJSON *given)
{
    Error err;
    g_auto(Arena) arena = {0};
    g_autoptr(Table) table = sample_table(), selected = NULL;
    const Where *where;
    const bool *matches, *again;
    size_t count, recount;
    if (!accepted(where_parse(given, &arena, &where, &err) &&
                  where_match(where, table, &arena, &matches, &count, &err) &&
                  table_where(table, where, &selected, &err) &&
                  where_match(where, selected, &arena, &again, &recount, &err)))
        return;
    require(selected->rows == count && recount == count);
    const bool *first = memchr(matches, true, table->rows);
    for (size_t c = 0; first && c < table->width; c++) {
        double cell = table->columns[c].numbers ? table->columns[c].numbers[first - matches] : NAN;
        require(where_may_match(where, table, c, (ColumnRange){cell, cell, isnan(cell)}));
    }
}

/* What is stored with a model must mean the same when it is loaded. */
static void check_recipe(const cJSON *request)
{
    Error err;
    g_autoptr(Recipe) recipe = NULL, again = NULL;
    if (!accepted(recipe_parse(request, &recipe, &err)))
        return;
    g_auto(Writer) first = {0}, second = {0};
    recipe_write(recipe, &first, NULL);
    g_autoptr(cJSON) written = parse_written(&first);
    require_ok(recipe_parse(written, &again, &err));
    recipe_write(again, &second, NULL);
    require(text_equal(buffer_text(&first.buffer), buffer_text(&second.buffer)));
    check_plan(recipe);
}

static void check_binding(const ParamTable *table, const cJSON *given)
{
    Error err;
    g_auto(Arena) arena = {0};
    void *values = arena_alloc(&arena, 1, table->size, &err);
    require_ok(values);
    if (!accepted(params_bind(table, given, &arena, values, &err)))
        return;
    g_auto(Writer) out = {0};
    params_write(table, values, &out, NULL);
    g_autoptr(cJSON) written = parse_written(&out);
    require_ok(params_bind(table, written, &arena, values, &err));
}

static void check_query(Text text)
{
    Error err;
    g_autoptr(cJSON) query = NULL;
    if (!accepted(query_from(text, &query, &err)) || !query)
        return;
    check_recipe(query);
    for (size_t i = 0; i < algorithm_count(); i++)
        for (const Query *asked = algorithm_at(i)->queries; asked && asked->name; asked++)
            check_binding(&asked->params, query);
}

static void check_numbers_in(const cJSON *value)
{
    char storage[NUMBER_TEXT_SIZE];
    if (document_is_number(value))
        check_number(text_of(document_spelling(value, storage)), document_number(value));
    for (const cJSON *child = value->child; child; child = child->next)
        check_numbers_in(child);
}

static void check_document(Text text)
{
    Error err;
    g_autoptr(cJSON) document = NULL, rest = NULL;
    if (!accepted(document_parse(text, &document, &err)))
        return;
    check_numbers_in(document);

    g_auto(Writer) first = {0}, second = {0};
    write_document(&first, NULL, document);
    g_autoptr(cJSON) again = parse_written(&first);
    write_document(&second, NULL, again);
    require(text_equal(buffer_text(&first.buffer), buffer_text(&second.buffer)));

    Text member;
    require_ok(document_parse_except(text, "data", &member, &rest, &err));
    require(!member.bytes == !cJSON_GetObjectItemCaseSensitive(document, "data"));
    check_where(cJSON_GetObjectItemCaseSensitive(document, "where"));
    if (cJSON_IsObject(rest))
        check_recipe(rest);
}

static void check_numeral(Text text)
{
    double number;
    if (!number_parse(text.bytes, text.length, &number))
        return;
    require(isfinite(number));
    check_number(text, number);
    char printed[NUMBER_TEXT_SIZE];
    check_number((Text){printed, number_format(number, printed)}, number);
}

static bool check_words(void *context G_GNUC_UNUSED, const Text *words, size_t count,
                        Error *err G_GNUC_UNUSED)
{
    require(count > 0 && count <= WORD_BATCH);
    for (const Text *word = words; word < words + count; word++) {
        require(word->length > 0 && g_utf8_validate_len(word->bytes, word->length, NULL));
        require(!memchr(word->bytes, ' ', word->length));
    }
    return true;
}

static void check_prose(Text text)
{
    Error err;
    g_auto(Buffer) scratch = {0};
    if (g_utf8_validate_len(text.bytes, text.length, NULL))
        require_ok(words_visit(text, 0, &scratch, check_words, NULL, &err));
}

static void read_request(Text input)
{
    Text target = take_until(&input, '\n');
    check_path(take_until(&target, '?'));
    check_query(target);
    check_headers(take_until(&input, '\f'));
    check_document(input);
    check_numeral(input);
    check_prose(input);
}

const FuzzTarget request_target = {.name = "request", .run = read_request};

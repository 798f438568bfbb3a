/* The schemas that tables give. An algorithm such as naive_bayes gets NaiveBayesParams,
 * NaiveBayesRequest and NaiveBayesModel, and needs a NaiveBayesDetails in algorithms.json. */
#include "api/handlers.h"
#include "fitd/model/recipe.h"
#include "fitd/table/read.h"
#include "fitd/table/tensor.h"
#include "generated.h"

#define SCHEMAS "#/components/schemas/"

/* "naive_bayes" and "Model" give "NaiveBayesModel". Free the result with g_free. */
static char *schema_name(const char *stem, const char *suffix)
{
    GString *name = g_string_new(NULL);
    for (const char *at = stem; *at; at++)
        if (*at != '_')
            g_string_append_c(name, at == stem || at[-1] == '_' ? g_ascii_toupper(*at) : *at);
    return g_string_free(g_string_append(name, suffix), FALSE);
}

static void begin_schema(Writer *out, const char *stem, const char *suffix)
{
    g_autofree char *name = schema_name(stem, suffix);
    write_object(out, name);
}

static void write_pointer(Writer *out, const char *key, const char *stem, const char *suffix)
{
    g_autofree char *name = schema_name(stem, suffix);
    g_autofree char *pointer = g_strconcat(SCHEMAS, name, NULL);
    write_string(out, key, pointer);
}

static void write_ref(Writer *out, const char *key, const char *stem, const char *suffix)
{
    write_object(out, key);
    write_pointer(out, "$ref", stem, suffix);
    write_end(out);
}

static void write_enumeration(Writer *out, const char *key, Names words)
{
    write_object(out, key);
    write_string(out, "type", "string");
    write_strings(out, "enum", words);
    write_end(out);
}

static void write_enumerations(Writer *out)
{
    const char *codes[ERR_KINDS];
    for (ErrorKind kind = 0; kind < ERR_KINDS; kind++)
        codes[kind] = error_code(kind);
    g_autofree const char **algorithms = g_new(const char *, algorithm_count());
    for (size_t i = 0; i < algorithm_count(); i++)
        algorithms[i] = algorithm_at(i)->name;
    write_enumeration(out, "ErrorCode", (Names){codes, ERR_KINDS});
    write_enumeration(out, "AlgorithmName", (Names){algorithms, algorithm_count()});
    write_enumeration(out, "Task", (Names){task_names, TASK_COUNT});
    write_enumeration(out, "ColumnType", (Names){column_type_names, COLUMN_TYPES});
    write_enumeration(out, "Datatype", (Names){tensor_type_names, TENSOR_TYPES});
}

/* An object with the table's rows as members. `omitted` may be NULL. */
static void write_table(const ParamTable *table, const char *const *omitted, Writer *out)
{
    write_string(out, "type", "object");
    write_object(out, "properties");
    for (const Param *param = table->rows; param < table->rows + table->count; param++) {
        if (omitted && g_strv_contains(omitted, param->name))
            continue;
        write_object(out, param->name);
        write_string(out, "description", param->help);
        param_write_schema(param, PARAM_IN_BODY, out);
        write_end(out);
    }
    write_end(out);
}

static void write_params(Writer *out, const char *stem, const ParamTable *table)
{
    begin_schema(out, stem, "Params");
    write_table(table, NULL, out);
    write_bool(out, "additionalProperties", false);
    write_end(out);
}

/* Leaves open the schema and its properties, which so far hold the algorithm and its params. */
static void begin_variant(const Algorithm *algorithm, const char *suffix, const char *shared,
                          Names required, Writer *out)
{
    begin_schema(out, algorithm->name, suffix);
    if (algorithm->help)
        write_string(out, "description", algorithm->help);
    write_array(out, "allOf");
    write_ref(out, NULL, shared, "");
    write_end(out);
    write_string(out, "type", "object");
    write_strings(out, "required", required);
    write_object(out, "properties");
    write_enumeration(out, "algorithm", (Names){&algorithm->name, 1});
    write_ref(out, "params", algorithm->name, "Params");
}

static void write_request(const Algorithm *algorithm, Writer *out)
{
    static const char *const required[] = {"algorithm", "target"};
    bool supervised = algorithm_is_supervised(algorithm);
    write_params(out, algorithm->name, &algorithm->params);
    begin_variant(algorithm, "Request", "TrainingOptions", (Names){required, supervised ? 2 : 1},
                  out);
    if (supervised) {
        write_object(out, "target");
        write_string(out, "description", params_find(&recipe_params, "target")->help);
        write_string(out, "type", "string");
        write_end(out);
    }
    write_end(out);
    write_end(out);
}

static void write_model(const Algorithm *algorithm, Writer *out)
{
    static const char *const required[] = {"algorithm", "params", "details"};
    begin_variant(algorithm, "Model", "ModelReport", (Names){required, G_N_ELEMENTS(required)},
                  out);
    write_ref(out, "details", algorithm->name, "Details");
    write_end(out);
    write_end(out);
}

/* The registry's algorithms and then auto, which can be asked for but is no kind of model. */
static const Algorithm *choice_at(size_t index)
{
    return index < algorithm_count() ? algorithm_at(index) : &auto_algorithm;
}

static void write_refs(Writer *out, const char *key, const char *suffix, size_t choices)
{
    write_array(out, key);
    for (size_t i = 0; i < choices; i++)
        write_ref(out, NULL, choice_at(i)->name, suffix);
    write_end(out);
}

static void write_union(Writer *out, const char *name, const char *suffix, size_t choices)
{
    write_object(out, name);
    write_refs(out, "oneOf", suffix, choices);
    write_object(out, "discriminator");
    write_string(out, "propertyName", "algorithm");
    write_object(out, "mapping");
    for (size_t i = 0; i < choices; i++)
        write_pointer(out, choice_at(i)->name, choice_at(i)->name, suffix);
    write_end(out);
    write_end(out);
    write_end(out);
}

static void write_algorithms(Writer *out)
{
    for (size_t i = 0; i < algorithm_count(); i++) {
        const Algorithm *algorithm = algorithm_at(i);
        write_request(algorithm, out);
        write_model(algorithm, out);
        for (const Query *query = algorithm->queries; query && query->name; query++)
            if (query->takes_body)
                write_params(out, query->name, &query->params);
    }
    write_request(&auto_algorithm, out);
    write_union(out, "TrainingRequest", "Request", algorithm_count() + 1);
    write_union(out, "Model", "Model", algorithm_count());
    write_object(out, "AlgorithmParams");
    write_refs(out, "anyOf", "Params", algorithm_count());
    write_end(out);
}

void write_schemas(Writer *out)
{
    write_enumerations(out);
    write_params(out, "alias", &alias_params);
    write_params(out, "index", &index_params);
    write_params(out, "validation", &validation_params);
    write_object(out, "ReadOptions");
    write_table(&read_params, NULL, out);
    write_end(out);
    write_object(out, "TrainingOptions");
    write_table(&recipe_params, PARAM_WORDS("algorithm", "params"), out);
    write_end(out);
    write_algorithms(out);
}

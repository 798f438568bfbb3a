/* The schemas that are generated from tables. An algorithm such as naive_bayes gets
 * NaiveBayesParams, NaiveBayesRequest and NaiveBayesModel, and needs a NaiveBayesDetails in
 * algorithms.json. */
#include "api/handlers.h"
#include "fitd/model/log_columns.h"
#include "fitd/model/recipe.h"
#include "fitd/table/read.h"
#include "fitd/table/tensor.h"
#include "openapi.h"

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

static void write_schema_uri(Writer *out, const char *key, const char *stem, const char *suffix)
{
    g_autofree char *name = schema_name(stem, suffix);
    g_autofree char *uri = g_strconcat(SCHEMAS, name, NULL);
    write_string(out, key, uri);
}

static void write_ref(Writer *out, const char *key, const char *stem, const char *suffix)
{
    write_object(out, key);
    write_schema_uri(out, "$ref", stem, suffix);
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

/* Describes an object that has a property for each parameter, except for those named in `omitted`,
 * which may be NULL. */
static void write_param_properties(const ParamTable *table, const char *const *omitted, Writer *out)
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

static void write_params_schema(Writer *out, const char *stem, const ParamTable *table)
{
    begin_schema(out, stem, "Params");
    write_param_properties(table, NULL, out);
    write_bool(out, "additionalProperties", false);
    write_end(out);
}

/* Begins one algorithm's variant of `base_schema`, with the properties "algorithm" and "params".
 * The caller adds any other properties, and closes both them and the schema. */
static void begin_variant(const Algorithm *algorithm, const char *suffix, const char *base_schema,
                          Names required, Writer *out)
{
    begin_schema(out, algorithm->name, suffix);
    if (algorithm->help)
        write_string(out, "description", algorithm->help);
    write_array(out, "allOf");
    write_ref(out, NULL, base_schema, "");
    write_end(out);
    write_string(out, "type", "object");
    write_strings(out, "required", required);
    write_object(out, "properties");
    write_enumeration(out, "algorithm", (Names){&algorithm->name, 1});
    write_ref(out, "params", algorithm->name, "Params");
}

static void write_request_schema(const Algorithm *algorithm, Writer *out)
{
    static const char *const required[] = {"algorithm", "target"};
    bool supervised = algorithm_is_supervised(algorithm);
    write_params_schema(out, algorithm->name, &algorithm->params);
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

static void write_model_schema(const Algorithm *algorithm, Writer *out)
{
    static const char *const required[] = {"algorithm", "params", "details"};
    begin_variant(algorithm, "Model", "ModelReport", (Names){required, G_N_ELEMENTS(required)},
                  out);
    write_ref(out, "details", algorithm->name, "Details");
    write_end(out);
    write_end(out);
}

/* A request may name any algorithm of the registry, or "auto", which comes last. No model has
 * "auto" as its algorithm. */
static const Algorithm *requestable_algorithm(size_t index)
{
    return index < algorithm_count() ? algorithm_at(index) : &auto_algorithm;
}

static void write_refs(Writer *out, const char *key, const char *suffix, size_t count)
{
    write_array(out, key);
    for (size_t i = 0; i < count; i++)
        write_ref(out, NULL, requestable_algorithm(i)->name, suffix);
    write_end(out);
}

/* Writes the union of the first `count` algorithms' variants, told apart by "algorithm". */
static void write_union(Writer *out, const char *name, const char *suffix, size_t count)
{
    write_object(out, name);
    write_refs(out, "oneOf", suffix, count);
    write_object(out, "discriminator");
    write_string(out, "propertyName", "algorithm");
    write_object(out, "mapping");
    for (size_t i = 0; i < count; i++)
        write_schema_uri(out, requestable_algorithm(i)->name, requestable_algorithm(i)->name,
                         suffix);
    write_end(out);
    write_end(out);
    write_end(out);
}

static void write_algorithms(Writer *out)
{
    for (size_t i = 0; i < algorithm_count(); i++) {
        const Algorithm *algorithm = algorithm_at(i);
        write_request_schema(algorithm, out);
        write_model_schema(algorithm, out);
        for (const Query *query = algorithm->queries; query && query->name; query++)
            if (query->takes_body)
                write_params_schema(out, query->name, &query->params);
    }
    write_request_schema(&auto_algorithm, out);
    write_union(out, "TrainingRequest", "Request", algorithm_count() + 1);
    write_union(out, "Model", "Model", algorithm_count());
    write_object(out, "AlgorithmParams");
    write_refs(out, "anyOf", "Params", algorithm_count());
    write_end(out);
}

void write_generated_schemas(Writer *out)
{
    write_enumerations(out);
    write_params_schema(out, "alias", &alias_params);
    write_params_schema(out, "cost", &cost_params);
    write_params_schema(out, "index", &index_params);
    write_params_schema(out, "log", &log_params);
    write_params_schema(out, "validation", &validation_params);
    write_object(out, "ReadOptions");
    write_param_properties(&read_params, NULL, out);
    write_end(out);
    write_object(out, "TrainingOptions");
    write_param_properties(&recipe_params, PARAM_WORDS("algorithm", "params"), out);
    write_end(out);
    write_algorithms(out);
}

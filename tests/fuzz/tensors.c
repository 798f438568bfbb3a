/* The reader of inference requests. An input is a request's JSON and then, after a form feed, its
 * binary data. It is read for each of a few sets of the sample's columns. */
#include "fitd/table/tensor.h"
#include "fuzz.h"
#include "samples.h"
#include "tables.h"

enum { MAX_COLUMNS = 3 };

static const struct {
    size_t count, columns[MAX_COLUMNS];
} selections[] = {{1, {0}}, {2, {1, 2}}, {3, {3, 4, 5}}};

static void read_for(const Upload *upload, const InferRequest *request, const Table *trained)
{
    Error err;
    g_autoptr(Schema) schema = NULL;
    g_autoptr(Table) table = NULL;
    const Dictionary *known[MAX_COLUMNS];
    for (size_t c = 0; c < trained->width; c++)
        known[c] = trained->columns[c].levels;
    require_ok(schema_of(trained, &schema, &err));
    if (!accepted(table_read_tensors(upload, request, schema, known, &table, &err))) {
        require(err.kind != ERR_MEMORY);
        return;
    }
    require(table->width == trained->width && table->rows * table->width <= upload->body.length);
    check_table(table);
}

static void read_tensors(Text input)
{
    if (input.length == 0)
        return;
    Text rest = input, json = take_until(&rest, '\f');
    g_autofree char *length =
        json.length < input.length ? g_strdup_printf("%zu", json.length) : NULL;
    g_autofree char *body = g_memdup2(input.bytes, json.length + rest.length);
    if (rest.length > 0)
        memcpy(body + json.length, rest.bytes, rest.length);

    Error err;
    g_auto(Arena) arena = {0};
    Upload upload = {.body = {body, json.length + rest.length}};
    InferRequest request;
    if (!accepted(infer_request_parse(upload.body, length, &arena, &request, &err)))
        return;
    g_autoptr(Table) sample = sample_table();
    for (size_t i = 0; i < G_N_ELEMENTS(selections); i++) {
        g_autoptr(Table) trained = NULL;
        require_ok(
            table_select(sample, selections[i].columns, selections[i].count, &trained, &err));
        read_for(&upload, &request, trained);
    }
}

/* A row of two binary elements, of each type. Those of BYTES are empty. */
static void make_seeds(GPtrArray *seeds)
{
    static const size_t sizes[TENSOR_TYPES] = {1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8, 4};
    for (TensorType type = 0; type < TENSOR_TYPES; type++) {
        GString *seed = g_string_new(NULL);
        g_string_printf(seed,
                        "{\"inputs\":[{\"name\":\"in\",\"datatype\":\"%s\",\"shape\":[1,2],"
                        "\"parameters\":{\"binary_data_size\":%zu}}]}\f",
                        tensor_type_names[type], 2 * sizes[type]);
        for (size_t i = 0; i < 2 * sizes[type]; i++)
            g_string_append_c(seed, type == TENSOR_BYTES ? '\0' : '=');
        g_ptr_array_add(seeds, g_string_free_to_bytes(seed));
    }
}

const FuzzTarget tensors_target = {
    .name = "tensors", .run = read_tensors, .make_seeds = make_seeds};

/* The readers of other libraries' models. An input is a model's file. */
#include "fitd/model/import.h"
#include "fuzz.h"
#include "models.h"

/* Rows for the model: one of gaps, and then ones in which every cell is 0, 1 or 2. */
static char *rows_for(const Model *model)
{
    GString *rows = g_string_new("[");
    size_t width = schema_names(model_schema(model)).count;
    for (const char *const *cell = PARAM_WORDS("null", "0", "1", "2"); *cell; cell++) {
        for (size_t c = 0; c < width; c++)
            g_string_append_printf(rows, "%c%s", c == 0 ? '[' : ',', *cell);
        g_string_append(rows, cell[1] ? "]," : "]]");
    }
    return g_string_free(rows, false);
}

static void import(Text input, ImportFormat format)
{
    Error err;
    g_auto(Buffer) converted = {0};
    g_autoptr(Model) model = NULL;
    ImportOptions options = {.format = format, .rounds = PARAM_UNSET};
    if (!accepted(import_check(input, &options, &err) &&
                  import_convert(input, &options, &converted, &err)))
        return;
    Text file = buffer_text(&converted);
    if (!model_load(source_from(&file), &model, &err)) {
        require_ok(err.kind == ERR_MEMORY);
        return;
    }
    g_autofree char *rows = rows_for(model);
    check_model(model, rows);
}

static void import_lightgbm(Text input)
{
    import(input, IMPORT_LIGHTGBM);
}

static void import_xgboost(Text input)
{
    import(input, IMPORT_XGBOOST);
}

const FuzzTarget lightgbm_target = {.name = "lightgbm", .run = import_lightgbm};
const FuzzTarget xgboost_target = {.name = "xgboost", .run = import_xgboost};

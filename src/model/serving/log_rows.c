#include "fitd/model/log_rows.h"

#include "fitd/table/keys.h"
#include "fitd/table/packed.h"
#include "log_names.h"
#include "model/model_private.h"
#include "outputs.h"

struct LogLayout {
    atomic_size_t references;
    Table *features; /* the model's headings, held so that no other model can have their address */
    const OutputField *outputs;
    Schema *columns, *extra_keys;
    bool *is_key; /* for each feature */
    bool has_key_feature;
    Names not_features;
    Arena arena;
};

LogLayout *log_layout_ref(LogLayout *layout)
{
    atomic_fetch_add_explicit(&layout->references, 1, memory_order_relaxed);
    return layout;
}

void log_layout_unref(LogLayout *layout)
{
    if (--layout->references > 0)
        return;
    table_unref(layout->features);
    schema_free(layout->columns);
    schema_free(layout->extra_keys);
    arena_clear(&layout->arena);
    g_free(layout);
}

LoggedCall logged_call_of(const Model *model)
{
    return (LoggedCall){model, model_supports(model, CALL_PREDICT) ? CALL_PREDICT : CALL_TRANSFORM,
                        false};
}

/* The columns so far. */
typedef struct {
    Column *columns;
    const char **not_features;
    size_t count, not_feature_count;
    Dictionary own, inputs; /* the names of each kind */
    Arena *arena;
} Headings;

static void headings_clear(Headings *headings)
{
    dictionary_clear(&headings->own);
    dictionary_clear(&headings->inputs);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Headings, headings_clear)

static bool add_non_feature(Headings *headings, const char *name, Column like, Error *err)
{
    TRY(name && (like.name = arena_text(headings->arena, text_of(name), err)));
    headings->columns[headings->count++] = like;
    headings->not_features[headings->not_feature_count++] = like.name;
    return true;
}

static bool add_own(Headings *headings, const LogSetting *setting, LogColumn column, Error *err)
{
    static const ColumnType types[LOG_COLUMNS] = {COLUMN_DATE,     COLUMN_NUMBER, COLUMN_CATEGORY,
                                                  COLUMN_CATEGORY, COLUMN_NUMBER, COLUMN_DATE};
    return add_non_feature(headings, setting->columns.items[column],
                           (Column){.type = types[column]}, err);
}

/* A later version may bring an input whose name the log has already given to a column. */
static const char *name_input(const Headings *headings, const char *name, Error *err)
{
    return name_is_taken(&headings->own, name)
               ? name_avoiding(&headings->inputs, INPUT_PREFIX, name, headings->arena, err)
               : name;
}

static bool add_feature(Headings *headings, Column feature, Error *err)
{
    TRY(feature.name = name_input(headings, feature.name, err));
    headings->columns[headings->count++] = feature;
    return true;
}

static bool add_keys(LogLayout *layout, Headings *headings, Names key, Error *err)
{
    size_t first = headings->not_feature_count, feature;
    TRY(ARENA_NEW(&layout->arena, layout->is_key, layout->features->width, err));
    for (size_t k = 0; k < key.count; k++) {
        if (table_find(layout->features, key.items[k], NULL, &feature, &(Error){0}))
            layout->has_key_feature = layout->is_key[feature] = true;
        else
            TRY(add_non_feature(headings, key.items[k],
                                (Column){.type = COLUMN_CATEGORY, .notation = &key_notation}, err));
    }
    Names extra = {headings->not_features + first, headings->not_feature_count - first};
    return extra.count == 0 || schema_of_optional(extra, &layout->extra_keys, err);
}

static const Column *target_heading(const Model *model)
{
    const Table *labelled = schema_headings(model->labelled);
    return &labelled->columns[labelled->width - 1];
}

/* Only the first output can be other than a number: a class, or an anomaly's flag. */
static Column output_heading(const Model *model, size_t output)
{
    if (output == 0 && model->classes.names.count > 0 && !model->classes.numbers)
        return (Column){.type = COLUMN_CATEGORY, .notation = target_heading(model)->notation};
    bool is_flag = output == 0 && model_estimator(model)->value_kind == VALUES_ANOMALY_SCORE;
    return (Column){.type = is_flag ? COLUMN_CATEGORY : COLUMN_NUMBER};
}

static bool list_columns(LogLayout *layout, const LogSetting *setting, const Model *model,
                         Error *err)
{
    Arena *arena = &layout->arena;
    g_auto(Arena) scratch = {0};
    g_auto(Headings) headings = {.arena = arena};
    Names outputs;
    TRY(outputs_name_columns(layout->outputs, model_estimator(model), &scratch, &outputs, err));
    size_t others = LOG_COLUMNS + setting->key.count + outputs.count + 1;
    TRY(ARENA_NEW(&scratch, headings.columns, others + layout->features->width, err));
    TRY(ARENA_NEW(arena, headings.not_features, others, err));
    TRY(names_taken_add(&headings.own, setting->columns, err));
    TRY(log_add_input_names(setting, model, &headings.inputs, err));

    for (LogColumn own = LOG_TIME; own <= LOG_POSITION; own++)
        TRY(add_own(&headings, setting, own, err));
    TRY(add_keys(layout, &headings, setting->key, err));
    for (size_t c = 0; c < layout->features->width; c++)
        TRY(add_feature(&headings, layout->features->columns[c], err));
    for (size_t o = 0; o < outputs.count; o++)
        TRY(add_non_feature(
            &headings, name_avoiding(&headings.inputs, OWN_PREFIX, outputs.items[o], &scratch, err),
            output_heading(model, o), err));
    if (model_target(model)) {
        const Column *target = target_heading(model);
        TRY(add_non_feature(&headings, name_input(&headings, target->name, err), *target, err));
        TRY(add_own(&headings, setting, LOG_OUTCOME_TIME, err));
    }
    layout->not_features = (Names){headings.not_features, headings.not_feature_count};
    return schema_of(&(Table){.width = headings.count, .columns = headings.columns},
                     &layout->columns, err);
}

bool log_layout_new(const LogSetting *setting, LoggedCall call, LogLayout **out, Error *err)
{
    g_autoptr(LogLayout) layout = g_new0(LogLayout, 1);
    layout->references = 1;
    layout->features = table_ref(schema_headings(model_schema(call.model)));
    layout->outputs = outputs_of(call.model, call.call, call.has_coverage);
    TRY(list_columns(layout, setting, call.model, err));
    *out = g_steal_pointer(&layout);
    return true;
}

bool log_layout_fits(const LogLayout *layout, LoggedCall call)
{
    return layout->features == schema_headings(model_schema(call.model)) &&
           layout->outputs == outputs_of(call.model, call.call, call.has_coverage);
}

const Table *log_layout_headings(const LogLayout *layout)
{
    return schema_headings(layout->columns);
}

Names log_layout_not_features(const LogLayout *layout)
{
    return layout->not_features;
}

const Schema *log_layout_extra_keys(const LogLayout *layout)
{
    return layout->extra_keys;
}

/* Drops a fraction of zeros from digits that are otherwise a whole number. */
static Text without_zero_fraction(Text text)
{
    size_t first = text.bytes[0] == '-', point = first, end = text.length;
    while (point < end && g_ascii_isdigit(text.bytes[point]))
        point++;
    while (end > point + 1 && text.bytes[end - 1] == '0')
        end--;
    bool is_whole =
        point > first && end == point + 1 && end < text.length && text.bytes[point] == '.';
    return is_whole ? (Text){text.bytes, point} : text;
}

bool log_pack_key(Buffer *cells, const Column *column, size_t row, Error *err)
{
    if (!column->codes || column->codes[row] == NO_CODE)
        return pack_cell(cells, column, row, err);
    Text text = dictionary_text(column->levels, column->codes[row]);
    char digits[NUMBER_TEXT_SIZE];
    double value;
    /* Some languages write a large number in JSON as 1.2345678E7. As text, 12E3 may be a code. */
    if (column->literals && column->literals[row] && strpbrk(text.bytes, "eE") &&
        number_parse(text.bytes, text.length, &value) && fabs(value) < 0x1p53)
        return pack_text(cells, (Text){digits, number_format(value, digits)}, err);
    return pack_text(cells, without_zero_fraction(text), err);
}

static bool pack_request(const LogRequest *request, size_t position, bool is_first, Buffer *cells,
                         Error *err)
{
    TRY(pack_date(cells, request->time, 0, err) &&
        pack_number(cells, (double)request->version, err));
    const char *texts[] = {request->caller ? request->caller : "", request->request_id};
    for (size_t t = 0; t < G_N_ELEMENTS(texts); t++)
        TRY(is_first ? pack_text(cells, text_of(texts[t]), err) : pack_repeat(cells, err));
    return pack_number(cells, (double)position, err);
}

static bool pack_outputs(const LogLayout *layout, const Model *model, const Prediction *prediction,
                         size_t row, Buffer *cells, Error *err)
{
    for (const OutputField *output = layout->outputs; output->member; output++) {
        for (size_t i = 0; i < output_width(output, model_estimator(model)); i++) {
            OutputValue value = output->get(model, prediction, row, i);
            TRY(value.text ? pack_text(cells, text_of(value.text), err)
                           : pack_number(cells, value.number, err));
        }
    }
    return true;
}

static size_t extra_key_count(const LogLayout *layout)
{
    return layout->extra_keys ? schema_names(layout->extra_keys).count : 0;
}

bool log_pack_row(const LogLayout *layout, const LogRequest *request, const ServedRows *served,
                  size_t row, bool is_first, Buffer *cells, Error *err)
{
    const Model *model = request->model;
    const Table *keys = request->extra_keys;
    size_t position = served->positions ? served->positions[row] : row;
    TRY(pack_request(request, position, is_first, cells, err));
    for (size_t k = 0; k < extra_key_count(layout); k++)
        TRY(keys && position < keys->rows ? log_pack_key(cells, &keys->columns[k], position, err)
                                          : pack_missing(cells, COLUMN_CATEGORY, err));
    for (size_t c = 0; c < layout->features->width; c++)
        TRY((layout->is_key[c] ? log_pack_key : pack_cell)(cells, &served->table->columns[c], row,
                                                           err));
    TRY(pack_outputs(layout, model, served->prediction, row - served->rows.first, cells, err));
    return !model->labelled || (pack_missing(cells, target_heading(model)->type, err) &&
                                pack_missing(cells, COLUMN_DATE, err));
}

/* `faults` is NULL unless the column has bad rows among its own. */
static size_t count_missing(const Column *column, size_t rows, const RowFaults *faults)
{
    size_t count = 0;
    for (size_t r = 0; r < rows; r++)
        count += !column_is_present(column, r) && !row_faults_cause(faults, r);
    return count;
}

static void warn_of_missing_key(const char *name, size_t rows, Warnings *warnings)
{
    if (rows > 0)
        warn(warnings, "log_key_missing",
             "rows (%zu) have no value for the log's key \"%.*s\"; they are logged, but no outcome "
             "or erasure by key can find them",
             rows, TEXT_EXCERPT(text_of(name)));
}

void log_warn_of_missing_keys(const LogLayout *layout, const LogRequest *request,
                              const Table *features, const RowFaults *faults, Warnings *warnings)
{
    const Table *keys = request->extra_keys;
    for (size_t k = 0; k < extra_key_count(layout); k++)
        warn_of_missing_key(
            schema_names(layout->extra_keys).items[k],
            keys ? count_missing(&keys->columns[k], keys->rows, faults) : features->rows, warnings);
    for (size_t c = 0; layout->has_key_feature && c < layout->features->width; c++)
        if (layout->is_key[c])
            warn_of_missing_key(features->columns[c].name,
                                count_missing(&features->columns[c], features->rows, NULL),
                                warnings);
}

#include "fitd/model/log_uploads.h"

#include "fitd/model/log_rows.h"
#include "fitd/table/packed.h"
#include "fitd/table/target.h"
#include "log_names.h"
#include "model/model_private.h"

/* Large enough for any version or position, and exact in a double. */
#define MAX_WHOLE 0x1p53

static const Column *column_named(const Table *table, const char *name)
{
    size_t column;
    return table && table_find(table, name, NULL, &column, &(Error){0}) ? &table->columns[column]
                                                                        : NULL;
}

/* How one column of the result is filled. */
typedef enum { FILL_AS_READ, FILL_KEY, FILL_LABEL, FILL_ZERO, FILL_NOW } Fill;

/* An upload's columns are read, and then spelt as in the log. */
typedef struct {
    const Model *model; /* whose classes the labels are */
    double now;
    Column *headings;
    Fill *fills;
    size_t width;
    size_t unseen; /* rows whose label is none of the classes */
    char *unseen_example;
} Reading;

static bool reading_init(Reading *reading, const Model *model, size_t capacity, Arena *arena,
                         Error *err)
{
    *reading = (Reading){.model = model};
    return ARENA_NEW(arena, reading->headings, capacity, err) &&
           ARENA_NEW(arena, reading->fills, capacity, err);
}

static void reading_add(Reading *reading, Column heading, Fill fill)
{
    reading->headings[reading->width] = heading;
    reading->fills[reading->width++] = fill;
}

/* A key that the model does not read is taken as it was typed. */
static bool is_read_as_typed(const Reading *reading, size_t c)
{
    return reading->fills[c] == FILL_KEY && reading->headings[c].type == COLUMN_CATEGORY &&
           !column_named(schema_headings(model_schema(reading->model)), reading->headings[c].name);
}

/* Gives a column what the model knows of it, or else spares it the model's words for a missing
 * value: if 0 is one, a position may still be 0. */
static void adapt_rule(const Model *model, Schema *schema, size_t c)
{
    const Schema *inputs = log_inputs(model);
    size_t input = names_find(schema_names(inputs), schema_names(schema).items[c]);
    if (input == NOT_FOUND)
        schema_ignore_missing_words(schema, c);
    else if (schema_is_indicator(inputs, input))
        schema_mark_indicator(schema, c);
}

static bool read_columns(const Reading *reading, const Upload *upload, Table **out,
                         Warnings *warnings, Error *err)
{
    g_auto(Arena) arena = {0};
    g_autoptr(Schema) schema = NULL;
    g_autoptr(Table) read = NULL;
    Column *typed;
    const char **kept;
    size_t typed_count = 0, kept_count = 0, target = NOT_FOUND;
    TRY(ARENA_NEW(&arena, typed, reading->width, err) &&
        ARENA_NEW(&arena, kept, reading->width, err));
    for (size_t c = 0; c < reading->width; c++) {
        if (reading->fills[c] == FILL_LABEL)
            target = typed_count;
        if (is_read_as_typed(reading, c))
            kept[kept_count++] = reading->headings[c].name;
        else if (reading->fills[c] < FILL_ZERO)
            typed[typed_count++] = reading->headings[c];
    }
    TRY(schema_of(&(Table){.width = typed_count, .columns = typed}, &schema, err));
    for (size_t c = 0; c < typed_count; c++)
        adapt_rule(reading->model, schema, c);
    TRY(table_read_as(upload, schema, (Names){kept, kept_count}, &read, warnings, err));
    if (target != NOT_FOUND)
        return table_with_target(read, target, reading->model->classes.names, out, warnings, err);
    *out = g_steal_pointer(&read);
    return true;
}

static bool pack_label(Reading *reading, const Column *column, size_t row, Arena *arena,
                       Buffer *cells, Error *err)
{
    const Classes *classes = &reading->model->classes;
    if (classes->names.count == 0 || !column_is_present(column, row))
        return pack_cell(cells, column, row, err);
    char digits[NUMBER_TEXT_SIZE];
    Text label = label_at(column, row, digits);
    uint32_t class = level_index_find(classes->index, label);
    if (class == NO_CODE && reading->unseen++ == 0)
        TRY(reading->unseen_example = arena_text(arena, label, err));
    return class == NO_CODE || !column->codes
               ? pack_cell(cells, column, row, err)
               : pack_text(cells, text_of(classes->names.items[class]), err);
}

static bool pack_filled(Reading *reading, Fill fill, const Column *source, size_t row, Arena *arena,
                        Buffer *cells, Error *err)
{
    switch (fill) {
    case FILL_KEY:
        return log_pack_key(cells, source, row, err);
    case FILL_LABEL:
        return pack_label(reading, source, row, arena, cells, err);
    case FILL_ZERO:
        return pack_number(cells, 0, err);
    case FILL_NOW:
        return pack_date(cells, reading->now, 0, err);
    default:
        return pack_cell(cells, source, row, err);
    }
}

/* Leaves out the rows in which `required` is missing, unless that is NULL. */
static bool respell(Reading *reading, const Table *read, const Column *required, Table **out,
                    Warnings *warnings, Error *err)
{
    g_auto(Arena) arena = {0};
    g_auto(Buffer) cells = {0};
    g_autoptr(Schema) schema = NULL;
    const Column **sources;
    size_t rows = 0;
    TRY(ARENA_NEW(&arena, sources, reading->width, err));
    for (size_t c = 0; c < reading->width; c++)
        if (reading->fills[c] < FILL_ZERO)
            sources[c] = column_named(read, reading->headings[c].name);
    for (size_t r = 0; r < read->rows; r++) {
        if (required && !column_is_present(required, r))
            continue;
        for (size_t c = 0; c < reading->width; c++)
            TRY(pack_filled(reading, reading->fills[c], sources[c], r, &arena, &cells, err));
        rows++;
    }
    if (reading->unseen > 0)
        warn(warnings, "unseen_label",
             "%zu of %zu rows have a label that training never saw, such as \"%.*s\"; they are "
             "logged as they are, and count as misses",
             reading->unseen, rows, TEXT_EXCERPT(text_of(reading->unseen_example)));
    Text part = buffer_text(&cells);
    return schema_of(&(Table){.width = reading->width, .columns = reading->headings}, &schema,
                     err) &&
           table_unpack(schema_headings(schema), &part, 1, rows, out, err);
}

/* The target is the last column but one. */
static const Column *target_among(const Table *headings)
{
    return &headings->columns[headings->width - 2];
}

bool log_read_outcomes(const LogSetting *setting, const Model *model, const Upload *upload,
                       double now, Table **out, Warnings *warnings, Error *err)
{
    if (!model_target(model))
        return fail(err, ERR_INVALID, NULL,
                    "a model of %s has no target, so its rows have no outcomes",
                    model_algorithm(model)->name);
    g_auto(Arena) arena = {0};
    g_autoptr(LogLayout) layout = NULL;
    g_autoptr(Table) read = NULL, outcomes = NULL;
    Reading reading;
    Names index = log_index(setting);
    bool has_position = true;
    TRY(log_layout_new(setting, logged_call_of(model), &layout, err));
    TRY(reading_init(&reading, model, index.count + 3, &arena, err));
    const Table *headings = log_layout_headings(layout);
    if (setting->key.count == 0)
        TRY(upload_has_column(upload, setting->columns.items[LOG_POSITION], &has_position, err));
    for (size_t k = 0; k < index.count; k++)
        reading_add(&reading, *column_named(headings, index.items[k]),
                    k == 1 && !has_position ? FILL_ZERO
                    : setting->key.count    ? FILL_KEY
                                            : FILL_AS_READ);
    reading_add(&reading, *target_among(headings), FILL_LABEL);
    reading_add(&reading, headings->columns[headings->width - 1], FILL_NOW);
    reading_add(&reading, headings->columns[LOG_TIME], FILL_NOW);
    reading.now = now;

    TRY(read_columns(&reading, upload, &read, warnings, err));
    const Column *target = column_named(read, target_among(headings)->name);
    g_assert(target);
    TRY(respell(&reading, read, target, &outcomes, warnings, err));
    if (outcomes->rows == 0)
        return fail(err, ERR_INVALID, NULL,
                    "no row has a value for the target \"%s\"; send rows with their true answers",
                    target->name);
    if (outcomes->rows < read->rows)
        warn(warnings, "outcomes_missing", "rows (%zu) with no value for \"%s\" were passed over",
             read->rows - outcomes->rows, target->name);
    *out = g_steal_pointer(&outcomes);
    return true;
}

static bool is_version(double number)
{
    return number >= 1 && number < MAX_WHOLE && number == trunc(number);
}

bool log_read_versions(const LogSetting *setting, const Upload *upload, int64_t *versions,
                       size_t capacity, size_t *count, Error *err)
{
    Column heading = {.name = setting->columns.items[LOG_VERSION], .type = COLUMN_NUMBER};
    g_autoptr(Schema) schema = NULL;
    g_autoptr(Table) read = NULL;
    TRY(schema_of(&(Table){.width = 1, .columns = &heading}, &schema, err));
    TRY(table_read_as(upload, schema, (Names){0}, &read, NULL, err));
    *count = 0;
    for (size_t r = 0; r < read->rows; r++) {
        double version = read->columns[0].numbers[r];
        if (!is_version(version))
            return fail_at(err, ERR_INVALID, 0, heading.name,
                           "row %zu has no whole number from 1 as its \"%s\"; give the version "
                           "that served it",
                           r + 1, heading.name);
        size_t known = 0;
        while (known < *count && versions[known] != (int64_t)version)
            known++;
        if (known == *count && known < capacity)
            versions[(*count)++] = (int64_t)version;
    }
    return true;
}

/* Every kind of call that the models may have served, the first model's usual one first. */
static bool list_layouts(const LogSetting *setting, const Model *const *models, size_t model_count,
                         GPtrArray *layouts, Error *err)
{
    for (size_t m = 0; m < model_count; m++) {
        const LoggedCall calls[] = {{models[m], CALL_PREDICT, true},
                                    {models[m], CALL_TRANSFORM, false}};
        for (const LoggedCall *call = calls; call < calls + G_N_ELEMENTS(calls); call++) {
            LogLayout *layout;
            if (!model_supports(call->model, call->call))
                continue;
            TRY(log_layout_new(setting, *call, &layout, err));
            g_ptr_array_add(layouts, layout);
        }
    }
    return true;
}

static bool find_heading(const GPtrArray *layouts, const Table *stored, const char *name,
                         const Column **heading, bool *is_own, Error *err)
{
    *is_own = false;
    for (size_t i = 0; i < layouts->len; i++) {
        if ((*heading = column_named(log_layout_headings(layouts->pdata[i]), name))) {
            *is_own = names_find(log_layout_not_features(layouts->pdata[i]), (*heading)->name) !=
                      NOT_FOUND;
            return true;
        }
    }
    return (*heading = column_named(stored, name)) ||
           fail_at(err, ERR_UNKNOWN_COLUMN, 0, name,
                   "neither the log nor the rows' versions have a column \"%.*s\"; leave it out",
                   TEXT_EXCERPT(text_of(name)));
}

static bool require_columns(const Reading *reading, Names required, Error *err)
{
    Table headings = {.width = reading->width, .columns = reading->headings};
    for (size_t i = 0; i < required.count; i++)
        if (!column_named(&headings, required.items[i]))
            return fail_at(err, ERR_UNKNOWN_COLUMN, 0, required.items[i],
                           "the rows have no column \"%.*s\"; each needs its time, its version and "
                           "the columns that identify it",
                           TEXT_EXCERPT(text_of(required.items[i])));
    return true;
}

static bool check_times(const Table *rows, const char *name, Error *err)
{
    const Column *times = column_named(rows, name);
    for (size_t r = 0; r < rows->rows; r++)
        if (!column_is_present(times, r))
            return fail_at(err, ERR_INVALID, 0, name,
                           "row %zu has no \"%s\"; give the time at which it was served", r + 1,
                           name);
    return true;
}

static bool choose_columns(const LogSetting *setting, const GPtrArray *layouts, const Table *stored,
                           Names names, Reading *reading, Arena *arena, UploadedRows *out,
                           Error *err)
{
    const char **own;
    size_t own_count = 0;
    TRY(ARENA_NEW(arena, own, names.count, err));
    for (size_t c = 0; c < names.count; c++) {
        const Column *heading;
        bool is_own;
        TRY(find_heading(layouts, stored, names.items[c], &heading, &is_own, err));
        if (column_named(&(Table){.width = reading->width, .columns = reading->headings},
                         heading->name) &&
            !g_str_equal(heading->name, names.items[c]))
            return fail_at(err, ERR_INVALID, 0, names.items[c],
                           "the column name \"%.*s\" is a duplicate; remove one of the two",
                           TEXT_EXCERPT(text_of(names.items[c])));
        bool is_key = names_find(setting->key, heading->name) != NOT_FOUND;
        reading_add(reading, *heading,
                    is_key                                       ? FILL_KEY
                    : g_strcmp0(heading->name, out->target) == 0 ? FILL_LABEL
                                                                 : FILL_AS_READ);
        if (is_own)
            TRY(own[own_count++] = arena_text(arena, text_of(heading->name), err));
    }
    out->not_features = (Names){own, own_count};
    return true;
}

bool log_read_rows(const LogSetting *setting, const Model *const *models, size_t model_count,
                   const Table *stored, const Upload *upload, Arena *arena, UploadedRows *out,
                   Warnings *warnings, Error *err)
{
    g_autoptr(GPtrArray) layouts = g_ptr_array_new_with_free_func((GDestroyNotify)log_layout_unref);
    g_autoptr(Table) read = NULL;
    UploadedRows rows = {0};
    Reading reading;
    Names names;
    TRY(list_layouts(setting, models, model_count, layouts, err));
    if (model_target(models[0])) {
        const Column *target = target_among(log_layout_headings(layouts->pdata[0]));
        TRY(rows.target = arena_text(arena, text_of(target->name), err));
    }
    TRY(upload_column_names(upload, arena, &names, err));
    TRY(reading_init(&reading, models[0], names.count, arena, err));
    TRY(choose_columns(setting, layouts, stored, names, &reading, arena, &rows, err));
    TRY(require_columns(&reading, (Names){setting->columns.items, LOG_VERSION + 1}, err) &&
        require_columns(&reading, log_index(setting), err));
    TRY(read_columns(&reading, upload, &read, warnings, err));
    TRY(check_times(read, setting->columns.items[LOG_TIME], err));
    TRY(respell(&reading, read, NULL, &rows.table, warnings, err));
    *out = rows;
    return true;
}

#include "reading.h"

#include "fitd/table/join.h"
#include "fitd/table/profile.h"

#include "fitd/table/read.h"
#include "support/fitting.h"

static void free_arena(void *arena)
{
    arena_clear(arena);
    g_free(arena);
}

Upload upload_of(const char *body, const char *options)
{
    /* With no terminator, so that the sanitizer sees a read past the end. */
    Upload upload = {.body = {test_keep(g_memdup2(body, strlen(body)), g_free), strlen(body)}};
    if (options) {
        Error err;
        void *values = test_keep(g_malloc0(read_params.size), g_free);
        Arena *arena = test_keep(g_new0(Arena, 1), free_arena);
        assert_ok(params_bind(&read_params, test_json(options), arena, values, &err));
        upload.options = values;
    }
    return upload;
}

const Table *keep_table(Table *table)
{
    return test_keep(table, (GDestroyNotify)table_unref);
}

bool try_read(const char *body, const char *options, const Table **out, Error *err)
{
    Upload upload = upload_of(body, options);
    Table *table;
    TRY(table_read(&upload, (ColumnUse){0}, &table, NULL, err));
    *out = keep_table(table);
    return true;
}

const Table *must_read(const char *body, const char *options)
{
    Error err;
    const Table *table = NULL;
    assert_ok(try_read(body, options, &table, &err));
    return table;
}

const char *warning_codes(const char *body, const char *options)
{
    Error err;
    Upload upload = upload_of(body, options);
    g_autoptr(Table) table = NULL;
    g_auto(Warnings) warnings = {0};
    assert_ok(table_read(&upload, (ColumnUse){0}, &table, &warnings, &err));
    const char *codes = "";
    for (size_t i = 0; i < warnings.count; i++)
        codes = test_format("%s%s ", codes, warnings.items[i].code);
    return codes;
}

const Schema *schema_from(const char *body, const char *options)
{
    Error err;
    g_autoptr(Schema) fresh = NULL;
    g_autoptr(Bundle) bundle = bundle_new();
    Schema *loaded = NULL;
    assert_ok(schema_of(must_read(body, options), &fresh, &err));
    assert_ok(schema_store(fresh, bundle, &err));
    assert_ok(schema_load(bundle, &loaded, &err));
    return test_keep(loaded, (GDestroyNotify)schema_free);
}

bool try_read_as(const Schema *schema, const char *body, const char *options, const char *keep,
                 const Table **out, Error *err)
{
    Upload upload = upload_of(body, options);
    Table *table;
    TRY(table_read_as(&upload, schema, (Names){&keep, keep != NULL}, &table, NULL, err));
    *out = keep_table(table);
    return true;
}

static void profile_table(const Table *table, Profile *profile)
{
    Error err;
    g_autoptr(Table) aligned = NULL;
    assert_ok(profile_admit(profile, table, &aligned, &err));
    assert_ok(profile_recount(profile, aligned, &err));
}

const Table *must_append_warning(const Table *table, const char *body, const char *options,
                                 Warnings *warnings)
{
    Error err;
    Upload upload = upload_of(body, options);
    g_auto(Profile) profile = {0};
    g_autoptr(Table) read = NULL, first = NULL, second = NULL;
    g_autoptr(TableJoin) join = NULL;
    Table *joined = NULL;
    profile_table(table, &profile);
    assert_ok(profile_read_rows(&profile, &upload, &read, warnings, &err));
    assert_ok(profile_admit(&profile, read, &second, &err));
    assert_ok(table_align(table, profile.headings, &first, &err));
    assert_ok(table_join_new(profile.headings, 0, &join, &err));
    assert_ok(table_join_add(join, first, 0, first->rows, &err));
    assert_ok(table_join_add(join, second, 0, second->rows, &err));
    assert_ok(table_join_finish(join, &joined, &err));
    return keep_table(joined);
}

const Table *must_append(const Table *table, const char *body, const char *options)
{
    return must_append_warning(table, body, options, NULL);
}

const Table *saved_and_loaded(const Table *table)
{
    Error err;
    GByteArray *bytes;
    Table *loaded = NULL;
    assert_ok(table_save(table, memory_sink(&bytes), &err));
    assert_ok(
        table_load(memory_source((Text){(const char *)bytes->data, bytes->len}), &loaded, &err));
    return keep_table(loaded);
}

const cJSON *finish_object(Writer *out)
{
    Error err;
    cJSON *document = NULL;
    write_end(out);
    assert_ok(writer_finish(out, &err));
    assert_ok(document_parse(buffer_text(&out->buffer), &document, &err));
    return test_keep(document, (GDestroyNotify)cJSON_Delete);
}

const cJSON *profile_of(const Table *table)
{
    g_auto(Profile) profile = {0};
    g_auto(Writer) out = {0};
    profile_table(table, &profile);
    write_object(&out, NULL);
    profile_write(&profile, &out);
    return finish_object(&out);
}

const char *rows_text(const Table *table)
{
    g_auto(Writer) out = {0};
    write_object(&out, NULL);
    table_write_rows(table, table->rows, &out);
    return printed_at(finish_object(&out), "rows");
}

const char *table_text(const Table *table)
{
    const char *heads = "";
    for (const Column *column = table->columns; column < table->columns + table->width; column++)
        heads = test_format("%s%s:%s ", heads, column->name, column_type_names[column->type]);
    return test_format("%s%s", heads, rows_text(table));
}

#include "fitd/service/datasets.h"

#include "fitd/table/where.h"
#include "parts.h"

static bool no_such_dataset(const char *name, Error *err)
{
    return fail(err, ERR_NOT_FOUND, NULL,
                "there is no data set \"%s\"; upload it with PUT /v1/datasets/%s", name, name);
}

bool datasets_open(Service *service, const char *name, Dataset *out, Error *err)
{
    Dataset dataset = {.service = service};
    TRY(service_require_primary(service, err));
    TRY(name_check(name, "data set", err));
    TRY(generations_hold_named(service->generations, name, &dataset.generation, err));
    if (dataset.generation == 0)
        return no_such_dataset(name, err);
    if (!generations_load(service->generations, dataset.generation, &dataset.table,
                          &dataset.warnings, err)) {
        dataset_clear(&dataset);
        return false;
    }
    *out = dataset;
    return true;
}

bool datasets_select(Service *service, const char *name, DatasetQuery query, Dataset *out,
                     Error *err)
{
    TRY(datasets_open(service, name, out, err));
    g_autoptr(Table) all = g_steal_pointer(&out->table);
    return table_where(all, query.where, &out->table, err);
}

void dataset_clear(Dataset *dataset)
{
    g_clear_pointer(&dataset->table, table_unref);
    warnings_clear(&dataset->warnings);
    if (dataset->generation != 0)
        generations_release(dataset->service->generations, dataset->generation);
    *dataset = (Dataset){0};
}

static pthread_mutex_t *lock_of(Service *service, const char *name)
{
    return &service->dataset_locks[g_str_hash(name) % DATASET_LOCKS];
}

/* Stores the table under the name, and writes the reply. The caller holds the name's lock. */
static bool store_and_describe(Service *service, const char *name, const Dataset *dataset,
                               const IdempotencyClaim *claim, bool *replaced, Writer *out,
                               Error *err)
{
    g_auto(Writer) profile = {0};
    write_object(&profile, NULL);
    TRY(table_write_profile(dataset->table, &profile, err));
    write_end(&profile);
    TRY(writer_finish(&profile, err));

    /* The reply comes first, so that nothing can fail once the change is made. */
    write_object(out, NULL);
    write_string(out, "name", name);
    write_raw_members(out, buffer_text(&profile.buffer));
    write_warnings(out, &dataset->warnings);
    write_end(out);
    TRY(writer_finish(out, err));

    DatasetRecord record = {
        .name = name,
        .profile = profile.buffer.bytes,
        .key = key_record(claim, out->buffer.bytes),
    };
    int64_t generation;
    TRY(generations_add(service->generations, record, dataset->table, &dataset->warnings,
                        &generation, replaced, err));
    generations_release(service->generations, generation);
    return true;
}

bool datasets_put(Service *service, const char *name, const Dataset *dataset, bool *replaced,
                  Writer *out, Error *err)
{
    TRY(name_check(name, "data set", err));
    LOCK_SCOPE(lock_of(service, name));
    return store_and_describe(service, name, dataset, &(IdempotencyClaim){0}, replaced, out, err);
}

static bool read_extended(Service *service, const char *name, const Upload *upload,
                          Dataset *extended, Error *err)
{
    g_auto(Dataset) current = {0};
    TRY(datasets_open(service, name, &current, err));
    warnings_extend(&extended->warnings, &current.warnings);
    return table_append(current.table, upload, &extended->table, &extended->warnings, err);
}

bool datasets_append(Service *service, const char *name, const Upload *upload,
                     const IdempotencyClaim *claim, Writer *out, Error *err)
{
    if (claim->is_repeat) {
        write_raw(out, NULL, text_of(claim->reply));
        return true;
    }
    g_auto(Dataset) extended = {0};
    bool replaced;
    LOCK_SCOPE(lock_of(service, name));
    TRY(read_extended(service, name, upload, &extended, err));
    return store_and_describe(service, name, &extended, claim, &replaced, out, err);
}

bool datasets_delete(Service *service, const char *name, Error *err)
{
    bool found;
    TRY(name_check(name, "data set", err));
    LOCK_SCOPE(lock_of(service, name));
    TRY(generations_remove_name(service->generations, name, &found, err));
    return found || no_such_dataset(name, err);
}

bool datasets_write(Service *service, const char *name, Writer *out, Error *err)
{
    g_auto(Arena) arena = {0};
    const DatasetRecord *record;
    TRY(name_check(name, "data set", err));
    TRY(store_find_dataset(service->store, name, &arena, &record, err));
    if (!record)
        return no_such_dataset(name, err);
    write_object(out, NULL);
    write_string(out, "name", name);
    write_raw_members(out, text_of(record->profile));
    write_raw_members(out, text_of(record->warnings));
    write_end(out);
    return true;
}

bool datasets_write_list(Service *service, NamePatterns patterns, Page page, Writer *out,
                         Error *err)
{
    g_auto(Arena) arena = {0};
    Listing listing;
    TRY(store_list_datasets(service->store, patterns, page, &arena, &listing, err));
    const DatasetRecord *records = listing.records;

    write_object(out, NULL);
    write_array(out, "datasets");
    for (size_t i = 0; i < listing.count; i++) {
        write_object(out, NULL);
        write_string(out, "name", records[i].name);
        write_count(out, "rows", (uint64_t)records[i].rows);
        write_count(out, "column_count", (uint64_t)records[i].columns);
        write_string(out, "created", records[i].created);
        write_end(out);
    }
    write_end(out);
    write_count(out, "total", listing.total);
    write_end(out);
    return true;
}

size_t dataset_cells(Service *service, const char *name)
{
    g_auto(Arena) arena = {0};
    const DatasetRecord *record;
    Error ignored;
    if (service->config.replica ||
        !store_find_dataset(service->store, name, &arena, &record, &ignored) || !record)
        return 0;
    return saturating_mul((size_t)record->rows, (size_t)record->columns);
}

#include "fitd/service/backup.h"

#include "fitd/model/model.h"
#include "fitd/store/backup.h"
#include "segment_parts.h"

#include <stdlib.h>

/* The record has no checksum of its own, so it is compared with the blob, which has. */
static bool check_version(Source bytes, void *context, Error *err)
{
    const VersionRecord *record = context;
    g_autoptr(Model) model = NULL;
    g_auto(Writer) summary = {0};
    TRY(model_load(bytes, &model, err));
    write_object(&summary, NULL);
    model_write_summary(model, &summary);
    write_end(&summary);
    TRY(writer_finish(&summary, err));
    return (g_str_equal(record->summary, summary.buffer.bytes) &&
            g_str_equal(record->task, task_names[model_estimator(model)->shape.task]) &&
            g_strcmp0(record->target, model_target(model)) == 0) ||
           fail(err, ERR_DAMAGED, NULL, "its summary is damaged; export it and import it again");
}

static bool check_record(const DatasetRecord *record, size_t rows, size_t width, Error *err)
{
    g_auto(Warnings) warnings = {0};
    TRY(warnings_read(&warnings, text_of(record->warnings), err));
    return ((size_t)record->rows == rows && (size_t)record->columns == width) ||
           fail(err, ERR_DAMAGED, NULL, "its listed size is damaged");
}

static bool check_generation(Source bytes, void *record, Error *err)
{
    g_autoptr(Table) table = NULL;
    return table_load(bytes, &table, err) && check_record(record, table->rows, table->width, err);
}

static bool check_summary(const DatasetRecord *record, Error *err)
{
    g_auto(Profile) profile = {0};
    Text summary = record->summary;
    return profile_load(source_from(&summary), &profile, err) &&
           check_record(record, profile.rows, profile.headings->width, err);
}

static const BlobChecks blob_checks = {check_version, check_generation, check_summary,
                                       segment_check};

bool backup_check(const char *folder, size_t *versions, size_t *datasets, Error *err)
{
    CheckCounts counts = store_check(folder, &blob_checks);
    if (counts.faults > 0)
        return fail(err, ERR_DAMAGED, NULL,
                    "%s has the faults above (versions that load: %zu, data sets: %zu)", folder,
                    counts.versions, counts.datasets);
    if (counts.unchecked > 0)
        return fail(err, ERR_MEMORY, NULL,
                    "the parts above were not checked, and the rest of %s is sound; raise "
                    "memory-limit to check it all",
                    folder);
    *versions = counts.versions;
    *datasets = counts.datasets;
    return true;
}

/* Resolves one component of a path. One that does not exist yet cannot be a symbolic link, so it
 * is kept as written. Free the result with g_free. */
static char *resolve_entry(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    char *real = realpath(path, NULL);
    return real ? real : g_canonicalize_filename(path, NULL);
}

/* Like realpath, for a path that need not exist. g_canonicalize_filename follows no symbolic
 * link, so it would resolve ".." differently from the kernel. */
static char *resolve_path(const char *path)
{
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    char *resolved = resolve_entry(g_path_is_absolute(path) ? "/" : ".", "");
    for (char **name = names; *name; name++) {
        g_autofree char *folder = resolved;
        resolved = resolve_entry(folder, *name);
    }
    return resolved;
}

bool backup_create(const char *data_dir, const char *destination, Error *err)
{
    g_autofree char *absolute = resolve_path(destination);
    return store_backup(data_dir, absolute, &blob_checks, err);
}

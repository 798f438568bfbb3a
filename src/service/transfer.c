/* Exports a model as a file, and imports such a file as a new version. */
#include "fitd/base/log.h"
#include "publish.h"

static bool append(void *buffer, const void *bytes, size_t count, Error *err)
{
    return buffer_append(buffer, bytes, count, err);
}

bool transfer_export(const LoadedModel *loaded, Buffer *file, Error *err)
{
    return model_save(loaded->model, (Sink){append, file}, err);
}

/* Loads the model and writes its document, so that a model that cannot be described is never
 * stored. */
static bool read_file(Text file, Model **out, Writer *document, Error *err)
{
    g_autoptr(Model) model = NULL;
    TRY(model_load(source_from(&file), &model, err));
    if (file.length > 0)
        return fail(err, ERR_DAMAGED, NULL, "other bytes follow the model");
    write_object(document, NULL);
    TRY(model_write_document(model, document, err));
    write_end(document);
    TRY(writer_finish(document, err));
    *out = g_steal_pointer(&model);
    return true;
}

/* A damaged model's error ends, after a semicolon, with advice for the operator, such as restoring
 * a backup. Here the sender's file is at fault, so this keeps the cause and replaces the advice. */
static bool report_bad_file(Error *err)
{
    if (err->kind == ERR_MEMORY)
        return false;
    return fail(err, ERR_INVALID, NULL,
                "the body is not a model that this fitd can read (%.*s); send the file from "
                "GET /v1/models/REF/export unchanged, as with curl's --data-binary",
                (int)strcspn(err->message, ";"), err->message);
}

static bool read_import(const Import *import, Model **out, Writer *document, Error *err)
{
    g_auto(Buffer) converted = {0};
    TRY(import_check(import->file, import->options, err));
    if (import->options->format == IMPORT_FITD)
        return read_file(import->file, out, document, err) || report_bad_file(err);
    return import_convert(import->file, import->options, &converted, err) &&
           read_file(buffer_text(&converted), out, document, err);
}

bool transfer_import(Service *service, const Import *import, int64_t *version, Writer *out,
                     Error *err)
{
    const char *name = import->name;
    const IdempotencyClaim *claim = import->claim;
    g_autoptr(Model) model = NULL;
    g_auto(Writer) document = {0};
    g_auto(Arena) arena = {0};
    PublishedVersion published = {claim->id, claim->reply};
    TRY(name_check(name, "model", err));
    TRY(read_import(import, &model, &document, err));

    /* Reserve the reply's memory first, so that nothing can fail once the version is stored. */
    enum { OTHER_MEMBERS = 1024 };
    TRY(buffer_reserve(&out->buffer, document.buffer.length + strlen(import->tags) + OTHER_MEMBERS,
                       err));
    if (!claim->is_repeat) {
        NewVersion incoming = {name, model, &(PromotionRequest){.mode = import->promote}, NULL,
                               import};
        TRY(publish(service, incoming, &arena, &published, err));
        log_event(LOG_INFO, "%s %s@%" G_GINT64_FORMAT,
                  import->origin ? "made the copy" : "imported", name, published.version);
        retention_free_space(service);
    }
    write_object(out, NULL);
    write_string(out, "name", name);
    write_count(out, "version", (uint64_t)published.version);
    write_raw(out, "tags", text_of(import->tags));
    write_raw_members(out, text_of(published.decision));
    write_raw_members(out, buffer_text(&document.buffer));
    write_end(out);
    *version = published.version;
    return true;
}

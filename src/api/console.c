/* Serves the web console's files. */
#include "embedded.h"
#include "handlers.h"
#include "request.h"

/* Only our own files may run or be loaded, and no string can become markup or script. */
static const char policy[] =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'";

static const char *media_type_of(const char *name)
{
    return g_str_has_suffix(name, ".js")    ? "text/javascript; charset=utf-8"
           : g_str_has_suffix(name, ".css") ? "text/css; charset=utf-8"
           : g_str_has_suffix(name, ".csv") ? "text/csv; charset=utf-8"
           : g_str_has_suffix(name, ".svg") ? "image/svg+xml"
                                            : "text/html; charset=utf-8";
}

bool get_console(HttpCall *call, Error *err)
{
    g_autofree char *path = g_strjoin("/", call->captures[0], call->captures[1], NULL);
    const char *name = *path ? path : "index.html";
    const EmbeddedFile *file = console_files;
    while (file->name && !g_str_equal(file->name, name))
        file++;
    if (!file->name)
        return fail(err, ERR_NOT_FOUND, NULL, "the console has no file \"%.*s\"; it starts at /",
                    TEXT_EXCERPT(text_of(name)));

    call->media_type = media_type_of(name);
    http_add_header(call, "Content-Security-Policy", policy);
    http_add_header(call, "Referrer-Policy", "no-referrer");
    /* A browser asks each time, so that it never mixes the modules of two releases. */
    http_add_header(call, "Cache-Control", "no-cache");
    http_add_header(call, "ETag", file->etag);
    const char *cached = http_header(call, "If-None-Match");
    if (cached && strstr(cached, file->etag))
        call->status = STATUS_NOT_MODIFIED;
    /* libmicrohttpd sends no body with a 304, and takes the Content-Length from this one. */
    return buffer_append(&call->reply.buffer, file->bytes, file->length, err);
}

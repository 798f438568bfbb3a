#include "reply.h"

#include "fitd/base/log.h"

#include <netdb.h>

enum { STREAM_BLOCK_BYTES = 32 << 10 };

static void write_failure(HttpCall *call, const Error *failure)
{
    const char *id = call->request_id;
    call->status = error_status(failure->kind);
    call->media_type = NULL;
    writer_clear(&call->reply);
    write_object(&call->reply, NULL);
    write_error(&call->reply, failure);
    write_string(&call->reply, "request_id", id);
    write_end(&call->reply);
    bool our_fault = call->status >= MHD_HTTP_INTERNAL_SERVER_ERROR;
    log_event(our_fault ? LOG_ERROR : LOG_DEBUG, "request %s: answered %u: %s", id, call->status,
              failure->message);
}

static Text finish_body(Call *call)
{
    HttpCall *http = &call->http;
    if (call->failure)
        write_failure(http, call->failure);
    if (!http->reply.failed)
        return buffer_text(&http->reply.buffer);

    /* The budget has no room even for the error form. */
    http->status = MHD_HTTP_SERVICE_UNAVAILABLE;
    return text_of("{\"error\":\"the server is out of memory; try again later, or raise the "
                   "memory-limit setting\",\"code\":\"unavailable\"}");
}

static void add_cors_headers(const Call *call, struct MHD_Response *response)
{
    const AccessRules *access = &call->server->access;
    if (access->origins->len > 0)
        MHD_add_response_header(response, MHD_HTTP_HEADER_VARY, "Origin");
    if (access_allows_origin(access, call->head.origin)) {
        MHD_add_response_header(response, "Access-Control-Allow-Origin", call->head.origin);
        MHD_add_response_header(
            response, "Access-Control-Expose-Headers",
            "Location, ETag, Allow, Retry-After, WWW-Authenticate, X-Request-Id, Fitd-Model, "
            "Fitd-Version, Fitd-Warnings, Fitd-Total, Fitd-Explains, Fitd-Estimated, "
            "Inference-Header-Content-Length");
    }
}

ssize_t reply_read_part(Call *call, char *bytes, size_t room)
{
    Buffer *part = &call->http.reply.buffer;
    if (call->failure) {
        log_event(LOG_WARNING, "request %s: cut its reply short: %s", call->http.request_id,
                  call->failure->message);
        return MHD_CONTENT_READER_END_WITH_ERROR;
    }
    if (call->sent < part->length) {
        size_t count = MIN(room, part->length - call->sent);
        memcpy(bytes, part->bytes + call->sent, count);
        call->sent += count;
        return (ssize_t)count;
    }
    if (!call->next_part)
        return MHD_CONTENT_READER_END_OF_STREAM;
    call->sent = part->length = 0;
    call->next = call->next_part;
    call->next_part = NULL;
    return 0;
}

static struct MHD_Response *new_response(Call *call, Text body,
                                         MHD_ContentReaderCallback read_stream)
{
    if (call->next_part)
        return MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, STREAM_BLOCK_BYTES, read_stream,
                                                 call, NULL);
    if (!call->spool.spooled || call->failure)
        return MHD_create_response_from_buffer(body.length, (void *)body.bytes,
                                               MHD_RESPMEM_PERSISTENT);
    struct MHD_Response *response =
        MHD_create_response_from_fd64(call->spool.length, call->spool.file);
    call->spool.spooled = !response; /* the response closes the file */
    return response;
}

enum MHD_Result reply_send(Call *call, MHD_ContentReaderCallback read_stream)
{
    Text body = finish_body(call);
    struct MHD_Response *response = new_response(call, body, read_stream);
    if (!response)
        return MHD_NO;

    const char *media_type = call->http.media_type;
    if (media_type || body.length > 0 || call->spool.length > 0)
        MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE,
                                media_type ? media_type : "application/json");
    MHD_add_response_header(response, MHD_HTTP_HEADER_X_CONTENT_TYPE_OPTIONS, "nosniff");
    MHD_add_response_header(response, "X-Request-Id", call->http.request_id);
    if (call->http.status == MHD_HTTP_SERVICE_UNAVAILABLE)
        MHD_add_response_header(response, MHD_HTTP_HEADER_RETRY_AFTER, "1");
    add_cors_headers(call, response);
    /* The library refuses a value with a line break, so users' text cannot add a header. */
    for (size_t i = 0; call->headers && i < call->headers->len; i += 2)
        MHD_add_response_header(response, call->headers->pdata[i], call->headers->pdata[i + 1]);
    if (call->server->stopping)
        MHD_add_response_header(response, MHD_HTTP_HEADER_CONNECTION, "close");

    enum MHD_Result queued = MHD_queue_response(call->connection, call->http.status, response);
    MHD_destroy_response(response);
    return queued;
}

void reply_log(const Call *call, const char *method, const char *url, int64_t microseconds)
{
    const struct sockaddr *peer =
        MHD_get_connection_info(call->connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr;
    socklen_t size =
        peer->sa_family == AF_INET6 ? sizeof(struct sockaddr_in6) : sizeof(struct sockaddr_in);
    char host[NI_MAXHOST] = "?";
    getnameinfo(peer, size, host, sizeof host, NULL, 0, NI_NUMERICHOST);
    /* The caller's text comes last, where it cannot pose as another field. */
    log_event(LOG_INFO, "request %s: %s %s %u %.3f ms %.16s %.256s", call->http.request_id, host,
              call->http.caller ? call->http.caller : "-", call->http.status,
              (double)microseconds / G_TIME_SPAN_MILLISECOND, method, url);
}

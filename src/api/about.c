/* The routes that describe the daemon: its health, its readiness and its algorithms. */
#include "fitd/service/status.h"
#include "handlers.h"
#include "request.h"

bool get_health(HttpCall *call, Error *err G_GNUC_UNUSED)
{
    write_object(&call->reply, NULL);
    write_string(&call->reply, "status", "ok");
    write_string(&call->reply, "version", FITD_VERSION);
    write_end(&call->reply);
    return true;
}

/* A replica stays ready despite lag or the loss of its copy. Both affect every replica at once
 * when the primary or the storage between them fails, and predictions must then go on. */
bool require_ready(const HttpCall *call, Error *err)
{
    ReplicaStatus replica;
    bool is_replica = status_of_replica(call->app, &replica);
    if (http_is_stopping(call))
        return fail(err, ERR_UNAVAILABLE, NULL, "fitd is stopping; try another, or try again soon");
    if (is_replica && replica.copy_is_damaged)
        return fail(err, ERR_UNAVAILABLE, NULL,
                    "this replica's copy of models.db is damaged; restart fitd-follow.service to "
                    "fetch it again");
    if (is_replica && !replica.has_read_copy)
        return fail(err, ERR_UNAVAILABLE, NULL,
                    "this replica has no usable copy of models.db yet; check that "
                    "`litestream restore -f` is running, and see the log");
    return status_check_files(call->app, err);
}

bool get_readiness(HttpCall *call, Error *err)
{
    TRY(require_ready(call, err));
    ReplicaStatus replica;
    bool is_replica = status_of_replica(call->app, &replica);
    Writer *out = &call->reply;
    write_object(out, NULL);
    write_string(out, "status", "ready");
    write_string(out, "role", is_replica ? "replica" : "primary");
    if (is_replica) {
        write_bool(out, "copy_readable", replica.copy_is_readable);
        write_number(out, "lag_seconds", replica.lag_seconds);
    }
    write_end(out);
    return true;
}

static void write_query(const Query *query, Writer *out)
{
    write_object(out, NULL);
    write_string(out, "name", query->name);
    write_string(out, "method", query->takes_body ? "POST" : "GET");
    write_string(out, "help", query->help);
    params_describe(&query->params, out, "params");
    write_end(out);
}

static void write_algorithm(const Algorithm *algorithm, Writer *out)
{
    write_object(out, NULL);
    write_string(out, "name", algorithm->name);
    write_string(out, "help", algorithm->help);
    write_array(out, "tasks");
    for (size_t task = 0; task < TASK_COUNT; task++)
        if (algorithm->tasks[task])
            write_string(out, NULL, task_names[task]);
    write_end(out);
    params_describe(&algorithm->params, out, "params");
    write_array(out, "queries");
    for (const Query *query = algorithm->queries; query && query->name; query++)
        write_query(query, out);
    write_end(out);
    write_end(out);
}

bool list_algorithms(HttpCall *call, Error *err)
{
    RESERVE_SCOPE;
    Page page;
    TRY(bind_query(call, &page_params, &page, err));
    size_t total = algorithm_count(), first = MIN((size_t)page.offset, total);
    size_t end = first + MIN((size_t)page.limit, total - first);

    Writer *out = &call->reply;
    write_object(out, NULL);
    write_array(out, "algorithms");
    for (size_t i = first; i < end; i++)
        write_algorithm(algorithm_at(i), out);
    write_end(out);
    write_count(out, "total", total);
    params_describe(&recipe_params, out, "request");
    params_describe(&read_params, out, "reading");
    write_end(out);
    return true;
}

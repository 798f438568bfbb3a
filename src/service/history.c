/* Reports a model's history, and how its latest training and promotion ended. */
#include "fitd/service/status.h"
#include "parts.h"

static void write_version(Writer *out, const char *key, int64_t version)
{
    if (version == 0)
        write_null(out, key);
    else
        write_count(out, key, (uint64_t)version);
}

static void write_event(const EventRecord *event, Writer *out)
{
    write_object(out, NULL);
    write_string(out, "time", event->time);
    write_string(out, "event", event->event);
    write_version(out, "version", event->version);
    write_string(out, "caller", event->by.caller);
    write_string(out, "reason", event->by.reason);
    if (event->job != 0) {
        char id[24];
        g_snprintf(id, sizeof id, "%" G_GINT64_FORMAT, event->job);
        write_string(out, "job", id);
    }
    if (event->alias) {
        write_string(out, "alias", event->alias);
        write_version(out, "previous_version", event->previous_version);
    }
    write_end(out);
}

bool models_write_history(Service *service, const char *name, Page page, Writer *out, Error *err)
{
    g_auto(Arena) arena = {0};
    Listing events;
    TRY(name_check(name, "model", err));
    TRY(store_list_events(service->store, name, page, &arena, &events, err));
    if (events.total == 0)
        return no_such_model(name, err);

    const EventRecord *records = events.records;
    write_object(out, NULL);
    write_string(out, "name", name);
    write_array(out, "events");
    for (size_t i = 0; i < events.count; i++)
        write_event(&records[i], out);
    write_end(out);
    write_count(out, "total", events.total);
    write_end(out);
    return true;
}

bool status_list_outcomes(Service *service, Arena *arena, const ModelOutcome **out, Error *err)
{
    Listing stored;
    ModelOutcome *outcomes;
    TRY(store_list_outcomes(service->store, arena, &stored, err));
    TRY(ARENA_NEW(arena, outcomes, stored.count + 1, err));
    const OutcomeRecord *records = stored.records;
    for (size_t i = 0; i < stored.count; i++)
        outcomes[i] = (ModelOutcome){records[i].model, records[i].failed, records[i].refused};
    *out = outcomes;
    return true;
}

#include "connection.h"

#include "fuzz.h"
#include "http/target.h"

struct MHD_Connection {
    char *rest; /* cut up as it is read */
};

int MHD_get_connection_values(struct MHD_Connection *connection, enum MHD_ValueKind kind,
                              MHD_KeyValueIterator iterator, void *iterator_cls)
{
    int count = 0;
    for (char *value; (value = strsep(&connection->rest, "&"));) {
        const char *name = strsep(&value, "=");
        count++;
        if (iterator(iterator_cls, kind, name, value) == MHD_NO)
            break;
    }
    return count;
}

int MHD_get_connection_values_n(struct MHD_Connection *connection, enum MHD_ValueKind kind,
                                MHD_KeyValueIteratorN iterator, void *iterator_cls)
{
    int count = 0;
    for (char *value; (value = strsep(&connection->rest, "\n"));) {
        const char *name = strsep(&value, ":");
        if (!value)
            continue;
        count++;
        if (iterator(iterator_cls, kind, name, strlen(name), value, strlen(value)) == MHD_NO)
            break;
    }
    return count;
}

bool query_from(Text query, cJSON **out, Error *err)
{
    g_autofree char *target = g_strdup_printf("?%.*s", (int)query.length, query.bytes);
    struct MHD_Connection connection = {target + 1};
    query_hide_separators(NULL, target, &connection);
    return query_read(&connection, out, err);
}

void *params_from(Text query, const ParamTable *table, Arena *arena, Error *err)
{
    g_autoptr(cJSON) given = NULL;
    void *values = arena_alloc(arena, 1, table->size, err);
    bool bound =
        values && query_from(query, &given, err) && params_bind(table, given, arena, values, err);
    return bound ? values : NULL;
}

bool head_from(Text lines, Arena *arena, RequestHead *head, Error *err)
{
    char *copy = arena_text(arena, lines, err);
    return copy && head_read(&(struct MHD_Connection){copy}, MHD_HTTP_VERSION_1_1, head, err);
}

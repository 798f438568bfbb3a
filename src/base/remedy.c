#include "fitd/base/remedy.h"

/* `sibling` is another entry of the same object, or NULL. */
static void write_option(Writer *out, const RemedyOption *option, const RemedyOption *sibling)
{
    switch (option->kind) {
    case OPTION_FLAG:
        write_bool(out, option->name, option->count);
        break;
    case OPTION_COUNT:
        write_count(out, option->name, option->count);
        break;
    case OPTION_NUMBER:
        write_number(out, option->name, option->number);
        break;
    case OPTION_WORD:
        write_string(out, option->name, option->word);
        break;
    case OPTION_LIST:
        write_strings(out, option->name, option->list);
        break;
    case OPTION_ENTRY:
        write_object(out, option->name);
        write_string(out, option->key, option->word);
        if (sibling)
            write_string(out, sibling->key, sibling->word);
        write_end(out);
        break;
    }
}

static void write_remedy(Writer *out, const Remedy *remedy)
{
    write_object(out, NULL);
    write_string(out, "label", remedy->label);
    write_object(out, "options");
    const RemedyOption *first = &remedy->options[0], *second = &remedy->options[1];
    bool same_object = g_strcmp0(first->name, second->name) == 0;
    write_option(out, first, same_object ? second : NULL);
    if (second->name && !same_object)
        write_option(out, second, NULL);
    write_end(out);
    write_end(out);
}

void remedies_extend(char list[REMEDIES_SIZE], const Remedy *remedies, size_t count)
{
    for (const Remedy *remedy = remedies; remedy < remedies + count; remedy++) {
        if (!remedy->label)
            continue;
        g_auto(Writer) json = {0};
        write_remedy(&json, remedy);
        size_t end = *list ? strlen(list) - 1 : 0, room = REMEDIES_SIZE - end;
        if (!json.failed && json.buffer.length + sizeof ",]" <= room)
            g_snprintf(list + end, room, "%c%.*s]", end > 0 ? ',' : '[', (int)json.buffer.length,
                       json.buffer.bytes);
    }
}

void warning_add_remedies(Warning *warning, const Remedy *remedies, size_t count)
{
    if (!warning)
        return;
    char list[REMEDIES_SIZE];
    g_strlcpy(list, warning->remedies ? warning->remedies : "", sizeof list);
    remedies_extend(list, remedies, count);
    g_free(warning->remedies);
    warning->remedies = *list ? g_strdup(list) : NULL;
}

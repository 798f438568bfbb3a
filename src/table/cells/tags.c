#include "fitd/table/tags.h"

#include "table/column.h"

char column_tag_separator(const Column *column)
{
    return (char)(column->type == COLUMN_TEXT && column->notation ? column->notation->separator
                                                                  : 0);
}

bool tags_take(Text *list, char separator, Text *tag)
{
    while (list->length > 0) {
        const char *end = memchr(list->bytes, separator, list->length);
        size_t length = end ? (size_t)(end - list->bytes) : list->length;
        *tag = trim_cell((Text){list->bytes, length});
        length += end != NULL;
        *list = (Text){list->bytes + length, list->length - length};
        if (tag->length > 0)
            return true;
    }
    return false;
}

static uint64_t tag_hash(Text tag)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < tag.length; i++)
        hash = stable_mix(hash ^ (unsigned char)g_ascii_tolower(tag.bytes[i]));
    return hash;
}

/* The tags are ranked by a hash that is seeded by the list, so that no tag always comes first. */
uint64_t tags_sample_hash(Text list, char separator)
{
    uint64_t least = UINT64_MAX, greatest = 0, best_rank = UINT64_MAX, chosen = 0;
    Text tag;
    for (Text rest = list; tags_take(&rest, separator, &tag);) {
        uint64_t hash = tag_hash(tag);
        least = MIN(least, hash);
        greatest = MAX(greatest, hash);
    }
    while (tags_take(&list, separator, &tag)) {
        uint64_t hash = tag_hash(tag), rank = stable_mix(hash + stable_mix(least ^ greatest));
        if (rank <= best_rank) {
            best_rank = rank;
            chosen = hash;
        }
    }
    return chosen;
}

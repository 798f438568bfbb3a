#include "fitd/base/excerpt.h"

enum {
    MAX_WHOLE_BYTES = 1 << 20,
    MAX_MEMBER_BYTES = 128 << 10, /* in an object that is not written whole */
    MAX_PAGE_BYTES = 4 << 20,
};

/* Follows the producer's writing. The target is the container that `path` leads to. */
typedef struct {
    WriterFilter filter; /* first, so that a pointer to it is one to the walk */
    char **path;
    size_t path_length;

    size_t depth;   /* of open containers */
    size_t matched; /* how many of those are on the path */
    size_t seen;    /* values so far in the innermost of those */
    bool found, is_array, passed;

    Buffer *sizes; /* a size_t for each of the target's items, filled by the first walk */
    bool failed;
    Error *err;

    /* For the second walk. */
    size_t first, end; /* the items to write */
    size_t max_bytes;  /* a larger one is left empty */
    GPtrArray *cut;
} Walk;

static size_t *sizes_of(const Walk *walk)
{
    return (size_t *)walk->sizes->bytes;
}

static bool in_target(const Walk *walk)
{
    return walk->matched == walk->path_length && !walk->passed;
}

static bool is_next_step(const Walk *walk, const char *key)
{
    char index[24];
    if (!key)
        g_snprintf(index, sizeof index, "%zu", walk->seen);
    return g_str_equal(key ? key : index, walk->path[walk->matched]);
}

/* Returns whether the value lies within the target, in its item number `seen - 1`. */
static bool enter(Walk *walk, const char *key, ValueForm form)
{
    bool inside = in_target(walk);
    if (walk->depth == walk->matched && !walk->passed) {
        if (!inside && form != FORM_SCALAR && is_next_step(walk, key)) {
            walk->found = ++walk->matched == walk->path_length;
            walk->is_array = form == FORM_ARRAY;
            walk->seen = 0;
        } else {
            walk->seen++;
        }
    }
    walk->depth += form != FORM_SCALAR;
    return inside;
}

/* Returns whether the container that ends lay within the target. */
static bool leave(Walk *walk)
{
    walk->passed |= walk->depth-- == walk->matched;
    return in_target(walk);
}

static bool measure_value(WriterFilter *filter, const char *key, ValueForm form, size_t bytes)
{
    Walk *walk = (Walk *)filter;
    if (!enter(walk, key, form) || walk->failed)
        return false;
    if (walk->sizes->length < walk->seen * sizeof(size_t))
        walk->failed = !buffer_append(walk->sizes, &(size_t){0}, sizeof(size_t), walk->err);
    if (!walk->failed)
        sizes_of(walk)[walk->seen - 1] += bytes + (key ? strlen(key) + sizeof "\"\":" : 1);
    return false;
}

static bool measure_end(WriterFilter *filter)
{
    leave((Walk *)filter);
    return false;
}

/* Whether something in the current item is written, with `depth` containers open around it. */
static bool is_wanted(const Walk *walk, size_t depth)
{
    size_t item = walk->seen - 1;
    return item >= walk->first && item < walk->end &&
           (depth == walk->matched || sizes_of(walk)[item] <= walk->max_bytes);
}

static bool select_value(WriterFilter *filter, const char *key, ValueForm form,
                         size_t bytes G_GNUC_UNUSED)
{
    Walk *walk = (Walk *)filter;
    size_t depth = walk->depth;
    if (!enter(walk, key, form) || !is_wanted(walk, depth))
        return false;
    if (form != FORM_SCALAR && !is_wanted(walk, depth + 1))
        g_ptr_array_add(walk->cut, g_strdup(key));
    return true;
}

static bool select_end(WriterFilter *filter)
{
    Walk *walk = (Walk *)filter;
    return leave(walk) && is_wanted(walk, walk->depth);
}

static bool run(Producer producer, Walk *walk, Writer *out, Error *err)
{
    walk->depth = walk->matched = walk->seen = 0;
    walk->passed = false;
    out->filter = &walk->filter;
    bool written = producer.write(producer.context, out, err);
    out->filter = NULL;
    return written;
}

static bool measure(Producer producer, Walk *walk, size_t *count, Error *err)
{
    g_auto(Writer) nowhere = {0};
    walk->filter = (WriterFilter){measure_value, measure_end};
    walk->found = walk->path_length == 0;
    walk->err = err;
    TRY(run(producer, walk, &nowhere, err) && !walk->failed);
    walk->filter = (WriterFilter){select_value, select_end};
    *count = walk->sizes->length / sizeof(size_t);
    return true;
}

static bool write_items(Producer producer, Walk *walk, Writer *out, const char *key, Error *err)
{
    (walk->is_array ? write_array : write_object)(out, key);
    TRY(run(producer, walk, out, err));
    write_end(out);
    return true;
}

bool excerpt_write_brief(Producer producer, Writer *out, const char *key, GPtrArray *cut,
                         Error *err)
{
    g_auto(Buffer) sizes = {0};
    Walk walk = {.sizes = &sizes, .cut = cut};
    size_t bytes = 0;
    TRY(measure(producer, &walk, &walk.end, err));
    for (size_t i = 0; i < walk.end; i++)
        bytes += sizes_of(&walk)[i];
    walk.max_bytes = bytes > MAX_WHOLE_BYTES ? MAX_MEMBER_BYTES : SIZE_MAX;
    return write_items(producer, &walk, out, key, err);
}

/* In place: ~1 stands for a slash, and ~0 for a tilde. */
static void unescape(char *step)
{
    for (const char *from = step; *from; from++) {
        if (from[0] == '~' && (from[1] == '0' || from[1] == '1'))
            *step++ = "~/"[*++from - '0'];
        else
            *step++ = *from;
    }
    *step = '\0';
}

bool excerpt_write_page(Producer producer, const char *pointer, size_t offset, size_t limit,
                        Writer *out, Error *err)
{
    g_auto(GStrv) path = g_strsplit(pointer + (*pointer == '/'), "/", 0);
    for (char **step = path; *step; step++)
        unescape(*step);
    g_auto(Buffer) sizes = {0};
    Walk walk = {
        .path = path, .path_length = g_strv_length(path), .sizes = &sizes, .max_bytes = SIZE_MAX};
    size_t total;
    TRY(measure(producer, &walk, &total, err));
    if (!walk.found || walk.path_length == 0)
        return fail(
            err, ERR_INVALID, "path",
            "the path \"%.*s\" names no list or object; give a member's name, then any keys "
            "or positions within it, as in /components/0",
            TEXT_EXCERPT(text_of(pointer)));

    walk.first = walk.end = MIN(offset, total);
    for (size_t bytes = 0; walk.end < total && walk.end - walk.first < limit; walk.end++) {
        bytes += sizes_of(&walk)[walk.end];
        if (bytes > MAX_PAGE_BYTES && walk.end > walk.first)
            break;
    }
    TRY(write_items(producer, &walk, out, "items", err));
    write_count(out, "total", total);
    if (walk.end < total)
        write_count(out, "next_offset", walk.end);
    else
        write_null(out, "next_offset");
    return true;
}

/* One pass over the rows of a JSON table. */
#include "table/read/grid.h"

enum { FEW_SLOTS = 128 };

/* The last row in which a key was met, from 1, and whether it was spelt just as its slot's name. */
typedef struct {
    uint32_t row : 31;
    uint32_t exact : 1;
} Visit;

/* A key that is not exactly a slot's name. */
typedef struct {
    uint32_t slot;
    uint32_t row;
} Stranger;

typedef struct {
    JsonScanner scanner;
    Sheet *sheet;
    Visit *visits;  /* one for each slot */
    double **plain; /* for each position in an array, its cells or NULL; then NULL */
    Dictionary stranger_keys;
    Buffer strangers; /* so that each is folded only once */
    Arena arena;
} Pass;

static void pass_clear(Pass *pass)
{
    json_scanner_clear(&pass->scanner);
    dictionary_clear(&pass->stranger_keys);
    buffer_clear(&pass->strangers);
    arena_clear(&pass->arena);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pass, pass_clear)

static bool put_nested(Pass *pass, Slot *slot, JsonType type, Error *err)
{
    const char *start = pass->scanner.at - 1;
    TRY(json_skip(&pass->scanner, type, err));
    if (!slot)
        return true;
    const Rule *rule = slot->rule;
    Text cell = {start, (size_t)(pass->scanner.at - start)};
    if (rule->unused || rule->take == TAKE_NOTHING)
        return slot_put(slot, pass->sheet->rows, cell, err);
    return fail_at(err, ERR_INVALID, 0, rule->name,
                   "\"%.*s\" holds a list or an object; a cell must be a number, a string, true, "
                   "false or null, and rows are sent as [{...},{...}]",
                   TEXT_EXCERPT(text_of(rule->name)));
}

/* Reads a value into a slot, or passes over it for NO_CODE. */
static inline bool put_next(Pass *pass, uint32_t index, Error *err)
{
    Slot *slot = index == NO_CODE ? NULL : &pass->sheet->slots[index];
    JsonValue value;
    TRY(json_value(&pass->scanner, &value, err));
    if (value.type == JSON_ARRAY || value.type == JSON_OBJECT)
        return put_nested(pass, slot, value.type, err);
    if (!slot)
        return true;
    if (value.type == JSON_NUMBER)
        return slot_put_number(slot, pass->sheet->rows, value.text, value.number, err);
    slot->json_types |= 1U << value.type;
    if (slot->literals)
        slot->literals[pass->sheet->rows] = value.type != JSON_STRING;
    return slot_put(slot, pass->sheet->rows, value.type == JSON_NULL ? text_of("") : value.text,
                    err);
}

static bool read_array(Pass *pass, size_t width, Error *err)
{
    size_t count = 0;
    for (bool more;; count++) {
        if (count < width)
            count += json_take_numbers(&pass->scanner, pass->plain + count, pass->sheet->rows);
        TRY(json_next_item(&pass->scanner, &more, err));
        if (!more)
            break;
        TRY(put_next(pass, count < width ? pass->sheet->routes[count] : NO_CODE, err));
    }
    return count == width ||
           fail(err, ERR_INVALID, NULL,
                "row %zu has %zu value%s, not %zu; send one for each column, with null where it is "
                "missing",
                pass->sheet->rows + 1, count, count == 1 ? "" : "s", width);
}

static bool meet_stranger(Pass *pass, Text key, uint32_t row, uint32_t *slot, Error *err)
{
    uint32_t code, known = pass->stranger_keys.count;
    TRY(dictionary_add(&pass->stranger_keys, key, &code, err));
    if (code == known) {
        Stranger stranger = {.slot = name_index_folded(pass->sheet->index, key)};
        TRY(buffer_append(&pass->strangers, &stranger, sizeof stranger, err));
    }
    Stranger *stranger = (Stranger *)pass->strangers.bytes + code;
    if (stranger->row == row)
        return refuse_duplicate(key, err);
    stranger->row = row;
    *slot = stranger->slot;
    return true;
}

/* Finds the slot of a key that was not the one expected. Of "Age" and "age" in one object, the
 * exact one counts. */
static bool find_slot(Pass *pass, Text key, uint32_t row, uint32_t *slot, bool *exact, Error *err)
{
    *slot = name_index_exact(pass->sheet->index, key);
    *exact = *slot != NO_CODE;
    if (*exact)
        return true;
    TRY(meet_stranger(pass, key, row, slot, err));
    if (*slot != NO_CODE && pass->visits[*slot].row == row && pass->visits[*slot].exact)
        *slot = NO_CODE;
    return true;
}

static bool refuse_absent_keys(Pass *pass, uint32_t row, Error *err)
{
    const Sheet *sheet = pass->sheet;
    const char **absent;
    size_t count = 0;
    TRY(ARENA_NEW(&pass->arena, absent, sheet->count, err));
    for (size_t s = 0; s < sheet->count; s++) {
        if (pass->visits[s].row != row)
            absent[count++] = sheet->slots[s].rule->name;
    }
    g_autofree char *place = g_strdup_printf(" (in row %u)", row);
    return refuse_absent((Names){absent, count}, (Names){0}, row > 1 ? place : "", err);
}

static bool fill_absent(Pass *pass, uint32_t row, Error *err)
{
    Sheet *sheet = pass->sheet;
    if (sheet->keys_required)
        return refuse_absent_keys(pass, row, err);
    for (size_t s = 0; s < sheet->count; s++) {
        if (pass->visits[s].row != row)
            TRY(slot_put(&sheet->slots[s], sheet->rows, text_of(""), err));
    }
    return true;
}

static bool read_object(Pass *pass, Error *err)
{
    const NameIndex *index = pass->sheet->index;
    uint32_t row = (uint32_t)pass->sheet->rows + 1, expected = 0;
    size_t filled = 0;
    for (bool more;;) {
        Text key;
        TRY(json_next_member(&pass->scanner, &more, &key, err));
        if (!more)
            break;
        uint32_t slot = expected;
        bool exact = true;
        if (slot == index->count || !text_equal(key, index->names[slot]))
            TRY(find_slot(pass, key, row, &slot, &exact, err));
        if (slot != NO_CODE) {
            Visit *visit = &pass->visits[slot];
            if (visit->row == row && visit->exact == exact)
                return refuse_duplicate(key, err);
            filled += visit->row != row;
            *visit = (Visit){row, exact};
            expected = slot + 1;
        }
        TRY(put_next(pass, slot, err));
    }
    return filled == pass->sheet->count || fill_absent(pass, row, err);
}

bool json_fill(const Grid *grid, Sheet *sheet, Error *err)
{
    Visit few[FEW_SLOTS];
    g_auto(Pass) pass = {.scanner = json_scanner(grid->body->text), .sheet = sheet, .visits = few};
    if (sheet->count <= FEW_SLOTS)
        memset(few, 0, sheet->count * sizeof *few);
    else
        TRY(ARENA_NEW(&pass.arena, pass.visits, sheet->count, err));
    if (grid->form == GRID_JSON_ARRAYS)
        TRY(slots_plain_cells(sheet->slots, sheet->routes, grid->width, &pass.arena, &pass.plain,
                              err));
    TRY(json_rows_begin(grid, &pass.scanner, err));
    const char *mark = pass.scanner.at;
    for (bool more; sheet->sample == 0 || sheet->rows < sheet->sample; sheet->rows++) {
        TRY(json_rows_next(grid, &pass.scanner, &more, err));
        if (!more)
            break;
        if (!(grid->form == GRID_JSON_OBJECTS ? read_object(&pass, err)
                                              : read_array(&pass, grid->width, err)))
            return blame_line(err, json_line(&pass.scanner));
        TRY(body_release_behind(grid->body, &mark, pass.scanner.at, err));
    }
    return true;
}

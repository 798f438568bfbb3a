#include "fitd/base/budget.h"
#include "fitd/base/heap.h"
#include "fitd/base/prefault.h"
#include "fitd/base/writer.h"
#include "support/test.h"

TEST(an_arena_returns_all_its_memory)
{
    Arena arena = {0};
    Error err;
    for (size_t count = 0; count < 5000; count += 37) {
        char *bytes;
        assert_ok(ARENA_NEW(&arena, bytes, count, &err));
        ck_assert((uintptr_t)bytes % 64 == 0 && (count == 0 || bytes[count - 1] == 0));
        memset(bytes, 1, count);
    }
    Buffer buffer = {0};
    assert_ok(buffer_reserve(&buffer, 9000, &err) && buffer_printf(&buffer, &err, "%d", 42));
    ck_assert_str_eq((char *)buffer_give_to(&buffer, &arena), "42");
    ck_assert_uint_gt(budget_used(), 300000);
    arena_clear(&arena);
    ck_assert_uint_eq(budget_used(), 0);
}

TEST(an_overflowing_size_is_refused)
{
    g_auto(Arena) arena = {0};
    Error err;
    assert_fails(arena_alloc(&arena, SIZE_MAX / 4 + 1, 8, &err), ERR_MEMORY, "memory-limit");
}

TEST(the_reserve_is_kept_for_those_allowed_it)
{
    Error err;
    budget_set_limit(800);
    assert_ok(budget_acquire(700, &err));
    assert_fails(budget_acquire(1, &err), ERR_MEMORY, "budget");
    budget_allow_reserve(true);
    assert_ok(budget_acquire(100, &err));
    assert_fails(budget_acquire(1, &err), ERR_MEMORY, "budget");
}

static bool give_back_hundred(void *cached)
{
    if (*(size_t *)cached == 0)
        return false;
    *(size_t *)cached -= 100;
    budget_release(100);
    return true;
}

TEST(a_cache_shrinks_before_a_refusal)
{
    size_t cached = 600;
    Error err;
    budget_set_limit(800);
    budget_set_reclaimer(give_back_hundred, &cached);
    assert_ok(budget_acquire(cached, &err) && budget_acquire(300, &err));
    ck_assert_uint_eq(cached, 400);
}

TEST(a_writer_reports_what_it_lost)
{
    g_auto(Writer) out = {0};
    Error err;
    budget_set_limit(4000);
    for (int i = 0; i < 4000; i++)
        write_count(&out, NULL, 1);
    assert_fails(writer_finish(&out, &err), ERR_MEMORY, "ask for less");
}

TEST_EACH(a_block_that_uses_the_reserve_restores_the_setting, 2)
{
    Error err;
    budget_set_limit(800);
    budget_allow_reserve(_i);
    {
        RESERVE_SCOPE;
        assert_ok(budget_acquire(750, &err));
    }
    ck_assert_int_eq(budget_acquire(1, &err), _i);
}

static size_t resident_bytes(void)
{
    g_autofree char *status = NULL;
    ck_assert(g_file_get_contents("/proc/self/status", &status, NULL, NULL));
    return g_ascii_strtoull(strstr(status, "VmRSS:") + strlen("VmRSS:"), NULL, 10) << 10;
}

/* Returns a block that was allocated last, which keeps glibc's heap from shrinking. */
static void *fill_and_free(size_t count, size_t bytes)
{
    Error err;
    g_autofree void **blocks = g_new(void *, count + 1);
    for (size_t i = 0; i <= count; i++) {
        assert_ok((blocks[i] = heap_zeroed(bytes, &err)));
        memset(blocks[i], 1, bytes);
    }
    for (size_t i = 0; i < count; i++)
        heap_free(blocks[i], bytes);
    return blocks[count];
}

TEST(large_blocks_that_glibc_put_in_its_heap_do_not_stay_resident)
{
    enum { SMALL = 64 << 10, MIB = 1 << 20, LIMIT = 64 * MIB };
    heap_init();
    budget_set_limit(LIMIT);
    size_t idle = resident_bytes();
    void *small = fill_and_free(48 * MIB / SMALL, SMALL);
    heap_trim_if_idle();
    heap_trim_if_idle();
    void *large = fill_and_free(46, MIB), *huge = fill_and_free(0, 52 * MIB);
    if (!TEST_SANITIZED)
        ck_assert_uint_lt(resident_bytes(), idle + LIMIT + 8 * MIB);
    heap_free(small, SMALL);
    heap_free(large, MIB);
    heap_free(huge, 52 * MIB);
}

enum { LARGE = 40 << 20 };

TEST(a_large_spare_serves_a_buffer_but_never_a_zeroed_block)
{
    Error err;
    char *first = heap_grow(NULL, 0, LARGE, &err);
    first[LARGE / 2] = 7;
    heap_free(first, LARGE);
    char *again = heap_grow(NULL, 0, LARGE, &err);
    ck_assert_int_eq(again[LARGE / 2], 7);
    heap_free(again, LARGE);
    char *zeroed = heap_zeroed(LARGE, &err);
    ck_assert_int_eq(zeroed[LARGE / 2], 0);
    heap_free(zeroed, LARGE);
}

TEST(a_large_spare_goes_back_to_the_system_when_work_ends)
{
    Error err;
    heap_init();
    size_t idle = resident_bytes(), used = budget_used();
    heap_free(memset(heap_grow(NULL, 0, LARGE, &err), 1, LARGE), LARGE);
    ck_assert_uint_eq(budget_used(), used);
    heap_trim_if_idle();
    heap_trim_if_idle();
    if (!TEST_SANITIZED)
        ck_assert_uint_lt(resident_bytes(), idle + LARGE / 4);
}

TEST(prefaulting_leaves_the_bytes_as_they_are)
{
    Error err;
    char *block = heap_zeroed(LARGE, &err);
    Prefault *prefault = prefault_start(block, LARGE);
    ck_assert_ptr_nonnull(prefault);
    memset(block, 'x', LARGE / 2);
    prefault_stop(prefault);
    assert_ok(prefault_in_parallel(block, LARGE, &err));
    ck_assert_uint_eq(strspn(block, "x"), LARGE / 2);
    ck_assert_ptr_null(prefault_start(block, LARGE / 4));
    heap_free(block, LARGE);
}

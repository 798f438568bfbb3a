#include "fitd/base/pool.h"

#include "fitd/base/cancellation.h"
#include "fitd/base/progress.h"
#include "support/test.h"

enum { THREADS = 4, SIDE = 40 };

typedef struct {
    atomic_int *cells;
    atomic_bool lane_busy[THREADS];
} Grid;

static bool mark_cell(void *context, size_t index, size_t lane, Error *err)
{
    Grid *grid = context;
    if (lane >= THREADS || atomic_exchange(&grid->lane_busy[lane], true))
        return fail(err, ERR_INTERNAL, NULL, "lane %zu is shared", lane);
    grid->cells[index]++;
    g_usleep(index % 8 == 0);
    grid->lane_busy[lane] = false;
    return true;
}

static bool mark_row(void *cells, size_t index, size_t lane G_GNUC_UNUSED, Error *err)
{
    return parallel_for(SIDE, mark_cell, &(Grid){.cells = (atomic_int *)cells + index * SIDE}, err);
}

TEST(nested_loops_visit_each_index_once)
{
    static atomic_int cells[SIDE * SIDE];
    Error err;
    test_use_threads(THREADS);
    assert_ok(parallel_for(SIDE, mark_row, cells, &err));
    for (size_t i = 0; i < G_N_ELEMENTS(cells); i++)
        assert_near(cells[i], 1, 0);
}

static bool fail_from_ten(void *context G_GNUC_UNUSED, size_t index, size_t lane G_GNUC_UNUSED,
                          Error *err)
{
    g_usleep(index == 10 ? 2000 : 0);
    return index < 10 || fail(err, ERR_INVALID, NULL, "index %zu.", index);
}

TEST(the_lowest_failure_is_reported)
{
    Error err;
    test_use_threads(THREADS);
    assert_fails(parallel_for(1000, fail_from_ten, NULL, &err), ERR_INVALID, "index 10.");
}

typedef struct {
    atomic_uint arrived;
    atomic_bool cancelled;
} Barrier;

/* The last thread to arrive cancels the loop, and no index ends until its thread sees that. */
static bool wait_at_barrier(void *context, size_t index G_GNUC_UNUSED, size_t lane G_GNUC_UNUSED,
                            Error *err)
{
    Barrier *barrier = context;
    if (++barrier->arrived == THREADS)
        barrier->cancelled = true;
    while (cancellation_check(err))
        g_usleep(100);
    return true;
}

TEST(a_cancelled_loop_stops_on_every_thread)
{
    Barrier barrier = {0};
    Error err;
    test_use_threads(THREADS);
    cancellation_watch(&barrier.cancelled);
    assert_fails(parallel_for(1000, wait_at_barrier, &barrier, &err), ERR_CANCELLED, "cancelled");
    cancellation_watch(NULL);
    ck_assert_uint_eq(barrier.arrived, THREADS);
}

static void count_run(void *runs)
{
    (*(atomic_int *)runs)++;
}

TEST(a_pool_runs_every_task_before_it_ends)
{
    atomic_int runs = 0;
    Pool *pool = pool_new("test", 3, 1);
    for (int i = 0; i < 500; i++)
        pool_submit(pool, count_run, &runs);
    pool_free(pool);
    ck_assert_int_eq(runs, 500);
}

TEST(progress_nests_never_falls_and_carries_cancellation)
{
    ProgressMonitor monitor = {0};
    Progress second_half = progress_part((Progress){&monitor, 0, 1}, 0.5, 1);
    Error err;
    assert_ok(progress_step(second_half, 1, 2, &err) && progress_step(second_half, 0, 2, &err));
    assert_near(monitor.fraction, 0.75, 0);
    monitor.cancelled = true;
    assert_fails(progress_step(second_half, 2, 2, &err), ERR_CANCELLED, "cancelled");
}

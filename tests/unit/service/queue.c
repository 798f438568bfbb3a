#include "service/queue.h"

#include "fitd/base/budget.h"
#include "support/fitting.h"

/* Too much for a trial. */
#define LARGE (budget_unreserved() / 6)

/* The first run of a job of the model "crowded" is cut short at once, and that of a job of
 * "crowded late" as it is cancelled. Only a job of a model "busy..." uses the processor. */
static bool run_until_cancelled(void *context G_GNUC_UNUSED, Job *job)
{
    if (g_str_equal(job->model, "crowded") && !job->runs_alone)
        return false;
    while (!job->monitor.cancelled)
        if (!g_str_has_prefix(job->model, "busy"))
            g_usleep(200);
    return job->ended && (job->runs_alone || !g_str_equal(job->model, "crowded late"));
}

static Queue *started_queue(size_t threads)
{
    budget_set_limit(100 << 20);
    Queue *queue = queue_new(threads, run_until_cancelled, NULL);
    queue_start(queue);
    return test_keep(queue, (GDestroyNotify)queue_free);
}

/* The job stays valid until it is ended. */
static Job *add_as(Queue *queue, const char *caller, int64_t id, const char *model, size_t memory)
{
    Job *job = job_new();
    job->id = id;
    job->model = g_strdup(model);
    job->caller = g_strdup(caller);
    job->memory = memory;
    job->training = plan_training(table_from("x\n1\n2\n"), "{'algorithm':'pca'}");
    queue_add(queue, job);
    return job;
}

static Job *add(Queue *queue, int64_t id, const char *model, size_t memory)
{
    return add_as(queue, NULL, id, model, memory);
}

/* A letter for each of the jobs from 1: running, waiting or ended. */
static const char *states(Queue *queue, int64_t count)
{
    char *letters = test_keep(g_malloc0((size_t)count + 1), g_free);
    for (int64_t id = 1; id <= count; id++) {
        JobStatus status;
        letters[id - 1] = !queue_status(queue, id, &status) ? '-' : status.running ? 'r' : 'w';
    }
    return letters;
}

static void await_states(Queue *queue, const char *expected)
{
    while (!g_str_equal(states(queue, (int64_t)strlen(expected)), expected))
        g_usleep(200);
}

static void end_as(Queue *queue, const char *caller, int64_t id)
{
    size_t length = queue_length(queue, caller);
    g_slist_free_full(queue_withdraw(queue, id, NULL), (GDestroyNotify)job_unref);
    while (queue_length(queue, caller) == length)
        g_usleep(200);
}

static void end(Queue *queue, int64_t id)
{
    end_as(queue, NULL, id);
}

TEST(a_models_jobs_run_in_order_and_others_overtake_them)
{
    Queue *queue = started_queue(2);
    const char *models[] = {"a", "a", "a", "b", "c"};
    for (size_t i = 0; i < G_N_ELEMENTS(models); i++)
        add(queue, (int64_t)i + 1, models[i], LARGE);
    ck_assert_str_eq(states(queue, 5), "rwwrw");
    end(queue, 1);
    ck_assert_str_eq(states(queue, 5), "-rwrw");
    end(queue, 4);
    ck_assert_str_eq(states(queue, 5), "-rw-r");
}

TEST(a_job_waits_for_its_memory_and_no_large_one_overtakes_it)
{
    Queue *queue = started_queue(3);
    add(queue, 1, "a", budget_unreserved() / 2);
    add(queue, 2, "b", budget_unreserved() * 2);
    add(queue, 3, "c", LARGE);
    ck_assert_str_eq(states(queue, 3), "rww");
    end(queue, 1);
    ck_assert_str_eq(states(queue, 3), "-rw");
    end(queue, 2);
    ck_assert_str_eq(states(queue, 3), "--r");
}

TEST(a_small_job_passes_long_ones_but_not_its_own_models)
{
    Queue *queue = started_queue(1);
    add(queue, 1, "a", LARGE);
    add(queue, 2, "b", LARGE);
    add(queue, 3, "b", 1);
    add(queue, 4, "c", 1);
    ck_assert_str_eq(states(queue, 4), "rwwr");
}

TEST(a_long_trial_gives_way_to_the_smallest_job_and_keeps_its_place)
{
    Queue *queue = started_queue(1);
    add(queue, 1, "a", LARGE);
    add(queue, 2, "busy", 2);
    add(queue, 3, "b", 1);
    add(queue, 4, "c", 2);
    await_states(queue, "rwrw");
    end(queue, 3);
    ck_assert_str_eq(states(queue, 4), "rw-r");
    end(queue, 1);
    ck_assert_str_eq(states(queue, 4), "-r-r");
}

TEST(a_trial_whose_turn_comes_goes_on_and_frees_the_extra_slot)
{
    Queue *queue = started_queue(1);
    add(queue, 1, "a", LARGE);
    add(queue, 2, "b", 1);
    end(queue, 1);
    add(queue, 3, "c", 1);
    ck_assert_str_eq(states(queue, 3), "-rr");
}

TEST(a_small_job_passes_one_that_waits_for_memory_and_cannot_starve_it)
{
    Queue *queue = started_queue(3);
    add(queue, 1, "a", LARGE);
    add(queue, 2, "b", budget_unreserved());
    add(queue, 3, "busy", 1);
    ck_assert_str_eq(states(queue, 3), "rwr");
    end(queue, 1);
    add(queue, 4, "busy too", 1);
    await_states(queue, "-rww");
}

TEST(a_job_that_is_put_back_runs_alone)
{
    Queue *queue = started_queue(3);
    add(queue, 1, "a", 0);
    add(queue, 2, "crowded", 0);
    await_states(queue, "rw");
    add(queue, 3, "b", LARGE);
    end(queue, 1);
    ck_assert_str_eq(states(queue, 3), "-rw");
}

TEST(a_cancelled_job_that_is_put_back_holds_up_no_other)
{
    Queue *queue = started_queue(3);
    add(queue, 1, "a", 0);
    add(queue, 2, "crowded late", 0);
    end(queue, 2);
    add(queue, 3, "b", 0);
    ck_assert_str_eq(states(queue, 3), "r-r");
}

TEST(only_a_job_that_starts_at_once_keeps_its_table)
{
    Queue *queue = started_queue(1);
    ck_assert_ptr_nonnull(add(queue, 1, "a", 0)->training);
    ck_assert_ptr_null(add(queue, 2, "b", LARGE)->training);
}

TEST(a_hundred_jobs_delay_another_callers_by_one_job)
{
    Queue *queue = started_queue(1);
    for (int id = 4; id < 104; id++)
        add_as(queue, "ann", id, test_format("m%d", id), LARGE);
    add_as(queue, "bob", 1, "a", LARGE);
    add_as(queue, "bob", 2, "b", LARGE);
    add_as(queue, "cy", 3, "c", LARGE);
    ck_assert_uint_eq(queue_length(queue, "ann"), 100);
    ck_assert_uint_eq(queue_length(queue, "bob"), 2);
    ck_assert_str_eq(states(queue, 6), "wwwrww");
    end_as(queue, "ann", 4);
    ck_assert_str_eq(states(queue, 6), "rww-ww");
    end_as(queue, "bob", 1);
    ck_assert_str_eq(states(queue, 6), "-wr-ww");
    end_as(queue, "cy", 3);
    ck_assert_str_eq(states(queue, 6), "-w--rw");
    end_as(queue, "ann", 5);
    ck_assert_str_eq(states(queue, 6), "-r---w");
}

TEST(long_jobs_do_not_win_a_caller_every_slot)
{
    Queue *queue = started_queue(2);
    add_as(queue, "ann", 1, "a", LARGE);
    add_as(queue, "bob", 2, "b", LARGE);
    add_as(queue, "ann", 3, "c", LARGE);
    add_as(queue, "bob", 4, "d", LARGE);
    end_as(queue, "bob", 2);
    ck_assert_str_eq(states(queue, 4), "r-wr");
}

TEST(a_models_jobs_run_in_order_whoever_sent_them)
{
    Queue *queue = started_queue(2);
    add_as(queue, "ann", 1, "m", LARGE);
    add_as(queue, "ann", 2, "m", LARGE);
    add_as(queue, "bob", 3, "m", LARGE);
    end_as(queue, "ann", 1);
    ck_assert_str_eq(states(queue, 3), "-rw");
}

TEST(callers_take_turns_at_trials)
{
    Queue *queue = started_queue(1);
    add_as(queue, "ann", 1, "a", LARGE);
    add_as(queue, "ann", 2, "b", 1);
    add_as(queue, "bob", 3, "c", 2);
    add_as(queue, "ann", 4, "d", 1);
    end_as(queue, "ann", 2);
    ck_assert_str_eq(states(queue, 4), "r-rw");
}

TEST(another_callers_jobs_cannot_starve_one_that_waits_for_memory)
{
    Queue *queue = started_queue(2);
    add_as(queue, "ann", 1, "a", LARGE);
    add_as(queue, "bob", 2, "b", budget_unreserved());
    add_as(queue, "ann", 3, "c", LARGE);
    ck_assert_str_eq(states(queue, 3), "rww");
    end_as(queue, "ann", 1);
    ck_assert_str_eq(states(queue, 3), "-rw");
}

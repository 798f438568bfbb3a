#include "lesson.h"

#include "attributes.h"

/* The largest target is brought near 2^TARGET_EXPONENT. That leaves room above for squares of sums
 * over any number of rows, and as much as can be had below. */
enum { TARGET_EXPONENT = 400 };

static int compare_names(const void *a, const void *b, void *context)
{
    const Layout *layout = context;
    size_t first = attribute_column(layout, *(const uint32_t *)a);
    size_t second = attribute_column(layout, *(const uint32_t *)b);
    int order = strcmp(layout->sources.items[layout->source_of[first]],
                       layout->sources.items[layout->source_of[second]]);
    return order != 0 ? order : (first > second) - (first < second);
}

static bool list_attributes(Lesson *lesson, Arena *arena, Error *err)
{
    const Layout *layout = lesson->problem->shape.layout;
    uint32_t *order;
    TRY(ARENA_NEW(arena, order, lesson->n_attributes, err));
    for (uint32_t i = 0; i < lesson->n_attributes; i++)
        order[i] = i;
    qsort_r(order, lesson->n_attributes, sizeof *order, compare_names, (void *)layout);
    lesson->by_name = order;
    for (size_t c = 0; c < layout->n_categories; c++)
        lesson->most_levels = MAX(lesson->most_levels, layout_levels(layout, c));
    return true;
}

static void list_targets(Lesson *lesson, Sample *samples)
{
    const Problem *problem = lesson->problem;
    double largest = 0;
    for (size_t row = 0; row < problem->x.rows; row++)
        largest = MAX(largest, fabs(problem->targets[row]));
    lesson->target_shift = largest > 0 ? TARGET_EXPONENT - ilogb(largest) : 0;
    for (uint32_t row = 0; row < problem->x.rows; row++)
        samples[lesson->n_samples++] =
            (Sample){row, 1, .target = ldexp(problem->targets[row], lesson->target_shift)};
}

static void list_labels(Lesson *lesson, Sample *samples)
{
    const Problem *problem = lesson->problem;
    for (uint32_t row = 0; row < problem->x.rows; row++)
        if (lesson->settings.class_weights[problem->classes[row]] > 0)
            samples[lesson->n_samples++] = (Sample){row, 1, .label = problem->classes[row]};
}

static bool all_weigh_one(const double *class_weights, size_t n_classes)
{
    for (size_t label = 0; label < n_classes; label++)
        if (class_weights[label] != 1)
            return false;
    return true;
}

static bool tabulate_bits(Lesson *lesson, Arena *arena, Error *err)
{
    double *bits;
    TRY(ARENA_NEW(arena, bits, lesson->n_samples + 1, err));
    for (size_t weight = 1; weight <= lesson->n_samples; weight++)
        bits[weight] = class_term(lesson, (double)weight);
    lesson->whole_bits = bits;
    return true;
}

bool lesson_new(const Problem *problem, const Settings *settings, Progress progress, Arena *arena,
                Lesson *out, Error *err)
{
    size_t n_classes = problem->shape.classes.count;
    Lesson lesson = {
        .problem = problem,
        .settings = *settings,
        .n_classes = n_classes,
        .n_attributes = attribute_count(problem->shape.layout),
        .one_sum = n_classes == 0 || (n_classes == 2 && settings->criterion == CRITERION_GINI),
        .whole_weights = all_weigh_one(settings->class_weights, n_classes),
    };
    Sample *samples;
    TRY(ranks_new(&problem->x, settings->max_bins, progress, arena, &lesson.ranks, err));
    TRY(list_attributes(&lesson, arena, err) && ARENA_NEW(arena, samples, problem->x.rows, err));
    if (n_classes == 0)
        list_targets(&lesson, samples);
    else
        list_labels(&lesson, samples);
    lesson.samples = samples;
    TRY(ARENA_NEW(arena, lesson.origins, problem->x.rows, err));
    for (uint32_t row = 0; row < problem->x.rows; row++)
        lesson.origins[row] = row;
    if (criterion_is_in_bits(settings->criterion) && lesson.whole_weights)
        TRY(tabulate_bits(&lesson, arena, err));
    *out = lesson;
    return true;
}

double lesson_bytes(const Problem *problem, const Settings *settings)
{
    size_t row = sizeof(Sample) + sizeof(uint32_t) +
                 criterion_is_in_bits(settings->criterion) * sizeof(double);
    return ranks_bytes(&problem->x, settings->max_bins) + (double)problem->x.rows * (double)row;
}

bool lesson_renumber(Lesson *lesson, Error *err)
{
    g_auto(Arena) arena = {0};
    size_t count = lesson->n_samples;
    uint32_t *from;
    TRY(ARENA_NEW(&arena, from, count, err));
    for (uint32_t i = 0; i < count; i++) {
        from[i] = lesson->samples[i].row;
        lesson->samples[i].row = i;
    }
    TRY(ranks_reorder(lesson->ranks, lesson->n_attributes, from, count, err));
    for (size_t i = 0; i < count; i++)
        from[i] = lesson->origins[from[i]];
    memcpy(lesson->origins, from, count * sizeof *from);
    return true;
}

bool group_init(Group *group, const Lesson *lesson, Arena *arena, Error *err)
{
    *group = (Group){0};
    return ARENA_NEW(arena, group->present, lesson->n_classes, err) &&
           ARENA_NEW(arena, group->class_times, lesson->n_classes, err);
}

/* Sums are taken about one of the targets and then about the mean, so no offset enters them. */
static void summarise_targets(Group *group)
{
    const Sample *samples = group->samples;
    double origin = samples[0].target, shift = 0, sum = 0, squares = 0;
    uint32_t times = 0;
    bool pure = true;
    for (size_t i = 0; i < group->count; i++) {
        times += samples[i].times;
        shift += samples[i].times * (samples[i].target - origin);
        pure &= samples[i].target == origin;
    }
    double mean = origin + shift / times;
    for (size_t i = 0; i < group->count; i++) {
        double residual = samples[i].target - mean;
        sum += samples[i].times * residual;
        squares += samples[i].times * residual * residual;
    }
    group->weight = group->times = times;
    group->pure = pure;
    group->mean = mean;
    group->sum = sum;
    group->risk = squares - sum * sum / times;
}

static void count_two_classes(Group *group)
{
    uint32_t all = 0, second = 0;
    for (size_t i = 0; i < group->count; i++) {
        all += group->samples[i].times;
        second += group->samples[i].times * group->samples[i].label;
    }
    group->class_times[0] = all - second;
    group->class_times[1] = second;
    group->present[0] = all == second;
    group->present[1] = 1;
    group->n_present = (all > second) + (second > 0);
}

static int compare_labels(const void *a, const void *b)
{
    uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    return (first > second) - (first < second);
}

static void count_classes(Group *group)
{
    uint32_t *times = group->class_times, *present = group->present;
    size_t n_present = 0;
    for (size_t i = 0; i < group->n_present; i++)
        times[present[i]] = 0;
    for (size_t i = 0; i < group->count; i++) {
        Sample sample = group->samples[i];
        if (times[sample.label] == 0)
            present[n_present++] = sample.label;
        times[sample.label] += sample.times;
    }
    qsort(present, n_present, sizeof *present, compare_labels);
    group->n_present = n_present;
}

static void summarise_labels(Group *group, const Lesson *lesson)
{
    if (lesson->n_classes == 2)
        count_two_classes(group);
    else
        count_classes(group);
    double terms = 0;
    group->weight = group->times = 0;
    for (size_t i = 0; i < group->n_present; i++) {
        double weight = group_class_weight(group, lesson, group->present[i]);
        group->times += group->class_times[group->present[i]];
        group->weight += weight;
        terms += class_term(lesson, weight);
    }
    group->pure = group->n_present == 1;
    group->sum = group_class_weight(group, lesson, 1);
    group->risk = group->pure ? 0 : fmax(0, class_risk(lesson, group->weight, terms));
}

void group_summarise(Group *group, const Lesson *lesson, Sample *samples, size_t count)
{
    group->samples = samples;
    group->count = count;
    if (lesson->n_classes == 0)
        summarise_targets(group);
    else
        summarise_labels(group, lesson);
}

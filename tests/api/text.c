/* A spam filter from a label,text file in one call. */
#include "support/daemon.h"

#include "fitd/math/rng.h"

enum { TELLING_WORDS = 8, MESSAGE_WORDS = 6 };

typedef struct {
    const char *space;
    const char *words[2][TELLING_WORDS]; /* of ham, then spam */
    const char *typed;                   /* a whole file */
    const char *questions;               /* new messages: spam, then ham */
} Language;

static const Language languages[] = {
    {" ",
     {{"lunch", "meeting", "home", "later", "dinner", "mum", "tomorrow", "thanks"},
      {"win", "FREE", "prize", "cash", "claim", "offer", "click", "urgent"}},
     "spam,Win cash\nham,lunch tomorrow?\nspam,FREE prize!\nham,\"thanks, mum\"\n"
     "spam,claim your prize\nham,home later\n",
     "text\nClaim free CASH today\nis mum home for lunch\n"},
    {"",
     {{"明天", "开会", "吃饭", "回家", "妈妈", "谢谢", "晚上", "作业"},
      {"免费", "中奖", "领取", "贷款", "点击", "优惠", "现金", "链接"}},
     "spam,免费领取\nham,明天开会\nspam,中奖啦，点击\nham,晚上吃饭吗\nspam,现金贷款\nham,"
     "谢谢妈妈\n",
     "text\n请点击这里免费领取现金\n妈妈说明天晚上一起吃饭\n"},
};

/* Half of each message tells of its label. The rest is from `fillers` words that tell nothing. */
static const char *messages(const Language *language, size_t rows, size_t distinct, size_t fillers)
{
    g_autoptr(GString) csv = g_string_new("label,is_spam,text\n");
    for (size_t row = 0; row < rows; row++) {
        size_t message = row % distinct, spam = message % 2;
        Rng rng = rng_stream(1, message);
        g_string_append_printf(csv, "%s,%zu,", spam ? "spam" : "ham", spam);
        for (size_t i = 0; i < MESSAGE_WORDS / 2; i++) {
            size_t filler = rng_below(&rng, fillers);
            g_string_append(csv, language->words[spam][(message / 2 * 3 + i) % TELLING_WORDS]);
            if (*language->space)
                g_string_append_printf(csv, " w%zu ", filler);
            else
                g_string_append_unichar(csv, (gunichar)(0x4E00 + filler));
        }
        g_string_append_c(csv, '\n');
    }
    return test_format("%s", csv->str);
}

static const cJSON *train(Daemon *daemon, const char *query, const char *csv)
{
    const char *path = test_format("/v1/models/m/train?wait=100&algorithm=%s", query);
    const cJSON *model = json_at(api_post(daemon, path, csv, 201), "model");
    ck_assert_str_eq(printed_at(model, "features"), "[{'name':'text','type':'text'}]");
    return model;
}

static void assert_filters(Daemon *daemon, const Language *language)
{
    const cJSON *reply = api_post(daemon, "/v1/models/m/predict", language->questions, 200);
    ck_assert_str_eq(printed_at(reply, "predictions"), "['spam','ham']");
}

static const char *const filters[] = {"naive_bayes&target=label",
                                      "logistic_regression&target=label"};

TEST_EACH(six_typed_messages_make_a_filter, G_N_ELEMENTS(languages))
{
    Daemon *daemon = daemon_start(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(filters); i++) {
        train(daemon, filters[i], test_format("label,text\n%s", languages[_i].typed));
        assert_filters(daemon, &languages[_i]);
    }
}

TEST_EACH(few_many_and_repeated_messages_make_a_filter, G_N_ELEMENTS(languages))
{
    static const struct {
        size_t rows, distinct;
    } files[] = {{12, 12}, {20, 20}, {600, 6}, {600, 200}, {2000, 2000}};
    Daemon *daemon = daemon_start(NULL);
    for (size_t f = 0; f < G_N_ELEMENTS(files); f++) {
        const char *csv = messages(&languages[_i], files[f].rows, files[f].distinct, 300);
        for (size_t i = 0; i < G_N_ELEMENTS(filters); i++) {
            const cJSON *model = train(daemon, test_format("%s&exclude=is_spam", filters[i]), csv);
            ck_assert_double_gt(number_at(model, "metrics.validation.accuracy"), 0.9);
            assert_filters(daemon, &languages[_i]);
        }
    }
}

TEST(a_message_with_no_known_word_gets_the_priors)
{
    Daemon *daemon = daemon_start(NULL);
    train(daemon, filters[0],
          "label,text\nspam,win cash now\nham,see you soon\nham,call me later\n");
    const cJSON *reply = api_post(daemon, "/v1/models/m/predict",
                                  "[{'text':'zebra'},{'text':'?!'},{'text':''},{'text':7}]", 200);
    for (size_t row = 0; row < 4; row++)
        assert_near(number_at(reply, test_format("probabilities.%zu.0", row)), 2.0 / 3, 1e-15);
}

static const char *const sparse_requests[] = {
    "naive_bayes&target=label",
    "logistic_regression&target=label",
    "linear_regression&target=is_spam&alpha=1",
    "kmeans&metric=cosine&n_clusters=2&n_init=2",
    "svm&kernel=linear&target=label",
};

/* As a matrix, these 4,000 messages of over 8,000 words would take 256 MB. */
TEST_EACH(a_whole_vocabulary_stays_sparse, G_N_ELEMENTS(sparse_requests))
{
    Daemon *daemon = daemon_start("--memory-limit 64M --threads 2");
    const cJSON *model =
        train(daemon, test_format("%s&features=text&validation=none", sparse_requests[_i]),
              messages(&languages[0], 4000, 4000, 20000));
    ck_assert_ptr_null(warning_in(model, "rare_words"));
    const cJSON *reply = api_post(daemon, "/v1/models/m/predict", languages[0].questions, 200);
    ck_assert_str_ne(printed_at(reply, "predictions.0"), printed_at(reply, "predictions.1"));
}

static const char *const dense_filters[] = {"svm", "decision_tree", "random_forest"};

TEST_EACH(other_classifiers_filter_by_the_commonest_words, G_N_ELEMENTS(dense_filters))
{
    Daemon *daemon = daemon_start(NULL);
    const cJSON *model =
        train(daemon, test_format("%s&target=label&features=text", dense_filters[_i]),
              messages(&languages[0], 600, 600, 1000));
    assert_contains(warning_in(model, "rare_words"), "only the commonest 500 ");
    ck_assert_double_gt(number_at(model, "metrics.validation.accuracy"), 0.95);
}

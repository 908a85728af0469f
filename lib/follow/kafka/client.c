#include "follow/kafka/client.h"

#include <poll.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/machine.h"
#include "follow/kafka/rdkafka.h"
#include "io/process/stop.h"
#include "value/time/calendar.h"

/* In milliseconds. */
enum {
    FIRST_TIMEOUT = 2000,
    LONGEST_TIMEOUT = 8000,
    SHORT_PAUSE = 100
};

struct kafka_client {
    const struct kafka_settings *settings;
    struct reporter *reporter;
    rd_kafka_t *handle;
    rd_kafka_topic_t *topic;

    int timeout; /* Of a request. It grows while they fail, in case the brokers are just slow. */
    struct buffer complaint; /* librdkafka's latest about a connection. */
    bool is_login_refused;
    int64_t seen_at; /* When a broker last had the topic, on the steady clock; or 0. */

    rd_kafka_message_t *message; /* The one that is lent out. */
    struct slice *headers;
    size_t header_capacity;

    size_t commits_under_way;
    bool has_commit_failed;
};

/* librdkafka calls the next three only from within rdkafka.poll. */

static void note_error(rd_kafka_t *handle, int code, const char *reason, void *context)
{
    (void)handle;
    struct kafka_client *client = context;
    if (code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN || client->is_login_refused)
        return; /* What came before says more. */
    client->is_login_refused = code == RD_KAFKA_RESP_ERR__AUTHENTICATION;
    client->complaint.size = 0;
    kafka_settings_conceal(client->settings, slice_of(reason), &client->complaint);
}

static void note_log(const rd_kafka_t *handle, int level, const char *facility, const char *text)
{
    (void)level;
    struct kafka_client *client = rdkafka.opaque(handle);
    if (!kafka_settings_find(client->settings, "debug"))
        return;
    struct buffer line = {0};
    kafka_settings_conceal(client->settings, slice_of(text), &line);
    reporter_warn(client->reporter, "librdkafka: %s: %s", facility, buffer_text(&line));
    buffer_release(&line);
}

static void warn_of_commit(struct kafka_client *client, const char *reason)
{
    if (!client->has_commit_failed)
        reporter_warn(client->reporter,
                      "topic %s: the offsets were not committed to group.id, so its lag will "
                      "look too large: %s",
                      client->settings->topic, reason);
    client->has_commit_failed = true;
}

static void note_commit(rd_kafka_t *handle, rd_kafka_resp_err_t code,
                        rd_kafka_topic_partition_list_t *offsets, void *context)
{
    (void)handle;
    struct kafka_client *client = context;
    client->commits_under_way--;
    for (int i = 0; !code && offsets && i < offsets->cnt; i++)
        code = offsets->elems[i].err;
    if (code)
        warn_of_commit(client, rdkafka.err2str(code));
    else
        client->has_commit_failed = false;
}

static bool refuse_settings(const struct kafka_settings *settings, const char *reason,
                            struct error *error)
{
    struct buffer text = {0};
    kafka_settings_conceal(settings, slice_of(reason), &text);
    error_write(error, ERROR_USAGE, "librdkafka refuses the settings: %s", buffer_text(&text));
    buffer_release(&text);
    return false;
}

static bool set(rd_kafka_conf_t *conf, const struct kafka_settings *settings, const char *name,
                const char *value, struct error *error)
{
    char reason[sizeof error->message];
    rd_kafka_conf_res_t result = rdkafka.conf_set(conf, name, value, reason, sizeof reason);
    if (result == RD_KAFKA_CONF_OK)
        return true;
    if (result == RD_KAFKA_CONF_UNKNOWN)
        return error_usage(error, "librdkafka has no setting %s",
                           phrase_quoted(slice_of(name)).text);
    return refuse_settings(settings, reason, error);
}

static bool configure(rd_kafka_conf_t *conf, const struct kafka_settings *settings,
                      size_t fetch_size, struct error *error)
{
    char size[32];
    snprintf(size, sizeof size, "%zu", fetch_size);
    /* A partition is fetched only when it is known to have something, so a broker need not wait for
     * more. While it did, the connection could not serve the other partitions. */
    const char *const defaults[][2] = {
        {"bootstrap.servers", settings->brokers}, {"client.id", "efollow"},
        {"max.partition.fetch.bytes", size},      {"fetch.wait.max.ms", "5"},
        {"reconnect.backoff.max.ms", "1000"},     {"socket.keepalive.enable", "true"},
        {"socket.nagle.disable", "true"}};
    for (size_t i = 0; i < COUNT_OF(defaults); i++)
        if (!set(conf, settings, defaults[i][0], defaults[i][1], error))
            return false;
    for (size_t i = 0; i < settings->names.count; i++)
        if (!set(conf, settings, settings->names.items[i].data, settings->values.items[i].data,
                 error))
            return false;
    for (const struct kafka_fixed_setting *fixed = kafka_fixed_settings; fixed->name; fixed++)
        if (fixed->value && !set(conf, settings, fixed->name, fixed->value, error))
            return false;
    return true;
}

static bool make_handle(struct kafka_client *client, size_t fetch_size, struct error *error)
{
    rd_kafka_conf_t *conf = rdkafka.conf_new();
    rdkafka.conf_set_opaque(conf, client);
    rdkafka.conf_set_error_cb(conf, note_error);
    rdkafka.conf_set_log_cb(conf, note_log);
    if (!configure(conf, client->settings, fetch_size, error)) {
        rdkafka.conf_destroy(conf);
        return false;
    }
    char reason[sizeof error->message];
    client->handle = rdkafka.new(RD_KAFKA_CONSUMER, conf, reason, sizeof reason);
    if (!client->handle) {
        rdkafka.conf_destroy(conf);
        return refuse_settings(client->settings, reason, error);
    }
    rdkafka.set_log_queue(client->handle, NULL);
    return true;
}

struct kafka_client *kafka_client_open(const struct kafka_settings *settings, size_t fetch_size,
                                       struct reporter *reporter, struct error *error)
{
    if (!rdkafka_load(error))
        return NULL;
    struct kafka_client *client = memory_alloc(sizeof *client);
    *client =
        (struct kafka_client){.settings = settings, .reporter = reporter, .timeout = FIRST_TIMEOUT};
    if (make_handle(client, fetch_size, error))
        return client;
    memory_free(client);
    return NULL;
}

static void take_back_message(struct kafka_client *client)
{
    if (client->message)
        rdkafka.message_destroy(client->message);
    client->message = NULL;
}

static void finish_commits(struct kafka_client *client)
{
    int64_t deadline = machine_steady_clock() + FIRST_TIMEOUT * MILLISECOND;
    while (client->commits_under_way && machine_steady_clock() < deadline)
        rdkafka.poll(client->handle, SHORT_PAUSE);
    if (client->commits_under_way)
        warn_of_commit(client, "its coordinator has not replied");
}

static void *destroy(void *handle)
{
    rdkafka.destroy_flags(handle, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
    return NULL;
}

/* librdkafka 2.0 takes 45 s over this if a commit is waiting for its coordinator, and may never
 * finish if the topic has been deleted. Nothing depends on it, so it is left behind if it is slow.
 */
static void destroy_or_abandon(rd_kafka_t *handle)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, destroy, handle) != 0)
        return;
    int64_t end = machine_wall_clock() + SECOND;
    struct timespec deadline = {.tv_sec = end / SECOND, .tv_nsec = end % SECOND};
    if (pthread_timedjoin_np(thread, NULL, &deadline) != 0)
        pthread_detach(thread);
}

void kafka_client_close(struct kafka_client *client)
{
    take_back_message(client);
    finish_commits(client);
    if (client->topic)
        rdkafka.topic_destroy(client->topic);
    destroy_or_abandon(client->handle);
    buffer_release(&client->complaint);
    memory_free(client->headers);
    memory_free(client);
}

void kafka_client_poll(struct kafka_client *client)
{
    rdkafka.poll(client->handle, 0);
}

/* A setting that is in milliseconds, as nanoseconds. */
static int64_t duration_of(const struct kafka_client *client, const char *name)
{
    char text[32] = "0";
    size_t size = sizeof text;
    rdkafka.conf_get(rdkafka.conf(client->handle), name, text, &size);
    return strtoll(text, NULL, 10) * MILLISECOND;
}

static void explain(struct kafka_client *client, const char *what, struct error *error)
{
    kafka_client_poll(client);
    error_write(error, ERROR_DATA, "%s", what);
    if (client->complaint.size)
        error_write_note(error, "%s", buffer_text(&client->complaint));
}

void kafka_client_explain_silence(struct kafka_client *client, struct error *error)
{
    explain(client, "its broker does not reply", error);
}

static enum kafka_answer judge_failure(struct kafka_client *client, rd_kafka_resp_err_t code,
                                       struct error *error)
{
    explain(client, rdkafka.err2str(code), error);
    if (client->is_login_refused || code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED) {
        error_write_prefix(error, "access is refused: ");
        return KAFKA_FAILED;
    }
    error_write_prefix(error, "the brokers do not answer: ");
    client->timeout = MIN(2 * client->timeout, LONGEST_TIMEOUT);
    return KAFKA_AWAY;
}

/* A broker that has just started may not know of the topic yet. */
static enum kafka_answer judge_absence(const struct kafka_client *client, struct error *error)
{
    error_write(error, ERROR_DATA, "there is no such topic");
    int64_t patience = duration_of(client, "topic.metadata.propagation.max.ms");
    bool is_recent = client->seen_at && machine_steady_clock() - client->seen_at < patience;
    return is_recent ? KAFKA_AWAY : KAFKA_FAILED;
}

/* Unless it asks for all topics, it asks for ours by name. */
static enum kafka_answer count_partitions(struct kafka_client *client, bool asks_for_all,
                                          size_t *count, struct error *error)
{
    const char *name = client->settings->topic;
    if (!asks_for_all && !client->topic)
        client->topic = rdkafka.topic_new(client->handle, name, NULL);
    if (!asks_for_all && !client->topic)
        return judge_failure(client, rdkafka.last_error(), error);
    const rd_kafka_metadata_t *metadata;
    rd_kafka_resp_err_t code =
        rdkafka.metadata(client->handle, asks_for_all, client->topic, &metadata, client->timeout);
    if (code)
        return judge_failure(client, code, error);
    code = RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;
    for (int i = 0; i < metadata->topic_cnt; i++) {
        if (strcmp(metadata->topics[i].topic, name) != 0)
            continue;
        code = metadata->topics[i].err;
        *count = (size_t)metadata->topics[i].partition_cnt;
    }
    rdkafka.metadata_destroy(metadata);
    if (code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) {
        enum kafka_answer answer = judge_absence(client, error);
        if (asks_for_all)
            error_write_note(error, "or this user may not see it");
        return answer;
    }
    if (code || !*count)
        return judge_failure(client, code ? code : RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE, error);
    client->seen_at = machine_steady_clock();
    return KAFKA_ANSWERED;
}

/* `which` is RD_KAFKA_OFFSET_BEGINNING or RD_KAFKA_OFFSET_END. Given as times, these cost one
 * request for each broker, and not one for each partition. */
static rd_kafka_resp_err_t find_bounds(struct kafka_client *client, int64_t which,
                                       struct kafka_survey *survey)
{
    rd_kafka_topic_partition_list_t *list = rdkafka.topic_partition_list_new((int)survey->count);
    for (size_t i = 0; i < survey->count; i++)
        rdkafka.topic_partition_list_add(list, client->settings->topic, (int32_t)i)->offset = which;
    rd_kafka_resp_err_t code = rdkafka.offsets_for_times(client->handle, list, client->timeout);
    for (int i = 0; !code && i < list->cnt; i++) {
        const rd_kafka_topic_partition_t *item = &list->elems[i];
        struct kafka_bounds *bounds = &survey->partitions[item->partition];
        *(which == RD_KAFKA_OFFSET_END ? &bounds->end : &bounds->start) = item->offset;
        code = item->err;
        if (!code && item->offset < 0)
            code = RD_KAFKA_RESP_ERR_OFFSET_NOT_AVAILABLE;
    }
    rdkafka.topic_partition_list_destroy(list);
    return code;
}

enum kafka_answer kafka_client_survey(struct kafka_client *client, struct kafka_survey *survey,
                                      struct error *error)
{
    enum kafka_answer answer = count_partitions(client, false, &survey->count, error);
    if (answer != KAFKA_ANSWERED)
        return answer;
    ARRAY_RESERVE(survey->partitions, survey->capacity, survey->count);
    rd_kafka_resp_err_t code = find_bounds(client, RD_KAFKA_OFFSET_BEGINNING, survey);
    if (!code)
        code = find_bounds(client, RD_KAFKA_OFFSET_END, survey);
    if (code)
        return judge_failure(client, code, error);
    kafka_client_poll(client);
    client->timeout = FIRST_TIMEOUT;
    client->complaint.size = 0;
    client->is_login_refused = false;
    return KAFKA_ANSWERED;
}

/* A broker that speaks only an old protocol creates any topic that it is asked about. */
bool kafka_client_first_survey(struct kafka_client *client, struct kafka_survey *survey,
                               struct error *error)
{
    int64_t deadline =
        machine_steady_clock() + duration_of(client, "socket.connection.setup.timeout.ms");
    while (true) {
        enum kafka_answer answer = KAFKA_ANSWERED;
        if (!client->seen_at)
            answer = count_partitions(client, true, &survey->count, error);
        if (answer == KAFKA_ANSWERED)
            answer = kafka_client_survey(client, survey, error);
        if (answer != KAFKA_AWAY || machine_steady_clock() >= deadline)
            return answer == KAFKA_ANSWERED;
        if (stop_signal())
            return error_set(error, ERROR_INTERRUPTED, "interrupted");
        poll(NULL, 0, SHORT_PAUSE);
    }
}

bool kafka_client_start(struct kafka_client *client, int32_t partition, int64_t offset,
                        struct error *error)
{
    if (rdkafka.consume_start(client->topic, partition, offset) != 0)
        return error_data(error, "cannot fetch: %s", rdkafka.err2str(rdkafka.last_error()));
    return true;
}

void kafka_client_stop(struct kafka_client *client, int32_t partition)
{
    rdkafka.consume_stop(client->topic, partition);
    kafka_client_discard(client, partition);
}

/* Any request wakes the thread that serves the partition's leader. Its reply is not waited for. */
void kafka_client_wake(struct kafka_client *client, int32_t partition)
{
    rd_kafka_topic_partition_list_t *list = rdkafka.topic_partition_list_new(1);
    rdkafka.topic_partition_list_add(list, client->settings->topic, partition)->offset =
        RD_KAFKA_OFFSET_END;
    rdkafka.offsets_for_times(client->handle, list, 0);
    rdkafka.topic_partition_list_destroy(list);
}

/* librdkafka drops what is out of date only when it is asked for something. */
void kafka_client_discard(struct kafka_client *client, int32_t partition)
{
    do {
        take_back_message(client);
        client->message = rdkafka.consume(client->topic, partition, 0);
    } while (client->message);
}

/* librdkafka hides the markers of transactions, but its position moves past them. */
static int64_t position_of(const struct kafka_client *client, int32_t partition)
{
    rd_kafka_topic_partition_list_t *list = rdkafka.topic_partition_list_new(1);
    rdkafka.topic_partition_list_add(list, client->settings->topic, partition);
    rdkafka.position(client->handle, list);
    int64_t offset = list->elems[0].offset;
    rdkafka.topic_partition_list_destroy(list);
    return offset;
}

static enum fetch_event judge_event(const rd_kafka_message_t *event, struct error *error)
{
    if (event->err == RD_KAFKA_RESP_ERR__PARTITION_EOF)
        return FETCH_END;
    error_write(error, ERROR_DATA, "%s", rdkafka.message_errstr(event));
    switch (event->err) {
    case RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET:
        return FETCH_OUT_OF_RANGE;
    case RD_KAFKA_RESP_ERR__BAD_MSG:
    case RD_KAFKA_RESP_ERR__BAD_COMPRESSION:
    case RD_KAFKA_RESP_ERR__NOT_IMPLEMENTED:
    case RD_KAFKA_RESP_ERR_INVALID_MSG:
    case RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE:
    case RD_KAFKA_RESP_ERR_UNSUPPORTED_COMPRESSION_TYPE:
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
        return FETCH_FAILED;
    default:
        return FETCH_TROUBLE;
    }
}

static bool list_headers(struct kafka_client *client, struct text_list *list, struct error *error)
{
    rd_kafka_headers_t *headers;
    rd_kafka_resp_err_t code = rdkafka.message_headers(client->message, &headers);
    if (code == RD_KAFKA_RESP_ERR__NOENT)
        return true;
    if (code)
        return error_data(error, "the headers at offset %lld cannot be read: %s",
                          (long long)client->message->offset, rdkafka.err2str(code));
    const char *name;
    const void *value;
    size_t size;
    while (!rdkafka.header_get_all(headers, list->count / 2, &name, &value, &size)) {
        ARRAY_RESERVE(client->headers, client->header_capacity, list->count + 2);
        client->headers[list->count++] = slice_of(name);
        client->headers[list->count++] = (struct slice){value, size};
    }
    list->items = client->headers;
    return true;
}

enum fetch_event kafka_client_next(struct kafka_client *client, int32_t partition,
                                   int wait_milliseconds, struct kafka_message *message,
                                   struct error *error)
{
    take_back_message(client);
    const rd_kafka_message_t *got = client->message =
        rdkafka.consume(client->topic, partition, wait_milliseconds);
    *message = (struct kafka_message){.partition = partition,
                                      .offset = got ? got->offset : position_of(client, partition)};
    if (!got)
        return FETCH_NOTHING;
    if (got->err)
        return judge_event(got, error);
    rd_kafka_timestamp_type_t type;
    message->timestamp = rdkafka.message_timestamp(got, &type);
    if (type != RD_KAFKA_TIMESTAMP_NOT_AVAILABLE)
        message->timestamp_type = type == RD_KAFKA_TIMESTAMP_CREATE_TIME ? "create" : "logappend";
    message->broker = rdkafka.message_broker_id(got);
    message->key = (struct slice){got->key, got->key_len};
    message->payload = (struct slice){got->payload, got->len};
    return list_headers(client, &message->headers, error) ? FETCH_MESSAGE : FETCH_FAILED;
}

void kafka_client_commit(struct kafka_client *client, const int64_t *offsets, size_t count)
{
    const char *group = kafka_settings_find(client->settings, "group.id");
    if (!group || !*group)
        return;
    rd_kafka_topic_partition_list_t *list = rdkafka.topic_partition_list_new((int)count);
    for (size_t i = 0; i < count; i++)
        rdkafka.topic_partition_list_add(list, client->settings->topic, (int32_t)i)->offset =
            offsets[i];
    rd_kafka_queue_t *results = rdkafka.queue_get_main(client->handle);
    rd_kafka_resp_err_t code =
        rdkafka.commit_queue(client->handle, list, results, note_commit, client);
    if (code)
        warn_of_commit(client, rdkafka.err2str(code));
    else
        client->commits_under_way++;
    rdkafka.queue_destroy(results);
    rdkafka.topic_partition_list_destroy(list);
}

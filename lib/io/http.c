#include "io/http.h"

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>
#include <fcntl.h>
#include <pthread.h>

#include "base/libraries/library.h"
#include "base/machine.h"
#include "base/version.h"

enum {
    MOST_IDLE = 32,
    MOST_HEADERS = 1 << 20,
    TRANSFER_SIZE = 256 << 10,
    NANOSECONDS = 1000000000
};

#define EACH_FUNCTION(X) \
    X(global_init) \
    X(easy_init) \
    X(easy_reset) \
    X(easy_setopt) \
    X(easy_perform) \
    X(easy_getinfo) \
    X(easy_strerror) \
    X(easy_cleanup) \
    X(slist_append) \
    X(slist_free_all)

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define AS_POINTER(name) __typeof__(curl_##name) *name;
#define AS_ROW(name) {"curl_" #name, &curl.name},

static struct {
    EACH_FUNCTION(AS_POINTER)
} curl;

static const struct library_function functions[] = {EACH_FUNCTION(AS_ROW){0}};
static struct library library = {
    .file = "libcurl.so.4", .package = "libcurl4", .functions = functions};

/* Handles that no request is using. Each keeps its connection open. */
static struct {
    pthread_mutex_t lock;
    CURL *handles[MOST_IDLE];
    size_t count;
} idle = {.lock = PTHREAD_MUTEX_INITIALIZER};

struct transfer {
    const struct http_request *request;
    struct http_reply *reply;
    curl_off_t moved;
    int64_t moved_at;
    bool has_stalled, is_too_long;
    char complaint[CURL_ERROR_SIZE];
};

static void start_library(void)
{
    curl.global_init(CURL_GLOBAL_DEFAULT);
}

static CURL *take_handle(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_library);
    pthread_mutex_lock(&idle.lock);
    CURL *handle = idle.count ? idle.handles[--idle.count] : curl.easy_init();
    pthread_mutex_unlock(&idle.lock);
    if (!handle)
        memory_exhausted();
    return handle;
}

static void give_back(CURL *handle)
{
    curl.easy_reset(handle);
    pthread_mutex_lock(&idle.lock);
    if (idle.count < MOST_IDLE)
        idle.handles[idle.count++] = handle;
    else
        curl.easy_cleanup(handle);
    pthread_mutex_unlock(&idle.lock);
}

static size_t take_header(char *bytes, size_t one, size_t size, void *context)
{
    struct buffer *headers = &((struct transfer *)context)->reply->headers;
    if (headers->size > MOST_HEADERS)
        return 0;
    buffer_add(headers, (struct slice){bytes, one * size});
    return size;
}

static size_t take_body(char *bytes, size_t one, size_t size, void *context)
{
    struct transfer *transfer = context;
    transfer->is_too_long = transfer->reply->body.size + size > transfer->request->most_reply;
    if (transfer->is_too_long)
        return 0;
    buffer_add(&transfer->reply->body, (struct slice){bytes, one * size});
    return size;
}

/* Returns 1 to end the transfer. */
static int watch(void *context, curl_off_t to_receive, curl_off_t received, curl_off_t to_send,
                 curl_off_t sent)
{
    (void)to_receive, (void)to_send;
    struct transfer *transfer = context;
    const struct http_request *request = transfer->request;
    int64_t now = machine_steady_clock();
    if (received + sent != transfer->moved) {
        transfer->moved = received + sent;
        transfer->moved_at = now;
    }
    transfer->has_stalled = (now - transfer->moved_at) / NANOSECONDS >= request->stall_seconds;
    return transfer->has_stalled || (request->is_cancelled && *request->is_cancelled);
}

/* Otherwise the command of --exec would inherit the connection. */
static int close_on_exec(void *unused, curl_socket_t socket, curlsocktype purpose)
{
    (void)unused, (void)purpose;
    fcntl(socket, F_SETFD, FD_CLOEXEC);
    return CURL_SOCKOPT_OK;
}

static struct curl_slist *add_header(struct curl_slist *list, const char *header)
{
    list = curl.slist_append(list, header);
    if (!list)
        memory_exhausted();
    return list;
}

static bool has_body(const struct http_request *request)
{
    return strcmp(request->method, "PUT") == 0 || strcmp(request->method, "POST") == 0;
}

/* libcurl would call a body a web form, and wait for leave to send it. */
static struct curl_slist *list_headers(const struct http_request *request)
{
    struct curl_slist *list = add_header(NULL, "Expect:");
    if (has_body(request))
        list = add_header(list, "Content-Type:");
    for (size_t i = 0; i < request->headers.count; i++)
        list = add_header(list, request->headers.items[i].data);
    return list;
}

static void describe_request(CURL *handle, const struct http_request *request)
{
    curl.easy_setopt(handle, CURLOPT_URL, request->url);
    curl.easy_setopt(handle, CURLOPT_CUSTOMREQUEST, request->method);
    curl.easy_setopt(handle, CURLOPT_NOBODY, (long)(strcmp(request->method, "HEAD") == 0));
    if (has_body(request)) {
        curl.easy_setopt(handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body.size);
        curl.easy_setopt(handle, CURLOPT_POSTFIELDS, request->body.size ? request->body.data : "");
    }
    if (*request->ca_bundle)
        curl.easy_setopt(handle, CURLOPT_CAINFO, request->ca_bundle);
    curl.easy_setopt(handle, CURLOPT_USERAGENT, "etide/" ETIDE_VERSION);
    curl.easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, (long)request->stall_seconds);
    curl.easy_setopt(handle, CURLOPT_BUFFERSIZE, (long)TRANSFER_SIZE);
    curl.easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl.easy_setopt(handle, CURLOPT_FRESH_CONNECT, (long)request->is_sent_once);
    curl.easy_setopt(handle, CURLOPT_SOCKOPTFUNCTION, close_on_exec);
}

static void follow_transfer(CURL *handle, struct transfer *transfer)
{
    curl.easy_setopt(handle, CURLOPT_ERRORBUFFER, transfer->complaint);
    curl.easy_setopt(handle, CURLOPT_HEADERFUNCTION, take_header);
    curl.easy_setopt(handle, CURLOPT_HEADERDATA, transfer);
    curl.easy_setopt(handle, CURLOPT_WRITEFUNCTION, take_body);
    curl.easy_setopt(handle, CURLOPT_WRITEDATA, transfer);
    curl.easy_setopt(handle, CURLOPT_XFERINFOFUNCTION, watch);
    curl.easy_setopt(handle, CURLOPT_XFERINFODATA, transfer);
    curl.easy_setopt(handle, CURLOPT_NOPROGRESS, 0L);
}

static enum http_outcome explain(CURL *handle, CURLcode code, const struct transfer *transfer,
                                 struct error *error)
{
    if (transfer->has_stalled)
        error_write(error, ERROR_DATA, "the connection was silent for %u s",
                    transfer->request->stall_seconds);
    else if (transfer->is_too_long)
        error_write(error, ERROR_DATA, "the reply is longer than what was asked for");
    else
        error_write(error, ERROR_DATA, "%s",
                    *transfer->complaint ? transfer->complaint : curl.easy_strerror(code));
    const char *setting = transfer->request->ca_bundle_setting;
    if (code == CURLE_PEER_FAILED_VERIFICATION)
        error_write_note(error, "%s names a file of certificates to trust",
                         setting ? setting : "AWS_CA_BUNDLE");
    /* libcurl sends a request again by itself if an old connection closes, so the last failure
     * does not tell whether anything was sent. */
    long sent = 0;
    curl.easy_getinfo(handle, CURLINFO_REQUEST_SIZE, &sent);
    if (sent)
        return HTTP_LOST;
    bool is_hopeless = code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_URL_MALFORMAT ||
                       code == CURLE_SSL_CACERT_BADFILE;
    return is_hopeless ? HTTP_HOPELESS : HTTP_NOT_SENT;
}

enum http_outcome http_send(const struct http_request *request, struct http_reply *reply,
                            struct error *error)
{
    reply->status = 0;
    reply->headers.size = reply->body.size = 0;
    if (!library_load(&library, error))
        return HTTP_HOPELESS;
    CURL *handle = take_handle();
    struct transfer transfer = {request, reply, .moved_at = machine_steady_clock()};
    struct curl_slist *headers = list_headers(request);
    describe_request(handle, request);
    follow_transfer(handle, &transfer);
    curl.easy_setopt(handle, CURLOPT_HTTPHEADER, headers);

    enum http_outcome outcome = HTTP_ANSWERED;
    CURLcode code = curl.easy_perform(handle);
    if (code == CURLE_OK)
        curl.easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &reply->status);
    else
        outcome = explain(handle, code, &transfer, error);
    give_back(handle);
    curl.slist_free_all(headers);
    return outcome;
}

struct slice http_header(const struct http_reply *reply, const char *name)
{
    struct slice found = SLICE("");
    for (struct slice rest = buffer_slice(&reply->headers); rest.size;) {
        struct slice line = slice_take_line(&rest);
        const char *colon = memchr(line.data, ':', line.size);
        if (colon && slice_equal_ignoring_case(slice_between(line.data, colon), slice_of(name)))
            found = slice_trim(slice_between(colon + 1, slice_end(line)));
    }
    return found;
}

void http_reply_release(struct http_reply *reply)
{
    buffer_release(&reply->headers);
    buffer_release(&reply->body);
}

bool http_is_one_word(struct slice text)
{
    for (size_t i = 0; i < text.size; i++)
        if ((unsigned char)text.data[i] <= ' ' || text.data[i] == 0x7F)
            return false;
    return true;
}

bool http_is_plain_url(struct slice url)
{
    size_t start = slice_starts_with(url, SLICE("https://")) ? strlen("https://") : 0;
    if (slice_starts_with(url, SLICE("http://")))
        start = strlen("http://");
    bool has_host = start && start < url.size && url.data[start] != '/';
    return has_host && http_is_one_word(url) && !slice_count(url, '@') && !slice_count(url, '?') &&
           !slice_count(url, '#');
}

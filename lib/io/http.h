/* One HTTP request and its reply, through libcurl, which is loaded on first use. Any thread may
 * send one. Connections are kept for later requests, and no redirect is followed. */
#ifndef ETIDE_IO_HTTP_H
#define ETIDE_IO_HTTP_H

#include <stdatomic.h>

#include "base/buffer.h"
#include "base/error.h"

struct http_request {
    const char *method, *url;
    struct text_list headers;        /* Each is name:value, and ends in NUL. */
    struct slice body;               /* For a PUT or a POST. */
    size_t most_reply;               /* A longer body is a failure. */
    unsigned stall_seconds;          /* It is given up when no byte has moved for this long. */
    const char *ca_bundle;           /* Empty for the system's. */
    const char *ca_bundle_setting;   /* How the user gives one, if not by AWS_CA_BUNDLE. */
    const atomic_bool *is_cancelled; /* Optional. It is looked at about once a second. */
    /* It gets a new connection, since libcurl would send it again if an old one closed. */
    bool is_sent_once;
};

/* Zero it to begin. It may be used again. */
struct http_reply {
    long status; /* 0 if there was no whole reply. */
    struct buffer headers, body;
};

enum http_outcome {
    HTTP_ANSWERED,
    HTTP_NOT_SENT, /* The server was not reached, so it has done nothing. */
    HTTP_LOST,     /* The server may have acted. */
    HTTP_HOPELESS  /* To try again would not help, as when a certificate is not trusted. */
};

/* Unless it is answered, `error` says why. */
enum http_outcome http_send(const struct http_request *request, struct http_reply *reply,
                            struct error *error);

/* The value of a header; empty if the reply has none. */
struct slice http_header(const struct http_reply *reply, const char *name);

void http_reply_release(struct http_reply *reply);

/* Whether it has no blank or control character, and so is safe in a header. */
bool http_is_one_word(struct slice text);

/* Whether it is an http:// or https:// URL with no user, password, query or fragment. */
bool http_is_plain_url(struct slice url);

#endif

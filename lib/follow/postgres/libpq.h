/* libpq's functions, as pq.clear for PQclear. They can be called once libpq_load has succeeded. */
#ifndef ETIDE_FOLLOW_POSTGRES_LIBPQ_H
#define ETIDE_FOLLOW_POSTGRES_LIBPQ_H

#include <postgresql/libpq-fe.h>

#include "base/error.h"

#define EACH_LIBPQ_FUNCTION(X) \
    X(backendPID) \
    X(clear) \
    X(connectdbParams) \
    X(conninfoFree) \
    X(conninfoParse) \
    X(consumeInput) \
    X(errorMessage) \
    X(finish) \
    X(flush) \
    X(freemem) \
    X(getCopyData) \
    X(getResult) \
    X(getisnull) \
    X(getlength) \
    X(getvalue) \
    X(isBusy) \
    X(ntuples) \
    X(parameterStatus) \
    X(pingParams) \
    X(putCopyData) \
    X(putCopyEnd) \
    X(resultErrorField) \
    X(resultStatus) \
    X(sendQuery) \
    X(sendQueryParams) \
    X(serverVersion) \
    X(setNoticeReceiver) \
    X(setSingleRowMode) \
    X(socket) \
    X(status)

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define AS_LIBPQ_POINTER(name) __typeof__(PQ##name) *name;

extern struct libpq {
    EACH_LIBPQ_FUNCTION(AS_LIBPQ_POINTER)
} pq;

bool libpq_load(struct error *error);

#endif

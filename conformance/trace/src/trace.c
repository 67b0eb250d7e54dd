/* A trace's life. */
#include "common/memory.h"
#include "internal.h"
#include "wire/crypto.h"

#include <stdio.h>
#include <stdlib.h>

trace *trace_create(const trace_settings *settings)
{
    trace *traffic = ghost_crypto_ready() ? calloc(1, sizeof *traffic) : NULL;
    if (!traffic)
        return NULL;
    traffic->settings = *settings;
    digest_key_draw(&traffic->digest_key);
    if (!settings->verify_signature)
        traffic->settings.verify_signature = ghost_wire_signature_is_correct;
    return traffic;
}

void trace_destroy(trace *traffic)
{
    if (!traffic)
        return;
    cache_trim(traffic, true);
    games_release(traffic);
    id_map_clear(traffic, &traffic->unread_links, true);
    run_release(traffic);
    free(traffic);
}

void trace_listen(trace *traffic, const trace_listener *listener)
{
    if (traffic->listener_count == TRACE_MAX_LISTENERS)
        trace_fail(traffic, "a trace has at most %d listeners", TRACE_MAX_LISTENERS);
    else
        traffic->listeners[traffic->listener_count++] = *listener;
}

void trace_fail(trace *traffic, const char *format, ...)
{
    if (traffic->failure[0])
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(traffic->failure, sizeof traffic->failure, format, arguments);
    va_end(arguments);
}

const char *trace_failure(const trace *traffic)
{
    return traffic->failure[0] ? traffic->failure : NULL;
}

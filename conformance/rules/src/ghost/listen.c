/* Attaches the rules of Ghost to a trace. */
#include "layer.h"

static void on_message(void *context, const trace_message *message)
{
    (void)context;
    layer_message(message);
}

static void on_row(void *context, trace_peer *peer, ghost_time time, const wire_row *row)
{
    (void)context;
    layer_row(peer, time, row);
}

static void on_change(void *context, const trace_change *change)
{
    (void)context;
    layer_change(change);
}

static void on_step(void *context, trace_peer *subject, ghost_time now)
{
    (void)context;
    layer_step(subject, now);
}

static void on_deliver(void *context, trace_peer *subject, const trace_message *message, ghost_time earliest)
{
    (void)context;
    layer_deliver(subject, message, earliest);
}

static void on_command(void *context, trace_peer *subject, const trace_command *command)
{
    (void)context;
    layer_command(subject, command);
}

static void on_event(void *context, trace_peer *subject, const ghost_event *event)
{
    (void)context;
    layer_event(subject, event);
}

static void on_settle(void *context, trace_peer *subject, ghost_time now)
{
    (void)context;
    layer_settle(subject, now);
}

static void on_release_peer(void *context, trace_peer *peer)
{
    (void)context;
    if (peer->layer)
        layer_release_peer(peer);
}

static void on_release_game(void *context, trace_game *game)
{
    (void)context;
    if (game->layer)
        layer_release_game(game);
}

void ghost_rules_listen(trace *traffic)
{
    trace_listener listener = {.message = on_message,
                               .row = on_row,
                               .change = on_change,
                               .step = on_step,
                               .deliver = on_deliver,
                               .command = on_command,
                               .event = on_event,
                               .settle = on_settle,
                               .release_peer = on_release_peer,
                               .release_game = on_release_game};
    trace_listen(traffic, &listener);
}

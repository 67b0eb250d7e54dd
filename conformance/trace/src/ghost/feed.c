/* Hands what I3P carries to the model of a capture, or to the timeline of a run. */
#include "captured.h"
#include "instant.h"
#include "member.h"
#include "trace/ghost/listener.h"

static bool is_in_run(const trace_peer *peer)
{
    return trace_is_run(peer->game->trace);
}

/* NULL for a subject that does not play Ghost. */
static run_timeline *timeline_of(const trace_peer *subject)
{
    return subject->is_subject && subject->ghost_state ? &((ghost_run *)subject->ghost_state)->timeline
                                                       : NULL;
}

static timeline_item *add_item(const trace_peer *subject, item_kind kind, const void *bytes, size_t size)
{
    return timeline_of(subject) ? timeline_add(timeline_of(subject), kind, bytes, size) : NULL;
}

static void on_message(void *context, const trace_message *message)
{
    (void)context;
    if (!is_in_run(message->origin))
        captured_message(message);
    else if (timeline_of(message->origin))
        timeline_add_own_message(timeline_of(message->origin), message);
}

static void on_row(void *context, trace_peer *peer, ghost_time time, const wire_row *row)
{
    (void)context;
    if (!is_in_run(peer))
        captured_row(peer, time, row);
    else if (timeline_of(peer))
        timeline_add_row(timeline_of(peer), row->entries[row->own]);
}

static void on_change(void *context, const trace_change *change)
{
    (void)context;
    if (!is_in_run(change->peer)) {
        captured_change(change);
        return;
    }
    timeline_item *added = add_item(change->peer, ITEM_CHANGE, NULL, 0);
    if (added)
        added->change = *change;
}

static void on_step(void *context, trace_peer *subject, ghost_time now)
{
    (void)context;
    if (!subject->ghost_state && subject->plays_ghost && subject->game->parameters.mode != GHOST_MODE_I3P)
        subject->ghost_state = run_create(subject);
    if (!subject->ghost_state)
        return;
    timeline_of(subject)->now = now;
    add_item(subject, ITEM_STEP, NULL, 0);
}

static void on_deliver(void *context, trace_peer *subject, const trace_message *message, ghost_time earliest)
{
    (void)context;
    if (message->channel != WIRE_CHANNEL_GHOST)
        return;
    timeline_item *added = add_item(subject, ITEM_DELIVERY, message->payload.data, message->payload.size);
    if (!added)
        return;
    added->message = *message;
    added->message.payload.data = added->bytes;
    added->earliest = earliest;
    added->own_newest = timeline_of(subject)->newest_issued;
    run_member *other = earliest < added->time ? member_get(subject->ghost_state, message->origin->id) : NULL;
    if (other)
        other->uncertain = (span){earliest, added->time};
}

static void on_command(void *context, trace_peer *subject, const trace_command *command)
{
    (void)context;
    timeline_item *added = add_item(subject, ITEM_COMMAND, command->data.data, command->data.size);
    if (!added)
        return;
    added->command = *command;
    added->command.data.data = added->bytes;
}

static void on_event(void *context, trace_peer *subject, const ghost_event *event)
{
    (void)context;
    size_t count = event->kind == GHOST_EVENT_ADVANCED ? event->move_count : 0;
    timeline_item *added = add_item(subject, ITEM_EVENT, event->moves, count * sizeof(ghost_move));
    if (!added)
        return;
    added->event = *event;
    added->event.data = NULL;
    added->event.moves = (const ghost_move *)added->bytes;
    added->event.move_count = count;
}

static void on_settle(void *context, trace_peer *subject, ghost_time now)
{
    (void)context;
    run_timeline *timeline = timeline_of(subject);
    if (!timeline)
        return;
    timeline->now = now;
    for (instant oldest; timeline_take(timeline, &oldest); instant_release(subject->game->trace, &oldest))
        run_take_instant(subject->ghost_state, &oldest);
}

static void on_release_peer(void *context, trace_peer *peer)
{
    (void)context;
    if (!peer->ghost_state)
        return;
    if (is_in_run(peer))
        run_destroy(peer->ghost_state);
    else
        captured_release_peer(peer);
}

static void on_release_game(void *context, trace_game *game)
{
    (void)context;
    trace_release(game->trace, game->ghost_state);
}

void trace_follow_ghost(trace *traffic, const ghost_listener *listener)
{
    traffic->ghost_listener = listener;
    trace_listen(traffic, &(trace_listener){.message = on_message,
                                            .row = on_row,
                                            .change = on_change,
                                            .step = on_step,
                                            .deliver = on_deliver,
                                            .command = on_command,
                                            .event = on_event,
                                            .settle = on_settle,
                                            .release_peer = on_release_peer,
                                            .release_game = on_release_game});
}

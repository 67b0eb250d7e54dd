/* Hands what the engine shows to the observer of a capture, or to the journal of a witness. */
#include "layer.h"

#include "ghost/observer.h"
#include "ghost/seat.h"

static bool is_witnessed(const trace_peer *peer)
{
    return trace_is_run(peer->game->trace);
}

/* NULL for a subject that does not play Ghost. */
static journal *journal_of(const trace_peer *subject)
{
    return subject->is_subject && subject->layer ? &((seat *)subject->layer)->log : NULL;
}

static entry *add_entry(const trace_peer *subject, entry_kind kind, const void *bytes, size_t size)
{
    return journal_of(subject) ? journal_add(journal_of(subject), kind, bytes, size) : NULL;
}

void layer_message(const trace_message *message)
{
    if (!is_witnessed(message->origin))
        observer_message(message);
    else if (journal_of(message->origin))
        journal_add_issue(journal_of(message->origin), message);
}

void layer_row(trace_peer *peer, ghost_time time, const wire_row *row)
{
    if (!is_witnessed(peer))
        observer_row(peer, time, row);
    else if (journal_of(peer))
        journal_add_row(journal_of(peer), row->entries[row->own]);
}

void layer_change(const trace_change *change)
{
    if (!is_witnessed(change->peer)) {
        observer_change(change);
        return;
    }
    entry *added = add_entry(change->peer, ENTRY_CHANGE, NULL, 0);
    if (added)
        added->change = *change;
}

void layer_step(trace_peer *subject, ghost_time now)
{
    if (!subject->layer && subject->plays_ghost && subject->game->parameters.mode != GHOST_MODE_I3P)
        subject->layer = seat_create(subject);
    if (!subject->layer)
        return;
    journal_of(subject)->now = now;
    add_entry(subject, ENTRY_STEP, NULL, 0);
}

void layer_deliver(trace_peer *subject, const trace_message *message, ghost_time earliest)
{
    if (message->channel != WIRE_CHANNEL_GHOST)
        return;
    entry *added = add_entry(subject, ENTRY_DELIVERY, message->payload.data, message->payload.size);
    if (!added)
        return;
    added->message = *message;
    added->message.payload.data = added->bytes;
    added->earliest = earliest;
    added->own_newest = journal_of(subject)->newest_issued;
    member *other = earliest < added->time ? member_get(subject->layer, message->origin->id) : NULL;
    if (other)
        other->blurred = (span){earliest, added->time};
}

void layer_command(trace_peer *subject, const trace_command *command)
{
    entry *added = add_entry(subject, ENTRY_COMMAND, command->data.data, command->data.size);
    if (!added)
        return;
    added->command = *command;
    added->command.data.data = added->bytes;
}

void layer_event(trace_peer *subject, const ghost_event *event)
{
    size_t count = event->kind == GHOST_EVENT_ADVANCED ? event->move_count : 0;
    entry *added = add_entry(subject, ENTRY_EVENT, event->moves, count * sizeof(ghost_move));
    if (!added)
        return;
    added->event = *event;
    added->event.data = NULL;
    added->event.moves = (const ghost_move *)added->bytes;
    added->event.move_count = count;
}

void layer_settle(trace_peer *subject, ghost_time now)
{
    journal *log = journal_of(subject);
    if (!log)
        return;
    log->now = now;
    for (instant oldest; journal_take(log, &oldest); instant_release(subject->game->trace, &oldest))
        seat_judge(subject->layer, &oldest);
}

void layer_release_peer(trace_peer *peer)
{
    if (is_witnessed(peer))
        seat_destroy(peer->layer);
    else
        observer_release_peer(peer);
}

void layer_release_game(trace_game *game)
{
    observer_release_game(game);
}

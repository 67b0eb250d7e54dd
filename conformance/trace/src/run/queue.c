/* The subject's own queue, and how long it must keep any origin's messages. With I3P alone its queue holds
 * exactly the application's broadcasts. Ghost adds messages that only its rows reveal. */
#include "run/model.h"

enum {
    MOST_IN_ONE_STEP = 1 << 16,
    MOST_FOR_ONE_CAUSE = 64, /* a step or a command, while no row is sent */
    PURGE_MARGIN = 1024
};

static kept_message *append(trace_run *run, ghost_time earliest)
{
    known_peer *own = &run->peer->own;
    kept_message *message =
        id_map_obtain(run->trace, &own->queue.messages, ++own->now.entry, sizeof *message);
    if (message)
        *message = (kept_message){.earliest = earliest, .latest = run->now, .packet = run->trace->packet};
    return message;
}

int64_t run_entry_shown(const trace_run *run)
{
    int64_t shown = UNKNOWN_ENTRY;
    for (const step_datagram *sent = run->sent; sent; sent = sent->next) {
        const wire_row *row = &sent->matrix.row;
        if (sent->status == WIRE_OK && sent->kind == WIRE_MATRIX)
            shown = max_of(shown, row->entries[row->own]);
    }
    return shown;
}

int64_t run_count_young(const trace_run *run)
{
    const known_peer *own = &run->peer->own;
    int64_t count = run->peer->plays_ghost ? max_of(run_entry_shown(run) - own->now.entry, 0) : 0;
    for (uint32_t number = own->now.entry; number; number--, count++) {
        const kept_message *message = id_map_get(&own->queue.messages, number);
        if (!message || run->now - message->latest >= SECOND)
            break;
    }
    return count;
}

void queue_take_broadcast(trace_run *run, const trace_command *command)
{
    subject_peer *model = run->peer;
    if (command->data.size > GHOST_MAX_PAYLOAD)
        return;
    model->strained |= run_count_young(run) >= model->game->queue_limit / 2;
    uint64_t digest = trace_digest(run->trace, command->data);
    kept_message *message = model->plays_ghost ? NULL : append(run, run->now);
    if (message) {
        message->digest = digest;
        return;
    }
    broadcast_queue *broadcasts = &model->broadcasts;
    id_map_obtain_named(run->trace, &broadcasts->digests, (wire_bytes){(uint8_t *)&digest, sizeof digest},
                        sizeof digest);
    accepted_broadcast *accepted =
        id_map_obtain(run->trace, &broadcasts->waiting, broadcasts->count, sizeof *accepted);
    if (!accepted)
        return;
    *accepted = (accepted_broadcast){digest, run->now};
    broadcasts->count++;
}

static uint32_t purge_margin(const trace_run *run)
{
    return run->peer->game->queue_limit + PURGE_MARGIN;
}

/* A peer that is alone sends no row, and goes on pinging and playing for any length of time. */
static void note_step_without_row(trace_run *run)
{
    run->peer->most_unshown += MOST_FOR_ONE_CAUSE;
    for (const given_command *given = run->commands; given; given = given->next)
        run->peer->most_unshown += MOST_FOR_ONE_CAUSE;
}

void queue_note_rows(trace_run *run)
{
    subject_peer *model = run->peer;
    uint32_t *entry = &model->own.now.entry;
    int64_t shown = model->plays_ghost ? run_entry_shown(run) : UNKNOWN_ENTRY;
    if (shown == UNKNOWN_ENTRY) {
        note_step_without_row(run);
        return;
    }
    if (shown - *entry > MOST_IN_ONE_STEP + model->most_unshown) {
        model->leapt_from = *entry;
        *entry = (uint32_t)shown;
    }
    /* Older ones would be purged in this step. */
    *entry = (uint32_t)max_of(*entry, shown - purge_margin(run) - PURGE_MARGIN);
    while (*entry < shown && append(run, model->shown_at))
        continue;
    model->shown_at = run->now;
    model->most_unshown = 0;
}

static void purge(trace_run *run, known_peer *origin)
{
    origin_queue *waiting = &origin->queue;
    uint32_t margin = purge_margin(run);
    if (origin->now.entry - waiting->purged < margin + PURGE_MARGIN)
        return;
    waiting->purged = origin->now.entry - margin;
    for (uint32_t at = 0; at < waiting->messages.capacity;) {
        const id_slot *slot = &waiting->messages.slots[at];
        if (slot->value && slot->key <= waiting->purged)
            trace_release(run->trace, id_map_remove(&waiting->messages, slot->key));
        else
            at++;
    }
}

/* Every member is known to need nothing of the origin up to here, or may be. */
static int64_t needed_above(const trace_run *run, const known_peer *origin)
{
    const subject_peer *model = run->peer;
    int64_t least = INT64_MAX;
    for (size_t i = 0; i < model->member_count; i++) {
        const known_peer *member = model->members[i];
        const known_entry *known = id_map_get(&member->entries, origin->id);
        bool follows = member->has_row && wire_row_entry(&member->row, origin->id) != WIRE_NO_ENTRY;
        if (member != origin && follows && known && known->highest != UNKNOWN_ENTRY)
            least = min_of(least, known->ever);
        else if (origin == &model->own && member->asking_since != TRACE_FAR_OFF &&
                 member->start_mark != UNKNOWN_ENTRY)
            least = min_of(least, member->start_mark);
    }
    return least;
}

/* `needed` is needed_above, or UNKNOWN_ENTRY to have it worked out only if it matters. */
static void release(trace_run *run, known_peer *origin, int64_t needed)
{
    origin_queue *kept = &origin->queue;
    uint32_t limit = run->peer->game->queue_limit;
    if (origin->now.entry - kept->released > limit)
        kept->released = origin->now.entry - limit;
    for (; kept->released < origin->now.entry; kept->released++) {
        const kept_message *message = id_map_get(&kept->messages, kept->released + 1);
        if (message && run->now - message->earliest < SECOND)
            break;
        if (message && kept->released < kept->unneeded && kept->unneeded_at - message->earliest >= SECOND)
            continue;
        needed = needed == UNKNOWN_ENTRY ? needed_above(run, origin) : needed;
        if (kept->released >= needed)
            break;
    }
    purge(run, origin);
}

void queue_release(trace_run *run)
{
    known_peer *own = &run->peer->own;
    int64_t unneeded = needed_above(run, own);
    release(run, own, unneeded);
    if (unneeded > own->now.entry) {
        own->queue.unneeded = unneeded;
        own->queue.unneeded_at = run->now;
    }
    for (size_t i = 0; i < run->peer->member_count; i++)
        if (run->peer->members[i]->now.following)
            release(run, run->peer->members[i], UNKNOWN_ENTRY);
}

bool run_must_keep(const known_peer *origin, uint32_t number)
{
    const kept_message *message = id_map_get(&origin->queue.messages, number);
    return message && !message->optional && origin->now.following && number > origin->queue.released;
}

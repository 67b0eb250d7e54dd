/* spec/i3p.md, Delivery: the subject's own queue. With I3P alone it holds exactly the application's
 * broadcasts. Ghost adds messages that only the subject's rows reveal. */
#include "witness/peer.h"

enum {
    MOST_IN_ONE_STEP = 1 << 16
};

static kept_message *append(witness *w, ghost_time earliest)
{
    other *own = &w->peer->own;
    kept_message *message = id_map_obtain(w->trace, &own->queue.messages, ++own->now.entry, sizeof *message);
    if (message)
        *message = (kept_message){.earliest = earliest, .latest = w->now, .packet = w->trace->packet};
    return message;
}

/* The highest own entry in this step's rows, or UNKNOWN. */
static int64_t entry_shown(const witness *w)
{
    int64_t shown = UNKNOWN;
    for (const passage *sent = w->sent; sent; sent = sent->next) {
        const wire_row *row = &sent->datagram.matrix.row;
        if (sent->status == WIRE_OK && sent->datagram.kind == WIRE_MATRIX)
            shown = max_of(shown, row->entries[row->own]);
    }
    return shown;
}

/* At most this many of its messages are under 1 s old. */
static int64_t count_young(const witness *w)
{
    const other *own = &w->peer->own;
    int64_t count = w->peer->plays_ghost ? max_of(entry_shown(w) - own->now.entry, 0) : 0;
    for (uint32_t number = own->now.entry; number; number--, count++) {
        const kept_message *message = id_map_get(&own->queue.messages, number);
        if (!message || w->now - message->latest >= SECOND)
            break;
    }
    return count;
}

void broadcast_take(witness *w, const trace_command *command)
{
    peer_model *model = w->peer;
    uint32_t half = model->game->queue_limit / 2;
    if (command->data.size > GHOST_MAX_PAYLOAD) {
        REQUIRE(w, REQ_DELIVER_5, command->rejected, 0,
                "it accepts a broadcast of %zu bytes; the limit is %d", command->data.size,
                GHOST_MAX_PAYLOAD);
        return;
    }
    int64_t young = count_young(w);
    if (command->rejected) {
        if (model->plays_ghost && entry_shown(w) == UNKNOWN)
            judge_undecidable(w->self, REQ_DELIVER_5);
        else
            REQUIRE(w, REQ_DELIVER_5, young >= half, 0,
                    "it refuses a broadcast while only %" PRId64
                    " of its messages are under 1 s old; half of "
                    "queue_limit is %" PRIu32,
                    young, half);
        return;
    }
    held(w, REQ_DELIVER_5);
    model->strained |= young >= half;
    uint64_t digest = bytes_digest(command->data);
    kept_message *message = model->plays_ghost ? NULL : append(w, w->now);
    if (message)
        message->digest = digest;
    else
        id_map_obtain(w->trace, &model->broadcasts, (uint32_t)digest, 1);
}

void broadcast_note_rows(witness *w)
{
    peer_model *model = w->peer;
    int64_t shown = model->plays_ghost ? entry_shown(w) : UNKNOWN;
    if (shown == UNKNOWN)
        return;
    if (shown - model->own.now.entry > MOST_IN_ONE_STEP) {
        FAULT(w, REQ_DELIVER_3, 0, "its own entry leaps from %" PRIu32 " to %" PRId64, model->own.now.entry,
              shown);
        model->own.now.entry = (uint32_t)shown;
    }
    while (model->own.now.entry < shown && append(w, model->shown_at))
        continue;
    model->shown_at = w->now;
}

void broadcast_judge_row(witness *w, const wire_row *row)
{
    const peer_model *model = w->peer;
    uint32_t entry = row->entries[row->own];
    if (entry > model->own.now.entry)
        FAULT(w, REQ_DELIVER_3, 0, "its own entry is %" PRIu32 " after %" PRIu32 " broadcasts", entry,
              model->own.now.entry);
    else
        REQUIRE(w, model->strained ? REQ_DELIVER_5 : REQ_MATRIX_2, entry >= model->own.before.entry, 0,
                "its own entry is %" PRIu32 ", though it has accepted %" PRIu32 " broadcasts", entry,
                model->own.before.entry);
}

void broadcast_judge_sent(witness *w, const wire_message *message)
{
    const peer_model *model = w->peer;
    const kept_message *broadcast = id_map_get(&model->own.queue.messages, message->number);
    uint64_t digest = bytes_digest(message->payload);
    if (model->plays_ghost ? message->channel != WIRE_CHANNEL_APPLICATION
                           : message->number <= model->own.queue.purged)
        return;
    bool given = model->plays_ghost ? id_map_get(&model->broadcasts, (uint32_t)digest) != NULL
                                    : broadcast && broadcast->digest == digest && !message->channel;
    REQUIRE(w, REQ_DELIVER_3, given, 0,
            "its message %" PRIu32 ", of %zu bytes on channel %u, is not what its application broadcast",
            message->number, message->payload.size, message->channel);
}

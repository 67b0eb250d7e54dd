/* When a member depended on the subject for another origin's messages. */
#include "recording/model.h"

enum {
    RELAY_SPAN = 250000, /* FORWARD-6 */
    /* One rise that the subject did not bring may only mean that the capture lacks a datagram. */
    RISES_WITHOUT_SUBJECT = 2
};

typedef struct sent_copy {
    int64_t key;
    ghost_time time;
} sent_copy;

/* One origin's queue, as one member's rows show it. */
typedef struct progress {
    const recorded_peer *member;
    int64_t entry;
    ghost_time since, lacking_since, asked_at;
    size_t open; /* its place in the recording's forwardings, from 1; or 0 */
    int rises_without_subject;
} progress;

typedef struct search {
    recording *game;
    const recorded_peer *member;
    LIST(sent_copy) copies; /* that the subject sent the member, by key */
    ghost_time round_trip;  /* of the link, by the member's last datagram */
    progress *queues;       /* for each of the recording's peers */
} search;

static int64_t key_of(ghost_peer_id origin, int64_t number)
{
    return (int64_t)origin << 32 | number;
}

static int by_key(const void *left, const void *right)
{
    const sent_copy *a = left;
    const sent_copy *b = right;
    return a->key != b->key ? order_of(a->key, b->key) : order_of(a->time, b->time);
}

static bool list_copies(search *state)
{
    wire_datagram opened;
    state->copies.count = 0;
    list_each(recorded_datagram, each, &state->member->outgoing) {
        ghost_wire_open(each->bytes, &opened);
        wire_each_signal(signal, &opened) {
            if (signal->type != WIRE_MESSAGE || signal->message.origin == state->game->subject->id)
                continue;
            sent_copy *added = list_add(&state->copies);
            if (!added)
                return false;
            *added = (sent_copy){key_of(signal->message.origin, signal->message.number), each->sent};
        }
    }
    list_sort(&state->copies, by_key);
    return true;
}

static bool was_sent(const search *state, ghost_peer_id origin, int64_t above, int64_t last, ghost_time by)
{
    for (size_t i = list_rank(&state->copies, key, key_of(origin, above));
         i < state->copies.count && state->copies.items[i].key <= key_of(origin, last); i++)
        if (state->copies.items[i].time <= by)
            return true;
    return false;
}

static void note_lack(progress *queue, const recorded_peer *origin, ghost_time time)
{
    const recorded_message *next = find_message(origin, queue->entry + 1);
    if (next && next->needed)
        queue->lacking_since = max_of(queue->since, next->consumed);
    else if (entry_at(origin, time) > queue->entry)
        queue->lacking_since = min_of(queue->lacking_since, time);
}

/* The member depends on the subject while the subject brings what it cannot hear, and while nobody does. */
static bool follow(search *state, progress *queue, const recorded_peer *origin, int64_t entry, bool is_heard,
                   ghost_time time)
{
    recording *game = state->game;
    note_lack(queue, origin, time);
    bool rises = entry > queue->entry;
    bool is_cut_off = !is_heard || time - queue->asked_at < RELAY_SPAN;
    bool is_sent =
        was_sent(state, origin->id, queue->entry, max_of(entry, queue->entry + 1), time - state->round_trip);
    bool is_stalled = time - queue->lacking_since > game->parameters.forward_deadline;
    if (!queue->open && (is_stalled || (rises && is_cut_off && is_sent))) {
        forwarding *added = list_add(&game->forwardings);
        if (!added)
            return false;
        *added = (forwarding){.from = queue->since + 1,
                              .due = min_of(queue->lacking_since, time),
                              .until = FAR_AHEAD,
                              .member = state->member->id,
                              .origin = origin->id};
        queue->open = game->forwardings.count;
    }
    forwarding *open = queue->open ? &game->forwardings.items[queue->open - 1] : NULL;
    if (open)
        open->is_served |= is_sent;
    if (!rises)
        return true;
    queue->rises_without_subject = is_sent ? 0 : queue->rises_without_subject + 1;
    bool goes_on =
        is_cut_off && (is_sent || (!is_stalled && queue->rises_without_subject < RISES_WITHOUT_SUBJECT));
    if (open && !goes_on) {
        open->until = time;
        queue->open = 0;
    }
    queue->entry = entry;
    queue->since = time;
    queue->lacking_since = FAR_AHEAD;
    note_lack(queue, origin, time);
    return true;
}

static bool follow_row(search *state, const wire_datagram *datagram, ghost_time time)
{
    recording *game = state->game;
    const wire_row *row = &datagram->matrix.row;
    const wire_signal *request = ghost_wire_find_signal(datagram, WIRE_RELAY);
    wire_set asked = {0};
    if (request)
        ghost_wire_get_relay(request, &asked);
    for (size_t i = 0; i < row->count; i++) {
        const recorded_peer *origin = find_peer(game, row->peers[i]);
        if (!origin || origin == state->member || !is_other(game, origin))
            continue;
        progress *queue = &state->queues[list_rank(&game->peers, id, origin->id) - 1];
        bool is_asking = row->entries[i] == WIRE_NO_ENTRY;
        if (queue->member == state->member && is_asking && queue->open)
            game->forwardings.items[queue->open - 1].until = time;
        if (queue->member != state->member || is_asking)
            *queue = (progress){
                is_asking ? NULL : state->member, row->entries[i], time, FAR_AHEAD, LONG_AGO, 0, 0};
        if (ghost_wire_set_has(&asked, origin->id))
            queue->asked_at = time;
        if (!is_asking &&
            !follow(state, queue, origin, row->entries[i], datagram->matrix.heard >> i & 1, time))
            return false;
    }
    return true;
}

static bool follow_member(search *state)
{
    wire_datagram opened;
    ghost_time latest = LONG_AGO;
    list_each(recorded_datagram, each, &state->member->incoming) {
        if (each->kind == ARRIVAL_LOST || each->arrival < latest ||
            ghost_wire_open(each->bytes, &opened) != WIRE_OK || opened.kind != WIRE_MATRIX)
            continue;
        latest = each->arrival;
        state->round_trip = round_trip_of(each);
        if (!follow_row(state, &opened, latest))
            return false;
    }
    return true;
}

bool find_forwardings(recording *game)
{
    search state = {.game = game, .queues = calloc(game->peers.count, sizeof *state.queues)};
    bool found = state.queues != NULL;
    list_each(peer_slot, slot, &game->peers) {
        state.member = slot->peer;
        found = found && (!is_other(game, slot->peer) || (list_copies(&state) && follow_member(&state)));
    }
    free(state.queues);
    free(state.copies.items);
    /* A brief one bears on no requirement, and would only fill a case with lines. */
    size_t kept = 0;
    list_each(forwarding, each, &game->forwardings)
        if (each->until - each->due > game->parameters.forward_deadline / 4)
            game->forwardings.items[kept++] = *each;
    game->forwardings.count = kept;
    return found;
}

/* spec/i3p.md, Delivery: other origins' messages on their way to the application. */
#include "witness/peer.h"

enum {
    PURGE_MARGIN = 1024
};

/* The origin's next `message` or `gap` event. */
static told_event *next_told(const witness *w, ghost_peer_id origin)
{
    told_event *told = w->events;
    while (told && (told->matched || told->event.peer != origin ||
                    (told->event.kind != GHOST_EVENT_MESSAGE && told->event.kind != GHOST_EVENT_GAP)))
        told = told->next;
    return told;
}

static bool tells_message(const told_event *told, uint32_t number)
{
    return told && told->event.kind == GHOST_EVENT_MESSAGE && told->event.number == number;
}

static void judge_delivery(witness *w, const other *origin, const kept_message *message, uint32_t number)
{
    told_event *told = next_told(w, origin->id);
    if (message->channel != WIRE_CHANNEL_APPLICATION) {
        if (tells_message(told, number))
            told->matched = true;
        REQUIRE(w, REQ_DELIVER_1, !tells_message(told, number), message->packet,
                "it gives its application message %" PRIu32 " of %u, which is on channel %u", number,
                origin->id, message->channel);
    } else if (!tells_message(told, number)) {
        FAULT(w, rule_or(message->rule, REQ_DELIVER_1), message->packet,
              "it does not deliver message %" PRIu32 " of %u next, as soon as it needs none before it",
              number, origin->id);
    } else {
        told->matched = true;
        held(w, message->rule == REQ_DELIVER_2 ? REQ_DELIVER_2 : NO_RULE);
        REQUIRE(w, REQ_DELIVER_1,
                (message->optional && message->other_digest) ||
                    (told->event.data_size == message->size &&
                     !memcmp(told->event.data, message->payload, message->size)),
                message->packet,
                "it delivers message %" PRIu32 " of %u with other bytes than its first copy had", number,
                origin->id);
    }
}

static void deliver(witness *w, other *origin, kept_message *message)
{
    queue *waiting = &origin->queue;
    uint32_t number = ++origin->now.entry;
    judge_delivery(w, origin, message, number);
    waiting->entry_rule = message->rule;
    waiting->entry_packet = message->packet;
    ghost_time earliest = w->now;
    if (waiting->uncertain_since != TRACE_FAR_OFF && message->channel != WIRE_CHANNEL_APPLICATION)
        earliest = max_of(waiting->uncertain_since, message->earliest);
    waiting->uncertain_since = earliest < w->now ? earliest : TRACE_FAR_OFF;
    TRACE_TELL(w->trace, deliver, w->self,
               &(trace_message){.origin = origin->peer,
                                .number = number,
                                .channel = message->channel,
                                .payload = {message->payload, message->size},
                                .packet = message->packet,
                                .sender = message->sender,
                                .vouched = true},
               earliest);
}

typedef enum choice {
    NOT_SHOWN,
    KEPT,
    NOT_KEPT
} choice;

static choice find_choice(const witness *w, const other *origin, const kept_message *message, uint32_t number)
{
    const told_event *told = next_told(w, origin->id);
    if (message->channel == WIRE_CHANNEL_APPLICATION)
        return tells_message(told, number) ? KEPT : NOT_KEPT;
    if (told && told->event.number >= number)
        return told->event.number > number ? KEPT : NOT_KEPT;
    choice shown = NOT_SHOWN;
    for (const passage *sent = w->sent; sent; sent = sent->next) {
        bool has_row = sent->status == WIRE_OK && sent->datagram.kind == WIRE_MATRIX;
        uint32_t entry = has_row ? wire_row_entry(&sent->datagram.matrix.row, origin->id) : WIRE_NO_ENTRY;
        if (entry != WIRE_NO_ENTRY && entry + 1 >= number)
            shown = entry >= number ? KEPT : NOT_KEPT;
    }
    return shown;
}

void deliver_advance(witness *w, other *origin)
{
    queue *waiting = &origin->queue;
    for (kept_message *message; origin->now.following;) {
        uint32_t number = origin->now.entry + 1;
        message = id_map_get(&waiting->messages, number);
        choice made = !message            ? NOT_KEPT
                      : message->optional ? find_choice(w, origin, message, number)
                                          : KEPT;
        if (made == NOT_SHOWN) {
            waiting->uncertain_since = min_of(waiting->uncertain_since, w->now);
            return;
        }
        if (made == NOT_KEPT) {
            trace_release(w->trace, id_map_remove(&waiting->messages, number));
            break;
        }
        if (message->channel == WIRE_CHANNEL_APPLICATION &&
            !tells_message(next_told(w, origin->id), number) && membership_remove_early(w, origin))
            return;
        deliver(w, origin, message);
    }
    waiting->uncertain_since = TRACE_FAR_OFF;
    membership_remove_if_done(w, origin);
}

uint32_t deliver_possible_entry(const other *origin)
{
    uint32_t entry = origin->now.entry;
    while (origin->queue.uncertain_since != TRACE_FAR_OFF && id_map_get(&origin->queue.messages, entry + 1))
        entry++;
    return entry;
}

bool trace_may_have_more(trace_peer *subject, ghost_peer_id origin)
{
    const witness *w = subject->game->trace->witness;
    const other *peer = w && w->peer ? other_find(w, origin) : NULL;
    return peer && peer->queue.uncertain_since != TRACE_FAR_OFF;
}

static void keep(witness *w, other *origin, wire_bytes body, const wire_message *message, bool optional)
{
    uint64_t digest = bytes_digest(body);
    kept_message *kept = id_map_get(&origin->queue.messages, message->number);
    if (kept && kept->optional && kept->digest != digest) {
        kept->other_digest = digest;
    } else if (!kept) {
        size_t size = message->payload.size;
        kept = id_map_obtain(w->trace, &origin->queue.messages, message->number, sizeof *kept + size);
        if (!kept)
            return;
        *kept = (kept_message){.digest = digest,
                               .earliest = w->now,
                               .optional = true,
                               .channel = message->channel,
                               .sender = w->peer->arrival->datagram.header.sender,
                               .size = (uint16_t)size};
        memcpy(kept->payload, message->payload.data, size);
    }
    if (!kept->optional)
        return;
    kept->optional = optional;
    kept->latest = w->now;
    kept->packet = w->trace->packet;
    kept->rule = blame_omission(w, message->number > origin->now.entry + 1 ? REQ_DELIVER_2 : NO_RULE);
}

void deliver_take(witness *w, wire_bytes body, const wire_message *message)
{
    other *origin = other_obtain(w, message->origin);
    knowledge *known = origin && origin != &w->peer->own ? knowledge_obtain(w, origin, origin->id) : NULL;
    if (!known)
        return;
    known->ever = max_of(known->ever, message->number); /* for MATRIX-4 */
    uint32_t entry = origin->now.entry;
    if (!origin->now.member || (origin->now.following && message->number <= entry))
        return;
    if (!trust_is_signed_by(w, origin, WIRE_MESSAGE, body)) {
        note_ignored(w, REQ_SIGNED_2, WIRE_MESSAGE, origin->id, message->number);
        return;
    }
    uint32_t limit = w->peer->game->queue_limit;
    if (origin->now.following && message->number > deliver_possible_entry(origin) + limit) {
        note_ignored(w, REQ_MATRIX_1, WIRE_MESSAGE, origin->id, message->number);
        return;
    }
    bool taken = origin->now.following && message->number - entry <= limit;
    if (taken && !id_map_get(&origin->queue.messages, message->number))
        origin->surely_news_at = w->now;
    origin->maybe_news_at = origin->now.following ? w->now : origin->maybe_news_at;
    keep(w, origin, body, message, !taken);
    if (origin->now.following)
        deliver_advance(w, origin);
}

static void change(witness *w, trace_change_kind kind, const other *origin, uint32_t first, uint32_t last)
{
    TRACE_TELL(w->trace, change,
               (&(trace_change){kind, w->self, origin->peer, w->now, w->now, first, last, 0}));
}

void deliver_start(witness *w, other *origin, uint32_t mark)
{
    uint32_t entry = mark > origin->now.entry ? mark : origin->now.entry;
    told_event *told = told_peek(w, GHOST_EVENT_STARTED, origin->id);
    if (!told) {
        FAULT(w, blame_omission(w, REQ_MEMBER_6), 0, "it does not start to follow %u on its mark %" PRIu32,
              origin->id, mark);
    } else {
        told->matched = true;
        REQUIRE(w, REQ_MEMBER_6, told->event.number == entry, 0,
                "it starts to follow %u with entry %" PRIu32 "; the mark is %" PRIu32
                ", and its earlier entry %" PRIu32,
                origin->id, told->event.number, mark, origin->now.entry);
    }
    origin->now.following = true;
    origin->now.entry = origin->queue.released = entry;
    origin->queue.entry_rule = REQ_MEMBER_6;
    origin->queue.entry_packet = w->trace->packet;
    change(w, TRACE_CHANGE_STARTED, origin, entry, 0);
    deliver_advance(w, origin);
}

void deliver_skip(witness *w, other *origin, uint32_t last, requirement_id rule)
{
    while (origin->now.entry < last) {
        uint32_t first = origin->now.entry + 1;
        uint32_t end = last;
        told_event *told = next_told(w, origin->id);
        kept_message *message = id_map_get(&origin->queue.messages, first);
        if (told && told->event.kind == GHOST_EVENT_GAP && told->event.number == first &&
            told->event.last_number >= first) {
            /* Two marks in one step may be told as one gap. */
            end = told->event.last_number < last ? told->event.last_number : last;
            told->matched = told->event.last_number == end;
            told->event.number = end + 1;
            held(w, rule);
        } else if (message) {
            deliver(w, origin, message);
            continue;
        } else {
            FAULT(w, blame_omission(w, rule), 0,
                  "it does not tell its application next of a gap from message %" PRIu32
                  " of %u; it will get none up "
                  "to %" PRIu32,
                  first, origin->id, last);
        }
        origin->now.entry = end;
        origin->queue.uncertain_since = TRACE_FAR_OFF;
        origin->queue.entry_rule = rule;
        origin->queue.entry_packet = w->trace->packet;
        change(w, TRACE_CHANGE_GAP, origin, first, end);
    }
    origin->queue.released = last > origin->queue.released ? last : origin->queue.released;
}

void deliver_forget(other *origin)
{
    kept_message *message;
    for (uint32_t at = 0; (message = id_map_next(&origin->queue.messages, &at));)
        message->optional = true;
    origin->now.following = false;
    origin->queue.uncertain_since = TRACE_FAR_OFF;
}

void deliver_judge_stray(witness *w, const ghost_event *event)
{
    const other *origin = other_find(w, event->peer);
    uint32_t entry = origin ? origin->now.entry : 0;
    bool repeated = origin && event->number <= entry;
    if (event->kind == GHOST_EVENT_GAP)
        FAULT(w,
              blame_effect(w, WIRE_STATUS, event->peer, 0, w->now,
                           origin && origin->admitted_now ? REQ_MEMBER_6 : REQ_DELIVER_4),
              0,
              "it reports messages %" PRIu32 " to %" PRIu32 " of %u as a gap, which no mark or leave gives",
              event->number, event->last_number, event->peer);
    else if (repeated)
        FAULT(w, REQ_DELIVER_1, 0,
              "it delivers message %" PRIu32 " of %u again or out of order; its entry is %" PRIu32,
              event->number, event->peer, entry);
    else
        FAULT(w, blame_effect(w, WIRE_MESSAGE, event->peer, event->number, TRACE_LONG_AGO, REQ_DELIVER_1), 0,
              "it delivers message %" PRIu32 " of %u, but what it may have taken reaches only to %" PRIu32,
              event->number, event->peer, entry);
}

void deliver_purge(witness *w, other *origin)
{
    queue *waiting = &origin->queue;
    uint32_t margin = w->peer->game->queue_limit + PURGE_MARGIN;
    if (origin->now.entry - waiting->purged < margin + PURGE_MARGIN)
        return;
    waiting->purged = origin->now.entry - margin;
    for (uint32_t at = 0; at < waiting->messages.capacity;) {
        const id_slot *slot = &waiting->messages.slots[at];
        if (slot->value && slot->key <= waiting->purged)
            trace_release(w->trace, id_map_remove(&waiting->messages, slot->key));
        else
            at++;
    }
}

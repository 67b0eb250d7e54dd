/* Other origins' messages on their way to the subject's application. */
#include "run/model.h"

/* The origin's next `message` or `gap` event. */
static reported_event *next_reported(const trace_run *run, ghost_peer_id origin)
{
    reported_event *reported = run->events;
    while (reported &&
           (reported->matched || reported->event.peer != origin ||
            (reported->event.kind != GHOST_EVENT_MESSAGE && reported->event.kind != GHOST_EVENT_GAP)))
        reported = reported->next;
    return reported;
}

static bool reports_message(const reported_event *reported, uint32_t number)
{
    return reported && reported->event.kind == GHOST_EVENT_MESSAGE && reported->event.number == number;
}

static void deliver(trace_run *run, known_peer *origin, kept_message *message)
{
    origin_queue *waiting = &origin->queue;
    uint32_t number = ++origin->now.entry;
    reported_event *next = next_reported(run, origin->id);
    due_event due = {.kind = GHOST_EVENT_MESSAGE,
                     .peer = origin,
                     .number = number,
                     .message = message,
                     .reported = reports_message(next, number) ? event_match(next) : NULL};
    TRACE_TELL(run->trace, due, run, &due);
    waiting->entry_cause = message->cause;
    waiting->entry_packet = message->packet;
    ghost_time earliest = run->now;
    if (waiting->uncertain_since != TRACE_FAR_OFF && message->channel != WIRE_CHANNEL_APPLICATION)
        earliest = max_of(waiting->uncertain_since, message->earliest);
    waiting->uncertain_since = earliest < run->now ? earliest : TRACE_FAR_OFF;
    TRACE_TELL(run->trace, deliver, run->self,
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

static choice find_choice(const trace_run *run, const known_peer *origin, const kept_message *message,
                          uint32_t number)
{
    const reported_event *reported = next_reported(run, origin->id);
    if (message->channel == WIRE_CHANNEL_APPLICATION)
        return reports_message(reported, number) ? KEPT : NOT_KEPT;
    if (reported && reported->event.number >= number)
        return reported->event.number > number ? KEPT : NOT_KEPT;
    choice shown = NOT_SHOWN;
    for (const step_datagram *sent = run->sent; sent; sent = sent->next) {
        bool has_row = sent->status == WIRE_OK && sent->kind == WIRE_MATRIX;
        uint32_t entry = has_row ? wire_row_entry(&sent->matrix.row, origin->id) : WIRE_NO_ENTRY;
        if (entry != WIRE_NO_ENTRY && entry + 1 >= number)
            shown = entry >= number ? KEPT : NOT_KEPT;
    }
    return shown;
}

void deliver_advance(trace_run *run, known_peer *origin)
{
    origin_queue *waiting = &origin->queue;
    for (kept_message *message; origin->now.following;) {
        uint32_t number = origin->now.entry + 1;
        message = id_map_get(&waiting->messages, number);
        choice made = !message            ? NOT_KEPT
                      : message->optional ? find_choice(run, origin, message, number)
                                          : KEPT;
        if (made == NOT_SHOWN) {
            waiting->uncertain_since = min_of(waiting->uncertain_since, run->now);
            return;
        }
        if (made == NOT_KEPT) {
            trace_release(run->trace, id_map_remove(&waiting->messages, number));
            break;
        }
        if (message->channel == WIRE_CHANNEL_APPLICATION &&
            !reports_message(next_reported(run, origin->id), number) && membership_remove_early(run, origin))
            return;
        deliver(run, origin, message);
    }
    waiting->uncertain_since = TRACE_FAR_OFF;
    membership_remove_if_done(run, origin);
}

uint32_t run_possible_entry(const known_peer *origin)
{
    uint32_t entry = origin->now.entry;
    while (origin->queue.uncertain_since != TRACE_FAR_OFF && id_map_get(&origin->queue.messages, entry + 1))
        entry++;
    return entry;
}

static void keep(trace_run *run, known_peer *origin, wire_bytes body, const wire_message *message,
                 bool optional)
{
    uint64_t digest = trace_digest(run->trace, body);
    kept_message *kept = id_map_get(&origin->queue.messages, message->number);
    if (kept && kept->optional && kept->digest != digest) {
        kept->other_digest = digest;
    } else if (!kept) {
        size_t size = message->payload.size;
        kept = id_map_obtain(run->trace, &origin->queue.messages, message->number, sizeof *kept + size);
        if (!kept)
            return;
        *kept = (kept_message){.digest = digest,
                               .earliest = run->now,
                               .optional = true,
                               .channel = message->channel,
                               .sender = run->peer->arrival->header.sender,
                               .size = (uint16_t)size};
        memcpy(kept->payload, message->payload.data, size);
    }
    if (!kept->optional)
        return;
    kept->optional = optional;
    kept->latest = run->now;
    kept->packet = run->trace->packet;
    kept->cause = run->peer->arrival->cause;
    if (!kept->cause && message->number > origin->now.entry + 1)
        kept->cause = CAUSE_EARLY_MESSAGE;
}

void deliver_take(trace_run *run, wire_bytes body, const wire_message *message)
{
    known_peer *origin = run_obtain_peer(run, message->origin);
    known_entry *known =
        origin && origin != &run->peer->own ? run_obtain_entry(run, origin, origin->id) : NULL;
    if (!known)
        return;
    known->ever = max_of(known->ever, message->number); /* its own entry is at least that */
    uint32_t entry = origin->now.entry;
    if (!origin->now.member || (origin->now.following && message->number <= entry))
        return;
    if (!trust_is_signed_by(run, origin, WIRE_MESSAGE, body)) {
        run_note_ignored(run, CAUSE_WRONG_SIGNATURE, WIRE_MESSAGE, origin->id, message->number);
        return;
    }
    uint32_t limit = run->peer->game->queue_limit;
    if (origin->now.following && message->number > run_possible_entry(origin) + limit) {
        run_note_ignored(run, CAUSE_BEYOND_QUEUE, WIRE_MESSAGE, origin->id, message->number);
        return;
    }
    bool taken = origin->now.following && message->number - entry <= limit;
    if (taken && !id_map_get(&origin->queue.messages, message->number))
        origin->alive_at = origin->surely_news_at = run->now;
    origin->maybe_news_at = origin->now.following ? run->now : origin->maybe_news_at;
    keep(run, origin, body, message, !taken);
    if (origin->now.following)
        deliver_advance(run, origin);
}

static void change(trace_run *run, trace_change_kind kind, const known_peer *origin, uint32_t first,
                   uint32_t last)
{
    trace_change made = {.kind = kind,
                         .peer = run->self,
                         .other = origin->peer,
                         .earliest = run->now,
                         .latest = run->now,
                         .first = first,
                         .last = last};
    TRACE_TELL(run->trace, change, &made);
}

void deliver_start(trace_run *run, known_peer *origin, uint32_t mark)
{
    uint32_t entry = mark > origin->now.entry ? mark : origin->now.entry;
    due_event due = {.kind = GHOST_EVENT_STARTED,
                     .peer = origin,
                     .number = entry,
                     .last_number = mark,
                     .reported = event_match(run_find_event(run, GHOST_EVENT_STARTED, origin->id))};
    TRACE_TELL(run->trace, due, run, &due);
    origin->now.following = true;
    origin->now.entry = origin->queue.released = entry;
    origin->queue.entry_cause = CAUSE_START_MARK;
    origin->queue.entry_packet = run->trace->packet;
    change(run, TRACE_CHANGE_STARTED, origin, entry, 0);
    deliver_advance(run, origin);
}

void deliver_skip(trace_run *run, known_peer *origin, uint32_t last, trace_cause cause)
{
    while (origin->now.entry < last) {
        uint32_t first = origin->now.entry + 1;
        uint32_t end = last;
        due_event due = {
            .kind = GHOST_EVENT_GAP, .peer = origin, .number = first, .last_number = last, .cause = cause};
        reported_event *reported = next_reported(run, origin->id);
        kept_message *message = id_map_get(&origin->queue.messages, first);
        if (reported && reported->event.kind == GHOST_EVENT_GAP && reported->event.number == first &&
            reported->event.last_number >= first) {
            /* Two marks in one step may be told as one gap. */
            end = reported->event.last_number < last ? reported->event.last_number : last;
            reported->matched = reported->event.last_number == end;
            reported->event.number = end + 1;
            due.reported = &reported->event;
        } else if (message) {
            deliver(run, origin, message);
            continue;
        }
        TRACE_TELL(run->trace, due, run, &due);
        origin->now.entry = end;
        origin->queue.uncertain_since = TRACE_FAR_OFF;
        origin->queue.entry_cause = cause;
        origin->queue.entry_packet = run->trace->packet;
        change(run, TRACE_CHANGE_GAP, origin, first, end);
    }
    origin->queue.released = last > origin->queue.released ? last : origin->queue.released;
}

void deliver_forget(known_peer *origin)
{
    kept_message *message;
    for (uint32_t at = 0; (message = id_map_next(&origin->queue.messages, &at));)
        message->optional = true;
    origin->now.following = false;
    origin->queue.uncertain_since = TRACE_FAR_OFF;
}

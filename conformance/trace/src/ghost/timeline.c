#include "trace/ghost/listener.h"

#include <string.h>

enum {
    MOST_AWAITED = 256 /* of a longer run of unseen messages, the older ones stand as one */
};

void timeline_init(run_timeline *timeline, trace_peer *subject)
{
    *timeline = (run_timeline){.subject = subject, .row_time = TRACE_LONG_AGO, .taken_at = TRACE_LONG_AGO};
}

void instant_release(trace *traffic, instant *taken)
{
    for (timeline_item *next; taken->items; taken->items = next) {
        next = taken->items->next;
        trace_release(traffic, taken->items);
    }
    for (own_message *next; taken->own_messages; taken->own_messages = next) {
        next = taken->own_messages->next;
        trace_release(traffic, taken->own_messages);
    }
}

void timeline_release(run_timeline *timeline)
{
    instant_release(timeline->subject->game->trace,
                    &(instant){.items = timeline->first, .own_messages = timeline->own_messages});
}

timeline_item *timeline_add(run_timeline *timeline, item_kind kind, const void *bytes, size_t size)
{
    timeline_item *added = trace_allocate(timeline->subject->game->trace, sizeof *added + size);
    if (!added)
        return NULL;
    added->kind = kind;
    added->time = added->earliest = timeline->now;
    if (size)
        memcpy(added->bytes, bytes, size);
    *(timeline->first ? &timeline->last->next : &timeline->first) = added;
    timeline->last = added;
    return added;
}

static void await_up_to(run_timeline *timeline, uint32_t newest)
{
    own_message **end = &timeline->own_messages;
    while (*end && timeline->newest_issued < newest)
        end = &(*end)->next;
    while (timeline->newest_issued < newest) {
        own_message *added = trace_allocate(timeline->subject->game->trace, sizeof *added);
        if (!added)
            return;
        timeline->newest_issued = newest - timeline->newest_issued > MOST_AWAITED
                                      ? newest - MOST_AWAITED + 1
                                      : timeline->newest_issued + 1;
        added->message.number = timeline->newest_issued;
        added->earliest = timeline->row_time;
        added->latest = timeline->now;
        *end = added;
        end = &added->next;
    }
}

void timeline_add_row(run_timeline *timeline, uint32_t own_entry)
{
    await_up_to(timeline, own_entry);
    timeline->row_time = timeline->now;
}

static void take_timestamp(run_timeline *timeline, own_message *own)
{
    wire_reader reader = wire_reader_of(own->message.payload);
    ghost_time time = trace_unwrap(timeline->subject, wire_read_u32(&reader, "timestamp"));
    if (!wire_ok(&reader))
        return;
    span possible = {max_of(own->earliest, timeline->subject->joined_at), own->latest};
    if (span_has(possible, time))
        own->latest = time;
    else
        listener_of(timeline->subject)->mistimed(&own->message, time, possible);
    own->earliest = own->latest;
}

void timeline_add_own_message(run_timeline *timeline, const trace_message *message)
{
    await_up_to(timeline, message->number);
    own_message *own = timeline->own_messages;
    while (own && own->message.number != message->number)
        own = own->next;
    if (!own || own->is_seen || message->payload.size > sizeof own->bytes)
        return;
    own->is_seen = true;
    own->message = *message;
    own->message.payload.data = own->bytes;
    if (message->payload.size)
        memcpy(own->bytes, message->payload.data, message->payload.size);
    if (message->channel != WIRE_CHANNEL_GHOST) {
        own->earliest = own->latest = TRACE_LONG_AGO;
        return;
    }
    take_timestamp(timeline, own);
    /* Its instant was taken without it. */
    own->is_seen = own->latest > timeline->taken_at;
    for (own_message *before = timeline->own_messages; before != own; before = before->next)
        before->latest = before->is_seen ? before->latest : min_of(before->latest, own->latest);
}

static bool any_is_seen(const own_message *first)
{
    while (first && !first->is_seen)
        first = first->next;
    return first != NULL;
}

/* Sets `may_hide_message`; false if it is too soon to tell. */
static bool can_be_taken(const run_timeline *timeline, instant *taken)
{
    ghost_time patience = 2 * (ghost_time)timeline->subject->game->parameters.forward_deadline;
    if (timeline->row_time <= taken->time) {
        /* With any member to send to, a peer sends a datagram each second. */
        taken->may_hide_message = true;
        return timeline->now - taken->time > patience + 2 * SECOND;
    }
    for (const own_message *awaited = timeline->own_messages; awaited; awaited = awaited->next) {
        if (awaited->is_seen || awaited->earliest > taken->time)
            continue;
        /* The first messages may lie before every member's start, and then are never sent. */
        bool is_passed_over = !timeline->has_seen_any && any_is_seen(awaited);
        if (timeline->now - awaited->latest <= patience && !is_passed_over)
            return false;
        taken->may_hide_message = true;
    }
    return true;
}

bool timeline_take(run_timeline *timeline, instant *taken)
{
    if (!timeline->first)
        return false;
    *taken = (instant){.time = timeline->first->time};
    if (!can_be_taken(timeline, taken))
        return false;
    timeline_item **items_end = &taken->items;
    for (taken->items = timeline->first; *items_end && (*items_end)->time == taken->time;)
        items_end = &(*items_end)->next;
    timeline->first = *items_end;
    *items_end = NULL;
    own_message **own_end = &taken->own_messages;
    for (taken->own_messages = timeline->own_messages; *own_end && (*own_end)->latest <= taken->time;)
        own_end = &(*own_end)->next;
    timeline->own_messages = *own_end;
    *own_end = NULL;
    timeline->has_seen_any |= any_is_seen(taken->own_messages);
    timeline->taken_at = taken->time;
    return true;
}

const ghost_event *instant_match(const instant *at, ghost_event_kind kind, ghost_peer_id peer)
{
    for (timeline_item *told = at->items; told; told = told->next) {
        if (told->kind == ITEM_EVENT && !told->is_matched && told->event.kind == kind &&
            (told->event.peer == peer || kind == GHOST_EVENT_ADVANCED || kind == GHOST_EVENT_OPENED)) {
            told->is_matched = true;
            return &told->event;
        }
    }
    return NULL;
}

#include "ghost/journal.h"

#include "ghost/words.h"

#include <string.h>

enum {
    MOST_AWAITED = 256 /* of a longer run of unseen messages, the older ones stand as one */
};

void journal_init(journal *log, trace_peer *subject)
{
    *log = (journal){.subject = subject, .row_time = TRACE_LONG_AGO, .judged_at = TRACE_LONG_AGO};
}

void instant_release(trace *traffic, instant *taken)
{
    for (entry *next; taken->entries; taken->entries = next) {
        next = taken->entries->next;
        trace_release(traffic, taken->entries);
    }
    for (issue *next; taken->issues; taken->issues = next) {
        next = taken->issues->next;
        trace_release(traffic, taken->issues);
    }
}

void journal_release(journal *log)
{
    instant_release(log->subject->game->trace, &(instant){.entries = log->first, .issues = log->issues});
}

entry *journal_add(journal *log, entry_kind kind, const void *bytes, size_t size)
{
    entry *added = trace_allocate(log->subject->game->trace, sizeof *added + size);
    if (!added)
        return NULL;
    added->kind = kind;
    added->time = added->earliest = log->now;
    if (size)
        memcpy(added->bytes, bytes, size);
    *(log->first ? &log->last->next : &log->first) = added;
    log->last = added;
    return added;
}

static void await_up_to(journal *log, uint32_t newest)
{
    issue **end = &log->issues;
    while (*end && log->newest_issued < newest)
        end = &(*end)->next;
    while (log->newest_issued < newest) {
        issue *added = trace_allocate(log->subject->game->trace, sizeof *added);
        if (!added)
            return;
        log->newest_issued =
            newest - log->newest_issued > MOST_AWAITED ? newest - MOST_AWAITED + 1 : log->newest_issued + 1;
        added->message.number = log->newest_issued;
        added->earliest = log->row_time;
        added->latest = log->now;
        *end = added;
        end = &added->next;
    }
}

void journal_add_row(journal *log, uint32_t own_entry)
{
    await_up_to(log, own_entry);
    log->row_time = log->now;
}

static void take_timestamp(journal *log, issue *seen)
{
    wire_reader reader = wire_reader_of(seen->message.payload);
    ghost_time time = trace_unwrap(log->subject, wire_read_u32(&reader, "timestamp"));
    if (!wire_ok(&reader))
        return;
    if (time < max_of(seen->earliest, log->subject->joined_at) || time > seen->latest)
        judge_violated(log->subject, REQ_STATE_1, 0,
                       "message %u has timestamp %s, and was issued between game times %s and %s",
                       seen->message.number, words_for_time(time).text,
                       words_for_time(max_of(seen->earliest, log->subject->joined_at)).text,
                       words_for_time(seen->latest).text);
    else
        seen->latest = time;
    seen->earliest = seen->latest;
}

void journal_add_issue(journal *log, const trace_message *message)
{
    await_up_to(log, message->number);
    issue *seen = log->issues;
    while (seen && seen->message.number != message->number)
        seen = seen->next;
    if (!seen || seen->is_seen || message->payload.size > sizeof seen->bytes)
        return;
    seen->is_seen = true;
    seen->message = *message;
    seen->message.payload.data = seen->bytes;
    if (message->payload.size)
        memcpy(seen->bytes, message->payload.data, message->payload.size);
    if (message->channel != WIRE_CHANNEL_GHOST) {
        seen->earliest = seen->latest = TRACE_LONG_AGO;
        return;
    }
    take_timestamp(log, seen);
    /* Its instant was judged without it. */
    seen->is_seen = seen->latest > log->judged_at;
    for (issue *before = log->issues; before != seen; before = before->next)
        before->latest = before->is_seen ? before->latest : min_of(before->latest, seen->latest);
}

static bool any_is_seen(const issue *first)
{
    while (first && !first->is_seen)
        first = first->next;
    return first != NULL;
}

/* False if it is too soon to tell. */
static bool find_blindness(const journal *log, instant *taken)
{
    ghost_time patience = 2 * (ghost_time)log->subject->game->parameters.forward_deadline;
    if (log->row_time <= taken->time) {
        /* With any member to send to, a peer sends a datagram each second. */
        taken->is_blind = true;
        return log->now - taken->time > patience + 2 * ONE_SECOND;
    }
    for (const issue *awaited = log->issues; awaited; awaited = awaited->next) {
        if (awaited->is_seen || awaited->earliest > taken->time)
            continue;
        /* The first messages may lie before every member's start, and then are never sent. */
        bool is_passed_over = !log->has_seen_any && any_is_seen(awaited);
        if (log->now - awaited->latest <= patience && !is_passed_over)
            return false;
        taken->is_blind = true;
    }
    return true;
}

bool journal_take(journal *log, instant *taken)
{
    if (!log->first)
        return false;
    *taken = (instant){.time = log->first->time};
    if (!find_blindness(log, taken))
        return false;
    entry **entries_end = &taken->entries;
    for (taken->entries = log->first; *entries_end && (*entries_end)->time == taken->time;)
        entries_end = &(*entries_end)->next;
    log->first = *entries_end;
    *entries_end = NULL;
    issue **issues_end = &taken->issues;
    for (taken->issues = log->issues; *issues_end && (*issues_end)->latest <= taken->time;)
        issues_end = &(*issues_end)->next;
    log->issues = *issues_end;
    *issues_end = NULL;
    log->has_seen_any |= any_is_seen(taken->issues);
    log->judged_at = taken->time;
    return true;
}

const ghost_event *instant_match(const instant *at, ghost_event_kind kind, ghost_peer_id peer)
{
    for (entry *told = at->entries; told; told = told->next) {
        if (told->kind == ENTRY_EVENT && !told->is_matched && told->event.kind == kind &&
            (told->event.peer == peer || kind == GHOST_EVENT_ADVANCED)) {
            told->is_matched = true;
            return &told->event;
        }
    }
    return NULL;
}

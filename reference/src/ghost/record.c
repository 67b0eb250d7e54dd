#include "ghost/record.h"

#include "common/memory.h"
#include "common/minmax.h"

enum {
    FIRST_CAPACITY = 8
};

static void forget_through(play_record *record, uint32_t frame)
{
    record->uncovered = (uint32_t)max_of(record->uncovered, frame);
}

static bool make_room(play_record *record, const ghost_allocator *allocator)
{
    if (record->span_count == RECORD_MAX_SPANS) {
        forget_through(record, record->spans[0].last);
        memmove(record->spans, record->spans + 1, --record->span_count * sizeof *record->spans);
    }
    if (record->span_count < record->span_capacity)
        return true;
    size_t capacity = record->span_capacity ? 2 * record->span_capacity : FIRST_CAPACITY;
    frame_span *spans =
        ghost_enlarge(allocator, record->spans, record->span_count * sizeof *spans, capacity * sizeof *spans);
    if (!spans)
        return false;
    record->spans = spans;
    record->span_capacity = capacity;
    return true;
}

static void add_span(play_record *record, const ghost_allocator *allocator, frame_span span)
{
    if (span.first > span.last || span.last <= record->uncovered)
        return;
    if (make_room(record, allocator))
        record->spans[record->span_count++] = span;
    else
        forget_through(record, span.last);
}

/* 0 if the peer is not in ACTIVE. */
static uint32_t active_from(const play_record *record, ghost_peer_id peer)
{
    for (size_t i = 0; i < record->active.count; i++)
        if (record->active.ids[i] == peer)
            return record->active_from[i];
    return 0;
}

/* A peer that leaves has played the frames that are advanced by now. One that comes plays from the next
 * opening, which may be this message. */
static void change_active(play_record *record, const ghost_allocator *allocator, const wire_set *active)
{
    uint32_t last = (uint32_t)min_of(record->advanced, record->played);
    for (size_t i = 0; i < record->active.count; i++)
        if (!ghost_wire_set_has(active, record->active.ids[i]))
            add_span(record, allocator, (frame_span){record->active.ids[i], record->active_from[i], last});
    uint32_t from[GHOST_MAX_MEMBERS];
    for (size_t i = 0; i < active->count; i++) {
        uint32_t known = active_from(record, active->ids[i]);
        from[i] = known ? known : record->played + 1;
    }
    record->active = *active;
    memcpy(record->active_from, from, active->count * sizeof *from);
}

void ghost_record_take(play_record *record, const ghost_allocator *allocator,
                       const wire_ghost_message *message)
{
    /* The word on a frame that has advanced is final, whatever is played in it later. */
    bool opening = message->play && message->frame > max_of(record->played, record->advanced);
    record->advanced = (uint32_t)max_of(record->advanced, message->advanced);
    if (!ghost_wire_sets_equal(&record->active, &message->active))
        change_active(record, allocator, &message->active);
    if (opening) {
        add_span(record, allocator, (frame_span){0, record->played + 1, message->frame - 1});
        record->played = message->frame;
    }
}

ghost_together ghost_record_word(const play_record *record, ghost_peer_id other, uint32_t frame)
{
    if (frame <= record->uncovered || (record->ended && frame > record->advanced))
        return GHOST_TOGETHER_UNKNOWN;
    if (frame > record->advanced)
        return GHOST_TOGETHER_PENDING;
    uint32_t from = active_from(record, other);
    bool active = from && from <= frame;
    bool skipped = frame > record->played;
    for (size_t i = 0; i < record->span_count; i++) {
        const frame_span *span = &record->spans[i];
        if (span->first <= frame && frame <= span->last) {
            active |= span->peer == other;
            skipped |= !span->peer;
        }
    }
    return active && !skipped ? GHOST_TOGETHER_YES : GHOST_TOGETHER_NO;
}

void ghost_record_release(play_record *record, const ghost_allocator *allocator)
{
    ghost_release(allocator, record->spans);
}

#include "ghost/scoreboard.h"

#include "common/memory.h"

enum {
    FIRST_CAPACITY = 8,
    MAX_ENDED_RECORDS = 256
};

play_record *ghost_scoreboard_begin(record_table *records, const ghost_allocator *allocator,
                                    ghost_peer_id owner, uint32_t uncovered)
{
    if (records->count == records->capacity) {
        size_t capacity = records->capacity ? 2 * records->capacity : FIRST_CAPACITY;
        play_record **others = (play_record **)ghost_enlarge(allocator, (void *)records->others,
                                                             records->count * sizeof(play_record *),
                                                             capacity * sizeof(play_record *));
        if (!others)
            return NULL;
        records->others = others;
        records->capacity = capacity;
    }
    play_record *record = ghost_allocate(allocator, sizeof *record);
    if (record) {
        *record = (play_record){.owner = owner, .uncovered = uncovered};
        records->others[records->count++] = record;
    }
    return record;
}

static void take_out(record_table *records, const play_record *record)
{
    size_t kept = 0;
    for (size_t i = 0; i < records->count; i++)
        if (records->others[i] != record)
            records->others[kept++] = records->others[i];
    records->count = kept;
}

static void discard(const ghost_allocator *allocator, play_record *record)
{
    ghost_record_release(record, allocator);
    ghost_release(allocator, record);
}

static void forget_first_ended(record_table *records, const ghost_allocator *allocator)
{
    size_t index = 0;
    while (!records->others[index]->ended)
        index++;
    play_record *record = records->others[index];
    take_out(records, record);
    discard(allocator, record);
    records->ended_count--;
}

void ghost_scoreboard_end(record_table *records, const ghost_allocator *allocator, play_record *record)
{
    if (!record)
        return;
    take_out(records, record);
    if (record->advanced <= record->uncovered) {
        discard(allocator, record);
        return;
    }
    record->ended = true;
    records->others[records->count++] = record;
    if (++records->ended_count > MAX_ENDED_RECORDS)
        forget_first_ended(records, allocator);
}

static ghost_together word_of(const record_table *records, ghost_peer_id owner, ghost_peer_id other,
                              uint32_t frame)
{
    if (owner == records->own.owner)
        return ghost_record_word(&records->own, other, frame);
    ghost_together word = GHOST_TOGETHER_UNKNOWN;
    for (size_t i = 0; i < records->count && word == GHOST_TOGETHER_UNKNOWN; i++)
        if (records->others[i]->owner == owner)
            word = ghost_record_word(records->others[i], other, frame);
    return word;
}

/* PIPELINE-15 */
ghost_together ghost_scoreboard_answer(const record_table *records, ghost_peer_id first, ghost_peer_id second,
                                       uint32_t frame)
{
    static const ghost_together order[] = {GHOST_TOGETHER_NO, GHOST_TOGETHER_PENDING, GHOST_TOGETHER_UNKNOWN};
    ghost_together words[] = {word_of(records, first, second, frame), word_of(records, second, first, frame)};
    for (size_t i = 0; i < sizeof order / sizeof *order; i++)
        if (words[0] == order[i] || words[1] == order[i])
            return order[i];
    return GHOST_TOGETHER_YES;
}

void ghost_scoreboard_release(record_table *records, const ghost_allocator *allocator)
{
    while (records->count)
        discard(allocator, records->others[--records->count]);
    ghost_release(allocator, (void *)records->others);
    ghost_record_release(&records->own, allocator);
}

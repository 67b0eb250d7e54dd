#include "trace/ghost/records.h"

enum {
    /* What PIPELINE-15 does not let a peer forget. */
    FRAMES_REMEMBERED = 1024,
    CHANGES_REMEMBERED = 1024,
    ENDED_REMEMBERED = 256
};

/* Frames that were skipped, or through which one peer was active. */
typedef struct stretch {
    struct stretch *earlier;
    ghost_peer_id peer; /* 0 for a skip */
    uint32_t first, last;
} stretch;

typedef struct play_record {
    struct play_record *earlier;
    span covers_above;
    uint32_t opened, advanced, changes;
    uint32_t timely_advanced; /* the highest ADVANCED of a message that was not racing */
    uint32_t ended_as;        /* 1 for the first to end; 0 until it does */
    wire_set active;
    stretch *stretches;
} play_record;

static play_record *begin_record(trace *traffic, play_records *records, ghost_peer_id peer, span covers_above)
{
    play_record *added = trace_allocate(traffic, sizeof *added);
    if (!added)
        return NULL;
    added->earlier = id_map_remove(&records->newest, peer);
    added->covers_above = covers_above;
    records->has_new = true;
    if (id_map_put(traffic, &records->newest, peer, added))
        return added;
    trace_release(traffic, added);
    return NULL;
}

static void add_stretch(trace *traffic, play_record *record, ghost_peer_id peer, uint32_t last)
{
    stretch *added = trace_allocate(traffic, sizeof *added);
    if (!added)
        return;
    *added = (stretch){record->stretches, peer, record->opened + 1, last};
    record->stretches = added;
}

static void take_active_set(trace *traffic, play_record *record, const wire_set *active)
{
    for (size_t i = 0; i < record->active.count; i++) {
        stretch *ended = ghost_wire_set_has(active, record->active.ids[i]) ? NULL : record->stretches;
        while (ended && ended->peer != record->active.ids[i])
            ended = ended->earlier;
        if (ended) {
            ended->last = (uint32_t)min_of(record->advanced, record->opened);
            record->changes++;
        }
    }
    for (size_t i = 0; i < active->count; i++)
        if (!ghost_wire_set_has(&record->active, active->ids[i]))
            add_stretch(traffic, record, active->ids[i], UINT32_MAX);
    record->active = *active;
}

void records_take(trace *traffic, play_records *records, const trace_peer *peer,
                  const wire_ghost_message *ghost, uint32_t opened, bool is_racing)
{
    play_record *record = id_map_get(&records->newest, peer->id);
    if (!record || record->ended_as)
        record =
            begin_record(traffic, records, peer->id,
                         peer->is_subject ? (span){0, 0} : (span){max_of(ghost->frame, opened), INT64_MAX});
    if (!record)
        return;
    uint32_t unplayed = record->advanced >= ghost->frame ? ghost->frame : ghost->frame - 1;
    record->advanced = (uint32_t)max_of(record->advanced, ghost->advanced);
    if (!is_racing)
        record->timely_advanced = (uint32_t)max_of(record->timely_advanced, ghost->advanced);
    if (!ghost_wire_sets_equal(&record->active, &ghost->active))
        take_active_set(traffic, record, &ghost->active);
    if (!ghost->play || ghost->frame <= record->opened)
        return;
    if (unplayed > record->opened) {
        add_stretch(traffic, record, 0, unplayed);
        record->changes++;
    }
    record->opened = ghost->frame;
}

void records_end(play_records *records, ghost_peer_id peer)
{
    play_record *record = id_map_get(&records->newest, peer);
    if (record && !record->ended_as)
        record->ended_as = ++records->ended;
}

void records_settle(play_records *records, uint32_t opened)
{
    play_record *record;
    for (uint32_t at = 0; records->has_new && (record = id_map_next(&records->newest, &at));)
        for (; record && record->covers_above.high == INT64_MAX; record = record->earlier)
            record->covers_above.high = max_of(record->covers_above.low, opened);
    records->has_new = false;
}

void records_release(trace *traffic, play_records *records)
{
    play_record *record;
    for (uint32_t at = 0; (record = id_map_next(&records->newest, &at));) {
        for (play_record *earlier; record; record = earlier) {
            for (stretch *next; record->stretches; record->stretches = next) {
                next = record->stretches->earlier;
                trace_release(traffic, record->stretches);
            }
            earlier = record->earlier;
            trace_release(traffic, record);
        }
    }
    id_map_clear(traffic, &records->newest, false);
}

static ghost_together word_in(const play_record *record, ghost_peer_id other, uint32_t frame)
{
    if (frame > record->advanced)
        return GHOST_TOGETHER_PENDING;
    bool was_active = false;
    for (const stretch *each = record->stretches; each; each = each->earlier) {
        bool has_frame = frame >= each->first && frame <= each->last;
        if (has_frame && !each->peer)
            return GHOST_TOGETHER_NO;
        was_active |= has_frame && each->peer == other;
    }
    return was_active && frame <= record->opened ? GHOST_TOGETHER_YES : GHOST_TOGETHER_NO;
}

static bool may_forget(const play_records *records, const play_record *record, uint32_t frame,
                       uint32_t opened)
{
    return (int64_t)frame + FRAMES_REMEMBERED < max_of(opened, record->timely_advanced) ||
           record->changes > CHANGES_REMEMBERED ||
           (record->ended_as && records->ended - record->ended_as >= ENDED_REMEMBERED);
}

unsigned records_words(const play_records *records, ghost_peer_id peer, ghost_peer_id other, uint32_t frame,
                       uint32_t opened)
{
    unsigned found = 0;
    bool is_kept = false;
    for (const play_record *record = id_map_get(&records->newest, peer); record; record = record->earlier) {
        if (frame <= record->covers_above.low || (record->ended_as && frame > record->advanced))
            continue;
        found |= WORD_BIT(word_in(record, other, frame));
        is_kept |= frame > record->covers_above.high && !may_forget(records, record, frame, opened);
    }
    return is_kept ? found : found | WORD_BIT(GHOST_TOGETHER_UNKNOWN);
}

unsigned answers_from(unsigned first, unsigned second)
{
    static const ghost_together strongest_first[] = {GHOST_TOGETHER_NO, GHOST_TOGETHER_PENDING,
                                                     GHOST_TOGETHER_UNKNOWN, GHOST_TOGETHER_YES};
    unsigned answers = 0;
    for (size_t i = 0; i < 4 && first && second; i++) {
        unsigned word = WORD_BIT(strongest_first[i]);
        answers |= (first | second) & word;
        first &= ~word;
        second &= ~word;
    }
    return answers;
}

/* What the subject's own rows, echoes and grounds prove of which messages it had, and when. */
#include "recording/model.h"

enum {
    MAX_HOLES = 200000,
    MAX_SPANS = 4000000,
    /* A mark that was sent this long before the subject began to ask is for an earlier start. */
    OLD_MARK = 2000000
};

static bool extend_spans(recorded_peer *origin, ghost_time time, int64_t entry)
{
    entry_span *last = origin->spans.count ? &origin->spans.items[origin->spans.count - 1] : NULL;
    /* A merged capture may show the datagrams of one instant in any order. */
    if (last && (last->entry == entry || (last->last == time && last->entry > entry))) {
        last->last = time;
        return true;
    }
    last = list_add(&origin->spans);
    if (last)
        *last = (entry_span){time, time, entry};
    return last != NULL;
}

static bool read_row(recording *game, ghost_time time, const wire_matrix *matrix, const wire_row *before,
                     size_t *span_count, error_line *error)
{
    const wire_row *row = &matrix->row;
    for (size_t i = 0; i < row->count; i++) {
        recorded_peer *origin = obtain_peer(game, row->peers[i], error);
        if (!origin)
            return false;
        size_t had = origin->spans.count;
        bool is_new = before->count && !had;
        if ((is_new && !extend_spans(origin, game->sent.items[0].sent, ENTRY_ABSENT)) ||
            !extend_spans(origin, time,
                          row->entries[i] == WIRE_NO_ENTRY ? ENTRY_ASKING : (int64_t)row->entries[i]))
            return error_set(error, "out of memory");
        *span_count += origin->spans.count - had;
        if (matrix->heard >> i & 1) {
            origin->heard_from = min_of(origin->heard_from, time);
            origin->heard_until = time;
        }
    }
    for (size_t i = 0; before->version != row->version && i < before->count; i++)
        if (ghost_wire_row_column(row, before->peers[i]) < 0 &&
            !extend_spans(find_peer(game, before->peers[i]), time, ENTRY_ABSENT))
            return error_set(error, "out of memory");
    return *span_count <= MAX_SPANS ||
           error_set(error, "its rows change more than %d times; choose a part with --from and --to",
                     MAX_SPANS);
}

bool evidence_read_rows(recording *game, error_line *error)
{
    wire_row before = {0};
    size_t span_count = 0;
    list_each(recorded_datagram, each, &game->sent) {
        wire_matrix matrix;
        if (!matrix_of(each, &matrix))
            continue;
        if (!read_row(game, each->sent, &matrix, &before, &span_count, error))
            return false;
        before = matrix.row;
    }
    return true;
}

static int by_number(const void *left, const void *right)
{
    const recorded_mark *a = left;
    const recorded_mark *b = right;
    if (a->number != b->number)
        return order_of(a->number, b->number);
    return a->copy->arrival != b->copy->arrival ? order_of(a->copy->arrival, b->copy->arrival)
                                                : order_of(a->copy->packet, b->copy->packet);
}

/* The highest mark in (above, span->entry] that can have arrived between the two spans, and the likeliest
 * copy. */
static const recorded_mark *find_mark(const recorded_peer *origin, int64_t above, const entry_span *before,
                                      const entry_span *span)
{
    const recorded_mark *best = NULL;
    for (size_t i = list_rank(&origin->marks, number, span->entry);
         i && origin->marks.items[i - 1].number > above; i--) {
        const recorded_mark *mark = &origin->marks.items[i - 1];
        recorded_datagram *copy = mark->copy;
        if (best && best->number != mark->number)
            break;
        if (copy->arrival < before->first - OLD_MARK)
            continue;
        if (copy->kind != ARRIVAL_ECHOED && before->entry == ENTRY_ASKING)
            copy->absent_until = max_of(copy->absent_until, before->last);
        bool fits = copy->kind == ARRIVAL_ECHOED
                        ? copy->arrival <= span->first && copy->arrival >= before->last
                        : copy->absent_until < span->first;
        if (fits && (!best || copy->arrival > copy->absent_until))
            best = mark;
    }
    return best;
}

/* The state of going through one origin's spans. */
typedef struct walk {
    recording *game;
    recorded_peer *origin;
    size_t known_count; /* holes are added after these messages, and sorted in at the end */
    ghost_time started;
    error_line *error;
} walk;

static recorded_message *find_known(const walk *state, int64_t number)
{
    recorded_peer known = {.messages = {state->origin->messages.items, state->known_count, 0}};
    return find_message(&known, number);
}

static bool add_mark(walk *state, ghost_time time, int64_t number, bool is_gap)
{
    supplement *added = list_add(&state->game->supplements);
    ghost_peer_id id = state->origin->id;
    if (added)
        *added = (supplement){time, SUPPLEMENT_MARK, is_gap, id, id, (uint32_t)number};
    return added || error_set(state->error, "out of memory");
}

static bool need(walk *state, int64_t number, ghost_time absent_until, ghost_time had_by)
{
    recorded_message *message = find_known(state, number);
    if (!message) {
        if (++state->game->holes > MAX_HOLES)
            return error_set(state->error, "the capture lacks more than %d of the messages that peer %u had",
                             MAX_HOLES, state->game->subject->id);
        message = list_add(&state->origin->messages);
        if (!message)
            return error_set(state->error, "out of memory");
        *message = (recorded_message){.number = number, .seen = had_by};
    }
    message->needed = true;
    message->absent_until = absent_until;
    message->had_by = had_by;
    message->started = state->started;
    return true;
}

/* Sets `floor` to the number above which the subject needs messages to come from one span to the next. */
static bool explain_step(walk *state, const entry_span *before, const entry_span *span, int64_t *floor)
{
    bool starts = before->entry < 0;
    const recorded_mark *mark = find_mark(state->origin, starts ? -1 : *floor, before, span);
    if (mark) {
        if (mark->copy->kind != ARRIVAL_ECHOED)
            timing_bring_forward(mark->copy, span->first, false);
        *floor = max_of(*floor, mark->number);
        state->started = starts ? mark->copy->arrival : state->started;
        return true;
    }
    if (!starts && span->entry - *floor <= state->game->parameters.queue_limit)
        return true;
    int64_t lowest = max_of(*floor, span->entry - GHOST_MAX_MEMBERS);
    for (*floor = span->entry; *floor > lowest && find_known(state, *floor);)
        --*floor;
    state->started = span->first;
    return add_mark(state, span->first, *floor, !starts);
}

static bool walk_spans(walk *state)
{
    const recording *game = state->game;
    recorded_peer *origin = state->origin;
    bool is_own = origin == game->subject;
    entry_span before = {LONG_AGO, LONG_AGO, ENTRY_ABSENT};
    int64_t reached = 0;
    list_each(entry_span, span, &origin->spans) {
        int64_t floor = reached;
        if (span == origin->spans.items && !game->has_join)
            floor = span->entry;
        else if (span->entry >= 0 && !is_own && !explain_step(state, &before, span, &floor))
            return false;
        for (int64_t number = floor + 1; number <= span->entry; number++)
            if (!need(state, number, before.last, span->first))
                return false;
        reached = max_of(reached, span->entry);
        before = *span;
    }
    sort_messages(origin);
    /* Those that it never showed. Anything else was there before the capture, or passed over by a mark. */
    for (size_t i = list_rank(&origin->messages, number, reached); i < origin->messages.count; i++) {
        origin->messages.items[i].absent_until = before.entry < 0 ? LONG_AGO : before.last;
        origin->messages.items[i].had_by = FAR_AHEAD;
    }
    return true;
}

/* PROFILE-1 and STATE-3: at `time`, this was the newest Ghost message that the subject had consumed. */
static void note_newest(const recorded_peer *origin, uint32_t number, ghost_time time)
{
    recorded_message *message = find_message(origin, number);
    if (!message)
        return;
    message->had_by = min_of(message->had_by, time);
    recorded_message *end = origin->messages.items + origin->messages.count;
    if (++message < end && message->channel == WIRE_CHANNEL_GHOST)
        message->absent_until = max_of(message->absent_until, time);
}

static void read_own_messages(const recording *game)
{
    list_each(recorded_message, own, &game->subject->messages) {
        wire_ghost_message ghost;
        if (!read_ghost(game->subject, own, &ghost))
            continue;
        ghost_time issued = unwrap(ghost.timestamp, own->seen);
        for (size_t i = 0; i < ghost.grounds_count; i++)
            note_newest(find_peer(game, ghost.grounds[i].peer), ghost.grounds[i].consumed, issued);
        for (const wire_echo *echo = ghost.echoes; echo < ghost.echoes + ghost.echo_count; echo++) {
            const recorded_peer *origin = find_peer(game, echo->peer);
            note_newest(origin, echo->number, issued);
            recorded_message *message = find_message(origin, echo->number);
            ghost_time consumed = issued - echo->held;
            if (message && message->needed && consumed >= message->absent_until &&
                consumed <= message->had_by) {
                message->timed = true;
                message->had_by = consumed;
                message->absent_until = consumed - 1;
            }
        }
    }
}

/* Messages are consumed in order, so each bound also holds for the neighbours on one side. */
static void spread_bounds(recorded_peer *origin)
{
    recorded_message *messages = origin->messages.items;
    for (size_t i = origin->messages.count; i > 1; i--)
        if (messages[i - 1].needed)
            messages[i - 2].had_by = min_of(messages[i - 2].had_by, messages[i - 1].had_by);
    for (size_t i = 0; i < origin->messages.count; i++) {
        if (i && messages[i].needed)
            messages[i].absent_until = max_of(messages[i].absent_until, messages[i - 1].absent_until);
        messages[i].absent_until = min_of(messages[i].absent_until, messages[i].had_by - 1);
    }
}

/* With nothing that the subject sent, it is taken to have had each message as soon as any later one came. */
static bool assume_spans(recording *game, recorded_peer *origin)
{
    ghost_time time = game->begin;
    if (origin->messages.count &&
        !extend_spans(origin, time, game->has_join ? ENTRY_ABSENT : origin->messages.items[0].number - 1))
        return false;
    list_each(recorded_message, each, &origin->messages) {
        time = max_of(time + 1, each->seen + game->parameters.forward_deadline);
        if (!extend_spans(origin, time, each->number))
            return false;
    }
    return true;
}

bool evidence_bound_messages(recording *game, error_line *error)
{
    list_each(peer_slot, slot, &game->peers) {
        recorded_peer *origin = slot->peer;
        list_sort(&origin->marks, by_number);
        list_each(recorded_message, each, &origin->messages)
            each->absent_until = each->had_by = each->started = LONG_AGO;
        if (!game->sent.count && is_other(game, origin) && !assume_spans(game, origin))
            return error_set(error, "out of memory");
        walk state = {game, origin, origin->messages.count, LONG_AGO, error};
        if (!walk_spans(&state))
            return false;
        list_each(recorded_message, each, &origin->messages)
            if (!game->sent.count)
                each->absent_until = LONG_AGO;
    }
    read_own_messages(game);
    list_each(peer_slot, slot, &game->peers)
        spread_bounds(slot->peer);
    return true;
}

#include "member.h"

#include "scoreboard.h"
#include "trace/ghost/listener.h"

#include <string.h>

enum {
    DEPTH = 256 /* twice as many moves: enough for one that is out of reach */
};

static trace *run_engine(const ghost_run *run)
{
    return run->subject->game->trace;
}

static bool make_room(ghost_run *run, run_member *other)
{
    if (other->states && other->count < other->capacity)
        return true;
    size_t capacity = other->capacity ? 2 * other->capacity : 4;
    knowledge *states = trace_allocate(run_engine(run), capacity * (sizeof(knowledge) + sizeof(unsigned)));
    if (!states)
        return false;
    unsigned *arisen = (unsigned *)(states + capacity);
    if (other->states) {
        memcpy(states, other->states, other->count * sizeof *states);
        memcpy(arisen, other->arisen, other->count * sizeof *arisen);
    }
    trace_release(run_engine(run), other->states);
    other->states = states;
    other->arisen = arisen;
    other->capacity = capacity;
    return true;
}

static void add_state(ghost_run *run, run_member *other, unsigned arisen)
{
    if (!make_room(run, other))
        return;
    other->arisen[other->count] = arisen;
    other->states[other->count++] = other->live;
    sets_share(other->live.evidence.sets);
}

static void drop_states(ghost_run *run, run_member *other)
{
    while (other->count)
        sets_release(run_engine(run), other->states[--other->count].evidence.sets);
}

static void empty_evidence(ghost_run *run, run_member *other)
{
    sets_release(run_engine(run), other->live.evidence.sets);
    other->live.evidence = (evidence){.moves_known = true};
    other->live.first_move = other->unechoed = 0;
    scoreboard_empty_evidence(run, other);
}

run_member *member_get(ghost_run *run, ghost_peer_id id)
{
    run_member *other = (run_member *)others_get(&run->members, run->subject, id);
    if (!other || other->states)
        return other;
    other->live =
        (knowledge){.is_known = true, .first_is_exact = true, .consumed_known = true, .echoable_known = true};
    other->live.evidence.moves_known = other->live.echoed_known = true;
    other->live.followed_since = TRACE_FAR_OFF;
    other->live.emptied_at = TRACE_LONG_AGO;
    other->uncertain = (span){TRACE_LONG_AGO, TRACE_LONG_AGO};
    other->dropped_us_at = other->stalled_at = TRACE_LONG_AGO;
    add_state(run, other, 0);
    return other->states ? other : NULL;
}

void member_remove(ghost_run *run, size_t index)
{
    run_member *other = member_at(run, index);
    drop_states(run, other);
    empty_evidence(run, other);
    trace_release(run_engine(run), other->states);
    history_release(&other->past);
    others_remove(&run->members, run->subject, index);
}

static void take_profile(run_member *other)
{
    other->live.profile = profile_bounds_of(&other->base.profile);
    other->live.aggrieved = other->base.aggrieved;
    other->live.echoed = other->base.profile.echoed;
}

void member_change(ghost_run *run, const timeline_item *change)
{
    run_member *other = member_get(run, change->change.other->id);
    if (!other)
        return;
    unsigned arisen = 0;
    knowledge *live = &other->live;
    empty_evidence(run, other);
    live->emptied_at = change->time;
    switch (change->change.kind) {
    case TRACE_CHANGE_ADMITTED:
        live->member = YES;
        live->profile.is_known = false;
        break;
    case TRACE_CHANGE_STARTED:
        other_start(&other->base, change->time);
        take_profile(other);
        live->followed_since = change->time;
        live->consumed_may_be_0 = true;
        break;
    case TRACE_CHANGE_GAP:
        arisen = REASON_BIT(GHOST_REASON_GAP);
        break;
    case TRACE_CHANGE_REMOVED:
        arisen = change->change.reason ? REASON_BIT(change->change.reason) & REMOVALS : REMOVALS;
        live->member = live->aggrieved = NO;
        live->followed_since = TRACE_FAR_OFF;
        other->is_heard = false;
        break;
    }
    add_state(run, other, arisen);
}

static void hear_frame(ghost_run *run, uint32_t frame, const timeline_item *delivery)
{
    ghost_time begins = (ghost_time)frame * run->game->frame_period;
    if (begins <= racing_limit(run->game, delivery->earliest))
        run->heard.low = max_of(run->heard.low, frame);
    if (begins <= racing_limit(run->game, delivery->time))
        run->heard.high = max_of(run->heard.high, frame);
}

/* The counter of the earliest move that a message gave, or 0. */
static uint32_t first_move_given(const ghost_history *past, const past_message *taken)
{
    uint32_t first = taken->after.last_move;
    while (history_move(past, first - 1) && history_move(past, first - 1)->number == taken->number)
        first--;
    return first;
}

static void consume_readable(ghost_run *run, const instant *at, run_member *other,
                             const timeline_item *delivery)
{
    const wire_ghost_message *ghost = &run->ghost;
    knowledge *live = &other->live;
    if (!other->past.messages && !history_init(&other->past, delivery->message.origin, DEPTH))
        return;
    const past_message *taken = history_consume(&other->past, &live->evidence, &delivery->message, ghost);
    if (taken->cheat) {
        live->banned = YES;
        live->cause = (ghost_ban_cause)taken->cheat;
        other->unechoed = 0;
        records_end(&run->records, other->base.id);
        return;
    }
    if (ghost->pipelined) {
        hear_frame(run, ghost->frame, delivery);
        scoreboard_take_message(run, at, other, ghost);
    }
    sets_release(run_engine(run), live->evidence.sets);
    live->evidence = taken->after;
    sets_share(live->evidence.sets);
    live->moves = &other->past;
    if (!live->first_move)
        live->first_move = first_move_given(&other->past, taken);
    live->echoable = taken->number;
    live->echoable_timestamp = ghost->timestamp;
    live->echoable_at = (span){delivery->earliest, delivery->time};
    live->extended |= taken->extended;
    other_consume(&other->base, run->subject, delivery->own_newest, &other->past, taken, live->echoable_at);
    take_profile(other);
    const wire_grounds *grounds = ghost_wire_grounds_for(ghost, run->subject->id);
    if (!grounds || grounds->type != WIRE_DROP)
        return;
    other->dropped_us_at = at->time;
    listener_of(run->subject)->dropped_by(run, at, other, grounds);
}

void member_consume(ghost_run *run, const instant *at, const timeline_item *delivery, bool is_on_time)
{
    const trace_message *message = &delivery->message;
    run_member *other = member_get(run, message->origin->id);
    if (!other)
        return;
    unsigned arisen = 0;
    other->is_heard = true;
    other->live.consumed = message->number;
    other->live.consumed_may_be_0 = false;
    if (other->live.banned == NO) {
        other->live.packet = message->packet;
        if (ghost_wire_read_game_message(message->payload, other->base.id, run->subject->game->is_pipelined,
                                         &run->ghost) == WIRE_OK) {
            consume_readable(run, at, other, delivery);
        } else {
            empty_evidence(run, other);
            other->live.emptied_at = delivery->time;
            if (run->subject->game->is_pipelined && !ghost_wire_message_is_pipelined(message->payload))
                other->live.not_pipelined = message->number;
            arisen = REASON_BIT(GHOST_REASON_UNREADABLE);
        }
    }
    add_state(run, other, arisen);
    if (is_on_time)
        other->on_time = other->count - 1;
}

const knowledge *member_states(run_member *other, ghost_time time, size_t *count)
{
    if (is_uncertain(other, time) || !other->count) {
        know_nothing(&other->unknown);
        *count = 1;
        return &other->unknown;
    }
    unsigned arisen = 0;
    for (size_t i = other->cursor; i < other->count; i++) {
        knowledge *state = &other->states[i];
        arisen |= i > other->cursor ? other->arisen[i] : 0;
        state->reasons = state->possible_reasons = other->reasons | arisen;
        state->removed = known(other->was_removed || arisen & REMOVALS);
        state->more_to_come = i < other->on_time;
        state->last_shared = (span){other->last_shared, other->last_shared};
        state->ban_told = other->ban_told;
    }
    *count = other->count - other->cursor;
    return &other->states[other->cursor];
}

void member_move_cursor(run_member *other, size_t by, const statement *said)
{
    for (; by && other->cursor + 1 < other->count; by--) {
        unsigned arisen = other->arisen[++other->cursor];
        other->reasons |= arisen;
        other->was_removed |= (arisen & REMOVALS) != 0;
    }
    if (!said)
        return;
    other->was_removed = false;
    if (!said->active || said->grounds.type == WIRE_RESPAWN || said->was_active == MAYBE)
        other->reasons = 0;
    if (said->has_echo)
        other->echoed = said->echo.number;
}

/* PROFILE-3: an echo names the newest message consumed, so it answers for all those of earlier instants. */
static void keep_echo_deadline(ghost_run *run, run_member *other, ghost_time time)
{
    uint32_t newest = other->live.banned == NO ? other->live.evidence.newest : 0;
    if (other->unechoed && other->echoed >= other->unechoed) {
        listener_of(run->subject)->echoed(run);
        other->unechoed = 0;
    }
    if (newest > other->echoed && !other->unechoed) {
        other->unechoed = newest;
        other->unechoed_since = time;
    }
    if (newest <= other->echoed)
        other->live.extended = false;
}

void member_end_instant(ghost_run *run, run_member *other, ghost_time time)
{
    for (size_t i = 0; i < other->count; i++)
        if (other->arisen[i] & REMOVALS)
            other->last_shared = 0;
    member_move_cursor(other, other->count, NULL);
    keep_echo_deadline(run, other, time);
    drop_states(run, other);
    other->cursor = other->cursor_at_move = other->on_time = 0;
    add_state(run, other, 0);
}

offered_peer member_as_offered(const ghost_run *run, const run_member *other, size_t first, uint32_t echoed,
                               ghost_time time)
{
    offered_peer found = {.id = other->base.id, .is_teammate = MAYBE};
    bool is_first = true;
    for (size_t i = first; i < other->count && !is_uncertain(other, time); i++) {
        const knowledge *state = &other->states[i];
        fact is_teammate = consents_to_bond(state, run->subject->id);
        if (echoed && state->echoable != echoed)
            continue;
        found.is_teammate = is_first ? is_teammate : agreed(found.is_teammate, is_teammate);
        found.sets_known = is_first || (found.sets_known && found.sets == state->evidence.sets);
        found.sets = state->evidence.sets;
        is_first = false;
    }
    return found;
}

#include "ghost/seat.h"

#include <string.h>

enum {
    DEPTH = 256 /* twice as many moves: enough for one that is out of reach */
};

static trace *engine_of(const seat *witness)
{
    return witness->subject->game->trace;
}

static bool make_room(seat *witness, member *other)
{
    if (other->states && other->count < other->capacity)
        return true;
    size_t capacity = other->capacity ? 2 * other->capacity : 4;
    sight *states = trace_allocate(engine_of(witness), capacity * (sizeof(sight) + sizeof(unsigned)));
    if (!states)
        return false;
    unsigned *arisen = (unsigned *)(states + capacity);
    if (other->states) {
        memcpy(states, other->states, other->count * sizeof *states);
        memcpy(arisen, other->arisen, other->count * sizeof *arisen);
    }
    trace_release(engine_of(witness), other->states);
    other->states = states;
    other->arisen = arisen;
    other->capacity = capacity;
    return true;
}

static void add_state(seat *witness, member *other, unsigned arisen)
{
    if (!make_room(witness, other))
        return;
    other->arisen[other->count] = arisen;
    other->states[other->count++] = other->live;
    sets_share(other->live.evidence.sets);
}

static void drop_states(seat *witness, member *other)
{
    while (other->count)
        sets_release(engine_of(witness), other->states[--other->count].evidence.sets);
}

static void empty_evidence(seat *witness, member *other)
{
    sets_release(engine_of(witness), other->live.evidence.sets);
    other->live.evidence = (evidence){.moves_known = true};
    other->live.first_move = other->unechoed = 0;
}

member *member_get(seat *witness, ghost_peer_id id)
{
    member *other = (member *)pairs_get(&witness->members, witness->subject, id);
    if (!other || other->states)
        return other;
    other->live =
        (sight){.is_known = true, .first_is_exact = true, .consumed_known = true, .echoable_known = true};
    other->live.evidence.moves_known = other->live.echoed_known = true;
    other->live.followed_since = TRACE_FAR_OFF;
    other->blurred = (span){TRACE_LONG_AGO, TRACE_LONG_AGO};
    other->dropped_us_at = other->stalled_at = TRACE_LONG_AGO;
    add_state(witness, other, 0);
    return other->states ? other : NULL;
}

void member_release(seat *witness, member *other)
{
    drop_states(witness, other);
    empty_evidence(witness, other);
    trace_release(engine_of(witness), other->states);
    history_release(&other->past);
}

static void take_knowledge(member *other)
{
    const knowledge *has = &other->pair.has;
    other->live.profile = knowledge_profile(has);
    other->live.aggrieved = has->aggrieved;
    other->live.echoed = has->echoed;
}

void member_change(seat *witness, const entry *change)
{
    member *other = member_get(witness, change->change.other->id);
    if (!other)
        return;
    unsigned arisen = 0;
    sight *live = &other->live;
    empty_evidence(witness, other);
    switch (change->change.kind) {
    case TRACE_CHANGE_ADMITTED:
        live->member = YES;
        live->profile.is_known = false;
        break;
    case TRACE_CHANGE_STARTED:
        knowledge_start(&other->pair.has, change->time);
        take_knowledge(other);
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
    add_state(witness, other, arisen);
}

/* BOOT-7. Whether the subject had moved is judged at the end of the instant. */
static void judge_told_of_drop(seat *witness, const instant *at, member *other, const wire_grounds *drop)
{
    const ghost_event *told = instant_match(at, GHOST_EVENT_DROPPED_BY, other->pair.id);
    uint32_t reason = drop->reason <= GHOST_REASON_UNREADABLE ? drop->reason : GHOST_REASON_UNKNOWN;
    other->dropped_us_at = at->time;
    if (!told && !is_blurred(other, at->time))
        judge_violated(witness->subject, REQ_BOOT_7, other->live.packet,
                       "peer %u dropped it at frame %u for %s, and the application was not told at once",
                       other->pair.id, drop->frame, ghost_reason_name(reason));
    if (told)
        REQUIRE(witness->subject, REQ_BOOT_7,
                known(told->reason == reason && told->frame == drop->frame &&
                      told->last_shared == drop->last_shared),
                other->live.packet,
                "peer %u dropped it for %s at frame %u, last shared %u; the application was told %s at frame "
                "%u, last shared %u",
                other->pair.id, ghost_reason_name(reason), drop->frame, drop->last_shared,
                ghost_reason_name(told->reason), told->frame, told->last_shared);
}

static void consume_readable(seat *witness, const instant *at, member *other, const entry *delivery)
{
    const wire_ghost_message *ghost = &witness->ghost;
    sight *live = &other->live;
    if (!other->past.records && !history_init(&other->past, delivery->message.origin, DEPTH))
        return;
    const record *taken = history_consume(&other->past, &live->evidence, &delivery->message, ghost);
    if (taken->cheat) {
        live->banned = YES;
        live->cause = (ghost_ban_cause)taken->cheat;
        other->unechoed = 0;
        return;
    }
    sets_release(engine_of(witness), live->evidence.sets);
    live->evidence = taken->after;
    sets_share(live->evidence.sets);
    live->moves = &other->past;
    if (!live->first_move)
        live->first_move = taken->after.last_move;
    live->echoable = taken->number;
    live->echoable_timestamp = ghost->timestamp;
    live->echoable_at = (span){delivery->earliest, delivery->time};
    live->extended |= taken->extended;
    knowledge_consume(&other->pair.has, witness->subject, delivery->own_newest, &other->past, taken,
                      live->echoable_at);
    take_knowledge(other);
    const wire_grounds *grounds = ghost_wire_grounds_for(ghost, witness->subject->id);
    if (grounds && grounds->type == WIRE_DROP)
        judge_told_of_drop(witness, at, other, grounds);
}

void member_consume(seat *witness, const instant *at, const entry *delivery, bool is_on_time)
{
    const trace_message *message = &delivery->message;
    member *other = member_get(witness, message->origin->id);
    if (!other)
        return;
    unsigned arisen = 0;
    other->is_heard = true;
    other->live.consumed = message->number;
    other->live.consumed_may_be_0 = false;
    if (other->live.banned == NO) {
        other->live.packet = message->packet;
        if (ghost_wire_read_ghost_message(message->payload, other->pair.id, &witness->ghost) == WIRE_OK) {
            consume_readable(witness, at, other, delivery);
        } else {
            empty_evidence(witness, other);
            arisen = REASON_BIT(GHOST_REASON_UNREADABLE);
        }
    }
    add_state(witness, other, arisen);
    if (is_on_time)
        other->on_time = other->count - 1;
}

sight *member_sights(member *other, ghost_time time, size_t *count)
{
    if (is_blurred(other, time) || !other->count) {
        sight_unknown(&other->unknown);
        *count = 1;
        return &other->unknown;
    }
    unsigned arisen = 0;
    for (size_t i = other->cursor; i < other->count; i++) {
        sight *state = &other->states[i];
        arisen |= i > other->cursor ? other->arisen[i] : 0;
        state->breaks = state->possible_breaks = other->breaks | arisen;
        state->removed = known(other->was_removed || arisen & REMOVALS);
        state->more_to_come = i < other->on_time;
        state->last_shared = (span){other->last_shared, other->last_shared};
        state->ban_told = other->ban_told;
    }
    *count = other->count - other->cursor;
    return &other->states[other->cursor];
}

void member_move_cursor(member *other, size_t by, const claim *said)
{
    for (; by && other->cursor + 1 < other->count; by--) {
        unsigned arisen = other->arisen[++other->cursor];
        other->breaks |= arisen;
        other->was_removed |= (arisen & REMOVALS) != 0;
    }
    if (!said)
        return;
    other->was_removed = false;
    if (!said->active || said->grounds.type == WIRE_RESPAWN || said->was_active == MAYBE)
        other->breaks = 0;
    if (said->has_echo)
        other->echoed = said->echo.number;
}

/* PROFILE-3: an echo names the newest message consumed, so it answers for all those of earlier instants. */
static void keep_echo_deadline(seat *witness, member *other, ghost_time time)
{
    uint32_t newest = other->live.banned == NO ? other->live.evidence.newest : 0;
    if (other->unechoed && other->echoed >= other->unechoed) {
        judge_held(witness->subject, REQ_PROFILE_3);
        other->unechoed = 0;
    }
    if (newest > other->echoed && !other->unechoed) {
        other->unechoed = newest;
        other->unechoed_since = time;
    }
    if (newest <= other->echoed)
        other->live.extended = false;
}

void member_end_instant(seat *witness, member *other, ghost_time time)
{
    for (size_t i = 0; i < other->count; i++)
        if (other->arisen[i] & REMOVALS)
            other->last_shared = 0;
    member_move_cursor(other, other->count, NULL);
    keep_echo_deadline(witness, other, time);
    drop_states(witness, other);
    other->cursor = other->cursor_at_move = other->on_time = 0;
    add_state(witness, other, 0);
}

mate member_as_mate(const seat *witness, const member *other, size_t first, uint32_t echoed, ghost_time time)
{
    mate found = {.id = other->pair.id, .is_teammate = MAYBE};
    bool is_first = true;
    for (size_t i = first; i < other->count && !is_blurred(other, time); i++) {
        const sight *state = &other->states[i];
        fact is_teammate = all_of(state->member, opposite(state->banned),
                                  known(sets_offer(state->evidence.sets, witness->subject->id)));
        if (echoed && state->echoable != echoed)
            continue;
        found.is_teammate = is_first ? is_teammate : agreed(found.is_teammate, is_teammate);
        found.sets_known = is_first || (found.sets_known && found.sets == state->evidence.sets);
        found.sets = state->evidence.sets;
        is_first = false;
    }
    return found;
}

#include "ghost/course.h"

#include <string.h>

static size_t place_of(const pair_table *table, ghost_peer_id id)
{
    size_t low = 0;
    for (size_t high = table->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (table->items[middle]->id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

pair *pairs_find(const pair_table *table, ghost_peer_id id)
{
    size_t place = place_of(table, id);
    return place < table->count && table->items[place]->id == id ? table->items[place] : NULL;
}

pair *pairs_get(pair_table *table, const trace_peer *owner, ghost_peer_id id)
{
    size_t place = place_of(table, id);
    if (place < table->count && table->items[place]->id == id)
        return table->items[place];
    pair *added = table->count < MOST_PAIRS ? trace_allocate(owner->game->trace, table->size_of_each) : NULL;
    if (!added)
        return NULL;
    added->id = id;
    added->dropped_at = added->grounds_at = added->withdrawn_at = TRACE_LONG_AGO;
    knowledge_init(&added->has, owner);
    for (size_t i = table->count++; i > place; i--)
        table->items[i] = table->items[i - 1];
    table->items[place] = added;
    return added;
}

void pairs_remove(pair_table *table, const trace_peer *owner, size_t index)
{
    knowledge_release(&table->items[index]->has, owner);
    trace_release(owner->game->trace, table->items[index]);
    for (table->count--; index < table->count; index++)
        table->items[index] = table->items[index + 1];
}

static void copy_set(wire_set *to, const wire_set *from)
{
    to->count = from->count;
    if (from->count)
        memcpy(to->ids, from->ids, from->count * sizeof from->ids[0]);
}

static void own_sets_take(own_sets *sets, const wire_ghost_message *ghost)
{
    copy_set(&sets->active, &ghost->active);
    copy_set(&sets->team, &ghost->team);
    copy_set(&sets->booted, &ghost->booted);
    copy_set(&sets->aggrieved, &ghost->aggrieved);
    copy_set(&sets->banned, &ghost->banned);
}

void course_init(course *run, trace_peer *peer, const history *past)
{
    *run = (course){.peer = peer, .past = past};
    run->playing.opened_at = run->before.opened_at = TRACE_LONG_AGO;
    run->time = run->moved_at = run->moved_before_at = TRACE_LONG_AGO;
}

void course_begin(course *run, ghost_time time)
{
    run->linked = true;
    run->linked_since = time;
}

void course_reach(course *run, uint32_t number)
{
    if (number != run->number + 1)
        run->linked = false;
    else if (number == 1)
        course_begin(run, TRACE_LONG_AGO);
    run->number = number;
}

static const played_move *move_before(const history *past, const record *own, uint32_t frame)
{
    const played_move *found = NULL;
    bool is_newest = own && own->after.moves_known;
    uint32_t last = is_newest && own->after.last_move ? own->after.last_move : past->newest_counter;
    if (past->tainted || !last)
        return NULL;
    fact exists = history_move_before(past, 1, last, frame, &found);
    if (exists == NO)
        return history_move(past, 1);
    /* Moves may be missing after the newest that is known. */
    return exists == YES && (is_newest || found->counter < last || found->frame + 1 == frame) ? found : NULL;
}

static stance stance_with(const course *run, uint32_t frame, const played_move *move)
{
    stance at = {.frame = frame, .opened_at = TRACE_LONG_AGO};
    if (frame == run->playing.frame)
        at = run->playing;
    else if (frame == run->before.frame)
        at = run->before;
    if (!at.has_position && (move || run->has_first_position)) {
        at.has_position = true;
        at.position = move ? move->position : run->first_position;
    }
    return at;
}

stance course_stance(const course *run, const record *own, uint32_t frame)
{
    return stance_with(run, frame, move_before(run->past, own, frame));
}

static bool announces(const wire_ghost_message *ghost)
{
    for (size_t i = 0; i < ghost->grounds_count; i++)
        if (belongs_to_opening(&ghost->grounds[i]) && ghost->grounds[i].frame > ghost->frame)
            return true;
    return false;
}

static void find_frame_before(const course *run, const played_move *last, moment *now)
{
    uint32_t frame = now->own.frame;
    now->before = (stance){.opened_at = TRACE_LONG_AGO};
    if (last && last->frame < frame)
        now->before = course_stance(run, history_record(run->past, now->number), last->frame);
    else if (run->linked && frame)
        now->before = frame == run->playing.frame ? run->before : run->playing;
    if (!frame || (run->linked && !run->playing.frame) || (last && last->frame >= frame))
        now->first = known(now->opens || !frame);
    else
        now->first = now->before.frame || !now->opens ? NO : MAYBE;
}

moment course_moment(const course *run, const trace_message *message, const wire_ghost_message *ghost,
                     ghost_time time)
{
    const played_move *last =
        move_before(run->past, history_record(run->past, message->number), ghost->frame);
    moment now = {
        .peer = run->peer,
        .game = &run->peer->game->parameters,
        .number = message->number,
        .packet = message->packet,
        .time = time,
        .time_before = run->linked ? run->time : TRACE_LONG_AGO,
        .linked_since = run->linked ? run->linked_since : time,
        .play = ghost->play,
        .linked = run->linked,
        .opens =
            (ghost->play == WIRE_MOVE || ghost->play == WIRE_COMMIT) && ghost->frame > run->playing.frame,
        .is_full = message->payload.size > FULL_MESSAGE,
        .announces = announces(ghost),
        .own = stance_with(run, ghost->frame, last),
        .survey = {.next_is_clear = YES, .freed_at = TRACE_LONG_AGO},
    };
    if (!trace_game_time(run->peer, time, &now.game_time))
        now.game_time = -1;
    if (now.opens) {
        now.own.opened_at = time;
        now.own.opening = message->number;
    }
    find_frame_before(run, last, &now);
    if (now.opens && now.before.frame == run->playing.frame)
        now.earlier = run->before;
    now.has_team = ghost->team.count || run->sets.team.count;
    bool same_offers = run->linked && (!now.has_team || ghost_wire_sets_equal(&ghost->team, &run->sets.team));
    now.offers_since = same_offers ? run->offers_since : time;
    return now;
}

enum {
    IN_ACTIVE = 1,
    IN_TEAM = 2,
    IN_BOOTED = 4,
    IN_AGGRIEVED = 8,
    IN_BANNED = 16
};

/* False if the table lacks one of the peers. */
static bool mark(const pair_table *pairs, const wire_set *set, uint8_t bit, uint8_t *marks)
{
    bool has_all = true;
    size_t place = 0;
    for (size_t i = 0; i < set->count; i++) {
        while (place < pairs->count && pairs->items[place]->id < set->ids[i])
            place++;
        if (place < pairs->count && pairs->items[place]->id == set->ids[i])
            marks[place] |= bit;
        else
            has_all = false;
    }
    return has_all;
}

static bool mark_sets(const pair_table *pairs, const wire_set *const sets[5], uint8_t *marks)
{
    bool has_all = true;
    memset(marks, 0, pairs->count);
    for (unsigned i = 0; i < 5; i++)
        if (sets[i]->count)
            has_all &= mark(pairs, sets[i], (uint8_t)(IN_ACTIVE << i), marks);
    return has_all;
}

/* A real peer may read its clock anew for each of the messages that one decision takes. */
static bool is_just_now(const moment *now, ghost_time time)
{
    return now->time - time <= (now->peer->is_subject ? 0 : TRACE_SLACK);
}

static void remember(const moment *now, claim *said)
{
    pair *other = said->pair;
    if (said->grounds.type == WIRE_RESPAWN)
        other->respawned_for = said->grounds.frame;
    if (said->grounds.type == WIRE_DROP)
        other->dropped_at = now->time;
    if (drops_for(said, GHOST_REASON_PROFILE))
        other->booted_for = said->grounds.frame;
    said->just_dropped = is_just_now(now, other->dropped_at) || other->booted_for == now->own.frame;
    if (said->grounds.type && (now->opens || said->grounds.type != WIRE_VIEW))
        other->grounds_at = now->time;
    said->withdraws = said->was_offered == YES && !said->offered;
    if (said->withdraws)
        other->withdrawn_at = now->time;
    if (!said->offered && is_just_now(now, other->withdrawn_at))
        said->was_offered = other->withdrawn_at == now->time ? YES : MAYBE;
    said->just_respawned =
        said->active && other->respawned_for && other->respawned_for >= now->own.frame + !now->opens;
    other->ban_shown |= said->banned;
}

void course_claims(const course *run, const moment *now, const wire_ghost_message *ghost, pair_table *pairs,
                   claim *claims)
{
    const own_sets *old = &run->sets;
    const wire_set *const sets[] = {&ghost->active, &ghost->team, &ghost->booted, &ghost->aggrieved,
                                    &ghost->banned};
    const wire_set *const old_sets[] = {&old->active, &old->team, &old->booted, &old->aggrieved,
                                        &old->banned};
    uint8_t is_in[MOST_PAIRS];
    uint8_t was_in[MOST_PAIRS];
    for (size_t i = 0; i < ghost->grounds_count; i++)
        pairs_get(pairs, run->peer, ghost->grounds[i].peer);
    for (size_t i = 0; run->peer->is_subject && i < ghost->echo_count; i++)
        pairs_get(pairs, run->peer, ghost->echoes[i].peer);
    if (!mark_sets(pairs, sets, is_in)) {
        for (size_t s = 0; s < 5; s++)
            for (size_t i = 0; i < sets[s]->count; i++)
                pairs_get(pairs, run->peer, sets[s]->ids[i]);
        mark_sets(pairs, sets, is_in);
    }
    mark_sets(pairs, old_sets, was_in);
    const wire_echo *echo = ghost->echoes;
    const wire_echo *echoes_end = echo + ghost->echo_count;
    for (size_t i = 0; i < pairs->count; i++) {
        claim *said = &claims[i];
        said->pair = pairs->items[i];
        said->active = is_in[i] & IN_ACTIVE;
        said->offered = is_in[i] & IN_TEAM;
        said->booted = is_in[i] & IN_BOOTED;
        said->aggrieved = is_in[i] & IN_AGGRIEVED;
        said->banned = is_in[i] & IN_BANNED;
        said->was_active = known_if(run->linked, was_in[i] & IN_ACTIVE);
        said->was_booted = known_if(run->linked, was_in[i] & IN_BOOTED);
        said->was_banned = known_if(run->linked, was_in[i] & IN_BANNED);
        /* An offer that came and went within a hole is taken not to have been made. */
        said->was_offered = known_if(run->linked || (run->packet && !((is_in[i] | was_in[i]) & IN_TEAM)),
                                     was_in[i] & IN_TEAM);
        said->ban_shown = said->pair->ban_shown;
        said->barred = said->refuser_named = NO;
        said->refuser = 0;
        said->unviewed_since = run->linked ? max_of(said->pair->grounds_at, run->linked_since) : now->time;
        while (echo < echoes_end && echo->peer < said->pair->id)
            echo++;
        said->has_echo = echo < echoes_end && echo->peer == said->pair->id;
        said->echo = said->has_echo ? *echo : (wire_echo){0};
        const wire_grounds *grounds =
            ghost->grounds_count ? ghost_wire_grounds_for(ghost, said->pair->id) : NULL;
        said->grounds = grounds ? *grounds : (wire_grounds){0};
        said->own = now->own;
        if (grounds && grounds->type != WIRE_VIEW && grounds->frame != now->own.frame)
            said->own = course_stance(run, history_record(run->past, now->number), grounds->frame);
        remember(now, said);
    }
}

void course_advance(course *run, const moment *now, const wire_ghost_message *ghost)
{
    if (!run->linked)
        run->linked_since = now->time;
    run->linked = true;
    run->time = now->time;
    run->packet = now->packet;
    run->offers_since = now->offers_since;
    own_sets_take(&run->sets, ghost);
    if (ghost->frame != run->playing.frame) {
        run->moved_before_at = now->before.frame == run->playing.frame ? run->moved_at : TRACE_LONG_AGO;
        run->moved_at = TRACE_LONG_AGO;
    }
    run->playing = now->own;
    run->before = now->before;
    if (ghost->play == WIRE_MOVE || ghost->play == WIRE_REVEAL) {
        run->moved_at = now->time;
        run->has_first_position = false;
    }
    if (now->opens || !now->linked)
        run->announced = 0;
    for (size_t i = 0; i < ghost->grounds_count; i++) {
        const wire_grounds *grounds = &ghost->grounds[i];
        if (!belongs_to_opening(grounds) || grounds->frame <= ghost->frame)
            continue;
        run->announced_respawn = grounds->type == WIRE_RESPAWN || (run->announced && run->announced_respawn);
        run->announced = grounds->frame;
        run->announced_at = now->time;
    }
}

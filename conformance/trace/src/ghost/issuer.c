#include "trace/ghost/issuer.h"

#include <string.h>

void issuer_init(issuer_state *issuer, trace_peer *peer, const ghost_history *past)
{
    *issuer = (issuer_state){
        .peer = peer, .past = past, .time = TRACE_LONG_AGO, .in_sequence_since = TRACE_LONG_AGO};
    frames_init(&issuer->frames);
}

void issuer_reach(issuer_state *issuer, uint32_t number)
{
    if (number != issuer->number + 1)
        issuer->in_sequence = false;
    else if (number == 1)
        issuer->in_sequence = true;
    issuer->number = number;
}

own_frame issuer_frame(const issuer_state *issuer, uint32_t number, uint32_t frame)
{
    return frames_find(&issuer->frames, frame, history_position_before(issuer->past, number, frame));
}

static bool announces(const wire_ghost_message *ghost)
{
    for (size_t i = 0; i < ghost->grounds_count; i++)
        if (belongs_to_opening(&ghost->grounds[i]) && ghost->grounds[i].frame > ghost->frame)
            return true;
    return false;
}

static void find_frame_before(const issuer_state *issuer, const played_move *last, issued_message *now)
{
    uint32_t frame = now->own.frame;
    now->before = (own_frame){.opened_at = TRACE_LONG_AGO};
    if (last && last->frame < frame)
        now->before = issuer_frame(issuer, now->number, last->frame);
    else if (issuer->in_sequence && frame)
        now->before = frame == newest_frame(&issuer->frames)->frame ? *previous_frame(&issuer->frames)
                                                                    : *newest_frame(&issuer->frames);
    if (!frame || (issuer->in_sequence && !newest_frame(&issuer->frames)->frame) ||
        (last && last->frame >= frame))
        now->first = known(now->opens || !frame);
    else
        now->first = now->before.frame || !now->opens ? NO : MAYBE;
}

issued_message issuer_describe(issuer_state *issuer, const trace_message *message,
                               const wire_ghost_message *ghost, ghost_time time)
{
    const played_move *last = history_position_before(issuer->past, message->number, ghost->frame);
    issued_message now = {
        .peer = issuer->peer,
        .game = &issuer->peer->game->parameters,
        .number = message->number,
        .packet = message->packet,
        .time = time,
        .time_before = issuer->in_sequence ? issuer->time : TRACE_LONG_AGO,
        .in_sequence_since = issuer->in_sequence ? issuer->in_sequence_since : time,
        .play = ghost->play,
        .in_sequence = issuer->in_sequence,
        .opens = play_can_open(ghost->play) && ghost->frame > newest_frame(&issuer->frames)->frame,
        .is_full = message->payload.size > FULL_MESSAGE,
        .announces = announces(ghost),
        .own = frames_find(&issuer->frames, ghost->frame, last),
        .salt_is_new = play_has_move(ghost->play) ? salts_add(&issuer->salts, ghost) : MAYBE,
        .combined = {.next_is_clear = YES, .freed_at = TRACE_LONG_AGO},
    };
    if (!trace_game_time(issuer->peer, time, &now.game_time))
        now.game_time = -1;
    if (now.opens) {
        now.own.opened_at = time;
        now.own.opening = message->number;
    }
    find_frame_before(issuer, last, &now);
    if (now.opens && now.before.frame == newest_frame(&issuer->frames)->frame)
        now.earlier = *previous_frame(&issuer->frames);
    now.has_team = ghost->team.count || issuer->sets.team.count;
    bool same_offers =
        issuer->in_sequence && (!now.has_team || ghost_wire_sets_equal(&ghost->team, &issuer->sets.team));
    now.offers_since = same_offers ? issuer->offers_since : time;
    return now;
}

/* The frame advanced between the peer's move in it and its next opening. */
static span possible_wait(const issuer_state *issuer, const issued_message *now)
{
    ghost_time exact = min_of(issuer->frames.last_wait, UINT32_MAX);
    if (issuer->peer->is_subject && exact >= 0)
        return (span){exact, exact};
    if (now->before.opened_at == TRACE_LONG_AGO)
        return (span){0, UINT32_MAX};
    ghost_time moved_at = now->before.frame == newest_frame(&issuer->frames)->frame
                              ? issuer->frames.moved_at[0]
                              : issuer->frames.moved_at[1];
    ghost_time next_at = now->own.opened_at == TRACE_LONG_AGO ? now->time : now->own.opened_at;
    return (span){min_of(max_of(moved_at - now->before.opened_at, 0), UINT32_MAX),
                  next_at - now->before.opened_at};
}

move_bounds issuer_move_bounds(const issuer_state *issuer, const issued_message *now, const wire_move *move)
{
    const past_message *before = history_message(issuer->past, now->number - 1);
    move_bounds bounds = {.wait = move->counter == 1 ? (span){0, 0} : possible_wait(issuer, now)};
    if (issuer->peer->is_subject)
        bounds.counter = issuer->frames.played + 1;
    else if (before && before->after.moves_known)
        bounds.counter = before->after.last_move + 1;
    return bounds;
}

static void copy_set(wire_set *to, const wire_set *from)
{
    to->count = from->count;
    if (from->count)
        memcpy(to->ids, from->ids, from->count * sizeof from->ids[0]);
}

void issuer_take(issuer_state *issuer, const issued_message *now, const wire_ghost_message *ghost)
{
    if (!issuer->in_sequence)
        issuer->in_sequence_since = now->time;
    issuer->in_sequence = true;
    issuer->overdue_at = 0;
    issuer->silence_told = false;
    issuer->time = now->time;
    issuer->packet = now->packet;
    issuer->offers_since = now->offers_since;
    copy_set(&issuer->sets.active, &ghost->active);
    copy_set(&issuer->sets.team, &ghost->team);
    copy_set(&issuer->sets.booted, &ghost->booted);
    copy_set(&issuer->sets.aggrieved, &ghost->aggrieved);
    copy_set(&issuer->sets.banned, &ghost->banned);
    frames_take(&issuer->frames, &now->own, &now->before, ghost->play, now->time);
    if (now->opens || !now->in_sequence)
        issuer->announced = 0;
    for (size_t i = 0; i < ghost->grounds_count; i++) {
        const wire_grounds *grounds = &ghost->grounds[i];
        if (!belongs_to_opening(grounds) || grounds->frame <= ghost->frame)
            continue;
        issuer->announced_respawn =
            grounds->type == WIRE_RESPAWN || (issuer->announced && issuer->announced_respawn);
        issuer->announced = grounds->frame;
        issuer->announced_at = now->time;
    }
}

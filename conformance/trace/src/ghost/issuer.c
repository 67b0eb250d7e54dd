#include "trace/ghost/issuer.h"

#include <string.h>

void issuer_init(issuer_state *issuer, trace_peer *peer, const ghost_history *past)
{
    *issuer = (issuer_state){
        .peer = peer, .past = past, .time = TRACE_LONG_AGO, .in_sequence_since = TRACE_LONG_AGO};
    frames_init(&issuer->frames);
}

bool issuer_keep_flight(issuer_state *issuer)
{
    if (!issuer->frames.flight)
        issuer->frames.flight = trace_allocate(issuer->peer->game->trace, sizeof(flight_log));
    return issuer->frames.flight;
}

void issuer_release(issuer_state *issuer)
{
    trace_release(issuer->peer->game->trace, issuer->frames.flight);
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
    if (issuer->peer->game->is_pipelined)
        return frames_find_flown(&issuer->frames, frame, issuer->past);
    return frames_find(&issuer->frames, frame, history_position_before(issuer->past, number, frame));
}

static bool announces(const wire_ghost_message *ghost)
{
    for (size_t i = 0; i < ghost->grounds_count; i++)
        if (announced_frame(ghost, &ghost->grounds[i]))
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

/* The move for the frame before the message's, or else the first. NULL if that is not known. */
static const played_move *last_move_before(const issuer_state *issuer, uint32_t number,
                                           const wire_ghost_message *ghost)
{
    if (!ghost->pipelined)
        return history_position_before(issuer->past, number, ghost->frame);
    uint32_t steps;
    const played_move *last = history_position_near(issuer->past, ghost->frame, &steps);
    return steps ? NULL : last;
}

static void describe_flight(issuer_state *issuer, const wire_ghost_message *ghost, issued_message *now)
{
    flight_log *flight = issuer->frames.flight;
    if (flight && !issuer->in_sequence)
        flight->whole_above = (uint32_t)max_of(flight->whole_above, ghost->frame - now->opens);
    now->advanced = ghost->advanced;
    if (ghost->reveal_count)
        now->revealed = issuer_frame(issuer, now->number, ghost->reveals[ghost->reveal_count - 1].frame);
    const flown_frame *passed = flown_up_to(flight, ghost->advanced);
    if (flight && passed && passed->own.frame > flight->stated)
        now->passed = issuer_frame(issuer, now->number, passed->own.frame);
    const flown_frame *oldest = flight ? flown_after(flight, flight->stated) : NULL;
    now->oldest = (own_frame){.frame = ghost->frame, .opened_at = TRACE_LONG_AGO};
    if (flight && flight->stated >= flight->whole_above)
        now->oldest = oldest ? oldest->own : (own_frame){.frame = UINT32_MAX};
}

issued_message issuer_describe(issuer_state *issuer, const trace_message *message,
                               const wire_ghost_message *ghost, ghost_time time)
{
    const played_move *last = last_move_before(issuer, message->number, ghost);
    issued_message now = {
        .peer = issuer->peer,
        .game = &issuer->peer->game->parameters,
        .issuer = issuer,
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
        .is_pipelined = ghost->pipelined,
        .own = ghost->pipelined ? frames_find_flown(&issuer->frames, ghost->frame, issuer->past)
                                : frames_find(&issuer->frames, ghost->frame, last),
        .salt_is_new = count_moves(ghost) ? salts_add(&issuer->salts, ghost) : MAYBE,
        .combined = {.next_is_clear = YES,
                     .freed_at = TRACE_LONG_AGO,
                     .answered_through = ghost->frame,
                     .answered_by = time},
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
    if (ghost->pipelined)
        describe_flight(issuer, ghost, &now);
    else if (ghost->play == WIRE_REVEAL)
        now.revealed = now.own;
    else if (now.opens)
        now.passed = now.before;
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

/* The frame advanced between the peer's move in it and the first message that says so. */
static void bound_pipelined_wait(const issuer_state *issuer, const issued_message *now, move_bounds *bounds)
{
    const frames_in_flight *frames = &issuer->frames;
    flight_log *flight = frames->flight;
    const flown_frame *passed = flown_up_to(flight, now->advanced);
    bounds->wait = (span){0, UINT32_MAX};
    /* A frame may advance with the very message that has its move. */
    if (!flight || (passed && passed->moved_at == TRACE_FAR_OFF) ||
        (now->opens && now->advanced == now->own.frame))
        return;
    if (!passed) {
        bounds->wait.high = flight->whole_above ? UINT32_MAX : 0;
        return;
    }
    ghost_time opened_at = passed->own.opened_at;
    if (opened_at == TRACE_LONG_AGO ||
        (passed->own.frame < flight->whole_above && passed->own.frame != now->advanced))
        return;
    bounds->of = &passed->own;
    /* A move that the capture lacks may have come sooner. */
    if (passed->own.frame > flight->whole_above)
        bounds->wait.low = min_of(passed->moved_at - opened_at, UINT32_MAX);
    bounds->wait.high = min_of(passed->advanced_at, now->time) - opened_at;
    if (issuer->peer->is_subject && frames->advanced == passed->own.frame && frames->last_wait >= 0)
        bounds->wait.low = bounds->wait.high = min_of(frames->last_wait, UINT32_MAX);
}

move_bounds issuer_move_bounds(const issuer_state *issuer, const issued_message *now,
                               const wire_ghost_message *ghost, size_t index)
{
    const past_message *before = history_message(issuer->past, now->number - 1);
    move_bounds bounds = {0};
    if (ghost->pipelined) {
        bound_pipelined_wait(issuer, now, &bounds);
    } else {
        bounds.wait = ghost->move.counter == 1 ? (span){0, 0} : possible_wait(issuer, now);
        bounds.of = &now->before;
    }
    if (issuer->peer->is_subject) {
        const frames_in_flight *frames = &issuer->frames;
        uint32_t earlier = count_flown_after(frames->flight, frames->advanced) -
                           count_flown_after(frames->flight, (uint32_t)max_of(move_at(ghost, index).frame - 1,
                                                                              frames->advanced));
        bounds.counter = frames->played + earlier + 1;
    } else if (before && before->after.moves_known) {
        bounds.counter = before->after.last_move + (uint32_t)index + 1;
    }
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
    if (issuer->frames.flight)
        flight_take(issuer->frames.flight, ghost, now->time);
    if (ghost->digest_frame)
        issuer->digest_frame = ghost->digest_frame;
    if (now->opens || !now->in_sequence)
        issuer->announced = 0;
    for (size_t i = 0; i < ghost->grounds_count; i++) {
        const wire_grounds *grounds = &ghost->grounds[i];
        if (!announced_frame(ghost, grounds))
            continue;
        issuer->announced_respawn =
            grounds->type == WIRE_RESPAWN || (issuer->announced && issuer->announced_respawn);
        if (grounds->type == WIRE_RESPAWN || !ghost->pipelined || !issuer->announced)
            issuer->announced = announced_frame(ghost, grounds);
        issuer->announced_at = now->time;
    }
}

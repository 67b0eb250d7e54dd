#include "decisions.h"

#include "trace/ghost/listener.h"
#include "trace/ghost/words.h"

#include <stdio.h>

typedef struct telling {
    trace_peer *peer;
    const ghost_history *past;
    const wire_ghost_message *ghost;
    history_finder *find;
    uint32_t number;
    ghost_time time;
    bool is_full;
} telling;

static ghost_decision decision(const telling *at, decision_kind kind, ghost_peer_id subject)
{
    return (ghost_decision){.kind = kind, .subject = subject, .time = at->time, .frame = at->ghost->frame};
}

PRINTF_LIKE(3, 4)
static void tell(trace_peer *peer, const ghost_decision *made, const char *format, ...)
{
    char story[TRACE_LINE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(story, sizeof story, format, arguments);
    va_end(arguments);
    listener_of(peer)->decided(peer, made, story);
}

/* The sphere that the grounds describe, as far as the moves have been seen. */
static words sphere_in(const telling *at, const wire_grounds *grounds)
{
    const ghost_history *other = at->find(at->peer, grounds->peer);
    const played_move *basis = NULL;
    if (other && !other->has_cheated && grounds->basis && grounds->basis < UINT32_MAX &&
        history_move_before(other, 1, other->newest_counter, grounds->basis + 1, &basis) != YES)
        basis = NULL;
    uint32_t steps = 0;
    const played_move *last = at->ghost->pipelined
                                  ? history_position_near(at->past, grounds->frame, &steps)
                                  : history_position_before(at->past, at->number, grounds->frame);
    if (!basis || basis->frame != grounds->basis || !last || !at->peer->game->has_parameters)
        return words_of("its sphere is from frame %u", grounds->basis);
    knowledge knows = {
        .is_known = true, .moves = other, .first_move = basis->counter, .first_is_exact = true};
    knows.evidence = (evidence){
        .newest = basis->number, .clock = basis->frame, .last_move = basis->counter, .moves_known = true};
    own_frame own = {
        .frame = grounds->frame, .has_position = true, .position = last->position, .hidden_steps = steps};
    peer_sphere sphere = sphere_for(&at->peer->game->parameters, &knows, &own);
    return words_of("%s, from its move for frame %u",
                    words_for_sphere(&at->peer->game->parameters, &sphere, grounds->frame).text,
                    basis->frame);
}

static words profile_in(const telling *at, const wire_grounds *grounds)
{
    profile_kind kind = profile_kind_of(at->peer, &(profile_bounds){0}, grounds, at->time);
    return words_for_profile(at->peer, &kind);
}

static words limit_in(bool is_known, const char *name, ghost_time limit)
{
    return is_known ? words_of("%s %s", name, words_for_time(limit).text) : words_of("%s", name);
}

static words deadline_of(const telling *at, const wire_grounds *drop)
{
    const trace_peer *peer = at->peer;
    if (drop->reason == GHOST_REASON_STALL)
        return words_of(
            "its move did not come within %s",
            limit_in(peer->game->has_parameters, "stall_limit", peer->game->parameters.stall_limit).text);
    words first = limit_in(peer->has_parameters, "max_wait", peer->ghost.max_wait);
    if (!at->ghost->pipelined)
        return words_of("its move did not come within %s", first.text);
    return words_of("it did not answer within %s, or move within %s", first.text,
                    limit_in(peer->has_parameters, "reveal_wait", peer->ghost.reveal_wait).text);
}

static words cause_of(const telling *at, const wire_grounds *drop)
{
    const trace_peer *peer = at->peer;
    switch (drop->reason) {
    case GHOST_REASON_PROFILE:
        return words_of("%s; %s", profile_in(at, drop).text, sphere_in(at, drop).text);
    case GHOST_REASON_WAIT:
    case GHOST_REASON_STALL:
        return words_of("%s; its newest was for frame %u; %s", deadline_of(at, drop).text, drop->basis,
                        profile_in(at, drop).text);
    case GHOST_REASON_BAN:
        return words_of("a message of it failed the test `%s`", ghost_ban_cause_name(drop->detail));
    case GHOST_REASON_REFUSAL:
        return words_of("teammate %u refuses it", drop->detail);
    case GHOST_REASON_LEAVE:
        return words_of("it left the game");
    case GHOST_REASON_TIMEOUT:
        return words_of("no news of it for %s", limit_in(peer->game->has_parameters, "member_timeout",
                                                         peer->game->parameters.member_timeout)
                                                    .text);
    case GHOST_REASON_CELL:
        return words_of("their cells are no longer neighbours");
    case GHOST_REASON_CLOCK:
        return words_of("its clock is racing or out of reach");
    case GHOST_REASON_GAP:
        return words_of("some of its messages were missed for good");
    case GHOST_REASON_UNREADABLE:
        return words_of("one of its messages was unreadable");
    default:
        return words_of("reason %u is not in the standard", drop->reason);
    }
}

static void tell_change(const telling *at, const wire_grounds *grounds)
{
    ghost_decision made =
        decision(at, grounds->type == WIRE_DROP ? DECISION_DROP : DECISION_RESPAWN, grounds->peer);
    made.frame = grounds->frame;
    made.reason = grounds->reason;
    if (grounds->type == WIRE_RESPAWN)
        tell(at->peer, &made, "peer %u respawns peer %u at frame %u: %s; %s", at->peer->id, grounds->peer,
             grounds->frame, profile_in(at, grounds).text, sphere_in(at, grounds).text);
    else
        tell(at->peer, &made, "peer %u drops peer %u at frame %u (%s): %s; last shared frame %u",
             at->peer->id, grounds->peer, grounds->frame, ghost_reason_name(grounds->reason),
             cause_of(at, grounds).text, grounds->last_shared);
}

static ghost_ban_cause cheat_of(const telling *at, ghost_peer_id banned)
{
    const wire_grounds *drop = ghost_wire_grounds_for(at->ghost, banned);
    if (drop && drop->type == WIRE_DROP && drop->reason == GHOST_REASON_BAN)
        return drop->detail <= GHOST_BAN_SPEED ? (ghost_ban_cause)drop->detail : GHOST_BAN_NONE;
    const ghost_history *other = at->find(at->peer, banned);
    return other ? other->first_cheat : GHOST_BAN_NONE;
}

static void tell_bans(const decisions_told *told, const telling *at)
{
    for (size_t i = 0; i < at->ghost->banned.count; i++) {
        ghost_decision made = decision(at, DECISION_BAN, at->ghost->banned.ids[i]);
        if (ghost_wire_set_has(&told->banned, made.subject))
            continue;
        made.reason = cheat_of(at, made.subject);
        tell(at->peer, &made, "peer %u %s peer %u: %s", at->peer->id, told->number ? "bans" : "has banned",
             made.subject,
             made.reason
                 ? words_of("a message of it failed the test `%s`", ghost_ban_cause_name(made.reason)).text
                 : "the cause is not in the capture");
    }
}

static bool refuses(const wire_set *booted, const wire_set *aggrieved, ghost_peer_id id)
{
    return ghost_wire_set_has(booted, id) || ghost_wire_set_has(aggrieved, id);
}

/* A refusal matters to teammates alone, so it is told only of a peer that has one. */
static void tell_refusals(decisions_told *told, const telling *at)
{
    const wire_ghost_message *ghost = at->ghost;
    const wire_set *sets[] = {&ghost->booted, &ghost->aggrieved};
    for (size_t i = told->refused.count; i--;) {
        ghost_decision made = decision(at, DECISION_UNREFUSE, told->refused.ids[i]);
        if (refuses(sets[0], sets[1], made.subject))
            continue;
        ghost_wire_set_remove(&told->refused, made.subject);
        tell(at->peer, &made, "peer %u no longer refuses peer %u", at->peer->id, made.subject);
    }
    for (size_t s = 0; s < 2 && ghost->team.count; s++) {
        for (size_t i = 0; i < sets[s]->count; i++) {
            ghost_decision made = decision(at, DECISION_REFUSE, sets[s]->ids[i]);
            if (!ghost_wire_set_has(&told->refused, made.subject) &&
                ghost_wire_set_add(&told->refused, made.subject))
                tell(at->peer, &made, "peer %u refuses peer %u, %s, so team %s must not play with it",
                     at->peer->id, made.subject, s ? "which dropped it in lockstep" : "which it has booted",
                     words_for_set(&ghost->team).text);
        }
    }
}

/* By the message of the other that this one echoes. */
static fact consents(const telling *at, ghost_peer_id id)
{
    const wire_echo *echo = ghost_wire_echo_for(at->ghost, id);
    const ghost_history *other = at->find(at->peer, id);
    const past_message *echoed = echo && other ? history_message(other, echo->number) : NULL;
    if (!ghost_wire_set_has(&at->ghost->team, id) || ghost_wire_set_has(&at->ghost->banned, id))
        return NO;
    if (!echo)
        return known_if(!at->is_full, false);
    return known_if(echoed, echoed && sets_offer(echoed->after.sets, at->peer->id));
}

static void tell_bonds(decisions_told *told, const telling *at)
{
    const wire_set *offers = &at->ghost->team;
    for (size_t i = told->teammates.count; i--;) {
        ghost_decision made = decision(at, DECISION_UNBOND, told->teammates.ids[i]);
        if (consents(at, made.subject) != NO)
            continue;
        ghost_wire_set_remove(&told->teammates, made.subject);
        tell(at->peer, &made, "peer %u is no longer a teammate of peer %u: %s", at->peer->id, made.subject,
             ghost_wire_set_has(offers, made.subject) ? "it has lost that peer's offer"
                                                      : "it has withdrawn its offer");
    }
    for (size_t i = 0; i < offers->count; i++) {
        ghost_decision made = decision(at, DECISION_BOND, offers->ids[i]);
        if (!ghost_wire_set_has(&told->teammates, made.subject) && consents(at, made.subject) == YES &&
            ghost_wire_set_add(&told->teammates, made.subject))
            tell(at->peer, &made, "peer %u takes peer %u as a teammate: both offer the bond", at->peer->id,
                 made.subject);
    }
}

static void tell_skips(const telling *at)
{
    for (size_t i = 0; i < count_moves(at->ghost); i++) {
        wire_reveal played = move_at(at->ghost, i);
        const played_move *last = history_move(at->past, played.move.counter - 1);
        if (!last || last->frame >= played.frame - 1)
            continue;
        ghost_decision made = decision(at, DECISION_SKIP, 0);
        made.frame = played.frame;
        tell(at->peer, &made, "peer %u catches up from frame %u to frame %u, and skips %u", at->peer->id,
             last->frame, played.frame, played.frame - last->frame - 1);
    }
}

void tell_divergence(trace_peer *peer, ghost_peer_id other, const wire_ghost_message *ghost)
{
    ghost_decision made = {DECISION_DIVERGED, other, trace_unwrap(peer, ghost->timestamp),
                           ghost->digest_frame, 0};
    tell(peer, &made,
         "the state of peer %u differs from that of peer %u: their digests first differ for frame %u",
         peer->id, other, ghost->digest_frame);
}

void tell_decisions(decisions_told *told, const ghost_history *past, const trace_message *message,
                    const wire_ghost_message *ghost, history_finder *find)
{
    telling at = {message->origin,
                  past,
                  ghost,
                  find,
                  message->number,
                  trace_unwrap(message->origin, ghost->timestamp),
                  message->payload.size > FULL_MESSAGE};
    tell_skips(&at);
    for (size_t i = 0; i < ghost->grounds_count; i++)
        if (ghost->grounds[i].type != WIRE_VIEW)
            tell_change(&at, &ghost->grounds[i]);
    if (message->number < told->number)
        return;
    tell_bans(told, &at);
    tell_bonds(told, &at);
    tell_refusals(told, &at);
    if (ghost->banned.count || told->banned.count)
        told->banned = ghost->banned;
    told->number = message->number;
}

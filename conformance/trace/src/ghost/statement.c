#include "trace/ghost/statement.h"

#include <string.h>

enum {
    IN_ACTIVE = 1,
    IN_TEAM = 2,
    IN_BOOTED = 4,
    IN_AGGRIEVED = 8,
    IN_BANNED = 16
};

/* False if the table lacks one of the peers. */
static bool mark(const other_peers *others, const wire_set *set, uint8_t bit, uint8_t *marks)
{
    bool has_all = true;
    size_t place = 0;
    for (size_t i = 0; i < set->count; i++) {
        while (place < others->count && others->items[place]->id < set->ids[i])
            place++;
        if (place < others->count && others->items[place]->id == set->ids[i])
            marks[place] |= bit;
        else
            has_all = false;
    }
    return has_all;
}

static bool mark_sets(const other_peers *others, const wire_set *const sets[5], uint8_t *marks)
{
    bool has_all = true;
    memset(marks, 0, others->count);
    for (unsigned i = 0; i < 5; i++)
        if (sets[i]->count)
            has_all &= mark(others, sets[i], (uint8_t)(IN_ACTIVE << i), marks);
    return has_all;
}

/* A real peer may read its clock anew for each of the messages that one decision takes. */
static bool is_just_now(const issued_message *now, ghost_time time)
{
    return now->time - time <= (now->peer->is_subject ? 0 : TRACE_SLACK);
}

static void follow_activity(const issued_message *now, statement *said)
{
    span *from = &said->about->active_from;
    if (said->grounds.type == WIRE_RESPAWN)
        *from = (span){said->grounds.frame, said->grounds.frame};
    else if (said->was_active != YES)
        *from = (span){0, (int64_t)now->own.frame + !now->opens};
    said->active_from = *from;
}

static void remember(const issued_message *now, statement *said)
{
    other_peer *other = said->about;
    if (said->grounds.type == WIRE_RESPAWN)
        other->respawned_for = said->grounds.frame;
    if (said->grounds.type == WIRE_DROP)
        other->dropped_at = now->time;
    if (drops_for(said, GHOST_REASON_PROFILE))
        other->booted_for = now->is_pipelined ? now->own.frame + !now->opens : said->grounds.frame;
    if (now->is_pipelined)
        follow_activity(now, said);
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

void find_statements(const issuer_state *issuer, const issued_message *now, const wire_ghost_message *ghost,
                     other_peers *others, statement *statements)
{
    const own_sets *old = &issuer->sets;
    const wire_set *const sets[] = {&ghost->active, &ghost->team, &ghost->booted, &ghost->aggrieved,
                                    &ghost->banned};
    const wire_set *const old_sets[] = {&old->active, &old->team, &old->booted, &old->aggrieved,
                                        &old->banned};
    uint8_t is_in[MOST_OTHERS];
    uint8_t was_in[MOST_OTHERS];
    for (size_t i = 0; i < ghost->grounds_count; i++)
        others_get(others, issuer->peer, ghost->grounds[i].peer);
    for (size_t i = 0; issuer->peer->is_subject && i < ghost->echo_count; i++)
        others_get(others, issuer->peer, ghost->echoes[i].peer);
    if (!mark_sets(others, sets, is_in)) {
        for (size_t s = 0; s < 5; s++)
            for (size_t i = 0; i < sets[s]->count; i++)
                others_get(others, issuer->peer, sets[s]->ids[i]);
        mark_sets(others, sets, is_in);
    }
    mark_sets(others, old_sets, was_in);
    const wire_echo *echo = ghost->echoes;
    const wire_echo *echoes_end = echo + ghost->echo_count;
    for (size_t i = 0; i < others->count; i++) {
        statement *said = &statements[i];
        said->about = others->items[i];
        said->active = is_in[i] & IN_ACTIVE;
        said->offered = is_in[i] & IN_TEAM;
        said->booted = is_in[i] & IN_BOOTED;
        said->aggrieved = is_in[i] & IN_AGGRIEVED;
        said->banned = is_in[i] & IN_BANNED;
        said->was_active = known_if(issuer->in_sequence, was_in[i] & IN_ACTIVE);
        said->was_booted = known_if(issuer->in_sequence, was_in[i] & IN_BOOTED);
        said->was_banned = known_if(issuer->in_sequence, was_in[i] & IN_BANNED);
        /* An offer that came and went within a hole is taken not to have been made. */
        said->was_offered =
            known_if(issuer->in_sequence || (issuer->packet && !((is_in[i] | was_in[i]) & IN_TEAM)),
                     was_in[i] & IN_TEAM);
        said->ban_shown = said->about->ban_shown;
        said->barred = said->refuser_named = NO;
        said->refuser = 0;
        said->active_from = (span){0, 0};
        said->unviewed_since =
            issuer->in_sequence ? max_of(said->about->grounds_at, issuer->in_sequence_since) : now->time;
        while (echo < echoes_end && echo->peer < said->about->id)
            echo++;
        said->has_echo = echo < echoes_end && echo->peer == said->about->id;
        said->echo = said->has_echo ? *echo : (wire_echo){0};
        const wire_grounds *grounds =
            ghost->grounds_count ? ghost_wire_grounds_for(ghost, said->about->id) : NULL;
        said->grounds = grounds ? *grounds : (wire_grounds){0};
        said->own = now->own;
        if (grounds && grounds->type != WIRE_VIEW && grounds->frame != now->own.frame)
            said->own = issuer_frame(issuer, now->number, grounds->frame);
        remember(now, said);
    }
}

void find_refusals(statement *said, const offered_peer *offered, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        fact refuses = both(offered[i].is_teammate,
                            known_if(offered[i].sets_known, sets_refuse(offered[i].sets, said->about->id)));
        if (offered[i].id == said->about->id)
            continue;
        said->barred = either(said->barred, refuses);
        if (refuses == YES)
            said->refuser = offered[i].id;
        if (said->grounds.detail == offered[i].id)
            said->refuser_named = refuses;
    }
}

bool reason_omits_numbers(uint8_t reason)
{
    static const unsigned reasons = REASON_BIT(GHOST_REASON_BAN) | REASON_BIT(GHOST_REASON_GAP) |
                                    REASON_BIT(GHOST_REASON_UNREADABLE) | REMOVALS;
    return reason <= GHOST_REASON_UNREADABLE && reasons & REASON_BIT(reason);
}

/* spec/ghost.md, "Booting". What the application is told, BOOT-7, shows only to a witness. */
#include "ghost/rules.h"

/* A capture seldom shows a wait while it lasts, but the next move says how long it was. */
void boot_judge_message(const moment *now, const wire_ghost_message *ghost)
{
    ghost_time opened_at = now->before.opened_at;
    ghost_time limit = now->peer->ghost.max_wait;
    if (now->peer->is_subject || ghost->move.wait <= limit || opened_at == TRACE_LONG_AGO)
        return;
    bool nobody_bound =
        now->game->mode == GHOST_MODE_GHOST && !now->has_team && now->offers_since <= opened_at;
    if (nobody_bound && trace_plainly_late(now->peer, opened_at + limit, opened_at + ghost->move.wait - 1))
        judge_violated(now->peer, REQ_BOOT_3, now->packet,
                       "waited %s > max_wait %s at frame %u, though no peer is bound",
                       words_for_time(ghost->move.wait).text, words_for_time(limit).text, now->before.frame);
}

static words circumstances(const trial *t)
{
    return words_of("%s; %s", words_for_profile(t->now->peer, &t->profile).text,
                    words_for_sphere(t->now->game, &t->view, t->said->own.frame).text);
}

static const char *why_not_bootable(const trial *t, fact fails)
{
    if (t->now->opens ? t->said->grounds.frame != t->now->own.frame
                      : t->said->grounds.frame <= t->now->own.frame)
        return "outside an opening";
    if (both(t->bound, t->was_bound) == YES)
        return "though it is bound";
    if (fails == NO)
        return "though that does not fail";
    if (t->view.in_boot_radius == NO)
        return "though it is outside the boot radius";
    if (t->view.hold == NO)
        return t->view.done == YES ? "though it is done with the frame" : "though it is no hold delay";
    return NULL;
}

static void judge_profile(trial *t)
{
    const claim *said = t->said;
    fact fails = either(t->profile.stale, t->profile.slow);
    fact delays = both(t->view.in_boot_radius, t->view.hold);
    if (drops_for(said, GHOST_REASON_PROFILE)) {
        const char *fault = why_not_bootable(t, fails);
        fact is_due = all_of(delays, fails, opposite(both(t->bound, t->was_bound)));
        EXPECT(t, REQ_BOOT_2, YES, fault ? NO : is_due, "%s; peer %u dropped for its profile %s",
               circumstances(t).text, t->other, fault);
        if (!fault)
            trial_note(t, REQ_BOOT_1, is_due);
    } else if (said->active && t->now->opens) {
        fact is_due = all_of(delays, fails, opposite(either(t->bound, t->was_bound)));
        EXPECT(t, REQ_BOOT_1, is_due, NO, "%s; peer %u still active", circumstances(t).text, t->other);
        if (is_due == NO && either(t->view.in_boot_radius, fails) == YES)
            trial_note(t, REQ_BOOT_2, YES);
    }
}

static words why_not_awaited(const trial *t)
{
    if (t->view.done == YES)
        return words_of("it was done with that frame");
    return words_of("its sphere did not meet: it was %s", words_for_distance(t->now->game, &t->view).text);
}

/* BOOT-3 and BOOT-4, or BOOT-5. */
static void judge_timeout(trial *t, bool is_stall)
{
    const moment *now = t->now;
    const stance *at = &t->said->own;
    requirement_id rule = is_stall ? REQ_BOOT_5 : REQ_BOOT_4;
    const char *reason = is_stall ? "stall" : "wait";
    ghost_time limit = is_stall ? now->game->stall_limit : now->peer->ghost.max_wait;
    fact right_kind = is_stall ? either(t->bound, t->was_bound) : opposite(both(t->bound, t->was_bound));
    EXPECT(t, rule, YES, right_kind, "peer %u dropped for %s at frame %u, though it is %s", t->other, reason,
           at->frame, is_stall ? "not bound" : "bound");
    if (is_stall && now->game->mode == GHOST_MODE_PLAIN_AS)
        EXPECT(t, rule, YES, NO, "peer %u dropped for stall at frame %u; plain AS has no stall limit",
               t->other, at->frame);
    EXPECT(t, rule, YES, has_waited(now, at, limit),
           "peer %u dropped for %s at frame %u after a wait of %s < %s %s", t->other, reason, at->frame,
           words_for_time(at->opened_at == TRACE_LONG_AGO ? 0 : now->time - at->opened_at).text,
           is_stall ? "stall_limit" : "max_wait", words_for_time(limit).text);
    EXPECT(t, rule, YES, is_awaited(&t->view), "peer %u dropped for %s at frame %u, though %s", t->other,
           reason, at->frame, why_not_awaited(t).text);
    if (t->seen->more_to_come)
        EXPECT(t, rule, YES, NO,
               "peer %u dropped for %s at frame %u, before its message that arrived at that same time was "
               "taken in",
               t->other, reason, at->frame);
    if (!is_stall && has_waited(now, at, limit) != NO)
        trial_note(
            t, REQ_BOOT_3,
            known_if(at->opened_at != TRACE_LONG_AGO && now->time - at->opened_at <= limit + TRACE_SLACK,
                     true));
}

static void judge_reason(trial *t)
{
    const wire_grounds *drop = &t->said->grounds;
    switch (drop->reason) {
    case GHOST_REASON_WAIT:
    case GHOST_REASON_STALL:
        judge_timeout(t, drop->reason == GHOST_REASON_STALL);
        break;
    case GHOST_REASON_LEAVE:
    case GHOST_REASON_TIMEOUT:
    case GHOST_REASON_CELL:
    case GHOST_REASON_GAP:
    case GHOST_REASON_UNREADABLE:
        EXPECT(t, REQ_BOOT_6, YES,
               t->seen->possible_breaks & REASON_BIT(drop->reason)
                   ? known_if(t->seen->breaks & REASON_BIT(drop->reason), true)
                   : NO,
               "peer %u dropped at frame %u with reason %s, which had not arisen", t->other, drop->frame,
               ghost_reason_name(drop->reason));
        break;
    default:
        if (drop->reason == GHOST_REASON_UNKNOWN || drop->reason > GHOST_REASON_UNREADABLE)
            EXPECT(t, REQ_BOOT_6, YES, NO,
                   "peer %u dropped at frame %u with reason %u, which is not in the standard", t->other,
                   drop->frame, drop->reason);
    }
}

static void judge_booted_set(trial *t)
{
    const claim *said = t->said;
    const moment *now = t->now;
    fact booted = known(said->booted);
    if (drops_for(said, GHOST_REASON_PROFILE) || drops_for(said, GHOST_REASON_WAIT) ||
        drops_for(said, GHOST_REASON_STALL)) {
        EXPECT(t, REQ_BOOT_8, YES, said->booted ? YES : t->seen->removed,
               "peer %u is dropped for %s at frame %u, and is not in BOOTED", t->other,
               ghost_reason_name(said->grounds.reason), said->grounds.frame);
    } else if (said->was_booted == NO || said->active) {
        EXPECT(t, REQ_BOOT_8,
               known(said->booted || said->was_booted == YES || said->grounds.type == WIRE_DROP),
               opposite(booted), "peer %u is in BOOTED of message %u, though it %s", t->other, now->number,
               said->active ? "is active" : "was not dropped for profile, wait or stall");
    } else if (said->booted && t->seen->removed == YES) {
        EXPECT(t, REQ_BOOT_8, said->was_booted, NO,
               "peer %u is still in BOOTED of message %u after its removal", t->other, now->number);
    } else if (said->booted) {
        EXPECT(t, REQ_BOOT_8, both(said->was_booted, known(now->opens)), opposite(respawn_is_fit(t)),
               "%s; peer %u is fit and still in BOOTED", circumstances(t).text, t->other);
    } else {
        /* The messages before an opening may already show its changes. */
        fact fit = now->opens ? respawn_is_fit(t) : known_if(!now->announces && !now->is_full, false);
        EXPECT(t, REQ_BOOT_8, said->was_booted, either(fit, t->seen->removed),
               "peer %u leaves BOOTED in message %u, though %s", t->other, now->number,
               now->opens ? words_of("it is not fit: %s", circumstances(t).text).text : "that is no opening");
    }
}

void boot_judge_claim(trial *t)
{
    judge_profile(t);
    if (t->said->grounds.type == WIRE_DROP)
        judge_reason(t);
    if (t->said->booted || t->said->was_booted == YES || t->said->grounds.type == WIRE_DROP)
        judge_booted_set(t);
}

bool boot_find_duty(const trial *t, duty *owed)
{
    const moment *now = t->now;
    const stance *at = &t->said->own;
    for (unsigned reason = GHOST_REASON_LEAVE; t->seen->breaks && reason <= GHOST_REASON_UNREADABLE;
         reason++) {
        if (t->seen->breaks & REASON_BIT(reason)) {
            owed->rule = REQ_BOOT_6;
            owed->undone = words_of("peer %u is still active, though it had to be dropped with reason %s",
                                    t->other, ghost_reason_name(reason));
            return true;
        }
    }
    if (is_awaited(&t->view) != YES || t->bound == MAYBE || now->game->mode == GHOST_MODE_PLAIN_AS)
        return false;
    bool is_stall = t->bound == YES;
    ghost_time limit = is_stall ? now->game->stall_limit : now->peer->ghost.max_wait;
    if (has_waited(now, at, limit) != YES)
        return false;
    owed->rule = is_stall ? REQ_BOOT_5 : REQ_BOOT_3;
    /* A bond that has just ended leaves a wait that is already over the limit. */
    if (is_stall || !t->said->offered)
        owed->since = max_of(at->opened_at + limit, t->said->pair->withdrawn_at);
    owed->undone = words_of("waited %s >= %s %s at frame %u; peer %u is awaited, %s, and still active",
                            words_for_time(now->time - at->opened_at).text,
                            is_stall ? "stall_limit" : "max_wait", words_for_time(limit).text, at->frame,
                            t->other, words_for_distance(now->game, &t->view).text);
    return true;
}

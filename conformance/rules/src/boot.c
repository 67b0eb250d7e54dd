/* spec/ghost.md, "Booting". */
#include "ghost/sections.h"

/* ---- BOOT-1 and BOOT-2: a drop for `profile` ---- */

static words circumstances_at(const statement_check *c, const peer_sphere *sphere, uint32_t frame)
{
    return words_of("%s; %s", words_for_profile(c->now->peer, &c->profile).text,
                    words_for_sphere(c->now->game, sphere, frame).text);
}

static words circumstances(const statement_check *c)
{
    return circumstances_at(c, &c->sphere, c->said->own.frame);
}

static const char *why_not_bootable(const statement_check *c, const peer_sphere *sphere, fact fails)
{
    if (!c->now->is_pipelined && (c->now->opens ? c->said->grounds.frame != c->now->own.frame
                                                : c->said->grounds.frame <= c->now->own.frame))
        return "outside an opening";
    if (both(c->bound, c->was_bound) == YES)
        return "though it is bound";
    if (fails == NO)
        return "though that does not fail";
    if (sphere->in_boot_radius == NO)
        return "though it is outside the boot radius";
    if (sphere->hold == NO)
        return sphere->done == YES ? "though it is done with the frame" : "though it is no hold delay";
    return NULL;
}

/* A pipelined DROP has the oldest frame, and the test is for the one that is being opened. */
static void judge_profile_drop(statement_check *c, fact fails)
{
    const issued_message *now = c->now;
    peer_sphere sphere = c->sphere;
    uint32_t frame = now->is_pipelined ? now->own.frame : c->said->own.frame;
    if (now->is_pipelined)
        sphere = now->opens ? sphere_for(now->game, c->knows, &now->own)
                            : (peer_sphere){.has_sphere = MAYBE, .in_boot_radius = MAYBE, .hold = MAYBE};
    const char *fault = why_not_bootable(c, &sphere, fails);
    if (fault) {
        EXPECT(c, REQ_BOOT_2, YES, NO, "%s; peer %u dropped for its profile %s",
               circumstances_at(c, &sphere, frame).text, c->other, fault);
        return;
    }
    fact is_due =
        all_of(both(sphere.in_boot_radius, sphere.hold), fails, opposite(both(c->bound, c->was_bound)));
    check_note(c, REQ_BOOT_2, is_due);
    check_note(c, REQ_BOOT_1, is_due);
}

static void judge_profile(statement_check *c)
{
    fact fails = either(c->profile.stale, c->profile.slow);
    if (drops_for(c->said, GHOST_REASON_PROFILE)) {
        judge_profile_drop(c, fails);
    } else if (c->said->active && c->now->opens) {
        fact delays = both(c->sphere.in_boot_radius, c->sphere.hold);
        fact is_due = all_of(delays, fails, opposite(either(c->bound, c->was_bound)));
        EXPECT(c, REQ_BOOT_1, is_due, NO, "%s; peer %u still active", circumstances(c).text, c->other);
        if (is_due == NO && either(c->sphere.in_boot_radius, fails) == YES)
            check_note(c, REQ_BOOT_2, YES);
    }
}

void boot_judge_no_opening(const issuer_state *issuer)
{
    judge_violated(issuer->peer, REQ_BOOT_2, issuer->packet,
                   "dropped a peer for its profile for frame %u, and did not open that frame at that time",
                   issuer->announced);
}

/* ---- BOOT-3, BOOT-4 and BOOT-5: a drop for `wait` or `stall` ---- */

/* A wait that no message showed while it lasted shows in the next move, unless that breaks STATE-4. */
void boot_judge_message(const issuer_state *issuer, const issued_message *now,
                        const wire_ghost_message *ghost)
{
    ghost_time limit = now->peer->ghost.max_wait;
    ghost_time wait = count_moves(ghost) ? move_at(ghost, 0).move.wait : 0;
    if (wait <= limit || now->game->mode != GHOST_MODE_GHOST || now->has_team)
        return;
    move_bounds possible = issuer_move_bounds(issuer, now, ghost, 0);
    const own_frame *of = possible.of;
    if (!of || of->opened_at == TRACE_LONG_AGO || now->offers_since > of->opened_at ||
        !span_has(possible.wait, wait))
        return;
    timed_duty drop = {of->opened_at + limit, of->opened_at + wait - 1, false};
    if (now->is_pipelined)
        pipeline_judge_stated_wait(now, of, wait);
    else
        REQUIRE_IN_TIME(now->peer, REQ_BOOT_3, drop, now->packet,
                        "waited %s > max_wait %s at frame %u, though no peer is bound",
                        words_for_time(wait).text, words_for_time(limit).text, of->frame);
}

static requirement_id timeout_rule(const issued_message *now, bool is_stall)
{
    if (now->is_pipelined)
        return is_stall ? REQ_PIPELINE_12 : REQ_PIPELINE_11;
    return is_stall ? REQ_BOOT_5 : REQ_BOOT_4;
}

static words why_not_awaited(const statement_check *c)
{
    if (c->sphere.done == YES)
        return words_of("it was done with that frame");
    return words_of("its sphere did not meet: it was %s", words_for_distance(c->now->game, &c->sphere).text);
}

static void judge_timeout(statement_check *c, bool is_stall)
{
    const issued_message *now = c->now;
    const own_frame *at = &c->said->own;
    requirement_id rule = timeout_rule(now, is_stall);
    const char *reason = is_stall ? "stall" : "wait";
    ghost_time limit = is_stall ? now->game->stall_limit : now->peer->ghost.max_wait;
    fact right_kind = is_stall ? either(c->bound, c->was_bound) : opposite(both(c->bound, c->was_bound));
    EXPECT(c, rule, YES, right_kind, "peer %u dropped for %s at frame %u, though it is %s", c->other, reason,
           at->frame, is_stall ? "not bound" : "bound");
    if (is_stall && now->game->mode == GHOST_MODE_PLAIN_AS)
        EXPECT(c, rule, YES, NO, "peer %u dropped for stall at frame %u; plain AS has no stall limit",
               c->other, at->frame);
    if (c->knows->more_to_come)
        EXPECT(c, rule, YES, NO,
               "peer %u dropped for %s at frame %u, before its message that arrived at that same time was "
               "taken in",
               c->other, reason, at->frame);
    if (now->is_pipelined) {
        pipeline_judge_timeout(c, is_stall);
        return;
    }
    EXPECT(c, rule, YES, has_waited(now, at, limit),
           "peer %u dropped for %s at frame %u after a wait of %s < %s %s", c->other, reason, at->frame,
           words_for_time(at->opened_at == TRACE_LONG_AGO ? 0 : now->time - at->opened_at).text,
           is_stall ? "stall_limit" : "max_wait", words_for_time(limit).text);
    EXPECT(c, rule, YES, is_awaited(&c->sphere), "peer %u dropped for %s at frame %u, though %s", c->other,
           reason, at->frame, why_not_awaited(c).text);
    if (!is_stall && has_waited(now, at, limit) != NO)
        check_note(
            c, REQ_BOOT_3,
            known_if(at->opened_at != TRACE_LONG_AGO && now->time - at->opened_at <= limit + TRACE_SLACK,
                     true));
}

static bool find_timeout(const statement_check *c, due_drop *due)
{
    const issued_message *now = c->now;
    const own_frame *at = &c->said->own;
    if (is_awaited(&c->sphere) != YES || c->bound == MAYBE || now->game->mode == GHOST_MODE_PLAIN_AS)
        return false;
    bool is_stall = c->bound == YES;
    ghost_time limit = is_stall ? now->game->stall_limit : now->peer->ghost.max_wait;
    if (has_waited(now, at, limit) != YES)
        return false;
    due->rule = is_stall ? REQ_BOOT_5 : REQ_BOOT_3;
    /* A bond that has just ended leaves a wait that is already over the limit. */
    if (is_stall || !c->said->offered)
        due->since = max_of(at->opened_at + limit, c->said->about->withdrawn_at);
    due->undone = words_of("waited %s >= %s %s at frame %u; peer %u is awaited, %s, and still active",
                           words_for_time(now->time - at->opened_at).text,
                           is_stall ? "stall_limit" : "max_wait", words_for_time(limit).text, at->frame,
                           c->other, words_for_distance(now->game, &c->sphere).text);
    return true;
}

/* A run shows a peer that is awaited and kept. */
void boot_judge_waiting(const statement_check *c)
{
    if (c->bound != MAYBE)
        judge_held(c->now->peer, timeout_rule(c->now, c->bound == YES));
}

/* ---- BOOT-6: a drop for what I3P reports, and no other reason ---- */

static void judge_reason(statement_check *c)
{
    const wire_grounds *drop = &c->said->grounds;
    switch (drop->reason) {
    case GHOST_REASON_WAIT:
    case GHOST_REASON_STALL:
        judge_timeout(c, drop->reason == GHOST_REASON_STALL);
        break;
    case GHOST_REASON_LEAVE:
    case GHOST_REASON_TIMEOUT:
    case GHOST_REASON_CELL:
    case GHOST_REASON_GAP:
    case GHOST_REASON_UNREADABLE:
        EXPECT(c, REQ_BOOT_6, YES,
               c->knows->possible_reasons & REASON_BIT(drop->reason)
                   ? known_if(c->knows->reasons & REASON_BIT(drop->reason), true)
                   : NO,
               "peer %u dropped at frame %u with reason %s, which had not arisen", c->other, drop->frame,
               ghost_reason_name(drop->reason));
        break;
    default:
        if (drop->reason == GHOST_REASON_UNKNOWN || drop->reason > GHOST_REASON_UNREADABLE)
            EXPECT(c, REQ_BOOT_6, YES, NO,
                   "peer %u dropped at frame %u with reason %u, which is not in the standard", c->other,
                   drop->frame, drop->reason);
    }
}

bool boot_find_due_drop(const statement_check *c, due_drop *due)
{
    for (unsigned reason = GHOST_REASON_LEAVE; c->knows->reasons && reason <= GHOST_REASON_UNREADABLE;
         reason++) {
        if (c->knows->reasons & REASON_BIT(reason)) {
            due->rule = REQ_BOOT_6;
            due->undone = words_of("peer %u is still active, though it had to be dropped with reason %s",
                                   c->other, ghost_reason_name(reason));
            return true;
        }
    }
    return (c->now->is_pipelined ? pipeline_find_timeout : find_timeout)(c, due);
}

due_drop boot_due_after_removal(const issued_message *now, ghost_peer_id other, ghost_time since)
{
    return (due_drop){REQ_BOOT_6, since, now->packet,
                      words_of("peer %u is still active after its removal", other)};
}

/* ---- BOOT-7: a peer that is dropped tells its application, which only a run shows ---- */

void boot_judge_dropped_by(ghost_run *run, const instant *at, const run_member *other,
                           const wire_grounds *drop)
{
    const ghost_event *told = instant_match(at, GHOST_EVENT_DROPPED_BY, other->base.id);
    uint32_t reason = drop->reason <= GHOST_REASON_UNREADABLE ? drop->reason : GHOST_REASON_UNKNOWN;
    if (!told && !is_uncertain(other, at->time))
        judge_violated(run->subject, REQ_BOOT_7, other->live.packet,
                       "peer %u dropped it at frame %u for %s, and the application was not told at once",
                       other->base.id, drop->frame, ghost_reason_name(reason));
    if (told)
        REQUIRE(run->subject, REQ_BOOT_7,
                known(told->reason == reason && told->frame == drop->frame &&
                      told->last_shared == drop->last_shared),
                other->live.packet,
                "peer %u dropped it for %s at frame %u, last shared %u; the application was told %s at frame "
                "%u, last shared %u",
                other->base.id, ghost_reason_name(reason), drop->frame, drop->last_shared,
                ghost_reason_name(told->reason), told->frame, told->last_shared);
}

/* The subject may have moved before or after it consumed the DROP, so this waits for the instant's end. */
void boot_judge_told_of_move(ghost_run *run, const ghost_event *told)
{
    uint32_t moved_before = run->at_start.moved;
    if (run->was_complete && !run->at_start.may_have_moved)
        REQUIRE(run->subject, REQ_BOOT_7,
                known(told->revealed == (moved_before >= told->frame) ||
                      told->revealed == (run->frames->moved >= told->frame)),
                0,
                "told the application that it had %s its move when peer %u dropped it at frame %u; its "
                "newest move was for frame %u",
                told->revealed ? "issued" : "not issued", told->peer, told->frame, moved_before);
}

void boot_judge_unlawful_drop(const issued_message *now, const statement *said)
{
    if (((const run_member *)said->about)->dropped_us_at == now->time)
        judge_violated(now->peer, REQ_BOOT_7, now->packet,
                       "dropped peer %u at frame %u in return for that peer's DROP", said->about->id,
                       said->grounds.frame);
}

/* To heed the DROP of a banned peer breaks BAN-4. */
void boot_judge_stray_event(ghost_run *run, const ghost_event *told)
{
    const run_member *other = member_find(run, told->peer);
    judge_violated(run->subject, other && other->live.banned == YES ? REQ_BAN_4 : REQ_BOOT_7, 0,
                   "told the application that peer %u had dropped it, though it consumed no such DROP "
                   "that takes effect",
                   told->peer);
}

/* ---- BOOT-8: who is in BOOTED ---- */

static void judge_booted_set(statement_check *c)
{
    const statement *said = c->said;
    const issued_message *now = c->now;
    fact booted = known(said->booted);
    if (drops_for(said, GHOST_REASON_PROFILE) || drops_for(said, GHOST_REASON_WAIT) ||
        drops_for(said, GHOST_REASON_STALL)) {
        EXPECT(c, REQ_BOOT_8, YES, said->booted ? YES : c->knows->removed,
               "peer %u is dropped for %s at frame %u, and is not in BOOTED", c->other,
               ghost_reason_name(said->grounds.reason), said->grounds.frame);
    } else if (said->was_booted == NO || said->active) {
        EXPECT(c, REQ_BOOT_8,
               known(said->booted || said->was_booted == YES || said->grounds.type == WIRE_DROP),
               opposite(booted), "peer %u is in BOOTED of message %u, though it %s", c->other, now->number,
               said->active ? "is active" : "was not dropped for profile, wait or stall");
    } else if (said->booted && c->knows->removed == YES) {
        EXPECT(c, REQ_BOOT_8, said->was_booted, NO,
               "peer %u is still in BOOTED of message %u after its removal", c->other, now->number);
    } else if (said->booted) {
        EXPECT(c, REQ_BOOT_8, both(said->was_booted, known(now->opens)), opposite(respawn_is_fit(c)),
               "%s; peer %u is fit and still in BOOTED", circumstances(c).text, c->other);
    } else {
        /* The messages before an opening may already show its changes. */
        fact fit = now->opens ? respawn_is_fit(c) : known_if(!now->announces && !now->is_full, false);
        EXPECT(c, REQ_BOOT_8, said->was_booted, either(fit, c->knows->removed),
               "peer %u leaves BOOTED in message %u, though %s", c->other, now->number,
               now->opens ? words_of("it is not fit: %s", circumstances(c).text).text : "that is no opening");
    }
}

void boot_judge_statement(statement_check *c)
{
    judge_profile(c);
    if (c->said->grounds.type == WIRE_DROP)
        judge_reason(c);
    if (c->said->booted || c->said->was_booted == YES || c->said->grounds.type == WIRE_DROP)
        judge_booted_set(c);
}

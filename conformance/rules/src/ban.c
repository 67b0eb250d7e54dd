/* spec/ghost.md, "Bans", and PIPELINE-10. The trace runs the tests once for each message, in its ban_tests.c.
 */
#include "ghost/sections.h"

/* The rule that calls for a ban with this cause (BAN-1, BAN-2), or that forbids one with none. */
static requirement_id ban_requirement(const trace_peer *peer, ghost_ban_cause cause)
{
    if (peer->game->is_pipelined)
        return REQ_PIPELINE_10;
    if (!cause)
        return REQ_BAN_3;
    return breaks_commitment(cause) ? REQ_BAN_1 : REQ_BAN_2;
}

/* The rule that says which cause is given. */
static requirement_id cause_requirement(const trace_peer *peer)
{
    return peer->game->is_pipelined ? REQ_PIPELINE_10 : REQ_BAN_4;
}

/* BAN-3: a ban has a cause. */
static void judge_new_ban(statement_check *c)
{
    const knowledge *knows = c->knows;
    const wire_grounds *drop = &c->said->grounds;
    EXPECT(c, ban_requirement(c->now->peer, GHOST_BAN_NONE), YES, knows->banned,
           "peer %u is banned in message %u, though none of its messages fails a test", c->other,
           c->now->number);
    if (knows->banned != YES)
        return;
    check_note(c, ban_requirement(c->now->peer, knows->cause), YES);
    if (drops_for(c->said, GHOST_REASON_BAN))
        EXPECT(c, cause_requirement(c->now->peer), YES, known(drop->detail == (uint32_t)knows->cause),
               "the DROP of peer %u gives the cause of its ban as %s, which is %s", c->other,
               ghost_ban_cause_name(drop->detail), ghost_ban_cause_name(knows->cause));
}

/* BAN-4: a ban is published, and lasts. */
void ban_judge_statement(statement_check *c)
{
    const statement *said = c->said;
    const knowledge *knows = c->knows;
    bool drops = drops_for(said, GHOST_REASON_BAN);
    if (drops || (said->banned && said->was_banned == NO && !said->ban_shown))
        judge_new_ban(c);
    if (drops || said->ban_shown)
        EXPECT(c, REQ_BAN_4, knows->member, known(said->banned),
               "peer %u is a member that was banned, and is not in BANNED of message %u", c->other,
               c->now->number);
    else if (knows->banned == YES && !said->banned)
        EXPECT(c, knows->ban_told ? REQ_BAN_4 : ban_requirement(c->now->peer, knows->cause), knows->member,
               NO, "a message of peer %u fails the test `%s`, and that peer is not in BANNED of message %u",
               c->other, ghost_ban_cause_name(knows->cause), c->now->number);
    else if (!said->banned && said->has_echo && knows->banned == NO && knows->is_known)
        check_note(c, ban_requirement(c->now->peer, GHOST_BAN_NONE), YES);
    if (said->grounds.type == WIRE_RESPAWN && (said->banned || said->ban_shown))
        EXPECT(c, REQ_BAN_4, YES, NO, "peer %u is banned, and is respawned at frame %u", c->other,
               said->grounds.frame);
}

bool ban_find_due_drop(const statement_check *c, due_drop *due)
{
    if (c->knows->banned != YES && !c->said->banned)
        return false;
    due->rule =
        c->said->banned || c->knows->ban_told ? REQ_BAN_4 : ban_requirement(c->now->peer, c->knows->cause);
    due->undone = c->knows->banned == YES
                      ? words_of("a message of peer %u fails the test `%s`, and that peer is still active",
                                 c->other, ghost_ban_cause_name(c->knows->cause))
                      : words_of("peer %u is banned and still active", c->other);
    return true;
}

/* BAN-4: the application is told, which only a run shows. */
void ban_judge_told(ghost_run *run, const instant *at, run_member *other)
{
    const knowledge *live = &other->live;
    unsigned id = other->base.id;
    bool is_new = live->banned == YES && other->states[0].banned == NO && !other->ban_told;
    const ghost_event *told = instant_match(at, GHOST_EVENT_BAN, other->base.id);
    other->ban_told |= told != NULL;
    if (is_uncertain(other, at->time))
        return;
    if (is_new && !told)
        judge_violated(
            run->subject, other->base.ban_shown ? REQ_BAN_4 : ban_requirement(run->subject, live->cause),
            live->packet,
            "a message of peer %u fails the test `%s`, and the application was not told of a ban at once", id,
            ghost_ban_cause_name(live->cause));
    if (told && !is_new)
        judge_violated(
            run->subject, live->banned == YES ? REQ_BAN_4 : ban_requirement(run->subject, GHOST_BAN_NONE),
            live->packet, "told the application of a ban of peer %u for `%s`, though %s", id,
            ghost_ban_cause_name(told->detail),
            live->banned == YES ? "that peer's ban came earlier" : "none of its messages fails a test");
    if (!told || !is_new)
        return;
    judge_held(run->subject, ban_requirement(run->subject, live->cause));
    REQUIRE(
        run->subject, cause_requirement(run->subject), known(told->detail == (uint32_t)live->cause),
        live->packet,
        "told the application that peer %u is banned for `%s`; the first test that its message fails is `%s`",
        id, ghost_ban_cause_name(told->detail), ghost_ban_cause_name(live->cause));
}

void ban_judge_stray_event(ghost_run *run, const ghost_event *told)
{
    judge_violated(run->subject, ban_requirement(run->subject, GHOST_BAN_NONE), 0,
                   "told the application of a ban of peer %u that nothing caused", told->peer);
}

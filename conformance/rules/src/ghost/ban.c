/* spec/ghost.md, "Bans". The tests themselves run once for each message, in history.c. */
#include "ghost/rules.h"

requirement_id ban_requirement(ghost_ban_cause cause)
{
    return cause == GHOST_BAN_ABANDONED || cause == GHOST_BAN_MISMATCH ? REQ_BAN_1 : REQ_BAN_2;
}

static void judge_new_ban(trial *t)
{
    const sight *seen = t->seen;
    const wire_grounds *drop = &t->said->grounds;
    EXPECT(t, REQ_BAN_3, YES, seen->banned,
           "peer %u is banned in message %u, though none of its messages fails a test", t->other,
           t->now->number);
    if (seen->banned != YES)
        return;
    trial_note(t, ban_requirement(seen->cause), YES);
    if (drops_for(t->said, GHOST_REASON_BAN))
        EXPECT(t, REQ_BAN_4, YES, known(drop->detail == (uint32_t)seen->cause),
               "the DROP of peer %u gives the cause of its ban as %s, which is %s", t->other,
               ghost_ban_cause_name(drop->detail), ghost_ban_cause_name(seen->cause));
}

void ban_judge_claim(trial *t)
{
    const claim *said = t->said;
    const sight *seen = t->seen;
    bool drops = drops_for(said, GHOST_REASON_BAN);
    if (drops || (said->banned && said->was_banned == NO && !said->ban_shown))
        judge_new_ban(t);
    if (drops || said->ban_shown)
        EXPECT(t, REQ_BAN_4, seen->member, known(said->banned),
               "peer %u is a member that was banned, and is not in BANNED of message %u", t->other,
               t->now->number);
    else if (seen->banned == YES && !said->banned)
        EXPECT(t, seen->ban_told ? REQ_BAN_4 : ban_requirement(seen->cause), seen->member, NO,
               "a message of peer %u fails the test `%s`, and that peer is not in BANNED of message %u",
               t->other, ghost_ban_cause_name(seen->cause), t->now->number);
    else if (!said->banned && said->has_echo && seen->banned == NO && seen->is_known)
        trial_note(t, REQ_BAN_3, YES);
    if (said->grounds.type == WIRE_RESPAWN && (said->banned || said->ban_shown))
        EXPECT(t, REQ_BAN_4, YES, NO, "peer %u is banned, and is respawned at frame %u", t->other,
               said->grounds.frame);
}

bool ban_find_duty(const trial *t, duty *owed)
{
    if (t->seen->banned != YES && !t->said->banned)
        return false;
    owed->rule = t->said->banned || t->seen->ban_told ? REQ_BAN_4 : ban_requirement(t->seen->cause);
    owed->undone = t->seen->banned == YES
                       ? words_of("a message of peer %u fails the test `%s`, and that peer is still active",
                                  t->other, ghost_ban_cause_name(t->seen->cause))
                       : words_of("peer %u is banned and still active", t->other);
    return true;
}

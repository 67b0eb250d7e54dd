/* spec/ghost.md, "Joining and respawning". The choice of the first frame is in catchup.c. */
#include "ghost/rules.h"

fact respawn_is_candidate(const trial *t, fact bound, fact young_counts)
{
    fact will_do = either(t->profile.fast, either(both(t->profile.young, young_counts),
                                                  both(bound, opposite(t->profile.stale))));
    fact is_sound = all_of(t->seen->member, opposite(t->seen->banned), opposite(t->racing));
    return all_of(is_sound, t->view.has_sphere, will_do);
}

static fact is_placed(const trial *t)
{
    return both(opposite(t->view.out_of_reach), opposite(t->view.in_boot_radius));
}

fact respawn_is_fit(const trial *t)
{
    return both(is_placed(t), respawn_is_candidate(t, agreed(t->bound, t->was_bound), t->now->first));
}

static const char *why_unfit(const trial *t)
{
    if (t->seen->member == NO)
        return "it is not a member";
    if (t->seen->banned == YES)
        return "it is banned";
    if (t->racing == YES)
        return "its clock is racing";
    if (t->view.has_sphere == NO)
        return "it has no sphere";
    if (t->view.out_of_reach == YES)
        return "it is out of reach";
    return t->view.in_boot_radius == YES ? "it is inside the boot radius" : "its profile is not fast";
}

static void judge_respawn(trial *t)
{
    const moment *now = t->now;
    uint32_t frame = t->said->grounds.frame;
    fact fit = respawn_is_fit(t);
    if (!now->opens && frame <= now->own.frame) {
        EXPECT(t, REQ_RESPAWN_2, YES, NO, "peer %u respawned at frame %u by message %u, outside an opening",
               t->other, frame, now->number);
        return;
    }
    EXPECT(t, REQ_RESPAWN_2, YES, fit, "%s; %s; peer %u respawned though %s",
           words_for_profile(now->peer, &t->profile).text, words_for_sphere(now->game, &t->view, frame).text,
           t->other, why_unfit(t));
    if (fit != NO)
        trial_note(t, now->first == YES ? REQ_RESPAWN_3 : REQ_RESPAWN_1, YES);
}

void respawn_judge_claim(trial *t)
{
    const claim *said = t->said;
    if (said->grounds.type == WIRE_RESPAWN) {
        judge_respawn(t);
        return;
    }
    if (said->active || !t->now->opens || said->grounds.type == WIRE_DROP)
        return;
    fact fit = respawn_is_fit(t);
    fact barred = both(said->barred, opposite(agreed(t->teammate, t->was_teammate)));
    EXPECT(t, t->now->first == YES ? REQ_RESPAWN_3 : REQ_RESPAWN_1, both(fit, opposite(barred)), NO,
           "%s; %s; peer %u is fit and still inactive", words_for_profile(t->now->peer, &t->profile).text,
           words_for_sphere(t->now->game, &t->view, said->own.frame).text, t->other);
    if (fit == NO && t->seen->is_known && t->seen->member == YES)
        trial_note(t, REQ_RESPAWN_2, YES);
    if (both(fit, barred) == YES)
        trial_note(t, REQ_TEAM_2, YES);
}

/* Which requirements a replay put to the test, and whether any is its incident's. */
#include "support/signals.h"
#include "trial/incident.h"

enum {
    MOST_INCIDENTS_PLAYED = 3
};

static void note_requirement(requirement_set *set, const decision *each)
{
    set->has[requirement_of(each)] = true;
    set->has[REQ_BAN_4] |= each->kind == GHOST_EVENT_BAN;
}

/* These count only if the decision came up in the recorded part. The warm-up makes some of them, and a peer
 * keeps FORWARD-1 with its own messages too. */
static const requirement_id duties[] = {REQ_BOOT_1,      REQ_BOOT_3,      REQ_BOOT_6,      REQ_RESPAWN_1,
                                        REQ_RESPAWN_3,   REQ_BAN_1,       REQ_BAN_2,       REQ_FORWARD_1,
                                        REQ_PIPELINE_10, REQ_PIPELINE_11, REQ_PIPELINE_12, REQ_PIPELINE_13};

static bool list_tested(const trial *played, requirement_set *tested)
{
    const play_result *result = &played->result;
    for (requirement_id id = 0; id < REQUIREMENT_COUNT; id++)
        tested->has[id] = result->tallies[id].held > 0;
    for (size_t i = 0; i < sizeof duties / sizeof *duties; i++)
        tested->has[duties[i]] = false;
    list_each(play_failure, each, &result->failures)
        tested->has[each->requirement] = true;
    decision_list made = {0};
    bool listed = list_decisions(&played->test, result, &made) && list_forwards(&played->test, result, &made);
    list_each(decision, each, &made)
        if (each->time >= played->begin)
            note_requirement(tested, each);
    free(made.items);
    return listed;
}

static bool has_stalled_member(const recording *game)
{
    list_each(forwarding, each, &game->forwardings)
        if (min_of(each->until, game->end) - each->due > game->parameters.forward_deadline)
            return true;
    return false;
}

static bool tests_incident(const assessment *result, const requirement_set *tested)
{
    for (requirement_id id = 0; id < REQUIREMENT_COUNT; id++)
        if (result->of_incident.has[id] && tested->has[id])
            return true;
    return false;
}

/* A warm-up that ends nearer to the incident draws on more of the capture, and guesses less. */
static void play_again_before(const replayer *replay, ghost_time time, trial *whole, assessment *result)
{
    static const ghost_time leads[] = {1250000, 500000, 150000, 30000};
    for (size_t i = 0; i < sizeof leads / sizeof *leads && !result->played_again_from; i++) {
        excerpt part = {.from = time - leads[i],
                        .until = time + 2 * (ghost_time)replay->game->parameters.forward_deadline};
        trial near = {0};
        requirement_set tested;
        bool is_played = part.from > whole->begin && !signals_stop_requested() &&
                         trial_play(replay, &part, &(play_settings){0}, &near, NULL) &&
                         list_tested(&near, &tested);
        bool has_failed = is_played && (near.result.verdict == PLAY_FAIL || near.broke_down);
        if (has_failed || (is_played && tests_incident(result, &tested))) {
            result->played_again_from = near.begin;
            for (requirement_id id = 0; id < REQUIREMENT_COUNT; id++)
                result->tested.has[id] |= tested.has[id];
        }
        trial_free(has_failed ? whole : &near);
        if (has_failed)
            *whole = near;
    }
}

static bool is_active_at_begin(const trial *played, ghost_peer_id peer)
{
    bool is_active = false;
    list_each(play_note, each, &played->result.notes)
        if (played->test.elapsed + each->time < played->begin && each->event.peer == peer)
            is_active = each->event.kind == GHOST_EVENT_RESPAWN ||
                        (is_active && each->event.kind != GHOST_EVENT_DROP);
    return is_active;
}

/* What a capture that starts in mid-game lacks for this decision. */
static void find_cause(const recording *game, const trial *whole, const decision *missed, error_line *cause)
{
    ghost_time longest_wait =
        missed->reason == GHOST_REASON_STALL ? game->parameters.stall_limit : game->ghost.max_wait;
    if (missed->is_pipelined)
        longest_wait += game->ghost.reveal_wait - game->ghost.max_wait;
    bool is_for_waiting = missed->reason == GHOST_REASON_WAIT || missed->reason == GHOST_REASON_STALL;
    if (is_for_waiting && missed->time - longest_wait < whole->begin)
        error_set(cause, "the wait for peer %u may have begun before the capture does", missed->peer);
    else if (missed->kind == GHOST_EVENT_DROP && !is_active_at_begin(whole, missed->peer))
        error_set(cause, "the capture starts in mid-game, and peer %u is not active after the warm-up",
                  missed->peer);
    else if (missed->in_range)
        error_set(cause,
                  "the capture starts in mid-game, and lacks the samples and drops that decide when peer %u "
                  "comes back in range",
                  missed->peer);
    else if (missed->kind == GHOST_EVENT_BAN)
        error_set(cause, "the message that peer %u contradicts may be from before the capture", missed->peer);
    else
        error_set(cause, "the capture starts in mid-game, so earlier samples and places are guessed");
}

bool trial_assess(const replayer *replay, trial *whole, const incident *wanted, bool may_play,
                  assessment *result)
{
    const recording *game = replay->game;
    *result = (assessment){0};
    recorded_incident found;
    bool listed = find_incident(game, whole->begin, wanted, &found) && list_tested(whole, &result->tested);
    const decision *first = found.decisions.items;
    if (found.is_violation) {
        result->time = found.time;
        result->packet = wanted->violation_packet;
        result->of_incident.has[found.requirement] = true;
        snprintf(result->text, sizeof result->text, "breaks %s", requirements[found.requirement].id);
        /* It failed to send its own message, or made a decision that a lawful peer does not make. */
        bool needs_no_decision = found.requirement == REQ_FORWARD_1 && !has_stalled_member(game);
        list_each(decision, each, &found.decisions)
            needs_no_decision |= is_forbidden_by(each, found.requirement) &&
                                 llabs(each->time - found.time) < game->parameters.forward_deadline;
        result->tested.has[found.requirement] |=
            needs_no_decision && whole->result.tallies[found.requirement].held > 0;
    } else if (found.decisions.count) {
        result->time = first->time;
        result->packet = recording_packet_at(game, first->time);
        describe_decision(first, result->text, sizeof result->text);
        list_each(decision, each, &found.decisions)
            if (rank_of_incident(each) == rank_of_incident(first))
                note_requirement(&result->of_incident, each);
    }
    size_t count = found.is_violation ? 1 : min_size(found.decisions.count, MOST_INCIDENTS_PLAYED);
    for (size_t i = 0; listed && may_play && i < count; i++)
        if (whole->result.verdict == PLAY_PASS && !tests_incident(result, &result->tested))
            play_again_before(replay, found.is_violation ? found.time : first[i].time, whole, result);
    if (!found.is_violation && found.decisions.count && !game->has_join &&
        !tests_incident(result, &result->tested))
        find_cause(game, whole, first, &result->cause);
    free(found.decisions.items);
    return listed;
}

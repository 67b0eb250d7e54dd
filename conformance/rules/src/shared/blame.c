/* From what the subject had to drop or ignore to the requirement that says so. */
#include "shared/blame.h"

static const requirement_id rules_by_cause[TRACE_CAUSE_COUNT] = {
    [CAUSE_MALFORMED] = REQ_WIRE_2,         [CAUSE_MISDIRECTED] = REQ_WIRE_3,
    [CAUSE_UNKNOWN_CRITICAL] = REQ_WIRE_4,  [CAUSE_EXTENSION] = REQ_WIRE_5,
    [CAUSE_DATAGRAM_NUMBER] = REQ_LINK_4,   [CAUSE_WRONG_MAC] = REQ_KEYED_2,
    [CAUSE_JOIN_KEY] = REQ_SIGNED_1,        [CAUSE_WRONG_SIGNATURE] = REQ_SIGNED_2,
    [CAUSE_CERTIFICATE] = REQ_SIGNED_3,     [CAUSE_UNSIGNED_ROW] = REQ_SIGNED_5,
    [CAUSE_UNWANTED_ANSWER] = REQ_MEMBER_1, [CAUSE_NOT_A_MEMBER] = REQ_MEMBER_3,
    [CAUSE_BEYOND_QUEUE] = REQ_MATRIX_1,    [CAUSE_EARLY_MESSAGE] = REQ_DELIVER_2,
    [CAUSE_START_MARK] = REQ_MEMBER_6,      [CAUSE_GAP_MARK] = REQ_DELIVER_4,
    [CAUSE_LEAVE] = REQ_MEMBER_8,           [CAUSE_NONCE] = REQ_BOOTSTRAP_3,
    [CAUSE_DENIAL] = REQ_BOOTSTRAP_5,       [CAUSE_INTRODUCED_CELL] = REQ_CELL_3,
    [CAUSE_NOT_ADMISSIBLE] = REQ_MEMBER_3,
};

requirement_id rule_for(trace_cause cause, requirement_id otherwise)
{
    return cause == CAUSE_NONE ? otherwise : rules_by_cause[cause];
}

requirement_id admission_rule(const trace_game *game)
{
    return game->parameters.cell_size ? REQ_CELL_2 : REQ_MEMBER_3;
}

requirement_id removal_rule(ghost_reason reason)
{
    return reason == GHOST_REASON_LEAVE     ? REQ_MEMBER_8
           : reason == GHOST_REASON_TIMEOUT ? REQ_MEMBER_9
                                            : REQ_CELL_3;
}

void note_tested(trace_run *run, trace_cause cause)
{
    if (cause == CAUSE_NOT_ADMISSIBLE)
        judge_held(run->self, admission_rule(run->self->game));
    else if (cause != CAUSE_NONE)
        judge_held(run->self, rules_by_cause[cause]);
}

requirement_id blame_omission(const trace_run *run, requirement_id otherwise)
{
    return run->peer->arrival ? rule_for(run->peer->arrival->cause, otherwise) : otherwise;
}

requirement_id blame_effect(trace_run *run, uint8_t type, ghost_peer_id peer, uint32_t number,
                            ghost_time since, requirement_id otherwise)
{
    if (!run)
        return otherwise;
    const subject_peer *model = run->peer;
    for (size_t age = 1; age <= RECENT_IGNORED && age <= model->ignored_count; age++) {
        const ignored_item *thing = &model->ignored[(model->ignored_count - age) % RECENT_IGNORED];
        if (thing->type == type && thing->peer == peer && (!number || thing->number == number) &&
            thing->time >= since) {
            judge_cite(run->trace, thing->packet);
            return rules_by_cause[thing->cause];
        }
    }
    return otherwise;
}

requirement_id blame_address(trace_run *run, const known_peer *to, const ghost_address *address)
{
    const subject_peer *model = run->peer;
    for (size_t i = 0; i < RECENT_IGNORED && i < model->ignored_count; i++) {
        const ignored_item *thing = &model->ignored[i];
        if (thing->type == WIRE_MATRIX && thing->peer == to->id && same_address(&thing->source, address)) {
            judge_cite(run->trace, thing->packet);
            return rules_by_cause[thing->cause];
        }
    }
    return REQ_MEMBER_11;
}

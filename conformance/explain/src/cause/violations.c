/* Violations that keep messages from a peer, or that are themselves the drop. */
#include "cause/inquiry.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum {
    /* A missed deadline is proved only some time after the drop that it caused. */
    PROOF_TAKES = 1500 * MILLISECOND
};

#define IS_AMONG(rule, ...)                                                                                  \
    is_among(rule, (requirement_id[]){__VA_ARGS__},                                                          \
             sizeof((requirement_id[]){__VA_ARGS__}) / sizeof(requirement_id))

static bool is_among(requirement_id rule, const requirement_id *rules, size_t count)
{
    while (count && rules[count - 1] != rule)
        count--;
    return count;
}

bool is_permission_to_drop(requirement_id rule)
{
    return IS_AMONG(rule, REQ_BOOT_2, REQ_BOOT_4, REQ_BOOT_5, REQ_BOOT_6, REQ_BAN_3, REQ_TEAM_2,
                    REQ_CATCHUP_4, REQ_PROFILE_4, REQ_PIPELINE_10, REQ_PIPELINE_11, REQ_PIPELINE_12);
}

static bool has_id_after(const char *text, const char *word, ghost_peer_id peer)
{
    char name[16];
    size_t length = (size_t)snprintf(name, sizeof name, "%s %u", word, peer);
    for (const char *at = strstr(text, name); at; at = strstr(at + 1, name))
        if (!isdigit((unsigned char)at[length]) &&
            !(at[length] == '.' && isdigit((unsigned char)at[length + 1])))
            return true;
    return false;
}

bool names_peer(const char *text, ghost_peer_id peer)
{
    return has_id_after(text, "peer", peer);
}

static bool cites(const judge_violation *violation, uint64_t packet)
{
    bool found = violation->packet == packet;
    for (size_t i = 0; i < JUDGE_MAX_EVIDENCE; i++)
        found |= violation->evidence[i] == packet;
    return found;
}

static bool is_near(const inquiry *ask, const timed_violation *proof)
{
    return proof->violation.game == ask->game->id && proof->time >= ask->from - ask->limit &&
           proof->time <= ask->to + ask->game->parameters.forward_deadline + PROOF_TAKES;
}

static bool blame(inquiry *ask, explain_cause cause, const judge_violation *violation)
{
    return conclude(ask, cause, violation->peer, "Peer %u broke %s, as packet %llu shows: %s.",
                    violation->peer, requirements[violation->requirement].id,
                    (unsigned long long)violation->packet, violation->message);
}

bool drop_broke_a_rule(inquiry *ask, uint64_t packet)
{
    list_each(const timed_violation, proof, ask->violations) {
        const judge_violation *violation = &proof->violation;
        if (violation->game == ask->game->id && violation->peer == ask->waiter && cites(violation, packet) &&
            is_permission_to_drop(violation->requirement) && names_peer(violation->message, ask->peer))
            return blame(ask, CAUSE_DROPPER_FAULT, violation);
    }
    return false;
}

/* The rules of delivery give bare ids: "it knew that 2 lacked message 124 of 1". */
static bool concerns(const judge_violation *violation, ghost_peer_id peer)
{
    static const char *const leads[] = {"peer", "that", "of", "for", "tells", "gives"};
    bool found = violation->peer == peer;
    for (size_t i = 0; i < sizeof leads / sizeof *leads; i++)
        found |= has_id_after(violation->message, leads[i], peer);
    return found;
}

bool delivery_broke_a_rule(inquiry *ask)
{
    const judge_violation *found = NULL;
    list_each(const timed_violation, proof, ask->violations) {
        const judge_violation *violation = &proof->violation;
        bool jams =
            IS_AMONG(violation->requirement, REQ_FORWARD_1, REQ_FORWARD_4, REQ_FORWARD_5, REQ_MATRIX_1) &&
            concerns(violation, ask->peer) && concerns(violation, ask->waiter);
        /* Such a datagram is dropped whole, and would pass for a lost one. */
        bool spoils = IS_AMONG(violation->requirement, REQ_WIRE_1, REQ_LINK_1) &&
                      violation->peer == ask->peer && proof->time <= ask->to;
        if ((jams || spoils) && is_near(ask, proof) &&
            (!found || (found->peer != ask->peer && violation->peer == ask->peer)))
            found = violation;
    }
    return found && blame(ask, CAUSE_VIOLATION, found);
}

const judge_violation *violation_by_peer(const inquiry *ask, requirement_id rule)
{
    list_each(const timed_violation, proof, ask->violations)
        if (proof->violation.requirement == rule && proof->violation.peer == ask->peer && is_near(ask, proof))
            return &proof->violation;
    return NULL;
}

bool peer_broke_a_rule(inquiry *ask)
{
    static const requirement_id delaying[] = {REQ_FORWARD_1, REQ_LOCKSTEP_3, REQ_LOCKSTEP_5, REQ_STATE_5,
                                              REQ_PROFILE_1, REQ_PROFILE_3,  REQ_DELIVER_3,  REQ_PIPELINE_7};
    for (size_t i = 0; i < sizeof delaying / sizeof *delaying; i++) {
        const judge_violation *violation = violation_by_peer(ask, delaying[i]);
        if (violation)
            return blame(ask, CAUSE_VIOLATION, violation);
    }
    return false;
}

/* A DROP gives the rule that applied. This finds what made it apply. */
#include "cause/cause.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    LOOK_BACK = 6000000
};

const char *cause_name(explain_cause cause)
{
    static const char *const names[CAUSE_COUNT] = {
        [CAUSE_UNKNOWN] = "unknown",
        [CAUSE_SLOW_LINK] = "slow-link",
        [CAUSE_LOSSY_LINK] = "lossy-link",
        [CAUSE_DEAD_LINK] = "dead-link",
        [CAUSE_SILENT_PEER] = "silent-peer",
        [CAUSE_SLOW_APPLICATION] = "slow-application",
        [CAUSE_HELD_UP] = "held-up",
        [CAUSE_WITHHELD_REVEAL] = "withheld-reveal",
        [CAUSE_NO_ECHOES] = "no-echoes",
        [CAUSE_CHEAT] = "cheat",
        [CAUSE_RACING_CLOCK] = "racing-clock",
        [CAUSE_FAR_AHEAD] = "far-ahead",
        [CAUSE_UNREADABLE_MESSAGE] = "unreadable-message",
        [CAUSE_REFUSAL] = "refusal",
        [CAUSE_LEFT] = "left",
        [CAUSE_MOVED_AWAY] = "moved-away",
        [CAUSE_DROPPER_FAULT] = "dropper-fault",
    };
    return names[cause];
}

const char *place_name(explain_place place)
{
    static const char *const names[] = {
        [PLACE_LINK] = "link", [PLACE_PEER] = "peer", [PLACE_DROPPER] = "dropper"};
    return names[place];
}

bool conclude(diagnosis *found, explain_cause cause, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(found->text, sizeof found->text, format, arguments);
    va_end(arguments);
    found->cause = cause;
    return true;
}

static bool cites(const judge_violation *violation, uint64_t packet)
{
    bool found = violation->packet == packet;
    for (size_t i = 0; i < JUDGE_MAX_EVIDENCE; i++)
        found |= violation->evidence[i] == packet;
    return found;
}

static bool dropper_broke_a_rule(const inquiry *ask)
{
    static const requirement_id permissions[] = {REQ_BOOT_2, REQ_BOOT_4, REQ_BOOT_5,    REQ_BOOT_6,
                                                 REQ_BAN_3,  REQ_TEAM_2, REQ_CATCHUP_4, REQ_PROFILE_4};
    list_each(const story_entry, entry, &ask->story->entries) {
        const judge_violation *violation = &entry->violation;
        if (!entry->is_violation || violation->game != ask->drop->game ||
            violation->peer != ask->drop->peer || !cites(violation, ask->drop->packet))
            continue;
        for (size_t k = 0; k < sizeof permissions / sizeof *permissions; k++)
            if (violation->requirement == permissions[k])
                return conclude(ask->found, CAUSE_DROPPER_FAULT, "Peer %u broke %s: %s.", ask->drop->peer,
                                requirements[violation->requirement].id, violation->message);
    }
    return false;
}

static int64_t patience_of_dropper(const inquiry *ask)
{
    const kept_peer *dropper = kept_find_peer(ask->path.game, ask->path.dropper);
    if (ask->drop->reason == GHOST_REASON_STALL)
        return ask->path.game->parameters.stall_limit;
    if (!dropper || !dropper->parameters.max_wait)
        return STANDARD_MAX_WAIT;
    return ask->drop->reason == GHOST_REASON_PROFILE ? dropper->parameters.threshold
                                                     : dropper->parameters.max_wait;
}

static bool explain_wait(inquiry *ask)
{
    if (peer_was_silent(ask) || path_is_bad(&ask->path, ask->found) || peer_was_idle(ask) ||
        path_is_uneven(&ask->path, ask->found) || peer_was_late(ask))
        return true;
    /* Both had opened the frame, so the commitment and the reveal together took too long. */
    ask->path.limit /= 2;
    return path_is_uneven(&ask->path, ask->found);
}

/* A profile remembers: what made it fail may be over by the time of the drop. */
static bool explain_profile(inquiry *ask)
{
    const wire_grounds *grounds = ask->grounds;
    if (peer_was_silent(ask) || path_is_bad(&ask->path, ask->found))
        return true;
    if (grounds->age > ask->path.game->parameters.stale_limit)
        return conclude(
            ask->found, CAUSE_NO_ECHOES,
            "Peer %u was running and was heard, but had echoed no new message of peer %u for %.0f ms.",
            ask->path.peer, ask->path.dropper, in_ms(grounds->age));
    ask->path.time = path_last_slow_time(&ask->path, LOOK_BACK);
    if (peer_was_silent(ask) || path_is_bad(&ask->path, ask->found) || path_is_uneven(&ask->path, ask->found))
        return true;
    return conclude(ask->found, CAUSE_SLOW_LINK,
                    "By the dropper's account, the last %u round trips between peers %u and %u averaged "
                    "%.1f ms. The capture does not show the slow ones.",
                    grounds->count, ask->path.peer, ask->path.dropper,
                    grounds->count ? in_ms((int64_t)grounds->sum) / grounds->count : 0);
}

/* The trouble began well before its end, when a peer is removed or a gap is given. */
static bool explain_absence(inquiry *ask)
{
    uint32_t drop_time = ask->path.time;
    ask->path.limit = ask->path.game->parameters.forward_deadline;
    for (uint32_t ago = 6 * KEPT_PERIOD; ago < LOOK_BACK; ago *= 2) {
        ask->path.time = drop_time - ago;
        if (peer_was_silent(ask) || path_is_bad(&ask->path, ask->found))
            return true;
    }
    ask->path.time = drop_time;
    return path_is_uneven(&ask->path, ask->found) ||
           (ask->drop->reason == GHOST_REASON_GAP &&
            conclude(ask->found, CAUSE_LOSSY_LINK,
                     "Messages of peer %u did not reach peer %u before their origin gave them up.",
                     ask->path.peer, ask->path.dropper));
}

static bool explain_ban(const inquiry *ask)
{
    static const char *const cheats[] = {
        [GHOST_BAN_NONE] = "failed a test that this version does not define",
        [GHOST_BAN_MISMATCH] = "revealed a move that it had not committed to",
        [GHOST_BAN_ABANDONED] = "walked away from a commitment",
        [GHOST_BAN_ORDER] = "played a frame twice, or turned its clock back",
        [GHOST_BAN_COUNTER] = "miscounted its moves",
        [GHOST_BAN_SPEED] = "moved further than l in one move",
    };
    const char *cheat =
        cheats[ask->grounds->detail <= GHOST_BAN_SPEED ? ask->grounds->detail : GHOST_BAN_NONE];
    list_each(const story_entry, entry, &ask->story->entries) {
        const judge_violation *proof = &entry->violation;
        bool is_own = entry->is_violation && proof->game == ask->drop->game && proof->peer == ask->path.peer;
        if (is_own && (proof->requirement == REQ_LOCKSTEP_6 || proof->requirement == REQ_STATE_4 ||
                       proof->requirement == REQ_STATE_1))
            return conclude(ask->found, CAUSE_CHEAT, "Peer %u %s. Packet %llu shows it: %s.", ask->path.peer,
                            cheat, (unsigned long long)proof->packet, proof->message);
    }
    return conclude(ask->found, CAUSE_CHEAT,
                    "Peer %u says that peer %u %s. The capture lacks the messages that would confirm it.",
                    ask->path.dropper, ask->path.peer, cheat);
}

static bool explain_clock(const inquiry *ask)
{
    const ghost_game *game = &ask->path.game->parameters;
    const kept_message *newest = kept_recent_message(ask->path.game, ask->grounds->consumed);
    if (!newest || !newest->play)
        return false;
    int64_t lead = (int64_t)newest->play->frame * game->frame_period - ask->drop->game_time;
    if (lead > 2 * (int64_t)game->clock_lead)
        return conclude(
            ask->found, CAUSE_RACING_CLOCK,
            "Peer %u was at frame %u, %.1f s ahead of the game's time: it cheats, or its clock runs fast.",
            ask->path.peer, newest->play->frame, in_ms(lead) / 1e3);
    return conclude(
        ask->found, CAUSE_FAR_AHEAD,
        "Peer %u was at frame %u, on time, and peer %u had fallen more than 256 moves behind, at frame %u.",
        ask->path.peer, newest->play->frame, ask->path.dropper, ask->grounds->frame);
}

static bool explain_unreadable(const inquiry *ask)
{
    for (uint32_t number = ask->grounds->consumed;
         number && ask->grounds->consumed - number < KEPT_RECENT_MESSAGES; number--) {
        const wire_fault *fault = kept_recent_fault(ask->path.game, number);
        if (fault)
            return conclude(
                ask->found, CAUSE_UNREADABLE_MESSAGE,
                "Message %u of peer %u cannot be read: %s %s. It has a fault, or speaks a later version.",
                number, ask->path.peer, fault->field, fault->problem);
    }
    return conclude(ask->found, CAUSE_UNREADABLE_MESSAGE,
                    "Peer %u could not read a message of peer %u, which is not in the capture.",
                    ask->path.dropper, ask->path.peer);
}

/* The refusal goes back to a drop between the teammate and the peer, made by either. */
static bool explain_refusal(const inquiry *ask)
{
    uint32_t mate = ask->grounds->detail;
    const story_entry *origin = NULL;
    list_each(const story_entry, entry, &ask->story->entries) {
        const judge_event *event = &entry->event;
        if (entry->is_violation || event->kind != JUDGE_DROP || event->game != ask->drop->game ||
            event->game_time > ask->drop->game_time + 5 * TRACE_SLACK)
            continue;
        if ((event->peer == mate && wire_reason_is_boot(event->reason)) ||
            (event->subject == mate && event->reason == GHOST_REASON_WAIT &&
             !(origin && origin->event.peer == mate &&
               event->game_time - origin->event.game_time < LOOK_BACK)))
            origin = entry;
    }
    if (!origin)
        return conclude(
            ask->found, CAUSE_REFUSAL,
            "Peer %u followed its teammate %u, whose own quarrel with peer %u is not in the capture.",
            ask->path.dropper, mate, ask->path.peer);
    if (origin->event.peer != mate)
        return conclude(
            ask->found, CAUSE_REFUSAL,
            "Peer %u followed its teammate %u, which peer %u had dropped in lockstep in packet %llu.",
            ask->path.dropper, mate, ask->path.peer, (unsigned long long)origin->event.packet);
    return conclude(ask->found, CAUSE_REFUSAL,
                    "Peer %u followed its teammate %u, which had booted peer %u in packet %llu.",
                    ask->path.dropper, mate, ask->path.peer, (unsigned long long)origin->event.packet);
}

static bool explain(inquiry *ask)
{
    ask->path.limit = patience_of_dropper(ask);
    switch (ask->drop->reason) {
    case GHOST_REASON_PROFILE:
        return explain_profile(ask);
    case GHOST_REASON_WAIT:
    case GHOST_REASON_STALL:
        return explain_wait(ask);
    case GHOST_REASON_TIMEOUT:
    case GHOST_REASON_GAP:
        return explain_absence(ask);
    case GHOST_REASON_BAN:
        return explain_ban(ask);
    case GHOST_REASON_CLOCK:
        return explain_clock(ask);
    case GHOST_REASON_UNREADABLE:
        return explain_unreadable(ask);
    case GHOST_REASON_REFUSAL:
        return explain_refusal(ask);
    case GHOST_REASON_LEAVE:
        return conclude(ask->found, CAUSE_LEFT, "Peer %u said that it was leaving.", ask->path.peer);
    case GHOST_REASON_CELL:
        return conclude(ask->found, CAUSE_MOVED_AWAY,
                        "Peers %u and %u moved into cells that are not neighbours.", ask->path.peer,
                        ask->path.dropper);
    default:
        return false;
    }
}

void cause_diagnose(const peer_story *story, story_entry *entry)
{
    const judge_event *drop = &entry->event;
    inquiry ask = {story,
                   drop,
                   &entry->grounds,
                   {entry->game, story->peer, drop->peer, (uint32_t)drop->game_time, 0},
                   &entry->diagnosis};
    entry->is_diagnosed = true;
    if (!dropper_broke_a_rule(&ask) && !(entry->game && explain(&ask)))
        conclude(ask.found, CAUSE_UNKNOWN,
                 "The capture shows too little of peers %u and %u around that time.", story->peer,
                 drop->peer);
}

/* A DROP gives the rule that applied. This finds what made it apply. */
#include "cause/flight.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    BACKLOG_LASTS = 700 * MILLISECOND
};

const char *cause_name(explain_cause cause)
{
    static const char *const names[CAUSE_COUNT] = {
        [CAUSE_UNKNOWN] = "unknown",
        [CAUSE_SLOW_LINK] = "slow-link",
        [CAUSE_JITTER] = "jitter",
        [CAUSE_NARROW_LINK] = "narrow-link",
        [CAUSE_LOSSY_LINK] = "lossy-link",
        [CAUSE_DEAD_LINK] = "dead-link",
        [CAUSE_SILENT_PEER] = "silent-peer",
        [CAUSE_CRASH] = "crash",
        [CAUSE_FROZEN_PEER] = "frozen-peer",
        [CAUSE_FROZEN_DROPPER] = "frozen-dropper",
        [CAUSE_SLOW_APPLICATION] = "slow-application",
        [CAUSE_HELD_UP] = "held-up",
        [CAUSE_LOOK_AHEAD] = "look-ahead",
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
        [CAUSE_VIOLATION] = "violation",
        [CAUSE_LATE_COMMITMENTS] = "late-commitments",
        [CAUSE_DIVERGED] = "diverged",
    };
    return names[cause];
}

explain_cause cause_family(explain_cause cause)
{
    if (cause == CAUSE_JITTER || cause == CAUSE_NARROW_LINK)
        return CAUSE_SLOW_LINK;
    return cause == CAUSE_CRASH || cause == CAUSE_FROZEN_PEER ? CAUSE_SILENT_PEER : cause;
}

const char *place_name(explain_place place)
{
    static const char *const names[] = {
        [PLACE_LINK] = "link", [PLACE_PEER] = "peer", [PLACE_DROPPER] = "dropper"};
    return names[place];
}

bool conclude(inquiry *ask, explain_cause cause, ghost_peer_id culprit, const char *format, ...)
{
    *ask->found = (diagnosis){.cause = cause, .culprit = culprit};
    ask->since = ask->from;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(ask->found->text, sizeof ask->found->text, format, arguments);
    va_end(arguments);
    return true;
}

void conclude_also(inquiry *ask, const char *format, ...)
{
    char *text = ask->found->text;
    size_t length = strlen(text);
    if (length + 2 > sizeof ask->found->text)
        return;
    text[length++] = ' ';
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + length, sizeof ask->found->text - length, format, arguments);
    va_end(arguments);
}

/* A sound implementation would have ridden out a bad link, but the reader wants to know of both. */
static bool violation_jammed_it(inquiry *ask)
{
    if (!delivery_broke_a_rule(ask))
        return false;
    diagnosis of_path;
    inquiry again = *ask;
    again.found = &of_path;
    if (path_was_bad(&again))
        conclude_also(ask, "Also: %s", of_path.text);
    return true;
}

static bool explain_lack(inquiry *ask)
{
    return either_was_frozen(ask) || peer_fell_silent(ask) || violation_jammed_it(ask) || path_was_bad(ask);
}

/* What a peer's own messages prove comes before what is measured, and that before what may have mattered. */
static bool explain_wait(inquiry *ask)
{
    return either_was_frozen(ask) || peer_fell_silent(ask) || peer_withheld_its_reveal(ask) ||
           peer_was_idle(ask, 0.5) || violation_jammed_it(ask) || path_was_bad(ask) ||
           peer_was_idle(ask, 0.2) || peer_was_held_up(ask) || peer_broke_a_rule(ask) || path_was_poor(ask);
}

/* When the oldest sample of the waiter's profile was taken. */
static ghost_time oldest_sample_time(const inquiry *ask, size_t samples)
{
    const recent_link *link = recent_find_link(ask->game, ask->waiter, ask->peer);
    size_t rank = link ? list_rank(&link->echoes, time, ask->to) : 0;
    ghost_time start = rank ? link->echoes.items[rank > samples ? rank - samples - 1 : 0].time : ask->from;
    return max_of(min_of(start, ask->from) - ask->limit, ask->to - LOOK_BACK);
}

/* BAN-4: a banned peer is not echoed. */
static bool peer_had_banned_waiter(inquiry *ask, const capture_survey *survey)
{
    list_each(const symptom, ban, &survey->symptoms)
        if (ban->kind == SYMPTOM_BAN && ban->game == ask->game->id && ban->peer == ask->peer &&
            ban->subject == ask->waiter && ban->at.game_us <= ask->to + ask->game->epoch)
            return conclude(ask, CAUSE_NO_ECHOES, ask->waiter,
                            "Peer %u had banned peer %u in packet %llu, and so echoed it no more.", ask->peer,
                            ask->waiter, (unsigned long long)ban->at.packet);
    return false;
}

/* A profile remembers: what made it fail may be over by the time of the drop. */
static bool explain_profile(inquiry *ask, const capture_survey *survey, const wire_grounds *grounds)
{
    if (grounds->age > ask->game->parameters.stale_limit) {
        ask->from = ask->to - grounds->age;
        return peer_had_banned_waiter(ask, survey) || explain_lack(ask) ||
               conclude(
                   ask, CAUSE_NO_ECHOES, ask->peer,
                   "Peer %u was running and was heard, but had echoed no new message of peer %u for %.0f ms.",
                   ask->peer, ask->waiter, in_ms(grounds->age));
    }
    inquiry whole = *ask;
    whole.from = oldest_sample_time(ask, grounds->count);
    *ask = whole;
    focus_on_slowest_echo(ask);
    if (explain_lack(ask))
        return true;
    inquiry slowest = *ask;
    *ask = whole;
    if (explain_lack(ask))
        return true;
    *ask = slowest;
    return peer_broke_a_rule(ask) || path_was_poor(ask) ||
           conclude(
               ask, CAUSE_UNKNOWN, 0,
               "By the dropper's account, the last %u round trips between peers %u and %u averaged %.1f ms. "
               "The capture does not show what slowed them.",
               grounds->count, ask->peer, ask->waiter,
               grounds->count ? in_ms((int64_t)grounds->sum) / grounds->count : 0);
}

/* The trouble began well before its end, when a peer is removed or a gap is given. */
static bool explain_absence(inquiry *ask)
{
    ghost_time end = ask->to;
    ask->limit = ask->game->parameters.forward_deadline;
    for (; ask->to > end - LOOK_BACK; ask->to = ask->from) {
        ask->from = ask->to - SECOND;
        if (explain_lack(ask))
            return true;
    }
    return false;
}

static bool explain_ban(inquiry *ask, uint32_t test)
{
    static const char *const cheats[] = {
        [GHOST_BAN_NONE] = "failed a test that this version does not define",
        [GHOST_BAN_MISMATCH] = "revealed a move that it had not committed to",
        [GHOST_BAN_ABANDONED] = "walked away from a commitment",
        [GHOST_BAN_ORDER] = "played a frame twice, or turned its clock back",
        [GHOST_BAN_COUNTER] = "miscounted its moves",
        [GHOST_BAN_SPEED] = "moved further than l in one move",
    };
    static const requirement_id tested[] = {REQ_LOCKSTEP_6, REQ_STATE_4, REQ_STATE_1, REQ_PIPELINE_6};
    const char *cheat = cheats[test <= GHOST_BAN_SPEED ? test : GHOST_BAN_NONE];
    inquiry earlier = *ask;
    earlier.from -= LOOK_BACK;
    for (size_t i = 0; i < sizeof tested / sizeof *tested; i++) {
        const judge_violation *proof = violation_by_peer(&earlier, tested[i]);
        if (proof)
            return conclude(ask, CAUSE_CHEAT, ask->peer, "Peer %u %s. Packet %llu shows it: %s.", ask->peer,
                            cheat, (unsigned long long)proof->packet, proof->message);
    }
    return conclude(ask, CAUSE_CHEAT, ask->peer,
                    "Peer %u says that peer %u %s. The capture lacks the messages that would confirm it.",
                    ask->waiter, ask->peer, cheat);
}

/* The newest message of the peer, up to this number, that is readable or else is not; or NULL. */
static const recent_message *newest_message(const inquiry *ask, uint32_t number, bool is_readable)
{
    const recent_peer *peer = recent_find_peer(ask->game, ask->peer);
    for (size_t i = peer ? list_rank(&peer->messages, number, number) : 0; i-- > 0;)
        if (is_readable ? peer->messages.items[i].is_readable : peer->messages.items[i].field != NULL)
            return &peer->messages.items[i];
    return NULL;
}

static bool explain_clock(inquiry *ask, const wire_grounds *grounds)
{
    const ghost_game *game = &ask->game->parameters;
    const recent_message *newest = newest_message(ask, grounds->consumed, true);
    if (!newest || newest->number != grounds->consumed)
        return false;
    int64_t lead = (int64_t)newest->frame * game->frame_period - (ask->to + ask->game->epoch);
    if (lead > 2 * (int64_t)game->clock_lead)
        return conclude(
            ask, CAUSE_RACING_CLOCK, ask->peer,
            "Peer %u was at frame %u, %.1f s ahead of the game's time: it cheats, or its clock runs fast.",
            ask->peer, newest->frame, in_ms(lead) / 1e3);
    return conclude(
        ask, CAUSE_FAR_AHEAD, ask->waiter,
        "Peer %u was at frame %u, on time, and peer %u had fallen more than 256 moves behind, at frame %u.",
        ask->peer, newest->frame, ask->waiter, grounds->frame);
}

static bool explain_unreadable(inquiry *ask, const wire_grounds *grounds)
{
    const recent_message *broken = newest_message(ask, grounds->consumed, false);
    if (broken)
        return conclude(
            ask, CAUSE_UNREADABLE_MESSAGE, ask->peer,
            "Message %u of peer %u cannot be read: %s %s. It has a fault, or speaks a later version.",
            (unsigned)broken->number, ask->peer, broken->field, broken->problem);
    return conclude(ask, CAUSE_UNREADABLE_MESSAGE, ask->peer,
                    "Peer %u could not read a message of peer %u, which is not in the capture.", ask->waiter,
                    ask->peer);
}

/* The refusal goes back to a drop between the teammate and the peer, made by either. */
static bool explain_refusal(inquiry *ask, const symptom *first, const symptom *end, ghost_peer_id mate)
{
    const symptom *origin = NULL;
    for (const symptom *drop = first; drop < end; drop++) {
        if (drop->kind != SYMPTOM_DROP || drop->game != ask->game->id ||
            drop->at.game_us > ask->to + ask->game->epoch + 5 * (ghost_time)TRACE_SLACK)
            continue;
        bool is_boot = drop->peer == mate && drop->subject == ask->peer && wire_reason_is_boot(drop->reason);
        bool is_grievance =
            drop->peer == ask->peer && drop->subject == mate && drop->reason == GHOST_REASON_WAIT;
        if (is_boot || (is_grievance && !(origin && origin->peer == mate &&
                                          drop->at.game_us - origin->at.game_us < LOOK_BACK)))
            origin = drop;
    }
    conclude(ask, CAUSE_REFUSAL, ask->peer, "Peer %u followed its teammate %u,", ask->waiter, mate);
    ask->found->other = mate;
    if (!origin)
        conclude_also(ask, "whose own quarrel with peer %u is not in the capture.", ask->peer);
    else
        conclude_also(ask,
                      origin->peer == mate ? "which had booted peer %u in packet %llu."
                                           : "which peer %u had dropped in lockstep in packet %llu.",
                      ask->peer, (unsigned long long)origin->at.packet);
    return true;
}

/* PIPELINE-11 and PIPELINE-12: an answer is due first, and the move later. */
static bool explain_deadline(inquiry *ask, const recent_peer *dropper, const symptom *drop)
{
    const recent_message *had = newest_message(ask, drop->grounds.consumed, true);
    const recent_message *unanswered =
        opening_from(dropper, (uint32_t)max_of(had ? had->frame + 1 : 0, drop->frame));
    bool lacks_answer = unanswered && ask->to - unanswered->time >= ask->limit - SAME_TIME;
    const recent_message *opening = lacks_answer ? unanswered : opening_of(dropper, drop->frame);
    ask->from = opening && opening->time < ask->to ? opening->time : ask->to - ask->limit;
    ask->frame = opening ? opening->frame : drop->frame;
    const inquiry asked = *ask;
    if (!explain_wait(ask))
        return false;
    if (opening && had && had->number == drop->grounds.consumed)
        conclude_also(ask,
                      lacks_answer
                          ? "Peer %u had no answer to frame %u after %.0f ms, its first deadline."
                          : "Peer %u had the commitment for frame %u, but no reveal after %.0f ms, its "
                            "second deadline.",
                      asked.waiter, asked.frame, in_ms(asked.to - asked.from));
    return true;
}

/* The peer whose move came last may only have passed another's delay on. */
static bool explain_standstill(inquiry *ask, symptom *wait)
{
    frame_step step = slowest_step(ask->game, recent_find_peer(ask->game, ask->waiter), wait->frame, ask->to);
    ask->frame = wait->frame;
    if (either_was_frozen(ask))
        return true;
    if (step.peer && step.excess >= wait->first_wait_us / 3) {
        ask->waiter = step.waiter;
        ask->peer = step.peer;
        ask->from = step.from;
        ask->to = step.to;
        wait->subject = step.peer == wait->peer ? step.waiter : step.peer;
    }
    /* The round trip that it always had is no cause. */
    ask->usual_trip = least_round_trip(ask->game, ask->waiter, ask->peer);
    ask->limit += ask->usual_trip * 3 / 2;
    return ask->peer && explain_wait(ask);
}

/* In a plain game, of several messages that come just as a wait ends, the wrong one may seem awaited. */
static bool anybody_was_late(inquiry *ask)
{
    const recent_message *opening = frame_at(recent_find_peer(ask->game, ask->waiter), ask->from).opening;
    list_each(const recent_peer, peer, &ask->game->peers) {
        ask->peer = (ghost_peer_id)peer->id;
        bool is_waiter = ask->peer == ask->waiter;
        if (!is_waiter && !(opening && recent_may_be_active(opening, peer->id)))
            continue;
        if (peer_withheld_its_reveal(ask) ||
            (!is_waiter && (either_was_frozen(ask) || peer_was_idle(ask, 0.5))))
            return true;
    }
    return false;
}

/* A backlog outlasts the fault that made it. */
static bool path_had_been_bad(inquiry ask, ghost_peer_id waiter, ghost_peer_id peer, ghost_time *since)
{
    ask.waiter = waiter;
    ask.peer = peer;
    ask.from -= BACKLOG_LASTS;
    if (!peer || !path_was_poor(&ask) || (ask.found->cause == CAUSE_LOSSY_LINK && ask.found->loss < 0.2))
        return false;
    ask.found->is_slight = true;
    *since = ask.since;
    return true;
}

static bool explain_stutter(inquiry *ask, symptom *wait)
{
    const recent_peer *waiter = recent_find_peer(ask->game, ask->waiter);
    if (!ask->peer && waiter && waiter->links.count == 1)
        ask->peer = (ghost_peer_id)waiter->links.items[0].sender;
    bool is_explained = ask->game->is_pipelined ? explain_standstill(ask, wait)
                        : ask->peer             ? explain_wait(ask)
                                                : either_was_frozen(ask);
    bool is_held_up = is_explained && ask->found->cause == CAUSE_HELD_UP;
    if (is_explained && !is_held_up && !ask->found->is_slight)
        return true;
    diagnosis further;
    inquiry again = *ask;
    again.found = &further;
    if ((!ask->game->is_pipelined && anybody_was_late(&again)) ||
        (is_held_up && path_had_been_bad(again, ask->peer, ask->found->culprit, &again.since)) ||
        path_had_been_bad(again, ask->waiter, ask->peer, &again.since)) {
        *ask->found = further;
        ask->since = again.since;
        return true;
    }
    return is_explained;
}

static bool explain_drop(inquiry *ask, const capture_survey *survey, const symptom *drop)
{
    const recent_peer *dropper = recent_find_peer(ask->game, ask->waiter);
    const recent_message *opening = opening_of(dropper, drop->frame);
    const symptom *all = survey->symptoms.items;
    switch (drop->reason) {
    case GHOST_REASON_PROFILE:
        ask->limit = dropper && dropper->parameters.threshold ? dropper->parameters.threshold : ask->limit;
        return explain_profile(ask, survey, &drop->grounds);
    case GHOST_REASON_STALL:
    case GHOST_REASON_WAIT:
        ask->limit = drop->reason == GHOST_REASON_STALL ? ask->game->parameters.stall_limit : ask->limit;
        if (ask->game->is_pipelined)
            return explain_deadline(ask, dropper, drop);
        ask->from = opening && opening->time < ask->to ? opening->time : ask->to - ask->limit;
        return explain_wait(ask);
    case GHOST_REASON_TIMEOUT:
    case GHOST_REASON_GAP:
        return explain_absence(ask);
    case GHOST_REASON_BAN:
        return explain_ban(ask, drop->grounds.detail);
    case GHOST_REASON_CLOCK:
        return explain_clock(ask, &drop->grounds);
    case GHOST_REASON_UNREADABLE:
        return explain_unreadable(ask, &drop->grounds);
    case GHOST_REASON_REFUSAL:
        return explain_refusal(ask, all, all + survey->symptoms.count, (ghost_peer_id)drop->grounds.detail);
    case GHOST_REASON_LEAVE:
        return conclude(ask, CAUSE_LEFT, ask->peer, "Peer %u said that it was leaving.", ask->peer);
    case GHOST_REASON_CELL:
        return conclude(ask, CAUSE_MOVED_AWAY, 0, "Peers %u and %u moved into cells that are not neighbours.",
                        ask->peer, ask->waiter);
    default:
        return false;
    }
}

static bool explain(inquiry *ask, const capture_survey *survey, symptom *effect)
{
    switch (effect->kind) {
    case SYMPTOM_DROP:
        return drop_broke_a_rule(ask, effect->at.packet) || explain_drop(ask, survey, effect);
    case SYMPTOM_WAIT:
        ask->from = effect->start.game_us - ask->game->epoch;
        ask->limit = effect->first_wait_us;
        ask->to = ask->from + ask->limit;
        return explain_stutter(ask, effect);
    case SYMPTOM_BAN:
        return drop_broke_a_rule(ask, effect->at.packet) || explain_ban(ask, effect->reason);
    default:
        return explain_absence(ask);
    }
}

void cause_diagnose(const capture_survey *survey, const recent_game *game, const timed_violations *violations,
                    symptom *effect)
{
    ghost_time time = effect->at.game_us - game->epoch;
    inquiry ask = {.game = game,
                   .violations = violations,
                   .waiter = effect->peer,
                   .peer = effect->subject,
                   .from = time,
                   .to = time,
                   .limit = max_wait_of(game, effect->peer),
                   .found = &effect->diagnosis};
    if (explain(&ask, survey, effect)) {
        if (ask.since + game->epoch < effect->start.game_us)
            effect->start = recent_moment(game, ask.since);
    } else if (effect->subject) {
        conclude(&ask, CAUSE_UNKNOWN, 0,
                 "The capture shows no clear fault of peers %u and %u around that time.", effect->subject,
                 effect->peer);
        if (effect->kind == SYMPTOM_DROP && wire_reason_is_boot(effect->reason))
            describe_path(&ask);
    } else {
        conclude(&ask, CAUSE_UNKNOWN, 0, "The capture does not show whom peer %u waited for.", effect->peer);
    }
}

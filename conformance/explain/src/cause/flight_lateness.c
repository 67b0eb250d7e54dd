/* What a running peer of a pipelined game was doing while it was awaited, as its messages and rows tell. */
#include "cause/flight.h"
#include "cause/lateness.h"

static bool withheld(inquiry *ask, const recent_peer *peer, const recent_message *opening)
{
    if (!opening || opening->kind != WIRE_COMMIT)
        return false;
    /* Only the messages up to the first that is missing show that it had not revealed. */
    const recent_message *last = opening;
    ghost_time until = opening->time;
    for (; last < peer->messages.items + peer->messages.count; last++) {
        if (last > opening && last->number != last[-1].number + 1)
            break;
        until = last->is_readable ? last->time : until;
        if (last->moves_to >= opening->frame)
            break;
    }
    ghost_time ready =
        min_of(ready_at(ask->game, peer, opening), opening->time + longest_lawful_wait(ask, opening));
    if (!overlap(ask, ready, until) ||
        until - ready <= max_of((ask->to - ask->from) / 3, 3 * (ghost_time)TRACE_SLACK))
        return false;
    conclude(ask, CAUSE_WITHHELD_REVEAL, ask->peer,
             "Peer %u committed for frame %u and kept running, but did not reveal for %.0f ms after that "
             "commitment was ready.",
             ask->peer, opening->frame, in_ms(until - ready));
    ask->since = opening->time;
    return true;
}

bool withheld_in_flight(inquiry *ask, const recent_peer *peer)
{
    return withheld(ask, peer, opening_of(peer, ask->frame)) ||
           withheld(ask, peer, frame_at(peer, ask->from).opening);
}

/* The opening after `before`, which another peer had made first. */
typedef struct late_opening {
    played_frame before;
    idleness late;
    ghost_peer_id first;
} late_opening;

static ghost_time length_of(idleness idle)
{
    return idle.to - idle.from;
}

/* The latest of a run of late openings, one of which takes up this share of the span. */
static late_opening find_late_opening(const inquiry *ask, const recent_peer *peer, double share)
{
    late_opening found = {0};
    late_opening peak = {0};
    for (played_frame frame = frame_at(peer, ask->from - ask->limit - SECOND);
         frame.opening && frame.opening->time <= ask->to; frame = frame_after(peer, &frame)) {
        late_opening one = {.before = frame};
        one.late.to =
            (frame.next_opening ? frame.next_opening : &peer->messages.items[peer->messages.count - 1])->time;
        one.late.from =
            min_of(could_open_at(ask->game, peer, frame.opening->frame + 1, &one.first), one.late.to);
        if (!frame.is_whole || length_of(one.late) < ask->game->parameters.frame_period) {
            peak = (late_opening){0};
            continue;
        }
        peak = length_of(one.late) > length_of(peak.late) ? one : peak;
        /* It hears of the frame a trip after the waiter has opened it. */
        ghost_time trip = least_round_trip(ask->game, ask->peer, one.first);
        if ((double)overlap(ask, one.late.from - trip, one.late.to) >=
                share * (double)(ask->to - ask->from) &&
            (double)length_of(one.late) >= share * (double)(ask->to - ask->from - trip) &&
            length_of(peak.late) > length_of(found.late))
            found = peak;
    }
    return found;
}

/* No other pause of half the length comes just before this one, or just after. */
static bool pauses_only_once(const recent_peer *peer, const played_frame *before, ghost_time pause)
{
    const recent_message *previous = frame_at(peer, before->opening->time - 1).opening;
    played_frame after = frame_after(peer, before);
    return before->opening->time - previous->time < pause / 2 &&
           !(after.next_opening && after.is_whole &&
             after.next_opening->time - after.opening->time >= pause / 2);
}

static void conclude_one_stall(inquiry *ask, const recent_peer *peer, const late_opening *found)
{
    ghost_time period = ask->game->parameters.frame_period;
    const recent_message *before = found->before.opening;
    idleness stall = {before->time + period, found->late.to};
    if (!shows_life(peer, &found->before, (idleness){found->late.from + period, found->late.to - 1}))
        conclude(ask, CAUSE_UNKNOWN, ask->peer,
                 "Peer %u opened frame %u late by %.0f ms. That is too short to tell whether its application "
                 "or its whole process stood still.",
                 ask->peer, before->frame + 1, in_ms(length_of(found->late)));
    else if (!looked_ahead(ask, peer, &found->before, stall))
        conclude(ask, CAUSE_SLOW_APPLICATION, ask->peer,
                 "Peer %u was running and had room for a frame, but its application submitted no move for "
                 "%.0f ms after frame %u.",
                 ask->peer, in_ms(stall.to - before->time), before->frame);
}

static void conclude_lagging(inquiry *ask, const recent_peer *peer, const late_opening *found)
{
    ghost_time period = ask->game->parameters.frame_period;
    const recent_message *before = found->before.opening;
    const recent_message *earlier = opening_from(peer, before->frame - min_of(before->frame, FRAMES_AROUND));
    ghost_time pace =
        (found->late.to - earlier->time) / (before->frame + 1 - min_of(earlier->frame, before->frame));
    if (pace <= period * 5 / 4)
        conclude(ask, CAUSE_LATE_COMMITMENTS, ask->peer,
                 "Peer %u was running, and committed frame after frame up to %.0f ms later than its round "
                 "trip explains: it had the opening of peer %u for frame %u for that long. That lets it look "
                 "ahead; an application that lags would look the same.",
                 ask->peer, in_ms(length_of(found->late)), found->first, before->frame + 1);
    else
        conclude(ask, CAUSE_SLOW_APPLICATION, ask->peer,
                 "Peer %u was running, but its application submitted move after move late: it was %.0f ms "
                 "behind after frame %u, with frames of %.0f ms.",
                 ask->peer, in_ms(length_of(found->late)), before->frame, in_ms(period));
}

bool opened_late(inquiry *ask, const recent_peer *peer, double share)
{
    late_opening found = find_late_opening(ask, peer, share);
    if (!found.before.opening)
        return false;
    ghost_time pause = found.late.to - found.before.opening->time;
    if (pause + ask->game->parameters.frame_period >= length_of(found.late) &&
        pauses_only_once(peer, &found.before, pause))
        conclude_one_stall(ask, peer, &found);
    else
        conclude_lagging(ask, peer, &found);
    ask->since = found.late.from;
    return true;
}

bool held_up_in_flight(inquiry *ask, const recent_peer *peer)
{
    const recent_message *opening = opening_of(peer, ask->frame);
    frame_step step = opening ? last_answer(ask->game, peer, opening) : (frame_step){0};
    if (!step.peer || step.peer == ask->waiter || step.excess < (ask->to - ask->from) / 3)
        return false;
    conclude(ask, CAUSE_HELD_UP, step.peer, "Peer %u itself waited %.1f ms for peer %u to answer frame %u.",
             ask->peer, in_ms(step.to - opening->time), step.peer, opening->frame);
    ask->found->other = ask->peer;
    return true;
}

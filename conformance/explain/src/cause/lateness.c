/* What the dropped peer itself was doing, as its own messages tell. */
#include "cause/cause.h"

#include <stdio.h>

static int64_t after(const inquiry *ask, uint32_t timestamp)
{
    return wire_signed(timestamp - ask->path.time);
}

/* The peer's readable messages on either side of the path's time. `is_whole`: none is missing between them.
 */
typedef struct surroundings {
    const kept_message *before, *next;
    bool is_whole;
} surroundings;

static surroundings around(const inquiry *ask)
{
    const kept_game *game = ask->path.game;
    surroundings found = {.is_whole = true};
    uint32_t newest = game->recent->newest_message;
    for (uint32_t number = newest; number && newest - number < KEPT_RECENT_MESSAGES && !found.before;
         number--) {
        const kept_message *message = kept_recent_message(game, number);
        if (!message)
            found.is_whole = false;
        else if (message->play && after(ask, message->play->timestamp) <= 0)
            found.before = message;
        else if (message->play)
            found = (surroundings){NULL, message, true};
    }
    return found;
}

/* STATE-5 has a running peer issue a message in every ping_deadline, and I3P delivers each in the end. */
bool peer_was_silent(const inquiry *ask)
{
    const kept_game *game = ask->path.game;
    surroundings near = around(ask);
    uint32_t spoke_at = game->recent->of_peer.newest;
    int64_t silence = wire_signed(game->recent->of_game.newest - spoke_at);
    int64_t longest = game->parameters.ping_deadline + TRACE_SLACK;
    unsigned peer = ask->path.peer;
    if (near.before && near.next) {
        int64_t pause = wire_signed(near.next->play->timestamp - near.before->play->timestamp);
        return near.is_whole && pause > longest &&
               conclude(ask->found, CAUSE_SILENT_PEER,
                        "Peer %u issued nothing for %.0f ms after its message %u, and then went on with "
                        "the next number: its process was not running.",
                        peer, in_ms(pause), near.before->number);
    }
    if (near.next || !game->recent->of_peer.is_known || after(ask, spoke_at) > longest ||
        silence < 2 * longest || peer_is_heard_after(&ask->path, spoke_at + (uint32_t)longest))
        return false;
    return conclude(ask->found, CAUSE_SILENT_PEER,
                    "Nobody in the capture heard from peer %u in the %.1f s after its message %u: it "
                    "crashed or hung, or lost its whole connection.",
                    peer, in_ms(silence) / 1e3, game->recent->newest_message);
}

static const kept_message *next_with_move(const kept_game *game, uint32_t from)
{
    for (uint32_t number = from; number <= game->recent->newest_message; number++) {
        const kept_message *message = kept_recent_message(game, number);
        if (kept_has_move(message))
            return message;
    }
    return NULL;
}

static const kept_message *opening_before(const kept_game *game, const kept_message *from)
{
    const kept_message *message = from;
    for (uint32_t number = from->number; number && from->number - number < KEPT_RECENT_MESSAGES; number--) {
        message = kept_recent_message(game, number);
        if (message && message->play && message->play->frame != from->play->frame)
            break;
        if (kept_is_opening(message))
            return message;
    }
    return NULL;
}

static bool withheld_its_reveal(const inquiry *ask, const kept_message *opening, const kept_message *move)
{
    const kept_game *game = ask->path.game;
    const kept_peer *peer = kept_find_peer(game, ask->path.peer);
    int64_t allowed = peer && peer->parameters_in ? peer->parameters.max_wait : STANDARD_MAX_WAIT;
    int64_t unrevealed =
        wire_signed((move ? move->play->timestamp : game->recent->of_peer.newest) - opening->play->timestamp);
    if (opening->play->kind != WIRE_COMMIT || unrevealed <= allowed + 2 * TRACE_SLACK ||
        game->parameters.mode != GHOST_MODE_GHOST)
        return false;
    return conclude(ask->found, CAUSE_WITHHELD_REVEAL,
                    "Peer %u committed for frame %u and kept running, with a sound link, but did not "
                    "reveal for %.0f ms; its own max_wait is %.0f ms.",
                    ask->path.peer, opening->play->frame, in_ms(unrevealed), in_ms(allowed));
}

/* The last peer that the message drops for `wait` or `stall`, or 0. */
static ghost_peer_id timed_out_in(const kept_message *message)
{
    const kept_decision *decision = message && message->play ? message->play->last_decision : NULL;
    while (decision && decision->reason != GHOST_REASON_WAIT && decision->reason != GHOST_REASON_STALL)
        decision = decision->earlier;
    return decision ? decision->subject : 0;
}

static ghost_peer_id next_timed_out(const inquiry *ask, const kept_message *opening)
{
    for (uint32_t number = opening->number + 1; number <= ask->path.game->recent->newest_message; number++) {
        const kept_message *message = kept_recent_message(ask->path.game, number);
        if (message && message->play && message->play->frame > opening->play->frame)
            break;
        ghost_peer_id third = timed_out_in(message);
        if (third && third != ask->path.dropper)
            return third;
    }
    return 0;
}

/* How long the peer waited in a frame shows in its move for the next one. */
static bool was_held_up(const inquiry *ask, const kept_message *opening, const kept_message *move)
{
    const kept_game *game = ask->path.game;
    const kept_message *following = move ? next_with_move(game, move->number + 1) : NULL;
    if (!following || following->play->wait <= game->parameters.frame_period / 2 ||
        after(ask, opening->play->timestamp) + following->play->wait <
            -(int64_t)game->parameters.frame_period)
        return false;
    char third[48] = "another peer";
    if (next_timed_out(ask, opening))
        snprintf(third, sizeof third, "peer %u, which it then dropped", next_timed_out(ask, opening));
    return conclude(ask->found, CAUSE_HELD_UP,
                    "The link was sound, but peer %u itself waited %.1f ms in frame %u, for %s.",
                    ask->path.peer, in_ms(following->play->wait), opening->play->frame, third);
}

static const kept_message *newest_opening(const inquiry *ask)
{
    surroundings near = around(ask);
    return near.before ? opening_before(ask->path.game, near.before) : NULL;
}

static bool conclude_slow_application(const inquiry *ask, const kept_message *opening)
{
    return conclude(ask->found, CAUSE_SLOW_APPLICATION,
                    "Peer %u was running, but its application was behind: it had opened frame %u, %.1f "
                    "ms before the drop at frame %u.",
                    ask->path.peer, opening->play->frame, in_ms(-after(ask, opening->play->timestamp)),
                    ask->grounds->frame);
}

/* Whether the peer could have moved through all of the dropper's wait, whatever the link did. */
bool peer_was_idle(const inquiry *ask)
{
    const kept_game *game = ask->path.game;
    const kept_message *opening = newest_opening(ask);
    if (!opening)
        return false;
    const kept_message *move = next_with_move(game, opening->number);
    const kept_message *following = move ? next_with_move(game, move->number + 1) : NULL;
    if (!following || opening->play->frame >= ask->grounds->frame)
        return false;
    return after(ask, opening->play->timestamp) + following->play->wait <
               -ask->path.limit - game->parameters.frame_period &&
           conclude_slow_application(ask, opening);
}

/* With a sound link, a missing move is one that was not made. */
bool peer_was_late(const inquiry *ask)
{
    const kept_game *game = ask->path.game;
    const kept_message *opening = newest_opening(ask);
    if (!opening)
        return false;
    const kept_message *move = next_with_move(game, opening->number);
    if (withheld_its_reveal(ask, opening, move) || was_held_up(ask, opening, move))
        return true;
    const kept_message *earlier = kept_recent_message(game, opening->number - 1);
    earlier = earlier && earlier->play ? opening_before(game, earlier) : NULL;
    if (opening->play->frame >= ask->grounds->frame && earlier &&
        was_held_up(ask, earlier, next_with_move(game, earlier->number)))
        return true;
    bool was_on_time =
        opening->play->frame == ask->grounds->frame && after(ask, opening->play->timestamp) < -TRACE_SLACK;
    return opening->play->frame <= ask->grounds->frame && !was_on_time &&
           conclude_slow_application(ask, opening);
}

/* What the dropped peer itself was doing, as its own messages tell. */
#include "why.h"

static int64_t after(const why_inquiry *ask, uint32_t timestamp)
{
    return wire_signed(timestamp - ask->path.time);
}

/* The peer's readable messages on either side of the path's time. `is_whole`: none is missing between them.
 */
typedef struct surroundings {
    const why_message *before, *next;
    bool is_whole;
} surroundings;

static surroundings around(const why_inquiry *ask)
{
    const why_game *game = ask->path.game;
    surroundings found = {.is_whole = true};
    for (uint32_t number = game->newest; number && game->newest - number < WHY_MESSAGES && !found.before;
         number--) {
        const why_message *message = why_message_at(game, number);
        if (!message)
            found.is_whole = false;
        else if (message->is_readable && after(ask, message->timestamp) <= 0)
            found.before = message;
        else if (message->is_readable)
            found = (surroundings){NULL, message, true};
    }
    return found;
}

/* STATE-5 has a running peer issue a message in every ping_deadline, and I3P delivers each in the end. */
bool why_was_silent(const why_inquiry *ask)
{
    const why_game *game = ask->path.game;
    surroundings near = around(ask);
    int64_t longest = game->parameters.ping_deadline + WHY_SLACK;
    unsigned peer = ask->path.peer;
    if (near.before && near.next) {
        int64_t pause = wire_signed(near.next->timestamp - near.before->timestamp);
        return near.is_whole && pause > longest &&
               why_conclude(ask->found, WHY_SILENT_PEER,
                            "Peer %u issued nothing for %.0f ms after its message %u, and then went on with "
                            "the next number: its process was not running.",
                            peer, why_ms(pause), near.before->number);
    }
    if (near.next || !game->has_spoken || after(ask, game->spoke_at) > longest ||
        wire_signed(game->now - game->spoke_at) < 2 * longest ||
        why_is_heard_after(&ask->path, game->spoke_at + (uint32_t)longest))
        return false;
    return why_conclude(ask->found, WHY_SILENT_PEER,
                        "Nobody in the capture heard from peer %u in the %.1f s after its message %u: it "
                        "crashed or hung, or lost its whole connection.",
                        peer, why_ms(wire_signed(game->now - game->spoke_at)) / 1e3, game->newest);
}

static const why_message *next_with_move(const why_game *game, uint32_t from)
{
    for (uint32_t number = from; number <= game->newest; number++) {
        const why_message *message = why_message_at(game, number);
        if (message && (message->play == WIRE_MOVE || message->play == WIRE_REVEAL))
            return message;
    }
    return NULL;
}

static const why_message *opening_before(const why_game *game, const why_message *from)
{
    const why_message *message = from;
    for (uint32_t number = from->number; number && from->number - number < WHY_MESSAGES; number--) {
        message = why_message_at(game, number);
        if (message && message->is_readable && message->frame != from->frame)
            break;
        if (message && (message->play == WIRE_MOVE || message->play == WIRE_COMMIT))
            return message;
    }
    return NULL;
}

static bool withheld_its_reveal(const why_inquiry *ask, const why_message *opening, const why_message *move)
{
    const why_game *game = ask->path.game;
    int64_t allowed = game->has_settings ? game->settings.max_wait : WHY_STANDARD_WAIT;
    int64_t unrevealed = wire_signed((move ? move->timestamp : game->spoke_at) - opening->timestamp);
    if (opening->play != WIRE_COMMIT || unrevealed <= allowed + 2 * WHY_SLACK ||
        game->parameters.mode != GHOST_MODE_GHOST)
        return false;
    return why_conclude(ask->found, WHY_WITHHELD_REVEAL,
                        "Peer %u committed for frame %u and kept running, with a sound link, but did not "
                        "reveal for %.0f ms; its own max_wait is %.0f ms.",
                        ask->path.peer, opening->frame, why_ms(unrevealed), why_ms(allowed));
}

static ghost_peer_id next_timed_out(const why_inquiry *ask, const why_message *opening)
{
    for (uint32_t number = opening->number + 1; number <= ask->path.game->newest; number++) {
        const why_message *message = why_message_at(ask->path.game, number);
        if (message && message->is_readable && message->frame > opening->frame)
            break;
        if (message && message->timed_out && message->timed_out != ask->path.dropper)
            return message->timed_out;
    }
    return 0;
}

/* How long the peer waited in a frame shows in its move for the next one. */
static bool was_held_up(const why_inquiry *ask, const why_message *opening, const why_message *move)
{
    const why_game *game = ask->path.game;
    const why_message *following = move ? next_with_move(game, move->number + 1) : NULL;
    if (!following || following->wait <= game->parameters.frame_period / 2 ||
        after(ask, opening->timestamp) + following->wait < -(int64_t)game->parameters.frame_period)
        return false;
    char third[48] = "another peer";
    if (next_timed_out(ask, opening))
        snprintf(third, sizeof third, "peer %u, which it then dropped", next_timed_out(ask, opening));
    return why_conclude(ask->found, WHY_HELD_UP,
                        "The link was sound, but peer %u itself waited %.1f ms in frame %u, for %s.",
                        ask->path.peer, why_ms(following->wait), opening->frame, third);
}

static const why_message *newest_opening(const why_inquiry *ask)
{
    surroundings near = around(ask);
    return near.before ? opening_before(ask->path.game, near.before) : NULL;
}

static bool conclude_slow_application(const why_inquiry *ask, const why_message *opening)
{
    return why_conclude(ask->found, WHY_SLOW_APPLICATION,
                        "Peer %u was running, but its application was behind: it had opened frame %u, %.1f "
                        "ms before the drop at frame %u.",
                        ask->path.peer, opening->frame, why_ms(-after(ask, opening->timestamp)),
                        ask->grounds->frame);
}

/* Whether the peer could have moved through all of the dropper's wait, whatever the link did. */
bool why_was_idle(const why_inquiry *ask)
{
    const why_game *game = ask->path.game;
    const why_message *opening = newest_opening(ask);
    if (!opening)
        return false;
    const why_message *move = next_with_move(game, opening->number);
    const why_message *following = move ? next_with_move(game, move->number + 1) : NULL;
    if (!following || opening->frame >= ask->grounds->frame)
        return false;
    return after(ask, opening->timestamp) + following->wait <
               -ask->path.limit - game->parameters.frame_period &&
           conclude_slow_application(ask, opening);
}

/* With a sound link, a missing move is one that was not made. */
bool why_was_late(const why_inquiry *ask)
{
    const why_game *game = ask->path.game;
    const why_message *opening = newest_opening(ask);
    if (!opening)
        return false;
    const why_message *move = next_with_move(game, opening->number);
    if (withheld_its_reveal(ask, opening, move) || was_held_up(ask, opening, move))
        return true;
    const why_message *earlier = why_message_at(game, opening->number - 1);
    earlier = earlier && earlier->is_readable ? opening_before(game, earlier) : NULL;
    if (opening->frame >= ask->grounds->frame && earlier &&
        was_held_up(ask, earlier, next_with_move(game, earlier->number)))
        return true;
    bool was_on_time = opening->frame == ask->grounds->frame && after(ask, opening->timestamp) < -WHY_SLACK;
    return opening->frame <= ask->grounds->frame && !was_on_time && conclude_slow_application(ask, opening);
}

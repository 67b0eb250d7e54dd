/* Ghost messages: moves by frame, commitments and their reveals, drops and respawns. */
#include "state.h"
#include "trace/ghost/issuer.h"

#include <string.h>

enum {
    MOST_MESSAGES_SEARCHED = 64 /* keeps the time linear through a long run of pings */
};

typedef struct frame_messages {
    const kept_message *opening, *move; /* an open move is both */
} frame_messages;

static const frame_messages *find_frame(const kept_game *game, ghost_peer_id origin, uint32_t frame)
{
    const kept_peer *peer = kept_find_peer(game, origin);
    return peer ? number_map_get(&peer->frames, frame) : NULL;
}

static const kept_message *if_known(const kept_message *message, const kept_datagram *now)
{
    return message && kept_known_by(message->first_in, now) ? message : NULL;
}

const kept_message *kept_opening(const kept_datagram *now, ghost_peer_id origin, uint32_t frame)
{
    const frame_messages *found = find_frame(now->game, origin, frame);
    return found ? if_known(found->opening, now) : NULL;
}

const kept_message *kept_move(const kept_datagram *now, ghost_peer_id origin, uint32_t frame)
{
    const frame_messages *found = find_frame(now->game, origin, frame);
    return found ? if_known(found->move, now) : NULL;
}

const kept_message *kept_move_before(const kept_datagram *now, const kept_message *message, uint32_t frame)
{
    const kept_message *move = kept_move(now, message->origin, frame - 1);
    /* After skipped frames, only an unbroken run of messages shows which move was the last. */
    for (uint32_t back = 1; !move && back <= MOST_MESSAGES_SEARCHED; back++) {
        const kept_message *earlier = kept_find_message(now, message->origin, message->number - back);
        if (!earlier)
            break;
        if (kept_has_move(earlier) && earlier->play->frame < frame)
            move = earlier;
    }
    return move;
}

const kept_message *kept_counterpart(const kept_game *game, const kept_message *message)
{
    const frame_messages *frame = find_frame(game, message->origin, message->play->frame);
    if (!frame)
        return NULL;
    bool is_commit = message->play->kind == WIRE_COMMIT;
    const kept_message *other = is_commit ? frame->move : frame->opening;
    return kept_play_kind(other) == (is_commit ? WIRE_REVEAL : WIRE_COMMIT) ? other : NULL;
}

kept_proof kept_commitment_proof(const kept_datagram *now, const kept_message *message)
{
    const kept_message *other = if_known(kept_counterpart(now->game, message), now);
    if (!other)
        return KEPT_PROOF_UNVERIFIED;
    bool agrees = memcmp(other->play->commitment, message->play->commitment, WIRE_COMMITMENT_SIZE) == 0;
    return agrees ? KEPT_PROOF_GOOD : KEPT_PROOF_BAD;
}

kept_delay kept_wait_kind(const kept_datagram *now, const kept_message *move)
{
    const kept_message *before = kept_move_before(now, move, move->play->frame);
    const kept_message *opening = before ? kept_opening(now, move->origin, before->play->frame) : NULL;
    return opening ? opening->play->awaited : KEPT_DELAY_UNKNOWN;
}

/* PROFILE-5 puts a VIEW of every hold delay that can be awaited in the opening message. */
static kept_delay awaited_at_opening(const kept_message *message, const wire_ghost_message *ghost,
                                     size_t size)
{
    kept_delay kind = size > FULL_MESSAGE ? KEPT_DELAY_UNKNOWN : KEPT_DELAY_PROXIMITY;
    for (size_t i = 0; i < ghost->grounds_count; i++) {
        const wire_grounds *grounds = &ghost->grounds[i];
        if (!grounds->basis || grounds->basis >= ghost->frame - 1 ||
            !ghost_wire_set_has(&ghost->active, grounds->peer))
            continue;
        kept_grounds facts = kept_weigh(message->first_in, message, grounds);
        if (facts.delay == KEPT_DELAY_HOLD && facts.zone == KEPT_ZONE_MEETS)
            return KEPT_DELAY_HOLD;
        if (facts.delay != KEPT_DELAY_NONE &&
            (facts.zone == KEPT_ZONE_MEETS || facts.zone == KEPT_ZONE_UNKNOWN))
            kind = KEPT_DELAY_UNKNOWN;
    }
    return kind;
}

static void add_to_frame(kept_trace *kept, kept_peer *origin, const kept_message *message)
{
    frame_messages *frame = kept_obtain(kept, &origin->frames, message->play->frame, sizeof *frame);
    if (frame && !frame->opening && kept_is_opening(message))
        frame->opening = message;
    if (frame && !frame->move && kept_has_move(message))
        frame->move = message;
}

static void add_decision(kept_trace *kept, kept_peer *origin, kept_message *message,
                         const wire_grounds *grounds)
{
    kept_decision *decision = kept_allocate(kept, sizeof *decision);
    void **slot = kept_slot(kept, &origin->drops, grounds->peer);
    if (!decision || !slot)
        return;
    *decision = (kept_decision){.earlier = message->play->last_decision,
                                .shown_in = kept->now,
                                .message_number = message->number,
                                .subject = grounds->peer,
                                .reason = grounds->reason};
    message->play->last_decision = decision;

    kept_decision *drop = *slot;
    if (drop && drop->message_number >= message->number)
        return;
    if (drop && grounds->type == WIRE_RESPAWN) {
        drop->other_half_in = kept->now;
        decision->other_half_in = drop->shown_in;
    }
    *slot = grounds->type == WIRE_DROP ? decision : NULL;
}

static void read_play(kept_trace *kept, kept_message *message, const wire_ghost_message *ghost, size_t size)
{
    kept_play *play = message->play;
    *play = (kept_play){.frame = ghost->frame,
                        .timestamp = ghost->timestamp,
                        .wait = ghost->move.wait,
                        .kind = ghost->play,
                        .position = ghost->move.position};
    kept_peer *origin = message->is_trusted ? kept_obtain_peer(kept, message->origin) : NULL;
    for (size_t i = 0; origin && i < ghost->grounds_count; i++)
        if (ghost->grounds[i].type != WIRE_VIEW)
            add_decision(kept, origin, message, &ghost->grounds[i]);
    if (!play->kind || ghost->pipelined)
        return;

    if (play->kind == WIRE_COMMIT)
        memcpy(play->commitment, ghost->commitment, WIRE_COMMITMENT_SIZE);
    if (play->kind == WIRE_REVEAL)
        ghost_wire_commitment(kept->now->game_id, message->origin, ghost->frame, ghost->salt, &ghost->move,
                              play->commitment);
    if (origin)
        add_to_frame(kept, origin, message);
    if (kept_is_opening(message))
        play->awaited = (uint8_t)awaited_at_opening(message, ghost, size);
}

void kept_add_play(kept_trace *kept, kept_message *message, wire_bytes payload, wire_ghost_message *ghost)
{
    const ghost_game *game = kept_game_parameters(kept->now);
    bool pipelined = game ? ghost_game_is_pipelined(game) : ghost_wire_message_is_pipelined(payload);
    if (ghost_wire_read_game_message(payload, message->origin, pipelined, ghost) == WIRE_OK) {
        message->play = kept_allocate(kept, sizeof(kept_play));
        if (!message->play)
            return;
        read_play(kept, message, ghost, payload.size);
    }
    const kept_listener *listener = &kept->settings.listener;
    if (listener->on_ghost_message)
        listener->on_ghost_message(listener->context, message, payload, ghost);
}

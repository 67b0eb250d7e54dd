/* Ghost messages: moves by frame, commitments and their reveals, drops and respawns. */
#include "state.h"
#include "trace/ghost/issuer.h"

enum {
    MOST_MESSAGES_SEARCHED = 64 /* keeps the time linear through a long run of pings */
};

typedef struct frame_messages {
    const kept_message *opening, *move; /* an open move is both */
    uint64_t hash;                      /* the kept_digest of what a reveal hashes to */
    ghost_point position;
    bool is_revealed;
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
    const frame_messages *found = find_frame(kept_game_of(now), origin, frame);
    return found ? if_known(found->opening, now) : NULL;
}

const kept_message *kept_move(const kept_datagram *now, ghost_peer_id origin, uint32_t frame)
{
    const frame_messages *found = find_frame(kept_game_of(now), origin, frame);
    return found ? if_known(found->move, now) : NULL;
}

const ghost_point *kept_position(const kept_datagram *now, ghost_peer_id origin, uint32_t frame)
{
    const frame_messages *found = find_frame(kept_game_of(now), origin, frame);
    return found && if_known(found->move, now) ? &found->position : NULL;
}

uint32_t kept_frame_before(const kept_datagram *now, const kept_message *message, uint32_t frame)
{
    if (kept_move(now, message->origin, frame - 1) || kept_opening(now, message->origin, frame - 1))
        return frame - 1;
    /* After skipped frames, only an unbroken run of messages shows which was the last. */
    for (uint32_t back = 1; back <= MOST_MESSAGES_SEARCHED; back++) {
        const kept_message *earlier = kept_find_message(now, message->origin, message->number - back);
        if (!earlier)
            break;
        if (kept_play_kind(earlier) && earlier->play->frame < frame)
            return earlier->play->frame;
    }
    return 0;
}

kept_delay kept_wait_kind(const kept_datagram *now, const kept_message *move)
{
    if (move->play->is_pipelined)
        return KEPT_DELAY_UNKNOWN;
    const kept_message *opening =
        kept_opening(now, move->origin, kept_frame_before(now, move, move->play->frame));
    return opening ? opening->play->awaited : KEPT_DELAY_UNKNOWN;
}

kept_reveal kept_test_reveal(const kept_datagram *now, const kept_message *message,
                             const wire_ghost_message *ghost, size_t index)
{
    const wire_reveal *given =
        ghost->pipelined ? &ghost->reveals[index] : &(wire_reveal){ghost->frame, ghost->salt, ghost->move};
    kept_reveal reveal = {.frame = given->frame,
                          .wait = given->move.wait,
                          .hash_size = wire_commitment_size(ghost->pipelined),
                          .proof = KEPT_PROOF_UNVERIFIED};
    if (ghost->pipelined)
        ghost_wire_pipelined_commitment(kept_game_id(now), message->origin, given, reveal.hash);
    else
        ghost_wire_commitment(kept_game_id(now), message->origin, given->frame, given->salt, &given->move,
                              reveal.hash);
    const frame_messages *frame = find_frame(kept_game_of(now), message->origin, given->frame);
    if (!frame || kept_play_kind(frame->opening) != WIRE_COMMIT)
        return reveal;
    reveal.commit = frame->opening;
    uint64_t hash = kept_digest(kept_game_of(now)->kept, (wire_bytes){reveal.hash, reveal.hash_size});
    if (if_known(reveal.commit, now))
        reveal.proof = hash == reveal.commit->play->commitment ? KEPT_PROOF_GOOD : KEPT_PROOF_BAD;
    return reveal;
}

const kept_message *kept_revealing(const kept_game *game, const kept_message *commit)
{
    const frame_messages *frame = find_frame(game, commit->origin, commit->play->frame);
    return frame && frame->is_revealed ? frame->move : NULL;
}

kept_proof kept_commitment_proof(const kept_datagram *now, const kept_message *commit)
{
    const frame_messages *frame = find_frame(kept_game_of(now), commit->origin, commit->play->frame);
    if (!frame || !frame->is_revealed || !if_known(frame->move, now))
        return KEPT_PROOF_UNVERIFIED;
    return frame->hash == commit->play->commitment ? KEPT_PROOF_GOOD : KEPT_PROOF_BAD;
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

/* NULL if the frame has a move already. */
static frame_messages *add_move(kept_trace *kept, kept_peer *origin, const kept_message *message,
                                uint32_t number, const wire_move *move)
{
    frame_messages *frame = kept_obtain(kept, &origin->frames, number, sizeof *frame);
    if (!frame || frame->move)
        return NULL;
    frame->move = message;
    frame->position = move->position;
    return frame;
}

static void add_to_frames(kept_trace *kept, kept_peer *origin, const kept_message *message,
                          const wire_ghost_message *ghost)
{
    for (size_t i = 0; i < kept_count_reveals(ghost); i++) {
        kept_reveal reveal = kept_test_reveal(kept->now, message, ghost, i);
        frame_messages *frame = add_move(kept, origin, message, reveal.frame,
                                         ghost->pipelined ? &ghost->reveals[i].move : &ghost->move);
        if (frame) {
            frame->is_revealed = true;
            frame->hash = kept_digest(kept, (wire_bytes){reveal.hash, reveal.hash_size});
        }
    }
    if (ghost->play == WIRE_MOVE)
        add_move(kept, origin, message, ghost->frame, &ghost->move);
    frame_messages *opened =
        kept_is_opening(message) ? kept_obtain(kept, &origin->frames, ghost->frame, sizeof *opened) : NULL;
    if (opened && !opened->opening)
        opened->opening = message;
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
                        .kind = ghost->play,
                        .awaited = KEPT_DELAY_UNKNOWN,
                        .is_pipelined = ghost->pipelined};
    kept_peer *origin = message->is_trusted ? kept_obtain_peer(kept, message->origin) : NULL;
    for (size_t i = 0; origin && i < ghost->grounds_count; i++)
        if (ghost->grounds[i].type != WIRE_VIEW)
            add_decision(kept, origin, message, &ghost->grounds[i]);
    if (play->kind == WIRE_COMMIT)
        play->commitment =
            kept_digest(kept, (wire_bytes){ghost->commitment, wire_commitment_size(ghost->pipelined)});
    if (origin)
        add_to_frames(kept, origin, message, ghost);
    if (kept_is_opening(message) && !ghost->pipelined)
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

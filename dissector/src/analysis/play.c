/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Ghost messages: moves by frame, commitments and their reveals, drops and respawns. */
#include "analysis/analysis.h"
#include "analysis/grounds.h"

enum {
    FULL_MESSAGE = 640,         /* a longer one may leave out views */
    MOST_MESSAGES_SEARCHED = 64 /* keeps the time linear through a long run of pings */
};

const char *play_kind_name(const play_record *play)
{
    switch (play->kind) {
    case WIRE_MOVE:
        return "Move";
    case WIRE_COMMIT:
        return "Commit";
    case WIRE_REVEAL:
        return "Reveal";
    default:
        return "Ping";
    }
}

static const frame_record *frame_find(game_record *game, ghost_peer_id origin, uint32_t frame)
{
    peer_record *peer = peer_find(game, origin);
    return peer ? sparse_get(&peer->frames, frame) : NULL;
}

static const message_record *if_known(const message_record *message, const datagram_record *now)
{
    return message && known_by(message->first_in, now) ? message : NULL;
}

const message_record *play_opening(const datagram_record *now, ghost_peer_id origin, uint32_t frame)
{
    const frame_record *record = frame_find(now->game, origin, frame);
    return record ? if_known(record->opening, now) : NULL;
}

const message_record *play_move(const datagram_record *now, ghost_peer_id origin, uint32_t frame)
{
    const frame_record *record = frame_find(now->game, origin, frame);
    return record ? if_known(record->move, now) : NULL;
}

static bool has_move(const message_record *message)
{
    return message->play && (message->play->kind == WIRE_MOVE || message->play->kind == WIRE_REVEAL);
}

const message_record *play_move_before(const datagram_record *now, const message_record *message,
                                       uint32_t frame)
{
    const message_record *move = play_move(now, message->origin, frame - 1);
    /* After skipped frames, only an unbroken run of messages shows which move was the last. */
    for (uint32_t back = 1; !move && back <= MOST_MESSAGES_SEARCHED; back++) {
        const message_record *earlier = messages_find(now, message->origin, message->number - back);
        if (!earlier)
            break;
        if (has_move(earlier) && earlier->play->frame < frame)
            move = earlier;
    }
    return move;
}

const message_record *play_counterpart(game_record *game, const message_record *message)
{
    const frame_record *frame = frame_find(game, message->origin, message->play->frame);
    if (!frame)
        return NULL;
    bool is_commit = message->play->kind == WIRE_COMMIT;
    const message_record *other = is_commit ? frame->move : frame->opening;
    return other && other->play->kind == (is_commit ? WIRE_REVEAL : WIRE_COMMIT) ? other : NULL;
}

static bool hashes_agree(const message_record *a, const message_record *b)
{
    return memcmp(a->play->commitment, b->play->commitment, WIRE_COMMITMENT_SIZE) == 0;
}

proof play_reveal_proof(const datagram_record *now, const message_record *reveal)
{
    const message_record *commit = if_known(play_counterpart(now->game, reveal), now);
    if (!commit)
        return PROOF_UNVERIFIED;
    return hashes_agree(commit, reveal) ? PROOF_GOOD : PROOF_BAD;
}

delay_kind play_wait_kind(const datagram_record *now, const message_record *move)
{
    const message_record *before = play_move_before(now, move, move->play->frame);
    const message_record *opening = before ? play_opening(now, move->origin, before->play->frame) : NULL;
    return opening ? opening->play->awaited : DELAY_UNKNOWN;
}

/* PROFILE-5 puts a VIEW of every hold delay that can be awaited in the opening message. */
static delay_kind awaited_at_opening(const datagram_record *now, const message_record *message,
                                     const wire_ghost_message *read, size_t size)
{
    delay_kind kind = size > FULL_MESSAGE ? DELAY_UNKNOWN : DELAY_PROXIMITY;
    for (const wire_grounds *grounds = read->grounds; grounds < read->grounds + read->grounds_count;
         grounds++) {
        if (!grounds->basis || grounds->basis >= read->frame - 1 ||
            !ghost_wire_set_has(&read->active, grounds->peer))
            continue;
        standing facts = grounds_weigh(now, message, grounds);
        if (facts.delay == DELAY_HOLD && facts.zone == ZONE_MEETS)
            return DELAY_HOLD;
        if (facts.delay != DELAY_NONE && (facts.zone == ZONE_MEETS || facts.zone == ZONE_UNKNOWN))
            kind = DELAY_UNKNOWN;
    }
    return kind;
}

static void enter_play(const datagram *self, const message_record *message, wire_bytes payload)
{
    game_record *game = self->record->game;
    const play_record *play = message->play;
    frame_record *frame =
        sparse_obtain(&peer_obtain(game, message->origin)->frames, play->frame, sizeof *frame);
    if (play->kind != WIRE_REVEAL && !frame->opening)
        frame->opening = message;
    if (play->kind != WIRE_COMMIT && !frame->move)
        frame->move = message;

    const message_record *other = play->kind == WIRE_MOVE ? NULL : play_counterpart(game, message);
    if (other && !hashes_agree(message, other))
        finding_add(self, E_G_MISMATCH, payload,
                    "The reveal of peer %u for frame %u does not match its commitment", message->origin,
                    play->frame)
            ->evidence[0] = other->first_in->packet;
}

static void enter_change(const datagram *self, message_record *message, const standing *facts,
                         const wire_grounds *grounds, wire_bytes payload)
{
    change_record *change = wmem_new(wmem_file_scope(), change_record);
    *change = (change_record){message->play->changes, grounds->peer, message->number, self->record, NULL};
    message->play->changes = change;

    void **slot = sparse_slot(&peer_obtain(self->record->game, message->origin)->drops, grounds->peer);
    change_record *drop = *slot;
    bool is_newer = !drop || drop->message_number < message->number;
    if (is_newer && drop && grounds->type == WIRE_RESPAWN) {
        drop->other_half_in = self->record;
        change->other_half_in = drop->shown_in;
    }
    if (is_newer)
        *slot = grounds->type == WIRE_DROP ? change : NULL;

    expert_id expert = grounds_are_boot(grounds) ? E_G_BOOT : E_G_DROP;
    event_kind event = grounds_are_boot(grounds) ? EVENT_BOOT : EVENT_DROP;
    bool respawns = grounds->type == WIRE_RESPAWN;
    finding *added = finding_add(self, respawns ? E_G_RESPAWN : expert, payload, "%s",
                                 grounds_story(self->pinfo->pool, message->origin, facts, grounds));
    added->event = respawns ? EVENT_RESPAWN : event;
    added->peer = message->origin;
    added->subject = grounds->peer;
}

static void observe_changes(const datagram *self, message_record *message, const wire_ghost_message *read,
                            wire_bytes payload, bool is_trusted)
{
    wmem_strbuf_t *headline = NULL;
    for (const wire_grounds *grounds = read->grounds; grounds < read->grounds + read->grounds_count;
         grounds++) {
        if (grounds->type == WIRE_VIEW)
            continue;
        standing facts = grounds_weigh(self->record, message, grounds);
        if (headline)
            wmem_strbuf_append(headline, ", ");
        else
            headline = wmem_strbuf_new(self->pinfo->pool, "");
        wmem_strbuf_append(headline, grounds_headline(self->pinfo->pool, message->origin, &facts, grounds));
        if (is_trusted)
            enter_change(self, message, &facts, grounds, payload);
    }
    if (headline)
        message->play->headline = wmem_strdup(wmem_file_scope(), wmem_strbuf_get_str(headline));
}

void play_observe(const datagram *self, message_record *message, wire_bytes payload, bool is_trusted)
{
    wire_ghost_message read;
    if (ghost_wire_read_ghost_message(payload, message->origin, &read) != WIRE_OK) {
        if (self->record->is_well_formed)
            finding_add(self, E_G_UNREADABLE, (wire_bytes){read.fault.where, 1},
                        "Message %u of peer %u is unreadable: %s %s", message->number, message->origin,
                        read.fault.field, read.fault.problem);
        return;
    }
    play_record *play = message->play = wmem_new(wmem_file_scope(), play_record);
    *play = (play_record){
        .frame = read.frame, .timestamp = read.timestamp, .kind = read.play, .position = read.move.position};
    if (read.play == WIRE_COMMIT)
        memcpy(play->commitment, read.commitment, WIRE_COMMITMENT_SIZE);
    if (read.play == WIRE_REVEAL)
        ghost_wire_commitment(self->header.game, message->origin, read.frame, read.salt, &read.move,
                              play->commitment);
    if (is_trusted && read.play)
        enter_play(self, message, payload);
    if (read.play == WIRE_COMMIT || read.play == WIRE_MOVE)
        play->awaited = (uint8_t)awaited_at_opening(self->record, message, &read, payload.size);
    observe_changes(self, message, &read, payload, is_trusted);
}

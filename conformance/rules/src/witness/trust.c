/* spec/trust.md, for what arrives. */
#include "wire/crypto.h"
#include "witness/peer.h"

static bool is_certified(const witness *w, const wire_member *member)
{
    const trace_game *game = w->self->game;
    return ghost_wire_certificate_is_correct(game->server_key, game->id,
                                             (wire_bytes){game->body, game->body_size}, member);
}

bool trust_learn_key(witness *w, other *peer, const wire_member *member)
{
    if (!member->key)
        return true;
    held(w, REQ_SIGNED_3);
    if (!is_certified(w, member)) {
        note_ignored(w, REQ_SIGNED_3, WIRE_MEMBER, member->peer, 0);
        return false;
    }
    if (!peer->has_key)
        memcpy(peer->key, member->key, GHOST_KEY_SIZE);
    peer->has_key = true;
    peer->offered_second_key |= memcmp(peer->key, member->key, GHOST_KEY_SIZE) != 0;
    return true;
}

bool trust_has_own_certificate(const witness *w, const passage *welcome)
{
    wire_reader signals = signals_of(welcome);
    wire_reader body;
    if (!next_signal(&signals, WIRE_GAME, &body))
        return false;
    wire_bytes game_body = {body.at, wire_left(&body)};
    wire_game game;
    ghost_wire_read_game(&body, GHOST_TRUST_SIGNED, &game);
    if (w->subject.has_server_key && memcmp(w->subject.server_key, game.server_key, GHOST_KEY_SIZE) != 0)
        return false;
    const wire_header *header = &welcome->datagram.header;
    wire_member member;
    for (signals = signals_of(welcome); next_signal(&signals, WIRE_MEMBER, &body);)
        if (ghost_wire_read_member(&body, GHOST_TRUST_SIGNED, &member) && member.peer == header->recipient &&
            !memcmp(member.key, w->self->key, GHOST_KEY_SIZE) &&
            ghost_wire_certificate_is_correct(game.server_key, header->game, game_body, &member))
            return true;
    return false;
}

bool trust_is_signed_by(const witness *w, const other *signer, uint8_t type, wire_bytes body)
{
    return w->subject.trust != GHOST_TRUST_SIGNED ||
           (signer->has_key && ghost_wire_signature_is_correct(signer->key, type, w->self->game->id, body));
}

/* The key that the subject knows, or finds in this datagram; or NULL. */
static const uint8_t *key_of(const witness *w, const passage *arrival, ghost_peer_id id)
{
    const other *peer = other_find(w, id);
    if (peer && peer->has_key)
        return peer->key;
    wire_reader signals = signals_of(arrival);
    wire_member member;
    for (wire_reader body; next_signal(&signals, WIRE_MEMBER, &body);)
        if (ghost_wire_read_member(&body, GHOST_TRUST_SIGNED, &member) && member.peer == id &&
            is_certified(w, &member))
            return member.key;
    return NULL;
}

typedef enum interest {
    WOULD_IGNORE,
    MIGHT_KEEP,
    WOULD_TAKE
} interest;

static interest interest_in(const witness *w, const passage *arrival, uint8_t type, const other *signer,
                            uint32_t number)
{
    bool is_sender = signer && signer->id == arrival->datagram.header.sender;
    if (!signer || !signer->has_key || (!signer->now.member && (is_sender || w->peer->game->cell_size)))
        return type == WIRE_STATUS && is_sender && !w->peer->game->cell_size ? WOULD_TAKE : MIGHT_KEEP;
    if (type == WIRE_STATUS)
        return number > signer->now.status_serial && !(signer->left && !signer->now.member) ? WOULD_TAKE
                                                                                            : WOULD_IGNORE;
    if (!signer->now.following)
        return signer->now.member ? MIGHT_KEEP : WOULD_IGNORE;
    if (number <= signer->now.entry)
        return WOULD_IGNORE;
    bool in_range = number - signer->now.entry <= w->peer->game->queue_limit;
    return in_range && !id_map_get(&signer->queue.messages, number) ? WOULD_TAKE : MIGHT_KEEP;
}

static requirement_id gate_signatures(witness *w, const passage *arrival)
{
    bool doubtful = false;
    wire_reader signals = signals_of(arrival);
    for (wire_item item; wire_next_item(&signals, &item);) {
        if (item.type != WIRE_MESSAGE && item.type != WIRE_STATUS)
            continue;
        wire_reader body = wire_reader_of(item.body);
        ghost_peer_id id = wire_read_id(&body, "signer");
        uint32_t number = wire_read_var32(&body, 0, UINT32_MAX, "number");
        const other *signer = other_find(w, id);
        const uint8_t *key = id == w->self->id ? NULL : key_of(w, arrival, id);
        interest wanted = key ? interest_in(w, arrival, item.type, signer, number) : WOULD_IGNORE;
        if (wanted == WOULD_IGNORE ||
            ghost_wire_signature_is_correct(key, item.type, w->self->game->id, item.body))
            continue;
        if (wanted == WOULD_TAKE)
            return signer->offered_second_key ? REQ_SIGNED_3 : REQ_SIGNED_2;
        doubtful = true;
    }
    if (doubtful)
        trace_fail(w->trace,
                   "packet %" PRIu64
                   " may be dropped or not: the peer is free to ignore the forged signal in it",
                   arrival->packet.number);
    return NO_RULE;
}

requirement_id trust_gate(witness *w, const passage *arrival)
{
    ghost_peer_id sender = arrival->datagram.header.sender;
    bool is_signed = w->subject.trust == GHOST_TRUST_SIGNED;
    if (is_signed && !key_of(w, arrival, sender))
        return REQ_SIGNED_3;
    if (gate_mac_is_wrong(w, arrival))
        return other_find(w, sender)->offered_second_key ? REQ_SIGNED_3 : REQ_KEYED_2;
    if (!is_signed || !window_allows(&other_find(w, sender)->window, arrival->datagram.header.number))
        return NO_RULE;
    requirement_id rule = gate_signatures(w, arrival);
    other *peer = other_find(w, sender);
    if (rule == NO_RULE && !peer->has_key) {
        memcpy(peer->key, key_of(w, arrival, sender), GHOST_KEY_SIZE);
        peer->has_key = true;
    }
    return rule;
}

/* The MACs, signatures and certificates of what arrives (spec/trust.md). */
#include "run/model.h"
#include "wire/crypto.h"

#include <inttypes.h>

trace_authenticity trust_verify_mac(const trace_run *run, const step_datagram *datagram)
{
    wire_bytes bytes = datagram->bytes;
    if (run->subject.trust == GHOST_TRUST_SIGNED && datagram->kind == WIRE_MATRIX)
        return trace_keys_test(run->trace->settings.keys, &datagram->header, bytes);
    return ghost_wire_mac_is_correct(run->subject.game_key, bytes) ? TRACE_AUTHENTIC : TRACE_FORGED;
}

bool mac_is_wrong(const trace_run *run, const step_datagram *datagram)
{
    return run->subject.trust != GHOST_TRUST_OPEN && trust_verify_mac(run, datagram) == TRACE_FORGED;
}

static bool is_certified(const trace_run *run, const wire_member *member)
{
    const trace_game *game = run->self->game;
    return ghost_wire_certificate_is_correct(game->server_key, game->id,
                                             (wire_bytes){game->body, game->body_size}, member);
}

bool trust_learn_key(trace_run *run, known_peer *peer, const wire_member *member)
{
    if (!member->key)
        return true;
    TRACE_TELL(run->trace, ignored, run, CAUSE_CERTIFICATE);
    if (!is_certified(run, member)) {
        run_note_ignored(run, CAUSE_CERTIFICATE, WIRE_MEMBER, member->peer, 0);
        return false;
    }
    if (!peer->has_key)
        memcpy(peer->key, member->key, GHOST_KEY_SIZE);
    peer->has_key = true;
    peer->offered_second_key |= memcmp(peer->key, member->key, GHOST_KEY_SIZE) != 0;
    return true;
}

bool trust_has_own_certificate(const trace_run *run, const step_datagram *welcome)
{
    wire_game game;
    wire_bytes game_body = step_get_game(welcome, &game);
    if (run->subject.has_server_key && memcmp(run->subject.server_key, game.server_key, GHOST_KEY_SIZE) != 0)
        return false;
    const wire_header *header = &welcome->header;
    wire_each_signal(signal, welcome)
        if (signal->type == WIRE_MEMBER && signal->member.peer == header->recipient &&
            !memcmp(signal->member.key, run->self->key, GHOST_KEY_SIZE) &&
            ghost_wire_certificate_is_correct(game.server_key, header->game, game_body, &signal->member))
            return true;
    return false;
}

bool trust_is_signed_by(const trace_run *run, const known_peer *signer, uint8_t type, wire_bytes body)
{
    return run->subject.trust != GHOST_TRUST_SIGNED ||
           (signer->has_key && ghost_wire_signature_is_correct(signer->key, type, run->self->game->id, body));
}

/* The key that the subject knows, or finds in this datagram; or NULL. */
static const uint8_t *key_of(const trace_run *run, const step_datagram *arrival, ghost_peer_id id)
{
    const known_peer *peer = run_find_peer(run, id);
    if (peer && peer->has_key)
        return peer->key;
    wire_each_signal(signal, arrival)
        if (signal->type == WIRE_MEMBER && signal->member.peer == id && is_certified(run, &signal->member))
            return signal->member.key;
    return NULL;
}

typedef enum interest {
    WOULD_IGNORE,
    MIGHT_KEEP,
    WOULD_TAKE
} interest;

static interest interest_in(const trace_run *run, const step_datagram *arrival, uint8_t type,
                            const known_peer *signer, uint32_t number)
{
    bool is_sender = signer && signer->id == arrival->header.sender;
    if (!signer || !signer->has_key || (!signer->now.member && (is_sender || run->peer->game->cell_size)))
        return type == WIRE_STATUS && is_sender && !run->peer->game->cell_size ? WOULD_TAKE : MIGHT_KEEP;
    if (type == WIRE_STATUS)
        return number > signer->now.status_serial && !(signer->left && !signer->now.member) ? WOULD_TAKE
                                                                                            : WOULD_IGNORE;
    if (!signer->now.following)
        return signer->now.member ? MIGHT_KEEP : WOULD_IGNORE;
    if (number <= signer->now.entry)
        return WOULD_IGNORE;
    bool in_range = number - signer->now.entry <= run->peer->game->queue_limit;
    return in_range && !id_map_get(&signer->queue.messages, number) ? WOULD_TAKE : MIGHT_KEEP;
}

/* Whether the marks and messages before it in its datagram make a member's message one that is taken. */
static bool comes_into_reach(const trace_run *run, const step_datagram *arrival, const wire_signal *message,
                             const known_peer *origin)
{
    if (!origin || !origin->has_key || !origin->now.member || origin->left || run->peer->game->cell_size)
        return false;
    uint32_t number = message->message.number;
    uint32_t entry = origin->now.entry;
    uint32_t serial = origin->now.status_serial;
    bool follows = origin->now.following;
    for (const wire_signal *signal = arrival->signals; signal < message; signal++) {
        if (signal->type == WIRE_MESSAGE && signal->message.origin == origin->id) {
            if (signal->message.number == number)
                return false;
            entry += follows && signal->message.number == entry + 1;
        } else if (signal->type == WIRE_STATUS && signal->status.owner == origin->id &&
                   signal->status.serial > serial) {
            wire_status_record status;
            step_get_status(arrival, signal, &status);
            if (status.leaving)
                return false;
            const wire_mark *mark = mark_for(&status, run->self->id);
            serial = status.serial;
            follows |= mark != NULL;
            entry = mark && mark->number > entry ? mark->number : entry;
        }
    }
    return follows && number > entry && number - entry <= run->peer->game->queue_limit &&
           !id_map_get(&origin->queue.messages, number);
}

static trace_cause check_signatures(trace_run *run, const step_datagram *arrival)
{
    bool doubtful = false;
    wire_each_signal(signal, arrival) {
        bool is_message = signal->type == WIRE_MESSAGE;
        if (!is_message && signal->type != WIRE_STATUS)
            continue;
        ghost_peer_id id = is_message ? signal->message.origin : signal->status.owner;
        uint32_t number = is_message ? signal->message.number : signal->status.serial;
        const known_peer *signer = run_find_peer(run, id);
        const uint8_t *key = id == run->self->id ? NULL : key_of(run, arrival, id);
        interest wanted = key ? interest_in(run, arrival, signal->type, signer, number) : WOULD_IGNORE;
        if (wanted == WOULD_IGNORE ||
            ghost_wire_signature_is_correct(key, signal->type, run->self->game->id, signal->body))
            continue;
        if (wanted == WOULD_TAKE || (is_message && comes_into_reach(run, arrival, signal, signer)))
            return signer->offered_second_key ? CAUSE_CERTIFICATE : CAUSE_WRONG_SIGNATURE;
        doubtful = true;
    }
    if (doubtful)
        trace_fail(run->trace,
                   "packet %" PRIu64
                   " may be dropped or not: the peer is free to ignore the forged signal in it",
                   arrival->packet.number);
    return CAUSE_NONE;
}

/* A stranger's STATUS that comes before its key may be ignored. One with a mark shows whether it was. */
static bool ignores_early_status(const trace_run *run, const step_datagram *arrival)
{
    ghost_peer_id sender = arrival->header.sender;
    wire_each_signal(signal, arrival) {
        if (signal->type == WIRE_MEMBER && signal->member.peer == sender)
            break;
        if (signal->type != WIRE_STATUS || signal->status.owner != sender)
            continue;
        wire_status_record status;
        step_get_status(arrival, signal, &status);
        if (mark_for(&status, run->self->id))
            return !run_find_event(run, GHOST_EVENT_STARTED, sender);
    }
    return false;
}

trace_cause trust_check(trace_run *run, const step_datagram *arrival)
{
    ghost_peer_id sender = arrival->header.sender;
    bool is_signed = run->subject.trust == GHOST_TRUST_SIGNED;
    if (is_signed && !key_of(run, arrival, sender))
        return CAUSE_CERTIFICATE;
    if (mac_is_wrong(run, arrival))
        return run_find_peer(run, sender)->offered_second_key ? CAUSE_CERTIFICATE : CAUSE_WRONG_MAC;
    if (!is_signed || !window_allows(&run_find_peer(run, sender)->window, arrival->header.number))
        return CAUSE_NONE;
    trace_cause cause = check_signatures(run, arrival);
    known_peer *peer = run_find_peer(run, sender);
    if (cause == CAUSE_NONE && !peer->has_key && !ignores_early_status(run, arrival)) {
        memcpy(peer->key, key_of(run, arrival, sender), GHOST_KEY_SIZE);
        peer->has_key = true;
    }
    return cause;
}

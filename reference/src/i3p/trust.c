/* MACs, signatures and certificates (spec/trust.md). Nothing is learnt from a datagram until all of it has
 * been checked. */
#include "i3p/modules.h"

#include <sodium.h>

enum {
    MOST_CERTIFICATES = GHOST_MAX_DATAGRAM / (GHOST_KEY_SIZE + WIRE_SIGNATURE_SIZE)
};

/* What the earlier signals of a datagram will have changed by the time that a later one takes effect. */
typedef struct foresight {
    wire_member learnt[MOST_CERTIFICATES];
    size_t learnt_count;
    wire_set advancing; /* origins whose entry may have moved, or started */
} foresight;

static wire_member read_member(const i3p_signal *signal)
{
    wire_reader reader = wire_reader_of(signal->item.body);
    wire_member member;
    ghost_wire_read_member(&reader, GHOST_TRUST_SIGNED, &member);
    return member;
}

/* SIGNED-3 */
static bool is_certified(const ghost_i3p *peer, const wire_member *member)
{
    return ghost_wire_certificate_is_correct(peer->server_key, peer->game_id,
                                             (wire_bytes){peer->game_body, peer->game_body_size}, member);
}

static bool derive_link_key(const ghost_i3p *peer, const wire_member *member, uint8_t key[GHOST_KEY_SIZE])
{
    return ghost_wire_link_key(peer->settings.game_key, peer->game_id, peer->id, &peer->key_pair,
                               member->peer, member->key, key);
}

const uint8_t *ghost_trust_mac_key(const ghost_i3p *peer, const i3p_contact *contact)
{
    return i3p_is_signed(peer) && contact ? contact->keys->link_key : peer->settings.game_key;
}

/* SIGNED-3: a stranger has to bring its own key. */
static bool strangers_mac_is_correct(const ghost_i3p *peer, const i3p_arrival *arrival)
{
    for (const i3p_signal *signal = arrival->signals; signal < arrival->signals + arrival->signal_count;
         signal++) {
        if (signal->item.type != WIRE_MEMBER)
            continue;
        wire_member member = read_member(signal);
        if (member.peer != arrival->datagram.header.sender || !is_certified(peer, &member))
            continue;
        uint8_t key[GHOST_KEY_SIZE];
        bool correct =
            derive_link_key(peer, &member, key) && ghost_wire_mac_is_correct(key, arrival->datagram.bytes);
        sodium_memzero(key, sizeof key);
        return correct;
    }
    return false;
}

/* KEYED-2 */
bool ghost_trust_mac_is_correct(const ghost_i3p *peer, const i3p_arrival *arrival, const i3p_contact *sender)
{
    if (peer->settings.trust == GHOST_TRUST_OPEN)
        return true;
    if (i3p_is_signed(peer) && !sender && arrival->datagram.header.sender != WIRE_SERVER)
        return strangers_mac_is_correct(peer, arrival);
    return ghost_wire_mac_is_correct(ghost_trust_mac_key(peer, sender), arrival->datagram.bytes);
}

static const uint8_t *key_of(const ghost_i3p *peer, const foresight *ahead, ghost_peer_id id)
{
    const i3p_contact *contact = ghost_contact_find(peer, id);
    if (contact)
        return contact->keys->public_key;
    for (size_t i = 0; i < ahead->learnt_count; i++)
        if (ahead->learnt[i].peer == id)
            return ahead->learnt[i].key;
    return NULL;
}

static void check_member(const ghost_i3p *peer, foresight *ahead, i3p_signal *signal)
{
    wire_member member = read_member(signal);
    const i3p_contact *known = ghost_contact_find(peer, member.peer);
    const uint8_t *key = key_of(peer, ahead, member.peer);
    if (member.peer == peer->id || (key && memcmp(key, member.key, GHOST_KEY_SIZE) != 0)) {
        signal->ignored = true; /* SIGNED-3: a key is never replaced */
        return;
    }
    if (known && memcmp(known->keys->certificate, member.certificate, WIRE_SIGNATURE_SIZE) == 0)
        return;
    signal->ignored = !is_certified(peer, &member);
    if (!signal->ignored && !key)
        ahead->learnt[ahead->learnt_count++] = member;
}

/* SIGNED-2 */
static bool check_signature(const ghost_i3p *peer, foresight *ahead, i3p_signal *signal, ghost_peer_id origin)
{
    const uint8_t *key = key_of(peer, ahead, origin);
    signal->ignored = !key;
    if (!key)
        return true;
    ghost_wire_set_add(&ahead->advancing, origin);
    return ghost_wire_signature_is_correct(key, signal->item.type, peer->game_id, signal->item.body);
}

static bool check_status(const ghost_i3p *peer, foresight *ahead, i3p_signal *signal)
{
    wire_reader reader = wire_reader_of(signal->item.body);
    wire_status_record status;
    ghost_wire_read_status(&reader, GHOST_TRUST_SIGNED, &status);
    const i3p_contact *known = ghost_contact_find(peer, status.owner);
    signal->ignored =
        known && (status.serial <= known->taken_serial || known->removed_for == GHOST_REASON_LEAVE);
    return signal->ignored || check_signature(peer, ahead, signal, status.owner);
}

static bool check_message(const ghost_i3p *peer, foresight *ahead, i3p_signal *signal)
{
    const wire_message *message = &signal->message;
    const i3p_member *origin = ghost_matrix_member(peer, message->origin);
    bool covered = origin && message->number <= origin->queue.entry;
    signal->ignored = covered || !(ghost_delivery_would_take(peer, origin, message->number) ||
                                   ghost_wire_set_has(&ahead->advancing, message->origin));
    if (signal->ignored)
        return true;
    const i3p_message *held = origin ? i3p_queue_get(&origin->queue, message->number) : NULL;
    wire_bytes whole = signal->item.whole;
    if (held && held->size == whole.size && memcmp(held->signal, whole.data, whole.size) == 0)
        return true;
    return check_signature(peer, ahead, signal, message->origin);
}

bool ghost_trust_check_signals(const ghost_i3p *peer, i3p_arrival *arrival)
{
    if (!i3p_is_signed(peer))
        return true;
    foresight ahead = {0};
    for (i3p_signal *signal = arrival->signals; signal < arrival->signals + arrival->signal_count; signal++) {
        if (signal->item.type == WIRE_MEMBER)
            check_member(peer, &ahead, signal);
        if (signal->item.type == WIRE_STATUS && !check_status(peer, &ahead, signal))
            return false;
        if (signal->item.type == WIRE_MESSAGE && !check_message(peer, &ahead, signal))
            return false;
    }
    return true;
}

/* SIGNED-3 */
bool ghost_trust_take_welcome(ghost_i3p *peer, const i3p_arrival *arrival, wire_bytes game_body,
                              const uint8_t *server_key)
{
    const wire_header *header = &arrival->datagram.header;
    if (peer->settings.has_server_key && memcmp(server_key, peer->settings.server_key, GHOST_KEY_SIZE) != 0)
        return false;
    for (const i3p_signal *signal = arrival->signals; signal < arrival->signals + arrival->signal_count;
         signal++) {
        if (signal->item.type != WIRE_MEMBER)
            continue;
        wire_member own = read_member(signal);
        if (own.peer != header->recipient ||
            memcmp(own.key, peer->key_pair.public_key, GHOST_KEY_SIZE) != 0 ||
            !ghost_wire_certificate_is_correct(server_key, header->game, game_body, &own))
            continue;
        memcpy(peer->server_key, server_key, GHOST_KEY_SIZE);
        memcpy(peer->certificate, own.certificate, WIRE_SIGNATURE_SIZE);
        return true;
    }
    return false;
}

i3p_contact *ghost_trust_learn(ghost_i3p *peer, const wire_member *introduction)
{
    i3p_contact *contact = ghost_contact_find(peer, introduction->peer);
    if (contact)
        return contact;
    uint8_t link_key[GHOST_KEY_SIZE];
    if (derive_link_key(peer, introduction, link_key))
        contact = ghost_contact_obtain(peer, introduction->peer);
    if (contact) {
        memcpy(contact->keys->public_key, introduction->key, GHOST_KEY_SIZE);
        memcpy(contact->keys->certificate, introduction->certificate, WIRE_SIGNATURE_SIZE);
        memcpy(contact->keys->link_key, link_key, GHOST_KEY_SIZE);
        ghost_wire_log_link_key(&peer->settings.key_log, peer->game_id, peer->id, contact->id, link_key);
    }
    sodium_memzero(link_key, sizeof link_key);
    return contact;
}

i3p_contact *ghost_trust_learn_sender(ghost_i3p *peer, const i3p_arrival *arrival)
{
    for (const i3p_signal *signal = arrival->signals; signal < arrival->signals + arrival->signal_count;
         signal++) {
        if (signal->item.type != WIRE_MEMBER || signal->ignored)
            continue;
        wire_member member = read_member(signal);
        if (member.peer == arrival->datagram.header.sender)
            return ghost_trust_learn(peer, &member);
    }
    return NULL;
}

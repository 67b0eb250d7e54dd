#include "i3p/trust.h"

#include "i3p/peer.h"

#include <sodium.h>

enum {
    MOST_CERTIFICATES = GHOST_MAX_DATAGRAM / (GHOST_KEY_SIZE + WIRE_SIGNATURE_SIZE)
};

/* What the earlier signals of a datagram will have changed by the time that a later one takes effect. */
typedef struct earlier_signals {
    const wire_member *learnt[MOST_CERTIFICATES];
    size_t learnt_count;
    wire_set advancing; /* origins whose entry may have moved, or started */
} earlier_signals;

void ghost_trust_make_key_pair(i3p_trust *trust, const ghost_random *random)
{
    uint8_t seed[GHOST_KEY_SIZE];
    ghost_fill_random(random, seed, sizeof seed);
    ghost_wire_key_pair(seed, &trust->key_pair);
    sodium_memzero(seed, sizeof seed);
}

/* SIGNED-3 */
static bool is_certified(const ghost_i3p *peer, const wire_member *member)
{
    return ghost_wire_certificate_is_correct(peer->trust.server_key, peer->game_id,
                                             (wire_bytes){peer->game_body, peer->game_body_size}, member);
}

static bool derive_link_key(const ghost_i3p *peer, const wire_member *member, uint8_t key[GHOST_KEY_SIZE])
{
    return ghost_wire_link_key(peer->settings.game_key, peer->game_id, peer->id, &peer->trust.key_pair,
                               member->peer, member->key, key);
}

const uint8_t *ghost_trust_mac_key(const ghost_i3p *peer, const i3p_contact *contact)
{
    return i3p_is_signed(peer) && contact ? contact->keys->link_key : peer->settings.game_key;
}

/* SIGNED-3: a stranger has to bring its own key. */
static bool strangers_mac_is_correct(const ghost_i3p *peer, const wire_datagram *datagram)
{
    wire_each_signal(signal, datagram) {
        if (signal->type != WIRE_MEMBER)
            continue;
        const wire_member *member = &signal->member;
        if (member->peer != datagram->header.sender || !is_certified(peer, member))
            continue;
        uint8_t key[GHOST_KEY_SIZE];
        bool correct = derive_link_key(peer, member, key) && ghost_wire_is_authentic(datagram, key);
        sodium_memzero(key, sizeof key);
        return correct;
    }
    return false;
}

/* KEYED-2 */
bool ghost_trust_mac_is_correct(const ghost_i3p *peer, const wire_datagram *datagram,
                                const i3p_contact *sender)
{
    if (i3p_is_signed(peer) && !sender && datagram->header.sender != WIRE_SERVER)
        return strangers_mac_is_correct(peer, datagram);
    return ghost_wire_is_authentic(datagram, ghost_trust_mac_key(peer, sender));
}

static const uint8_t *key_of(const ghost_i3p *peer, const earlier_signals *earlier, ghost_peer_id id)
{
    const i3p_contact *contact = ghost_contacts_find(&peer->contacts, id);
    if (contact)
        return contact->keys->public_key;
    for (size_t i = 0; i < earlier->learnt_count; i++)
        if (earlier->learnt[i]->peer == id)
            return earlier->learnt[i]->key;
    return NULL;
}

typedef enum verdict {
    TAKE,
    PASS_OVER,
    DROP_DATAGRAM
} verdict;

/* SIGNED-3 */
static verdict check_member(const ghost_i3p *peer, earlier_signals *earlier, const wire_member *member)
{
    const i3p_contact *known = ghost_contacts_find(&peer->contacts, member->peer);
    const uint8_t *key = key_of(peer, earlier, member->peer);
    if (member->peer == peer->id || (key && memcmp(key, member->key, GHOST_KEY_SIZE) != 0))
        return PASS_OVER; /* a key is never replaced */
    if (known && memcmp(known->keys->certificate, member->certificate, WIRE_SIGNATURE_SIZE) == 0)
        return TAKE;
    if (!is_certified(peer, member))
        return PASS_OVER;
    if (!key)
        earlier->learnt[earlier->learnt_count++] = member;
    return TAKE;
}

/* SIGNED-2 */
static verdict check_signature(const ghost_i3p *peer, earlier_signals *earlier, const wire_signal *signal,
                               ghost_peer_id origin)
{
    const uint8_t *key = key_of(peer, earlier, origin);
    if (!key)
        return PASS_OVER;
    ghost_wire_set_add(&earlier->advancing, origin);
    return ghost_wire_signature_is_correct(key, signal->type, peer->game_id, signal->body) ? TAKE
                                                                                           : DROP_DATAGRAM;
}

static verdict check_status(const ghost_i3p *peer, earlier_signals *earlier, const wire_signal *signal)
{
    const i3p_contact *known = ghost_contacts_find(&peer->contacts, signal->status.owner);
    if (known && (signal->status.serial <= known->taken_serial || known->removed_for == GHOST_REASON_LEAVE))
        return PASS_OVER;
    return check_signature(peer, earlier, signal, signal->status.owner);
}

static verdict check_message(const ghost_i3p *peer, earlier_signals *earlier, const wire_signal *signal)
{
    const wire_message *message = &signal->message;
    const i3p_member *origin = i3p_find_member(peer, message->origin);
    bool covered = origin && message->number <= origin->received.queue.entry;
    if (covered || !(ghost_delivery_would_take(peer, origin, message->number) ||
                     ghost_wire_set_has(&earlier->advancing, message->origin)))
        return PASS_OVER;
    const i3p_message *held = origin ? i3p_queue_get(&origin->received.queue, message->number) : NULL;
    if (held && held->size == signal->whole.size && memcmp(held->signal, signal->whole.data, held->size) == 0)
        return TAKE;
    return check_signature(peer, earlier, signal, message->origin);
}

static verdict check_signal(const ghost_i3p *peer, earlier_signals *earlier, const wire_signal *signal)
{
    switch (signal->type) {
    case WIRE_MEMBER:
        return check_member(peer, earlier, &signal->member);
    case WIRE_STATUS:
        return check_status(peer, earlier, signal);
    case WIRE_MESSAGE:
        return check_message(peer, earlier, signal);
    default:
        return TAKE;
    }
}

bool ghost_trust_check_signals(const ghost_i3p *peer, const wire_datagram *datagram, bool *ignored)
{
    if (!i3p_is_signed(peer))
        return true;
    earlier_signals earlier = {0};
    for (size_t i = 0; i < datagram->signal_count; i++) {
        verdict result = check_signal(peer, &earlier, &datagram->signals[i]);
        if (result == DROP_DATAGRAM)
            return false;
        ignored[i] = result == PASS_OVER;
    }
    return true;
}

/* SIGNED-3 */
bool ghost_trust_take_welcome(i3p_trust *trust, const ghost_i3p_settings *settings,
                              const wire_datagram *welcome, wire_bytes game_body, const uint8_t *server_key)
{
    const wire_header *header = &welcome->header;
    if (settings->has_server_key && memcmp(server_key, settings->server_key, GHOST_KEY_SIZE) != 0)
        return false;
    wire_each_signal(signal, welcome) {
        if (signal->type != WIRE_MEMBER)
            continue;
        const wire_member *own = &signal->member;
        if (own->peer != header->recipient ||
            memcmp(own->key, trust->key_pair.public_key, GHOST_KEY_SIZE) != 0 ||
            !ghost_wire_certificate_is_correct(server_key, header->game, game_body, own))
            continue;
        memcpy(trust->server_key, server_key, GHOST_KEY_SIZE);
        memcpy(trust->certificate, own->certificate, WIRE_SIGNATURE_SIZE);
        return true;
    }
    return false;
}

i3p_contact *ghost_trust_learn(ghost_i3p *peer, const wire_member *introduction)
{
    i3p_contact *contact = ghost_contacts_find(&peer->contacts, introduction->peer);
    if (contact)
        return contact;
    uint8_t link_key[GHOST_KEY_SIZE];
    if (derive_link_key(peer, introduction, link_key))
        contact = ghost_contacts_obtain(&peer->contacts, &peer->settings.allocator, introduction->peer);
    if (contact) {
        memcpy(contact->keys->public_key, introduction->key, GHOST_KEY_SIZE);
        memcpy(contact->keys->certificate, introduction->certificate, WIRE_SIGNATURE_SIZE);
        memcpy(contact->keys->link_key, link_key, GHOST_KEY_SIZE);
        ghost_wire_log_link_key(&peer->settings.key_log, peer->game_id, peer->id, contact->id, link_key);
    }
    sodium_memzero(link_key, sizeof link_key);
    return contact;
}

i3p_contact *ghost_trust_learn_sender(ghost_i3p *peer, const wire_datagram *datagram, const bool *ignored)
{
    for (size_t i = 0; i < datagram->signal_count; i++) {
        const wire_signal *signal = &datagram->signals[i];
        if (signal->type == WIRE_MEMBER && !ignored[i] && signal->member.peer == datagram->header.sender)
            return ghost_trust_learn(peer, &signal->member);
    }
    return NULL;
}

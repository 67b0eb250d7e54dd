/* Keys, and which MACs, signatures and certificates the peer accepts (spec/trust.md). The checks are for
 * receive.c alone, which learns nothing from a datagram until all of it has passed. */
#ifndef GHOST_I3P_TRUST_H
#define GHOST_I3P_TRUST_H

#include "i3p/contacts.h"
#include "wire/crypto.h"

#include <ghost/i3p.h>

/* Only a signed game uses it. */
typedef struct i3p_trust {
    wire_key_pair key_pair;
    uint8_t server_key[GHOST_KEY_SIZE], certificate[WIRE_SIGNATURE_SIZE];
} i3p_trust;

void ghost_trust_make_key_pair(i3p_trust *trust, const ghost_random *random);
/* In these two the contact is NULL for the server and for a peer that is not known. */
const uint8_t *ghost_trust_mac_key(const ghost_i3p *peer, const i3p_contact *contact);
bool ghost_trust_mac_is_correct(const ghost_i3p *peer, const wire_datagram *datagram,
                                const i3p_contact *sender);
/* False if the datagram is to be dropped. In `ignored`, which has an element for each signal, it sets those
 * that nobody vouches for. */
bool ghost_trust_check_signals(const ghost_i3p *peer, const wire_datagram *datagram, bool *ignored);
/* Keeps the server's key and the own certificate, if a first WELCOME passes SIGNED-3. */
bool ghost_trust_take_welcome(i3p_trust *trust, const ghost_i3p_settings *settings,
                              const wire_datagram *welcome, wire_bytes game_body, const uint8_t *server_key);
/* The contact for a MEMBER whose certificate has been checked, or NULL. */
i3p_contact *ghost_trust_learn(ghost_i3p *peer, const wire_member *introduction);
i3p_contact *ghost_trust_learn_sender(ghost_i3p *peer, const wire_datagram *datagram, const bool *ignored);

#endif

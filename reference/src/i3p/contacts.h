/* The peers that this one has had to do with, members or not. */
#ifndef GHOST_I3P_CONTACTS_H
#define GHOST_I3P_CONTACTS_H

#include "i3p/link.h"

typedef struct i3p_keys {
    uint8_t public_key[GHOST_KEY_SIZE];
    uint8_t certificate[WIRE_SIGNATURE_SIZE];
    uint8_t link_key[GHOST_KEY_SIZE];
} i3p_keys;

/* The little that has to outlive a membership (LINK-1, LINK-4, MATRIX-3, MEMBER-3, SIGNED-3). It is kept for
 * thousands of peers, so it is flat, to save padding; the comments name the module that writes each part. */
typedef struct i3p_contact {
    i3p_link link;

    /* contacts */
    ghost_address address;    /* of the highest-numbered datagram */
    ghost_address introduced; /* with `has_introduced` */
    ghost_address second;     /* MEMBER-17: another at which it may be, with `has_second` */
    ghost_peer_id id;
    bool has_introduced, has_second;
    bool owed_status; /* although it is no member */

    /* cells */
    ghost_time answered_at; /* CELL-6 */
    wire_cell cell;         /* its known cell, with `has_cell` */
    uint32_t noted_serial;
    bool has_cell;

    /* membership */
    uint8_t removed_for; /* a ghost_reason; 0 for a member, and for one that never was */
    ghost_time removed_at;
    uint32_t entry;        /* the peer's own, when it was removed */
    uint32_t acknowledged; /* its entry for the peer then, + 1; 0 if it was not following */

    /* status */
    uint32_t taken_serial;

    /* trust */
    i3p_keys keys[]; /* one in a signed game, where there is no contact without it */
} i3p_contact;

typedef struct i3p_contacts {
    i3p_contact **items; /* by ascending id */
    uint32_t count, capacity;
    uint8_t *forgotten; /* MEMBER-20: a bit for each id; NULL until one is set */
    bool have_keys;
    bool any_owed_status;
} i3p_contacts;

void ghost_contacts_init(i3p_contacts *contacts, bool have_keys);
/* NULL for none. */
i3p_contact *ghost_contacts_find(const i3p_contacts *contacts, ghost_peer_id id);
/* Adds it if it is new. NULL if it is forgotten, or there is no memory. */
i3p_contact *ghost_contacts_obtain(i3p_contacts *contacts, const ghost_allocator *allocator,
                                   ghost_peer_id id);
/* Keeps nothing of it but that its id is used up. False if there is no memory. */
bool ghost_contacts_forget(i3p_contacts *contacts, const ghost_allocator *allocator, i3p_contact *contact);
bool ghost_contacts_has_forgotten(const i3p_contacts *contacts, ghost_peer_id id);
void ghost_contacts_free(i3p_contacts *contacts, const ghost_allocator *allocator);

/* A STATUS for a peer that is no member (MEMBER-13, CELL-6). */
void ghost_contacts_owe_status(i3p_contacts *contacts, i3p_contact *contact);
void ghost_contact_cancel_status(i3p_contact *contact);
/* The next that is owed one, which it then is no longer. NULL for none. */
i3p_contact *ghost_contacts_take_owed(i3p_contacts *contacts);

/* For a datagram that its replay window does not refuse. */
void ghost_contact_accept(i3p_contact *contact, const wire_header *header, const ghost_address *from,
                          ghost_time now);
void ghost_contact_introduce(i3p_contact *contact, const ghost_address *address,
                             const ghost_address *introducer, ghost_time now);
/* For a LOCAL, which follows the introduction. */
void ghost_contact_introduce_local(i3p_contact *contact, const ghost_address *address);
/* NULL for none. */
const ghost_address *ghost_contact_address(const i3p_contact *contact, ghost_time now);
/* The same, for the datagram that has just been numbered: two addresses from an introduction take turns. */
const ghost_address *ghost_contact_destination(const i3p_contact *contact, ghost_time now);

#endif

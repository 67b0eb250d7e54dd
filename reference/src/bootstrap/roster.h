/* The peers that have been given an id, found by id, nonce or cell. One that is no longer listed may come
 * back, so its record stays for a while. */
#ifndef GHOST_BOOTSTRAP_ROSTER_H
#define GHOST_BOOTSTRAP_ROSTER_H

#include "i3p/replay_window.h"

enum {
    ROSTER_HASH_KEY_SIZE = 16
};

typedef struct roster_peer {
    ghost_peer_id id;
    bool listed, has_left, has_refreshed, has_cell;
    uint8_t nonce[WIRE_NONCE_SIZE];
    ghost_address address;
    ghost_address local; /* BOOTSTRAP-7; its port is 0 for none */
    wire_cell cell;
    ghost_time last_request;
    uint8_t key[GHOST_KEY_SIZE], certificate[WIRE_SIGNATURE_SIZE];

    /* The link. */
    uint32_t sent;
    i3p_replay_window received;

    /* The roster's own chains, by id; 0 ends one. */
    ghost_peer_id next_with_nonce, next_in_cell, older, newer;
} roster_peer;

typedef struct roster_slot {
    roster_peer peer;
    uint16_t next_with_id;  /* a slot's index + 1, or 0 */
    uint16_t first_with_id; /* likewise; these three are the buckets of this index */
    ghost_peer_id first_with_nonce, first_in_cell;
} roster_slot;

typedef struct roster_queue {
    ghost_peer_id oldest, newest;
} roster_queue;

typedef struct roster {
    const ghost_allocator *allocator;
    uint8_t hash_key[ROSTER_HASH_KEY_SIZE]; /* secret, so that peers cannot choose to collide */
    roster_slot *slots;
    ghost_peer_id *found; /* the result of the last search */
    uint32_t count, capacity, listed, ids_given;
    roster_queue by_request; /* the listed peers, by their last request */
    roster_queue unlisted;   /* the others, in the order in which they went */
} roster;

void ghost_roster_release(roster *peers);

/* These give NULL if there is none. A record moves when another is added or forgotten. */
roster_peer *ghost_roster_by_id(const roster *peers, ghost_peer_id id);
roster_peer *ghost_roster_by_nonce(const roster *peers, const uint8_t nonce[WIRE_NONCE_SIZE]);
/* Gives out the next id, to a peer that is not listed yet. NULL if there is no memory. */
roster_peer *ghost_roster_add(roster *peers, const uint8_t nonce[WIRE_NONCE_SIZE]);

void ghost_roster_list(roster *peers, roster_peer *peer, ghost_time now);
void ghost_roster_unlist(roster *peers, roster_peer *peer);
/* Forgets unlisted peers whose last request came before that time, but for the newest. */
void ghost_roster_forget_old(roster *peers, ghost_time before);
/* For a listed peer. */
void ghost_roster_set_cell(roster *peers, roster_peer *peer, const wire_cell *cell);

/* These put listed peers in `found`, and return how many. */
size_t ghost_roster_find_all(roster *peers);
size_t ghost_roster_find_neighbours(roster *peers, ghost_point cell);

#endif

/* Every peer that has been given an id, found by id, nonce or cell. Ids are never used twice, so a record
 * stays for the life of the game: at most 65,534 of them. */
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
    roster_peer peer;                              /* the one whose id is this slot's index + 1 */
    ghost_peer_id first_with_nonce, first_in_cell; /* the buckets of that index */
} roster_slot;

typedef struct roster {
    const ghost_allocator *allocator;
    uint8_t hash_key[ROSTER_HASH_KEY_SIZE]; /* secret, so that peers cannot choose to collide */
    roster_slot *slots;
    ghost_peer_id *found; /* the result of the last search */
    uint32_t count, capacity, listed;
    ghost_peer_id oldest, newest; /* the listed peers, by their last request */
} roster;

void ghost_roster_release(roster *peers);

/* These give NULL if there is none. A record moves when another is added. */
roster_peer *ghost_roster_by_id(const roster *peers, ghost_peer_id id);
roster_peer *ghost_roster_by_nonce(const roster *peers, const uint8_t nonce[WIRE_NONCE_SIZE]);
/* Gives out the next id. NULL if there is no memory. */
roster_peer *ghost_roster_add(roster *peers, const uint8_t nonce[WIRE_NONCE_SIZE]);

void ghost_roster_list(roster *peers, roster_peer *peer, ghost_time now);
void ghost_roster_unlist(roster *peers, roster_peer *peer);
/* For a listed peer. */
void ghost_roster_set_cell(roster *peers, roster_peer *peer, const wire_cell *cell);

/* These put listed peers in `found`, and return how many. */
size_t ghost_roster_find_all(roster *peers);
size_t ghost_roster_find_neighbours(roster *peers, ghost_point cell);

#endif

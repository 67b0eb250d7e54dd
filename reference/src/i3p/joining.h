/* The peer's side of the exchange with the bootstrap server (spec/membership.md, Joining). */
#ifndef GHOST_I3P_JOINING_H
#define GHOST_I3P_JOINING_H

#include "i3p/link.h"

#include <ghost/i3p.h>

typedef struct i3p_joining {
    i3p_link link;
    uint8_t nonce[WIRE_NONCE_SIZE], cookie[WIRE_COOKIE_SIZE];
    ghost_time request_at, give_up_at;
    ghost_time cell_repeats_until;
    uint32_t cell_request; /* the first REFRESH with the present cell, or 0 */
    ghost_address local;   /* MEMBER-18; its port is 0 for none */
    bool cell_answered;
    bool was_suspended;     /* and the application has been told */
    bool game_is_pipelined; /* a CHALLENGE has said so */
} i3p_joining;

void ghost_joining_init(i3p_joining *joining, const ghost_i3p_settings *settings, ghost_time now);
bool ghost_joining_has_nonce(const i3p_joining *joining, const wire_handshake *answer);
void ghost_joining_take_challenge(i3p_joining *joining, const wire_handshake *challenge, ghost_time now);
void ghost_joining_note_pipelined(i3p_joining *joining);
/* Call it for the first WELCOME, before the next function. */
void ghost_joining_note_joined(i3p_joining *joining, ghost_time now);
void ghost_joining_take_welcome(i3p_joining *joining, const wire_header *header, ghost_time now);
/* With the game time of each WELCOME. */
void ghost_joining_check_clock(ghost_i3p *peer, ghost_time elapsed);
/* Where the peer's datagrams to the server come from, before any router changes that. */
void ghost_joining_set_local(i3p_joining *joining, const ghost_address *local);
void ghost_joining_refresh_at_once(i3p_joining *joining, ghost_time now);
void ghost_joining_note_new_cell(i3p_joining *joining, ghost_time now);
/* When the next request may go. */
ghost_time ghost_joining_deadline(const i3p_joining *joining, uint32_t rate_limit);
/* A JOIN or a REFRESH. */
void ghost_joining_write_request(ghost_i3p *peer, wire_writer *writer);

#endif

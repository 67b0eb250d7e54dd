/* The messages of a pipelined game of peers 1 and 2, on top of game.h.
 *
 * Its depth is 4, its range everywhere, and its rejoin_after two frames. Game time is 1 s at first. */
#ifndef RULES_TESTS_GHOST_FLIGHT_H
#define RULES_TESTS_GHOST_FLIGHT_H

#include "game.h"

void begin_pipelined(int variant);

/* Each makes the draft. Peer 1's application submits the move and is told the frame. */
wire_ghost_message *draft_ping(ghost_peer_id peer);
wire_ghost_message *draft_opening(ghost_peer_id peer, uint32_t frame, uint8_t play);
/* Each adds to the draft. */
wire_reveal *add_reveal(uint32_t frame);
wire_grounds *add_drop(ghost_reason reason);
void add_digest(uint32_t frame, uint8_t value);
/* Gives the draft's grounds their basis, and issues it. */
void issue_draft(void);
/* Peer 1's frame advances, with the move of peer 2 if that is active in it. */
void advance_frame(uint32_t frame);
void give_digest(uint32_t frame, uint8_t value, bool rejected);

/* Peer 2 has kept pace at the opening of frames 63 and 64, which peer 1 played alone. Frame 65 is due. */
void keep_pace(void);
/* Peer 1 respawns peer 2 in the draft. */
void add_respawn(bool told_in_range);
/* Peer 1 has respawned peer 2 and committed to frame 65, at 1048 ms. Peer 2 has moved in frame 64. */
void await_answer(void);
/* Peer 2 has committed to 65 at 1063 ms, and a millisecond later peer 1 has revealed it and committed to 66.
 */
void await_move(void);

#endif

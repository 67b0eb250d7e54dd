/* The layer's modules. Most are a section of spec/ghost.md, or spec/teams.md. */
#ifndef GHOST_GHOST_RULES_H
#define GHOST_GHOST_RULES_H

#include "ghost/state.h"

/* peer.c: has I3P's events go to this function, which is ghost_consume or calls it. */
typedef void i3p_event_function(void *context, ghost_time now, const ghost_event *event, uint8_t channel);
void ghost_peer_attach(ghost_peer *peer, i3p_event_function *take_event, void *context);

/* players.c: who the other peers are, and what the application hears of them. */

/* NULL if there is none. */
other_peer *ghost_players_find(const ghost_peer *peer, ghost_peer_id id);
/* NULL if there is no memory. */
other_peer *ghost_players_admit(ghost_peer *peer, ghost_peer_id id);
void ghost_players_follow(ghost_peer *peer, other_peer *other);
void ghost_players_remove(ghost_peer *peer, other_peer *other, ghost_reason reason);
/* Empties the evidence, and ends play with the peer for this reason. */
void ghost_players_lose_track(ghost_peer *peer, other_peer *other, ghost_reason reason);
/* Frees the players that are neither members nor listed. */
void ghost_players_sweep(ghost_peer *peer);
void ghost_players_release(ghost_peer *peer);
void ghost_tell(ghost_peer *peer, const ghost_event *event);
void ghost_export_move(const other_peer *other, const held_move *held, ghost_move *move);
/* Tells the application of the peer's moves up to `frame` that it has not had. */
void ghost_show_moves(ghost_peer *peer, other_peer *other, uint32_t frame);

/* consume.c: takes I3P's events. `context` is the peer. */
void ghost_consume(void *context, ghost_time now, const ghost_event *event, uint8_t channel);

/* issue.c: makes Ghost messages. */

/* Issues the decided changes, with `play` (WIRE_MOVE, WIRE_COMMIT, WIRE_REVEAL or 0). A `frame` above the
 * peer's makes it an opening message. If I3P cannot queue it, the changes are taken back: returns false. */
bool ghost_issue(ghost_peer *peer, uint8_t play, uint32_t frame);

/* sphere.c */

typedef enum sphere_radius {
    SPHERE_MEETS,
    SPHERE_BOOT,
    SPHERE_TEAM
} sphere_radius;

bool ghost_in_world(ghost_point point);
bool ghost_within(ghost_point a, ghost_point b, uint64_t distance);
/* Whether the sphere around `basis` for `frame` is inside that radius of `place`. */
bool ghost_sphere_reaches(const ghost_game *game, const held_move *basis, uint32_t frame, ghost_point place,
                          sphere_radius radius);
/* The same for another peer's sphere and this peer's position before `frame`. */
bool ghost_sphere_is_inside(const ghost_peer *peer, const other_peer *other, uint32_t frame,
                            sphere_radius radius);

/* profile.c */
void ghost_profile_take_echo(ghost_peer *peer, other_peer *other, const wire_echo *echo);
uint32_t ghost_profile_age(const delay_profile *profile, ghost_time now);
bool ghost_profile_is_slow(const delay_profile *profile, uint32_t threshold);
ghost_profile_state ghost_profile_judge(const ghost_peer *peer, const other_peer *other, ghost_time now);
/* Sets when a message goes out for its echoes alone, given the oldest that is owed or GHOST_NEVER. */
void ghost_profile_schedule_echo(ghost_peer *peer, ghost_time unechoed_since);
/* Adds the echoes and VIEWs that fit to a message that holds all else. `grounds` and `echoed` are indexed
 * like the players: the type of the grounds for each or 0, and whether it got an echo. */
void ghost_profile_append(ghost_peer *peer, wire_writer *writer, uint32_t frame, uint8_t *grounds,
                          bool *echoed);
wire_grounds ghost_grounds_for(const ghost_peer *peer, const other_peer *other, uint8_t type, uint32_t frame);

/* lockstep.c */
bool ghost_lockstep_awaits(const ghost_peer *peer, const other_peer *other, uint32_t frame);
/* Does all that is due, and sets `wake_at`. */
void ghost_lockstep_run(ghost_peer *peer);

/* boot.c */
void ghost_boot_drop(ghost_peer *peer, other_peer *other, ghost_reason reason, uint32_t detail);
/* Notes a drop that something received calls for. The next review decides it. */
void ghost_boot_owe_drop(ghost_peer *peer, other_peer *other, ghost_reason reason, uint32_t detail);
/* Decides the drops that are due at once, whatever the phase. */
void ghost_boot_review(ghost_peer *peer);
void ghost_boot_by_profile(ghost_peer *peer, uint32_t frame);
void ghost_boot_by_wait(ghost_peer *peer);
/* How long the present wait may last for a bound peer, or GHOST_NEVER. */
ghost_time ghost_boot_stall_limit(const ghost_peer *peer);
void ghost_boot_take_drop(ghost_peer *peer, const other_peer *other, const wire_grounds *drop);
/* Whether the peer is in BOOTED once the change decided for it is issued. */
bool ghost_boot_is_booted(const other_peer *other);

/* respawn.c */
bool ghost_respawn_is_candidate(const ghost_peer *peer, const other_peer *other);
bool ghost_respawn_is_ready(const ghost_peer *peer, ghost_time now);
uint32_t ghost_respawn_first_frame(const ghost_peer *peer);
void ghost_respawn_the_fit(ghost_peer *peer, uint32_t frame);

/* catchup.c */
uint32_t ghost_catchup_frame_limit(const ghost_game *game, ghost_time game_time);
/* The first game time at which the frame limit allows `frame`. */
ghost_time ghost_catchup_time_for(const ghost_game *game, uint32_t frame);
bool ghost_catchup_is_racing(const ghost_peer *peer, const other_peer *other);
bool ghost_catchup_must_drop(const ghost_peer *peer, const other_peer *other);
uint32_t ghost_catchup_choose_frame(const ghost_peer *peer);

/* ban.c */
ghost_ban_cause ghost_ban_test(const ghost_peer *peer, const other_peer *other,
                               const wire_ghost_message *message);
void ghost_ban(ghost_peer *peer, other_peer *other, ghost_ban_cause cause);
bool ghost_ban_is_recorded(const ghost_peer *peer, ghost_peer_id id);

/* cell.c: tells I3P if `position` is in another cell than the last. */
void ghost_cell_follow_move(ghost_peer *peer, ghost_point position, uint32_t frame);

/* team.c */
void ghost_team_update_bond(ghost_peer *peer, other_peer *other);
/* `drop` is the message's DROP of this peer, or NULL. Call it once the message is in the evidence. */
void ghost_team_take_message(ghost_peer *peer, other_peer *other, const wire_grounds *drop, bool opening);
void ghost_team_set_aggrieved(ghost_peer *peer, other_peer *other, bool aggrieved);
/* A teammate whose refusal bars play with this peer, or 0. */
ghost_peer_id ghost_team_refuser(const ghost_peer *peer, const other_peer *other);
bool ghost_team_holds(const ghost_peer *peer);
void ghost_team_dissolve_stalled(ghost_peer *peer);
ghost_result ghost_team_offer(ghost_peer *peer, const ghost_peer_id *ids, size_t count);

#endif

/* What the files that follow the subject of a run share. */
#ifndef TRACE_RUN_MODEL_H
#define TRACE_RUN_MODEL_H

#include "internal.h"
#include "trace/subject.h"

/* step.c */
void step_get_status(const step_datagram *datagram, const wire_signal *signal, wire_status_record *status);
/* The body of a WELCOME's first GAME. */
wire_bytes step_get_game(const step_datagram *welcome, wire_game *game);
/* Whether it has an unknown signal or an extension. */
bool has_extension(const step_datagram *datagram);
/* Marks it as matched, and gives its event. NULL gives NULL. */
const ghost_event *event_match(reported_event *reported);

/* peer.c */
bool peer_begin(trace_run *run);
void peer_review_pause(trace_run *run);
void peer_settle(trace_run *run);
void peer_release(trace_run *run);
/* NULL if memory ran out. */
known_peer *run_obtain_peer(trace_run *run, ghost_peer_id id);
void run_note_ignored(trace_run *run, trace_cause cause, uint8_t type, ghost_peer_id peer, uint32_t number);

/* arrival.c */
bool window_allows(const replay_window *window, uint32_t number);
void window_accept(replay_window *window, uint32_t number);
/* Why any endpoint drops this datagram on sight, or CAUSE_NONE. */
trace_cause check_format(const trace_run *run, const step_datagram *datagram);
void arrival_take(trace_run *run, step_datagram *arrival);
void arrival_drop(trace_run *run, step_datagram *arrival, trace_cause cause);

/* sent.c */
void sent_take(trace_run *run, step_datagram *sent);

/* join.c */
void join_take_answer(trace_run *run, step_datagram *arrival);

/* trust.c */
trace_authenticity trust_verify_mac(const trace_run *run, const step_datagram *datagram);
bool mac_is_wrong(const trace_run *run, const step_datagram *datagram);
trace_cause trust_check(trace_run *run, const step_datagram *arrival);
/* False if the MEMBER is to be ignored. */
bool trust_learn_key(trace_run *run, known_peer *peer, const wire_member *member);
bool trust_has_own_certificate(const trace_run *run, const step_datagram *welcome);
bool trust_is_signed_by(const trace_run *run, const known_peer *signer, uint8_t type, wire_bytes body);

/* matrix.c */
void matrix_take_row(trace_run *run, known_peer *owner, const wire_row *row, bool counts);
void matrix_take(trace_run *run, known_peer *sender);
void matrix_forget(trace_run *run, known_peer *removed);

/* deliver.c */
void deliver_take(trace_run *run, wire_bytes body, const wire_message *message);
void deliver_start(trace_run *run, known_peer *origin, uint32_t mark);
/* Delivers all that it can. */
void deliver_advance(trace_run *run, known_peer *origin);
/* Raises the entry past what is missing. */
void deliver_skip(trace_run *run, known_peer *origin, uint32_t last, trace_cause cause);
void deliver_forget(known_peer *origin);

/* queue.c */
void queue_take_broadcast(trace_run *run, const trace_command *command);
void queue_note_rows(trace_run *run);
void queue_release(trace_run *run);

/* member.c */
/* Admits it if it must, or if it may and the subject says that it has. */
void membership_consider(trace_run *run, known_peer *peer, bool must);
void membership_take_member(trace_run *run, const wire_member *member, const ghost_address *introducer,
                            bool from_member);
/* Any signal of a WELCOME but a MEMBER. */
void membership_take_local(trace_run *run, const wire_signal *signal);
const wire_mark *mark_for(const wire_status_record *status, ghost_peer_id id);
void membership_take_status(trace_run *run, wire_bytes body, const wire_status_record *status);
/* Carries out a removal that the subject was free to make and says that it has made. */
bool membership_remove_early(trace_run *run, known_peer *member);
void membership_remove_if_done(trace_run *run, known_peer *member);
void membership_review_removals(trace_run *run);

/* cell.c */
void cells_note(trace_run *run, known_peer *peer, const wire_cell *cell);
void cells_move(trace_run *run, ghost_point cell);
void cells_foresee_move(trace_run *run);
void cells_finish_move(trace_run *run);

/* server.c */
bool server_begin(trace_run *run);
void server_settle(trace_run *run);
void server_release(trace_run *run);

#endif

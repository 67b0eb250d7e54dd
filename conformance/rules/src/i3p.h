/* The rules of I3P, by the sections of the standard.
 *
 * Each is stated once. Where a capture and a run differ at root in what they show, each way of gathering the
 * evidence ends in the same `require` or `report` function. A deadline is reviewed at each datagram of a link
 * in a capture, and for each member at each step of a run. */
#ifndef RULES_I3P_H
#define RULES_I3P_H

#include "shared/blame.h"
#include "shared/duty.h"
#include "trace/bounds.h"

/* wire.c */
void wire_judge_datagram(const trace_datagram *d);
void wire_judge_unknown_signal(const trace_datagram *d);

/* keyed.c */
void keyed_judge_datagram(const trace_datagram *d);

/* signed.c */
void signed_judge_signature(const trace_datagram *d, const trace_signal *signal);
void signed_judge_member(const trace_datagram *d, const trace_signal *signal);
void signed_review_link(const trace_datagram *d);
void signed_review_run(trace_run *run, known_peer *member);

/* link.c */
void link_review_run(trace_run *run, known_peer *member);
void link_judge_datagram(const trace_datagram *d);

/* matrix.c */
void matrix_judge_status_row(trace_run *run, const wire_row *row);
void matrix_report_stale(trace_peer *peer, requirement_id rule, uint64_t packet, ghost_peer_id origin,
                         uint32_t entry, uint32_t at_least, const char *proof);
void matrix_judge_message(const trace_datagram *d, const trace_signal *signal);
void matrix_judge_order(const trace_datagram *d, const row_comparison *rows);
void matrix_review_run(trace_run *run, known_peer *member);
void matrix_judge_rows(const trace_datagram *d);

/* deliver.c */
void deliver_judge_delivery(trace_run *run, const due_event *due);
void deliver_judge_undue(trace_run *run, const ghost_event *event);
void deliver_review_link(const trace_datagram *d);
void deliver_report_own_entry(trace_run *run, uint32_t entry, uint32_t broadcasts);
void deliver_judge_message(const trace_datagram *d, const trace_signal *signal);
void deliver_judge_gap(trace_run *run, const due_event *due);
void deliver_judge_broadcast(trace_run *run, const trace_command *command);

/* forward.c */
void forward_report_missed(const missed_duty *missed, requirement_id rule, ghost_peer_id origin,
                           uint32_t number);
void forward_review_run(trace_run *run, known_peer *member);
void forward_judge_mark(trace_run *run, known_peer *to, const wire_mark *mark);
void forward_judge_message(const trace_datagram *d, const trace_signal *signal);
void forward_judge_supply(const trace_datagram *d, const wire_supply *supply);
void forward_judge_gap_in_run(trace_run *run, const wire_mark *mark);
void forward_judge_captured_gap(const trace_change *gap);
void forward_require_column(trace_peer *relay, ghost_peer_id origin, uint32_t number, ghost_peer_id to,
                            bool has_column, uint64_t packet);
void forward_require_released(trace_peer *origin, const wire_mark *mark, uint32_t newest, bool released,
                              uint64_t packet);

/* forward_captured.c */
void forward_add_relayed_entry(const trace_datagram *d, ghost_peer_id origin, received_entry *received);
void forward_note_captured_message(const trace_datagram *d, const wire_message *message);
void forward_suspect_gap(const trace_signal *signal, const wire_mark *mark, uint32_t newest);
void forward_review_link(const trace_datagram *d);

/* forward_rate.c */
void forward_note_sent(const trace_datagram *d, const trace_signal *signal);
void forward_review_rate(trace_run *run, known_peer *member);

/* stall.c */
void stall_note_message(const trace_datagram *d, const wire_message *message);
void stall_note_supply(const trace_datagram *d, const wire_supply *supply);
void stall_review_link(const trace_datagram *d);

/* member_join.c */
void join_judge_identity(const trace_datagram *d);
void join_judge_answer(trace_run *run, const due_event *due);
void join_judge_request(trace_run *run, const step_datagram *sent);
void join_judge_captured_refresh(const trace_datagram *d);
void join_review_run(trace_run *run, bool settling);

/* member.c */
void member_judge_admission(trace_run *run, const due_event *due);
void member_judge_start(trace_run *run, const due_event *due);
bool member_judge_column(trace_run *run, ghost_peer_id id, uint32_t entry);
void member_judge_missing_columns(trace_run *run, const wire_row *row);
void member_judge_removal(trace_run *run, const due_event *due);
void member_judge_undue(trace_run *run, const ghost_event *event);
void member_judge_captured_change(const trace_change *change);
void member_judge_destination(trace_run *run, const ghost_address *address, const known_peer *to);
void member_judge_whereabouts(trace_run *run, const wire_member *member, const known_peer *peer);

/* member_signals.c */
void member_judge_game(const trace_datagram *d, const trace_signal *signal);
void member_report_no_mark(const missed_duty *missed);
void member_judge_status(const trace_datagram *d, const trace_signal *signal);
void member_judge_introduction(const trace_datagram *d, const trace_signal *signal);
void member_review_run(trace_run *run, known_peer *member);
void member_review_link(const trace_datagram *d);

/* member_leave.c */
void leave_judge_status(const trace_datagram *d, const trace_signal *signal);
void leave_note_status(const trace_signal *signal);
void leave_note_row(const trace_datagram *d);
void leave_judge_broadcast(trace_run *run, const trace_command *command);
void leave_judge_datagram(const trace_datagram *d);
void leave_review_run(trace_run *run);

/* respawn_captured.c */
void respawn_note_welcome(const trace_datagram *d);
void respawn_note_mark(const trace_datagram *d, const wire_mark *mark);
void respawn_note_row(const trace_datagram *d);

/* cell.c */
void cell_judge_refresh(trace_run *run, const wire_handshake *refresh);
void cell_judge_status(const trace_datagram *d, const trace_signal *signal);
void cell_review_run(trace_run *run, bool settling);

/* bootstrap.c */
void bootstrap_judge_request(trace_run *run, const step_datagram *request);
void bootstrap_judge_arrival(trace_run *run, const step_datagram *request);
void bootstrap_judge_sent(const trace_datagram *d);

/* Whether the request is a JOIN that lacks nothing but the PIPELINE signal. */
bool pipeline_must_deny(const trace_run *run, const step_datagram *request);
void pipeline_judge_denial(trace_run *run, const step_datagram *request, const step_datagram *sent);
void pipeline_judge_challenge(trace_run *run, const step_datagram *request, const step_datagram *sent);
void pipeline_judge_join(trace_run *run, const step_datagram *sent);
bool pipeline_judge_status(trace_peer *peer, const wire_status_record *status);

#endif

/* What the parts of the I3P peer offer each other. Each heading is a file. */
#ifndef GHOST_I3P_MODULES_H
#define GHOST_I3P_MODULES_H

#include "i3p/state.h"

/* A signal after MATRIX or WELCOME, on its way from being checked to taking effect. */
typedef struct i3p_signal {
    wire_item item;
    wire_message message; /* of a MESSAGE */
    i3p_message *block;   /* set aside for it */
    bool ignored;         /* SIGNED-2, SIGNED-3 */
} i3p_signal;

enum {
    I3P_MAX_SIGNALS = GHOST_MAX_DATAGRAM / 3 /* no known signal is shorter */
};

typedef struct i3p_arrival {
    wire_datagram datagram;
    const ghost_address *from;
    size_t signal_count;
    i3p_signal signals[I3P_MAX_SIGNALS];
} i3p_arrival;

/* receive.c, transmit.c */
ghost_reception ghost_receive_datagram(ghost_i3p *peer, const ghost_address *from, wire_bytes bytes);
bool ghost_transmit_to_peer(ghost_i3p *peer, ghost_datagram *datagram);

/* events.c */
/* Makes room for all that this many signals, and the timers after them, can cause. */
bool ghost_events_reserve(ghost_i3p *peer, size_t signals);
void ghost_events_emit(ghost_i3p *peer, i3p_queued_event event);
void ghost_events_free(ghost_i3p *peer);

/* contacts.c: these give NULL for none, or for no memory. */
i3p_contact *ghost_contact_find(const ghost_i3p *peer, ghost_peer_id id);
i3p_contact *ghost_contact_obtain(ghost_i3p *peer, ghost_peer_id id);
const ghost_address *ghost_contact_address(const ghost_i3p *peer, const i3p_contact *contact);
void ghost_contacts_free(ghost_i3p *peer);

/* link.c */
void ghost_link_init(i3p_link *link);
bool ghost_link_is_replay(const i3p_link *link, uint32_t number);
/* True if it is the highest-numbered so far. */
bool ghost_link_accept(ghost_i3p *peer, i3p_link *link, const wire_header *header);
/* When the rate limit next allows a datagram. */
ghost_time ghost_link_free_at(const ghost_i3p *peer, const i3p_link *link);
bool ghost_link_is_busy(const ghost_i3p *peer, const i3p_link *link);
wire_writer ghost_link_begin(ghost_i3p *peer, i3p_link *link, ghost_peer_id recipient,
                             ghost_datagram *datagram);
void ghost_link_end(ghost_i3p *peer, i3p_link *link, wire_writer *writer, const uint8_t *key,
                    ghost_datagram *datagram);

/* quality.c */
/* `before` is the link as it was until this datagram. */
void ghost_quality_measure(ghost_i3p *peer, i3p_member *member, const i3p_link *before,
                           const wire_header *header);
void ghost_quality_end_round(const ghost_i3p *peer, i3p_member *member, ghost_time length);
/* 0 if none has been measured. */
ghost_time ghost_quality_shortest_round_trip(const i3p_member *member);
/* A guess if none has been measured. */
ghost_time ghost_quality_round_trip(const i3p_member *member);
bool ghost_quality_write_links(const ghost_i3p *peer, wire_writer *writer);
void ghost_quality_take_links(const ghost_i3p *peer, i3p_member *member, wire_bytes body);

/* matrix.c */
/* I3P_NO_SLOT for none. */
uint8_t ghost_matrix_slot(const ghost_i3p *peer, ghost_peer_id id);
/* NULL unless it is a member. */
i3p_member *ghost_matrix_member(const ghost_i3p *peer, ghost_peer_id id);
void ghost_matrix_add_slot(ghost_i3p *peer, ghost_peer_id id, uint8_t slot);
void ghost_matrix_remove_slot(ghost_i3p *peer, uint8_t slot);
/* Call it when a column is added or removed, or stops asking. */
void ghost_matrix_new_version(ghost_i3p *peer);
void ghost_matrix_take_status_row(ghost_i3p *peer, i3p_member *owner, const wire_row *row);
/* `sender` is NULL if it is no member. */
void ghost_matrix_take(ghost_i3p *peer, i3p_member *sender, const wire_matrix *matrix, bool newest);
/* Takes the rows that fit out of `rows`. */
void ghost_matrix_write(const ghost_i3p *peer, wire_writer *writer, i3p_slots *rows);

/* delivery.c */
bool ghost_delivery_would_take(const ghost_i3p *peer, const i3p_member *origin, uint32_t number);
/* Sets aside the memory for a MESSAGE. */
bool ghost_delivery_prepare(ghost_i3p *peer, i3p_signal *signal);
/* True if the message was needed and none is missing before it. */
bool ghost_delivery_take(ghost_i3p *peer, i3p_signal *signal, ghost_peer_id sender);
void ghost_delivery_start(ghost_i3p *peer, i3p_member *origin, uint32_t mark);
/* Gives up waiting for all up to `number`, and reports the gaps. */
void ghost_delivery_skip(ghost_i3p *peer, i3p_member *origin, uint32_t number);
void ghost_delivery_drop_early(ghost_i3p *peer, i3p_member *origin);
ghost_result ghost_delivery_broadcast(ghost_i3p *peer, uint8_t channel, wire_bytes payload);

/* forwarding.c */
/* Call it after anything that could leave a member lacking a message. */
void ghost_forwarding_watch(ghost_i3p *peer);
void ghost_forwarding_run(ghost_i3p *peer);
/* The number up to which no member needs the origin's messages kept. */
uint32_t ghost_forwarding_unneeded(ghost_i3p *peer, uint8_t origin);
bool ghost_forwarding_write_message(ghost_i3p *peer, wire_writer *writer, uint8_t origin,
                                    const i3p_message *message);
bool ghost_forwarding_write_oldest(ghost_i3p *peer, i3p_member *member, wire_writer *writer);

/* selection.c, scored.c, naive.c */
typedef struct i3p_policy {
    /* When the member's messages next call for a datagram. */
    ghost_time (*due)(ghost_i3p *peer, i3p_member *member);
    void (*fill)(ghost_i3p *peer, i3p_member *member, wire_writer *writer);
} i3p_policy;

extern const i3p_policy ghost_policy_scored, ghost_policy_naive;

/* The number above which the member may be sent the origin's messages, or UINT32_MAX for none. */
uint32_t ghost_selection_floor(ghost_i3p *peer, const i3p_member *member, uint8_t origin);
bool ghost_selection_is_urgent(const ghost_i3p *peer, const i3p_member *member);
/* Whether the datagram that the member has just sent could make a message due. */
bool ghost_selection_has_news(ghost_i3p *peer, const i3p_member *member);
/* Whether the peer's own next message is likely to carry an acknowledgement soon. */
bool ghost_selection_is_streaming(const ghost_i3p *peer);
void ghost_selection_owe_ack(ghost_i3p *peer, i3p_member *member, bool prompt);
/* False if there is no memory for it. */
bool ghost_selection_open_stream(ghost_i3p *peer, i3p_member *member, uint8_t origin, ghost_time until);
void ghost_selection_free_stream(ghost_i3p *peer, i3p_member *member, uint8_t origin);
void ghost_selection_note_copy(ghost_i3p *peer, i3p_member *member, uint8_t origin, uint32_t number);

/* relay.c */
void ghost_relay_run(ghost_i3p *peer);
void ghost_relay_find_detours(ghost_i3p *peer);
void ghost_relay_write_request(const ghost_i3p *peer, const i3p_member *member, wire_writer *writer);
void ghost_relay_take_request(ghost_i3p *peer, i3p_member *member, wire_bytes body);
void ghost_relay_take_supply(ghost_i3p *peer, i3p_member *member, wire_bytes body);
/* Call it when the peer's entry for the origin has risen. */
void ghost_relay_pass_on(ghost_i3p *peer, i3p_member *origin);
/* How many members are better placed than the peer to serve `member` with what `origin` says. */
unsigned ghost_relay_rank(const ghost_i3p *peer, const i3p_member *member, const i3p_member *origin);
void ghost_relay_consider_volunteering(ghost_i3p *peer, i3p_member *member, i3p_member *origin,
                                       ghost_time stuck_for);

/* joining.c */
void ghost_joining_start(ghost_i3p *peer);
void ghost_joining_check_timeout(ghost_i3p *peer);
ghost_reception ghost_joining_receive(ghost_i3p *peer, i3p_arrival *arrival);
ghost_time ghost_joining_deadline(const ghost_i3p *peer);
bool ghost_joining_transmit(ghost_i3p *peer, ghost_datagram *datagram);

/* membership.c */
bool ghost_membership_may_admit(const ghost_i3p *peer, const i3p_contact *contact);
/* NULL if the rules or the memory do not allow it. */
i3p_member *ghost_membership_admit(ghost_i3p *peer, i3p_contact *contact);
void ghost_membership_remove(ghost_i3p *peer, i3p_member *member, ghost_reason reason);
void ghost_membership_run(ghost_i3p *peer);
void ghost_membership_run_round(ghost_i3p *peer);
void ghost_membership_free(ghost_i3p *peer);

/* introductions.c */
void ghost_introductions_take(ghost_i3p *peer, wire_bytes body, bool may_admit);
/* Passes on, without delay, what one member needs to start with the other. */
void ghost_introductions_hasten(ghost_i3p *peer, i3p_member *member, const i3p_member *other);
void ghost_introductions_hasten_about(ghost_i3p *peer, const i3p_member *other, i3p_slots members);
void ghost_introductions_run_round(ghost_i3p *peer, i3p_member *member);
bool ghost_introductions_write_own(const ghost_i3p *peer, wire_writer *writer);
bool ghost_introductions_write(ghost_i3p *peer, i3p_member *member, wire_writer *writer);

/* status.c */
/* Owes every member a new STATUS within `wait`. */
void ghost_status_announce(ghost_i3p *peer, ghost_time wait);
/* `member` is NULL for any other recipient. */
bool ghost_status_write(ghost_i3p *peer, i3p_member *member, wire_writer *writer);
void ghost_status_take(ghost_i3p *peer, const wire_item *item, ghost_peer_id sender);

/* marks.c */
void ghost_marks_give_start(ghost_i3p *peer, i3p_member *member);
void ghost_marks_give_gap(ghost_i3p *peer, i3p_member *member, uint32_t number);
/* Call it when the member's own row has arrived. */
void ghost_marks_review(ghost_i3p *peer, i3p_member *member);
void ghost_marks_run_round(ghost_i3p *peer, i3p_member *member);
ghost_time ghost_marks_due(const ghost_i3p *peer, const i3p_member *member);

/* leave.c */
void ghost_leave_begin(ghost_i3p *peer);
void ghost_leave_run(ghost_i3p *peer);
/* Ends all activity, and tells the application why. */
void ghost_leave_fall_silent(ghost_i3p *peer, ghost_event_kind kind, uint32_t detail);
void ghost_leave_if_counter_is_low(ghost_i3p *peer, uint32_t counter, uint32_t limit);
void ghost_leave_take(ghost_i3p *peer, i3p_member *member, uint32_t last_number);
/* Removes a leaving member whose queue is complete, or whose time is up. */
void ghost_leave_settle(ghost_i3p *peer, i3p_member *member);

/* trust.c */
const uint8_t *ghost_trust_mac_key(const ghost_i3p *peer, const i3p_contact *contact);
/* `sender` is NULL for the server and for a stranger. */
bool ghost_trust_mac_is_correct(const ghost_i3p *peer, const i3p_arrival *arrival, const i3p_contact *sender);
/* False if the datagram is to be dropped. Sets `ignored` on signals that nobody vouches for. */
bool ghost_trust_check_signals(const ghost_i3p *peer, i3p_arrival *arrival);
/* Keeps the server's key and the own certificate, if a first WELCOME passes SIGNED-3. */
bool ghost_trust_take_welcome(ghost_i3p *peer, const i3p_arrival *arrival, wire_bytes game_body,
                              const uint8_t *server_key);
/* The contact for a MEMBER whose certificate has been checked, or NULL. */
i3p_contact *ghost_trust_learn(ghost_i3p *peer, const wire_member *introduction);
i3p_contact *ghost_trust_learn_sender(ghost_i3p *peer, const i3p_arrival *arrival);

/* cells.c */
bool ghost_cells_are_neighbours(const wire_cell *a, const wire_cell *b);
bool ghost_cells_is_near(const ghost_i3p *peer, const i3p_contact *contact);
void ghost_cells_enter(ghost_i3p *peer, const wire_cell *cell);
void ghost_cells_note_status(ghost_i3p *peer, i3p_contact *contact, const wire_status_record *status);
void ghost_cells_note_introduction(ghost_i3p *peer, i3p_contact *contact, const wire_cell *cell);
void ghost_cells_answer_stranger(ghost_i3p *peer, i3p_contact *contact, const wire_row *row);

#endif

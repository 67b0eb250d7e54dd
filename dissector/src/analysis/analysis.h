/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The first pass over a capture, and the questions that later passes ask of it. */
#ifndef GHOST_DISSECTOR_ANALYSIS_H
#define GHOST_DISSECTOR_ANALYSIS_H

#include "analysis/records.h"

/* analysis.c */

void analysis_begin_capture(void);
/* Makes self->record. */
void analysis_observe(datagram *self);
/* Adds to the end of the record's findings. `where` lies in the datagram, or is empty. */
finding *finding_add(const datagram *self, expert_id expert, wire_bytes where, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
bool finding_exists(const datagram_record *record, expert_id expert);

/* links.c */

void links_observe(const datagram *self);
/* False if the capture lacks the echoed datagram. */
bool links_round_trip(const datagram *self, uint32_t *round_trip);

/* rows.c */

void rows_observe(const datagram_record *record, ghost_peer_id owner, const wire_row *row);
/* The highest that `owner` had shown by `now`, or WIRE_NO_ENTRY. */
uint32_t rows_entry(const datagram_record *now, ghost_peer_id owner, ghost_peer_id origin);
/* The first datagram of the capture in which `owner` covers the message, or NULL. */
const datagram_record *rows_first_cover(game_record *game, ghost_peer_id owner,
                                        const message_record *message);

/* messages.c */

copy_record *messages_observe(const datagram *self, const wire_message *message, bool is_trusted);
/* NULL unless a copy was captured by `now`. */
const message_record *messages_find(const datagram_record *now, ghost_peer_id origin, uint32_t number);

/* play.c */

void play_observe(const datagram *self, message_record *message, wire_bytes payload, bool is_trusted);
/* "Move", "Commit", "Reveal" or "Ping". */
const char *play_kind_name(const play_record *play);
/* Each is NULL unless it was captured by `now`. */
const message_record *play_opening(const datagram_record *now, ghost_peer_id origin, uint32_t frame);
const message_record *play_move(const datagram_record *now, ghost_peer_id origin, uint32_t frame);
/* The origin's last move before `frame`, as of `message`. */
const message_record *play_move_before(const datagram_record *now, const message_record *message,
                                       uint32_t frame);
/* The other half of a COMMIT or REVEAL, anywhere in the capture, or NULL. */
const message_record *play_counterpart(game_record *game, const message_record *message);
proof play_reveal_proof(const datagram_record *now, const message_record *reveal);
/* The kind of the wait that a move reports. */
delay_kind play_wait_kind(const datagram_record *now, const message_record *move);

/* trust.c */

void trust_begin_capture(const char *key_log_path);
void trust_end_capture(void);
/* Takes in lines that a running game has added to the key log. */
void trust_follow_key_log(void);
const judge_keys *trust_keys(void);
/* Keyed afresh in each run, so that no capture can hold a collision. */
uint64_t trust_digest(wire_bytes bytes);
/* These two remember their answers, which the rule engine asks for again. */
judge_authenticity trust_verify_mac(const judge_keys *keys, const uint8_t *data, size_t size);
bool trust_verify_signature(const uint8_t key[GHOST_KEY_SIZE], uint8_t type, uint32_t game, wire_bytes body);
proof trust_check_mac(const datagram *self);
/* For a MESSAGE or STATUS of `signer`. Records the verdict, and any finding. */
proof trust_check_signature(const datagram *self, const wire_item *signal, ghost_peer_id signer);
/* Learns the key in a MEMBER if its certificate is correct. */
void trust_check_member(const datagram *self, const wire_item *signal);

/* rules.c */

void rules_begin_capture(bool enabled);
void rules_end_capture(void);
/* Shows the rule engine a whole UDP payload. Its findings go to `first`, the payload's first datagram. */
void rules_observe(const datagram *first, tvbuff_t *payload);

#endif

/* The rules of I3P for a capture, by the sections of the standard.
 *
 * A `judge` function needs nothing but the sender's own datagrams, and serves a witness too. An `infer`
 * function reasons from what echoes and rows prove that a peer had received, which a witness knows exactly.
 */
#ifndef JUDGE_CAPTURE_RULES_H
#define JUDGE_CAPTURE_RULES_H

#include "capture/link.h"

/* One well-formed or cut datagram whose MAC is not known to be wrong. `datagram` is NULL if it is cut. */
void capture_datagram(game_record *game, const judge_packet *packet, const wire_header *header,
                      const wire_datagram *datagram);

/* Fills in the sighting. False for a copy. */
bool link_judge_order(sighting *s);
void link_judge_rate(const sighting *s);
void link_infer_echo(const sighting *s);

void matrix_judge_row(const sighting *s);
void matrix_infer(sighting *s);

void deliver_judge_message(sighting *s, wire_bytes body, const wire_message *message);
void deliver_infer(const sighting *s);

void forward_infer_message(sighting *s, peer_record *origin, const wire_message *message);
void forward_infer_supply(sighting *s, const wire_supply *supply);
void forward_infer_gap(peer_record *owner, ghost_time time, const wire_status_record *status,
                       const wire_mark *mark);
void forward_infer(const sighting *s);

void membership_judge_status(sighting *s, wire_bytes body, const wire_status_record *status);
void membership_judge_game(sighting *s, wire_bytes body);
void membership_judge_member(sighting *s, const wire_member *member);
void membership_judge_leaver(const sighting *s);
/* The sender's row has another version than its newest, which is still in its history. */
void membership_infer_changes(const sighting *s);
void membership_infer(const sighting *s);

void bootstrap_infer(const sighting *s);
void bootstrap_infer_unnumbered(game_record *game, const wire_datagram *datagram);

/* Judges the signature of a MESSAGE or STATUS of `signer`. Anything unsigned is JUDGE_UNVERIFIED. */
judge_authenticity trust_judge_signature(const sighting *s, const peer_record *signer, uint8_t type,
                                         uint32_t number, wire_bytes body);
void trust_judge_certificate(const sighting *s, const wire_member *member);

#endif

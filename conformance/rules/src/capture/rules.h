/* The rules of I3P for a capture, by the sections of the standard.
 *
 * A `judge` function needs nothing but the sender's own datagrams, and serves a witness too. An `infer`
 * function reasons from what echoes and rows prove that a peer had received, which a witness knows exactly.
 */
#ifndef JUDGE_CAPTURE_RULES_H
#define JUDGE_CAPTURE_RULES_H

#include "engine.h"
#include "trace/link.h"

typedef trace_datagram sighting;

/* What the signals of a datagram do for the link's duties. */
typedef struct contents {
    bool game, newer_status, own_member;
    uint32_t mark;           /* the sender's for the recipient, or WIRE_NO_ENTRY */
    uint64_t rows;           /* columns */
    bool helps[LINK_STALLS]; /* it has the message or the SUPPLY for this stall */
} contents;

/* The datagram that is being judged is always part of one of these. */
typedef struct judged {
    trace_datagram datagram;
    contents contents;
} judged;
#define CONTENTS(s) (&((judged *)(uintptr_t)(s))->contents)

/* Whether LINK-6 outranks a deadline of `span` after `since`, when the link had carried `bytes`. */
bool link_is_excused(const trace_link *link, ghost_time since, uint64_t bytes, ghost_time span);
/* Whether the duty was plainly missed by now, in a span that began at `missed`. If so, or if `done`, it
 * restarts. */
bool duty_missed(const sighting *s, duty *owed, ghost_time span, bool done, requirement_id rule,
                 duty *missed);

void rules_take_datagram(void *context, const trace_datagram *datagram);
void link_judge_order(const sighting *s);
void link_judge_rate(const sighting *s);
void link_infer_echo(const sighting *s);

void matrix_judge_row(const sighting *s);
void matrix_infer(sighting *s);

void deliver_judge_message(sighting *s, wire_bytes body, const wire_message *message);
void deliver_infer(const sighting *s);

void forward_infer_message(sighting *s, trace_peer *origin, const wire_message *message);
void forward_infer_supply(sighting *s, const wire_supply *supply);
void forward_infer_gap(trace_peer *owner, ghost_time time, const wire_status_record *status,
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
void bootstrap_infer_unnumbered(trace_game *game, const wire_datagram *datagram);

/* Judges the signature of a MESSAGE or STATUS of `signer`. Anything unsigned is TRACE_UNVERIFIED. */
trace_authenticity trust_judge_signature(const sighting *s, const trace_peer *signer, uint8_t type,
                                         uint32_t number, wire_bytes body);
void trust_judge_certificate(const sighting *s, const wire_member *member);

#endif

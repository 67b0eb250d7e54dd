/* Capture mode: makes a sight from what the traffic proves. `past` is the other's history, or NULL. */
#ifndef JUDGE_GHOST_PROOF_H
#define JUDGE_GHOST_PROOF_H

#include "ghost/tie.h"

static inline uint32_t pin_of(const claim *said)
{
    return said->grounds.type ? said->grounds.consumed : said->echo.number;
}

static inline bool is_pinned(const claim *said)
{
    return said->grounds.type || said->has_echo;
}

static inline const record *record_at(const history *past, uint32_t number)
{
    return past ? history_record(past, number) : NULL;
}

bool proof_is_unbroken(const tie *link, const history *past, const moment *now, const column *row);
void proof_forget(tie *link);
/* Sets the bans and unreadable messages that those after the last pin, up to `last`, give cause for. */
void proof_find_causes(const tie *link, const history *past, uint32_t last, bool unbroken, sight *seen);
/* Sets the evidence as it is after `newest`, if that is known. */
void proof_of_evidence(const tie *link, const history *past, const record *newest, bool has_sphere,
                       sight *seen);
/* Begins a sight. */
void proof_of_membership(const tie *link, const moment *now, const claim *said, const column *row,
                         sight *seen);
/* Completes it for a claim that names a message, and moves the tie on to that message. */
void proof_of_pin(tie *link, const history *past, const moment *now, const claim *said, const column *row,
                  sight *seen);

#endif

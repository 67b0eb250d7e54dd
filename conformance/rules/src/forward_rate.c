/* spec/i3p.md, FORWARD-9: an origin's messages flow. Only a run shows all that was ever sent on a link. */
#include "i3p.h"

enum {
    SEND_WINDOW = 32,
    ENOUGH_BYTES = 4096,
    SHORTEST_SPAN = 250000
};

void forward_note_sent(const trace_datagram *d, const trace_signal *signal)
{
    d->to->message_bytes += signal->wire->body.size;
    if (signal->is_direct)
        number_set_add(d->trace, &d->to->messages_sent, signal->wire->message.number);
}

/* The oldest unsent message up to `last`, or 0. The very oldest that the member lacks is left to FORWARD-1.
 */
static uint32_t find_unsent(const trace_run *run, known_peer *member, int64_t entry, int64_t last)
{
    int64_t settled = max_of(max_of(entry + 1, member->highest_mark), run->peer->own.queue.released);
    for (int64_t number = settled + 1; number <= last; number++)
        if (!number_set_has(&member->messages_sent, (uint32_t)number))
            return (uint32_t)number;
    return 0;
}

void forward_review_rate(trace_run *run, known_peer *member)
{
    const known_peer *own = &run->peer->own;
    const known_entry *known = id_map_get(&member->entries, own->id);
    if (!known || known->highest == UNKNOWN_ENTRY || !member->has_row ||
        wire_row_entry(&member->row, own->id) == WIRE_NO_ENTRY) {
        member->unsent.active = false;
        return;
    }
    uint32_t overdue = find_unsent(run, member, known->ever, member->unsent_up_to);
    if (member->unsent.active && (!overdue || member->message_bytes >= ENOUGH_BYTES))
        member->unsent.active = false;
    int64_t last = min_of(own->now.entry, known->ever + SEND_WINDOW);
    duty_terms terms = {find_unsent(run, member, known->ever, last), reachable_until(member),
                        max_of(run->peer->game->forward_deadline, SHORTEST_SPAN)};
    if (!terms.holds && last > known->ever + 1)
        judge_held(run->self, REQ_FORWARD_9);
    missed_duty missed;
    bool begins = !member->unsent.active || member->unsent.since + terms.span <= run->now;
    if (duty_missed_in_run(run, &member->unsent, member, terms, &missed))
        REPORT_MISSED(&missed, REQ_FORWARD_9,
                      "it has never sent %u its message %" PRIu32 ", and in %.3f ms has sent it only %" PRIu64
                      " bytes of messages; that member's entry is %" PRId64,
                      member->id, overdue, missed_ms(&missed), member->message_bytes, known->ever);
    if (begins) {
        member->unsent_up_to = (uint32_t)last;
        member->message_bytes = 0;
    }
}

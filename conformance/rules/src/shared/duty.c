/* Times what a peer owes. */
#include "shared/duty.h"
#include "shared/blame.h"

/* Whether LINK-6 outranks a deadline of `span` after `since`, when the link had carried `bytes`. */
static bool link_is_excused(const trace_link *link, ghost_time since, uint64_t bytes, ghost_time span)
{
    uint64_t rate = link->from->game->parameters.rate_limit;
    return link_notes_of(link)->rate.full_until >= since ||
           link->bytes - bytes >= rate * (uint64_t)span / 2 / SECOND;
}

bool duty_missed_on_link(const trace_datagram *d, duty *owed, ghost_time span, bool done, requirement_id rule,
                         missed_duty *missed)
{
    const trace_link *link = d->link;
    trace_peer *sender = d->sender;
    if (!d->steady || !d->game->has_parameters) {
        if (done && d->time >= owed->since)
            duty_restart(owed, d);
        if (done)
            judge_undecidable(sender, rule);
        return false;
    }
    const duty *whole = link->hole_count ? &link->holes[link->hole_count - 1].after : &link->steady_from;
    const duty *from = whole->since > owed->since || !owed->packet ? whole : owed;
    *missed = (missed_duty){sender, d->header->recipient, from->since, d->time, from->packet};
    bool late = d->time - missed->since > span;
    bool excused = late && link_is_excused(link, missed->since, from->bytes, span);
    bool plainly = late && !excused && trace_plainly_late(sender, missed->since + span, d->time - done);
    if (done && !plainly)
        (owed->packet && d->time - owed->since <= span ? judge_held : judge_undecidable)(sender, rule);
    if (done || plainly || excused)
        duty_restart(owed, d);
    return plainly;
}

bool duty_missed_in_run(trace_run *run, duty *owed, const known_peer *to, duty_terms now, missed_duty *missed)
{
    ghost_time due = owed->since + now.span;
    bool late = now.holds && owed->active && due <= run->now && due < now.until;
    const trace_link *link = late && to ? link_find(run->self, to->id) : NULL;
    bool is_missed = late && !(link && link_is_excused(link, owed->since, owed->bytes, now.span));
    if (is_missed)
        judge_cite(run->trace, owed->packet);
    if (is_missed && missed)
        *missed = (missed_duty){run->self, to ? to->id : WIRE_SERVER, owed->since, due, 0};
    if (!now.holds || run->now >= now.until)
        owed->active = false;
    else if (late || !owed->active)
        duty_start(run, owed, to);
    return is_missed;
}

void duty_met(trace_run *run, duty *owed, const known_peer *to, requirement_id rule)
{
    if (rule != NO_RULE)
        judge_held(run->self, rule);
    if (owed->active)
        duty_start(run, owed, to);
}

void repetition_sent(const trace_datagram *d, const repetition *owed)
{
    contents_of(d)->repeats[owed->signal] = true;
    if (d->to)
        duty_met(d->run, &d->to->repeats[owed->signal], d->to, owed->rule);
}

static void report_repetition(const missed_duty *missed, const repetition *owed)
{
    REPORT_MISSED(missed, owed->rule, "it has not sent %u %s for %.3f ms; the limit is 1 s", missed->to,
                  owed->name, missed_ms(missed));
}

void repetition_review_link(const trace_datagram *d, const repetition *owed)
{
    missed_duty missed;
    if (duty_missed_on_link(d, &link_notes_of(d->link)->repeats[owed->signal], SECOND,
                            contents_of(d)->repeats[owed->signal], owed->rule, &missed))
        report_repetition(&missed, owed);
}

void repetition_review_run(trace_run *run, known_peer *member, const repetition *owed)
{
    missed_duty missed;
    duty_terms terms = {member->has_address, TRACE_FAR_OFF, SECOND};
    if (duty_missed_in_run(run, &member->repeats[owed->signal], member, terms, &missed))
        report_repetition(&missed, owed);
}

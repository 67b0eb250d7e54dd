/* A path seen from the side: heard bits, LINKS and Ghost's echoes. They are coarse and lag, so a cause is
 * named only where they agree on it. */
#include "cause/link.h"

enum {
    DEAD_FOR = 300 * MILLISECOND,
    NOTABLY_UNHEARD = 100 * MILLISECOND,
    REPORTS_LAG = 2 * SECOND,
    FEWEST_STEADY = 3, /* echoes; fewer may be any point of a queue's climb */
    ALL_LOST = 255,
    NOTABLE_LOSS = 30 /* in 255ths */
};

/* What the recipient said of one direction. */
typedef struct account {
    ghost_peer_id sender, recipient;
    link_delay echoes;
    ghost_time unheard_from, unheard_for; /* the longest spell that touches the span */
    size_t spells;                        /* all around it */
    bool has_report;
    uint32_t loss;                /* the highest reported after it */
    ghost_time round_trip, usual; /* the highest reported after it, and the lowest ever */
} account;

static account account_of(const inquiry *ask, ghost_peer_id sender, ghost_peer_id recipient)
{
    const recent_link *link = recent_find_link(ask->game, sender, recipient);
    account said = {sender, recipient, measure_echoes(link, ask->from, ask->to), .usual = TRACE_FAR_OFF};
    if (!link)
        return said;
    list_each(const recent_spell, spell, &link->unheard) {
        said.spells += spell->until > ask->from - SECOND / 2 && spell->time < ask->to + SECOND;
        if (spell->time <= ask->to + DEAD_FOR && spell->until >= ask->from &&
            spell->until - spell->time > said.unheard_for) {
            said.unheard_from = spell->time;
            said.unheard_for = spell->until - spell->time;
        }
    }
    list_each(const recent_report, report, &link->reports) {
        if (report->round_trip)
            said.usual = min_of(said.usual, report->round_trip);
        /* Total loss says that the link is down or overdue, and nothing of what it loses when it is up. */
        if (report->time < ask->from || report->time > ask->to + REPORTS_LAG || report->loss == ALL_LOST)
            continue;
        said.has_report = true;
        said.loss = (uint32_t)max_of(said.loss, report->loss);
        said.round_trip = max_of(said.round_trip, report->round_trip);
    }
    return said;
}

static ghost_time rise_of(const account *said)
{
    return said->has_report ? max_of(said->round_trip - said->usual, 0) : 0;
}

ghost_time reported_rise(const recent_link *link, ghost_time from, ghost_time to)
{
    ghost_time before = 0;
    ghost_time highest = 0;
    list_each(const recent_report, report, &link->reports) {
        if (report->loss == ALL_LOST || report->time > to + REPORTS_LAG)
            continue;
        if (report->time < from)
            before = report->round_trip;
        else
            highest = max_of(highest, report->round_trip);
    }
    return before ? max_of(highest - before, 0) : 0;
}

static bool is_steady(const link_delay *delay, ghost_time round_trip)
{
    return delay->is_known && !delay->is_queued && delay->high - delay->low <= round_trip / 8 &&
           (delay->samples >= FEWEST_STEADY || delay->high - delay->least <= round_trip / 8);
}

static bool says_dead(inquiry *ask, const account *said, ghost_time rise)
{
    if (said->unheard_for < DEAD_FOR || said->spells > 1 || said->loss >= 4 * NOTABLE_LOSS ||
        rise > said->unheard_for / 8)
        return false;
    conclude(ask, CAUSE_DEAD_LINK, said->sender,
             "Peer %u says that it did not hear peer %u directly for %.0f ms.", said->recipient, said->sender,
             in_ms(said->unheard_for));
    ask->found->other = said->recipient;
    ask->since = said->unheard_from;
    return true;
}

static bool says_lossy(inquiry *ask, const account *worse, const account *better, ghost_time rise)
{
    if (worse->loss < NOTABLE_LOSS || rise > max_of(ask->limit / 16, 3 * (ghost_time)MILLISECOND) ||
        (worse->unheard_for >= NOTABLY_UNHEARD && worse->spells < 3))
        return false;
    conclude(ask, CAUSE_LOSSY_LINK, worse->sender,
             "Peer %u reports that it missed %u%% of the datagrams from peer %u", worse->recipient,
             worse->loss * 100 / ALL_LOST, worse->sender);
    conclude_also(ask,
                  "and peer %u reports %u%% the other way. Such reports lag and understate heavy loss; a "
                  "capture at either end has the true rate.",
                  better->recipient, better->loss * 100 / ALL_LOST);
    ask->found->other = worse->recipient;
    return true;
}

path_state judge_by_reports(inquiry *ask)
{
    account in = account_of(ask, ask->peer, ask->waiter);
    account out = account_of(ask, ask->waiter, ask->peer);
    ghost_time rise = max_of(rise_of(&in), rise_of(&out));
    if (says_dead(ask, &in, rise) || says_dead(ask, &out, rise) ||
        says_lossy(ask, in.loss >= out.loss ? &in : &out, in.loss >= out.loss ? &out : &in, rise))
        return PATH_BAD;

    ghost_time unheard = max_of(in.unheard_for, out.unheard_for);
    uint32_t loss = (uint32_t)max_of(in.loss, out.loss);
    bool has_trip = in.echoes.is_known && out.echoes.is_known;
    ghost_time trip = has_trip ? in.echoes.high + out.echoes.high : 0;
    ghost_time usual = has_trip ? in.echoes.least + out.echoes.least : 0;
    bool is_slow = trip >= ask->limit * 3 / 4;
    ghost_time direct = max_of(in.round_trip, out.round_trip);
    /* A detour is steady too, but then the direct link's own round trip does not agree. Nor does it if a
     * queue went on growing after relays took over. */
    if (is_slow && is_steady(&in.echoes, trip) && is_steady(&out.echoes, trip) && loss < NOTABLE_LOSS &&
        unheard < max_of(trip, NOTABLY_UNHEARD) && direct >= (trip + usual) / 2 &&
        direct <= trip + trip / 4) {
        conclude_slow(ask, &in.echoes, &out.echoes, false);
        return PATH_BAD;
    }
    bool is_troubled = unheard >= NOTABLY_UNHEARD || loss >= NOTABLE_LOSS || rise >= ask->limit / 3 ||
                       (is_slow && trip - usual >= ask->limit / 3);
    if (!is_troubled)
        return has_trip ? PATH_SOUND : PATH_NOT_SHOWN;
    conclude(
        ask, CAUSE_UNKNOWN, ask->peer,
        "Peers %u and %u report trouble on the path between them, but this capture is not on it, and their "
        "reports fit several causes. Capture at either end.",
        ask->peer, ask->waiter);
    ask->found->other = ask->waiter;
    return PATH_POOR;
}

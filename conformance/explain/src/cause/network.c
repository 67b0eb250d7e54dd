/* What the network was doing between two peers, and whether their other links fared the same. */
#include "cause/flight.h"
#include "cause/link.h"

enum {
    MOST_THIRDS = 8,
    FEWEST_LOST = 5,
    FEWEST_SPREAD = 8, /* delays; fewer may be the start of a queue as well as of jitter */
    SOARING = 40 * MILLISECOND
};

static const double notable_loss = 0.04;

typedef struct direction {
    ghost_peer_id sender, recipient;
    link_loss loss;
    link_delay delay;
    link_scatter scatter;
} direction;

static direction measure(const inquiry *ask, ghost_peer_id sender, ghost_peer_id recipient)
{
    const recent_link *link = recent_find_link(ask->game, sender, recipient);
    return (direction){sender, recipient, measure_loss(ask->game, link, ask->from - ask->limit / 2, ask->to),
                       measure_delay(link, ask->from, ask->to), measure_scatter(link, ask->from, ask->to)};
}

static ghost_time excess(const link_delay *delay)
{
    return delay->is_known ? delay->high - delay->least : 0;
}

static path_state lies_on(inquiry *ask, const direction *way, ghost_time since)
{
    ask->found->other = way->recipient;
    ask->since = since;
    return PATH_BAD;
}

static path_state conclude_narrow(inquiry *ask, const direction *way)
{
    /* Jitter climbs for a few datagrams now and then, by chance. */
    if (way->delay.is_uneven && !way->delay.is_paced) {
        conclude(
            ask, CAUSE_UNKNOWN, way->sender,
            "The delay from peer %u to peer %u climbed and fell by %.0f ms. Too few datagrams show it to "
            "tell a queue from jitter.",
            way->sender, way->recipient, in_ms(excess(&way->delay)));
        return lies_on(ask, way, way->delay.since);
    }
    conclude(
        ask, CAUSE_NARROW_LINK, way->sender,
        "Datagrams from peer %u to peer %u queued up, each behind the last, until they took %.0f ms longer.",
        way->sender, way->recipient, in_ms(excess(&way->delay)));
    if (way->delay.bits_per_second > 0)
        conclude_also(ask, "The link let through about %.0f kbit/s.", way->delay.bits_per_second / 1e3);
    return lies_on(ask, way, way->delay.since);
}

static path_state conclude_dead(inquiry *ask, const direction *way, const direction *back)
{
    conclude(ask, CAUSE_DEAD_LINK, way->sender,
             "Peer %u was running, but none of its datagrams reached peer %u for %.0f ms from %s.",
             way->sender, way->recipient, in_ms(way->loss.to - way->loss.from),
             format_moment(recent_moment(ask->game, way->loss.from)).text);
    if (back->loss.is_outage)
        conclude_also(ask, "The way back was down too.");
    else if (back->loss.is_known && back->loss.to > way->loss.to && back->delay.is_known &&
             back->delay.since > way->loss.from)
        conclude_also(ask, "The way back was up.");
    return lies_on(ask, way, way->loss.from);
}

static path_state conclude_lossy(inquiry *ask, const direction *way, const direction *back)
{
    conclude(
        ask, CAUSE_LOSSY_LINK, way->sender,
        "About %.0f%% of the datagrams from peer %u to peer %u were lost (%zu of the %zu whose fate shows),",
        100 * loss_share(&way->loss), way->sender, way->recipient, way->loss.lost, way->loss.counted);
    if (!back->loss.is_known)
        conclude_also(ask, "and the way back does not show.");
    else if (!back->loss.lost)
        conclude_also(ask, "and none the other way.");
    else
        conclude_also(ask, "and %.0f%% the other way.", 100 * loss_share(&back->loss));
    ask->found->loss = loss_share(&way->loss);
    ask->found->is_slight = ask->found->loss < 0.2 || way->loss.lost < 3 * (size_t)FEWEST_LOST;
    return lies_on(ask, way, way->loss.is_heavy ? way->loss.from : ask->from);
}

void conclude_slow(inquiry *ask, const link_delay *inward, const link_delay *outward, bool is_jitter)
{
    ghost_time usual = inward->least + outward->least;
    ghost_time trip = inward->middle + outward->middle;
    bool is_inward = excess(inward) >= excess(outward);
    ghost_peer_id sender = is_inward ? ask->peer : ask->waiter;
    ghost_peer_id recipient = is_inward ? ask->waiter : ask->peer;
    bool has_risen = trip > usual + usual / 2;
    if (is_jitter)
        conclude(ask, CAUSE_JITTER, sender,
                 "The round trip between peers %u and %u jumped about, from %.1f to over %.1f ms.", ask->peer,
                 ask->waiter, in_ms(inward->low + outward->low), in_ms(inward->high + outward->high));
    else if (has_risen)
        conclude(ask, CAUSE_SLOW_LINK, sender,
                 "The round trip between peers %u and %u rose from %.1f to %.1f ms.", ask->peer, ask->waiter,
                 in_ms(usual), in_ms(trip));
    else
        conclude(ask, CAUSE_SLOW_LINK, sender, "The round trip between peers %u and %u stood at %.1f ms.",
                 ask->peer, ask->waiter, in_ms(trip));
    if ((is_jitter || has_risen) &&
        min_of(excess(inward), excess(outward)) * 5 < max_of(excess(inward), excess(outward)))
        conclude_also(ask, "That was on the way from peer %u to peer %u.", sender, recipient);
    ask->found->other = recipient;
    ask->since = has_risen || is_jitter ? (is_inward ? inward : outward)->since : ask->from;
}

static bool is_narrow(const inquiry *ask, const direction *way)
{
    return way->delay.is_queued &&
           excess(&way->delay) >= max_of(ask->limit / 3, 15 * (ghost_time)MILLISECOND);
}

/* Datagrams that sit in a queue are not echoed either, and those that are overtaken there never will be. So
 * loss counts as loss only if the delay had not soared just before it. */
static path_state judge_onset(inquiry *ask, const direction *way)
{
    if (!way->loss.is_heavy && !way->loss.is_outage)
        return PATH_SOUND;
    const recent_link *link = recent_find_link(ask->game, way->sender, way->recipient);
    direction before = *way;
    before.delay = measure_delay(link, way->loss.from - 1, way->loss.from);
    if (excess(&before.delay) < max_of(ask->limit / 3, SOARING) || before.delay.since > way->loss.to)
        return PATH_SOUND;
    if (before.delay.is_queued)
        return conclude_narrow(ask, &before);
    conclude(ask, CAUSE_UNKNOWN, way->sender,
             "Datagrams from peer %u to peer %u took %.0f ms longer, and then most were not echoed. This "
             "capture does not show whether they were lost, queued or overtaken.",
             way->sender, way->recipient, in_ms(excess(&before.delay)));
    return lies_on(ask, way, before.delay.since);
}

/* When a high delay ends before its first datagram has arrived, all are overtaken and none is echoed. Only
 * the round trip that their recipient goes on to report tells that from loss. */
static bool came_late(inquiry *ask, const direction *way, const direction *back)
{
    const recent_link *link = recent_find_link(ask->game, way->sender, way->recipient);
    ghost_time rise = reported_rise(link, way->loss.from, way->loss.to);
    ghost_time shown = excess(&way->delay) + excess(&back->delay);
    if (loss_share(&way->loss) < 0.8 || rise < SOARING / 2 + shown)
        return false;
    conclude(ask, way->loss.lost == way->loss.counted ? CAUSE_SLOW_LINK : CAUSE_UNKNOWN, way->sender,
             "For %.0f ms from %s, datagrams from peer %u to peer %u took so long that later ones overtook "
             "them: the round trip that peer %u reports then rose by %.0f ms.",
             in_ms(way->loss.to - way->loss.from),
             format_moment(recent_moment(ask->game, way->loss.from)).text, way->sender, way->recipient,
             way->recipient, in_ms(rise));
    return lies_on(ask, way, way->loss.from) == PATH_BAD;
}

/* An echo names only the highest number, so a datagram that was overtaken looks lost. But loss does not
 * scatter the delay of those that get through. */
static path_state judge_loss(inquiry *ask, const direction *way, const direction *back)
{
    const recent_link *link = recent_find_link(ask->game, way->sender, way->recipient);
    if (!began_to_scatter(link, way->loss.from, way->loss.to))
        return conclude_lossy(ask, way, back);
    if (way->delay.is_uneven && !way->delay.is_queued)
        conclude(ask, CAUSE_JITTER, way->sender,
                 "The delay from peer %u to peer %u jumped about, by over %.0f ms, so that datagrams "
                 "overtook each other.",
                 way->sender, way->recipient, in_ms(excess(&way->delay)));
    else
        conclude(ask, CAUSE_UNKNOWN, way->sender,
                 "The delay from peer %u to peer %u began to vary, and many datagrams were not echoed. This "
                 "capture does not show whether they were lost or overtaken.",
                 way->sender, way->recipient);
    return lies_on(ask, way, way->delay.is_known ? way->delay.since : ask->from);
}

static bool is_scattered(const inquiry *ask, const direction *way)
{
    return way->scatter.is_uneven && !way->delay.is_queued && way->scatter.longest_lack >= ask->limit / 4;
}

static path_state conclude_scattered(inquiry *ask, const direction *way)
{
    conclude(
        ask, CAUSE_JITTER, way->sender,
        "The delay from peer %u to peer %u jumped about, by over %.0f ms, so that datagrams overtook each "
        "other.",
        way->sender, way->recipient, in_ms(way->scatter.excess));
    return lies_on(ask, way, way->scatter.since);
}

/* Loss that the game had been riding out, and that ended as the delay rose, is not what hurt it. */
static void discount_past_loss(const inquiry *ask, link_loss *loss, const link_delay *delay)
{
    if (excess(delay) >= ask->limit / 3 && !delay->is_uneven && delay->since <= ask->to &&
        loss->from < min_of(ask->from, delay->since) - 2 * ask->limit &&
        loss->to <= delay->since + 2 * excess(delay))
        *loss = (link_loss){0};
}

/* The round trip was too long, or nearly so. */
static void conclude_delayed(inquiry *ask, const direction *in, const direction *out, const direction *slower)
{
    const link_delay *delay = &slower->delay;
    bool has_risen = (excess(&in->delay) + excess(&out->delay)) * 3 >= in->delay.high + out->delay.high;
    bool is_spread = has_risen && (delay->high - delay->low) * 3 >= excess(delay);
    if (has_risen && delay->is_queued && !delay->is_uneven) {
        conclude_narrow(ask, slower);
    } else if (is_spread && !delay->is_uneven &&
               ((delay->middle - delay->least) * 3 < excess(delay) || delay->samples < FEWEST_SPREAD)) {
        conclude(ask, CAUSE_UNKNOWN, slower->sender,
                 "Some datagrams from peer %u to peer %u took %.0f ms longer. Too few show it to tell why.",
                 slower->sender, slower->recipient, in_ms(excess(delay)));
        lies_on(ask, slower, delay->since);
    } else {
        conclude_slow(ask, &in->delay, &out->delay, is_spread && delay->is_uneven);
    }
}

/* From the datagrams between the two. The finding is set for a path that was bad or poor. */
static path_state judge_by_datagrams(inquiry *ask)
{
    direction in = measure(ask, ask->peer, ask->waiter);
    direction out = measure(ask, ask->waiter, ask->peer);
    const direction *slower = excess(&in.delay) >= excess(&out.delay) ? &in : &out;
    const direction *faster = slower == &in ? &out : &in;
    if (is_narrow(ask, slower))
        return conclude_narrow(ask, slower);
    if (is_narrow(ask, faster) && faster->delay.is_paced)
        return conclude_narrow(ask, faster);
    const direction *wider = in.scatter.excess >= out.scatter.excess ? &in : &out;
    if (is_scattered(ask, wider))
        return conclude_scattered(ask, wider);
    discount_past_loss(ask, &in.loss, &slower->delay);
    discount_past_loss(ask, &out.loss, &slower->delay);
    bool is_inward = in.loss.is_heavy != out.loss.is_heavy ? in.loss.is_heavy
                                                           : loss_share(&in.loss) >= loss_share(&out.loss);
    const direction *lossier = is_inward ? &in : &out;
    const direction *other = is_inward ? &out : &in;
    if (in.loss.is_outage || out.loss.is_outage) {
        const direction *dead = in.loss.is_outage ? &in : &out;
        const direction *back = dead == &in ? &out : &in;
        return judge_onset(ask, dead) == PATH_BAD || came_late(ask, dead, back)
                   ? PATH_BAD
                   : conclude_dead(ask, dead, back);
    }

    bool has_trip = in.delay.is_known && out.delay.is_known;
    ghost_time trip = has_trip ? in.delay.high + out.delay.high : 0;
    ghost_time risen = excess(&in.delay) + excess(&out.delay);
    bool is_slow = has_trip && (trip >= ask->limit * 9 / 10 || risen >= ask->limit / 2);
    /* Loss does not delay the datagrams that get through, but jitter makes late ones look lost. */
    bool is_delayed =
        is_slow && risen >= ask->limit / 3 && (slower->delay.is_uneven || loss_share(&lossier->loss) < 0.3);
    if (lossier->loss.is_heavy && !is_delayed)
        return judge_onset(ask, lossier) == PATH_BAD || came_late(ask, lossier, other)
                   ? PATH_BAD
                   : judge_loss(ask, lossier, other);
    /* A step in the delay costs more than its height, since every repair then takes longer too. */
    bool has_stepped = has_trip && slower->delay.samples >= FEWEST_SPREAD &&
                       slower->delay.low - slower->delay.sustained >=
                           max_of((in.delay.least + out.delay.least) / 2, SOARING / 2);
    if (is_slow || has_stepped || (has_trip && trip >= ask->limit * 2 / 3)) {
        conclude_delayed(ask, &in, &out, slower);
        return is_slow ? PATH_BAD : PATH_POOR;
    }
    /* A sender that backs off keeps the queue short, and its messages wait instead. */
    if (slower->delay.is_paced || (slower->delay.is_queued && excess(&slower->delay) >= SOARING)) {
        conclude_narrow(ask, slower);
        return PATH_POOR;
    }
    if (lossier->loss.touches_span && lossier->loss.lost >= FEWEST_LOST &&
        loss_share(&lossier->loss) >= notable_loss) {
        judge_loss(ask, lossier, other);
        return PATH_POOR;
    }
    return has_trip ? PATH_SOUND : PATH_NOT_SHOWN;
}

static bool has_datagrams(const recent_game *game, ghost_peer_id a, ghost_peer_id b)
{
    const recent_link *forth = recent_find_link(game, a, b);
    const recent_link *back = recent_find_link(game, b, a);
    return (forth && forth->receipts.count) || (back && back->receipts.count);
}

/* How the links of one end to third peers fared. */
typedef struct other_links {
    size_t sound, faulty, dead, leaky;
    diagnosis leak; /* of one that lost nearly all, and not all */
    diagnosis seen; /* of a faulty one whose datagrams are in the capture */
    ghost_time since;
} other_links;

static void survey_other_links(const inquiry *ask, ghost_peer_id end, other_links *links)
{
    *links = (other_links){0};
    list_each(const recent_peer, peer, &ask->game->peers) {
        ghost_peer_id third = (ghost_peer_id)peer->id;
        bool is_seen = has_datagrams(ask->game, end, third);
        if (third == ask->peer || third == ask->waiter || peer->alive_at < ask->from - SECOND ||
            links->sound + links->faulty >= (size_t)MOST_THIRDS * (1 + is_seen))
            continue;
        diagnosis found;
        inquiry other = *ask;
        other.peer = end;
        other.waiter = third;
        other.found = &found;
        if (ask->usual_trip)
            other.limit += max_of(least_round_trip(ask->game, end, third) - ask->usual_trip, 0) * 3 / 2;
        path_state state = is_seen ? judge_by_datagrams(&other) : judge_by_reports(&other);
        bool is_faulty = state == PATH_BAD || (state == PATH_POOR && !is_seen);
        /* Chance loss on one link says nothing of the delay on another. */
        if (is_faulty && is_seen && found.cause == CAUSE_LOSSY_LINK &&
            cause_family(ask->found->cause) == CAUSE_SLOW_LINK)
            continue;
        links->faulty += is_faulty;
        links->sound += !is_faulty && state != PATH_NOT_SHOWN;
        links->dead += is_faulty && is_seen && found.cause == CAUSE_DEAD_LINK;
        if (is_faulty && is_seen && found.cause == CAUSE_LOSSY_LINK && found.loss > 0.6 &&
            found.loss < 0.97) {
            links->leaky++;
            links->leak = found;
        }
        if (is_faulty && is_seen && !found.is_slight && (found.cause || !links->seen.cause)) {
            links->seen = found;
            links->since = other.since;
        }
    }
}

static bool mostly_faulty(const other_links *links)
{
    return links->faulty > 2 * links->sound;
}

static void lay_on_connection(inquiry *ask, ghost_peer_id end)
{
    ask->found->place = end == ask->peer ? PLACE_PEER : PLACE_DROPPER;
    ask->found->culprit = end;
    ask->found->other = 0;
    conclude_also(ask, "The other links of peer %u fared the same: look at its connection.", end);
}

static bool path_was(inquiry *ask, path_state at_least)
{
    bool is_seen = has_datagrams(ask->game, ask->peer, ask->waiter);
    path_state state = is_seen ? judge_by_datagrams(ask) : judge_by_reports(ask);
    if (state < (is_seen ? at_least : PATH_POOR))
        return false;
    ask->found->is_slight |= is_seen && state == PATH_POOR;
    other_links of_peer;
    other_links of_waiter;
    survey_other_links(ask, ask->peer, &of_peer);
    survey_other_links(ask, ask->waiter, &of_waiter);
    /* A link that the capture is on shows the same trouble better than any report. */
    if (!is_seen && !of_peer.seen.cause != !of_waiter.seen.cause) {
        const other_links *shown = of_peer.seen.cause ? &of_peer : &of_waiter;
        *ask->found = shown->seen;
        ask->since = shown->since;
        conclude_also(ask, "Peers %u and %u report trouble between them at the same time.", ask->peer,
                      ask->waiter);
        lay_on_connection(ask, shown == &of_peer ? ask->peer : ask->waiter);
    } else if (ask->found->cause == CAUSE_UNKNOWN) {
        return at_least == PATH_POOR;
    } else if (mostly_faulty(&of_peer) && mostly_faulty(&of_waiter)) {
        ask->found->is_widespread = true;
        conclude_also(ask, "The other links of both fared the same.");
    } else if (mostly_faulty(&of_peer) || mostly_faulty(&of_waiter)) {
        /* Heavy loss takes a whole run of datagrams now and then. */
        const other_links *links = mostly_faulty(&of_peer) ? &of_peer : &of_waiter;
        if (ask->found->cause == CAUSE_DEAD_LINK && links->leaky > links->dead)
            *ask->found = links->leak;
        lay_on_connection(ask, mostly_faulty(&of_peer) ? ask->peer : ask->waiter);
    } else if (of_peer.sound && of_waiter.sound) {
        ask->found->place = PLACE_LINK;
        conclude_also(ask, "Each had a sound link to another peer: look at the path between the two.");
    }
    return true;
}

bool path_was_bad(inquiry *ask)
{
    return path_was(ask, PATH_BAD);
}

bool path_was_poor(inquiry *ask)
{
    return path_was(ask, PATH_POOR);
}

void describe_path(inquiry *ask)
{
    direction in = measure(ask, ask->peer, ask->waiter);
    direction out = measure(ask, ask->waiter, ask->peer);
    if (in.delay.is_known && out.delay.is_known)
        conclude_also(ask, "Their round trip was %.1f ms, against a limit of %.0f ms.",
                      in_ms(in.delay.middle + out.delay.middle), in_ms(ask->limit));
    if (in.loss.is_known && out.loss.is_known && in.loss.lost + out.loss.lost)
        conclude_also(ask,
                      "About %.0f%% of the datagrams from peer %u were lost, and %.0f%% of those to it; one "
                      "unlucky loss can be enough.",
                      100 * loss_share(&in.loss), ask->peer, 100 * loss_share(&out.loss));
}

void focus_on_slowest_echo(inquiry *ask)
{
    const recent_link *links[] = {recent_find_link(ask->game, ask->peer, ask->waiter),
                                  recent_find_link(ask->game, ask->waiter, ask->peer)};
    ghost_time from = ask->from;
    ghost_time to = ask->to;
    ghost_time worst = 0;
    ask->from = to - ask->limit;
    for (size_t i = 0; i < 2; i++) {
        if (!links[i])
            continue;
        ghost_time least = TRACE_FAR_OFF;
        list_each(const recent_echo, echo, &links[i]->echoes)
            least = min_of(least, echo->consumed - echo->time);
        list_each(const recent_echo, echo, &links[i]->echoes) {
            if (echo->consumed < from || echo->time > to || echo->consumed - echo->time - least <= worst)
                continue;
            worst = echo->consumed - echo->time - least;
            ask->from = echo->time;
            ask->to = echo->time + worst;
        }
    }
}

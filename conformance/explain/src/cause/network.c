/* What the network was doing between two peers, and whether their other links fared the same. */
#include "cause/cause.h"

#include <stdio.h>
#include <string.h>

enum {
    /* A heard bit may stay set for 2 s, but most peers clear it far sooner. This is more than a rise in
     * delay or a burst of loss clears it for. */
    DEAD_FOR = 3 * KEPT_PERIOD,
    HEARD_LINGERS = 2000000 + KEPT_PERIOD,
    REPORT_PERIOD = 1500000,
    NOTABLE_LOSS = 13 /* in 255ths: 5% */
};

typedef struct delays {
    bool is_known;
    int64_t least, most;
} delays;

static delays one_way(const kept_link *link, uint32_t from, int64_t span)
{
    delays seen = {0};
    for (int64_t offset = 0; offset <= span; offset += KEPT_PERIOD) {
        const kept_period *period = kept_period_at(link, from + (uint32_t)offset);
        if (!period || !period->has_delay)
            continue;
        seen.least = seen.is_known && seen.least < period->least_delay ? seen.least : period->least_delay;
        seen.most = seen.is_known && seen.most > period->most_delay ? seen.most : period->most_delay;
        seen.is_known = true;
    }
    return seen;
}

/* The offset of the two clocks cancels in the sum. A late message is consumed after the time in question, so
 * the window runs on until both directions have shown one. */
static delays round_trip(const kept_game *game, ghost_peer_id a, ghost_peer_id b, uint32_t time)
{
    const kept_link *forth = kept_find_link(game, b, a);
    const kept_link *back = kept_find_link(game, a, b);
    for (int64_t span = KEPT_PERIOD; span < REPORT_PERIOD; span += KEPT_PERIOD) {
        if (!one_way(forth, time + KEPT_PERIOD, span - KEPT_PERIOD).is_known ||
            !one_way(back, time + KEPT_PERIOD, span - KEPT_PERIOD).is_known)
            continue;
        delays there = one_way(forth, time - KEPT_PERIOD, span + KEPT_PERIOD);
        delays home = one_way(back, time - KEPT_PERIOD, span + KEPT_PERIOD);
        return (delays){true, there.least + home.least, there.most + home.most};
    }
    delays there = one_way(forth, time - 3 * KEPT_PERIOD, 4 * KEPT_PERIOD);
    delays home = one_way(back, time - 3 * KEPT_PERIOD, 4 * KEPT_PERIOD);
    return (delays){there.is_known && home.is_known, there.least + home.least, there.most + home.most};
}

typedef enum verdict {
    NOT_SHOWN,
    SOUND,
    FAULTY
} verdict;

/* Whether the recipient stopped hearing the sender directly at about this time, and for long. */
static verdict deafness(const kept_link *link, uint32_t time, bool is_slow)
{
    int64_t deaf_for = 0;
    verdict found = NOT_SHOWN;
    for (int64_t offset = -DEAD_FOR; offset < HEARD_LINGERS + DEAD_FOR; offset += KEPT_PERIOD) {
        const kept_period *period = kept_period_at(link, time + (uint32_t)offset);
        if (period && period->heard) {
            deaf_for = 0;
            found = SOUND;
            /* The bit may be lingering, unless messages still come, and too quickly to have been forwarded.
             */
            if (offset > KEPT_PERIOD && period->has_delay && !is_slow)
                break;
        } else if (period && period->unheard && (deaf_for += KEPT_PERIOD) >= DEAD_FOR) {
            return FAULTY;
        }
    }
    return found;
}

/* Whether no path brought the recipient anything of the sender, which pings, for some time from this one. */
static verdict standstill(const kept_game *game, const kept_link *link, uint32_t time)
{
    int64_t needed = DEAD_FOR + game->parameters.ping_deadline;
    int64_t since = 0;
    const kept_period *first = NULL;
    for (int64_t offset = -needed; offset <= needed + KEPT_PERIOD; offset += KEPT_PERIOD) {
        const kept_period *period = kept_period_at(link, time + (uint32_t)offset);
        if (!period || (!period->heard && !period->unheard))
            continue;
        if (first && period->least_entry == first->most_entry && offset - since >= needed - KEPT_PERIOD &&
            offset >= 0)
            return FAULTY;
        if (!first || period->most_entry != first->most_entry) {
            if (first && offset > KEPT_PERIOD)
                break;
            first = period;
            since = offset;
        }
    }
    return first ? SOUND : NOT_SHOWN;
}

static verdict worse(verdict a, verdict b)
{
    return a > b ? a : b;
}

/* The round trip of the quickest messages, where that is worst. Loss and jitter leave it low. */
static delays floor_of(const kept_game *game, ghost_peer_id a, ghost_peer_id b, uint32_t time)
{
    const kept_link *forth = kept_find_link(game, b, a);
    const kept_link *back = kept_find_link(game, a, b);
    delays floor = {0};
    for (int64_t offset = -2 * KEPT_PERIOD; offset <= 2 * KEPT_PERIOD; offset += KEPT_PERIOD) {
        delays there = one_way(forth, time + (uint32_t)offset, 2 * KEPT_PERIOD);
        delays home = one_way(back, time + (uint32_t)offset, 2 * KEPT_PERIOD);
        if (there.is_known && home.is_known && (!floor.is_known || there.least + home.least > floor.least))
            floor = (delays){true, there.least + home.least, there.most + home.most};
    }
    return floor;
}

/* The mean of the recipient's reports, in 255ths, or -1. They lag, so most are taken from after the time. */
static int reported_loss(const kept_link *link, uint32_t time)
{
    int sum = 0;
    int count = 0;
    for (int64_t offset = -REPORT_PERIOD / 2; offset <= REPORT_PERIOD; offset += KEPT_PERIOD) {
        const kept_period *period = kept_period_at(link, time + (uint32_t)offset);
        sum += period && period->has_report ? period->loss : 0;
        count += period && period->has_report;
    }
    return count ? sum / count : -1;
}

static int loss_between(const drop_path *path, ghost_peer_id a, ghost_peer_id b)
{
    int forth = reported_loss(kept_find_link(path->game, b, a), path->time);
    int back = reported_loss(kept_find_link(path->game, a, b), path->time);
    return forth > back ? forth : back;
}

static bool is_always_slow(const drop_path *path, ghost_peer_id a, ghost_peer_id b)
{
    delays floor = floor_of(path->game, a, b, path->time);
    return floor.is_known && floor.least > path->limit;
}

typedef verdict link_test(const drop_path *path, ghost_peer_id a, ghost_peer_id b);

static verdict test_one_way(const drop_path *path, ghost_peer_id recipient, ghost_peer_id sender)
{
    const kept_link *link = kept_find_link(path->game, sender, recipient);
    return worse(deafness(link, path->time, is_always_slow(path, recipient, sender)),
                 standstill(path->game, link, path->time));
}

static verdict test_dead(const drop_path *path, ghost_peer_id a, ghost_peer_id b)
{
    return worse(test_one_way(path, a, b), test_one_way(path, b, a));
}

static verdict test_slow(const drop_path *path, ghost_peer_id a, ghost_peer_id b)
{
    delays trip = round_trip(path->game, a, b, path->time);
    if (!trip.is_known)
        return NOT_SHOWN;
    return trip.most > path->limit ? FAULTY : SOUND;
}

static verdict test_lossy(const drop_path *path, ghost_peer_id a, ghost_peer_id b)
{
    int loss = loss_between(path, a, b);
    if (loss < 0)
        return NOT_SHOWN;
    return loss >= NOTABLE_LOSS ? FAULTY : SOUND;
}

/* FAULTY if all of the end's links to third peers are, as far as they are shown. */
static verdict other_links(const drop_path *path, ghost_peer_id end, link_test *test)
{
    verdict found = NOT_SHOWN;
    for (const kept_link *link = path->game->links; link && found != SOUND; link = link->next) {
        ghost_peer_id third = link->recipient == end ? link->sender : link->recipient;
        if ((link->recipient != end && link->sender != end) || third == path->peer || third == path->dropper)
            continue;
        verdict one = test(path, end, third);
        found = one == NOT_SHOWN ? found : one;
    }
    return found;
}

static bool find_place(const drop_path *path, link_test *test, diagnosis *found)
{
    verdict of_peer = other_links(path, path->peer, test);
    verdict of_dropper = other_links(path, path->dropper, test);
    size_t length = strlen(found->text);
    char *end = found->text + length;
    size_t room = sizeof found->text - length;
    if (of_peer == FAULTY && of_dropper == FAULTY) {
        snprintf(end, room, " The other links of both fared the same.");
    } else if (of_peer == FAULTY || of_dropper == FAULTY) {
        found->place = of_peer == FAULTY ? PLACE_PEER : PLACE_DROPPER;
        snprintf(end, room, " Every link of peer %u fared the same: look at its connection.",
                 of_peer == FAULTY ? path->peer : path->dropper);
    } else if (of_peer == SOUND && of_dropper == SOUND) {
        found->place = PLACE_LINK;
        snprintf(end, room, " Each had a sound link to another peer: look at the path between the two.");
    }
    return true;
}

static bool conclude_slow(const drop_path *path, delays trip, diagnosis *found)
{
    char least[32] = "";
    if (trip.most - trip.least >= 100)
        snprintf(least, sizeof least, "%.1f to ", (double)trip.least / 1e3);
    conclude(found, CAUSE_SLOW_LINK, "Echoes put the round trip between peers %u and %u at %s%.1f ms.",
             path->peer, path->dropper, least, (double)trip.most / 1e3);
    return find_place(path, test_slow, found);
}

static bool is_unheard(const drop_path *path, ghost_peer_id recipient, ghost_peer_id sender, diagnosis *found)
{
    const kept_link *link = kept_find_link(path->game, sender, recipient);
    if (deafness(link, path->time, is_always_slow(path, recipient, sender)) != FAULTY)
        return false;
    conclude(found, CAUSE_DEAD_LINK, "Peer %u stopped hearing peer %u directly, and %s.", recipient, sender,
             standstill(path->game, link, path->time) == FAULTY
                 ? "no relay brought its messages"
                 : "the way through a relay was not quick enough");
    return find_place(path, test_dead, found);
}

static bool is_starved(const drop_path *path, ghost_peer_id recipient, ghost_peer_id sender, diagnosis *found)
{
    if (standstill(path->game, kept_find_link(path->game, sender, recipient), path->time) != FAULTY)
        return false;
    conclude(found, CAUSE_DEAD_LINK,
             "Peer %u was running, but its messages stopped reaching peer %u by any path.", sender,
             recipient);
    return find_place(path, test_dead, found);
}

bool path_is_bad(const drop_path *path, diagnosis *found)
{
    if (is_unheard(path, path->dropper, path->peer, found) ||
        is_unheard(path, path->peer, path->dropper, found))
        return true;
    if (is_always_slow(path, path->peer, path->dropper))
        return conclude_slow(path, floor_of(path->game, path->peer, path->dropper, path->time), found);
    return is_starved(path, path->dropper, path->peer, found) ||
           is_starved(path, path->peer, path->dropper, found);
}

bool path_is_uneven(const drop_path *path, diagnosis *found)
{
    int loss = loss_between(path, path->peer, path->dropper);
    if (loss >= NOTABLE_LOSS) {
        conclude(found, CAUSE_LOSSY_LINK,
                 "Peers %u and %u report that %d%% of the datagrams between them were lost, and each "
                 "repeat takes time.",
                 path->peer, path->dropper, (loss * 100 + 127) / 255);
        return find_place(path, test_lossy, found);
    }
    delays trip = round_trip(path->game, path->peer, path->dropper, path->time);
    return trip.is_known && trip.most > path->limit && conclude_slow(path, trip, found);
}

uint32_t path_last_slow_time(const drop_path *path, int64_t span)
{
    const kept_link *forth = kept_find_link(path->game, path->dropper, path->peer);
    const kept_link *back = kept_find_link(path->game, path->peer, path->dropper);
    for (int64_t ago = 0; ago < span; ago += KEPT_PERIOD) {
        uint32_t time = path->time - (uint32_t)ago;
        delays there = one_way(forth, time - KEPT_PERIOD, KEPT_PERIOD);
        delays home = one_way(back, time - KEPT_PERIOD, KEPT_PERIOD);
        if (there.is_known && home.is_known && there.most + home.most > path->limit)
            return ago ? time - 2 * KEPT_PERIOD : time;
    }
    return path->time;
}

bool peer_is_heard_after(const drop_path *path, uint32_t time)
{
    for (const kept_link *link = path->game->links; link; link = link->next) {
        for (int64_t offset = KEPT_PERIOD; link->sender == path->peer && offset < 2 * HEARD_LINGERS;
             offset += KEPT_PERIOD) {
            const kept_period *period = kept_period_at(link, time + (uint32_t)offset);
            int64_t issued = period && period->has_delay ? offset - KEPT_PERIOD - period->least_delay : 0;
            if (issued > 0 || (period && period->heard && offset > HEARD_LINGERS + KEPT_PERIOD))
                return true;
        }
    }
    return false;
}

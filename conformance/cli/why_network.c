/* What the network was doing between two peers, and whether their other links fared the same. */
#include "why.h"

#include <string.h>

enum {
    /* A heard bit may stay set for 2 s, but most peers clear it far sooner. This is more than a rise in
     * delay or a burst of loss clears it for. */
    DEAD_FOR = 3 * WHY_SLOT,
    HEARD_LINGERS = 2000000 + WHY_SLOT,
    REPORT_PERIOD = 1500000,
    NOTABLE_LOSS = 13 /* in 255ths: 5% */
};

typedef struct delays {
    bool is_known;
    int64_t least, most;
} delays;

static delays one_way(const why_link *link, uint32_t from, int64_t span)
{
    delays seen = {0};
    for (int64_t offset = 0; offset <= span; offset += WHY_SLOT) {
        const why_slot *slot = why_slot_at(link, from + (uint32_t)offset);
        if (!slot || !slot->has_delay)
            continue;
        seen.least = seen.is_known && seen.least < slot->least_delay ? seen.least : slot->least_delay;
        seen.most = seen.is_known && seen.most > slot->most_delay ? seen.most : slot->most_delay;
        seen.is_known = true;
    }
    return seen;
}

/* The offset of the two clocks cancels in the sum. A late message is consumed after the time in question, so
 * the window runs on until both directions have shown one. */
static delays round_trip(const why_game *game, ghost_peer_id a, ghost_peer_id b, uint32_t time)
{
    const why_link *forth = why_link_of(game, a, b);
    const why_link *back = why_link_of(game, b, a);
    for (int64_t span = WHY_SLOT; span < REPORT_PERIOD; span += WHY_SLOT) {
        if (!one_way(forth, time + WHY_SLOT, span - WHY_SLOT).is_known ||
            !one_way(back, time + WHY_SLOT, span - WHY_SLOT).is_known)
            continue;
        delays there = one_way(forth, time - WHY_SLOT, span + WHY_SLOT);
        delays home = one_way(back, time - WHY_SLOT, span + WHY_SLOT);
        return (delays){true, there.least + home.least, there.most + home.most};
    }
    delays there = one_way(forth, time - 3 * WHY_SLOT, 4 * WHY_SLOT);
    delays home = one_way(back, time - 3 * WHY_SLOT, 4 * WHY_SLOT);
    return (delays){there.is_known && home.is_known, there.least + home.least, there.most + home.most};
}

typedef enum verdict {
    NOT_SHOWN,
    SOUND,
    FAULTY
} verdict;

/* Whether the listener stopped hearing the speaker directly at about this time, and for long. */
static verdict deafness(const why_link *link, uint32_t time, bool is_slow)
{
    int64_t deaf_for = 0;
    verdict found = NOT_SHOWN;
    for (int64_t offset = -DEAD_FOR; offset < HEARD_LINGERS + DEAD_FOR; offset += WHY_SLOT) {
        const why_slot *slot = why_slot_at(link, time + (uint32_t)offset);
        if (slot && slot->heard) {
            deaf_for = 0;
            found = SOUND;
            /* The bit may be lingering, unless messages still come, and too quickly to have been forwarded.
             */
            if (offset > WHY_SLOT && slot->has_delay && !is_slow)
                break;
        } else if (slot && slot->unheard && (deaf_for += WHY_SLOT) >= DEAD_FOR) {
            return FAULTY;
        }
    }
    return found;
}

/* Whether no path brought the listener anything of the speaker, which pings, for some time from this one. */
static verdict standstill(const why_game *game, const why_link *link, uint32_t time)
{
    int64_t needed = DEAD_FOR + game->parameters.ping_deadline;
    int64_t since = 0;
    const why_slot *first = NULL;
    for (int64_t offset = -needed; offset <= needed + WHY_SLOT; offset += WHY_SLOT) {
        const why_slot *slot = why_slot_at(link, time + (uint32_t)offset);
        if (!slot || (!slot->heard && !slot->unheard))
            continue;
        if (first && slot->least_entry == first->most_entry && offset - since >= needed - WHY_SLOT &&
            offset >= 0)
            return FAULTY;
        if (!first || slot->most_entry != first->most_entry) {
            if (first && offset > WHY_SLOT)
                break;
            first = slot;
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
static delays floor_of(const why_game *game, ghost_peer_id a, ghost_peer_id b, uint32_t time)
{
    const why_link *forth = why_link_of(game, a, b);
    const why_link *back = why_link_of(game, b, a);
    delays floor = {0};
    for (int64_t offset = -2 * WHY_SLOT; offset <= 2 * WHY_SLOT; offset += WHY_SLOT) {
        delays there = one_way(forth, time + (uint32_t)offset, 2 * WHY_SLOT);
        delays home = one_way(back, time + (uint32_t)offset, 2 * WHY_SLOT);
        if (there.is_known && home.is_known && (!floor.is_known || there.least + home.least > floor.least))
            floor = (delays){true, there.least + home.least, there.most + home.most};
    }
    return floor;
}

/* The mean of the listener's reports, in 255ths, or -1. They lag, so most are taken from after the time. */
static int reported_loss(const why_link *link, uint32_t time)
{
    int sum = 0;
    int count = 0;
    for (int64_t offset = -REPORT_PERIOD / 2; offset <= REPORT_PERIOD; offset += WHY_SLOT) {
        const why_slot *slot = why_slot_at(link, time + (uint32_t)offset);
        sum += slot && slot->has_report ? slot->loss : 0;
        count += slot && slot->has_report;
    }
    return count ? sum / count : -1;
}

static int loss_between(const why_path *path, ghost_peer_id a, ghost_peer_id b)
{
    int forth = reported_loss(why_link_of(path->game, a, b), path->time);
    int back = reported_loss(why_link_of(path->game, b, a), path->time);
    return forth > back ? forth : back;
}

static bool is_always_slow(const why_path *path, ghost_peer_id a, ghost_peer_id b)
{
    delays floor = floor_of(path->game, a, b, path->time);
    return floor.is_known && floor.least > path->limit;
}

typedef verdict link_test(const why_path *path, ghost_peer_id a, ghost_peer_id b);

static verdict test_one_way(const why_path *path, ghost_peer_id listener, ghost_peer_id speaker)
{
    const why_link *link = why_link_of(path->game, listener, speaker);
    return worse(deafness(link, path->time, is_always_slow(path, listener, speaker)),
                 standstill(path->game, link, path->time));
}

static verdict test_dead(const why_path *path, ghost_peer_id a, ghost_peer_id b)
{
    return worse(test_one_way(path, a, b), test_one_way(path, b, a));
}

static verdict test_slow(const why_path *path, ghost_peer_id a, ghost_peer_id b)
{
    delays trip = round_trip(path->game, a, b, path->time);
    if (!trip.is_known)
        return NOT_SHOWN;
    return trip.most > path->limit ? FAULTY : SOUND;
}

static verdict test_lossy(const why_path *path, ghost_peer_id a, ghost_peer_id b)
{
    int loss = loss_between(path, a, b);
    if (loss < 0)
        return NOT_SHOWN;
    return loss >= NOTABLE_LOSS ? FAULTY : SOUND;
}

/* FAULTY if all of the end's links to third peers are, as far as they are shown. */
static verdict other_links(const why_path *path, ghost_peer_id end, link_test *test)
{
    verdict found = NOT_SHOWN;
    for (const why_link *link = path->game->links; link && found != SOUND; link = link->next_in_game) {
        ghost_peer_id third = link->listener == end ? link->speaker : link->listener;
        if ((link->listener != end && link->speaker != end) || third == path->peer || third == path->dropper)
            continue;
        verdict one = test(path, end, third);
        found = one == NOT_SHOWN ? found : one;
    }
    return found;
}

static bool find_place(const why_path *path, link_test *test, why_diagnosis *found)
{
    verdict of_peer = other_links(path, path->peer, test);
    verdict of_dropper = other_links(path, path->dropper, test);
    size_t length = strlen(found->text);
    char *end = found->text + length;
    size_t room = sizeof found->text - length;
    if (of_peer == FAULTY && of_dropper == FAULTY) {
        snprintf(end, room, " The other links of both fared the same.");
    } else if (of_peer == FAULTY || of_dropper == FAULTY) {
        found->place = of_peer == FAULTY ? WHY_AT_PEER : WHY_AT_DROPPER;
        snprintf(end, room, " Every link of peer %u fared the same: look at its connection.",
                 of_peer == FAULTY ? path->peer : path->dropper);
    } else if (of_peer == SOUND && of_dropper == SOUND) {
        found->place = WHY_AT_LINK;
        snprintf(end, room, " Each had a sound link to another peer: look at the path between the two.");
    }
    return true;
}

static bool conclude_slow(const why_path *path, delays trip, why_diagnosis *found)
{
    char least[32] = "";
    if (trip.most - trip.least >= 100)
        snprintf(least, sizeof least, "%.1f to ", (double)trip.least / 1e3);
    why_conclude(found, WHY_SLOW_LINK, "Echoes put the round trip between peers %u and %u at %s%.1f ms.",
                 path->peer, path->dropper, least, (double)trip.most / 1e3);
    return find_place(path, test_slow, found);
}

static bool is_unheard(const why_path *path, ghost_peer_id listener, ghost_peer_id speaker,
                       why_diagnosis *found)
{
    const why_link *link = why_link_of(path->game, listener, speaker);
    if (deafness(link, path->time, is_always_slow(path, listener, speaker)) != FAULTY)
        return false;
    why_conclude(found, WHY_DEAD_LINK, "Peer %u stopped hearing peer %u directly, and %s.", listener, speaker,
                 standstill(path->game, link, path->time) == FAULTY
                     ? "no relay brought its messages"
                     : "the way through a relay was not quick enough");
    return find_place(path, test_dead, found);
}

static bool is_starved(const why_path *path, ghost_peer_id listener, ghost_peer_id speaker,
                       why_diagnosis *found)
{
    if (standstill(path->game, why_link_of(path->game, listener, speaker), path->time) != FAULTY)
        return false;
    why_conclude(found, WHY_DEAD_LINK,
                 "Peer %u was running, but its messages stopped reaching peer %u by any path.", speaker,
                 listener);
    return find_place(path, test_dead, found);
}

bool why_link_is_bad(const why_path *path, why_diagnosis *found)
{
    if (is_unheard(path, path->dropper, path->peer, found) ||
        is_unheard(path, path->peer, path->dropper, found))
        return true;
    if (is_always_slow(path, path->peer, path->dropper))
        return conclude_slow(path, floor_of(path->game, path->peer, path->dropper, path->time), found);
    return is_starved(path, path->dropper, path->peer, found) ||
           is_starved(path, path->peer, path->dropper, found);
}

bool why_link_is_uneven(const why_path *path, why_diagnosis *found)
{
    int loss = loss_between(path, path->peer, path->dropper);
    if (loss >= NOTABLE_LOSS) {
        why_conclude(found, WHY_LOSSY_LINK,
                     "Peers %u and %u report that %d%% of the datagrams between them were lost, and each "
                     "repeat takes time.",
                     path->peer, path->dropper, (loss * 100 + 127) / 255);
        return find_place(path, test_lossy, found);
    }
    delays trip = round_trip(path->game, path->peer, path->dropper, path->time);
    return trip.is_known && trip.most > path->limit && conclude_slow(path, trip, found);
}

uint32_t why_last_slow_time(const why_path *path, int64_t span)
{
    const why_link *forth = why_link_of(path->game, path->peer, path->dropper);
    const why_link *back = why_link_of(path->game, path->dropper, path->peer);
    for (int64_t ago = 0; ago < span; ago += WHY_SLOT) {
        uint32_t time = path->time - (uint32_t)ago;
        delays there = one_way(forth, time - WHY_SLOT, WHY_SLOT);
        delays home = one_way(back, time - WHY_SLOT, WHY_SLOT);
        if (there.is_known && home.is_known && there.most + home.most > path->limit)
            return ago ? time - 2 * WHY_SLOT : time;
    }
    return path->time;
}

bool why_is_heard_after(const why_path *path, uint32_t time)
{
    for (const why_link *link = path->game->links; link; link = link->next_in_game) {
        for (int64_t offset = WHY_SLOT; link->speaker == path->peer && offset < 2 * HEARD_LINGERS;
             offset += WHY_SLOT) {
            const why_slot *slot = why_slot_at(link, time + (uint32_t)offset);
            int64_t issued = slot && slot->has_delay ? offset - WHY_SLOT - slot->least_delay : 0;
            if (issued > 0 || (slot && slot->heard && offset > HEARD_LINGERS + WHY_SLOT))
                return true;
        }
    }
    return false;
}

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
static verdict deafness(const why_link *link, uint32_t time)
{
    int64_t deaf_for = 0;
    verdict found = NOT_SHOWN;
    for (int64_t offset = -DEAD_FOR; offset < HEARD_LINGERS + DEAD_FOR; offset += WHY_SLOT) {
        const why_slot *slot = why_slot_at(link, time + (uint32_t)offset);
        if (slot && slot->heard) {
            deaf_for = 0;
            found = SOUND;
            /* A message consumed after the time shows that the bit is not merely lingering. */
            if (offset > WHY_SLOT && slot->has_delay)
                break;
        } else if (slot && slot->unheard && (deaf_for += WHY_SLOT) >= DEAD_FOR) {
            return FAULTY;
        }
    }
    return found;
}

static verdict worse(verdict a, verdict b)
{
    return a > b ? a : b;
}

static unsigned reported_loss(const why_link *link, uint32_t time)
{
    unsigned most = 0;
    for (int64_t offset = -REPORT_PERIOD; offset <= REPORT_PERIOD; offset += WHY_SLOT) {
        const why_slot *slot = why_slot_at(link, time + (uint32_t)offset);
        most = slot && slot->has_report && slot->loss > most ? slot->loss : most;
    }
    return most;
}

typedef verdict link_test(const why_path *path, ghost_peer_id a, ghost_peer_id b, int64_t limit);

static verdict test_dead(const why_path *path, ghost_peer_id a, ghost_peer_id b, int64_t limit)
{
    (void)limit;
    return worse(deafness(why_link_of(path->game, a, b), path->time),
                 deafness(why_link_of(path->game, b, a), path->time));
}

static verdict test_slow(const why_path *path, ghost_peer_id a, ghost_peer_id b, int64_t limit)
{
    delays trip = round_trip(path->game, a, b, path->time);
    if (!trip.is_known)
        return NOT_SHOWN;
    return trip.most > limit ? FAULTY : SOUND;
}

static unsigned loss_between(const why_path *path, ghost_peer_id a, ghost_peer_id b)
{
    unsigned forth = reported_loss(why_link_of(path->game, a, b), path->time);
    unsigned back = reported_loss(why_link_of(path->game, b, a), path->time);
    return forth > back ? forth : back;
}

static verdict test_lossy(const why_path *path, ghost_peer_id a, ghost_peer_id b, int64_t limit)
{
    if (loss_between(path, a, b) >= NOTABLE_LOSS)
        return FAULTY;
    return test_slow(path, a, b, limit) == NOT_SHOWN ? NOT_SHOWN : SOUND;
}

/* FAULTY if all of the end's links to third peers are, as far as they are shown. */
static verdict other_links(const why_path *path, ghost_peer_id end, link_test *test, int64_t limit)
{
    verdict found = NOT_SHOWN;
    for (const why_link *link = path->game->links; link && found != SOUND; link = link->next_in_game) {
        ghost_peer_id third = link->listener == end ? link->speaker : link->listener;
        if ((link->listener != end && link->speaker != end) || third == path->peer || third == path->dropper)
            continue;
        verdict one = test(path, end, third, limit);
        found = one == NOT_SHOWN ? found : one;
    }
    return found;
}

static void find_place(const why_path *path, link_test *test, int64_t limit, why_diagnosis *found)
{
    verdict of_peer = other_links(path, path->peer, test, limit);
    verdict of_dropper = other_links(path, path->dropper, test, limit);
    size_t length = strlen(found->text);
    char *end = found->text + length;
    size_t room = sizeof found->text - length;
    if (of_peer == FAULTY && of_dropper == FAULTY) {
        snprintf(end, room, " The other links of both fared the same.");
    } else if (of_peer == FAULTY || of_dropper == FAULTY) {
        found->place = of_peer == FAULTY ? WHY_AT_PEER : WHY_AT_DROPPER;
        snprintf(end, room, " So did every other link of peer %u: look at its connection.",
                 of_peer == FAULTY ? path->peer : path->dropper);
    } else if (of_peer == SOUND && of_dropper == SOUND) {
        found->place = WHY_AT_LINK;
        snprintf(end, room, " Each had a sound link to another peer: look at the path between the two.");
    }
}

bool why_link_is_dead(const why_path *path, why_diagnosis *found)
{
    bool inward = deafness(why_link_of(path->game, path->dropper, path->peer), path->time) == FAULTY;
    bool outward = deafness(why_link_of(path->game, path->peer, path->dropper), path->time) == FAULTY;
    if (!inward && !outward)
        return false;
    delays trip = round_trip(path->game, path->peer, path->dropper, path->time);
    bool is_relayed = trip.is_known && trip.most < DEAD_FOR;
    why_conclude(found, WHY_DEAD_LINK, "Peer %u %s peer %u directly%s. The link went down.",
                 inward ? path->dropper : path->peer,
                 inward && outward ? "neither heard nor reached" : "did not hear",
                 inward ? path->peer : path->dropper,
                 is_relayed ? ", and the way through a relay was not quick enough" : "");
    find_place(path, test_dead, 0, found);
    return true;
}

bool why_link_is_slow(const why_path *path, int64_t limit, why_diagnosis *found)
{
    delays trip = round_trip(path->game, path->peer, path->dropper, path->time);
    if (!trip.is_known || trip.most <= limit)
        return false;
    unsigned loss = loss_between(path, path->peer, path->dropper);
    if (loss >= NOTABLE_LOSS && trip.least <= limit) {
        why_conclude(found, WHY_LOSSY_LINK,
                     "Repeats stretched the round trip between peers %u and %u from %.1f ms to as much as "
                     "%.1f ms. The link lost datagrams, up to %u%%.",
                     path->peer, path->dropper, (double)trip.least / 1e3, (double)trip.most / 1e3,
                     (loss * 100 + 127) / 255);
        find_place(path, test_lossy, limit, found);
    } else {
        why_conclude(
            found, WHY_SLOW_LINK,
            "Echoes put the round trip between peers %u and %u at %.1f to %.1f ms. The link ran slow.",
            path->peer, path->dropper, (double)trip.least / 1e3, (double)trip.most / 1e3);
        find_place(path, test_slow, limit, found);
    }
    return true;
}

uint32_t why_last_slow_time(const why_path *path, int64_t limit, int64_t span)
{
    const why_link *forth = why_link_of(path->game, path->peer, path->dropper);
    const why_link *back = why_link_of(path->game, path->dropper, path->peer);
    for (int64_t ago = 0; ago < span; ago += WHY_SLOT) {
        uint32_t time = path->time - (uint32_t)ago;
        delays there = one_way(forth, time - WHY_SLOT, WHY_SLOT);
        delays home = one_way(back, time - WHY_SLOT, WHY_SLOT);
        if (there.is_known && home.is_known && there.most + home.most > limit)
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

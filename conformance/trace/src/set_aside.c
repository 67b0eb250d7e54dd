/* Datagrams whose contents were not judged, and when what is left is too little to pass on. */
#include "internal.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    MOST_UNREAD_LINKS = 4096,
    FEW_STRAYS = 4, /* damage to a header can make up a link, but hardly the same one so often */
    NEXT_TO_NONE = 10
};

/* A link as headers claim it, whose newest datagrams are all held against nobody. Forgeries among a link's
 * true datagrams cost no evidence. A wrong key, or a sender that gets every datagram wrong, costs all. */
typedef struct unread_link {
    struct link_name {
        uint32_t game, trust;
        ghost_peer_id sender, recipient;
    } name;
    set_aside_cause cause;
    uint64_t count, read_before;
} unread_link;

static uint64_t count_read(trace *traffic, const struct link_name *name)
{
    trace_game *game = game_find(traffic, name->game, (ghost_trust)name->trust);
    const trace_peer *sender = game ? trace_find_peer(game, name->sender) : NULL;
    const trace_link *link = sender ? link_find(sender, name->recipient) : NULL;
    return link ? link->read : 0;
}

static void note_unread(const trace_datagram *d, set_aside_cause cause)
{
    const wire_header *header = d->header;
    struct link_name name = {header->game, header->trust, header->sender, header->recipient};
    wire_bytes bytes = {(const uint8_t *)&name, sizeof name};
    id_map *links = &d->trace->unread_links;
    unread_link *link = links->count < MOST_UNREAD_LINKS
                            ? id_map_obtain_named(d->trace, links, bytes, sizeof *link)
                            : id_map_get_named(links, bytes);
    if (!link)
        return;
    uint64_t read = count_read(d->trace, &name);
    link->count = read == link->read_before ? link->count + 1 : 1;
    link->read_before = read;
    link->cause = cause;
}

void datagram_set_aside(const trace_datagram *d, set_aside_cause cause)
{
    d->trace->totals.set_aside[cause]++;
    if (d->link)
        ++*(cause == SET_ASIDE_CUT ? &d->sender->cut : &d->sender->unknown_critical);
    else if (d->header->number && (cause == SET_ASIDE_WRONG_MAC || cause == SET_ASIDE_STRAY))
        note_unread(d, cause);
}

/* Those that lack evidence for one cause. The first by game and id stands for all. */
typedef struct shortage {
    size_t places;
    uint64_t rank, set_aside, read;
    uint32_t game;
    ghost_peer_id sender, recipient;
} shortage;

static void add_shortage(shortage *all, shortage one)
{
    one.rank = (uint64_t)one.game << 32 | (uint64_t)one.sender << 16 | one.recipient;
    one.places = all->places + 1;
    if (!all->places || one.rank < all->rank)
        *all = one;
    all->places = one.places;
}

static void find_unread_links(trace *traffic, const ghost_peer_id *only, shortage *by_cause)
{
    const unread_link *link;
    for (uint32_t at = 0; (link = id_map_next(&traffic->unread_links, &at));) {
        const struct link_name *name = &link->name;
        uint64_t read = count_read(traffic, name);
        if (read == link->read_before && link->count >= FEW_STRAYS && link->count >= read * NEXT_TO_NONE &&
            (!only || *only == name->sender || *only == name->recipient))
            add_shortage(&by_cause[link->cause], (shortage){.set_aside = link->count,
                                                            .read = read,
                                                            .game = name->game,
                                                            .sender = name->sender,
                                                            .recipient = name->recipient});
    }
}

/* The short datagrams that are left whole are mostly acknowledgements, so half is already too few. */
static void find_unread_peers(const trace_game *game, const ghost_peer_id *only, shortage *by_cause)
{
    const trace_peer *peer;
    for (uint32_t at = 0; (peer = id_map_next(&game->peers, &at));) {
        uint64_t unread = peer->cut + peer->unknown_critical;
        /* A snap length that spares the game itself may still cut the server's long answers. */
        bool matters = only ? *only == peer->id : peer->id != WIRE_SERVER;
        if (matters && 2 * unread > peer->datagrams)
            add_shortage(
                &by_cause[peer->cut >= peer->unknown_critical ? SET_ASIDE_CUT : SET_ASIDE_UNKNOWN_CRITICAL],
                (shortage){.set_aside = unread,
                           .read = peer->datagrams - unread,
                           .game = game->id,
                           .sender = peer->id});
    }
}

static void describe(const shortage *found, set_aside_cause cause, char line[TRACE_LINE_SIZE])
{
    static const char *const causes[] = {
        [SET_ASIDE_CUT] = "were cut short by the snap length; capture with -s 0",
        [SET_ASIDE_WRONG_MAC] = "have a wrong MAC; the key log may hold the wrong key",
        [SET_ASIDE_STRAY] = "are malformed, and could not be put down to it",
        [SET_ASIDE_UNKNOWN_CRITICAL] = "have a critical signal that this version does not know"};
    bool is_link = cause == SET_ASIDE_WRONG_MAC || cause == SET_ASIDE_STRAY;
    char to[16] = "";
    char more[64] = "";
    if (is_link)
        snprintf(to, sizeof to, " to %u", found->recipient);
    if (found->places > 1)
        snprintf(more, sizeof more, " (and likewise for %zu more %s%s)", found->places - 1,
                 is_link ? "link" : "peer", found->places > 2 ? "s" : "");
    snprintf(line, TRACE_LINE_SIZE,
             "%" PRIu64 " of %" PRIu64 " datagrams from %u%s in game %08" PRIx32 "%s %s", found->set_aside,
             found->set_aside + found->read, found->sender, to, found->game, more, causes[cause]);
}

bool trace_too_little_evidence(trace *traffic, const ghost_peer_id *only, size_t index,
                               char line[TRACE_LINE_SIZE])
{
    shortage by_cause[SET_ASIDE_CAUSES] = {0};
    const trace_game *disputed = NULL;
    find_unread_links(traffic, only, by_cause);
    for (size_t i = 0; i < traffic->game_count; i++) {
        const trace_game *game = traffic->games[i];
        find_unread_peers(game, only, by_cause);
        if (game->body && !game->has_parameters && (!only || id_map_get(&game->peers, *only)))
            disputed = game;
    }
    for (set_aside_cause cause = 0; cause < SET_ASIDE_CAUSES; cause++) {
        if (by_cause[cause].places && !index--) {
            describe(&by_cause[cause], cause, line);
            return true;
        }
    }
    if (disputed && !index--) {
        snprintf(line, TRACE_LINE_SIZE,
                 "the peers of game %08" PRIx32
                 " send different GAME signals, and only a WELCOME could show whose is the server's",
                 disputed->id);
        return true;
    }
    if (2 * traffic->lacks.forgotten <= traffic->totals.datagrams || index)
        return false;
    snprintf(line, TRACE_LINE_SIZE,
             "%" PRIu64 " records were forgotten in %" PRIu64
             " datagrams to stay within the memory limit; judge fewer hosts at a time",
             traffic->lacks.forgotten, traffic->totals.datagrams);
    return true;
}

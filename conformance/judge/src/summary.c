/* What the engine can say at the end, or at any time on the way. */
#include "capture/link.h"

#include <stdio.h>
#include <stdlib.h>

judge_outcome judge_outcome_of(const judge_tally *tally)
{
    if (tally->violated)
        return JUDGE_VIOLATED;
    if (tally->held)
        return JUDGE_HELD;
    return tally->undecidable ? JUDGE_UNDECIDABLE : JUDGE_NOT_EXERCISED;
}

bool judge_capture_can_confirm(requirement_id rule)
{
    /* They turn on what a peer did not receive, or on what it told its application. */
    static const requirement_id hidden[] = {
        REQ_WIRE_2,      REQ_WIRE_3,      REQ_WIRE_4,    REQ_WIRE_5,    REQ_LINK_4,     REQ_MATRIX_1,
        REQ_MATRIX_4,    REQ_DELIVER_1,   REQ_DELIVER_4, REQ_DELIVER_5, REQ_FORWARD_4,  REQ_BOOTSTRAP_1,
        REQ_BOOTSTRAP_4, REQ_BOOTSTRAP_5, REQ_MEMBER_1,  REQ_MEMBER_3,  REQ_MEMBER_6,   REQ_MEMBER_8,
        REQ_MEMBER_9,    REQ_MEMBER_11,   REQ_KEYED_2,   REQ_SIGNED_2,  REQ_SIGNED_3,   REQ_SIGNED_5,
        REQ_CELL_2,      REQ_CELL_3,      REQ_CELL_4,    REQ_CELL_5,    REQ_LOCKSTEP_5, REQ_BOOT_7,
        REQ_RESPAWN_4};
    for (size_t i = 0; i < sizeof hidden / sizeof *hidden; i++)
        if (hidden[i] == rule)
            return false;
    return true;
}

static uint64_t rank_of(const peer_record *peer)
{
    return (uint64_t)peer->base.game->id << 32 | (uint64_t)peer->base.game->trust << 16 | peer->base.id;
}

static int compare_peers(const void *a, const void *b)
{
    uint64_t first = rank_of(*(peer_record *const *)a);
    uint64_t second = rank_of(*(peer_record *const *)b);
    return (first > second) - (first < second);
}

static void list_peers(judge *engine)
{
    judge_release(engine, (void *)engine->listing);
    engine->listed = 0;
    engine->listing = memory_allocate(engine, POOL_LISTING, engine->peer_count * sizeof(peer_record *));
    if (!engine->listing)
        return;
    for (size_t i = 0; i < engine->game_count; i++) {
        peer_record *peer;
        for (uint32_t at = 0; (peer = id_map_next(&engine->games[i]->peers, &at));)
            if (peer->base.is_subject || peer->reported)
                engine->listing[engine->listed++] = peer;
    }
    qsort((void *)engine->listing, engine->listed, sizeof(peer_record *), compare_peers);
}

bool judge_get_peer(judge *engine, size_t index, judge_peer_report *report)
{
    if (!index || !engine->listing)
        list_peers(engine);
    if (index >= engine->listed)
        return false;
    const peer_record *peer = engine->listing[index];
    *report = (judge_peer_report){.game = peer->base.game->id,
                                  .peer = peer->base.id,
                                  .trust = peer->base.game->trust,
                                  .address = peer->address,
                                  .datagrams = peer->datagrams,
                                  .tallies = peer->tallies};
    return true;
}

judge_totals judge_get_totals(const judge *engine)
{
    judge_totals totals = engine->totals;
    totals.games = engine->game_count;
    return totals;
}

typedef struct coverage {
    uint64_t one_way_links, unseen_links, games_without_parameters;
} coverage;

static void cover_peer(const peer_record *peer, coverage *found)
{
    const link_record *link;
    for (uint32_t at = 0; (link = id_map_next(&peer->links, &at));) {
        const link_record *back = id_map_get(&link->to->links, peer->base.id);
        found->one_way_links += link->newest.echo_number && (!back || !back->newest.number);
    }
    const wire_row *row = peer->history ? &peer->history->newest : NULL;
    for (size_t column = 0; row && column < row->count; column++) {
        link = id_map_get(&peer->links, row->peers[column]);
        found->unseen_links +=
            column != row->own && row->entries[column] != WIRE_NO_ENTRY && (!link || !link->newest.number);
    }
}

static coverage cover(const judge *engine)
{
    coverage found = {0};
    for (size_t i = 0; i < engine->game_count; i++) {
        const peer_record *peer;
        for (uint32_t at = 0;
             !engine->lacks.forgotten && (peer = id_map_next(&engine->games[i]->peers, &at));)
            cover_peer(peer, &found);
        found.games_without_parameters += !engine->games[i]->base.has_parameters;
    }
    return found;
}

bool judge_missing_evidence(const judge *engine, size_t index, char line[JUDGE_MESSAGE_SIZE])
{
    if (engine->witness)
        return false;
    coverage found = cover(engine);
    const struct {
        uint64_t count;
        const char *what, *effect;
    } kinds[] = {
        {engine->totals.truncated, "datagrams cut short by the snap length",
         "only their headers were judged; capture with -s 0"},
        {engine->totals.missing, "datagrams missing from the links' numbers",
         "they were lost or not captured, so no deadline was judged across them"},
        {engine->lacks.late_links, "links that were running before the capture began",
         "the joins, and what the peers knew at the start, are not in it"},
        {found.one_way_links, "links seen in one direction only",
         "what their senders had received is unknown"},
        {found.unseen_links, "links between members that are not in the capture",
         "nothing sent on them was judged"},
        {found.games_without_parameters, "games with no agreed GAME signal",
         "their deadlines and limits are unknown"},
        {engine->totals.unverified, "datagrams whose MAC was not checked",
         "their senders were taken on trust; a key log would settle it"},
        {engine->totals.unauthentic, "datagrams with a wrong or missing MAC",
         "anyone may have sent them, or the key is wrong, so they were held against nobody"},
        {engine->lacks.strays, "malformed datagrams from no known peer's address",
         "they were held against nobody"},
        {engine->lacks.forgotten, "records forgotten to stay within the memory limit",
         "what rested on them is undecided"},
    };
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        if (kinds[i].count && !index--) {
            snprintf(line, JUDGE_MESSAGE_SIZE, "%s: %" PRIu64 " (%s)", kinds[i].what, kinds[i].count,
                     kinds[i].effect);
            return true;
        }
    }
    return false;
}

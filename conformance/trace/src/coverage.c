/* How much of the traffic a capture shows. */
#include "trace/link.h"

#include <inttypes.h>
#include <stdio.h>

trace_totals trace_get_totals(const trace *traffic)
{
    trace_totals totals = traffic->totals;
    totals.games = traffic->game_count;
    return totals;
}

typedef struct coverage {
    uint64_t one_way_links, unseen_links, games_without_parameters;
} coverage;

static void cover_peer(const trace_peer *peer, coverage *found)
{
    const trace_link *link;
    for (uint32_t at = 0; (link = id_map_next(&peer->links, &at));) {
        const trace_link *back = id_map_get(&link->to->links, peer->id);
        found->one_way_links += link->newest.echo_number && (!back || !back->numbers.count);
    }
    const wire_row *row = peer->history ? &peer->history->newest : NULL;
    for (size_t column = 0; row && column < row->count; column++) {
        link = id_map_get(&peer->links, row->peers[column]);
        found->unseen_links +=
            column != row->own && row->entries[column] != WIRE_NO_ENTRY && (!link || !link->numbers.count);
    }
}

static coverage cover(const trace *traffic)
{
    coverage found = {0};
    for (size_t i = 0; i < traffic->game_count; i++) {
        const trace_peer *peer;
        for (uint32_t at = 0;
             !traffic->lacks.forgotten && (peer = id_map_next(&traffic->games[i]->peers, &at));)
            cover_peer(peer, &found);
        found.games_without_parameters += !traffic->games[i]->has_parameters;
    }
    return found;
}

bool trace_missing_evidence(const trace *traffic, size_t index, char line[TRACE_LINE_SIZE])
{
    if (traffic->run)
        return false;
    coverage found = cover(traffic);
    const struct {
        uint64_t count;
        const char *what, *effect;
    } kinds[] = {
        {traffic->totals.set_aside[SET_ASIDE_CUT], "datagrams cut short by the snap length",
         "only their headers were judged; capture with -s 0"},
        {traffic->totals.missing, "datagrams missing from the links' numbers",
         "they were lost or not captured, so no deadline was judged across them"},
        {traffic->lacks.late_links, "links that were running before the capture began",
         "the joins, and what the peers knew at the start, are not in it"},
        {found.one_way_links, "links seen in one direction only",
         "what their senders had received is unknown"},
        {found.unseen_links, "links between members that are not in the capture",
         "nothing sent on them was judged"},
        {found.games_without_parameters, "games with no agreed GAME signal",
         "their deadlines and limits are unknown"},
        {traffic->totals.unverified, "datagrams whose MAC was not checked",
         "their senders were taken on trust; a key log would settle it"},
        {traffic->totals.unauthentic, "datagrams with a wrong or missing MAC",
         "anyone may have sent them, or the key is wrong, so they were held against nobody"},
        {traffic->totals.set_aside[SET_ASIDE_STRAY], "malformed datagrams from no known peer's address",
         "they were held against nobody"},
        {traffic->totals.set_aside[SET_ASIDE_UNKNOWN_CRITICAL], "datagrams with an unknown critical signal",
         "only their headers were judged"},
        {traffic->lacks.forgotten, "records forgotten to stay within the memory limit",
         "what rested on them is undecided"},
    };
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        if (kinds[i].count && !index--) {
            snprintf(line, TRACE_LINE_SIZE, "%s: %" PRIu64 " (%s)", kinds[i].what, kinds[i].count,
                     kinds[i].effect);
            return true;
        }
    }
    return false;
}

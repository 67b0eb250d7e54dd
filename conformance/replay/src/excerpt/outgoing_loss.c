/* The other direction of each link: how late a recorded peer heard the subject, when it did not, and when it
 * had another's messages from the subject alone. */
#include "excerpt/builder.h"

enum {
    /* A datagram is not called lost until it is this much later than a round trip allows. */
    MARGIN = 1000,
    /* After so long without the link, a peer whose entry still rises is served by a relay. */
    LONG_LOSS = 100000
};

static int64_t entry_for_subject(const recording *game, const recorded_datagram *datagram)
{
    wire_matrix matrix;
    int column = matrix_of(datagram, &matrix) ? ghost_wire_row_column(&matrix.row, game->subject->id) : -1;
    return column < 0 || matrix.row.entries[column] == WIRE_NO_ENTRY ? -1
                                                                     : (int64_t)matrix.row.entries[column];
}

/* Goes through a peer's datagrams as the subject's to it are asked about, in the order of both. */
typedef struct answer_cursor {
    const recorded_peer *peer;
    size_t next;
    ghost_time round_trip;
} answer_cursor;

/* It is lost if it is never echoed, and a datagram that left well after it was due echoes an earlier one. */
static bool was_lost(answer_cursor *state, const recorded_datagram *sent)
{
    const datagram_list *answers = &state->peer->incoming;
    bool missed = false;
    for (; state->next < answers->count; state->next++) {
        const recorded_datagram *answer = &answers->items[state->next];
        wire_header header = header_of(answer);
        if (header.echo_number >= sent->number)
            return missed && header.echo_number > sent->number;
        state->round_trip = round_trip_of(answer) ? round_trip_of(answer) : state->round_trip;
        if (answer->arrival > sent->sent + 2 * state->round_trip + MARGIN)
            missed = true;
        if (missed && answer->arrival > sent->sent + LONG_LOSS)
            return true;
    }
    return missed;
}

static void add_condition(builder *build, case_condition condition)
{
    case_condition *added = list_add(&build->test->conditions);
    if (added)
        *added = condition;
    build->out_of_memory |= !added;
}

static void add_deafness(builder *build, const answer_cursor *state, ghost_time from, ghost_time until)
{
    const recorded_peer *peer = state->peer;
    if (until <= build->begin || from > build->end)
        return;
    size_t early = list_rank(&peer->incoming, arrival, from + LONG_LOSS / 2);
    size_t late = list_rank(&peer->incoming, arrival, min_of(until, build->end));
    bool is_relayed = until - from > LONG_LOSS && early && late > early &&
                      entry_for_subject(build->game, &peer->incoming.items[late - 1]) >
                          entry_for_subject(build->game, &peer->incoming.items[early - 1]);
    case_condition condition = {.time = max_of(from, build->begin),
                                .peer = peer->id,
                                .deaf = true,
                                .lag = state->round_trip,
                                .ack = is_relayed ? CASE_ACK_NEWEST : CASE_ACK_RECEIVED};
    add_condition(build, condition);
    if (until <= build->end)
        add_condition(build, (case_condition){.time = until, .peer = peer->id, .lag = state->round_trip});
}

void plan_outgoing_loss(builder *build, const recorded_peer *peer)
{
    answer_cursor state = {.peer = peer, .round_trip = CASE_DEFAULT_LAG};
    ghost_time deaf_from = FAR_AHEAD;
    ghost_time last_heard = LONG_AGO;
    list_each(recorded_datagram, sent, &peer->outgoing) {
        if (was_lost(&state, sent)) {
            deaf_from = min_of(deaf_from, max_of(sent->sent, last_heard + 1));
            continue;
        }
        if (deaf_from < sent->sent)
            add_deafness(build, &state, deaf_from, sent->sent);
        deaf_from = FAR_AHEAD;
        last_heard = sent->sent;
    }
    if (deaf_from != FAR_AHEAD)
        add_deafness(build, &state, deaf_from, FAR_AHEAD);
}

void plan_forwardings(builder *build)
{
    list_each(forwarding, each, &build->game->forwardings) {
        if (each->until <= max_of(each->from, build->begin) || each->from > build->end ||
            is_absent(build, each->member) || is_absent(build, each->origin))
            continue;
        case_condition condition = {
            .time = max_of(each->from, build->begin), .peer = each->member, .origin = each->origin};
        add_condition(build, condition);
        condition.time = each->until;
        condition.ack = CASE_ACK_KEEP;
        if (each->until <= build->end)
            add_condition(build, condition);
    }
}

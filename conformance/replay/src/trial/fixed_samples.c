/* Makes a case give every lawful implementation the same samples and moves at the same times, and so call for
 * the same decisions.
 *
 * A sample needs a message of the implementation that has not been echoed, and implementations ping as they
 * like. So a case keeps only the samples for which any of them must have issued one. No reveal waits. */
#include "trial/incident.h"

enum {
    MASK_BITS = 64
};

typedef struct instant {
    ghost_time time;
} instant;

typedef LIST(instant) instant_list;

/* Of one origin's echoes. */
typedef struct echo_state {
    uint32_t recorded;     /* the highest number */
    size_t samples;        /* so far */
    ghost_time used_until; /* no message that was issued later has been echoed */
} echo_state;

typedef struct fixer {
    const recording *game;
    test_case *test;
    sample_choice choice;
    instant_list issues;   /* when any implementation issues a message, at the latest */
    instant_list arrivals; /* of the datagrams so far that have a message */
    echo_state *origins;   /* for each of the recording's peers */
} fixer;

static bool read_ghost_signal(const fixer *work, const wire_signal *signal, wire_ghost_message *ghost)
{
    const wire_message *message = &signal->message;
    return signal->type == WIRE_MESSAGE && message->channel == WIRE_CHANNEL_GHOST &&
           ghost_wire_read_game_message(message->payload, message->origin, is_pipelined(work->game), ghost) ==
               WIRE_OK;
}

static bool is_required(const wire_ghost_message *ghost)
{
    for (size_t i = 0; i < ghost->grounds_count; i++)
        if (ghost->grounds[i].type != WIRE_VIEW)
            return true;
    return ghost->play != 0;
}

static ghost_time last_issue(const fixer *work)
{
    return work->issues.count ? work->issues.items[work->issues.count - 1].time
                              : work->test->packets.items[1].time;
}

/* With the pings that STATE-5 calls for before it. */
static bool add_issue(fixer *work, ghost_time time)
{
    for (ghost_time last = last_issue(work); last < time;) {
        instant *added = list_add(&work->issues);
        if (!added)
            return false;
        last = added->time = min_of(time, last + work->test->subject.game.ping_deadline);
    }
    return true;
}

static bool list_issues(fixer *work, const play_result *lawful)
{
    const test_case *test = work->test;
    wire_datagram datagram;
    wire_ghost_message ghost;
    list_each(play_packet, packet, &lawful->exchange) {
        if (!packet->outbound || ghost_wire_open(packet->bytes, &datagram) != WIRE_OK)
            continue;
        wire_each_signal(signal, &datagram)
            if (read_ghost_signal(work, signal, &ghost) && signal->message.origin == test->id &&
                is_required(&ghost) &&
                !add_issue(work, unwrap(ghost.timestamp, test->elapsed + packet->time) - test->elapsed))
                return false;
    }
    return add_issue(work, test->end + 1);
}

static bool takes_sample(const fixer *work, echo_state *origin, const wire_echo *echo, ghost_time time)
{
    const ghost_game *game = &work->test->subject.game;
    const instant_list *issues = &work->issues;
    if (echo->number <= origin->recorded)
        return false;
    size_t next = list_rank(issues, time, origin->used_until);
    ghost_time issued = next < issues->count ? issues->items[next].time : FAR_AHEAD;
    /* A peer that holds its messages back still shows them in the row that answers a message (LINK-5). */
    size_t answered = list_rank(&work->arrivals, time, time - game->ack_deadline - 1);
    size_t shown = answered ? list_rank(issues, time, work->arrivals.items[answered - 1].time - 1) : 0;
    if ((work->choice != SAMPLES_AS_RECORDED && issued >= time) ||
        (work->choice == SAMPLES_FOR_ANY_PACE && origin->samples >= shown))
        return false;
    ghost_time echoed = unwrap(echo->timestamp, work->test->elapsed + time) - work->test->elapsed;
    *origin = (echo_state){echo->number, origin->samples + 1, max_of(issued, min_of(echoed, time - 1))};
    return true;
}

/* A message is bound when its first copy arrives, so an echo that is passed over is not taken from a later
 * copy. */
static bool fix_packet(fixer *work, case_packet *packet)
{
    wire_datagram datagram;
    wire_ghost_message ghost;
    if (ghost_wire_open(packet->bytes, &datagram) != WIRE_OK ||
        !ghost_wire_find_signal(&datagram, WIRE_MESSAGE))
        return true;
    packet->binding.sample = 0;
    wire_each_signal(signal, &datagram) {
        size_t index = (size_t)(signal - datagram.signals) + 1;
        if (!read_ghost_signal(work, signal, &ghost))
            continue;
        uint64_t bit = index < MASK_BITS ? UINT64_C(1) << index : 0;
        const wire_echo *echo = ghost_wire_echo_for(&ghost, work->test->id);
        packet->binding.now |= has_reveal(&ghost) ? bit : 0;
        packet->binding.fixed_samples = true;
        if (!echo)
            continue;
        echo_state *origin = &work->origins[list_rank(&work->game->peers, id, signal->message.origin) - 1];
        if (bit && takes_sample(work, origin, echo, packet->time))
            packet->binding.sample |= bit;
        origin->recorded = (uint32_t)max_of(origin->recorded, echo->number);
    }
    instant *arrival = list_add(&work->arrivals);
    if (arrival)
        arrival->time = packet->time;
    return arrival != NULL;
}

bool fix_samples(const recording *game, test_case *test, const play_result *lawful, sample_choice choice)
{
    fixer work = {.game = game,
                  .test = test,
                  .choice = choice,
                  .origins = calloc(game->peers.count, sizeof *work.origins)};
    bool fixed = work.origins && list_issues(&work, lawful);
    for (size_t i = 0; fixed && i < test->packets.count; i++)
        fixed = fix_packet(&work, &test->packets.items[i]);
    free(work.origins);
    free(work.issues.items);
    free(work.arrivals.items);
    return fixed;
}

void free_samples_after(test_case *test, ghost_time time)
{
    for (size_t i = list_rank(&test->packets, time, time - test->elapsed); i < test->packets.count; i++) {
        test->packets.items[i].binding.fixed_samples = false;
        test->packets.items[i].binding.sample = 0;
    }
}

bool has_fixed_samples(const test_case *test)
{
    list_each(case_packet, each, &test->packets)
        if (each->binding.fixed_samples)
            return true;
    return false;
}

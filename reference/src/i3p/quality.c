#include "i3p/quality.h"

enum {
    GUESSED_ROUND_TRIP = 100 * I3P_MILLISECOND,
    LONGEST_ROUND_TRIP = 30 * I3P_SECOND,
    SHORTEST_HEARD = 10 * I3P_MILLISECOND,
    FEWEST_LOSS_SAMPLES = 32,
    MOST_LOSS_SAMPLES = 256,
    RECENT_LOSS_SAMPLES = 16,
    LONGEST_COUNTED_RUN = 6, /* a longer run of losses is an outage, which repeats do not cure */
    MOST_REORDERING = 48,
    SPACING_SAMPLES = 12,
    MOST_ROUND_TRIP_SAMPLES = 64,
    MOST_MISSED_WHILE_HEARD = 8,
    STANDING_QUEUE = 20 * I3P_MILLISECOND,
    SLOW_SAMPLES_FOR_CONGESTION = 6,
    CONGESTION_LASTS = 4 * I3P_SECOND,
    ROUNDS_PER_SPAN = 8
};

static const double negligible_loss = 0.0005;
static const double surprising_loss = 0.15;
static const double unlikely_silence = 0.002;

void ghost_quality_init(i3p_quality *quality, const i3p_link *link, ghost_time patience)
{
    *quality = (i3p_quality){.echoed_sent_at = I3P_LONG_AGO, .congested_until = I3P_LONG_AGO};
    quality->heard_until = link->accepted_at + I3P_SECOND; /* LINK-7 */
    quality->patience = patience;
}

ghost_time ghost_quality_shortest_round_trip(const i3p_quality *quality)
{
    return quality->has_round_trip ? min_of(quality->shortest, quality->shortest_before) : 0;
}

/* Loss from a full queue must not be answered with more copies. Such a queue shows as a run of round trips
 * that are all longer than the link's jitter explains. */
static void watch_for_congestion(i3p_quality *quality, ghost_time sample, ghost_time now)
{
    quality->shortest = min_of(quality->shortest, sample);
    ghost_time change = sample - quality->last_sample;
    quality->last_sample = sample;
    /* A growing queue only ever adds to the round trip, so the falls alone measure jitter. */
    quality->jitter += (max_of(-change, 0) - quality->jitter) / 16;
    if (sample <= ghost_quality_shortest_round_trip(quality) + STANDING_QUEUE + 8 * quality->jitter)
        quality->slow_samples = 0;
    else if (++quality->slow_samples >= SLOW_SAMPLES_FOR_CONGESTION)
        quality->congested_until = now + CONGESTION_LASTS;
}

static void measure_round_trip(i3p_quality *quality, const i3p_link *link, const wire_header *header,
                               ghost_time now, uint32_t timestamp)
{
    ghost_time age = wire_signed(timestamp - header->echo_timestamp);
    ghost_time sample = age - header->echo_held;
    if (!header->echo_number || header->echo_number > link->sent_number || sample < 0 ||
        age > LONGEST_ROUND_TRIP)
        return;
    bool is_fresh = now - age > quality->echoed_sent_at;
    quality->echoed_sent_at = max_of(quality->echoed_sent_at, now - age);
    if (!quality->has_round_trip) {
        quality->has_round_trip = true;
        quality->round_trip = quality->shortest = quality->shortest_before = sample;
        quality->deviation = sample / 4;
    }
    if (is_fresh)
        watch_for_congestion(quality, sample, now);
    if (sample <= ghost_quality_shortest_round_trip(quality)) /* so no queue held up either way */
        quality->lead = wire_signed(timestamp - header->timestamp) - sample / 2;
    ghost_time error = sample - quality->round_trip;
    quality->round_trip += error / 8;
    if (quality->round_trip_samples < MOST_ROUND_TRIP_SAMPLES)
        quality->round_trip_samples++;
    quality->usual_round_trip += (sample - quality->usual_round_trip) / quality->round_trip_samples;
    quality->deviation += ((error < 0 ? -error : error) - quality->deviation) / 8;
}

static void count_datagram(i3p_quality *quality, bool lost)
{
    quality->recent_loss += (lost - quality->recent_loss) / RECENT_LOSS_SAMPLES;
    /* The mean is over a long time, unless the link has plainly got worse. */
    if (quality->loss_samples < FEWEST_LOSS_SAMPLES ||
        quality->recent_loss > 2 * quality->loss_in + surprising_loss)
        quality->loss_samples = FEWEST_LOSS_SAMPLES;
    else if (quality->loss_samples < MOST_LOSS_SAMPLES)
        quality->loss_samples++;
    quality->loss_in += (lost - quality->loss_in) / quality->loss_samples;
    if (quality->loss_in < negligible_loss)
        quality->loss_in = quality->recent_loss = 0;
}

/* A datagram that was counted as lost has only been overtaken. From now on the count waits longer. */
static void count_latecomer(i3p_quality *quality, uint32_t behind)
{
    double share = quality->loss_samples ? 1.0 / quality->loss_samples : 0;
    quality->loss_in = quality->loss_in > share ? quality->loss_in - share : 0;
    quality->recent_loss = 0;
    quality->reordering = (uint32_t)min_of(2 * (ghost_time)behind, MOST_REORDERING);
}

/* Counts the datagrams that have had their time to arrive. True if the loss is well above that last reported.
 */
static bool measure_loss(i3p_quality *quality, const i3p_replay_window *received)
{
    if (received->highest_number - quality->counted_number > I3P_REPLAY_WINDOW)
        quality->counted_number = received->highest_number - I3P_REPLAY_WINDOW;
    while (received->highest_number - quality->counted_number > quality->reordering) {
        if (!(received->accepted >> (received->highest_number - ++quality->counted_number) & 1)) {
            quality->missing_run++;
            continue;
        }
        for (uint32_t i = quality->missing_run > LONGEST_COUNTED_RUN ? 1 : quality->missing_run; i; i--)
            count_datagram(quality, true);
        count_datagram(quality, false);
        quality->missing_run = 0;
    }
    if (quality->loss_in <= quality->reported_loss * 5 / 4)
        return false;
    quality->reported_loss = quality->loss_in;
    return true;
}

/* Counted in datagrams, so that a link which has become busy soon forgets its idle pace. */
static void measure_spacing(i3p_quality *quality, ghost_time pause)
{
    if (++quality->spacing_samples % SPACING_SAMPLES == 0) {
        quality->spacing_before = quality->spacing;
        quality->spacing = 0;
    }
    quality->spacing = max_of(quality->spacing, min_of(pause, I3P_REACHABLE_FOR));
}

/* LINK-7, LINK-8: traffic is overdue when more is missing than the link's usual loss explains. */
static ghost_time time_until_overdue(const i3p_quality *quality)
{
    int missed = 2;
    double chance = quality->loss_in * quality->loss_in;
    for (; chance > unlikely_silence && missed < MOST_MISSED_WHILE_HEARD; missed++)
        chance *= quality->loss_in;
    ghost_time spacing = max_of(quality->spacing, quality->spacing_before);
    /* A pipelined message goes three times (FORWARD-7), so with time to spare, two losses need no relay. */
    if (missed < 3 && 3 * spacing + 2 * quality->round_trip < quality->patience)
        missed = 3;
    ghost_time wait = spacing * missed + 4 * quality->jitter;
    return min_of(max_of(wait, SHORTEST_HEARD), I3P_REACHABLE_FOR - 1);
}

bool ghost_quality_measure(i3p_quality *quality, const i3p_link *link, const i3p_replay_window *before,
                           const wire_header *header, ghost_time now, uint32_t timestamp)
{
    bool loss_has_risen = false;
    quality->bytes_received += header->length;
    measure_round_trip(quality, link, header, now, timestamp);
    if (header->number > before->highest_number) {
        if (!quality->counted_number) /* what it sent before it was a member is no loss */
            quality->counted_number = header->number - 1;
        loss_has_risen = measure_loss(quality, &link->received);
        measure_spacing(quality, (now - before->highest_at) / (header->number - before->highest_number));
    } else if (header->number <= quality->counted_number) {
        count_latecomer(quality, before->highest_number - header->number);
    }
    quality->heard_until = now + time_until_overdue(quality);
    return loss_has_risen;
}

void ghost_quality_end_round(i3p_quality *quality, uint32_t round, ghost_time length)
{
    if (round % ROUNDS_PER_SPAN == 0) { /* the route may have changed */
        quality->shortest_before = quality->shortest;
        quality->shortest = quality->round_trip;
        quality->reordering /= 2;
    }
    quality->rate_out =
        (uint32_t)((quality->bytes_sent - quality->sent_before_round) * I3P_SECOND / (uint64_t)length);
    quality->rate_in = (uint32_t)((quality->bytes_received - quality->received_before_round) * I3P_SECOND /
                                  (uint64_t)length);
    /* A quiet link has few samples in a round, and must still follow a change. */
    quality->round_trip_samples -= quality->round_trip_samples / 4;
    quality->reported_loss = quality->loss_in;
    quality->sent_before_round = quality->bytes_sent;
    quality->received_before_round = quality->bytes_received;
}

ghost_time ghost_quality_round_trip(const i3p_quality *quality)
{
    return quality->has_round_trip ? quality->round_trip : GUESSED_ROUND_TRIP;
}

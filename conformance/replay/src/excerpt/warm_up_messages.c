/* The messages with which one member reaches its recorded state in the warm-up. */
#include "excerpt/warm_up_member.h"

#include <inttypes.h>
#include <math.h>

enum {
    MAX_FILLING = 200, /* made-up moves for frames that the subject has yet to reach */
    MAX_ECHO_STEPS = 64,
    KEEP_ALIVE = 250000
};

/* How long before the case begins the newest sample is given. Stale is stale, however old. */
static ghost_time sample_age(const warm_up_member *self)
{
    const builder *build = self->past->build;
    return min_of(max_of(build->begin - self->samples[self->sample_count - 1].time, 1),
                  build->game->parameters.stale_limit + self->past->period);
}

int64_t warm_up_steps_needed(warm_up *past, const recorded_peer *member)
{
    warm_up_member self = warm_up_find_target(past, member);
    int64_t steps = 2 + (self.is_booted ? past->boot_steps + 2 : 0);
    if (self.sample_count) {
        int64_t longest = 0;
        for (int64_t i = 0; i < self.sample_count; i++)
            longest = max_of(longest, self.samples[i].value);
        steps += self.sample_count + min_of(longest / past->period + 1, MAX_ECHO_STEPS) +
                 sample_age(&self) / past->period;
    }
    /* The recorded samples may be slow, so they come after a rejoin. */
    if (self.is_active && past->rejoins)
        return steps + past->approach;
    if (self.run_steps)
        steps = max_of(steps, self.run_steps + 2 * past->build->game->parameters.min_samples + 2);
    return max_of(steps, self.is_active ? past->approach + 2 : 0);
}

static void plan_message(warm_up_member *self, planned_message added)
{
    planned_message *slot = list_add(&self->planned);
    self->past->build->out_of_memory |= !slot;
    if (slot)
        *slot = added;
}

/* It stands just outside the boot radius, turns slow and stops moving (BOOT-1). A gap then wipes out those
 * moves. */
static int64_t plan_boot(warm_up_member *self)
{
    warm_up *past = self->past;
    const recording *game = past->build->game;
    if (!past->own.frame || past->steps < past->boot_steps + 3 || self->tail < 2 * past->steps)
        return 0;
    ghost_point position =
        away_from_subject(self, past->place, game->parameters.boot_radius + game->parameters.radius + 1);
    for (int64_t step = 0; step < past->boot_steps; step++)
        plan_message(self, (planned_message){.time = step_time(past, step),
                                             .frame = step_frame(past, step),
                                             .moves = true,
                                             .position = position,
                                             .samples = step > 0,
                                             .sample = game->ghost.threshold + 1});
    plan_message(self, (planned_message){.time = step_time(past, past->boot_steps + 2), .after_gap = true});
    past->has_clock_source = true;
    return past->boot_steps + 2;
}

static planned_message move_for(const warm_up_member *self, int64_t frame, ghost_time time)
{
    const warm_up *past = self->past;
    int64_t arrival = min_of(self->anchor_frame, past->own.frame);
    int64_t steps_off =
        self->is_active && !past->rejoins ? min_of(max_of(arrival - frame, 0), past->approach) : 0;
    return (planned_message){.time = time,
                             .frame = frame,
                             .moves = true,
                             .position = away_from_subject(self, self->anchor.position,
                                                           steps_off * past->build->game->parameters.radius)};
}

static const uint8_t *commitment_for(const warm_up_member *self, int64_t frame)
{
    for (size_t i = 0; i < self->pending_count; i++)
        if (self->pending[i].frame == frame)
            return self->pending[i].hash;
    return NULL;
}

/* Before its recorded samples, one that is to keep pace gives fast ones. */
static void choose_sample(const warm_up_member *self, int64_t index, planned_message *message)
{
    const warm_up *past = self->past;
    bool keeps_pace = self->run_steps || (self->is_active && past->rejoins);
    message->samples =
        index < self->sample_count - 1 ? index >= 0 || keeps_pace : !self->sample_count && keeps_pace;
    if (index >= 0 && index < self->sample_count)
        message->sample = self->samples[index].value;
    else
        message->sample = (uint32_t)min_of(self->sample_count ? self->samples[0].value : past->period,
                                           past->build->game->ghost.threshold / 2);
}

static void plan_steps(warm_up_member *self, int64_t first_step)
{
    warm_up *past = self->past;
    ghost_time age = self->sample_count ? sample_age(self) : 0;
    int64_t last_sample_step = past->steps - (age + past->period - 1) / past->period;
    int64_t first_move = self->anchor_frame - self->anchor.counter + 1;
    ghost_time last_planned = LONG_AGO;
    int64_t clock = 0;
    for (int64_t step = first_step; step < past->steps; step++) {
        int64_t frame = step == 0 ? min_of(step_frame(past, 0), self->anchor_frame) : step_frame(past, step);
        /* A run begins at the opening after a move. */
        bool plays = self->is_active || (self->run_steps && step + 1 >= past->steps - self->run_steps);
        bool moves = plays && frame >= max_of(first_move, 1) && frame <= self->anchor_frame;
        planned_message message = moves ? move_for(self, frame, step_time(past, step))
                                        : (planned_message){.time = step_time(past, step), .frame = clock};
        if (plays && clock >= self->anchor_frame && (message.commitment = commitment_for(self, frame)))
            message.frame = frame;
        clock = message.frame;
        past->has_clock_source |= moves && step == 0 && frame == step_frame(past, 0);
        int64_t sample = self->sample_count - 1 - (last_sample_step - step);
        if (step > 0)
            choose_sample(self, sample, &message);
        if (moves || message.commitment || message.samples || message.time - last_planned >= KEEP_ALIVE) {
            plan_message(self, message);
            last_planned = message.time;
        }
        if (self->sample_count && step == last_sample_step)
            plan_message(self, (planned_message){
                                   .time = min_of(past->build->begin - age, step_time(past, step + 1) - 1),
                                   .frame = clock,
                                   .samples = true,
                                   .sample = self->samples[sample].value});
    }
    ghost_time last_moment = past->build->begin - 1;
    int64_t from =
        max_of(max_of(min_of(past->own.frame, self->anchor_frame), clock + 1), max_of(first_move, 1));
    for (int64_t frame = from; frame <= self->anchor_frame; frame++) {
        frame = frame - from < MAX_FILLING ? frame : self->anchor_frame;
        plan_message(self, move_for(self, frame, last_moment));
    }
    for (const pending_commitment *each = self->pending; each < self->pending + self->pending_count; each++) {
        if (each->frame <= clock)
            continue;
        clock = each->frame;
        plan_message(self, (planned_message){.time = last_moment, .frame = clock, .commitment = each->hash});
    }
    plan_message(self, (planned_message){
                           .time = last_moment, .frame = max_of(clock, self->anchor_frame), .is_last = true});
}

/* The numbers that count up through the messages. */
typedef struct counts {
    int64_t message, move, echo;
} counts;

static void write_message(const warm_up_member *self, packet_writer *datagram, const planned_message *message,
                          counts *count)
{
    const warm_up *past = self->past;
    ghost_peer_id subject = past->build->game->subject->id;
    wire_ghost_message ghost = {.timestamp = (uint32_t)message->time,
                                .frame = (uint32_t)message->frame,
                                .active = self->last.active,
                                .team = self->last.team,
                                .play = message->commitment ? WIRE_COMMIT : 0,
                                .commitment = message->commitment,
                                .pipelined = self->member->is_pipelined};
    /* It never passes that of the recorded messages, nor falls further behind than they do. */
    ghost.advanced = (uint32_t)min_of(min_of(message->frame, self->anchor_frame),
                                      self->last.pipelined ? self->last.advanced : FAR_AHEAD);
    if (message->moves || (message->is_last && self->is_banned)) {
        ghost.play = WIRE_MOVE;
        ghost.move =
            (wire_move){.counter = (uint32_t)max_of(++count->move, 1), .position = message->position};
    }
    if (message->samples && ++count->echo > 0) {
        uint32_t held = (uint32_t)past->period;
        ghost.echoes[ghost.echo_count++] = (wire_echo){
            subject, (uint32_t)count->echo, (uint32_t)message->time - message->sample - held, held};
    }
    if (message->is_last) {
        ghost.booted = self->last.booted;
        ghost.aggrieved = self->last.aggrieved;
        ghost.banned = self->last.banned;
    }
    /* TEAM-3 */
    if (message->is_last && ghost_wire_set_has(&past->own.aggrieved, self->member->id))
        ghost.grounds[ghost.grounds_count++] = (wire_grounds){.type = WIRE_DROP,
                                                              .peer = subject,
                                                              .frame = (uint32_t)max_of(message->frame, 1),
                                                              .reason = GHOST_REASON_WAIT};
    /* A second move in one frame earns the ban (BAN-2). */
    ghost.frame = ghost.play ? (uint32_t)max_of(ghost.frame, 1) : ghost.frame;
    packet_add_ghost_message(datagram, ++count->message, &ghost);
}

/* Their echoes and changes are left out, since they took effect before. */
static void write_tail(const warm_up_member *self, packet_writer *datagram)
{
    for (int64_t number = self->tail; number <= self->entry; number++) {
        const recorded_message *message = find_message(self->member, number);
        wire_ghost_message ghost;
        if (read_ghost(self->member, message, &ghost)) {
            ghost.echo_count = ghost.grounds_count = 0;
            packet_add_ghost_message(datagram, number, &ghost);
        } else {
            packet_add_message(datagram, self->member, message);
        }
    }
}

/* Counts back from the recorded numbers. If a newcomer's are too low, the earliest messages are left out. */
static const planned_message *count_back(const warm_up_member *self, counts *count)
{
    const recorded_peer *member = self->member;
    size_t rank = list_rank(&member->samples, time, self->past->build->begin);
    *count =
        (counts){self->tail - 1, self->anchor.counter, rank ? member->samples.items[rank - 1].echoed : 0};
    if (!rank && member->samples.count)
        count->echo = member->samples.items[0].echoed - 1;
    const planned_message *first = self->planned.items + self->planned.count;
    for (; first > self->planned.items && count->message > first[-1].after_gap; first--) {
        count->message -= 1 + first[-1].after_gap;
        count->move -= first[-1].moves;
        count->echo -= first[-1].samples;
    }
    return first;
}

static void write_datagrams(warm_up_member *self)
{
    warm_up *past = self->past;
    const recorded_peer *member = self->member;
    const planned_message *end = self->planned.items + self->planned.count;
    counts count;
    const planned_message *message = count_back(self, &count);
    int64_t moves_after_gap = self->anchor.counter;
    for (const planned_message *each = end; each > message && !each[-1].after_gap; each--)
        moves_after_gap -= each[-1].moves;
    count.move = max_of(count.move, 0);
    /* No sooner than it speaks, or the first frame would wait for it (RESPAWN-4). */
    warm_up_greet(past, member, message < end ? message->time : past->build->begin - 1, count.message);
    packet_writer datagram;
    while (message < end) {
        const planned_message *next = message;
        int64_t own_entry = count.message;
        for (; next < end && next->time == message->time; next++)
            own_entry += 1 + next->after_gap;
        packet_begin(&datagram, past->build, member, message->time, next == end ? self->entry : own_entry);
        for (; message < next; message++) {
            if (message->after_gap) {
                wire_mark gap = {past->build->game->subject->id, true, (uint32_t)++count.message};
                packet_add_mark(&datagram, member, warm_up_serial(past, member, 0), gap, false);
                count.move = moves_after_gap;
            }
            write_message(self, &datagram, message, &count);
        }
        packet_end(&datagram);
    }
    if (self->tail <= self->entry) {
        packet_begin(&datagram, past->build, member, past->build->begin - 1, self->entry);
        write_tail(self, &datagram);
        packet_end(&datagram);
    }
}

static void describe(const warm_up_member *self)
{
    double sum = 0;
    double squares = 0;
    for (int64_t i = 0; i < self->sample_count; i++) {
        sum += self->samples[i].value;
        squares += (double)self->samples[i].value * self->samples[i].value;
    }
    double count = fmax((double)self->sample_count, 1);
    const char *state = self->is_banned   ? "banned"
                        : self->is_active ? "active"
                        : self->is_booted ? "booted"
                                          : "a ghost";
    char place[96] = "with no move known";
    ghost_point at = self->anchor.position;
    if (self->anchor_frame)
        snprintf(place, sizeof place, "at %" PRId32 ",%" PRId32 ",%" PRId32 " in frame %" PRId64, at.x, at.y,
                 at.z, self->anchor_frame);
    add_note(self->past->build,
             "Peer %u is then %s, %s; its %" PRId64 " samples have mean %.1f ms and sd %.1f ms.",
             self->member->id, state, place, self->sample_count, sum / count / 1e3,
             sqrt(fmax(squares / count - sum * sum / count / count, 0)) / 1e3);
}

void warm_up_plan_member(warm_up *past, const recorded_peer *member)
{
    warm_up_member self = warm_up_find_target(past, member);
    *replaced_of(past->build, member->id) = self.entry;
    int64_t first_step = self.is_booted ? plan_boot(&self) : 0;
    self.is_booted = first_step > 0;
    plan_steps(&self, first_step);
    if (!past->build->out_of_memory)
        write_datagrams(&self);
    describe(&self);
    free(self.planned.items);
}

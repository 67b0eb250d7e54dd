/* Moves a recorded Ghost echo to a message that the implementation has sent, and keeps its round trip. */
#include "play/player.h"
#include "support/parse.h"

static bool was_issued_by(const player *game, size_t number, uint32_t timestamp)
{
    return number < game->issued.count && game->issued.items[number].is_ghost &&
           wire_signed(timestamp - game->issued.items[number].timestamp) >= 0;
}

static uint32_t newest_between(const player *game, uint32_t above, uint32_t highest, uint32_t timestamp)
{
    for (size_t number = highest < game->issued.count ? highest : game->issued.count; number > above;
         number--)
        if (was_issued_by(game, number, timestamp))
            return (uint32_t)number;
    return 0;
}

/* A message that only the row has shown will do. */
static uint32_t oldest_above(const player *game, uint32_t above)
{
    for (uint32_t number = above + 1; number <= game->newest; number++)
        if (number >= game->issued.count || !game->issued.items[number].seen ||
            game->issued.items[number].is_ghost)
            return number;
    return 0;
}

/* `latest` is the timestamp that would leave no time held. 0 if nothing can be echoed. */
static uint32_t choose_message(const player *game, const remote_peer *origin, const wire_echo *recorded,
                               uint32_t latest)
{
    if (recorded->number == origin->recorded_echo)
        return origin->echoed;
    if (recorded->number < origin->recorded_echo)
        return newest_between(game, 0, origin->echoed, latest - recorded->held);
    uint32_t number = newest_between(game, origin->echoed, UINT32_MAX, latest - recorded->held);
    uint32_t oldest = oldest_above(game, origin->echoed);
    return number || !was_issued_by(game, oldest, latest) ? number : oldest;
}

/* For a sample that every implementation must be given. One that sends at once gets the lawful echo. One that
 * holds messages back gets the oldest, which saves the later ones for later samples. */
static uint32_t choose_for_fixed_sample(const player *game, const remote_peer *origin,
                                        const wire_echo *recorded, uint32_t latest)
{
    uint32_t number = newest_between(game, origin->echoed, UINT32_MAX, latest - recorded->held);
    return number && !game->holds_messages_back ? number : oldest_above(game, origin->echoed);
}

static uint32_t choose(const player *game, const case_binding *binding, bool must_sample,
                       const remote_peer *origin, const wire_echo *recorded, uint32_t latest)
{
    if (binding->fixed_samples && must_sample)
        return choose_for_fixed_sample(game, origin, recorded, latest);
    /* One that was overtaken is consumed first, and would take the sample of the one that overtook it. */
    if (binding->fixed_samples)
        return recorded->number < origin->recorded_echo ? 0 : origin->echoed;
    /* Taking the oldest saves the later ones for later samples. */
    return must_sample ? oldest_above(game, origin->echoed) : choose_message(game, origin, recorded, latest);
}

/* False if it is to be left out. */
static bool move_echo(player *game, const case_packet *packet, size_t signal, remote_peer *origin,
                      wire_echo *echo)
{
    uint32_t sample = (uint32_t)(game->test->elapsed + packet->time) - echo->timestamp - echo->held;
    uint32_t latest = game->clock_offset + (uint32_t)game->now - sample;
    bool must_sample = signal_is_in(packet->binding.sample, signal);
    uint32_t number = choose(game, &packet->binding, must_sample, origin, echo, latest);
    char time[DURATION_TEXT_SIZE];
    if (!number && must_sample)
        player_miss(game, "at %s peer %u had no new message to take a sample from",
                    format_duration(game->now, time), origin->id);
    if (!number)
        return false;
    if (echo->number > origin->recorded_echo)
        origin->recorded_echo = echo->number;
    if (number > origin->echoed)
        origin->echoed = number;
    echo->number = number;
    echo->timestamp = was_issued_by(game, number, latest) ? game->issued.items[number].timestamp : latest;
    echo->held = latest - echo->timestamp;
    return true;
}

static size_t rewrite(wire_bytes payload, const wire_ghost_message *message,
                      uint8_t buffer[GHOST_MAX_DATAGRAM])
{
    wire_writer out = wire_writer_of(buffer, GHOST_MAX_DATAGRAM);
    wire_write_bytes(&out, payload.data, (size_t)(message->fields.data - payload.data));
    wire_reader fields = wire_reader_of(message->fields);
    for (wire_item field; wire_next_item(&fields, &field);) {
        if (field.type != WIRE_ECHO)
            wire_write_bytes(&out, field.whole.data, field.whole.size);
        else if (message->echo_count)
            ghost_wire_write_echoes(&out, message->echoes, message->echo_count);
    }
    return out.size;
}

wire_bytes player_bind_echo(player *game, const case_packet *packet, size_t signal,
                            const wire_message *message, uint8_t buffer[GHOST_MAX_DATAGRAM])
{
    wire_ghost_message ghost;
    if (signal_is_in(packet->binding.keep_echo, signal) || !player_read_ghost(game, message, &ghost))
        return message->payload;
    const wire_echo *recorded = ghost_wire_echo_for(&ghost, game->test->id);
    remote_peer *origin = recorded ? player_remote_peer(game, message->origin) : NULL;
    if (!origin)
        return message->payload;

    size_t at = (size_t)(recorded - ghost.echoes);
    size_t size = move_echo(game, packet, signal, origin, &ghost.echoes[at])
                      ? rewrite(message->payload, &ghost, buffer)
                      : 0;
    if (!size || size > GHOST_MAX_PAYLOAD) {
        memmove(&ghost.echoes[at], &ghost.echoes[at + 1], (--ghost.echo_count - at) * sizeof *ghost.echoes);
        size = rewrite(message->payload, &ghost, buffer);
    }
    return (wire_bytes){buffer, size};
}

uint32_t packet_reveals(const player *game, const opened_packet *recorded)
{
    const case_binding *binding = &recorded->packet->binding;
    if (binding->verbatim || recorded->status != WIRE_OK)
        return 0;
    uint32_t frame = 0;
    wire_each_signal(signal, &recorded->datagram) {
        const wire_message *message = &signal->message;
        wire_ghost_message ghost;
        if (signal->type != WIRE_MESSAGE ||
            signal_is_in(binding->now, signal_index(&recorded->datagram, signal)) ||
            !player_read_ghost(game, message, &ghost))
            continue;
        if (ghost.play == WIRE_REVEAL && ghost.frame > frame)
            frame = ghost.frame;
        for (size_t i = 0; i < ghost.reveal_count; i++)
            frame = (uint32_t)max_of(frame, ghost.reveals[i].frame);
    }
    return frame;
}

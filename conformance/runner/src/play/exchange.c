/* The exchange of a playing, for people: as a commented capture, and as one line for each packet. */
#include "play/player.h"
#include "support/parse.h"
#include "support/pcapng_writer.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    COMMENT_SIZE = 8192,
    MOST_COLUMNS_SHOWN = 8
};

typedef struct text_buffer {
    char *text;
    size_t used, capacity;
} text_buffer;

static void append(text_buffer *out, const char *format, ...) PRINTF_LIKE(2, 3);
static void append(text_buffer *out, const char *format, ...)
{
    if (out->used >= out->capacity)
        return;
    va_list arguments;
    va_start(arguments, format);
    out->used += (size_t)vsnprintf(out->text + out->used, out->capacity - out->used, format, arguments);
    va_end(arguments);
}

static void describe_message(text_buffer *out, const wire_message *message)
{
    wire_ghost_message ghost;
    append(out, " %u:%" PRIu32, message->origin, message->number);
    if (message->channel != WIRE_CHANNEL_GHOST)
        return;
    if (ghost_wire_read_game_message(message->payload, message->origin,
                                     ghost_wire_message_is_pipelined(message->payload), &ghost) != WIRE_OK) {
        append(out, " (unreadable)");
        return;
    }
    append(out, " (%s, frame %" PRIu32, ghost.play ? ghost_wire_field_name(ghost.play) : "ping", ghost.frame);
    for (size_t i = 0; i < ghost.reveal_count; i++)
        append(out, ", REVEAL %" PRIu32, ghost.reveals[i].frame);
    if (ghost.pipelined)
        append(out, ", ADVANCED %" PRIu32, ghost.advanced);
    if (ghost.digest_frame)
        append(out, ", DIGEST %" PRIu32, ghost.digest_frame);
    for (const wire_grounds *grounds = ghost.grounds; grounds < ghost.grounds + ghost.grounds_count;
         grounds++) {
        if (grounds->type != WIRE_VIEW)
            append(out, ", %s %u", ghost_wire_field_name(grounds->type), grounds->peer);
        if (grounds->type == WIRE_DROP)
            append(out, " for %s", ghost_reason_name(grounds->reason));
    }
    append(out, ")");
}

static void describe_party(text_buffer *out, ghost_peer_id id)
{
    if (id == WIRE_SERVER || id == WIRE_NOBODY)
        append(out, "%s", id == WIRE_SERVER ? "server" : "joiner");
    else
        append(out, "%u", id);
}

char *play_describe_packet(const play_packet *packet, char *out, size_t capacity)
{
    text_buffer line = {out, 0, capacity};
    wire_datagram datagram;
    if (ghost_wire_open(packet->bytes, &datagram) != WIRE_OK) {
        append(&line, "%zu bytes whose %s %s", packet->bytes.size, datagram.fault.field,
               datagram.fault.problem);
        return out;
    }
    describe_party(&line, datagram.header.sender);
    append(&line, " -> ");
    describe_party(&line, datagram.header.recipient);
    if (datagram.header.number)
        append(&line, " #%" PRIu32, datagram.header.number);
    append(&line, ": %s", datagram.kind == WIRE_MATRIX ? "row" : ghost_wire_signal_name(datagram.kind));
    const wire_row *row = &datagram.matrix.row;
    for (size_t i = 0; datagram.kind == WIRE_MATRIX && i < row->count && i < MOST_COLUMNS_SHOWN; i++)
        append(&line, row->entries[i] == WIRE_NO_ENTRY ? " %u=?" : " %u=%" PRIu32, row->peers[i],
               row->entries[i]);

    wire_each_signal(signal, &datagram) {
        bool is_pipeline = signal->type == WIRE_PIPELINE && datagram.kind != WIRE_MATRIX;
        const char *name = is_pipeline ? "PIPELINE" : ghost_wire_signal_name(signal->type);
        append(&line, ", %s", name ? name : "unknown signal");
        if (signal->type == WIRE_MESSAGE)
            describe_message(&line, &signal->message);
        else if (signal->type == WIRE_STATUS)
            append(&line, " %u", signal->status.owner);
        else if (signal->type == WIRE_MEMBER)
            append(&line, " %u", signal->member.peer);
        else if (signal->type == WIRE_SUPPLY)
            append(&line, " %u", signal->supply.origin);
    }
    return out;
}

uint64_t play_failure_place(const play_result *result, const play_failure *failure)
{
    if (failure->packets[0] && failure->packets[0] <= result->exchange.count)
        return failure->packets[0];
    size_t number = result->exchange.count;
    while (number > 1 && result->exchange.items[number - 1].time > failure->time)
        number--;
    return number;
}

static void comment_on_failure(text_buffer *out, const play_failure *failure, uint64_t place, uint64_t number)
{
    const requirement *broken = &requirements[failure->requirement];
    if (place == number)
        append(out, "%s violated: %s\n%s %s. %s\n", broken->id, failure->message, broken->id,
               broken->strength, broken->text);
    for (size_t i = 1; i < PLAY_FAILURE_PACKETS && place != number; i++)
        if (failure->packets[i] == number)
            append(out, "Bears on the violation of %s at packet %" PRIu64 "\n", broken->id, place);
}

bool play_write_exchange(const play_result *result, const char *title, const char *path, error_line *error)
{
    pcapng_writer_settings settings = {.application = "ghost-conform", .comment = title, .raw_ip = true};
    pcapng_writer *writer = pcapng_writer_open(path, &settings, error);
    if (!writer)
        return false;
    uint64_t places[REQUIREMENT_COUNT * PLAY_MAX_FAILURES];
    for (size_t i = 0; i < result->failures.count; i++)
        places[i] = play_failure_place(result, &result->failures.items[i]);
    size_t note = 0;
    for (size_t number = 1; number <= result->exchange.count; number++) {
        const play_packet *packet = &result->exchange.items[number - 1];
        char text[COMMENT_SIZE];
        char time[DURATION_TEXT_SIZE];
        text_buffer comment = {text, 0, sizeof text};
        char scripted[SCRIPTED_TEXT_SIZE];
        if (number == 1)
            append(&comment, "%s\n", scripted_write_comment(result->tested, scripted));
        for (size_t i = 0; i < result->failures.count; i++)
            comment_on_failure(&comment, &result->failures.items[i], places[i], number);
        for (; note < result->notes.count && result->notes.items[note].packets_before <= number; note++)
            append(&comment, "Then at %s: %s\n", format_duration(result->notes.items[note].time, time),
                   result->notes.items[note].text);
        if (comment.used && comment.used < sizeof text)
            text[comment.used - 1] = '\0';
        udp_datagram datagram = {packet->source, packet->destination, packet->bytes.data, packet->bytes.size};
        pcapng_writer_add_datagram(writer, CASE_EPOCH + packet->time, &datagram, comment.used ? text : NULL);
    }
    return pcapng_writer_close(writer, error);
}

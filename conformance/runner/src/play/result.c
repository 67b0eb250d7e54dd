/* Builds the result of a playing. */
#include "play/player.h"
#include "support/safe_text.h"

#include <stdlib.h>

const char *const play_verdict_names[] = {"pass", "fail", "unsupported", "error", NULL};

bool player_stop(player *game, const char *format, ...)
{
    if (!game->stopped) {
        va_list arguments;
        va_start(arguments, format);
        error_set_list(&game->result->reason, format, arguments);
        va_end(arguments);
    }
    game->stopped = true;
    return false;
}

void player_miss(player *game, const char *format, ...)
{
    error_line cause;
    va_list arguments;
    va_start(arguments, format);
    error_set_list(&cause, format, arguments);
    va_end(arguments);
    game->result->situation_missed |= !game->stopped;
    player_stop(game, "the situation did not arise%s: %s", game->settings.udp ? " in real time" : "",
                cause.text);
}

void *player_allocated(player *game, void *memory)
{
    if (!memory)
        player_stop(game, "out of memory");
    return memory;
}

static bool within_output_limit(player *game, size_t size)
{
    /* A lawful peer stays far below this, whatever the case makes it carry. */
    const size_t allowance = (size_t)32 << 20;
    const size_t for_each_input = 16384;
    game->output_size += size + sizeof(play_note);
    size_t inputs = game->test->packets.count + game->test->commands.count;
    return game->output_size <= allowance || (game->output_size - allowance) / for_each_input <= inputs ||
           player_stop(game, "the implementation floods: over %zu MiB of datagrams and events",
                       game->output_size >> 20);
}

const play_packet *player_record(player *game, bool outbound, const ghost_address *other, wire_bytes bytes)
{
    play_result *result = game->result;
    if (outbound && !within_output_limit(game, bytes.size))
        return NULL;
    bytes.data = player_allocated(game, arena_copy(&result->memory, bytes.data, bytes.size));
    play_packet *added = bytes.data ? player_allocated(game, list_add(&result->exchange)) : NULL;
    if (added)
        *added = (play_packet){game->now, outbound, outbound ? game->address : *other,
                               outbound ? *other : game->address, bytes};
    return added;
}

static const char *keep_text(player *game, const char *text)
{
    char safe[ERROR_LINE_SIZE];
    return player_allocated(
        game, arena_text(&game->result->memory, safe_text(safe, sizeof safe, text, strlen(text))));
}

void player_note(player *game, const char *text, const ghost_event *event)
{
    text = within_output_limit(game, strlen(text)) ? keep_text(game, text) : NULL;
    play_note *added = text ? player_allocated(game, list_add(&game->result->notes)) : NULL;
    if (!added)
        return;
    *added = (play_note){game->now, game->result->exchange.count, text, event ? *event : (ghost_event){0}};
    added->event.data = NULL;
    added->event.moves = NULL;
    added->event.data_size = added->event.move_count = 0;
}

void player_fail(player *game, const play_failure *failure)
{
    play_result *result = game->result;
    if (game->settings.udp && !loopback_can_be_trusted(game))
        return;
    size_t of_its_kind = 0;
    for (size_t i = 0; i < result->failures.count; i++)
        of_its_kind += result->failures.items[i].requirement == failure->requirement;
    /* The rules come first, and leave room for an expectation. */
    if (of_its_kind + failure->from_rules >= PLAY_MAX_FAILURES) {
        result->failures_left_out++;
        return;
    }
    const char *message = keep_text(game, failure->message);
    play_failure *added = message ? player_allocated(game, list_add(&result->failures)) : NULL;
    if (added) {
        *added = *failure;
        added->message = message;
    }
}

void play_result_free(play_result *result)
{
    free(result->failures.items);
    free(result->exchange.items);
    free(result->notes.items);
    arena_free(&result->memory);
    *result = (play_result){0};
}

/* Sets a playing up, and gives its verdict. */
#include "play/player.h"
#include "support/safe_text.h"

#include <stdlib.h>

static bool is_tested(const player *game, ghost_peer_id peer)
{
    return peer == game->test->id || (peer == WIRE_NOBODY && !game->test->subject.is_server);
}

static void on_violation(void *context, const judge_violation *violation)
{
    player *game = context;
    if (game->settings.udp && !is_tested(game, violation->peer))
        return;
    play_failure failure = {violation->requirement, game->now, true, violation->message, {violation->packet}};
    memcpy(failure.packets + 1, violation->evidence, sizeof violation->evidence);
    player_fail(game, &failure);
}

static judge_subject subject_of(player *game)
{
    judge_subject subject = game->test->subject;
    wire_key_pair server;
    subject.now = game->test->local_time;
    subject.application = subject.game.application;
    subject.supports_teams = implementation_features(game->tested) >> FEATURE_TEAMS & 1;
    subject.bootstrap = subject.is_server ? subject.address : player_real_address(game, &subject.bootstrap);
    case_game_key(subject.game_key);
    if (subject.has_server_key) {
        seal_key_pair(WIRE_SERVER, false, &server);
        memcpy(subject.server_key, server.public_key, GHOST_KEY_SIZE);
        subject.server_key[game->test->server_key_flip.offset] ^= game->test->server_key_flip.bits;
    }
    return subject;
}

static void collect_tallies(player *game)
{
    judge_peer_report report;
    for (size_t i = 0; judge_get_peer(game->engine, i, &report); i++) {
        for (size_t id = 0; id < REQUIREMENT_COUNT && is_tested(game, report.peer); id++) {
            game->result->tallies[id].held += report.tallies[id].held;
            game->result->tallies[id].violated += report.tallies[id].violated;
            game->result->tallies[id].undecidable += report.tallies[id].undecidable;
        }
    }
}

static void play(player *game)
{
    const test_case *test = game->test;
    judge_subject subject = subject_of(game);
    game->clock_offset = (uint32_t)test->elapsed;
    game->seal =
        (sealer){.trust = subject.trust, .game = subject.game_id, .subject = test->id, .log = game->keys};
    if (!judge_keys_add_game(game->keys, 0, subject.game_key))
        player_allocated(game, NULL);
    player_run_schedule(game, &subject);
    collect_tallies(game);
    if (!player_is_over(game) && test->commands.count && !game->joined)
        player_miss(game, "the implementation never reported 'joined'");
    if (!player_is_over(game))
        player_judge_expectations(game);
}

static bool is_supported(const test_case *test, const implementation *tested, bool udp, error_line *reason)
{
    unsigned offered = implementation_features(tested) | (unsigned)!udp << FEATURE_VIRTUAL_TIME;
    unsigned lacking = (test->needs | (unsigned)udp << FEATURE_UDP) & ~offered;
    for (unsigned feature = 0; feature < FEATURE_COUNT; feature++)
        if (lacking >> feature & 1)
            error_set(reason, "%s%s%s", reason->text, *reason->text ? ", " : "needs ",
                      case_feature_names[feature]);
    return !lacking;
}

static void keep_log(const implementation *tested, play_result *result)
{
    wire_bytes log = implementation_log(tested);
    char *safe = log.size ? safe_text_copy(log.data, log.size, true) : NULL;
    result->log = safe ? arena_text(&result->memory, safe) : NULL;
    free(safe);
}

static void release(player *game)
{
    judge_destroy(game->engine);
    judge_keys_destroy(game->keys);
    loopback_close(game);
    player_free_remote_peers(game);
    sealer_free(&game->seal);
    free(game->issued.items);
    free(game->clients.items);
    free(game->cookies.items);
    free(game->datagrams.entries);
    free(game->bodies.entries);
    arena_free(&game->memory);
    free(game);
}

void case_play(const test_case *test, implementation *tested, const play_settings *settings,
               play_result *result)
{
    *result = (play_result){.verdict = PLAY_UNSUPPORTED};
    if (!is_supported(test, tested, settings->udp, &result->reason))
        return;
    result->verdict = PLAY_ERROR;
    player *game = calloc(1, sizeof *game);
    if (!game) {
        error_set(&result->reason, "out of memory");
        return;
    }
    game->test = test;
    game->tested = tested;
    game->settings = *settings;
    game->result = result;
    result->tested = test->id;
    game->keys = judge_keys_create();
    game->engine =
        judge_create(&(judge_settings){.context = game, .on_violation = on_violation, .keys = game->keys});
    game->expectations = arena_allocate(&game->memory, test->expectations.count * sizeof *game->expectations);
    if (game->keys && game->engine && game->expectations)
        play(game);
    else
        player_allocated(game, NULL);

    if (result->failures.count || !game->stopped)
        result->verdict = result->failures.count ? PLAY_FAIL : PLAY_PASS;
    if (result->verdict != PLAY_PASS)
        keep_log(tested, result);
    release(game);
}

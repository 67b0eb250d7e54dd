#include "runner/case.h"

#include "support/parse.h"

#include <stdlib.h>

const char *const case_feature_names[] = {"i3p",   "bootstrap", "keyed", "signed",       "ghost",    "teams",
                                          "cells", "pipeline",  "udp",   "virtual-time", "parallel", NULL};
const char *const case_trust_names[] = {"open", "keyed", "signed", NULL};
const char *const case_aspect_names[] = {"ids",    "numbers",    "frames", "time",    "clock",
                                         "scale",  "axes",       "origin", "game-id", "addresses",
                                         "roster", "bystanders", "trust",  NULL};

/* Past 32 bits, and unlike any game time. */
#define USUAL_LOCAL_TIME INT64_C(7000000000)

void case_init(test_case *test)
{
    *test = (test_case){.id = 1,
                        .seed = 1,
                        .local_time = USUAL_LOCAL_TIME,
                        .subject.ghost = {.threshold = 25000, .max_wait = 25000, .window = 50}};
    ghost_game_init(&test->subject.game);
}

void case_free(test_case *test)
{
    free(test->notes.items);
    free(test->tests.items);
    free(test->packets.items);
    free(test->conditions.items);
    free(test->commands.items);
    free(test->expectations.items);
    arena_free(&test->memory);
    case_init(test);
}

bool case_add_packet(test_case *test, const case_packet *packet)
{
    const uint8_t *bytes = arena_copy(&test->memory, packet->bytes.data, packet->bytes.size);
    case_packet *added = bytes ? list_add(&test->packets) : NULL;
    if (!added)
        return false;
    *added = *packet;
    added->bytes.data = bytes;
    return true;
}

bool case_add_command(test_case *test, const case_command *command)
{
    const uint8_t *bytes = arena_copy(&test->memory, command->command.data.data, command->command.data.size);
    case_command *added = bytes ? list_add(&test->commands) : NULL;
    if (!added)
        return false;
    *added = *command;
    added->command.data.data = bytes;
    return true;
}

bool case_add_note(test_case *test, const char *text)
{
    const char *copy = arena_text(&test->memory, text);
    const char **added = copy ? list_add(&test->notes) : NULL;
    if (added)
        *added = copy;
    return added != NULL;
}

bool case_tests(const test_case *test, requirement_id id)
{
    for (size_t i = 0; i < test->tests.count; i++)
        if (test->tests.items[i] == id)
            return true;
    return false;
}

wire_ghost_parameters case_ghost_parameters(const test_case *test)
{
    wire_ghost_parameters ghost = test->subject.ghost;
    if (!ghost.threshold)
        ghost.threshold = test->subject.game.default_threshold;
    if (!ghost.max_wait)
        ghost.max_wait = ghost.threshold;
    if (!ghost.reveal_wait)
        ghost.reveal_wait = 2 * ghost.max_wait;
    ghost.reveal_wait = case_is_pipelined(test) ? (uint32_t)max_of(ghost.reveal_wait, ghost.max_wait) : 0;
    return ghost;
}

void case_derive_needs(test_case *test)
{
    const judge_subject *subject = &test->subject;
    unsigned needs = 1u << (subject->is_server ? FEATURE_BOOTSTRAP : FEATURE_I3P);
    needs |= (unsigned)(subject->trust != GHOST_TRUST_OPEN) << FEATURE_KEYED;
    needs |= (unsigned)(subject->trust == GHOST_TRUST_SIGNED) << FEATURE_SIGNED;
    needs |= (unsigned)subject->plays_ghost << FEATURE_GHOST;
    needs |= (unsigned)(subject->game.cell_size != 0) << FEATURE_CELLS;
    needs |= (unsigned)case_is_pipelined(test) << FEATURE_PIPELINE;
    for (size_t i = 0; i < test->commands.count; i++)
        needs |= (unsigned)(test->commands.items[i].command.kind == JUDGE_DO_TEAM) << FEATURE_TEAMS;
    for (size_t i = 0; i < test->tests.count; i++) {
        int level = FEATURE_I3P;
        parse_choice(requirements[test->tests.items[i]].level, case_feature_names, &level, NULL);
        /* A server has to keep some requirements of the level i3p. */
        needs |= (unsigned)(level != FEATURE_I3P) << level;
    }
    test->needs |= needs;
}

#include "trial/incident.h"

bool trial_play(const replayer *replay, const excerpt *part, const play_settings *settings, trial *played,
                error_line *error)
{
    *played = (trial){0};
    if (!recording_make_case(replay->game, part, &played->test, &played->begin, error))
        return false;
    if (replay->alter_case && !replay->alter_case(replay->context, &played->test))
        return error_set(error, "out of memory");
    case_play(&played->test, replay->tested, settings, &played->result);
    played->broke_down = played->result.verdict == PLAY_ERROR && implementation_is_broken(replay->tested);
    return true;
}

void trial_play_again(const replayer *replay, trial *played)
{
    play_result_free(&played->result);
    case_play(&played->test, replay->tested, &(play_settings){0}, &played->result);
    played->broke_down = played->result.verdict == PLAY_ERROR && implementation_is_broken(replay->tested);
}

void trial_free(trial *played)
{
    case_free(&played->test);
    play_result_free(&played->result);
}

void trial_list_exercised(trial *whole)
{
    whole->test.tests.count = 0;
    for (requirement_id id = 0; id < REQUIREMENT_COUNT; id++) {
        const judge_tally *tally = &whole->result.tallies[id];
        requirement_id *tested = tally->held || tally->violated ? list_add(&whole->test.tests) : NULL;
        if (tested)
            *tested = id;
    }
}

bool name_case(test_case *test, const char *title, requirement_id id)
{
    requirement_id *tested = list_add(&test->tests);
    if (tested)
        *tested = id;
    case_derive_needs(test);
    test->title = arena_text(&test->memory, title);
    return test->title && tested;
}

bool trial_compare(const replayer *replay, const trial *played, comparison *result)
{
    decision_list made = {0};
    bool compared = list_decisions(&played->test, &played->result, &made) &&
                    recording_compare(replay->game, played->begin, played->test.elapsed + played->test.end,
                                      &made, result);
    free(made.items);
    return compared;
}

bool find_fault(const trial *played, const fault *like, fault *found)
{
    const play_result *result = &played->result;
    list_each(play_failure, each, &result->failures) {
        if (each->from_rules && (!like || (!like->is_breakdown && like->requirement == each->requirement))) {
            *found = (fault){false, each->requirement, played->test.elapsed + each->time};
            return true;
        }
    }
    if (!played->broke_down || (like && !like->is_breakdown))
        return false;
    ghost_time last = result->exchange.count ? result->exchange.items[result->exchange.count - 1].time : 0;
    *found = (fault){.is_breakdown = true, .time = played->test.elapsed + last};
    return true;
}

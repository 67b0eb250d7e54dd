/* Holds what the implementation did against the case's expectations. */
#include "play/player.h"
#include "support/parse.h"

#include <inttypes.h>
#include <stdio.h>

bool player_wants(const player *game, const char *kind)
{
    for (size_t i = 0; i < game->test->expectations.count; i++)
        if (strcmp(game->test->expectations.items[i].pattern->kind, kind) == 0)
            return true;
    return false;
}

/* How far a time lies outside the window; 0 or less inside. */
static ghost_time distance(const case_expectation *wanted, ghost_time time)
{
    ghost_time early = wanted->from - time;
    ghost_time late = wanted->until == GHOST_NEVER ? INT64_MIN : time - wanted->until;
    return max_of(early, late);
}

static void remember(const pattern *wanted, const fact *seen, size_t score, expectation_state *state)
{
    state->time = seen->time;
    state->packet = seen->packet;
    state->score = score;
    pattern_describe(wanted, seen, state->seen, sizeof state->seen);
}

void player_match_fact(player *game)
{
    const fact *seen = &game->seen;
    if (!fact_leave_out(&game->seen, &game->test->bystanders))
        return;
    for (size_t i = 0; i < game->test->expectations.count; i++) {
        const case_expectation *wanted = &game->test->expectations.items[i];
        expectation_state *state = &game->expectations[i];
        if (strcmp(wanted->pattern->kind, seen->kind) != 0)
            continue;
        /* On a real clock, what is near an edge counts in the implementation's favour. */
        ghost_time slack = game->settings.udp ? REAL_TIME_SLACK : 0;
        bool is_sought = state->matches < wanted->pattern->least;
        ghost_time outside = distance(wanted, seen->time);
        size_t score = pattern_score(wanted->pattern, seen, is_sought ? slack : 0);
        if (score == wanted->pattern->term_count && outside <= (is_sought ? slack : -slack)) {
            if (state->matches++ == wanted->pattern->most)
                remember(wanted->pattern, seen, score, state);
        } else if (!state->matches && (!*state->seen || score > state->score ||
                                       (score == state->score && outside < distance(wanted, state->time)))) {
            remember(wanted->pattern, seen, score, state);
        }
    }
}

static void describe_window(const case_expectation *wanted, char *out, size_t capacity)
{
    char from[DURATION_TEXT_SIZE];
    char until[DURATION_TEXT_SIZE];
    format_duration(wanted->from, from);
    if (wanted->until == GHOST_NEVER)
        snprintf(out, capacity, wanted->from ? "from %s on" : "at any time", from);
    else if (wanted->until == wanted->from)
        snprintf(out, capacity, "at %s", from);
    else
        snprintf(out, capacity, "from %s to %s", from, format_duration(wanted->until, until));
}

static void describe_miss(const case_expectation *wanted, const expectation_state *state, error_line *out)
{
    const pattern *form = wanted->pattern;
    char window[2 * DURATION_TEXT_SIZE + 16];
    char count[40] = "";
    char time[DURATION_TEXT_SIZE];
    describe_window(wanted, window, sizeof window);
    format_duration(max_of(state->time, 0), time);
    if (form->most != UINT64_MAX)
        snprintf(count, sizeof count, form->most ? "exactly %" PRIu64 " of " : "no ", form->most);
    error_set(out, "expected %s'%s' %s; saw", count, form->wanted, window);
    if (state->matches > form->most)
        error_set(out, "%s %" PRIu64 ", such as '%s' at %s", out->text, state->matches, state->seen, time);
    else if (state->matches)
        error_set(out, "%s only %" PRIu64, out->text, state->matches);
    else if (*state->seen)
        error_set(out, "%s none, and the nearest was '%s' at %s", out->text, state->seen, time);
    else
        error_set(out, "%s no '%s' at any time", out->text, form->kind);
}

static bool is_met(const player *game, size_t index)
{
    const pattern *form = game->test->expectations.items[index].pattern;
    return game->expectations[index].matches >= form->least &&
           game->expectations[index].matches <= form->most;
}

static void report_miss(player *game, size_t index)
{
    const test_case *test = game->test;
    const case_expectation *wanted = &test->expectations.items[index];
    const expectation_state *state = &game->expectations[index];
    error_line text;
    describe_miss(wanted, state, &text);
    /* In real time the machine may be to blame. The rule engine allows for that, so it alone can fail a case.
     */
    if (wanted->pattern->is_precondition || game->settings.udp) {
        player_miss(game, "%s", text.text);
        return;
    }
    bool too_many = state->matches > wanted->pattern->most;
    play_failure failure = {.time = min_of(wanted->until, test->end), .message = text.text};
    failure.time = too_many ? state->time : failure.time;
    failure.packets[!too_many] = too_many || !state->matches ? state->packet : 0;
    failure.requirement = wanted->pattern->requirement;
    if (!wanted->pattern->has_requirement && test->tests.count)
        failure.requirement = test->tests.items[0];
    player_fail(game, &failure);
}

/* These only limit what a peer need never do. One that keeps its messages sends no SUPPLY and gives no gap,
 * and FORWARD-1 then holds it to sending them. */
static bool is_avoidable(requirement_id id)
{
    return id == REQ_FORWARD_4 || id == REQ_FORWARD_5;
}

static bool is_avoidable_precondition(const pattern *form)
{
    return form->is_precondition && form->has_requirement && is_avoidable(form->requirement);
}

/* Only for an implementation that took part, and did all else that the case asks. */
static void note_avoidance(player *game, requirement_id id)
{
    if (game->stopped || game->result->failures.count)
        return;
    if (!game->joined) {
        player_miss(game, "the implementation never joined");
        return;
    }
    player_stop(game, "it never did what %s limits, which is lawful and proves nothing", requirements[id].id);
    game->result->verdict = PLAY_UNSUPPORTED;
    game->result->situation_avoided = true;
}

/* For a case that expects nothing to happen. */
static void require_exercise(player *game)
{
    const test_case *test = game->test;
    requirement_id avoided = REQUIREMENT_COUNT;
    if (!test->tests.count && !game->joined && !test->subject.is_server)
        player_miss(game, "the implementation never joined");
    for (size_t i = 0; i < test->tests.count && !game->stopped; i++) {
        requirement_id id = test->tests.items[i];
        if (game->result->tallies[id].held)
            continue;
        if (game->settings.udp && (game->joined || test->subject.is_server)) {
            player_stop(game, "needs virtual-time, to see whether %s was exercised", requirements[id].id);
            game->result->verdict = PLAY_UNSUPPORTED;
        } else if (is_avoidable(id)) {
            avoided = id;
        } else {
            player_miss(game, "%s was not exercised", requirements[id].id);
        }
    }
    if (avoided != REQUIREMENT_COUNT)
        note_avoidance(game, avoided);
}

void player_judge_expectations(player *game)
{
    const test_case *test = game->test;
    bool expects_something = false;
    const pattern *avoided = NULL;
    for (size_t i = 0; i < test->expectations.count; i++) {
        const pattern *form = test->expectations.items[i].pattern;
        expects_something |= form->least > 0;
        if (is_avoidable_precondition(form) && !is_met(game, i))
            avoided = form;
        else if (form->is_precondition && !is_met(game, i))
            report_miss(game, i);
    }
    if (avoided) {
        note_avoidance(game, avoided->requirement);
        return;
    }
    for (size_t i = 0; i < test->expectations.count && !game->stopped; i++)
        if (!is_met(game, i))
            report_miss(game, i);
    if (!expects_something && !game->result->failures.count)
        require_exercise(game);
}

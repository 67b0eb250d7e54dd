/* Looks for a smaller case in which the implementation still has the same fault. */
#include "support/signals.h"
#include "trial/incident.h"

enum {
    FIRST_WINDOW = 100000,
    WINDOW_GROWTH = 4,
    /* Each try of a hang costs a timeout. */
    BREAKDOWN_TRIES = 16,
    TRIES = 400
};

/* A lawful peer may take this long to show what it did. */
static ghost_time margin_of(const trial *kept)
{
    return kept->test.subject.game.forward_deadline + 10000;
}

typedef struct search {
    const replayer *replay;
    fault *shown;
    trial *kept;
    bool has_kept;
    int tries_left;
} search;

static bool may_try(search *state)
{
    return state->tries_left-- > 0 && !signals_stop_requested();
}

static search begin_search(const replayer *replay, fault *shown, trial *kept)
{
    return (search){replay, shown, kept, false, shown->is_breakdown ? BREAKDOWN_TRIES : TRIES};
}

static bool try_excerpt(search *state, const excerpt *part)
{
    trial tried = {0};
    fault found;
    bool shows = may_try(state) && trial_play(state->replay, part, &(play_settings){0}, &tried, NULL) &&
                 find_fault(&tried, state->shown, &found);
    /* One in the warm-up is as true, but the first try is for the one that was recorded. */
    if (shows && state->has_kept && found.time > state->shown->time)
        shows = false;
    trial_free(shows ? state->kept : &tried);
    if (shows) {
        *state->kept = tried;
        *state->shown = found;
        state->has_kept = true;
    }
    return shows;
}

static void cut_after_fault(search *state)
{
    test_case *test = &state->kept->test;
    test->end = min_of(test->end, state->shown->time - test->elapsed + margin_of(state->kept));
    test->packets.count = list_rank(&test->packets, time, test->end);
    test->commands.count = list_rank(&test->commands, time, test->end);
    test->conditions.count = list_rank(&test->conditions, time, test->end);
}

static void leave_out_peers(search *state, excerpt *part, ghost_peer_id *absent)
{
    const recording *game = state->replay->game;
    part->absent = absent;
    list_each(peer_slot, slot, &game->peers) {
        if (!is_other(game, slot->peer))
            continue;
        absent[part->absent_count++] = slot->peer->id;
        part->absent_count -= !try_excerpt(state, part);
    }
}

bool shrink_recording(const replayer *replay, const incident *wanted, fault *shown, trial *kept,
                      error_line *error)
{
    const recording *game = replay->game;
    search state = begin_search(replay, shown, kept);
    ghost_time time = shown->time;
    ghost_time deadline = game->parameters.forward_deadline;
    /* A fault in the warm-up needs a recorded part to lead up to. */
    excerpt part = {.until = max_of(time, game->begin) + 2 * deadline, .anonymous = !wanted->keeps_data};
    for (ghost_time window = FIRST_WINDOW + deadline;; window *= WINDOW_GROWTH) {
        part.from = time - window > game->begin ? time - window : 0;
        if (try_excerpt(&state, &part))
            break;
        if (signals_stop_requested())
            return error_set(error, "interrupted");
        if (!part.from)
            return error_set(error, "the failure did not come again%s",
                             part.anonymous ? " with the application's data blanked; --keep-data keeps that"
                                            : "");
    }
    ghost_peer_id *absent = calloc(game->peers.count, sizeof *absent);
    if (!absent)
        return error_set(error, "out of memory");
    leave_out_peers(&state, &part, absent);
    part.lossless = true;
    part.lossless = try_excerpt(&state, &part);
    part.brief = wanted->thoroughly;
    if (part.brief)
        try_excerpt(&state, &part);
    free(absent);
    cut_after_fault(&state);
    return true;
}

/* One of a case's lists. */
typedef struct sequence {
    void *items;
    size_t *count, item_size;
    size_t fixed; /* how many stay at its start */
} sequence;

static bool try_without(search *state, const sequence *list, size_t first, size_t count, char *spare)
{
    char *start = (char *)list->items + first * list->item_size;
    size_t size = count * list->item_size;
    size_t rest = (*list->count - first - count) * list->item_size;
    memcpy(spare, start, size);
    memmove(start, start + size, rest);
    *list->count -= count;
    trial_play_again(state->replay, state->kept);
    if (find_fault(state->kept, state->shown, state->shown))
        return true;
    memmove(start + size, start, rest);
    memcpy(start, spare, size);
    *list->count += count;
    return false;
}

/* Takes out ever shorter runs, from the end, where least depends on them. */
static void thin_out(search *state, sequence list)
{
    char *spare = *list.count > list.fixed ? malloc(*list.count * list.item_size) : NULL;
    for (size_t run = *list.count - list.fixed; spare && run; run = run > 1 ? (run + 1) / 2 : 0) {
        for (size_t end = *list.count; end > list.fixed && may_try(state);) {
            size_t count = min_size(run, end - list.fixed);
            end -= count;
            try_without(state, &list, end, count, spare);
        }
    }
    free(spare);
}

void shrink_case(const replayer *replay, fault *shown, trial *kept)
{
    search state = begin_search(replay, shown, kept);
    test_case *test = &kept->test;
    /* The CHALLENGE and the WELCOME stay. So do the moves, which make samples the same for every
     * implementation. */
    thin_out(&state, (sequence){test->packets.items, &test->packets.count, sizeof *test->packets.items, 2});
    state = begin_search(replay, shown, kept);
    thin_out(&state,
             (sequence){test->conditions.items, &test->conditions.count, sizeof *test->conditions.items, 0});
    if (shown->is_breakdown || !test->subject.plays_ghost ||
        strcmp(requirements[shown->requirement].level, "i3p") == 0)
        thin_out(&state,
                 (sequence){test->commands.items, &test->commands.count, sizeof *test->commands.items, 0});
    cut_after_fault(&state);
}

#include "sim/game/measure.h"

#include "common/minmax.h"

#include <stdlib.h>

enum {
    EDGE_CELLS = 2,
    COMPARED_AT_ONCE = 256 /* frames */
};

/* From this frame on, the player has the other active or not. */
typedef struct {
    uint32_t frame;
    ghost_peer_id other;
    bool active;
} change;

typedef struct {
    ghost_point *positions; /* from `first_frame`; in a frame that is skipped, the player stands still */
    size_t position_count, position_capacity;
    uint32_t first_frame; /* that is still kept */
    change *changes;
    size_t change_count, change_capacity, next_change;
    wire_set active;   /* after the changes before `next_change` */
    ghost_stats stats; /* at its last advance */
    uint64_t advanced_us, sampled_bytes;
    uint64_t frames, sampled_frames;
    uint32_t warnings;
} track;

struct sim_meter {
    sim_game *game;
    sim_figures *figures;
    track *tracks;
    LIST(track *) uncompared; /* those that have frames to compare, or may get more */
    uint32_t compared_frame;
    uint32_t unmeasured_frame; /* the highest that advanced before the measured part began */
    bool failed, past_midway;
};

void sim_figures_add(sim_figures *total, const sim_figures *more)
{
    if (more->max_wait_us > total->max_wait_us)
        total->max_wait_us = more->max_wait_us;
    for (size_t offset = offsetof(sim_figures, games); offset < sizeof *total; offset += sizeof(uint64_t)) {
        uint64_t sum;
        uint64_t addend;
        memcpy(&sum, (char *)total + offset, sizeof sum);
        memcpy(&addend, (const char *)more + offset, sizeof addend);
        sum += addend;
        memcpy((char *)total + offset, &sum, sizeof sum);
    }
}

double sim_frames_per_s(const sim_figures *figures)
{
    double seconds = (double)figures->playing_samples * SIM_SAMPLE_US / 1e6;
    return figures->playing_samples ? (double)figures->sampled_frames / seconds : 0;
}

uint64_t sim_wait_quantile_us(const sim_figures *figures, double share)
{
    uint64_t total = 0;
    for (size_t bin = 0; bin < SIM_WAIT_BINS; bin++)
        total += figures->waits[bin];
    uint64_t within = 0;
    for (uint64_t bin = 0; bin < SIM_WAIT_BINS - 1 && bin * SIM_WAIT_BIN_US < figures->max_wait_us; bin++) {
        within += figures->waits[bin];
        if ((double)within >= share * (double)total)
            return bin * SIM_WAIT_BIN_US;
    }
    return figures->max_wait_us;
}

static uint64_t measured_from_us(const sim_plan *plan)
{
    return (uint64_t)((1 - plan->measured) * (double)sim_plan_nominal_us(plan));
}

static bool grow(sim_meter *meter, void *array, size_t *capacity, size_t count, size_t item_size)
{
    if (count < *capacity)
        return true;
    void *items;
    memcpy(&items, array, sizeof items);
    items = realloc(items, (2 * count + 64) * item_size);
    meter->failed |= !items;
    if (items) {
        memcpy(array, &items, sizeof items);
        *capacity = 2 * count + 64;
    }
    return items;
}

static void add_position(sim_meter *meter, track *own, uint32_t frame, ghost_point position)
{
    if (!own->position_count) {
        /* NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers */
        track **added = list_add(&meter->uncompared);
        meter->failed |= !added;
        if (added)
            *added = own;
        own->first_frame = frame;
    }
    while (own->first_frame + own->position_count <= frame &&
           grow(meter, &own->positions, &own->position_capacity, own->position_count, sizeof position)) {
        bool skipped = own->first_frame + own->position_count < frame;
        own->positions[own->position_count] = skipped ? own->positions[own->position_count - 1] : position;
        own->position_count++;
    }
}

static void take_advance(sim_meter *meter, const sim_player *player, const ghost_event *event)
{
    sim_figures *figures = meter->figures;
    track *own = &meter->tracks[player->index];
    if (meter->game->plan->frames && event->frame > meter->game->plan->frames)
        return;
    uint64_t now_us = sim_game_now(meter->game);
    const sim_move *move = sim_player_move(player, event->frame);
    uint64_t wait_us = now_us - move->submitted_us;
    ghost_stats stats;
    ghost_get_stats(player->peer, &stats);
    uint64_t hold_us = (uint64_t)(stats.hold_time - own->stats.hold_time);
    figures->play_us += own->position_count ? now_us - own->advanced_us : wait_us;
    figures->hold_us += hold_us;
    figures->proximity_us += (uint64_t)(stats.proximity_time - own->stats.proximity_time);
    figures->team_us += (uint64_t)(stats.team_time - own->stats.team_time);
    figures->frames_skipped += stats.frames_skipped - own->stats.frames_skipped;
    figures->commitments += stats.commitments - own->stats.commitments;
    figures->frames_played++;
    if (wait_us > figures->max_wait_us)
        figures->max_wait_us = wait_us;
    uint64_t wait_bin = (wait_us + SIM_WAIT_BIN_US - 1) / SIM_WAIT_BIN_US;
    if (now_us >= measured_from_us(meter->game->plan))
        figures->waits[wait_bin < SIM_WAIT_BINS ? wait_bin : SIM_WAIT_BINS - 1]++;
    else
        meter->unmeasured_frame = (uint32_t)max_of(meter->unmeasured_frame, event->frame);
    uint64_t bin = (hold_us + SIM_HOLD_BIN_US - 1) / SIM_HOLD_BIN_US;
    if (player->node <= SIM_PLOTTED_PEERS)
        figures->holds[player->node - 1][bin < SIM_HOLD_BINS ? bin : SIM_HOLD_BINS - 1]++;
    own->stats = stats;
    own->frames++;
    own->advanced_us = now_us;
    add_position(meter, own, event->frame, move->position);
}

/* In the order of frames. A drop reaches back over the frames in flight, and undoes a respawn in them. */
static void insert_change(track *own, change added)
{
    size_t index = own->change_count++;
    for (; index && own->changes[index - 1].frame > added.frame; index--) {
        own->changes[index] = own->changes[index - 1];
        own->changes[index].active &= own->changes[index].other != added.other;
    }
    own->changes[index] = added;
}

static void take_change(sim_meter *meter, const sim_player *player, const ghost_event *event)
{
    track *own = &meter->tracks[player->index];
    if (meter->game->plan->frames && event->frame > meter->game->plan->frames)
        return;
    if (event->kind == GHOST_EVENT_RESPAWN)
        meter->figures->respawns++;
    else
        meter->figures->drops[event->reason]++;
    if (grow(meter, &own->changes, &own->change_capacity, own->change_count, sizeof(change)))
        insert_change(own, (change){event->frame, event->peer, event->kind == GHOST_EVENT_RESPAWN});
}

static void take_warning(sim_meter *meter, const sim_player *player, uint32_t warning)
{
    track *own = &meter->tracks[player->index];
    for (size_t bit = 0; bit < SIM_WARNINGS; bit++)
        meter->figures->warnings[bit] += (warning & ~own->warnings) >> bit & 1;
    own->warnings |= warning;
}

static void take_event(void *context, const sim_player *player, const ghost_event *event)
{
    sim_meter *meter = context;
    if (event->kind == GHOST_EVENT_GHOST_MOVE)
        return;
    if (event->kind == GHOST_EVENT_ADVANCED)
        take_advance(meter, player, event);
    if (event->kind == GHOST_EVENT_DROP || event->kind == GHOST_EVENT_RESPAWN)
        take_change(meter, player, event);
    if (event->kind == GHOST_EVENT_WARNING)
        take_warning(meter, player, event->detail);
    meter->figures->denials += event->kind == GHOST_EVENT_DENIED;
    meter->figures->joins += event->kind == GHOST_EVENT_JOINED;
    meter->figures->bans += event->kind == GHOST_EVENT_BAN;
    meter->figures->bonds += event->kind == GHOST_EVENT_BOND;
    meter->figures->messages_delivered += event->kind == GHOST_EVENT_MESSAGE;
    meter->figures->gaps += event->kind == GHOST_EVENT_GAP;
}

sim_meter *sim_meter_create(sim_game *game, sim_figures *figures)
{
    sim_meter *meter = calloc(1, sizeof *meter);
    track *tracks = calloc(sim_plan_max_players(game->plan), sizeof *tracks);
    if (!meter || !tracks) {
        free(meter);
        free(tracks);
        return NULL;
    }
    *meter = (sim_meter){.game = game, .figures = figures, .tracks = tracks};
    sim_game_observe(game, &(sim_observer){.context = meter, .event = take_event});
    return meter;
}

/* Whether the cells up to two away lie wholly in the world: a peer's traffic also depends on its members'
 * members, and on those who have just left its neighbourhood. In a world too small for that, all count. */
static bool is_away_from_edges(const sim_player *player)
{
    const sim_plan *plan = player->game->plan;
    int64_t whole_cells =
        plan->game.cell_size ? (int64_t)(plan->world * plan->game.radius / plan->game.cell_size) : 0;
    if (whole_cells <= 2 * EDGE_CELLS)
        return true;
    ghost_point cell = sim_bot_cell(player);
    return cell.x >= EDGE_CELLS && cell.y >= EDGE_CELLS && cell.x < whole_cells - EDGE_CELLS &&
           cell.y < whole_cells - EDGE_CELLS;
}

static uint32_t frames_apart(const sim_game *game)
{
    uint32_t lowest = UINT32_MAX;
    uint32_t highest = 0;
    for (size_t i = 0; i < game->player_count; i++) {
        uint32_t frame = game->players[i].peer ? ghost_frame(game->players[i].peer) : 0;
        lowest = frame && frame < lowest ? frame : lowest;
        highest = (uint32_t)max_of(frame, highest);
    }
    return highest ? highest - lowest : 0;
}

static void sample_frames(sim_meter *meter, const sim_player *player, track *own)
{
    const sim_plan *plan = meter->game->plan;
    bool plays =
        player->peer && !player->leaving && (!plan->frames || ghost_frame(player->peer) <= plan->frames);
    if (plays && own->sampled_frames && sim_game_now(meter->game) > measured_from_us(plan)) {
        meter->figures->playing_samples++;
        meter->figures->sampled_frames += own->frames - own->sampled_frames;
    }
    own->sampled_frames = own->frames;
}

static void sample_players(sim_meter *meter)
{
    const sim_game *game = meter->game;
    sim_figures *figures = meter->figures;
    if (!meter->past_midway && sim_game_now(game) >= sim_plan_nominal_us(game->plan) / 2) {
        meter->past_midway = true;
        figures->frames_apart_midway += frames_apart(game);
    }
    for (unsigned node = 1; node <= game->plan->scenario.peers; node++) {
        const sim_player *player = game->hosts[node].player;
        if (!player)
            continue;
        track *own = &meter->tracks[player->index];
        uint64_t bytes = sim_network_traffic(game->network, player->node).bytes_sent;
        if (player->running && own->sampled_bytes && sim_game_now(game) > measured_from_us(game->plan) &&
            is_away_from_edges(player)) {
            ghost_peer_id members[GHOST_MAX_MEMBERS];
            figures->samples++;
            figures->sampled_bytes += bytes - own->sampled_bytes;
            figures->sampled_memory += player->memory;
            figures->sampled_members += ghost_i3p_members(sim_player_network(player), members);
        }
        own->sampled_bytes = bytes;
        sample_frames(meter, player, own);
    }
}

static bool is_cut(const sim_scenario *scenario, unsigned from, unsigned to)
{
    bool cut = false;
    for (size_t i = 0; i < scenario->rule_count; i++) {
        const sim_rule *rule = &scenario->rules[i];
        bool covers = (sim_set_has(&rule->from, from) && sim_set_has(&rule->to, to)) ||
                      (rule->both_ways && sim_set_has(&rule->from, to) && sim_set_has(&rule->to, from));
        if (covers && (rule->aspects & SIM_SETS(SIM_DOWN)))
            cut = rule->conditions.down && (cut || (!rule->start_us && rule->end_us == SIM_NEVER));
    }
    return cut;
}

/* NULL if the scenario has no groups, and the pair is not cut off. */
static sim_closeness *class_of(sim_figures *figures, const sim_scenario *scenario, unsigned a, unsigned b)
{
    if (is_cut(scenario, a, b) && is_cut(scenario, b, a))
        return &figures->cut_pair;
    for (size_t i = 0; i < scenario->group_count; i++)
        if (sim_set_has(&scenario->groups[i].members, a) && sim_set_has(&scenario->groups[i].members, b))
            return &figures->in_group;
    return scenario->group_count ? &figures->cross_group : NULL;
}

static void count_close(sim_meter *meter, size_t first, size_t second, bool together)
{
    sim_figures *figures = meter->figures;
    unsigned a = meter->game->players[first].node;
    unsigned b = meter->game->players[second].node;
    bool plotted = a <= SIM_PLOTTED_PEERS && b <= SIM_PLOTTED_PEERS;
    sim_closeness *counts[] = {&figures->all, class_of(figures, &meter->game->plan->scenario, a, b),
                               plotted ? &figures->pairs[a - 1][b - 1] : NULL,
                               plotted ? &figures->pairs[b - 1][a - 1] : NULL};
    for (size_t i = 0; i < sizeof counts / sizeof(sim_closeness *); i++) {
        if (counts[i]) {
            counts[i]->close++;
            counts[i]->together += together;
        }
    }
}

static const ghost_point *position_at(const track *own, uint32_t frame)
{
    bool known = frame >= own->first_frame && frame - own->first_frame < own->position_count;
    return known ? &own->positions[frame - own->first_frame] : NULL;
}

static bool are_close(const sim_meter *meter, const ghost_point *a, const ghost_point *b)
{
    return a && b && sim_are_close(meter->game->plan, *a, *b);
}

static void compare_pair(sim_meter *meter, const track *a, const track *b, uint32_t frame)
{
    if (!are_close(meter, position_at(a, frame), position_at(b, frame)))
        return;
    const sim_player *first = &meter->game->players[a - meter->tracks];
    const sim_player *second = &meter->game->players[b - meter->tracks];
    bool together = ghost_wire_set_has(&a->active, second->id) && ghost_wire_set_has(&b->active, first->id);
    count_close(meter, first->index, second->index, together);
    if (!are_close(meter, position_at(a, frame - 1), position_at(b, frame - 1))) {
        meter->figures->encounters++;
        meter->figures->missed_encounters += !together;
    }
}

static void apply_changes(track *own, uint32_t frame)
{
    /* A set is bounded, so those who go make room first. */
    size_t end = own->next_change;
    while (end < own->change_count && own->changes[end].frame <= frame)
        end++;
    for (size_t i = own->next_change; i < end; i++)
        if (!own->changes[i].active)
            ghost_wire_set_remove(&own->active, own->changes[i].other);
    for (; own->next_change < end; own->next_change++) {
        const change *next = &own->changes[own->next_change];
        if (next->active)
            ghost_wire_set_add(&own->active, next->other);
        else
            ghost_wire_set_remove(&own->active, next->other);
    }
}

/* A game that ends by the clock, and runs well below its frame rate, may never reach the frame that is due.
 */
static uint32_t first_measured_frame(const sim_meter *meter)
{
    const sim_plan *plan = meter->game->plan;
    uint32_t due = (uint32_t)(measured_from_us(plan) / plan->game.frame_period);
    bool lags = !plan->frames && meter->unmeasured_frame + GHOST_MAX_DEPTH < due;
    return (lags ? meter->unmeasured_frame : due) + 1;
}

/* Only the players of the frame are compared in it. They are moved to the front of the list. */
static void compare_frame(sim_meter *meter, uint32_t frame)
{
    track **tracks = meter->uncompared.items;
    size_t count = 0;
    for (size_t i = 0; i < meter->uncompared.count; i++) {
        track *own = tracks[i];
        apply_changes(own, frame);
        if (position_at(own, frame)) {
            tracks[i] = tracks[count];
            tracks[count++] = own;
        }
    }
    for (size_t a = 0; frame >= first_measured_frame(meter) && a < count; a++)
        for (size_t b = a + 1; b < count; b++)
            compare_pair(meter, tracks[a], tracks[b], frame);
}

static uint32_t last_frame_of(const track *own)
{
    return own->first_frame + (uint32_t)own->position_count - 1;
}

static void free_track(track *own)
{
    free(own->positions);
    free(own->changes);
    *own = (track){0};
}

/* The position in `frame` stays, since it tells whether an encounter begins in the next. */
static void forget_before(track *own, uint32_t frame)
{
    size_t gone = (size_t)max_of(min_of(frame, last_frame_of(own)) - own->first_frame, 0);
    own->first_frame += (uint32_t)gone;
    own->position_count -= gone;
    memmove(own->positions, own->positions + gone, own->position_count * sizeof *own->positions);
    own->change_count -= own->next_change;
    if (own->next_change)
        memmove(own->changes, own->changes + own->next_change, own->change_count * sizeof *own->changes);
    own->next_change = 0;
}

/* Frames are compared and forgotten as the game goes on, so that a long one takes no more memory. */
static void compare_up_to(sim_meter *meter, uint32_t last)
{
    if (meter->failed)
        return;
    while (meter->compared_frame < last)
        compare_frame(meter, ++meter->compared_frame);
    size_t kept = 0;
    list_each(track *, each, &meter->uncompared) {
        if (!meter->game->players[*each - meter->tracks].running && last_frame_of(*each) <= last) {
            free_track(*each);
        } else {
            forget_before(*each, last);
            meter->uncompared.items[kept++] = *each;
        }
    }
    meter->uncompared.count = kept;
}

void sim_meter_sample(sim_meter *meter)
{
    sample_players(meter);
    uint32_t past = sim_game_past_frame(meter->game);
    if (past >= meter->compared_frame + COMPARED_AT_ONCE)
        compare_up_to(meter, past);
}

bool sim_meter_finish(sim_meter *meter)
{
    const sim_game *game = meter->game;
    uint32_t last = meter->compared_frame;
    list_each(track *, each, &meter->uncompared)
        last = (uint32_t)max_of(last, last_frame_of(*each));
    compare_up_to(meter, last);
    meter->figures->games++;
    meter->figures->game_us += sim_game_now(game);
    for (unsigned node = 0; node <= game->plan->scenario.peers; node++) {
        meter->figures->datagrams += sim_network_traffic(game->network, node).datagrams_sent;
        meter->figures->bytes += sim_network_traffic(game->network, node).bytes_sent;
    }
    for (size_t i = 0; i < game->player_count; i++)
        free_track(&meter->tracks[i]);
    free(meter->uncompared.items);
    bool measured = !meter->failed;
    free(meter->tracks);
    free(meter);
    return measured;
}

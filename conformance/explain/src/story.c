/* Gathers one peer's story. Its survey finds the cause of each drop. */
#include "explain/story.h"

#include "cause/inquiry.h"

#include <string.h>

enum {
    MOST_ENTRIES = 10000,
    MOST_OF_A_KIND = 200,
    DROPS_COUNT_FOR = 60 * SECOND,
    MOST_HOLD_OFFS = 32
};

typedef struct gathering {
    peer_story story; /* first, so that each is the other's address */
    int64_t from_us, to_us;
    bool out_of_memory, is_named;
    bool is_from_neighbour;                       /* the datagram at hand has the peer in its row */
    uint64_t violations_of[REQUIREMENT_COUNT][2]; /* by others, and by the peer */
} gathering;

static bool is_in_span(const gathering *self)
{
    int64_t now = self->story.survey->now.capture_us;
    return (!self->from_us || now >= self->from_us) && (!self->to_us || now <= self->to_us);
}

static story_entry *add_entry(gathering *self)
{
    if (self->story.entries.count == MOST_ENTRIES) {
        self->story.left_out++;
        return NULL;
    }
    story_entry *entry = list_add(&self->story.entries);
    self->out_of_memory |= !entry;
    if (entry)
        entry->when = self->story.survey->now;
    return entry;
}

/* Those of the peer, and those of others in how they treat it. */
void story_add_violation(void *context, const judge_violation *violation)
{
    gathering *self = context;
    bool is_own = violation->peer == self->story.peer;
    survey_add_violation(self->story.survey, violation);
    if ((!is_own && !names_peer(violation->message, self->story.peer)) || !is_in_span(self))
        return;
    /* One fault can be proved in every frame, and must not crowd out the story. */
    if (++self->violations_of[violation->requirement][is_own] > MOST_OF_A_KIND) {
        self->story.left_out++;
        return;
    }
    story_entry *entry = add_entry(self);
    if (entry) {
        entry->is_violation = true;
        entry->violation = *violation;
    }
}

static void end_absence(peer_story *story, const judge_event *respawn)
{
    for (size_t i = story->entries.count; i-- > 0;) {
        story_entry *drop = &story->entries.items[i];
        if (!story_is_drop(story, drop) || drop->event.game != respawn->game ||
            drop->event.peer != respawn->peer || drop->event.game_time > respawn->game_time)
            continue;
        if (drop->respawn_packet)
            break;
        drop->respawn_packet = respawn->packet;
        drop->respawned_after = respawn->game_time - drop->event.game_time;
    }
}

void story_add_event(void *context, const judge_event *event)
{
    gathering *self = context;
    survey_add_event(self->story.survey, event);
    bool is_routine = event->kind == JUDGE_RELAYING || event->kind == JUDGE_SKIP;
    if ((event->peer != self->story.peer && event->subject != self->story.peer) || is_routine)
        return;
    self->is_named = true;
    if (event->kind == JUDGE_RESPAWN && event->subject == self->story.peer)
        end_absence(&self->story, event);
    story_entry *entry = is_in_span(self) ? add_entry(self) : NULL;
    if (entry) {
        entry->event = *event;
        entry->when.game_us = event->game_time;
    }
}

static story_standing *obtain_standing(gathering *self, const recent_game *game, ghost_peer_id by)
{
    peer_story *story = &self->story;
    int64_t key = (int64_t)game->index << 16 | by;
    size_t rank = list_rank(&story->standings, key, key);
    if (rank && story->standings.items[rank - 1].key == key)
        return &story->standings.items[rank - 1];
    if (story->standings.count == RECENT_MOST_LINKS)
        return NULL;
    story_standing *last = list_add(&story->standings);
    self->out_of_memory |= !last;
    if (!last)
        return NULL;
    story_standing *added = &story->standings.items[rank];
    memmove(added + 1, added, (size_t)(last - added) * sizeof *added);
    *added = (story_standing){.key = key, .game = game, .by = by};
    return added;
}

static standing_kind standing_in(const wire_ghost_message *ghost, ghost_peer_id peer)
{
    if (ghost_wire_set_has(&ghost->banned, peer))
        return STANDING_BANNED;
    if (ghost_wire_set_has(&ghost->booted, peer))
        return STANDING_BOOTED;
    return ghost_wire_set_has(&ghost->active, peer) ? STANDING_ACTIVE : STANDING_GHOST;
}

static void on_message(void *context, const recent_game *game, ghost_peer_id origin,
                       const recent_message *message, const wire_ghost_message *ghost)
{
    gathering *self = context;
    if (origin == self->story.peer || !is_in_span(self))
        return;
    const wire_grounds *grounds = ghost_wire_grounds_for(ghost, self->story.peer);
    story_standing *standing =
        self->is_from_neighbour || grounds ? obtain_standing(self, game, origin) : NULL;
    if (standing && message->number > standing->message_number) {
        standing->message_number = (uint32_t)message->number;
        standing->kind = standing_in(ghost, self->story.peer);
    }
    if (standing && grounds && message->number > standing->grounds_number) {
        standing->grounds_number = (uint32_t)message->number;
        standing->grounds = *grounds;
    }
}

void story_add_datagram(void *context, const trace_datagram *datagram)
{
    gathering *self = context;
    self->is_from_neighbour = datagram->row && ghost_wire_row_column(datagram->row, self->story.peer) >= 0;
    self->is_named |= self->is_from_neighbour;
    survey_add_datagram(self->story.survey, datagram);
}

bool story_end_packet(peer_story *story, uint64_t packet, int64_t time_ns, error_line *error)
{
    if (((gathering *)story)->out_of_memory)
        return error_set(error, "out of memory");
    return survey_end_packet(story->survey, packet, time_ns, error);
}

/* spec/pipeline.md, "Rejoining in range". Drops before the capture began would make it longer. */
static ghost_time hold_off_after(const peer_story *story, const story_entry *drop)
{
    const recent_game *game = recent_find_game(story->survey->recent, drop->event.game);
    if (!game || drop->event.reason == GHOST_REASON_REFUSAL || drop->event.reason == GHOST_REASON_BAN ||
        drop->event.reason == GHOST_REASON_LEAVE)
        return 0;
    for (size_t i = (size_t)(drop - story->entries.items); i-- > 0;) {
        const story_entry *before = &story->entries.items[i];
        if (story_is_drop(story, before) && before->hold_off && before->event.game == drop->event.game &&
            before->event.peer == drop->event.peer &&
            drop->event.game_time - before->event.game_time <= DROPS_COUNT_FOR)
            return min_of(2 * before->hold_off, MOST_HOLD_OFFS * (ghost_time)game->parameters.rejoin_after);
    }
    return game->parameters.rejoin_after;
}

static void take_diagnosis(const peer_story *story, story_entry *entry)
{
    const judge_event *drop = &entry->event;
    const symptom *nearest = NULL;
    list_each(const symptom, seen, &story->survey->symptoms)
        if (seen->kind == SYMPTOM_DROP && seen->game == drop->game && seen->peer == drop->peer &&
            seen->subject == drop->subject && seen->frame == drop->frame && seen->reason == drop->reason &&
            (!nearest || seen->at.packet <= drop->packet))
            nearest = seen;
    entry->hold_off = hold_off_after(story, entry);
    entry->grounds = nearest ? nearest->grounds : (wire_grounds){0};
    entry->diagnosis =
        nearest ? nearest->diagnosis : (diagnosis){.text = "The capture shows too little of this drop."};
}

bool story_end(peer_story *story, error_line *error)
{
    if (!survey_end(story->survey, error))
        return false;
    list_each(story_entry, entry, &story->entries)
        if (story_is_drop(story, entry))
            take_diagnosis(story, entry);
    return true;
}

bool story_has_peer(const peer_story *story)
{
    const recent_game *game = story->survey->recent->games;
    while (game && !recent_find_peer(game, story->peer))
        game = game->next;
    return game || ((const gathering *)story)->is_named || story->entries.count;
}

const char *standing_name(standing_kind kind)
{
    static const char *const names[] = {[STANDING_ACTIVE] = "active",
                                        [STANDING_GHOST] = "ghost",
                                        [STANDING_BOOTED] = "booted",
                                        [STANDING_BANNED] = "banned"};
    return names[kind];
}

peer_story *story_create(const survey_settings *settings)
{
    gathering *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    self->story.peer = settings->peer;
    self->from_us = settings->from_us;
    self->to_us = settings->to_us;
    self->story.survey = survey_create(&(survey_settings){settings->peer, settings->from_us, settings->to_us,
                                                          .listener = {self, on_message}});
    if (self->story.survey)
        return &self->story;
    free(self);
    return NULL;
}

void story_destroy(peer_story *story)
{
    gathering *self = (gathering *)story;
    if (!self)
        return;
    survey_destroy(story->survey);
    free(story->entries.items);
    free(story->standings.items);
    free(self);
}

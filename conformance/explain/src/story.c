/* Gathers one peer's story, and has each drop diagnosed once the seconds after it have been seen. */
#include "cause/cause.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum {
    /* Messages that an outage has held up still have this long to show what their origin was doing. */
    HINDSIGHT = 7000000,
    PACKETS_BETWEEN_DIAGNOSES = 16,
    MOST_ENTRIES = 10000,
    MOST_OF_A_KIND = 200,
    MOST_MIB = 256
};

typedef struct seen_drop {
    const kept_game *game;
    ghost_peer_id dropper;
    wire_grounds grounds;
} seen_drop;

typedef struct gathering {
    peer_story story; /* first, so that each is the other's address */
    kept_trace *kept;
    bool out_of_memory;
    bool is_from_neighbour;                       /* the datagram at hand has the peer in its row */
    LIST(seen_drop) drops;                        /* in the packet at hand, whose events come after them */
    size_t undiagnosed;                           /* no drop before this entry waits for its cause */
    uint64_t violations_of[REQUIREMENT_COUNT][2]; /* by others, and by the peer */
} gathering;

static story_entry *add_entry(gathering *self)
{
    if (self->story.entries.count == MOST_ENTRIES) {
        self->story.left_out++;
        return NULL;
    }
    story_entry *entry = list_add(&self->story.entries);
    self->out_of_memory |= !entry;
    return entry;
}

static bool names_peer(const char *text, ghost_peer_id peer)
{
    char name[16];
    size_t length = (size_t)snprintf(name, sizeof name, "peer %u", peer);
    for (const char *at = strstr(text, name); at; at = strstr(at + 1, name))
        if (!isdigit((unsigned char)at[length]))
            return true;
    return false;
}

/* Those of the peer, and those of others in how they treat it. */
void story_add_violation(void *context, const judge_violation *violation)
{
    gathering *self = context;
    bool is_own = violation->peer == self->story.peer;
    if (!is_own && !names_peer(violation->message, self->story.peer))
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

void story_add_event(void *context, const judge_event *event)
{
    gathering *self = context;
    bool is_routine = event->kind == JUDGE_RELAYING || event->kind == JUDGE_SKIP;
    if ((event->peer != self->story.peer && event->subject != self->story.peer) || is_routine)
        return;
    story_entry *entry = add_entry(self);
    if (entry)
        entry->event = *event;
}

static story_standing *obtain_standing(gathering *self, const kept_game *game, ghost_peer_id by)
{
    peer_story *story = &self->story;
    int64_t key = (int64_t)game->index << 16 | by;
    size_t rank = list_rank(&story->standings, key, key);
    if (rank && story->standings.items[rank - 1].key == key)
        return &story->standings.items[rank - 1];
    if (story->standings.count == KEPT_RECENT_LINKS)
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

static void on_ghost_message(void *context, kept_message *message, wire_bytes payload,
                             const wire_ghost_message *ghost)
{
    (void)payload;
    gathering *self = context;
    if (!message->play || message->origin == self->story.peer)
        return;
    const kept_game *game = message->first_in->game;
    const wire_grounds *grounds = ghost_wire_grounds_for(ghost, self->story.peer);
    story_standing *standing =
        self->is_from_neighbour || grounds ? obtain_standing(self, game, message->origin) : NULL;
    if (standing && message->number > standing->message_number) {
        standing->message_number = message->number;
        standing->kind = standing_in(ghost, self->story.peer);
    }
    if (standing && grounds && message->number > standing->grounds_number) {
        standing->grounds_number = message->number;
        standing->grounds = *grounds;
    }
    if (!grounds || grounds->type != WIRE_DROP)
        return;
    seen_drop *drop = list_add(&self->drops);
    self->out_of_memory |= !drop;
    if (drop)
        *drop = (seen_drop){game, message->origin, *grounds};
}

void story_add_datagram(void *context, const trace_datagram *datagram)
{
    gathering *self = context;
    if (!datagram->row)
        return;
    self->is_from_neighbour = ghost_wire_row_column(datagram->row, self->story.peer) >= 0;
    kept_add(self->kept, datagram);
}

static void attach_grounds(gathering *self, const seen_drop *drop)
{
    for (size_t i = self->undiagnosed; i < self->story.entries.count; i++) {
        story_entry *entry = &self->story.entries.items[i];
        const judge_event *event = &entry->event;
        if (story_is_drop(&self->story, entry) && !entry->game && event->game == drop->game->id &&
            event->peer == drop->dropper && event->frame == drop->grounds.frame) {
            entry->game = drop->game;
            entry->grounds = drop->grounds;
        }
    }
}

static bool awaits_hindsight(const gathering *self, const story_entry *entry)
{
    const kept_game *game = entry->game ? entry->game : kept_first_game(self->kept);
    while (game && game->id != entry->event.game)
        game = game->next;
    return game && wire_signed(game->recent->of_game.newest - (uint32_t)entry->event.game_time) <= HINDSIGHT;
}

static void diagnose_drops(gathering *self, bool is_over)
{
    bool is_waiting = false;
    for (size_t i = self->undiagnosed; i < self->story.entries.count; i++) {
        story_entry *entry = &self->story.entries.items[i];
        if (story_is_drop(&self->story, entry) && !entry->is_diagnosed) {
            if (!is_over && awaits_hindsight(self, entry))
                is_waiting = true;
            else
                cause_diagnose(&self->story, entry);
        }
        if (!is_waiting)
            self->undiagnosed = i + 1;
    }
}

bool story_end_packet(peer_story *story, uint64_t packet, error_line *error)
{
    gathering *self = (gathering *)story;
    if (self->out_of_memory || kept_failure(self->kept))
        return error_set(error, "%s", self->out_of_memory ? "out of memory" : kept_failure(self->kept));
    list_each(seen_drop, drop, &self->drops)
        attach_grounds(self, drop);
    self->drops.count = 0;
    if (packet % PACKETS_BETWEEN_DIAGNOSES == 0)
        diagnose_drops(self, false);
    return true;
}

void story_end(peer_story *story)
{
    diagnose_drops((gathering *)story, true);
}

bool story_has_peer(const peer_story *story)
{
    const kept_game *game = kept_first_game(((const gathering *)story)->kept);
    while (game && !game->recent->of_peer.is_known && !kept_find_peer(game, story->peer))
        game = game->next;
    return game || story->entries.count;
}

const judge_event *story_respawn_after(const peer_story *story, const story_entry *drop)
{
    const judge_event *dropped = &drop->event;
    for (const story_entry *entry = drop + 1; entry < story->entries.items + story->entries.count; entry++) {
        const judge_event *event = &entry->event;
        if (!entry->is_violation && event->kind == JUDGE_RESPAWN && event->game == dropped->game &&
            event->peer == dropped->peer && event->subject == dropped->subject &&
            event->game_time >= dropped->game_time)
            return event;
    }
    return NULL;
}

const char *standing_name(standing_kind kind)
{
    static const char *const names[] = {[STANDING_ACTIVE] = "active",
                                        [STANDING_GHOST] = "ghost",
                                        [STANDING_BOOTED] = "booted",
                                        [STANDING_BANNED] = "banned"};
    return names[kind];
}

peer_story *story_create(ghost_peer_id peer)
{
    gathering *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    self->story.peer = peer;
    self->kept = kept_create(&(kept_settings){
        .listener = {self, .on_ghost_message = on_ghost_message}, .most_mib = MOST_MIB, .recent_peer = peer});
    if (self->kept)
        return &self->story;
    free(self);
    return NULL;
}

void story_destroy(peer_story *story)
{
    gathering *self = (gathering *)story;
    if (!self)
        return;
    kept_destroy(self->kept);
    free(story->entries.items);
    free(story->standings.items);
    free(self->drops.items);
    free(self);
}

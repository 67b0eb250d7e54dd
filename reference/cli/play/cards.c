/* Who the players are. A card is: version, team, tags (16 bits), name. */
#include "play/arena.h"

#include <string.h>

enum {
    CARD_VERSION = 1,
    CARD_HEADER_SIZE = 4,
    CARD_PERIOD = 2000000 /* a late joiner gets no earlier message, so the card is repeated */
};

bool arena_name_is_valid(const char *name, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (name[i] <= ' ' || name[i] > '~')
            return false;
    return length >= 1 && length <= ARENA_NAME_LENGTH;
}

arena_card *arena_card_of(arena *game, ghost_peer_id id)
{
    arena_card *spare = game->others;
    for (arena_card *card = game->others; card < game->others + GHOST_MAX_MEMBERS; card++) {
        if (card->id == id)
            return card;
        if (!card->id || (card->is_gone && spare->id))
            spare = card;
    }
    *spare = (arena_card){.id = id};
    snprintf(spare->name, sizeof spare->name, "p%d", id);
    return spare;
}

void arena_take_card(arena *game, ghost_peer_id from, const uint8_t *data, size_t size)
{
    if (size < CARD_HEADER_SIZE || data[0] != CARD_VERSION ||
        !arena_name_is_valid((const char *)data + CARD_HEADER_SIZE, size - CARD_HEADER_SIZE))
        return;
    arena_card *card = arena_card_of(game, from);
    game->offers_are_stale |= card->team != data[1];
    card->team = data[1];
    card->tags = (uint16_t)(data[2] << 8 | data[3]);
    memset(card->name, 0, sizeof card->name);
    memcpy(card->name, data + CARD_HEADER_SIZE, size - CARD_HEADER_SIZE);
}

void arena_set_team(arena *game, uint8_t team)
{
    game->own.team = team;
    game->offers_are_stale = true;
    game->next_card = 0;
}

static void offer_bonds(arena *game, ghost_time now)
{
    ghost_peer_id ids[GHOST_MAX_MEMBERS];
    size_t count = 0;
    for (const arena_card *card = game->others; card < game->others + GHOST_MAX_MEMBERS; card++)
        if (card->id && card->team && card->team == game->own.team)
            ids[count++] = card->id;
    /* Nobody can quit a team while a teammate is near (TEAM-4), so that is tried again. */
    game->offers_are_stale = ghost_set_team(game->peer, now, ids, count) == GHOST_ERROR_TEAMMATE_NEAR;
}

void arena_publish(arena *game, ghost_time now)
{
    if (game->offers_are_stale)
        offer_bonds(game, now);
    if (now < game->next_card)
        return;
    const arena_card *own = &game->own;
    uint8_t data[CARD_HEADER_SIZE + ARENA_NAME_LENGTH] = {CARD_VERSION, own->team, (uint8_t)(own->tags >> 8),
                                                          (uint8_t)own->tags};
    memcpy(data + CARD_HEADER_SIZE, own->name, ARENA_NAME_LENGTH);
    ghost_broadcast(game->peer, now, data, CARD_HEADER_SIZE + strlen(own->name));
    game->next_card = now + CARD_PERIOD;
}

static const char *standing_of(const ghost_player *player)
{
    if (player->banned)
        return "banned";
    if (!player->active)
        return "ghost";
    if (player->teammate)
        return "team";
    return player->plays_with_us ? "active" : "one-way";
}

size_t arena_members(arena *game, ghost_time now, arena_member members[GHOST_MAX_MEMBERS])
{
    static const char *const profiles[] = {[GHOST_PROFILE_YOUNG] = "young",
                                           [GHOST_PROFILE_FAST] = "fast",
                                           [GHOST_PROFILE_SLOW] = "slow",
                                           [GHOST_PROFILE_STALE] = "stale"};
    ghost_peer_id ids[GHOST_MAX_MEMBERS];
    size_t count = ghost_i3p_members(ghost_network(game->peer), ids);
    for (size_t i = 0; i < count; i++) {
        arena_member *member = &members[i];
        *member = (arena_member){.card = arena_card_of(game, ids[i])};
        ghost_get_player(game->peer, now, ids[i], &member->player);
        ghost_i3p_link_stats(ghost_network(game->peer), ids[i], &member->link);
        member->standing = standing_of(&member->player);
        member->profile = profiles[member->player.profile];
    }
    return count;
}

/* Nonces, cookies, and the ids that a tested server gives out. */
#include "play/player.h"
#include "support/address.h"

enum {
    /* A handshake's length takes one byte, unless a REFRESH knows very many. */
    NONCE_OFFSET = WIRE_HEADER_SIZE + 2,
    UNUSED_IDS = 60000
};

client *player_client(const player *game, const uint8_t nonce[WIRE_NONCE_SIZE])
{
    for (size_t i = 0; i < game->clients.count; i++)
        if (memcmp(game->clients.items[i].nonce, nonce, WIRE_NONCE_SIZE) == 0)
            return &game->clients.items[i];
    return NULL;
}

ghost_peer_id player_real_id(const player *game, ghost_peer_id recorded)
{
    if (recorded == WIRE_SERVER || recorded == WIRE_NOBODY)
        return recorded;
    for (size_t i = 0; i < game->clients.count; i++)
        if (game->clients.items[i].recorded_id == recorded && game->clients.items[i].id)
            return game->clients.items[i].id;
    /* One that has no id must not speak under another's by chance. */
    ghost_peer_id unused = (ghost_peer_id)(UNUSED_IDS + recorded % 1000);
    return player_recorded_id(game, recorded) == recorded ? recorded : unused;
}

ghost_peer_id player_recorded_id(const player *game, ghost_peer_id id)
{
    for (size_t i = 0; i < game->clients.count; i++)
        if (game->clients.items[i].id == id && id)
            return game->clients.items[i].recorded_id;
    return id;
}

void player_note_cookie(player *game, const ghost_address *address, const wire_handshake *challenge)
{
    given_cookie *given = player_allocated(game, list_add(&game->cookies));
    if (!given)
        return;
    given->address = *address;
    memcpy(given->nonce, challenge->nonce, WIRE_NONCE_SIZE);
    memcpy(given->cookie, challenge->cookie, WIRE_COOKIE_SIZE);
}

void player_learn_handshake(player *game, const ghost_address *to, const wire_datagram *datagram)
{
    const wire_handshake *handshake = &datagram->handshake;
    if (!game->test->subject.is_server) {
        if (datagram->kind != WIRE_JOIN || game->has_nonce)
            return;
        memcpy(game->nonce, handshake->nonce, WIRE_NONCE_SIZE);
        game->has_nonce = true;
        if (handshake->key)
            sealer_learn_subject(&game->seal, handshake->key);
        return;
    }
    client *known = player_client(game, handshake->nonce);
    ghost_address recorded = player_recorded_address(game, to);
    if (datagram->kind == WIRE_CHALLENGE)
        player_note_cookie(game, &recorded, handshake);
    if (datagram->kind == WIRE_WELCOME && known && !known->id)
        known->id = datagram->header.recipient;
}

static bool is_to_be_bound(const case_packet *packet, const uint8_t *cookie)
{
    static const uint8_t none[WIRE_COOKIE_SIZE];
    return packet->binding.cookie != CASE_COOKIE_KEEP && memcmp(cookie, none, sizeof none) != 0;
}

static const given_cookie *cookie_for(const player *game, const case_packet *packet, const uint8_t *nonce)
{
    case_cookie wanted = packet->binding.cookie;
    for (size_t i = game->cookies.count; i--;) {
        const given_cookie *given = &game->cookies.items[i];
        if (address_equal(&given->address, &packet->source) == (wanted != CASE_COOKIE_MOVED) &&
            (memcmp(given->nonce, nonce, WIRE_NONCE_SIZE) == 0) == (wanted != CASE_COOKIE_OTHER))
            return given;
    }
    return NULL;
}

bool player_awaits_answer(const player *game, const opened_packet *next)
{
    if (!game->test->subject.is_server)
        return !game->has_nonce;
    uint8_t kind = next && next->status == WIRE_OK ? next->datagram.kind : 0;
    if (kind != WIRE_JOIN && kind != WIRE_REFRESH)
        return false;
    const wire_handshake *request = &next->datagram.handshake;
    const client *asker = player_client(game, request->nonce);
    return (is_to_be_bound(next->packet, request->cookie) &&
            !cookie_for(game, next->packet, request->nonce)) ||
           (kind == WIRE_REFRESH && asker && !asker->id);
}

void player_bind_nonce_and_cookie(player *game, const case_packet *packet, uint8_t *bytes, size_t size)
{
    if (size <= NONCE_OFFSET + WIRE_NONCE_SIZE)
        return;
    uint8_t type = bytes[WIRE_HEADER_SIZE];
    uint8_t *nonce = bytes + NONCE_OFFSET + (bytes[NONCE_OFFSET - 1] >> 7);
    uint8_t *cookie = nonce + WIRE_NONCE_SIZE;
    if (type >= WIRE_CHALLENGE && type <= WIRE_DENY && !packet->binding.keep_nonce && game->has_nonce)
        memcpy(nonce, game->nonce, WIRE_NONCE_SIZE);
    if ((type != WIRE_JOIN && type != WIRE_REFRESH) || (size_t)(cookie - bytes) + WIRE_COOKIE_SIZE > size)
        return;
    const given_cookie *given = is_to_be_bound(packet, cookie) ? cookie_for(game, packet, nonce) : NULL;
    if (given)
        memcpy(cookie, given->cookie, WIRE_COOKIE_SIZE);
    if (!packet->binding.client || player_client(game, nonce))
        return;
    client *added = player_allocated(game, list_add(&game->clients));
    if (added) {
        memcpy(added->nonce, nonce, WIRE_NONCE_SIZE);
        added->recorded_id = packet->binding.client;
    }
}

/* spec/membership.md, The server and Joining. A capture cannot show which requests arrived, so it decides
 * only what the server's answers prove among themselves. */
#include "capture/rules.h"

static void infer_identity(const sighting *s)
{
    const uint8_t *nonce = s->opened->handshake.nonce;
    trace_peer *peer = s->recipient;
    trace_peer *server = s->sender;
    if (peer->has_nonce) {
        JUDGE_REQUIRE(server, REQ_BOOTSTRAP_3, !memcmp(peer->nonce, nonce, WIRE_NONCE_SIZE),
                      peer->nonce_packet, "it has given id %u to two different nonces", peer->id);
        return;
    }
    peer->has_nonce = true;
    peer->nonce_packet = s->trace->packet;
    memcpy(peer->nonce, nonce, WIRE_NONCE_SIZE);
    uint32_t key = (uint32_t)bytes_digest((wire_bytes){nonce, WIRE_NONCE_SIZE});
    const trace_peer *other = id_map_get(&s->game->nonces, key);
    if (other)
        JUDGE_REQUIRE(server, REQ_BOOTSTRAP_3, memcmp(other->nonce, nonce, WIRE_NONCE_SIZE) != 0,
                      other->nonce_packet, "it has given one nonce two ids, %u and %u", other->id, peer->id);
    else if (id_map_put(s->trace, &s->game->nonces, key, peer))
        judge_held(server, REQ_BOOTSTRAP_3);
}

void bootstrap_infer(const sighting *s)
{
    const wire_handshake *handshake = &s->opened->handshake;
    if (handshake->type == WIRE_REFRESH) {
        if (handshake->has_cell)
            judge_undecidable(s->sender, REQ_CELL_1);
        return;
    }
    trace_peer *server = s->sender;
    int32_t apart = wire_signed((uint32_t)handshake->elapsed - s->header->timestamp);
    if (JUDGE_REQUIRE(server, REQ_BOOTSTRAP_2, apart >= -TRACE_SLACK && apart <= TRACE_SLACK, 0,
                      "its WELCOME gives the game time as %" PRId64 ", but its timestamp is %" PRIu32,
                      handshake->elapsed, s->header->timestamp))
        peer_learn_game_time(s->sender, handshake->elapsed);
    infer_identity(s);
    judge_undecidable(server, s->game->parameters.cell_size ? REQ_CELL_5 : REQ_BOOTSTRAP_4);
    if (s->header->number == 1) {
        judge_undecidable(s->recipient, REQ_MEMBER_1);
        judge_tell(s->recipient,
                   &(judge_decision){.kind = JUDGE_JOINED, .subject = s->header->recipient, .time = s->time},
                   "peer %u joins", s->header->recipient);
    }
}

/* spec/trust.md: signatures and certificates, whose keys are all on the wire. */
#include "capture/rules.h"
#include "wire/crypto.h"

trace_authenticity trust_judge_signature(const sighting *s, const trace_peer *signer, uint8_t type,
                                         uint32_t number, wire_bytes body)
{
    if (s->header->trust != GHOST_TRUST_SIGNED)
        return TRACE_UNVERIFIED;
    if (!signer->has_key) {
        judge_undecidable(s->sender, REQ_SIGNED_1);
        return TRACE_UNVERIFIED;
    }
    if (JUDGE_REQUIRE(s->sender, REQ_SIGNED_1,
                      s->trace->settings.verify_signature(signer->key, type, s->header->game, body), 0,
                      "it sends %s %" PRIu32 " of %u with a wrong signature", ghost_wire_signal_name(type),
                      number, signer->id))
        return TRACE_AUTHENTIC;
    if (!s->trace->witness)
        judge_undecidable(s->recipient, REQ_SIGNED_2);
    return TRACE_FORGED;
}

/* A certificate covers the GAME, which in this datagram may come after it. */
static bool find_game(const sighting *s)
{
    wire_reader signals = wire_reader_of(s->opened->rest);
    for (wire_item item; !s->game->body && wire_next_item(&signals, &item);) {
        wire_reader body = wire_reader_of(item.body);
        wire_game signal;
        if (item.type == WIRE_GAME && ghost_wire_read_game(&body, s->header->trust, &signal))
            game_adopt_parameters(s->game, item.body, &signal);
    }
    return s->game->has_parameters;
}

void trust_judge_certificate(const sighting *s, const wire_member *member)
{
    const trace_game *game = s->game;
    trace_peer *sender = s->sender;
    trace_peer *peer = peer_obtain(s->game, member->peer);
    if (!peer || !find_game(s)) {
        judge_undecidable(sender, REQ_SIGNED_1);
        return;
    }
    uint64_t digest = bytes_digest((wire_bytes){member->certificate, WIRE_SIGNATURE_SIZE});
    bool same_key = peer->has_key && !memcmp(peer->key, member->key, GHOST_KEY_SIZE);
    if ((!same_key || digest != peer->certificate_digest) &&
        !ghost_wire_certificate_is_correct(game->server_key, game->id,
                                           (wire_bytes){game->body, game->body_size}, member)) {
        /* The GAME that it was tested under may be the false one, unless it is the server's or the sender's
         * own. */
        if (game->body_from_server ||
            s->sender->game_digest == bytes_digest((wire_bytes){game->body, game->body_size}))
            judge_violated(sender, REQ_SIGNED_1, game->body_packet,
                           "its MEMBER for %u has a wrong certificate", member->peer);
        else
            judge_undecidable(sender, REQ_SIGNED_1);
        if (!s->trace->witness)
            judge_undecidable(s->recipient, REQ_SIGNED_3);
    } else if (peer->has_key && !same_key) {
        trace_peer *server = peer_obtain(s->game, WIRE_SERVER);
        if (server)
            judge_violated(server, REQ_SIGNED_1, 0, "it has certified two keys for id %u", member->peer);
    } else {
        peer->has_key = true;
        peer->certificate_digest = digest;
        memcpy(peer->key, member->key, GHOST_KEY_SIZE);
        judge_held(sender, REQ_SIGNED_1);
    }
}

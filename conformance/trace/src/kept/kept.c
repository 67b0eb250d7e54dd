/* Decides how far a datagram can be trusted, and hands its signals to the other parts of the kept trace. */
#include "common/memory.h"
#include "state.h"

enum {
    DATAGRAMS_IN_PAGE = 64
};

static const kept_rarities no_game;

kept_trace *kept_create(const kept_settings *settings)
{
    kept_trace *kept = ghost_crypto_ready() ? calloc(1, sizeof *kept) : NULL;
    if (kept) {
        kept->settings = *settings;
        digest_key_draw(&kept->digest_key);
    }
    return kept;
}

void kept_destroy(kept_trace *kept)
{
    if (!kept)
        return;
    kept_release_rows(kept);
    free(kept->proofs.slots);
    for (size_t i = 0; i < kept->pages.count; i++)
        free(kept->pages.items[i].datagrams);
    free(kept->pages.items);
    arena_free(&kept->memory);
    free(kept);
}

const kept_game *kept_first_game(const kept_trace *kept)
{
    return kept->first_game;
}

kept_datagram *kept_datagram_at(const kept_trace *kept, uint32_t index)
{
    if (index >= kept->datagram_count)
        return NULL;
    return &kept->pages.items[index / DATAGRAMS_IN_PAGE].datagrams[index % DATAGRAMS_IN_PAGE];
}

const kept_datagram *kept_find_packet(const kept_trace *kept, uint32_t packet)
{
    uint32_t low = 0;
    for (uint32_t high = kept->datagram_count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (kept_datagram_at(kept, middle)->packet < packet)
            low = middle + 1;
        else
            high = middle;
    }
    const kept_datagram *found = kept_datagram_at(kept, low);
    return found && found->packet == packet ? found : NULL;
}

kept_rarities *kept_obtain_rarities(kept_trace *kept, kept_datagram *datagram)
{
    kept_game *game = kept_game_of(datagram);
    if (datagram->rare != (game ? &game->no_rarities : &no_game))
        return (kept_rarities *)datagram->rare;
    kept_rarities *own = kept_allocate(kept, sizeof *own);
    if (own) {
        own->game = game;
        datagram->rare = own;
    }
    return own;
}

static kept_game *obtain_game(kept_trace *kept, const wire_header *header)
{
    kept_game *game = kept->now_game;
    if (game && game->id == header->game && game->trust == header->trust)
        return game;
    game = kept_obtain(kept, &kept->games[header->trust], header->game, sizeof *game);
    if (game && !game->kept) {
        uint32_t index = kept->first_game ? kept->last_game->index + 1 : 0;
        *game = (kept_game){.kept = kept, .index = index, .id = header->game, .trust = header->trust};
        game->no_rarities.game = game;
        ghost_game_init(&game->parameters);
        *(kept->first_game ? &kept->last_game->next : &kept->first_game) = game;
        kept->last_game = game;
    }
    return kept->now_game = game;
}

static void add_game(kept_trace *kept, const wire_signal *signal)
{
    kept_game *game = kept_game_of(kept->now);
    const uint8_t *body = game->parameters_in ? NULL : kept_copy_bytes(kept, signal->body);
    if (!body)
        return;
    wire_game read;
    ghost_wire_get_game(kept->in->opened, signal, &read);
    game->parameters_in = kept->now;
    game->parameters = read.parameters;
    game->parameters_body = (wire_bytes){body, signal->body.size};
    game->server_key = read.server_key ? body + (read.server_key - signal->body.data) : NULL;
}

static void add_status(kept_trace *kept, const wire_signal *signal)
{
    if (!kept_check_signature(kept, signal, signal->status.owner))
        return;
    wire_status_record status;
    ghost_wire_get_status(kept->in->opened, signal, &status);
    kept_add_row(kept, status.owner, &status.row);
    kept_peer *owner = kept_obtain_peer(kept, status.owner);
    if (owner && status.plays_ghost && !owner->parameters_in) {
        owner->parameters_in = kept->now;
        owner->parameters = status.ghost;
    }
}

static void add_each(kept_trace *kept, uint8_t type, void (*add)(kept_trace *, const wire_signal *))
{
    wire_each_signal(signal, kept->in->opened)
        if (signal->type == type && !signal->is_unreadable)
            add(kept, signal);
}

/* Rows, parameters and keys come first, since the messages beside them are explained with them. */
static void add_context(kept_trace *kept)
{
    if (kept->in->row)
        kept_add_row(kept, kept->now->sender, kept->in->row);
    add_each(kept, WIRE_GAME, add_game);
    add_each(kept, WIRE_MEMBER, kept_check_member);
    add_each(kept, WIRE_STATUS, add_status);
}

static bool is_copy(const wire_signal *signal)
{
    return signal->type == WIRE_MESSAGE && !signal->is_unreadable;
}

static void add_copies(kept_trace *kept, bool is_trusted)
{
    size_t count = 0;
    wire_each_signal(signal, kept->in->opened)
        count += is_copy(signal);
    kept_copy *copy = count ? kept_allocate(kept, count * sizeof *copy) : NULL;
    if (!copy)
        return;
    copy[count - 1].is_last = true;
    kept->now->copies = copy;
    wire_each_signal(signal, kept->in->opened) {
        const wire_message *message = &signal->message;
        if (is_copy(signal) &&
            !kept_add_copy(kept, copy++, message,
                           is_trusted && kept_check_signature(kept, signal, message->origin)))
            return;
    }
}

static void add_signals(kept_trace *kept)
{
    kept_datagram *now = kept->now;
    const kept_datagram *original = now->rare->original;
    if (original && original->captured == now->captured) {
        now->copies = original->copies;
        kept_obtain_rarities(kept, now)->signatures = original->rare->signatures;
        return;
    }
    bool is_trusted = kept_game_of(now) && !original;
    if (is_trusted)
        add_context(kept);
    add_copies(kept, is_trusted);
}

/* Not from the arena, whose blocks are too large to fill the holes that growing lists leave in the heap. */
static bool add_page(kept_trace *kept)
{
    size_t size = DATAGRAMS_IN_PAGE * sizeof(kept_datagram);
    if (!kept_charge(kept, size))
        return false;
    datagram_page *page = list_add(&kept->pages);
    return (page && (page->datagrams = malloc(size))) || kept_out_of_memory(kept);
}

static kept_datagram *new_record(kept_trace *kept)
{
    if (kept->datagram_count == UINT32_MAX)
        return kept_out_of_memory(kept);
    bool has_room = kept->datagram_count % DATAGRAMS_IN_PAGE || add_page(kept);
    return has_room ? kept_datagram_at(kept, kept->datagram_count++) : NULL;
}

static kept_datagram *add(kept_trace *kept, const trace_datagram *in, bool may_be_trusted)
{
    static const kept_proof macs[] = {[TRACE_UNVERIFIED] = KEPT_PROOF_UNVERIFIED,
                                      [TRACE_AUTHENTIC] = KEPT_PROOF_GOOD,
                                      [TRACE_FORGED] = KEPT_PROOF_BAD};
    const wire_header *header = in->header;
    uint32_t index = kept->datagram_count;
    kept_datagram *now = kept_failure(kept) ? NULL : new_record(kept);
    if (!now)
        return NULL;
    kept->in = in;
    kept->now = now;
    *now = (kept_datagram){.rare = &no_game,
                           .time_ns = in->packet->time_ns,
                           .index = index,
                           .packet = (uint32_t)in->packet->number,
                           .timestamp = header->timestamp,
                           .echo_due = header->echo_timestamp + header->echo_held,
                           .sender = header->sender,
                           .recipient = header->recipient,
                           .length = header->length & 0x7ff,
                           .captured = in->bytes.size & 0x7ff,
                           .mac = macs[in->authenticity] & 3,
                           .is_well_formed = in->status == WIRE_OK || in->status == WIRE_UNKNOWN_CRITICAL,
                           .has_echo = header->echo_number};
    bool is_usable = in->status == WIRE_OK && in->bytes.size >= WIRE_HEADER_SIZE;
    bool is_trusted = may_be_trusted && is_usable && in->authenticity != TRACE_FORGED;
    const kept_game *game = is_trusted ? obtain_game(kept, header) : NULL;
    if (game)
        now->rare = &game->no_rarities;
    kept_rarities *untrusted = game ? NULL : kept_obtain_rarities(kept, now);
    if (untrusted)
        untrusted->game_id = header->game;
    now->digest = (uint32_t)kept_digest(kept, in->bytes);
    kept_add_to_link(kept);
    const kept_listener *listener = &kept->settings.listener;
    if (listener->on_datagram)
        listener->on_datagram(listener->context, now);
    kept_add_receipt(kept);
    if (in->opened)
        add_signals(kept);
    return kept_failure(kept) ? NULL : now;
}

kept_datagram *kept_add(kept_trace *kept, const trace_datagram *datagram)
{
    return add(kept, datagram, true);
}

kept_datagram *kept_add_quoted(kept_trace *kept, const trace_datagram *datagram)
{
    return add(kept, datagram, false);
}

/* The scripted server, and the scripted clients of a tested one. */
#include "script/script.h"

static wire_handshake handshake_of(uint8_t type, ghost_peer_id nonce_owner, uint8_t cookie)
{
    wire_handshake handshake = {.type = type, .nonce = "nonce-"};
    wire_store_u16(handshake.nonce + WIRE_NONCE_SIZE - 2, nonce_owner);
    if (cookie) {
        memcpy(handshake.cookie, "a test cookie, #", WIRE_COOKIE_SIZE - 1);
        handshake.cookie[WIRE_COOKIE_SIZE - 1] = cookie;
    }
    return handshake;
}

static void add_handshake(script_state *script, draft *datagram, const wire_handshake *handshake)
{
    draft_count_signal(script, datagram, ghost_wire_write_handshake(&datagram->signals, handshake),
                       (signal_binding){0});
    if (handshake->type != WIRE_JOIN && handshake->type != WIRE_CHALLENGE)
        return;
    bool has_pipeline = case_is_pipelined(script->test);
    words_yes_option(script->line, "pipeline", &has_pipeline);
    if (has_pipeline)
        draft_count_signal(script, datagram,
                           ghost_wire_write_item(&datagram->signals, WIRE_PIPELINE, NULL, 0),
                           (signal_binding){0});
}

static void add_join(script_state *script, draft *datagram, wire_handshake *join)
{
    words *line = script->line;
    wire_key_pair pair;
    seal_key_pair(datagram->sender->id, words_flag(line, "key=other"), &pair);
    const char *key = words_option(line, "key");
    wire_bytes given = key ? words_bytes(line, key) : (wire_bytes){pair.public_key, GHOST_KEY_SIZE};
    if (given.size != GHOST_KEY_SIZE)
        words_fail(line, "a key has %d bytes", GHOST_KEY_SIZE);
    else if (datagram->header.trust == GHOST_TRUST_SIGNED)
        join->key = given.data;
    join->application = script->test->subject.game.application;
    words_u32_option(line, "application", &join->application);
    if (datagram->header.sender == datagram->sender->id)
        datagram->header.sender = WIRE_NOBODY;
    add_handshake(script, datagram, join);
    join->key = NULL;
}

/* This one is for the reader of the capture: playing takes the implementation's own. */
void script_subject_joins(script_state *script)
{
    const judge_subject *subject = &script->test->subject;
    scripted_peer self = {.id = script->test->id, .address = subject->address};
    draft datagram;
    draft_begin(script, &datagram, &self);
    datagram.has_matrix = false;
    datagram.header.game = 0;
    datagram.header.recipient = WIRE_SERVER;
    datagram.packet.destination = subject->bootstrap;
    wire_handshake join = handshake_of(WIRE_JOIN, self.id, script->challenges);
    add_join(script, &datagram, &join);
    draft_send(script, &datagram);
}

static bool is_among(const words *signals, size_t count, const char *verb, ghost_peer_id operand)
{
    char id[SET_TEXT_SIZE];
    format_ids(&operand, 1, id);
    for (size_t i = 0; i < count; i++)
        if (signals[i].count > (operand != 0) && strcmp(signals[i].items[0], verb) == 0 &&
            (!operand || strcmp(signals[i].items[1], id) == 0))
            return true;
    return false;
}

static void add_welcome(script_state *script, draft *datagram, wire_handshake *welcome, const words *more,
                        size_t count)
{
    words *line = script->line;
    const char *elapsed = words_option(line, "elapsed");
    welcome->elapsed =
        elapsed ? words_duration(line, elapsed, 0, WIRE_MAX_GAME_TIME) : script_game_time(script);
    bool adds_own = !words_flag(line, "own=none") && datagram->header.trust == GHOST_TRUST_SIGNED &&
                    !is_among(more, count, "member", script->test->id);
    id_list members = words_ids(line, words_peek(line) ? words_optional(line) : "none");
    words_finish(line);
    for (size_t next = 0; !line->failed; draft_send(script, datagram)) {
        add_handshake(script, datagram, welcome);
        if (!is_among(more, count, "game", 0))
            add_game(script, datagram);
        if (adds_own)
            add_member(script, datagram, script->test->id);
        while (next < members.count && draft_has_room(script, datagram, CASE_LARGEST_MEMBER))
            add_member(script, datagram, members.ids[next++]);
        if (next == members.count)
            break;
    }
}

void add_server_answer(script_state *script, draft *datagram, const words *more, size_t more_count)
{
    static const char *const verbs[] = {"challenge", "welcome", "deny", NULL};
    words *line = script->line;
    uint8_t type = (uint8_t)(WIRE_CHALLENGE + words_choice(line, words_next(line, "the answer"), verbs));
    bool bad_nonce = words_flag(line, "nonce=bad");
    script->challenges += type == WIRE_CHALLENGE;
    wire_handshake answer =
        handshake_of(type, bad_nonce ? WIRE_NOBODY : script->test->id, script->challenges);
    datagram->packet.binding.keep_nonce = bad_nonce;
    if (type == WIRE_WELCOME) {
        add_welcome(script, datagram, &answer, more, more_count);
        return;
    }
    if (!script->server.datagrams && datagram->header.recipient == script->test->id)
        datagram->header.recipient = WIRE_NOBODY;
    if (type == WIRE_DENY)
        answer.reason = (uint8_t)words_integer(line, words_next(line, "the reason"), 0, UINT8_MAX);
    add_handshake(script, datagram, &answer);
}

void add_request(script_state *script, draft *datagram)
{
    static const char *const verbs[] = {"join", "refresh", NULL};
    static const char *const cookies[] = {"given", "bad", "moved", "other", "none", NULL};
    words *line = script->line;
    bool joins = words_choice(line, words_next(line, "the request"), verbs) == 0;
    const char *value = words_option(line, "nonce");
    wire_bytes nonce = value && strncmp(value, "0x", 2) == 0 ? words_bytes(line, value) : (wire_bytes){0};
    ghost_peer_id nonce_owner = value && !nonce.data ? words_id(line, value) : datagram->sender->id;
    value = words_option(line, "cookie");
    int cookie = value ? words_choice(line, value, cookies) : CASE_COOKIE_GIVEN;
    bool has_cookie = cookie <= CASE_COOKIE_OTHER;
    wire_handshake request = handshake_of(joins ? WIRE_JOIN : WIRE_REFRESH, nonce_owner, has_cookie);
    if (nonce.data && nonce.size == WIRE_NONCE_SIZE)
        memcpy(request.nonce, nonce.data, WIRE_NONCE_SIZE);
    else if (nonce.data)
        words_fail(line, "a nonce has %d bytes", WIRE_NONCE_SIZE);
    datagram->packet.binding.cookie = has_cookie ? (case_cookie)cookie : CASE_COOKIE_GIVEN;
    if (joins) {
        datagram->packet.binding.client = nonce_owner;
        add_join(script, datagram, &request);
        return;
    }
    request.leaving = words_flag(line, "leaving");
    if ((value = words_option(line, "knows")))
        request.known = words_set(line, value);
    request.has_cell = (value = words_option(line, "cell")) != NULL;
    if (value)
        request.cell = words_cell(line, value);
    add_handshake(script, datagram, &request);
}

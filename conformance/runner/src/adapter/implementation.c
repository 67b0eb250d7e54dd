#include "adapter/channel.h"
#include "adapter/protocol.h"
#include "case/lines.h"
#include "support/address.h"
#include "support/json_build.h"
#include "support/json_read.h"
#include "support/parse.h"
#include "support/safe_text.h"

#include <stdlib.h>

enum {
    PROTOCOL_VERSION = 1,
    EXCERPT_SIZE = 160
};

struct implementation {
    channel link;
    bool running, udp;
    char name[128];
    unsigned features;
    adapter_reply reply;
};

static bool break_off(implementation *tested)
{
    channel_close(&tested->link, false);
    tested->running = false;
    return false;
}

static bool parse_line(implementation *tested, error_line *error)
{
    const channel *link = &tested->link;
    char text[EXCERPT_SIZE];
    bool out_of_memory;
    json_t *json = tested->reply.json = json_read(link->line.items, link->line.count, NULL, &out_of_memory);
    if (out_of_memory)
        return error_set(error, "out of memory");
    if (!json_is_object(json))
        return error_set(
            error, "the implementation wrote a line that is no JSON object (logs go to standard error): %s",
            safe_text(text, sizeof text, link->line.items, link->line.count));
    if (link->surplus)
        return error_set(
            error, "the implementation wrote more than one line for a request: %s",
            safe_text(text, sizeof text, link->line.items + link->line.count + 1, link->surplus));
    const json_t *refusal = json_object_get(json, "error");
    if (refusal && !json_is_null(refusal))
        return error_set(error, "the implementation answered with an error: %.300s",
                         json_is_string(refusal) ? json_string_value(refusal) : "(no text)");
    return true;
}

/* Takes the request. */
static bool ask(implementation *tested, json_t *request, error_line *error)
{
    adapter_clear_reply(&tested->reply);
    char *text = request ? json_dumps(request, JSON_COMPACT) : NULL;
    json_decref(request);
    if (!text)
        return error_set(error, "out of memory");
    size_t size = strlen(text);
    text[size] = '\n';
    bool answered = size < CHANNEL_MAX_LINE
                        ? channel_exchange(&tested->link, text, size + 1, error)
                        : error_set(error, "the datagrams of one instant do not fit a line");
    free(text);
    return (answered && parse_line(tested, error)) || break_off(tested);
}

static bool launch(implementation *tested, error_line *error)
{
    if (!channel_open(&tested->link, error))
        return break_off(tested);
    if (!ask(tested, json_pack("{sssi}", "op", "hello", "protocol", PROTOCOL_VERSION), error))
        return error_prefix(error, "at 'hello'");
    const json_t *hello = tested->reply.json;
    const json_t *features = json_object_get(hello, "features");
    if (json_integer_value(json_object_get(hello, "protocol")) != PROTOCOL_VERSION ||
        !json_is_array(features)) {
        error_set(error,
                  "the implementation's reply to 'hello' lacks \"protocol\": %d or a list of \"features\"",
                  PROTOCOL_VERSION);
        return break_off(tested);
    }
    const char *name = json_string_value(json_object_get(hello, "name"));
    name = name ? name : "unnamed";
    safe_text(tested->name, sizeof tested->name, name, strlen(name));
    tested->features = 0;
    for (size_t i = 0; i < json_array_size(features); i++) {
        const char *feature = json_string_value(json_array_get(features, i));
        int index;
        if (feature && parse_choice(feature, case_feature_names, &index, NULL) &&
            index != FEATURE_VIRTUAL_TIME)
            tested->features |= 1u << index;
    }
    tested->running = true;
    return true;
}

implementation *implementation_start(const implementation_settings *settings, error_line *error)
{
    implementation *tested = calloc(1, sizeof *tested);
    if (!tested) {
        error_set(error, "out of memory");
        return NULL;
    }
    channel_init(&tested->link, settings);
    if (launch(tested, error))
        return tested;
    process_print_log(&tested->link.log);
    implementation_stop(tested);
    return NULL;
}

void implementation_stop(implementation *tested)
{
    if (!tested)
        return;
    channel_close(&tested->link, true);
    channel_free(&tested->link);
    adapter_clear_reply(&tested->reply);
    free(tested->reply.datagrams.items);
    free(tested->reply.events.items);
    free(tested);
}

const char *implementation_name(const implementation *tested)
{
    return tested->name;
}

unsigned implementation_features(const implementation *tested)
{
    return tested->features;
}

bool implementation_is_broken(const implementation *tested)
{
    return !tested->running;
}

wire_bytes implementation_log(const implementation *tested)
{
    return (wire_bytes){(const uint8_t *)tested->link.log.text, tested->link.log.size};
}

static json_t *json_hex(const uint8_t *bytes, size_t size)
{
    char text[2 * CASE_MAX_DATAGRAM + 1];
    return json_string_nocheck(format_hex(bytes, min_size(size, CASE_MAX_DATAGRAM), text));
}

static json_t *json_address(const ghost_address *address)
{
    char text[ADDRESS_TEXT_SIZE];
    return json_string_nocheck(address_format(address, text));
}

static json_t *json_point(ghost_point point)
{
    return json_pack("[iii]", (int)point.x, (int)point.y, (int)point.z);
}

static json_t *json_game(const ghost_game *game)
{
    json_t *object = json_object();
    for (const wire_game_field *field = ghost_wire_game_fields;
         field < ghost_wire_game_fields + WIRE_GAME_FIELDS; field++)
        json_put(&object, field->name, json_integer(ghost_wire_game_get(game, field)));
    return object;
}

static json_t *json_ghost(const wire_ghost_parameters *ghost)
{
    json_t *object = json_object();
    if (ghost->threshold)
        json_put(&object, "threshold", json_integer(ghost->threshold));
    if (ghost->max_wait)
        json_put(&object, "max_wait", json_integer(ghost->max_wait));
    if (ghost->reveal_wait)
        json_put(&object, "reveal_wait", json_integer(ghost->reveal_wait));
    json_put(&object, "window", json_integer(ghost->window));
    return object;
}

static json_t *reset_request(const judge_subject *subject, uint64_t seed)
{
    json_t *request =
        json_pack("{sssssIsIss}", "op", "reset", "role", subject->is_server ? "bootstrap" : "peer", "now",
                  (json_int_t)subject->now, "seed", (json_int_t)(seed & WIRE_MAX_GAME_TIME), "trust",
                  case_trust_names[subject->trust]);
    if (subject->trust != GHOST_TRUST_OPEN)
        json_put(&request, "key", json_hex(subject->game_key, GHOST_KEY_SIZE));
    if (subject->is_server) {
        json_put(&request, "game_id", json_integer(subject->game_id));
        json_put(&request, "game", json_game(&subject->game));
        return request;
    }
    json_put(&request, "application", json_integer(subject->application));
    json_put(&request, "bootstrap", json_address(&subject->bootstrap));
    if (subject->has_server_key)
        json_put(&request, "server_key", json_hex(subject->server_key, GHOST_KEY_SIZE));
    if (subject->plays_ghost)
        json_put(&request, "ghost", json_ghost(&subject->ghost));
    if (subject->has_cell)
        json_put(&request, "cell", json_point(subject->cell));
    return request;
}

static const adapter_reply *take_reply(implementation *tested, ghost_time now, error_line *error)
{
    if (adapter_read_reply(&tested->reply, now, tested->udp, tested->features, error))
        return &tested->reply;
    error_prefix(error, "the implementation broke the adapter protocol");
    break_off(tested);
    return NULL;
}

/* Datagrams go to this machine alone, whatever the implementation says. */
static bool read_socket_address(implementation *tested, error_line *error)
{
    const char *text = json_string_value(json_object_get(tested->reply.json, "address"));
    ghost_address *address = &tested->reply.address;
    if (text && address_parse(text, address, NULL) && address_is_ipv4(address) && address->ip[12] == 127 &&
        address->port)
        return true;
    error_set(error,
              "the implementation's reply to 'reset' lacks the \"address\" of its socket on 127.0.0.1");
    return break_off(tested);
}

const adapter_reply *implementation_reset(implementation *tested, const judge_subject *subject, uint64_t seed,
                                          bool udp, error_line *error)
{
    if (!tested->running && !launch(tested, error))
        return NULL;
    tested->link.log.size = 0;
    tested->udp = udp;
    json_t *request = reset_request(subject, seed);
    if (udp)
        json_put(&request, "udp", json_string("127.0.0.1:0"));
    if (!ask(tested, request, error) || (udp && !read_socket_address(tested, error)))
        return NULL;
    return take_reply(tested, subject->now, error);
}

static json_t *json_command(const judge_command *command)
{
    json_t *object = json_pack("{ss}", "do", case_command_names[command->kind]);
    if (command->kind == JUDGE_DO_MOVE || command->kind == JUDGE_DO_CELL)
        json_put(&object, command->kind == JUDGE_DO_MOVE ? "position" : "cell", json_point(command->point));
    if (command->kind == JUDGE_DO_MOVE || command->kind == JUDGE_DO_BROADCAST ||
        command->kind == JUDGE_DO_DIGEST)
        json_put(&object, "data", json_hex(command->data.data, command->data.size));
    if (command->kind == JUDGE_DO_DIGEST || command->kind == JUDGE_DO_TOGETHER)
        json_put(&object, "frame", json_integer(command->frame));
    if (command->kind == JUDGE_DO_TOGETHER)
        json_put(&object, "peers",
                 json_pack("[ii]", command->peers.ids[0], command->peers.ids[command->peers.count > 1]));
    if (command->kind == JUDGE_DO_TEAM) {
        json_t *peers = json_array();
        for (size_t i = 0; i < command->peers.count; i++)
            json_append(&peers, json_integer(command->peers.ids[i]));
        json_put(&object, "peers", peers);
    }
    return object;
}

const adapter_reply *implementation_step(implementation *tested, ghost_time now,
                                         const adapter_datagram *datagrams, size_t count,
                                         const judge_command *command, error_line *error)
{
    json_t *arrived = json_array();
    for (size_t i = 0; i < count; i++)
        json_append(&arrived, json_pack("{soso}", "from", json_address(&datagrams[i].address), "data",
                                        json_hex(datagrams[i].bytes.data, datagrams[i].bytes.size)));
    json_t *commands = json_array();
    if (command)
        json_append(&commands, json_command(command));
    json_t *request = json_pack("{sssIsoso}", "op", "step", "now", (json_int_t)now, "datagrams", arrived,
                                "commands", commands);
    return ask(tested, request, error) ? take_reply(tested, now, error) : NULL;
}

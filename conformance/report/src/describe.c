/* A page's contents as JSON. */
#include "contents.h"
#include "support/address.h"
#include "support/json_build.h"
#include "support/output.h"
#include "support/safe_text.h"

#include <string.h>

enum {
    LONGEST_COMMENT = 4000
};

static json_t *untrusted_json(const char *text, size_t most)
{
    char *safe = safe_text_copy(text, strnlen(text, most), true);
    json_t *value = safe ? json_string(safe) : NULL;
    free(safe);
    return value;
}

/* Frees the command. */
static json_t *command_json(char *command)
{
    json_t *value = command ? output_json_text(command) : NULL;
    free(command);
    return value;
}

/* The command that writes several files as one, with the page's packet numbers. */
static json_t *merge_json(const page_request *request)
{
    if (request->name_count < 2)
        return json_null();
    const char *const before[] = {"ghost-conform", "check", NULL};
    const char *const after[] = {"--annotate", "merged.pcapng", NULL};
    return command_json(path_list_command(before, (path_list){request->names, request->name_count}, after));
}

json_t *describe_capture(const page_contents *contents)
{
    const page_request *request = contents->request;
    const reading *input = &contents->input;
    json_t *files = json_array();
    for (size_t i = 0; i < request->name_count; i++)
        json_append(&files, untrusted_json(request->names[i], SIZE_MAX));
    json_t *missing = json_array();
    error_line line;
    for (size_t i = 0; reading_missing_evidence(input, i, &line); i++)
        json_append(&missing, json_string(line.text));
    json_t *undecided = json_array();
    if (*input->damage.text)
        json_append(&undecided, json_sprintf("reading %s", input->damage.text));
    for (size_t i = 0; survey_too_little_evidence(contents->survey, input->engine, i, &line); i++)
        json_append(&undecided, json_string(line.text));
    json_t *clocks = json_array();
    for (size_t i = 0; file_clocks_warning(&contents->clocks, i, &line); i++)
        json_append(&clocks, json_string(line.text));
    return json_pack("{so so sI so sI sb so so so}", "files", files, "merge", merge_json(request),
                     "firstTime", (json_int_t)(input->first_ns / 1000), "comment",
                     untrusted_json(capture_section_comment(input->source), LONGEST_COMMENT), "packets",
                     (json_int_t)capture_get_totals(input->source).packets, "hasTraffic",
                     reading_found_traffic(input), "missing", missing, "undecided", undecided, "clocks",
                     clocks);
}

static json_t *peer_json(const census_peer *peer)
{
    char address[ADDRESS_TEXT_SIZE];
    return json_pack("{sI ss sI sI sI sI sb}", "id", (json_int_t)peer->id, "address",
                     peer->datagrams ? address_format(&peer->address, address) : "", "from",
                     (json_int_t)peer->span.from_us, "to", (json_int_t)peer->span.to_us, "threshold",
                     (json_int_t)peer->parameters.threshold, "maxWait", (json_int_t)peer->parameters.max_wait,
                     "wasWelcomed", peer->was_welcomed);
}

static json_t *parameters_json(const census_game *game)
{
    if (!game->has_parameters)
        return json_null();
    json_t *object = json_object();
    for (const wire_game_field *field = ghost_wire_game_fields;
         field < ghost_wire_game_fields + WIRE_GAME_FIELDS; field++)
        json_put(&object, field->name, json_integer(ghost_wire_game_get(&game->parameters, field)));
    return object;
}

static json_t *game_json(const page_contents *contents, size_t place, byte_list *values)
{
    const census_game *game = &contents->census.games.items[place];
    json_t *peers = json_array();
    list_each(const census_peer, peer, &game->peers)
        json_append(&peers, peer_json(peer));
    const recent_game *recent = recent_find_game(contents->survey->recent, (uint32_t)game->id);
    json_t *object = json_pack("{so si sI sI sI so sI}", "id", game_id_json((uint32_t)game->id), "trust",
                               (int)game->trust, "from", (json_int_t)game->span.from_us, "to",
                               (json_int_t)game->span.to_us, "datagrams", (json_int_t)game->datagrams,
                               "peers", peers, "peersLeftOut", (json_int_t)game->peers_left_out);
    json_put(&object, "epoch", game->has_epoch ? json_integer(game->epoch_us) : json_null());
    json_put(&object, "isOneHost", json_boolean(recent && !recent_sees_several_hosts(recent)));
    json_put(&object, "parameters", parameters_json(game));
    json_put(&object, "tables", measures_encode(contents->measures[place], values));
    return object;
}

static json_t *replay_json(const page_request *request, const incident *which)
{
    if (!which->replay_as)
        return json_null();
    return command_json(incident_replay_command(which, (path_list){request->names, request->name_count}));
}

static json_t *incident_json(const page_contents *contents, size_t rank)
{
    const incident *which = &contents->survey->incidents.items[rank];
    const symptom *key = contents->ladders[rank].key;
    json_t *packets = json_array();
    for (size_t i = 0; i < which->packet_count; i++)
        json_append(&packets, json_integer((json_int_t)which->packets[i]));
    filter_text filter = incident_filter(which, contents->request->input.files, contents->input.first_ns);
    json_t *object =
        json_pack("{ss so so ss so sI sI so ss}", "kind", incident_kind_name(which->kind), "game",
                  game_id_json(which->game), "headline", output_json_text(which->headline), "cause",
                  cause_name(which->diagnosis.cause), "explanation", output_json_text(which->diagnosis.text),
                  "from", (json_int_t)which->start.capture_us, "to", (json_int_t)which->end.capture_us,
                  "packets", packets, "filter", filter.text);
    json_put(&object, "place", json_string(contents->places[rank].text));
    json_put(&object, "when", json_string(format_moment(which->start).text));
    json_put(&object, "time",
             json_integer(key ? ladder_time_us(&contents->ladders[rank]) : which->end.capture_us));
    json_put(&object, "keyPacket", json_integer(key ? (json_int_t)key->first_packet : 0));
    json_put(&object, "peer", json_integer(key ? key->peer : 0));
    json_put(&object, "other", json_integer(key && key->subject ? key->subject : which->diagnosis.culprit));
    json_put(&object, "replay", replay_json(contents->request, which));
    json_put(&object, "ladder", ladder_json(&contents->ladders[rank]));
    return object;
}

static json_t *broken_requirements(const page_events *events)
{
    json_t *object = json_object();
    for (size_t i = 0; i < REQUIREMENT_COUNT; i++)
        if (events->of_requirement[i].total)
            json_put(&object, requirements[i].id,
                     json_pack("{sI ss}", "count", (json_int_t)events->of_requirement[i].total, "text",
                               requirements[i].text));
    return object;
}

json_t *describe_contents(const page_contents *contents, byte_list *values)
{
    json_t *games = json_array();
    for (size_t i = 0; i < contents->census.games.count; i++)
        json_append(&games, game_json(contents, i, values));
    json_t *incidents = json_array();
    for (size_t i = 0; i < contents->ladder_count; i++)
        json_append(&incidents, incident_json(contents, i));
    return json_pack(
        "{sO so so sO so s{sI sI sI sI}}", "capture", contents->capture, "games", games, "incidents",
        incidents, "events", contents->events.list, "broken", broken_requirements(&contents->events),
        "leftOut", "games", (json_int_t)contents->census.games_left_out, "incidents",
        (json_int_t)(contents->survey->incidents.count - contents->ladder_count), "events",
        (json_int_t)contents->events.left_out, "symptoms", (json_int_t)contents->survey->left_out);
}

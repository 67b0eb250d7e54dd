/* Makes the forms of a case. */
#include "support/address.h"
#include "transform/mapping.h"

enum {
    AFFORDABLE_PAIRS = 500,
    PACKET_BUDGET = 170, /* for all the forms of one case */
    SETUP_PACKETS = 12,  /* what starting a playing costs */
    LONG_CASE = 150      /* packets; such a case gets one form */
};

struct transformer {
    mapping survey;
    uint64_t rotation;
    unsigned turn;
    case_form left_out; /* of a usual form, since the combination did not fit */
    case_form given[USUAL_FORMS];
    size_t given_count;
};

static uint64_t mixed(uint64_t value)
{
    value = (value ^ value >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    return value ^ value >> 29;
}

transformer *transformer_create(const test_case *plain)
{
    transformer *forms = calloc(1, sizeof *forms);
    if (!forms)
        return NULL;
    mapping_survey(&forms->survey, plain);
    for (const char *letter = plain->title; letter && *letter; letter++)
        forms->rotation = mixed(forms->rotation + (unsigned char)*letter);
    return forms;
}

void transformer_destroy(transformer *forms)
{
    if (forms)
        free(forms->survey.reveals.items);
    free(forms);
}

static bool add_packet(mapping *map, const case_packet *packet, test_case *made)
{
    uint8_t buffer[CASE_MAX_DATAGRAM];
    case_packet mapped;
    return map_packet(map, packet, &mapped, buffer) && case_add_packet(made, &mapped);
}

/* RESPAWN-3 starts a peer at frame 1 unless a member's clock is higher. So just before the first move, a
 * bystander shows what frame 1 has become. It never moves, and so is never played with. */
static bool add_starter(mapping *map, test_case *made)
{
    const test_case *plain = map->plain;
    ghost_time now = plain->elapsed + map->first_move;
    wire_header header = {.game = plain->subject.game_id,
                          .sender = map->starter,
                          .recipient = plain->id,
                          .number = 1,
                          .timestamp = (uint32_t)now};
    wire_status_record status = {.owner = map->starter,
                                 .serial = 1,
                                 .time = now,
                                 .plays_ghost = true,
                                 .ghost = case_ghost_parameters(plain),
                                 .row = {.version = 1, .count = 2},
                                 .mark_count = 1,
                                 .marks = {{.peer = plain->id}}};
    size_t own = map->starter > plain->id;
    status.row.peers[own] = map->starter;
    status.row.entries[own] = 1;
    status.row.peers[!own] = plain->id;
    status.row.entries[!own] = WIRE_NO_ENTRY;
    uint8_t ping[GHOST_MAX_PAYLOAD];
    wire_writer payload = wire_writer_of(ping, sizeof ping);
    ghost_wire_write_ghost_message(&payload,
                                   &(wire_ghost_message){.timestamp = header.timestamp, .frame = 1});

    uint8_t bytes[GHOST_MAX_DATAGRAM];
    wire_writer out = ghost_wire_begin_datagram(bytes, &header);
    ghost_wire_end_item(&out, ghost_wire_begin_matrix(&out, &status.row, 0));
    ghost_wire_write_status(&out, &status);
    ghost_wire_write_message(
        &out, &(wire_message){map->starter, 1, WIRE_CHANNEL_GHOST, {ping, payload.size}, NULL});
    case_packet packet = {.time = map->first_move,
                          .source = plain->subject.address,
                          .destination = plain->subject.address,
                          .bytes = {bytes, ghost_wire_end_datagram(&out, NULL)}};
    packet.source.ip[sizeof packet.source.ip - 1] ^= 0x80;
    packet.source.port = GHOST_DEFAULT_PORT - 1;
    return add_packet(map, &packet, made);
}

static bool add_packets(mapping *map, test_case *made)
{
    bool is_started = !map->starter;
    list_each(const case_packet, packet, &map->plain->packets) {
        if (!is_started && packet->time >= map->first_move && !(is_started = add_starter(map, made)))
            return false;
        if (!address_equal(&packet->source, &map->plain->subject.address) && !add_packet(map, packet, made))
            return false;
    }
    return is_started || add_starter(map, made);
}

static bool add_lines(mapping *map, test_case *made)
{
    const test_case *plain = map->plain;
    list_each(const requirement_id, id, &plain->tests) {
        requirement_id *added = list_add(&made->tests);
        if (!added)
            return false;
        *added = *id;
    }
    list_each(const case_condition, condition, &plain->conditions) {
        case_condition *added = list_add(&made->conditions);
        if (!added)
            return false;
        *added = *condition;
        added->peer = map_id(map, condition->peer);
        added->origin = map_id(map, condition->origin);
    }
    list_each(const case_command, each, &plain->commands) {
        case_command mapped = *each;
        judge_command *command = &mapped.command;
        command->peers = map_set(map, &command->peers);
        command->frame = map_frame(map, command->frame);
        if (command->kind == JUDGE_DO_MOVE || command->kind == JUDGE_DO_CELL)
            command->point = (command->kind == JUDGE_DO_CELL ? map_cell : map_position)(map, command->point);
        if (!case_add_command(made, &mapped))
            return false;
    }
    list_each(const case_expectation, expectation, &plain->expectations) {
        case_expectation *added = list_add(&made->expectations);
        if (!added || !map_expectation(map, expectation, added, &made->memory))
            return false;
    }
    return true;
}

static void set_header(mapping *map, test_case *made)
{
    const test_case *plain = map->plain;
    judge_subject *subject = &made->subject;
    *subject = plain->subject;
    subject->address = map_address(map, &subject->address);
    subject->bootstrap = map_address(map, &subject->bootstrap);
    subject->trust = map->trust;
    subject->game_id = map_game_id(map, subject->game_id);
    subject->game = map_game(map, subject->game);
    if (subject->has_cell)
        subject->cell = map_cell(map, subject->cell);
    made->title = plain->title;
    made->needs = plain->needs;
    made->id = map_id(map, plain->id);
    made->elapsed = plain->elapsed + map->later;
    made->end = plain->end;
    made->seed = plain->seed;
    made->server_key_flip = plain->server_key_flip;
    for (size_t i = 0; i < map->peer_count; i++)
        if (map->peers[i].is_bystander)
            ghost_wire_set_add(&made->bystanders, map->peers[i].new_id);
    case_derive_needs(made);
}

bool transformer_apply(const transformer *forms, case_form form, test_case *made, error_line *why)
{
    mapping map = forms->survey;
    case_init(made);
    const char *objection = mapping_arrange(&map, form, made);
    if (!objection && !add_packets(&map, made))
        objection = "a datagram would outgrow a limit, or no longer be read as it was";
    if (!objection && !add_lines(&map, made))
        objection = "out of memory";
    if (objection) {
        case_free(made);
        return error_set(why, "%s", objection);
    }
    set_header(&map, made);
    return true;
}

static case_form without_objections(const transformer *forms, case_form form, unsigned features)
{
    for (size_t i = 0; transformations[i].name; i++) {
        const transformation *each = &transformations[i];
        case_feature mode = each->value == GHOST_TRUST_SIGNED ? FEATURE_SIGNED : FEATURE_KEYED;
        unsigned needs = each->aspect == ASPECT_TRUST ? 1u << mode | 1u << FEATURE_KEYED : 0;
        if (mapping_objection(&forms->survey, each) || needs & ~features)
            form &= ~((case_form)1 << i);
    }
    return form;
}

/* Makes as much of the form as fits together, and returns that. */
static case_form apply_most(const transformer *forms, case_form wanted, test_case *made)
{
    error_line why;
    if (!wanted || transformer_apply(forms, wanted, made, &why))
        return wanted;
    case_form form = 0;
    for (case_form rest = wanted; rest; rest &= rest - 1) {
        test_case larger;
        if (!transformer_apply(forms, form | (rest & -rest), &larger, &why))
            continue;
        if (form)
            case_free(made);
        *made = larger;
        form |= rest & -rest;
    }
    return form;
}

static size_t count_turns(const test_case *plain, const form_choice *choice)
{
    size_t size = plain->packets.count + plain->commands.count;
    size_t affordable = PACKET_BUDGET / (size + SETUP_PACKETS);
    if (choice->thorough || affordable > USUAL_FORMS)
        return USUAL_FORMS;
    return affordable > 1 ? affordable : 1 + (size < LONG_CASE);
}

/* Judging takes time with the square of the members, so only one case in a few gets very many. */
static case_form without_crowd(const transformer *forms, case_form form)
{
    const transformation *company = form_part(form, ASPECT_BYSTANDERS);
    uint64_t odds = company ? (uint64_t)(company->value * company->value / AFFORDABLE_PAIRS) + 1 : 1;
    return mixed(forms->rotation) % odds ? form & ~((case_form)1 << (company - transformations)) : form;
}

/* Where frames follow time, the two aspects take turns. */
static case_form with_frames_or_time(const transformer *forms, case_form form)
{
    const transformation *frames = form_part(form, ASPECT_FRAMES);
    const transformation *time = form_part(form, ASPECT_TIME);
    if (!frames || !time || !mapping_frames_follow_time(&forms->survey))
        return form;
    return form & ~((case_form)1 << (((forms->turn + mixed(forms->rotation)) % 2 ? frames : time) -
                                     transformations));
}

/* Two turns come to the same form when the case keeps the aspects in which they differ. */
static bool was_given(const transformer *forms, case_form form)
{
    for (size_t i = 0; i < forms->given_count; i++)
        if (forms->given[i] == form)
            return true;
    return false;
}

case_form transformer_next(transformer *forms, const form_choice *choice, test_case *made)
{
    size_t turns = count_turns(forms->survey.plain, choice);
    while (forms->turn < turns || forms->left_out) {
        bool is_usual = forms->turn < turns;
        case_form wanted =
            is_usual ? form_usual(forms->turn++, forms->rotation) : forms->left_out & -forms->left_out;
        forms->left_out &= ~wanted;
        if (is_usual && mixed(mixed(forms->rotation + choice->seed) + forms->turn) % 100 >= choice->percent)
            continue;
        wanted = without_objections(forms, wanted, choice->features);
        wanted = choice->thorough ? wanted : with_frames_or_time(forms, without_crowd(forms, wanted));
        case_form form = apply_most(forms, wanted, made);
        forms->left_out |= is_usual && choice->thorough ? wanted & ~form : 0;
        if (!form)
            continue;
        if (was_given(forms, form)) {
            case_free(made);
            continue;
        }
        if (is_usual)
            forms->given[forms->given_count++] = form;
        return form;
    }
    return 0;
}

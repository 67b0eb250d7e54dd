/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs the conformance suite's rule engine, and keeps what it reports as findings. */
#include "analysis/analysis.h"

static judge *engine;
static const datagram *current;

static void on_violation(void *context G_GNUC_UNUSED, const judge_violation *violation)
{
    const requirement *broken = &requirements[violation->requirement];
    char party[sizeof "the server"] = "the server";
    if (violation->peer != WIRE_SERVER)
        snprintf(party, sizeof party, "peer %u", violation->peer);
    finding *added = finding_add(current, E_VIOLATION, (wire_bytes){0}, "%s broken by %s: %s", broken->id,
                                 party, violation->message);
    added->broken = broken;
    added->peer = violation->peer;
    for (size_t i = 0; i < JUDGE_MAX_EVIDENCE; i++)
        added->evidence[i] = (uint32_t)violation->evidence[i];
}

/* Drops and respawns are left to play.c, which shows them with the engine off too. */
static void on_event(void *context G_GNUC_UNUSED, const judge_event *event)
{
    static const struct {
        event_kind event;
        expert_id expert;
    } kinds[] = {
        [JUDGE_JOINED] = {EVENT_JOIN, E_MEMBERSHIP},
        [JUDGE_LEFT] = {EVENT_LEAVE, E_MEMBERSHIP},
        [JUDGE_REMOVED] = {EVENT_REMOVE, E_MEMBERSHIP},
        [JUDGE_GAP] = {EVENT_GAP, E_GAP},
        [JUDGE_RELAYING] = {EVENT_RELAY, E_RELAYING},
        [JUDGE_BAN] = {EVENT_BAN, E_G_BAN},
        [JUDGE_SKIP] = {EVENT_SKIP, E_G_SKIP},
        [JUDGE_BOND] = {EVENT_BOND, E_G_TEAM},
        [JUDGE_UNBOND] = {EVENT_UNBOND, E_G_TEAM},
        [JUDGE_REFUSE] = {EVENT_REFUSE, E_G_REFUSAL},
        [JUDGE_UNREFUSE] = {EVENT_UNREFUSE, E_G_REFUSAL},
    };
    if (event->kind >= G_N_ELEMENTS(kinds) || kinds[event->kind].event == EVENT_NONE)
        return;
    finding *added = finding_add(current, kinds[event->kind].expert, (wire_bytes){0}, "%c%s",
                                 g_ascii_toupper(event->message[0]), event->message + 1);
    added->event = kinds[event->kind].event;
    added->peer = event->peer;
    added->subject = event->subject;
}

void rules_begin_capture(bool enabled)
{
    if (!enabled)
        return;
    engine = judge_create(&(judge_settings){.on_violation = on_violation,
                                            .on_event = on_event,
                                            .keys = trust_keys(),
                                            .verify_mac = trust_verify_mac,
                                            .verify_signature = trust_verify_signature});
    if (!engine)
        report_failure("I3P: no memory for the rule engine");
}

void rules_end_capture(void)
{
    if (engine)
        judge_destroy(engine);
    engine = NULL;
}

static ghost_address endpoint_of(const address *host, uint32_t port)
{
    ghost_address endpoint = {.ip = {[10] = 0xff, [11] = 0xff}, .port = (uint16_t)port};
    if (host->type == AT_IPv4 || host->type == AT_IPv6)
        memcpy(endpoint.ip + sizeof endpoint.ip - host->len, host->data, (size_t)host->len);
    return endpoint;
}

void rules_observe(const datagram *first, tvbuff_t *payload)
{
    const packet_info *pinfo = first->pinfo;
    if (!engine || pinfo->flags.in_error_pkt || pinfo->fragmented)
        return;
    judge_packet packet = {
        .number = pinfo->num,
        .time_ns = first->record->time_ns,
        .source = endpoint_of(&pinfo->src, pinfo->srcport),
        .destination = endpoint_of(&pinfo->dst, pinfo->destport),
        .payload = first->bytes.data,
        .captured_size = tvb_captured_length(payload),
        .size = tvb_reported_length(payload),
    };
    current = first;
    if (!judge_observe(engine, &packet)) {
        finding_add(first, E_ENGINE_STOPPED, (wire_bytes){0}, "Later packets are not judged: %s",
                    judge_failure(engine));
        rules_end_capture();
    }
    current = NULL;
}

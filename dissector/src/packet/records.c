/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "packet/records.h"

#include "fields/fields.h"
#include "judge/judge.h"
#include "packet/damage.h"
#include "trace/trace.h"

#include <epan/exceptions.h>
#include <epan/proto_data.h>
#include <sys/stat.h>
#include <wiretap/wtap.h>

enum {
    KEY_LOG_POLL_US = 10000
};

static notebook *book;
static judge *engine;
static capture_survey *survey; /* with the engine */
/* By packet number, the index plus 1 of a payload's first datagram. Wireshark's own list for each packet
 * costs ten times as much, and is used only for further payloads under one number. */
static GArray *first_payloads;
static struct {
    trace_keys *keys;
    const char *path;
    off_t size;
    int64_t polled_at;
} key_log;

/* The UDP payload that the judge is being shown. Its findings go to the first datagram. */
static struct {
    const datagram *datagrams;
    kept_datagram *first;
} judged;

static off_t key_log_size(void)
{
    struct stat status;
    return stat(key_log.path, &status) == 0 ? status.st_size : -1;
}

static void open_key_log(const char *path)
{
    key_log.keys = trace_keys_create();
    key_log.path = wmem_strdup(wmem_file_scope(), path);
    key_log.size = key_log_size();
    error_line error = {"out of memory"};
    if (!key_log.keys || !trace_keys_load(key_log.keys, key_log.path, &error))
        report_failure("I3P key log: %s", error.text);
}

/* Takes in lines that a running game has added. */
static void follow_key_log(void)
{
    if (!key_log.keys || g_get_monotonic_time() - key_log.polled_at < KEY_LOG_POLL_US)
        return;
    key_log.polled_at = g_get_monotonic_time();
    off_t size = key_log_size();
    /* A line that is half written fails now, and is read when the file grows again. */
    if (size != key_log.size)
        trace_keys_load(key_log.keys, key_log.path, NULL);
    key_log.size = size;
}

static void on_violation(void *context G_GNUC_UNUSED, const judge_violation *violation)
{
    notebook_add_violation(book, judged.first, violation);
    survey_add_violation(survey, violation);
}

static void on_event(void *context G_GNUC_UNUSED, const judge_event *event)
{
    notebook_add_event(book, judged.first, event);
    survey_add_event(survey, event);
}

static void on_wait(void *context G_GNUC_UNUSED, const symptom *wait)
{
    notebook_add_wait(book, judged.first, wait);
}

static void on_diagnosed_drop(void *context G_GNUC_UNUSED, const symptom *drop)
{
    notebook_add_cause(book, drop);
}

/* These two spare the judge what has just been verified for the kept trace. */
static trace_authenticity recall_mac(const trace_keys *keys, const uint8_t *data, size_t size)
{
    for (const datagram *self = judged.datagrams; self; self = self->next)
        if (self->bytes.data == data && self->bytes.size == size &&
            self->record->mac != KEPT_PROOF_UNVERIFIED)
            return self->record->mac == KEPT_PROOF_GOOD ? TRACE_AUTHENTIC : TRACE_FORGED;
    return trace_keys_verify(keys, data, size);
}

static bool recall_signature(const uint8_t key[GHOST_KEY_SIZE], uint8_t type, uint32_t game, wire_bytes body)
{
    return kept_signature_is_correct(notebook_trace(book), key, type, game, body);
}

void records_begin_capture(const char *key_log_path, bool checks_rules)
{
    if (key_log_path && *key_log_path)
        open_key_log(key_log_path);
    book = notebook_create();
    first_payloads = g_array_new(false, true, sizeof(uint32_t));
    if (checks_rules)
        survey = survey_create(&(survey_settings){
            .on_wait = on_wait, .on_diagnosed_drop = on_diagnosed_drop, .is_for_drops = true});
    if (survey)
        engine = judge_create(&(judge_settings){.on_violation = on_violation,
                                                .on_event = on_event,
                                                .keys = key_log.keys,
                                                .verify_mac = recall_mac,
                                                .verify_signature = recall_signature});
    if (engine)
        trace_listen(judge_trace(engine),
                     &(trace_listener){.context = survey, .datagram = survey_add_datagram});
    if (!book || (checks_rules && !engine))
        report_failure("I3P: out of memory, or libsodium cannot start");
}

void records_end_first_pass(void)
{
    if (survey && book)
        survey_diagnose_rest(survey);
}

void records_end_capture(void)
{
    judge_destroy(engine);
    survey_destroy(survey);
    survey = NULL;
    if (first_payloads)
        g_array_free(first_payloads, true);
    first_payloads = NULL;
    notebook_destroy(book);
    if (key_log.keys)
        trace_keys_destroy(key_log.keys);
    engine = NULL;
    book = NULL;
    key_log.keys = NULL;
}

static ghost_address endpoint_of(const address *host, uint32_t port)
{
    ghost_address endpoint = {.ip = {[10] = 0xff, [11] = 0xff}, .port = (uint16_t)port};
    if (host->type == AT_IPv4 || host->type == AT_IPv6)
        memcpy(endpoint.ip + sizeof endpoint.ip - host->len, host->data, (size_t)host->len);
    return endpoint;
}

static kept_datagram *keep(const datagram *self, const trace_packet *packet, const char *damage)
{
    const opened_datagram *opened = datagram_open(self);
    trace_datagram in = {.packet = packet,
                         .bytes = self->bytes,
                         .status = opened->status,
                         .header = &self->header,
                         .opened = &opened->wire,
                         .row = opened->has_row ? &opened->wire.matrix.row : NULL,
                         .is_cut = self->is_truncated};
    if (!damage && !in.is_cut && (in.status == WIRE_OK || in.status == WIRE_UNKNOWN_CRITICAL))
        in.authenticity = trace_keys_test(key_log.keys, in.header, in.bytes);
    kept_datagram *record =
        !book    ? NULL
        : damage ? notebook_add_damaged(book, &in, self->size, damage)
                 : notebook_add_datagram(book, &in, self->size, self->pinfo->flags.in_error_pkt);
    if (!record)
        THROW(OutOfMemoryError);
    return record;
}

static void take_comments(const packet_info *pinfo)
{
    wtap_block_t block = pinfo->rec ? pinfo->rec->block : NULL;
    unsigned count = block ? wtap_block_count_option(block, OPT_COMMENT) : 0;
    for (unsigned i = 0; i < count; i++) {
        char *comment;
        char text[SCRIPTED_TEXT_SIZE];
        if (wtap_block_get_nth_string_option_value(block, OPT_COMMENT, i, &comment) == WTAP_OPTTYPE_SUCCESS &&
            judge_take_comment(engine, comment, strlen(comment)))
            notebook_add_note(book, judged.first, NOTE_SCRIPTED, "%s",
                              scripted_describe(*judge_tested(engine), text));
    }
}

static uint64_t in_ns(const nstime_t *time)
{
    return (uint64_t)time->secs * 1000000000 + (uint64_t)time->nsecs;
}

static kept_datagram *add_payload(datagram *first, tvbuff_t *payload)
{
    const packet_info *pinfo = first->pinfo;
    trace_packet packet = {
        .number = pinfo->num,
        .time_ns = (int64_t)in_ns(&pinfo->abs_ts),
        .source = endpoint_of(&pinfo->src, pinfo->srcport),
        .destination = endpoint_of(&pinfo->dst, pinfo->destport),
        .payload = first->bytes.data,
        .captured_size = tvb_captured_length(payload),
        .size = payload_size_as_sent(payload, pinfo),
    };
    const char *damage = damage_to(first);
    /* Its times count from the capture's first packet, of whatever protocol. */
    if (engine && !survey->now.packet)
        survey_end_packet(survey, 1, (int64_t)((uint64_t)packet.time_ns - in_ns(&pinfo->rel_ts)), NULL);
    follow_key_log();
    judged.datagrams = first;
    first->record = judged.first = keep(first, &packet, damage);
    unsigned count = 1;
    for (datagram *self = first->next; self; self = self->next, count++)
        self->record = keep(self, &packet, damage);
    if (count > 1)
        notebook_add_note(book, judged.first, NOTE_GLUED, "%u datagrams were captured as one", count);
    if (count == 1 && !first->is_truncated && datagram_open(first)->status == WIRE_OK)
        packet.opened = &datagram_open(first)->wire;
    if (engine && pinfo->num == 1)
        take_comments(pinfo);
    if (engine && !damage && !pinfo->flags.in_error_pkt && !pinfo->fragmented &&
        !judge_observe(engine, &packet)) {
        notebook_add_note(book, judged.first, NOTE_ENGINE_STOPPED, "Later packets are not judged: %s",
                          judge_failure(engine));
        judge_destroy(engine);
        engine = NULL;
    }
    if (engine && !survey_end_packet(survey, pinfo->num, packet.time_ns, NULL))
        THROW(OutOfMemoryError);
    return judged.first;
}

/* Tunnels can put several UDP payloads in one packet. Their bytes tell them apart in every pass. */
static bool attach_known(datagram *first, const kept_datagram *record)
{
    const kept_trace *kept = notebook_trace(book);
    for (datagram *self = first; self; self = self->next) {
        if (!record || record->digest != (uint32_t)kept_digest(kept, self->bytes))
            return false;
        self->record = record;
        record = kept_datagram_at(kept, record->index + 1);
    }
    return true;
}

/* Under a read filter, Wireshark gives many packets the same number. */
static const kept_datagram *first_payload(const packet_info *pinfo)
{
    uint32_t place = first_payloads && pinfo->num < first_payloads->len
                         ? g_array_index(first_payloads, uint32_t, pinfo->num)
                         : 0;
    return place ? kept_datagram_at(notebook_trace(book), place - 1) : NULL;
}

static const kept_datagram *further_payload(packet_info *pinfo, uint32_t index)
{
    return p_get_proto_data(wmem_file_scope(), pinfo, proto_i3p, index);
}

void records_attach(datagram *first, tvbuff_t *payload)
{
    packet_info *pinfo = first->pinfo;
    uint32_t index = 0;
    for (const kept_datagram *known; (known = further_payload(pinfo, index)); index++)
        if (attach_known(first, known))
            return;
    const kept_datagram *known = first_payload(pinfo);
    bool is_same_frame =
        known && (PINFO_FD_VISITED(pinfo) || known->time_ns == (int64_t)in_ns(&pinfo->abs_ts));
    if (is_same_frame && attach_known(first, known))
        return;
    if (!is_same_frame)
        damage_examine_frame(pinfo);
    kept_datagram *added = add_payload(first, payload);
    if (known) {
        p_add_proto_data(wmem_file_scope(), pinfo, proto_i3p, index, added);
        return;
    }
    if (pinfo->num >= first_payloads->len)
        g_array_set_size(first_payloads, pinfo->num + 1);
    g_array_index(first_payloads, uint32_t, pinfo->num) = added->index + 1;
}

const kept_datagram *records_of_packet(packet_info *pinfo)
{
    const kept_datagram *last = first_payload(pinfo);
    for (uint32_t index = 0; further_payload(pinfo, index); index++)
        last = further_payload(pinfo, index);
    return last;
}

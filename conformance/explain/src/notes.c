#include "explain/notes.h"

#include "explain/grounds.h"
#include "support/list.h"

#include <stdio.h>
#include <string.h>

enum {
    NUMBER_OFFSET = 14,
    ECHO_OFFSET = 22,
    NOTE_SIZE = 3 * JUDGE_MESSAGE_SIZE,
    HEADLINE_SIZE = 64 * GHOST_MAX_MEMBERS
};

struct notebook {
    kept_trace *kept;
    arena memory;
    bool out_of_memory;
    note discarded; /* stands in for a note that there was no memory for */

    /* The datagram that is being added. */
    const trace_datagram *in;
    kept_datagram *now;
    size_t size;
    bool is_quoted;
    const char *damage;
};

static const char *keep_text(notebook *book, const char *text)
{
    const char *copy = arena_text(&book->memory, text);
    book->out_of_memory |= !copy;
    return copy;
}

PRINTF_LIKE(4, 0)
static note *append(notebook *book, kept_datagram *on, note_kind kind, const char *format, va_list arguments)
{
    char text[NOTE_SIZE];
    vsnprintf(text, sizeof text, format, arguments);
    const char *kept_text = strchr(format, '%') ? keep_text(book, text) : format;
    kept_rarities *rare = kept_obtain_rarities(book->kept, on);
    note *added = kept_text && rare ? arena_allocate(&book->memory, sizeof *added) : NULL;
    book->out_of_memory |= !added;
    if (!added)
        return &book->discarded;
    *added = (note){.kind = kind, .text = kept_text};
    note *last = rare->notes;
    while (last && last->next)
        last = last->next;
    if (last)
        last->next = added;
    else
        rare->notes = added;
    return added;
}

note *notebook_add_note(notebook *book, kept_datagram *on, note_kind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    note *added = append(book, on, kind, format, arguments);
    va_end(arguments);
    return added;
}

/* On the datagram that is being added. `where` lies in it, or is empty. */
PRINTF_LIKE(4, 5)
static note *note_bytes(notebook *book, note_kind kind, wire_bytes where, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    note *added = append(book, book->now, kind, format, arguments);
    va_end(arguments);
    wire_bytes bytes = book->in->bytes;
    added->offset = (uint16_t)(where.data ? where.data - bytes.data : 0);
    added->size = (uint16_t)min_size(where.size, bytes.size - added->offset);
    return added;
}

static void note_form(notebook *book)
{
    const trace_datagram *in = book->in;
    const wire_fault *fault = &in->opened->fault;
    wire_bytes where = {fault->where, 1};
    if (book->damage) {
        note_bytes(book, NOTE_DAMAGED, (wire_bytes){0}, "Damaged on its way: %s", book->damage);
    } else if (in->status == WIRE_FOREIGN) {
        note_bytes(book, NOTE_FOREIGN, where, "Not I3P version 1: the %s %s", fault->field, fault->problem);
    } else if (in->status == WIRE_UNKNOWN_CRITICAL) {
        note_bytes(book, NOTE_CRITICAL, where,
                   "Unknown critical signal 0x%02x: the datagram is dropped whole", *fault->where);
    } else if (in->status == WIRE_MALFORMED) {
        const char *signal = ghost_wire_signal_name(in->opened->faulty_signal);
        note_bytes(book, NOTE_MALFORMED, where, "Malformed%s%s: %s %s", signal ? " " : "",
                   signal ? signal : "", fault->field, fault->problem);
    } else if (in->is_cut && !book->is_quoted) {
        note_bytes(book, NOTE_TRUNCATED, (wire_bytes){0},
                   "Only %zu of the datagram's %zu bytes were captured", in->bytes.size, book->size);
    }
}

static wire_bytes last_bytes(wire_bytes bytes, size_t count)
{
    return (wire_bytes){bytes.data + bytes.size - count, count};
}

static void on_datagram(void *context, kept_datagram *now)
{
    notebook *book = context;
    book->now = now;
    note_form(book);
    if (now->mac == KEPT_PROOF_BAD)
        note_bytes(book, NOTE_BAD_MAC, last_bytes(book->in->bytes, WIRE_MAC_SIZE),
                   "Wrong MAC: the datagram is forged or damaged, or the key log is another game's");
    if (!kept_game_of(now))
        return;
    wire_bytes number = {book->in->bytes.data + NUMBER_OFFSET, sizeof(uint32_t)};
    if (now->rare->original)
        note_bytes(book, NOTE_DUPLICATE, number, "Duplicate datagram");
    else if (now->is_reordered)
        note_bytes(book, NOTE_REORDERED, number, "Datagram out of order");
    else if (now->rare->missing)
        note_bytes(book, NOTE_MISSING, number,
                   "Earlier datagrams of this link are lost, late or not captured");
}

static void on_loss(void *context, const kept_datagram *first, uint32_t count)
{
    const notebook *book = context;
    wire_bytes echo = {book->in->bytes.data + ECHO_OFFSET, sizeof(uint32_t)};
    note *added = note_bytes(context, NOTE_LOST, echo,
                             "Datagrams the other way were captured, but lost or overtaken later");
    added->evidence[0] = first->packet;
    added->value = count;
}

static void note_retransmission(notebook *book)
{
    kept_each_copy(copy, book->now) {
        if (!copy->is_retransmission)
            continue;
        wire_bytes payload = {book->in->bytes.data + copy->payload_offset, copy->payload_size};
        note_bytes(book, NOTE_RETRANSMISSION, payload,
                   "A message is sent again, for its recipient still lacks it");
        return;
    }
}

static void on_bad_signature(void *context, const wire_signal *signal, ghost_peer_id signer)
{
    note_bytes(context, NOTE_BAD_SIGNATURE, last_bytes(signal->body, WIRE_SIGNATURE_SIZE),
               "Wrong signature on a %s of peer %u", ghost_wire_signal_name(signal->type), signer);
}

static void on_altered_copy(void *context, const wire_message *copy, const kept_message *first)
{
    note *added = note_bytes(context, NOTE_ALTERED, copy->payload,
                             "Message %u of peer %u differs from the copy in packet %u", copy->number,
                             copy->origin, first->first_in->packet);
    added->evidence[0] = first->first_in->packet;
}

static void note_mismatch(notebook *book, wire_bytes payload, const kept_message *other, uint32_t frame)
{
    note *added =
        note_bytes(book, NOTE_MISMATCH, payload,
                   "The reveal of peer %u for frame %u does not match its commitment", other->origin, frame);
    added->evidence[0] = other->first_in->packet;
}

/* On whichever half is captured later. */
static void note_mismatches(notebook *book, const kept_message *message, wire_bytes payload,
                            const wire_ghost_message *ghost)
{
    for (size_t i = 0; i < kept_count_reveals(ghost); i++) {
        kept_reveal reveal = kept_test_reveal(book->now, message, ghost, i);
        if (reveal.proof == KEPT_PROOF_BAD)
            note_mismatch(book, payload, reveal.commit, reveal.frame);
    }
    const kept_message *reveal =
        ghost->play == WIRE_COMMIT ? kept_revealing(kept_game_of(book->now), message) : NULL;
    if (reveal && reveal != message && kept_commitment_proof(book->now, message) == KEPT_PROOF_BAD)
        note_mismatch(book, payload, reveal, ghost->frame);
}

static void note_decision(notebook *book, ghost_peer_id origin, const kept_grounds *facts,
                          const wire_grounds *grounds, wire_bytes payload)
{
    char sentence[GROUNDS_SENTENCE_SIZE];
    grounds_sentence(origin, facts, grounds, sentence);
    note *added = note_bytes(book, NOTE_DROP, payload, "%s", sentence);
    added->event = EVENT_DROP;
    added->peer = origin;
    added->subject = grounds->peer;
    if (grounds->type == WIRE_RESPAWN) {
        added->kind = NOTE_RESPAWN;
        added->event = EVENT_RESPAWN;
    } else if (wire_grounds_are_boot(grounds)) {
        added->kind = NOTE_BOOT;
        added->event = EVENT_BOOT;
    }
}

static void note_decisions(notebook *book, kept_message *message, wire_bytes payload,
                           const wire_ghost_message *ghost)
{
    char headline[HEADLINE_SIZE];
    size_t length = 0;
    for (size_t i = 0; i < ghost->grounds_count; i++) {
        const wire_grounds *grounds = &ghost->grounds[i];
        if (grounds->type == WIRE_VIEW)
            continue;
        kept_grounds facts = kept_weigh(book->now, message, grounds);
        if (length < sizeof headline)
            length +=
                (size_t)snprintf(headline + length, sizeof headline - length, "%s%s", length ? ", " : "",
                                 grounds_headline(message->origin, &facts, grounds).text);
        if (message->is_trusted)
            note_decision(book, message->origin, &facts, grounds, payload);
    }
    if (length)
        message->play->headline = keep_text(book, headline);
}

static void on_ghost_message(void *context, kept_message *message, wire_bytes payload,
                             const wire_ghost_message *ghost)
{
    notebook *book = context;
    if (message->play) {
        if (message->is_trusted)
            note_mismatches(book, message, payload, ghost);
        note_decisions(book, message, payload, ghost);
    } else if (book->now->is_well_formed && !book->damage) {
        note_bytes(book, NOTE_UNREADABLE, (wire_bytes){ghost->fault.where, 1},
                   "Message %u of peer %u is unreadable: %s %s", message->number, message->origin,
                   ghost->fault.field, ghost->fault.problem);
    }
}

kept_datagram *notebook_add_datagram(notebook *book, const trace_datagram *datagram, size_t size,
                                     bool is_quoted)
{
    book->in = datagram;
    book->size = size;
    book->is_quoted = is_quoted;
    kept_datagram *added = is_quoted ? kept_add_quoted(book->kept, datagram) : kept_add(book->kept, datagram);
    if (added && !added->rare->original)
        note_retransmission(book);
    return book->out_of_memory ? NULL : added;
}

kept_datagram *notebook_add_damaged(notebook *book, const trace_datagram *datagram, size_t size,
                                    const char *cause)
{
    book->damage = cause;
    kept_datagram *added = notebook_add_datagram(book, datagram, size, true);
    book->damage = NULL;
    return added;
}

void notebook_add_violation(notebook *book, kept_datagram *on, const judge_violation *violation)
{
    const requirement *broken = &requirements[violation->requirement];
    char party[sizeof "the server"] = "the server";
    if (violation->peer != WIRE_SERVER)
        snprintf(party, sizeof party, "peer %u", violation->peer);
    note *added = notebook_add_note(book, on, NOTE_VIOLATION, "%s broken by %s: %s", broken->id, party,
                                    violation->message);
    added->broken = broken;
    added->peer = violation->peer;
    for (size_t i = 0; i < JUDGE_MAX_EVIDENCE; i++)
        added->evidence[i] = (uint32_t)violation->evidence[i];
}

void notebook_add_event(notebook *book, kept_datagram *on, const judge_event *event)
{
    static const struct {
        note_event event;
        note_kind note;
    } kinds[] = {
        [JUDGE_JOINED] = {EVENT_JOIN, NOTE_MEMBERSHIP},
        [JUDGE_LEFT] = {EVENT_LEAVE, NOTE_MEMBERSHIP},
        [JUDGE_REMOVED] = {EVENT_REMOVE, NOTE_MEMBERSHIP},
        [JUDGE_GAP] = {EVENT_GAP, NOTE_GAP},
        [JUDGE_RELAYING] = {EVENT_RELAY, NOTE_RELAYING},
        [JUDGE_BAN] = {EVENT_BAN, NOTE_BAN},
        [JUDGE_SKIP] = {EVENT_SKIP, NOTE_SKIP},
        [JUDGE_BOND] = {EVENT_BOND, NOTE_TEAM},
        [JUDGE_UNBOND] = {EVENT_UNBOND, NOTE_TEAM},
        [JUDGE_REFUSE] = {EVENT_REFUSE, NOTE_REFUSAL},
        [JUDGE_UNREFUSE] = {EVENT_UNREFUSE, NOTE_REFUSAL},
        [JUDGE_DIVERGED] = {EVENT_DIVERGE, NOTE_DIVERGED},
    };
    if (event->kind >= sizeof kinds / sizeof *kinds || kinds[event->kind].event == EVENT_NONE)
        return;
    /* Not toupper, which follows the host's locale. */
    char first = event->message[0];
    int capital = first >= 'a' && first <= 'z' ? first - 'a' + 'A' : first;
    note *added = notebook_add_note(book, on, kinds[event->kind].note, "%c%s", capital, event->message + 1);
    added->event = kinds[event->kind].event;
    added->peer = event->peer;
    added->subject = event->subject;
    added->value = event->frame;
}

void notebook_add_wait(notebook *book, kept_datagram *on, const symptom *wait)
{
    uint32_t length = (uint32_t)min_of(wait->first_wait_us, UINT32_MAX);
    words whom = wait->subject ? words_of(" for peer %u", wait->subject) : words_of("%s", "");
    words when = wait->frame ? words_of(" in frame %u", wait->frame) : words_of("%s", "");
    note *added = notebook_add_note(book, on, NOTE_LONG_WAIT, "Peer %u lost %u ms waiting%s%s", wait->peer,
                                    (unsigned)((length + UINT64_C(500)) / 1000), when.text, whom.text);
    added->peer = wait->peer;
    added->subject = wait->subject;
    added->value = length;
}

static bool awaits_cause(const kept_datagram *datagram, const symptom *drop)
{
    int open = 0;
    for (const note *found = first_note(datagram); found; found = found->next)
        if (found->peer == drop->peer && found->subject == drop->subject)
            open += (found->kind == NOTE_BOOT || found->kind == NOTE_DROP) - (found->kind == NOTE_CAUSE);
    return open > 0 && kept_game_id(datagram) == drop->game;
}

void notebook_add_cause(notebook *book, const symptom *drop)
{
    const kept_datagram *first = kept_find_packet(book->kept, (uint32_t)drop->first_packet);
    kept_datagram *on = first ? kept_datagram_at(book->kept, first->index) : NULL;
    while (on && on->packet == first->packet && !awaits_cause(on, drop))
        on = kept_datagram_at(book->kept, on->index + 1);
    if (!on || on->packet != first->packet)
        return;
    note *added = notebook_add_note(book, on, NOTE_CAUSE, "Cause of the drop of peer %u, %s: %s",
                                    drop->subject, cause_name(drop->diagnosis.cause), drop->diagnosis.text);
    added->peer = drop->peer;
    added->subject = drop->subject;
    added->value = drop->diagnosis.cause;
}

notebook *notebook_create(void)
{
    notebook *book = calloc(1, sizeof *book);
    if (!book)
        return NULL;
    book->kept = kept_create(&(kept_settings){
        .listener = {book, on_datagram, on_loss, on_bad_signature, on_altered_copy, on_ghost_message},
        .checks_signatures = true});
    if (book->kept)
        return book;
    free(book);
    return NULL;
}

void notebook_destroy(notebook *book)
{
    if (!book)
        return;
    kept_destroy(book->kept);
    arena_free(&book->memory);
    free(book);
}

kept_trace *notebook_trace(notebook *book)
{
    return book->kept;
}

#include "decode.h"
#include "reader.h"

#include <inttypes.h>

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

/* Such as "IP protocol 50 (ESP)". */
static error_line name_of(capture_protocol id)
{
    static const char *const numberings[] = {
        [CAPTURE_LINK_TYPE] = "link type",     [CAPTURE_ETHER_TYPE] = "EtherType",
        [CAPTURE_GRE_TYPE] = "GRE type",       [CAPTURE_PPP_PROTOCOL] = "PPP protocol",
        [CAPTURE_IP_PROTOCOL] = "IP protocol", [CAPTURE_UDP_PORT] = "UDP port"};
    const protocol *known = find_protocol(id.numbering, id.number);
    const char *name = known ? known->name : NULL;
    if (!name && id.numbering == CAPTURE_LINK_TYPE)
        name = libpcap_link_name(id.number);
    error_line text;
    if (id.numbering == CAPTURE_CLOSED_WIFI)
        error_set(&text, "%s 802.11", id.number ? "fragmented" : "encrypted");
    else if (id.numbering >= CAPTURE_ETHER_TYPE && id.numbering <= CAPTURE_PPP_PROTOCOL)
        error_set(&text, "%s 0x%04" PRIx32, numberings[id.numbering], id.number);
    else
        error_set(&text, "%s %" PRIu32, numberings[id.numbering], id.number);
    if (name)
        error_set(&text, "%s (%s)", text.text, name);
    return text;
}

static void append_counts(error_line *line, const char *heading, const capture_counts *all, size_t most)
{
    for (size_t i = 0; i < all->size && i < most; i++) {
        uint64_t packets = all->counts[i].packets;
        error_set(line, "%s%s%" PRIu64 " packet%s of %s", line->text, i ? ", " : heading, packets,
                  plural(packets), name_of(all->counts[i].protocol).text);
    }
    if (all->size > most)
        error_set(line, "%s, and more", line->text);
}

bool capture_describe_contents(const capture_totals *totals, error_line *line)
{
    *line = (error_line){""};
    append_counts(line, "the capture has ", &totals->links, 3);
    append_counts(line, "; not opened: ", totals->unopened.size ? &totals->unopened : &totals->unknown_links,
                  6);
    return totals->links.size;
}

static uint64_t unnamed_link_packets(const capture_totals *totals)
{
    uint64_t packets = totals->by_content[CAPTURE_UNKNOWN_LINK];
    for (size_t i = 0; i < totals->unknown_links.size; i++)
        packets -= totals->unknown_links.counts[i].packets;
    return packets;
}

bool capture_warning(const capture_totals *totals, size_t index, error_line *warning)
{
    if (totals->cut_short && index-- == 0) {
        if (totals->cut_file)
            error_set(warning, "%s is cut short", totals->cut_file);
        else
            error_set(warning, "the capture is cut short after %" PRIu64 " whole packet%s", totals->packets,
                      plural(totals->packets));
        return true;
    }
    if (index < totals->unknown_links.size) {
        const struct capture_count *link = &totals->unknown_links.counts[index];
        error_set(warning, "skipped %" PRIu64 " packet%s of %s, which is not decoded", link->packets,
                  plural(link->packets), name_of(link->protocol).text);
        return true;
    }
    index -= totals->unknown_links.size;
    if (totals->searched.size && index-- == 0) {
        error_line found = {""};
        append_counts(&found, "", &totals->searched, 3);
        error_set(warning, "a search found datagrams in %s; it finds no fragments, and no marks of damage",
                  found.text);
        return true;
    }
    uint64_t wrong_sums = totals->by_damage[CAPTURE_WRONG_FCS] + totals->by_damage[CAPTURE_WRONG_CHECKSUM];
    const struct {
        const char *before;
        uint64_t count;
        const char *noun;
        const char *after;
    } kinds[] = {
        {"skipped", unnamed_link_packets(totals), "packet", " of further link types that are not decoded"},
        {"the capturing host dropped", totals->dropped, "packet", ""},
        {"the snapshot length cut", totals->cut_datagrams, "UDP datagram", "; capture with -s 0"},
        {"the snapshot length cut", totals->by_content[CAPTURE_HEADERS_CUT], "packet",
         " inside the headers; capture with -s 0"},
        {"fragments are missing from", totals->incomplete_datagrams - totals->evicted_datagrams,
         "IP datagram", ""},
        {"gave up on", totals->evicted_datagrams, "fragmented datagram",
         " at the reassembly limit of 1024 datagrams or 8 MiB"},
        {"skipped", totals->by_content[CAPTURE_DAMAGED] - wrong_sums, "damaged packet", ""},
        {"skipped", totals->by_damage[CAPTURE_WRONG_FCS], "damaged packet", " with a wrong FCS"},
        {"skipped", totals->by_damage[CAPTURE_WRONG_CHECKSUM], "damaged packet",
         " with a wrong checksum, where others are right"},
        {"cannot see into", totals->by_content[CAPTURE_OPAQUE], "packet",
         " (encrypted, an 802.11 fragment or nested too deeply)"},
        {"left out", totals->comments_left_out, "comment", " past the limit of 1024 on a packet"},
    };
    _Static_assert(CAPTURE_MAX_REASSEMBLIES == 1024, "a message above states this limit");
    _Static_assert(CAPTURE_MAX_REASSEMBLY_BYTES == 8 << 20, "a message above states this limit");
    _Static_assert(CAPTURE_MAX_COMMENTS == 1024, "a message above states this limit");
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        if (kinds[i].count && index-- == 0) {
            error_set(warning, "%s %" PRIu64 " %s%s%s", kinds[i].before, kinds[i].count, kinds[i].noun,
                      plural(kinds[i].count), kinds[i].after);
            return true;
        }
    }
    return false;
}

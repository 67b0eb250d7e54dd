#include "capture/capture.h"

#include <inttypes.h>
#include <pcap/pcap.h>

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static void describe_link(const capture_link_count *link, error_line *warning)
{
    const char *name = pcap_datalink_val_to_name(link->link_type);
    error_set(warning, "skipped %" PRIu64 " packet%s of link type %u (%s), which is not decoded",
              link->packets, plural(link->packets), (unsigned)link->link_type, name ? name : "unnamed");
}

static uint64_t unnamed_link_packets(const capture_totals *totals)
{
    uint64_t packets = totals->by_content[CAPTURE_UNKNOWN_LINK];
    for (size_t i = 0; i < totals->unknown_link_count; i++)
        packets -= totals->unknown_links[i].packets;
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
    if (index < totals->unknown_link_count) {
        describe_link(&totals->unknown_links[index], warning);
        return true;
    }
    index -= totals->unknown_link_count;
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
        {"skipped", totals->by_content[CAPTURE_DAMAGED], "damaged packet", ""},
        {"cannot see into", totals->by_content[CAPTURE_OPAQUE], "packet",
         " (encrypted, aggregated or nested too deeply)"},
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

#include "merge.h"

#include <inttypes.h>
#include <string.h>

static bool name_inputs(merge *all, const char *const *paths, size_t count, error_line *error)
{
    all->inputs = calloc(count, sizeof *all->inputs);
    all->stretches = calloc(count > 1 ? CAPTURE_MAX_STRETCHES : 1, sizeof *all->stretches);
    while (all->inputs && all->stretches && all->count < count) {
        char *path = strdup(paths[all->count]);
        if (!path)
            break;
        all->inputs[all->count++] = (merged_input){
            .path = path, .name = strcmp(path, "-") == 0 ? "standard input" : path, .first_ns = -1};
    }
    return all->count == count || error_set(error, "%s: out of memory", paths[0]);
}

static bool make_reader(merged_input *input, error_line *error)
{
    input->reader = calloc(1, sizeof *input->reader);
    if (!input->reader)
        return error_set(error, "%s: out of memory", input->name);
    input->reader->name = input->name;
    return true;
}

static void drop_reader(merged_input *input)
{
    if (input->reader)
        reader_close(input->reader);
    free(input->reader);
    input->reader = NULL;
}

static bool refuse(const merged_input *input, error_line *error)
{
    return error_set(error, "%s: %s", input->name, input->reader->error.text);
}

static capture_status read_nothing(record_reader *reader, capture_frame *frame)
{
    (void)reader;
    (void)frame;
    return CAPTURE_END;
}

static bool open_file(const merge *all, merged_input *input, error_line *error)
{
    if (!make_reader(input, error))
        return false;
    if (reader_open_file(input->reader, input->path, &all->settings))
        return true;
    /* The newest file of a ring buffer can still be empty. */
    input->reader->read_record = read_nothing;
    return (all->count > 1 && input->reader->totals.cut_short) || refuse(input, error);
}

static bool can_read_twice(const source *bytes)
{
    return bytes->is_regular && bytes->owns_fd;
}

/* Damage before the first packet is met again, and reported, when the file is read in earnest. */
static void find_first_time(merged_input *input)
{
    record_reader *reader = input->reader;
    while (input->first_ns < 0 && reader->read_record(reader, &input->frame) == CAPTURE_FRAME)
        if (is_packet_block(reader->latest.block.type))
            input->first_ns = input->frame.time_ns;
    drop_reader(input);
}

/* A shorter name goes first, so that game.pcap9 is before game.pcap10. */
static int by_first_time(const void *one, const void *other)
{
    const merged_input *a = one;
    const merged_input *b = other;
    int order = order_of(a->first_ns, b->first_ns);
    order = order ? order : order_of((int64_t)strlen(a->path), (int64_t)strlen(b->path));
    return order ? order : strcmp(a->path, b->path);
}

bool merge_open_files(merge *all, const char *const *paths, size_t count, error_line *error)
{
    if (count == 0)
        return error_set(error, "no file is named");
    size_t standard_inputs = 0;
    for (size_t i = 0; i < count; i++)
        standard_inputs += strcmp(paths[i], "-") == 0;
    if (standard_inputs > 1)
        return error_set(error, "standard input can be read only once");
    if (!name_inputs(all, paths, count, error))
        return false;
    bool has_pipe = false;
    for (merged_input *input = all->inputs; input < all->inputs + count; input++) {
        if (!open_file(all, input, error))
            return false;
        const source *bytes = &input->reader->input;
        all->size += bytes->size;
        has_pipe |= !bytes->is_regular;
        if (count > 1 && can_read_twice(bytes))
            find_first_time(input);
    }
    all->size = has_pipe ? 0 : all->size;
    qsort(all->inputs, count, sizeof *all->inputs, by_first_time);
    return true;
}

bool merge_open_memory(merge *all, const char *name, const void *bytes, size_t size, error_line *error)
{
    all->size = size;
    return name_inputs(all, &name, 1, error) && make_reader(all->inputs, error) &&
           (reader_open_memory(all->inputs->reader, bytes, size) || refuse(all->inputs, error));
}

bool merge_open_live(merge *all, const char *interface, error_line *error)
{
    return name_inputs(all, &interface, 1, error) && make_reader(all->inputs, error) &&
           (libpcap_open_live(all->inputs->reader, &all->settings) || refuse(all->inputs, error));
}

const char *merge_first_file(const merge *all)
{
    for (const merged_input *input = all->inputs; input < all->inputs + all->count; input++)
        if (input->reader ? can_read_twice(&input->reader->input) : input->first_ns >= 0)
            return input->path;
    return NULL;
}

void merge_close(merge *all)
{
    for (size_t i = 0; i < all->count; i++) {
        drop_reader(&all->inputs[i]);
        free(all->inputs[i].path);
        free(all->inputs[i].interfaces.items);
    }
    free(all->inputs);
    free(all->stretches);
}

static void add_totals(capture_totals *sum, const capture_totals *more)
{
    sum->dropped += more->dropped;
    sum->comments_left_out += more->comments_left_out;
    sum->cut_short |= more->cut_short;
    sum->cut_file = sum->cut_file ? sum->cut_file : more->cut_file;
    sum->interrupted |= more->interrupted;
}

static void add_reader_totals(const merge *all, capture_totals *sum, record_reader *reader)
{
    reader->totals.dropped = pcapng_dropped(&reader->pcapng) + libpcap_dropped(&reader->libpcap);
    reader->totals.cut_file = reader->totals.cut_short && all->count > 1 ? reader->name : NULL;
    add_totals(sum, &reader->totals);
}

void merge_add_totals(const merge *all, capture_totals *totals)
{
    add_totals(totals, &all->closed);
    for (size_t i = all->first_open; i < all->first_waiting; i++)
        if (all->inputs[i].reader)
            add_reader_totals(all, totals, all->inputs[i].reader);
}

uint64_t merge_bytes_read(const merge *all)
{
    uint64_t bytes = all->bytes_closed;
    for (size_t i = all->first_open; i < all->first_waiting; i++)
        bytes += all->inputs[i].reader ? all->inputs[i].reader->input.bytes_read : 0;
    return bytes;
}

static capture_status fail(const merged_input *input, const char *cause, error_line *error)
{
    error_set(error, "%s: after packet %" PRIu64 ": %s", input->name, input->last_number, cause);
    return CAPTURE_FAILED;
}

/* CAPTURE_END is the end of the whole capture. The end of one of several inputs only closes it. */
static capture_status read_ahead(merge *all, merged_input *input, error_line *error)
{
    record_reader *reader = input->reader;
    if (!reader || input->holds_record)
        return CAPTURE_FRAME;
    capture_status status = reader->read_record(reader, &input->frame);
    input->holds_record = status == CAPTURE_FRAME;
    if (status == CAPTURE_FAILED)
        return fail(input, reader->error.text, error);
    if (status == CAPTURE_FRAME || all->count == 1 || reader->totals.interrupted)
        return status;
    add_reader_totals(all, &all->closed, reader);
    all->bytes_closed += reader->input.bytes_read;
    drop_reader(input);
    return CAPTURE_FRAME;
}

/* What is no packet has no time, and is due at once. */
static int64_t due_ns(const merged_input *input)
{
    return is_packet_block(input->reader->latest.block.type) ? input->frame.time_ns : -1;
}

static capture_status find_earliest(merge *all, merged_input **earliest, error_line *error)
{
    while (all->first_open < all->first_waiting && !all->inputs[all->first_open].reader)
        all->first_open++;
    for (size_t i = all->first_open; i < all->count; i++) {
        merged_input *input = &all->inputs[i];
        if (i == all->first_waiting) {
            if (*earliest && due_ns(*earliest) <= input->first_ns)
                break;
            all->first_waiting++;
            if (!input->reader && !open_file(all, input, error))
                return CAPTURE_FAILED;
        }
        capture_status status = read_ahead(all, input, error);
        if (status != CAPTURE_FRAME)
            return status;
        if (input->reader && (!*earliest || due_ns(input) < due_ns(*earliest)))
            *earliest = input;
    }
    return *earliest ? CAPTURE_FRAME : CAPTURE_END;
}

static stretch *stretch_at(const merge *all, uint64_t index)
{
    return &all->stretches[index % CAPTURE_MAX_STRETCHES];
}

static void give_number(merge *all, merged_input *input)
{
    input->frame.number = ++all->last_number;
    input->last_number++;
    if (!all->stretch_count || stretch_at(all, all->stretch_count - 1)->input != input)
        *stretch_at(all, all->stretch_count++) = (stretch){all->last_number, input->last_number, input};
}

static capture_status add_interface(merge *all, merged_input *input, error_line *error)
{
    _Static_assert(CAPTURE_MAX_INTERFACES == 65536, "the message states this limit");
    if (all->interface_count == CAPTURE_MAX_INTERFACES)
        return fail(input, "the files have more than the limit of 65536 interfaces", error);
    uint32_t *number = list_add(&input->interfaces);
    if (!number)
        return fail(input, "out of memory", error);
    *number = all->interface_count++;
    return CAPTURE_FRAME;
}

capture_status merge_next(merge *all, const merged_input **from, error_line *error)
{
    merged_input *input = NULL;
    capture_status status = find_earliest(all, &input, error);
    if (status != CAPTURE_FRAME)
        return status;
    *from = input;
    input->holds_record = false;
    record *latest = &input->reader->latest;
    uint32_t type = latest->block.type;
    if (is_numbered_block(type))
        give_number(all, input);
    if (is_packet_block(type))
        input->frame.interface = input->interfaces.items[input->frame.interface];
    else if (type == BLOCK_STATISTICS && latest->interface != NO_INTERFACE)
        latest->interface = input->interfaces.items[latest->interface];
    return type == BLOCK_INTERFACE ? add_interface(all, input, error) : CAPTURE_FRAME;
}

bool merge_locate(const merge *all, uint64_t number, capture_place *place)
{
    for (uint64_t back = 1; back <= all->stretch_count && back <= CAPTURE_MAX_STRETCHES; back++) {
        const stretch *each = stretch_at(all, all->stretch_count - back);
        if (each->first <= number) {
            *place = (capture_place){each->input->name, each->first_in_input + number - each->first};
            return number <= all->last_number;
        }
    }
    return false;
}

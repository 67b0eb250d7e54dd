/* Reads the capture twice: to find its incidents, and then to keep the detail around them. */
#include "contents.h"
#include "trace/trace.h"

enum {
    MOST_VALUES = 3600000, /* in all tables. A value takes about half a byte of the page */
    DETAIL_BEFORE_US = 1500000,
    DETAIL_AFTER_US = 500000
};

static void count_datagram(void *context, const trace_datagram *datagram)
{
    page_contents *self = context;
    survey_add_datagram(self->survey, datagram);
    census_add_datagram(&self->census, datagram, self->input.capture_us);
}

static void count_message(void *context, const trace_message *message)
{
    page_contents *self = context;
    census_add_message(&self->census, message, self->input.capture_us);
}

static void count_event(void *context, const judge_event *event)
{
    page_contents *self = context;
    events_tally(&self->events, event)->total++;
    survey_add_event(self->survey, event);
}

static void count_violation(void *context, const judge_violation *violation)
{
    page_contents *self = context;
    self->events.of_requirement[violation->requirement].total++;
    survey_add_violation(self->survey, violation);
}

static bool count_frame(void *context, const capture_frame *frame, error_line *error)
{
    page_contents *self = context;
    self->last_packet = frame->number;
    return survey_end_packet(self->survey, frame->number, frame->time_ns, error);
}

static bool read_first(page_contents *self, page_outcome *outcome, error_line *error)
{
    reading_settings settings = self->request->input;
    settings.callbacks = (judge_settings){self, .on_violation = count_violation, .on_event = count_event};
    settings.after_frame = count_frame;
    bool is_read = reading_open(&self->input, &settings, error);
    if (is_read) {
        trace_listen(judge_trace(self->input.engine),
                     &(trace_listener){self, .datagram = count_datagram, .message = count_message});
        file_clocks_listen(&self->clocks, &self->input);
        is_read = reading_run(&self->input, error) && survey_end(self->survey, error);
    }
    if (is_read) {
        outcome->has_traffic = reading_found_traffic(&self->input);
        outcome->damage = self->input.damage;
        survey_too_little_evidence(self->survey, self->input.engine, 0, &outcome->undecided);
        file_clocks_warning(&self->clocks, 0, &outcome->clock);
        self->capture = describe_capture(self);
    }
    file_clocks_release(&self->clocks);
    reading_close(&self->input);
    return is_read;
}

static bool plan_game(page_contents *self, size_t place, size_t most_values)
{
    const census_game *game = &self->census.games.items[place];
    time_span details[2 * MOST_INCIDENTS];
    table_plan plan = {.span = game->span, .most_values = most_values, .details = details};
    for (size_t i = 0; i < self->ladder_count; i++) {
        const symptom *key = self->ladders[i].key;
        if (key && key->game == game->id)
            details[plan.detail_count++] =
                (time_span){key_time_us(key) - DETAIL_BEFORE_US, key_time_us(key) + DETAIL_AFTER_US};
    }
    /* A timeout's trouble begins seconds before it shows. */
    for (size_t i = 0; i < self->ladder_count; i++) {
        const incident *which = &self->survey->incidents.items[i];
        if (which->game == game->id)
            details[plan.detail_count++] = (time_span){which->start.capture_us - DETAIL_AFTER_US,
                                                       which->start.capture_us + DETAIL_AFTER_US};
    }
    self->measures[place] = measures_create(game, &plan);
    return self->measures[place];
}

/* Half of the room is shared evenly among the games, and half by their traffic. */
static bool plan(page_contents *self, error_line *error)
{
    census_choose(&self->census, self->survey);
    self->ladder_count = (size_t)min_of((int64_t)self->survey->incidents.count, MOST_INCIDENTS);
    for (size_t i = 0; i < self->ladder_count; i++)
        self->events.keys[i] = self->ladders[i].key =
            key_symptom(self->survey, &self->survey->incidents.items[i]);
    events_add_waits(&self->events, self->survey);
    uint64_t datagrams = 1;
    list_each(const census_game, game, &self->census.games)
        datagrams += game->datagrams;
    bool has_memory = !self->census.out_of_memory;
    size_t games = self->census.games.count;
    for (size_t i = 0; i < games && has_memory; i++)
        has_memory =
            plan_game(self, i,
                      MOST_VALUES / 2 / games +
                          (size_t)(MOST_VALUES / 2 * self->census.games.items[i].datagrams / datagrams));
    return has_memory || error_set(error, "out of memory");
}

/* A file that is still being written has grown since the first reading. */
static bool was_counted(const page_contents *self, uint64_t packet)
{
    return packet <= self->last_packet;
}

static game_measures *measures_for(const page_contents *self, const trace_datagram *datagram)
{
    if (!datagram->link || !datagram->sender || datagram->is_copy ||
        !was_counted(self, datagram->packet->number))
        return NULL;
    int place = census_find_game(&self->census, datagram->game->id);
    return place < 0 ? NULL : self->measures[place];
}

static void keep_datagram(void *context, const trace_datagram *datagram)
{
    page_contents *self = context;
    game_measures *measures = measures_for(self, datagram);
    if (measures)
        measures_add_datagram(measures, datagram, self->input.capture_us);
    for (size_t i = 0; i < self->ladder_count; i++) {
        const symptom *key = self->ladders[i].key;
        ladder_add(&self->ladders[i], datagram, self->input.capture_us);
        if (key && key->first_packet == datagram->packet->number)
            reading_place(&self->input, key->first_packet, &self->places[i]);
    }
}

static void keep_signal(void *context, const trace_datagram *datagram, const trace_signal *signal)
{
    page_contents *self = context;
    game_measures *measures = measures_for(self, datagram);
    if (measures)
        measures_add_signal(measures, datagram, signal, self->input.capture_us);
}

static void keep_event(void *context, const judge_event *event)
{
    page_contents *self = context;
    if (was_counted(self, event->packet))
        events_add(&self->events, event, self->input.capture_us);
}

static void keep_violation(void *context, const judge_violation *violation)
{
    page_contents *self = context;
    if (was_counted(self, violation->packet))
        events_add_violation(&self->events, violation, self->input.capture_us);
}

static bool read_again(page_contents *self, error_line *error)
{
    reading_settings settings = self->request->input;
    settings.callbacks = (judge_settings){self, .on_violation = keep_violation, .on_event = keep_event};
    settings.after_frame = NULL;
    bool is_read = reading_open(&self->input, &settings, error);
    if (is_read) {
        trace_listen(judge_trace(self->input.engine),
                     &(trace_listener){self, .datagram = keep_datagram, .signal = keep_signal});
        is_read = reading_run(&self->input, error);
    }
    reading_close(&self->input);
    return is_read;
}

static bool write_contents(const page_contents *self, error_line *error)
{
    byte_list values = {0};
    json_t *description = describe_contents(self, &values);
    bool is_written = description ? write_html(self->request->path, description, &values, error)
                                  : error_set(error, "out of memory");
    json_decref(description);
    free(values.items);
    return is_written;
}

static void sum_up(const capture_survey *survey, page_outcome *outcome)
{
    outcome->incidents = survey->incidents.count;
    if (outcome->incidents)
        error_set(&outcome->worst, "%s", survey->incidents.items[0].headline);
    list_each(const incident, which, &survey->incidents)
        outcome->has_violation |= which->violations > 0;
}

bool page_make(const page_request *request, page_outcome *outcome, error_line *error)
{
    *outcome = (page_outcome){0};
    page_contents *self = calloc(1, sizeof *self);
    if (!self)
        return error_set(error, "out of memory");
    self->request = request;
    self->survey = survey_create(NULL);
    self->events.list = json_array();
    bool is_made = (self->survey || error_set(error, "out of memory")) && read_first(self, outcome, error) &&
                   plan(self, error) && (!outcome->has_traffic || read_again(self, error)) &&
                   write_contents(self, error);
    if (is_made)
        sum_up(self->survey, outcome);
    for (size_t i = 0; i < MOST_GAMES; i++)
        measures_destroy(self->measures[i]);
    json_decref(self->events.list);
    json_decref(self->capture);
    census_release(&self->census);
    survey_destroy(self->survey);
    free(self);
    return is_made;
}

#include "causes.h"

#include "trace/trace.h"

#include <string.h>
#include <sys/stat.h>

static bool can_be_read_twice(const path_list *files)
{
    struct stat status;
    for (size_t i = 0; i < files->count; i++)
        if (strcmp(files->paths[i], "-") == 0 || stat(files->paths[i], &status) != 0 ||
            !S_ISREG(status.st_mode))
            return false;
    return files->count;
}

static bool after_frame(void *survey, const capture_frame *frame, error_line *error)
{
    return survey_end_packet(survey, frame->number, frame->time_ns, error);
}

void causes_find(drop_causes *causes, const reading_settings *input)
{
    capture_survey *survey = causes->survey =
        can_be_read_twice(&input->files) ? survey_create(&(survey_settings){.is_for_drops = true}) : NULL;
    if (!survey)
        return;
    reading_settings settings = *input;
    settings.after_frame = after_frame;
    settings.callbacks = (judge_settings){
        .context = survey, .on_violation = survey_add_violation, .on_event = survey_add_event};
    reading first = {0};
    error_line error;
    if (reading_open(&first, &settings, &error)) {
        trace_listen(judge_trace(first.engine),
                     &(trace_listener){.context = survey, .datagram = survey_add_datagram});
        reading_run(&first, &error);
        survey_diagnose_rest(survey);
    }
    reading_close(&first);
}

void causes_annotate(drop_causes *causes, annotator *output, uint64_t packet, const ghost_peer_id *only)
{
    for (; causes->survey && causes->next < causes->survey->symptoms.count; causes->next++) {
        const symptom *drop = &causes->survey->symptoms.items[causes->next];
        if (drop->first_packet > packet)
            return;
        if (drop->kind == SYMPTOM_DROP && (!only || drop->peer == *only || drop->subject == *only))
            annotator_note(output, "CAUSE of the drop of peer %u by peer %u, %s: %s", drop->subject,
                           drop->peer, cause_name(drop->diagnosis.cause), drop->diagnosis.text);
    }
}

void causes_release(drop_causes *causes)
{
    survey_destroy(causes->survey);
}

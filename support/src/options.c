#include "support/options.h"

#include "support/address.h"
#include "support/output_guard.h"
#include "support/parse.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>

enum {
    OPERAND_CODE = 1,
    HELP_CODE = 'h',
    FIRST_LONG_CODE = 256,
    LABEL_SIZE = 96,
    HELP_WIDTH = 100
};

/* A command's options in the form that getopt_long takes. */
typedef struct getopt_tables {
    struct option names[OPTIONS_MAX + 2];
    char letters[2 * OPTIONS_MAX + 4];
} getopt_tables;

static int count_options(const command_spec *spec)
{
    int count = 0;
    while (spec->options && count < OPTIONS_MAX && spec->options[count].name)
        count++;
    return count;
}

static int option_code(const command_spec *spec, int index)
{
    return spec->options[index].letter ? spec->options[index].letter : FIRST_LONG_CODE + index;
}

static const option_spec *find_option(const command_spec *spec, int code)
{
    for (int i = 0; i < count_options(spec); i++)
        if (option_code(spec, i) == code)
            return &spec->options[i];
    return NULL;
}

static void build_tables(const command_spec *spec, getopt_tables *tables)
{
    /* "-" returns operands in place, whatever POSIXLY_CORRECT says; ":" tells a missing value apart. */
    *tables = (getopt_tables){.names = {{"help", no_argument, NULL, HELP_CODE}}, .letters = "-:h"};
    char *letter = tables->letters + strlen(tables->letters);
    for (int i = 0; i < count_options(spec); i++) {
        const option_spec *option = &spec->options[i];
        tables->names[i + 1] = (struct option){option->name, option->flag ? no_argument : required_argument,
                                               NULL, option_code(spec, i)};
        if (option->letter)
            *letter++ = option->letter;
        if (option->letter && !option->flag)
            *letter++ = ':';
    }
}

static int format_label(const option_spec *option, char label[LABEL_SIZE])
{
    char letter[] = {'-', option->letter, ',', '\0'};
    return snprintf(label, LABEL_SIZE, "  %-3s --%s %s", option->letter ? letter : "", option->name,
                    option->value_name ? option->value_name : "");
}

static void print_option(const option_spec *option, int indent)
{
    char label[LABEL_SIZE];
    format_label(option, label);
    printf("%-*s", indent, label);
    int column = indent;
    for (const char *word = option->help ? option->help : ""; *word; word += strspn(word, " \n")) {
        int length = (int)strcspn(word, " \n");
        if (column > indent && column + 1 + length > HELP_WIDTH) {
            printf("\n%*s", indent, "");
            column = indent;
        }
        printf(" %.*s", length, word);
        column += 1 + length;
        word += length;
    }
    printf("\n");
}

static void print_help(const command_spec *spec)
{
    static const option_spec help = {.name = "help", .letter = HELP_CODE, .help = "show this help"};
    char label[LABEL_SIZE];
    int widest = format_label(&help, label);
    for (int i = 0; i < count_options(spec); i++) {
        int width = format_label(&spec->options[i], label);
        widest = width > widest ? width : widest;
    }
    printf("Usage: %s [OPTION...]%s%s%s\n\n%s\n\nOptions:\n", spec->name, spec->operands ? " " : "",
           spec->operands ? spec->operands : "", spec->takes_command ? " [-- COMMAND...]" : "",
           spec->summary ? spec->summary : "");
    for (int i = 0; i < count_options(spec); i++)
        print_option(&spec->options[i], widest + 1);
    print_option(&help, widest + 1);
    if (spec->epilogue)
        printf("\n%s\n", spec->epilogue);
}

static int64_t whole_bound(double bound)
{
    return bound >= (double)INT64_MAX ? INT64_MAX : (int64_t)bound;
}

static bool store_value(const option_spec *option, const char *value, error_line *error)
{
    double max = option->min == 0 && option->max == 0 ? (double)INT64_MAX : option->max;
    if (option->integer)
        return parse_integer(value, whole_bound(option->min), whole_bound(max), option->integer, error);
    if (option->duration_us)
        return parse_duration(value, whole_bound(option->min), whole_bound(max), option->duration_us, error);
    if (option->unsigned_integer)
        return parse_unsigned(value, 0, UINT64_MAX, option->unsigned_integer, error);
    if (option->decimal)
        return parse_decimal(value, option->min, max, option->decimal, error);
    if (option->percentage)
        return parse_percentage(value, option->percentage, error);
    if (option->address)
        return address_resolve(value, option->address, error);
    if (option->choice)
        return parse_choice(value, option->choices, option->choice, error);
    if (option->list && option->list->count == OPTION_LIST_MAX)
        return error_set(error, "given more than the limit of %d times", OPTION_LIST_MAX);
    if (option->list)
        option->list->items[option->list->count++] = value;
    if (option->text)
        *option->text = value;
    return true;
}

static bool apply_option(const option_spec *option, const char *value, error_line *error)
{
    if (option->given)
        *option->given = true;
    if (option->flag) {
        *option->flag = true;
        return true;
    }
    /* In "--json --verbose" the value was forgotten; it is not a file called "--verbose". */
    if (!value || !*value || strncmp(value, "--", 2) == 0)
        return error_set(error, "--%s needs a value", option->name);
    return store_value(option, value, error) || error_prefix(error, "--%s", option->name);
}

static bool explain_refusal(const command_spec *spec, int code, const char *word, error_line *error)
{
    const option_spec *option = find_option(spec, optopt);
    if (option)
        return error_set(error, "--%s %s", option->name, code == ':' ? "needs a value" : "takes no value");
    if (optopt && optopt != HELP_CODE)
        return error_set(error, "unknown option '-%c' (see '%s --help')", optopt, spec->name);
    return error_set(error, "unknown option '%s' (see '%s --help')", word, spec->name);
}

static bool finish_operands(const command_spec *spec, int argc, char **argv, command_arguments *arguments,
                            error_line *error)
{
    while (!spec->takes_command && optind < argc)
        arguments->operands[arguments->operand_count++] = argv[optind++];
    arguments->command = argv + optind;
    arguments->command_count = argc - optind;
    if (arguments->operand_count < spec->min_operands)
        return error_set(error, "expected %s (see '%s --help')",
                         spec->operands ? spec->operands : "an argument", spec->name);
    if (spec->max_operands != OPERANDS_UNLIMITED && arguments->operand_count > spec->max_operands)
        return error_set(error, "unexpected argument '%s' (see '%s --help')",
                         arguments->operands[spec->max_operands], spec->name);
    return true;
}

static void note_inputs(const command_spec *spec, const command_arguments *arguments)
{
    for (int i = 0; i < arguments->operand_count && !spec->operands_are_no_inputs; i++)
        output_note_input(arguments->operands[i]);
    for (int i = 0; i < arguments->command_count; i++)
        output_note_input(arguments->command[i]);
    for (int i = 0; i < count_options(spec); i++) {
        const option_spec *option = &spec->options[i];
        if (option->output || !option->value_name || !strstr(option->value_name, "FILE"))
            continue;
        if (option->text && *option->text)
            output_note_input(*option->text);
        for (size_t item = 0; option->list && item < option->list->count; item++)
            output_note_input(option->list->items[item]);
    }
}

static const char *output_path(const option_spec *option)
{
    return option->output ? *option->text : NULL;
}

static bool check_outputs(const command_spec *spec, error_line *error)
{
    for (int i = 0; i < count_options(spec); i++) {
        const option_spec *option = &spec->options[i];
        const char *path = output_path(option);
        if (!path)
            continue;
        if (!(option->output == OUTPUT_KEY_LOG ? output_may_append_keys : output_may_replace)(path, error))
            return error_prefix(error, "--%s", option->name);
        for (const option_spec *earlier = spec->options; earlier < option; earlier++)
            if (output_path(earlier) && output_will_be_same_file(path, output_path(earlier)))
                return error_set(error, "--%s and --%s cannot both write to %s", earlier->name, option->name,
                                 path);
    }
    return true;
}

bool options_parse(const command_spec *spec, int argc, char **argv, command_arguments *arguments)
{
    getopt_tables tables;
    error_line error;
    build_tables(spec, &tables);
    *arguments = (command_arguments){.operands = argv + 1};
    optind = 0;
    for (bool good = true; good;) {
        int code = getopt_long(argc, argv, tables.letters, tables.names, NULL);
        const option_spec *option = find_option(spec, code);
        if (code == HELP_CODE) {
            print_help(spec);
            return false;
        }
        if (code == -1) {
            if (!finish_operands(spec, argc, argv, arguments, &error))
                break;
            note_inputs(spec, arguments);
            if (check_outputs(spec, &error))
                return true;
            break;
        }
        if (code == OPERAND_CODE)
            arguments->operands[arguments->operand_count++] = optarg;
        else if (option)
            good = apply_option(option, optarg, &error);
        else
            good = explain_refusal(spec, code, argv[optind - 1], &error);
    }
    arguments->exit_status = error_report(spec->name, &error);
    return false;
}

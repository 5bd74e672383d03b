// Finds the command, checks its command line and runs it.
#include <signal.h>
#include <string.h>

#include "cli.h"

bool json_wanted;
char command_line[4096];

const Option json_options[] = {
    OPTION_TITLE("Options"),
    OPTION_FLAG("--json", &json_wanted, "print the result as one JSON object"),
    {0},
};

static const Command *const commands[] = {
#define COMMAND(name) &name##_command,
#include "commands.h"
};

static bool is_help(const char *word) {
    return !strcmp(word, "--help") || !strcmp(word, "-h");
}

static bool starts_with_word(const Command *command, const char *word) {
    const size_t length = strcspn(command->name, " ");
    return strlen(word) == length && !strncmp(command->name, word, length);
}

// `family` is the first word of the commands to list, or NULL for all.
static void print_overview(FILE *stream, const char *family) {
    fputs("Usage: paritas COMMAND [OPTIONS]\n\n"
          "Encodes, decodes and simulates LDPC codes on SIMD CPUs and OpenCL devices.\n\n"
          "Commands:\n",
          stream);
    for (size_t i = 0; i < COUNT(commands); i++)
        if (!family || starts_with_word(commands[i], family))
            fprintf(stream, "  %-12s%s\n", commands[i]->name, commands[i]->summary);
    fputs("\n'paritas COMMAND --help' gives options and examples.\n"
          "Exit status: 0 done; 1 done, but a frame did not decode; 2 bad usage or input;\n"
          "3 system or device failure.\n",
          stream);
}

static void print_help(const Command *command) {
    printf("Usage: paritas %s%s%s [OPTIONS]\n\n%s.\n", command->name, command->operands ? " " : "",
           command->operands ? command->operands : "", command->summary);
    if (command->details)
        printf("%s\n", command->details);
    print_options(command->groups);
    printf("\nExamples:\n");
    for (const char *line = command->examples; *line;) {
        const int length = (int)strcspn(line, "\n");
        printf("  %.*s\n", length, line);
        line += length + (line[length] != '\0');
    }
}

static void check_operands(const Command *command, char **operands, int count) {
    const char *names = command->operands;
    int wanted = names != NULL;
    for (const char *at = names; at && *at; at++)
        wanted += *at == ' ';
    if (count < wanted)
        fail_input("%s needs %s; see 'paritas %s --help'", command->name, names, command->name);
    if (count > wanted && !(names && strstr(names, "...")))
        fail_input("unexpected argument '%s'; see 'paritas %s --help'", operands[wanted],
                   command->name);
}

static ExitStatus run_command(const Command *command, char **arguments, bool help) {
    for (char **word = arguments; *word && strcmp(*word, "--") != 0; word++)
        help |= is_help(*word);
    if (help) {
        print_help(command);
        return EXIT_DONE;
    }
    check_operands(command, arguments, parse_options(command->groups, command->name, arguments));
    return command->run(arguments);
}

static ExitStatus dispatch(char **words) {
    const bool help = words[0] && (is_help(words[0]) || !strcmp(words[0], "help"));
    words += help;
    if (!words[0]) {
        print_overview(help ? stdout : stderr, NULL);
        return help ? EXIT_DONE : EXIT_BAD_INPUT;
    }
    if (!strcmp(words[0], "--version"))
        return run_command(&version_command, words + 1, help);
    bool is_family = false;
    for (size_t i = 0; i < COUNT(commands); i++) {
        if (!starts_with_word(commands[i], words[0]))
            continue;
        const char *second = strchr(commands[i]->name, ' ');
        if (!second || (words[1] && !strcmp(second + 1, words[1])))
            return run_command(commands[i], words + (second ? 2 : 1), help);
        is_family = true;
    }
    if (!is_family)
        fail_input("unknown command '%s'; see 'paritas --help'", words[0]);
    const bool asked = help || (words[1] && is_help(words[1]));
    print_overview(asked ? stdout : stderr, words[0]);
    return asked ? EXIT_DONE : EXIT_BAD_INPUT;
}

static void remember_command_line(char **words) {
    FILE *stream = fmemopen(command_line, sizeof command_line - 1, "w");
    if (!stream)
        return;
    fputs("paritas", stream);
    for (; *words; words++) {
        const bool plain = **words && !strpbrk(*words, " \t\r\n!\"#$&'()*;<>?[\\]`{|}~");
        fputs(plain ? " " : " '", stream);
        for (const char *at = *words; *at; at++)
            fprintf(stream, "%c%s", *at, *at == '\'' ? "\\''" : "");
        fputs(plain ? "" : "'", stream);
    }
    fclose(stream);
}

int main(int argc, char **argv) {
    // A closed pipe or a file size limit is then a write error like any other.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    remember_command_line(argv + (argc > 0));
    const ExitStatus status = dispatch(argv + (argc > 0));
    flush_output(stdout);
    return status;
}

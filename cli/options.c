#include "options.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "output.h"

enum { MAX_OPTIONS = 128, HELP_COLUMN = 30 };

static const void *given[MAX_OPTIONS];
static int given_count;

bool option_given(const void *target) {
    for (int i = 0; i < given_count; i++)
        if (given[i] == target)
            return true;
    return false;
}

static int word_index(const char *words, const char *word, size_t length) {
    for (int index = 0; *words; index++) {
        const size_t span = strcspn(words, "| ");
        if (span == length && !strncmp(words, word, length))
            return index;
        words += span + (words[span] != '\0');
    }
    return -1;
}

int choice_index(const char *words, const char *word) {
    return word_index(words, word, strlen(word));
}

const char *choice_word(const char *words, int index) {
    static char word[64];
    for (; index > 0; index--)
        words = strchr(words, '|') + 1;
    snprintf(word, sizeof word, "%.*s", (int)strcspn(words, "|"), words);
    return word;
}

static const Option *find_option(const Option *const *groups, const char *name, size_t length) {
    for (; *groups; groups++)
        for (const Option *option = *groups; option->kind != KIND_END; option++)
            if (word_index(option->names, name, length) >= 0)
                return option;
    return NULL;
}

// A long double holds every uint64_t.
static long double parse_number(const Option *option, const char *name, const char *text) {
    char *end = NULL;
    const long double number = strtold(text, &end);
    const bool whole = option->kind != KIND_REAL;
    if (end == text || *end || isnan(number) || (whole && number != floorl(number)))
        fail_input("%s needs a %snumber, not '%s'", name, whole ? "whole " : "", text);
    if (option->kind == KIND_COUNT && (number < option->minimum || number >= option->maximum))
        fail_input("%s must be at least %g and below 2^64, not %s", name, option->minimum, text);
    if ((double)number < option->minimum || (double)number > option->maximum)
        fail_input("%s must be from %.10g to %.10g, not %s", name, option->minimum, option->maximum,
                   text);
    return number;
}

static void set_option(const Option *option, const char *text) {
    const char *name = strstr(option->names, "--") ? strstr(option->names, "--") : option->names;
    switch (option->kind) {
    case KIND_TEXT:
        *(const char **)option->target = text;
        break;
    case KIND_CHOICE:
        *(int *)option->target = choice_index(option->value, text);
        if (*(int *)option->target < 0)
            fail_input("%s must be one of %s, not '%s'", name, option->value, text);
        break;
    case KIND_INT:
        *(int *)option->target = (int)parse_number(option, name, text);
        break;
    case KIND_COUNT:
        *(uint64_t *)option->target = (uint64_t)parse_number(option, name, text);
        break;
    case KIND_REAL:
        *(double *)option->target = (double)parse_number(option, name, text);
        break;
    default:
        *(bool *)option->target = option->kind == KIND_FLAG;
    }
    if (!option_given(option->target) && given_count < MAX_OPTIONS)
        given[given_count++] = option->target;
}

int parse_options(const Option *const *groups, const char *command, char **arguments) {
    int operands = 0;
    bool options_ended = false;
    for (char **next = arguments; *next;) {
        char *word = *next++;
        if (options_ended || word[0] != '-' || !word[1]) {
            arguments[operands++] = word;
            continue;
        }
        options_ended = !strcmp(word, "--");
        if (options_ended)
            continue;
        const int length = (int)strcspn(word, "=");
        const Option *option = find_option(groups, word, length);
        if (!option)
            fail_input("unknown option %.*s; see 'paritas %s --help'", length, word, command);
        const bool takes_value = option->value[0];
        if (!takes_value && word[length])
            fail_input("%.*s takes no value", length, word);
        if (takes_value && !word[length] && !*next)
            fail_input("%s needs a value: %s", word, option->value);
        set_option(option, word[length] ? word + length + 1 : takes_value ? *next++ : "");
    }
    arguments[operands] = NULL;
    return operands;
}

static void print_option(const Option *option) {
    const char *names = option->names;
    const char *second = strchr(names, ' ');
    int column = printf("  ");
    if (second)
        column += printf("%.*s,", (int)(second - names), names);
    column += printf("%s%s%s", second ? second : names, *option->value ? " " : "", option->value);
    if (column > HELP_COLUMN - 2) {
        putchar('\n');
        column = 0;
    }
    printf("%*s%s\n", HELP_COLUMN - column, "", option->help);
}

void print_options(const Option *const *groups) {
    const char *title = "";
    for (; *groups; groups++)
        for (const Option *option = *groups; option->kind != KIND_END; option++) {
            if (option->kind != KIND_TITLE) {
                print_option(option);
            } else if (strcmp(title, option->help) != 0) {
                title = option->help;
                printf("\n%s:\n", title);
            }
        }
}

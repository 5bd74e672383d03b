// Options as tables. A group is an array that starts with OPTION_TITLE and ends with {0}; each
// entry points to the variable that it sets, whose initial value is the default.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum OptionKind {
    KIND_END,
    KIND_TITLE,
    KIND_FLAG,
    KIND_NEGATED_FLAG,
    KIND_TEXT,
    KIND_CHOICE,
    KIND_INT,
    KIND_COUNT,
    KIND_REAL,
} OptionKind;

typedef struct Option {
    OptionKind kind;
    const char *names; // "--batch", or "-i --input"
    const char *value; // its name in the help; for a choice, the words "first|second"
    const char *help;  // states the default
    void *target;
    double minimum, maximum;
} Option;

// clang-format off
#define TYPED(type, target) _Generic(target, type *: (target))
#define OPTION_TITLE(title) {KIND_TITLE, "", "", title, 0, 0, 0}
#define OPTION_FLAG(names, target, help) {KIND_FLAG, names, "", help, TYPED(bool, target), 0, 0}
// Sets its target to false.
#define OPTION_NEGATED_FLAG(names, target, help) \
    {KIND_NEGATED_FLAG, names, "", help, TYPED(bool, target), 0, 0}
#define OPTION_TEXT(names, value, target, help) \
    {KIND_TEXT, names, value, help, TYPED(const char *, target), 0, 0}
// Sets an int or an enum to the index of the word.
#define OPTION_CHOICE(names, words, target, help) \
    {KIND_CHOICE, names, words, help, _Generic(*(target), int: (target), unsigned: (target)), 0, 0}
#define OPTION_INT(names, value, target, minimum, maximum, help) \
    {KIND_INT, names, value, help, TYPED(int, target), minimum, maximum}
// A uint64_t, which may be written as 1e6.
#define OPTION_COUNT(names, value, target, minimum, help) \
    {KIND_COUNT, names, value, help, TYPED(uint64_t, target), minimum, 0x1p64}
#define OPTION_REAL(names, value, target, minimum, maximum, help) \
    {KIND_REAL, names, value, help, TYPED(double, target), minimum, maximum}
// clang-format on

// Sets the targets, and moves the operands to the front of `arguments`. Both lists end with NULL.
// Returns the number of operands.
int parse_options(const Option *const *groups, const char *command, char **arguments);
void print_options(const Option *const *groups);

// Whether the command line set the variable at `target`.
bool option_given(const void *target);
// The index of `word` in "first|second", or -1.
int choice_index(const char *words, const char *word);
// The word at `index`, valid until the next call.
const char *choice_word(const char *words, int index);

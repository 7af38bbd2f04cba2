/* The lines of a text file, through a bounded buffer. A row is a line that is neither blank nor a comment.
 * Once the ranks have counted the rows together, each can go to any row without reading all before it. */
#pragma once

#include "io/source.h"

/* The start of a line, with how many lines and rows precede it. */
typedef struct {
    uint64_t offset, lines, rows;
} LinePlace;

typedef struct {
    const Source *source;
    char terminator;
    LinePlace next; /* so next.lines is the number of the line that was read last */
    char *buffer;
    Text buffered;    /* from `next` on */
    LinePlace *index; /* one place for each rank */
} Lines;

void lines_open(Lines *lines, const Source *source);
void lines_close(Lines *lines);

/* Both are false at the end of the file, and after an error. The text lasts until the next call. */
bool lines_next(Lines *lines, Text *line, Error *error);
bool lines_next_row(Lines *lines, Text *row, Error *error);

void lines_go_to(Lines *lines, LinePlace place);

typedef bool CommentCheck(void *context, Text line, Error *error);

/* Collective. Counts the rows from here on, and numbers them from 0. Each other line goes to `check`, unless
 * that is NULL, on one of the ranks. */
uint64_t lines_count_rows(Lines *lines, CommentCheck *check, void *context, Error *error);
bool lines_go_to_row(Lines *lines, uint64_t row, Error *error);

/* Fails, for a row that was counted and is not there. */
bool lines_ran_out(const Lines *lines, Error *error);

bool line_is_row(Text line);

bool is_spreadsheet_error(Text text);

/* How long the mark is with which a comment starts here, or 0. A failed formula, such as #N/A, is none. */
static inline size_t comment_mark(Text text)
{
    if (text.length && (text.start[0] == '#' || text.start[0] == '%' || text.start[0] == '!'))
        return !is_spreadsheet_error(text);
    return text.length > 1 && text.start[0] == '/' && text.start[1] == '/' ? 2 : 0;
}

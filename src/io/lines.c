#include "io/lines.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "core/threads.h"
#include "mpi/comm.h"

enum { LONGEST_LINE = 1 << 18 };

void lines_open(Lines *lines, const Source *source)
{
    Text head = source_head(source);
    /* Spreadsheets on a Mac can still end their lines with a lone CR. */
    const bool mac = !memchr(head.start, '\n', head.length) && memchr(head.start, '\r', head.length);
    *lines = (Lines){
        .source = source, .terminator = mac ? '\r' : '\n', .buffer = memory_allocate(LONGEST_LINE, 1)};
    lines_go_to(lines,
                (LinePlace){.offset = text_skip(&head, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0});
}

void lines_close(Lines *lines)
{
    free(lines->buffer);
    free(lines->index);
}

void lines_go_to(Lines *lines, LinePlace place)
{
    lines->next = place;
    lines->buffered = (Text){lines->buffer, 0};
}

static bool refill(Lines *lines, Error *error)
{
    const uint64_t left = lines->source->size - lines->next.offset;
    lines->buffered = (Text){lines->buffer, left < LONGEST_LINE ? left : LONGEST_LINE};
    if (!source_read(lines->source, lines->next.offset, lines->buffered.length, lines->buffer, error))
        return false;
    make_spaces_plain(lines->buffer, lines->buffered.length);
    return left <= LONGEST_LINE || memchr(lines->buffer, lines->terminator, LONGEST_LINE) ||
           error_input(error,
                       "%s has a line of over %d characters near byte %" PRIu64
                       "; put each body on a line of its own",
                       lines->source->path, LONGEST_LINE, lines->next.offset);
}

bool lines_next(Lines *lines, Text *line, Error *error)
{
    if (lines->next.offset >= lines->source->size)
        return false;
    Text rest = lines->buffered;
    *line = text_take(&rest, lines->terminator);
    if (line->length == lines->buffered.length) { /* its end is not in the buffer */
        if (!refill(lines, error))
            return false;
        rest = lines->buffered;
        *line = text_take(&rest, lines->terminator);
    }
    lines->next.offset += lines->buffered.length - rest.length;
    lines->next.lines++;
    lines->buffered = rest;
    return true;
}

bool is_spreadsheet_error(Text text)
{
    static const char *const cells[] = {"#N/A",  "#DIV/0!", "#NAME?",  "#NULL!",
                                        "#NUM!", "#REF!",   "#VALUE!", NULL};
    for (const char *const *cell = cells; *cell; cell++)
        if (text_starts_with(text, *cell))
            return true;
    return false;
}

/* A spreadsheet saves an empty row as its separators, and may quote a comment. DOS ends a file with 0x1a. */
bool line_is_row(Text line)
{
    for (size_t i = 0; i < line.length; i++) {
        const char c = line.start[i];
        if (!is_blank(c) && c != ',' && c != ';' && c != '"' && c != 0x1a)
            return !comment_mark((Text){line.start + i, line.length - i});
    }
    return false;
}

bool lines_next_row(Lines *lines, Text *row, Error *error)
{
    while (lines_next(lines, row, error))
        if (line_is_row(*row)) {
            lines->next.rows++;
            return true;
        }
    return false;
}

/* Each rank counts the lines that start in its share of the bytes. */
uint64_t lines_count_rows(Lines *lines, CommentCheck *check, void *context, Error *error)
{
    const LinePlace start = lines->next;
    const Span share =
        span_share(lines->source->size - start.offset, (size_t)comm_rank(), (size_t)comm_size());
    Text line;
    if (share.first) {
        lines_go_to(lines, (LinePlace){.offset = start.offset + share.first - 1});
        lines_next(lines, &line, error);
    }
    const uint64_t first = lines->next.offset;
    uint64_t counts[2] = {0};
    for (; lines->next.offset < start.offset + share.end && lines_next(lines, &line, error); counts[0]++)
        if (line_is_row(line))
            counts[1]++;
        else if (check && !check(context, line, error))
            break;
    const uint64_t total = comm_total(counts[1]);
    comm_counts_before(counts, 2);
    Gathered places =
        comm_gather(&(LinePlace){first, start.lines + counts[0], counts[1]}, 1, sizeof(LinePlace));
    lines->index = places.data;
    free(places.start);
    lines_go_to(lines, lines->index[0]);
    return total;
}

bool lines_go_to_row(Lines *lines, uint64_t row, Error *error)
{
    if (lines->next.rows == row)
        return true;
    int nearest = comm_size() - 1;
    while (lines->index[nearest].rows > row)
        nearest--;
    lines_go_to(lines, lines->index[nearest]);
    for (Text skipped; lines->next.rows < row;)
        if (!lines_next_row(lines, &skipped, error))
            return lines_ran_out(lines, error);
    return true;
}

bool lines_ran_out(const Lines *lines, Error *error)
{
    return error_failure(error, "%s changed while it was being read; try again when it is complete",
                         lines->source->path);
}

/* Finding the trace in a file: all of a raw one, or the AUX data of a perf.data. */
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sim/tools/replay/internal.h"

#define PERF_MAGIC	     "PERFILE2"
#define PIPE_HEADER_BYTES    16
#define RECORD_TRACING_DATA  66
#define RECORD_AUXTRACE_INFO 70
#define RECORD_AUXTRACE	     71
#define AUXTRACE_INTEL_PT    1

struct file_header {
	char magic[8];
	uint64_t size, attr_size, attrs[2], data_offset, data_size;
};

/* What follows the header of an AUXTRACE record. An AUX record starts with offset, size, flags. */
struct auxtrace {
	uint64_t size, offset, reference;
	uint32_t ring;
};

/* A stretch of one ring's stream. */
struct piece {
	uint64_t ring, order, offset, size;
	const uint8_t *bytes;
};

struct perf_file {
	const uint8_t *bytes;
	uint64_t size;
	struct deque pieces;
	struct deque cuts; /* uint64_t: offsets at which a stream was truncated */
};

static int too_large(struct error *error)
{
	return error_set(error, -EFBIG, "it holds more than %s of trace; record less",
			 size_text(REPLAY_MAX_BYTES).text);
}

static int no_memory(struct error *error)
{
	return error_set(error, -ENOMEM, "out of memory");
}

/* Adds to @trailing the bytes that follow the record, and that its size leaves out. */
static int take_record(struct perf_file *file, uint64_t at, struct perf_event_header header,
		       uint64_t *trailing, struct error *error)
{
	struct auxtrace body = { 0 };
	uint64_t end = at + header.size;

	memcpy(&body, file->bytes + at + sizeof(header),
	       min_u64(sizeof(body), header.size - sizeof(header)));
	if (header.type == RECORD_TRACING_DATA)
		*trailing = (uint32_t)body.size;
	if (header.type == RECORD_AUXTRACE_INFO && (uint32_t)body.size != AUXTRACE_INTEL_PT)
		return error_set(error, -EINVAL, "its AUX data are not Intel PT");
	if (header.type == PERF_RECORD_AUX && body.reference & PERF_AUX_FLAG_TRUNCATED &&
	    !deque_append(&file->cuts, &(uint64_t){ body.size + body.offset }, 1))
		return no_memory(error);
	if (header.type != RECORD_AUXTRACE)
		return 0;
	*trailing = min_u64(body.size, file->size - end);
	return deque_append(
		       &file->pieces,
		       &(struct piece){ body.ring, at, body.offset, *trailing, file->bytes + end },
		       1)
		       ? 0
		       : no_memory(error);
}

/* A file that perf did not finish has no data size, and ends anywhere. */
static int find_pieces(struct perf_file *file, struct error *error)
{
	struct file_header start = { 0 };
	struct perf_event_header header;
	uint64_t at = PIPE_HEADER_BYTES, end = file->size;
	int err = 0;

	memcpy(&start, file->bytes, min_u64(sizeof(start), file->size));
	if (start.size != PIPE_HEADER_BYTES) {
		at = min_u64(start.data_offset, end);
		end = start.data_size ? at + min_u64(start.data_size, end - at) : end;
	}
	for (uint64_t trailing; !err && at < end && end - at >= sizeof(header);
	     at += header.size + trailing) {
		memcpy(&header, file->bytes + at, sizeof(header));
		if (header.size < sizeof(header) || header.size > end - at)
			break;
		trailing = 0;
		err = take_record(file, at, header, &trailing, error);
	}
	if (!err && !file->pieces.count)
		return error_set(error, -EINVAL,
				 "it is a perf.data with no trace; record with -e intel_pt//");
	return err;
}

static int by_value(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

static int by_ring(const void *left, const void *right)
{
	const struct piece *a = left, *b = right;

	return a->ring != b->ring ? by_value(&a->ring, &b->ring) : by_value(&a->order, &b->order);
}

/* perf pads each piece to eight bytes, so the next may start a little before its end. */
static bool goes_on(const struct perf_file *file, const struct piece *piece,
		    const struct piece *next)
{
	return next->ring == piece->ring && next->offset >= piece->offset &&
	       piece->offset + piece->size - next->offset < 8 &&
	       !(file->cuts.count &&
		 bsearch(&next->offset, deque_at(&file->cuts, 0), file->cuts.count, 8, by_value));
}

static int join_pieces(struct perf_file *file, struct trace *trace, struct error *error)
{
	struct piece *pieces = deque_at(&file->pieces, 0);
	uint64_t total = 0;
	size_t start = 0;

	for (size_t i = 0; i < file->pieces.count; i++)
		total += pieces[i].size;
	if (total > REPLAY_MAX_BYTES)
		return too_large(error);
	qsort(pieces, file->pieces.count, sizeof(*pieces), by_ring);
	if (file->cuts.count)
		qsort(deque_at(&file->cuts, 0), file->cuts.count, 8, by_value);
	for (size_t i = 0; i < file->pieces.count; i++) {
		bool joins =
			i + 1 < file->pieces.count && goes_on(file, &pieces[i], &pieces[i + 1]);

		if (!deque_append(&trace->bytes, pieces[i].bytes,
				  joins ? pieces[i + 1].offset - pieces[i].offset
					: pieces[i].size) ||
		    (!joins && trace_parse(trace, start)))
			return no_memory(error);
		start = joins ? start : trace->bytes.count;
	}
	return 0;
}

static int take_trace(struct trace *trace, const uint8_t *bytes, size_t size, struct error *error)
{
	struct perf_file file = { bytes, size, DEQUE_OF(struct piece), DEQUE_OF(uint64_t) };
	int err;

	if (size < strlen(PERF_MAGIC) || memcmp(bytes, PERF_MAGIC, strlen(PERF_MAGIC)) != 0) {
		if (size > REPLAY_MAX_BYTES)
			return too_large(error);
		return !deque_append(&trace->bytes, bytes, size) || trace_parse(trace, 0)
			       ? no_memory(error)
			       : 0;
	}
	err = find_pieces(&file, error);
	if (!err)
		err = join_pieces(&file, trace, error);
	deque_free(&file.pieces);
	deque_free(&file.cuts);
	return err;
}

static int map_trace(struct trace *trace, int descriptor, size_t size, struct error *error)
{
	void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
	int err;

	if (bytes == MAP_FAILED)
		return error_set(error, -EIO, "%s", host_failure(errno));
	err = take_trace(trace, bytes, size, error);
	munmap(bytes, size);
	return err;
}

int trace_read(struct trace *trace, const char *path, struct error *error)
{
	int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), err;
	struct stat status;

	if (descriptor < 0 || fstat(descriptor, &status))
		err = error_set(error, -EIO, "%s", host_failure(errno));
	else if (S_ISDIR(status.st_mode))
		err = error_set(error, -EISDIR,
				"it is a folder; of one from perf, name its file 'data'");
	else if (!S_ISREG(status.st_mode) || !status.st_size)
		err = error_set(error, -EINVAL, "it is empty, or not a regular file");
	else
		err = map_trace(trace, descriptor, (size_t)status.st_size, error);
	if (descriptor >= 0)
		close(descriptor);
	return err;
}

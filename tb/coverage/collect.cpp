// Gathers the coverage of each model in a process, into $COVER_FOLDER/PID. The file is brought
// up to date whenever a model ends, since a worker process runs no exit handlers. Its rows:
//
//   point   FILE LINE COLUMN PAGE COMMENT LINES    numbered from 0, in order
//   counts  NUMBER:COUNT...                        of one model
//   signal  NAME WIDTH WORD ROSE FELL              64 bits of it, whenever there is news
#include "tb/coverage/collect.h"

#include <cinttypes>
#include <cstdio>
#include <cstring>
#include <string>
#include <unistd.h>
#include <vector>

#include "svdpi.h"
#include "verilated.h"
#include "verilated_syms.h"

namespace
{
struct point {
	const cover_count *count;
	const char *file, *page, *comment, *lines;
	int line, column;
};

struct word {
	const void *address;
	uint64_t mask, last, rose, fell;
};

struct word_name {
	const char *scope, *variable;
	int width, index;
};

struct collector {
	std::vector<point> points;
	std::vector<word> words;
	std::vector<word_name> names;
};

// What this process has written. A forked child starts a file of its own.
struct journal {
	pid_t pid;
	FILE *file;
	std::vector<word> words;
} journal;

std::vector<point> unclaimed;

// A narrow signal is read with its neighbours, which are then masked off.
uint64_t value_of(const word &word)
{
	uint64_t value;

	std::memcpy(&value, word.address, sizeof(value));
	return value & word.mask;
}

void add_signal(collector &self, const char *scope, const VerilatedVar &variable)
{
	const int width = variable.packed().elements();
	const auto *data = static_cast<const char *>(variable.datap());

	for (int bit = 0; bit < width; bit += 64) {
		const int bits = std::min(width - bit, 64);

		self.words.push_back({ data + bit / 8, UINT64_MAX >> (64 - bits), 0, 0, 0 });
		self.names.push_back({ scope, variable.name(), width, bit / 64 });
	}
}

void start_journal(const collector &self)
{
	const char *folder = getenv("COVER_FOLDER");
	const std::string path =
		std::string(folder ? folder : ".") + "/" + std::to_string(getpid());

	journal = { getpid(), fopen(path.c_str(), "ae"), {} };
	if (!journal.file)
		abort();
	for (const point &p : self.points)
		fprintf(journal.file, "point\t%s\t%d\t%d\t%s\t%s\t%s\n", p.file, p.line, p.column,
			p.page, p.comment, p.lines);
}

void write_toggles(const collector &self)
{
	const bool first = journal.words.empty();

	journal.words.resize(self.words.size());
	for (size_t i = 0; i < self.words.size(); i++) {
		const word &now = self.words[i];
		const word_name &name = self.names[i];
		word &known = journal.words[i];

		if (!first && !(now.rose & ~known.rose) && !(now.fell & ~known.fell))
			continue;
		known.rose |= now.rose;
		known.fell |= now.fell;
		fprintf(journal.file, "signal\t%s.%s\t%d\t%d\t%" PRIx64 "\t%" PRIx64 "\n",
			name.scope, name.variable, name.width, name.index, now.rose, now.fell);
	}
}
} // namespace

void cover_insert(const cover_count *count, const char *file, int line, int column,
		  const char *page, const char *comment, const char *lines)
{
	unclaimed.push_back({ count, file, page, comment, lines, line, column });
}

// Memories and parameters have no toggles to cover.
extern "C" void *cover_open()
{
	auto *self = new collector;

	self->points.swap(unclaimed);
	for (const auto &[name, scope] : *Verilated::threadContextp()->scopeNameMap()) {
		if (!scope->varsp())
			continue;
		for (const auto &[unused, variable] : *scope->varsp()) {
			if (!variable.udims() && !variable.isParam())
				add_signal(*self, name, variable);
		}
	}
	return self;
}

extern "C" void cover_sample(void *handle)
{
	for (word &word : static_cast<collector *>(handle)->words) {
		const uint64_t value = value_of(word);

		if (VL_LIKELY(value == word.last))
			continue;
		word.rose |= value & ~word.last;
		word.fell |= word.last & ~value;
		word.last = value;
	}
}

extern "C" void cover_close(void *handle)
{
	auto *self = static_cast<collector *>(handle);

	if (journal.pid != getpid())
		start_journal(*self);
	write_toggles(*self);
	fputs("counts", journal.file);
	for (size_t i = 0; i < self->points.size(); i++) {
		if (*self->points[i].count)
			fprintf(journal.file, "\t%zu:%" PRIu32, i, self->points[i].count->load());
	}
	fputc('\n', journal.file);
	fflush(journal.file);
	delete self;
}

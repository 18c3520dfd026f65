/* Runs a real program as a workload, with every item audited. */
#ifndef TB_UNIT_WORKLOAD_TRIAL_H
#define TB_UNIT_WORKLOAD_TRIAL_H

#include "sim/workload/program.h"
#include "tb/unit/workload/audit.h"

#define PROGRAM(name) (BUILD_DIR "/tb/programs/" name)
#define COMMAND(...)  ((char *const[]){ __VA_ARGS__, NULL })

/* Lists a test once for each front end, which it learns from trial_front_end(). */
#define ON(which, label, test) \
	((struct CMUnitTest){ #test label, test, NULL, NULL, &(enum front_end){ which } })
#define ON_BOTH(test) \
	ON(FRONT_END_QEMU, " (qemu)", test), ON(FRONT_END_STEP, " (single-step)", test)

static inline enum front_end trial_front_end(void **state)
{
	return *(enum front_end *)*state;
}

struct trial {
	struct program_options options; /* the path and argv come from the command */
	struct workload *workload;
	struct audit *audit;
	struct workload_item item; /* the latest */
	struct error notice;	   /* the latest */
	struct audit_totals totals;
};

/* Each takes a trial that is zero but for its options. */
void trial_start(struct trial *trial, char *const *command);
void trial_run(struct trial *trial, char *const *command);

/* Both stop at WORKLOAD_END too, and return whether the stream goes on. */
bool trial_step(struct trial *trial);
bool trial_skip_to(struct trial *trial, enum workload_item_kind kind);

/* Closes the workload wherever it is, and fills in the totals. */
void trial_close(struct trial *trial);

/* Runs to the end, which must come with @wait_status, apart from the core-dump flag. */
struct audit_totals trial_expect(enum front_end front_end, char *const *command, int wait_status);

/* Prepares a test program: no core files, and one processor, where single-stepping is fastest. */
int trial_setup(void **state);

/* A scratch folder as the test's state. trial_write() returns a path that holds for four calls. */
#define IN_FOLDER(test) \
	cmocka_unit_test_setup_teardown(test, trial_make_folder, trial_remove_folder)
int trial_make_folder(void **state);
int trial_remove_folder(void **state);
char *trial_write(const char *folder, const char *name, const void *bytes, size_t size);
char *trial_write_text(const char *folder, const char *name, const char *text);

#endif

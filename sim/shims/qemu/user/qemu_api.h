/* The part of qemu's plugin interface, version 1, that is used here. Debian ships no header. */
#ifndef SIM_SHIMS_QEMU_USER_QEMU_API_H
#define SIM_SHIMS_QEMU_USER_QEMU_API_H

#include <stddef.h>
#include <stdint.h>

#define QEMU_API_VERSION    1
#define QEMU_CB_NO_REGS	    0
#define QEMU_INLINE_ADD_U64 0

/* The result of a system call that qemu will start again, after a signal. */
#define QEMU_RESTART (-512)

#pragma GCC visibility push(default)

struct qemu_plugin_tb;
struct qemu_plugin_insn;

/* What the plugin provides. */
extern int qemu_plugin_version;
int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv);

void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id,
					   void (*callback)(uint64_t id,
							    struct qemu_plugin_tb *tb));
void qemu_plugin_register_vcpu_tb_exec_cb(struct qemu_plugin_tb *tb,
					  void (*callback)(unsigned vcpu, void *data), int flags,
					  void *data);
void qemu_plugin_register_vcpu_insn_exec_inline(struct qemu_plugin_insn *insn, int operation,
						void *counter, uint64_t addend);
void qemu_plugin_register_vcpu_syscall_cb(uint64_t id,
					  void (*callback)(uint64_t id, unsigned vcpu,
							   int64_t number, uint64_t a1, uint64_t a2,
							   uint64_t a3, uint64_t a4, uint64_t a5,
							   uint64_t a6, uint64_t a7, uint64_t a8));
void qemu_plugin_register_vcpu_syscall_ret_cb(uint64_t id,
					      void (*callback)(uint64_t id, unsigned vcpu,
							       int64_t number, int64_t result));
void qemu_plugin_register_vcpu_exit_cb(uint64_t id, void (*callback)(uint64_t id, unsigned vcpu));
void qemu_plugin_register_flush_cb(uint64_t id, void (*callback)(uint64_t id));
void qemu_plugin_register_atexit_cb(uint64_t id, void (*callback)(uint64_t id, void *data),
				    void *data);

size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb *tb);
struct qemu_plugin_insn *qemu_plugin_tb_get_insn(const struct qemu_plugin_tb *tb, size_t index);
const void *qemu_plugin_insn_data(const struct qemu_plugin_insn *insn);
size_t qemu_plugin_insn_size(const struct qemu_plugin_insn *insn);
uint64_t qemu_plugin_insn_vaddr(const struct qemu_plugin_insn *insn);

/* These describe the main executable, once it runs. */
uint64_t qemu_plugin_start_code(void);
uint64_t qemu_plugin_end_code(void);
const char *qemu_plugin_path_to_binary(void);

#pragma GCC visibility pop

#endif

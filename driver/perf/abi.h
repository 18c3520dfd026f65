/*
 * Linux's perf_event layouts and numbers, with masks in place of bit-fields. The names differ
 * from those of <linux/perf_event.h>, so that both headers can be included together.
 */
#ifndef DRIVER_PERF_ABI_H
#define DRIVER_PERF_ABI_H

#include "driver/lib/base.h"

struct abi_attr {
	uint32_t type;
	uint32_t size;
	uint64_t config;
	uint64_t sample_period; /* samples a second with ABI_ATTR_FREQ */
	uint64_t sample_type;
	uint64_t read_format;
	uint64_t flags;
	uint32_t wakeup_events; /* bytes with ABI_ATTR_WATERMARK */
	uint32_t bp_type;
	uint64_t config1;
	uint64_t config2;
	uint64_t branch_sample_type;
	uint64_t sample_regs_user;
	uint32_t sample_stack_user;
	int32_t clockid;
	uint64_t sample_regs_intr;
	uint32_t aux_watermark;
	uint16_t sample_max_stack;
	uint16_t reserved;
	uint32_t aux_sample_size;
	uint32_t aux_action;
	uint64_t sig_data;
	uint64_t config3;
};

#define ABI_ATTR_SIZE_FIRST 64

#define ABI_ATTR_DISABLED	BIT64(0)
#define ABI_ATTR_INHERIT	BIT64(1)
#define ABI_ATTR_PINNED		BIT64(2)
#define ABI_ATTR_EXCLUSIVE	BIT64(3)
#define ABI_ATTR_EXCLUDE_USER	BIT64(4)
#define ABI_ATTR_EXCLUDE_KERNEL BIT64(5)
#define ABI_ATTR_EXCLUDE_HV	BIT64(6)
#define ABI_ATTR_EXCLUDE_IDLE	BIT64(7)
#define ABI_ATTR_MMAP		BIT64(8)
#define ABI_ATTR_COMM		BIT64(9)
#define ABI_ATTR_FREQ		BIT64(10)
#define ABI_ATTR_INHERIT_STAT	BIT64(11)
#define ABI_ATTR_ENABLE_ON_EXEC BIT64(12)
#define ABI_ATTR_TASK		BIT64(13)
#define ABI_ATTR_WATERMARK	BIT64(14)
#define ABI_ATTR_PRECISE_IP	MASK64(16, 15)
#define ABI_ATTR_MMAP_DATA	BIT64(17)
#define ABI_ATTR_SAMPLE_ID_ALL	BIT64(18)
#define ABI_ATTR_MMAP2		BIT64(23)
#define ABI_ATTR_USE_CLOCKID	BIT64(25)
#define ABI_ATTR_CONTEXT_SWITCH BIT64(26)
#define ABI_ATTR_WRITE_BACKWARD BIT64(27)
#define ABI_ATTR_AUX_OUTPUT	BIT64(31)
#define ABI_ATTR_BUILD_ID	BIT64(34)
#define ABI_ATTR_INHERIT_THREAD BIT64(35)
#define ABI_ATTR_REMOVE_ON_EXEC BIT64(36)
#define ABI_ATTR_SIGTRAP	BIT64(37)
#define ABI_ATTR_RESERVED	MASK64(63, 38)

#define ABI_AUX_START_PAUSED 0x1u
#define ABI_AUX_PAUSE	     0x2u
#define ABI_AUX_RESUME	     0x4u

enum abi_type {
	ABI_TYPE_HARDWARE = 0,
	ABI_TYPE_SOFTWARE = 1,
	ABI_TYPE_HW_CACHE = 3,
	ABI_TYPE_RAW = 4,
};

enum abi_hardware_event {
	ABI_COUNT_HW_CPU_CYCLES = 0,
	ABI_COUNT_HW_INSTRUCTIONS = 1,
	ABI_COUNT_HW_BRANCH_INSTRUCTIONS = 4,
	ABI_COUNT_HW_BRANCH_MISSES = 5,
	ABI_COUNT_HW_BUS_CYCLES = 6,
	ABI_COUNT_HW_REF_CPU_CYCLES = 9,
	ABI_COUNT_HW_MAX,
};

enum abi_software_event {
	ABI_COUNT_SW_CPU_CLOCK = 0,
	ABI_COUNT_SW_TASK_CLOCK = 1,
	ABI_COUNT_SW_PAGE_FAULTS = 2,
	ABI_COUNT_SW_CONTEXT_SWITCHES = 3,
	ABI_COUNT_SW_CPU_MIGRATIONS = 4,
	ABI_COUNT_SW_PAGE_FAULTS_MIN = 5,
	ABI_COUNT_SW_PAGE_FAULTS_MAJ = 6,
	ABI_COUNT_SW_DUMMY = 9,
};

#define ABI_SAMPLE_IP		 BIT64(0)
#define ABI_SAMPLE_TID		 BIT64(1)
#define ABI_SAMPLE_TIME		 BIT64(2)
#define ABI_SAMPLE_ADDR		 BIT64(3)
#define ABI_SAMPLE_READ		 BIT64(4)
#define ABI_SAMPLE_ID		 BIT64(6)
#define ABI_SAMPLE_CPU		 BIT64(7)
#define ABI_SAMPLE_PERIOD	 BIT64(8)
#define ABI_SAMPLE_STREAM_ID	 BIT64(9)
#define ABI_SAMPLE_RAW		 BIT64(10)
#define ABI_SAMPLE_BRANCH_STACK	 BIT64(11)
#define ABI_SAMPLE_REGS_USER	 BIT64(12)
#define ABI_SAMPLE_STACK_USER	 BIT64(13)
#define ABI_SAMPLE_WEIGHT	 BIT64(14)
#define ABI_SAMPLE_IDENTIFIER	 BIT64(16)
#define ABI_SAMPLE_REGS_INTR	 BIT64(18)
#define ABI_SAMPLE_AUX		 BIT64(20)
#define ABI_SAMPLE_WEIGHT_STRUCT BIT64(24)
#define ABI_SAMPLE_MAX		 BIT64(25)

#define ABI_FORMAT_TOTAL_TIME_ENABLED BIT64(0)
#define ABI_FORMAT_TOTAL_TIME_RUNNING BIT64(1)
#define ABI_FORMAT_ID		      BIT64(2)
#define ABI_FORMAT_GROUP	      BIT64(3)
#define ABI_FORMAT_LOST		      BIT64(4)
#define ABI_FORMAT_MAX		      BIT64(5)

/* The consumer can write all of it, so the core reads only the tails and the AUX request. */
struct abi_control_page {
	uint32_t version;
	uint32_t compat_version;
	uint32_t lock;
	uint32_t index;
	int64_t offset;
	uint64_t time_enabled;
	uint64_t time_running;
	uint64_t capabilities;
	uint16_t pmc_width;
	uint16_t time_shift;
	uint32_t time_mult;
	uint64_t time_offset;
	uint64_t time_zero;
	uint32_t size;
	uint32_t reserved_1;
	uint64_t time_cycles;
	uint64_t time_mask;
	uint8_t reserved[928];
	uint64_t data_head;
	uint64_t data_tail;
	uint64_t data_offset;
	uint64_t data_size;
	uint64_t aux_head;
	uint64_t aux_tail;
	uint64_t aux_offset;
	uint64_t aux_size;
};

#define ABI_CAP_BIT0_IS_DEPRECATED BIT64(1)
#define ABI_CAP_USER_TIME	   BIT64(3)
#define ABI_CAP_USER_TIME_ZERO	   BIT64(4)

struct abi_header {
	uint32_t type;
	uint16_t misc;
	uint16_t size;
};

#define ABI_RECORD_SIZE_MAX  0xfff8u
#define ABI_READING_SIZE_MAX 16384

enum abi_record {
	ABI_RECORD_MMAP = 1,
	ABI_RECORD_LOST = 2,
	ABI_RECORD_COMM = 3,
	ABI_RECORD_EXIT = 4,
	ABI_RECORD_THROTTLE = 5,
	ABI_RECORD_UNTHROTTLE = 6,
	ABI_RECORD_FORK = 7,
	ABI_RECORD_READ = 8,
	ABI_RECORD_SAMPLE = 9,
	ABI_RECORD_MMAP2 = 10,
	ABI_RECORD_AUX = 11,
	ABI_RECORD_ITRACE_START = 12,
	ABI_RECORD_LOST_SAMPLES = 13,
	ABI_RECORD_SWITCH = 14,
	ABI_RECORD_SWITCH_CPU_WIDE = 15,
	ABI_RECORD_AUX_OUTPUT_HW_ID = 21,
};

#define ABI_RECORD_MISC_KERNEL		   0x0001
#define ABI_RECORD_MISC_USER		   0x0002
#define ABI_RECORD_MISC_COMM_EXEC	   0x2000
#define ABI_RECORD_MISC_SWITCH_OUT	   0x2000
#define ABI_RECORD_MISC_EXACT_IP	   0x4000
#define ABI_RECORD_MISC_MMAP_BUILD_ID	   0x4000
#define ABI_RECORD_MISC_SWITCH_OUT_PREEMPT 0x4000

#define ABI_AUX_FLAG_TRUNCATED BIT64(0)
#define ABI_AUX_FLAG_OVERWRITE BIT64(1)
#define ABI_AUX_FLAG_PARTIAL   BIT64(2)

#endif

/* The kernel's diagnostics. Every level is logged, and a warning ends the run: panic_on_warn. */
#ifndef SIM_SHIMS_LINUX_PRINTK_H
#define SIM_SHIMS_LINUX_PRINTK_H

#include <stdbool.h>

void shim_log(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* @format may be NULL. */
_Noreturn void shim_give_up(const char *what, const char *file, int line, const char *format, ...)
	__attribute__((format(printf, 4, 5)));

#define KERN_CRIT    ""
#define KERN_ERR     ""
#define KERN_WARNING ""
#define KERN_NOTICE  ""
#define KERN_INFO    ""
#define KERN_DEBUG   ""

#define SHIM_ONCE(call)               \
	({                            \
		static bool done_;    \
		if (!done_) {         \
			done_ = true; \
			call;         \
		}                     \
	})

#define printk		     shim_log
#define trace_printk	     shim_log
#define printk_deferred	     shim_log
#define printk_ratelimited   shim_log
#define printk_once(...)     SHIM_ONCE(shim_log(__VA_ARGS__))
#define pr_cont		     shim_log
#define pr_info(format, ...) shim_log(pr_fmt(format), ##__VA_ARGS__)
#define pr_notice	     pr_info
#define pr_warn		     pr_info
#define pr_err		     pr_info
#define pr_crit		     pr_info
#define pr_alert	     pr_info
#define pr_emerg	     pr_info
#define pr_info_ratelimited  pr_info
#define pr_warn_ratelimited  pr_info
#define pr_err_ratelimited   pr_info
#define pr_info_once(...)    SHIM_ONCE(pr_info(__VA_ARGS__))
#define pr_notice_once	     pr_info_once
#define pr_warn_once	     pr_info_once
#define pr_err_once	     pr_info_once

/* DEBUG counts in CFLAGS, which the driver's own #undef would cancel, and where it is used. */
#ifdef DEBUG
#define SHIM_DEBUGS true
#else
#define SHIM_TEXT(word)	    #word
#define SHIM_EXPANDED(word) SHIM_TEXT(word)
#define SHIM_DEBUGS	    (sizeof(SHIM_EXPANDED(DEBUG)) != sizeof("DEBUG"))
#endif
#define pr_debug(...) (SHIM_DEBUGS ? pr_info(__VA_ARGS__) : (void)0)
#define pr_devel      pr_debug

#define SHIM_ASSERT(broken, what, ...)                                       \
	({                                                                   \
		if (broken)                                                  \
			shim_give_up(what, __FILE__, __LINE__, __VA_ARGS__); \
		false;                                                       \
	})
#define WARN(broken, ...)      SHIM_ASSERT(broken, "WARN(" #broken ")", __VA_ARGS__)
#define WARN_ONCE(broken, ...) SHIM_ASSERT(broken, "WARN_ONCE(" #broken ")", __VA_ARGS__)
#define WARN_ON(broken)	       SHIM_ASSERT(broken, "WARN_ON(" #broken ")", NULL)
#define WARN_ON_ONCE(broken)   SHIM_ASSERT(broken, "WARN_ON_ONCE(" #broken ")", NULL)
#define BUG_ON(broken)	       SHIM_ASSERT(broken, "BUG_ON(" #broken ")", NULL)
#define BUG()		       shim_give_up("BUG()", __FILE__, __LINE__, NULL)
#define panic(...)	       shim_give_up("panic()", __FILE__, __LINE__, __VA_ARGS__)

#define BUILD_BUG_ON(broken)	       _Static_assert(!(broken), #broken)
#define BUILD_BUG_ON_MSG(broken, text) _Static_assert(!(broken), text)
#ifndef static_assert
#define static_assert(holds, ...) _Static_assert(holds, #holds)
#endif

#endif

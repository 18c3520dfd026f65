/* Linux's error numbers, for a library that has no <errno.h>. */
#ifndef DRIVER_LIB_ERRNO_H
#define DRIVER_LIB_ERRNO_H

#ifndef EINVAL
#define EPERM	   1
#define ENOENT	   2
#define E2BIG	   7
#define ENOMEM	   12
#define EBUSY	   16
#define EEXIST	   17
#define ENODEV	   19
#define EINVAL	   22
#define ENOSPC	   28
#define EOPNOTSUPP 95
#endif

#endif

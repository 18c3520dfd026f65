DRIVER_SOURCES := $(call sources,driver,*.c)

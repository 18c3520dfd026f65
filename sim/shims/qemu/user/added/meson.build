
# Appended to linux-user/x86_64/meson.build. With address randomization off, qemu would be loaded
# just where it means to put the program, which would then have no room for its heap.
linux_user_ss.add(files('hooks.c', 'signal_entry.c'), declare_dependency(link_args: [
  '-Wl,--wrap=setup_rt_frame,--wrap=host_to_target_siginfo',
  '-Wl,--wrap=do_syscall,--wrap=helper_cpuid,--wrap=helper_rdtsc',
  '-Wl,--export-dynamic-symbol=topasim_*',
  '-Wl,-Ttext-segment=0x600000000000',
]))

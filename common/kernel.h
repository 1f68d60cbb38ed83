/* kernel.h: parts of Linux's interface that the headers of RHEL and SLES may lack. A program built
 * with old headers can still run on a kernel that has them. */
#pragma once

#include <linux/magic.h>
#include <stdint.h>
#include <sys/syscall.h>

#ifndef FUSE_SUPER_MAGIC
#define FUSE_SUPER_MAGIC 0x65735546
#endif

#ifndef SYS_openat2
#define SYS_openat2 437 /* on x86, Arm, POWER and RISC-V alike */
#endif

#if __has_include(<linux/openat2.h>)
#include <linux/openat2.h>
#else
#define RESOLVE_NO_SYMLINKS 0x04
struct open_how {
    uint64_t flags, mode, resolve;
};
#endif

// Preloaded into `drydock`, this makes the FAULT_AT-th call that changes a disk go wrong.
//
// FAULT=kill    the process is killed just before it
// FAULT=denied  it alone fails, for lack of permission
// FAULT=full    it fails, and so does every later one that needs space

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static atomic_long calls;

static bool is(char fault) { return getenv("FAULT")[0] == fault; }

static bool goes_wrong(bool needs_space) {
  long call = ++calls, at = atol(getenv("FAULT_AT"));
  if (call == at) syscall(SYS_write, STDERR_FILENO, "injected\n", 9);
  if (call == at && is('k')) raise(SIGKILL);
  bool fails = call == at || (call > at && needs_space && is('f'));
  if (fails) errno = is('f') ? ENOSPC : EACCES;
  return fails;
}

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))
#define WRAP(type, name, wrong, parameters, arguments) \
  type name parameters { return wrong ? -1 : REAL(name) arguments; }

WRAP(ssize_t, write, fd > STDERR_FILENO && goes_wrong(true), (int fd, const void *from, size_t size),
     (fd, from, size))
WRAP(ssize_t, copy_file_range, size > 0 && goes_wrong(true),
     (int in, off64_t *from, int out, off64_t *to, size_t size, unsigned flags),
     (in, from, out, to, size, flags))
WRAP(int, mkdir, access(path, F_OK) != 0 && goes_wrong(true), (const char *path, mode_t mode), (path, mode))
WRAP(int, linkat, goes_wrong(true), (int in, const char *from, int out, const char *to, int flags),
     (in, from, out, to, flags))
WRAP(int, rename, goes_wrong(false), (const char *from, const char *to), (from, to))
WRAP(int, ftruncate64, goes_wrong(false), (int fd, off64_t size), (fd, size))
WRAP(int, unlink, goes_wrong(false), (const char *path), (path))
WRAP(int, unlinkat, goes_wrong(false), (int in, const char *path, int flags), (in, path, flags))

// Only a power cut would show a sync, so none is made, and a kill before one is that after a write.
int fsync(int fd) {
  (void)fd;
  return !is('k') && goes_wrong(true) ? -1 : 0;
}

int open64(const char *path, int flags, ...) {
  va_list more;
  va_start(more, flags);
  mode_t mode = va_arg(more, mode_t);
  va_end(more);
  return flags & O_EXCL && goes_wrong(true) ? -1 : REAL(open64)(path, flags, mode);
}

// Preloaded, it puts the wall clock three days back. libfaketime would also shift Asio's timers, which then never fire.
#include <sys/syscall.h>
#include <unistd.h>

#include <ctime>

extern "C" int clock_gettime(clockid_t clock, timespec* time) noexcept {
  constexpr std::time_t kDay = 86'400;
  const auto status = static_cast<int>(syscall(SYS_clock_gettime, clock, time));
  if (clock == CLOCK_REALTIME) time->tv_sec -= 3 * kDay;
  return status;
}

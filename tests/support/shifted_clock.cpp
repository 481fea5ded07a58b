// Preloaded, it shifts the wall clock by SHIFT_DAYS. libfaketime would also shift Asio's timers, and clashes with ASan.
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>
#include <ctime>

extern "C" int clock_gettime(clockid_t clock, timespec* time) noexcept {
  constexpr std::time_t kDay = 86'400;
  const auto status = static_cast<int>(syscall(SYS_clock_gettime, clock, time));
  const char* days = clock == CLOCK_REALTIME ? std::getenv("SHIFT_DAYS") : nullptr;
  if (days != nullptr) time->tv_sec += std::strtol(days, nullptr, 10) * kDay;
  return status;
}

// The one thread that calls libpg_query. The library takes a thread-local key on every thread that calls it and never
// gives it back, and a process has only 1,024, while an agent plans each query on a new thread.
#pragma once

#include <functional>

namespace gridfold::sql {

// Returns when `call` has run. Callers take turns.
void on_parser_thread(const std::function<void()>& call);

}  // namespace gridfold::sql

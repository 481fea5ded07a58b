gridfold_library(sql
  SOURCES binder.cpp calls.cpp interval.cpp parse_tree.cpp parser_thread.cpp planner.cpp query_text.cpp select.cpp
          steps.cpp terms.cpp times.cpp
  PUBLIC gridfold_engine
  PRIVATE ${PG_QUERY_LIBRARY} Threads::Threads)

gridfold_library(ingest
  SOURCES csv_head.cpp csv_import.cpp csv_layout.cpp csv_plan.cpp csv_reader.cpp csv_survey.cpp import.cpp input.cpp
          key_choice.cpp loader.cpp local_clock.cpp names.cpp numbers.cpp options.cpp stamps.cpp text_import.cpp
          utf8.cpp
  PUBLIC gridfold_store
  PRIVATE PkgConfig::utf8proc Threads::Threads)
